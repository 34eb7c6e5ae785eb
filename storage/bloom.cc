#include "storage/bloom.h"

namespace hblite::storage {
namespace {

constexpr std::size_t kBitsPerKey = 12;
constexpr std::size_t kBucketBytes = 32;

// Calls `visit(byte, mask)` for one bit in each four bytes of the key's bucket.
void ForEachBit(std::size_t bloom_bytes, std::uint64_t key, const auto& visit) {
  const std::size_t bucket = ((key >> 32) * (bloom_bytes / kBucketBytes) >> 32) * kBucketBytes;
  std::uint64_t bits = key * 0x9E3779B97F4A7C15 >> 24;
  for (std::size_t word = 0; word < kBucketBytes; word += 4, bits >>= 5) {
    visit(bucket + word + (bits >> 3 & 3), 1 << (bits & 7));
  }
}

}  // namespace

void BloomBuilder::Add(const Cell& cell, bool same_row) {
  if (kind_.type == BloomType::kNone) return;
  if (!same_row || keys_.empty()) AddKey(row_key_ = RowKeyFor(kind_, cell.row));
  if (kind_.type == BloomType::kRowCol) AddKey(ColumnKeyFor(row_key_, cell.qualifier));
}

void BloomBuilder::AddKey(std::uint64_t key) {
  if (keys_.empty() || keys_.back() != key) keys_.push_back(key);
}

std::string BloomBuilder::Finish() {
  std::string bloom((keys_.size() * kBitsPerKey / 8 / kBucketBytes + 1) * kBucketBytes, '\0');
  for (const std::uint64_t key : keys_) {
    ForEachBit(bloom.size(), key, [&](std::size_t byte, int mask) {
      bloom[byte] = static_cast<char>(bloom[byte] | mask);
    });
  }
  keys_.clear();
  return bloom;
}

bool BloomMayContain(std::string_view bloom, std::uint64_t key) {
  if (bloom.size() < kBucketBytes) ThrowMalformed();
  int missing = 0;
  ForEachBit(bloom.size(), key,
             [&](std::size_t byte, int mask) { missing |= mask & ~bloom[byte]; });
  return missing == 0;
}

}  // namespace hblite::storage
