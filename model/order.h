// model/order.h: the order of bytes and of cells, inline because every search and merge runs on it.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "hblite/cell.h"

namespace hblite {

static_assert(std::endian::native == std::endian::little, "hblite needs a little-endian machine");

// Unsigned lexicographic order. Keys are short, where this beats a call to memcmp.
inline int CompareBytes(std::string_view a, std::string_view b) {
  const std::size_t common = std::min(a.size(), b.size());
  std::size_t i = 0;
  for (; i + 8 <= common; i += 8) {
    std::uint64_t x = 0;
    std::uint64_t y = 0;
    std::memcpy(&x, a.data() + i, 8);
    std::memcpy(&y, b.data() + i, 8);
    if (x != y) return __builtin_bswap64(x) < __builtin_bswap64(y) ? -1 : 1;
  }
  for (; i < common; ++i) {
    if (a[i] != b[i]) return static_cast<unsigned char>(a[i]) - static_cast<unsigned char>(b[i]);
  }
  return a.size() == b.size() ? 0 : (a.size() < b.size() ? -1 : 1);
}

inline bool SameBytes(std::string_view a, std::string_view b) {
  return a.size() == b.size() && CompareBytes(a, b) == 0;
}

// For cells of one row and family: qualifier ascending, then timestamp and type descending.
inline int CompareInRow(const Cell& a, const Cell& b) {
  if (const int order = CompareBytes(a.qualifier, b.qualifier)) return order;
  if (a.timestamp != b.timestamp) return a.timestamp > b.timestamp ? -1 : 1;
  return static_cast<int>(b.type) - static_cast<int>(a.type);
}

// For cells of one family.
inline int CompareInStore(const Cell& a, const Cell& b) {
  if (const int order = CompareBytes(a.row, b.row)) return order;
  return CompareInRow(a, b);
}

}  // namespace hblite
