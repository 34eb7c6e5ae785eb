// One suite for the whole API, run on an embedded store, on hblite's server, and on real HBase.
#include <gmock/gmock.h>

#include <atomic>
#include <random>
#include <thread>

#include "client/cluster.h"
#include "tests/client/served.h"
#include "tests/engine/printing.h"
#include "wire/proto/master.pb.h"
#include "wire/schema_codec.h"

namespace hblite::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using enum ErrorCode;

void ExpectCode(ErrorCode code, const char* text, const std::function<void()>& call) {
  EXPECT_THAT(ErrorOf(call), testing::StartsWith(testing::PrintToString(code) + ":")) << text;
}

#define EXPECT_CODE(code, ...) \
  ExpectCode(code, #__VA_ARGS__, [&] { static_cast<void>(__VA_ARGS__); })

class Api : public testing::TestWithParam<std::string> {
 protected:
  Api() : db_(Open()), admin_(db_.admin()), table_(db_.table(name_)) {}

  // Rounds are small, so that scans meet the edges of many.
  Connection Open() {
    if (GetParam() == "Embedded") return Connection::OpenInMemory();
    url_ = on_cluster() ? ClusterUrl() : served_.emplace().zookeeper_url();
    return Connect(url_, {.configuration = {{"hbase.client.scanner.max.result.size", "4000"}}});
  }

  static bool on_cluster() { return GetParam() == "Cluster"; }

  [[nodiscard]] TableDescriptor Schema() const {
    return {.name = name_,
            .families = {{.name = "f", .max_versions = 3}, {.name = "g"}},
            .attributes = {{"coprocessor$1",
                            "|org.apache.hadoop.hbase.coprocessor.MultiRowMutationEndpoint|1|"}}};
  }

  void Create(std::vector<std::string> splits = {}) {
    admin_.CreateTable(Schema(), std::move(splits));
  }

  [[nodiscard]] std::string Value(std::string_view row, std::string_view qualifier = "q") const {
    return std::string(table_.Get(Get(row)).Value("f", qualifier).value_or("none"));
  }

  void Fill(int rows) const {
    std::vector<Put> puts;
    puts.reserve(rows);
    for (int i = 0; i < rows; ++i) {
      puts.push_back(Put(Key(i), 1).Add("f", "q", Key(i)).Add("g", "q", std::string(100, 'x')));
    }
    table_.Put(puts);
  }

  [[nodiscard]] std::vector<std::string> Starts() const {
    std::vector<std::string> starts;
    for (const RegionInfo& region : admin_.GetRegions(name_)) starts.push_back(region.start_key);
    return starts;
  }

  // HBase will not split or merge a region until it has rewritten the files of the last change.
  void Settle(const Admin& admin, const std::function<void()>& change) const {
    for (int tries = 0; ErrorOf(change) != "no error"; ++tries) {
      ASSERT_LT(tries, 100) << ErrorOf(change);
      admin.MajorCompact(name_);
      std::this_thread::sleep_for(std::chrono::milliseconds(200));
    }
  }

  // To the other region server, behind the back of `db_`. Returns once it is there.
  void Move(const std::string& row) const {
    client::Cluster cluster(client::Settings(url_, {}));
    const auto locate = [&] {
      cluster.locator.ForgetTable(name_);
      return cluster.OnRegion(name_, row, [](const client::Location& at, auto) { return at; });
    };
    const client::Location from = locate();
    pb::GetClusterStatusRequest question;
    question.add_options(pb::GetClusterStatusRequest::SERVERS_NAME);
    pb::GetClusterStatusResponse status;
    CallMaster(cluster, "GetClusterStatus", question, status);
    ASSERT_EQ(status.cluster_status().servers_name_size(), 2);
    pb::MoveRegionRequest request;
    request.mutable_region()->set_type(pb::RegionSpecifier::ENCODED_REGION_NAME);
    request.mutable_region()->set_value(wire::EncodedRegionName(from.region));
    for (const pb::ServerName& server : status.cluster_status().servers_name()) {
      if (server.port() != from.server.port) *request.mutable_dest_server_name() = server;
    }
    pb::EmptyMsg done;
    CallMaster(cluster, "MoveRegion", request, done);
    client::Retry(cluster.context).Poll("the move", [&] { return locate().server != from.server; });
  }

  // A split, and on a cluster a move, through another connection where there can be one.
  void Reshape(const std::string& row) const {
    std::optional<Connection> other;
    if (!db_.is_embedded()) other = Connect(url_);
    const Admin admin = other ? other->admin() : admin_;
    Settle(admin, [&] { admin.Split(name_, row); });
    if (on_cluster()) Move(row);
  }

  std::optional<Served> served_;
  std::string url_;
  const std::string name_ = FreshName();
  Connection db_;
  const Admin admin_;
  const Table table_;
};

std::vector<std::string> Targets() {
  if (ClusterUrl().empty()) return {"Embedded", "Served"};
  return {"Embedded", "Served", "Cluster"};
}

INSTANTIATE_TEST_SUITE_P(On, Api, testing::ValuesIn(Targets()),
                         [](const auto& each) { return each.param; });

TEST_P(Api, CellsKeepTheirVersionsBytesAndTtls) {
  Create({"m"});
  const std::string binary("\0\xFF,:", 4);
  const std::string longest(kMaxRowBytes, 'z');
  table_.Put(Put("a").Add("f", "q", 1, "one").Add("f", "q", 2, "two").Add("g", "", 3, ""));
  table_.Put(Put(binary, 5).Add("f", binary, binary));
  table_.Put(Put(longest).Add("f", "q", std::string(3 << 20, 'v')));
  table_.Put(Put("ttl").Add("f", "q", "v").WithTtl(3'600'000));
  table_.Put(Put("gone", 1).Add("f", "q", "v").WithTtl(1));

  EXPECT_EQ(Print(table_.Get(Get("a").WithAllVersions()).cells()),
            "a f:q ts=2 two\na f:q ts=1 one\na g: ts=3 \"\"\n");
  EXPECT_EQ(Print(table_.Get(Get("a").WithTimestamp(1)).cells()), "a f:q ts=1 one\n");
  EXPECT_EQ(Print(table_.Get(Get("a").AddFamily("g")).cells()), "a g: ts=3 \"\"\n");
  EXPECT_EQ(Value(binary, binary), binary);
  EXPECT_EQ(Value(longest).size(), 3 << 20);
  EXPECT_TRUE(table_.Exists(Get("a")));
  EXPECT_FALSE(table_.Exists(Get("a").AddColumn("f", "other")));
  EXPECT_TRUE(table_.Get(Get("gone")).empty());
  for (const bool flushed : {false, true}) {
    if (flushed) admin_.Flush(name_);
    EXPECT_EQ(table_.Get(Get("ttl")).cells()[0].ttl_ms, 3'600'000);
    EXPECT_EQ(table_.Scan(Scan().WithPrefix("ttl")).Next()->cells()[0].ttl_ms, 3'600'000);
    EXPECT_EQ(table_.Get(Get("a")).cells()[0].ttl_ms, kNoTtl);
  }
}

TEST_P(Api, EachKindOfDeleteHidesWhatItShould) {
  Create();
  for (const char* row : {"a", "b", "c", "d", "e"}) {
    table_.Put(Put(row).Add("f", "q", 1, "1").Add("f", "q", 2, "2").Add("g", "q", 2, "g"));
  }
  table_.Delete(Delete("a").AddColumn("f", "q"));
  table_.Delete(std::vector{Delete("b").AddColumns("f", "q", 1), Delete("c").AddFamily("f", 9),
                            Delete("d").AddFamilyVersion("f", 2), Delete("e", 9)});
  EXPECT_EQ(Print(table_, Scan().WithAllVersions().AddFamily("f")),
            "a f:q ts=1 1\nb f:q ts=2 2\nd f:q ts=1 1\n");
  EXPECT_THAT(Print(table_, Scan().Raw().WithPrefix("e")), HasSubstr("e g: ts=9 DeleteFamily"));
}

TEST_P(Api, AtomicWritesReadAndWriteOneRow) {
  Create();
  const auto count = [](const Row& row) { return Bytes::ToLong(row.Value("f", "n").value()); };
  EXPECT_EQ(count(table_.Increment(Increment("a").Add("f", "n", 5))), 5);
  EXPECT_EQ(table_.Append(Append("a").Add("f", "q", "x")).Value("f", "q"), "x");
  Append quiet = Append("a").Add("f", "q", "y");
  quiet.return_results = false;
  EXPECT_TRUE(table_.Append(quiet).empty());
  EXPECT_EQ(
      count(table_.MutateRow(
          RowMutations().Add(Put("a").Add("f", "p", "1")).Add(Increment("a").Add("f", "n", 2)))),
      7);

  const auto check = [&](const Condition& condition, std::vector<Mutation> mutations) {
    return table_.CheckAndMutate({condition, std::move(mutations)});
  };
  const Put put = Put("a").Add("f", "r", "1");
  const Increment add = Increment("a").Add("f", "n", 1);
  EXPECT_FALSE(check(Condition::IfNotExists("a", "f", "q"), {put}).processed);
  EXPECT_FALSE(check(Condition::IfEquals("a", "f", "q", "x"), {put, add}).processed);
  EXPECT_EQ(Value("a", "r"), "none");
  EXPECT_EQ(count(check(Condition::IfEquals("a", "f", "q", "xy"), {put, add}).row), 8);
  EXPECT_EQ(
      count(check(Condition::IfMatches("a", ValueFilter(CompareOp::kEqual, "xy")), {add}).row), 9);
  EXPECT_TRUE(check({"a", "f", "q", CompareOp::kLess, "a"}, {put}).processed);
  EXPECT_FALSE(check({"a", "f", "q", CompareOp::kGreater, "a"}, {put}).processed);
}

TEST_P(Api, MutateRowsIsAtomicWithinARegion) {
  Create({"m"});
  table_.Put(Put("c", 1).Add("f", "q", "old"));
  const std::vector<Mutation> near = {Put("a").Add("f", "q", "1"), Put("b").Add("f", "q", "2"),
                                      Delete("c").AddColumns("f", "q")};
  EXPECT_FALSE(table_.MutateRows(near, std::vector{Condition::IfNotExists("c", "f", "q")}));
  EXPECT_EQ(Value("a"), "none");
  EXPECT_TRUE(table_.MutateRows(near, std::vector{Condition::IfEquals("c", "f", "q", "old")}));
  EXPECT_EQ(Value("a") + Value("b") + Value("c"), "12none");
  const std::vector<Mutation> far = {Put("d").Add("f", "q", "1"), Put("z").Add("f", "q", "2")};
  EXPECT_CODE(kWrongRegion, table_.MutateRows(far));
  EXPECT_EQ(Value("d"), "none");
}

TEST_P(Api, ABatchGivesEachActionItsOwnOutcome) {
  Create({"h", "p"});
  table_.Put(Put("z").Add("f", "q", "text"));
  const std::vector<Outcome> got = table_.Batch(std::vector<Action>{
      Put("a").Add("f", "q", "1"), Get("z"), Put("i").Add("nope", "q", "1"),
      Increment("a").Add("f", "n", 3), Increment("z").Add("f", "q", 1), Put("b"),
      CheckAndMutate{Condition::IfEquals("a", "f", "q", "1"), {Put("a").Add("f", "r", "2")}},
      CheckAndMutate{Condition::IfEquals("z", "f", "q", "1"), {Put("z").Add("f", "r", "2")}},
      RowMutations().Add(Put("j").Add("f", "q", "3")).Add(Append("j").Add("f", "r", "4")), Get("j"),
      Get("missing")});
  std::string summary;
  for (const Outcome& each : got) {
    summary += each.error ? testing::PrintToString(each.error->code())
                          : fmt::format("{}/{}", each.processed, each.row.size());
    summary += ' ';
  }
  EXPECT_EQ(summary,
            "true/0 true/1 NoSuchColumnFamily true/1 DoNotRetry IllegalArgument true/0 false/0 "
            "true/1 true/2 true/0 ");
  EXPECT_EQ(got[1].row.Value("f", "q"), "text");
  EXPECT_EQ(Value("a", "r") + Value("z", "r"), "2none");
}

TEST_P(Api, ABatchLargerThanARequestKeepsItsOrder) {
  Create({Key(4000), Key(8000)});
  std::vector<Action> puts;
  std::vector<Action> gets;
  for (int i = 0; i < 24'000; ++i) {
    puts.emplace_back(Put(Key(i % 12'000), 1).Add("f", "q", std::to_string(i)));
    if (i < 12'000) gets.emplace_back(Get(Key(i)));
  }
  for (const Outcome& outcome : table_.Batch(puts)) ASSERT_FALSE(outcome.error);
  int i = 12'000;
  for (const Outcome& outcome : table_.Batch(gets)) {
    ASSERT_EQ(outcome.row.Value("f", "q"), std::to_string(i++));
  }
}

TEST_P(Api, BufferedWritesArriveAndFailuresAreReported) {
  Create({Key(500)});
  {
    BufferedMutator writer(table_, {.buffer_bytes = 20'000, .flush_interval = {}});
    for (int i = 0; i < 1000; ++i) writer.Mutate(Put(Key(i)).Add("f", "q", Key(i)));
    writer.Mutate(Put("bad").Add("nope", "q", "v"));
    EXPECT_THAT(ErrorOf([&] { writer.Flush(); }),
                HasSubstr("NoSuchColumnFamily: 1 of the buffered writes"));
    writer.Mutate(Put("last").Add("f", "q", "v"));
  }
  EXPECT_EQ(std::ranges::count(Print(table_), '\n'), 1001);

  std::atomic<int> failures = 0;
  BufferedMutator timed(table_, {.flush_interval = std::chrono::milliseconds(10),
                                 .on_failure = [&](auto& write, auto&) {
                                   failures += write.row() == "bad" ? 1 : 100;
                                 }});
  timed.Mutate(Put("bad").Add("nope", "q", "v"));
  while (failures == 0) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  timed.Flush();
  EXPECT_EQ(failures, 1);
}

// Each filter and each comparator, with arguments that all matter.
std::vector<std::unique_ptr<Filter>> EveryFilter() {
  using enum CompareOp;
  std::vector<std::unique_ptr<Filter>> all;
  const auto add = [&](const auto&... filters) { (all.push_back(filters.Clone()), ...); };
  add(RowFilter(kLess, Key(40)), PrefixFilter("r000003"), InclusiveStopFilter(Key(25)),
      PageFilter(3), RandomRowFilter(-1), FuzzyRowFilter::OfPatterns({"r00000?7", "r000002?"}),
      MultiRowRangeFilter({{Key(3), false, Key(9), true}, {Key(50), true, Key(70), false}}));
  add(FamilyFilter(kEqual, "g"), QualifierFilter(kGreater, "q1"), ColumnPrefixFilter("q1"),
      MultipleColumnPrefixFilter({"q0", "q2"}), ColumnRangeFilter("q1", false, "q3", true),
      ColumnRangeFilter(std::nullopt, true, "q2", false), ColumnCountGetFilter(2),
      ColumnPaginationFilter(2, 1), ColumnPaginationFilter(2, "q2"), FirstKeyOnlyFilter(),
      FirstKeyValueMatchingQualifiersFilter({"q2"}), TimestampsFilter({1, 3}, true));
  add(KeyOnlyFilter(true), ColumnValueFilter("f", "q1", kLess, "v3"),
      SingleColumnValueFilter("f", "q3", kEqual, "v2", {true, false}),
      SingleColumnValueExcludeFilter("f", "q3", kEqual, "v2"), DependentColumnFilter("f", "q3"),
      DependentColumnFilter("f", "q1", true, kEqual, "v1"));
  add(AllOf(PrefixFilter("r000001"), AnyOf(ColumnPrefixFilter("q2"), ValueFilter(kEqual, "v0"))),
      SkipFilter(ValueFilter(kNotEqual, "v4")), WhileMatchFilter(RowFilter(kLess, Key(12))));
  add(ValueFilter(kEqual, BinaryPrefixComparator("v2")), ValueFilter(kNotEqual, NullComparator()),
      RowFilter(kEqual, BinaryComponentComparator("5", 7)),
      ValueFilter(kEqual, BitComparator(std::string("\0\1", 2), BitComparator::Op::kAnd)),
      ValueFilter(kEqual, SubstringComparator("V3")),
      ValueFilter(kEqual, RegexStringComparator("V[12]$", RegexStringComparator::kCaseInsensitive)),
      RowFilter(kGreater, LongComparator(Bytes::ToLong(Key(60)))),
      ColumnValueFilter("g", "price", kGreater, BigDecimalComparator(405, 1)));
  return all;
}

// A line for each result, so that where rows are cut shows too.
std::string Results(const Table& table, const Scan& scan) {
  std::string text;
  for (const Row& row : table.Scan(scan)) text += Print(row.cells(), scan.raw) + "--\n";
  return text;
}

TEST_P(Api, ScansAndFiltersAnswerAsTheEngineDoes) {
  const std::vector<std::string> splits = {Key(20), Key(21), Key(55)};
  Create(splits);
  const Connection engine = Connection::OpenInMemory();
  engine.admin().CreateTable(Schema(), splits);
  const Table judge = engine.table(name_);
  std::mt19937 random(1);
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  std::vector<Put> puts;
  for (int i = 0; i < 80; ++i) {
    Put& put = puts.emplace_back(Key(i));
    put.Add("g", "price", 1, BigDecimalComparator(i, 0).value());
    for (int column = 0; column < (i % 19 == 0 ? 150 : i % 5); ++column) {
      for (int version = 1 + column % 3; version <= 3; ++version) {
        put.Add("f", fmt::format("q{}", column), version, fmt::format("v{}", below(5)));
      }
    }
  }
  table_.Put(puts);
  judge.Put(puts);

  int index = 0;
  for (const auto& filter : EveryFilter()) {
    const Scan scan = Scan().WithAllVersions().WithFilter(*filter);
    EXPECT_EQ(Results(table_, scan), Results(judge, scan)) << "filter " << index;
    const Get get = Get(Key(38)).WithFilter(*filter);
    EXPECT_EQ(Print(table_.Get(get).cells()), Print(judge.Get(get).cells())) << "filter " << index;
    ++index;
  }
  const auto bound = [&] {
    return below(4) == 0 ? "" : Key(below(2) == 0 ? 19 + below(4) : below(80));
  };
  for (int i = 0; i < 200; ++i) {
    Scan scan;
    scan.WithStartRow(bound(), below(2)).WithStopRow(bound(), below(2));
    if (below(2) == 0) scan.Reversed();
    if (below(2) == 0) scan.WithLimit(1 + below(30));
    if (below(2) == 0) scan.WithBatch(1 + below(70));
    if (below(2) == 0) scan.WithAllVersions();
    if (below(6) == 0) scan.WithFamilyTimeRange("f", 2, 3);
    if (below(6) == 0 && scan.batch == 0) scan.AddColumn("f", "q1");
    ASSERT_EQ(Results(table_, scan), Results(judge, scan)) << "scan " << i;
  }
  const Get part = Get(Key(38)).WithStoreOffset(2).WithStoreLimit(3);
  EXPECT_EQ(Print(table_.Get(part).cells()), Print(judge.Get(part).cells()));
}

TEST_P(Api, AScanGoesOnThroughASplitAndAMove) {
  Create();
  Fill(600);
  admin_.Flush(name_);
  Scanner forward = table_.Scan();
  Scanner backward = table_.Scan(Scan().Reversed().WithBatch(1));
  for (int i = 0; i < 600; ++i) {
    if (i == 100) Reshape(Key(300));
    if (i == 450 && on_cluster()) {
      Move(Key(0));
      Move(Key(599));
    }
    ASSERT_EQ(forward.Next()->key(), Key(i));
    ASSERT_EQ(Print(backward.Next()->cells()), fmt::format("{0} f:q ts=1 {0}\n", Key(599 - i)));
    ASSERT_EQ(backward.Next()->cells()[0].family, "g");
  }
  EXPECT_EQ(forward.Next(), nullptr);
  EXPECT_EQ(backward.Next(), nullptr);
  EXPECT_THAT(Starts(), ElementsAre("", Key(300)));
}

TEST_P(Api, ThreadsLoseAndRepeatNothingThroughSplitsAndMoves) {
  Create();
  Fill(100);
  std::atomic<bool> stop = false;
  std::atomic<std::int64_t> rounds = 0;
  const auto work = [&](int thread) {
    for (int round = 0; round < 10 || !stop; ++round, ++rounds) {
      table_.Increment(Increment(Key(90)).Add("f", "n", 1));
      const Put put = Put(Key(60)).Add("f", Key(thread), Key(round));
      for (const Outcome& outcome : table_.Batch(std::vector<Action>{
               Increment(Key(10)).Add("f", "n", 1), Increment(Key(80)).Add("f", "n", 1), put})) {
        ASSERT_FALSE(outcome.error) << outcome.error->what();
      }
      ASSERT_EQ(Value(Key(60), Key(thread)), Key(round));
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
  };
  std::vector<std::thread> threads;
  threads.reserve(4);
  for (int i = 0; i < 4; ++i) threads.emplace_back(work, i);
  Reshape(Key(50));
  Reshape(Key(70));
  stop = true;
  for (std::thread& thread : threads) thread.join();
  for (const int row : {10, 80, 90}) EXPECT_EQ(Bytes::ToLong(Value(Key(row), "n")), rounds);
}

TEST_P(Api, FailuresHaveTheSameCodes) {
  const Put put = Put("a").Add("f", "q", "v");
  EXPECT_CODE(kTableNotFound, Value("a"));
  EXPECT_CODE(kTableNotFound, table_.Scan().Next());
  EXPECT_CODE(kTableNotFound, table_.Batch(std::vector<Action>{put}));
  EXPECT_CODE(kTableNotFound, admin_.DescribeTable(name_));
  EXPECT_CODE(kTableNotFound, Starts());
  EXPECT_CODE(kTableNotFound, admin_.DisableTable(name_));
  EXPECT_CODE(kTableNotFound, admin_.Flush(name_));
  EXPECT_CODE(kIllegalArgument, Create({"a", "a"}));
  EXPECT_CODE(kDoNotRetry, admin_.CreateTable({.name = name_}));
  EXPECT_CODE(kIllegalArgument, admin_.CreateTable({name_, {{.name = "f"}, {.name = "f"}}}));
  EXPECT_CODE(kNamespaceNotFound, admin_.CreateTable({"nowhere:t", {{.name = "f"}}}));

  Create();
  table_.Put(put);
  EXPECT_CODE(kTableExists, Create());
  EXPECT_CODE(kNoSuchColumnFamily, table_.Put(Put("a").Add("nope", "q", "v")));
  EXPECT_CODE(kNoSuchColumnFamily, table_.Put(std::vector{Put("a").Add("nope", "q", "v")}));
  EXPECT_CODE(kNoSuchColumnFamily, Print(table_, Scan().AddFamily("nope")));
  EXPECT_CODE(kNoSuchColumnFamily, admin_.Flush(name_, {.families = {"nope"}}));
  EXPECT_CODE(kIllegalArgument, table_.Put(Put("a")));
  EXPECT_CODE(kIllegalArgument, table_.MutateRow({}));
  EXPECT_CODE(kDoNotRetry, table_.Put(Put("a").Add("f", "q", std::string(10 << 20, 'v'))));
  EXPECT_CODE(kDoNotRetry, table_.Increment(Increment("a").Add("f", "q", 1)));
  EXPECT_CODE(kDoNotRetry, table_.MutateRow(RowMutations().Add(put).Add(Delete("b"))));
  EXPECT_CODE(kIncompatibleFilter, Print(table_, Scan().WithBatch(1).WithFilter(PageFilter(1))));
  EXPECT_CODE(kDoNotRetry, Print(table_, Scan().Raw().AddColumn("f", "q")));
  EXPECT_CODE(kTableNotDisabled, admin_.DeleteTable(name_));
  EXPECT_CODE(kTableNotDisabled, admin_.EnableTable(name_));
  EXPECT_CODE(kNotServingRegion, admin_.SplitRegion(name_, 12345));
  EXPECT_CODE(kSnapshotDoesNotExist, admin_.DeleteSnapshot("nope"));
  EXPECT_CODE(kSnapshotDoesNotExist, admin_.CloneSnapshot("nope", name_ + "c"));
  EXPECT_CODE(kSnapshotCreation, admin_.Snapshot({.name = "s", .table = "nope"}));

  admin_.DisableTable(name_);
  EXPECT_CODE(kTableNotEnabled, Value("a"));
  EXPECT_CODE(kTableNotEnabled, table_.Put(std::vector{put}));
  EXPECT_CODE(kTableNotEnabled, admin_.DisableTable(name_));
  db_.Close();
  EXPECT_CODE(kClosed, Value("a"));
  EXPECT_CODE(kClosed, admin_.ListTables());
}

TEST_P(Api, TablesAndNamespacesComeAndGo) {
  admin_.CreateNamespace({.name = name_, .configuration = {{"owner", "ann"}}});
  EXPECT_CODE(kNamespaceExists, admin_.CreateNamespace({.name = name_}));
  admin_.ModifyNamespace({.name = name_, .configuration = {{"owner", "bob"}}});
  EXPECT_EQ(admin_.DescribeNamespace(name_).configuration.at("owner"), "bob");
  EXPECT_EQ(std::ranges::count(admin_.ListNamespaces(), name_, &NamespaceDescriptor::name), 1);

  const std::string name = name_ + ":t";
  const Table table = db_.table(name);
  admin_.CreateTable({.name = name, .families = {{.name = "f", .ttl_seconds = 600}}}, {"t", "h"});
  EXPECT_THAT(admin_.ListTables(), Contains(name));
  EXPECT_CODE(kConstraint, admin_.DeleteNamespace(name_));
  table.Put(Put("a").Add("f", "q", "v"));

  TableDescriptor schema = admin_.DescribeTable(name);
  EXPECT_EQ(schema.families.at(0).ttl_seconds, 600);
  schema.families.push_back({.name = "g", .max_versions = 7});
  admin_.ModifyTable(schema);
  EXPECT_EQ(admin_.DescribeTable(name).families.at(1).max_versions, 7);
  table.Put(Put("a").Add("g", "q", "v"));

  admin_.DisableTable(name);
  EXPECT_FALSE(admin_.IsTableEnabled(name));
  EXPECT_EQ(admin_.LocateRegion(name, "h").end_key, "t");
  admin_.EnableTable(name);
  EXPECT_EQ(table.Get(Get("a")).size(), 2);
  admin_.DisableTable(name);
  admin_.TruncateTable(name, /*preserve_splits=*/true);
  EXPECT_EQ(Print(table), "");
  EXPECT_EQ(admin_.GetRegions(name).size(), 3);
  admin_.DisableTable(name);
  admin_.DeleteTable(name);
  EXPECT_FALSE(admin_.TableExists(name));
  admin_.DeleteNamespace(name_);
  EXPECT_CODE(kNamespaceNotFound, admin_.DescribeNamespace(name_));
}

TEST_P(Api, RegionsAreFoundMaintainedAndMerged) {
  Create({Key(10), Key(20)});
  Fill(30);
  const std::vector<RegionInfo> regions = admin_.GetRegions(name_);
  ASSERT_EQ(regions.size(), 3);
  EXPECT_EQ(admin_.FindRegion(regions[1].id)->start_key, Key(10));
  EXPECT_EQ(admin_.LocateRegion(name_, Key(10)).id, regions[1].id);
  EXPECT_EQ(admin_.LocateRegionBefore(name_, Key(10)).id, regions[0].id);
  EXPECT_EQ(admin_.LocateRegionBefore(name_, "").id, regions[2].id);

  table_.Delete(std::vector{Delete(Key(5)), Delete(Key(15))});
  admin_.Flush(name_, {.families = {"f", "g"}});
  admin_.MajorCompact(name_, {.region_id = regions[0].id});
  EXPECT_THAT(Print(table_, Scan().Raw()),
              testing::AllOf(Not(HasSubstr(Key(5))), HasSubstr(Key(15))));
  admin_.Compact(name_);

  EXPECT_CODE(kMergeRegion, admin_.MergeRegions(name_, {regions[0].id, regions[2].id}));
  EXPECT_TRUE(admin_.SetSwitch(Switch::kMerge, false));
  EXPECT_FALSE(admin_.IsOn(Switch::kMerge));
  EXPECT_TRUE(admin_.IsOn(Switch::kSplit));
  EXPECT_CODE(kDoNotRetry, admin_.MergeRegions(name_, {regions[0].id, regions[1].id}));
  EXPECT_FALSE(admin_.SetSwitch(Switch::kMerge, true));
  for (const Switch which : {Switch::kCompaction, Switch::kSnapshotCleanup}) {
    EXPECT_TRUE(admin_.SetSwitch(which, false));
    EXPECT_FALSE(admin_.SetSwitch(which, true));
  }
  admin_.MergeRegions(name_, {regions[1].id, regions[0].id});
  EXPECT_THAT(Starts(), ElementsAre("", Key(20)));
  EXPECT_FALSE(admin_.FindRegion(regions[0].id));
  admin_.TruncateRegion(name_, regions[2].id);
  EXPECT_EQ(Value(Key(19)) + Value(Key(20)), Key(19) + "none");
}

TEST_P(Api, SnapshotsCloneAndRestore) {
  Create();
  table_.Put(Put("a", 1).Add("f", "q", "old"));
  admin_.Snapshot({.name = name_, .table = name_});
  EXPECT_CODE(kSnapshotExists, admin_.Snapshot({.name = name_, .table = name_}));
  EXPECT_EQ(std::ranges::count(admin_.ListSnapshots(), name_, &SnapshotDescription::table), 1);
  table_.Put(Put("a", 2).Add("f", "q", "new"));

  EXPECT_CODE(kTableExists, admin_.CloneSnapshot(name_, name_));
  admin_.CloneSnapshot(name_, name_ + "c");
  EXPECT_EQ(Print(db_.table(name_ + "c")), "a f:q ts=1 old\n");
  EXPECT_CODE(kTableNotDisabled, admin_.RestoreSnapshot(name_));
  admin_.DisableTable(name_);
  admin_.RestoreSnapshot(name_);
  admin_.EnableTable(name_);
  EXPECT_EQ(Value("a"), "old");
  admin_.DeleteSnapshot(name_);
  EXPECT_CODE(kSnapshotDoesNotExist, admin_.RestoreSnapshot(name_));
}

TEST_P(Api, AnyServerShowsTheWayIn) {
  if (db_.is_embedded()) GTEST_SKIP() << "There is no server";
  Create();
  client::Cluster cluster(client::Settings(url_, {}));
  const client::Retry retry(cluster.context);
  for (const client::Address& server :
       {cluster.locator.Master(retry), cluster.locator.Locate(name_, "", retry)->server}) {
    const Connection other = Connect("hbase+rpc://" + server.ToString());
    other.table(name_).Append(Append("a").Add("f", "q", "x"));
    EXPECT_THAT(other.admin().ListTables(), Contains(name_));
  }
  EXPECT_EQ(Value("a"), "xx");
}

// Last, since it leaves the cluster with one region server.
TEST_P(Api, CallsOutliveTheServerOfMeta) {
  if (!on_cluster()) GTEST_SKIP() << "There is no other server";
  Create({Key(300)});
  Fill(600);
  client::Cluster cluster(client::Settings(url_, {}));
  const auto server_of = [&](const std::string& table) {
    return cluster.OnRegion(table, "", [](const client::Location& at, auto) { return at.server; });
  };
  if (server_of(name_) != server_of("hbase:meta")) Move("");
  Scanner scanner = table_.Scan();
  pb::ClusterId reason;  // It has the shape of a StopServerRequest.
  reason.set_cluster_id("A test");
  // The server may stop before it has answered.
  CodeOf([&] {
    client::Ask<pb::EmptyMsg>(cluster.channels, server_of("hbase:meta"),
                              {client::Service::kAdmin, "StopServer"}, reason,
                              client::Retry(cluster.context).CallDeadline());
  });
  const client::Address stopped = server_of("hbase:meta");
  client::Retry(cluster.context).Poll("hbase:meta to move", [&] {
    cluster.locator.ForgetTable("hbase:meta");
    return server_of("hbase:meta") != stopped;
  });
  for (int i = 0; i < 600; ++i) ASSERT_EQ(scanner.Next()->key(), Key(i));
  table_.Put(std::vector{Put("a").Add("f", "q", "1"), Put("z").Add("f", "q", "2")});
  EXPECT_EQ(Value("a") + Value("z"), "12");
}

}  // namespace
}  // namespace hblite::test
