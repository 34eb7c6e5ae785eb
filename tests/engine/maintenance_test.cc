// What the store does by itself: flushes, compactions and expiry, within its budgets.
#include "storage/compaction_policy.h"
#include "tests/engine/store_fixture.h"

namespace hblite::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;

// The sizes of the files chosen.
std::vector<std::uint64_t> Select(const std::vector<std::uint64_t>& sizes,
                                  const storage::CompactionPolicy& policy = {.min_bytes = 0}) {
  const auto [first, count] = storage::SelectExploring(sizes, policy);
  const auto chosen = std::span(sizes).subspan(first, count);
  return {chosen.begin(), chosen.end()};
}

TEST(ExploringPolicy, NoFileMayDwarfTheOthersUnlessAllAreSmall) {
  EXPECT_THAT(Select({}), ElementsAre());
  EXPECT_THAT(Select({10, 10}), ElementsAre());
  EXPECT_THAT(Select({24, 10, 10}), ElementsAre(24, 10, 10));
  EXPECT_THAT(Select({25, 10, 10}), ElementsAre());
  EXPECT_THAT(Select({10, 10, 25, 900, 10, 10}), ElementsAre());
  EXPECT_THAT(Select({25, 10, 10}, {.min_bytes = 46}), ElementsAre(25, 10, 10));
  EXPECT_THAT(Select({25, 10, 10}, {.min_bytes = 45}), ElementsAre());
}

TEST(ExploringPolicy, MostFilesWinThenFewestBytes) {
  EXPECT_THAT(Select({1, 1, 1, 900, 50, 50, 50, 50}), ElementsAre(50, 50, 50, 50));
  EXPECT_THAT(Select({50, 50, 50, 900, 1, 1, 1}), ElementsAre(1, 1, 1));
  EXPECT_THAT(Select({9, 8, 7, 6, 8}, {.max_files = 3}), ElementsAre(8, 7, 6));
  EXPECT_THAT(Select({9, 8, 7, 6, 5}, {.max_bytes = 25}), ElementsAre(7, 6, 5));
}

TEST(ExploringPolicy, AStuckStoreTakesTheQuickestReliefFairOrNot) {
  const storage::CompactionPolicy policy{.min_bytes = 0, .blocking_files = 5};
  EXPECT_THAT(Select({1000, 100, 10, 1}, policy), ElementsAre());
  EXPECT_THAT(Select({10000, 1000, 100, 10, 1}, policy), ElementsAre(100, 10, 1));
  EXPECT_THAT(Select({50, 50, 1, 1, 1}, policy), ElementsAre(1, 1, 1));
}

TEST_F(Store, ManualModeRunsNothingAndRefusesWritesWhenFull) {
  options_.memory_budget_bytes = 4 * kMiB;
  options_.configuration["hbase.hregion.memstore.flush.size"] = "1048576";
  Reopen();
  for (int i = 0; i < 5; ++i) {
    Write(i);
    admin().Flush("t");
  }
  const auto fill = [&] {
    for (int i = 0; i < 5000; ++i) Write(i);
  };
  EXPECT_ERROR(fill(), kRegionTooBusy);
  scheduler().RunFor(2h);
  EXPECT_EQ(StoreOf("t").files, 5U);
  EXPECT_GT(StoreOf("t").memstore_bytes, kMiB);
  admin().Flush("t");
  EXPECT_EQ(ErrorOf([&] { Write(0); }), "no error");
}

TEST_F(Store, FlushesAndCompactionsRunInTheBackground) {
  ReopenAutomatic({{"hbase.hregion.memstore.flush.size", "1048576"},
                   {"hbase.increasing.policy.initial.size", "9999999"}});
  for (int round = 0; round < 3; ++round) {
    for (int i = 0; i < 1100; ++i) Write(round * 1100 + i);
    EXPECT_EQ(admin().GetMetrics().flushes, round);
    EXPECT_GT(admin().GetMetrics().background_jobs, 0U);
    scheduler().RunFor();
    EXPECT_EQ(admin().GetMetrics().flushes, round + 1);
  }
  EXPECT_EQ(admin().GetMetrics().compactions, 1U);
  EXPECT_EQ(admin().GetMetrics().background_jobs, 0U);
  EXPECT_EQ(StoreOf("t").files, 1U);
  EXPECT_EQ(CountRows(), 3300);
}

