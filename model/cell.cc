#include "hblite/cell.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "hblite/error.h"
#include "model/order.h"

namespace hblite {
namespace {

// A batch of small Puts outruns malloc's cache, and then only sizes up to 120 bytes are quick.
constexpr std::size_t kFirstChunkBytes = 112;
constexpr std::size_t kSecondChunkBytes = 2000;
constexpr std::size_t kMaxChunkBytes = 256 << 10;
constexpr std::size_t kSecondCells = 1024 / sizeof(Cell);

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

CellList& CellList::operator=(const CellList& other) {
  if (this == &other) return *this;
  Clear();
  if (other.cells_.empty()) return *this;
  // Copies are what callers keep, so they get no spare room.
  std::size_t size = other.cells_.front().row.size();
  for (const Cell& cell : other.cells_) {
    size += cell.family.size() + cell.qualifier.size() + cell.value.size();
  }
  Reserve(other.cells_.size(), size);
  for (const Cell& cell : other.cells_) Add(cell);
  return *this;
}

[[gnu::flatten]] void CellList::Add(const Cell& cell) {
  const Cell* last = cells_.empty() ? nullptr : &cells_.back();
  const bool same_row = last != nullptr && SameBytes(last->row, cell.row);
  const bool same_family = last != nullptr && SameBytes(last->family, cell.family);
  AddWithKeptNames(cell, same_row ? last->row : Keep(cell.row),
                   same_family ? last->family : Keep(cell.family));
}

void CellList::Reserve(std::size_t cells, std::size_t bytes) {
  cells_.reserve(cells_.size() + cells);
  if (bytes > static_cast<std::size_t>(end_ - free_)) AddChunk(bytes);
}

[[gnu::noinline]] void CellList::Grow(std::size_t size) {
  if (chunk_ == nullptr) return AddChunk(std::max(size, kFirstChunkBytes));
  const auto last_size = static_cast<std::size_t>(end_ - chunk_->bytes());
  AddChunk(std::max(size, std::clamp(last_size * 2, kSecondChunkBytes, kMaxChunkBytes)));
}

[[gnu::noinline]] void CellList::GrowCells() {
  cells_.reserve(cells_.empty() ? 1 : std::max(cells_.size() * 2, kSecondCells));
}

void CellList::AddChunk(std::size_t size) {
  chunk_ = new (::operator new(sizeof(Chunk) + size)) Chunk{chunk_};
  free_ = chunk_->bytes();
  end_ = free_ + size;
}

}  // namespace hblite
