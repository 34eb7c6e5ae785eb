// Explain against the read itself, and each of its reasons against a plain statement of the rule.
#include "hblite/explain.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "hblite/filter_language.h"
#include "tests/engine/fakes.h"
#include "tests/engine/random.h"

namespace hblite::test {
namespace {

using Path = ExplainedCell::Path;
using Reason = ExplainedCell::Reason;
using Use = ExplainedSource::Use;

constexpr std::int64_t kNow = 1020;  // So a TTL of 1 s ends at timestamp 20.

const ExplainOptions kAll{.max_cells = 1'000'000, .max_value_bytes = 1000};

std::string Id(const auto& cell) {
  return fmt::format("{}/{}:{}/{}/{}/{}", cell.row, cell.family, cell.qualifier, cell.timestamp,
                     NameOf(cell.type), cell.sequence);
}

bool SameColumn(const ExplainedCell& a, const ExplainedCell& b) {
  return a.row == b.row && a.family == b.family && a.qualifier == b.qualifier;
}

bool InRange(const Scan& scan, const std::string& row) {
  const auto passes = [&](const std::string& bound, bool included, bool is_low) {
    return bound.empty() || (row == bound ? included : (row > bound) == is_low);
  };
  return passes(scan.start_row, scan.include_start_row, !scan.reversed) &&
         passes(scan.stop_row, scan.include_stop_row, scan.reversed);
}

bool IsChosen(const Query& query, const auto& cell, bool by_family_alone = false) {
  const std::vector<Columns::Family>& chosen = query.columns.families();
  return chosen.empty() || std::ranges::any_of(chosen, [&](const Columns::Family& family) {
           return family.name == cell.family && (by_family_alone || family.qualifiers.empty() ||
                                                 family.qualifiers.contains(cell.qualifier));
         });
}

// A table with a random schema and history, and random reads of it.
class Trial {
 public:
  explicit Trial(std::uint64_t seed) : random_(seed), is_plain_(seed % 4 == 0) {
    db_.admin().CreateTable({.name = "t", .families = {NewFamily("a"), NewFamily("b")}});
    families_ = db_.admin().DescribeTable("t").families;
    for (int i = random_.Between(10, 90); i > 0; --i) Change();
    clock_->SetWall(kNow);
    Explanation all = Explain(db_, "t", Scan().Raw(), kAll);
    for (ExplainedRegion& region : all.regions) {
      for (ExplainedCell& cell : region.cells) {
        stored_.emplace_back(region.sources[cell.source].name, std::move(cell));
      }
    }
  }

  // The raw scan is no witness to overwritten cells, nor to those past their own TTL.
  void CheckNoCellIsLeftOut() {
    std::set<std::string> listed;
    for (const auto& [source, cell] : stored_) listed.insert(Id(cell));
    for (const Row& row : table_.Scan(Scan().Raw().WithAllVersions())) {
      for (const Cell& cell : row) EXPECT_TRUE(listed.contains(Id(cell))) << Id(cell);
    }
    if (was_split_) return;
    std::uint64_t cells = 0;
    const RegionMetrics region = db_.admin().GetRegionMetrics("t")[0];
    for (const StoreMetrics& store : region.stores) {
      cells += store.memstore_cells + store.file_cells;
    }
    EXPECT_EQ(stored_.size(), cells);
  }

  void CheckOneRead() {
    is_get_ = random_.OneIn(2);
    scan_ = NewScan();
    const Metrics before = db_.admin().GetMetrics();
    const Explanation explanation =
        is_get_ ? Explain(db_, "t", AsGet(scan_), kAll) : Explain(db_, "t", scan_, kAll);
    const Metrics after = db_.admin().GetMetrics();
    EXPECT_EQ(explanation.blocks_cached, after.cache_hits - before.cache_hits);
    EXPECT_EQ(explanation.blocks_from_disk, after.cache_misses - before.cache_misses);
    CheckReturned(explanation);
    CheckListed(explanation);

    Scan widest = scan_;
    widest.filter = nullptr;
    widest.store_offset = widest.limit = 0;
    widest.store_limit = -1;
    if (scan_.filter) widest.WithAllVersions();
    visible_.clear();
    for (const std::string& cell : Read(widest)) visible_.insert(cell.substr(0, cell.find('=')));
    for (const ExplainedRegion& region : explanation.regions) {
      for (const ExplainedSource& source : region.sources) CheckSource(region, source);
      for (const ExplainedCell& cell : region.cells) {
        reasons_seen.insert({cell.reason, cell.path});
        EXPECT_TRUE(IsTrue(region, cell)) << Id(cell) << ": " << cell.why;
      }
    }
    if (testing::Test::HasFailure()) FAIL() << filter_text_ << '\n' << ToText(explanation);
  }

