// model/order.h: the order of bytes and of cells, inline because every search and merge runs on it.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <string_view>
#include <utility>

#include "hblite/cell.h"
#include "model/coding.h"

namespace hblite {

static_assert(std::endian::native == std::endian::little, "hblite needs a little-endian machine");

namespace internal {

// The bytes of a string of `size` below 8, in order, as one word. Some may appear twice.
inline std::uint64_t ShortWord(const char* bytes, std::size_t size) {
  const auto at = [&](std::size_t i) { return std::uint64_t{LoadFixed<std::uint8_t>(bytes + i)}; };
  if (size < 4) return size == 0 ? 0 : at(0) | at(size / 2) << 8 | at(size - 1) << 16;
  return LoadFixed<std::uint32_t>(bytes) | std::uint64_t{LoadFixed<std::uint32_t>(bytes + size - 4)}
                                               << 32;
}

// The first words in which `a` and `b` differ within `size` bytes, or else two that are equal.
[[gnu::always_inline]] inline std::pair<std::uint64_t, std::uint64_t> FirstUnequalWords(
    const char* a, const char* b, std::size_t size) {
  if (size < 8) return {ShortWord(a, size), ShortWord(b, size)};
  for (std::size_t i = 0; i + 8 < size; i += 8) {
    const std::pair words(LoadFixed<std::uint64_t>(a + i), LoadFixed<std::uint64_t>(b + i));
    if (words.first != words.second) return words;
  }
  return {LoadFixed<std::uint64_t>(a + size - 8), LoadFixed<std::uint64_t>(b + size - 8)};
}

}  // namespace internal

// Unsigned lexicographic order. Keys are short, where this beats a call to memcmp.
[[gnu::always_inline]] inline int CompareBytes(std::string_view a, std::string_view b) {
  const auto [x, y] = internal::FirstUnequalWords(a.data(), b.data(), std::min(a.size(), b.size()));
  if (x != y) return __builtin_bswap64(x) < __builtin_bswap64(y) ? -1 : 1;
  return a.size() == b.size() ? 0 : (a.size() < b.size() ? -1 : 1);
}

[[gnu::always_inline]] inline bool SameBytes(std::string_view a, std::string_view b) {
  if (a.size() != b.size()) return false;
  const auto [x, y] = internal::FirstUnequalWords(a.data(), b.data(), a.size());
  return x == y;
}

// Whether `key` is Cell::FirstOn its row.
inline bool IsRowStart(const Cell& key) {
  return key.type == CellType::kMaximum && key.qualifier.empty() &&
         key.timestamp == kLatestTimestamp;
}

// For cells of one row and family: qualifier ascending, then timestamp and type descending.
[[gnu::always_inline]] inline int CompareInRow(const Cell& a, const Cell& b) {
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
