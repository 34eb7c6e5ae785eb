// `hblite copy` and the other tools, run as the command.
#include <gmock/gmock.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <thread>

#include "tests/client/served.h"
#include "tests/engine/printing.h"
#include "tests/engine/temp_folder.h"

namespace hblite::test {
namespace {

using namespace std::literals;
using server::control::FaultKind;
using server::control::Method;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

// The command, from its start.
class Process {
 public:
  Process(const std::string& folder, std::vector<std::string> arguments, const std::string& input)
      : output_(folder + "/" + FreshName()) {
    std::ofstream(output_ + ".in") << input;
    arguments.insert(
        arguments.begin(),
        {"sh", "-c", R"(cd "$1"; o=$2; shift 2; HOME=$PWD exec "$@" <"$o.in" >"$o" 2>&1)", "sh",
         folder, output_, "env", "-u", "XDG_STATE_HOME", "--default-signal=INT", HBLITE_COMMAND});
    std::vector<char*> line(arguments.size() + 1);
    std::ranges::transform(arguments, line.begin(), [](std::string& each) { return each.data(); });
    EXPECT_EQ(posix_spawnp(&pid_, "sh", nullptr, nullptr, line.data(), environ), 0);
  }
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process() { Finish(SIGKILL); }

  [[nodiscard]] std::string output() const {
    return (std::ostringstream() << std::ifstream(output_).rdbuf()).str();
  }

  // Returns "exit STATUS: OUTPUT".
  std::string Finish(int signal = 0) {
    int status = 0;
    if (pid_ != 0 && kill(pid_, signal) == 0) waitpid(std::exchange(pid_, 0), &status, 0);
    return fmt::format("exit {}: {}", WIFEXITED(status) ? WEXITSTATUS(status) : -1, output());
  }

  [[nodiscard]] long peak_kib() const {
    std::ifstream status(fmt::format("/proc/{}/status", pid_));
    long kib = 0;
    for (std::string word; status >> word && word != "VmHWM:";) continue;
    status >> kib;
    return kib;
  }

 private:
  const std::string output_;
  pid_t pid_ = 0;
};

void Await(const std::function<bool()>& done) {
  while (!done()) std::this_thread::sleep_for(2ms);
}

// All that a copy must keep.
std::string Dump(const Connection& db, const std::string& name, Scan scan = {}) {
  const TableDescriptor schema = db.admin().DescribeTable(name);
  std::string text = fmt::format("read only {}\n", schema.read_only);
  for (const FamilyDescriptor& family : schema.families) {
    text += fmt::format("{} {} {} {} {}\n", family.name, family.max_versions, family.ttl_seconds,
                        static_cast<int>(family.compression),
                        static_cast<int>(family.keep_deleted_cells));
  }
  for (const RegionInfo& region : db.admin().GetRegions(name)) text += "\n@" + region.start_key;
  for (const Row& row : db.table(name).Scan(scan.WithAllVersions())) {
    for (const Cell& cell : row) text += fmt::format("\nttl {} {}", cell.ttl_ms, Print({&cell, 1}));
  }
  return text;
}

class Copy : public testing::Test {
 protected:
  [[nodiscard]] Process Start(std::vector<std::string> line, const std::string& input = "") const {
    return {work_.path(), std::move(line), input};
  }
  [[nodiscard]] std::string Run(std::vector<std::string> line,
                                const std::string& input = "") const {
    return Start(std::move(line), input).Finish();
  }
  [[nodiscard]] Connection Open(const std::string& name) const {
    return Connection::Open(work_.path() + "/" + name);
  }
  [[nodiscard]] bool Exists(const std::string& name) const {
    return std::filesystem::exists(work_.path() + "/" + name);
  }

