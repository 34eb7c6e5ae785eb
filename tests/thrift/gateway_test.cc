// The gateway's own rules, on each dialect: bytes go through an Inbox to a session, with no socket.
// What its calls answer is left to the comparison with HBase, in java/.
#include "server/thrift/gateway.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "hblite/bytes.h"
#include "server/cluster.h"
#include "server/control/traffic.h"
#include "server/net/inbox.h"
#include "server/rpc/regions.h"
#include "server/thrift/Hbase.h"
#include "server/thrift/settings.h"

namespace hblite::server::thrift {
namespace {

using control::FaultKind;
using protocol::TProtocol;
using testing::HasSubstr;
using namespace std::chrono_literals;

constexpr std::array<Dialect, 4> kDialects = {
    {{false, false}, {true, false}, {false, true}, {true, true}}};

std::string Framed(Dialect dialect, std::string_view message) {
  const std::string length = Bytes::FromInt(static_cast<std::int32_t>(message.size()));
  return (dialect.framed ? length : "") + std::string(message);
}

std::string Encode(Dialect dialect, const std::string& method,
                   const std::function<void(TProtocol&)>& write_arguments) {
  const std::unique_ptr<Codec> codec = Codec::For(dialect);
  codec->protocol().writeMessageBegin(method, protocol::T_CALL, 7);
  write_arguments(codec->protocol());
  return Framed(dialect, codec->output().view());
}

// Arguments that are cut short after the header of field `id`, and what `more` writes.
std::string OneField(Dialect dialect, const std::string& method, protocol::TType type,
                     std::int16_t id, const std::function<void(TProtocol&)>& more) {
  return Encode(dialect, method, [&](TProtocol& out) {
    out.writeStructBegin("");
    out.writeFieldBegin("", type, id);
    more(out);
  });
}

class GatewayTest : public testing::TestWithParam<Dialect> {
 protected:
  GatewayTest() {
    store.admin().CreateTable({.name = "t", .families = {{.name = "f"}}});
    Start({});
  }

  void Start(Attributes keys) {
    keys.emplace(kFramedKey, GetParam().framed ? "true" : "false");
    keys.emplace(kCompactKey, GetParam().compact ? "true" : "false");
    session.reset();
    cluster.settings = Settings::From(keys);
    gateway.emplace(cluster, regions, keys);
    Connect();
  }

  void Connect() {
    session = gateway->NewSession();
    inbox.emplace(budget);
    closed = false;
  }

  // Does as the network would with reads of at most `piece` bytes. Returns the replies.
  std::string Send(std::string_view bytes, std::size_t piece = 1 << 16) {
    std::string replies;
    while (!closed) {
      if (const std::optional<net::Message> message = inbox->Next(session->framing())) {
        const net::Reply reply =
            message->refusal
                ? session->Refuse(*message->refusal, message->bytes, message->full_size)
                : session->Handle(message->bytes);
        replies.append(reply.head.view()).append(reply.body.view());
        closed = reply.close;
        continue;
      }
      if (bytes.empty()) break;
      const std::span<char> room = inbox->Room();
      const std::size_t count = bytes.copy(room.data(), std::min(piece, room.size()));
      inbox->Filled(count);
      bytes.remove_prefix(count);
    }
    return replies;
  }

  // Returns the message of a TApplicationException, or else reads `result`. Without one, it
  // returns the message of an IOError too.
  template <typename Result = idl::Hbase_mutateRows_result>
  static std::string Decode(std::string_view reply, Dialect dialect = GetParam(),
                            Result* result = nullptr) {
    const std::unique_ptr<Codec> codec = Codec::For(dialect);
    codec->SetInput(reply.substr(dialect.framed ? 4 : 0));
    std::string name;
    protocol::TMessageType type{};
    std::int32_t sequence = 0;
    codec->protocol().readMessageBegin(name, type, sequence);
    EXPECT_EQ(sequence, 7);
    apache::thrift::TApplicationException failure("");
    if (type == protocol::T_EXCEPTION) {
      failure.read(&codec->protocol());
      return failure.what();
    }
    Result unwanted;
    (result != nullptr ? *result : unwanted).read(&codec->protocol());
    return unwanted.io.message;
  }

