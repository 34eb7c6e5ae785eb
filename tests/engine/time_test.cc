// Speed must not lose writes: with assigned timestamps, separate calls take effect in call order.
#include <gmock/gmock.h>

#include <thread>

#include "tests/engine/fakes.h"
#include "tests/engine/printing.h"
#include "tests/engine/simulated_disk.h"

namespace hblite::test {
namespace {

using namespace std::chrono_literals;

constexpr std::int64_t kStart = 1'700'000'000'000;
constexpr std::int64_t kHour = 3'600'000;

// The fake clock stands still unless the engine sleeps, as if the machine were infinitely fast.
class Time : public testing::Test {
 protected:
  explicit Time(bool real_clock = false) : real_clock_(real_clock) {
    Open();
    db_->admin().CreateTable({.name = "t",
                              .families = {{.name = "one"}, {.name = "many", .max_versions = 1000}},
                              .durability = Durability::kAsyncWal});
  }

  void Open() {
    db_ = Connection::Open("/store", {.warn = [this](auto text) { warnings_ += text; },
                                      .file_system = disk_,
                                      .clock = real_clock_ ? NewSystemClock() : clock_,
                                      .scheduler = scheduler_});
  }

  [[nodiscard]] Table table() const { return db_->table("t"); }

  void Set(std::string_view value, std::string_view family = "one", std::string_view row = "r") {
    table().Put(Put(row).Add(family, "q", value));
  }

  std::string Value(std::string_view family = "one", std::string_view row = "r") {
    return std::string(table().Get(Get(row)).Value(family, "q").value_or("(none)"));
  }

  std::int64_t Timestamp() { return table().Get(Get("r")).cells().back().timestamp; }

  Row Add(std::int64_t amount) { return table().Increment(Increment("r").Add("one", "q", amount)); }

  void Disturb(int how) {
    if (how == 0) db_->admin().ModifyTable(db_->admin().DescribeTable("t"));
    if (how == 1) db_->admin().MajorCompact("t");
    if (how == 2) clock_->SetWall(clock_->WallMillis() - 50);
    if (how == 3) clock_->SetWall(clock_->WallMillis() + 60);
    if (how == 4 && db_->admin().GetRegions("t").size() < 20) {
      db_->admin().Split("t", db_->admin().GetRegions("t").back().start_key + 'a');
    }
    if (how < 5) return;
    scheduler_->RunFor(1s);
    const auto next = how == 5 ? disk_ : disk_->After(SimulatedDisk::Crash::kLoseAll);
    db_.reset();
    disk_ = next;
    Open();
  }

