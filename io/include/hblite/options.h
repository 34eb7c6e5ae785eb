// hblite/options.h: what an app may choose when it opens a store.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>

#include "hblite/clock.h"
#include "hblite/file_system.h"
#include "hblite/scheduler.h"
#include "hblite/schema.h"

namespace hblite {

struct Options {
  // Shared by memstores, the block cache and open store files. At least 1 MiB.
  std::size_t memory_budget_bytes = std::size_t{256} << 20;

  // The most that the folder may hold: at least 1 MiB, or 0 for what the disk has. When compaction
  // can make no more room, writes other than deletes throw kSpaceLimiting.
  std::uint64_t disk_budget_bytes = 0;

  // How soon a write that is logged but not yet synced is synced.
  std::chrono::milliseconds sync_interval{1000};

  // Nothing is flushed, compacted or split unless asked, or by closing, disabling or altering. Once
  // the memstores are full, writes throw kRegionTooBusy.
  bool manual_maintenance = false;

  // HBase configuration keys; docs/administration.md lists those that take effect.
  Attributes configuration{};

  // Gets warnings, such as a failed background flush, from any thread. The default is stderr.
  std::function<void(std::string_view)> warn{};

  // Null for the real ones.
  std::shared_ptr<FileSystem> file_system{};
  std::shared_ptr<Clock> clock{};
  std::shared_ptr<Scheduler> scheduler{};
};

}  // namespace hblite
