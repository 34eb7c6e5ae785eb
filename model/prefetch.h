// model/prefetch.h: asks for memory early, so that several waits for it overlap.
#pragma once

#include <cstddef>
#include <string_view>

namespace hblite {

// Whether the bytes will soon be wanted again, or should leave the CPU's cache to those that will.
enum class Reuse { kUnlikely = 0, kLikely = 3 };

// Only a hint: the range need not be valid. Past its first 2 KiB the CPU keeps ahead by itself.
template <Reuse kReuse = Reuse::kLikely>
[[gnu::always_inline]] inline void Prefetch(const char* start, std::size_t bytes) {
  const std::size_t end = bytes < 2048 ? bytes : 2048;
  for (std::size_t offset = 0; offset <= end; offset += 128) {
    __builtin_prefetch(start + offset, 0, static_cast<int>(kReuse));
    __builtin_prefetch(start + offset + 64, 0, static_cast<int>(kReuse));
  }
  asm volatile("");  // Or GCC drops the calls of a function that does nothing else.
}

// For a scan that has just read `bytes`: as many again, some way further on.
[[gnu::always_inline]] inline void PrefetchOnwards(std::string_view bytes, bool reversed) {
  constexpr std::ptrdiff_t kLeadBytes = 2048;
  Prefetch<Reuse::kUnlikely>(bytes.data() + (reversed ? -kLeadBytes : kLeadBytes), bytes.size());
}

}  // namespace hblite