  static inline std::set<std::pair<Reason, Path>> reasons_seen;
  static inline std::set<Use> uses_seen;

 private:
  FamilyDescriptor NewFamily(std::string name) {
    FamilyDescriptor family{.name = std::move(name), .max_versions = random_.Between(1, 4)};
    if (random_.OneIn(3)) family.ttl_seconds = 1;
    if (family.max_versions > 1 && random_.OneIn(3)) family.min_versions = 1;
    if (random_.OneIn(4)) family.keep_deleted_cells = KeepDeletedCells::kTrue;
    family.new_version_behavior = random_.OneIn(4);
    family.bloom = random_.Pick(
        {BloomType::kNone, BloomType::kRow, BloomType::kRowCol, BloomType::kRowPrefixFixedLength});
    family.Set("RowPrefixBloomFilter.prefix_length", "1");
    family.Set("BLOCKSIZE", "1024");
    return family;
  }

  std::string NewRow() {
    return is_plain_ ? fmt::format("{}{}", random_.Pick({'p', 'r', 't'}), random_.Below(30))
                     : random_.Pick({"p1", "p2", "r1", "t1", "t2"});
  }
  std::string NewQualifier() { return random_.Pick({"", "x", "y", "z"}); }
  std::string NewFamilyName() { return random_.Pick({"a", "a", "b"}); }

  void Change() {
    const int choice = random_.Between(0, 39);
    const std::string family = NewFamilyName();
    if (random_.OneIn(8)) era_ = random_.Pick({1, 10, 20, 30});
    const std::int64_t timestamp = era_ + random_.Between(0, 5);
    if (choice < 4) return db_.admin().Flush("t");
    if (choice == 4 && random_.OneIn(3)) return db_.admin().MajorCompact("t");
    if (choice == 5 && random_.OneIn(2)) return Reshape();
    if (choice < 32 || is_plain_) {
      Put put(NewRow(), timestamp);
      for (int i = random_.Between(1, 3); i > 0; --i) {
        put.Add(family, NewQualifier(),
                fmt::format("{}{}", random_.Pick({'u', 'v'}), ++writes_) +
                    std::string(random_.OneIn(4) ? 500 : 0, '.'));
      }
      if (!is_plain_ && random_.OneIn(10)) put.WithTtl(random_.Pick({500, 5000}));
      return table_.Put(put);
    }
    Delete deletion(NewRow());
    if (choice < 35) deletion.AddColumn(family, NewQualifier(), timestamp);
    if (choice == 35 || choice == 36) deletion.AddColumns(family, NewQualifier(), timestamp);
    if (choice == 37) deletion.AddFamily(family, timestamp);
    if (choice > 37) deletion.AddFamilyVersion(family, timestamp);
    table_.Delete(deletion);
  }

  void Reshape() {
    const std::vector<RegionInfo> regions = db_.admin().GetRegions("t");
    was_split_ = true;
    if (regions.size() == 1) return db_.admin().Split("t", NewRow());
    db_.admin().MergeRegions("t", {regions[0].id, regions[1].id});
  }

  Scan NewScan() {
    Scan scan;
    if (is_get_) {
      const std::string row = NewRow();
      scan.WithStartRow(row).WithStopRow(row, true);
    } else {
      if (random_.OneIn(3)) scan.WithStartRow(NewRow(), random_.OneIn(2));
      if (random_.OneIn(3)) scan.WithStopRow(NewRow(), random_.OneIn(2));
      scan.Reversed(random_.OneIn(4)).Raw(random_.OneIn(6));
      if (random_.OneIn(6)) scan.WithPrefix(random_.Pick({"p", "r", "s"}));
      if (random_.OneIn(5)) scan.WithLimit(random_.Between(1, 3));
    }
    if (random_.OneIn(5)) scan.AddFamily(NewFamilyName());
    while (!scan.raw && random_.OneIn(3)) scan.AddColumn(NewFamilyName(), NewQualifier());
    if (random_.OneIn(3)) scan.WithTimeRange(random_.Pick({0, 12, 22}), random_.Pick({23, 32, 99}));
    scan.max_versions = random_.Pick({1, 1, 2, kAllVersions});
    if (random_.OneIn(8)) scan.WithStoreOffset(random_.Between(1, 2));
    if (random_.OneIn(8)) scan.WithStoreLimit(random_.Between(1, 2));
    filter_text_ = random_.OneIn(3) ? NewFilter() : "";
    if (!filter_text_.empty()) scan.filter = ParseFilter(filter_text_);
    const bool can_batch = !is_get_ && !(scan.filter && scan.filter->HasFilterRow());
    if (can_batch && random_.OneIn(5)) scan.WithBatch(random_.Between(1, 3));
    return scan;
  }

