// The controls of an embedded store. http_test.py and tests/java/faults have those of a server.
#include "hblite/controls.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <atomic>
#include <thread>

#include "hblite/bytes.h"
#include "tests/engine/fakes.h"
#include "tests/engine/random.h"

namespace hblite::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;
using Kind = Hazard::Kind;
using Mode = ClockState::Mode;

constexpr std::int64_t kNow = 1'700'000'000'000;

std::string Text(const Row& row) {
  std::string text;
  for (const Cell& cell : row) {
    text += fmt::format("{}/{}:{}/{}/{}={} ", cell.row, cell.family, cell.qualifier, cell.timestamp,
                        NameOf(cell.type), cell.value);
  }
  return text;
}

std::string Text(Scanner scanner) {
  std::string text;
  for (const Row& row : scanner) text += Text(row);
  return text;
}

Options Quiet(std::shared_ptr<Clock> clock) {
  Options options = ManualOptions(std::move(clock));
  options.warn = [](std::string_view) {};
  return options;
}

// The table "t", with the family "f", under a clock that only sleeping moves.
struct Store {
  explicit Store(FamilyDescriptor family = {}, std::vector<std::string> splits = {}) {
    family.name = "f";
    admin.CreateTable({.name = "t", .families = {family}}, std::move(splits));
  }

  // Returns the timestamp that it got.
  std::int64_t Write(std::string_view row, std::string_view value = "v") const {
    table.Put(Put(row).Add("f", "q", value));
    const Row found = table.Get(Get(row));
    return found.empty() ? -1 : found.cells()[0].timestamp;
  }

  [[nodiscard]] std::vector<Kind> Kinds() const {
    std::vector<Kind> kinds;
    for (const Hazard& hazard : controls.hazards()) kinds.push_back(hazard.kind);
    return kinds;
  }

  std::shared_ptr<FakeClock> clock =
      std::make_shared<FakeClock>(kNow, FakeClock::Mode::kMovedBySleep);
  Options options = Quiet(clock);
  Connection db = Connection::Open("store", options);
  Admin admin = db.admin();
  Table table = db.table("t");
  Controls controls{db};
};

TEST(Clock, GivesTheTimeThatWasSetEvenInThePast) {
  Store s({.max_versions = 3});
  s.Write("a");
  s.table.Delete(Delete("b"));
  s.controls.SetClock(5000);
  s.clock->Advance(1s);
  EXPECT_EQ(s.Write("c"), 5000);

  // Nothing waits for the timestamps of before, nor is stamped after them.
  s.controls.ResumeClock();
  s.table.Put(Put("a").Add("f", "q", "old"));
  EXPECT_EQ(s.table.Get(Get("a").WithAllVersions()).cells()[1].timestamp, 5001);
  EXPECT_EQ(s.Write("b"), -1);
  EXPECT_LT(s.clock->slept(), 5ms);
  s.clock->Advance(1s);
  EXPECT_EQ(s.Write("c"), 6001);
}

TEST(Clock, ReturnsFromTheFuture) {
  Store s;
  s.controls.AdvanceClock(1'000'000);
  EXPECT_EQ(s.controls.clock().mode, Mode::kRunning);
  s.table.Delete(Delete("a"));
  s.controls.UseSystemClock();
  EXPECT_EQ(s.Write("b"), kNow);
  EXPECT_EQ(s.Write("a"), -1);
  s.admin.Split("t", "m");
  EXPECT_LT(s.clock->slept(), 5ms);
}

TEST(Clock, StepsOnceForEachWriteThatItStamps) {
  Store s;
  s.Write("z");
  s.controls.SetClock(kNow - 5);
  s.controls.StepClock(10);
  EXPECT_EQ(s.Write("a"), kNow - 5);
  s.table.Put(Put("b").Add("f", "q", 7, "given"));
  s.table.Delete(Delete("a"));
  EXPECT_EQ(s.Write("a"), kNow + 15);
  s.controls.SetClock(100);
  EXPECT_EQ(s.Write("c"), 100);
  EXPECT_EQ(s.Write("c"), 110);
}

TEST(Clock, TiesOnlyWhileFrozen) {
  Store s;
  s.table.Delete(Delete("a"));
  s.controls.FreezeClock();
  EXPECT_EQ(s.Write("a"), kNow + 1);
  s.controls.FreezeClock();
  s.table.Delete(Delete("a"));
  EXPECT_EQ(s.Write("a"), -1);
  s.controls.ResumeClock();
  EXPECT_EQ(s.Write("a"), kNow + 2);
}

