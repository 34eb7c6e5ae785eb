// Crashes, failing disks and damaged files, on the simulated disk.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/engine/printing.h"
#include "tests/engine/workload.h"

namespace hblite::test {
namespace {

using namespace std::chrono_literals;
using Call = SimulatedDisk::Call;
using Crash = SimulatedDisk::Crash;
using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

constexpr Crash kCrashes[] = {Crash::kKill, Crash::kLoseAll, Crash::kLoseData, Crash::kTear,
                              Crash::kScramble};

bool IsLog(const std::string& path) { return path.ends_with(".log"); }
bool IsStoreFile(const std::string& path) { return path.ends_with(".sst"); }
bool IsManifest(const std::string& path) { return path.find("MANIFEST") != std::string::npos; }

struct Sweep {
  int images = 0;
  std::string failure;  // The first.
  Metrics totals;
};

// Crashes between each two mutating calls, and after the last. `honoured` may void some syncs.
Sweep RunSweep(std::uint64_t seed, int steps, const SimulatedDisk::Hook& honoured) {
  Sweep sweep;
  std::optional<Workload> workload;
  const auto check = [&](const std::string& where) {
    for (const Crash crash : kCrashes) {
      if (!sweep.failure.empty()) return;
      try {
        workload->CheckImage(crash, ++sweep.images);
      } catch (const std::exception& error) {
        sweep.failure = fmt::format("seed {}, image {}, crash {} {}: {}", seed, sweep.images,
                                    static_cast<int>(crash), where, error.what());
      }
    }
  };
  workload.emplace(seed, [&](Call call, const std::string& path) {
    if (call != Call::kRead)
      check(fmt::format("before call {} on {}", static_cast<int>(call), path));
    return honoured(call, path);
  });
  try {
    workload->Run(steps);
    if (!workload->errors().empty()) throw Error(workload->errors().front());
  } catch (const std::exception& error) {
    if (sweep.failure.empty()) sweep.failure = fmt::format("seed {}: {}", seed, error.what());
  }
  check("at the end");
  sweep.totals = workload->totals();
  return sweep;
}

class CrashSweep : public testing::TestWithParam<int> {};

TEST_P(CrashSweep, EveryImageOpensToAPrefixWithAllThatWasPromised) {
  const Sweep sweep = RunSweep(Seed(GetParam()), 250, [](auto, auto&) { return true; });
  EXPECT_EQ(sweep.failure, "");
  EXPECT_GT(sweep.totals.log_rolls, 0U);
  EXPECT_GT(sweep.totals.flushes, 0U);
  EXPECT_GT(sweep.totals.compactions, 0U);
  fmt::print("{} images, {} log rolls, {} flushes, {} compactions\n", sweep.images,
             sweep.totals.log_rolls, sweep.totals.flushes, sweep.totals.compactions);
}

INSTANTIATE_TEST_SUITE_P(Seeds, CrashSweep, testing::Range(0, 4));

TEST(CrashOracle, NoticesEachKindOfSyncGoingMissing) {
  for (const auto is_void : {IsLog, IsStoreFile, IsManifest}) {
    const auto honoured = [&](Call call, auto& path) {
      return call != Call::kSync || !is_void(path);
    };
    EXPECT_NE(RunSweep(Seed(0), 250, honoured).failure, "");
  }
  const auto honoured = [](Call call, auto& /*path*/) { return call != Call::kSyncFolder; };
  EXPECT_NE(RunSweep(Seed(0), 250, honoured).failure, "");
}

// Whether the workload reached the call.
bool FailCall(std::uint64_t seed, int target, bool for_good) {
  const ErrorCode code = target % 2 == 0 ? ErrorCode::kIo : ErrorCode::kNoSpace;
  int calls = 0;
  bool repaired = false;
  std::string where;
  Workload workload(seed, [&](Call call, const std::string& path) {
    if (++calls == target) where = fmt::format("call {} on {}", static_cast<int>(call), path);
    const bool fails = calls == target || (for_good && calls > target && !repaired);
    return fails ? throw Error(code, "Injected fault on " + path) : true;
  });
  try {
    workload.Run(100);
    if (calls < target) return false;
    repaired = true;
    workload.CheckImage(Crash::kScramble, target);
    workload.CheckRecovers();
    for (const Error& error : workload.errors()) {
      if (std::string_view(error.what()).find("Injected fault") == std::string::npos) throw error;
    }
  } catch (const std::exception& error) {
    ADD_FAILURE() << fmt::format("seed {}, fault {}, {}: {}", seed, target, where, error.what());
  }
  return true;
}

class FaultSweep : public testing::TestWithParam<bool> {};

TEST_P(FaultSweep, NoFailedCallCostsAPromisedWrite) {
  int target = 1;
  while (!HasFailure() && FailCall(Seed(GetParam() ? 10 : 11), target, GetParam())) ++target;
  EXPECT_GT(target, 100);
  fmt::print("{} faults\n", target - 1);
}

INSTANTIATE_TEST_SUITE_P(OnceAndForGood, FaultSweep, testing::Bool());

class Disk : public testing::Test {
 protected:
  Disk() { db_.admin().CreateTable({.name = "t", .families = {{.name = "f"}, {.name = "g"}}}); }

