// Crashes, failing disks and damaged files, on the simulated disk.
#include <gmock/gmock.h>

#include "hblite/controls.h"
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

// Whether power cuts during a workload show that the syncs which `is_void` picks do nothing.
bool OracleNotices(const SimulatedDisk::Hook& is_void) {
  bool noticed = false;
  std::optional<Workload> workload;
  workload.emplace(Seed(1), [&](Call call, const std::string& path) {
    try {
      if (!noticed && call == Call::kCreate) workload->CheckImage(Crash::kLoseAll, 0);
    } catch (const std::exception&) {
      noticed = true;
    }
    return noticed || !is_void(call, path);
  });
  try {
    for (int i = 0; i < 100 && !noticed; ++i) noticed = !workload->Step() || noticed;
  } catch (const std::logic_error&) {
    return true;
  }
  return noticed;
}

TEST(CrashOracle, NoticesEachKindOfSyncGoingMissing) {
  EXPECT_FALSE(OracleNotices([](Call /*call*/, auto& /*path*/) { return false; }));
  EXPECT_TRUE(OracleNotices([](Call call, auto& /*path*/) { return call == Call::kSyncFolder; }));
  for (const auto is_void : {IsLog, IsStoreFile, IsManifest}) {
    EXPECT_TRUE(
        OracleNotices([&](Call call, auto& path) { return call == Call::kSync && is_void(path); }));
  }
}

class Disk : public testing::Test {
 protected:
  Disk() { db_.admin().CreateTable({.name = "t", .families = {{.name = "f"}, {.name = "g"}}}); }

