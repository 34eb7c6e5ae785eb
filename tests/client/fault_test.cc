// The client against a server that fails, stalls or lies, and against bad settings.
#include <arpa/inet.h>
#include <gmock/gmock.h>
#include <poll.h>
#include <unistd.h>

#include <atomic>
#include <future>
#include <random>
#include <thread>

#include "client/retry.h"
#include "tests/client/served.h"
#include "tests/engine/printing.h"
#include "wire/cell_block.h"

namespace hblite::test {
namespace {

using namespace std::literals;
using server::control::Fault;
using server::control::Method;
using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;
using enum server::control::FaultKind;

class Faults : public testing::Test {
 protected:
  Faults() {
    served_.store.admin().CreateTable({.name = "t", .families = {{.name = "f"}}}, {Key(10)});
    for (int row = 0; row < 20; ++row) {
      Put put(Key(row), 1);
      for (int i = 0; i < (row % 4 == 0 ? 40 : 2); ++i) put.Add("f", Key(i), "value");
      local_.Put(put);
    }
  }

  Table Open(const std::string& keys = "") {
    return db_.emplace(Connect(served_.url() + "?hbase.client.pause=0&" + keys)).table("t");
  }

  void Add(Method method, Fault fault) const {
    fault.calls.method = method;
    served_.traffic().AddFault(std::move(fault));
  }

  [[nodiscard]] std::size_t Calls(const server::control::Selector& selector) const {
    return served_.traffic().requests(selector).requests.size();
  }

