// region/log_entry.h: the cells of one atomic write, and their form as a log record's payload.
//
//   | table id | last assigned timestamp + 1 | slice | slice | ... |
//   slice:  | family id | row size | row | cell count | cell | ... |
//
// Numbers are varints, and storage/cell_codec.h draws a cell. No region is named: replay goes by
// row key.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "hblite/cell.h"
#include "model/coding.h"
#include "region/table_schema.h"
#include "storage/cell_codec.h"

namespace hblite::region {

// The id of no family. Its slices are the change feed's (feed/expiries.h).
inline constexpr std::uint64_t kExpiryNotes = 0;

struct Edit {
  // Neighbouring cells of one row and family.
  struct Slice {
    std::size_t store = 0;
    std::size_t first = 0;
    std::size_t count = 0;
    bool logged = true;
  };

  [[nodiscard]] std::span<const Cell> CellsOf(const Slice& slice) const {
    return std::span(cells).subspan(slice.first, slice.count);
  }

  std::vector<Cell> cells;
  std::vector<Slice> slices;
};

void EncodeLogEntry(const TableSchema& schema, const Edit& edit, std::int64_t last_assigned,
                    Encoder& out);

// Its steps, for an entry that no write made.
void StartLogEntry(std::uint64_t table_id, std::int64_t last_assigned, Encoder& out);
void EncodeSlice(std::uint64_t family_id, std::span<const Cell> cells, storage::Stamp& previous,
                 Encoder& out);

// The cells that it gives point into the payload.
class LogEntryReader {
 public:
  explicit LogEntryReader(std::string_view payload);

  [[nodiscard]] std::uint64_t table_id() const { return table_id_; }
  [[nodiscard]] std::int64_t last_assigned() const { return last_assigned_; }

  // False after the last slice.
  bool NextSlice();
  [[nodiscard]] std::uint64_t family_id() const { return family_id_; }
  [[nodiscard]] std::span<const Cell> cells() const { return cells_; }

 private:
  Decoder in_;
  std::uint64_t table_id_;
  std::int64_t last_assigned_;
  std::uint64_t family_id_ = 0;
  Cell last_;
  std::vector<Cell> cells_;
};

}  // namespace hblite::region
