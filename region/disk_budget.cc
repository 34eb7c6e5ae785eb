#include "region/disk_budget.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <vector>

#include "region/split.h"
#include "storage/expiry.h"

namespace hblite::region {
namespace {

struct Candidate {
  std::uint64_t gain;
  std::shared_ptr<Region> region;
  std::size_t store;
};

// A guess at what a major compaction frees. Files that a snapshot holds would stay, and their cells
// then be stored twice.
std::uint64_t GainFrom(const storage::Store& store, const Manifest& manifest) {
  std::uint64_t cells = 1;
  std::uint64_t markers = 0;
  std::uint64_t largest = 0;
  for (const auto& [file, share] : store.files) {
    const storage::FileInfo& info = file->info();
    if (manifest.ListedBytes(info.number) > info.identity.bytes / 4 * 5) return 0;
    cells += info.cells;
    markers += info.markers;
    largest = std::max(largest, share.bytes);
  }
  const std::uint64_t bytes = BytesOf(store.files);
  return 1 + bytes - largest + bytes / cells * markers;
}

// The most promising first.
std::vector<Candidate> CandidatesIn(const Catalog& catalog, Services& services) {
  std::vector<Candidate> candidates;
  for (const auto& region : catalog.regions()) {
    const std::shared_ptr<const Stores> stores = region->stores();
    for (std::size_t i = 0; i < stores->size() && !region->retired; ++i) {
      const storage::Store& store = (*stores)[i];
      const FamilyDescriptor& family = region->schema().descriptor.families[i];
      const bool shrinkable = storage::ShrinkableAt(store.files, family) <= services.clock.Now() ||
                              (store.files.size() == 1 && !store.files[0].share.is_whole());
      const std::uint64_t gain = shrinkable ? GainFrom(store, services.manifest) : 0;
      if (gain > 0) candidates.push_back({gain, region, i});
    }
  }
  std::ranges::stable_sort(candidates, std::greater(), &Candidate::gain);
  return candidates;
}

bool IsDelete(const Mutation* mutation) { return mutation->kind() == Mutation::Kind::kDelete; }

}  // namespace

std::size_t BytesOf(const Mutation& mutation) {
  std::size_t bytes = sizeof(Cell) + mutation.row().size();
  for (const Cell& cell : mutation.cells()) bytes += cell.serialized_bytes();
  return bytes;
}

// A write lies in the log, in a file and in that file's rewrite.
void DiskBudget::Ticket::Count(const Mutation& mutation) {
  const auto bytes = static_cast<std::int64_t>(3 * BytesOf(mutation));
  all_bytes_ += bytes;
  delete_bytes_ += IsDelete(&mutation) ? bytes : 0;
}

void DiskBudget::Ticket::Reserve() {
  if (all_bytes_ > delete_bytes_ && budget_.Reserve(all_bytes_, /*for_deletes=*/false)) {
    reserved_bytes_ = all_bytes_;
  } else if (delete_bytes_ > 0 && budget_.Reserve(delete_bytes_, /*for_deletes=*/true)) {
    reserved_bytes_ = delete_bytes_;
  }
  if (reserved_bytes_ > 0 && delete_bytes_ > 0) budget_.has_deleted_ = true;
}

DiskBudget::Ticket::~Ticket() {
  if (reserved_bytes_ == 0) return;
  if ((budget_.reserved_bytes_ -= reserved_bytes_) == 0) budget_.reserved_bytes_.notify_all();
}

void DiskBudget::Ticket::Check(std::span<const Mutation* const> mutations) const {
  if (reserved_bytes_ == all_bytes_) return;
  if (reserved_bytes_ > 0 && std::ranges::all_of(mutations, IsDelete)) return;
  const Services& services = budget_.services_;
  throw Error(ErrorCode::kSpaceLimiting,
              fmt::format("The disk budget of {} bytes has no room for a write of {}: the store "
                          "holds {}, and keeps the rest free to flush and compact. Delete rows, "
                          "tables or snapshots, or raise the budget",
                          services.settings.disk_bytes, all_bytes_ / 3, services.DiskBytes()));
}

DiskBudget::DiskBudget(Services& services, Catalog& catalog, Flusher& flusher, Compactor& compactor,
                       SchemaEditor& editor)
    : services_(services),
      catalog_(catalog),
      flusher_(flusher),
      compactor_(compactor),
      editor_(editor) {}

// The memstores count here as well as in the room, since the largest store may grow by them.
std::int64_t DiskBudget::spare_bytes() const {
  const std::uint64_t to_rewrite =
      std::max(services_.manifest.largest_store_bytes() + services_.memstore_bytes,
               compactor_.reserved_bytes());
  return services_.DiskRoom() - static_cast<std::int64_t>(to_rewrite);
}

bool DiskBudget::Reserve(std::int64_t bytes, bool for_deletes) {
  const std::int64_t step = services_.settings.disk_bytes / 64;
  const std::int64_t needed = bytes + (for_deletes ? step : 4 * step);
  const std::lock_guard lock(mutex_);
  const std::int64_t by_others = reserved_bytes_;  // First, or their writes could go uncounted.
  if (spare_bytes() - by_others < needed || (failure_ && !for_deletes)) {
    for (std::int64_t held = 0; (held = reserved_bytes_) != 0;) reserved_bytes_.wait(held);
    // A run of deletes waits for the put after it, or each would be flushed by itself.
    const bool pressed = !for_deletes || services_.DiskRoom() < needed + step;
    if (pressed && has_deleted_.exchange(false)) failure_.reset();
    // Asking for more than is needed keeps a nearly full store from compacting at every write.
    if (spare_bytes() < needed + step) ReclaimUnlessInVain(needed + step);
    if (spare_bytes() >= needed + step) {
      failure_.reset();
    } else if (!for_deletes || services_.DiskRoom() < needed) {
      return false;
    }
  }
  reserved_bytes_ += bytes;
  return true;
}

// After a failure, only deletes or the passing of time can have made room.
void DiskBudget::ReclaimUnlessInVain(std::int64_t wanted_bytes) {
  using std::chrono::milliseconds;
  Clock& clock = *services_.options.clock;
  const std::chrono::nanoseconds start = clock.Monotonic();
  const bool too_soon =
      failure_ && start < failure_->monotonic + failure_->pause &&
      milliseconds(std::abs(services_.clock.Now() - failure_->time)) < failure_->pause;
  if (services_.settings.manual_maintenance || too_soon) return;
  while (!Reclaim(wanted_bytes)) {
  }
  const std::chrono::nanoseconds end = clock.Monotonic();
  failure_ = {services_.clock.Now(), end, 10 * (end - start) + std::chrono::seconds(1)};
}

// Returns false if regions changed under it, so that it has yet to see their heirs.
bool DiskBudget::Reclaim(std::int64_t wanted_bytes) {
  const std::uint64_t version = catalog_.version();
  flusher_.FlushAll();
  for (const auto& region : catalog_.regions()) {
    compactor_.DropExpired(*region);
    if (IsOversized(*region)) editor_.SplitInTheMiddle(region);
  }
  if (catalog_.version() != version) return false;
  for (const Candidate& candidate : CandidatesIn(catalog_, services_)) {
    if (spare_bytes() >= wanted_bytes) return true;
    try {
      compactor_.Compact(candidate.region, {candidate.store}, /*major=*/true);
    } catch (const Error& error) {
      if (error.code() == ErrorCode::kSpaceLimiting) continue;  // Another store may yet fit.
      services_.options.warn(std::string("A compaction to make room failed: ") + error.what());
    }
  }
  const auto wait_for_split = editor_.TakeTurn();
  return catalog_.version() == version;
}

}  // namespace hblite::region
