// The API's promises that scripts cannot state: names, limits, handles, codecs and maintenance.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cmath>

#include "storage/compaction_policy.h"
#include "tests/engine/fakes.h"
#include "tests/engine/printing.h"
#include "tests/engine/simulated_disk.h"

// A macro, so that a failure shows the call and its line.
#define EXPECT_ERROR(call, code) \
  EXPECT_EQ(CodeOf([&] { static_cast<void>(call); }), ErrorCode::code)

namespace hblite::test {
namespace {

using namespace std::chrono_literals;
using namespace std::string_literals;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;

constexpr std::size_t kMiB = 1 << 20;

TEST(Bytes, NumbersAreEncodedAsInJava) {
  EXPECT_EQ(Bytes::FromLong(0x0102030405060708), "\1\2\3\4\5\6\7\x08");
  EXPECT_EQ(Bytes::FromLong(-2), "\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFE");
  EXPECT_EQ(Bytes::FromInt(INT32_MIN), "\x80\0\0\0"s);
  EXPECT_EQ(Bytes::FromShort(258), "\1\2");
  EXPECT_EQ(Bytes::FromDouble(1.5), "\x3F\xF8\0\0\0\0\0\0"s);
  EXPECT_EQ(Bytes::FromFloat(-0.0F), "\x80\0\0\0"s);
  EXPECT_EQ(Bytes::FromBoolean(true), "\xFF");
  EXPECT_EQ(Bytes::FromBoolean(false), "\0"s);

  EXPECT_EQ(Bytes::ToLong("\x80\0\0\0\0\0\0\0"s), INT64_MIN);
  EXPECT_EQ(Bytes::ToInt("\xFF\xFF\xFF\xFF"), -1);
  EXPECT_EQ(Bytes::ToShort("\xFF\0"s), -256);
  EXPECT_EQ(Bytes::ToDouble("\x40\x09\x21\xFB\x54\x44\x2D\x18"), M_PI);
  EXPECT_TRUE(std::isnan(Bytes::ToFloat("\x7F\xC0\0\0"s)));
  EXPECT_TRUE(Bytes::ToBoolean("\1"));
  EXPECT_ERROR(Bytes::ToLong("1234"), kIllegalArgument);
}

TEST(Bytes, AnyBytesSurviveBeingPrinted) {
  EXPECT_EQ(Bytes::ToStringBinary("a \\\0\x7F\xAB"s), R"(a \x5C\x00\x7F\xAB)");
  Random random(Seed(0));
  for (int i = 0; i < 1000; ++i) {
    const std::string bytes =
        random.Noise(random.Below(6)) + "\\x41" + random.Noise(random.Below(3));
    ASSERT_EQ(Bytes::ToBytesBinary(Bytes::ToStringBinary(bytes)), bytes);
  }
}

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

class Store : public testing::Test {
 protected:
  Store() {
    options_.file_system = disk_;
    Reopen();
    Create("t");
  }

  void Reopen() {
    db_.reset();
    db_ = Connection::Open("/store", options_);
  }

  void Create(const std::string& name, const FamilyDescriptor& family = {.name = "f"},
              const std::vector<std::string>& splits = {}) {
    admin().CreateTable({.name = name, .families = {family}}, splits);
  }

  void Drop(std::string_view name) {
    admin().DisableTable(name);
    admin().DeleteTable(name);
  }

  void Write(int row, std::size_t bytes = 1000) {
    table().Put(Put(fmt::format("{:06}", row)).Add("f", "q", random_.Noise(bytes)));
  }

  std::ptrdiff_t CountRows() {
    Scanner scanner = table().Scan();
    return std::ranges::distance(scanner.begin(), Scanner::end());
  }

  std::size_t DiskBytes() {
    std::size_t size = 0;
    for (const auto& [path, bytes] : disk_->Contents()) size += bytes.size();
    return size;
  }

  [[nodiscard]] Admin admin() const { return db_->admin(); }
  [[nodiscard]] Table table(std::string_view name = "t") const { return db_->table(name); }
  StoreMetrics StoreOf(std::string_view name) {
    return admin().GetRegionMetrics(name).at(0).stores.at(0);
  }
  FakeScheduler& scheduler() { return static_cast<FakeScheduler&>(*options_.scheduler); }

