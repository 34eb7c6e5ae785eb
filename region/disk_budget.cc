#include "region/disk_budget.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <vector>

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

}  // namespace

DiskBudget::DiskBudget(Services& services, Catalog& catalog, Flusher& flusher, Compactor& compactor)
    : services_(services), catalog_(catalog), flusher_(flusher), compactor_(compactor) {}

// The memstores count here as well as in the room, since the largest store may grow by them.
std::int64_t DiskBudget::spare_bytes() const {
  const std::uint64_t to_rewrite =
      std::max(services_.manifest.largest_store_bytes() + services_.memstore_bytes,
               compactor_.reserved_bytes());
  return services_.DiskRoom() - static_cast<std::int64_t>(to_rewrite);
}

void DiskBudget::Admit(std::uint64_t bytes, bool only_deletes) {
  const std::int64_t budget = services_.settings.disk_bytes;
  // In the log, in a file and in that file's rewrite. The rest covers writers who pass together.
  const std::int64_t needed =
      3 * static_cast<std::int64_t>(bytes) + budget / (only_deletes ? 64 : 16);
  if (only_deletes) retry_at_ = 0;
  if (spare_bytes() >= needed && retry_at_ == 0) return;

  // Asking for more than is needed keeps a nearly full store from compacting at every write.
  const std::int64_t wanted = needed + budget / 64;
  const std::lock_guard lock(mutex_);
  if (spare_bytes() < wanted && !services_.settings.manual_maintenance &&
      services_.clock.Now() >= retry_at_) {
    const std::int64_t start = services_.clock.Now();
    Reclaim(wanted);
    const std::int64_t end = services_.clock.Now();
    retry_at_ = end + std::max<std::int64_t>(1000, 10 * (end - start));
  }
  if (spare_bytes() >= (only_deletes ? needed : wanted)) {
    retry_at_ = 0;
    return;
  }
  throw Error(
      ErrorCode::kSpaceLimiting,
      fmt::format("The disk budget of {} bytes has no room for a write of {}: the store holds "
                  "{}, and keeps the rest free to flush and compact. Delete rows, tables or "
                  "snapshots, or raise the budget",
                  budget, bytes, services_.DiskBytes()));
}

void DiskBudget::Reclaim(std::int64_t wanted_bytes) {
  flusher_.FlushAll();
  const std::vector<std::shared_ptr<Region>> regions = catalog_.regions();
  for (const auto& region : regions) compactor_.DropExpired(*region);

  std::vector<Candidate> candidates;
  for (const auto& region : regions) {
    const std::shared_ptr<const Stores> stores = region->stores();
    for (std::size_t i = 0; i < stores->size(); ++i) {
      const storage::Store& store = (*stores)[i];
      const FamilyDescriptor& family = region->schema().descriptor.families[i];
      const bool shrinkable = storage::ShrinkableAt(store.files, family) <= services_.clock.Now() ||
                              (store.files.size() == 1 && !store.files[0].share.is_whole());
      const std::uint64_t gain = shrinkable ? GainFrom(store, services_.manifest) : 0;
      if (gain > 0) candidates.push_back({gain, region, i});
    }
  }
  std::ranges::sort(candidates, std::greater(), &Candidate::gain);
  for (const Candidate& candidate : candidates) {
    if (spare_bytes() >= wanted_bytes) return;
    try {
      compactor_.Compact(candidate.region, {candidate.store}, /*major=*/true);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kSpaceLimiting) throw;  // A smaller store may yet fit.
    }
  }
}

}  // namespace hblite::region
