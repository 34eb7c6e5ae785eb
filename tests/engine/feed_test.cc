// The change feed of an embedded store. The crash sweep follows tables too (workload.h).
#include <thread>

#include "tests/engine/generator.h"
#include "tests/engine/store_fixture.h"
#include "tests/engine/subscriber.h"

namespace hblite::test {
namespace {

using namespace std::chrono_literals;
using Kind = Change::Kind;
using testing::HasSubstr;

std::string Print(ChangeStream stream) {
  constexpr const char* kKinds[] = {"row",   "write",    "expiry", "create",
                                    "alter", "truncate", "drop"};
  std::string text;
  while (const Change* change = stream.Next()) {
    text += fmt::format("{}({}", kKinds[static_cast<int>(change->kind)], change->row);
    if (!change->end_row.empty()) text += ".." + change->end_row;
    for (const Cell& cell : change->cells) {
      text += fmt::format(" {}:{}={}", cell.family, cell.qualifier,
                          cell.is_marker() ? NameOf(cell.type) : cell.value);
    }
    if (change->kind == Kind::kAlter) text += std::to_string(change->schema.families.size());
    text += ") ";
  }
  return text;
}

class Following : public Store {
 protected:
  Following() {
    options_.warn = [this](std::string_view message) { warnings_ += message; };
    Reopen();
    sink_.CatchUp(*db_);
  }

  void Set(const std::string& row, const std::string& value, std::int64_t ttl_ms = kNoTtl) {
    table().Put(Put(row).Add("f", "q", value).WithTtl(ttl_ms));
  }
  ChangeStream Read(FeedView view = FeedView::kChangedRows) {
    return Feed(*db_).Read("sink", sink_.position.value(), view);
  }
  std::size_t CatchUpAndCheck() {
    const std::size_t given = sink_.CatchUp(*db_);
    sink_.CheckEquals(*db_);
    return given;
  }
  void ExpectSnapshotNeeded(const std::string& why) {
    EXPECT_THAT(ErrorOf([&] { sink_.CatchUp(*db_); }),
                testing::AllOf(testing::StartsWith("SnapshotNeeded"), HasSubstr(why)));
    sink_.position.reset();
    CatchUpAndCheck();
    Set("after", "1");
    EXPECT_EQ(CatchUpAndCheck(), 1U);
  }
  SubscriptionInfo Info() { return Feed(*db_).subscriptions().at(0); }
  std::vector<std::string> Logs() {
    std::vector<std::string> names = disk_->List("/store");
    std::erase_if(names, [](const std::string& name) { return !name.ends_with(".log"); });
    return names;
  }

