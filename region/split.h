// region/split.h: where a region splits, and what the regions made by a split or a merge get.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "region/region.h"

namespace hblite::region {

// The middle row of the largest file, in the largest store that has one. Empty if none has.
std::string SplitKeyOf(const Region& region);

// Throws kDoNotRetry unless the region can split at `key`.
void CheckSplit(const Region& region, std::string_view key);

// The rows [start, end) of a parent that has no memstores.
std::shared_ptr<Region> Daughter(const Region& parent, std::uint64_t id, const std::string& start,
                                 const std::string& end);

// Throws kMergeRegion if the table forbids it.
void CheckMerge(const TableSchema& schema);

// All rows of adjacent parents, given in key order, that have no memstores.
std::shared_ptr<Region> Merged(std::span<const std::shared_ptr<Region>> parents, std::uint64_t id);

}  // namespace hblite::region