  std::string NewFilter() {
    const std::string one = random_.Pick(
        {"ValueFilter(=, 'binaryprefix:u')", "QualifierFilter(!=, 'binary:x')", "KeyOnlyFilter()",
         "RowFilter(!=, 'binaryprefix:r')", "PrefixFilter('r')", "ColumnPrefixFilter('y')",
         "PageFilter(2)", "FirstKeyOnlyFilter()", "ColumnPaginationFilter(1, 1)",
         "SingleColumnValueFilter('a', 'x', =, 'binaryprefix:u', true, true)",
         "SingleColumnValueExcludeFilter('a', 'y', =, 'binaryprefix:v')",
         "SKIP ValueFilter(=, 'binaryprefix:v')", "WHILE QualifierFilter(<, 'binary:z')",
         "TimestampsFilter(12, 21, 33)", "InclusiveStopFilter('r1')"});
    return random_.OneIn(4) ? one + random_.Pick({" AND ", " OR "}) + NewFilter() : one;
  }

  static Get AsGet(const Scan& scan) {
    Get get(scan.start_row);
    static_cast<Query&>(get) = scan;
    return get;
  }

  std::vector<std::string> Read(const Scan& scan) {
    std::vector<std::string> cells;
    const auto add = [&](const Row& row) {
      for (const Cell& cell : row) cells.push_back(Id(cell) + "=" + std::string(cell.value));
    };
    if (is_get_) {
      add(table_.Get(AsGet(scan)));
    } else {
      for (const Row& row : table_.Scan(scan)) add(row);
    }
    return cells;
  }

  void CheckReturned(const Explanation& explanation) {
    std::vector<std::string> returned;
    for (const ExplainedRegion& region : explanation.regions) {
      for (const ExplainedCell& cell : region.cells) {
        if (cell.reason == Reason::kReturned) returned.push_back(Id(cell) + "=" + cell.value);
      }
    }
    EXPECT_EQ(returned, Read(scan_));
    EXPECT_EQ(explanation.cells_returned, returned.size());
    EXPECT_FALSE(explanation.truncated);
  }

  void CheckListed(const Explanation& explanation) {
    std::size_t listed = 0;
    for (const ExplainedRegion& region : explanation.regions) {
      if (!is_get_ && (region.ended_by_filter || explanation.ended_by_limit)) return;
      listed += region.cells.size();
    }
    EXPECT_EQ(listed, std::ranges::count_if(stored_, [&](const auto& stored) {
                return InRange(scan_, stored.second.row) && IsChosen(scan_, stored.second, true);
              }));
  }

  [[nodiscard]] const FamilyDescriptor& FamilyOf(const ExplainedCell& cell) const {
    return families_[cell.family == "a" ? 0 : 1];
  }
  [[nodiscard]] bool IsPastFamilyTtl(const ExplainedCell& cell) const {
    return !scan_.raw && FamilyOf(cell).ttl_seconds == 1 && cell.timestamp < kNow - 1000;
  }
  [[nodiscard]] bool IsOutOfTime(const ExplainedCell& cell) const {
    return cell.timestamp < scan_.time_range.min || cell.timestamp >= scan_.time_range.max;
  }

  void CheckSource(const ExplainedRegion& region, const ExplainedSource& source) {
    uses_seen.insert(source.use);
    if (source.use == Use::kRead) return;
    if (source.use != Use::kNothingThere) {
      EXPECT_TRUE(source.blocks.empty());
    }
    for (const auto& [name, cell] : stored_) {
      if (name != source.name || cell.family != source.family || !region.info.Contains(cell.row)) {
        continue;
      }
      const bool in_range = InRange(scan_, cell.row);
      EXPECT_TRUE(source.use == Use::kSkippedByTimeRange  ? IsOutOfTime(cell)
                  : source.use == Use::kSkippedByTtl      ? IsPastFamilyTtl(cell)
                  : source.use == Use::kSkippedByKeyRange ? !in_range
                                                          : !in_range || !IsChosen(scan_, cell))
          << source.name << " " << source.why << ", yet it has " << Id(cell);
    }
  }