  static std::string Request(const std::string& method, const auto& arguments,
                             Dialect dialect = GetParam()) {
    return Encode(dialect, method, [&](TProtocol& out) { arguments.write(&out); });
  }

  template <typename Result>
  Result Call(const std::string& request) {
    Result result;
    EXPECT_EQ(Decode(Send(request), GetParam(), &result), "");
    return result;
  }

  static std::string PutRows(const std::vector<std::string>& rows, const std::string& value = "v",
                             Dialect dialect = GetParam()) {
    idl::Hbase_mutateRows_args arguments;
    arguments.tableName = "t";
    arguments.attributes = {{"note", "x"}};
    for (const std::string& row : rows) {
      idl::BatchMutation& batch = arguments.rowBatches.emplace_back();
      batch.row = row;
      batch.mutations.emplace_back().column = "f:q";
      batch.mutations.back().value = value;
    }
    return Request("mutateRows", arguments, dialect);
  }

  static std::string OpenScanner() {
    idl::Hbase_scannerOpenWithScan_args arguments;
    arguments.tableName = "t";
    arguments.scan.__set_filterString("PageFilter(9)");
    arguments.scan.__set_columns({"f"});
    return Request("scannerOpenWithScan", arguments);
  }

  idl::Hbase_scannerOpenWithScan_result Open() {
    return Call<idl::Hbase_scannerOpenWithScan_result>(OpenScanner());
  }

  idl::Hbase_scannerGetList_result Next(std::int32_t id, std::int32_t rows = 1) {
    idl::Hbase_scannerGetList_args arguments;
    arguments.id = id;
    arguments.nbRows = rows;
    return Call<idl::Hbase_scannerGetList_result>(Request("scannerGetList", arguments));
  }

  [[nodiscard]] std::string Keys() const {
    std::string keys;
    for (const Row& row : store.table("t").Scan()) keys += row.key();
    return keys;
  }

