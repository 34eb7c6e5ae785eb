// region/compactor.h: merges a store's files, in the background or on request.
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>

#include "hblite/metrics.h"
#include "region/flush.h"
#include "region/region.h"
#include "region/services.h"

namespace hblite::region {

// Thread-safe. A region has one compaction at a time.
class Compactor {
 public:
  explicit Compactor(Services& services) : services_(services) {}

  // Has the region compacted in the background, if the policy finds anything to do.
  void Request(const std::shared_ptr<Region>& region);

  // After a flush that a user asked for. HBase leaves the files as they are until its next check,
  // ten seconds on, and tests count on that.
  void RequestLater(const std::shared_ptr<Region>& region);

  // Before a flush that writers caused: compacts now if a store has too many files to take another.
  // That is what slows writers who outrun compaction.
  void Unblock(Region& region);

  // One compaction of each chosen store. Returns false if the region was retired first.
  bool Compact(Region& region, const StoreSet& chosen, bool major);

  void AddTo(Metrics& metrics) const;

 private:
  void ScheduleNext();
  void CompactNext();
  bool CompactStore(Region& region, std::size_t index, bool major);

  Services& services_;
  std::atomic<std::uint64_t> compactions_ = 0;
  std::atomic<std::uint64_t> compaction_bytes_ = 0;

  mutable std::mutex mutex_;
  std::deque<std::weak_ptr<Region>> queue_;
  bool scheduled_ = false;
};

}  // namespace hblite::region
