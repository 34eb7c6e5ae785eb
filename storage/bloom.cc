#include "storage/bloom.h"

#include "model/coding.h"

namespace hblite::storage {
namespace {

constexpr std::size_t kBitsPerKey = 12;
constexpr std::size_t kBucketBytes = 32;

// Calls `visit(byte, mask)` for one bit in each four bytes of the key's bucket.
void ForEachBit(std::size_t bloom_bytes, std::uint64_t hash, const auto& visit) {
  const std::size_t bucket = ((hash >> 32) * (bloom_bytes / kBucketBytes) >> 32) * kBucketBytes;
  std::uint64_t bits = hash * 0x9E3779B97F4A7C15 >> 24;
  for (std::size_t word = 0; word < kBucketBytes; word += 4, bits >>= 5) {
    visit(bucket + word + (bits >> 3 & 3), 1 << (bits & 7));
  }
}

}  // namespace

std::string BuildBloom(std::span<const std::uint64_t> hashes) {
  std::string bloom((hashes.size() * kBitsPerKey / 8 / kBucketBytes + 1) * kBucketBytes, '\0');
  for (const std::uint64_t hash : hashes) {
    ForEachBit(bloom.size(), hash, [&](std::size_t byte, int mask) {
      bloom[byte] = static_cast<char>(bloom[byte] | mask);
    });
  }
  return bloom;
}

bool BloomMayContain(std::string_view bloom, std::uint64_t hash) {
  if (bloom.size() < kBucketBytes) ThrowMalformed();
  int missing = 0;
  ForEachBit(bloom.size(), hash,
             [&](std::size_t byte, int mask) { missing |= mask & ~bloom[byte]; });
  return missing == 0;
}

}  // namespace hblite::storage
