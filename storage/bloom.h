// storage/bloom.h: bloom filters, which tell a read that a file has nothing for it.
//
// The keys are hashes, of:
//
//   ROW                      each row
//   ROWCOL                   each row, and each column of it
//   ROWPREFIX_FIXED_LENGTH   the first so many bytes of each row
//
// A key sets eight bits within one bucket of 32 bytes, so a probe costs one read from memory.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "hblite/cell.h"
#include "model/coding.h"
#include "storage/file_info.h"

namespace hblite::storage {

inline std::uint64_t RowKeyFor(BloomKind kind, std::string_view row) {
  return Hash(kind.prefix_bytes > 0 ? row.substr(0, kind.prefix_bytes) : row);
}

inline std::uint64_t ColumnKeyFor(std::uint64_t row_key, std::string_view qualifier) {
  return Hash(qualifier, row_key);
}

class BloomBuilder {
 public:
  explicit BloomBuilder(BloomKind kind) : kind_(kind) {}

  // Cells come in order. `same_row` says that this one's row is that of the one before.
  void Add(const Cell& cell, bool same_row) {
    if (kind_.type == BloomType::kNone) return;
    if (!same_row || keys_.empty()) AddKey(row_key_ = RowKeyFor(kind_, cell.row));
    if (kind_.type == BloomType::kRowCol) AddKey(ColumnKeyFor(row_key_, cell.qualifier));
  }

  // Takes 12 bits a key, and wrongly passes about one absent key in 200. Starts the next filter.
  std::string Finish();

  [[nodiscard]] std::size_t keys() const { return keys_.size(); }

 private:
  void AddKey(std::uint64_t key) {
    if (keys_.empty() || keys_.back() != key) keys_.push_back(key);
  }

  const BloomKind kind_;
  std::vector<std::uint64_t> keys_;
  std::uint64_t row_key_ = 0;
};

bool BloomMayContain(std::string_view bloom, std::uint64_t key);

}  // namespace hblite::storage
