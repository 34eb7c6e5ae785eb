// What a family's attributes and the budgets do to reads, seen through the public API's counters.
#include <fmt/core.h>
#include <gtest/gtest.h>
#include <sys/resource.h>

#include <algorithm>
#include <filesystem>

#include "hblite/hblite.h"
#include "model/on_exit.h"
#include "tests/engine/fakes.h"
#include "tests/engine/random.h"
#include "tests/engine/temp_folder.h"

namespace hblite::test {
namespace {

constexpr int kRows = 1000;
constexpr const char* kPrefixLength = "RowPrefixBloomFilter.prefix_length";

std::string Key(int i) { return fmt::format("{:08}", i); }

class Reads : public testing::Test {
 protected:
  static TableDescriptor Describe(const Attributes& attributes) {
    FamilyDescriptor family{.name = "f"};
    for (const auto& [key, value] : attributes) family.Set(key, value);
    return {.name = "t", .families = {family}, .durability = Durability::kSkipWal};
  }

  // Only even rows and even prefixes of seven digits exist.
  void Load(const Attributes& attributes) {
    db_.admin().CreateTable(Describe(attributes));
    for (int i = 0; i < kRows; ++i) {
      table().Put(Put(Key(i * 20), 5).Add("f", "a", std::string(1000, 'x')).Add("f", "c", "v"));
    }
    Reopen();
  }

  void Reopen() {
    db_.Close();
    db_ = Connection::Open(folder_, options_);
  }

  [[nodiscard]] Table table() const { return db_.table("t"); }
  [[nodiscard]] Metrics metrics() const { return db_.admin().GetMetrics(); }
  [[nodiscard]] std::ptrdiff_t Count(const Scan& scan) const {
    return std::ranges::distance(table().Scan(scan));
  }

  // How many of kRows reads, each of which must find nothing, the bloom answered.
  std::uint64_t Skips(const std::function<bool(int)>& finds) const {
    const std::uint64_t before = metrics().bloom_skips;
    for (int i = 0; i < kRows; ++i) EXPECT_FALSE(finds(i * 20 % (kRows * 20 - 20))) << i;
    return metrics().bloom_skips - before;
  }
  [[nodiscard]] std::uint64_t SkipsForAbsentRows(int offset) const {
    return Skips([&](int row) { return table().Exists(Get(Key(row + offset))); });
  }
  [[nodiscard]] std::uint64_t SkipsForAbsentColumns() const {
    return Skips([&](int row) { return table().Exists(Get(Key(row)).AddColumn("f", "b")); });
  }

