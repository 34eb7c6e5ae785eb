// storage/merger.h: the cells of several cursors as one sorted stream, a row at a time.
//
// Only the cursors that hold the current row take part in ordering its cells, and most rows are in
// just one. Rows may run backwards; the cells within a row never do. The cursors are kept in order:
//
//   | with cells left in this row | out of cells in this row | on later rows, the nearest first |
#pragma once

#include <cstdint>
#include <memory>
#include <memory_resource>
#include <string_view>
#include <vector>

#include "storage/cursor.h"

namespace hblite::storage {

class Merger {
 public:
  enum class Order { kForward, kReversed, kOneRow };
  using Cursors = std::pmr::vector<std::unique_ptr<Cursor>>;

  // Each cursor is on its first cell. With kOneRow, they are all in the same row.
  Merger(Cursors cursors, Order order) : cursors_(std::move(cursors)), order_(order) {
    if (order_ != Order::kOneRow) {
      for (std::size_t i = cursors_.size(); i-- > 0;) Wait(i, true);
    }
    EnterRow();
  }

  // False once there are no more rows.
  [[nodiscard]] bool valid() const { return in_row_ > 0; }
  [[nodiscard]] bool reversed() const { return order_ == Order::kReversed; }

  // Their bytes last until the next move.
  [[nodiscard]] const Cell& cell() const { return front().cell(); }
  [[nodiscard]] std::string_view row() const { return cell().row; }

  // The cursor that `cell` is from, and whether no other has the row.
  [[nodiscard]] Cursor& front() const { return *cursors_.front(); }
  [[nodiscard]] bool row_is_in_one_cursor() const { return in_row_ == 1; }
  [[nodiscard]] bool has_one_cursor() const { return cursors_.size() == 1; }

  // Whether the front cursor would still be alone, were it moved on to `row`.
  [[nodiscard]] bool ComesBeforeOthers(std::string_view row) const {
    if (has_one_cursor()) return true;
    const int order = CompareBytes(row, cursors_[1]->cell().row);
    return reversed() ? order > 0 : order < 0;
  }

  // These three return false at the end of the row. Then only moves to other rows are allowed.
  bool NextInRow() { return Reorder(front().Step()); }

  // To the first cell at or after `key`, whose row is ignored.
  bool SeekInRow(const Cell& key);

  // Passes this cell, and perhaps more puts up to `key`, but no delete marker.
  bool SkipPuts(const Cell& key) {
    return front().only_puts() ? Reorder(front().SkipTo(key)) : NextInRow();
  }

  void NextRow() {
    if (order_ == Order::kOneRow) return Close();
    if (!has_one_cursor()) return MergeNextRow();
    if (!(reversed() ? front().PreviousRow() : front().NextRow())) Close();
  }

  // To the first cell at or after `key` in its row, which must lie ahead; failing that, onwards.
  void SeekToRow(const Cell& key);

  void Close() { in_row_ = 0; }

  // The steps and seeks within rows so far: the work of a read, whatever the speed of the machine.
  [[nodiscard]] std::uint64_t moves() const { return moves_; }

 private:
  // After the front cursor has moved.
  bool Reorder(bool front_found) {
    ++moves_;
    return live_ == 1 ? front_found : ReorderSeveral(front_found);
  }
  bool ReorderSeveral(bool front_found);

  void MergeNextRow();
  void Wait(std::size_t index, bool found);
  void EnterRow() {
    live_ = in_row_ = cursors_.size();
    if (in_row_ > 1) GatherRow();
  }
  void GatherRow();

  Cursors cursors_;
  const Order order_;
  std::size_t live_ = 0;    // Where the first part of `cursors_` ends,
  std::size_t in_row_ = 0;  // and the second.
  std::uint64_t moves_ = 0;
};

}  // namespace hblite::storage