  [[nodiscard]] bool Masks(const ExplainedCell& marker, const ExplainedCell& put) const {
    const bool of_family =
        marker.type == CellType::kDeleteFamily || marker.type == CellType::kDeleteFamilyVersion;
    const bool of_older =
        marker.type == CellType::kDeleteFamily || marker.type == CellType::kDeleteColumn;
    return !scan_.raw && put.type == CellType::kPut && marker.type != CellType::kPut &&
           marker.row == put.row && marker.family == put.family &&
           (of_family || marker.qualifier == put.qualifier) &&
           (of_older ? put.timestamp <= marker.timestamp : put.timestamp == marker.timestamp) &&
           (!FamilyOf(put).new_version_behavior || put.sequence <= marker.sequence);
  }

  // Under NEW_VERSION_BEHAVIOR even versions that are now deleted have counted.
  [[nodiscard]] bool HasEnoughNewer(const ExplainedRegion& region,
                                    const ExplainedCell& cell) const {
    const FamilyDescriptor& family = FamilyOf(cell);
    const auto newer = std::count_if(region.cells.data(), &cell, [&](const ExplainedCell& other) {
      const bool counts = other.reason == Reason::kReturned || other.reason == Reason::kFiltered ||
                          other.reason == Reason::kBeforeOffset ||
                          other.reason == Reason::kPastLimit || other.reason == Reason::kExpired;
      return SameColumn(other, cell) && (counts || family.new_version_behavior);
    });
    return newer >= std::min(scan_.max_versions, scan_.raw ? kAllVersions : family.max_versions);
  }

  [[nodiscard]] bool IsTrue(const ExplainedRegion& region, const ExplainedCell& cell) const {
    const ExplainedCell* cause = cell.cause ? &region.cells.at(*cell.cause) : nullptr;
    const bool is_visible = visible_.contains(Id(cell));
    switch (cell.reason) {
      case Reason::kReturned:
        return true;  // CheckReturned has compared them.
      case Reason::kMarker:
        return cell.type != CellType::kPut && !scan_.raw;
      case Reason::kMasked:
        return cause != nullptr && Masks(*cause, cell) &&
               cell.why == fmt::format("masked by {} at {} in {}", NameOf(cause->type),
                                       cause->timestamp, region.sources[cause->source].name);
      case Reason::kOverwritten:
        return cause != nullptr && cause < &cell && SameColumn(*cause, cell) &&
               cause->timestamp == cell.timestamp && cause->sequence >= cell.sequence;
      case Reason::kExpired:
        return IsPastFamilyTtl(cell) || kNow - cell.timestamp > cell.ttl_ms;
      case Reason::kOutsideTimeRange:
        return IsOutOfTime(cell);
      case Reason::kNotSelected:
        return !IsChosen(scan_, cell);
      case Reason::kBeyondVersions:
        return HasEnoughNewer(region, cell);
      case Reason::kFiltered:
        // Without the filter it would show, unless the filter's seeks changed what was met.
        return scan_.filter && (is_visible || cell.why.ends_with("row key") || FilterSeeks());
      case Reason::kBeforeOffset:
        return scan_.store_offset > 0 && (is_visible || FilterSeeks());
      case Reason::kPastLimit:
        return scan_.store_limit > 0 && (is_visible || FilterSeeks());
    }
    return false;
  }

  // As in HBase, a seek to a column may jump the markers of its family.
  [[nodiscard]] bool FilterSeeks() const {
    return filter_text_.find("ColumnPrefixFilter") != std::string::npos;
  }

  Random random_;
  const bool is_plain_;  // Many rows, and only puts: reads take their shortcut.
  const std::shared_ptr<FakeClock> clock_ = std::make_shared<FakeClock>(40);
  Connection db_ = Connection::Open("store", ManualOptions(clock_));
  Table table_ = db_.table("t");
  std::vector<FamilyDescriptor> families_;
  int era_ = 10;
  int writes_ = 0;
  bool was_split_ = false;
  std::vector<std::pair<std::string, ExplainedCell>> stored_;  // With the name of its source.

