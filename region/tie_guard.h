// region/tie_guard.h: keeps separate calls on one row in call order, when we assign the timestamps.
//
// HBase orders cells by millisecond, so a put in the same one as a delete is hidden, and a second
// put replaces the first version. At a microsecond a call, that would be the rule. The guard
// remembers the timestamps given to each column until the clock has passed them, and says which is
// the lowest that a new write can safely take.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "hblite/cell.h"
#include "hblite/schema.h"

namespace hblite::region {

// One for each region, guarded by its write lock.
class TieGuard {
 public:
  class Call;

  TieGuard();
  ~TieGuard();

  // Frees the memory of what can no longer tie.
  void ForgetBefore(std::int64_t now);

 private:
  // For a column; or for a family in a row, where `version` counts only those ahead of the clock.
  struct Recent {
    std::int64_t marker = -1;
    std::int64_t version = -1;
    bool from_counter = false;
  };
  struct Table;

  std::unique_ptr<Table> table_;  // Keyed by hash: a collision costs no more than a needless wait.
  std::int64_t newest_ = -1;
};

// Stamps the cells of one call. They do not see each other, so among themselves they tie as in
// HBase.
class TieGuard::Call {
 public:
  // With a frozen clock nothing is guarded. A call that has waited once takes timestamps ahead of
  // the clock, or a busy row could keep it waiting for ever.
  Call(TieGuard& guard, std::int64_t now, bool frozen, bool has_waited);

  [[nodiscard]] std::int64_t now() const { return now_; }

  // Each returns the timestamp for `cell`. For a put that is at least `least`.
  std::int64_t StampPut(const Cell& cell, const FamilyDescriptor& family, std::int64_t least);
  std::int64_t StampMarker(const Cell& cell);

  // For the result of an Increment or Append. `old_timestamp` is negative if there was no cell.
  std::int64_t StampCounter(const Cell& cell, std::int64_t old_timestamp);

  // Whether a counter that last had this timestamp must now run ahead of the clock.
  [[nodiscard]] bool ForcesLead(std::int64_t old_timestamp) const;

  // For a marker that took its timestamp from the version that it hides.
  void NoteMarker(const Cell& cell);

  // If this is after `now`, wait for it and stamp again with a new Call.
  [[nodiscard]] std::int64_t not_before() const { return not_before_; }

  // The highest timestamp that later writes must get past; negative if none was assigned.
  [[nodiscard]] std::int64_t last_assigned() const { return last_assigned_; }

  // Once the cells are written.
  void Commit();

 private:
  struct Claim {
    std::uint64_t key;
    Recent recent;
  };

  [[nodiscard]] Recent Find(std::uint64_t key) const;
  [[nodiscard]] Recent FindColumn(const Cell& cell) const;
  std::int64_t Reach(std::int64_t timestamp, std::int64_t needed);
  std::int64_t ClaimVersion(const Cell& cell, std::int64_t timestamp, bool from_counter);

  TieGuard& guard_;
  const std::int64_t now_;
  const bool frozen_;
  const bool has_waited_;
  const bool quiet_;  // Nothing remembered can tie.
  std::int64_t not_before_ = 0;
  std::int64_t last_assigned_ = -1;
  std::vector<Claim> claims_;
};

}  // namespace hblite::region
