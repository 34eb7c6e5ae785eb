// region/recovery.h: from a folder as a close or a crash left it, to a store ready for writes.
//
//   1. Build the tables, regions and snapshots that the manifest lists.
//   2. Replay each listed log into memstores, skipping what a store has already flushed.
//   3. Flush them all. What was read may exist only in the page cache, so it must be written anew.
//   4. Record the new files and a new, empty log in one manifest edit. A crash before this leaves
//      the store as it was found. For the change feed, the replayed logs stay as old logs.
//   5. Remove the files that the manifest does not list.
//
// On a full disk it stops after step 2. The store can be read, and region/resumer.h does the rest
// once there is room.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "region/catalog.h"
#include "region/services.h"

namespace hblite::region {

struct Recovered {
  std::uint64_t segment_number;  // The first of the new log.
  std::vector<TableSnapshot> snapshots;
  std::vector<std::shared_ptr<Region>> unflushed{};
};

// Fills `catalog`, and gives `services` its log.
Recovered Recover(Services& services, Catalog& catalog);

}  // namespace hblite::region
