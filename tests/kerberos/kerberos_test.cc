// What no ordinary client would send to a server with a keytab. Runs in the KDC's folder.
#include <gmock/gmock.h>

#include <random>
#include <set>

#include "hblite/bytes.h"
#include "sasl/exchange.h"
#include "tests/server/client.h"
#include "wire/field_reader.h"

namespace hblite::test {
namespace {

using namespace std::string_literals;
using ::testing::HasSubstr;
using ::testing::Not;

Attributes Keys(const std::string& protection, Attributes more = {}) {
  more.insert(
      {{"hbase.regionserver.keytab.file", "hbase.keytab"}, {"hbase.rpc.protection", protection}});
  return more;
}

std::unique_ptr<sasl::Exchange> Alice(const std::string& protection,
                                      const std::string& server = "hbase/localhost") {
  return sasl::Initiate({.keytab = "alice.keytab"}, server, sasl::ParseProtections(protection));
}

std::string Header() { return Handshake("ClientService").substr(6); }

// Reads until the server hangs up, whatever it says.
void AwaitClose(const Socket& socket) {
  while (socket.Receive()) continue;
}

class SecureClient : public Socket {
 public:
  // Stops short of the connection's header.
  SecureClient(const Served& served, std::unique_ptr<sasl::Exchange> exchange)
      : Socket(served.server->rpc_port()), exchange_(std::move(exchange)) {
    Record("HBas\0Q"s + Framed(*exchange_->Step("")));
    while (!exchange_->done()) {
      // A status of 0 reads as an empty message.
      if (Receive() != "") throw std::runtime_error("Refused");
      Record(Framed(*exchange_->Step(Receive().value())));
    }
  }

  [[nodiscard]] std::string Wrapped(std::string_view bytes) const {
    if (!exchange_->wraps()) return std::string(bytes);
    wire::Buffer frames;
    exchange_->Wrap(bytes, frames);
    return std::string(frames.view());
  }

  void Say(std::string_view bytes) { Record(Wrapped(bytes)); }

  // Its message is all that follows the header.
  Answer Hear() {
    while (plain_.size() < 4 || plain_.size() < 4 + Length()) {
      const std::optional<std::string> frame = Receive();
      if (!frame) return {.failure = "hung up"};
      heard += *frame;
      plain_ += exchange_->wraps() ? exchange_->Unwrap(*frame) : Framed(*frame);
    }
    const std::string reply = plain_.substr(4, Length());
    plain_.erase(0, 4 + reply.size());
    wire::FieldReader fields(reply, "The reply");
    pb::ResponseHeader header;
    EXPECT_TRUE(header.ParseFromString(std::string(fields.Delimited())));
    return {header.call_id(), header.exception().stack_trace(), std::string(fields.rest())};
  }

  std::string said;  // As they were on the wire.
  std::string heard;

 private:
  void Record(const std::string& bytes) {
    said += bytes;
    Send(bytes);
  }
  [[nodiscard]] std::size_t Length() const { return Bytes::ToInt(plain_.substr(0, 4)); }

