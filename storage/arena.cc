#include "storage/arena.h"

#include <algorithm>

namespace hblite::storage {

void Arena::Grow(std::size_t size) {
  constexpr std::size_t kMinChunkBytes = 1 << 10;
  constexpr std::size_t kMaxChunkBytes = 1 << 20;
  const std::size_t chunk_bytes =
      RoundUp(std::max(size, std::clamp(bytes_ / 8, kMinChunkBytes, kMaxChunkBytes)));
  free_ = chunks_.emplace_back(std::make_unique_for_overwrite<char[]>(chunk_bytes)).get();
  end_ = free_ + chunk_bytes;
  bytes_ += chunk_bytes;
}

}  // namespace hblite::storage