  Connection OpenOn(const std::shared_ptr<SimulatedDisk>& disk) {
    return Connection::Open("/store", {.warn = [this](auto text) { warnings_ += text; },
                                       .file_system = disk,
                                       .clock = std::make_shared<FakeClock>(1),
                                       .scheduler = scheduler_});
  }

  void Write(std::string_view row, Durability level = Durability::kUseDefault) {
    db_.table("t").Put(Put(row).Add("f", "q", row).Add("g", "q", row).WithDurability(level));
  }

  static std::string Keys(const Connection& db) {
    std::string keys;
    for (const Row& row : db.table("t").Scan()) keys += row.key();
    return keys;
  }

  std::string KeysAfter(Crash crash) { return Keys(OpenOn(disk_->After(crash))); }

  void FailOnce(Call failing, bool (*matches)(const std::string&)) {
    disk_->SetHook([=, failed = false](Call call, const std::string& path) mutable {
      if (call != failing || !matches(path) || std::exchange(failed, true)) return true;
      throw Error(ErrorCode::kNoSpace, "Injected fault");
    });
  }

  void ExpectReadOnly() {
    EXPECT_THAT(ErrorOf([&] { Write("x"); }), AllOf(HasSubstr("read-only"), HasSubstr("Injected")));
    EXPECT_THAT(ErrorOf([&] { Write("y", Durability::kSkipWal); }), HasSubstr("read-only"));
    EXPECT_THAT(ErrorOf([&] { db_.admin().CreateNamespace({"n"}); }), HasSubstr("read-only"));
    EXPECT_EQ(Keys(db_), "a");
    EXPECT_EQ(KeysAfter(Crash::kLoseAll), "a");
  }

  // The result of opening `disk` with one file's bytes replaced, and of reading it all.
  std::string ReadDamaged(const SimulatedDisk& disk, const std::string& path, std::string bytes) {
    const std::shared_ptr<SimulatedDisk> damaged = disk.After(Crash::kLoseAll);
    damaged->Overwrite(path, std::move(bytes));
    std::string cells;
    const std::string error = ErrorOf([&] {
      const Connection db = OpenOn(damaged);
      cells = Print(db.table("t"));
      for (const char* row : {"a", "b", "c", "d"})
        cells += Print(db.table("t").Get(Get(row)).cells());
    });
    return error == "no error" ? cells : error;
  }

