// The feed through a server: that it equals the embedded one, and how it breaks off.
#include <gmock/gmock.h>

#include <random>
#include <sstream>
#include <thread>

#include "cli/shell/interpreter.h"
#include "client/retry.h"
#include "hblite/arrow.h"
#include "tests/client/served.h"
#include "tests/engine/printing.h"

namespace hblite::test {
namespace {

using namespace std::literals;
using server::control::FaultKind;
using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;
using Lines = std::vector<std::string>;

constexpr auto kSmallRounds = "hbase.client.scanner.max.result.size=300";

std::string Show(const TableDescriptor& table) {
  std::string text = table.name;
  for (const FamilyDescriptor& family : table.families) {
    text += fmt::format(" {}/{}/{}", family.name, family.max_versions, family.ttl_seconds);
  }
  return text;
}

std::string Show(const Change& change) {
  std::string text = fmt::format("{} {} {}-{} {} ", static_cast<int>(change.kind), change.sequence,
                                 change.row, change.end_row, Show(change.schema));
  for (const Cell& cell : change.cells) text += fmt::format("ttl={} ", cell.ttl_ms);
  return text + Print(change.cells.cells(), /*raw=*/true);
}

Lines Drain(ChangeStream stream) {
  const StreamHeader& header = stream.header();
  Lines lines = {fmt::format("{} {} {}", header.position.sequence, header.is_whole_table,
                             header.table ? Show(*header.table) : "dropped")};
  while (const Change* change = stream.Next()) lines.push_back(Show(*change));
  EXPECT_EQ(stream.Next(), nullptr);
  return lines;
}

void Fill(const Connection& store, const std::string& table) {
  store.admin().CreateTable({.name = table, .families = {{.name = "f"}}}, {Key(20)});
  for (int row = 0; row < 40; ++row) {
    Put put(Key(row));
    for (int i = 0; i < (row % 8 == 0 ? 40 : 2); ++i) put.Add("f", Key(i), "value");
    store.table(table).Put(put);
  }
}

class ServedFeed : public testing::Test {
 protected:
  ServedFeed() {
    Fill(served_.store, "t");
    local_.Subscribe("s", "t");
  }

  [[nodiscard]] Connection Open(const std::string& keys = kSmallRounds) const {
    return Connect(served_.url() + "?hbase.client.pause=0&" + keys);
  }

  void AddFault(FaultKind kind, std::int64_t skip) const {
    served_.traffic().AddFault(
        {.kind = kind, .calls = {.method = server::control::Method::kAdmin}, .skip = skip});
  }

