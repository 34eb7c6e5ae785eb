// storage/family_settings.h: what a family's attributes ask of its store files.
//
// With HBase's sanity checks off a descriptor may hold anything, and its cells must still reach the
// disk. So a value that makes no sense gives the default here.
#pragma once

#include <cstddef>

#include "hblite/schema.h"
#include "storage/file_info.h"

namespace hblite::storage {

// BLOCKSIZE, from 1 KiB to 1 MiB.
std::size_t BlockBytesOf(const FamilyDescriptor& family);

// BLOCKCACHE. Indexes and blooms are cached regardless, as in HBase.
bool CachesBlocks(const FamilyDescriptor& family);

// BLOOMFILTER and RowPrefixBloomFilter.prefix_length.
BloomKind BloomOf(const FamilyDescriptor& family);

}  // namespace hblite::storage