  Random random_{Seed(0)};
  std::shared_ptr<SimulatedDisk> disk_ = std::make_shared<SimulatedDisk>();
  Options options_ = ManualOptions();
  std::optional<Connection> db_;
};

TEST_F(Store, NamespacesHoldTables) {
  EXPECT_ERROR(Create("app:t"), kNamespaceNotFound);
  admin().CreateNamespace({"app", {{"owner", "ann"}}});
  EXPECT_ERROR(admin().CreateNamespace({"app"}), kNamespaceExists);
  admin().ModifyNamespace({"app", {{"owner", "bob"}}});
  Create("app:t");
  table("app:t").Put(Put("r").Add("f", "q", "v"));
  Reopen();

  const auto named = [](const char* name) { return Field(&NamespaceDescriptor::name, name); };
  EXPECT_THAT(admin().ListNamespaces(),
              ElementsAre(named("app"), named("default"), named("hbase")));
  EXPECT_EQ(admin().DescribeNamespace("app").configuration, (Attributes{{"owner", "bob"}}));
  EXPECT_THAT(admin().ListTables(), ElementsAre("app:t", "t"));
  EXPECT_TRUE(table("app:t").Exists(Get("r")));
  EXPECT_FALSE(table("default:t").Exists(Get("r")));
  EXPECT_ERROR(Create("default:t"), kTableExists);

  for (const char* name : {"app", "default", "hbase"}) {
    EXPECT_ERROR(admin().DeleteNamespace(name), kConstraint) << name;
  }
  Drop("app:t");
  admin().DeleteNamespace("app");
  EXPECT_ERROR(admin().DeleteNamespace("app"), kNamespaceNotFound);
  EXPECT_ERROR(admin().DescribeNamespace("app"), kNamespaceNotFound);
  EXPECT_ERROR(admin().ModifyNamespace({"app"}), kNamespaceNotFound);
}

TEST_F(Store, NamesFollowHBase) {
  for (const char* name :
       {"", "-a", ".a", "a b", "a/b", "a:", ":a", "a:b:c", "zookeeper", "\xFF"}) {
    EXPECT_ERROR(Create(name), kIllegalArgument) << name;
  }
  for (const char* name : {"", "a-b", "a.b", "zookeeper"}) {
    EXPECT_ERROR(admin().CreateNamespace({name}), kIllegalArgument) << name;
  }
  for (const std::string& name : std::vector<std::string>{
           "", ".a", "a:b", "a/b", "a\\b", "a\n", "recovered.edits", std::string(128, 'f')}) {
    EXPECT_ERROR(Create("u", {.name = name}), kIllegalArgument) << name;
  }
  Create("_a-b.9", {.name = std::string(127, 'f')});
  Create("größe", {.name = "a b\xFF"});
  Reopen();
  EXPECT_THAT(admin().ListTables(), ElementsAre("_a-b.9", "größe", "t"));
  EXPECT_EQ(admin().DescribeTable("größe").families.at(0).name, "a b\xFF");
}

TEST_F(Store, ASchemaReadsBackAsItWasWritten) {
  TableDescriptor schema{.name = "u", .families = {{.name = "g"}, {.name = "f"}}};
  schema.Set("DURABILITY", "ASYNC_WAL");
  schema.Set("owner", "ann");
  FamilyDescriptor& family = schema.families[1];
  family.Set("COMPRESSION", "LZO");
  family.Set("DATA_BLOCK_ENCODING", "FAST_DIFF");
  family.ttl_seconds = 60;
  family.configuration["hbase.hstore.compaction.max"] = "5";
  admin().CreateTable(schema, {"x", "m"});
  const std::uint64_t id = admin().GetRegions("u").at(1).id;
  Reopen();

  const TableDescriptor read = admin().DescribeTable("u");
  EXPECT_EQ(read.ToAttributes(), schema.ToAttributes());
  EXPECT_EQ(read.durability, Durability::kAsyncWal);
  EXPECT_EQ(read.families.at(0).ToAttributes(), family.ToAttributes());
  EXPECT_EQ(read.families.at(0).configuration, family.configuration);
  EXPECT_EQ(admin().FindRegion(id).value().start_key, "m");
  EXPECT_EQ(admin().FindRegion(id).value().end_key, "x");
  Drop("u");
  EXPECT_FALSE(admin().FindRegion(id));
}

TEST_F(Store, BadSplitsAndRepeatedFamiliesAreRefused) {
  EXPECT_ERROR(Create("u", {.name = "f"}, {"a", "a"}), kIllegalArgument);
  EXPECT_ERROR(Create("u", {.name = "f"}, {""}), kIllegalArgument);
  EXPECT_ERROR(admin().CreateTable({"u", {{.name = "f"}, {.name = "f"}}}), kIllegalArgument);
  EXPECT_FALSE(admin().TableExists("u"));
}

TEST_F(Store, RowsAndCellsMayReachTheirLimitsButNotPassThem) {
  const std::string row(32767, 'r');
  const std::string value(10 * kMiB - 100, 'v');
  table().Put(Put(row).Add("f", "q", "v"));
  table().Put(Put("big").Add("f", "q", value));
  EXPECT_ERROR(Put(row + 'r'), kIllegalArgument);
  EXPECT_ERROR(table().Put(Put("r").Add("f", "q", value + std::string(100, 'v'))), kDoNotRetry);
  EXPECT_ERROR(table().Append(Append("big").Add("f", "q", std::string(100, 'v'))), kDoNotRetry);
  Reopen();
  EXPECT_EQ(table().Get(Get(row)).Value("f", "q"), "v");
  EXPECT_TRUE(table().Get(Get("big")).Value("f", "q") == value);
}

TEST_F(Store, ARowTooBigToReadWholeStreamsInBatches) {
  options_.configuration["hbase.table.max.rowsize"] = "10000";
  Reopen();
  for (int i = 0; i < 20; ++i)
    table().Put(Put("r").Add("f", std::to_string(i), random_.Noise(1000)));
  EXPECT_ERROR(table().Get(Get("r")), kRowTooBig);
  std::string cuts;
  for (const Row& part : table().Scan(Scan().WithBatch(8))) {
    cuts += fmt::format("{}{}", part.size(), part.may_have_more_cells() ? "+" : ".");
  }
  EXPECT_EQ(cuts, "8+8+4.");
}

TEST_F(Store, OneInvalidPutStopsAList) {
  const std::vector puts = {Put("a").Add("f", "q", "v"), Put("b").Add("nope", "q", "v")};
  EXPECT_ERROR(table().Put(puts), kNoSuchColumnFamily);
  EXPECT_EQ(Print(table()), "");
}

TEST_F(Store, ManyRowsCostOneSync) {
  Create("u", {.name = "f"}, {"3", "6"});
  std::vector<Put> puts;
  puts.reserve(100);
  for (int i = 0; i < 100; ++i) puts.push_back(Put(std::to_string(i)).Add("f", "q", "v"));
  std::vector<Action> actions(puts.begin(), puts.end());
  actions.insert(actions.begin() + 50, {Increment("n").Add("f", "q", 1), Get("n")});
  const std::uint64_t before = admin().GetMetrics().log_syncs;
  table("u").Put(puts);
  EXPECT_EQ(admin().GetMetrics().log_syncs, before + 1);
  EXPECT_EQ(table("u").Batch(actions)[51].row.Value("f", "q"), Bytes::FromLong(1));
  EXPECT_EQ(admin().GetMetrics().log_syncs, before + 2);
}

TEST_F(Store, MutateRowsNeedsOneRegionAndAllItsConditions) {
  Create("u", {.name = "f"}, {"m"});
  const auto puts = [](const char* a, const char* b) {
    return std::vector<Mutation>{Put(a).Add("f", "q", a), Put(b).Add("f", "q", b)};
  };
  const std::vector conditions = {Condition::IfNotExists("c", "f", "q"),
                                  Condition::IfNotExists("a", "f", "q")};
  EXPECT_ERROR(table("u").MutateRows(puts("a", "z")), kWrongRegion);
  EXPECT_TRUE(table("u").MutateRows(puts("a", "b"), conditions));
  EXPECT_FALSE(table("u").MutateRows(puts("d", "e"), conditions));
  EXPECT_EQ(Print(table("u")), "a f:q ts=1000 a\nb f:q ts=1000 b\n");
}

TEST_F(Store, ARegionScannerFetchesInRounds) {
  for (int i = 0; i < 5; ++i) Write(i);
  RegionScanner scanner = table().ScanRegion(admin().GetRegions("t")[0].id, Scan());
  Write(5);
  std::string keys;
  const auto sink = [&](const Row& row) { keys += row.key().back(); };
  EXPECT_TRUE(scanner.Fetch({.results = 2}, sink).more_in_region);
  EXPECT_EQ(keys, "01");
  EXPECT_TRUE(scanner.Fetch({.bytes = 1}, sink).more_in_region);
  EXPECT_EQ(keys, "012");
  EXPECT_FALSE(scanner.Fetch({}, sink).more_in_region);
  EXPECT_EQ(keys, "01234");
  EXPECT_ERROR(table().ScanRegion(1, Scan()), kNotServingRegion);
}

TEST_F(Store, HandlesOutliveTheirTable) {
  for (int i = 0; i < 3; ++i) Write(i);
  admin().Flush("t");
  const Table handle = table();
  const Row row = handle.Get(Get("000000"));
  Scanner scanner = handle.Scan();
  ASSERT_NE(scanner.Next(), nullptr);
  Drop("t");
  EXPECT_NE(CodeOf([&] { scanner.Next(); }), std::nullopt);
  EXPECT_ERROR(handle.Get(Get("r")), kTableNotFound);
  EXPECT_EQ(row.key(), "000000");
  Create("t");
  EXPECT_EQ(Print(handle), "");
}

TEST_F(Store, HandlesOutliveTheirConnection) {
  options_.manual_maintenance = false;
  Reopen();
  table().Put(Put("r").Add("f", "q", "v").WithDurability(Durability::kAsyncWal));
  const Table handle = table();
  const Admin old_admin = admin();
  Scanner scanner = handle.Scan();
  db_->Close();
  db_->Close();
  db_.reset();
  const auto closed = disk_->Contents();
  scheduler().RunFor(1h);
  EXPECT_ERROR(scanner.Next(), kClosed);
  EXPECT_ERROR(handle.Get(Get("r")), kClosed);
  EXPECT_ERROR(handle.Put(Put("r").Add("f", "q", "v")), kClosed);
  EXPECT_ERROR(old_admin.ListTables(), kClosed);
  EXPECT_ERROR(old_admin.Flush("t"), kClosed);
  EXPECT_TRUE(disk_->Contents() == closed);
}

TEST_F(Store, EachCodecCompresses) {
  const std::string value = random_.Noise(100) + std::string(900, 'x');
  for (const char* codec : {"NONE", "SNAPPY", "ZSTD", "LZ4", "GZ", "LZO", "BZIP2", "BROTLI"}) {
    FamilyDescriptor family{.name = "f"};
    family.Set("COMPRESSION", codec);
    Create(codec, family);
    for (int i = 0; i < 200; ++i) table(codec).Put(Put(std::to_string(i)).Add("f", "q", value));
    Reopen();
    const std::uint64_t bytes = StoreOf(codec).file_bytes;
    EXPECT_TRUE(codec == "NONE"s ? bytes > 200'000 : bytes < 40'000) << codec << ' ' << bytes;
    EXPECT_EQ(table(codec).Get(Get("77")).Value("f", "q"), value) << codec;
  }
}

TEST_F(Store, TheBloomFilterAndTheCacheSpareReads) {
  for (int i = 0; i < 2000; i += 2) Write(i);
  Reopen();
  const auto reads = std::make_shared<int>();
  disk_->SetHook([reads](SimulatedDisk::Call call, const std::string& /*path*/) {
    *reads += call == SimulatedDisk::Call::kRead ? 1 : 0;
    return true;
  });
  const auto reads_for = [&](int first) {
    *reads = 0;
    for (int n = 0; n < 1000; ++n) {
      const int i = first + n * 337 % 1000 * 2;  // Out of order, so nothing is read ahead.
      EXPECT_EQ(table().Exists(Get(fmt::format("{:06}", i))), first == 0);
    }
    return *reads;
  };
  // The file has over 60 blocks.
  const int for_absent_rows = reads_for(1);
  EXPECT_LT(for_absent_rows, 30);
  EXPECT_GT(reads_for(0), 30);
  EXPECT_EQ(reads_for(0), 0);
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
  options_.manual_maintenance = false;
  options_.configuration["hbase.hregion.memstore.flush.size"] = "1048576";
  Reopen();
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
  options_.manual_maintenance = false;
  Reopen();
  for (int row = 0; row < 3; ++row) {
    Write(row);
    admin().Flush("t");
  }
  scheduler().RunFor(9s);
  EXPECT_EQ(StoreOf("t").files, 3U);
  scheduler().RunFor(1s);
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

TEST(InMemory, AFullStoreSaysSoAndStaysReadable) {
  Connection db = Connection::OpenInMemory({.warn = [](auto /*message*/) {}}, kMiB);
  db.admin().CreateTable({.name = "t", .families = {{.name = "f"}}});
  const auto fill = [&] {
    for (int i = 0; i < 2000; ++i) {
      db.table("t").Put(Put(std::to_string(i)).Add("f", "q", std::string(1000, 'x')));
    }
  };
  EXPECT_ERROR(fill(), kNoSpace);
  EXPECT_TRUE(db.table("t").Exists(Get("0")));
}

TEST(InMemory, BadOptionsAreRefusedByName) {
  EXPECT_ERROR(Connection::OpenInMemory({.memory_budget_bytes = kMiB - 1}), kIllegalArgument);
  const Options options{.configuration = {{"hbase.regionserver.maxlogs", "many"}}};
  EXPECT_THAT(ErrorOf([&] { Connection::OpenInMemory(options); }), HasSubstr("maxlogs"));
}

}  // namespace
}  // namespace hblite::test
