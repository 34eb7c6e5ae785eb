// Real threads, real processes and real files.
#include <gmock/gmock.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <latch>
#include <sstream>
#include <thread>

#include "tests/engine/printing.h"
#include "tests/engine/simulated_disk.h"
#include "tests/engine/temp_folder.h"

namespace hblite::test {
namespace {

using namespace std::chrono_literals;
using testing::AnyOf;
using testing::HasSubstr;
using Call = SimulatedDisk::Call;

constexpr int kThreads = 4;

// Small enough that flushes, compactions and log rolls run all the time.
Options BusyOptions(std::shared_ptr<FileSystem> file_system = nullptr) {
  return {.configuration = {{"hbase.regionserver.hlog.blocksize", "100000"},
                            {"hbase.regionserver.maxlogs", "4"},
                            {"hbase.hregion.memstore.flush.size", "50000"},
                            {"hbase.increasing.policy.initial.size", "1000000000"},
                            {"hbase.table.sanity.checks", "false"}},
          .file_system = std::move(file_system)};
}

TableDescriptor Schema() { return {.name = "t", .families = {{.name = "f"}, {.name = "g"}}}; }

Put Pair(std::string_view row, std::int64_t number) {
  const std::string value = Bytes::FromLong(number);
  return Put(row).Add("f", "q", value).Add("g", "q", value).Add("g", "pad", std::string(200, 'x'));
}

// 0 for an empty row.
std::int64_t NumberOf(const Row& row) {
  EXPECT_EQ(row.Value("f", "q"), row.Value("g", "q")) << "torn:\n" << Print(row.cells());
  return Bytes::ToLong(row.Value("f", "q").value_or(Bytes::FromLong(0)));
}

// Runs `work` on kThreads threads, and each of `meanwhile` on another, over and over until then.
void Race(const std::function<void(int thread)>& work,
          const std::vector<std::function<void()>>& meanwhile = {}) {
  std::vector<std::jthread> loops;
  loops.reserve(meanwhile.size());
  for (const auto& step : meanwhile) {
    loops.emplace_back([&step](const std::stop_token& stop) {
      while (!stop.stop_requested() && !testing::Test::HasFailure()) {
        EXPECT_EQ(ErrorOf(step), "no error");
        std::this_thread::sleep_for(100us);
      }
    });
  }
  std::vector<std::jthread> workers(kThreads);
  for (int i = 0; i < kThreads; ++i) {
    workers[i] = std::jthread([&work, i] { EXPECT_EQ(ErrorOf([&] { work(i); }), "no error"); });
  }
}

class Threads : public testing::Test {
 protected:
  Threads() { admin_.CreateTable(Schema(), {"2"}); }

  std::function<void()> Maintenance() {
    return [this, turn = 0]() mutable {
      admin_.Flush("t", {.families = {++turn % 2 == 0 ? "f" : "g"}});
      if (turn % 5 == 0) admin_.MajorCompact("t");
    };
  }

