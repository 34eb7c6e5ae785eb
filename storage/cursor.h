// storage/cursor.h: a position among the cells of one memstore or one store file.
#pragma once

#include <string_view>

#include "hblite/cell.h"
#include "model/order.h"
#include "storage/block.h"

namespace hblite::storage {

// Each move returns whether it found a cell. The moves within a row never leave it, and ignore
// their key's row: after one fails, `cell().row` still names it. After any other fails, only a seek
// is allowed. A key's bytes must not belong to the cursor itself.
class Cursor {
 public:
  Cursor(std::string_view family, bool only_puts) : only_puts_(only_puts) { cell_.family = family; }
  virtual ~Cursor() = default;

  // Its bytes last until the next move.
  [[nodiscard]] const Cell& cell() const { return cell_; }

  // True if it will meet no delete marker.
  [[nodiscard]] bool only_puts() const { return only_puts_; }

  // To the first cell at or after `key`.
  virtual bool Seek(const Cell& key) = 0;

  // To the first cell of the last row below `row`, or of the very last if `row` is empty.
  virtual bool SeekRowBefore(std::string_view row) = 0;

  virtual bool NextRow() = 0;
  virtual bool PreviousRow() = 0;
  virtual bool NextInRow() = 0;

  // To the first cell of this row at or after `key`, which must lie ahead in it.
  virtual bool SeekInRow(const Cell& key) = 0;

  // The same for a key that is likely near, and so reached sooner by stepping than by searching.
  virtual bool SkipTo(const Cell& key) = 0;

  // NextInRow, with no call while a run of a block lasts.
  bool Step() {
    if (rest_of_run_.done()) return !run_ends_row_ && NextInRow();
    DecodeCell(rest_of_run_, cell_);
    return true;
  }

  // Whether this cell and the rest of its run are lone puts (see block.h) that the read keeps.
  [[nodiscard]] bool keeps_run() const { return keeps_run_; }

  // The bytes from this cell's qualifier to the end of its run, and the way past them.
  [[nodiscard]] std::string_view run_bytes() const {
    return {cell_.qualifier.data(), rest_of_run_.end()};
  }
  bool StepPastRun() {
    rest_of_run_.Finish();
    return Step();
  }

  // The block, if its runs are all whole rows like that and all may be read. Only then may the
  // cursor be moved straight to another of them.
  [[nodiscard]] const Block* block_of_kept_rows() const { return block_of_kept_rows_; }
  [[nodiscard]] std::uint32_t run() const { return run_; }
  virtual void MoveToRun(std::uint32_t /*run*/) {}

 protected:
  // Whether `key` sorts after every cell of the column.
  static bool IsPastColumn(const Cell& key, std::string_view qualifier) {
    return CompareInRow(Cell::LastOn({}, {}, qualifier), key) <= 0;
  }

  Cell cell_;
  const Block* block_of_kept_rows_ = nullptr;
  Decoder rest_of_run_;
  std::uint32_t run_ = 0;
  bool run_ends_row_ = false;
  bool keeps_run_ = false;

 private:
  const bool only_puts_;
};

}  // namespace hblite::storage