  std::string folder_ = "/store";
  Options options_ = ManualOptions();
  Connection db_ = Connection::Open(folder_, options_);
};

TEST_F(Reads, NoBloomSkipsNothing) {
  Load({{"BLOOMFILTER", "NONE"}});
  EXPECT_EQ(SkipsForAbsentRows(1), 0U);
}

TEST_F(Reads, ARowBloomSkipsAbsentRows) {
  Load({});
  EXPECT_GT(SkipsForAbsentRows(1), 980U);
  EXPECT_EQ(SkipsForAbsentColumns(), 0U);
}

TEST_F(Reads, AColumnBloomSkipsAbsentColumnsButNoFamilyMarker) {
  Load({{"BLOOMFILTER", "ROWCOL"}});
  EXPECT_GT(SkipsForAbsentRows(1), 980U);
  EXPECT_GT(SkipsForAbsentColumns(), 980U);
  EXPECT_EQ(table().Get(Get(Key(20)).AddColumn("f", "b").AddColumn("f", "c")).size(), 1U);

  table().Delete(Delete(Key(20)));
  table().Delete(Delete(Key(40)).AddFamilyVersion("f", 5));
  Reopen();
  EXPECT_FALSE(table().Exists(Get(Key(20)).AddColumn("f", "c")));
  EXPECT_FALSE(table().Exists(Get(Key(40)).AddColumn("f", "c")));
}

TEST_F(Reads, AColumnBloomFindsEachColumnOfARowThatSpansPartitions) {
  db_.admin().CreateTable(Describe({{"BLOOMFILTER", "ROWCOL"}}));
  for (int i = 0; i < 30'000; ++i) table().Put(Put("row").Add("f", Key(i), "v"));
  Reopen();
  for (int i = 0; i < 30'000; ++i) ASSERT_TRUE(table().Exists(Get("row").AddColumn("f", Key(i))));
}

TEST_F(Reads, APrefixBloomSkipsGetsAndScansWithinOnePrefix) {
  Load({{"BLOOMFILTER", "ROWPREFIX_FIXED_LENGTH"}, {kPrefixLength, "7"}});
  EXPECT_EQ(SkipsForAbsentRows(1), 0U);
  EXPECT_GT(SkipsForAbsentRows(10), 980U);
  const auto prefix = [](int row) { return Scan().WithPrefix(Key(row).substr(0, 7)); };
  const auto down = [](int row) {
    return Scan().WithStartRow(Key(row + 9)).WithStopRow(Key(row), true).Reversed();
  };
  EXPECT_GT(Skips([&](int row) { return Count(prefix(row + 10)) > 0; }), 980U);
  EXPECT_GT(Skips([&](int row) { return Count(down(row + 10)) > 0; }), 980U);
  for (int row = 20; row < kRows * 20; row += 20) {
    ASSERT_EQ(Count(prefix(row)), 1);
    ASSERT_EQ(Count(down(row)), 1);
    ASSERT_EQ(Count(Scan().WithStartRow(Key(row - 10)).WithStopRow(Key(row + 1))), 1);
  }
  // The successor of an absent prefix may itself be a row.
  table().Put(Put("0000004").Add("f", "a", "v"));
  Reopen();
  EXPECT_EQ(Count(Scan().WithStartRow("0000003").WithStopRow("0000004", true)), 1);
}

TEST_F(Reads, AFileKeepsTheBloomThatItWasWrittenWith) {
  const std::vector<Attributes> settings = {
      {{"BLOOMFILTER", "ROWPREFIX_FIXED_LENGTH"}, {kPrefixLength, "3"}},
      {{"BLOOMFILTER", "ROWCOL"}},
      {{"BLOOMFILTER", "ROWPREFIX_FIXED_LENGTH"}, {kPrefixLength, "20"}},
      {{"BLOOMFILTER", "NONE"}},
      {{"BLOOMFILTER", "ROW"}}};
  db_.admin().CreateTable(Describe({}));
  for (int i = 0; i < std::ssize(settings); ++i) {
    db_.admin().ModifyTable(Describe(settings[i]));
    table().Put(Put(Key(i)).Add("f", "q", "v"));
    Reopen();
    for (int row = 0; row <= i; ++row)
      EXPECT_TRUE(table().Exists(Get(Key(row)).AddColumn("f", "q")));
    EXPECT_EQ(Count(Scan().WithPrefix("000")), i + 1);
  }
}

TEST_F(Reads, BlockSizeTakesEffectUnlessItIsHBasesDefault) {
  for (const auto& [size, blocks] : {std::pair("2048", 500), {"65536", 125}, {"131072", 8}}) {
    folder_ = fmt::format("/{}", size);
    Reopen();
    Load({{"BLOCKSIZE", size}});
    EXPECT_EQ(Count(Scan()), kRows);
    EXPECT_NEAR(metrics().cache_misses, blocks, 1) << size;
  }
}

TEST_F(Reads, BlocksAreCachedUnlessTheFamilyOrTheReadSaysNot) {
  Load({});
  const auto blocks_read_again = [&](bool cache_blocks) {
    Reopen();
    Scan scan;
    Get get(Key(20));
    scan.cache_blocks = get.cache_blocks = cache_blocks;
    EXPECT_EQ(Count(scan), kRows);
    EXPECT_TRUE(table().Exists(get));
    const std::uint64_t before = metrics().blocks_read;
    EXPECT_EQ(Count(scan), kRows);
    EXPECT_TRUE(table().Exists(get));
    return metrics().blocks_read - before;
  };
  EXPECT_EQ(blocks_read_again(true), 0U);
  EXPECT_EQ(metrics().cache_hits, 127U);
  EXPECT_EQ(blocks_read_again(false), 126U);  // The index and the bloom stay.
  db_.admin().ModifyTable(Describe({{"BLOCKCACHE", "false"}}));
  EXPECT_EQ(blocks_read_again(true), 126U);
}

TEST_F(Reads, TheCacheHasWhatTheMemstoresLeave) {
  constexpr std::size_t kBudget = 16 << 20;
  options_.memory_budget_bytes = kBudget;
  Reopen();
  db_.admin().CreateTable(Describe({}));
  const auto write = [&](int first, int count) {
    for (int i = 0; i < count; ++i)
      table().Put(Put(Key(first + i)).Add("f", "q", std::string(1000, 'x')));
  };
  for (int file = 0; file < 4; ++file) {
    write(file * 5000, 5000);
    db_.admin().Flush("t");
  }
  EXPECT_EQ(Count(Scan()), 20'000);
  EXPECT_GT(metrics().block_cache_bytes, kBudget / 10 * 8);
  write(0, 5000);
  EXPECT_LT(metrics().block_cache_bytes + metrics().memstore_bytes, kBudget);
  EXPECT_GT(metrics().block_cache_bytes, kBudget / 3);  // Small pages lose up to a block each.
  db_.admin().MajorCompact("t");
  EXPECT_EQ(metrics().block_cache_bytes, 0U);  // The blocks of a file go with it.
}

TEST_F(Reads, AMergeOfMoreFilesThanMayBeOpenWorks) {
  rlimit old{};
  ASSERT_EQ(getrlimit(RLIMIT_NOFILE, &old), 0);
  const rlimit low{64, old.rlim_max};
  ASSERT_EQ(setrlimit(RLIMIT_NOFILE, &low), 0);
  const TempFolder folder;
  const OnExit restore([&] { setrlimit(RLIMIT_NOFILE, &old); });
  folder_ = folder.path();
  options_.file_system = nullptr;
  Reopen();
  db_.admin().CreateTable(Describe({{"BLOCKSIZE", "1024"}}));
  for (int file = 0; file < 100; ++file) {
    for (int i = 0; i < 5; ++i)
      table().Put(Put(Key(i * 100 + file)).Add("f", "q", std::string(2000, 'x')));
    db_.admin().Flush("t");
  }
  Scan scan;
  scan.cache_blocks = false;
  EXPECT_EQ(Count(scan), 500);
  EXPECT_EQ(metrics().open_files, 16U);
  db_.admin().MajorCompact("t");
  EXPECT_EQ(Count(scan), 500);
  EXPECT_EQ(metrics().open_files, 1U);
  db_.Close();
}

// All that a client could see of a scan, row by row and then in rounds.
std::string Transcript(const Connection& db, const Scan& scan, const FetchLimits& limits) {
  std::string text;
  const auto print = [&](const Row& row) {
    for (const Cell& cell : row) {
      text += fmt::format("{} {}:{} {} {} {},", cell.row, cell.family, cell.qualifier,
                          cell.timestamp, cell.sequence, cell.value);
    }
    text += row.may_have_more_cells() ? "...\n" : "\n";
  };
  for (const Row& row : db.table("t").Scan(scan)) print(row);
  const RegionInfo region = db.admin().LocateRegion("t", scan.start_row);
  RegionScanner rounds = db.table("t").ScanRegion(region.id, scan);
  for (FetchSummary summary; summary.more_in_region;) {
    summary = rounds.Fetch(limits, print);
    text += fmt::format("{} {} {}\n", summary.rows_scanned, summary.ends_mid_row, summary.cursor);
  }
  return text;
}

// A limit on cells, however high, has each cell judged. So it shows what the shortcuts must give.
TEST_F(Reads, RunsAndStreaksOfLonePutsGiveWhatJudgingThemGives) {
  for (int round = 0; round < 10; ++round) {
    Random random(Seed(round));
    folder_ = fmt::format("/{}", round);
    Reopen();
    db_.admin().CreateTable(Describe({{"BLOCKSIZE", "1024"}}));
    const int columns = random.Pick({1, 3, 20});
    for (int source = 0; source < 3; ++source) {
      db_.admin().Flush("t");
      for (int row = 0; row < 600; ++row) {
        if (source > 0 && !random.OneIn(row / 100 == source ? 3 : 60)) continue;
        Put put(Key(row * 2 + (source > 0 ? random.Between(0, 1) : 0)), random.Between(5, 7));
        for (int n = random.Between(1, columns); n > 0; --n) put.Add("f", Key(n), random.Noise(n));
        table().Put(put);
        if (source > 0 && random.OneIn(10)) table().Delete(Delete(Key(random.Between(0, 1200))));
      }
    }
    if (round % 2 == 0) db_.admin().Split("t", Key(random.Between(100, 1100)));
    for (int i = 0; i < 40; ++i) {
      Scan scan = Scan().WithStartRow(Key(random.Between(0, 1200)), random.OneIn(2));
      scan.Reversed(random.OneIn(2));
      if (random.OneIn(2)) scan.WithStopRow(Key(random.Between(0, 1200)), random.OneIn(2));
      if (random.OneIn(4)) scan.WithTimeRange(random.Between(5, 6), random.Between(7, 8));
      scan.batch = random.Pick({0, 0, 2, 18});
      scan.limit = random.Pick({0, 0, 7});
      FetchLimits limits{.results = random.Pick({5, 1000}), .allow_partial_rows = random.OneIn(2)};
      limits.bytes = random.Between(100, 10'000);
      if (random.OneIn(3)) limits.time = std::chrono::nanoseconds(0);
      const std::string quick = Transcript(db_, scan, limits);
      ASSERT_EQ(quick, Transcript(db_, scan.WithStoreLimit(1000), limits)) << round << ' ' << i;
    }
  }
}

TEST_F(Reads, AScanKeepsTheFilesOfNoOtherRegion) {
  db_.admin().CreateTable(Describe({}), {"m"});
  for (const char* row : {"a", "b", "n", "z"}) table().Put(Put(row).Add("f", "q", "v"));
  db_.admin().Flush("t");
  Scanner scanner = table().Scan();
  EXPECT_EQ(scanner.Next()->key(), "a");
  db_.admin().Split("t", "p");
  db_.admin().MajorCompact("t");
  const auto is_store_file = [](const std::string& name) { return name.ends_with(".sst"); };
  EXPECT_EQ(std::ranges::count_if(options_.file_system->List(folder_), is_store_file), 4);
  EXPECT_EQ(std::ranges::distance(scanner), 3);
  EXPECT_EQ(std::ranges::count_if(options_.file_system->List(folder_), is_store_file), 3);
}

TEST_F(Reads, LonePutsExpireWithTheirFamily) {
  db_.admin().CreateTable(Describe({{"TTL", "1"}}));
  for (int row = 0; row < 10; ++row) table().Put(Put(Key(row), 1000 + row).Add("f", "q", "v"));
  db_.admin().Flush("t");
  for (int expired = 0; expired < 3; ++expired) {
    static_cast<FakeClock&>(*options_.clock).SetWall(2000 + expired);
    EXPECT_EQ(Count(Scan()), 10 - expired);
  }
}

// It has 600 rows in several partitions, and a second file with a marker that hides row 7's "q".
// Its family asks for ROWCOL, which then gave a bloom of rows.
TEST_F(Reads, AStoreFromTheFirstReleaseIsRead) {
  const TempFolder folder;
  std::filesystem::copy(HBLITE_FIRST_RELEASE_STORE, folder.path());
  folder_ = folder.path();
  options_.file_system = nullptr;
  Reopen();
  for (int i = 0; i < 600; ++i) {
    const Row row = table().Get(Get(Key(i)).AddColumn("f", "q"));
    ASSERT_EQ(row.Value("f", "q").value_or(""), std::string(i == 7 ? 0 : 4000, 'a' + i % 26));
  }
  db_.admin().SplitRegion("t", db_.admin().GetRegions("t")[0].id);
  EXPECT_NEAR(std::stoi(db_.admin().GetRegions("t").at(1).start_key), 300, 3);
  EXPECT_EQ(Count(Scan().Reversed()), 600);
  db_.Close();
}

TEST_F(Reads, AFileOfSeveralSstsIsReadAndSplit) {
  constexpr int kBlocks = 70'000;
  db_.admin().CreateTable(Describe({{"BLOCKSIZE", "1024"}, {"COMPRESSION", "LZ4"}}));
  const std::string value(1024, 'x');
  for (int i = 0; i < kBlocks; ++i) table().Put(Put(Key(i)).Add("f", "q", value));
  Reopen();
  EXPECT_EQ(Count(Scan()), kBlocks);
  EXPECT_EQ(metrics().open_files, 2U);
  db_.admin().SplitRegion("t", db_.admin().GetRegions("t")[0].id);
  EXPECT_EQ(db_.admin().GetRegions("t").at(1).start_key, Key(kBlocks / 2));
}

}  // namespace
}  // namespace hblite::test
