// storage/cursor.h: a position among the cells of one memstore or one store file.
#pragma once

#include <string_view>

#include "hblite/cell.h"

namespace hblite::storage {

// Each move returns whether it found a cell. The "in row" moves never leave the row: after one
// fails, `cell().row` still names it. After any other fails, only a seek is allowed. A key's bytes
// must not belong to the cursor itself.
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

 protected:
  Cell cell_;

 private:
  const bool only_puts_;
};

}  // namespace hblite::storage
