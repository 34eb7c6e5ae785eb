#include "master/database.h"

#include <utility>

#include "model/on_exit.h"

namespace hblite::master {

Database::Database(const std::string& folder, Options options)
    : RegionServer(folder, std::move(options),
                   [this](const auto& region) { return region_editor.SplitInTheMiddle(region); }) {
  resumer.Adopt(std::exchange(recovered.unflushed, {}));
  // The last close may have cut compactions short, and recovery may have added files.
  compactor.RequestAll();
}

void Database::Close() {
  const std::lock_guard lock(close_mutex_);
  if (!services.folder_lock) return;
  const OnExit release([&] { services.Release(); });
  resumer.Try(/*urgent=*/true);
  CompactOverfullStores();
  std::unique_lock turn = editor.TakeTurn();
  const std::vector<std::shared_ptr<OpenTable>> tables = catalog.Close();
  turn.unlock();
  services.tasks.Stop();
  // Synced first, so that if a flush fails, recovery still finds every logged write.
  services.log->Sync(services.log->last_sequence());
  for (const auto& table : tables) {
    for (const auto& region : table->regions) {
      if (region->is_dirty) flusher.FlushRegion(region);
    }
  }
  log_keeper.DropAll();
}

// A store that is only ever open for a moment would otherwise gain a file each time, for ever.
void Database::CompactOverfullStores() {
  if (services.settings.manual_maintenance) return;
  try {
    for (const auto& region : catalog.regions()) compactor.Unblock(*region);
  } catch (const Error& error) {
    services.options.warn(std::string("A compaction on closing failed: ") + error.what());
  }
}

Metrics Database::metrics() {
  catalog.ThrowIfClosed();
  const wal::WriteAheadLog::Counters log = services.log->counters();
  Metrics metrics{.log_records = log.records,
                  .log_bytes = log.bytes,
                  .log_syncs = log.syncs,
                  .log_rolls = log.rolls,
                  .manifest_bytes = services.manifest.bytes_written(),
                  .disk_bytes = services.DiskBytes()};
  region_editor.AddTo(metrics);
  flusher.AddTo(metrics);  // First, as a flush requests its compaction before it ends.
  compactor.AddTo(metrics);
  services.files.AddTo(metrics);
  return metrics;
}

}  // namespace hblite::master