  Served served_{{{"hblite.server.max.scanners", "2"}}};
  Feed local_{served_.store};
};

TEST_F(ServedFeed, EqualsTheEmbeddedOneWhateverItsRounds) {
  const Admin admin = served_.store.admin();
  const Table table = served_.store.table("t");
  std::mt19937 random(1);
  for (const char* bytes : {"1", "300", "2097152"}) {
    const Connection db = Open("hbase.client.scanner.max.result.size="s + bytes);
    Feed remote(db);
    EXPECT_EQ(Drain(remote.Snapshot("s")), Drain(local_.Snapshot("s")));
    const FeedPosition from = remote.Snapshot("s").header().position;
    const auto compare = [&] {
      for (const auto view :
           {FeedView::kEveryChange, FeedView::kChangedRows, FeedView::kWrittenRows}) {
        EXPECT_EQ(Drain(remote.Read("s", from, view)), Drain(local_.Read("s", from, view)));
      }
    };
    compare();
    for (int i = 0; i < 60; ++i) {
      Put put(Key(static_cast<int>(random() % 50)));
      for (auto n = 1 + random() % 20; n > 0; --n) put.Add("f", std::to_string(n), Key(i));
      put.ttl_ms = i % 2 == 0 ? kNoTtl : 86'400'000;
      i % 3 == 0 ? table.Delete(Delete(Key(static_cast<int>(random() % 50)))) : table.Put(put);
    }
    EXPECT_GT(Drain(remote.Read("s", from, FeedView::kEveryChange)).size(), 60);
    compare();
    admin.ModifyTable({.name = "t", .families = {{.name = "f", .max_versions = 3}, {.name = "g"}}});
    admin.TruncateRegion("t", admin.GetRegions("t").at(0).id);
    compare();
    admin.DisableTable("t");
    admin.DeleteTable("t");
    compare();
    Fill(served_.store, "t");
    compare();
  }
}

TEST_F(ServedFeed, CodesSurviveTheTrip) {
  const Connection db =
      Connect(served_.url(), {.configuration = {{"hbase.client.scanner.max.result.size", "1k"}}});
  Feed remote(db);
  const FeedPosition old = remote.Snapshot("s").header().position;
  served_.store.table("t").Put(Put("a").Add("f", "q", "v"));
  const FeedPosition newer = remote.Read("s", old).header().position;
  remote.Acknowledge("s", newer);
  EXPECT_EQ(remote.subscriptions().at(0).oldest, newer);
  const std::vector<std::function<void(Feed&)>> calls = {
      [&](Feed& feed) { Drain(feed.Read("s", old)); },
      [&](Feed& feed) { Drain(feed.Read("nobody", old)); },
      [&](Feed& feed) { feed.Unsubscribe("nobody"); },
      [&](Feed& feed) { feed.Subscribe("u", "missing"); },
  };
  for (const auto& call : calls) {
    const std::string error = ErrorOf([&] { call(local_); });
    ASSERT_NE(error, "no error");
    EXPECT_THAT(ErrorOf([&] { call(remote); }),
                AllOf(StartsWith(error.substr(0, error.find(':'))),
                      testing::EndsWith(error.substr(error.find(':')))));
  }
  EXPECT_EQ(CodeOf([&] { calls[0](remote); }), ErrorCode::kSnapshotNeeded);
}

TEST_F(ServedFeed, ALostRoundEndsTheStreamAndSkipsNothing) {
  const Lines all = Drain(local_.Snapshot("s"));
  for (const FaultKind kind : {FaultKind::kDropBefore, FaultKind::kDropAfter}) {
    for (int skip = 1; skip < 8; ++skip) {
      const Connection db = Open();
      Feed remote(db);
      std::ignore = remote.subscriptions();  // Finds the master.
      AddFault(kind, skip);
      ChangeStream stream = remote.Snapshot("s");
      const auto read_on = [&, next = 1]() mutable {
        while (const Change* change = stream.Next()) EXPECT_EQ(Show(*change), all.at(next++));
      };
      EXPECT_THAT(ErrorOf(read_on), StartsWith("Timeout: The stream broke off"));
      EXPECT_EQ(CodeOf([&] { stream.Next(); }), ErrorCode::kTimeout);
    }
  }
}

TEST_F(ServedFeed, OnlyWhatIsSafeIsTriedAgain) {
  const Connection db = Open();
  Feed remote(db);
  std::ignore = remote.subscriptions();
  AddFault(FaultKind::kDropAfter, 0);
  EXPECT_EQ(Drain(remote.Snapshot("s")), Drain(local_.Snapshot("s")));
  AddFault(FaultKind::kDropAfter, 0);
  EXPECT_THAT(ErrorOf([&] { remote.Unsubscribe("s"); }), HasSubstr("may or may not have applied"));
  EXPECT_TRUE(local_.subscriptions().empty());
}

TEST_F(ServedFeed, StreamsAreLimitedAndLeased) {
  served_.server.controls()->store.FreezeClock();
  const FeedPosition from = local_.Snapshot("s").header().position;
  for (int i = 0; i < 40; ++i) served_.store.table("t").Put(Put(Key(i)).Add("f", "q", "v"));
  const Connection db = Open("hbase.client.retries.number=0&"s + kSmallRounds);
  Feed remote(db);
  for (int i = 0; i < 5; ++i) remote.Read("s", from).Next();  // Each is closed when dropped.
  ChangeStream first = remote.Read("s", from);
  const ChangeStream second = remote.Read("s", from);
  EXPECT_THAT(ErrorOf([&] { std::ignore = remote.Snapshot("s"); }),
              AllOf(StartsWith("RegionTooBusy"), HasSubstr("2 streams are open")));

  // Nobody asks for the second again. The refused snapshot has not voided `from`.
  served_.server.controls()->store.AdvanceClock(61'000);
  EXPECT_THAT(ErrorOf([&] { Drain(std::move(first)); }), HasSubstr("was idle for too long"));
  const ChangeStream third = remote.Read("s", from);
  while (CodeOf([&] { Drain(remote.Read("s", from)); }) == ErrorCode::kRegionTooBusy) {
    std::this_thread::sleep_for(50ms);
  }
  EXPECT_EQ(Drain(remote.Read("s", from)).size(), 41);
}

TEST_F(ServedFeed, AStreamDoesNotOutliveItsServer) {
  std::optional<server::Server> server(std::in_place, served_.store, server::ServerOptions{});
  const std::uint16_t port = server->rpc_port();
  const Connection db = Connect(fmt::format("hbase+rpc://127.0.0.1:{}?{}", port, kSmallRounds));
  Feed remote(db);
  ChangeStream stream = remote.Snapshot("s");
  server.emplace(served_.store, server::ServerOptions{.rpc_port = port});
  ArrowBuilder builder({.columns = {{"id", ":key"}}});
  EXPECT_EQ(CodeOf([&] { builder.Read(stream); }), ErrorCode::kTimeout);
  // Or the rows that it has taken would come twice.
  ChangeStream again = remote.Snapshot("s");
  EXPECT_EQ(CodeOf([&] { builder.Read(again); }), ErrorCode::kTimeout);
  EXPECT_EQ(Drain(remote.Snapshot("s")).size(), 41);
}

std::string RunShell(const Connection& db, std::string script) {
  std::stringstream out;
  shell::Printer printer(out, true);
  const std::atomic<int> signal = 0;
  shell::Session session = {.db = db, .out = printer, .signal = signal};
  std::optional<std::string> line = std::move(script);
  shell::RunScript(
      "script", [&](bool /*continued*/) { return std::exchange(line, {}); }, session);
  return out.str();
}

TEST_F(ServedFeed, TheShellListsAndEndsSubscriptions) {
  const Connection remote = Open();
  for (const Connection* db : {&std::as_const(served_.store), &remote}) {
    local_.Subscribe("lake", "t");
    const FeedPosition position = local_.Snapshot("lake").header().position;
    local_.Acknowledge("lake", position);
    EXPECT_THAT(RunShell(*db, "list_subscriptions"),
                AllOf(HasSubstr("position=" + position.ToString()), HasSubstr("position=none: "),
                      HasSubstr("table=t, log_bytes="), HasSubstr("2 row(s)")));
    EXPECT_THAT(RunShell(*db, "list_subscriptions 'la.*'"), HasSubstr("1 row(s)"));
    RunShell(*db, "unsubscribe 'lake'");
    EXPECT_EQ(local_.subscriptions().size(), 1);
    EXPECT_THAT(ErrorOf([&] { RunShell(*db, "unsubscribe 'lake'"); }), HasSubstr("lake"));
  }
}

TEST(FeedAtUrl, HBasesRefusalOfACallIsUnderstood) {
  const auto reply = [] {
    client::ThrowJava("org.apache.hadoop.hbase.DoNotRetryIOException",
                      "/127.0.0.1:44413 is unable to read call parameter from client 127.0.0.1; "
                      "java.lang.UnsupportedOperationException: FeedOpen",
                      /*may_retry=*/false);
  };
  EXPECT_EQ(CodeOf(reply), ErrorCode::kUnsupported);
}

// `scripts/test cluster` runs each of these two on its own kind of server.

TEST(FeedAtUrl, HBaseRefusesItByName) {
  if (ClusterUrl().empty()) GTEST_SKIP();
  const Connection db = Connect(ClusterUrl());
  const auto refused = StartsWith("Unsupported: The change feed needs");
  EXPECT_THAT(ErrorOf([&] { Feed(db).Subscribe("s", "t"); }), refused);
  EXPECT_THAT(ErrorOf([&] { std::ignore = Feed(db).Snapshot("s"); }), refused);
}

TEST(FeedAtUrl, OurServerGivesIt) {
  if (ClusterUrl().empty()) GTEST_SKIP();
  const Connection db = Connect(ClusterUrl() + "&" + kSmallRounds);
  const std::string name = FreshName();
  Fill(db, name);
  Feed(db).Subscribe(name, name);
  EXPECT_EQ(Drain(Feed(db).Snapshot(name)).size(), 41);
}

}  // namespace
}  // namespace hblite::test
