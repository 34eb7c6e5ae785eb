#include "region/compactor.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "model/on_exit.h"
#include "region/split.h"
#include "storage/rewrite.h"

namespace hblite::region {
namespace {

constexpr double kMarginSteps = 0.5;  // A rewrite stops by blocks.

// The files that a long compaction holds are about to become one.
bool IsBlocked(const Region& region, std::size_t store, Claim claimed) {
  std::size_t files = (*region.stores())[store].files.size();
  if (claimed.store == store && claimed.files > 0) files -= claimed.files - 1;
  return files >= region.schema().families[store].compaction.blocking_files;
}

bool IsAnyBlocked(const Region& region) {
  for (std::size_t i = 0; i < region.schema().families.size(); ++i) {
    if (IsBlocked(region, i, {})) return true;
  }
  return false;
}

std::vector<storage::FilePart> FilesOf(const Region& region, const CompactionPlan& plan) {
  const std::shared_ptr<const Stores> stores = region.stores();
  const auto files =
      std::span((*stores)[plan.store].files).subspan(plan.files.first, plan.files.count);
  return {files.begin(), files.end()};
}

storage::VisibilityRules RulesFor(const Region& region, std::size_t store, bool major,
                                  std::int64_t now) {
  return {.family = &region.schema().descriptor.families[store],
          .purpose = major ? storage::Purpose::kMajorRewrite : storage::Purpose::kMinorRewrite,
          .now = now,
          .keep_markers_ms = region.schema().families[store].keep_markers_ms};
}

}  // namespace

Compactor::Compactor(Services& services, Catalog& catalog, Splitter split)
    : services_(services),
      catalog_(catalog),
      split_(std::move(split)),
      alarm_(services, "search for expired files", [this] { RequestAll(); }) {}

bool Compactor::MayCompact(const Region& region) const {
  return region.schema().compaction_enabled && !region.retired &&
         services_.IsOn(Switch::kCompaction);
}

std::uint64_t Compactor::room() const {
  const std::uint64_t all = std::max<std::int64_t>(services_.DiskRoom(kMarginSteps), 0);
  return all - std::min<std::uint64_t>(all, reserved_bytes_);
}

// For the store with the most files, of those that have a plan.
CompactionPlan Compactor::PlanAny(const Region& region, Claim claimed, std::uint64_t max_bytes) {
  if (!MayCompact(region)) return {};
  const std::shared_ptr<const Stores> stores = region.stores();
  CompactionPlan best;
  for (std::size_t i = 0; i < stores->size(); ++i) {
    if (best && (*stores)[i].files.size() <= (*stores)[best.store].files.size()) continue;
    const CompactionPlan plan = PlanCompaction(services_, region, i, claimed, max_bytes, room());
    if (plan) best = plan;
    alarm_.RingBy(plan.due_at);
  }
  return best;
}

void Compactor::Request(const std::shared_ptr<Region>& region) {
  if (services_.settings.manual_maintenance || region->retired) return;
  if (services_.IsOn(Switch::kSplit) && IsOversized(*region)) Enqueue(kLong, region);
  if (PlanAny(*region, {})) Enqueue(kShort, region);
}

void Compactor::RequestAll() {
  for (const std::shared_ptr<Region>& region : catalog_.regions()) {
    if (region->later_requests == 0) Request(region);
  }
}

void Compactor::RequestLater(const std::shared_ptr<Region>& region) {
  if (services_.settings.manual_maintenance) return;
  region->under_load = false;
  if (IsAnyBlocked(*region) || IsOversized(*region)) return Request(region);
  if (!PlanAny(*region, {})) return;
  ++region->later_requests;
  const auto request = [this, weak = std::weak_ptr(region)] {
    const std::shared_ptr<Region> alive = weak.lock();
    if (!alive) return;
    --alive->later_requests;
    Request(alive);
  };
  services_.tasks.Schedule("compaction", std::chrono::seconds(10), request);
}

void Compactor::Enqueue(Lane lane, const std::shared_ptr<Region>& region) {
  const std::lock_guard lock(mutex_);
  if (!std::exchange(region->queued[lane], true)) queues_[lane].regions.push_back(region);
  ScheduleNext(lane);
}

// Needs `mutex_`.
void Compactor::ScheduleNext(Lane lane) {
  if (queues_[lane].regions.empty() || std::exchange(queues_[lane].running, true)) return;
  services_.tasks.Schedule("compaction", {}, [this, lane] { RunNext(lane); });
}

// After a failure the region waits for its next flush to be tried again.
void Compactor::RunNext(Lane lane) {
  std::unique_lock lock(mutex_);
  const std::shared_ptr<Region> region = queues_[lane].regions.front().lock();
  queues_[lane].regions.pop_front();
  if (region) region->queued[lane] = false;
  lock.unlock();

  const OnExit go_on([&] {
    lock.lock();
    queues_[lane].running = false;
    ScheduleNext(lane);
  });
  if (!region || (lane == kLong && IsOversized(*region) && split_(region))) return;
  const auto choose = [&] { return PlanAny(*region, {}); };
  if (lane == kShort ? RunShort(region) : RunLong(*region, choose)) Request(region);
}

// This and the next two return whether they did anything.
bool Compactor::RunShort(const std::shared_ptr<Region>& region) {
  const std::uint64_t longest = 4 * std::uint64_t{region->schema().flush_bytes};
  const std::lock_guard lock(region->short_compaction_mutex);
  CompactionPlan plan = PlanAny(*region, region->long_claim);
  if (plan.bytes > longest) {
    Enqueue(kLong, region);
    plan = PlanAny(*region, region->long_claim, longest);
  }
  return plan && Run(*region, plan);
}

bool Compactor::RunLong(Region& region, const std::function<CompactionPlan()>& choose) {
  const std::lock_guard long_lock(region.long_compaction_mutex);
  std::unique_lock short_lock(region.short_compaction_mutex);
  const CompactionPlan plan = choose();
  if (!plan) return false;
  region.long_claim = {plan.store, plan.files.first + plan.files.count};
  const OnExit release([&] {
    if (!short_lock) short_lock.lock();
    region.long_claim = {};
  });
  return Run(region, plan, &short_lock);
}

// Needs the short lock, and lets go of it while it writes if that is given. Flushes go on
// meanwhile, but only add files after these.
bool Compactor::Run(Region& region, const CompactionPlan& plan,
                    std::unique_lock<std::mutex>* short_lock) {
  if (region.retired) return false;
  services_.ResumeOrThrow();
  const storage::Store input{.files = FilesOf(region, plan)};
  const int major = plan.files.count == (*region.stores())[plan.store].files.size() ? 1 : 0;

  // A plan that does not fit is worth a try, as deletes may have left little. It gets its part of
  // the room, so that the other shares of its files have theirs.
  services_.MeasureDisk();
  std::uint64_t max_bytes = room();
  if (plan.bytes_to_free > max_bytes) {
    max_bytes = static_cast<std::uint64_t>(static_cast<double>(max_bytes) /
                                           static_cast<double>(plan.bytes_to_free) *
                                           static_cast<double>(plan.bytes));
  }
  const std::uint64_t reserved = std::min(plan.bytes, max_bytes);
  ++region.compactions;
  region.major_compactions += major;
  reserved_bytes_ += reserved;
  const OnExit done([&] {
    reserved_bytes_ -= reserved;
    region.major_compactions -= major;
    --region.compactions;
  });
  std::shared_ptr<storage::StoreFile> output;
  if (!plan.only_drops) {
    if (short_lock != nullptr) short_lock->unlock();
    const auto written = Write(
        region, input, RulesFor(region, plan.store, major != 0, services_.clock.Now()), max_bytes);
    if (short_lock != nullptr) short_lock->lock();
    if (!written) return false;
    output = *written;
  }
  try {
    services_.Install(region, [&](Stores& changed) {
      auto& files = changed[plan.store].files;
      const auto first = files.begin() + static_cast<std::ptrdiff_t>(plan.files.first);
      const auto gap = files.erase(first, first + std::ssize(input.files));
      if (output) files.insert(gap, storage::FilePart::Whole(output));
    });
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kNotServingRegion) throw;
    return false;
  }
  expired_files_ += plan.only_drops ? plan.files.count : 0;
  compactions_ += plan.only_drops ? 0 : 1;
  if (output) compaction_bytes_ += output->info().identity.bytes;
  if (HasShares(input.files)) RequestAllSoon();
  return true;
}

