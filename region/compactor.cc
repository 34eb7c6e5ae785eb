#include "region/compactor.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "model/on_exit.h"
#include "storage/rewrite.h"

namespace hblite::region {
namespace {

storage::FileRange Select(const Region& region, const Stores& stores, std::size_t index) {
  std::vector<std::uint64_t> file_bytes;
  for (const storage::FilePart& part : stores[index].files) file_bytes.push_back(part.share.bytes);
  return storage::SelectExploring(file_bytes, region.schema().families[index].compaction);
}

// The stores in which the policy would merge something; with `blocked`, only the overfull ones.
StoreSet NeedyStores(const Region& region, bool blocked) {
  StoreSet needy;
  if (!region.schema().compaction_enabled || region.retired) return needy;
  const std::shared_ptr<const Stores> stores = region.stores();
  for (std::size_t i = 0; i < stores->size(); ++i) {
    const bool overfull =
        (*stores)[i].files.size() >= region.schema().families[i].compaction.blocking_files;
    if ((overfull || !blocked) && Select(region, *stores, i).count > 0) needy.push_back(i);
  }
  return needy;
}

}  // namespace

void Compactor::Request(const std::shared_ptr<Region>& region) {
  if (services_.settings.manual_maintenance || NeedyStores(*region, false).empty()) return;
  const std::lock_guard lock(mutex_);
  if (!std::exchange(region->compaction_queued, true)) queue_.push_back(region);
  ScheduleNext();
}

void Compactor::RequestLater(const std::shared_ptr<Region>& region) {
  if (services_.settings.manual_maintenance || NeedyStores(*region, false).empty()) return;
  if (!NeedyStores(*region, true).empty()) return Request(region);
  services_.tasks.Schedule("compaction", std::chrono::seconds(10),
                           [this, weak = std::weak_ptr(region)] {
                             if (const std::shared_ptr<Region> alive = weak.lock()) Request(alive);
                           });
}

// Needs `mutex_`.
void Compactor::ScheduleNext() {
  if (queue_.empty() || std::exchange(scheduled_, true)) return;
  services_.tasks.Schedule("compaction", {}, [this] { CompactNext(); });
}

// After a failure the region waits for its next flush to be tried again.
void Compactor::CompactNext() {
  std::unique_lock lock(mutex_);
  const std::shared_ptr<Region> region = queue_.front().lock();
  queue_.pop_front();
  if (region) region->compaction_queued = false;
  lock.unlock();

  const OnExit go_on([&] {
    lock.lock();
    scheduled_ = false;
    ScheduleNext();
  });
  if (region && Compact(*region, {}, /*major=*/false)) Request(region);
}

void Compactor::Unblock(Region& region) {
  if (NeedyStores(region, true).empty()) return;
  const std::lock_guard lock(region.compaction_mutex);
  for (const std::size_t index : NeedyStores(region, true)) CompactStore(region, index, false);
}

bool Compactor::Compact(Region& region, const StoreSet& chosen, bool major) {
  const std::lock_guard lock(region.compaction_mutex);
  for (std::size_t i = 0; i < region.schema().families.size(); ++i) {
    if (!chosen.empty() && std::ranges::find(chosen, i) == chosen.end()) continue;
    if (!CompactStore(region, i, major)) return false;
  }
  return true;
}

// Needs the region's compaction lock. Flushes go on meanwhile, but only add files after these.
bool Compactor::CompactStore(Region& region, std::size_t index, bool major) {
  if (region.retired) return false;
  std::shared_ptr<const Stores> stores = region.stores();
  const std::size_t file_count = (*stores)[index].files.size();
  const storage::FileRange range =
      major ? storage::FileRange{0, file_count} : Select(region, *stores, index);
  if (range.count == 0) return true;
  const auto chosen = std::span((*stores)[index].files).subspan(range.first, range.count);
  storage::Store input;
  input.files.assign(chosen.begin(), chosen.end());
  stores.reset();  // Or it would keep the memstores of this moment alive to the end.

  services_.log->ThrowIfFailed();
  region.compacting = true;
  const OnExit done([&] { region.compacting = false; });
  const storage::VisibilityRules rules{
      .family = &region.schema().descriptor.families[index],
      .purpose = range.count == file_count ? storage::Purpose::kMajorRewrite
                                           : storage::Purpose::kMinorRewrite,
      .now = services_.clock.Now(),
      .keep_markers_ms = region.schema().families[index].keep_markers_ms};
  const auto output =
      storage::Rewrite(input, rules, services_.files, services_.NewNumber(), &region.retired);
  if (!output) return false;

  services_.Install(region, [&](Stores& changed) {
    auto& files = changed[index].files;
    const auto first = files.begin() + static_cast<std::ptrdiff_t>(range.first);
    const auto gap = files.erase(first, first + static_cast<std::ptrdiff_t>(range.count));
    if (*output) files.insert(gap, storage::FilePart::Whole(*output));
  });
  ++compactions_;
  if (*output) compaction_bytes_ += (*output)->info().identity.bytes;
  return true;
}

void Compactor::AddTo(Metrics& metrics) const {
  metrics.compactions += compactions_;
  metrics.compaction_bytes += compaction_bytes_;
  const std::lock_guard lock(mutex_);
  metrics.background_jobs += queue_.size() + (scheduled_ ? 1 : 0);
}

}  // namespace hblite::region