  Served served_{{{"hblite.server.max.scanners", "50"}}};
  const Table local_ = served_.store.table("t");
  std::optional<Connection> db_;
};

TEST_F(Faults, RegionsAreLookedUpOnlyWhenTheyMayHaveMoved) {
  const Table table = Open();
  const auto look_ups = [&](std::optional<Fault> fault) {
    served_.traffic().ClearRequests();
    if (fault) Add(Method::kGet, *fault);
    EXPECT_EQ(table.Get(Get(Key(15))).size(), 2);
    return Calls({.table = "hbase:meta"});
  };
  EXPECT_EQ(look_ups({}), 1);
  EXPECT_EQ(look_ups({}), 0);
  EXPECT_EQ(look_ups(Fault{.kind = kTooBusy, .count = 3}), 0);
  for (const auto kind : {kNotServing, kRegionMoved, kDropBefore, kDropAfter}) {
    EXPECT_EQ(look_ups(Fault{.kind = kind}), 1);
  }
}

TEST_F(Faults, AnInterruptEndsAWaitAndLeavesTheConnectionUsable) {
  bool interrupted = false;
  const Connection db = Connect(served_.url(), {}, [&] { return interrupted; });
  for (const auto kind : {kDelay, kTooBusy}) {
    Add(Method::kGet, {.kind = kind, .count = Fault::kAlways, .delay = 10min});
    interrupted = true;
    EXPECT_THAT([&] { std::ignore = db.table("t").Get(Get(Key(1))); },
                testing::ThrowsMessage<Error>(HasSubstr("Interrupted")));
    interrupted = false;
    served_.traffic().ClearFaults();
    EXPECT_EQ(db.table("t").Get(Get(Key(1))).size(), 2);
  }
}

TEST_F(Faults, ABatchOfAppendsThatOutgrowsAReplyGoesOnInOrder) {
  const Served small(Attributes{{"hbase.server.scanner.max.result.size", "10000"}});
  small.store.admin().CreateTable({.name = "t", .families = {{.name = "f"}}});
  std::vector<Action> actions;
  std::string expected;
  for (char letter = 'a'; letter <= 'z'; ++letter) {
    actions.emplace_back(Append("r").Add("f", "q", std::string(200, letter)));
    expected.append(200, letter);
  }
  actions.emplace_back(Put("r").Add("f", "q", "last"));
  const std::vector<Outcome> outcomes = Connect(small.url()).table("t").Batch(actions);
  EXPECT_EQ(outcomes[25].row.Value("f", "q"), expected);
  EXPECT_EQ(small.store.table("t").Get(Get("r")).Value("f", "q"), "last");
  EXPECT_GT(small.traffic().requests({.method = Method::kMulti}).requests.size(), 4);
}

TEST_F(Faults, RetriesBackOffAndEnd) {
  Add(Method::kGet, {.kind = kTooBusy, .count = Fault::kAlways});
  const Table table = Open("hbase.client.retries.number=3&hbase.client.pause=10");
  const auto start = client::Now();
  EXPECT_THAT(ErrorOf([&] { std::ignore = table.Get(Get("a")); }),
              AllOf(StartsWith("RegionTooBusy"), HasSubstr("tried 4 times")));
  EXPECT_GE(client::Now() - start, 60ms);
  EXPECT_EQ(Calls({.method = Method::kGet}), 4);
}

TEST_F(Faults, ALostReplyAppliesNothingTwice) {
  const Table table = Open();
  const Increment add = Increment("a").Add("f", "n", 1);
  for (const Method method : {Method::kIncrement, Method::kMulti, Method::kEndpoint}) {
    Add(method, {.kind = kDropAfter, .count = 2});
  }
  table.Increment(add);
  table
      .Batch(std::vector<Action>{add, add, RowMutations().Add(add).Add(Put("a").Add("f", "q", ""))})
      .clear();
  table.MutateRows(std::vector<Mutation>{add});
  EXPECT_EQ(Bytes::ToLong(*local_.Get(Get("a")).Value("f", "n")), 5);
  EXPECT_EQ(Calls({.table = "t"}), 9);

  const CheckAndMutate claim{Condition::IfNotExists("b", "f", "q"), {Put("b").Add("f", "q", "v")}};
  Add(Method::kCheckAndMutate, {.kind = kNotServing});
  Add(Method::kCheckAndMutate, {.kind = kDropAfter});
  const auto in_doubt = AllOf(StartsWith("Timeout"), HasSubstr("may or may not have applied"));
  EXPECT_THAT(ErrorOf([&] { table.CheckAndMutate(claim); }), in_doubt);
  EXPECT_TRUE(local_.Exists(Get("b")));
  Add(Method::kMulti, {.kind = kDropAfter});
  EXPECT_THAT(ErrorOf([&] { table.Delete(std::vector{Delete("b").AddColumn("f", "q")}); }),
              in_doubt);
}

TEST_F(Faults, ABatchIsOneRequestAndRetriesOnlyWhatFailed) {
  const Table table = Open();
  std::vector<Action> actions;
  for (const char* row : {"a", "z", "b", "y"}) actions.emplace_back(Append(row).Add("f", "q", "x"));
  Add(Method::kMulti, {.kind = kPartialBatch, .rows = {"z"}});
  for (const Outcome& outcome : table.Batch(actions)) EXPECT_EQ(outcome.row.Value("f", "q"), "x");
  const auto requests = served_.traffic().requests({.method = Method::kMulti}).requests;
  ASSERT_EQ(requests.size(), 2);
  EXPECT_EQ(requests[0].actions, 4);
  EXPECT_EQ(requests[1].actions, 1);

  Add(Method::kMulti, {.kind = kPartialBatch, .rows = {"b"}, .retriable = false});
  const std::vector<Outcome> outcomes = table.Batch(actions);
  EXPECT_EQ(outcomes[2].error.value().code(), ErrorCode::kDoNotRetry);
  EXPECT_EQ(outcomes[3].row.Value("f", "q"), "xx");
}

TEST_F(Faults, AReplyThatFillsUpIsAskedForAgainWithoutUsingUpRetries) {
  const Served small(Attributes{{"hbase.server.scanner.max.result.size", "100"}});
  small.store.admin().CreateTable({.name = "t", .families = {{.name = "f"}}});
  small.store.table("t").Put(Put("a").Add("f", "q", std::string(200, 'v')));
  const Connection db = Connect(small.url() + "?hbase.client.retries.number=0");
  for (const Outcome& outcome : db.table("t").Batch(std::vector<Action>(20, Get("a")))) {
    EXPECT_EQ(outcome.row.size(), 1);
  }
  EXPECT_EQ(small.traffic().requests({.method = Method::kMulti}).requests.size(), 20);
}

TEST_F(Faults, AScanResumesAtAnyRound) {
  const Table table = Open("hbase.client.scanner.max.result.size=700");
  const auto results = [](const Table& from, const Scan& scan) {
    std::string text;
    for (const Row& row : from.Scan(scan)) text += Print(row.cells()) + "--\n";
    return text;
  };
  for (const Scan& scan : {Scan(), Scan().Reversed(), Scan().WithBatch(7), Scan().WithLimit(13),
                           Scan().WithBatch(5).WithLimit(13).Reversed()}) {
    for (const auto kind : {kScannerExpired, kNotServing, kTooBusy, kDropAfter}) {
      for (int round = 0; round < 6; ++round) {
        served_.server.controls()->endpoints.Stop();  // Frees the scanners that were given up.
        served_.server.controls()->endpoints.Start();
        served_.traffic().ClearFaults();
        Add(Method::kNext, {.kind = kind, .count = 2, .skip = round});
        ASSERT_EQ(results(table, scan), results(local_, scan)) << round;
        ASSERT_GT(served_.traffic().faults().at(0).fired, 0);
      }
    }
  }
}

TEST_F(Faults, AScanOutlastsItsLeaseAndLeavesNoScannerOpen) {
  const Table table =
      Open("hbase.client.scanner.max.result.size=100&hbase.client.retries.number=1");
  for (int i = 0; i < 120; ++i) {
    Scanner abandoned = table.Scan();
    for (int row = 0; row < i % 3; ++row) ASSERT_NE(abandoned.Next(), nullptr);
  }
  int rows = 0;
  for (const Row& row : table.Scan()) {
    EXPECT_EQ(Print(row.cells()), Print(local_.Get(Get(Key(rows++))).cells()));
    if (rows == 3) served_.server.controls()->store.AdvanceClock(3'600'000);
  }
  EXPECT_EQ(rows, 20);
}

TEST_F(Faults, HeartbeatsCarryAScanThatFindsNothingForLong) {
  // For the server, each round runs out of time at once.
  struct Racing : Clock {
    std::int64_t WallMillis() override { return 1000; }
    std::chrono::nanoseconds Monotonic() override { return std::chrono::minutes(++readings); }
    void Sleep(std::chrono::nanoseconds /*duration*/) override {}
    bool IsFrozen() override { return true; }
    std::atomic<int> readings = 0;
  };
  const Served slow({}, std::make_shared<Racing>());
  slow.store.admin().CreateTable({.name = "t", .families = {{.name = "f"}}});
  for (int i = 0; i < 200; ++i) slow.store.table("t").Put(Put(Key(i), 1).Add("f", "q", Key(i)));
  const Scan rare = Scan().WithFilter(ValueFilter(CompareOp::kEqual, Key(199)));
  const Connection db = Connect(slow.url() + "?hbase.client.retries.number=0");
  EXPECT_EQ(Print(db.table("t"), rare), "r0000199 f:q ts=1 r0000199\n");
  EXPECT_GT(slow.traffic().requests({.method = Method::kNext}).requests.size(), 5);
}

TEST_F(Faults, ARowThatIsTooBigIsRefusedUnlessItIsStreamed) {
  const Table table = Open("hbase.client.scanner.max.result.size=100&hbase.table.max.rowsize=500");
  EXPECT_THAT(ErrorOf([&] { Print(table); }), StartsWith("RowTooBig"));
  EXPECT_EQ(Print(table, Scan().WithBatch(4)), Print(local_));
  EXPECT_THAT(ErrorOf([&] { Print(Open("hblite.client.max.reply.size=1500")); }),
              HasSubstr("hblite.client.max.reply.size"));
}

TEST_F(Faults, TimeoutsAndCloseEndACallThatHangs) {
  Open();
  Add(Method::kGet, {.kind = kDelay, .count = Fault::kAlways, .delay = 600s});
  const auto get = [](const Table& table) {
    return ErrorOf([&] { std::ignore = table.Get(Get("a")); });
  };
  EXPECT_THAT(get(Open("hbase.rpc.timeout=700&hbase.client.retries.number=0")),
              AllOf(StartsWith("Timeout"), HasSubstr("hbase.rpc.timeout")));
  EXPECT_THAT(get(Open("hbase.client.operation.timeout=700")),
              AllOf(StartsWith("Timeout"), HasSubstr("hbase.client.operation.timeout")));

  served_.traffic().ClearRequests();
  auto hanging = std::async(std::launch::async, get, Open("hbase.rpc.timeout=0"));
  while (Calls({.method = Method::kGet}) == 0) std::this_thread::sleep_for(1ms);
  db_->Close();
  EXPECT_THAT(hanging.get(), StartsWith("Closed"));
}

TEST_F(Faults, ARestartIsRiddenOut) {
  const Table table = Open("hbase.client.pause=20");
  const CheckAndMutate claim{Condition::IfNotExists("b", "f", "q"), {Put("b").Add("f", "q", "v")}};
  table.Put(Put("a").Add("f", "q", "v"));
  served_.server.controls()->endpoints.Stop();
  std::this_thread::sleep_for(5ms);
  auto waiting = std::async(std::launch::async, [&] { return table.CheckAndMutate(claim); });
  std::this_thread::sleep_for(50ms);
  served_.server.controls()->endpoints.Start();
  EXPECT_TRUE(waiting.get().processed);
}

TEST_F(Faults, WhatNeedsAnEmbeddedStoreIsRefusedByName) {
  struct Own : SingleColumnValueFilter {
    Own() : SingleColumnValueFilter("f", "q", CompareOp::kEqual, "v") {}
    [[nodiscard]] std::unique_ptr<Filter> Clone() const override { return std::make_unique<Own>(); }
  };
  const Table table = Open();
  const Admin admin = db_->admin();
  const std::map<std::string, std::function<void()>> calls = {
      {"Controls", [&] { const Controls controls(*db_); }},
      {"Backup", [&] { admin.Backup("unused"); }},
      {"GetMetrics", [&] { std::ignore = admin.GetMetrics(); }},
      {"GetRegionMetrics", [&] { std::ignore = admin.GetRegionMetrics("t"); }},
      {"FindRegionMetrics", [&] { std::ignore = admin.FindRegionMetrics(1); }},
      {"CatalogVersion", [&] { std::ignore = admin.CatalogVersion(); }},
      {"kCompaction", [&] { std::ignore = admin.IsOn(Switch::kCompaction); }},
      {"ScanRegion", [&] { std::ignore = table.ScanRegion(1, {}); }},
      {"Filter subclass", [&] { Print(table, Scan().WithFilter(AnyOf(Own()))); }},
      {"disk budget", [&] { Connect(served_.url(), {.disk_budget_bytes = 1 << 20}); }},
      {"tls", [&] { Open("hbase.client.netty.tls.enabled=true"); }},
  };
  for (const auto& [name, call] : calls) {
    EXPECT_THAT(ErrorOf(call), AllOf(StartsWith("Unsupported"), HasSubstr(name)));
  }
  EXPECT_FALSE(db_->is_embedded());
}

TEST(Url, ListsHostsANodeAndKeys) {
  const client::Settings zk("hbase+zk://a,b:1,[::1],[::1]:2/x/y/?hbase.client.pause=%37",
                            {.configuration = {{"hbase.client.pause", "1"}, {"other", "1"}}});
  std::string hosts;
  for (const client::Address& host : zk.hosts) hosts += host.ToString() + " ";
  EXPECT_EQ(hosts, "a:2181 b:1 [::1]:2181 [::1]:2 ");
  EXPECT_EQ(zk.znode_parent, "/x/y");
  EXPECT_EQ(zk.pause, 7ms);
  EXPECT_EQ(client::Settings("hbase+zk://a/", {}).znode_parent, "/hbase");
  EXPECT_EQ(client::Settings("hbase+rpc://a", {}).hosts.at(0).port, 16020);
  for (const char* url :
       {"", "data/", "http://a", "hbase+zk://", "hbase+zk://a:", "hbase+zk://a:65536",
        "hbase+zk://:1", "hbase+zk://ann@a", "hbase+rpc://a/hbase", "hbase+zk://a?typo=1",
        "hbase+zk://a/%4", "hbase+zk://a?hbase.security.authentication=kerberos"}) {
    EXPECT_EQ(CodeOf([&] { client::Settings(url, {}); }), ErrorCode::kIllegalArgument) << url;
  }
}

TEST(Url, AnyHostThatAnswersWillDo) {
  const Served up(Attributes{{"zookeeper.znode.parent", "/other"}});
  const Served down;
  down.server.controls()->endpoints.Stop();
  const std::string both = fmt::format("{},127.0.0.1:{}", down.url(), up.server.rpc_port());
  EXPECT_TRUE(Connect(both).admin().ListTables().empty());
  EXPECT_TRUE(Connect(up.zookeeper_url() + "/other").admin().ListTables().empty());
  const auto error = [](const std::string& url) {
    return ErrorOf([&] { Connect(url, {.configuration = {{"hbase.client.pause", "0"}}}); });
  };
  EXPECT_THAT(error(down.url()), AllOf(StartsWith("Timeout"), HasSubstr("Connection refused")));
  EXPECT_THAT(error(up.zookeeper_url()), HasSubstr("has no node /hbase/meta-region-server"));
}

TEST(Replies, ExceptionsAndTagsOfARealClusterAreUnderstood) {
  const auto error = [](std::string_view java_class, std::string_view trace) {
    return ErrorOf([&] { client::ThrowJava(java_class, trace, true); });
  };
  EXPECT_EQ(error("java.io.IOException",
                  "java.io.IOException: bad \x1B\n\tat X\nCaused by: "
                  "java.lang.IllegalArgumentException: bad"),
            "IllegalArgument: IOException: bad \\x1B");
  EXPECT_THAT(error("org.apache.hadoop.hbase.security.AccessDeniedException", ""),
              StartsWith("AccessDenied"));
  wire::TagTypes others;
  EXPECT_EQ(wire::TtlOfTags("\0\2\5x"s + wire::TagsOfTtl(7), &others), 7);
  EXPECT_EQ(others, 1 << 5);
}

// Stands between client and server, and damages replies while it is armed. It never changes an
// address, so the client dials nothing else.
class Mangler {
 public:
  explicit Mangler(std::uint16_t server_port) : server_(Loopback(server_port)) {
    sockaddr_in own = Loopback(0);
    socklen_t size = sizeof own;
    EXPECT_EQ(bind(listener_, reinterpret_cast<sockaddr*>(&own), size), 0);
    listen(listener_, 64);
    getsockname(listener_, reinterpret_cast<sockaddr*>(&own), &size);
    address = fmt::format("127.0.0.1:{}", ntohs(own.sin_port));
    acceptor_ = std::thread([this] {
      std::vector<std::future<void>> relays;
      for (int fd = 0; (fd = accept(listener_, nullptr, nullptr)) >= 0;) {
        std::erase_if(relays,
                      [](auto& relay) { return relay.wait_for(0s) == std::future_status::ready; });
        relays.push_back(std::async(std::launch::async, [this, fd] { Relay(fd); }));
      }
    });
  }
  Mangler(const Mangler&) = delete;
  Mangler& operator=(const Mangler&) = delete;

