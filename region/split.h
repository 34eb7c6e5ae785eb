// region/split.h: where a region splits, and what the regions made by a split or a merge get.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "region/region.h"

namespace hblite::region {

// Whether its table's policy wants it split.
bool IsOversized(const Region& region);

// The middle row of the largest file, in the largest store that has one, cut to the policy's
// prefix. Empty if no store has one.
std::string SplitKeyOf(const Region& region);

// Empty if the region can split at `key`.
std::string WhyNotSplit(const Region& region, std::string_view key);

// The rows [start, end) of a parent that has no memstores.
std::shared_ptr<Region> Daughter(const Region& parent, std::uint64_t id, const std::string& start,
                                 const std::string& end);

// All rows of adjacent parents, given in key order, that have no memstores.
std::shared_ptr<Region> Merged(std::span<const std::shared_ptr<Region>> parents, std::uint64_t id);

}  // namespace hblite::region
