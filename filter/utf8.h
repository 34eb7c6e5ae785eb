// filter/utf8.h: tests text sixteen bytes at a time.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <string_view>

namespace hblite::text {

using Vector [[gnu::vector_size(16)]] = std::uint8_t;

// The bits that any of its bytes has.
inline std::uint8_t Union(Vector bytes) {
  const auto halves = std::bit_cast<std::array<std::uint64_t, 2>>(bytes);
  std::uint64_t all = halves[0] | halves[1];
  for (const int bits : {32, 16, 8}) all |= all >> bits;
  return static_cast<std::uint8_t>(all);
}

// A decoder branches on the length of each character, and takes ten times as long to tell.
bool IsUtf8(std::string_view bytes);

}  // namespace hblite::text
