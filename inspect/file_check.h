// inspect/file_check.h: reads a whole store file, and holds its parts against each other: the order
// of its cells, its indexes and its blooms. Then against what the manifest says of it.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "inspect/file_window.h"
#include "inspect/row_range.h"
#include "storage/file_info.h"

namespace hblite::inspect {

struct LostRows {
  RowRange rows;
  std::uint64_t offset;  // Of the damage.
};

struct CheckedFile {
  storage::FileInfo found{};  // From the cells that could be read, and the file's ends.
  std::vector<Finding> damage{};
  std::vector<LostRows> gaps{};  // Where blocks may be missing.
  bool is_misnamed = false;      // Its top index has another file's number.

  // Where parts with good checksums first disagree. Then any of the cells may be the wrong ones.
  std::optional<std::uint64_t> contradiction{};
};

// `same_row` says that the cell's row is that of the one before.
using CellSink = std::function<void(const Cell&, bool same_row)>;

// Gives `sink` the cells of each sound block, in order.
CheckedFile CheckStoreFile(FileWindow& file, std::uint64_t number, storage::BloomKind bloom,
                           const CellSink& sink = nullptr);

// The first thing in which a file with no damage is not as listed.
std::optional<std::string> Disagreement(const storage::FileInfo& listed,
                                        const storage::FileInfo& found);

// Replaces `cells` by those of a block, of any kind. Throws kCorruption.
void DecodeBlock(std::string_view bytes, std::vector<Cell>& cells);

}  // namespace hblite::inspect
