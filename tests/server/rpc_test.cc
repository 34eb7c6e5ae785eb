// Calls that the Java client would not make, or not on demand.
#include <gmock/gmock.h>

#include <random>
#include <thread>

#include "hblite/bytes.h"
#include "server/rpc/meta_table.h"
#include "server/rpc/regions.h"
#include "tests/server/client.h"
#include "wire/proto/master.pb.h"
#include "wire/schema_codec.h"

namespace hblite::test {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

std::int64_t CountIn(const Answer& answer) {
  return Bytes::ToLong(wire::CellBlockReader(answer.cells).Next().value);
}

std::int64_t StoredCount(const Served& served, std::string_view row) {
  return Bytes::ToLong(served.table.Get(Get(row)).Value("f", "").value());
}

pb::RegionAction& AddGroup(pb::MultiRequest& request, const pb::RegionSpecifier& region) {
  pb::RegionAction& group = *request.add_regionaction();
  *group.mutable_region() = region;
  return group;
}

// A put whose one cell goes into `cells`.
void AddBlockPut(pb::RegionAction& group, std::string_view row, const Cell& cell,
                 wire::Buffer& cells) {
  pb::Action& action = *group.add_action();
  action.set_index(group.action_size());
  action.mutable_mutation()->set_row(std::string(row));
  action.mutable_mutation()->set_mutate_type(pb::MutationProto::PUT);
  action.mutable_mutation()->set_associated_cell_count(1);
  Row one;
  one.list().Add(cell);
  wire::AppendCells(one, wire::CellCodec::kKeyValueWithTags, cells);
}

pb::ScanRequest Next(std::uint64_t scanner, std::optional<std::uint64_t> sequence) {
  pb::ScanRequest request;
  request.set_scanner_id(scanner);
  if (sequence) request.set_next_call_seq(*sequence);
  return request;
}

std::string RowIn(const Answer& answer) {
  return answer.cells.empty() ? answer.failure
                              : std::string(wire::CellBlockReader(answer.cells).Next().row);
}

void PutRows(const Served& served, std::string_view rows) {
  for (const char row : rows) served.table.Put(Put(std::string(1, row)).Add("f", "", "v"));
}

TEST(CallTest, OneThatWeLackIsNamedAndLogged) {
  Served served;
  const Client client(served);
  EXPECT_THAT(client.Call("BulkLoadHFile", pb::EmptyMsg()).failure,
              HasSubstr("DoNotRetryIOException: The call ClientService.BulkLoadHFile is not"));
  EXPECT_THAT(served.Log(), HasSubstr("ClientService.BulkLoadHFile"));
  EXPECT_THAT(client.Call("Get", pb::EmptyMsg()).failure, HasSubstr("lacks a required field"));

  pb::GetRequest get = served.Get("a");
  get.mutable_get()->set_closest_row_before(true);
  EXPECT_THAT(client.Call("Get", get).failure, HasSubstr("UnknownProtocolException"));
  pb::MutateRequest put = served.Put("a", "v");
  put.mutable_region()->set_value("hbase:meta,,1");
  EXPECT_THAT(client.Call("Mutate", put).failure, HasSubstr("hbase:meta cannot be written"));
}

TEST(CallTest, ARegionServesOnlyItsOwnRowsUnderItsExactName) {
  const Served served;
  const Client client(served);
  pb::GetRequest get = served.Get("a");
  get.mutable_get()->set_row("x");
  EXPECT_THAT(client.Call("Get", get).failure, HasSubstr("WrongRegionException"));
  get.mutable_region()->set_value("u" + served.Region(1).value().substr(1));
  EXPECT_THAT(client.Call("Get", get).failure, HasSubstr("NotServingRegionException"));
  get.mutable_region()->set_value(wire::EncodedRegionName(served.store.admin().GetRegions("t")[1]));
  EXPECT_EQ(client.Call("Get", get).failure, "");
}

// As when a region splits by itself, or another protocol changes the table.
TEST(RegionsTest, FollowChangesThatNoCallMadeAndLetGoOfWhatIsGone) {
  const Served served;
  const Admin admin = served.store.admin();
  const server::Cluster cluster{served.store, admin, {}, served.clock, {}};
  server::rpc::Regions regions(cluster);
  const std::string parent = served.Region(0).value();
  const std::string other = served.Region(1).value();
  const std::weak_ptr<const server::rpc::Region> cached = regions.Find(parent);
  ++regions.Find(other)->reads;

  admin.Split("t", "c");
  EXPECT_THROW(regions.Find(parent), Error);
  regions.Expire();
  EXPECT_TRUE(cached.expired());
  EXPECT_EQ(regions.Find(other)->reads, 1);

  admin.ModifyTable({.name = "t", .families = {{.name = "f"}}, .durability = Durability::kSkipWal});
  EXPECT_EQ(regions.Find(other)->durability, Durability::kSkipWal);
  admin.DisableTable("t");
  EXPECT_THROW(regions.Find(other), Error);
}

TEST(MetaTest, AListingHasNoGapOrOverlapThoughRegionsChange) {
  const Served served;
  const Admin admin = served.store.admin();
  const server::Cluster cluster{served.store, admin, {}, served.clock, {}};
  admin.Split("t", "c");
  const std::vector<RegionInfo> before = admin.GetRegions("t");
  server::rpc::MetaScanner scanner(cluster, Scan().WithStartRow("t,,").WithStopRow("t ,,"));
  std::vector<std::string> rows;
  const auto keep = [&](const Row& row) { rows.emplace_back(row.key()); };
  scanner.Fetch({.results = 2}, keep);
  admin.MergeRegions("t", {before[0].id, before[1].id, before[2].id});
  scanner.Fetch({}, keep);
  EXPECT_THAT(rows, testing::ElementsAre(wire::RegionName(before[0]), wire::RegionName(before[1]),
                                         wire::RegionName(before[2])));
}

TEST(CallTest, StoreFilesAreListedByFamily) {
  const Served served;
  for (const char* row : {"a", "b"}) {
    PutRows(served, row);
    served.store.admin().Flush("t");
  }
  const Client admin(served, "AdminService");
  pb::GetStoreFileRequest request;
  *request.mutable_region() = served.Region();
  EXPECT_EQ(admin.Call("GetStoreFile", request).As<pb::GetStoreFileResponse>().store_file_size(),
            2);
  request.add_family("g");
  EXPECT_THAT(admin.Call("GetStoreFile", request).failure, HasSubstr("NoSuchColumnFamily"));
}

// Each scan must give what picking from the sorted list of all rows gives.
TEST(MetaTest, ScansBetweenRandomKeys) {
  const Served served;
  const Admin admin = served.store.admin();
  admin.CreateTable({.name = "t-", .families = {{.name = "f"}}}, {",", ",1", "m,"});
  admin.CreateTable({.name = "a", .families = {{.name = "f"}}});
  std::vector<std::string> all;
  for (const std::string& table : admin.ListTables()) {
    all.push_back(table);
    for (const RegionInfo& region : admin.GetRegions(table))
      all.push_back(wire::RegionName(region));
  }
  all.emplace_back(wire::kNamespaceTable);
  all.push_back(wire::RegionName(wire::SystemRegion(wire::kNamespaceTable)));
  std::ranges::sort(all, [](auto& a, auto& b) { return server::rpc::CompareMetaRows(a, b) < 0; });
  std::vector<std::string> keys = {"",        "t,", "t,,", "t ,,",     "t,m,0",
                                   "t-,,1,9", "b",  "?",   "default:t"};
  keys.insert(keys.end(), all.begin(), all.end());

  const Client client(served);
  std::mt19937 random(1);
  for (int round = 0; round < 3000; ++round) {
    pb::ScanRequest request;
    request.mutable_region()->set_type(pb::RegionSpecifier::REGION_NAME);
    request.mutable_region()->set_value("hbase:meta,,1");
    request.set_number_of_rows(100);
    pb::Scan& scan = *request.mutable_scan();
    scan.set_start_row(keys[random() % keys.size()]);
    scan.set_stop_row(keys[random() % keys.size()]);
    scan.set_include_start_row(random() % 2 == 0);
    scan.set_include_stop_row(random() % 2 == 0);
    scan.set_reversed(random() % 2 == 0);

    const auto in_order = [&](const std::string& a, const std::string& b, bool or_equal) {
      const int order = server::rpc::CompareMetaRows(a, b) * (scan.reversed() ? -1 : 1);
      return a.empty() || b.empty() || order < 0 || (or_equal && order == 0);
    };
    std::vector<std::string> expected = all;
    std::erase_if(expected, [&](const std::string& row) {
      return !in_order(scan.start_row(), row, scan.include_start_row()) ||
             !in_order(row, scan.stop_row(), scan.include_stop_row());
    });
    if (scan.reversed()) std::ranges::reverse(expected);
    const Answer answer = client.Call("Scan", request);
    ASSERT_EQ(answer.failure, "");
    std::vector<std::string> found;
    for (wire::CellBlockReader cells(answer.cells); !cells.empty();) {
      const std::string_view row = cells.Next().row;
      if (found.empty() || found.back() != row) found.emplace_back(row);
    }
    ASSERT_EQ(found, expected) << scan.start_row() << " to " << scan.stop_row();
  }
}

TEST(NonceTest, ARepeatGetsTheFirstAnswerAndChangesNothing) {
  const Served served;
  const Client client(served);
  EXPECT_EQ(CountIn(client.Call("Mutate", served.Increment("a", 7))), 1);
  EXPECT_EQ(CountIn(client.Call("Mutate", served.Increment("a", 8))), 2);
  EXPECT_EQ(CountIn(Client(served).Call("Mutate", served.Increment("a", 7))), 1);

  pb::MutateRequest other_client = served.Increment("a", 7);
  other_client.set_nonce_group(1);
  EXPECT_EQ(CountIn(client.Call("Mutate", other_client)), 3);
  EXPECT_EQ(CountIn(client.Call("Mutate", served.Increment("a", 0))), 4);
  EXPECT_EQ(CountIn(client.Call("Mutate", served.Increment("a", 0))), 5);
}

TEST(NonceTest, ARepeatedBatchOrGroupChangesNothing) {
  const Served served;
  pb::MultiRequest request;
  *AddGroup(request, served.Region()).add_action()->mutable_mutation() =
      served.Increment("a", 1).mutation();
  pb::RegionAction& atomic = AddGroup(request, served.Region());
  atomic.set_atomic(true);
  *atomic.add_action()->mutable_mutation() = served.Increment("b", 2).mutation();
  const Answer first = Client(served).Call("Multi", request);
  EXPECT_THAT(first.message, HasSubstr(Bytes::FromLong(1)));
  EXPECT_EQ(Client(served).Call("Multi", request).message, first.message);
  EXPECT_EQ(StoredCount(served, "a"), 1);
  EXPECT_EQ(StoredCount(served, "b"), 1);
}

TEST(NonceTest, AFailureLeavesItFreeAndARunningAttemptDoesNot) {
  Served served;
  const Client client(served);
  served.table.Put(Put("a").Add("f", "", 1, "text"));
  EXPECT_THAT(client.Call("Mutate", served.Increment("a", 7)).failure, HasSubstr("DoNotRetry"));
  served.table.Put(Put("a").Add("f", "", 2, Bytes::FromLong(10)));

  const pb::MutateRequest request = served.Increment("a", 7);
  served.syncs.Shut();
  client.Send(Request(1, "Mutate", request));
  served.syncs.AwaitArrival();
  EXPECT_THAT(client.Call("Mutate", request).failure, HasSubstr("RegionTooBusyException"));
  served.syncs.Open();
  EXPECT_EQ(CountIn(ReceiveAnswer(client)), 11);
  EXPECT_EQ(CountIn(client.Call("Mutate", request)), 11);
}

TEST(NonceTest, TheOldestAreForgottenPastTheLimitOrThePeriod) {
  const Served served(Attributes{{"hblite.server.max.nonce.size", "2000"}});
  const Client client(served);
  for (std::uint64_t nonce = 1; nonce <= 100; ++nonce) {
    client.Call("Mutate", served.Increment("a", nonce));
  }
  EXPECT_EQ(CountIn(client.Call("Mutate", served.Increment("a", 100))), 100);
  EXPECT_EQ(CountIn(client.Call("Mutate", served.Increment("a", 1))), 101);
  served.clock->Advance(31min);
  while (CountIn(client.Call("Mutate", served.Increment("a", 100))) == 100) {
    std::this_thread::sleep_for(20ms);
  }
  EXPECT_EQ(StoredCount(served, "a"), 102);
}

TEST(NonceTest, ARepeatedCreateSucceedsAndIsFinished) {
  const Served served;
  const Client master(served, "MasterService");
  pb::CreateTableRequest create;
  *create.mutable_table_schema() = wire::EncodeTable({.name = "n", .families = {{.name = "f"}}});
  create.set_nonce(1);
  EXPECT_EQ(master.Call("CreateTable", create).failure, "");
  pb::GetProcedureResultRequest poll;
  poll.set_proc_id(master.Call("CreateTable", create).As<pb::ProcedureResponse>().proc_id());
  EXPECT_EQ(master.Call("getProcedureResult", poll).As<pb::GetProcedureResultResponse>().state(),
            pb::GetProcedureResultResponse::FINISHED);
  create.set_nonce(2);
  EXPECT_THAT(master.Call("CreateTable", create).failure, HasSubstr("TableExistsException"));
}

TEST(MultiTest, CostsOneSyncWhateverItHolds) {
  const Served served;
  pb::MultiRequest request;
  for (const std::string row : {"a", "x"}) {
    pb::RegionAction& group = AddGroup(request, served.Get(row).region());
    *group.add_action()->mutable_mutation() = served.Put(row + "1", "v").mutation();
    *group.add_action()->mutable_mutation() = served.Increment(row + "2", 0).mutation();
    *group.add_action()->mutable_mutation() = served.Put(row + "3", "v").mutation();
  }
  const std::uint64_t before = served.store.admin().GetMetrics().log_syncs;
  const auto response = Client(served).Call("Multi", request).As<pb::MultiResponse>();
  EXPECT_EQ(served.store.admin().GetMetrics().log_syncs - before, 1);
  EXPECT_FALSE(response.has_processed() || response.regionactionresult(1).has_processed());
  EXPECT_EQ(StoredCount(served, "x2"), 1);
}

TEST(MultiTest, AFailureStillConsumesItsCells) {
  const Served served;
  pb::MultiRequest request;
  wire::Buffer cells;
  pb::RegionSpecifier gone = served.Region();
  gone.set_value("t,,5.0.");
  AddBlockPut(AddGroup(request, gone), "a", {.row = "a", .family = "f"}, cells);
  pb::RegionAction& group = AddGroup(request, served.Region());
  AddBlockPut(group, "b", {.row = "other", .family = "f"}, cells);
  AddBlockPut(group, "c", {.row = "c", .family = "f", .type = CellType::kMaximum}, cells);
  AddBlockPut(group, "d", {.row = "d", .family = "f", .value = "v", .ttl_ms = 99'000}, cells);
  wire::Buffer unsent;
  AddBlockPut(group, "e", {.row = "e", .family = "f"}, unsent);

  const auto response = Client(served).Call("Multi", request, cells.view()).As<pb::MultiResponse>();
  EXPECT_THAT(response.regionactionresult(0).exception().name(), HasSubstr("NotServingRegion"));
  const auto& entries = response.regionactionresult(1).resultorexception();
  EXPECT_THAT(entries[0].exception().value(), HasSubstr("A cell of row 'other'"));
  EXPECT_THAT(entries[1].exception().value(), HasSubstr("type 255"));
  EXPECT_TRUE(entries[2].has_result() && entries[2].index() == 3);
  EXPECT_THAT(entries[3].exception().value(), HasSubstr("cut short"));
  std::string stored;
  for (const Row& row : served.table.Scan()) {
    stored.append(row.key()) += std::to_string(row.cells()[0].ttl_ms);
  }
  EXPECT_EQ(stored, "d99000");
}

TEST(ScannerTest, CallsMustComeInSequence) {
  const Served served;
  PutRows(served, "abc");
  const Client client(served);
  pb::ScanRequest open = served.OpenScan();
  open.set_number_of_rows(0);
  const auto opened = client.Call("Scan", open).As<pb::ScanResponse>();
  EXPECT_TRUE(opened.more_results_in_region() && opened.cells_per_result().empty());
  const std::uint64_t id = opened.scanner_id();

  EXPECT_EQ(RowIn(client.Call("Scan", Next(id, 0))), "a");
  EXPECT_THAT(RowIn(client.Call("Scan", Next(id, 0))), HasSubstr("OutOfOrderScannerNext"));
  pb::ScanRequest renew = Next(id, 1);
  renew.set_renew(true);
  EXPECT_EQ(RowIn(client.Call("Scan", renew)), "");
  EXPECT_EQ(RowIn(client.Call("Scan", Next(id, 2))), "b");

  pb::ScanRequest rest = Next(id, std::nullopt);
  rest.set_number_of_rows(10);
  const auto last = client.Call("Scan", rest).As<pb::ScanResponse>();
  EXPECT_TRUE(last.more_results() && last.has_more_results_in_region());
  EXPECT_FALSE(last.more_results_in_region() || last.partial_flag_per_result(0));
  EXPECT_EQ(RowIn(client.Call("Scan", rest)), "");
  EXPECT_THAT(RowIn(client.Call("Scan", Next(id, 3))), HasSubstr("OutOfOrderScannerNext"));
  EXPECT_THAT(RowIn(client.Call("Scan", Next(id + 1, 0))), HasSubstr("UnknownScanner"));
}

TEST(ScannerTest, EqualBoundsFromAnOldClientMeanOneRow) {
  const Served served;
  PutRows(served, "abc");
  pb::ScanRequest open = served.OpenScan();
  open.mutable_scan()->set_start_row("b");
  open.mutable_scan()->set_stop_row("b");
  EXPECT_EQ(RowIn(Client(served).Call("Scan", open)), "b");
  open.mutable_scan()->set_include_stop_row(false);
  EXPECT_EQ(RowIn(Client(served).Call("Scan", open)), "");
}

TEST(ScannerTest, AnAsyncClientEntersARegionWithAHeartbeat) {
  const Served served;
  PutRows(served, "x");
  const Socket java(served.server->rpc_port());
  java.Send(Handshake("ClientService", "KeyValueCodec", "2.6.4"));
  const auto call = [&](const pb::ScanRequest& request) {
    java.Send(Request(0, "Scan", request));
    return ReceiveAnswer(java);
  };
  pb::ScanRequest open = served.OpenScan();
  *open.mutable_region() = served.Region(1);
  open.mutable_scan()->set_start_row("m");
  open.set_client_handles_heartbeats(true);
  open.set_number_of_rows(9);
  EXPECT_EQ(RowIn(Client(served).Call("Scan", open)), "x");

  const auto first = call(open).As<pb::ScanResponse>();
  EXPECT_TRUE(first.heartbeat_message() && first.more_results_in_region());
  EXPECT_EQ(first.cells_per_result_size(), 0);
  const Answer second = call(Next(first.scanner_id(), 0));
  EXPECT_EQ(RowIn(second), "x");
  EXPECT_FALSE(second.As<pb::ScanResponse>().more_results_in_region());

  open.set_track_scan_metrics(true);
  EXPECT_EQ(RowIn(call(open)), "x");
  open.mutable_scan()->set_max_result_size(1);
  EXPECT_EQ(RowIn(call(open)), "");
  open.mutable_scan()->set_start_row("n");
  EXPECT_EQ(RowIn(call(open)), "x");
}

TEST(ScannerTest, EndsWithItsRegion) {
  const Served served;
  PutRows(served, "abc");
  const Client client(served);
  const pb::ScanRequest next =
      Next(client.Call("Scan", served.OpenScan()).As<pb::ScanResponse>().scanner_id(), {});
  pb::SplitTableRegionRequest split;
  *split.mutable_region_info() = wire::EncodeRegion(served.store.admin().GetRegions("t")[0]);
  split.set_split_row("b");
  const Client master(served, "MasterService");
  EXPECT_EQ(master.Call("SplitRegion", split).failure, "");
  EXPECT_THAT(master.Call("SplitRegion", split).failure, HasSubstr("UnknownRegionException"));
  EXPECT_THAT(RowIn(client.Call("Scan", next)), HasSubstr("NotServingRegionException"));
  EXPECT_THAT(RowIn(client.Call("Scan", next)), HasSubstr("UnknownScanner"));
}

TEST(ScannerTest, EachCallRenewsTheLease) {
  const Served served(Attributes{{"hbase.client.scanner.timeout.period", "5000"}});
  PutRows(served, "abcde");
  const Client client(served);
  const auto opened = client.Call("Scan", served.OpenScan()).As<pb::ScanResponse>();
  EXPECT_EQ(opened.ttl(), 5000);
  for (const char* row : {"b", "c"}) {
    served.clock->Advance(5s);
    EXPECT_EQ(RowIn(client.Call("Scan", Next(opened.scanner_id(), {}))), row);
  }
  served.clock->Advance(5001ms);
  EXPECT_THAT(RowIn(client.Call("Scan", Next(opened.scanner_id(), {}))),
              HasSubstr("UnknownScanner"));
}

TEST(ScannerTest, AbandonedScannersGiveBackTheirPlaces) {
  const Served served(Attributes{{"hblite.server.max.scanners", "2"}});
  PutRows(served, "abc");
  const Client client(served);
  EXPECT_EQ(RowIn(client.Call("Scan", served.OpenScan())), "a");
  pb::ScanRequest close =
      Next(client.Call("Scan", served.OpenScan()).As<pb::ScanResponse>().scanner_id(), {});
  EXPECT_THAT(RowIn(client.Call("Scan", served.OpenScan())), HasSubstr("max.scanners"));
  close.set_close_scanner(true);
  EXPECT_EQ(RowIn(client.Call("Scan", close)), "");
  EXPECT_EQ(RowIn(client.Call("Scan", served.OpenScan())), "a");

  served.clock->Advance(61s);
  while (RowIn(client.Call("Scan", served.OpenScan())) != "a") std::this_thread::sleep_for(20ms);
}

TEST(ScannerTest, ALongFetchSendsHeartbeatsWithCursors) {
  // The engine's clock is the real one, and the gate makes a fetch outlast half of the lease.
  Served served(Attributes{{"hbase.client.scanner.timeout.period", "20"}});
  for (int row = 1000; row < 9000; ++row) {
    served.table.Put(Put(std::to_string(row)).Add("f", "", "v"));
  }
  served.store.admin().Flush("t");
  pb::ScanRequest open = served.OpenScan();
  open.set_number_of_rows(9000);
  open.set_client_handles_partials(true);
  open.set_client_handles_heartbeats(true);
  open.mutable_scan()->set_need_cursor_result(true);
  open.mutable_scan()->set_cache_blocks(false);
  pb::ScanRequest first = open;
  first.set_number_of_rows(1);
  const Client client(served);
  open.set_scanner_id(client.Call("Scan", first).As<pb::ScanResponse>().scanner_id());

  served.file_reads.Shut();
  client.Send(Request(1, "Scan", open));
  served.file_reads.AwaitArrival();
  EXPECT_THAT(client.Call("Scan", open).failure, HasSubstr("LeaseException"));
  std::this_thread::sleep_for(20ms);
  served.file_reads.Open();
  const auto response = ReceiveAnswer(client).As<pb::ScanResponse>();
  EXPECT_TRUE(response.heartbeat_message() && response.more_results_in_region());
  EXPECT_LT(response.cells_per_result_size(), 7999);
  EXPECT_GT(response.cursor().row(), "1000");
}

}  // namespace
}  // namespace hblite::test
