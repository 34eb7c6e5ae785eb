// cli/transfer/batch.h: rows that have been parsed and checked, and wait to be written.
//
// Nothing is written until the whole file is checked, and parsing costs as much as writing. So
// batches wait in a temporary file, which also makes a pipe as good as a file.
//
//   row   = | key | timestamp | TTL | cell... | 0 |
//   cell  = | 2 + number of a column | value |, or | 1 | whole | value |
//   whole = | type | family | qualifier | timestamp | TTL |
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/transfer/files.h"
#include "hblite/mutation.h"
#include "model/coding.h"

namespace hblite::transfer {

struct ColumnName {
  std::string family{};
  std::string qualifier{};

  auto operator<=>(const ColumnName&) const = default;  // NOLINT(modernize-use-nullptr)
};

// What the rows must suit.
struct Target {
  std::optional<TableDescriptor> table{};  // Empty if the file's columns are to make it.
  std::size_t max_cell_bytes = 0;
  std::int64_t timestamp = 0;  // For cells that have none.

  // Each throws what the store would.
  void CheckFamily(std::string_view family) const;
  void CheckSize(std::size_t cell_bytes) const {
    constexpr std::size_t kLengthPrefixBytes = 4;
    cell_bytes += Cell().serialized_bytes() + kLengthPrefixBytes;
    if (cell_bytes > max_cell_bytes) RefuseSize(cell_bytes);
  }

 private:
  [[noreturn]] void RefuseSize(std::size_t cell_bytes) const;
};

class Batch {
 public:
  struct Counts {
    std::uint64_t last_line = 0;
    std::uint64_t rows = 0;
    std::uint64_t cells = 0;
    std::uint64_t empty_rows = 0;  // With a key and no cell, so not stored.
    std::uint64_t end_line = 0;    // Of the record that says that the file ends.
    std::uint64_t total_line = 0;  // Of a row that looks like a spreadsheet's sum.
  };

  void Clear();

  void BeginRow(std::string_view key, std::int64_t timestamp, std::int64_t ttl_ms);
  void Add(std::size_t column, std::string_view value) {
    char* at = bytes_.Reserve(2 * kMaxVarintBytes + value.size());
    bytes_.Commit(
        WriteBytes(WriteVarint(WriteVarint(at, kFirstColumn + column), value.size()), value));
    ++counts.cells;
  }
  void Add(const Cell& cell);
  void EndRow();

  // Returns how many of `puts` it filled, reusing their memory. Markers go into `deletes`.
  std::size_t MakeMutations(std::span<const ColumnName> columns, Durability durability,
                            std::vector<Put>& puts, std::vector<Delete>& deletes) const;

  void WriteTo(const File& file, const Options& options) const;
  bool ReadFrom(const File& file, const Options& options);  // False at the end.

  [[nodiscard]] std::size_t size() const { return bytes_.size(); }

  Counts counts;

 private:
  enum Tag : std::uint8_t { kEndOfRow, kWholeCell, kFirstColumn };

  Encoder bytes_;
  std::size_t row_start_ = 0;
  std::uint64_t cells_before_row_ = 0;
};

// The parser of one format. It reads what heads the file when it is made.
class Reader {
 public:
  virtual ~Reader() = default;

  // Thread-safe. Its errors name the line.
  virtual void Parse(Chunk& chunk, Batch& batch) const = 0;

  std::vector<ColumnName> columns;  // Those that cells may give by number.
  TableDescriptor schema;           // For a table that is missing. Without families if unknown.
  std::vector<std::string> split_keys;
  bool needs_end = false;  // The file was cut short unless a record says that it ends.
};

}  // namespace hblite::transfer
