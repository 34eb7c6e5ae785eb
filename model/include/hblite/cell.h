// hblite/cell.h: a cell, the order of cells, and a list that owns them.
#pragma once

#include <cstdint>
#include <cstring>
#include <limits>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "hblite/copy_bytes.h"

namespace hblite {

// In a mutation: "stamp this with the time of the write".
inline constexpr std::int64_t kLatestTimestamp = std::numeric_limits<std::int64_t>::max();
inline constexpr std::int64_t kNoTtl = std::numeric_limits<std::int64_t>::max();
inline constexpr std::size_t kMaxRowBytes = 32767;

// HBase's codes. At one timestamp the higher code sorts first, so markers lead puts.
enum class CellType : std::uint8_t {
  kMinimum = 0,  // Only in seek keys.
  kPut = 4,
  kDelete = 8,                // Hides one version of a column.
  kDeleteFamilyVersion = 10,  // Hides one timestamp in a whole family.
  kDeleteColumn = 12,         // Hides a column up to a timestamp.
  kDeleteFamily = 14,         // Hides a family up to a timestamp.
  kMaximum = 255,             // Only in seek keys.
};

// "Put", "Delete", "DeleteColumn" and so on, as HBase prints them.
std::string_view NameOf(CellType type);

// A view: its bytes belong to the row, mutation or block that it came from.
struct Cell {
  std::string_view row{};
  std::string_view family{};
  std::string_view qualifier{};
  std::string_view value{};
  std::int64_t timestamp = kLatestTimestamp;
  std::int64_t ttl_ms = kNoTtl;
  std::uint64_t sequence = 0;  // Of the write that stored it.
  CellType type = CellType::kPut;

  [[nodiscard]] bool is_marker() const { return type != CellType::kPut; }

  // Its length as an HBase KeyValue, which is what HBase's size limits count.
  [[nodiscard]] std::size_t serialized_bytes() const {
    return 20 + row.size() + family.size() + qualifier.size() + value.size();
  }

  // A seek key that sorts before every cell of a column. With fewer arguments: of a family, a row.
  static Cell FirstOn(std::string_view row, std::string_view family = {},
                      std::string_view qualifier = {}) {
    return {.row = row, .family = family, .qualifier = qualifier, .type = CellType::kMaximum};
  }

  // A seek key that sorts after every cell of a column.
  static Cell LastOn(std::string_view row, std::string_view family, std::string_view qualifier) {
    return {.row = row,
            .family = family,
            .qualifier = qualifier,
            .timestamp = std::numeric_limits<std::int64_t>::min(),
            .type = CellType::kMinimum};
  }
};

// Row, family and qualifier ascending, then timestamp and type descending. Ignores the sequence.
int CompareKeys(const Cell& a, const Cell& b);

// The half-open interval [min, max) of timestamps.
struct TimeRange {
  std::int64_t min = 0;
  std::int64_t max = kLatestTimestamp;

  // Both throw kIllegalArgument for a negative or inverted range.
  static TimeRange Between(std::int64_t min, std::int64_t max);
  static TimeRange At(std::int64_t timestamp);

  bool operator==(const TimeRange&) const = default;
};

// Cells together with their bytes. The bytes never move, so views of them outlive additions to the
// list and moves of it.
class CellList {
 public:
  CellList() = default;
  CellList(const CellList& other);
  CellList(CellList&& other) noexcept { *this = std::move(other); }
  CellList& operator=(const CellList& other);
  CellList& operator=(CellList&& other) noexcept {
    cells_ = std::exchange(other.cells_, {});
    Free(std::exchange(chunk_, std::exchange(other.chunk_, nullptr)));
    free_ = std::exchange(other.free_, nullptr);
    end_ = std::exchange(other.end_, nullptr);
    return *this;
  }
  ~CellList() { Free(chunk_); }

  // Copies the cell, sharing the row and family of the one before it where they are the same.
  void Add(const Cell& cell);

  // Copies qualifier and value only: the caller has already kept the row and the family.
  [[gnu::always_inline]] void AddWithKeptNames(const Cell& cell, std::string_view row,
                                               std::string_view family) {
    const std::size_t qualifier_size = cell.qualifier.size();
    const std::size_t value_size = cell.value.size();
    const char* qualifier = cell.qualifier.data();
    const char* value = cell.value.data();
    char* bytes = Allocate(qualifier_size + value_size);
    AddKept(cell, row, family, bytes);
    if (qualifier + qualifier_size == value) {  // As when stored.
      internal::CopyBytes(bytes, {qualifier, qualifier_size + value_size});
    } else {
      internal::CopyBytes(bytes, {qualifier, qualifier_size});
      internal::CopyBytes(bytes + qualifier_size, {value, value_size});
    }
  }

  // Copies no bytes: the caller has also kept the qualifier and then the value, at `bytes`.
  [[gnu::always_inline]] void AddKept(const Cell& cell, std::string_view row,
                                      std::string_view family, const char* bytes) {
    if (cells_.size() == cells_.capacity()) GrowCells();
    if (cells_.size() == cells_.capacity()) __builtin_unreachable();  // Spares a second check.
    cells_.emplace_back(Moved{cell, row.data(), row.size(), family.data(), family.size(), bytes});
  }

  // A copy of `bytes` that lasts until Clear.
  [[gnu::always_inline]] std::string_view Keep(std::string_view bytes) {
    char* copy = Allocate(bytes.size());
    internal::CopyBytes(copy, bytes);
    return {copy, bytes.size()};
  }

  // Makes room at one go, which is quicker than growing to it.
  void Reserve(std::size_t cells, std::size_t bytes);

  // Keeps some memory for the next use.
  void Clear() {
    cells_.clear();
    if (chunk_ == nullptr) return;
    if (chunk_->older != nullptr) Free(std::exchange(chunk_->older, nullptr));
    free_ = chunk_->bytes();
  }

  [[nodiscard]] const std::vector<Cell>& cells() const { return cells_; }
  [[nodiscard]] std::vector<Cell>& cells() { return cells_; }

 private:
  // Becomes a cell in place, field by field. Clearing one first, or copying it whole just after
  // its fields were stored, would each take longer than all the rest.
  struct Moved {
    const Cell& cell;
    const char* row;
    std::size_t row_size;
    const char* family;
    std::size_t family_size;
    const char* bytes;

    operator Cell() const {  // NOLINT(google-explicit-constructor)
      const std::size_t qualifier_size = cell.qualifier.size();
      return {{row, row_size},         {family, family_size},
              {bytes, qualifier_size}, {bytes + qualifier_size, cell.value.size()},
              cell.timestamp,          cell.ttl_ms,
              cell.sequence,           cell.type};
    }
  };

  struct Chunk {
    Chunk* older;

    char* bytes() { return reinterpret_cast<char*>(this + 1); }
  };

  char* Allocate(std::size_t size) {
    if (size > static_cast<std::size_t>(end_ - free_)) Grow(size);
    return std::exchange(free_, free_ + size);
  }

  void Grow(std::size_t size);
  void GrowCells();
  void AddChunk(std::size_t size);
  static void Free(Chunk* chunk) {
    while (chunk != nullptr) ::operator delete(std::exchange(chunk, chunk->older));
  }

  std::vector<Cell> cells_;
  Chunk* chunk_ = nullptr;  // The newest.
  char* free_ = nullptr;
  char* end_ = nullptr;
};

}  // namespace hblite
