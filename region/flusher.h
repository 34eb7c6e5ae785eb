// region/flusher.h: decides when to flush, and holds writers back when flushing lags.
//
// A region is flushed when it reaches its flush size, when all memstores together reach half their
// share of memory and it is the largest, or when it keeps too many log segments alive. At the full
// share, writers wait for the flush in progress or do one themselves.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>

#include "hblite/metrics.h"
#include "region/compactor.h"
#include "region/flush.h"
#include "region/log_keeper.h"

namespace hblite::region {

// Thread-safe. Its own lock comes after a region's.
class Flusher {
 public:
  Flusher(Services& services, LogKeeper& log_keeper, Compactor& compactor);

  // Before a write, under no region's lock. Returns once memory and the log have room.
  void MakeRoom();

  // Around a write, under the region's write lock.
  void BeforeWrite(const std::shared_ptr<Region>& region);
  void AfterWrite(const Region& region, std::size_t added_bytes);

  void FlushRegion(const std::shared_ptr<Region>& region, const StoreSet& chosen = {});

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
  void FlushAged();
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
  std::atomic<std::size_t> total_bytes_ = 0;  // With the frozen memstores.
  std::atomic<bool> flush_scheduled_ = false;
  std::atomic<bool> roll_scheduled_ = false;
  std::atomic<std::uint64_t> jobs_ = 0;
  std::atomic<std::uint64_t> flushes_ = 0;
  std::atomic<std::uint64_t> flush_bytes_ = 0;

  mutable std::mutex mutex_;
  std::condition_variable flush_ended_;
  bool aging_ = false;     // A periodic flush is scheduled.
  bool flushing_ = false;  // A victim is being flushed, and writers can wait for that.
  std::map<std::uint64_t, Dirty> dirty_;  // By region id.
};

}  // namespace hblite::region
