// region/services.h: what all regions of a store share.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "hblite/options.h"
#include "io/folder.h"
#include "io/page_pool.h"
#include "io/task_group.h"
#include "io/write_clock.h"
#include "manifest/manifest.h"
#include "region/follower.h"
#include "region/history.h"
#include "region/region.h"
#include "region/settings.h"
#include "storage/file_pool.h"
#include "wal/write_ahead_log.h"

namespace hblite::region {

// Thread-safe, once recovery has given it a log.
struct Services {
  // Locks the folder and reads its manifest.
  Services(const std::string& path, Options given);

  // Numbers for files, tables and families come from one series.
  std::uint64_t NewNumber() { return ++last_number_; }
  std::uint64_t NewRegionId();

  // If a full disk has stopped the log, tries to start it again. Call it before a change, under no
  // flush lock or any later one.
  void Resume() const {
    if (log->failed()) resume();
  }
  void ResumeOrThrow() const {
    if (!log->failed()) return;
    resume();
    log->ThrowIfFailed();
  }

  // Adds an edit to the manifest. A failure stops the log, unless the edit plainly found no room.
  // `changed` has the files that it lists: the new ones go once it is certain that it failed.
  void Record(manifest::Edit edit, std::span<const Stores> changed = {});

  // The same, while the log is stopped, for an edit that leaves no need for any log so far.
  wal::Segment ReplaceLogs(manifest::Edit edit, std::span<const Stores> changed);

  // Makes it certain that an edit in doubt has failed.
  void SettleManifest();

  // Makes a change to a region's files durable, and then visible.
  void Install(Region& region, const std::function<void(Stores&)>& change);

  [[nodiscard]] manifest::HighWater high_water() const;

  [[nodiscard]] bool IsOn(Switch which) const { return (switches_off & BitOf(which)) == 0; }
  static std::uint32_t BitOf(Switch which) { return 1U << static_cast<int>(which); }

  // What the folder holds, but for the files being written.
  [[nodiscard]] std::uint64_t DiskBytes() const;

  // What is left once the memstores are flushed and the manifest is rewritten: of the disk budget,
  // of the disk, and of whichever has less. Some `steps` are kept back: 64ths of the budget or of
  // the disk, the latter of at most 16 MiB.
  [[nodiscard]] std::int64_t BudgetRoom(double steps) const;
  [[nodiscard]] std::int64_t FreeRoom(double steps) const;
  [[nodiscard]] std::int64_t DiskRoom(double steps) const {
    return std::min(BudgetRoom(steps), FreeRoom(steps));
  }

  // The most that the folder could hold, by the budget and the disk.
  [[nodiscard]] std::int64_t DiskLimit() const;

  // Asks what the disk has free, as each edit of the manifest does. Unless it is short, the log
  // and the flushes cannot fill it before the next.
  void MeasureDisk();
  [[nodiscard]] bool disk_is_short() const { return disk_is_short_; }

  // Whether the change feed has any use for the log.
  [[nodiscard]] bool HasSubscriptions();

  // Stops all use of the folder, and lets go of it.
  void Release();

  const Options options;
  const Settings settings;
  const io::Folder folder;
  std::unique_ptr<FolderLock> folder_lock;
  // While it is held, no file joins or leaves the manifest. Record and Install take it themselves.
  std::recursive_mutex manifest_mutex;
  manifest::Manifest manifest;
  io::WriteClock clock;
  History history{*options.clock};
  io::PagePool pages;
  storage::FilePool files;
  std::unique_ptr<wal::WriteAheadLog> log;
  std::function<void()> resume;
  Follower* follower = nullptr;  // Set before any task runs.
  std::mutex resume_mutex;  // While it is held, a stopped log stays so. Comes before flush locks.
  std::atomic<std::uint32_t> switches_off;
  std::atomic<std::size_t> memstore_bytes = 0;    // With the frozen ones.
  std::atomic<std::uint64_t> full_log_bytes = 0;  // Of all segments but the current one.
  io::TaskGroup tasks;

 private:
  static constexpr std::int64_t kNoLimit = std::int64_t{1} << 62;

  void Append(manifest::Edit edit);
  void Disown(std::span<const Stores> changed);
  [[nodiscard]] std::int64_t RoomWithin(std::int64_t bytes, std::int64_t step, double steps) const;

  std::vector<std::shared_ptr<storage::StoreFile>> in_doubt_;  // Guarded by `manifest_mutex`.
  std::atomic<std::int64_t> disk_capacity_ = kNoLimit;  // What the folder holds, and what is free.
  std::atomic<bool> disk_is_short_ = false;
  std::atomic<std::uint64_t> last_number_;
  std::atomic<std::uint64_t> last_region_id_;
};

}  // namespace hblite::region
