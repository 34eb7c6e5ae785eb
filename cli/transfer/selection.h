// cli/transfer/selection.h: which cells an export or a copy takes.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "hblite/query.h"
#include "hblite/schema.h"

namespace hblite::transfer {

// From the texts of --start-row and --stop-row. It leaves the block cache alone.
Scan RangeOf(std::string_view start_row, std::string_view stop_row);

// Between them, the two scans give every cell that some read can see. One that names no family has
// nothing to give, and must not be run.
struct LosslessScans {
  Scan visible;
  Scan raw;                        // Of families that keep deleted cells, with their markers.
  std::vector<std::string> notes;  // For the user, on what is left out.
};

LosslessScans ScansOf(const TableDescriptor& table, Scan range);

}  // namespace hblite::transfer
