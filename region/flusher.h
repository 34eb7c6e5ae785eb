// region/flusher.h: decides when to flush, and holds writers back when flushing lags.
//
// A region is flushed when it reaches its flush size, when all memstores together reach half their
// share of memory and it is the largest, or when it keeps too many log segments alive. Beyond
// three quarters of the share, writers are slowed, the more the less room is left, so that it lasts
// until the flush in progress ends. At the full share they wait for that, or do one themselves. A
// flush that must wait for a compaction takes longer, and so slows writers in the same way.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "hblite/metrics.h"
#include "region/compactor.h"
#include "region/flush.h"
#include "region/log_keeper.h"

namespace hblite::region {

// Thread-safe. Its own lock comes after a region's.
class Flusher {
 public:
  Flusher(Services& services, LogKeeper& log_keeper, Compactor& compactor);

  // Before a write of about that size, under no region's lock. Returns once memory and the log have
  // room.
  void MakeRoom(std::size_t bytes);

  // Around a write, under the region's write lock.
  void BeforeWrite(const std::shared_ptr<Region>& region);
  void AfterWrite(const Region& region, std::size_t added_bytes);

  // Returns the memory that it freed.
  std::size_t FlushRegion(const std::shared_ptr<Region>& region, const StoreSet& chosen = {});

  // The same for a user's call, after which compaction looks at the region.
  void FlushOnRequest(const std::shared_ptr<Region>& region, const StoreSet& chosen = {});

  // Only if it has writes that the log knows nothing of.
  void FlushUnlogged(const std::shared_ptr<Region>& region);

  // Also starts a new segment, which leaves the log empty unless writers go on.
  void FlushAll();

  // Forgets the memstores of a region that is dropped unflushed. Needs its flush lock.
  void Abandon(Region& region);

  // For one who runs flushes itself, under the region's flush lock.
  [[nodiscard]] std::vector<std::shared_ptr<Region>> dirty_regions() const;
  void NoteFrozen(const Flush& flush);
  void NoteFlushed(const Flush& flush);

  void AddTo(Metrics& metrics) const;

 private:
  struct Dirty {
    std::shared_ptr<Region> region;
    std::uint64_t first_sequence;  // No unflushed write is older.
    std::size_t frozen_bytes = 0;
  };
  struct Victim {
    std::shared_ptr<Region> region;
    StoreSet stores;
  };

  void ScheduleOnce(std::atomic<bool>& scheduled, const char* name, void (Flusher::*job)());
  void ScheduleFlush();
  void StartAging();
  void Pace(std::size_t bytes);
  void RollLog();
  void FlushWhileNeeded();
  Victim PickVictim(bool must) const;
  void FlushVictim(std::unique_lock<std::mutex>& lock, const Victim& victim);
  void NoteMemstores(Region& region);
  void DropFlushedLogs();

  Services& services_;
  LogKeeper& log_keeper_;
  Compactor& compactor_;
  std::atomic<std::size_t> active_bytes_ = 0;
  std::atomic<bool> flush_scheduled_ = false;
  std::atomic<bool> roll_scheduled_ = false;
  std::atomic<std::uint64_t> jobs_ = 0;
  std::atomic<std::uint64_t> flushes_ = 0;
  std::atomic<std::uint64_t> flush_bytes_ = 0;
  std::atomic<std::uint64_t> delay_ns_ = 0;

  mutable std::mutex mutex_;
  std::condition_variable flush_ended_;
  bool aging_ = false;      // A periodic flush is scheduled.
  bool flushing_ = false;   // A victim is being flushed, and writers can wait for that.
  double ns_per_byte_ = 0;  // How fast recent flushes freed memory.
  double owed_ns_ = 0;      // Delays too short to wait for one by one.
  std::map<std::uint64_t, Dirty> dirty_;  // By region id.
};

}  // namespace hblite::region
