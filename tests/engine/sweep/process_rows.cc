// Real processes and real files.
#include <arpa/inet.h>
#include <fmt/core.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <algorithm>
#include <fstream>

#include "tests/engine/child.h"
#include "tests/engine/fakes.h"
#include "tests/engine/printing.h"
#include "tests/engine/simulated_disk.h"
#include "tests/engine/sweep/rows.h"
#include "tests/engine/temp_folder.h"

namespace hblite::test {
namespace {

constexpr int kWriters = 4;
constexpr int kKillsPerStore = 10;

// Small enough that flushes, compactions, splits and log rolls run all the time.
Attributes Busy() {
  return {{"hbase.regionserver.hlog.blocksize", "20000"},
          {"hbase.regionserver.maxlogs", "4"},
          {"hbase.hregion.memstore.flush.size", "20000"},
          {"hbase.table.sanity.checks", "false"}};
}

Connection OpenBusy(const std::string& folder) {
  return Connection::Open(folder, {.configuration = Busy(), .warn = [](std::string_view) {}});
}

// Starts no thread, so that a fork may follow.
Connection OpenQuiet(const std::string& folder) {
  return Connection::Open(folder, {.scheduler = std::make_shared<FakeScheduler>()});
}

void CreateTable(const Connection& db) {
  db.admin().CreateTable({.name = "t", .families = {{.name = "f"}, {.name = "g"}}}, {"2"});
}

// One writer's rows in one run share a prefix, and are numbered from 1.
std::string PrefixOf(int writer, int run) { return fmt::format("{}-{}-", writer, run); }
std::string KeyOf(const std::string& prefix, std::int64_t i) { return prefix + Bytes::FromLong(i); }
std::string ValueOf(std::int64_t i) { return fmt::format("{:100}", i); }

Put RowOf(const std::string& prefix, std::int64_t i) {
  return Put(KeyOf(prefix, i)).Add("f", "q", ValueOf(i)).Add("g", "q", ValueOf(i));
}

// The write after the last acknowledged one may be there too. Returns how many are.
std::int64_t CheckRows(const Connection& db, const std::string& prefix, std::int64_t acknowledged) {
  std::int64_t found = 0;
  for (const Row& row : db.table("t").Scan(Scan().WithPrefix(prefix))) {
    const std::string value = ValueOf(++found);
    Require(row.key() == KeyOf(prefix, found) && row.Value("f", "q") == value &&
                row.Value("g", "q") == value,
            fmt::format("Row {} of {} is missing or torn", found, prefix));
  }
  Require(found == acknowledged || found == acknowledged + 1,
          fmt::format("{} has {} rows, of {} acknowledged", prefix, found, acknowledged));
  return found;
}

using Written = std::array<std::int64_t, kWriters>;

// Some kills come by the clock, and may strike in the recovery from the one before.
Written KillSoon(
    Child& child, Random& random, const std::function<void()>& afterwards = [] {}) {
  if (random.OneIn(4)) {
    std::this_thread::sleep_for(std::chrono::microseconds(random.Below(10'000)));
  } else {
    child.WaitFor(random.Between(1, 100));
  }
  const bool killed = child.Kill();
  afterwards();
  Require(killed, "The process ended before it was killed");
  return {child.counter(0), child.counter(1), child.counter(2), child.counter(3)};
}

void KillAgainAndAgain(std::uint64_t seed, Tally& tally,
                       Written (*write_and_kill)(const std::string&, int run, Random&)) {
  Random random(seed);
  const TempFolder folder;
  CreateTable(OpenQuiet(folder.path()));
  std::map<std::string, std::int64_t> acknowledged;
  for (int run = 0; run < kKillsPerStore; ++run, ++tally.count) {
    const Written written = write_and_kill(folder.path(), run, random);
    for (int writer = 0; writer < kWriters; ++writer) {
      acknowledged[PrefixOf(writer, run)] = written.at(writer);
      tally.details["writes"] += written.at(writer);
    }
    if (run + 1 < kKillsPerStore && !random.OneIn(4)) continue;  // The next run recovers.
    const Connection db = OpenQuiet(folder.path());
    for (auto& [prefix, count] : acknowledged) count = CheckRows(db, prefix, count);
  }
}

Written WriteEmbedded(const std::string& folder, int run, Random& random) {
  Child child([&](Child::Counters& written) {
    const Connection db = OpenBusy(folder);
    const auto write = [&](int writer) {
      const Durability level = writer % 2 == 1 ? Durability::kFsyncWal : Durability::kSyncWal;
      for (std::int64_t i = 1;; written.at(writer) = i++) {
        db.table("t").Put(RowOf(PrefixOf(writer, run), i).WithDurability(level));
      }
    };
    std::array<std::jthread, kWriters> writers;
    for (int i = 0; i < kWriters; ++i) writers.at(i) = std::jthread(write, i);
  });
  return KillSoon(child, random);
}

// Thrift's binary protocol, as far as one call needs it.
std::string MutateRowCall(const std::string& prefix, std::int64_t i) {
  using namespace std::string_literals;
  const auto text = [](const std::string& bytes) {
    return Bytes::FromInt(static_cast<std::int32_t>(bytes.size())) + bytes;
  };
  const auto field = [&](char id, const std::string& bytes) {
    return "\x0b\0"s + id + text(bytes);
  };
  std::string call = "\x80\x01\0\x01"s + text("mutateRow") + Bytes::FromInt(0) + field(1, "t") +
                     field(2, KeyOf(prefix, i)) + "\x0f\0\x03\x0c"s + Bytes::FromInt(2);
  for (const char* column : {"f:q", "g:q"}) call += field(2, column) + field(3, ValueOf(i)) + '\0';
  return call + '\0';
}

// Until the server is gone. A refusal ends it too, and sets `refused`.
void WriteOverThrift(int port, const std::string& prefix, std::atomic<std::int64_t>& written,
                     std::atomic<bool>& refused) {
  const int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
  bool open = connect(fd, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
  while (open) {
    const std::string call = MutateRowCall(prefix, written + 1);
    std::array<char, 22> reply{};  // Its header, and the end of a result with no exception.
    open = send(fd, call.data(), call.size(), MSG_NOSIGNAL) == std::ssize(call) &&
           recv(fd, reply.data(), reply.size(), MSG_WAITALL) == std::ssize(reply);
    if (open && (reply[3] != 2 || reply.back() != 0)) open = !(refused = true);
    if (open) ++written;
  }
  close(fd);
}

Written WriteServed(const std::string& folder, int run, Random& random) {
  const char* command = std::getenv("HBLITE_COMMAND");
  Require(command != nullptr, "HBLITE_COMMAND must name the hblite program");
  std::vector<std::string> words = {command, "serve", folder, "--zk-port=0", "--rpc-port=0"};
  for (const auto& [key, value] : Busy())
    words.insert(words.end(), {"-D", fmt::format("{}={}", key, value)});
  std::array<int, 2> output{};
  Require(pipe(output.data()) == 0, "Cannot make a pipe");
  Child server([&](Child::Counters& /*written*/) {
    std::vector<char*> arguments(words.size() + 1);
    std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
    dup2(output[1], STDOUT_FILENO);
    execv(command, arguments.data());
  });
  close(output[1]);
  std::string ports(1024, '\0');
  const ssize_t count = read(output[0], ports.data(), ports.size());
  close(output[0]);
  constexpr std::string_view kKey = "\"thrift\":";
  Require(count > 0 && ports.find(kKey) != std::string::npos, "The server did not start");
  const int port = std::stoi(ports.substr(ports.find(kKey) + kKey.size()));

  std::atomic<bool> refused = false;
  std::vector<std::jthread> clients;
  clients.reserve(kWriters);
  for (int i = 0; i < kWriters; ++i) {
    clients.emplace_back([&, i] {
      WriteOverThrift(port, PrefixOf(i, run), server.counters().at(i), refused);
      if (refused) server.counters()[0] += 1000;  // Ends the wait.
    });
  }
  const Written written = KillSoon(server, random, [&] { clients.clear(); });
  Require(!refused, "The server refused a write");
  return written;
}

// Writes until the disk refuses, and returns how many went through.
std::int64_t WriteUntilFull(const Connection& db, const std::string& prefix) {
  for (std::int64_t written = 0;; ++written) {
    const auto code = CodeOf([&] { db.table("t").Put(RowOf(prefix, written + 1)); });
    Require(!code || code == ErrorCode::kNoSpace, "A write failed, but not for want of room");
    if (code) return written;
  }
}

// After a slow try, the store pauses before the next.
void WriteOnceResumed(const Connection& db, const std::string& prefix) {
  for (int tries = 1; CodeOf([&] { db.table("t").Put(RowOf(prefix, 1)); }); ++tries) {
    Require(tries < 6000, "The store did not resume");
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

// Fills the disk under an open store and makes room; fills it again, and opens the store on it.
void FillAndResume(const std::string& folder, const std::function<void(bool)>& set_tight) {
  const auto check = [](const Connection& db, const std::map<std::string, std::int64_t>& written) {
    for (const auto& [prefix, count] : written) CheckRows(db, prefix, count);
  };
  const Options options{.warn = [](std::string_view) {}};
  Connection db = Connection::Open(folder, options);
  CreateTable(db);
  set_tight(true);
  std::map<std::string, std::int64_t> written = {{"1-", WriteUntilFull(db, "1-")}};
  check(db, written);
  set_tight(false);
  WriteOnceResumed(db, "2-");
  written["2-"] = 1;

  set_tight(true);
  written["3-"] = WriteUntilFull(db, "3-");
  CodeOf([&] { db.Close(); });
  db = Connection::Open(folder, options);
  check(db, written);
  set_tight(false);
  WriteOnceResumed(db, "4-");
  written["4-"] = 1;
  db.Close();
  check(Connection::Open(folder, options), written);
}

}  // namespace

void KillEmbedded(std::uint64_t seed, Tally& tally) {
  KillAgainAndAgain(seed, tally, WriteEmbedded);
}

void KillServed(std::uint64_t seed, Tally& tally) { KillAgainAndAgain(seed, tally, WriteServed); }

void ExceedFileSizeLimit(std::uint64_t seed, Tally& tally) {
  const TempFolder folder;
  Child child([&](Child::Counters& done) {
    Random random(seed);
    std::signal(SIGXFSZ, SIG_IGN);
    FillAndResume(folder.path(), [&](bool tight) {
      rlimit limit{};
      getrlimit(RLIMIT_FSIZE, &limit);
      limit.rlim_cur = tight ? random.Between(300, 8000) : limit.rlim_max;
      Require(setrlimit(RLIMIT_FSIZE, &limit) == 0, "Cannot limit the size of files");
    });
    done[0] = 1;
  });
  Require(child.WaitFor(1), "The child failed");
  ++tally.count;
}

// The mount is the child's alone, and ends with it.
void FillTmpfs(std::uint64_t seed, Tally& tally) {
  const TempFolder folder;
  Child child([&](Child::Counters& done) {
    const bool mounted = unshare(CLONE_NEWNS) == 0 &&
                         mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0 &&
                         mount("hblite", folder.path().c_str(), "tmpfs", 0, "size=1m") == 0;
    Random random(seed);
    const std::string filler = folder.path() + "/filler";
    const auto set_tight = [&](bool tight) {
      std::filesystem::remove(filler);
      if (!tight) return;
      const std::size_t room = std::filesystem::space(folder.path()).available;
      std::ofstream(filler) << std::string(room - random.Below(60'000), 'x');
    };
    if (mounted) FillAndResume(folder.path() + "/store", set_tight);
    done[1] = mounted ? 1 : 0;
    done[0] = 1;
  });
  Require(child.WaitFor(1), "The child failed");
  ++tally.count;
  ++tally.details[child.counter(1) == 1 ? "filled" : "SKIPPED as mounting is not allowed"];
}

void MakeCalls(const std::string& root, bool simulated) {
  const auto disk = std::make_shared<SimulatedDisk>();
  disk->SetHook([&](SimulatedDisk::Call call, const std::string& path) {
    if (SimulatedDisk::Mutates(call)) fmt::print("{} {}\n", SimulatedDisk::NameOf(call), path);
    if (call == SimulatedDisk::Call::kCreateFolder) fmt::print("fsync {}\n", root);
    return true;
  });
  const auto scheduler = std::make_shared<FakeScheduler>();
  const Options options{.configuration = Busy(),
                        .file_system = simulated ? disk : NewPosixFileSystem(),
                        .clock = std::make_shared<FakeClock>(1000),
                        .scheduler = scheduler};
  Connection db = Connection::Open(root + "/store", options);
  CreateTable(db);
  for (int i = 0; i < 200; ++i) {
    db.table("t").Put(RowOf(PrefixOf(i % 4, 0), i).WithDurability(static_cast<Durability>(i % 5)));
    scheduler->RunFor(std::chrono::milliseconds(100));
  }
  db.admin().Backup(root + "/copy", options.file_system);
  db.admin().Snapshot({"s", "t"});
  db.admin().Split("t", "1");
  db.admin().MajorCompact("t");
  db.admin().DeleteSnapshot("s");
  db.Close();
  db = Connection::Open(root + "/copy", options);  // Replays its logs.
}

}  // namespace hblite::test