  bool real_clock_;
  std::string warnings_;
  std::shared_ptr<FakeClock> clock_ =
      std::make_shared<FakeClock>(kStart, FakeClock::Mode::kMovedBySleep);
  std::shared_ptr<FakeScheduler> scheduler_ = std::make_shared<FakeScheduler>();
  std::shared_ptr<SimulatedDisk> disk_ = std::make_shared<SimulatedDisk>();
  std::optional<Connection> db_;
};

class EitherClock : public Time, public testing::WithParamInterface<bool> {
 protected:
  EitherClock() : Time(GetParam()) {}
};

INSTANTIATE_TEST_SUITE_P(Time, EitherClock, testing::Bool(),
                         [](const auto& info) { return info.param ? "Real" : "Fake"; });

TEST_P(EitherClock, DeleteThenPutLosesNoPutOnTenThousandRows) {
  const auto delete_then_put = [&](int i) {
    const std::string row = std::to_string(i);
    Delete deletion(row);
    if (i % 4 == 1) deletion.AddFamily("one");
    if (i % 4 == 2) deletion.AddColumns("one", "q");
    if (i % 4 == 3) deletion.AddColumn("one", "q");
    table().Delete(deletion);
    Set(row, "one", row);
  };
  // Each put waits for a tick, so real time is shared out.
  const int count = real_clock_ ? 10 : 1;
  std::vector<std::jthread> threads(count);
  for (int first = 0; first < count; ++first) {
    threads[first] = std::jthread([&, first] {
      for (int i = first; i < 10'000; i += count) delete_then_put(i);
    });
  }
  threads.clear();
  int found = 0;
  for (const Row& row : table().Scan()) found += row.Value("one", "q") == row.key() ? 1 : 0;
  EXPECT_EQ(found, 10'000);
}

TEST_P(EitherClock, ADeleteAfterAMillionIncrementsRemovesTheCounter) {
  for (int i = 0; i < 1'000'000; ++i) {
    Add(1);
    if (i % 10'000 == 0) scheduler_->RunFor();
  }
  EXPECT_EQ(Value(), Bytes::FromLong(1'000'000));
  EXPECT_EQ(clock_->slept(), 0ns);
  table().Delete(Delete("r"));
  EXPECT_EQ(Value(), "(none)");
  Add(1);
  EXPECT_EQ(Value(), Bytes::FromLong(1));
}

TEST_P(EitherClock, EachPutIsAVersion) {
  for (int i = 0; i < 50; ++i) Set(std::to_string(i), "many");
  EXPECT_EQ(table().Get(Get("r").WithAllVersions()).size(), 50U);
  EXPECT_EQ(Value("many"), "49");
}

// Whatever the order of calls, maintenance and restarts, a column acts as a plain variable.
TEST_P(EitherClock, CallsOnOneRowTakeEffectInOrder) {
  Random random(Seed(0));
  std::map<std::string, std::int64_t> expected;
  std::string calls;
  for (int i = 0; i < (real_clock_ ? 200 : 20'000); ++i) {
    const char call = random.Pick({'p', 'm', 'b', 'c', 'i', 'i', 'I', 'd', 'F', 'D', 'f', '!'});
    const std::string family = random.Pick({"one", "many"});
    calls += {' ', call, family[0]};
    const Put put = Put("r").Add(family, "q", Bytes::FromLong(i));
    if (call == 'p') table().Put(put);
    if (call == 'm') table().MutateRow({{put}});
    if (call == 'b') std::ignore = table().Batch(std::vector<Action>{put});
    if (call == 'c') table().CheckAndMutate({Condition::IfNotExists("r", family, "no"), {put}});
    if (std::string_view("pmbc").find(call) != std::string_view::npos) expected[family] = i;
    for (int n = call == 'I' ? random.Pick({3, 3, 99, 120}) : call == 'i' ? 1 : 0; n > 0; --n) {
      table().Increment(Increment("r").Add(family, "q", 1));
      ++expected[family];
    }
    if (call == 'd') table().Delete(Delete("r").AddColumns(family, "q"));
    if (call == 'F') table().Delete(Delete("r").AddFamily(family));
    if (call == 'd' || call == 'F') expected.erase(family);
    if (call == 'D') table().Delete(Delete("r"));
    if (call == 'D') expected.clear();
    if (call == 'f') db_->admin().Flush("t");
    if (call == '!') Disturb(random.Between(0, 6));
    scheduler_->RunFor();
    std::map<std::string, std::int64_t> found;
    for (const Cell& cell : table().Get(Get("r"))) {
      found[std::string(cell.family)] = Bytes::ToLong(cell.value);
    }
    ASSERT_EQ(found, expected) << "after" << calls.substr(std::max(calls.size(), 60UL) - 60);
  }
}

TEST_P(EitherClock, EachPutIsAVersionWhenThreadsShareAColumn) {
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (int i = 0; i < 100; ++i) Set("x", "many");
    });
  }
  threads.clear();
  EXPECT_EQ(table().Get(Get("r").WithAllVersions()).size(), 400U);
}

TEST_P(EitherClock, AHotCounterNeitherStarvesNorUndoesADeleteOfItsRow) {
  const std::jthread counter([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) Add(1);
  });
  for (int i = 0; i < 5; ++i) {
    // The counter's own steps can never make up this jump.
    ASSERT_GE(Bytes::ToLong(Add(kStart).cells()[0].value), kStart);
    Set("x", "many");
    EXPECT_EQ(Value("many"), "x");
    table().Delete(Delete("r"));
    EXPECT_LT(Bytes::ToLong(Add(0).cells()[0].value), kStart);
    EXPECT_EQ(Value("many"), "(none)");
  }
}

TEST_F(Time, WritesThatCannotLoseAnythingDoNotWait) {
  for (int i = 0; i < 1000; ++i) {
    Set(std::to_string(i));
    Set("x", "many", std::to_string(i));
    table().Put(Put("r").Add("many", std::to_string(i), "x"));
  }
  table().Delete(Delete("r"));
  EXPECT_EQ(Value(), "(none)");
  EXPECT_EQ(clock_->slept(), 0ns);
}

TEST_F(Time, ABatchWaitsOnce) {
  std::vector<Put> puts;
  for (int i = 0; i < 1000; ++i) {
    table().Delete(Delete(std::to_string(i)));
    puts.push_back(Put(std::to_string(i)).Add("one", "q", "x"));
  }
  table().Put(puts);
  EXPECT_LE(clock_->slept(), 2ms);
  for (const Put& put : puts) ASSERT_EQ(Value("one", put.row()), "x");
}

TEST_F(Time, ACounterLeadsTheClockByAtMost100Milliseconds) {
  for (int i = 0; i < 300; ++i) {
    ASSERT_EQ(Add(1).cells()[0].timestamp, kStart + std::min(i, 100));
  }
  Set("plain");
  EXPECT_EQ(Value(), "plain");
}

TEST_F(Time, ExplicitTimestampsAndTheItemsOfOneCallTieAsInHBase) {
  table().Delete(Delete("explicit", kStart));
  table().Put(Put("explicit", kStart).Add("one", "q", "x"));
  table().MutateRow({{Delete("group"), Put("group").Add("one", "q", "x")}});
  std::ignore =
      table().Batch(std::vector<Action>{Delete("batch"), Put("batch").Add("one", "q", "x")});
  EXPECT_EQ(Print(table()), "");
  EXPECT_EQ(clock_->slept(), 0ns);
}

TEST_F(Time, AClockSetBackAnHourNeitherBlocksNorHidesAWrite) {
  Set("before");
  table().Delete(Delete("deleted"));
  clock_->Advance(5ms);
  clock_->SetWall(kStart - kHour);
  Set("after");
  Set("after", "one", "deleted");
  EXPECT_EQ(Value(), "after");
  EXPECT_EQ(Value("one", "deleted"), "after");
  EXPECT_LE(clock_->slept(), 2ms);
  EXPECT_THAT(warnings_, testing::HasSubstr("clock"));

  const std::int64_t first = Timestamp();
  clock_->Advance(10s);
  Set("later");
  EXPECT_NEAR(Timestamp() - first, 10'000, 1);

  clock_->SetWall(kStart + kHour);
  Set("repaired");
  EXPECT_EQ(Timestamp(), kStart + kHour);
}

TEST_F(Time, AClockSetBackAcrossARestartNeitherBlocksNorHidesAWrite) {
  for (const std::string_view ending : {"close", "crash", "flush and crash", "close"}) {
    clock_->Advance(1h);
    for (int i = 0; i < 200; ++i) Add(1);
    table().Delete(Delete("deleted").WithDurability(Durability::kFsyncWal));
    if (ending.starts_with("flush")) db_->admin().Flush("t");
    if (ending.ends_with("crash")) disk_ = disk_->After(SimulatedDisk::Crash::kLoseAll);
    db_.reset();
    clock_ = std::make_shared<FakeClock>(kStart - kHour, FakeClock::Mode::kMovedBySleep);
    Open();
    Set(Bytes::FromLong(7));
    Set(ending, "one", "deleted");
    EXPECT_EQ(Value(), Bytes::FromLong(7)) << ending;
    EXPECT_EQ(Value("one", "deleted"), ending);
    EXPECT_LE(clock_->slept(), 101ms);
  }
}

TEST_F(Time, AFutureTimestampFromAUserDoesNotMoveAssignedTime) {
  table().Put(Put("future", kStart + kHour).Add("one", "q", Bytes::FromLong(1)));
  table().Increment(Increment("future").Add("one", "q", 1));
  EXPECT_EQ(Value("one", "future"), Bytes::FromLong(2));
  db_.reset();
  clock_->Advance(1s);
  Open();
  Set("x");
  EXPECT_EQ(Timestamp(), clock_->WallMillis());
}

TEST(CounterTime, TheColumnsOfOneCallShareATimestamp) {
  const Connection db = Connection::OpenInMemory();
  db.admin().CreateTable({.name = "t", .families = {{.name = "f"}}});
  for (int i = 0; i < 200; ++i) {
    const Row row =
        db.table("t").Append(Append("r").Add("f", "hot", "x").Add("f", std::to_string(i), "x"));
    ASSERT_EQ(row.size(), 2U);
    ASSERT_EQ(row.cells()[0].timestamp, row.cells()[1].timestamp) << i;
  }
}

}  // namespace
}  // namespace hblite::test
