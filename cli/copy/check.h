// cli/copy/check.h: reads a table and its copy side by side.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "hblite/schema.h"
#include "hblite/table.h"

namespace hblite::cli {

struct Comparison {
  std::uint64_t rows = 0;  // Of the source.
  std::uint64_t cells = 0;
  std::uint64_t differences = 0;
  std::vector<std::string> examples{};  // The first few, a line each.
};

// Compares the key, value and TTL of every cell that `scan` finds. Unless `exact`, the copy may
// have more. A cell that expires meanwhile may be on either side alone. `on_cell` gets the count.
Comparison Compare(const Table& source, const Table& copy, const TableDescriptor& schema,
                   const Scan& scan, bool exact, const std::function<void(std::uint64_t)>& on_cell);

}  // namespace hblite::cli