  std::shared_ptr<SimulatedDisk> disk_ = std::make_shared<SimulatedDisk>();
  Connection db_ = Connection::Open("/store", BusyOptions(disk_));
  Admin admin_ = db_.admin();
  Table table_ = db_.table("t");
};

TEST_F(Threads, RowsAreAtomicAcrossFamilies) {
  const auto write = [&](int thread) {
    for (int i = 1; i <= 3000; ++i) {
      const std::string row = std::to_string(i % 4);
      Mutation mutation = i % 101 == 0 ? Mutation(Delete(row)) : Pair(row, i * kThreads + thread);
      mutation.durability = static_cast<Durability>((i / 4 + thread) % 5);
      table_.Mutate(mutation);
    }
  };
  const auto scan = [&](bool reversed) {
    for (const Row& row : table_.Scan(Scan().Reversed(reversed))) NumberOf(row);
  };
  Race(write, {[&] { NumberOf(table_.Get(Get("1"))); }, [&] { scan(false); }, [&] { scan(true); },
               Maintenance()});
  EXPECT_GT(admin_.GetMetrics().compactions, 0U);
}

TEST_F(Threads, AWriteIsVisibleOnceItReturnsAndNeverGoesBack) {
  std::atomic<std::int64_t> written[kThreads] = {};
  const auto write = [&](int thread) {
    for (int i = 1; i <= 3000; ++i) {
      table_.Put(Pair(std::to_string(thread), i).WithDurability(static_cast<Durability>(i % 5)));
      written[thread] = i;
      ASSERT_EQ(NumberOf(table_.Get(Get(std::to_string(thread)))), i);
    }
  };
  const auto read = [&] {
    for (int thread = 0; thread < kThreads; ++thread) {
      const std::int64_t floor = written[thread];
      ASSERT_GE(NumberOf(table_.Get(Get(std::to_string(thread)))), floor);
    }
  };
  Race(write, {read, read, Maintenance()});
}

TEST_F(Threads, CountersAreExact) {
  std::vector<std::atomic<int>> returned(kThreads * 2000 + 1);
  const auto count = [&](int /*thread*/) {
    for (int i = 0; i < 2000; ++i) {
      Increment increment = Increment("n").Add("f", "q", 1).Add("g", "q", 1);
      ++returned.at(NumberOf(table_.Increment(increment.WithDurability(Durability(i % 5)))));
    }
  };
  Race(count, {Maintenance()});
  EXPECT_EQ(std::count(returned.begin(), returned.end(), 1), kThreads * 2000);
  db_.Close();
  EXPECT_EQ(NumberOf(Connection::Open("/store", BusyOptions(disk_)).table("t").Get(Get("n"))),
            kThreads * 2000);
}

TEST_F(Threads, CheckAndMutateHasOneWinner) {
  table_.Put(Pair("n", 0));
  const auto count = [&](int /*thread*/) {
    for (int won = 0; won < 500;) {
      const std::int64_t seen = NumberOf(table_.Get(Get("n")));
      const Condition unchanged = Condition::IfEquals("n", "f", "q", Bytes::FromLong(seen));
      won += table_.CheckAndMutate({unchanged, {Pair("n", seen + 1)}}).processed ? 1 : 0;
    }
  };
  Race(count, {Maintenance()});
  EXPECT_EQ(NumberOf(table_.Get(Get("n"))), kThreads * 500);
}

TEST_F(Threads, MutateRowsIsAtomicInEitherOrderOfRows) {
  const auto transfer = [&](int thread) {
    const char* rows[] = {"a", "b"};
    const std::vector<Mutation> mutations = {
        Increment(rows[thread % 2]).Add("f", "q", 1).Add("g", "q", 1),
        Increment(rows[1 - thread % 2]).Add("f", "q", -1).Add("g", "q", -1)};
    for (int i = 0; i < 1000; ++i) table_.MutateRows(mutations);
  };
  const auto audit = [&] {
    std::int64_t sum = 0;
    for (const Row& row : table_.Scan()) sum += NumberOf(row);
    EXPECT_EQ(sum, 0);
  };
  Race(transfer, {audit, Maintenance()});
  EXPECT_EQ(NumberOf(table_.Get(Get("a"))), 0);
}

// While one sync hangs, reads go on and see none of the writes, which then share the next sync.
TEST_F(Threads, WritersShareASyncAndBlockNoReader) {
  table_.Put(Pair("old", 1));
  std::latch release(1);
  std::atomic<int> syncs = 0;
  disk_->SetHook([&](Call call, const std::string& /*path*/) {
    if (call == Call::kSync && ++syncs == 1) release.wait();
    return true;
  });
  std::jthread writers(
      [&] { Race([&](int thread) { table_.Put(Pair(std::to_string(thread), 1)); }); });
  const auto rows = [&](bool uncommitted) {
    Scan scan;
    scan.read_uncommitted = uncommitted;
    Scanner scanner = table_.Scan(scan);
    return std::ranges::distance(scanner.begin(), Scanner::end());
  };
  while (rows(true) < 1 + kThreads) std::this_thread::sleep_for(1ms);
  EXPECT_EQ(rows(false), 1);
  release.count_down();
  writers.join();
  disk_->SetHook(nullptr);
  EXPECT_EQ(rows(false), 1 + kThreads);
  EXPECT_LE(syncs, 2);
}

TEST_F(Threads, APowerCutAtAnyMomentKeepsEveryAcknowledgedWrite) {
  std::atomic<std::int64_t> written[kThreads] = {};
  std::atomic<int> cuts = 0;
  const auto write = [&](int thread) {
    for (int i = 1; cuts < 100 && !HasFailure(); written[thread] = i++) {
      table_.Put(Pair(std::to_string(thread), i));
    }
  };
  const auto cut = [&] {
    const std::vector<std::int64_t> floors(std::begin(written), std::end(written));
    const int seed = ++cuts;
    const auto image = disk_->After(static_cast<SimulatedDisk::Crash>(seed % 5), seed);
    const Connection db = Connection::Open("/store", BusyOptions(image));
    for (int thread = 0; thread < kThreads; ++thread) {
      EXPECT_GE(NumberOf(db.table("t").Get(Get(std::to_string(thread)))), floors[thread]);
    }
  };
  Race(write, {cut, Maintenance()});
}

TEST_F(Threads, SchemaChangesRaceWithReadsAndWrites) {
  std::atomic<int> cycles = 0;
  const auto use = [&](int thread) {
    for (int i = 0; cycles < 30 && !HasFailure(); ++i) {
      const auto code = CodeOf([&] {
        table_.Put(Pair(std::to_string(thread), i));
        for (const Row& row : table_.Scan()) NumberOf(row);
        if (i % 16 == thread) admin_.Flush("t");
        if (i % 64 == thread) admin_.MajorCompact("t");
      });
      EXPECT_THAT(code,
                  AnyOf(std::nullopt, ErrorCode::kTableNotEnabled, ErrorCode::kTableNotFound));
    }
  };
  const auto change = [&] {
    TableDescriptor wider = Schema();
    wider.families.push_back({.name = "h"});
    admin_.ModifyTable(wider);
    admin_.ModifyTable(Schema());
    admin_.DisableTable("t");
    const int cycle = ++cycles;
    if (cycle % 3 == 0) return admin_.EnableTable("t");
    if (cycle % 3 == 1) return admin_.TruncateTable("t");
    admin_.DeleteTable("t");
    admin_.CreateTable(Schema());
  };
  Race(use, {change});
}

TEST_F(Threads, AlteringATableLosesNoIncrement) {
  const auto count = [&](int /*thread*/) {
    for (int i = 0; i < 1000; ++i)
      table_.Increment(Increment("n").Add("f", "q", 1).Add("g", "q", 1));
  };
  Race(count, {[&, versions = 0]() mutable {
         TableDescriptor table = Schema();
         table.families[0].max_versions = 1 + ++versions % 3;
         admin_.ModifyTable(table);
       }});
  EXPECT_EQ(NumberOf(table_.Get(Get("n"))), kThreads * 1000);
}

TEST_F(Threads, SplitsAndMergesGoUnnoticedByReadersAndWriters) {
  constexpr int kRows = 200;
  const auto key = [](int row) { return std::to_string(300 + row); };
  for (int row = 0; row < kRows; ++row) table_.Put(Pair(key(row), 0));
  std::atomic<int> splits = 0;
  const auto write = [&](int thread) {
    for (int round = 1; splits < kRows && !HasFailure(); ++round) {
      for (int row = thread; row < kRows; row += kThreads) {
        Increment increment = Increment(key(row)).Add("f", "q", 1).Add("g", "q", 1);
        ASSERT_EQ(NumberOf(table_.Increment(increment.WithDurability(Durability(row % 5)))), round);
      }
    }
  };
  const auto scan = [&](bool reversed) {
    int seen = 0;
    for (const Row& row : table_.Scan(Scan().Reversed(reversed))) {
      NumberOf(row);
      ASSERT_EQ(row.key(), key(reversed ? kRows - ++seen : seen++));
      std::this_thread::yield();
    }
    EXPECT_EQ(seen, kRows);
  };
  const auto split = [&] {
    if (splits == kRows) return;
    admin_.Split("t", key(splits++ * 17 % kRows));
    if (splits % 4 != 0) return;
    const std::vector<RegionInfo> regions = admin_.GetRegions("t");
    const std::size_t upper = 1 + splits % (regions.size() - 1);
    admin_.MergeRegions("t", {regions[upper - 1].id, regions[upper].id});
  };
  Race(write, {split, [&] { scan(false); }, [&] { scan(true); }, Maintenance()});
  EXPECT_EQ(admin_.GetMetrics().splits, 200U);
  EXPECT_EQ(admin_.GetMetrics().merges, 50U);
}

// Each thread writes its numbers in order, to rows all over the table. So any one moment has the
// first so many of each.
TEST_F(Threads, SnapshotsAndBackupsAreOfOneMomentWhileRegionsSplitByThemselves) {
  constexpr int kEach = 2500;
  TableDescriptor schema = Schema();
  schema.Set("MAX_FILESIZE", "100000");
  admin_.ModifyTable(schema);
  std::atomic<int> written[kThreads] = {};
  const auto write = [&](int thread) {
    for (int i = 1; i <= kEach; ++i) {
      const std::string row = std::to_string(i * 7919 % 10'007 * kThreads + thread);
      table_.Put(Pair(row, i).WithDurability(static_cast<Durability>(2 + i % 3)));
      written[thread] = i;
    }
  };
  const auto check = [&](const Table& table, std::int64_t least_of_first) {
    std::int64_t rows[kThreads] = {};
    std::int64_t last[kThreads] = {};
    for (const Row& row : table.Scan()) {
      const int thread = std::stoi(std::string(row.key())) % kThreads;
      ++rows[thread];
      last[thread] = std::max(last[thread], NumberOf(row));
    }
    EXPECT_THAT(rows, testing::ElementsAreArray(last));
    EXPECT_GE(rows[0], least_of_first);
  };
  const auto snapshot = [&] {
    const int before = written[0];
    admin_.Snapshot({"s", "t"});
    admin_.CloneSnapshot("s", "clone");
    admin_.DeleteSnapshot("s");
    check(db_.table("clone"), before);
    admin_.DisableTable("clone");
    admin_.DeleteTable("clone");
  };
  const auto backup = [&] {
    const int before = written[0];
    const auto copy = std::make_shared<SimulatedDisk>();
    admin_.Backup("/copy", copy);
    check(Connection::Open("/copy", BusyOptions(copy)).table("t"), before);
  };
  Race(write, {snapshot, backup});
  while (admin_.GetMetrics().background_jobs > 0) std::this_thread::sleep_for(1ms);
  check(table_, kEach);
  EXPECT_GT(admin_.GetRegions("t").size(), 10U);
}

TEST_F(Threads, ShortCompactionsGoOnBesideALongOne) {
  for (int i = 0; i < 3000; ++i) table_.Put(Pair("1" + std::to_string(i), i));
  admin_.Flush("t");
  while (admin_.GetMetrics().background_jobs > 0) std::this_thread::sleep_for(1ms);
  std::latch started(1);
  std::latch may_end(1);
  std::jthread major([&] {
    disk_->SetHook([&, id = std::this_thread::get_id(), once = true](Call call, auto&) mutable {
      if (id != std::this_thread::get_id() || call != Call::kCreate || !once) return true;
      once = false;
      started.count_down();
      may_end.wait();
      return true;
    });
    admin_.MajorCompact("t", {.families = {"g"}});
  });
  started.wait();
  for (int i = 0; i < 40; ++i) {
    table_.Put(Pair("1" + std::to_string(i), -1));
    admin_.Flush("t");
  }
  while (admin_.GetMetrics().background_jobs > 0) std::this_thread::sleep_for(1ms);
  EXPECT_LT(admin_.GetRegionMetrics("t")[0].stores[1].files, 20U);
  EXPECT_TRUE(admin_.GetRegionMetrics("t")[0].major_compacting);
  may_end.count_down();
  major.join();
  disk_->SetHook(nullptr);
  for (const int i : {0, 39, 40, 2999}) {
    EXPECT_EQ(NumberOf(table_.Get(Get("1" + std::to_string(i)))), i < 40 ? -1 : i);
  }
}

TEST_F(Threads, WritersAreSlowedBeforeTheMemstoresAreFull) {
  constexpr std::size_t kBudget = 4 << 20;
  const Connection db =
      Connection::Open("/slow", {.memory_budget_bytes = kBudget, .file_system = disk_});
  db.admin().CreateTable(Schema());
  disk_->SetHook([](Call call, const std::string& path) {
    if (call == Call::kSync && path.ends_with(".sst")) std::this_thread::sleep_for(20ms);
    return true;
  });
  for (int i = 0; i < 200'000 && db.admin().GetMetrics().write_delay_us == 0; ++i) {
    db.table("t").Put(Pair(std::to_string(i), i).WithDurability(Durability::kSkipWal));
  }
  EXPECT_GT(db.admin().GetMetrics().write_delay_us, 0U);
}

TEST_F(Threads, CloseKeepsEveryWriteThatReturned) {
  for (int round = 0; round < 20; ++round) {
    std::int64_t written[kThreads] = {};
    std::atomic<int> writes = 0;
    const auto use = [&](int thread) {
      const std::string row = std::to_string(round * kThreads + thread);
      const auto until_closed = [&] {
        while (true) {
          table_.Put(Pair(row, written[thread] + 1).WithDurability(Durability(thread + 1)));
          ++written[thread];
          ++writes;
          for (const Row& found : table_.Scan()) NumberOf(found);
        }
      };
      EXPECT_EQ(CodeOf(until_closed), ErrorCode::kClosed);
    };
    const auto close = [&] {
      if (writes > 20 * round) db_.Close();
    };
    Race(use, {close, close});
    db_ = Connection::Open("/store", BusyOptions(disk_));
    table_ = db_.table("t");
    for (int thread = 0; thread < kThreads; ++thread) {
      EXPECT_EQ(NumberOf(table_.Get(Get(std::to_string(round * kThreads + thread)))),
                written[thread]);
    }
  }
}

// Runs `work` in a child process, which the destructor kills. The parent must have no other thread.
class Child {
 public:
  using Counters = std::array<std::atomic<std::int64_t>, kThreads>;

  explicit Child(const std::function<void(Counters&)>& work)
      : counters_(new (mmap(nullptr, sizeof(Counters), PROT_READ | PROT_WRITE,
                            MAP_SHARED | MAP_ANONYMOUS, -1, 0)) Counters{}),
        pid_(fork()) {
    if (pid_ < 0) throw std::runtime_error("Cannot fork");
    if (pid_ == 0) _exit(CodeOf([&] { work(*counters_); }) ? 1 : 0);
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() {
    Kill();
    munmap(counters_, sizeof(Counters));
  }

  // False if the child ends before its first counter gets there.
  bool WaitFor(std::int64_t count) {
    while (counter(0) < count && running_) {
      std::this_thread::sleep_for(1ms);
      running_ = waitpid(pid_, nullptr, WNOHANG) == 0;
    }
    return counter(0) >= count;
  }

  void Kill() {
    if (std::exchange(running_, false) && kill(pid_, SIGKILL) == 0) waitpid(pid_, nullptr, 0);
  }

  [[nodiscard]] std::int64_t counter(int index) const { return counters_->at(index); }

 private:
  Counters* counters_;
  pid_t pid_;
  bool running_ = true;
};

class Folder : public testing::Test {
 protected:
  Connection Open() { return Connection::Open(folder_.path(), BusyOptions()); }

  std::map<std::string, std::string> Contents() {
    std::map<std::string, std::string> contents;
    for (const auto& file : std::filesystem::recursive_directory_iterator(folder_.path())) {
      contents[file.path()] = (std::ostringstream() << std::ifstream(file.path()).rdbuf()).str();
    }
    return contents;
  }

  void ExpectRefused(ErrorCode code) {
    const auto before = Contents();
    EXPECT_EQ(CodeOf([&] { Open(); }), code);
    EXPECT_THAT(ErrorOf([&] { Open(); }), HasSubstr(folder_.path()));
    EXPECT_TRUE(Contents() == before);
  }

  TempFolder folder_;
};

TEST_F(Folder, SigkillLosesNoAcknowledgedWrite) {
  Open().admin().CreateTable(Schema(), {"2"});
  Random random(Seed(0));
  for (int round = 0; round < 20; ++round) {
    const auto key = [&](int thread, std::int64_t i) {
      return std::to_string(thread) + Bytes::FromInt(round) + Bytes::FromLong(i);
    };
    Child child([&](Child::Counters& written) {
      const Connection db = Open();
      Race([&](int thread) {
        const Durability level = thread == 1 ? Durability::kFsyncWal : Durability::kSyncWal;
        for (std::int64_t i = 1;; written[thread] = i++) {
          db.table("t").Put(Pair(key(thread, i), i).WithDurability(level));
        }
      });
    });
    ASSERT_TRUE(child.WaitFor(random.Between(1, 300)));
    child.Kill();
    const Connection db = Open();
    for (int thread = 0; thread < kThreads; ++thread) {
      std::int64_t found = 0;
      for (const Row& row : db.table("t").Scan(Scan().WithPrefix(key(thread, 0).substr(0, 5)))) {
        ASSERT_EQ(NumberOf(row), ++found);
      }
      EXPECT_THAT(found - child.counter(thread), AnyOf(0, 1));
    }
  }
}

TEST_F(Folder, ARealWriteFailureLosesNoAcknowledgedWrite) {
  Open().admin().CreateTable(Schema());
  Child child([&](Child::Counters& written) {
    const rlimit limit{20'000, 20'000};
    std::signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &limit);
    const Connection db = Open();
    for (int i = 1; i <= 1000; written[0] = i++) db.table("t").Put(Pair("r", i));
  });
  ASSERT_FALSE(child.WaitFor(1000));
  EXPECT_GT(child.counter(0), 0);
  EXPECT_EQ(NumberOf(Open().table("t").Get(Get("r"))), child.counter(0));
}

TEST_F(Folder, ASecondProcessIsRefusedUntilTheFirstDies) {
  Child child([&](Child::Counters& opened) {
    const Connection db = Open();
    db.admin().CreateTable(Schema());
    opened[0] = 1;
    pause();
  });
  ASSERT_TRUE(child.WaitFor(1));
  ExpectRefused(ErrorCode::kLocked);
  child.Kill();
  EXPECT_TRUE(Open().admin().TableExists("t"));
}

TEST_F(Folder, ASecondConnectionIsRefusedUntilTheFirstCloses) {
  Connection db = Open();
  const Table handle = db.table("t");
  ExpectRefused(ErrorCode::kLocked);
  db.Close();
  EXPECT_EQ(ErrorOf([&] { Open(); }), "no error");
}

TEST_F(Folder, SomethingElseIsRefused) {
  for (const char* name : {"/notes.txt", "/MANIFEST", "/build.log"}) {
    std::ofstream(folder_.path() + name) << "someone else's\n";
    SCOPED_TRACE(name);
    ExpectRefused(ErrorCode::kNotAStore);
    std::filesystem::remove(folder_.path() + name);
  }
}

TEST_F(Folder, ANewerFormatIsRefused) {
  Open().admin().CreateTable(Schema());
  const std::string path = folder_.path() + "/MANIFEST";
  std::string manifest = Contents().at(path);
  ASSERT_THAT(manifest, testing::StartsWith("hblite format 1"));
  std::ofstream(path) << manifest.replace(0, 15, "hblite format 2");
  ExpectRefused(ErrorCode::kNewerFormat);
}

TEST_F(Folder, ARelativePathOutlastsAChangeOfWorkingFolder) {
  const std::filesystem::path original = std::filesystem::current_path();
  std::filesystem::current_path(folder_.path());
  Connection db = Connection::Open("store");
  std::filesystem::current_path(original);
  db.admin().CreateTable(Schema());
  db.table("t").Put(Pair("r", 7).WithDurability(Durability::kSkipWal));
  db.Close();
  EXPECT_EQ(NumberOf(Connection::Open(folder_.path() + "/store").table("t").Get(Get("r"))), 7);
}

TEST_F(Folder, MissingParentsAreCreatedAndAFileInTheWayIsNamed) {
  Connection::Open(folder_.path() + "/a/b/").admin().CreateTable(Schema());
  EXPECT_TRUE(Connection::Open(folder_.path() + "/a/b").admin().TableExists("t"));
  const std::string file = folder_.path() + "/a/b/MANIFEST";
  EXPECT_THAT(ErrorOf([&] { Connection::Open(file); }), HasSubstr(file));
}

}  // namespace
}  // namespace hblite::test
