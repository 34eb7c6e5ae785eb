// hblite/filter.h: the hooks through which a filter steers a read. They are HBase's, in its order.
//
// For each row: FilterRowKey; then for each visible cell FilterCell, and TransformCell if it was
// included; then FilterRowCells and, if cells remain, FilterRow; then Reset. As in HBase, a forward
// scan still offers the cells of a row that FilterRowKey refused, so that the filter can seek.
#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "hblite/cell.h"

namespace hblite {

// In the order of HBase's CompareType.
enum class CompareOp { kLess, kLessOrEqual, kEqual, kNotEqual, kGreaterOrEqual, kGreater, kNoOp };

// Whether `left OP right` holds, given the sign of comparing left with right. kNoOp never holds.
bool Holds(CompareOp op, int comparison);

// A query holds a prototype that is never called; each region that it reads works on a clone. The
// bytes of a cell passed to a hook last only for that call.
class Filter {
 public:
  enum class Code {
    kInclude,
    kIncludeAndNextColumn,
    kSkip,
    kNextColumn,
    kNextRow,  // Skips the rest of the row in the current family only.
    kSeekUsingHint,
    kIncludeAndNextRow,
  };

  virtual ~Filter() = default;

  // The same filter in its starting state.
  [[nodiscard]] virtual std::unique_ptr<Filter> Clone() const = 0;

  // Called once on a clone, before any other hook.
  virtual void SetReversed(bool /*reversed*/) {}

  // True drops the row.
  virtual bool FilterRowKey(std::string_view /*row*/) { return FilterAllRemaining(); }

  // True ends the read of this region.
  virtual bool FilterAllRemaining() { return false; }

  virtual Code FilterCell(const Cell& /*cell*/) { return Code::kInclude; }

  // Where to go after kSeekUsingHint. Its bytes must last until the next hook is called.
  virtual std::optional<Cell> NextCellHint(const Cell& /*cell*/) { return std::nullopt; }

  // May change the value. New bytes must last until the next hook is called.
  virtual void TransformCell(Cell& /*cell*/) {}

  // True if the filter needs whole rows, which FilterRowCells and FilterRow then get.
  [[nodiscard]] virtual bool HasFilterRow() const { return false; }

  // May erase cells.
  virtual void FilterRowCells(std::vector<Cell>& /*cells*/) {}

  // True drops the row.
  virtual bool FilterRow() { return false; }

  virtual void Reset() {}

  // Families that are not essential are read only for rows that pass.
  [[nodiscard]] virtual bool IsFamilyEssential(std::string_view /*family*/) const { return true; }
};

}  // namespace hblite
