// hblite/cell.h: a cell, the order of cells, and a list that owns them.
#pragma once

#include <cstdint>
#include <cstring>
#include <limits>
#include <memory>
#include <string_view>
#include <vector>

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
  CellList(CellList&& other) noexcept;
  CellList& operator=(const CellList& other);
  CellList& operator=(CellList&& other) noexcept;
  ~CellList() = default;

  // Copies the cell, sharing the row and family of the one before it where they are the same.
  void Add(const Cell& cell);

  // Copies qualifier and value only: the caller has already kept the row and the family.
  void AddWithKeptNames(const Cell& cell, std::string_view row, std::string_view family) {
    char* bytes = Allocate(cell.qualifier.size() + cell.value.size());
    Cell& added = cells_.emplace_back(cell);
    added.row = row;
    added.family = family;
    added.qualifier = {bytes, cell.qualifier.size()};
    added.value = {bytes + cell.qualifier.size(), cell.value.size()};
    if (cell.qualifier.data() + cell.qualifier.size() == cell.value.data()) {  // As when stored.
      CopyTo(bytes, {cell.qualifier.data(), cell.qualifier.size() + cell.value.size()});
    } else {
      CopyTo(bytes, cell.qualifier);
      CopyTo(bytes + cell.qualifier.size(), cell.value);
    }
  }

  // A copy of `bytes` that lasts until Clear.
  std::string_view Keep(std::string_view bytes) { return CopyTo(Allocate(bytes.size()), bytes); }

  // Keeps some memory for the next use.
  void Clear();

  [[nodiscard]] const std::vector<Cell>& cells() const { return cells_; }
  [[nodiscard]] std::vector<Cell>& cells() { return cells_; }

 private:
  static std::string_view CopyTo(char* destination, std::string_view bytes) {
    if (!bytes.empty()) std::memcpy(destination, bytes.data(), bytes.size());
    return {destination, bytes.size()};
  }

  char* Allocate(std::size_t size) {
    if (size > capacity_ - used_) Grow(size);
    used_ += size;
    return chunk_.get() + (used_ - size);
  }

  void Grow(std::size_t size);

  std::vector<Cell> cells_;
  std::unique_ptr<char[]> chunk_;
  std::size_t used_ = 0;
  std::size_t capacity_ = 0;
  std::vector<std::unique_ptr<char[]>> full_chunks_;
};

}  // namespace hblite
