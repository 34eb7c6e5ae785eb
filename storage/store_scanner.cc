#include "storage/store_scanner.h"

#include <string>
#include <utility>

#include "model/order.h"

namespace hblite::storage {

StoreScanner::StoreScanner(Merger&& merger, const VisibilityRules& rules, int offset, int limit)
    : merger_(std::move(merger)),
      visibility_(rules),
      filter_(rules.filter),
      family_(rules.family->name),
      offset_(offset),
      last_in_row_(limit < 0 ? kNoLimit : offset_ + limit) {
  StartRow();
}

void StoreScanner::SkipToRow(std::string_view row) {
  if (!valid() || CompareBytes(this->row(), row) >= 0) return;
  merger_.SeekToRow(Cell::FirstOn(row));
  StartRow();
}

// So that a pause does not promise more of a row whose last cell was merely written twice.
bool StoreScanner::SkipRepeats() {
  while (visibility_.Repeats(merger_.cell())) {
    if (!merger_.NextInRow()) return !LeaveRow();
  }
  return true;
}

bool StoreScanner::Skip(Step step) {
  switch (step) {
    case Step::kNextVersion:
      return merger_.SeekInRow(visibility_.NextVersionKey()) || !LeaveRow();
    case Step::kToTimeRange:
      return merger_.SkipPuts(visibility_.TimeRangeKey()) || !LeaveRow();
    case Step::kNextColumn:
      if (visibility_.SkipsEmptyColumnsPuts()) {
        return merger_.SkipPuts(Cell::LastOn({}, {}, {})) || !LeaveRow();
      }
      return merger_.SeekInRow(visibility_.NextColumnKey()) || !LeaveRow();
    case Step::kHint:
      return FollowHint();
    default:
      return !LeaveRow();
  }
}

// A hint that does not lead onwards skips one cell. In a reversed scan HBase takes "onwards" to
// mean a lower key, so there only hints at other rows count.
bool StoreScanner::FollowHint() {
  const std::optional<Cell> hint = filter_->NextCellHint(merger_.cell());
  const int order = hint ? CompareKeys(*hint, merger_.cell()) : 0;
  const bool leads_on = merger_.reversed() ? order < 0 && hint->row != row() : order > 0;
  if (!leads_on) return merger_.NextInRow() || !LeaveRow();

  // Turn it into a key of this family, with bytes that moving the cursors cannot free.
  const std::string hint_row(hint->row);
  const std::string qualifier(hint->qualifier);
  const int family_order = CompareBytes(hint->family, family_);
  Cell key = Cell::FirstOn(hint_row);
  if (family_order == 0) {
    key = {
        .row = hint_row, .qualifier = qualifier, .timestamp = hint->timestamp, .type = hint->type};
  }
  if (hint_row == row()) return (family_order == 0 && merger_.SeekInRow(key)) || !LeaveRow();

  merger_.SeekToRow(key);
  if (family_order > 0 && valid() && row() == hint_row) merger_.NextRow();
  StartRow();
  return false;
}

}  // namespace hblite::storage
