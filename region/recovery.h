// region/recovery.h: from a folder as a close or a crash left it, to a store ready for writes.
//
//   1. Build the tables and regions that the manifest lists.
//   2. Replay each listed log into memstores, skipping what a store has already flushed.
//   3. Flush them all. What was read may exist only in the page cache, so it must be written anew.
//   4. Record the new files and a new, empty log in one manifest edit. A crash before this leaves
//      the store as it was found.
//   5. Remove the files that the manifest does not list.
#pragma once

#include <cstdint>

#include "region/catalog.h"
#include "region/services.h"

namespace hblite::region {

// Fills `catalog`, gives `services` its log, and returns the number of that log's first segment.
std::uint64_t Recover(Services& services, Catalog& catalog);

}  // namespace hblite::region