TEST(Clock, JudgesTtls) {
  Store s({.ttl_seconds = 60});
  s.controls.FreezeClock();
  s.Write("a");
  s.table.Put(Put("b").Add("f", "q", "v").WithTtl(10));
  s.controls.AdvanceClock(60'000);
  EXPECT_TRUE(s.table.Exists(Get("a")));
  EXPECT_FALSE(s.table.Exists(Get("b")));
  s.controls.AdvanceClock(1);
  EXPECT_FALSE(s.table.Exists(Get("a")));
}

TEST(Controls, RefusesBadArguments) {
  Store s;
  const auto refuses = [](const std::function<void()>& call, const char* words) {
    EXPECT_THAT(call, ThrowsMessage<Error>(HasSubstr(words)));
  };
  refuses([&] { s.controls.SetClock(-1); }, "must be from 0");
  refuses([&] { s.controls.AdvanceClock(Controls::kMaxTimeMs); }, "advance must be");
  refuses([&] { s.controls.StepClock(0); }, "step must be");
  refuses([&] { s.controls.Save(""); }, "name must be");
  refuses([&] { s.controls.Restore("x"); }, "no checkpoint 'x'");
  refuses([&] { const Controls second(s.db); }, "already has");
  EXPECT_EQ(s.controls.clock().mode, Mode::kSystem);
  for (std::size_t i = 0; i < Controls::kMaxCheckpoints; ++i) s.controls.Save(std::to_string(i));
  refuses([&] { s.controls.Save("more"); }, "delete one first");
  s.controls.Save("7");
  s.db.Close();
  refuses([&] { s.controls.Reset(); }, "closed");
}

TEST(Reset, LeavesWhatANewStoreHas) {
  Store s;
  s.admin.CreateNamespace({.name = "ns"});
  s.admin.CreateTable({.name = "ns:u", .families = {{.name = "f"}}});
  s.admin.DisableTable("ns:u");
  s.admin.SetSwitch(Switch::kSplit, false);
  s.Write("a");
  s.admin.Snapshot({.name = "snap", .table = "t"});
  s.table.Put(Put("b").Add("f", "q", 1'700'000'000, "v"));
  s.controls.SetClock(7);
  s.controls.Reset();

  EXPECT_THAT(s.admin.ListTables(), IsEmpty());
  EXPECT_THAT(s.admin.ListSnapshots(), IsEmpty());
  EXPECT_EQ(s.admin.ListNamespaces().size(), 2);
  EXPECT_TRUE(s.admin.IsOn(Switch::kSplit));
  EXPECT_EQ(s.admin.GetMetrics().memstore_bytes, 0);
  EXPECT_EQ(s.controls.clock().mode, Mode::kSystem);
  EXPECT_THAT(s.Kinds(), IsEmpty());
  for (const std::string& name : s.options.file_system->List("store")) {
    EXPECT_FALSE(name.ends_with(".sst")) << name;
  }
  s.admin.CreateTable({.name = "t", .families = {{.name = "f"}}});
  EXPECT_EQ(Text(s.table.Scan()), "");
}

FamilyDescriptor RandomFamily(Random& random) {
  FamilyDescriptor family{.max_versions = random.Between(1, 3)};
  if (random.OneIn(3)) {
    family.ttl_seconds = 1;
    family.min_versions = random.Between(0, family.max_versions);
  }
  family.keep_deleted_cells = random.Pick({KeepDeletedCells::kFalse, KeepDeletedCells::kFalse,
                                           KeepDeletedCells::kTrue, KeepDeletedCells::kTtl});
  family.new_version_behavior = random.OneIn(5);
  return family;
}

// At this time a TTL of one second has taken the timestamps below 4.
constexpr std::int64_t kSmallNow = 1004;

Mutation RandomMutation(Random& random) {
  const std::string row = random.Pick({"a", "z"});
  const std::string qualifier = random.Pick({"", "p", "q"});
  const std::int64_t time = random.Between(1, 9);
  const std::string value = std::to_string(random.Below(1'000'000'000));
  switch (random.Below(14)) {
    case 0:
      return Delete(row).AddColumns("f", qualifier, time / 2);
    case 1:
      return Delete(row).AddFamily("f", time / 2);
    case 2:
      return Delete(row).AddFamilyVersion("f", time);
    case 3:
    case 4:
      return Delete(row).AddColumn("f", qualifier, time);
    case 5:
      return Put(row).Add("f", qualifier, time, "replaced").Add("f", qualifier, time, value);
    default:
      return Put(row).Add("f", qualifier, time, value);
  }
}

void Churn(const Store& s, Random& random, int steps) {
  for (; steps > 0; --steps) {
    s.table.Mutate(RandomMutation(random));
    if (random.OneIn(12)) s.admin.Flush("t");
    if (random.OneIn(40)) s.admin.MajorCompact("t");
  }
}

std::string AllAnswers(const Table& table) {
  std::string text = Text(table.Scan(Scan().Raw().WithAllVersions()));
  for (int end = 2; end <= 10; ++end) {
    text += "\n" + Text(table.Scan(Scan().WithAllVersions().WithTimeRange(0, end)));
  }
  return text;
}

// The twin never saves, and shows that later flushes also do what they would have done.
TEST(Checkpoint, ChangesNoAnswerAndGivesThemAllBack) {
  for (int i = 0; i < 150; ++i) {
    SCOPED_TRACE(Seed(i));
    Random random(Seed(i));
    const FamilyDescriptor family = RandomFamily(random);
    Store s(family, {"m"});
    Store twin(family, {"m"});
    const auto churn_both = [&](int steps) {
      Random same = random;
      Churn(s, random, steps);
      Churn(twin, same, steps);
    };
    s.controls.SetClock(kSmallNow);
    twin.controls.SetClock(kSmallNow);
    churn_both(30);
    s.controls.Save("c");
    ASSERT_EQ(AllAnswers(s.table), AllAnswers(twin.table));
    for (int round = 0; round < 2; ++round) {
      Churn(s, random, 15);
      s.controls.AdvanceClock(3);
      if (random.OneIn(2)) s.admin.Split("t", "b");
      if (random.OneIn(2)) s.controls.Reset();
      s.controls.Restore("c");
      ASSERT_EQ(AllAnswers(s.table), AllAnswers(twin.table));
    }
    churn_both(20);
    ASSERT_EQ(AllAnswers(s.table), AllAnswers(twin.table));
  }
}

TEST(Checkpoint, HoldsSchemasAndSnapshots) {
  Store s;
  s.admin.CreateNamespace({.name = "ns"});
  s.admin.CreateTable({.name = "ns:off", .families = {{.name = "f"}}});
  s.admin.DisableTable("ns:off");
  s.Write("a");
  s.admin.Snapshot({.name = "snap", .table = "t"});
  s.controls.Save("c");
  s.admin.ModifyTable({.name = "t", .families = {{.name = "g"}}});
  s.admin.DeleteSnapshot("snap");
  s.admin.CreateTable({.name = "later", .families = {{.name = "f"}}});
  s.controls.Restore("c");
  s.controls.DeleteCheckpoint("c");

  EXPECT_THAT(s.admin.ListTables(), ElementsAre("ns:off", "t"));
  EXPECT_FALSE(s.admin.IsTableEnabled("ns:off"));
  s.admin.CloneSnapshot("snap", "ns:clone");
  EXPECT_TRUE(s.db.table("ns:clone").Exists(Get("a")));
  EXPECT_TRUE(s.table.Exists(Get("a").AddFamily("f")));
}

// What a process that was killed would leave.
Connection OpenCopy(const Store& s) {
  Options options = Quiet(s.clock);
  for (const std::string& name : s.options.file_system->List("store")) {
    options.file_system->Create("copy/" + name)
        ->Append(s.options.file_system->ReadAll("store/" + name));
  }
  return Connection::Open("copy", options);
}

TEST(Checkpoint, OnceRestoredSurvivesACrashAndAClose) {
  Store s;
  s.Write("flushed");
  s.admin.Flush("t");
  s.Write("unflushed");
  s.controls.Save("c");
  const std::string saved = Text(s.table.Scan());
  s.Write("later");
  s.admin.MajorCompact("t");
  s.controls.Restore("c");
  s.controls.DeleteCheckpoint("c");
  EXPECT_EQ(Text(OpenCopy(s).table("t").Scan()), saved);
  s.db.Close();
  EXPECT_EQ(Text(OpenCopy(s).table("t").Scan()), saved);
}

TEST(Checkpoint, LetsScannersGoOn) {
  Store s({}, {"m"});
  for (const char* row : {"a", "b", "x"}) s.Write(row);
  s.controls.Save("c");
  for (const char* row : {"c", "y"}) s.Write(row);
  Scanner scanner = s.table.Scan();
  const std::uint64_t read_point =
      s.table.ScanRegion(s.admin.LocateRegion("t", "x").id, {}).read_point();
  s.controls.Restore("c");
  std::string rows;
  for (const Row& row : scanner) rows += row.key();
  EXPECT_EQ(rows, "abcx");

  // A remote client opens the scan again with the read point that it had.
  s.table.ScanRegion(s.admin.LocateRegion("t", "a").id, {}, read_point)
      .Fetch({}, [&](const Row& row) { rows += row.key(); });
  EXPECT_EQ(rows, "abcxab");
}

TEST(Checkpoint, IsSafeBesideWritersReadersAndFlushes) {
  const Connection db =
      Connection::OpenInMemory({.memory_budget_bytes = 1 << 20, .warn = [](auto) {}});
  Controls controls(db);
  db.admin().CreateTable({.name = "t", .families = {{.name = "f"}, {.name = "g"}}}, {"m"});
  const Table table = db.table("t");
  table.Put(Put("kept").Add("f", "q", "v"));
  controls.Save("c");
  std::atomic<bool> done = false;
  std::atomic<int> writes = 0;
  const auto work = [&](const std::string& prefix) {
    for (int i = 0; !done; ++i, ++writes) {
      const std::string row = prefix + std::to_string(i % 500);
      table.Put(Put(row).Add("f", "q", std::string(2000, 'x')).Add("g", "q", "v"));
      EXPECT_NE(table.Get(Get(row)).size(), 1);
      EXPECT_TRUE(table.Exists(Get("kept")));
    }
  };
  std::thread low(work, "a");
  std::thread high(work, "z");
  for (int round = 0; round < 60; ++round) {
    for (const int start = writes; writes < start + round * 5;) std::this_thread::yield();
    if (round % 3 == 0) controls.Save("d");
    controls.Restore(round % 2 == 0 ? "c" : "d");
  }
  done = true;
  low.join();
  high.join();
  controls.Reset();
  EXPECT_EQ(db.admin().GetMetrics().memstore_bytes, 0);
}

TEST(Hazards, NameAHiddenPutOnceAndCountTheRest) {
  Store s;
  s.table.Delete(Delete("a").AddColumns("f", "q", 20));
  s.admin.Flush("t");
  s.admin.Split("t", "m");
  s.table.Put(Put("a").Add("f", "q", 15, "v").Add("f", "q", 21, "v").Add("f", "other", 15, "v"));
  s.table.Put(Put("a").Add("f", "q", 20, "v"));
  ASSERT_THAT(s.Kinds(), ElementsAre(Kind::kHiddenPut));
  const Hazard hazard = s.controls.hazards()[0];
  EXPECT_EQ(hazard.count, 2);
  EXPECT_THAT(hazard.message, HasSubstr("a/f:q at 15 is hidden by an earlier DeleteColumn at 20"));
}

TEST(Hazards, GoByTheOrderWithinOneWrite) {
  Store s;
  s.table.MutateRow(RowMutations().Add(Put("a").Add("f", "q", "v")).Add(Delete("a")));
  EXPECT_THAT(s.Kinds(), IsEmpty());
  s.table.MutateRow(RowMutations().Add(Delete("b")).Add(Put("b").Add("f", "q", "v")));
  EXPECT_THAT(s.Kinds(), ElementsAre(Kind::kHiddenPut));
}

// With versions to spare and no TTL, a marker is all that can hide a put.
TEST(Hazards, ReportJustThePutsThatCannotBeReadBack) {
  int hidden = 0;
  for (int i = 0; i < 100; ++i) {
    SCOPED_TRACE(Seed(i));
    Random random(Seed(i));
    Store s({.max_versions = 100, .new_version_behavior = random.OneIn(5)});
    for (int step = 0; step < 30; ++step) {
      Churn(s, random, 1);
      const Mutation put = RandomMutation(random);
      if (put.kind() != Mutation::Kind::kPut) continue;
      s.controls.ClearHazards();
      s.table.Mutate(put);
      const bool reported = !s.Kinds().empty();
      const Cell& cell = put.cells()[0];
      const Row row = s.table.Get(Get(put.row()).WithAllVersions());
      ASSERT_EQ(reported, std::ranges::count(row.Versions("f", cell.qualifier), cell.timestamp,
                                             &Cell::timestamp) == 0);
      hidden += reported ? 1 : 0;
    }
  }
  EXPECT_GT(hidden, 100);
}

TEST(Hazards, ReportAPutRightAfterADelete) {
  Store s;
  s.table.Delete(Delete("a"));
  EXPECT_EQ(s.Write("a"), kNow + 1);
  EXPECT_THAT(s.Kinds(), ElementsAre(Kind::kDeletePutTie));
}

TEST(Hazards, SeeNoTieWhereNoneCanBe) {
  Store s;
  s.table.Delete(Delete("a"));
  s.clock->Advance(1ms);
  s.Write("a");
  s.table.Delete(Delete("b").AddColumns("f", "p"));
  s.Write("b");
  s.Write("c");
  s.table.Delete(Delete("d", kNow + 1));
  s.table.Put(Put("d", kNow + 2).Add("f", "q", "v"));
  s.clock->Advance(5ms);
  s.table.Delete(Delete("c").AddColumn("f", "q"));
  s.Write("c");
  s.table.Delete(Delete("e"));
  s.controls.AdvanceClock(1);
  s.Write("e");
  EXPECT_THAT(s.Kinds(), IsEmpty());

  Store ordered({.new_version_behavior = true});
  ordered.table.Delete(Delete("a"));
  ordered.Write("a");
  EXPECT_THAT(ordered.Kinds(), IsEmpty());
}

TEST(Hazards, TellSecondsFromMillisecondsAndSmallNumbers) {
  Store s;
  for (const std::int64_t time : {std::int64_t{0}, std::int64_t{123'456}, kNow, kNow * 1000}) {
    s.table.Put(Put("a", time).Add("f", "q", "v"));
  }
  EXPECT_THAT(s.Kinds(), IsEmpty());
  s.table.Put(Put("a", kNow / 1000).Add("f", "q", "v"));
  EXPECT_THAT(s.Kinds(), ElementsAre(Kind::kSecondsTimestamp));
  s.controls.ClearHazards();
  EXPECT_FALSE(s.table.Exists(Get("b").WithTimeRange(0, kNow / 1000)));
  EXPECT_THAT(s.Kinds(), ElementsAre(Kind::kSecondsTimestamp));
  s.controls.ClearHazards();
  s.controls.SetClock(kNow / 1000);
  s.table.Put(Put("a", kNow / 1000).Add("f", "q", "v"));
  EXPECT_THAT(s.Kinds(), IsEmpty());
}

int CountMarkers(const Table& table) {
  int markers = 0;
  for (const Row& row : table.Scan(Scan().Raw().WithAllVersions())) {
    for (const Cell& cell : row) markers += cell.is_marker() ? 1 : 0;
  }
  return markers;
}

// The judge is a real flush.
TEST(Hazards, ReportJustTheReadsThatAFlushChanges) {
  int changed = 0;
  for (int i = 0; i < 1500; ++i) {
    SCOPED_TRACE(Seed(i));
    Random random(Seed(i));
    Store s(RandomFamily(random));
    s.controls.SetClock(kSmallNow);
    Churn(s, random, 25);
    Scan scan = Scan().WithVersions(random.Between(1, 3));
    if (random.OneIn(2)) scan.WithTimeRange(random.Between(0, 3), random.Between(4, 10));
    if (random.OneIn(2)) scan.AddColumn("f", "q");
    Get get("a");
    static_cast<Query&>(get) = scan;
    const bool is_get = random.OneIn(2);
    const auto read = [&] { return is_get ? Text(s.table.Get(get)) : Text(s.table.Scan(scan)); };

    s.controls.ClearHazards();
    const std::string before = read();
    const bool reported = !s.Kinds().empty();
    const int markers = CountMarkers(s.table);
    s.admin.Flush("t");
    const std::string after = read();
    // As in HBase, a flush can drop a marker and so uncover a cell in a file. That goes unreported.
    if (!reported && CountMarkers(s.table) < markers) continue;
    EXPECT_EQ(reported, before != after) << before << '\n' << after;
    changed += reported ? 1 : 0;
  }
  EXPECT_GT(changed, 50);
}

TEST(Hazards, AreBoundedAndEndWithTheControls) {
  std::vector<std::string> warnings;
  Options options = Quiet(std::make_shared<FakeClock>(kNow));
  options.warn = [&](std::string_view line) { warnings.emplace_back(line); };
  const Connection db = Connection::Open("store", options);
  TableDescriptor wide{.name = "t"};
  for (int i = 0; i < 1100; ++i) wide.families.push_back({.name = std::to_string(i)});
  db.admin().CreateTable(wide);
  {
    Controls controls(db);
    controls.SetClock(kNow + 5);
    db.table("t").Delete(Delete("a", kNow / 1000));
    EXPECT_EQ(controls.hazards().size(), 1000);
  }
  db.table("t").Put(Put("a").Add("0", "q", 5, "hidden").Add("0", "r", "v"));
  EXPECT_EQ(warnings.size(), 1000);
  EXPECT_EQ(db.table("t").Get(Get("a")).cells()[0].timestamp, kNow);
}

}  // namespace
}  // namespace hblite::test