  ~Mangler() {
    shutdown(listener_, SHUT_RDWR);
    acceptor_.join();
    close(listener_);
  }

  std::string address;
  std::atomic<bool> armed = false;

 private:
  static sockaddr_in Loopback(std::uint16_t port) {
    return {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
  }

  void Relay(int client) {
    const int server = socket(AF_INET, SOCK_STREAM, 0);
    bool open = connect(server, reinterpret_cast<const sockaddr*>(&server_), sizeof server_) == 0;
    std::string bytes;
    for (std::array ends = {pollfd{client, POLLIN, 0}, pollfd{server, POLLIN, 0}}; open;) {
      poll(ends.data(), ends.size(), -1);
      if (ends[0].revents != 0) {
        bytes.resize(1 << 16);
        const ssize_t size = recv(client, bytes.data(), bytes.size(), 0);
        open = size > 0 && send(server, bytes.data(), size, MSG_NOSIGNAL) == size;
      } else if (bytes.resize(4); (open = recv(server, bytes.data(), 4, MSG_WAITALL) == 4)) {
        bytes.resize(4 + Bytes::ToInt(bytes));
        recv(server, &bytes[4], bytes.size() - 4, MSG_WAITALL);
        open = !armed || Mangle(bytes);
        send(client, bytes.data(), bytes.size(), MSG_NOSIGNAL);
      }
    }
    close(server);
    close(client);
  }

  // Returns whether the frame is still whole.
  bool Mangle(std::string& frame) {
    std::mt19937 random(++seed_);
    const auto scribble = [&](std::size_t from, std::size_t size) {
      constexpr std::array<char, 5> kEdges = {0, 1, 0x7F, '\x80', '\xFF'};
      frame[from + random() % size] =
          random() % 2 == 0 ? kEdges.at(random() % 5) : static_cast<char>(random());
    };
    const int how = static_cast<int>(random() % 12);
    if (how < 5) return true;
    if (how == 5) frame.resize(random() % frame.size());
    if (frame.find("127.0.0.1") != std::string::npos) {
      if (const std::size_t at = frame.find("PBUF"); at != std::string::npos && how != 5) {
        scribble(at, 28);
      }
    } else if (how == 6) {
      scribble(0, 4);
    } else if (how > 6) {
      if (how == 7) frame.erase(4 + random() % (frame.size() - 4), 1 + random() % 30);
      for (int i = 7; i < how; i += 2)
        scribble(4, std::min<std::size_t>(frame.size() - 4, 8 << i % 4 * 3));
      frame.replace(0, 4, Bytes::FromInt(static_cast<int>(frame.size() - 4)));
    }
    return how != 5 && how != 6;
  }

  const sockaddr_in server_;
  const int listener_ = socket(AF_INET, SOCK_STREAM, 0);
  std::atomic<unsigned> seed_ = 0;
  std::thread acceptor_;
};

TEST(Replies, ADamagedOneGivesAnErrorAndNothingWorse) {
  const Served served;
  served.store.admin().CreateTable({.name = "t", .families = {{.name = "f"}}}, {Key(3)});
  for (int i = 0; i < 30; ++i) {
    served.store.table("t").Put(Put(Key(i % 6)).Add("f", Key(i), "v").WithTtl(3'600'000));
  }
  Mangler mangler(served.server.rpc_port());
  served.server.controls()->endpoints.Advertise(mangler.address);
  const std::string url = "hbase+rpc://" + mangler.address +
                          "?hbase.client.pause=0&hbase.client.retries.number=2&"
                          "hbase.client.scanner.max.result.size=300";
  const Increment add = Increment("z").Add("f", "n", 1);
  const std::vector<std::function<void(const Connection&, const Table&)>> calls = {
      [&](auto&, auto& table) { Print(table.Get(Get(Key(1))).cells()); },
      [&](auto&, auto& table) { Print(table); },
      [&](auto&, auto& table) { Print(table, Scan().Reversed().WithBatch(2).WithLimit(4)); },
      [&](auto&, auto& table) { Print(table.Increment(add).cells()); },
      [&](auto&, auto& table) { table.MutateRows(std::vector<Mutation>{add}); },
      [&](auto&, auto& table) {
        for (const Outcome& outcome : table.Batch(std::vector<Action>{
                 Get(Key(1)), add, RowMutations().Add(add), Put("a").Add("nope", "", "")})) {
          Print(outcome.row.cells());
        }
      },
      [&](auto& db, auto&) { std::ignore = db.admin().DescribeTable("t"); },
      [&](auto& db, auto&) { std::ignore = db.admin().GetRegions("t"); },
      [&](auto& db, auto&) { db.admin().Flush("t"); },
  };
  std::map<std::optional<ErrorCode>, int> ends;
  for (int session = 0; session < 100; ++session) {
    mangler.armed = false;
    const Connection db = Connect(url);
    mangler.armed = true;
    for (int i = 0; i < 3; ++i) {
      for (const auto& call : calls) ++ends[CodeOf([&] { call(db, db.table("t")); })];
    }
  }
  EXPECT_GT(ends[std::nullopt], 200);
  EXPECT_GT(ends[ErrorCode::kIo], 200);
  mangler.armed = false;
  EXPECT_EQ(Print(Connect(url).table("t")), Print(served.store.table("t")));
}

}  // namespace
}  // namespace hblite::test
