#include "storage/family_settings.h"

#include <algorithm>
#include <charconv>

#include "model/attribute.h"

namespace hblite::storage {
namespace {

// 0 if it is absent or not a number.
int NumberIn(const Attributes& attributes, std::string_view key) {
  int number = 0;
  if (const auto entry = attributes.find(key); entry != attributes.end()) {
    std::from_chars(entry->second.data(), entry->second.data() + entry->second.size(), number);
  }
  return number;
}

}  // namespace

// A get that misses the cache pays for every byte of a block, and a scan for every block. Clients
// send HBase's default unasked, so that one stands for ours.
std::size_t BlockBytesOf(const FamilyDescriptor& family) {
  constexpr int kHBaseDefault = 64 << 10;
  const int asked = NumberIn(family.attributes, "BLOCKSIZE");
  return asked <= 0 || asked == kHBaseDefault ? 8 << 10 : std::clamp(asked, 1 << 10, 1 << 20);
}

bool CachesBlocks(const FamilyDescriptor& family) {
  const auto entry = family.attributes.find("BLOCKCACHE");
  return entry == family.attributes.end() || EqualsIgnoringCase(entry->second, "true");
}

BloomKind BloomOf(const FamilyDescriptor& family) {
  if (family.bloom != BloomType::kRowPrefixFixedLength) return {family.bloom};
  for (const Attributes* keys : {&family.attributes, &family.configuration}) {
    const int length = NumberIn(*keys, "RowPrefixBloomFilter.prefix_length");
    if (length > 0) return {family.bloom, static_cast<std::uint32_t>(length)};
  }
  return {BloomType::kRow};
}

}  // namespace hblite::storage