  std::string warnings_;
  Subscriber sink_{"sink", "t"};
};

TEST_F(Following, EachViewOfTheSameChanges) {
  Set("gone", "0");
  sink_.CatchUp(*db_);
  Create("other");
  Set("b", "1");
  table("other").Put(Put("x").Add("f", "q", "x"));
  admin().Flush("t");
  table().Put(std::vector{Put("b").Add("f", "r", "2"), Put("a").Add("f", "q", "3")});
  admin().Split("t", "b");
  Reopen();
  admin().ModifyTable({.name = "t", .families = {{.name = "f"}, {.name = "g"}}});
  table().Put(Put("c").Add("g", "q", "4").Add("f", "q", "5").WithDurability(Durability::kSkipWal));
  table().Delete(Delete("gone").AddColumns("f", "q"));

  EXPECT_EQ(Print(Read(FeedView::kEveryChange)),
            "write(b f:q=1) write(b f:r=2) write(a f:q=3) alter(2) write(c f:q=5 g:q=4) "
            "write(gone f:q=DeleteColumn) ");
  const std::string rows = "alter(2) row(a f:q=3) row(b f:q=1 f:r=2) row(c f:q=5 g:q=4) ";
  EXPECT_EQ(Print(Read(FeedView::kWrittenRows)), rows);
  EXPECT_EQ(Print(Read()), rows + "row(gone) ");
  EXPECT_FALSE(Read().header().is_whole_table);
  EXPECT_EQ(CatchUpAndCheck(), 4U);
  EXPECT_EQ(CatchUpAndCheck(), 0U);
}

TEST_F(Following, TruncationAndDropComeInOrder) {
  admin().Split("t", "m");
  Set("a", "1");
  Set("x", "2");
  admin().TruncateRegion("t", admin().GetRegions("t")[0].id);
  EXPECT_EQ(Print(Read()), "truncate(..m) row(x f:q=2) ");
  admin().DisableTable("t");
  admin().TruncateTable("t");
  Set("b", "3");
  Drop("t");
  EXPECT_FALSE(Read().header().table);
  Create("t");
  Set("c", "4");
  Crash();
  EXPECT_EQ(Print(Read(FeedView::kEveryChange)),
            "write(a f:q=1) write(x f:q=2) truncate(..m) truncate() write(b f:q=3) drop() create() "
            "write(c f:q=4) ");
  EXPECT_TRUE(Read().header().is_whole_table);
  EXPECT_FALSE(Read(FeedView::kWrittenRows).header().is_whole_table);
  EXPECT_EQ(CatchUpAndCheck(), 1U);
}

TEST_F(Following, AStreamIsOfTheMomentThatItWasOpened) {
  admin().Split("t", "m");
  Set("a", "1");
  Set("x", "1");
  ChangeStream changes = Read();
  Feed(*db_).Subscribe("second", "t");
  ChangeStream snapshot = Feed(*db_).Snapshot("second");
  Set("x", "2");
  Set("y", "2");
  admin().Flush("t");
  admin().MajorCompact("t");
  Drop("t");
  EXPECT_EQ(Print(std::move(changes)), "row(a f:q=1) row(x f:q=1) ");
  EXPECT_EQ(Print(std::move(snapshot)), "row(a f:q=1) row(x f:q=1) ");
}

TEST_F(Following, ExpiryIsReportedOnceWhateverBecomesOfTheCell) {
  const std::function<void()> fates[] = {[] {}, [&] { admin().Flush("t"); },
                                         [&] { admin().MajorCompact("t"); }, [&] { Reopen(); },
                                         [&] { Crash(); }};
  for (const auto& fate : fates) {
    for (const bool flushed : {false, true}) {
      Set("brief", "1", /*ttl_ms=*/100);
      Set("long", "2", /*ttl_ms=*/1'000'000);
      if (flushed) admin().Flush("t");
      CatchUpAndCheck();
      Pass(100ms);
      EXPECT_EQ(CatchUpAndCheck(), 0U);
      Pass(1ms);
      fate();
      EXPECT_EQ(Print(Read(FeedView::kEveryChange)), "expiry(brief) ");
      EXPECT_EQ(Print(Read(FeedView::kWrittenRows)), "");
      EXPECT_EQ(CatchUpAndCheck(), 1U);
      admin().MajorCompact("t");
      EXPECT_EQ(CatchUpAndCheck(), 0U);
    }
  }
}

TEST_F(Following, AFileThatIsDroppedUnreadStillReportsItsRows) {
  admin().ModifyTable({.name = "t", .families = {{.name = "f", .ttl_seconds = 60}}});
  ReopenAutomatic();
  Set("a", "1");
  admin().Flush("t");
  CatchUpAndCheck();
  Pass(2min);
  ASSERT_EQ(admin().GetMetrics().expired_files, 1U);
  EXPECT_EQ(Print(Read()), "row(a) ");
}

TEST_F(Following, AFileIsNotSweptAgainUntilItsNextExpiry) {
  Set("a", "1", /*ttl_ms=*/10);
  Set("b", "1", /*ttl_ms=*/1000);
  Set("c", "1");
  admin().Flush("t");
  Pass(20ms);
  CatchUpAndCheck();
  const std::uint64_t blocks = admin().GetMetrics().cache_hits + admin().GetMetrics().cache_misses;
  Pass(980ms);
  EXPECT_EQ(sink_.CatchUp(*db_), 0U);
  EXPECT_EQ(admin().GetMetrics().cache_hits + admin().GetMetrics().cache_misses, blocks);
  Pass(1ms);
  EXPECT_EQ(Print(Read()), "row(b) ");
}

TEST_F(Following, ACompactionThatChangesAnAnswerIsReported) {
  table().Delete(Delete("hidden").AddColumns("f", "q", 20));
  table().Put(Put("older").Add("f", "q", 10, "old"));
  table().Put(Put("plain").Add("f", "q", 10, "old"));
  admin().Flush("t");
  table().Put(Put("older").Add("f", "q", 20, "new"));
  table().Put(Put("plain").Add("f", "q", 20, "new"));
  admin().Flush("t");
  table().Put(Put("hidden").Add("f", "q", 15, "shown"));
  table().Delete(Delete("older").AddColumn("f", "q", 20));
  CatchUpAndCheck();
  admin().MajorCompact("t");
  Crash();
  EXPECT_EQ(Print(Read()), "row(hidden f:q=shown) row(older) ");
}

TEST_F(Following, AWriteThatACrashTakesBackHidesNoChange) {
  table().Delete(Delete("r").AddColumns("f", "q", 10));
  admin().Flush("t");
  table().Put(Put("r").Add("f", "q", 5, "hidden"));
  CatchUpAndCheck();
  table().Put(Put("r").Add("f", "q", 20, "new").WithDurability(Durability::kAsyncWal));
  admin().MajorCompact("t");
  Crash();
  EXPECT_EQ(CatchUpAndCheck(), 1U);
}

// After a merge the store has two parts of one file, and a compaction takes just the first.
TEST_F(Following, ARewriteOfOnePartOfAFileReportsItsExpiries) {
  admin().ModifyTable(
      {.name = "t",
       .families = {{.name = "f"}},
       .attributes = {{"hbase.hstore.compaction.min", "2"}, {"hbase.hstore.compaction.max", "2"}}});
  Set("a", "1");
  admin().Flush("t");
  Set("b", "1", /*ttl_ms=*/100);
  for (int row = 0; row < 100; ++row) Set(fmt::format("x{}", row), std::string(1000, 'x'));
  admin().Split("t", "m");
  const std::vector<RegionInfo> halves = admin().GetRegions("t");
  admin().MergeRegions("t", {halves[0].id, halves[1].id});
  CatchUpAndCheck();
  static_cast<FakeClock&>(*options_.clock).Advance(1s);
  ReopenAutomatic();
  Pass(0s);
  ASSERT_GT(admin().GetMetrics().compactions, 0U);
  EXPECT_EQ(Print(Read()), "row(b) ");
}

TEST_F(Following, AFailedReadFailsTheCompactionAndNotTheSubscriber) {
  Set("a", "1", /*ttl_ms=*/100);
  admin().Flush("t");
  for (int row = 0; row < 500; ++row) Write(row);  // More than is kept from reading ahead.
  admin().Flush("t");
  sink_.CatchUp(*db_);
  Pass(1s);
  Reopen();
  bool written = false;
  disk_->SetHook([&](SimulatedDisk::Call call, const std::string& path) {
    written |= call == SimulatedDisk::Call::kSyncFolder;
    if (written && call == SimulatedDisk::Call::kRead) throw Error(ErrorCode::kIo, path);
    return true;
  });
  EXPECT_ERROR(admin().MajorCompact("t"), kIo);
  disk_->SetHook(nullptr);
  EXPECT_EQ(Print(Read()), "row(a) ");
}

TEST_F(Following, OnASmallDiskTheCapLeavesRoomForWrites) {
  options_.file_system = NewMemoryFileSystem(8 * kMiB);
  ReopenAutomatic({{"hbase.regionserver.hlog.blocksize", "200000"}});
  Create("t");
  sink_.position.reset();
  sink_.CatchUp(*db_);
  for (int i = 0; i < 20'000; ++i) {
    Write(i % 100);
    if (i % 50 == 0) Pass(1ms);
  }
  ExpectSnapshotNeeded("passed the cap");
}

TEST_F(Following, CellsComeBackWithTheClock) {
  Set("a", "1", /*ttl_ms=*/100);
  Pass(1s);
  CatchUpAndCheck();
  static_cast<FakeClock&>(*options_.clock).SetWall(1050);
  EXPECT_EQ(CatchUpAndCheck(), 1U);
  Pass(100ms);
  admin().Flush("t");
  EXPECT_EQ(Print(Read()), "row(a) ");
}

TEST_F(Following, OnlyUnacknowledgedChangesKeepLog) {
  Create("other");
  for (int i = 0; i < 3; ++i) {
    table("other").Put(Put("x").Add("f", "q", "x"));
    Reopen();
  }
  EXPECT_EQ(Logs().size(), 1U);
  Write(1);
  Reopen();
  EXPECT_EQ(Logs().size(), 2U);
  EXPECT_GT(Info().log_bytes, 1000U);
  const FeedPosition old = sink_.position.value();
  CatchUpAndCheck();
  EXPECT_EQ(Logs().size(), 1U);
  EXPECT_EQ(Info().oldest, sink_.position);
  Feed(*db_).Acknowledge("sink", old);
  EXPECT_EQ(Info().oldest, sink_.position);
  EXPECT_ERROR(Feed(*db_).Read("sink", old), kSnapshotNeeded);

  Write(2);
  Reopen();
  Feed(*db_).Unsubscribe("sink");
  EXPECT_EQ(Logs().size(), 1U);
}

TEST_F(Following, PastTheCapOnlyTheOneBehindLapses) {
  ReopenAutomatic({{"hblite.feed.max.log.size", "100k"},
                   {"hbase.regionserver.hlog.blocksize", "20000"},
                   {"hbase.regionserver.maxlogs", "1"}});
  Subscriber prompt{"z", "t"};
  Write(0);
  ChangeStream overtaken = Read();
  for (int i = 1; i < 300; ++i) {
    Write(i);
    Pass(0ms);
    if (i % 20 == 1) prompt.CatchUp(*db_);
    ASSERT_LE(Info().log_bytes, 100U << 10);
  }
  prompt.CatchUp(*db_);
  prompt.CheckEquals(*db_);
  EXPECT_THAT(warnings_, HasSubstr("Subscription sink needs a new snapshot"));
  EXPECT_THAT(Info().why_none, HasSubstr("hblite.feed.max.log.size"));
  for (int i = 0; i < 2; ++i) EXPECT_ERROR(overtaken.Next(), kSnapshotNeeded);
  ExpectSnapshotNeeded("passed the cap of 102400 bytes");
}

TEST_F(Following, AnOldLogThatIsDamagedOrGoneCostsOnlyASnapshot) {
  Write(1);
  Reopen();
  const std::string path = "/store/" + Logs().front();
  disk_->Overwrite(path, disk_->Contents().at(path).substr(0, 500));
  ExpectSnapshotNeeded("is damaged at offset 0");
  Write(2);
  Reopen();
  disk_->Remove("/store/" + Logs().front());
  Reopen();
  ExpectSnapshotNeeded("is gone");
}

TEST_F(Following, ARestoredTableNeedsASnapshot) {
  Write(1);
  admin().Snapshot({.name = "s", .table = "t"});
  Write(2);
  admin().DisableTable("t");
  admin().RestoreSnapshot("s");
  admin().EnableTable("t");
  ExpectSnapshotNeeded("restored or cloned");
}

TEST_F(Following, TooManyChangesOfSchemaNeedASnapshot) {
  for (int i = 0; i < 257; ++i) admin().ModifyTable(admin().DescribeTable("t"));
  ExpectSnapshotNeeded("over 256 changes of schema");
}

TEST_F(Following, AFullDiskCostsASnapshotOnlyToThoseBehind) {
  Create("idle");
  Subscriber idle{"z", "idle"};
  idle.CatchUp(*db_);
  Write(1);
  disk_->SetHook([](SimulatedDisk::Call call, const std::string& /*path*/) {
    if (call == SimulatedDisk::Call::kAppend) throw Error(ErrorCode::kNoSpace, "Full");
    return true;
  });
  EXPECT_ERROR(Write(2), kNoSpace);
  EXPECT_ERROR(Read(), kNoSpace);
  disk_->SetHook(nullptr);
  ExpectSnapshotNeeded("the disk was full");
  table("idle").Put(Put("r").Add("f", "q", "1"));
  EXPECT_EQ(idle.CatchUp(*db_), 1U);
}

// The edit that made them old may lie only in the page cache.
TEST_F(Following, OpeningOnAFullDiskRemovesNoOldLog) {
  Write(1);
  Reopen();
  const std::string old = Logs().front();
  options_.file_system = disk_ = disk_->After(SimulatedDisk::Crash::kKill);
  disk_->SetHook([](SimulatedDisk::Call call, const std::string& /*path*/) {
    if (call == SimulatedDisk::Call::kAppend) throw Error(ErrorCode::kNoSpace, "Full");
    return true;
  });
  Reopen();
  EXPECT_ERROR(Write(2), kNoSpace);
  EXPECT_THAT(Logs(), testing::Contains(old));
  disk_->SetHook(nullptr);
  Write(2);
  EXPECT_EQ(Logs().size(), 1U);
}

// The copy reaches the same sequence numbers, by other writes.
TEST_F(Following, AFolderThatIsPutBackRefusesLaterPositions) {
  for (const bool reopens : {false, true}) {
    const auto copy = disk_->After(SimulatedDisk::Crash::kKill);
    if (reopens) Reopen();
    Write(1);
    sink_.CatchUp(*db_);
    options_.file_system = disk_ = copy;
    for (int i = 0; i < 2; ++i) {
      Reopen();
      for (int row = 2; row < 9; ++row) Write(row);
    }
    ExpectSnapshotNeeded("not of its history");
  }
}

TEST_F(Following, ABackupAndAResetHaveNoSubscriptions) {
  Write(1);
  Reopen();
  admin().Backup("/copy", disk_);
  EXPECT_TRUE(Feed(Connection::Open("/copy", options_)).subscriptions().empty());
  Controls(*db_).Reset();
  EXPECT_TRUE(Feed(*db_).subscriptions().empty());
  EXPECT_EQ(Logs().size(), 1U);
}

TEST_F(Following, ASnapshotHoldsNothingThatACrashTakesBack) {
  Create("u");
  table("u").Put(Put("r").Add("f", "q", "1").WithDurability(Durability::kSkipWal));
  table("u").Put(Put("s").Add("f", "q", "1").WithDurability(Durability::kAsyncWal));
  Subscriber other{"u", "u"};
  EXPECT_EQ(other.CatchUp(*db_, /*acknowledge=*/false), 2U);
  EXPECT_FALSE(Feed(*db_).subscriptions().at(1).oldest);
  Crash();
  other.CheckEquals(*db_);
}

TEST_F(Following, APositionIsNotThatOfAWriteThatACrashTakesBack) {
  Create("u");
  Write(1);
  for (int i = 0; i < 3; ++i) {
    table("u").Put(Put("r").Add("f", "q", "1").WithDurability(Durability::kSkipWal));
  }
  sink_.CatchUp(*db_, /*acknowledge=*/false);
  table().Put(Put("r").Add("f", "q", "1").WithDurability(Durability::kAsyncWal));
  table("u").Put(Put("r").Add("f", "q", "1").WithDurability(Durability::kSkipWal));
  sink_.CatchUp(*db_, /*acknowledge=*/false);
  Crash();
  Write(2);
  EXPECT_EQ(CatchUpAndCheck(), 1U);
}

TEST_F(Following, BadCallsNameTheirCause) {
  Feed feed(*db_);
  feed.Subscribe("sink", "default:t");
  Create("u");
  EXPECT_THAT(ErrorOf([&] { feed.Subscribe("sink", "u"); }), HasSubstr("already follows table t"));
  EXPECT_ERROR(feed.Subscribe("new", "none"), kTableNotFound);
  EXPECT_ERROR(feed.Subscribe("", "t"), kIllegalArgument);
  EXPECT_ERROR(feed.Subscribe(std::string(256, 'x'), "t"), kIllegalArgument);
  EXPECT_THAT(ErrorOf([&] { feed.Unsubscribe("none"); }), HasSubstr("no subscription none"));
  feed.Subscribe("new", "t");
  EXPECT_ERROR(feed.Read("new", sink_.position.value()), kSnapshotNeeded);
  FeedPosition ahead = sink_.position.value();
  ahead.sequence += 100;
  EXPECT_ERROR(feed.Read("sink", ahead), kSnapshotNeeded);
  EXPECT_ERROR(feed.Acknowledge("sink", ahead), kSnapshotNeeded);
  EXPECT_EQ(FeedPosition::Parse(ahead.ToString()), ahead);
  for (const char* text : {"", "1:2:3", "000000000000000a:2:3 ", "000000000000000a:-2:3"}) {
    EXPECT_ERROR(FeedPosition::Parse(text), kIllegalArgument) << text;
  }
  ChangeStream stream = Read();
  db_->Close();
  EXPECT_ERROR(stream.Next(), kClosed);
  EXPECT_ERROR(feed.subscriptions(), kClosed);
}

// An eighth of this budget holds some 5,000 of the keys.
TEST_F(Following, MoreKeysThanFitInMemoryComeInOrder) {
  options_.memory_budget_bytes = kMiB;
  ReopenAutomatic();
  admin().Split("t", "5");
  for (int i = 0; i < 30'000; ++i) {
    table().Put(Put(std::to_string(random_.Below(1'000'000'000)))
                    .Add("f", "q", "1")
                    .WithTtl(1000)
                    .WithDurability(Durability::kAsyncWal));
    if (i % 100 == 0) Pass(0ms);
  }
  const std::size_t rows = CatchUpAndCheck();
  EXPECT_GT(rows, 29'900U);
  Pass(1001ms);
  EXPECT_EQ(CatchUpAndCheck(), rows);
}

// Each read of every change must name the rows that differ, and its collapse must mend them.
TEST_F(Following, RandomHistoriesLeaveAnEqualCopy) {
  auto& clock = static_cast<FakeClock&>(*options_.clock);
  clock.SetWall(1'000'000);
  ReopenAutomatic({{"hbase.regionserver.hlog.blocksize", "4000"}});
  for (int round = 0; round < 60; ++round) {
    SCOPED_TRACE(fmt::format("seed {}", Seed(round)));
    Random random(Seed(round));
    std::int64_t now = clock.WallMillis();
    Generator generator(
        random, {.rows = 6, .qualifiers = 2, .key_bytes = 3, .cells_per_put = 3, .value_bytes = 8},
        now);
    Drop("t");
    TableDescriptor schema = generator.NewSchema();
    schema.families[0].new_version_behavior = random.OneIn(4);
    admin().CreateTable(schema, generator.NewSplits());
    for (int step = 0; step < 400; ++step, now = clock.WallMillis()) {
      const int choice = random.Between(0, 99);
      const std::string& row = generator.AnyRow();
      if (choice < 50)
        CodeOf([&] { table().Mutate(generator.NewMutation(row)); });
      else if (choice < 58)
        Pass(Generator::kStepMillis * random.Between(1, 4) * 1ms);
      else if (choice < 66)
        admin().Flush("t");
      else if (choice < 70)
        admin().Compact("t");
      else if (choice < 74)
        admin().MajorCompact("t");
      else if (choice < 75)
        CodeOf([&] { admin().Split("t", row); });
      else if (choice < 76)
        admin().ModifyTable(generator.NewSchema());
      else if (choice < 78)
        random.OneIn(2) ? Reopen() : Crash();
      if (choice < 78) continue;

      Rows unnamed = RowsOf(*db_, "t");
      Rows before = sink_.rows;
      ChangeStream stream = Read(FeedView::kEveryChange);
      for (std::uint64_t last = 0; const Change* change = stream.Next(); last = change->sequence) {
        ASSERT_GE(change->sequence, last);
        if (change->kind >= Kind::kCreate) before = unnamed;
        unnamed.erase(change->row);
        before.erase(change->row);
      }
      ASSERT_EQ(unnamed, before) << "step " << step;
      sink_.CatchUp(*db_, /*acknowledge=*/random.OneIn(2));
      ASSERT_EQ(sink_.rows, RowsOf(*db_, "t")) << "step " << step;
    }
  }
}

// A writer counts up in two regions in turn, so any moment has the first equal or one ahead.
TEST(Feed, PositionsAreConsistentBesideWritersAndMaintenance) {
  const Connection db =
      Connection::OpenInMemory({.memory_budget_bytes = 2 * kMiB,
                                .configuration = {{"hbase.regionserver.hlog.blocksize", "50000"}}});
  db.admin().CreateTable({.name = "t", .families = {{.name = "f"}}}, {"m"});
  std::atomic<int> reads = 0;
  std::atomic<int> rounds = 0;
  const auto goes_on = [&] { return reads < 200 || rounds < 20; };
  std::jthread writer([&] {
    Random random(Seed(0));
    for (std::int64_t i = 0; goes_on(); ++i) {
      for (const char* row : {"a", "z"}) {
        db.table("t").Put(Put(row).Add("f", "q", i, "").WithDurability(Durability::kSkipWal));
      }
      const std::string row = fmt::format("r{}", random.Below(50));
      db.table("t").Put(Put(row).Add("f", "q", random.Noise(100)));
      if (random.OneIn(3)) db.table("t").Delete(Delete(row).AddColumn("f", "q"));
    }
  });
  std::jthread keeper([&] {
    for (; goes_on(); ++rounds) {
      db.admin().Flush("t");
      db.admin().MajorCompact("t");
      if (rounds % 4 == 0) CodeOf([&] { db.admin().Split("t", fmt::format("r{}", rounds % 50)); });
    }
  });
  Subscriber sink{"sink", "t"};
  const auto count_in = [&](const char* row) {
    const auto found = sink.rows.find(row);
    return found == sink.rows.end() ? -1
                                    : std::stoll(found->second.substr(found->second.find('=') + 1));
  };
  for (; goes_on(); ++reads) {
    sink.CatchUp(db);
    EXPECT_THAT(count_in("a") - count_in("z"), testing::AnyOf(0, 1));
  }
  writer.join();
  keeper.join();
  db.admin().SetSwitch(Switch::kCompaction, false);
  while (db.admin().GetMetrics().background_jobs > 0) std::this_thread::sleep_for(1ms);
  sink.CatchUp(db);
  sink.CheckEquals(db);
}

}  // namespace
}  // namespace hblite::test
