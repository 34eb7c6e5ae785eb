// storage/merger.h: the cells of several cursors as one sorted stream, a row at a time.
//
// Only the cursors that hold the current row take part in ordering its cells, and most rows are in
// just one. Rows may run backwards; the cells within a row never do.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "storage/cursor.h"

namespace hblite::storage {

class Merger {
 public:
  enum class Order { kForward, kReversed, kOneRow };

  // Each cursor is on its first cell. With kOneRow, they are all in the same row.
  Merger(std::vector<std::unique_ptr<Cursor>> cursors, Order order);

  // False once there are no more rows.
  [[nodiscard]] bool valid() const { return !in_row_.empty(); }
  [[nodiscard]] std::string_view row() const { return row_; }
  [[nodiscard]] const Cell& cell() const { return in_row_.front()->cell(); }
  [[nodiscard]] bool reversed() const { return order_ == Order::kReversed; }

  // These three return false at the end of the row. Then only moves to other rows are allowed.
  bool NextInRow() {
    ++moves_;
    const bool found = in_row_.front()->NextInRow();
    return live_ == 1 ? found : Reorder(found);
  }

  // To the first cell at or after `key`.
  bool SeekInRow(const Cell& key);

  // Passes this cell, and perhaps more puts up to `key`, but no delete marker.
  bool SkipPuts(const Cell& key) {
    return in_row_.front()->only_puts() ? MoveFront(key) : NextInRow();
  }

  void NextRow();

  // To the first cell at or after `key` in its row, which must lie ahead; failing that, onwards.
  void SeekToRow(const Cell& key);

  void Close();

  // The steps taken within rows so far: the work of a read, whatever the speed of the machine.
  [[nodiscard]] std::uint64_t moves() const { return moves_; }

 private:
  bool MoveFront(const Cell& key);
  bool Reorder(bool front_found);
  void Wait(std::unique_ptr<Cursor> cursor);
  void EnterNextRow();

  const Order order_;
  std::string row_;
  // The first `live_` have cells left in the row and are sorted by them. The rest have run out.
  std::vector<std::unique_ptr<Cursor>> in_row_;
  std::size_t live_ = 0;
  std::uint64_t moves_ = 0;
  std::vector<std::unique_ptr<Cursor>> waiting_;  // On later rows, the nearest last.
};

}  // namespace hblite::storage
