// model/prefetch.h: asks for memory early, so that several waits for it overlap.
#pragma once

#include <cstddef>

namespace hblite {

// Only a hint: the range need not be valid. Past its first 2 KiB the CPU keeps ahead by itself.
inline void Prefetch(const char* start, std::size_t bytes) {
  for (std::size_t offset = 0; offset < bytes && offset < 2048; offset += 64) {
    __builtin_prefetch(start + offset);
  }
}

}  // namespace hblite
