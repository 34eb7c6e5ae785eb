#include "storage/merger.h"

#include <utility>

#include "model/order.h"

namespace hblite::storage {
namespace {

// Among equal keys the later write comes first.
bool LeadsInRow(const std::unique_ptr<Cursor>& a, const std::unique_ptr<Cursor>& b) {
  const int order = CompareInRow(a->cell(), b->cell());
  return order != 0 ? order < 0 : a->cell().sequence > b->cell().sequence;
}

}  // namespace

bool Merger::ReorderSeveral(bool front_found) {
  for (std::size_t i = 1; i < live_ && (!front_found || LeadsInRow(cursors_[i], cursors_[i - 1]));
       ++i) {
    std::swap(cursors_[i], cursors_[i - 1]);
  }
  if (!front_found) --live_;
  return true;
}

bool Merger::SeekInRow(const Cell& key) {
  while (CompareInRow(cell(), key) < 0) {
    if (!Reorder(front().SkipTo(key))) return false;
  }
  return true;
}

void Merger::MergeNextRow() {
  for (std::size_t i = in_row_; i-- > 0;) {
    Wait(i, reversed() ? cursors_[i]->PreviousRow() : cursors_[i]->NextRow());
  }
  EnterRow();
}

void Merger::SeekToRow(const Cell& key) {
  if (order_ == Order::kOneRow) return Close();
  const auto is_short_of_key = [&](const Cell& cell) {
    const int order = CompareBytes(cell.row, key.row);
    return order == 0 ? CompareInRow(cell, key) < 0 : (order > 0) == reversed();
  };
  for (std::size_t i = cursors_.size(); i-- > 0;) {
    Cursor& cursor = *cursors_[i];
    bool found = true;
    if (is_short_of_key(cursor.cell())) {
      found = cursor.Seek(key);
      if (reversed() && (!found || cursor.cell().row != key.row)) {
        found = !key.row.empty() && cursor.SeekRowBefore(key.row);
      }
    }
    Wait(i, found);
  }
  EnterRow();
}

// Gives a cursor its place among those after it, which are in order, or drops it.
void Merger::Wait(std::size_t index, bool found) {
  if (!found) {
    cursors_.erase(cursors_.begin() + static_cast<std::ptrdiff_t>(index));
    return;
  }
  const std::string_view row = cursors_[index]->cell().row;
  for (std::size_t i = index + 1; i < cursors_.size(); ++i) {
    const int order = CompareBytes(row, cursors_[i]->cell().row);
    if (reversed() ? order >= 0 : order <= 0) break;
    std::swap(cursors_[i], cursors_[i - 1]);
  }
}

void Merger::GatherRow() {
  for (in_row_ = 1; in_row_ < cursors_.size() && SameBytes(cursors_[in_row_]->cell().row, row());
       ++in_row_) {
    for (std::size_t i = in_row_; i > 0 && LeadsInRow(cursors_[i], cursors_[i - 1]); --i) {
      std::swap(cursors_[i], cursors_[i - 1]);
    }
  }
  live_ = in_row_;
}

}  // namespace hblite::storage