  // A table with a little of everything, in the folder "a".
  void Sample() const {
    const Connection db = Open("a");
    db.admin().CreateNamespace({.name = space_, .configuration = {{"owner", "ann"}}});
    TableDescriptor schema{
        .name = name_,
        .families = {
            {.name = "f", .max_versions = 3, .compression = Compression::kGz},
            {.name = "k", .max_versions = 5, .keep_deleted_cells = KeepDeletedCells::kTrue},
            {.name = "t", .ttl_seconds = 86'400}}};
    db.admin().CreateTable(schema, {"b", "d\xFF"});
    const Table table = db.table(name_);
    for (const std::string row : {"a", "b", "c", "d", "e\xFE"}) {
      table.Put(Put(row).Add("f", "q", 1, "1").Add("f", "q", 2, "").Add("k", "q", 1, "past"));
      table.Put(Put(row).Add("f", "short", "v").Add("t", "", "v").WithTtl(7'200'000));
      table.Put(Put(row).Add("f", "long", "v").WithTtl(9'900'000));
      table.Delete(Delete(row).AddColumns("k", "q", 5));
    }
    table.Delete(Delete("c").AddColumn("f", "q", 2));
    schema.read_only = true;
    db.admin().ModifyTable(schema);
  }

  // 48 MiB in the folder "a". Returns the command that copies it, which stalls two thirds through.
  [[nodiscard]] std::vector<std::string> Large(int rows) const {
    const Connection db = Open("a");
    db.admin().CreateTable({.name = "t", .families = {{.name = "f"}}});
    BufferedMutator writer(db.table("t"));
    for (int i = 0; i < 6000; ++i) {
      writer.Mutate(Put(Key(i / (6000 / rows)), 1).Add("f", Key(i), std::string(8 << 10, 'v')));
    }
    served_.traffic().AddFault({.kind = FaultKind::kDelay,
                                .calls = {.method = Method::kMulti},
                                .skip = 16,
                                .delay = 600s});
    return {"copy", "a", served_.url(), "--memory-budget", "4MiB"};
  }
  void AwaitStall() const {
    Await([&] { return served_.traffic().faults().at(0).fired > 0; });
  }

  void ExpectRoundTrip(const std::string& url) const {
    Sample();
    EXPECT_THAT(Run({"copy", "a", url}), AllOf(StartsWith("exit 0"), HasSubstr("verified 5 rows")));
    EXPECT_THAT(Run({"copy", url, "b", space_ + ":*"}), StartsWith("exit 0"));
    EXPECT_THAT(Run({"copy", "b", "c"}), StartsWith("exit 0"));
    const Connection original = Open("a");
    const std::string all = Dump(original, name_);
    EXPECT_THAT(all, AllOf(HasSubstr("ttl 7200000"), HasSubstr("read only true")));
    for (const Connection& copy : {Connect(url), Open("b"), Open("c")}) {
      EXPECT_EQ(Dump(copy, name_), all);
      EXPECT_EQ(copy.table(name_).Get(Get("a").WithTimeRange(0, 3)).Value("k", "q"), "past");
      EXPECT_EQ(copy.admin().DescribeNamespace(space_).configuration.at("owner"), "ann");
    }
    EXPECT_TRUE(std::filesystem::is_empty(work_.path() + "/.local/state/hblite"));
  }

  const TempFolder work_;
  const Served served_;
  const std::string space_ = FreshName();
  const std::string name_ = space_ + ":t";
};

TEST_F(Copy, KeepsEverythingThroughAServerAndBack) { ExpectRoundTrip(served_.url()); }

TEST_F(Copy, TakesARangeWithItsSplitPoints) {
  Sample();
  EXPECT_THAT(Run({"copy", "a", "b", name_, "--start-row", "b", "--stop-row", "e\\xFE"}),
              AllOf(StartsWith("exit 0"), HasSubstr("verified 3 rows")));
  const Connection copy = Open("b");
  EXPECT_EQ(Print(copy.table(name_)),
            Print(Open("a").table(name_), Scan().WithStartRow("b").WithStopRow("e")));
  EXPECT_EQ(copy.admin().GetRegions(name_).size(), 2);
  EXPECT_EQ(copy.admin().GetRegions(name_).at(1).start_key, "d\xFF");
}

TEST_F(Copy, RefusesBadRequestsWithNothingMade) {
  Sample();
  const std::map<std::string, std::vector<std::string>> lines = {
      {"There is no store in typo", {"copy", "typo", "b"}},
      {"nope", {"copy", "a", "b", "nope"}},
      {"the same store", {"copy", "a", "./a/"}},
      {"must come after", {"copy", "a", "b", "--start-row", "z", "--stop-row", "a"}},
      {"hbase+zk:// or hbase+rpc://", {"copy", "a", "hbase://b"}},
  };
  for (const auto& [message, line] : lines) {
    EXPECT_THAT(Run(line), AllOf(StartsWith("exit 1"), HasSubstr(message)));
  }
  EXPECT_FALSE(Exists("b") || Exists("typo") || Exists("hbase:"));
}

TEST_F(Copy, WritesIntoAnExistingTableOnlyWhenToldAndSaysIfThatHidesCells) {
  Sample();
  Open("a").admin().CreateTable({.name = "first", .families = {{.name = "f"}}});
  Open("a").table("first").Put(Put("early").Add("f", "q", "v"));
  const Admin admin = served_.store.admin();
  const Table table = served_.store.table(name_);
  admin.CreateNamespace({.name = space_});
  admin.CreateTable({.name = name_, .families = {{.name = "f", .max_versions = 3}, {.name = "k"}}});
  table.Put(Put("own", 1).Add("f", "q", "v"));
  EXPECT_THAT(Run({"copy", "a", served_.url()}),
              AllOf(StartsWith("exit 1"), HasSubstr("--into-existing")));
  const std::vector<std::string> line = {"copy", "a", served_.url(), "--into-existing"};
  EXPECT_THAT(Run(line), HasSubstr("lacks the family t"));
  EXPECT_EQ(Print(table), "own f:q ts=1 v\n");
  EXPECT_FALSE(admin.TableExists("first"));

  TableDescriptor schema = admin.DescribeTable(name_);
  schema.families.push_back({.name = "t"});
  admin.ModifyTable(schema);
  table.Delete(Delete("b").AddColumn("f", "q", 1));
  EXPECT_THAT(Run(line), AllOf(StartsWith("exit 1"), HasSubstr("differs in 1 cells"),
                               HasSubstr("b f:q at 1 is not in the copy")));
  admin.Flush(name_);
  admin.MajorCompact(name_);
  Open("a").table("first").Put(Put("late").Add("f", "q", "v"));
  EXPECT_THAT(Run(line), AllOf(StartsWith("exit 0"), HasSubstr("verified 5 rows")));
  EXPECT_TRUE(table.Exists(Get("own")));
  EXPECT_TRUE(served_.store.table("first").Exists(Get("late")));
}

TEST_F(Copy, ResumesAfterAKillAndAfterAnInterrupt) {
  const std::vector<std::string> line = Large(6000);
  Process killed = Start(line);
  AwaitStall();
  EXPECT_THAT(killed.Finish(SIGKILL), StartsWith("exit -1"));

  served_.traffic().ClearFaults();
  served_.traffic().AddFault(
      {.kind = FaultKind::kDelay, .calls = {.method = Method::kMulti}, .delay = 600s});
  Process interrupted = Start(line);
  AwaitStall();
  EXPECT_THAT(interrupted.Finish(SIGINT),
              AllOf(StartsWith("exit 130"), HasSubstr("resuming at row r0002")));
  served_.traffic().ClearFaults();
  EXPECT_THAT(Run(line), AllOf(StartsWith("exit 0"), HasSubstr("resuming at row"),
                               Not(HasSubstr("copied 6000")), HasSubstr("verified 6000 rows")));
  EXPECT_THAT(Run(line), HasSubstr("already exists"));
}

TEST_F(Copy, StreamsAWideRowAndFindsWhatChangedBehindIt) {
  Process copy = Start(Large(1));
  AwaitStall();
#ifndef HBLITE_SANITIZED
  EXPECT_LT(copy.peak_kib(), 40 << 10);
#endif
  const Table table = served_.store.table("t");
  table.Put(Put(Key(0), 1).Add("f", Key(1), "other").Add("f", "extra", ""));
  table.Put(Put(Key(0), 1).Add("f", Key(2), std::string(8 << 10, 'v')).WithTtl(kNoTtl / 2));
  served_.traffic().ClearFaults();
  EXPECT_THAT(copy.Finish(), AllOf(StartsWith("exit 1"), HasSubstr("differs in 3 cells"),
                                   HasSubstr("another value"), HasSubstr("another TTL"),
                                   HasSubstr("f:extra at 1 is only in the copy")));
}

TEST_F(Copy, ASignalEndsEachToolThatWaitsForItsServer) {
  served_.store.admin().CreateTable({.name = "t", .families = {{.name = "f"}}});
  const std::pair<std::vector<std::string>, std::string> tools[] = {
      {{"shell", served_.url()}, "get 't', 'r'"},
      {{"import", served_.url(), "t", "-", "--format", "csv"}, "HBASE_ROW_KEY,f:q\nr,v\n"},
      {{"export", served_.url(), "t", "out.jsonl"}, ""},
      {{"copy", served_.url(), "b"}, ""}};
  for (const FaultKind kind : {FaultKind::kDelay, FaultKind::kTooBusy}) {
    for (const auto& [line, input] : tools) {
      served_.traffic().AddFault({.kind = kind, .count = -1, .delay = 10min});
      Process tool = Start(line, input);
      Await([&] { return served_.traffic().faults().front().fired > 0; });
      EXPECT_THAT(tool.Finish(SIGINT), AllOf(StartsWith("exit 130"), HasSubstr("Interrupted")));
      served_.traffic().ClearFaults();
    }
  }
}

TEST_F(Copy, DoesNotResumeIntoAnotherTableOfTheSameName) {
  const std::vector<std::string> line = Large(6000);
  Process killed = Start(line);
  AwaitStall();
  killed.Finish(SIGKILL);
  served_.store.admin().DisableTable("t");
  served_.store.admin().TruncateTable("t");
  served_.store.table("t").Put(Put("own").Add("f", "q", "v"));
  EXPECT_THAT(Run(line), AllOf(StartsWith("exit 1"), HasSubstr("already exists")));
}

TEST_F(Copy, ToolsNameTheServerOfAFolderAndWorkThroughIt) {
  Process server = Start({"serve", "a", "--zk-port", "0", "--rpc-port", "0"});
  Await([&] { return server.output().find('}') != std::string::npos; });
  const std::string refusal = Run({"shell", "a"});
  const std::size_t at = refusal.find("hbase+rpc://");
  ASSERT_NE(at, std::string::npos) << refusal;
  const std::string url = refusal.substr(at, refusal.find('\n', at) - at);
  std::ofstream(work_.path() + "/in.csv") << "HBASE_ROW_KEY,f:q\nb,2\n";
  for (const std::vector<std::string>& line : {std::vector{"copy"s, "a"s, "b"s},
                                               {"import", "a", "t", "in.csv"},
                                               {"export", "a", "t", "out.csv"},
                                               {"backup", "a", "b"}}) {
    EXPECT_THAT(Run(line), AllOf(StartsWith("exit 1"), HasSubstr(url)));
  }
  EXPECT_THAT(Run({"shell", url}, "create 't', 'f'\nput 't', 'a', 'f:q', '1'"),
              StartsWith("exit 0"));
  EXPECT_THAT(Run({"import", url, "t", "in.csv"}), StartsWith("exit 0"));
  EXPECT_THAT(Run({"export", url, "t", "out.jsonl"}), StartsWith("exit 0"));
  EXPECT_THAT(Run({"import", "b", "t", "out.jsonl"}), StartsWith("exit 0"));
  EXPECT_EQ(Print(Open("b").table("t")), Print(Connect(url).table("t")));

  server.Finish(SIGKILL);
  EXPECT_THAT(Run({"verify", "a"}), StartsWith("exit 0"));
  {
    const Connection app = Open("a");
    EXPECT_THAT(Run({"shell", "a"}), AllOf(HasSubstr("already open"), Not(HasSubstr("hbase+rpc"))));
  }
  EXPECT_THAT(Run({"shell", "a"}, "count 't'"), AllOf(StartsWith("exit 0"), HasSubstr("2 row(s)")));
}

class CopyOnCluster : public Copy {
 protected:
  void SetUp() override {
    if (ClusterUrl().empty()) GTEST_SKIP() << "`scripts/test cluster` runs this";
  }
};

TEST_F(CopyOnCluster, KeepsEverything) { ExpectRoundTrip(ClusterUrl()); }

// Two or three versions of one column, and in every tenth row a cell with a TTL.
Put RowOf(int number, std::int64_t now) {
  Put put(Key(number));
  for (int version = 2 + number % 2; version > 0; --version) {
    put.Add("f", "q", now - number - version, fmt::format("{:x}", number * 2654435761U + version));
  }
  if (number % 10 == 0) {
    put.AddCell({.family = "g", .value = "v", .timestamp = now, .ttl_ms = 86'400'000 + number});
  }
  return put;
}

TEST_F(CopyOnCluster, AMillionRowsComeBackIdentical) {
  constexpr int kRows = 1'000'000;
  const std::int64_t now = NewSystemClock()->WallMillis();
  {
    const Connection db = Open("a");
    db.admin().CreateTable({space_, {{.name = "f", .max_versions = 3}, {.name = "g"}}},
                           {Key(250'000), Key(500'000), Key(750'000)});
    BufferedMutator writer(db.table(space_));
    for (int i = 0; i < kRows; ++i) writer.Mutate(RowOf(i, now));
    writer.Flush();
  }
  const auto verified =
      AllOf(StartsWith("exit 0"), HasSubstr("verified 1000000 rows, 2600000 cells"));
  EXPECT_THAT(Run({"copy", "a", ClusterUrl()}), verified);
  Connect(ClusterUrl()).admin().Flush(space_);
  EXPECT_THAT(Run({"copy", ClusterUrl(), "b", space_}), verified);

  // A region takes longer to filter than a call may, so this lives on heartbeats.
  const Connection hasty = Connect(ClusterUrl(), {.configuration = {{"hbase.rpc.timeout", "500"}}});
  const Scan rare = Scan().WithFilter(RowFilter(CompareOp::kEqual, RegexStringComparator("9{6}")));
  EXPECT_EQ(hasty.table(space_).Scan(rare).Next()->key(), Key(999'999));

  const Connection back = Open("b");
  EXPECT_EQ(Dump(back, space_, Scan().WithLimit(1)), Dump(Open("a"), space_, Scan().WithLimit(1)));
  const auto same = [](const Cell& a, const Cell& b) {
    return std::tie(a.family, a.qualifier, a.timestamp, a.ttl_ms, a.type, a.value) ==
           std::tie(b.family, b.qualifier, b.timestamp, b.ttl_ms, b.type, b.value);
  };
  int number = 0;
  for (const Row& row : back.table(space_).Scan(Scan().Raw().WithAllVersions())) {
    const Put put = RowOf(number++, now);
    ASSERT_EQ(row.key(), put.row());
    ASSERT_TRUE(std::ranges::is_permutation(row.cells(), put.cells(), same)) << row.key();
  }
  EXPECT_EQ(number, kRows);
}

}  // namespace
}  // namespace hblite::test