  std::string log;
  std::chrono::milliseconds now{};
  control::Traffic traffic;
  Connection store = Connection::OpenInMemory();
  Cluster cluster{.store = store,
                  .admin = store.admin(),
                  .settings = {},
                  .clock = NewSystemClock(),
                  .log = [this](std::string_view line) { log = line; },
                  .traffic = &traffic,
                  .lease_time = [this] { return now; }};
  rpc::Regions regions{cluster};
  std::optional<Gateway> gateway;
  net::ByteBudget budget{1 << 30};
  std::optional<net::Inbox> inbox;
  std::unique_ptr<net::Session> session;
  bool closed = false;
};

TEST_P(GatewayTest, AnswersAlikeHoweverTheStreamIsCut) {
  const std::string value(100'000, 'v');
  const std::string reply = Send(PutRows({"a"}));
  for (const std::size_t piece : {1, 2, 7, 4096, 1 << 20}) {
    EXPECT_EQ(Send(PutRows({"a", "b"}, value) + PutRows({"c"}), piece), reply + reply);
    EXPECT_EQ(store.table("t").Get(Get("b")).Value("f", "q"), value);
    EXPECT_EQ(budget.left, 1 << 30) << "An idle connection holds a large buffer";
  }
}

TEST_P(GatewayTest, TakesTheOldFormOfBinary) {
  if (GetParam().compact) GTEST_SKIP();
  const std::string old = Bytes::FromInt(13) + "getTableNames\1" + Bytes::FromInt(7) + '\0';
  EXPECT_THAT(Call<idl::Hbase_getTableNames_result>(Framed(GetParam(), old)).success,
              testing::ElementsAre("t"));
}

TEST_P(GatewayTest, RefusesAnotherDialectInThatDialect) {
  for (const Dialect client : kDialects) {
    if (client == GetParam()) continue;
    Connect();
    const std::string reason = Decode(Send(PutRows({"a"}, "v", client), 3), client);
    EXPECT_THAT(reason, HasSubstr("client uses " + client.Name() + ", but the server " +
                                  GetParam().Name()));
    EXPECT_EQ(reason, "org.apache.hadoop.hbase.DoNotRetryIOException: " + log);
    EXPECT_TRUE(closed);
  }
  EXPECT_EQ(Keys(), "");
}

TEST_P(GatewayTest, HangsUpOnWhatIsNotThrift) {
  for (const std::string_view start :
       {"POST / HTTP/1.1", "[1,\"get\",1,0", "\x16\x03\x01\x02\x01"}) {
    Connect();
    log.clear();
    EXPECT_EQ(Send(start).starts_with("HTTP/1.0 400"), start.starts_with("POST"));
    EXPECT_TRUE(closed);
    EXPECT_THAT(log, HasSubstr("not HTTP, TLS"));
  }
}

TEST_P(GatewayTest, RefusesThrift2AndCarriesOn) {
  const std::vector<std::pair<std::string, std::int16_t>> calls = {
      {"put", 2},    {"get", 2},         {"mutateRow", 2},     {"increment", 2},
      {"append", 2}, {"deleteTable", 1}, {"isTableEnabled", 1}};
  for (const auto& [method, field] : calls) {
    const std::string reason =
        Decode(Send(OneField(GetParam(), method, protocol::T_STRUCT, field, [](TProtocol& out) {
          out.writeFieldStop();
          out.writeFieldStop();
        })));
    EXPECT_THAT(reason, testing::AllOf(HasSubstr(method), HasSubstr("not Thrift 2")));
    EXPECT_EQ(log, reason);
  }
  Send(PutRows({"a"}));
  EXPECT_EQ(Keys(), "a");
}

TEST_P(GatewayTest, RefusesALargeRequestFromItsStart) {
  Start({{"hbase.ipc.max.request.size", "1048576"}, {std::string(kMaxFrameKey), "1"}});
  EXPECT_EQ(Decode(Send(PutRows({"a"}, std::string((1 << 20) - 200, 'v')))), "");
  const std::string request = PutRows({"b"}, std::string(1 << 20, 'v'));
  EXPECT_THAT(Decode(Send(request.substr(0, 100))), HasSubstr("over the limit of 1048576"));
  Send(request.substr(100) + PutRows({"c"}));
  EXPECT_EQ(Keys(), GetParam().framed ? "ac" : "a");
}

TEST_P(GatewayTest, RefusesALargeRequestWhenOthersHoldTheRoom) {
  budget.left = 50'000;
  EXPECT_THAT(Decode(Send(PutRows({"a"}, std::string(60'000, 'v')))), HasSubstr("callqueue.size"));
}

TEST_P(GatewayTest, LimitsElementsAndNesting) {
  const auto lists = [&](std::size_t depth, std::uint32_t size) {
    Connect();
    return Decode(
        Send(OneField(GetParam(), "getTableNames", protocol::T_LIST, 9, [&](TProtocol& out) {
          for (std::size_t i = 1; i < depth; ++i) out.writeListBegin(protocol::T_LIST, size);
          out.writeListBegin(protocol::T_BYTE, 0);
          out.writeFieldStop();
        })));
  };
  EXPECT_EQ(lists(kMaxNesting - 1, 1), "");
  EXPECT_THAT(lists(kMaxNesting, 1), HasSubstr("may nest 64 deep"));
  EXPECT_THAT(lists(2, kMaxElements + 1), HasSubstr("2000000 list and map elements"));
  EXPECT_THAT(lists(4, kMaxElements / 2), HasSubstr("2000000 list and map elements"));
}

TEST_P(GatewayTest, OutlivesDamagedRequests) {
  std::mt19937 random(1);
  const std::array requests = {PutRows({"a", "b"}), OpenScanner()};
  int answered = 0;
  int hung_up = 0;
  for (int i = 0; i < 5000; ++i) {
    std::string request = requests.at(i % 2);
    for (auto changes = 1 + random() % 3; changes > 0; --changes) {
      request[random() % request.size()] = static_cast<char>(random() % (random() % 2 ? 16 : 256));
    }
    Connect();
    const bool replied = !Send(request, 1 + random() % 64).empty();
    answered += replied && !closed;
    hung_up += closed;
    // The network cuts off a client that stays silent in the middle of a message.
    ASSERT_TRUE(replied || closed || inbox->is_mid_message()) << Bytes::ToStringBinary(request);
  }
  EXPECT_GT(answered, 500);
  EXPECT_GT(hung_up, 200);
  Connect();
  EXPECT_FALSE(Call<idl::Hbase_mutateRows_result>(PutRows({"a"})).__isset.io);
}

TEST_P(GatewayTest, KeepsAnIdleScannerForTwoLeases) {
  Send(PutRows({"a", "b", "c"}));
  const std::int32_t id = Open().success;
  for (const char* key : {"a", "b"}) {
    now += 2min - 1ms;
    gateway->Expire();
    Connect();
    EXPECT_EQ(Next(id).success.at(0).row, key);
  }
  now += 2min;
  EXPECT_EQ(Next(id).ia.message, "scanner ID is invalid");
}

TEST_P(GatewayTest, BoundsScannersAndReplies) {
  Start({{"hblite.server.max.scanners", "1"}, {"hbase.server.scanner.max.result.size", "1500"}});
  Send(PutRows({"a", "b", "c"}, std::string(1000, 'v')));
  const std::int32_t id = Open().success;
  EXPECT_THAT(Open().io.message, HasSubstr("hblite.server.max.scanners"));
  EXPECT_EQ(Next(id, 100).success.size(), 2);
  EXPECT_EQ(Next(id, 100).success.size(), 1);
  now += 2min;
  gateway->Expire();
  EXPECT_TRUE(Open().__isset.success);

  idl::Hbase_getRows_args many;
  many.tableName = "t";
  many.rows = {"a", "b", "c"};
  EXPECT_THAT(Call<idl::Hbase_getRows_result>(Request("getRows", many)).io.message,
              HasSubstr("max.result.size"));
}

TEST_P(GatewayTest, SyncsWritesUnlessToldNotTo) {
  const auto syncs = [&] {
    const std::uint64_t before = store.admin().GetMetrics().log_syncs;
    for (int i = 0; i < 20; ++i) Send(PutRows({std::to_string(i)}));
    return store.admin().GetMetrics().log_syncs - before;
  };
  EXPECT_GE(syncs(), 20);
  Start({{"hblite.thrift.fsync", "false"}});
  EXPECT_LT(syncs(), 10);
}

TEST_P(GatewayTest, ActsOutFaults) {
  const auto put = [&](FaultKind kind, const std::vector<std::string>& rows) {
    traffic.AddFault({.kind = kind, .calls = {.table = "t"}});
    Connect();
    const std::string reply = Send(PutRows(rows));
    idl::Hbase_mutateRows_result result;
    if (!closed) Decode(reply, GetParam(), &result);
    return closed ? "closed" + reply : result.io.message;
  };
  EXPECT_THAT(put(FaultKind::kTooBusy, {"a"}), HasSubstr("RegionTooBusyException"));
  EXPECT_THAT(put(FaultKind::kRegionMoved, {"b"}), HasSubstr("RegionMovedException"));
  EXPECT_THAT(put(FaultKind::kNotServing, {"c"}), HasSubstr("NotServingRegionException"));
  EXPECT_EQ(put(FaultKind::kDropBefore, {"d"}), "closed");
  EXPECT_EQ(put(FaultKind::kDropAfter, {"e"}), "closed");
  EXPECT_THAT(put(FaultKind::kPartialBatch, {"f", "g", "h"}), HasSubstr("Failed 1 action"));
  EXPECT_EQ(Keys(), "efh");

  const std::int32_t id = Open().success;
  traffic.AddFault({.kind = FaultKind::kScannerExpired});
  EXPECT_TRUE(Next(id).__isset.ia);
  EXPECT_TRUE(Next(id).__isset.ia);
}

TEST_P(GatewayTest, LogsRequests) {
  Send(PutRows({"a", ""}));
  Next(Open().success);
  std::vector<std::string> lines;
  for (const control::LoggedRequest& request : traffic.requests({.table = "t"}).requests) {
    lines.push_back(request.call + " " + request.row + " " + std::to_string(request.actions) +
                    (request.full_scan ? " full " : " ") + request.error);
  }
  EXPECT_THAT(lines, testing::ElementsAre("mutateRows a 2 TApplicationException",
                                          "scannerOpenWithScan  1 full ", "scannerGetList  1 "));
}

INSTANTIATE_TEST_SUITE_P(Thrift, GatewayTest, testing::ValuesIn(kDialects), [](const auto& test) {
  return std::string(test.param.framed ? "Framed" : "Buffered") +
         (test.param.compact ? "Compact" : "Binary");
});

}  // namespace
}  // namespace hblite::server::thrift
