// Ports, handshakes, framing and limits; clients that are slow or broken; calls that wait.
#include <gmock/gmock.h>

#include <latch>
#include <random>
#include <set>
#include <thread>

#include "hblite/bytes.h"
#include "server/net/dispatcher.h"
#include "tests/server/serve_process.h"
#include "wire/proto/master.pb.h"
#include "wire/proto/registry.pb.h"
#include "wire/schema_codec.h"

namespace hblite::test {
namespace {

using namespace std::chrono_literals;
using namespace std::string_literals;
using testing::HasSubstr;
using testing::ThrowsMessage;

void AwaitLog(Served& served, std::string_view words) {
  while (served.Log().find(words) == std::string::npos) std::this_thread::sleep_for(1ms);
}

std::string ZooKeeperConnect(std::int64_t session = 0) {
  return Framed(Bytes::FromInt(0) + Bytes::FromLong(0) + Bytes::FromInt(30'000) +
                Bytes::FromLong(session) + Framed(std::string(16, '\0')));
}

std::string ZooKeeperRequest(int operation, std::string_view path) {
  return Framed(Bytes::FromInt(7) + Bytes::FromInt(operation) + Framed(path) + '\0');
}

TEST(StartTest, NamesAPortInUse) {
  const Served served;
  const std::uint16_t taken = served.server->rpc_port();
  const std::string port = " on 127.0.0.1 port " + std::to_string(taken) + ": Address already";
  EXPECT_THAT([&] { server::Server(served.store, {.rpc_port = taken}); },
              ThrowsMessage<Error>(HasSubstr("RPC" + port)));
  EXPECT_THAT([&] { server::Server(served.store, {.zookeeper_port = taken}); },
              ThrowsMessage<Error>(HasSubstr("ZooKeeper" + port)));
}

TEST(StartTest, RefusesBadOptions) {
  const std::vector<std::pair<server::ServerOptions, std::string>> cases = {
      {{.bind = "0.0.0.0"}, "--allow-unauthenticated"},
      {{.bind = "::"}, "--allow-unauthenticated"},
      {{.bind = "192.0.2.1"}, "--allow-unauthenticated"},
      {{.bind = "loopback"}, "not an IP address"},
      {{.advertise = "host:http"}, "advertised port"},
      {{.advertise = "host:65536"}, "advertised port"},
      {{.advertise = "tcp://host:1"}, "HOST:PORT"},
      {{.configuration = {{"hbase.rpc.timeout", "1m"}}}, "hbase.rpc.timeout"},
      {{.configuration = {{"zookeeper.znode.parent", "hbase"}}}, "zookeeper.znode.parent"}};
  for (const auto& test : cases) {
    EXPECT_THAT([&] { server::Server::Check(test.first); },
                ThrowsMessage<Error>(HasSubstr(test.second)));
  }
  for (const char* loopback : {"localhost", "127.0.0.2", "::1"}) {
    EXPECT_NO_THROW(server::Server::Check({.bind = loopback}));
  }
}

TEST(StartTest, AdvertisesAnotherAddress) {
  Served served;
  for (const auto& [given, expected] : {std::pair("box:9", "box 9"), {"[::1]:9", "::1 9"}}) {
    served.server.emplace(served.store, server::ServerOptions{.advertise = given});
    const pb::ServerName name = Client(served, "ClientMetaService")
                                    .Call("GetActiveMaster", pb::EmptyMsg())
                                    .As<pb::GetActiveMasterResponse>()
                                    .server_name();
    EXPECT_EQ(name.host_name() + ' ' + std::to_string(name.port()), expected);
  }
}

TEST(HandshakeTest, SaysWhatIsWrongAndHangsUp) {
  Served served;
  pb::ConnectionHeader compressed;
  compressed.set_cell_block_codec_class("org.apache.hadoop.hbase.codec.KeyValueCodec");
  compressed.set_cell_block_compressor_class("GzipCodec");
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"GET / ", "FatalConnectionException: Expected HBase's RPC"},
      {"HBas\1P", "WrongVersionException"},
      {"HBas\0Z"s, "BadAuthException: The authentication method 90"},
      {"HBas\0P\x7F\xFF\xFF\xFF"s, "2147483647 bytes is over the limit"},
      {"HBas\0P"s + Framed("\xFF"), "ConnectionHeader is damaged"},
      {"HBas\0P"s + Framed(compressed.SerializeAsString()), "GzipCodec"},
      {Handshake("HbckService"), "HbckService is not supported"},
      {Handshake("ClientService", "CellCodec"), "CellCodec is not supported"},
      {Handshake("ClientService") + Framed(""), "A request is cut short"},
      {Handshake("ClientService") + Framed("\1\xFF"), "RequestHeader is damaged"}};
  for (const auto& [bytes, words] : cases) {
    const Socket socket(served.server->rpc_port());
    socket.Send(bytes);
    EXPECT_THAT(ReceiveAnswer(socket).failure, HasSubstr(words));
    EXPECT_FALSE(socket.Receive()) << words;
  }
  EXPECT_THAT(served.Log(), HasSubstr("HbckService"));
}

TEST(HandshakeTest, AnswersQuestionsBeforeIt) {
  const Served served;
  const Socket socket(served.server->rpc_port());
  socket.Send("SecuriRegist");
  EXPECT_THAT(ReceiveAnswer(socket).failure, HasSubstr("SecurityNotEnabledException"));
  EXPECT_EQ(ReceiveAnswer(socket).As<pb::ClusterId>().cluster_id().size(), 36);
  EXPECT_FALSE(socket.Receive());
}

TEST(FramingTest, CallsMayBeCutAnywhere) {
  const Served served;
  std::mt19937 random(1);
  std::string stream = Handshake("ClientService");
  std::vector<std::string> values;
  for (std::uint32_t id = 0; id < 200; ++id) {
    values.emplace_back(random() % (id % 10 == 0 ? 100'000 : 1000), static_cast<char>(id));
    stream += Request(id, "Mutate", served.Put(std::to_string(id), values.back()));
  }
  const Socket socket(served.server->rpc_port());
  for (std::size_t at = 0, size = 0; at < stream.size(); at += size) {
    size = 1 + random() % (1U << (random() % 17));
    socket.Send(std::string_view(stream).substr(at, size));
  }
  socket.EndSending();
  std::set<std::uint32_t> answered;
  for (Answer answer; (answer = ReceiveAnswer(socket)).failure.empty();) answered.insert(answer.id);
  ASSERT_EQ(answered.size(), values.size());
  for (const std::uint32_t id : answered) {
    EXPECT_EQ(served.table.Get(Get(std::to_string(id))).Value("f", ""), values[id]);
  }
}

TEST(LimitTest, AnOversizedRequestIsRefusedAtItsStartAndSkipped) {
  const Served served(Attributes{{"hbase.ipc.max.request.size", "1000"}});
  const Client client(served);
  const std::string large = Request(5, "Mutate", served.Put("a", std::string(1 << 20, 'x')));
  client.Send(large.substr(0, 100));
  const Answer refusal = ReceiveAnswer(client);
  EXPECT_EQ(refusal.id, 5);
  EXPECT_THAT(refusal.failure, HasSubstr("RequestTooBigException"));
  client.Send(large.substr(100));
  EXPECT_EQ(client.Call("Get", served.Get("a")).As<pb::GetResponse>().result().cell_size(), 0);
}

TEST(LimitTest, ASmallRequestOfCountlessPartsIsRefused) {
  const Served served;
  for (const auto& [actions, words] :
       {std::pair(1'000'001, "1000001 actions is over"), {8'000'000, "so many parts"}}) {
    pb::MultiRequest request;
    pb::RegionAction& group = *request.add_regionaction();
    *group.mutable_region() = served.Region();
    for (int i = 0; i < actions; ++i) group.mutable_unknown_fields()->append("\x1A\0", 2);
    EXPECT_THAT(Client(served).Call("Multi", request).failure, HasSubstr(words));
  }
}

TEST(LimitTest, LargeRequestsShareABudget) {
  Served served(Attributes{{"hbase.ipc.server.max.callqueue.size", "300000"}});
  const pb::MutateRequest large = served.Put("a", std::string(200'000, 'x'));
  const Client first(served);
  const Client second(served);
  served.syncs.Shut();
  first.Send(Request(1, "Mutate", large));
  served.syncs.AwaitArrival();
  EXPECT_THAT(second.Call("Mutate", large).failure, HasSubstr("CallQueueTooBigException"));
  EXPECT_EQ(second.Call("Get", served.Get("x")).failure, "");
  served.syncs.Open();
  EXPECT_EQ(ReceiveAnswer(first).failure, "");
  EXPECT_EQ(second.Call("Mutate", large).failure, "");
}

TEST(LimitTest, RepliesThatAreBeingBuiltShareTheirRoom) {
  Served served(Attributes{{"hblite.server.max.unsent.total", "1000000"}});
  served.table.Put(Put("a").Add("f", "", "in a file"));
  served.store.admin().Flush("t");
  pb::MultiRequest gets;
  pb::RegionAction& group = *gets.add_regionaction();
  *group.mutable_region() = served.Region(1);
  for (const char* row : {"p", "q", "r", "s", "t", "u"}) {
    served.table.Put(Put(row).Add("f", "", std::string(150'000, 'x')));
    *group.add_action()->mutable_get() = served.Get(row).get();
  }
  pb::ScanRequest scan = served.OpenScan();
  *scan.mutable_region() = served.Region(1);
  scan.set_number_of_rows(100);
  const Client client(served);
  const auto rows_of_a_round = [&] {
    return client.Call("Scan", scan).As<pb::ScanResponse>().cells_per_result_size();
  };
  const auto failure_of_last_get = [&] {
    const auto response = client.Call("Multi", gets).As<pb::MultiResponse>();
    return response.regionactionresult(0).resultorexception(5).exception().value();
  };

  pb::MultiRequest gets_then_file = gets;
  pb::RegionAction& last = *gets_then_file.add_regionaction();
  *last.mutable_region() = served.Region(0);
  *last.add_action()->mutable_get() = served.Get("a").get();
  const Client slow(served);
  served.file_reads.Shut();
  slow.Send(Request(1, "Multi", gets_then_file));
  served.file_reads.AwaitArrival();
  EXPECT_EQ(rows_of_a_round(), 5);
  EXPECT_THAT(failure_of_last_get(), HasSubstr("replies are being built"));
  served.file_reads.Open();
  EXPECT_EQ(ReceiveAnswer(slow).failure, "");
  EXPECT_EQ(rows_of_a_round(), 6);
  EXPECT_EQ(failure_of_last_get(), "");
}

TEST(DispatcherTest, ThreadsThatABurstNeededEndAfterIt) {
  static std::atomic<int> alive = 0;
  struct Counted {
    Counted() { ++alive; }
    ~Counted() { --alive; }
  };
  net::Dispatcher dispatcher([] { std::this_thread::sleep_for(1ms); }, [] {});
  dispatcher.Start();
  for (int burst = 0; burst < 2; ++burst) {
    const auto together = std::make_shared<std::latch>(21);
    for (int i = 0; i < 20; ++i) {
      dispatcher.Post([together] {
        thread_local const Counted counted;
        net::WillWait();
        together->arrive_and_wait();
      });
    }
    together->arrive_and_wait();
    EXPECT_GE(alive, 20);
    EXPECT_TRUE(Eventually([&] {
      dispatcher.RetireSpareThreads();
      return alive <= 2;
    }));
  }
}

TEST(LimitTest, ConnectionsPastTheLimitAreTurnedAway) {
  Served served(Attributes{{"hblite.server.max.connections", "1"}});
  std::optional<Client> first(served);
  EXPECT_EQ(first->Call("Get", served.Get("a")).failure, "");
  EXPECT_THAT(Client(served).Call("Get", served.Get("a")).failure, HasSubstr("max.connections"));
  AwaitLog(served, "Refusing a connection");
  first.reset();
  while (!Client(served).Call("Get", served.Get("a")).failure.empty()) {
    std::this_thread::sleep_for(1ms);
  }
}

std::uint64_t ReadsOfFirstRegion(const Served& served) {
  return Client(served, "AdminService")
      .Call("GetRegionLoad", pb::GetRegionLoadRequest())
      .As<pb::GetRegionLoadResponse>()
      .region_loads(0)
      .read_requests_count();
}

TEST(LimitTest, AClientThatDoesNotReadIsNotServedFurther) {
  constexpr std::uint32_t kCalls = 300;
  const Served served(Attributes{{"hblite.server.max.unsent.size", "1000000"}});
  served.table.Put(Put("a").Add("f", "", std::string(1 << 20, 'x')));
  const Client slow(served);
  std::string calls;
  for (std::uint32_t id = 0; id < kCalls; ++id) calls += Request(id, "Get", served.Get("a"));
  slow.Send(calls);
  std::this_thread::sleep_for(500ms);
  EXPECT_LT(ReadsOfFirstRegion(served), kCalls / 3);
  for (std::uint32_t id = 0; id < kCalls; ++id) {
    ASSERT_GT(ReceiveAnswer(slow).message.size(), 1 << 20);
  }
  EXPECT_EQ(ReadsOfFirstRegion(served), kCalls);
}

TEST(LimitTest, StalledClientsAreCutOffButIdleOnesAreNot) {
  Served served(Attributes{{"hblite.server.stall.timeout", "200"}});
  served.table.Put(Put("a").Add("f", "", std::string(8 << 20, 'x')));
  const Client idle(served);
  const Client deaf(served);
  for (std::uint32_t id = 0; id < 8; ++id) deaf.Send(Request(id, "Get", served.Get("a")));
  AwaitLog(served, "stalled");

  const Socket mute(served.server->rpc_port());
  const Client mid_call(served);
  mid_call.Send(Request(1, "Get", served.Get("a")).substr(0, 20));
  EXPECT_FALSE(mute.Receive());
  EXPECT_FALSE(mid_call.Receive());
  EXPECT_EQ(idle.Call("Get", served.Get("b")).failure, "");
}

TEST(WaitTest, WritesThatWaitForASyncShareItAndHoldUpNothing) {
  Served served;
  const Admin admin = served.store.admin();
  const Client client(served);
  const Metrics before = admin.GetMetrics();
  std::string calls;
  for (std::uint32_t id = 1; id <= 16; ++id) {
    calls += Request(id, "Mutate", served.Put(std::to_string(id), "v"));
  }
  calls += Request(99, "Get", served.Get("x"));
  served.syncs.Shut();
  client.Send(calls);
  EXPECT_EQ(ReceiveAnswer(client).id, 99);
  while (admin.GetMetrics().log_records < before.log_records + 16) std::this_thread::sleep_for(1ms);
  served.syncs.Open();
  for (int i = 0; i < 16; ++i) EXPECT_EQ(ReceiveAnswer(client).failure, "");
  EXPECT_LE(admin.GetMetrics().log_syncs - before.log_syncs, 2);
}

TEST(WaitTest, AReadThatWaitsForTheDiskHoldsUpNothing) {
  Served served;
  served.table.Put(Put("a").Add("f", "", "v"));
  served.store.admin().Flush("t");
  const Client client(served);
  served.file_reads.Shut();
  client.Send(Request(1, "Get", served.Get("x")) + Request(2, "Get", served.Get("a")) +
              Request(3, "Get", served.Get("y")));
  EXPECT_THAT((std::set{ReceiveAnswer(client).id, ReceiveAnswer(client).id}),
              testing::ElementsAre(1, 3));
  served.file_reads.Open();
  EXPECT_EQ(ReceiveAnswer(client).As<pb::GetResponse>().result().cell(0).value(), "v");
}

TEST(WaitTest, StoppingLetsARunningCallFinish) {
  Served served;
  const Client client(served);
  served.syncs.Shut();
  client.Send(Request(1, "Mutate", served.Put("a", "v")));
  served.syncs.AwaitArrival();
  std::thread stopper([&] { served.server.reset(); });
  std::this_thread::sleep_for(20ms);
  served.syncs.Open();
  EXPECT_EQ(ReceiveAnswer(client).failure, "");
  EXPECT_FALSE(client.Receive());
  stopper.join();
}

TEST(ZooKeeperTest, ServesAReadOnlyTreeUnderItsParent) {
  Served served(Attributes{{"zookeeper.znode.parent", "/apps/hbase"}});
  const Socket socket(served.server->zookeeper_port());
  socket.Send(ZooKeeperConnect(42));
  EXPECT_EQ(socket.Receive()->substr(8, 8), Bytes::FromLong(42));
  const auto ask = [&](int operation, std::string_view path) {
    socket.Send(ZooKeeperRequest(operation, path));
    return socket.Receive()->substr(12);
  };
  const std::string ok = Bytes::FromInt(0);
  EXPECT_EQ(ask(8, "/"), ok + Bytes::FromInt(1) + Framed("apps"));
  EXPECT_EQ(ask(8, "/apps"), ok + Bytes::FromInt(1) + Framed("hbase"));
  EXPECT_EQ(ask(3, "/apps/hbase/master").size(), 4 + 68);
  EXPECT_THAT(ask(4, "/apps/hbase/table/t"), HasSubstr("PBUF\x08\0"s));
  for (const char* absent : {"/hbase", "/app", "/apps/hbase2", "/apps/hbase/table/", ""}) {
    EXPECT_EQ(ask(4, absent), Bytes::FromInt(-101)) << absent;
  }
  EXPECT_EQ(ask(1, "/new"), Bytes::FromInt(-6));
  EXPECT_THAT(served.Log(), HasSubstr("operation 1 is not supported"));
  EXPECT_EQ(ask(-11, ""), ok);
  EXPECT_FALSE(socket.Receive());
}

// Whole conversations, each with the port that it is for.
std::vector<std::pair<std::uint16_t, std::string>> Conversations(const Served& served) {
  Row row;
  row.list().Add({.row = "a", .family = "f", .value = "v", .timestamp = 1, .ttl_ms = 5});
  wire::Buffer cells;
  wire::AppendCells(row, wire::CellCodec::kKeyValueWithTags, cells);
  pb::MultiRequest multi;
  pb::RegionAction& group = *multi.add_regionaction();
  *group.mutable_region() = served.Region();
  pb::MutationProto& put = *group.add_action()->mutable_mutation();
  put.set_mutate_type(pb::MutationProto::PUT);
  put.set_associated_cell_count(1);
  *group.add_action()->mutable_get() = served.Get("a").get();
  *group.add_action()->mutable_mutation() = served.Increment("b", 1).mutation();

  pb::ScanRequest scan = served.OpenScan();
  scan.mutable_scan()->set_start_row("t,a,9");
  scan.mutable_scan()->set_reversed(true);
  scan.set_number_of_rows(9);
  pb::ScanRequest meta = scan;
  meta.mutable_region()->set_value("hbase:meta,,1");

  pb::CreateTableRequest create;
  *create.mutable_table_schema() =
      wire::EncodeTable({.name = "n", .families = {{.name = "f", .max_versions = 3}}});
  create.add_split_keys("k");
  pb::GetTableNamesRequest list;
  list.set_regex("[a-z]+(x|y)?");

  const std::uint16_t rpc = served.server->rpc_port();
  const std::string client = Handshake("ClientService");
  return {{rpc, client + Request(1, "Multi", multi, cells.view())},
          {rpc, client + Request(1, "Scan", scan) + Request(2, "Scan", meta)},
          {rpc, client + Request(1, "Mutate", served.Put("c", "v"))},
          {rpc, Handshake("MasterService") + Request(1, "CreateTable", create) +
                    Request(2, "GetTableNames", list)},
          {served.server->zookeeper_port(), ZooKeeperConnect() + ZooKeeperRequest(8, "/hbase") +
                                                ZooKeeperRequest(4, "/hbase/table/t")}};
}

TEST(DamageTest, MutatedConversationsEndCleanlyAndHarmNoOther) {
  Served served;
  served.table.Put(Put("witness").Add("f", "", "intact"));
  const Client bystander(served);
  const auto conversations = Conversations(served);
  std::mt19937 random(1);
  int answers = 0;
  for (int round = 0; round < 6000; ++round) {
    auto [port, bytes] = conversations[round % conversations.size()];
    for (unsigned edits = 1 + random() % 3; edits > 0; --edits) {
      const std::size_t at = bytes.size() - 1 - random() % (1 + random() % bytes.size());
      const unsigned kind = random() % 8;
      if (kind == 0 && bytes.size() > 1) bytes.erase(at, 1);
      if (kind >= 1) bytes[at] = static_cast<char>(kind < 4 ? bytes[at] + 1 : random());
    }
    const Socket socket(port);
    socket.Send(bytes);
    socket.EndSending();
    while (socket.Receive()) ++answers;
  }
  EXPECT_GT(answers, 6000);
  EXPECT_THAT(bystander.Call("Get", served.Get("witness")).message, HasSubstr("intact"));
}

}  // namespace
}  // namespace hblite::test
