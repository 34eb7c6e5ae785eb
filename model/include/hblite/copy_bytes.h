// hblite/copy_bytes.h: memcpy for hblite's inline code. Most names and many values are so short
// that a call would cost more than the copy.
#pragma once

#include <cstddef>
#include <cstring>
#include <string_view>

namespace hblite::internal {

// For a size from kBytes to twice that: the two ends, which may overlap.
template <std::size_t kBytes>
void CopyEnds(char* to, const char* from, std::size_t size) {
  std::memcpy(to, from, kBytes);
  std::memcpy(to + size - kBytes, from + size - kBytes, kBytes);
}

[[gnu::always_inline]] inline void CopyBytes(char* to, std::string_view bytes) {
  const char* from = bytes.data();
  const std::size_t size = bytes.size();
  if (size >= 16) {
    size > 32 ? static_cast<void>(std::memcpy(to, from, size)) : CopyEnds<16>(to, from, size);
  } else if (size >= 4) {
    size >= 8 ? CopyEnds<8>(to, from, size) : CopyEnds<4>(to, from, size);
  } else if (size > 0) {
    to[size / 2] = from[size / 2];
    CopyEnds<1>(to, from, size);
  }
}

}  // namespace hblite::internal