// Empty if the region was retired first. Writers go on using the disk, so that is measured anew.
std::optional<std::shared_ptr<storage::StoreFile>> Compactor::Write(
    const Region& region, const storage::Store& input, const storage::VisibilityRules& rules,
    std::uint64_t max_bytes) {
  std::uint64_t measured_at = 0;
  bool has_room = true;
  const auto may_go_on = [&](std::uint64_t bytes) {
    if (bytes - measured_at >= 64 << 10) {
      measured_at = bytes;
      services_.MeasureDisk();
      has_room = services_.FreeRoom(kMarginSteps) >= 0;
    }
    return has_room && bytes <= max_bytes && !region.retired;
  };
  auto written = storage::Rewrite(input, rules, services_.files, services_.NewNumber(), may_go_on);
  if (written || region.retired) return written;
  services_.MeasureDisk();
  const bool by_budget =
      has_room && services_.BudgetRoom(kMarginSteps) < services_.FreeRoom(kMarginSteps);
  throw Error(
      by_budget ? ErrorCode::kSpaceLimiting : ErrorCode::kNoSpace,
      fmt::format("The {} has no room to rewrite {} bytes of table {}",
                  by_budget ? "disk budget" : "disk", BytesOf(input.files), region.info().table));
}

void Compactor::Unblock(Region& region) {
  if (!MayCompact(region) || !IsAnyBlocked(region)) return;
  const std::lock_guard lock(region.short_compaction_mutex);
  for (std::size_t i = 0; i < region.schema().families.size(); ++i) {
    if (!IsBlocked(region, i, region.long_claim)) continue;
    const CompactionPlan plan =
        PlanCompaction(services_, region, i, region.long_claim, kAnySize, room());
    if (plan) Run(region, plan);
  }
}

