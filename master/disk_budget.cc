#include "master/disk_budget.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <set>
#include <tuple>
#include <vector>

#include "region/split.h"
#include "region/writer.h"
#include "storage/expiry.h"

namespace hblite::master {
namespace {

using Regions = std::vector<std::shared_ptr<Region>>;

constexpr int kStepsAfterDeletes = 1;
constexpr int kStepsAfterPuts = 4;

struct Candidate {
  std::uint64_t gain;
  std::shared_ptr<Region> region;
  std::size_t store;
  bool has_shares;
  std::int64_t least_bytes;
};

// With no marker and no expiry, each column of the largest file is kept.
std::int64_t LeastKept(const storage::Store& store, const FamilyDescriptor& family,
                       std::int64_t now) {
  std::uint64_t largest = 0;
  for (const auto& [file, share] : store.files) {
    if (!file->info().only_puts || ExpiredShare(file->info(), family, now) > 0) return 0;
    largest = std::max(largest, share.bytes);
  }
  return static_cast<std::int64_t>(largest / 4 * 3);  // Its newer versions may be smaller.
}

// A guess at what a major compaction frees, or 0 if that is not worth the wear. A marker is always
// worth it, since one may hide a row of any size.
std::uint64_t GainFrom(const storage::Store& store, const FamilyDescriptor& family,
                       std::int64_t now) {
  if (storage::ShrinkableAt(store.files, family) > now) return 0;
  const std::uint64_t bytes = region::BytesOf(store.files);
  std::uint64_t cells = 1;
  std::uint64_t markers = 0;
  std::uint64_t largest_live = 0;
  for (const auto& [file, share] : store.files) {
    const storage::FileInfo& info = file->info();
    const double live = static_cast<double>(share.bytes) * (1 - ExpiredShare(info, family, now));
    cells += info.cells;
    markers += info.markers;
    largest_live = std::max(largest_live, static_cast<std::uint64_t>(live));
  }
  const std::uint64_t gain = bytes - largest_live + bytes / cells * markers;
  return markers > 0 || gain >= bytes / 32 ? gain + 1 : 0;
}

// Rewriting these would free nothing, and store their cells twice.
std::set<const storage::StoreFile*> FilesOfSnapshotsAndClones(const Regions& regions,
                                                              const Snapshots& snapshots) {
  std::set<const storage::StoreFile*> kept;
  std::map<const storage::StoreFile*, std::uint64_t> first_table;
  for (const auto& region : regions) {
    region->ForEachFile([&](const auto& file) {
      const std::uint64_t table = region->schema().id;
      if (first_table.emplace(file.get(), table).first->second != table) kept.insert(file.get());
    });
  }
  for (const region::TableSnapshot& snapshot : snapshots.all()) {
    for (const auto& region : snapshot.table->regions) {
      region->ForEachFile([&](const auto& file) { kept.insert(file.get()); });
    }
  }
  return kept;
}

// First those that a split left sharing files, in key order: the room kept is enough to rewrite the
// daughters of one parent, not to start on several. Then the most promising.
std::vector<Candidate> CandidatesIn(const Regions& regions, const Snapshots& snapshots,
                                    std::int64_t now) {
  const auto kept = FilesOfSnapshotsAndClones(regions, snapshots);
  const auto is_kept = [&](const storage::FilePart& part) {
    return kept.contains(part.file.get());
  };
  std::vector<Candidate> candidates;
  for (const auto& region : regions) {
    const std::shared_ptr<const Stores> stores = region->stores();
    for (std::size_t i = 0; i < stores->size() && !region->retired; ++i) {
      const storage::Store& store = (*stores)[i];
      if (std::ranges::any_of(store.files, is_kept)) continue;
      const FamilyDescriptor& family = region->schema().descriptor.families[i];
      const Candidate candidate{GainFrom(store, family, now), region, i,
                                region::HasShares(store.files), LeastKept(store, family, now)};
      if (candidate.has_shares || candidate.gain > 0) candidates.push_back(candidate);
    }
  }
  std::ranges::sort(candidates, {}, [](const Candidate& one) {
    const std::string_view start = one.region->info().start_key;
    return std::tuple(!one.has_shares, one.has_shares ? 0 : ~one.gain, one.region->schema().id,
                      one.store, start);
  });
  return candidates;
}

bool IsDelete(const Mutation* mutation) { return mutation->kind() == Mutation::Kind::kDelete; }

}  // namespace

// A write lies in the log, in a file and in that file's rewrite.
void DiskBudget::Ticket::Count(const Mutation& mutation) {
  const auto bytes = static_cast<std::int64_t>(3 * region::BytesOf(mutation));
  all_bytes_ += bytes;
  delete_bytes_ += IsDelete(&mutation) ? bytes : 0;
}

void DiskBudget::Ticket::Reserve() {
  if (all_bytes_ > delete_bytes_ && budget_.Reserve(all_bytes_, /*for_deletes=*/false)) {
    reserved_bytes_ = all_bytes_;
  } else if (delete_bytes_ > 0 && budget_.Reserve(delete_bytes_, /*for_deletes=*/true)) {
    reserved_bytes_ = delete_bytes_;
  }
  if (reserved_bytes_ > 0) budget_.delete_bytes_ += delete_bytes_;
}

DiskBudget::Ticket::~Ticket() {
  if (reserved_bytes_ == 0) return;
  if ((budget_.reserved_bytes_ -= reserved_bytes_) == 0) budget_.reserved_bytes_.notify_all();
}

void DiskBudget::Ticket::Check(std::span<const Mutation* const> mutations) const {
  if (reserved_bytes_ == all_bytes_) return;
  if (reserved_bytes_ > 0 && std::ranges::all_of(mutations, IsDelete)) return;
  const region::Services& services = budget_.services_;
  if (services.FreeRoom(kStepsAfterPuts) < budget_.SpareInBudget(kStepsAfterPuts)) {
    throw Error(ErrorCode::kNoSpace,
                fmt::format("{} is full, with no room for a write of {} bytes: the store holds {}, "
                            "and keeps the last of the space to flush and delete. Delete rows, "
                            "tables or snapshots, or make room",
                            services.folder.path(), all_bytes_ / 3, services.DiskBytes()));
  }
  throw Error(ErrorCode::kSpaceLimiting,
              fmt::format("The disk budget of {} bytes has no room for a write of {}: the store "
                          "holds {}, and keeps the rest free to flush and compact. Delete rows, "
                          "tables or snapshots, or raise the budget",
                          services.settings.disk_bytes, all_bytes_ / 3, services.DiskBytes()));
}

// The memstores count here as well as in the room, since the largest store may grow by them.
std::int64_t DiskBudget::SpareInBudget(int steps) const {
  const std::uint64_t to_rewrite =
      std::max(services_.manifest.largest_store_bytes() + services_.memstore_bytes,
               server_.compactor.reserved_bytes());
  return services_.BudgetRoom(steps) - static_cast<std::int64_t>(to_rewrite);
}

bool DiskBudget::Has(Room room) const {
  return std::min(SpareInBudget(room.steps), services_.FreeRoom(room.steps)) >= room.bytes;
}

bool DiskBudget::Reserve(std::int64_t bytes, bool for_deletes) {
  const int steps = for_deletes ? kStepsAfterDeletes : kStepsAfterPuts;
  const std::lock_guard lock(mutex_);
  if (for_deletes) full_ = false;
  const std::int64_t by_others = reserved_bytes_;  // First, or their writes could go uncounted.
  if (!Has({bytes + by_others, steps}) || full_) {
    for (std::int64_t held = 0; (held = reserved_bytes_) != 0;) reserved_bytes_.wait(held);
    services_.MeasureDisk();  // Others may have made room.
    // Asking for more than is needed keeps a nearly full store from compacting at every write.
    const Room wanted{bytes, steps + 1};
    if (!Has(wanted) && IsWorthTrying(for_deletes && services_.DiskRoom(wanted.steps) >= bytes)) {
      TryToReclaim(wanted);
    }
    full_ = !Has(wanted);
    if (!full_) failure_.reset();
    if (full_ && (!for_deletes || services_.DiskRoom(steps) < bytes)) return false;
  }
  reserved_bytes_ += bytes;
  return true;
}

// After a failure only deletes or time can have made room, and each further failure asks for more
// of either. A delete that `can_wait` leaves the work to the put after it.
bool DiskBudget::IsWorthTrying(bool can_wait) const {
  if (services_.settings.manual_maintenance) return false;
  if (!failure_) return true;
  const std::chrono::milliseconds by_wall(std::abs(services_.clock.Now() - failure_->time));
  const auto by_monotonic = services_.options.clock->Monotonic() - failure_->monotonic;
  return std::max<std::chrono::nanoseconds>(by_wall, by_monotonic) >= failure_->pause ||
         (!can_wait && delete_bytes_ > 2 * failure_->delete_bytes);
}

void DiskBudget::TryToReclaim(Room wanted) {
  using std::chrono::seconds;
  while (!Reclaim(wanted)) {
  }
  const std::int64_t deleted = delete_bytes_.exchange(0);
  if (Has(wanted)) return failure_.reset();
  const seconds pause = failure_ ? std::min(2 * failure_->pause, seconds(60)) : seconds(1);
  failure_ = {services_.clock.Now(), services_.options.clock->Monotonic(), pause,
              failure_ ? deleted : 0};
}

// Returns false if another round may gain more: regions have changed, or a store that had no room
// to be rewritten may have some now.
bool DiskBudget::Reclaim(Room wanted) {
  const std::uint64_t version = server_.catalog.version();
  server_.flusher.FlushAll();
  for (const auto& region : server_.catalog.regions()) {
    server_.compactor.DropExpired(*region);
    if (region::IsOversized(*region)) region_editor_.SplitInTheMiddle(region);
  }
  if (server_.catalog.version() != version) return false;
  bool rewrote_a_share = false;
  bool passed_over = false;
  for (const Candidate& candidate :
       CandidatesIn(server_.catalog.regions(), snapshots_, services_.clock.Now())) {
    if (!candidate.has_shares && Has(wanted)) return true;
    if (!candidate.has_shares && candidate.least_bytes > services_.FreeRoom(0)) continue;
    try {
      server_.compactor.Compact(candidate.region, {candidate.store}, /*major=*/true);
      rewrote_a_share |= candidate.has_shares &&
                         !region::HasShares((*candidate.region->stores())[candidate.store].files);
    } catch (const Error& error) {
      const bool no_room =
          error.code() == ErrorCode::kSpaceLimiting || error.code() == ErrorCode::kNoSpace;
      passed_over |= no_room;
      if (no_room) continue;
      services_.options.warn(std::string("A compaction to make room failed: ") + error.what());
    }
  }
  const auto wait_for_split = editor_.TakeTurn();
  return server_.catalog.version() == version && !(passed_over && rewrote_a_share);
}

}  // namespace hblite::master
