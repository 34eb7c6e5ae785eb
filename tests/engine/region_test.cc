// Splits, merges, snapshots and backups: all that moves files about without copying cells.
#include "tests/engine/store_fixture.h"

namespace hblite::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;

TEST_F(Store, ASplitCopiesNothingAndItsFileLastsUntilBothHalvesAreCompacted) {
  EXPECT_ERROR(admin().SplitRegion("t", admin().GetRegions("t")[0].id), kDoNotRetry);
  for (int i = 0; i < 1000; ++i) Write(i);
  Reopen();
  const std::uint64_t parent = admin().GetRegions("t")[0].id;
  admin().SplitRegion("t", parent);
  EXPECT_LT(DiskBytes(), 1'100'000U);
  EXPECT_ERROR(table().ScanRegion(parent, Scan()), kNotServingRegion);
  const std::vector<RegionInfo> halves = admin().GetRegions("t");
  EXPECT_NEAR(std::stoi(halves.at(1).start_key), 500, 20);

  admin().MajorCompact("t", {.region_id = halves[0].id});
  Reopen();
  EXPECT_GT(DiskBytes(), 1'400'000U);
  EXPECT_EQ(CountRows(), 1000);
  admin().MajorCompact("t", {.region_id = halves[1].id});
  EXPECT_LT(DiskBytes(), 1'100'000U);
  EXPECT_EQ(CountRows(), 1000);
}

