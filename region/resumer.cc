#include "region/resumer.h"

#include <deque>
#include <utility>

namespace hblite::region {

Resumer::Resumer(Services& services, LogKeeper& log_keeper, Flusher& flusher, Compactor& compactor)
    : services_(services), log_keeper_(log_keeper), flusher_(flusher), compactor_(compactor) {
  services.resume = [this] { Try(/*urgent=*/false); };
}

void Resumer::Adopt(const std::vector<std::shared_ptr<Region>>& unflushed) {
  const std::lock_guard no_try_yet(services_.resume_mutex);
  for (const std::shared_ptr<Region>& region : unflushed) {
    const std::lock_guard lock(region->write_mutex);
    flusher_.BeforeWrite(region);
    flusher_.AfterWrite(*region, region->active_bytes());
  }
}

void Resumer::Try(bool urgent) {
  constexpr std::chrono::milliseconds kLongestWait(100);
  Clock& clock = *services_.options.clock;
  const std::chrono::nanoseconds asked = clock.Monotonic();
  const std::lock_guard lock(services_.resume_mutex);
  if (!services_.log->waits_for_room()) return;
  if (!urgent) {
    const std::chrono::nanoseconds pause = pause_ends_ - clock.Monotonic();
    if (last_try_ > asked || pause > kLongestWait) return;
    if (pause.count() > 0) clock.Sleep(pause);
  }
  last_try_ = clock.Monotonic();
  try {
    Run();
  } catch (const Error& error) {
    pause_ends_ = last_try_ + 10 * (clock.Monotonic() - last_try_);
    if (error.code() == ErrorCode::kNoSpace) return;
    services_.options.warn(std::string("Resuming after a full disk failed: ") + error.what());
  }
}

// Their subscribers have lost the end of the log, and they may be all that fills the disk. But if
// the edit that made one old was never synced, a power cut brings back the need for it.
void Resumer::DiscardOldLogs() {
  const std::lock_guard lock(services_.manifest_mutex);
  if (!services_.manifest.has_saved()) return;
  for (const auto& [number, log] : services_.manifest.state().old_logs) {
    services_.folder.Discard(io::LogName(number));
  }
}

// While the log is stopped, no write joins a memstore and nobody else changes the manifest.
void Resumer::Run() {
  DiscardOldLogs();
  services_.SettleManifest();
  std::deque<Flush> flushes;
  for (const std::shared_ptr<Region>& region : flusher_.dirty_regions()) {
    const std::lock_guard flush_lock(region->flush_mutex);
    if (const std::lock_guard lock(region->write_mutex); !region->is_dirty) continue;
    Flush& flush = flushes.emplace_back(services_, region, StoreSet());
    flusher_.NoteFrozen(flush);
    flush.WriteFiles(/*keep_all=*/services_.HasSubscriptions());
  }

  std::unique_lock manifest_lock(services_.manifest_mutex);
  if (!services_.log->waits_for_room()) return;  // Something worse has happened since.
  manifest::Edit edit;
  std::vector<Stores> flushed;
  for (Flush& flush : flushes) {
    flush.ApplyTo(flushed.emplace_back(*flush.region().stores()));
    edit.regions.push_back(flush.region().ToRecord(flushed.back()));
    flush.Keep();
  }
  services_.follower->BeforeLogIsLost(edit);
  wal::Segment segment = services_.ReplaceLogs(std::move(edit), flushed);
  manifest_lock.unlock();

  for (std::size_t i = 0; i < flushes.size(); ++i) {
    Region& region = flushes[i].region();
    const std::lock_guard flush_lock(region.flush_mutex);
    services_.history.AddChange(region.info().table, *region.stores(), flushed[i]);
    region.Publish(flushes[i].sequence());
    region.ChangeStores([&](Stores& stores) { flushes[i].ApplyTo(stores); });
    flusher_.NoteFlushed(flushes[i]);
  }
  log_keeper_.StartOver(std::move(segment));
  compactor_.RequestAll();
}

}  // namespace hblite::region