  std::unique_ptr<sasl::Exchange> exchange_;
  std::string plain_;
};

class AtEachLevel : public ::testing::TestWithParam<std::string> {
 protected:
  Served served_{Keys(GetParam(), {{"hbase.ipc.max.request.size", "4000000"}})};
  SecureClient client_{served_, Alice(GetParam())};
};
class WhenWrapped : public AtEachLevel {};

INSTANTIATE_TEST_SUITE_P(, AtEachLevel,
                         ::testing::Values("authentication", "integrity", "privacy"));
INSTANTIATE_TEST_SUITE_P(, WhenWrapped, ::testing::Values("integrity", "privacy"));

TEST_P(AtEachLevel, OnlyPrivacyHidesTheData) {
  client_.Say(Header() + Request(1, "Mutate", served_.Put("r", "a secret")));
  EXPECT_EQ(client_.Hear().failure, "");
  client_.Say(Request(2, "Get", served_.Get("r")));
  EXPECT_THAT(client_.Hear().message, HasSubstr("a secret"));
  EXPECT_EQ(client_.said.find("a secret") == std::string::npos, GetParam() == "privacy");
  EXPECT_EQ(client_.heard.find("a secret") == std::string::npos, GetParam() == "privacy");
}

TEST_P(AtEachLevel, FramesMayEndAnywhere) {
  std::mt19937 random(1);
  std::string stream = Header();
  constexpr int kCalls = 200;
  for (int id = 0; id < kCalls; ++id) {
    const std::string value(random() % (id % 20 == 0 ? 200'000 : 100), 'v');
    served_.table.Put(Put("old" + std::to_string(id)).Add("f", "", value));
    pb::GetRequest get = served_.Get("old" + std::to_string(id));
    *get.mutable_region() = served_.Region(1);
    stream +=
        id % 3 == 0 ? Request(id, "Mutate", served_.Put("a", value)) : Request(id, "Get", get);
  }
  for (std::size_t at = 0, size = 0; at < stream.size(); at += size) {
    size = 1 + random() % (1 << random() % 18);
    client_.Say(stream.substr(at, size));
  }
  std::set<std::uint32_t> answered;
  for (int i = 0; i < kCalls; ++i) {
    const Answer answer = client_.Hear();
    ASSERT_EQ(answer.failure, "");
    answered.insert(answer.id);
  }
  EXPECT_EQ(answered.size(), kCalls);
}

TEST_P(AtEachLevel, ACallThatWaitsHoldsUpNoOther) {
  served_.syncs.Shut();
  client_.Say(Header() + Request(1, "Mutate", served_.Put("a", "v")));
  served_.syncs.AwaitArrival();
  client_.Say(Request(2, "Get", served_.Get("b")));
  EXPECT_EQ(client_.Hear().id, 2);
  served_.syncs.Open();
  EXPECT_EQ(client_.Hear().id, 1);
}

TEST_P(AtEachLevel, ARequestOverTheLimitFailsAlone) {
  client_.Say(Header() + Request(1, "Mutate", served_.Put("a", std::string(4'100'000, 'v'))));
  EXPECT_THAT(client_.Hear().failure, HasSubstr("RequestTooBigException"));
  client_.Say(Request(2, "Get", served_.Get("a")));
  EXPECT_EQ(client_.Hear().failure, "");
}

TEST_P(AtEachLevel, ARecordedConnectionCannotBePlayedAgain) {
  client_.Say(Header() + Request(1, "Mutate", served_.Put("a", "old")));
  EXPECT_EQ(client_.Hear().failure, "");
  served_.table.Delete(Delete("a"));
  const Socket again(served_.server->rpc_port());
  again.Send(client_.said);
  AwaitClose(again);
  EXPECT_THAT(served_.Log(), HasSubstr("replay"));
  EXPECT_TRUE(served_.table.Get(Get("a")).empty());
}

TEST_P(WhenWrapped, EveryAlteredByteOfAFrameIsCaught) {
  const std::string put = Request(1, "Mutate", served_.Put("a", "v"));
  for (std::size_t at = 4, size = 5; at < size; ++at) {
    SecureClient client(served_, Alice(GetParam()));
    client.Say(Header());
    std::string frame = client.Wrapped(put);
    size = frame.size();
    frame[at] ^= 1;
    client.Send(frame);
    ASSERT_EQ(client.Hear().failure, "hung up") << at;
  }
  EXPECT_THAT(served_.Log(), HasSubstr("A SASL frame was altered"));
  EXPECT_TRUE(served_.table.Get(Get("a")).empty());
}

TEST_P(WhenWrapped, AFrameCannotBeRepeated) {
  client_.Say(Header());
  const std::string frame = client_.Wrapped(Request(1, "Get", served_.Get("a")));
  client_.Send(frame + frame);
  EXPECT_EQ(client_.Hear().failure, "");
  EXPECT_EQ(client_.Hear().failure, "hung up");
}

TEST_P(WhenWrapped, AFrameCannotBeLeftOut) {
  client_.Say(Header());
  std::ignore = client_.Wrapped(Request(1, "Get", served_.Get("a")));
  client_.Say(Request(2, "Get", served_.Get("a")));
  EXPECT_EQ(client_.Hear().failure, "hung up");
}

TEST_P(WhenWrapped, APlainCallIsNotServed) {
  client_.Say(Header());
  client_.Send(Request(1, "Get", served_.Get("a")));
  EXPECT_EQ(client_.Hear().failure, "hung up");
}

TEST_P(WhenWrapped, AFrameOverTheLimitIsRefusedUnread) {
  client_.Say(Header());
  client_.Send(Bytes::FromInt(1 << 30));
  EXPECT_THAT(client_.Hear().failure, HasSubstr("see hbase.ipc.max.request.size"));
  EXPECT_EQ(client_.Hear().failure, "hung up");
}

TEST(KerberosTest, RefusesWhatComesInPlaceOfATicket) {
  Served served(Keys("authentication"));
  const std::string put = Header() + Request(1, "Mutate", served.Put("a", "v"));
  const std::string ticket = Framed(*Alice("authentication")->Step(""));
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"HBas\0P"s + put, "Authentication is required"},
      {"HBas\0P"s + Framed("") + put, "Authentication is required"},
      {"HBas\0R"s + Framed("") + put, "Delegation tokens are not supported"},
      {"HBas\0Q"s + put, "The Kerberos ticket is not accepted"},
      {"HBas\0Q"s + Framed("") + put, "holds no Kerberos ticket"},
      {"HBas\0Q"s + ticket + put, "The second SASL message must be empty"},
      {"HBas\0Q"s + Bytes::FromInt(65'537), "65537 bytes is over the limit of 65536"},
      {"SecuriSecuri", "but got 'Securi'"}};
  for (const auto& [bytes, words] : cases) {
    const std::size_t logged = served.Log().size();
    const Socket socket(served.server->rpc_port());
    socket.Send(bytes);
    AwaitClose(socket);
    EXPECT_THAT(served.Log().substr(logged), HasSubstr(words));
  }
  EXPECT_TRUE(served.table.Get(Get("a")).empty());
}

TEST(KerberosTest, CutsOffAClientThatDoesNotLogIn) {
  Served served(Keys("authentication", {{"hblite.server.stall.timeout", "100"}}));
  const Socket socket(served.server->rpc_port());
  socket.Send("HBas\0Q"s);
  EXPECT_FALSE(socket.Receive());
}

TEST(KerberosTest, NoMutatedTicketHarmsTheServer) {
  Served served(Keys("privacy"));
  std::mt19937 random(1);
  for (int round = 0; round < 300; ++round) {
    std::string ticket = *Alice("privacy")->Step("");
    const std::size_t at = random() % ticket.size();
    ticket.replace(at, random() % 3, random() % 3, static_cast<char>(random()));
    const Socket socket(served.server->rpc_port());
    socket.Send("HBas\0Q"s + Framed(ticket) + Framed("") + Framed("\1\0\0\0"s) + Header());
    AwaitClose(socket);
  }
  SecureClient client(served, Alice("privacy"));
  client.Say(Header() + Request(1, "Get", served.Get("a")));
  EXPECT_EQ(client.Hear().failure, "");
}

// The offer is signed, so only a client that holds the session's key can choose outside it.
TEST(KerberosTest, TheServerHoldsAClientToItsOffer) {
  const auto choose = [](const std::string& terms) {
    const auto server = sasl::Accept({{.keytab = "hbase.keytab"}},
                                     {sasl::Protection::kPrivacy, sasl::Protection::kIntegrity});
    const auto client = Alice("integrity");
    std::string token = *client->Step("");
    while (!client->done()) token = *client->Step(*server->Step(token));
    // The honest choice is thrown away, but frames are numbered, so it must be unwrapped.
    server->Unwrap(token);
    wire::Buffer frame;
    client->Wrap(terms, frame);
    try {
      server->Step(frame.view().substr(4));
      return server->client();
    } catch (const Error& error) {
      return std::string(error.what());
    }
  };
  EXPECT_EQ(choose("\2\1\0\0"s), "alice@HBLITE.TEST");
  EXPECT_EQ(choose("\4\1\0\0alice@HBLITE.TEST"s), "alice@HBLITE.TEST");
  EXPECT_THAT(choose("\1\0\0\0"s), HasSubstr("a protection other than privacy,integrity"));
  EXPECT_THAT(choose("\6\1\0\0"s), HasSubstr("a protection other than"));
  EXPECT_THAT(choose("\2\1\0\0bob"s), HasSubstr("may not act as bob"));
  EXPECT_THAT(choose("\2\0\0\1"s), HasSubstr("cannot fit in 1 bytes"));
  EXPECT_THAT(choose("\2"), HasSubstr("cut short"));
}

TEST(KerberosTest, TakesTicketsOnlyForItsOwnPrincipals) {
  Served served(Keys("privacy"));
  EXPECT_THROW(SecureClient(served, Alice("privacy", "master/localhost")), std::runtime_error);
  const Served both(Keys("privacy", {{"hbase.master.keytab.file", "master.keytab"}}));
  EXPECT_NO_THROW(SecureClient(both, Alice("privacy", "master/localhost")));
  EXPECT_NO_THROW(SecureClient(both, Alice("privacy", "hbase/localhost")));
}

TEST(KerberosTest, ZooKeeperListsNoTables) {
  const auto list = [](const Served& served) {
    const Socket socket(served.server->zookeeper_port());
    socket.Send(Framed(std::string(24, '\0') + Framed(std::string(16, '\0'))));
    socket.Send(Framed(Bytes::FromInt(1) + Bytes::FromInt(8) + Framed("/hbase/table") + '\0'));
    std::ignore = socket.Receive();
    return socket.Receive().value();
  };
  EXPECT_THAT(list(Served()), HasSubstr(Framed("t")));
  EXPECT_THAT(list(Served(Keys("privacy"))), Not(HasSubstr(Framed("t"))));
}

}  // namespace
}  // namespace hblite::test
