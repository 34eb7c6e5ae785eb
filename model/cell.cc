#include "hblite/cell.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "hblite/error.h"
#include "model/order.h"

namespace hblite {
namespace {

constexpr std::size_t kFirstChunkBytes = 1024;  // The largest size in malloc's fastest path.
constexpr std::size_t kMaxChunkBytes = 256 << 10;
constexpr std::size_t kFirstCells = 1024 / sizeof(Cell);

}  // namespace

std::string_view NameOf(CellType type) {
  switch (type) {
    case CellType::kMinimum:
      return "Minimum";
    case CellType::kPut:
      return "Put";
    case CellType::kDelete:
      return "Delete";
    case CellType::kDeleteFamilyVersion:
      return "DeleteFamilyVersion";
    case CellType::kDeleteColumn:
      return "DeleteColumn";
    case CellType::kDeleteFamily:
      return "DeleteFamily";
    case CellType::kMaximum:
      return "Maximum";
  }
  return "Unknown";
}

int CompareKeys(const Cell& a, const Cell& b) {
  if (const int order = CompareBytes(a.row, b.row)) return order;
  if (const int order = CompareBytes(a.family, b.family)) return order;
  return CompareInRow(a, b);
}

TimeRange TimeRange::Between(std::int64_t min, std::int64_t max) {
  if (min < 0 || max < min) {
    throw Error(ErrorCode::kIllegalArgument,
                fmt::format("Time range [{}, {}) is negative or ends before it starts", min, max));
  }
  return {min, max};
}

TimeRange TimeRange::At(std::int64_t timestamp) {
  if (timestamp == kLatestTimestamp) {
    throw Error(ErrorCode::kIllegalArgument, "No cell has the timestamp LATEST_TIMESTAMP");
  }
  return Between(timestamp, timestamp + 1);
}

CellList::CellList(const CellList& other) { *this = other; }

CellList::CellList(CellList&& other) noexcept { *this = std::move(other); }

CellList& CellList::operator=(const CellList& other) {
  if (this == &other) return *this;
  Clear();
  if (other.cells_.empty()) return *this;
  // Copies are what callers keep, so they get no spare room.
  std::size_t size = other.cells_.front().row.size();
  for (const Cell& cell : other.cells_) {
    size += cell.family.size() + cell.qualifier.size() + cell.value.size();
  }
  if (size > capacity_) {
    chunk_ = std::make_unique_for_overwrite<char[]>(size);
    capacity_ = size;
  }
  cells_.reserve(other.cells_.size());
  for (const Cell& cell : other.cells_) Add(cell);
  return *this;
}

CellList& CellList::operator=(CellList&& other) noexcept {
  cells_ = std::exchange(other.cells_, {});
  chunk_ = std::move(other.chunk_);
  used_ = std::exchange(other.used_, 0);
  capacity_ = std::exchange(other.capacity_, 0);
  full_chunks_ = std::exchange(other.full_chunks_, {});
  return *this;
}

void CellList::Add(const Cell& cell) {
  const Cell* last = cells_.empty() ? nullptr : &cells_.back();
  const bool same_row = last != nullptr && last->row == cell.row;
  const bool same_family = last != nullptr && last->family == cell.family;
  // Keep may reserve room in `cells_`, but only while that is empty and `last` is null.
  AddWithKeptNames(cell, same_row ? last->row : Keep(cell.row),
                   same_family ? last->family : Keep(cell.family));
}

void CellList::Clear() {
  cells_.clear();
  full_chunks_.clear();
  used_ = 0;
}

void CellList::Grow(std::size_t size) {
  const std::size_t capacity =
      std::max(size, std::clamp(capacity_ * 2, kFirstChunkBytes, kMaxChunkBytes));
  auto chunk = std::make_unique_for_overwrite<char[]>(capacity);
  if (cells_.empty()) cells_.reserve(kFirstCells);
  if (chunk_) full_chunks_.push_back(std::move(chunk_));
  chunk_ = std::move(chunk);
  capacity_ = capacity;
  used_ = 0;
}

}  // namespace hblite
