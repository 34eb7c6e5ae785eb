// Real threads, on the simulated disk.
#include <latch>

#include "tests/engine/race.h"
#include "tests/engine/simulated_disk.h"

namespace hblite::test {
namespace {

using namespace std::chrono_literals;
using testing::AnyOf;
using Call = SimulatedDisk::Call;

class Threads : public testing::Test {
 protected:
  Threads() { admin_.CreateTable(Schema(), {"2"}); }

  std::function<void()> Maintenance() {
    return [this, turn = 0]() mutable {
      admin_.Flush("t", {.families = {++turn % 2 == 0 ? "f" : "g"}});
      if (turn % 5 == 0) admin_.MajorCompact("t");
    };
  }

  std::shared_ptr<SimulatedDisk> disk_ = std::make_shared<SimulatedDisk>();
  Connection db_ = Connection::Open("/store", BusyOptions(disk_));
  Admin admin_ = db_.admin();
  Table table_ = db_.table("t");
};

TEST_F(Threads, RowsAreAtomicAcrossFamilies) {
  const auto write = [&](int thread) {
    for (int i = 1; i <= 3000; ++i) {
      const std::string row = std::to_string(i % 4);
      Mutation mutation = i % 101 == 0 ? Mutation(Delete(row)) : Pair(row, i * kThreads + thread);
      mutation.durability = static_cast<Durability>((i / 4 + thread) % 5);
      table_.Mutate(mutation);
    }
  };
  const auto scan = [&](bool reversed) {
    for (const Row& row : table_.Scan(Scan().Reversed(reversed))) NumberOf(row);
  };
  Race(write, {[&] { NumberOf(table_.Get(Get("1"))); }, [&] { scan(false); }, [&] { scan(true); },
               Maintenance()});
  EXPECT_GT(admin_.GetMetrics().compactions, 0U);
}

TEST_F(Threads, AWriteIsVisibleOnceItReturnsAndNeverGoesBack) {
  std::atomic<std::int64_t> written[kThreads] = {};
  const auto write = [&](int thread) {
    for (int i = 1; i <= 3000; ++i) {
      table_.Put(Pair(std::to_string(thread), i).WithDurability(static_cast<Durability>(i % 5)));
      written[thread] = i;
      ASSERT_EQ(NumberOf(table_.Get(Get(std::to_string(thread)))), i);
    }
  };
  const auto read = [&] {
    for (int thread = 0; thread < kThreads; ++thread) {
      const std::int64_t floor = written[thread];
      ASSERT_GE(NumberOf(table_.Get(Get(std::to_string(thread)))), floor);
    }
  };
  Race(write, {read, read, Maintenance()});
}

TEST_F(Threads, CountersAreExact) {
  std::vector<std::atomic<int>> returned(kThreads * 2000 + 1);
  const auto count = [&](int /*thread*/) {
    for (int i = 0; i < 2000; ++i) {
      Increment increment = Increment("n").Add("f", "q", 1).Add("g", "q", 1);
      ++returned.at(NumberOf(table_.Increment(increment.WithDurability(Durability(i % 5)))));
    }
  };
  Race(count, {Maintenance()});
  EXPECT_EQ(std::count(returned.begin(), returned.end(), 1), kThreads * 2000);
  db_.Close();
  EXPECT_EQ(NumberOf(Connection::Open("/store", BusyOptions(disk_)).table("t").Get(Get("n"))),
            kThreads * 2000);
}

TEST_F(Threads, CheckAndMutateHasOneWinner) {
  table_.Put(Pair("n", 0));
  const auto count = [&](int /*thread*/) {
    for (int won = 0; won < 500;) {
      const std::int64_t seen = NumberOf(table_.Get(Get("n")));
      const Condition unchanged = Condition::IfEquals("n", "f", "q", Bytes::FromLong(seen));
      won += table_.CheckAndMutate({unchanged, {Pair("n", seen + 1)}}).processed ? 1 : 0;
    }
  };
  Race(count, {Maintenance()});
  EXPECT_EQ(NumberOf(table_.Get(Get("n"))), kThreads * 500);
}

TEST_F(Threads, MutateRowsIsAtomicInEitherOrderOfRows) {
  const auto transfer = [&](int thread) {
    const char* rows[] = {"a", "b"};
    const std::vector<Mutation> mutations = {
        Increment(rows[thread % 2]).Add("f", "q", 1).Add("g", "q", 1),
        Increment(rows[1 - thread % 2]).Add("f", "q", -1).Add("g", "q", -1)};
    for (int i = 0; i < 1000; ++i) table_.MutateRows(mutations);
  };
  const auto audit = [&] {
    std::int64_t sum = 0;
    for (const Row& row : table_.Scan()) sum += NumberOf(row);
    EXPECT_EQ(sum, 0);
  };
  Race(transfer, {audit, Maintenance()});
  EXPECT_EQ(NumberOf(table_.Get(Get("a"))), 0);
}

// While one sync hangs, reads go on and see none of the writes, which then share the next sync.
TEST_F(Threads, WritersShareASyncAndBlockNoReader) {
  table_.Put(Pair("old", 1));
  std::latch release(1);
  std::atomic<int> syncs = 0;
  disk_->SetHook([&](Call call, const std::string& /*path*/) {
    if (call == Call::kSync && ++syncs == 1) release.wait();
    return true;
  });
  std::jthread writers(
      [&] { Race([&](int thread) { table_.Put(Pair(std::to_string(thread), 1)); }); });
  const auto rows = [&](bool uncommitted) {
    Scan scan;
    scan.read_uncommitted = uncommitted;
    Scanner scanner = table_.Scan(scan);
    return std::ranges::distance(scanner.begin(), Scanner::end());
  };
  while (rows(true) < 1 + kThreads) std::this_thread::sleep_for(1ms);
  EXPECT_EQ(rows(false), 1);
  release.count_down();
  writers.join();
  disk_->SetHook(nullptr);
  EXPECT_EQ(rows(false), 1 + kThreads);
  EXPECT_LE(syncs, 2);
}

TEST_F(Threads, APowerCutAtAnyMomentKeepsEveryAcknowledgedWrite) {
  std::atomic<std::int64_t> written[kThreads] = {};
  std::atomic<int> cuts = 0;
  const auto write = [&](int thread) {
    for (int i = 1; cuts < 100 && !HasFailure(); written[thread] = i++) {
      table_.Put(Pair(std::to_string(thread), i));
    }
  };
  const auto cut = [&] {
    const std::vector<std::int64_t> floors(std::begin(written), std::end(written));
    const int seed = ++cuts;
    const auto image = disk_->After(static_cast<SimulatedDisk::Crash>(seed % 5), seed);
    const Connection db = Connection::Open("/store", BusyOptions(image));
    for (int thread = 0; thread < kThreads; ++thread) {
      EXPECT_GE(NumberOf(db.table("t").Get(Get(std::to_string(thread)))), floors[thread]);
    }
  };
  Race(write, {cut, Maintenance()});
}

TEST_F(Threads, SchemaChangesRaceWithReadsAndWrites) {
  std::atomic<int> cycles = 0;
  const auto use = [&](int thread) {
    for (int i = 0; cycles < 30 && !HasFailure(); ++i) {
      const auto code = CodeOf([&] {
        table_.Put(Pair(std::to_string(thread), i));
        for (const Row& row : table_.Scan()) NumberOf(row);
        if (i % 16 == thread) admin_.Flush("t");
        if (i % 64 == thread) admin_.MajorCompact("t");
      });
      EXPECT_THAT(code,
                  AnyOf(std::nullopt, ErrorCode::kTableNotEnabled, ErrorCode::kTableNotFound));
    }
  };
  const auto change = [&] {
    TableDescriptor wider = Schema();
    wider.families.push_back({.name = "h"});
    admin_.ModifyTable(wider);
    admin_.ModifyTable(Schema());
    admin_.DisableTable("t");
    const int cycle = ++cycles;
    if (cycle % 3 == 0) return admin_.EnableTable("t");
    if (cycle % 3 == 1) return admin_.TruncateTable("t");
    admin_.DeleteTable("t");
    admin_.CreateTable(Schema());
  };
  Race(use, {change});
}

TEST_F(Threads, AlteringATableLosesNoIncrement) {
  const auto count = [&](int /*thread*/) {
    for (int i = 0; i < 1000; ++i)
      table_.Increment(Increment("n").Add("f", "q", 1).Add("g", "q", 1));
  };
  Race(count, {[&, versions = 0]() mutable {
         TableDescriptor table = Schema();
         table.families[0].max_versions = 1 + ++versions % 3;
         admin_.ModifyTable(table);
       }});
  EXPECT_EQ(NumberOf(table_.Get(Get("n"))), kThreads * 1000);
}

TEST_F(Threads, SplitsAndMergesGoUnnoticedByReadersAndWriters) {
  constexpr int kRows = 200;
  const auto key = [](int row) { return std::to_string(300 + row); };
  for (int row = 0; row < kRows; ++row) table_.Put(Pair(key(row), 0));
  std::atomic<int> splits = 0;
  const auto write = [&](int thread) {
    for (int round = 1; splits < kRows && !HasFailure(); ++round) {
      for (int row = thread; row < kRows; row += kThreads) {
        Increment increment = Increment(key(row)).Add("f", "q", 1).Add("g", "q", 1);
        ASSERT_EQ(NumberOf(table_.Increment(increment.WithDurability(Durability(row % 5)))), round);
      }
    }
  };
  const auto scan = [&](bool reversed) {
    int seen = 0;
    for (const Row& row : table_.Scan(Scan().Reversed(reversed))) {
      NumberOf(row);
      ASSERT_EQ(row.key(), key(reversed ? kRows - ++seen : seen++));
      std::this_thread::yield();
    }
    EXPECT_EQ(seen, kRows);
  };
  const auto split = [&] {
    if (splits == kRows) return;
    admin_.Split("t", key(splits++ * 17 % kRows));
    if (splits % 4 != 0) return;
    const std::vector<RegionInfo> regions = admin_.GetRegions("t");
    const std::size_t upper = 1 + splits % (regions.size() - 1);
    admin_.MergeRegions("t", {regions[upper - 1].id, regions[upper].id});
  };
  Race(write, {split, [&] { scan(false); }, [&] { scan(true); }, Maintenance()});
  EXPECT_EQ(admin_.GetMetrics().splits, 200U);
  EXPECT_EQ(admin_.GetMetrics().merges, 50U);
}

// Each thread writes its numbers in order, to rows all over the table. So any one moment has the
// first so many of each.
TEST_F(Threads, SnapshotsAndBackupsAreOfOneMomentWhileRegionsSplitByThemselves) {
  constexpr int kEach = 2500;
  TableDescriptor schema = Schema();
  schema.Set("MAX_FILESIZE", "100000");
  admin_.ModifyTable(schema);
  std::atomic<int> written[kThreads] = {};
  const auto write = [&](int thread) {
    for (int i = 1; i <= kEach; ++i) {
      const std::string row = std::to_string(i * 7919 % 10'007 * kThreads + thread);
      table_.Put(Pair(row, i).WithDurability(static_cast<Durability>(2 + i % 3)));
      written[thread] = i;
    }
  };
  const auto check = [&](const Table& table, std::int64_t least_of_first) {
    std::int64_t rows[kThreads] = {};
    std::int64_t last[kThreads] = {};
    for (const Row& row : table.Scan()) {
      const int thread = std::stoi(std::string(row.key())) % kThreads;
      ++rows[thread];
      last[thread] = std::max(last[thread], NumberOf(row));
    }
    EXPECT_THAT(rows, testing::ElementsAreArray(last));
    EXPECT_GE(rows[0], least_of_first);
  };
  const auto snapshot = [&] {
    const int before = written[0];
    admin_.Snapshot({"s", "t"});
    admin_.CloneSnapshot("s", "clone");
    admin_.DeleteSnapshot("s");
    check(db_.table("clone"), before);
    admin_.DisableTable("clone");
    admin_.DeleteTable("clone");
  };
  const auto backup = [&] {
    const int before = written[0];
    const auto copy = std::make_shared<SimulatedDisk>();
    admin_.Backup("/copy", copy);
    check(Connection::Open("/copy", BusyOptions(copy)).table("t"), before);
  };
  Race(write, {snapshot, backup});
  while (admin_.GetMetrics().background_jobs > 0) std::this_thread::sleep_for(1ms);
  check(table_, kEach);
  EXPECT_GT(admin_.GetRegions("t").size(), 10U);
}

TEST_F(Threads, ShortCompactionsGoOnBesideALongOne) {
  for (int i = 0; i < 3000; ++i) table_.Put(Pair("1" + std::to_string(i), i));
  admin_.Flush("t");
  while (admin_.GetMetrics().background_jobs > 0) std::this_thread::sleep_for(1ms);
  std::latch started(1);
  std::latch may_end(1);
  std::jthread major([&] {
    disk_->SetHook([&, id = std::this_thread::get_id(), once = true](Call call, auto&) mutable {
      if (id != std::this_thread::get_id() || call != Call::kCreate || !once) return true;
      once = false;
      started.count_down();
      may_end.wait();
      return true;
    });
    admin_.MajorCompact("t", {.families = {"g"}});
  });
  started.wait();
  for (int i = 0; i < 40; ++i) {
    table_.Put(Pair("1" + std::to_string(i), -1));
    admin_.Flush("t");
  }
  while (admin_.GetMetrics().background_jobs > 0) std::this_thread::sleep_for(1ms);
  EXPECT_LT(admin_.GetRegionMetrics("t")[0].stores[1].files, 20U);
  EXPECT_TRUE(admin_.GetRegionMetrics("t")[0].major_compacting);
  may_end.count_down();
  major.join();
  disk_->SetHook(nullptr);
  for (const int i : {0, 39, 40, 2999}) {
    EXPECT_EQ(NumberOf(table_.Get(Get("1" + std::to_string(i)))), i < 40 ? -1 : i);
  }
}

TEST_F(Threads, WritersTogetherFillMostOfADiskBudgetAndNoMore) {
  static constexpr std::size_t kBudget = 16 << 20;
  for (const std::size_t value_bytes : {2000, 500'000}) {
    const auto disk = std::make_shared<SimulatedDisk>();
    const Connection db =
        Connection::Open("/full", {.disk_budget_bytes = kBudget, .file_system = disk});
    db.admin().CreateTable(Schema());
    disk->SetHook([raw = disk.get()](Call /*call*/, const std::string& /*path*/) {
      EXPECT_LE(raw->bytes(), kBudget);
      return true;
    });
    Race([&](int thread) {
      Random random(thread);
      const auto put = [&] {
        db.table("t").Put(Put(random.Noise(8)).Add("f", "q", random.Noise(value_bytes)));
      };
      while (CodeOf(put) != ErrorCode::kSpaceLimiting) ASSERT_LE(disk->bytes(), kBudget);
      EXPECT_GT(disk->bytes(), kBudget / 10 * 6) << value_bytes;
    });
  }
}

TEST_F(Threads, WritersAreSlowedBeforeTheMemstoresAreFull) {
  constexpr std::size_t kBudget = 4 << 20;
  const Connection db =
      Connection::Open("/slow", {.memory_budget_bytes = kBudget, .file_system = disk_});
  db.admin().CreateTable(Schema());
  disk_->SetHook([](Call call, const std::string& path) {
    if (call == Call::kSync && path.ends_with(".sst")) std::this_thread::sleep_for(20ms);
    return true;
  });
  for (int i = 0; i < 200'000 && db.admin().GetMetrics().write_delay_us == 0; ++i) {
    db.table("t").Put(Pair(std::to_string(i), i).WithDurability(Durability::kSkipWal));
  }
  EXPECT_GT(db.admin().GetMetrics().write_delay_us, 0U);
}

TEST_F(Threads, CloseKeepsEveryWriteThatReturned) {
  for (int round = 0; round < 20; ++round) {
    std::int64_t written[kThreads] = {};
    std::atomic<int> writes = 0;
    const auto use = [&](int thread) {
      const std::string row = std::to_string(round * kThreads + thread);
      const auto until_closed = [&] {
        while (true) {
          table_.Put(Pair(row, written[thread] + 1).WithDurability(Durability(thread + 1)));
          ++written[thread];
          ++writes;
          for (const Row& found : table_.Scan()) NumberOf(found);
        }
      };
      EXPECT_EQ(CodeOf(until_closed), ErrorCode::kClosed);
    };
    const auto close = [&] {
      if (writes > 20 * round) db_.Close();
    };
    Race(use, {close, close});
    db_ = Connection::Open("/store", BusyOptions(disk_));
    table_ = db_.table("t");
    for (int thread = 0; thread < kThreads; ++thread) {
      EXPECT_EQ(NumberOf(table_.Get(Get(std::to_string(round * kThreads + thread)))),
                written[thread]);
    }
  }
}

}  // namespace
}  // namespace hblite::test
