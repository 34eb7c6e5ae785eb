// region/disk_budget.h: keeps the folder within Options::disk_budget_bytes.
//
// An LSM store has to write before it can free anything. So a write is let in only if room remains
// to flush the memstores and then rewrite the largest store. Deletes may go a little further, or a
// full store could never be emptied. A writer who finds no room tries to make some: it flushes,
// which frees the log, and then compacts. It is refused only if that is not enough.
#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>

#include "region/catalog.h"
#include "region/compactor.h"
#include "region/flusher.h"

namespace hblite::region {

// Thread-safe.
class DiskBudget {
 public:
  DiskBudget(Services& services, Catalog& catalog, Flusher& flusher, Compactor& compactor);

  // Before a write, under no region's lock. Throws kSpaceLimiting.
  void Admit(std::uint64_t bytes, bool only_deletes);

 private:
  [[nodiscard]] std::int64_t spare_bytes() const;
  void Reclaim(std::int64_t wanted_bytes);

  Services& services_;
  Catalog& catalog_;
  Flusher& flusher_;
  Compactor& compactor_;
  std::mutex mutex_;  // One writer makes room for all.
  // After a failure to make room, there is none to gain before this time or another delete.
  std::atomic<std::int64_t> retry_at_ = 0;
};

}  // namespace hblite::region
