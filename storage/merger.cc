#include "storage/merger.h"

#include <algorithm>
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

Merger::Merger(std::vector<std::unique_ptr<Cursor>> cursors, Order order) : order_(order) {
  if (order_ == Order::kOneRow) {
    in_row_ = std::move(cursors);
  } else {
    for (std::unique_ptr<Cursor>& cursor : cursors) Wait(std::move(cursor));
  }
  EnterNextRow();
}

bool Merger::Reorder(bool front_found) {
  for (std::size_t i = 1; i < live_ && (!front_found || LeadsInRow(in_row_[i], in_row_[i - 1]));
       ++i) {
    std::swap(in_row_[i], in_row_[i - 1]);
  }
  if (!front_found) --live_;
  return live_ > 0;
}

// A near key is reached sooner by stepping than by searching.
bool Merger::MoveFront(const Cell& key) {
  constexpr int kSteps = 8;
  Cursor& cursor = *in_row_.front();
  for (int step = 0; step < kSteps; ++step) {
    ++moves_;
    if (!cursor.NextInRow()) return Reorder(false);
    if (CompareInRow(cursor.cell(), key) >= 0) return Reorder(true);
  }
  return Reorder(cursor.SeekInRow(key));
}

bool Merger::SeekInRow(const Cell& key) {
  while (CompareInRow(cell(), key) < 0) {
    if (!MoveFront(key)) return false;
  }
  return true;
}

void Merger::NextRow() {
  if (order_ == Order::kOneRow) return Close();
  for (std::unique_ptr<Cursor>& cursor : in_row_) {
    if (reversed() ? cursor->PreviousRow() : cursor->NextRow()) Wait(std::move(cursor));
  }
  in_row_.clear();
  EnterNextRow();
}

void Merger::SeekToRow(const Cell& key) {
  if (order_ == Order::kOneRow) return Close();
  const auto is_short_of_key = [&](const Cell& cell) {
    const int order = CompareBytes(cell.row, key.row);
    return order == 0 ? CompareInRow(cell, key) < 0 : (order > 0) == reversed();
  };
  for (std::unique_ptr<Cursor>& cursor : waiting_) in_row_.push_back(std::move(cursor));
  waiting_.clear();
  for (std::unique_ptr<Cursor>& cursor : in_row_) {
    bool found = true;
    if (is_short_of_key(cursor->cell())) {
      found = cursor->Seek(key);
      if (reversed() && (!found || cursor->cell().row != key.row)) {
        found = !key.row.empty() && cursor->SeekRowBefore(key.row);
      }
    }
    if (found) Wait(std::move(cursor));
  }
  in_row_.clear();
  EnterNextRow();
}

void Merger::Close() {
  in_row_.clear();
  waiting_.clear();
}

void Merger::Wait(std::unique_ptr<Cursor> cursor) {
  const std::string_view row = cursor->cell().row;
  waiting_.push_back(std::move(cursor));
  for (std::size_t i = waiting_.size() - 1; i > 0; --i) {
    const int order = CompareBytes(row, waiting_[i - 1]->cell().row);
    if (reversed() ? order >= 0 : order <= 0) break;
    std::swap(waiting_[i], waiting_[i - 1]);
  }
}

void Merger::EnterNextRow() {
  while (!waiting_.empty() &&
         (in_row_.empty() || SameBytes(waiting_.back()->cell().row, cell().row))) {
    in_row_.push_back(std::move(waiting_.back()));
    waiting_.pop_back();
  }
  live_ = in_row_.size();
  if (live_ > 1) std::ranges::sort(in_row_, LeadsInRow);
  if (live_ > 0) row_ = cell().row;
}

}  // namespace hblite::storage
