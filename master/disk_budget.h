// master/disk_budget.h: keeps the folder within Options::disk_budget_bytes, and within its disk.
//
// An LSM store has to write before it can free anything. So a write is let in only if room remains
// to flush the memstores and then rewrite the largest store. Deletes may go further, or a full
// store could never be emptied. A writer who finds no room tries to make some: it flushes, which
// frees the log, and then splits and compacts. It is refused only if that is not enough.
//
// The same holds when the disk itself runs short, but that no room is kept for a rewrite: that
// would refuse writes with a gigabyte free. After deletes, a rewrite needs room only for what is
// left.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <mutex>
#include <optional>
#include <span>

#include "master/region_editor.h"
#include "master/snapshots.h"

namespace hblite::master {

// Thread-safe.
class DiskBudget {
 public:
  class Ticket;

  DiskBudget(region::RegionServer& server, CatalogEditor& editor, RegionEditor& region_editor,
             const Snapshots& snapshots)
      : server_(server),
        services_(server.services),
        editor_(editor),
        region_editor_(region_editor),
        snapshots_(snapshots) {}

 private:
  struct Room {
    std::int64_t bytes;
    int steps;  // To be left free beside them: see Services::DiskRoom.
  };
  struct Failure {
    std::int64_t time;  // A test may move this clock and not the other.
    std::chrono::nanoseconds monotonic;
    std::chrono::seconds pause;
    std::int64_t delete_bytes;  // That came before it.
  };

  [[nodiscard]] std::int64_t SpareInBudget(int steps) const;
  [[nodiscard]] bool Has(Room room) const;
  bool Reserve(std::int64_t bytes, bool for_deletes);
  [[nodiscard]] bool IsWorthTrying(bool can_wait) const;
  void TryToReclaim(Room wanted);
  bool Reclaim(Room wanted);

  region::RegionServer& server_;
  region::Services& services_;
  CatalogEditor& editor_;
  RegionEditor& region_editor_;
  const Snapshots& snapshots_;
  std::atomic<std::int64_t> reserved_bytes_ = 0;  // By the tickets now held.
  std::mutex mutex_;                              // Its holder makes room for all.
  std::optional<Failure> failure_;                // Of the last try to make room.
  std::atomic<std::int64_t> delete_bytes_ = 0;    // Since that try.
  bool full_ = false;  // Refusals go on until there is a delete, or real room.
};

// Room for the writes of one call. Take it before holding the table, which making room may split.
class DiskBudget::Ticket {
 public:
  // `for_each` gives each mutation to the function that it is passed.
  Ticket(DiskBudget& budget, const auto& for_each) : budget_(budget) {
    if (budget.services_.settings.disk_bytes == 0 && !budget.services_.disk_is_short()) return;
    for_each([this](const Mutation& mutation) { Count(mutation); });
    Reserve();
  }
  Ticket(const Ticket&) = delete;
  Ticket& operator=(const Ticket&) = delete;
  ~Ticket();

  // Throws kSpaceLimiting or kNoSpace if there was no room for these.
  void Check(std::span<const Mutation* const> mutations) const;

 private:
  void Count(const Mutation& mutation);
  void Reserve();

  DiskBudget& budget_;
  std::int64_t all_bytes_ = 0;
  std::int64_t delete_bytes_ = 0;
  std::int64_t reserved_bytes_ = 0;
};

}  // namespace hblite::master
