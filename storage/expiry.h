// storage/expiry.h: when time alone lets a store give space back, judged without reading a file.
// Times are in ms, and kLatestTimestamp is never.
#pragma once

#include <cstdint>
#include <span>

#include "hblite/schema.h"
#include "storage/file_part.h"

namespace hblite::storage {

// From then on the cell has no say in a plain Get. What a marker hides expires by the family's TTL
// no later than it does, so for a marker only its own TTL counts.
std::int64_t ExpiredAt(const Cell& cell, const FamilyDescriptor& family);

// From then on no read sees any cell of the file, so it can be dropped without a rewrite.
std::int64_t WhollyExpiredAt(const FileInfo& file, const FamilyDescriptor& family);

// A guess from 0 to 1, as if its cells were spread evenly over time.
double ExpiredShare(const FileInfo& file, const FamilyDescriptor& family, std::int64_t now);

// From then on a major compaction of a store's files might drop a cell. That keeps a store which
// nobody writes to from being rewritten for ever.
std::int64_t ShrinkableAt(std::span<const FilePart> files, const FamilyDescriptor& family);

}  // namespace hblite::storage
