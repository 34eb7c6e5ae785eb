#include "storage/visibility.h"

#include <algorithm>

#include "model/order.h"

namespace hblite::storage {
namespace {

constexpr Verdict kKeep{Reason::kKept, Step::kNextCell};

int VersionsAllowed(const VisibilityRules& rules) {
  return rules.purpose == Purpose::kRawRead ? kAllVersions : rules.family->max_versions;
}

}  // namespace

Visibility::Visibility(const VisibilityRules& rules)
    : rules_(rules),
      oldest_unexpired_(rules.OldestUnexpired()),
      min_versions_(rules.family->min_versions),
      returned_versions_(std::min(rules.max_versions, VersionsAllowed(rules))),
      // A filter gets to see every version that the family keeps.
      counted_versions_(rules.filter != nullptr ? VersionsAllowed(rules) : returned_versions_) {
  if (rules.family->new_version_behavior && rules.purpose != Purpose::kRawRead) {
    history_ = std::make_unique<VersionHistory>(rules.family->max_versions);
  }
}

[[gnu::flatten]] Verdict Visibility::Judge(const Cell& cell) {
  if (Repeats(cell)) return {Reason::kOverwritten, Step::kNextCell};
  MoveTo(cell);
  // Part of a history cannot be judged without the rest.
  if (history_ && rules_.purpose == Purpose::kMinorRewrite) return kKeep;

  if (cell.timestamp < oldest_unexpired_ && min_versions_ <= 0 && !history_) {
    return {Reason::kExpired, LeaveColumn()};
  }
  if (cell.ttl_ms != kNoTtl && rules_.now - cell.timestamp > cell.ttl_ms) {
    return {Reason::kExpired, Step::kNextCell};
  }
  if (rules_.purpose != Purpose::kRawRead) {
    if (cell.is_marker()) return JudgeMarker(cell);
    if (const Verdict verdict = ApplyMarkers(cell); !verdict.kept()) return verdict;
  }
  if (const Verdict verdict = Select(cell); !verdict.kept()) return verdict;
  const Verdict verdict = history_            ? CountVersionInHistory(cell)
                          : chooses_columns() ? CountChosenVersion(cell)
                                              : CountVersion(cell);
  return verdict.kept() && rules_.filter != nullptr ? ApplyFilter(cell, verdict.step) : verdict;
}

void Visibility::MoveTo(const Cell& cell) {
  if (!in_column_ || !SameBytes(cell.qualifier, qualifier_)) {
    in_column_ = true;
    if (cell.qualifier.size() > qualifier_bytes_.size())
      qualifier_bytes_.resize(cell.qualifier.size());
    qualifier_ = {qualifier_bytes_.data(), WriteBytes(qualifier_bytes_.data(), cell.qualifier)};
    column_ = {};
    markers_.StartColumn();
    if (history_) history_->StartColumn();
  }
  last_timestamp_ = cell.timestamp;
  last_sequence_ = cell.sequence;
  last_type_ = cell.type;
}

Verdict Visibility::JudgeMarker(const Cell& marker) {
  const KeepDeletedCells keep_deleted = rules_.family->keep_deleted_cells;
  if (rules_.purpose == Purpose::kRead) {
    // With KEEP_DELETED_CELLS, a read of the past sees what was there before a later delete.
    const bool is_later = marker.timestamp >= rules_.time_range.max;
    if (marker.timestamp >= rules_.time_range.min &&
        (keep_deleted == KeepDeletedCells::kFalse || !is_later)) {
      Remember(marker);
    }
    return {Reason::kIsMarker, Step::kNextCell};
  }

  const bool purges =
      keep_deleted == KeepDeletedCells::kFalse ||
      (keep_deleted == KeepDeletedCells::kTtl && marker.timestamp < oldest_unexpired_);
  if (purges) Remember(marker);
  if (rules_.purpose == Purpose::kMinorRewrite) return kKeep;
  if (rules_.keep_markers_ms > 0 && rules_.now - marker.timestamp <= rules_.keep_markers_ms) {
    return kKeep;
  }
  if (purges) return {Reason::kIsMarker, Step::kNextCell};
  if (marker.timestamp < rules_.earliest_put) return {Reason::kIsMarker, Step::kNextColumn};
  return CountVersion(marker);
}

void Visibility::Remember(const Cell& marker) {
  if (history_) {
    history_->Add(marker);
  } else {
    markers_.Add(marker);
  }
}

Verdict Visibility::ApplyMarkers(const Cell& put) {
  if (history_) {
    const VersionHistory::Fate fate = history_->FateOf(put);
    if (fate == VersionHistory::Fate::kVisible) return kKeep;
    const bool deleted = fate == VersionHistory::Fate::kDeleted;
    return {deleted ? Reason::kDeleted : Reason::kBeyondVersions, Step::kNextCell};
  }
  const Markers::Hidden hidden = markers_.Hides(put);
  if (hidden == Markers::Hidden::kNo) return kKeep;
  return {Reason::kDeleted,
          hidden == Markers::Hidden::kThisVersion ? Step::kNextCell : LeaveColumn()};
}

Verdict Visibility::Select(const Cell& cell) {
  if (cell.timestamp >= rules_.time_range.max) {
    return {Reason::kOutsideTimeRange, history_ ? Step::kNextCell : Step::kToTimeRange};
  }
  if (cell.timestamp < rules_.time_range.min) return {Reason::kOutsideTimeRange, LeaveColumn()};
  if (!chooses_columns()) return kKeep;
  for (; !out_of_columns(); ++wanted_) {
    const int order = CompareBytes(cell.qualifier, *wanted_);
    if (order == 0) return kKeep;
    if (order < 0) return {Reason::kNotSelected, Step::kNextColumn};
  }
  return {Reason::kNotSelected, Step::kNextRow};
}

Verdict Visibility::CountVersion(const Cell& cell) {
  if (cell.timestamp == column_.kept_timestamp && cell.type == column_.kept_type) {
    // A hot counter has thousands of these.
    const bool has_enough =
        rules_.purpose == Purpose::kRead && column_.versions >= counted_versions_;
    return {Reason::kOverwritten, has_enough ? Step::kNextColumn : Step::kNextVersion};
  }
  if (!cell.is_marker()) ++column_.versions;
  if (column_.versions > counted_versions_) return {Reason::kBeyondVersions, Step::kNextColumn};
  if (column_.versions > min_versions_ && cell.timestamp < oldest_unexpired_) {
    return {Reason::kExpired, Step::kNextColumn};
  }
  column_.kept_timestamp = cell.timestamp;
  column_.kept_type = cell.type;
  return kKeep;
}

// For a named column HBase decides to stop only after taking a version. So with MIN_VERSIONS, the
// first expired version shows here even where CountVersion would drop it.
Verdict Visibility::CountChosenVersion(const Cell& put) {
  if (put.timestamp == column_.kept_timestamp) return {Reason::kOverwritten, Step::kNextVersion};
  column_.kept_timestamp = put.timestamp;
  ++column_.versions;
  const bool is_last = column_.versions >= counted_versions_ ||
                       (column_.versions >= min_versions_ && put.timestamp < oldest_unexpired_);
  return {Reason::kKept, is_last ? LeaveColumn() : Step::kNextCell};
}

// Under NEW_VERSION_BEHAVIOR a filter sees only the versions asked for.
Verdict Visibility::CountVersionInHistory(const Cell& put) {
  const int version = ++column_.versions;
  const bool expired = put.timestamp < oldest_unexpired_;
  if (expired && version > min_versions_) return {Reason::kExpired, Step::kNextColumn};
  if (version > returned_versions_) return {Reason::kBeyondVersions, Step::kNextColumn};
  const bool is_last = version == returned_versions_ || (expired && version == min_versions_);
  return {Reason::kKept, is_last ? Step::kNextColumn : Step::kNextCell};
}

// The longer of the two steps wins: that of the version count, and that of the filter.
Verdict Visibility::ApplyFilter(const Cell& cell, Step step) {
  switch (rules_.filter->FilterCell(cell)) {
    case Filter::Code::kSkip:
      return {Reason::kFiltered, step};
    case Filter::Code::kNextColumn:
      return {Reason::kFiltered, std::max(step, LeaveColumn())};
    case Filter::Code::kNextRow:
      return {Reason::kFiltered, Step::kNextRow};
    case Filter::Code::kSeekUsingHint:
      return {Reason::kFiltered, Step::kHint};
    case Filter::Code::kInclude:
      break;
    case Filter::Code::kIncludeAndNextColumn:
      step = std::max(step, Step::kNextColumn);
      break;
    case Filter::Code::kIncludeAndNextRow:
      step = Step::kNextRow;
      break;
  }
  const bool is_extra = ++column_.passed_filter > returned_versions_;
  if (is_extra) step = std::max(step, Step::kNextColumn);
  if (step == Step::kNextColumn) LeaveColumn();  // HBase stays in the row even after the last one.
  return {is_extra ? Reason::kBeyondVersions : Reason::kKept, step};
}

// Gives up on the current column, and on the row if no chosen column is left.
Step Visibility::LeaveColumn() {
  if (!chooses_columns() || history_) return Step::kNextColumn;
  while (!out_of_columns() && CompareBytes(*wanted_, qualifier_) <= 0) ++wanted_;
  return out_of_columns() ? Step::kNextRow : Step::kNextColumn;
}

Cell Visibility::NextVersionKey() const {
  return {.qualifier = qualifier_,
          .timestamp = last_timestamp_,
          .type = static_cast<CellType>(static_cast<int>(last_type_) - 1)};
}

Cell Visibility::TimeRangeKey() const {
  return {.qualifier = qualifier_, .timestamp = rules_.time_range.max, .type = CellType::kMinimum};
}

Cell Visibility::NextColumnKey() const {
  // Family markers lie among the puts of the empty column, and must not be jumped. Under
  // NEW_VERSION_BEHAVIOR, HBase also offers every version of a chosen column.
  if (qualifier_.empty() || (chooses_columns() && !out_of_columns() && *wanted_ <= qualifier_)) {
    return NextVersionKey();
  }
  if (!chooses_columns() || out_of_columns()) return Cell::LastOn({}, {}, qualifier_);
  return Cell::FirstOn({}, {}, *wanted_);
}

}  // namespace hblite::storage
