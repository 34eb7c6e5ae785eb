#include "io/arena.h"

#include <algorithm>

namespace hblite::io {

Arena::~Arena() {
  for (const std::span<char> page : pages_) {
    if (!page.empty()) pool_.Give(page);
    bytes_ -= page.size();
  }
  pool_.Count(0, bytes_);
}

// Only a small arena uses the heap, so that thousands of them fit in a budget.
void Arena::Grow(std::size_t size) {
  constexpr std::size_t kMinChunkBytes = 1 << 10;
  std::size_t chunk_bytes = RoundUp(std::max({size, bytes_ / 4, kMinChunkBytes}));
  if (chunk_bytes <= io::kSmallPageBytes / 4) {
    free_ = chunks_.emplace_back(std::make_unique_for_overwrite<char[]>(chunk_bytes)).get();
    pool_.Count(chunk_bytes, 0);
  } else {
    const std::size_t page_bytes =
        bytes_ >= 2 * io::kHugePageBytes ? io::kHugePageBytes : io::kSmallPageBytes;
    chunk_bytes = size <= page_bytes / 4 ? page_bytes : RoundUp(size);
    std::span<char>& page = pages_.emplace_back();  // First, so that a failure leaks nothing.
    page = pool_.Take(chunk_bytes);
    free_ = page.data();
  }
  end_ = free_ + chunk_bytes;
  bytes_ += chunk_bytes;
}

}  // namespace hblite::io
