// manifest/stored_numbers.h: what the log and the manifest may say, so that no sum of it overflows.
#pragma once

#include <algorithm>
#include <cstdint>

#include "model/coding.h"

namespace hblite::manifest {

// For sequences and the numbers of files. Throws kCorruption, as does the next.
inline std::uint64_t CheckedCount(std::uint64_t count) {
  if (count >> 62 != 0) ThrowMalformed();
  return count;
}

inline std::uint64_t CheckedSize(std::uint64_t bytes) {
  if (bytes >> 50 != 0) ThrowMalformed();
  return bytes;
}

// An app's own Clock may have given any time, so none is refused. -1 stands for none.
inline std::int64_t ClampedTime(std::int64_t ms) {
  return std::clamp<std::int64_t>(ms, -1, std::int64_t{1} << 62);
}

}  // namespace hblite::manifest
