// region/edit_builder.h: turns mutations into the cells that will be stored. This is where HBase's
// rules for writes live: timestamps, row deletes, "the latest version", counters and conditions.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "hblite/mutation.h"
#include "region/log_entry.h"
#include "region/region.h"

namespace hblite::region {

// Throws what HBase would for a mutation that no state of the row could make valid.
void CheckMutation(const TableSchema& schema, const Mutation& mutation);

// What must hold for a write to be made.
struct Checks {
  std::span<const Condition> conditions{};
  // HBase's MultiRowMutation endpoint has rules of its own, which differ a little from those of
  // checkAndMutate.
  bool multi_row = false;
};

// Needs the region's write lock throughout. Its reads see the region as it was before any of its
// own cells, which refer to the mutations' bytes.
class EditBuilder {
 public:
  EditBuilder(const Region& region, TieGuard::Call& stamps, std::size_t expected_cells);

  // Call before Add. The Puts of a checkAndMutate are stamped no earlier than the cell it tested.
  bool Passes(const Checks& checks);

  // Adds the new cells of an Increment or Append to `result`.
  void Add(const Mutation& mutation, Row& result);

  [[nodiscard]] Edit& edit() { return edit_; }

 private:
  [[nodiscard]] Row Read(std::string_view row, const Query& query) const;
  bool Holds(const Condition& condition, bool multi_row);
  void AddPut(const Mutation& put);
  void AddDelete(const Mutation& deletion);
  void AddCounters(const Mutation& mutation, Row& result);
  std::int64_t StampLatestVersion(const Cell& marker, int rank);
  std::string_view Combine(const Mutation& mutation, const Cell& given, const Cell* old);
  Cell& AddCell(const Mutation& mutation, const Cell& cell);

  const Region& region_;
  const TableSchema& schema_;
  TieGuard::Call& stamps_;
  std::int64_t least_put_timestamp_ = 0;
  CellList new_values_;
  Edit edit_;
};

}  // namespace hblite::region
