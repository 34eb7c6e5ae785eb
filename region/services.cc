#include "region/services.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "io/stderr_log.h"
#include "model/atomic_max.h"

namespace hblite::region {
namespace {

// One each for the flush, the two lanes of compaction, the roll of the log, its periodic sync, and
// the preparation of memory.
constexpr int kBackgroundThreads = 6;

constexpr std::int64_t kMaxDiskStepBytes = 16 << 20;

Options WithDefaults(Options options) {
  if (!options.file_system) options.file_system = NewPosixFileSystem();
  if (!options.clock) options.clock = NewSystemClock();
  if (!options.scheduler) options.scheduler = NewThreadScheduler(kBackgroundThreads);
  if (!options.warn) options.warn = io::LogToStderr;
  return options;
}

// A bad value for a table's key is refused now, not when some table first needs it.
Settings CheckedSettings(const Options& options) {
  Settings settings(options);
  const TableSchema trial({.descriptor = {.families = {{}}}, .family_ids = {0}}, settings);
  return settings;
}

}  // namespace

Services::Services(const std::string& path, Options given)
    : options(WithDefaults(std::move(given))),
      settings(CheckedSettings(options)),
      folder(*options.file_system, path,
             [this](const Error& error) {
               if (log && error.code() != ErrorCode::kNoSpace) log->Fail(error);
             }),
      folder_lock(folder.CreateAndLock()),
      manifest({*options.file_system, path}),  // May sync before `log` exists. See Append.
      clock(*options.clock, options.warn),
      pages(settings.pooled_bytes),
      files(folder, pages),
      switches_off(manifest.state().switches_off),
      tasks(*options.scheduler, options.warn),
      last_number_(manifest.state().high_water.number),
      last_region_id_(manifest.state().high_water.region_id) {
  clock.NoteAssigned(manifest.state().high_water.timestamp);
  if (settings.manual_maintenance) return;
  pages.SetRequestPrepare(
      [this] { tasks.Schedule("preparation of memory", {}, [this] { pages.Prepare(); }); });
}

std::uint64_t Services::NewRegionId() {
  RaiseTo(last_region_id_, static_cast<std::uint64_t>(clock.Now()));
  return ++last_region_id_;
}

manifest::HighWater Services::high_water() const {
  return {last_number_, last_region_id_, log->last_sequence(), clock.last_assigned()};
}

void Services::Append(manifest::Edit edit) {
  edit.high_water = high_water();
  try {
    for (const std::uint64_t number : manifest.Append(edit)) files.MarkObsolete(number);
    for (const std::uint64_t number : edit.dropped_old_logs) folder.Discard(io::LogName(number));
    MeasureDisk();
  } catch (const Error& error) {
    if (manifest.in_doubt() || error.code() != ErrorCode::kNoSpace) log->Fail(error);
    throw;
  }
}

// A full disk may need the room that these files take before the store can resume.
void Services::Disown(std::span<const Stores> changed) {
  for (const Stores& stores : changed) {
    for (const storage::Store& store : stores) {
      for (const storage::FilePart& part : store.files) {
        if (manifest.ListedBytes(part.file->info().number) == 0) in_doubt_.push_back(part.file);
      }
    }
  }
  if (manifest.in_doubt()) return;
  for (const auto& file : std::exchange(in_doubt_, {})) files.MarkObsolete(file->info().number);
}

void Services::Record(manifest::Edit edit, std::span<const Stores> changed) {
  const std::lock_guard lock(manifest_mutex);
  try {
    log->ThrowIfFailed();
    Append(std::move(edit));
  } catch (const Error&) {
    Disown(changed);
    throw;
  }
}

wal::Segment Services::ReplaceLogs(manifest::Edit edit, std::span<const Stores> changed) {
  const std::lock_guard lock(manifest_mutex);
  wal::Segment segment{NewNumber(), nullptr};
  const std::vector old(manifest.state().logs.begin(), manifest.state().logs.end());
  edit.logs = {segment.number};
  edit.dropped_logs = old;
  try {
    segment.file = folder.CreateDurably(io::LogName(segment.number));
    Append(std::move(edit));
  } catch (const Error&) {
    if (!manifest.in_doubt()) folder.Discard(io::LogName(segment.number));
    Disown(changed);
    throw;
  }
  for (const std::uint64_t number : old) {
    if (!manifest.state().old_logs.contains(number)) folder.Discard(io::LogName(number));
  }
  full_log_bytes = 0;
  MeasureDisk();
  return segment;
}

void Services::SettleManifest() {
  const std::lock_guard lock(manifest_mutex);
  if (manifest.in_doubt()) Append({});
  Disown({});
}

void Services::Install(Region& region, const std::function<void(Stores&)>& change) {
  std::shared_lock<std::shared_mutex> no_feed_is_read;
  std::exception_ptr failure;
  try {
    no_feed_is_read = follower->BeforeInstall(region, change);
  } catch (const Error&) {
    failure = std::current_exception();
  }
  const std::lock_guard lock(manifest_mutex);
  const std::shared_ptr<const Stores> before = region.stores();
  Stores changed = *before;
  change(changed);
  if (failure) {
    Disown({&changed, 1});
    std::rethrow_exception(failure);
  }
  Record({.regions = {region.ToRecord(changed)}}, {&changed, 1});
  region.ChangeStores(change);  // Again, as writers may have added memstores meanwhile.
  history.AddChange(region.info().table, *before, changed);
}

std::uint64_t Services::DiskBytes() const {
  return files.file_bytes() + full_log_bytes + log->file_bytes() + manifest.old_log_bytes() +
         manifest.bytes();
}

std::int64_t Services::RoomWithin(std::int64_t bytes, std::int64_t step, double steps) const {
  return bytes - static_cast<std::int64_t>(static_cast<double>(step) * steps) -
         static_cast<std::int64_t>(DiskBytes() + manifest.bytes() + memstore_bytes);
}

std::int64_t Services::BudgetRoom(double steps) const {
  if (settings.disk_bytes == 0) return kNoLimit;
  return RoomWithin(settings.disk_bytes, settings.disk_bytes / 64, steps);
}

std::int64_t Services::FreeRoom(double steps) const {
  const std::int64_t capacity = disk_capacity_;
  if (capacity == kNoLimit) return kNoLimit;
  return RoomWithin(capacity, std::min(capacity / 64, kMaxDiskStepBytes), steps);
}

std::int64_t Services::DiskLimit() const {
  return std::min<std::int64_t>(settings.disk_bytes > 0 ? settings.disk_bytes : kNoLimit,
                                disk_capacity_);
}

void Services::MeasureDisk() {
  const std::optional<std::uint64_t> free = options.file_system->FreeBytes(folder.path());
  if (!free) return;
  disk_capacity_ =
      static_cast<std::int64_t>(std::min<std::uint64_t>(DiskBytes() + *free, kNoLimit));
  disk_is_short_ =
      *free < 2 * (settings.memstore_bytes + settings.segment_bytes) + 8 * kMaxDiskStepBytes;
}

bool Services::HasSubscriptions() {
  const std::lock_guard lock(manifest_mutex);
  return !manifest.state().subscriptions.empty();
}

void Services::Release() {
  tasks.Stop();
  const std::lock_guard lock(manifest_mutex);
  log->Close();
  manifest.Close();
  files.Close();
  pages.Limit(0);
  folder_lock.reset();
}

}  // namespace hblite::region
