#include "region/flusher.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "model/on_exit.h"

namespace hblite::region {
namespace {

// The large families alone, so that small ones do not become a trail of tiny files.
StoreSet LargeStoresOf(const Region& region) {
  const std::shared_ptr<const Stores> stores = region.stores();
  StoreSet large;
  for (std::size_t i = 0; i < stores->size(); ++i) {
    const auto& active = (*stores)[i].active;
    if (active && active->bytes() >= region.active_bytes() / stores->size() / 2) large.push_back(i);
  }
  return large;
}

}  // namespace

Flusher::Flusher(Services& services, LogKeeper& log_keeper, Compactor& compactor)
    : services_(services), log_keeper_(log_keeper), compactor_(compactor) {}

void Flusher::MakeRoom(std::size_t bytes) {
  const Settings& settings = services_.settings;
  services_.ResumeOrThrow();
  services_.log->BoundBuffer();
  log_keeper_.RollIfOver(2 * settings.segment_bytes);

  if (services_.memstore_bytes > settings.memstore_bytes / 4 * 3) Pace(bytes);
  while (services_.memstore_bytes >= settings.memstore_bytes) {
    std::unique_lock lock(mutex_);
    flush_ended_.wait(
        lock, [&] { return !flushing_ || services_.memstore_bytes < settings.memstore_bytes; });
    if (services_.memstore_bytes < settings.memstore_bytes) return;
    if (settings.manual_maintenance) {
      throw Error(ErrorCode::kRegionTooBusy,
                  fmt::format("The memstores are full at {} bytes and maintenance is manual: flush "
                              "a table to go on",
                              settings.memstore_bytes));
    }
    if (const Victim victim = PickVictim(/*must=*/true); victim.region) FlushVictim(lock, victim);
  }
}

// The delay grows from nothing at three quarters, through the flush's own pace at seven eighths. It
// is saved up, so that few writes meet one, and the end of the flush forgives it.
void Flusher::Pace(std::size_t bytes) {
  constexpr double kShortestNs = 2e6;
  constexpr double kLongestNs = 10e6;
  const auto share = static_cast<double>(services_.settings.memstore_bytes);
  const auto used = static_cast<double>(services_.memstore_bytes);
  std::unique_lock lock(mutex_);
  if (!flushing_ || used >= share) return;
  owed_ns_ += static_cast<double>(bytes) * ns_per_byte_ * std::max(0.0, used - share * 3 / 4) /
              (share - used);
  if (owed_ns_ < kShortestNs) return;
  const auto delay = static_cast<std::int64_t>(std::min(std::exchange(owed_ns_, 0), kLongestNs));
  delay_ns_ += delay;
  flush_ended_.wait_for(lock, std::chrono::nanoseconds(delay));
}

void Flusher::BeforeWrite(const std::shared_ptr<Region>& region) {
  if (region->is_dirty) return;
  const std::lock_guard lock(mutex_);
  dirty_[region->info().id] = {region, services_.log->last_sequence() + 1};
  region->is_dirty = true;
  StartAging();
}

// Needs `mutex_`. So that unlogged writes reach the disk, and the log is freed, in a quiet store.
void Flusher::StartAging() {
  const Settings& settings = services_.settings;
  if (settings.manual_maintenance || settings.flush_interval.count() == 0) return;
  if (dirty_.empty() || std::exchange(aging_, true)) return;
  services_.tasks.Schedule("periodic flush", settings.flush_interval, [this] {
    const OnExit for_those_written_meanwhile([&] {
      const std::lock_guard lock(mutex_);
      aging_ = false;
      StartAging();
    });
    FlushAll();
  });
}

void Flusher::FlushOnRequest(const std::shared_ptr<Region>& region, const StoreSet& chosen) {
  FlushRegion(region, chosen);
  compactor_.RequestLater(region);
}

void Flusher::FlushUnlogged(const std::shared_ptr<Region>& region) {
  std::unique_lock wait_for_flush(region->flush_mutex);
  std::unique_lock lock(region->write_mutex);
  const bool needed = region->has_unlogged_edits || region->has_frozen_memstores();
  lock.unlock();
  wait_for_flush.unlock();
  if (needed) FlushOnRequest(region);
}

void Flusher::FlushAll() {
  services_.Resume();
  log_keeper_.RollIfOver(1);
  for (const std::shared_ptr<Region>& region : dirty_regions()) {
    FlushRegion(region);
    compactor_.Request(region);
  }
  DropFlushedLogs();
}

std::vector<std::shared_ptr<Region>> Flusher::dirty_regions() const {
  const std::lock_guard lock(mutex_);
  std::vector<std::shared_ptr<Region>> regions;
  regions.reserve(dirty_.size());
  for (const auto& [id, dirty] : dirty_) regions.push_back(dirty.region);
  return regions;
}

void Flusher::AfterWrite(const Region& region, std::size_t added_bytes) {
  const Settings& settings = services_.settings;
  if (services_.log->segment_bytes() >= settings.segment_bytes) {
    ScheduleOnce(roll_scheduled_, "roll of the log", &Flusher::RollLog);
  }
  if (added_bytes == 0) return;
  services_.memstore_bytes += added_bytes;
  if ((active_bytes_ += added_bytes) >= settings.memstore_bytes / 2 ||
      region.active_bytes() >= region.schema().flush_bytes) {
    ScheduleFlush();
  }
}

void Flusher::ScheduleFlush() {
  if (services_.settings.manual_maintenance) return;
  ScheduleOnce(flush_scheduled_, "flush", &Flusher::FlushWhileNeeded);
}

// `job` clears `scheduled` when it has seen to everything. After a failure there is a pause first.
void Flusher::ScheduleOnce(std::atomic<bool>& scheduled, const char* name, void (Flusher::*job)()) {
  if (scheduled || scheduled.exchange(true)) return;
  ++jobs_;
  services_.tasks.Schedule(name, {}, [this, &scheduled, name, job] {
    const OnExit done([&] { --jobs_; });
    try {
      (this->*job)();
    } catch (const std::exception&) {
      services_.tasks.Schedule(name, std::chrono::seconds(1), [&scheduled] { scheduled = false; });
      throw;
    }
  });
}

void Flusher::RollLog() {
  log_keeper_.RollIfOver(services_.settings.segment_bytes);
  DropFlushedLogs();
  roll_scheduled_ = false;
  if (log_keeper_.Overdue()) ScheduleFlush();
}

void Flusher::FlushWhileNeeded() {
  std::unique_lock lock(mutex_);
  while (true) {
    flush_ended_.wait(lock, [&] { return !flushing_; });
    flush_scheduled_ = false;  // Before looking, so that no write slips between the two.
    const Victim victim = PickVictim(/*must=*/false);
    if (!victim.region || flush_scheduled_.exchange(true)) return;
    FlushVictim(lock, victim);
  }
}

// Needs `mutex_`. Unless it `must`, it may find that no region needs flushing.
Flusher::Victim Flusher::PickVictim(bool must) const {
  const std::optional<std::uint64_t> overdue = log_keeper_.Overdue();
  const Dirty* largest = nullptr;
  std::size_t largest_bytes = 0;
  for (const auto& [id, dirty] : dirty_) {
    const Region& region = *dirty.region;
    if (overdue && dirty.first_sequence <= *overdue) return {dirty.region, {}};
    if (region.active_bytes() >= region.schema().flush_bytes) {
      return {dirty.region, LargeStoresOf(region)};
    }
    const std::size_t bytes = region.active_bytes() + dirty.frozen_bytes;
    if (largest == nullptr || bytes > largest_bytes) {
      largest = &dirty;
      largest_bytes = bytes;
    }
  }
  if (largest == nullptr || (!must && active_bytes_ < services_.settings.memstore_bytes / 2)) {
    return {};
  }
  return {largest->region, LargeStoresOf(*largest->region)};
}

// Lets go of `lock` while it works.
void Flusher::FlushVictim(std::unique_lock<std::mutex>& lock, const Victim& victim) {
  flushing_ = true;
  lock.unlock();
  Clock& clock = *services_.options.clock;
  const std::chrono::nanoseconds start = clock.Monotonic();
  std::size_t freed = 0;
  const OnExit done([&] {
    const auto took = static_cast<double>((clock.Monotonic() - start).count());
    lock.lock();
    if (freed > 0) ns_per_byte_ = (ns_per_byte_ + took / static_cast<double>(freed)) / 2;
    flushing_ = false;
    owed_ns_ = 0;
    flush_ended_.notify_all();
  });
  victim.region->under_load = true;
  try {
    compactor_.Unblock(*victim.region);
  } catch (const Error& error) {  // One bad file must not stop the writers of every table.
    services_.options.warn(std::string("A compaction before a flush failed: ") + error.what());
  }
  freed = FlushRegion(victim.region, victim.stores);
  compactor_.Request(victim.region);
}

std::size_t Flusher::FlushRegion(const std::shared_ptr<Region>& region, const StoreSet& chosen) {
  services_.Resume();
  std::unique_lock flush_lock(region->flush_mutex);
  if (const std::lock_guard lock(region->write_mutex); !region->is_dirty) return 0;
  Flush flush(services_, region, chosen);
  if (!flush.empty()) {
    NoteFrozen(flush);
    services_.log->ThrowIfFailed();
    flush.WriteFiles();
    // A file must hold nothing that the log could lose, or a crash would keep a write to this store
    // and lose an earlier one to another.
    services_.log->Sync(flush.sequence());
    region->Publish(flush.sequence());
    flush.Keep();
    services_.Install(*region, [&](Stores& stores) { flush.ApplyTo(stores); });
  }
  NoteFlushed(flush);
  flush_lock.unlock();
  DropFlushedLogs();
  return flush.memstore_bytes();
}

void Flusher::NoteFrozen(const Flush& flush) {
  active_bytes_ -= flush.frozen_bytes();
  NoteMemstores(flush.region());
}

void Flusher::NoteFlushed(const Flush& flush) {
  services_.memstore_bytes -= flush.memstore_bytes();
  flush_bytes_ += flush.file_bytes();
  flushes_ += flush.empty() ? 0 : 1;
  NoteMemstores(flush.region());
}

void Flusher::Abandon(Region& region) {
  const std::lock_guard write_lock(region.write_mutex);
  if (!std::exchange(region.is_dirty, false)) return;
  const std::lock_guard lock(mutex_);
  active_bytes_ -= region.active_bytes();
  services_.memstore_bytes -=
      region.active_bytes() + dirty_.extract(region.info().id).mapped().frozen_bytes;
  flush_ended_.notify_all();
}

// Brings the region's entry up to date, and wakes the writers who wait for memory.
void Flusher::NoteMemstores(Region& region) {
  const std::lock_guard write_lock(region.write_mutex);
  if (!region.is_dirty) return;
  constexpr std::uint64_t kNone = std::numeric_limits<std::uint64_t>::max();
  std::uint64_t first_sequence = kNone;
  std::size_t bytes = 0;
  const std::shared_ptr<const Stores> stores = region.stores();
  for (const storage::Store& store : *stores) {
    store.ForEachMemstore([&](const storage::Memstore& memstore) {
      first_sequence = std::min(first_sequence, memstore.first_sequence());
      bytes += memstore.bytes();
    });
  }
  const std::lock_guard lock(mutex_);
  const auto dirty = dirty_.find(region.info().id);
  dirty->second.first_sequence = first_sequence;
  dirty->second.frozen_bytes = bytes - region.active_bytes();
  region.is_dirty = first_sequence != kNone;
  if (!region.is_dirty) dirty_.erase(dirty);
  flush_ended_.notify_all();
}

void Flusher::DropFlushedLogs() {
  if (!log_keeper_.has_full_segments()) return;
  std::unique_lock lock(mutex_);
  std::uint64_t first_unflushed = services_.log->last_sequence() + 1;
  for (const auto& [id, dirty] : dirty_) {
    first_unflushed = std::min(first_unflushed, dirty.first_sequence);
  }
  lock.unlock();
  log_keeper_.DropBefore(first_unflushed);
}

void Flusher::AddTo(Metrics& metrics) const {
  metrics.memstore_bytes += services_.memstore_bytes;
  metrics.write_delay_us += delay_ns_ / 1000;
  metrics.flushes += flushes_;
  metrics.flush_bytes += flush_bytes_;
  metrics.background_jobs += jobs_;
}

}  // namespace hblite::region