TEST_F(Store, AMergeOfHalvesThatShareAFileBringsBackNothingThatOneHasPurged) {
  for (int i = 0; i < 300; ++i) Write(i);
  admin().Split("t", "000100");
  admin().Split("t", "000200");
  const std::vector<RegionInfo> parts = admin().GetRegions("t");
  table().Delete(Delete("000150"));
  admin().Flush("t");
  admin().MajorCompact("t", {.region_id = parts[1].id});
  EXPECT_ERROR(admin().MergeRegions("t", {parts[0].id}), kMergeRegion);
  EXPECT_ERROR(admin().MergeRegions("t", {parts[0].id, parts[0].id}), kMergeRegion);
  EXPECT_ERROR(admin().MergeRegions("t", {parts[0].id, parts[2].id}), kMergeRegion);
  admin().MergeRegions("t", {parts[2].id, parts[0].id, parts[1].id});
  Reopen();
  EXPECT_FALSE(table().Exists(Get("000150")));
  EXPECT_EQ(CountRows(), 299);
  admin().MajorCompact("t");
  EXPECT_EQ(CountRows(), 299);
  EXPECT_LT(DiskBytes(), 330'000U);
}

class Splits : public Store {
 protected:
  Splits() {
    ReopenAutomatic({{"hbase.table.sanity.checks", "false"},
                     {"hbase.hregion.memstore.flush.size", "50000"},
                     {"hbase.hregion.max.filesize", "1000000"}});
  }

  void Set(const std::string& policy, Attributes attributes = {}) {
    attributes["SPLIT_POLICY"] = "org.apache.hadoop.hbase.regionserver." + policy + "SplitPolicy";
    admin().ModifyTable({.name = "t", .families = {{.name = "f"}}, .attributes = attributes});
  }

  // Rows of 1 KB, scattered over 20 prefixes. Returns how many were there when the count of regions
  // reached `regions`, or `most`.
  int LoadUntil(std::size_t regions, int most = 3000) {
    for (; rows_ < most && admin().GetRegions("t").size() < regions; ++rows_) {
      const std::string key = fmt::format("{:02}_{}", rows_ * 7 % 20, rows_);
      table().Put(Put(key).Add("f", "q", random_.Noise(1000)));
      Pass(0s);
    }
    EXPECT_EQ(CountRows(), rows_);
    return rows_;
  }

  std::vector<std::string> SplitKeys() {
    std::vector<std::string> keys;
    for (const RegionInfo& region : admin().GetRegions("t")) keys.push_back(region.start_key);
    return {keys.begin() + 1, keys.end()};
  }

  int rows_ = 0;
};

TEST_F(Splits, SteppingSplitsAtTwiceTheFlushSizeAndThenAtTheLargest) {
  EXPECT_NEAR(LoadUntil(2), 125, 35);
  EXPECT_NEAR(LoadUntil(3), 1900, 250);
  EXPECT_EQ(admin().GetMetrics().splits, 2U);
  Crash();
  EXPECT_EQ(SplitKeys().size(), 2U);
  EXPECT_EQ(CountRows(), rows_);
}

TEST_F(Splits, ConstantSizeSplitsOnlyAtTheLargest) {
  Set("ConstantSizeRegion", {{"MAX_FILESIZE", "500000"}});
  EXPECT_NEAR(LoadUntil(2), 500, 50);
}

TEST_F(Splits, IncreasingToUpperBoundGrowsWithTheCubeOfTheRegions) {
  Set("IncreasingToUpperBoundRegion", {{"hbase.increasing.policy.initial.size", "60000"}});
  EXPECT_LT(LoadUntil(2), 110);
  EXPECT_NEAR(LoadUntil(3), 2 * 8 * 60, 200);
}

TEST_F(Splits, KeyPrefixKeepsAPrefixTogether) {
  Set("KeyPrefixRegion",
      {{"KeyPrefixRegionSplitPolicy.prefix_length", "1"}, {"MAX_FILESIZE", "99999"}});
  LoadUntil(99, 1000);
  EXPECT_THAT(SplitKeys(), testing::AnyOf(ElementsAre("1"), ElementsAre("0", "1")));
}

TEST_F(Splits, DelimitedKeyPrefixCutsAtTheDelimiter) {
  Set("DelimitedKeyPrefixRegion",
      {{"DelimitedKeyPrefixRegionSplitPolicy.delimiter", "_"}, {"MAX_FILESIZE", "200000"}});
  LoadUntil(6);
  EXPECT_THAT(SplitKeys(), testing::AllOf(testing::SizeIs(5), testing::Each(testing::SizeIs(2))));
}

TEST_F(Splits, ARestrictionCutsAGivenKeyToo) {
  const std::string key = "hbase.regionserver.region.split_restriction.";
  Set("Stepping", {{key + "type", "KeyPrefix"}, {key + "prefix_length", "2"}});
  admin().Split("t", "abcd");
  EXPECT_THAT(SplitKeys(), ElementsAre("ab"));
  EXPECT_ERROR(admin().Split("t", "abx"), kDoNotRetry);
  EXPECT_THAT(ErrorOf([&] {
                Set("Stepping", {{key + "type", "Prefix"}});
              }),
              HasSubstr("KeyPrefix"));
  EXPECT_ERROR(Set("Imaginary"), kUnsupported);
}

TEST_F(Splits, NoneHappensWhileThePolicyTheTableOrTheStoredSwitchForbidsIt) {
  Set("DisabledRegion");
  EXPECT_EQ(LoadUntil(2, 1200), 1200);
  Set("Stepping", {{"SPLIT_ENABLED", "false"}});
  EXPECT_EQ(LoadUntil(2, 1300), 1300);
  EXPECT_TRUE(admin().SetSwitch(Switch::kSplit, false));
  Set("Stepping");
  Crash();
  EXPECT_EQ(LoadUntil(2, 1400), 1400);
  EXPECT_ERROR(admin().Split("t", "05"), kDoNotRetry);
  EXPECT_FALSE(admin().SetSwitch(Switch::kSplit, true));
  Pass(0s);
  EXPECT_EQ(SplitKeys().size(), 1U);
}

TEST_F(Splits, AScannerThatIsOpenThroughThemMissesNothing) {
  Set("ConstantSizeRegion", {{"MAX_FILESIZE", "60000"}});
  for (int i = 0; i < 1000; i += 10) Write(i);
  Pass(0s);
  int expected = 0;
  for (const Row& row : table().Scan()) {
    const int number = std::stoi(std::string(row.key()));
    if (number % 10 != 0) continue;
    ASSERT_EQ(number, std::exchange(expected, expected + 10));
    for (int i = 1; i < 10; ++i) Write(number * 37 % 1000 + i);
    Pass(0s);
  }
  EXPECT_EQ(expected, 1000);
  EXPECT_GT(admin().GetMetrics().splits, 8U);
}

TEST_F(Store, ADaughterRewritesItsShareOnceTheOtherHasLetGo) {
  ReopenAutomatic();
  for (int i = 0; i < 1000; ++i) Write(i);
  admin().Split("t", "000500");
  Pass(2h);
  EXPECT_EQ(admin().GetMetrics().compactions, 0U);
  EXPECT_EQ(StoreOf("t").shared_files, 1U);
  admin().Compact("t", {.region_id = admin().GetRegions("t")[1].id});
  Pass(2s);
  EXPECT_EQ(StoreOf("t").shared_files, 0U);
  EXPECT_LT(DiskBytes(), 1'100'000U);
  EXPECT_EQ(CountRows(), 1000);
}

TEST_F(Store, ATruncatedRegionStaysEmptyAfterACrash) {
  admin().Split("t", "000005");
  for (int i = 0; i < 10; ++i) Write(i);
  const std::uint64_t id = admin().GetRegions("t")[0].id;
  admin().TruncateRegion("t", id);
  Write(1);
  Crash();
  EXPECT_EQ(CountRows(), 6);
  EXPECT_EQ(admin().GetRegions("t")[0].id, id);
}

TEST_F(Store, ASnapshotCopiesNothingAndKeepsItsFilesUntilTheLastUserIsGone) {
  for (int i = 0; i < 1000; ++i) Write(i);
  Reopen();
  const std::string before = Print(table());
  admin().Snapshot({"s", "t"});
  admin().CloneSnapshot("s", "clone");
  EXPECT_LT(DiskBytes(), 1'100'000U);
  Write(0);
  admin().MajorCompact("t");
  Drop("t");
  Crash();
  admin().RestoreSnapshot("s");
  admin().DeleteSnapshot("s");
  table("clone").Delete(Delete("000001"));
  EXPECT_TRUE(Print(table()) == before);
  Drop("t");
  Crash();
  EXPECT_EQ(CountRows("clone"), 999);
  Drop("clone");
  EXPECT_LT(DiskBytes(), 10'000U);
}

TEST_F(Store, ARestoreBringsBackSchemaRegionsAndCellsAndNothingLater) {
  admin().Split("t", "000001");
  Write(0);
  admin().Snapshot({"flushed", "t"});
  Write(1);
  admin().Snapshot({.name = "files-only", .table = "default:t", .skip_flush = true});
  admin().Split("t", "000002");
  admin().ModifyTable({.name = "t", .families = {{.name = "f"}, {.name = "g"}}});
  Write(2);
  for (const char* snapshot : {"flushed", "files-only"}) {
    EXPECT_ERROR(admin().RestoreSnapshot(snapshot), kTableNotDisabled);
    admin().DisableTable("t");
    admin().RestoreSnapshot(snapshot);
    Crash();
    admin().EnableTable("t");
    EXPECT_EQ(CountRows(), 1);
    EXPECT_EQ(admin().GetRegions("t").size(), 2U);
    EXPECT_EQ(admin().DescribeTable("t").families.size(), 1U);
    table().Put(Put("000000").Add("f", "q", "newer"));  // Of the same timestamp.
    EXPECT_EQ(table().Get(Get("000000")).Value("f", "q"), "newer");
  }
}

TEST_F(Store, BadSnapshotCallsAreRefused) {
  admin().Snapshot({"s", "t"});
  EXPECT_ERROR(admin().Snapshot({"s", "t"}), kSnapshotExists);
  EXPECT_ERROR(admin().Snapshot({"x", "missing"}), kSnapshotCreation);
  for (const char* name : {"", "../x", ".x", "a:b"}) {
    EXPECT_ERROR(admin().Snapshot({name, "t"}), kIllegalArgument) << name;
  }
  EXPECT_ERROR(admin().CloneSnapshot("s", "t"), kTableExists);
  EXPECT_ERROR(admin().CloneSnapshot("s", "missing:t"), kNamespaceNotFound);
  EXPECT_ERROR(admin().CloneSnapshot("x", "u"), kSnapshotDoesNotExist);
  EXPECT_ERROR(admin().RestoreSnapshot("x"), kSnapshotDoesNotExist);
  EXPECT_ERROR(admin().DeleteSnapshot("x"), kSnapshotDoesNotExist);
  EXPECT_EQ(admin().ListSnapshots().size(), 1U);
}

TEST_F(Store, ASnapshotIsDeletedAfterItsTtlUnlessCleanupIsOff) {
  ReopenAutomatic();
  admin().Snapshot({.name = "a", .table = "t", .ttl_seconds = 10});
  admin().Snapshot({.name = "b", .table = "t", .ttl_seconds = 100, .attributes = {{"k", "v"}}});
  Reopen();
  Pass(11s);
  EXPECT_ERROR(admin().CloneSnapshot("a", "u"), kSnapshotTtlExpired);
  Pass(30min);
  admin().SetSwitch(Switch::kSnapshotCleanup, false);
  Pass(1h);
  ASSERT_EQ(admin().ListSnapshots().size(), 1U);
  EXPECT_EQ(admin().ListSnapshots()[0].creation_time, 1000);
  EXPECT_EQ(admin().ListSnapshots()[0].attributes.at("k"), "v");
  EXPECT_ERROR(admin().CloneSnapshot("b", "u"), kSnapshotTtlExpired);
  admin().SetSwitch(Switch::kSnapshotCleanup, true);
  EXPECT_TRUE(admin().ListSnapshots().empty());
}

TEST_F(Store, ABackupHoldsFilesLogUnloggedWritesAndSnapshots) {
  Write(0);
  admin().Snapshot({"s", "t"});
  Write(1);
  admin().Flush("t");
  admin().MajorCompact("t");
  table().Put(Put("async").Add("f", "q", "").WithDurability(Durability::kAsyncWal));
  Create("u");
  table("u").Put(Put("unlogged").Add("f", "q", "").WithDurability(Durability::kSkipWal));
  const auto target = std::make_shared<SimulatedDisk>();
  admin().Backup("/store", target);
  Write(2);
  EXPECT_THAT(ErrorOf([&] { admin().Backup("/store", target); }), HasSubstr("not empty"));

  disk_ = target;
  Crash();
  admin().CloneSnapshot("s", "clone");
  EXPECT_THAT((std::vector{CountRows(), CountRows("u"), CountRows("clone")}), ElementsAre(3, 1, 1));
}

TEST_F(Store, ABackupThatIsCutShortLeavesNothingThatOpensToLess) {
  Write(0);
  admin().Flush("t");
  Write(1);
  for (int failing = 1;; ++failing) {
    const auto target = std::make_shared<SimulatedDisk>();
    std::shared_ptr<SimulatedDisk> cut;
    target->SetHook([&, calls = 0](auto /*call*/, const auto& /*path*/) mutable {
      if (++calls != failing) return true;
      cut = target->After(SimulatedDisk::Crash::kTear, failing);
      throw Error(ErrorCode::kNoSpace, "Injected fault");
    });
    if (!CodeOf([&] { admin().Backup("/copy", target); })) {
      EXPECT_GT(failing, 10);
      break;
    }
    EXPECT_TRUE(target->Contents().empty());
    if (cut->Contents().empty()) continue;
    std::string rows;
    const auto open = [&] {
      rows = Print(Connection::Open("/copy", {.file_system = cut}).table("t"));
    };
    const std::optional<ErrorCode> error = CodeOf(open);
    EXPECT_TRUE(error == ErrorCode::kCorruption || rows == Print(table())) << failing;
  }
}

}  // namespace
}  // namespace hblite::test
