#include "storage/arena.h"

#include <algorithm>

namespace hblite::storage {

Arena::~Arena() {
  for (char* page : pages_) pool_.Give(page);
}

void Arena::Grow(std::size_t size) {
  constexpr std::size_t kMinChunkBytes = 1 << 10;
  std::size_t chunk_bytes = RoundUp(std::max({size, bytes_ / 8, kMinChunkBytes}));
  if (bytes_ >= 2 * io::PagePool::kPageBytes && size <= io::PagePool::kPageBytes / 4) {
    chunk_bytes = io::PagePool::kPageBytes;
    pages_.reserve(pages_.size() + 1);
    free_ = pages_.emplace_back(pool_.Take());
  } else {
    free_ = chunks_.emplace_back(std::make_unique_for_overwrite<char[]>(chunk_bytes)).get();
  }
  end_ = free_ + chunk_bytes;
  bytes_ += chunk_bytes;
}

}  // namespace hblite::storage
