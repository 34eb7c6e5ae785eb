#include "storage/bloom.h"

namespace hblite::storage {
namespace {

constexpr std::size_t kBitsPerKey = 12;
constexpr std::size_t kBucketBytes = 32;

// Calls `visit(offset, bit)` for one bit in each word of the key's bucket.
void ForEachBit(std::size_t bloom_bytes, std::uint64_t key, const auto& visit) {
  const std::size_t bucket = ((key >> 32) * (bloom_bytes / kBucketBytes) >> 32) * kBucketBytes;
  std::uint64_t bits = key * 0x9E3779B97F4A7C15 >> 24;
#pragma GCC unroll 8
  for (std::size_t word = 0; word < kBucketBytes; word += 4, bits >>= 5)
    visit(bucket + word, bits & 31);
}

}  // namespace

std::string BloomBuilder::Finish() {
  const std::size_t size = (keys_.size() * kBitsPerKey / 8 / kBucketBytes + 1) * kBucketBytes;
  std::string bloom(size, '\0');
  char* const bytes = bloom.data();
  for (const std::uint64_t key : keys_) {
    ForEachBit(size, key, [&](std::size_t offset, unsigned bit) {
      WriteFixed(bytes + offset, LoadFixed<std::uint32_t>(bytes + offset) | 1U << bit);
    });
  }
  keys_.clear();
  return bloom;
}

bool BloomMayContain(std::string_view bloom, std::uint64_t key) {
  if (bloom.size() < kBucketBytes) ThrowMalformed();
  std::uint32_t found = 1;
  ForEachBit(bloom.size(), key, [&](std::size_t offset, unsigned bit) {
    found &= LoadFixed<std::uint32_t>(&bloom[offset]) >> bit;
  });
  return found != 0;
}

}  // namespace hblite::storage
