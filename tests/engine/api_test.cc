// The API's promises that scripts cannot state: names, limits, handles and codecs.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cmath>

#include "tests/engine/store_fixture.h"

namespace hblite::test {
namespace {

using namespace std::chrono_literals;
using namespace std::string_literals;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;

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
  EXPECT_ERROR(Connection::OpenInMemory({.disk_budget_bytes = kMiB - 1}), kIllegalArgument);
  const Options options{.configuration = {{"hbase.regionserver.maxlogs", "many"}}};
  EXPECT_THAT(ErrorOf([&] { Connection::OpenInMemory(options); }), HasSubstr("maxlogs"));
}

}  // namespace
}  // namespace hblite::test
