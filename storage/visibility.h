// storage/visibility.h: decides, cell by cell, what a read returns and what a rewrite keeps.
//
// Get, scan, flush and compaction all pass their cells through this one state machine, in HBase's
// order of tests:
//
//   1. the family's TTL    2. the cell's TTL    3. delete markers    4. the time range
//   5. the chosen columns  6. VERSIONS          7. the filter        8. the versions asked for
//
// A cell that fails 1 to 4 uses up no version, so an older one can show in its place until a flush
// or compaction removes that for good. HBase does the same.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "hblite/filter.h"
#include "hblite/query.h"
#include "hblite/schema.h"
#include "model/order.h"
#include "storage/markers.h"
#include "storage/version_history.h"

namespace hblite::storage {

enum class Purpose : std::uint8_t {
  kRead,
  kRawRead,
  kMinorRewrite,  // Of some of a store: markers stay, to hide what the rest may hold.
  kMajorRewrite,  // Of all of its files: markers may go.
};

struct VisibilityRules {
  const FamilyDescriptor* family = nullptr;
  Purpose purpose = Purpose::kRead;
  std::int64_t now = 0;

  // For reads.
  TimeRange time_range{};
  const Qualifiers* qualifiers = nullptr;  // Null for all.
  int max_versions = kAllVersions;
  Filter* filter = nullptr;

  // For major rewrites.
  std::int64_t earliest_put = 0;
  std::int64_t keep_markers_ms = 0;

  // Cells before this are past the family's TTL.
  [[nodiscard]] std::int64_t OldestUnexpired() const {
    const int seconds = family->ttl_seconds;
    if (purpose == Purpose::kRawRead || seconds == kForever || seconds < 0) return 0;
    return now - std::int64_t{seconds} * 1000;
  }

  // Whether none of the tests could drop a lone put (see block.h) stamped from `oldest` to
  // `newest`. Then a row that is nowhere else need not have such puts judged one by one.
  [[nodiscard]] bool KeepLonePuts(std::int64_t oldest, std::int64_t newest) const {
    return filter == nullptr && qualifiers == nullptr && !family->new_version_behavior &&
           oldest >= std::max(OldestUnexpired(), time_range.min) && newest < time_range.max;
  }
};

// Why a cell was kept or dropped.
enum class Reason : std::uint8_t {
  kKept,
  kExpired,
  kIsMarker,
  kDeleted,
  kOutsideTimeRange,
  kNotSelected,
  kOverwritten,
  kBeyondVersions,
  kFiltered,
};

// How far the scanner may skip before it offers another cell. Ordered by reach, but for kHint.
enum class Step : std::uint8_t {
  kNextCell,
  kNextVersion,  // Past the other writes of the same key.
  kToTimeRange,  // Past the puts of this column that are too new.
  kNextColumn,
  kNextRow,
  kHint,
};

struct Verdict {
  Reason reason;
  Step step;

  [[nodiscard]] bool kept() const { return reason == Reason::kKept; }
};

class Visibility {
 public:
  explicit Visibility(const VisibilityRules& rules);
  Visibility(Visibility&&) = default;  // Only between rows.

  void StartRow() {
    markers_.StartRow();
    if (history_) history_->StartRow();
    if (chooses_columns()) wanted_ = rules_.qualifiers->begin();
    in_column_ = false;
  }

  // Cells of one row come in sort order.
  Verdict Judge(const Cell& cell);

  // One write may name a key twice, and then only its last cell exists at all.
  [[nodiscard]] bool Repeats(const Cell& cell) const {
    return in_column_ && cell.sequence == last_sequence_ && cell.timestamp == last_timestamp_ &&
           cell.type == last_type_ && SameBytes(cell.qualifier, qualifier_);
  }

  // Under NEW_VERSION_BEHAVIOR, HBase's step past a chosen column lands on the same cell. So a
  // pause there is within the row, and the client's count of rows goes by that.
  [[nodiscard]] bool StaysAfter(Step step) const {
    return step == Step::kNextColumn && history_ && chooses_columns();
  }

  // Where the steps lead. The bytes last until the next cell is judged.
  [[nodiscard]] Cell NextVersionKey() const;
  [[nodiscard]] Cell TimeRangeKey() const;
  [[nodiscard]] Cell NextColumnKey() const;

  // In the empty column kNextColumn leads only to the next version, lest it jump a family marker.
  // But unless a filter may yet take one of them, the puts there need not be offered.
  [[nodiscard]] bool SkipsEmptyColumnsPuts() const {
    return qualifier_.empty() && rules_.filter == nullptr && !history_;
  }

 private:
  // What is known of the column that the last cell was in.
  struct Column {
    int versions = 0;
    int passed_filter = 0;
    std::int64_t kept_timestamp = -1;
    CellType kept_type = CellType::kMinimum;
  };

  void MoveTo(const Cell& cell);
  Verdict JudgeMarker(const Cell& marker);
  void Remember(const Cell& marker);
  Verdict ApplyMarkers(const Cell& put);
  Verdict Select(const Cell& cell);
  Verdict CountVersion(const Cell& cell);
  Verdict CountChosenVersion(const Cell& put);
  Verdict CountVersionInHistory(const Cell& put);
  Verdict ApplyFilter(const Cell& cell, Step step);
  Step LeaveColumn();

  [[nodiscard]] bool chooses_columns() const { return rules_.qualifiers != nullptr; }
  [[nodiscard]] bool out_of_columns() const { return wanted_ == rules_.qualifiers->end(); }

  const VisibilityRules rules_;
  const std::int64_t oldest_unexpired_;
  const int min_versions_;
  const int returned_versions_;
  const int counted_versions_;

  Markers markers_;
  std::unique_ptr<VersionHistory> history_;  // Takes their place under NEW_VERSION_BEHAVIOR.
  Qualifiers::const_iterator wanted_;        // The next of the chosen columns.
  bool in_column_ = false;
  std::string_view qualifier_;
  std::string qualifier_bytes_;  // Only ever grows, as a plain assignment is slow.
  Column column_;
  std::int64_t last_timestamp_ = 0;
  std::uint64_t last_sequence_ = 0;
  CellType last_type_ = CellType::kMinimum;
};

}  // namespace hblite::storage