  Connection OpenOn(const std::shared_ptr<SimulatedDisk>& disk) {
    return Connection::Open("/store", {.memory_budget_bytes = memory_budget_,
                                       .configuration = configuration_,
                                       .warn = [this](auto text) { warnings_ += text; },
                                       .file_system = disk,
                                       .clock = clock_,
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

  void FailOnce(Call failing, bool (*matches)(const std::string&),
                ErrorCode code = ErrorCode::kIo) {
    disk_->SetHook([=, failed = false](Call call, const std::string& path) mutable {
      if (call != failing || !matches(path) || std::exchange(failed, true)) return true;
      throw Error(code, "Injected fault");
    });
  }

  // No file can grow until the others have shrunk to leave `room`, or the hook is taken off.
  void Fill(std::ptrdiff_t room = 0) {
    disk_->SetHook([disk = disk_.get(), limit = disk_->bytes() + room](Call call, auto& /*path*/) {
      if (call != Call::kAppend || disk->bytes() < limit) return true;
      throw SimulatedDisk::NothingWritten(ErrorCode::kNoSpace, "Injected fault");
    });
  }

  // The connection stays on the old disk, until another replaces it.
  void Kill() { disk_ = disk_->After(Crash::kKill); }

  std::ptrdiff_t CountFiles(bool (*matches)(const std::string&)) {
    return std::ranges::count_if(disk_->Contents(), matches, [](auto& file) { return file.first; });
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
  std::size_t memory_budget_ = Options().memory_budget_bytes;
  Attributes configuration_;
  std::shared_ptr<FakeClock> clock_ = std::make_shared<FakeClock>(1);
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

TEST_F(Disk, AnIoErrorInTheLogLeavesTheStoreReadOnly) {
  Write("a");
  FailOnce(Call::kAppend, IsLog);
  EXPECT_EQ(CodeOf([&] { Write("b"); }), ErrorCode::kIo);
  ExpectReadOnly();
}

TEST_F(Disk, AFailedSyncOfAnyFileLeavesTheStoreReadOnly) {
  Write("a");
  for (const auto matches : {IsStoreFile, IsManifest, IsLog}) {
    Kill();
    db_ = OpenOn(disk_);
    Write("a", Durability::kSyncWal);
    FailOnce(Call::kSync, matches);
    EXPECT_EQ(CodeOf([&] { db_.admin().Flush("t"); }), ErrorCode::kIo);
    ExpectReadOnly();
  }
}

TEST_F(Disk, AReadOnlyStoreBacksUpEveryWriteThatReturned) {
  Write("a");
  db_.admin().Flush("t");
  Write("b", Durability::kSkipWal);
  Write("c", Durability::kAsyncWal);
  FailOnce(Call::kSync, IsLog);
  scheduler_->RunFor(1s);
  ASSERT_THAT(ErrorOf([&] { Write("x"); }), HasSubstr("read-only"));
  const auto copy = std::make_shared<SimulatedDisk>();
  db_.admin().Backup("/store", copy);
  EXPECT_EQ(Keys(OpenOn(copy->After(Crash::kLoseAll))), "abc");
}

TEST_F(Disk, OnlyTheWriteThatMeetsAFullDiskTakesEffectOnceThereIsRoom) {
  Write("a");
  Fill();
  EXPECT_EQ(CodeOf([&] { Write("b"); }), ErrorCode::kNoSpace);
  EXPECT_THAT(ErrorOf([&] { Write("c"); }),
              AllOf(StartsWith("NoSpace"), HasSubstr("has room"), HasSubstr("Injected")));
  EXPECT_EQ(Keys(db_), "a");
  disk_->SetHook(nullptr);
  Write("d");
  EXPECT_EQ(Keys(db_), "abd");
  EXPECT_EQ(KeysAfter(Crash::kLoseAll), "abd");
  EXPECT_EQ(CountFiles(IsLog), 1);
  EXPECT_EQ(db_.admin().GetMetrics().disk_bytes, disk_->bytes());
}

TEST_F(Disk, AnyChangeOrTheIntervalSyncResumesAfterAFullDisk) {
  const std::function<void()> changes[] = {[&] { db_.admin().Flush("t"); },
                                           [&] { db_.admin().MajorCompact("t"); },
                                           [&] { db_.admin().CreateNamespace({"n"}); },
                                           [&] { scheduler_->RunFor(1s); }, [&] { db_.Close(); }};
  std::string keys;
  for (const auto& change : changes) {
    keys += static_cast<char>('a' + keys.size());
    Write(keys.substr(keys.size() - 1), Durability::kAsyncWal);
    Fill();
    scheduler_->RunFor(5s);
    EXPECT_NE(KeysAfter(Crash::kKill), keys);
    disk_->SetHook(nullptr);
    change();
    EXPECT_EQ(KeysAfter(Crash::kLoseAll), keys);
  }
}

TEST_F(Disk, TriesToResumeThatFailGiveTheirRoomBack) {
  Write("a");
  for (const Call call : {Call::kAppend, Call::kSync}) {
    FailOnce(Call::kAppend, IsLog, ErrorCode::kNoSpace);
    ASSERT_EQ(CodeOf([&] { Write("b"); }), ErrorCode::kNoSpace);
    const std::ptrdiff_t before = CountFiles(IsStoreFile);
    for (int i = 0; i < 3; ++i) {
      FailOnce(call, IsManifest, ErrorCode::kNoSpace);
      EXPECT_EQ(CodeOf([&] { Write("c"); }), ErrorCode::kNoSpace);
      // The files of an edit whose sync failed are kept until the manifest is written anew.
      EXPECT_EQ(CountFiles(IsStoreFile), before + (call == Call::kSync ? 2 : 0));
    }
    Write("d");
    EXPECT_EQ(CountFiles(IsStoreFile), before + 2);
  }
}

TEST_F(Disk, TriesToResumeGetATenthOfTheTime) {
  Write("a");
  int tries = 0;
  std::chrono::milliseconds cost = 1s;
  disk_->SetHook([&](Call call, const std::string& path) {
    if (call != Call::kAppend) return true;
    tries += IsStoreFile(path) ? 1 : 0;
    clock_->Advance(cost);
    throw Error(ErrorCode::kNoSpace, "Injected fault");
  });
  for (int i = 0; i < 5; ++i) EXPECT_EQ(CodeOf([&] { Write("b"); }), ErrorCode::kNoSpace);
  EXPECT_EQ(tries, 1);
  clock_->Advance(9s);
  cost = 5ms;
  EXPECT_EQ(CodeOf([&] { Write("b"); }), ErrorCode::kNoSpace);
  disk_->SetHook(nullptr);
  Write("c");
  EXPECT_EQ(clock_->slept(), 45ms);
  EXPECT_EQ(Keys(db_), "abc");
}

TEST_F(Disk, ALogLargerThanTheMemoryIsReplayedWithOrWithoutRoom) {
  std::string keys;
  for (char row = 'a'; row <= 'z'; keys += row++) {
    db_.table("t").Put(Put(std::string(1, row)).Add("f", "q", std::string(50'000, row)));
  }
  memory_budget_ = 1 << 20;
  EXPECT_GT(OpenOn(disk_->After(Crash::kKill)).admin().GetRegionMetrics("t")[0].stores[0].files,
            1U);
  EXPECT_EQ(KeysAfter(Crash::kKill), keys);
  Kill();
  Fill(500'000);
  db_ = OpenOn(disk_);
  EXPECT_THAT(warnings_, HasSubstr("until the disk has room"));
  EXPECT_EQ(Keys(db_), keys);
  EXPECT_EQ(CodeOf([&] { Write("~"); }), ErrorCode::kNoSpace);
  EXPECT_EQ(CountFiles(IsStoreFile), 0);
  disk_->SetHook(nullptr);
  Write("~");
  EXPECT_EQ(KeysAfter(Crash::kLoseAll), keys + "~");
}

TEST_F(Disk, AFileThatACrashLeftOnAFullDiskGoesToMakeRoom) {
  Write("a");
  Kill();
  disk_->Create("/store/000099.sst")->Append(std::string(100'000, 'x'));
  Fill();
  db_ = OpenOn(disk_);
  Write("b");
  EXPECT_EQ(KeysAfter(Crash::kLoseAll), "ab");
}

// The process dies before the edit that ends a compaction, or the manifest's new name, is synced.
TEST_F(Disk, OpeningOnAFullDiskRemovesNoFileThatAPowerCutWouldNeed) {
  std::vector<std::shared_ptr<SimulatedDisk>> images;
  Write("a");
  db_.admin().Flush("t");
  // After an edit fails, the next is a new manifest.
  FailOnce(Call::kAppend, IsManifest, ErrorCode::kNoSpace);
  ASSERT_EQ(CodeOf([&] { db_.admin().CreateNamespace({"n"}); }), ErrorCode::kNoSpace);
  disk_->SetHook([&](Call call, const std::string& /*path*/) {
    if (call == Call::kSync || call == Call::kSyncFolder) {
      images.push_back(disk_->After(Crash::kKill));
    }
    return true;
  });
  db_.admin().MajorCompact("t");
  disk_->SetHook(nullptr);
  for (const auto& image : images) {
    image->SetHook([](Call call, const std::string& /*path*/) {
      return call != Call::kCreate ? true : throw Error(ErrorCode::kNoSpace, "Injected fault");
    });
    const Connection db = OpenOn(image);
    for (std::uint64_t subset = 0; subset < 64; ++subset) {
      ASSERT_EQ(Keys(OpenOn(image->After(Crash::kTear, subset))), "a");
    }
  }
}

TEST_F(Disk, ACloseThatCannotFlushStillSyncsTheLog) {
  Write("a", Durability::kAsyncWal);
  FailOnce(Call::kAppend, IsStoreFile);
  EXPECT_EQ(CodeOf([&] { db_.Close(); }), ErrorCode::kIo);
  EXPECT_EQ(KeysAfter(Crash::kLoseAll), "a");
}

TEST_F(Disk, ARestoredCheckpointIsDurableOrLeavesTheStoreReadOnly) {
  Controls controls(db_);
  Write("a");
  controls.Save("saved");
  Write("b");
  controls.Restore("saved");
  EXPECT_EQ(KeysAfter(Crash::kLoseAll), "a");
  FailOnce(Call::kAppend, IsLog, ErrorCode::kNoSpace);
  EXPECT_EQ(CodeOf([&] { controls.Restore("saved"); }), ErrorCode::kNoSpace);
  EXPECT_THAT(ErrorOf([&] { Write("c"); }), HasSubstr("opened again"));
  EXPECT_THAT(ErrorOf([&] { db_.admin().Backup("/copy", disk_); }), HasSubstr("opened again"));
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
  FailOnce(Call::kAppend, IsStoreFile, ErrorCode::kNoSpace);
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

// No later record vouches for these writes, so the seal must.
TEST_F(Disk, DamageToTheLastWriteOfALogThatHasRolledIsNamed) {
  db_.Close();
  configuration_ = {{"hbase.regionserver.hlog.blocksize", "20"}};
  db_ = OpenOn(disk_);
  Write("a", Durability::kSyncWal);
  scheduler_->RunFor();
  ASSERT_EQ(CountFiles(IsLog), 2);
  auto [path, bytes] = *disk_->Contents().begin();
  bytes[30] ^= 1;
  EXPECT_THAT(ReadDamaged(*disk_, path, bytes), NamesDamageIn(path));
}

// A file system may show old sectors in the place of new ones after a crash.
TEST_F(Disk, ARecordOfAnotherLogOrOffsetIsNotReplayed) {
  const auto other = disk_->After(Crash::kKill);
  const Connection twin = OpenOn(other);
  twin.table("t").Put(Put("x").Add("f", "q", ""));
  Write("a");
  const auto [path, bytes] = *disk_->Contents().begin();
  const auto keys_with = [&, path = path](const std::string& log) {
    const std::shared_ptr<SimulatedDisk> image = disk_->After(Crash::kKill);
    image->Overwrite(path, log);
    return Keys(OpenOn(image));
  };
  EXPECT_EQ(keys_with(bytes), "a");
  EXPECT_EQ(keys_with(other->Contents().begin()->second), "");
  Write("b");
  EXPECT_EQ(keys_with(disk_->Contents().at(path).substr(bytes.size())), "");
}

// The file is larger than the part of its end that the manifest has a hash of.
TEST_F(Disk, AStoreFileThatHasGrownIsNamed) {
  db_.table("t").Put(Put("a").Add("f", "q", std::string(5000, 'x')));
  db_.Close();
  const auto [path, bytes] = *disk_->Contents().begin();
  EXPECT_THAT(ReadDamaged(*disk_, path, bytes + "more"), NamesDamageIn(path));
}

}  // namespace
}  // namespace hblite::test