TEST_F(Store, TheFilesOfExplicitFlushesAreCompactedTenSecondsLater) {
  ReopenAutomatic();
  for (int row = 0; row < 3; ++row) {
    Write(row);
    admin().Flush("t");
  }
  scheduler().RunFor(9s);
  EXPECT_EQ(StoreOf("t").files, 3U);
  scheduler().RunFor(1s);
  EXPECT_EQ(StoreOf("t").files, 1U);
}

TEST_F(Store, SmallFlushesJoinALargeFileOnRequestButNotUnderLoad) {
  options_.memory_budget_bytes = 32 * kMiB;
  ReopenAutomatic(
      {{"hbase.regionserver.hlog.blocksize", "100000"}, {"hbase.regionserver.maxlogs", "1"}});
  Write(0, 3 * kMiB);
  admin().Flush("t");
  for (int i = 1; admin().GetMetrics().flushes < 3; ++i) {
    Write(i);
    Pass(0s);
  }
  EXPECT_EQ(StoreOf("t").files, 3U);
  admin().Compact("t");
  EXPECT_EQ(StoreOf("t").files, 1U);
}

TEST_F(Store, MemoryAndFilesStayBoundedThoughNoTaskEverRuns) {
  options_.manual_maintenance = false;
  options_.memory_budget_bytes = 2 * kMiB;
  Reopen();
  for (int i = 0; i < 30'000; ++i) {
    Write(i);
    ASSERT_TRUE(table().Exists(Get(fmt::format("{:06}", random_.Below(i + 1)))));
    const Metrics metrics = admin().GetMetrics();
    ASSERT_LE(metrics.memstore_bytes + metrics.block_cache_bytes, options_.memory_budget_bytes);
  }
  EXPECT_GT(admin().GetMetrics().block_cache_bytes, 0U);
  EXPECT_LE(StoreOf("t").files, 17U);
  EXPECT_EQ(CountRows(), 30'000);
}

TEST_F(Store, ALogLargerThanTheMemoryBudgetIsRecovered) {
  for (int i = 0; i < 3000; ++i) Write(i);
  table().Delete(Delete("000000"));
  options_.file_system = disk_->After(SimulatedDisk::Crash::kLoseAll);
  options_.memory_budget_bytes = kMiB;
  Reopen();
  EXPECT_GT(StoreOf("t").files, 3U);
  EXPECT_EQ(CountRows(), 2999);
}

TEST_F(Store, AScanKeepsItsFilesThroughACompactionAndThenFreesThem) {
  options_.memory_budget_bytes = kMiB;  // Too little to keep every file open.
  Reopen();
  for (int i = 0; i < 1000; ++i) {
    Write(i);
    if (i % 100 == 99) admin().Flush("t");
  }
  Scanner scanner = table().Scan();
  admin().MajorCompact("t");
  EXPECT_EQ(std::ranges::distance(scanner.begin(), Scanner::end()), 1000);
  const auto is_store_file = [](const auto& file) { return file.first.ends_with(".sst"); };
  EXPECT_EQ(std::ranges::count_if(disk_->Contents(), is_store_file), 1);
}

TEST_F(Store, BriefOpensDoNotPileUpFiles) {
  options_.manual_maintenance = false;
  for (int i = 0; i < 40; ++i) {
    Reopen();
    Write(i);
  }
  EXPECT_LE(StoreOf("t").files, 17U);
  EXPECT_EQ(CountRows(), 40);
}

TEST_F(Store, AnIdleTableDoesNotKeepOldLogs) {
  options_.manual_maintenance = false;
  options_.configuration = {{"hbase.regionserver.hlog.blocksize", "100000"},
                            {"hbase.regionserver.maxlogs", "4"}};
  Reopen();
  Create("idle");
  table("idle").Put(Put("r").Add("f", "q", "v"));
  for (int i = 0; i < 3000; ++i) {
    Write(0);
    scheduler().RunFor();
  }
  EXPECT_EQ(StoreOf("idle").files, 1U);
  EXPECT_LT(DiskBytes(), 400'000U);
}

TEST_F(Store, ReplacedAndDroppedFilesLeaveTheDisk) {
  for (int round = 0; round < 3; ++round) {
    for (int i = 0; i < 100; ++i) Write(i, 10'000);
    Reopen();
  }
  EXPECT_GT(DiskBytes(), 3'000'000U);
  admin().MajorCompact("t");
  EXPECT_LT(DiskBytes(), 1'100'000U);
  Drop("t");
  EXPECT_LT(DiskBytes(), 10'000U);
}

TEST_F(Store, AnIdleStoreDropsExpiredFilesWithoutARewrite) {
  ReopenAutomatic();
  Create("ttl", {.name = "f", .ttl_seconds = 100});
  for (const char* row : {"early", "late"}) {
    table("ttl").Put(Put(row).Add("f", "q", random_.Noise(100'000)));
    table().Put(Put(row).Add("f", "q", random_.Noise(100'000)).WithTtl(100'000));
    admin().Flush("ttl");
    admin().Flush("t");
    Pass(50s);
  }
  EXPECT_EQ(CountRows("ttl") + CountRows(), 4);  // A cell is alive at the very end of its TTL.
  EXPECT_EQ(admin().GetMetrics().expired_files, 0U);
  Pass(2s);
  EXPECT_EQ(admin().GetMetrics().expired_files, 2U);
  EXPECT_EQ(CountRows("ttl") + CountRows(), 2);
  Reopen();
  Pass(2h);
  EXPECT_EQ(admin().GetMetrics().expired_files, 2U);
  EXPECT_EQ(admin().GetMetrics().compactions, 0U);
  EXPECT_LT(DiskBytes(), 10'000U);
}

TEST_F(Store, TheFilesThatANewTtlExpiresAreDroppedTenSecondsLater) {
  ReopenAutomatic();
  Write(0);
  Pass(1min);
  admin().ModifyTable({.name = "t", .families = {{.name = "f", .ttl_seconds = 5}}});
  Pass(9s);
  EXPECT_NE(Print(table(), Scan().Raw()), "");
  Pass(1s);
  EXPECT_EQ(StoreOf("t").files, 0U);
}

TEST_F(Store, AFileIsKeptWhileAnyCellInItMayBeRead) {
  ReopenAutomatic();
  Create("min", {.name = "f", .max_versions = 3, .min_versions = 1, .ttl_seconds = 1});
  for (int version = 0; version < 3; ++version) {
    table("min").Put(Put("r").Add("f", "q", version, random_.Noise(100'000)));
  }
  table().Put(Put("brief").Add("f", "q", random_.Noise(100'000)).WithTtl(1000));
  table().Put(Put("lasting").Add("f", "q", "v"));
  admin().Flush("min");
  admin().Flush("t");
  Pass(1h);
  EXPECT_GT(DiskBytes(), 300'000U);
  Pass(11 * 24h);
  EXPECT_EQ(admin().GetMetrics().compactions, 2U);
  EXPECT_LT(DiskBytes(), 120'000U);
  Pass(30 * 24h);
  EXPECT_EQ(admin().GetMetrics().compactions, 2U);
  EXPECT_EQ(CountRows("min") + CountRows(), 2);
}

TEST_F(Store, APeriodicMajorCompactionRunsOnceAndThenTheIdleStoreDoesNothing) {
  ReopenAutomatic();
  for (int i = 0; i < 100; ++i) Write(i);
  admin().Flush("t");
  for (int i = 1; i < 100; ++i) table().Delete(Delete(fmt::format("{:06}", i)));
  Pass(3 * 24h);
  EXPECT_EQ(StoreOf("t").files, 2U);
  Pass(8 * 24h);
  EXPECT_EQ(StoreOf("t").file_cells, 1U);
  EXPECT_GT(admin().GetRegionMetrics("t")[0].last_major_compaction, 3 * 24 * 3'600'000);
  EXPECT_LT(DiskBytes(), 10'000U);

  disk_->SetHook([](auto /*call*/, const std::string& path) {
    ADD_FAILURE() << "An idle store touched " << path;
    return true;
  });
  Pass(30 * 24h);
  EXPECT_EQ(scheduler().waiting(), 0U);
  disk_->SetHook(nullptr);
}

TEST_F(Store, TheFilesThatSnapshotsFlushExpireToo) {
  ReopenAutomatic();
  admin().ModifyTable({.name = "t", .families = {{.name = "f", .ttl_seconds = 2}}});
  Write(0, 100'000);
  admin().Snapshot({.name = "s", .table = "t", .ttl_seconds = 1});
  Pass(2h);
  EXPECT_LT(DiskBytes(), 10'000U);
}

TEST_F(Store, AWriteDuringThePeriodicFlushIsFlushedByTheNext) {
  ReopenAutomatic();
  Write(0);
  disk_->SetHook([&, once = true](SimulatedDisk::Call call, const std::string& path) mutable {
    const bool flushing = call == SimulatedDisk::Call::kCreate && path.ends_with(".sst");
    if (flushing && std::exchange(once, false)) Write(1);
    return true;
  });
  Pass(1h);
  EXPECT_EQ(StoreOf("t").memstore_cells, 1U);
  Pass(1h);
  EXPECT_EQ(StoreOf("t").memstore_cells, 0U);
}

TEST_F(Store, ADamagedFileThatCannotBeCompactedStopsNoWriter) {
  std::string warnings;
  options_.warn = [&](std::string_view message) { warnings = message; };
  options_.memory_budget_bytes = kMiB;
  ReopenAutomatic({{"hbase.hstore.blockingStoreFiles", "3"}});
  Write(0);
  admin().Flush("t");
  disk_->Overwrite("/store/" + StoreOf("t").file_names.at(0), "damaged");
  for (int i = 1; i < 1500; ++i) Write(i);
  EXPECT_THAT(warnings, HasSubstr(StoreOf("t").file_names.at(0)));
  db_.reset();
}

TEST_F(Store, CompactionCanBeTurnedOffAndOnAgain) {
  ReopenAutomatic({{"hbase.hregion.majorcompaction", "0"}});
  EXPECT_TRUE(admin().SetSwitch(Switch::kCompaction, false));
  for (int row = 0; row < 3; ++row) {
    Write(row);
    admin().Flush("t");
  }
  admin().MajorCompact("t");
  Pass(1h);
  EXPECT_EQ(StoreOf("t").files, 3U);
  EXPECT_FALSE(admin().SetSwitch(Switch::kCompaction, true));
  Pass(0s);
  Write(3);
  Pass(30 * 24h);
  EXPECT_EQ(StoreOf("t").files, 2U);
}

TEST_F(Store, TheCountersAccountForEveryByteWritten) {
  ReopenAutomatic({{"hbase.hregion.memstore.flush.size", "1048576"}});
  const auto counted = [&] {
    const Metrics all = admin().GetMetrics();
    return all.log_bytes + all.flush_bytes + all.compaction_bytes + all.manifest_bytes;
  };
  const std::uint64_t others = disk_->bytes_written() - counted();
  for (int i = 0; i < 6000; ++i) {
    Write(i % 1500);
    Pass(0s);
  }
  EXPECT_GT(admin().GetMetrics().compaction_bytes, kMiB);
  EXPECT_EQ(counted(), disk_->bytes_written() - others);
  EXPECT_EQ(admin().GetMetrics().disk_bytes, DiskBytes());
}

// Watches the size of the folder at every call, with and without background work.
// With no budget, on a disk that nothing else uses.
TEST_F(Store, AStoreThatFillsItsDiskCanShrink) {
  options_.file_system = NewMemoryFileSystem(8 * kMiB);
  options_.warn = [](std::string_view message) { ADD_FAILURE() << message; };
  ReopenAutomatic();
  const auto fill = [&] {
    int rows = 0;
    while (!CodeOf([&] { Write(rows); })) Pass(++rows % 50 == 0 ? 1ms : 0ms);
    EXPECT_THAT(ErrorOf([&] { Write(rows); }), HasSubstr("NoSpace: /store is full"));
    EXPECT_GT(rows * 1000U, 8 * kMiB * 85 / 100);
    EXPECT_EQ(CountRows(), rows);
    return rows;
  };
  Create("t");
  const int rows = fill();
  Reopen();
  for (int i = 0; i < rows; ++i) table().Delete(Delete(fmt::format("{:06}", i)));
  Pass(1ms);
  fill();
  Drop("t");
  Create("t", {.name = "f", .ttl_seconds = 60});
  fill();
  Pass(2min);
  fill();
}

TEST_F(Store, ABudgetBeyondTheDiskKeepsNoMoreFree) {
  options_.file_system = NewMemoryFileSystem(8 * kMiB);
  options_.disk_budget_bytes = std::uint64_t{1} << 40;
  ReopenAutomatic();
  Create("t");
  int rows = 0;
  while (!CodeOf([&] { Write(rows); })) ++rows;
  EXPECT_GT(rows * 1000U, 8 * kMiB * 85 / 100);
  EXPECT_ERROR(Write(rows), kNoSpace);
}

TEST_F(Store, ACompactionGoesByTheRoomThatTheDiskHasNow) {
  options_.file_system = NewMemoryFileSystem(8 * kMiB);
  Reopen();
  Create("t");
  for (int row = 0; row < 2000; ++row) Write(row);
  Reopen();
  options_.file_system->Create("/filler")->Append(std::string(5 * kMiB, 'x'));
  Reopen();
  EXPECT_THAT(ErrorOf([&] { admin().MajorCompact("t"); }),
              HasSubstr("NoSpace: The disk has no room"));
  options_.file_system->Remove("/filler");
  admin().MajorCompact("t");
  EXPECT_EQ(CountRows(), 2000);
}

TEST_F(Store, OptionsTakeSizesAsTheCommandDoes) {
  ReopenAutomatic({{"hbase.server.keyvalue.maxsize", " 2k"}});
  EXPECT_THAT(ErrorOf([&] { Write(1, 2048); }), HasSubstr("limit of 2048 bytes"));
}

class DiskBudget : public Store, public testing::WithParamInterface<bool> {
 protected:
  static constexpr std::size_t kBudget = 8 * kMiB;

  DiskBudget() {
    options_.disk_budget_bytes = kBudget;
    ReopenAutomatic();
    disk_->SetHook([this](auto /*call*/, const auto& /*path*/) {
      peak_ = std::max(peak_, disk_->bytes());
      return true;
    });
  }
  ~DiskBudget() override {
    db_.reset();
    EXPECT_LE(peak_, kBudget);
  }

  static int Scatter(int i) { return i * 7919 % 100'003; }

  // Returns the first that was refused.
  int Fill(int from) {
    while (!CodeOf([&] { Write(Scatter(from)); }) && from < 100'000) {
      if (++from % 50 == 0 && GetParam()) Pass(0s);
    }
    EXPECT_THAT(ErrorOf([&] { Write(Scatter(from)); }),
                HasSubstr("SpaceLimiting: The disk budget"));
    return from;
  }

  std::size_t peak_ = 0;
};

TEST_P(DiskBudget, PutsAreRefusedWhileReadsDeletesAndCompactionsGoOn) {
  const int rows = Fill(0);
  EXPECT_GT(rows * 1000U, kBudget * 75 / 100);
  EXPECT_EQ(CountRows(), rows);
  // As large as the put that was refused, since a smaller write may just fit.
  EXPECT_ERROR(table().Increment(Increment("n").Add("f", std::string(1000, 'n'), 1)),
               kSpaceLimiting);
  admin().MajorCompact("t");
  for (int i = 0; i < rows / 2; ++i) table().Delete(Delete(fmt::format("{:06}", Scatter(i))));
  const int more = Fill(rows) - rows;
  EXPECT_GT(more, rows / 3);
  Crash();
  EXPECT_EQ(CountRows(), rows - rows / 2 + more);
}

// Where flushes, splits and compactions fall varies with the budget.
TEST_P(DiskBudget, DeletedRowsMakeRoomForAsManyAtAnySize) {
  for (int round = 0; round < 30; ++round) {
    options_.disk_budget_bytes = 2 * kMiB + random_.Below(kMiB);
    Reopen();
    const int rows = Fill(0);
    EXPECT_GT(rows * 1000U, options_.disk_budget_bytes / 4 * 3);
    for (int i = 0; i < rows / 2; ++i) table().Delete(Delete(fmt::format("{:06}", Scatter(i))));
    EXPECT_GT(Fill(rows) - rows, rows * 45 / 100) << options_.disk_budget_bytes;
    Drop("t");
    Create("t");
  }
}

TEST_P(DiskBudget, AFullStoreIsNotRewrittenOverAndOverToGainARow) {
  admin().ModifyTable({.name = "t", .families = {{.name = "f", .ttl_seconds = 100'000}}});
  int rows = 0;
  for (; !CodeOf([&] { Write(Scatter(rows)); }); ++rows) {
    static_cast<FakeClock&>(*options_.clock).Advance(10s);
  }
  Pass(100'000s - rows * 10s);
  const std::uint64_t before = admin().GetMetrics().compaction_bytes;
  for (int i = 0; i < 30; ++i) {
    Pass(10s);
    CodeOf([&] { Write(Scatter(rows + i)); });
  }
  EXPECT_LT(admin().GetMetrics().compaction_bytes - before, kBudget / 2);
  for (int i = 0; i < 300; ++i) {
    table().Delete(Delete(fmt::format("{:06}", Scatter(rows - 1 - i))));
    CodeOf([&] { Write(Scatter(rows + 30 + i)); });
  }
  EXPECT_LT(admin().GetMetrics().compaction_bytes - before, 8 * kBudget);
}

TEST_P(DiskBudget, OverwritesAndDeletesOfNothingNeverFillIt) {
  for (int i = 0; i < 20'000; ++i) {
    Write(Scatter(i % 2500));
    table().Delete(Delete(random_.Noise(500)));
    if (i % 50 == 0 && GetParam()) Pass(0s);
  }
  EXPECT_EQ(CountRows(), 2500);
}

TEST_P(DiskBudget, ExpiryOrDeletingASnapshotMakesRoom) {
  admin().ModifyTable({.name = "t", .families = {{.name = "f", .ttl_seconds = 60}}});
  const int rows = Fill(0);
  Pass(61s);
  EXPECT_GT(Fill(0), rows * 9 / 10);
  admin().Snapshot({"s", "t"});
  Pass(61s);
  const int beside_snapshot = Fill(0);
  EXPECT_LT(beside_snapshot, rows * 3 / 4);
  admin().DeleteSnapshot("s");
  EXPECT_GT(Fill(beside_snapshot), rows * 9 / 10);
}

TEST_P(DiskBudget, ABatchKeepsItsGetsAndDeletesWhenItsPutsAreRefused) {
  const int rows = Fill(0);
  const std::vector<Action> actions = {Put("new").Add("f", "q", std::string(kMiB, 'x')),
                                       Delete("000000"), Get("007919")};
  const std::vector<Outcome> outcomes = table().Batch(actions);
  EXPECT_EQ(outcomes[0].error.value().code(), ErrorCode::kSpaceLimiting);
  EXPECT_FALSE(outcomes[2].row.empty());
  EXPECT_EQ(CountRows(), rows - 1);
}

TEST_P(DiskBudget, AStoreTooLargeToRewriteWithinItCanStillBeEmptied) {
  options_.disk_budget_bytes = 0;
  Reopen();
  for (int i = 0; i < 6000; ++i) {
    table().Put(Put(fmt::format("{:06}", i))
                    .Add("f", "q", random_.Noise(1000))
                    .WithDurability(Durability::kSkipWal));
  }
  options_.disk_budget_bytes = kBudget;
  Reopen();
  if (GetParam()) Pass(1min);
  EXPECT_ERROR(Write(0), kSpaceLimiting);
  for (int i = 0; i < 6000; ++i) {
    if (i % 10 != 0) table().Delete(Delete(fmt::format("{:06}", i)));
  }
  EXPECT_EQ(CountRows(), 600);
  EXPECT_GT(Fill(0), 5000);
}

TEST_P(DiskBudget, AWriteThatCouldNeverFitStopsNoOther) {
  EXPECT_ERROR(Write(0, 9 * kMiB), kSpaceLimiting);
  Write(0);
  EXPECT_EQ(CountRows(), 1);
}

INSTANTIATE_TEST_SUITE_P(WithAndWithoutTasks, DiskBudget, testing::Bool());

}  // namespace
}  // namespace hblite::test