  std::string warnings_;
  std::shared_ptr<SimulatedDisk> disk_ = std::make_shared<SimulatedDisk>();
  std::shared_ptr<FakeScheduler> scheduler_ = std::make_shared<FakeScheduler>();
  Connection db_ = OpenOn(disk_);
};

TEST_F(Disk, TheDefaultSurvivesAPowerCut) {
  Write("a");
  EXPECT_EQ(KeysAfter(Crash::kLoseAll), "a");
}

TEST_F(Disk, TheZerosAheadOfSmallSyncsAreNeitherRecordsNorDamage) {
  db_.Close();
  db_ =
      Connection::Open("/store", {.configuration = {{"hbase.regionserver.hlog.blocksize", "4000"}},
                                  .file_system = disk_,
                                  .scheduler = scheduler_});
  std::string keys;
  for (char row = '!'; row <= '~'; ++row) {
    Write(std::string(1, row));
    keys += row;
    scheduler_->RunFor();
    for (const Crash crash : kCrashes) ASSERT_EQ(KeysAfter(crash), keys);
  }
  EXPECT_GT(db_.admin().GetMetrics().log_rolls, 1U);
  const auto is_padded = [](const auto& file) {
    return file.second.ends_with(std::string(999, '\0'));
  };
  EXPECT_GT(std::ranges::count_if(disk_->After(Crash::kKill)->Contents(), is_padded), 1);
}

TEST_F(Disk, SyncWalSurvivesAKillAtOnceAndAPowerCutAfterTheInterval) {
  Write("a", Durability::kSyncWal);
  EXPECT_EQ(KeysAfter(Crash::kKill), "a");
  EXPECT_EQ(KeysAfter(Crash::kLoseAll), "");
  scheduler_->RunFor(1s);
  EXPECT_EQ(KeysAfter(Crash::kLoseAll), "a");
}

TEST_F(Disk, AsyncWalSurvivesAPowerCutAfterEachInterval) {
  for (const std::string_view keys : {"a", "ab"}) {
    Write(keys.substr(keys.size() - 1), Durability::kAsyncWal);
    EXPECT_NE(KeysAfter(Crash::kLoseAll), keys);
    scheduler_->RunFor(1s);
    EXPECT_EQ(KeysAfter(Crash::kLoseAll), keys);
  }
}

TEST_F(Disk, SkipWalSurvivesOnlyOnceFlushed) {
  Write("a", Durability::kSkipWal);
  Write("b");
  EXPECT_EQ(KeysAfter(Crash::kKill), "b");
  db_.admin().Flush("t");
  EXPECT_EQ(KeysAfter(Crash::kLoseAll), "ab");
}

TEST_F(Disk, AQuietStoreIsFlushedEachHour) {
  for (const std::string_view keys : {"a", "ab"}) {
    Write(keys.substr(keys.size() - 1), Durability::kSkipWal);
    scheduler_->RunFor(59min);
    EXPECT_NE(KeysAfter(Crash::kKill), keys);
    scheduler_->RunFor(1min);
    EXPECT_EQ(KeysAfter(Crash::kLoseAll), keys);
  }
}

TEST_F(Disk, AMutationOverridesItsTable) {
  TableDescriptor table = db_.admin().DescribeTable("t");
  table.durability = Durability::kSkipWal;
  db_.admin().ModifyTable(table);
  Write("a");
  Write("b", Durability::kFsyncWal);
  EXPECT_EQ(KeysAfter(Crash::kLoseAll), "b");
}

TEST_F(Disk, ABatchTakesItsStrongestLevelButSkipWalItemsStayUnlogged) {
  const auto put = [](auto row, Durability level) {
    return Put(row).Add("f", "q", "").WithDurability(level);
  };
  db_.table("t").Put(std::vector{put("a", Durability::kFsyncWal), put("b", Durability::kSkipWal),
                                 put("c", Durability::kAsyncWal)});
  EXPECT_EQ(KeysAfter(Crash::kLoseAll), "ac");
}

TEST_F(Disk, AFailedLogAppendLeavesTheStoreReadOnly) {
  Write("a");
  FailOnce(Call::kAppend, IsLog);
  EXPECT_EQ(CodeOf([&] { Write("b"); }), ErrorCode::kNoSpace);
  ExpectReadOnly();
}

TEST_F(Disk, AFailedLogSyncLeavesTheStoreReadOnly) {
  Write("a");
  FailOnce(Call::kSync, IsLog);
  EXPECT_EQ(CodeOf([&] { Write("b"); }), ErrorCode::kNoSpace);
  ExpectReadOnly();
}

TEST_F(Disk, AFailedManifestSyncLeavesTheStoreReadOnly) {
  Write("a");
  FailOnce(Call::kSync, IsManifest);
  EXPECT_EQ(CodeOf([&] { db_.admin().Flush("t"); }), ErrorCode::kNoSpace);
  ExpectReadOnly();
}

TEST_F(Disk, AFailedIntervalSyncIsReported) {
  Write("a", Durability::kSyncWal);
  FailOnce(Call::kSync, IsLog);
  scheduler_->RunFor(1s);
  EXPECT_THAT(warnings_, HasSubstr("Injected"));
  EXPECT_THAT(ErrorOf([&] { Write("b"); }), HasSubstr("read-only"));
}

TEST_F(Disk, AFailedFlushOrReadCanBeTriedAgain) {
  Write("a");
  FailOnce(Call::kAppend, IsStoreFile);
  EXPECT_EQ(CodeOf([&] { db_.admin().Flush("t"); }), ErrorCode::kNoSpace);
  Write("b");
  db_.admin().Flush("t");
  EXPECT_EQ(db_.admin().GetMetrics().memstore_bytes, 0U);
  db_.Close();
  db_ = OpenOn(disk_);
  FailOnce(Call::kRead, IsStoreFile);
  EXPECT_THAT(ErrorOf([&] { Keys(db_); }), HasSubstr("Injected"));
  EXPECT_EQ(Keys(db_), "ab");
}

auto NamesDamageIn(const std::string& path) {
  return AllOf(StartsWith("Corruption"), HasSubstr(path.substr(path.rfind('/') + 1)));
}

TEST_F(Disk, AFlippedBitInAClosedStoreGivesTheRightAnswerOrNamesTheFile) {
  Write("a");
  // Long enough to leave the block's start to its own checksum, beyond that of the file's tail.
  db_.table("t").Put(Put("b").Add("f", "q", std::string(4000, 'x')));
  db_.Close();
  const auto files = disk_->Contents();
  const std::string right = ReadDamaged(*disk_, "/store/MANIFEST", files.at("/store/MANIFEST"));
  ASSERT_THAT(right, StartsWith("a f:q"));
  for (const auto& [path, bytes] : files) {
    for (std::size_t bit = 0; bit < 8 * bytes.size(); ++bit) {
      const std::size_t at = bit / 8;
      std::string flipped = bytes;
      flipped[at] = static_cast<char>(bytes[at] ^ (1 << bit % 8));
      const std::string result = ReadDamaged(*disk_, path, flipped);
      if (result == right) continue;
      const bool in_title = IsManifest(path) && at <= bytes.find('\n');
      if (in_title && (result.starts_with("NotAStore") || result.starts_with("NewerFormat")))
        continue;
      ASSERT_THAT(result, NamesDamageIn(path)) << "byte " << at << " of " << bytes.size();
    }
  }
}

// Only the last record can pass for a write that a power cut tore.
TEST_F(Disk, AFlippedByteInALiveLogNamesTheFile) {
  for (const char* row : {"a", "b", "c"}) Write(row);
  const auto before_last = disk_->Contents();
  Write("d");
  int flips = 0;
  for (const auto& [path, bytes] : disk_->Contents()) {
    for (std::size_t at = 0; IsLog(path) && at < before_last.at(path).size(); ++at, ++flips) {
      std::string flipped = bytes;
      flipped[at] = static_cast<char>(bytes[at] ^ (1 << at % 8));
      ASSERT_THAT(ReadDamaged(*disk_, path, flipped), NamesDamageIn(path)) << "byte " << at;
    }
  }
  EXPECT_GT(flips, 50);
}

TEST_F(Disk, AMissingCutOrSwappedStoreFileIsNamed) {
  Write("a");
  db_.admin().Flush("t");
  Write("b");
  db_.Close();
  auto files = disk_->Contents();
  std::erase_if(files, [](const auto& file) { return !IsStoreFile(file.first); });
  ASSERT_EQ(files.size(), 4U);
  for (const auto& [path, bytes] : files) {
    for (const std::size_t size : {std::size_t{0}, bytes.size() / 2, bytes.size() - 1}) {
      EXPECT_THAT(ReadDamaged(*disk_, path, bytes.substr(0, size)), NamesDamageIn(path));
    }
    for (const auto& [other, other_bytes] : files) {
      if (other == path) continue;
      EXPECT_THAT(ReadDamaged(*disk_, path, other_bytes), NamesDamageIn(path)) << other;
    }
    const std::shared_ptr<SimulatedDisk> without = disk_->After(Crash::kKill);
    without->Remove(path);
    EXPECT_THAT(ErrorOf([&] { Keys(OpenOn(without)); }), NamesDamageIn(path));
  }
}

TEST_F(Disk, AMissingLogOrManifestIsRefusedWithNothingChanged) {
  Write("a");
  db_.admin().Flush("t");
  Write("b");
  for (const auto& [path, bytes] : disk_->Contents()) {
    if (IsStoreFile(path)) continue;
    const std::shared_ptr<SimulatedDisk> without = disk_->After(Crash::kKill);
    without->Remove(path);
    const auto before = without->Contents();
    EXPECT_THAT(CodeOf([&] { OpenOn(without); }),
                testing::AnyOf(ErrorCode::kCorruption, ErrorCode::kNotAStore))
        << path;
    EXPECT_TRUE(without->Contents() == before) << path;
  }
}

}  // namespace
}  // namespace hblite::test
