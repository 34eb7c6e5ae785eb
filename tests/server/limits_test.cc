// Each limit on a real `hblite serve`, whose memory and CPU time are capped: past the limit the
// client is told why, others are still served, and the server stops cleanly in the end.
#include <gmock/gmock.h>

#include <deque>
#include <fstream>
#include <sstream>

#include "hblite/bytes.h"
#include "tests/server/serve_process.h"
#include "wire/proto/master.pb.h"

namespace hblite::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr int kMiB = 1 << 20;

class CappedTest : public testing::Test {
 protected:
  void Start(const Attributes& keys = {}, const std::vector<std::string>& flags = {},
             Caps caps = {}) {
    server.emplace(keys, flags, caps);
    sockets_at_rest = server->Descriptors("socket:");
    region = server->CreateTable("t").at(0);
    client.emplace(server->rpc);
    Put("witness", "intact");
  }

  void TearDown() override {
    EXPECT_THAT(client->Call("Get", GetRequest(region, "witness")).message, HasSubstr("intact"));
    client.reset();
    EXPECT_TRUE(Eventually([&] { return server->Descriptors("socket:") == sockets_at_rest; }));
    EXPECT_TRUE(server->Stop()) << server->Log();
  }

  void Put(std::string_view row, std::string_view value) {
    pb::MutateRequest put = PutRequest(region, row, value);
    put.mutable_mutation()->set_durability(pb::MutationProto::SKIP_WAL);
    ASSERT_EQ(client->Call("Mutate", put).failure, "");
  }

  std::string FailureOfScan(const pb::Filter& filter) {
    pb::ScanRequest scan = ScanRequest(region, 1'000'000);
    *scan.mutable_scan()->mutable_filter() = filter;
    return client->Call("Scan", scan).failure;
  }

  std::string ThriftScan(const std::string& filter) {
    const ThriftClient thrift(*server);
    try {
      return thrift.ReadScanner(thrift.OpenScanner("t", ThriftText(6, filter)), 1'000'000);
    } catch (const std::runtime_error& refusal) {
      return refusal.what();
    }
  }

  void ExpectPeakBelow(int mebibytes) {
    if (!kMemoryIsMeasurable) return;
    EXPECT_LT(server->Kibibytes("VmHWM"), mebibytes << 10);
  }

  std::optional<ServeProcess> server;
  int sockets_at_rest = 0;
  std::string region;
  std::optional<Client> client;
};

pb::Filter Named(const std::string& name, const std::string& message) {
  pb::Filter filter;
  filter.set_name("org.apache.hadoop.hbase.filter." + name);
  filter.set_serialized_filter(message);
  return filter;
}

std::string Repeated(std::string_view text, int times) {
  std::string repeated;
  for (; times > 0; --times) repeated += text;
  return repeated;
}

std::string RegexFilter(const std::string& pattern) {
  return "ValueFilter(=, 'regexstring:" + pattern + "')";
}

