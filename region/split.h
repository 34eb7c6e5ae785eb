// region/split.h: where a region splits, and what each daughter gets.
#pragma once

#include <cstdint>
#include <memory>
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

}  // namespace hblite::region