void Compactor::DropExpired(Region& region) {
  const std::lock_guard lock(region.short_compaction_mutex);
  while (const CompactionPlan plan = PlanAny(region, region.long_claim, /*max_bytes=*/0)) {
    if (!Run(region, plan)) return;
  }
}

bool Compactor::Compact(const std::shared_ptr<Region>& region, const StoreSet& chosen, bool major) {
  if (!services_.IsOn(Switch::kCompaction) || !region->schema().compaction_enabled) return true;
  region->under_load = false;
  services_.MeasureDisk();
  for (std::size_t i = 0; i < region->schema().families.size(); ++i) {
    if (!chosen.empty() && std::ranges::find(chosen, i) == chosen.end()) continue;
    CompactionPlan plan;
    const auto choose = [&] {
      const bool all = major || HasShares((*region->stores())[i].files);
      return plan = all ? PlanMajorCompaction(services_, *region, i)
                        : PlanCompaction(services_, *region, i, {}, kAnySize, room());
    };
    do {
      if (!RunLong(*region, choose) && (plan || region->retired)) return false;
    } while (plan.only_drops);
  }
  RequestLater(region);
  return true;
}

void Compactor::AddTo(Metrics& metrics) const {
  metrics.compactions += compactions_;
  metrics.compaction_bytes += compaction_bytes_;
  metrics.expired_files += expired_files_;
  const std::lock_guard lock(mutex_);
  for (const Queue& queue : queues_) {
    metrics.background_jobs += queue.regions.size() + (queue.running ? 1 : 0);
  }
}

}  // namespace hblite::region
