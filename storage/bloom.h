// storage/bloom.h: a bloom filter over the hashes of rows. A key sets eight bits within one bucket
// of 32 bytes, so a probe costs one read from memory.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace hblite::storage {

// Takes 12 bits a key, and wrongly passes about one absent key in 200.
std::string BuildBloom(std::span<const std::uint64_t> hashes);

bool BloomMayContain(std::string_view bloom, std::uint64_t hash);

}  // namespace hblite::storage