TEST_F(CappedTest, ARequestOfTwoGigabytesIsRefusedAtItsStart) {
  Start();
  const std::string length = Bytes::FromInt(2'000'000'000);
  const std::string padding(100, 'x');
  const Client rpc(server->rpc);
  rpc.Send(length + Request(1, "Get", GetRequest(region, padding)).substr(4));
  EXPECT_THAT(ReceiveAnswer(rpc).failure, HasSubstr("hbase.ipc.max.request.size"));

  const ThriftClient thrift(*server);
  thrift.Send(std::string("\x1F\0\0\0", 4) + ThriftCall("getRow", ThriftText(1, padding)));
  EXPECT_THAT(thrift.Receive().value_or(""), HasSubstr("max_frame_size_in_mb"));

  const Socket zookeeper(server->zookeeper);
  zookeeper.Send(length);
  EXPECT_FALSE(zookeeper.Receive());
  EXPECT_THAT(server->Log(), HasSubstr("ZooKeeper request of 2000000000 bytes"));
}

TEST_F(CappedTest, RequestsThatAreOnlyAnnouncedTakeNoRoomFromOthers) {
  Start();
  std::deque<Client> liars;
  for (int i = 0; i < 64; ++i) {
    liars.emplace_back(server->rpc).Send(Bytes::FromInt((256 >> i % 8) * kMiB) + "start");
  }
  for (int i = 0; i < 3; ++i) Put("a", std::string(9 << 20, 'x'));
  for (const Client& liar : liars) {
    liar.EndSending();
    EXPECT_FALSE(liar.Receive());
  }
}

TEST_F(CappedTest, RequestsThatStallGiveWayToOthers) {
  Start({{"hbase.ipc.server.max.callqueue.size", std::to_string(64 * kMiB)}});
  std::deque<Client> stalled;
  const auto stall = [&](int clients, std::size_t bytes) {
    for (; clients > 0; --clients) {
      stalled.emplace_back(server->rpc).Send(Bytes::FromInt(16 * kMiB) + std::string(bytes, 'x'));
    }
  };
  stall(100, 40'000);
  Put("a", std::string(9 << 20, 'x'));

  // These do take all the room, until they are found to have stopped.
  stall(4, 5 << 20);
  const pb::MutateRequest large = PutRequest(region, "a", std::string(9 << 20, 'x'));
  EXPECT_TRUE(Eventually([&] { return server->Log().find("has stalled") != std::string::npos; }));
  EXPECT_TRUE(Eventually([&] { return client->Call("Mutate", large).failure.empty(); }));
}

TEST_F(CappedTest, FiltersAreLimitedInDepthAndSize) {
  Start({{"hbase.regionserver.thrift.framed.max_frame_size_in_mb", "100"}});
  pb::Filter deep = Named("FirstKeyOnlyFilter", "");
  for (int i = 0; i < 2000; ++i) {
    pb::SkipFilter skip;
    *skip.mutable_filter() = std::move(deep);
    deep = Named("SkipFilter", skip.SerializeAsString());
  }
  EXPECT_THAT(FailureOfScan(deep), HasSubstr("nested more than 100 deep"));
  EXPECT_THAT(ThriftScan(std::string(kMiB, '(')), HasSubstr("nested more than 100 deep"));

  const std::string empty_ranges = Repeated({"\n\0", 2}, 20'000'000);
  EXPECT_THAT(FailureOfScan(Named("MultiRowRangeFilter", empty_ranges)),
              HasSubstr("1000000 arguments"));
  EXPECT_THAT(ThriftScan("TimestampsFilter(" + Repeated("1,", 20'000'000) + ")"),
              HasSubstr("1000000 arguments"));

  pb::FilterList list;
  list.set_operator_(pb::FilterList::MUST_PASS_ALL);
  for (int i = 0; i < 200'000; ++i) *list.add_filters() = Named("FirstKeyOnlyFilter", "");
  EXPECT_THAT(FailureOfScan(Named("FilterList", list.SerializeAsString())),
              HasSubstr("200000 filters"));
  EXPECT_THAT(ThriftScan(Repeated("PageFilter(1) OR ", 200'000) + "PageFilter(1)"),
              HasSubstr("200000 filters"));
}

TEST_F(CappedTest, RegularExpressionsAreLimitedInWorkAndMemory) {
  Start();
  const std::string exponential = RegexFilter("(a|aa)+[bc]$");
  const std::string value = std::string(28, 'a') + "b!";
  Put("0", value);
  EXPECT_THAT(ThriftScan(exponential), testing::Not(HasSubstr("gave up")));
  for (int row = 1; row < 2000; ++row) Put(std::to_string(row), value);
  EXPECT_THAT(ThriftScan(exponential), HasSubstr("gave up on 30 bytes"));

  const std::string bulky = RegexFilter("(?:a\\b){100}") + " OR ";
  EXPECT_THAT(ThriftScan(Repeated(bulky, 40'000) + "PageFilter(1)"), HasSubstr("over 256 MiB"));
  EXPECT_THAT(ThriftScan(RegexFilter("^int")), HasSubstr("intact"));
}

TEST_F(CappedTest, AConnectionPastTheLimitIsToldSo) {
  Start({{"hblite.server.max.connections", "20"}});
  ASSERT_TRUE(Eventually([&] { return server->Descriptors("socket:") == sockets_at_rest + 1; }));
  std::deque<Client> others;
  while (others.size() < 19) {
    ASSERT_EQ(others.emplace_back(server->rpc).Call("Get", GetRequest(region, "a")).failure, "");
  }
  const Client extra(server->rpc);
  EXPECT_THAT(extra.Call("Get", GetRequest(region, "a")).failure,
              testing::AllOf(HasSubstr("CallQueueTooBig"), HasSubstr("max.connections")));
  EXPECT_FALSE(extra.Receive());
  EXPECT_THAT(ThriftClient(*server).Call("getTableNames", ""), HasSubstr("max.connections"));

  std::deque<Socket> sessions;
  for (int i = 0; i <= 20; ++i) {
    sessions.emplace_back(server->zookeeper).Send(Framed(std::string(44, '\0')));
    ASSERT_TRUE(sessions.back().Receive());
    sessions.back().Send(Framed(Bytes::FromInt(-2) + Bytes::FromInt(11)));
    EXPECT_EQ(sessions.back().Receive().has_value(), i < 20);
  }
}

TEST_F(CappedTest, AFloodOfConnectionsLeavesTheStoreItsDescriptors) {
  Start({}, {}, {.descriptors = 400});
  EXPECT_THAT(server->Log(), HasSubstr("ulimit -n"));
  const Client admin(server->rpc, "AdminService");
  ASSERT_EQ(admin.Call("GetOnlineRegion", pb::EmptyMsg()).failure, "");
  std::deque<Socket> flood;
  for (const std::uint16_t port : {server->rpc, server->zookeeper}) {
    for (int i = 0; i < 400; ++i) flood.emplace_back(port);
    EXPECT_FALSE(flood.back().Receive());
  }
  pb::FlushRegionRequest flush;
  *flush.mutable_region() = RegionNamed(region);
  EXPECT_EQ(admin.Call("FlushRegion", flush).failure, "");
}

TEST_F(CappedTest, OpenScannersAreCounted) {
  Start({{"hbase.client.scanner.timeout.period", "600000"}});
  const ThriftClient thrift(*server);
  for (int i = 0; i < 10'000; ++i) {
    ASSERT_EQ(client->Call("Scan", ScanRequest(region, 0)).failure, "");
    std::ignore = thrift.OpenScanner("t");
  }
  EXPECT_THAT(client->Call("Scan", ScanRequest(region, 0)).failure, HasSubstr("max.scanners"));
  EXPECT_THAT([&] { std::ignore = thrift.OpenScanner("t"); },
              ThrowsMessage<std::runtime_error>(HasSubstr("max.scanners")));
  ExpectPeakBelow(150);
}

TEST_F(CappedTest, IdleScannersCannotHoldMoreThanTheMemoryBudget) {
  Start({{"hbase.client.scanner.timeout.period", "600000"}}, {"--memory-budget=32MiB"});
  for (const char* row : {"a", "b"}) Put(row, std::string("value of ") + row);
  const auto fill_a_memstore = [&] {
    for (int i = 0; i < 70; ++i) Put("z", std::string(100'000, 'x'));
  };
  const auto open = [&] {
    return client->Call("Scan", ScanRequest(region, 1)).As<pb::ScanResponse>().scanner_id();
  };
  pb::ScanRequest next;
  next.set_scanner_id(open());
  for (int i = 0; i < 30; ++i) {
    fill_a_memstore();
    open();
  }
  EXPECT_THAT(client->Call("Scan", next).failure, HasSubstr("UnknownScannerException"));

  // Thrift's clients do not know to open another, so theirs carry on.
  const ThriftClient thrift(*server);
  std::vector<std::int32_t> ids;
  for (int i = 0; i < 30; ++i) {
    ids.push_back(thrift.OpenScanner("t"));
    ASSERT_THAT(thrift.ReadScanner(ids.back(), 1), HasSubstr("value of a"));
    fill_a_memstore();
  }
  for (const std::int32_t id : ids) EXPECT_THAT(thrift.ReadScanner(id, 1), HasSubstr("value of b"));
  ExpectPeakBelow(90);
}

TEST_F(CappedTest, ClientsThatDoNotReadShareABudget) {
  Start({{"hblite.server.max.unsent.total", std::to_string(64 * kMiB)}});
  Put("a", std::string(8 << 20, 'x'));
  std::deque<Client> deaf;
  for (int i = 0; i < 100; ++i) {
    deaf.emplace_back(server->rpc).Send(Repeated(Request(1, "Get", GetRequest(region, "a")), 2));
    ASSERT_GT(client->Call("Get", GetRequest(region, "a")).message.size(), 8 * kMiB);
  }
  EXPECT_THAT(server->Log(), HasSubstr("hblite.server.max.unsent.total"));
  ExpectPeakBelow(400);
}

TEST_F(CappedTest, ABatchCannotAskForABoundlessReply) {
  Start({{"hbase.server.scanner.max.result.size", std::to_string(10 * kMiB)},
         {"hblite.server.max.unsent.total", std::to_string(40 * kMiB)}});
  Put("a", std::string(kMiB, 'x'));
  pb::MultiRequest multi;
  pb::RegionAction& group = *multi.add_regionaction();
  *group.mutable_region() = RegionNamed(region);
  // Gets that follow an Increment wait for it, and are read together.
  *group.add_action()->mutable_mutation() = IncrementRequest(region, "n", 0).mutation();
  for (int i = 0; i < 5000; ++i) *group.add_action()->mutable_get() = GetRequest(region, "a").get();
  for (const auto& [version, words] :
       {std::pair("2.6.4", "MultiActionResultTooLarge"), {"", "max.unsent.total"}}) {
    const Socket socket(server->rpc);
    socket.Send(Handshake("ClientService", "KeyValueCodec", version) + Request(1, "Multi", multi));
    const auto response = ReceiveAnswer(socket).As<pb::MultiResponse>();
    const auto& entries = response.regionactionresult(0).resultorexception();
    EXPECT_EQ(entries[1].result().cell(0).value().size(), kMiB);
    EXPECT_THAT(entries[5000].exception().value(), HasSubstr(words));
  }
}

TEST_F(CappedTest, ABatchOfAppendsCannotAskForABoundlessReply) {
  Start({{"hbase.server.scanner.max.result.size", std::to_string(10 * kMiB)}});
  Put("a", std::string(kMiB, 'x'));
  pb::MutationProto append = PutRequest(region, "a", "y").mutation();
  append.set_mutate_type(pb::MutationProto::APPEND);
  pb::MultiRequest multi;
  pb::RegionAction& group = *multi.add_regionaction();
  *group.mutable_region() = RegionNamed(region);
  for (int i = 0; i < 5000; ++i) *group.add_action()->mutable_mutation() = append;
  const Socket socket(server->rpc);
  socket.Send(Handshake("ClientService", "KeyValueCodec", "2.6.4") + Request(1, "Multi", multi));
  const auto response = ReceiveAnswer(socket).As<pb::MultiResponse>();
  const auto& entries = response.regionactionresult(0).resultorexception();
  EXPECT_EQ(entries[9].result().cell(0).value().size(), kMiB + 10);
  EXPECT_THAT(entries[10].exception().value(), HasSubstr("MultiActionResultTooLarge"));
  ExpectPeakBelow(200);
}

TEST_F(CappedTest, ClientsThatDripAreCutOff) {
  Start({{"hblite.server.stall.timeout", "1000"}});
  const Socket in_handshake(server->rpc);
  in_handshake.Send(Handshake("").substr(0, 6) + Bytes::FromInt(10'000));
  const Socket in_session(server->zookeeper);
  in_session.Send(Bytes::FromInt(10'000));
  const Client in_call(server->rpc);
  in_call.Send(Bytes::FromInt(kMiB));
  const ThriftClient in_frame(*server);
  in_frame.Send(Bytes::FromInt(kMiB) + ThriftCall("getRow", ""));
  const std::array<const Socket*, 4> drippers = {&in_handshake, &in_session, &in_call, &in_frame};
  EXPECT_TRUE(Eventually([&] {
    for (const Socket* socket : drippers) socket->Send("x");
    const std::string log = server->Log();
    return std::ranges::count(log, '\n') == 4;
  })) << server->Log();
  for (const Socket* socket : drippers) EXPECT_FALSE(socket->Receive());
}

TEST_F(CappedTest, ClientsThatVanishLeaveNothingBehind) {
  Start({{"hbase.client.scanner.timeout.period", "100"}, {"hblite.server.max.scanners", "300"}});
  Put("a", std::string(2 << 20, 'x'));
  const std::string large_put =
      Request(1, "Mutate", PutRequest(region, "b", std::string(kMiB, 'x')));
  for (int i = 0; i < 300; ++i) {
    Client(server->rpc).Send(Request(1, "Scan", ScanRequest(region, 1)));
    Client(server->rpc).Send(large_put.substr(0, large_put.size() - 1));
    Socket(server->zookeeper).Send(Framed(std::string(44, '\0')) + '\0');
    ThriftClient(*server).Send(
        Framed(ThriftCall("getRow", ThriftText(1, "t") + ThriftText(2, "a"))));
    // What calls take while they run is no leak, so only a few may run at once.
    if (i % 5 != 0) continue;
    ASSERT_EQ(client->Call("Get", GetRequest(region, "b")).failure, "");
    ASSERT_TRUE(Eventually([&] { return server->Descriptors("socket:") == sockets_at_rest + 1; }));
  }
  // Abandoned scanners would keep the file that a compaction has replaced.
  pb::FlushRegionRequest flush;
  *flush.mutable_region() = RegionNamed(region);
  pb::CompactRegionRequest compact;
  *compact.mutable_region() = RegionNamed(region);
  compact.set_major(true);
  ASSERT_EQ(Client(server->rpc, "AdminService").Call("FlushRegion", flush).failure, "");
  ASSERT_TRUE(Eventually(
      [&] { return Client(server->rpc).Call("Scan", ScanRequest(region, 1)).failure.empty(); }));
  ASSERT_EQ(Client(server->rpc, "AdminService").Call("CompactRegion", compact).failure, "");
  EXPECT_TRUE(Eventually([&] {
    return std::ranges::count(std::filesystem::directory_iterator(server->home / "data"), ".sst",
                              [](const auto& file) { return file.path().extension(); }) == 1;
  }));
  ExpectPeakBelow(300);
}

// The kernel's timer 2 is that of keep-alive, and it gives the time left in hundredths of a second.
TEST_F(CappedTest, APeerThatIsGoneWithoutAWordIsProbed) {
  Start();
  EXPECT_TRUE(Eventually([&] {
    std::ifstream sockets("/proc/net/tcp");
    for (std::string line; std::getline(sockets, line);) {
      std::istringstream fields(line);
      std::array<std::string, 6> field;
      for (std::string& each : field) fields >> each;
      if (!field[5].starts_with("02:")) continue;
      if (std::stoi(field[1].substr(9), nullptr, 16) != server->rpc) continue;
      return std::stoi(field[5].substr(3), nullptr, 16) <= 60 * 100;
    }
    return false;
  }));
}

TEST_F(CappedTest, NoNameReachesOutsideItsFolder) {
  Start({}, {"--backup-dir=backups"});
  const Client master(server->rpc, "MasterService");
  const auto snapshot = [&](const char* method, const std::string& name, const std::string& table) {
    pb::SnapshotRequest request;
    request.mutable_snapshot()->set_name(name);
    request.mutable_snapshot()->set_table(table);
    return master.Call(method, request).failure;
  };
  const auto create = [&](const std::string& space, const std::string& table,
                          const std::string& family) {
    pb::CreateTableRequest request;
    pb::TableSchema& schema = *request.mutable_table_schema();
    schema.mutable_table_name()->set_namespace_(space);
    schema.mutable_table_name()->set_qualifier(table);
    schema.add_column_families()->set_name(family);
    return master.Call("CreateTable", request).failure;
  };
  const auto backup = [&](const std::string& name) {
    std::string body = R"({"name": ")";
    for (const char c : name) body += c == '\0' ? "\\u0000" : (c == '\\' ? "\\\\" : std::string{c});
    body += "\"}";
    const Socket http(server->http);
    http.Send("POST /backup HTTP/1.1\r\nHost: localhost\r\nContent-Length: " +
              std::to_string(body.size()) + "\r\n\r\n" + body);
    return http.ReceiveBytes(12).value_or("").substr(9);
  };
  ASSERT_EQ(snapshot("Snapshot", "s", "t"), "");
  ASSERT_EQ(backup("good"), "200");
  for (const std::string& name :
       {std::string(".."), std::string("."), std::string("../out"), std::string("x/../../out"),
        std::string("..\\out"), std::string("x\0/../../out", 12),
        (server->root / "out").string()}) {
    SCOPED_TRACE(name);
    pb::NamespaceRequest space;
    space.mutable_namespacedescriptor()->set_name(name);
    for (const std::string& failure :
         {create("default", name, "f"), create(name, "u", "f"), create("default", "u", name),
          master.Call("CreateNamespace", space).failure, snapshot("Snapshot", name, "t"),
          snapshot("RestoreSnapshot", "s", name),
          ThriftClient(*server).Call("createTable", ThriftText(1, name))}) {
      EXPECT_THAT(failure, HasSubstr(" name '"));
    }
    EXPECT_NE(snapshot("DeleteSnapshot", name, "t"), "");
    EXPECT_EQ(backup(name), "400");
  }
  // Even a name that is allowed never becomes a file's.
  ASSERT_EQ(create("default", "plain", "a..b"), "");
  ASSERT_EQ(snapshot("Snapshot", "x..", "t"), "");
  for (const auto& file : std::filesystem::recursive_directory_iterator(server->root)) {
    EXPECT_THAT(file.path().lexically_relative(server->root).string(),
                testing::MatchesRegex("log|a|a/b|a/b/c|a/b/c/backups|a/b/c/(data|backups/good)"
                                      "(/[A-Z]+|/[0-9]+\\.(log|sst))?"));
  }
}

}  // namespace
}  // namespace hblite::test
