// region/compactor.h: carries out compaction plans, in the background or on request.
//
// Merging a gigabyte takes seconds, in which flushes add dozens of small files. So there are two
// lanes, as in HBase, each with one compaction at a time. A long compaction claims a store's files
// up to the last that it merges, and short ones go on among those after. It holds their lock only
// to choose its files and to replace them.
//
// Oversized regions split in the long lane, so that a split never throws a long compaction away.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include "hblite/metrics.h"
#include "region/alarm.h"
#include "region/catalog.h"
#include "region/compaction_plan.h"
#include "region/flush.h"

namespace hblite::region {

// Thread-safe.
class Compactor {
 public:
  // Splits an oversized region, and returns false if it cannot be split.
  using Splitter = std::function<bool(const std::shared_ptr<Region>&)>;

  Compactor(Services& services, Catalog& catalog, Splitter split);

  // Has the region compacted or split in the background: now, or when its files fall due.
  void Request(const std::shared_ptr<Region>& region);
  void RequestAll();

  // For when files have lost one of their users, which may leave them partly dead.
  void RequestAllSoon() { alarm_.RingBy(0); }

  // After a flush that a user asked for. HBase leaves the files as they are until its next check,
  // ten seconds on, and tests count on that.
  void RequestLater(const std::shared_ptr<Region>& region);

  // Before a flush that writers caused: compacts now if a store has too many files to take another.
  void Unblock(Region& region);

  // One compaction of each chosen store. Returns false if the region was retired first. Throws
  // kSpaceLimiting or kNoSpace if there is no room for what a major one keeps.
  bool Compact(const std::shared_ptr<Region>& region, const StoreSet& chosen, bool major);

  // Drops the files that have wholly expired.
  void DropExpired(Region& region);

  // The most that the compactions now running may write.
  [[nodiscard]] std::uint64_t reserved_bytes() const { return reserved_bytes_; }

  void AddTo(Metrics& metrics) const;

 private:
  static constexpr std::uint64_t kAnySize = ~std::uint64_t{0};

  enum Lane : std::uint8_t { kShort, kLong };
  struct Queue {
    std::deque<std::weak_ptr<Region>> regions;
    bool running = false;
  };

  [[nodiscard]] bool MayCompact(const Region& region) const;
  [[nodiscard]] std::uint64_t room() const;
  CompactionPlan PlanAny(const Region& region, Claim claimed, std::uint64_t max_bytes = kAnySize);
  void Enqueue(Lane lane, const std::shared_ptr<Region>& region);
  void ScheduleNext(Lane lane);
  void RunNext(Lane lane);
  bool RunShort(const std::shared_ptr<Region>& region);
  bool RunLong(Region& region, const std::function<CompactionPlan()>& choose);
  bool Run(Region& region, const CompactionPlan& plan,
           std::unique_lock<std::mutex>* short_lock = nullptr);
  std::optional<std::shared_ptr<storage::StoreFile>> Write(const Region& region,
                                                           const storage::Store& input,
                                                           const storage::VisibilityRules& rules,
                                                           std::uint64_t max_bytes);

  Services& services_;
  Catalog& catalog_;
  const Splitter split_;
  Alarm alarm_;
  std::atomic<std::uint64_t> reserved_bytes_ = 0;
  std::atomic<std::uint64_t> compactions_ = 0;
  std::atomic<std::uint64_t> compaction_bytes_ = 0;
  std::atomic<std::uint64_t> expired_files_ = 0;

  mutable std::mutex mutex_;
  std::array<Queue, 2> queues_;
};

}  // namespace hblite::region