  // Of the read being checked.
  bool is_get_ = false;
  Scan scan_;
  std::string filter_text_;
  std::set<std::string> visible_;
};

TEST(Explain, ReturnsWhatTheReadDoesAndGivesTrueReasons) {
  for (int i = 0; i < 200; ++i) {
    SCOPED_TRACE(fmt::format("seed {}", Seed(i)));
    Trial trial(Seed(i));
    trial.CheckNoCellIsLeftOut();
    for (int read = 0; read < 25 && !HasFailure(); ++read) trial.CheckOneRead();
    if (HasFailure()) return;
  }
  EXPECT_EQ(Trial::uses_seen.size(), 6);
  // Judged: all but one reason. Passed over: all but two. Not read: three. And the shortcut.
  EXPECT_EQ(Trial::reasons_seen.size(), 10 + 9 + 3 + 1);
}

class ExplainSample : public testing::Test {
 protected:
  ExplainSample() { db_.admin().CreateTable({.name = "t", .families = {{.name = "f"}}}, {"m"}); }

  void PutRows(int count) {
    for (int i = 0; i < count; ++i) {
      table_.Put(Put(fmt::format("{}{:03}", i % 2 == 0 ? 'a' : 'x', i), 5).Add("f", "q", "value"));
    }
  }

  Connection db_ = Connection::Open("store", ManualOptions());
  Table table_ = db_.table("t");
};

TEST_F(ExplainSample, PrintsEachSourceAndCell) {
  table_.Put(Put("a\n'", 10).Add("f", "\x1B", "old").Add("f", "q", "1"));
  db_.admin().Flush("t");
  table_.Put(Put("b", 10).Add("f", "q", "other"));
  db_.admin().Flush("t");
  table_.Delete(Delete("a\n'").AddColumns("f", "\x1B", 20));
  table_.Put(Put("a\n'", 30).Add("f", "q", std::string(70, '2')));
  EXPECT_EQ(ToText(Explain(db_, "default:t", Get("a\n'"), {.max_value_bytes = 2})),
            R"(region of t with rows before 'm'
  family f
    memstore  read
    file 5    skipped by key range: it holds rows 'b' to 'b'
    file 4    read; 1 block: 0.0 from disk
  row 'a\x0A\x27'
    - f:\x1B  20  DeleteColumn        memstore  a delete marker
    - f:\x1B  10  'ol'... (3 bytes)   file 4    masked by DeleteColumn at 20 in memstore
    + f:q     30  '22'... (70 bytes)  memstore  returned
    - f:q     10  '1'                 file 4    beyond VERSIONS: the family keeps 1
1 cell in 1 row returned from 1 region; 4 cells judged; 1 block read, 0 from the cache
)");
  EXPECT_TRUE(Explain(db_, "t", Get("a\n'")).regions[0].sources[2].blocks.at(0).cached);
}

TEST_F(ExplainSample, ListsNoMoreThanAskedAndStillCountsAll) {
  PutRows(100);
  const auto listed = [&](const ExplainOptions& options) {
    const Explanation explanation = Explain(db_, "t", Scan(), options);
    EXPECT_EQ(explanation.rows_returned, 100);
    EXPECT_EQ(explanation.regions_read, 2);
    std::size_t cells = 0;
    for (const ExplainedRegion& region : explanation.regions) cells += region.cells.size();
    EXPECT_EQ(explanation.truncated, cells < 100);
    return cells;
  };
  for (const std::size_t most : {0, 7, 50, 51, 100}) EXPECT_EQ(listed({.max_cells = most}), most);
  EXPECT_EQ(listed({.max_regions = 1}), 50);
  EXPECT_EQ(listed({.max_key_bytes = 5 * 60}), 60);

  const Explanation limited = Explain(db_, "t", Scan().WithLimit(3), {.max_cells = 7});
  EXPECT_TRUE(limited.ended_by_limit && !limited.truncated);
  EXPECT_EQ(limited.regions.at(0).cells.size(), 3);
}

TEST_F(ExplainSample, CanBeInterruptedAndFailsAsTheReadDoes) {
  PutRows(2);
  Scan refusing;
  refusing.filter = ParseFilter("RowFilter(=, 'binary:none')");
  EXPECT_THROW(
      Explain(db_, "t", refusing, {.check_interrupt = [] { throw std::out_of_range(""); }}),
      std::out_of_range);
  EXPECT_THROW(Explain(db_, "missing", Scan()), Error);
  EXPECT_THROW(Explain(db_, "t", Get("a").AddFamily("missing")), Error);
  db_.Close();
  EXPECT_THROW(Explain(db_, "t", Get("a")), Error);
}

}  // namespace
}  // namespace hblite::test
