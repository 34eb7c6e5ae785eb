// region/compaction_plan.h: what to do next with one store's files. The first that applies:
//
//   1. drop files in which every cell has expired
//   2. merge what the exploring policy selects (storage/compaction_policy.h)
//   3. rewrite its share of a file whose other shares, left by a split, are gone; or at once, under
//      a disk budget
//   4. merge all the files, if the oldest has outlasted the period of major compactions
#pragma once

#include <cstdint>

#include "region/region.h"
#include "region/services.h"

namespace hblite::region {

struct CompactionPlan {
  std::size_t store = 0;
  storage::FileRange files{};  // None if there is nothing to do.
  bool only_drops = false;
  std::uint64_t bytes = 0;  // That it may have to write.

  // With the other shares of its files, all of which must be rewritten before any space is freed.
  std::uint64_t bytes_to_free = 0;

  // With nothing to do: when time alone would change that.
  std::int64_t due_at = kLatestTimestamp;

  explicit operator bool() const { return files.count > 0; }
};

// Leaves alone the files that are `claimed`, writes no more than `max_bytes`, and keeps within the
// `room` on the disk.
CompactionPlan PlanCompaction(Services& services, const Region& region, std::size_t store,
                              Claim claimed, std::uint64_t max_bytes, std::uint64_t room);

// All of a store's files.
CompactionPlan PlanMajorCompaction(const Services& services, const Region& region,
                                   std::size_t store);

}  // namespace hblite::region
