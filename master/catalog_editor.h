// master/catalog_editor.h: the way that every change to the catalog takes: one at a time, first as
// one edit of the manifest, and then in memory.
#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "feed/subscriptions.h"
#include "region/region_server.h"

namespace hblite::master {

using region::OpenTable;
using region::Region;
using region::Stores;
using region::TableFreeze;

// Thread-safe.
class CatalogEditor {
 public:
  CatalogEditor(region::RegionServer& server, feed::Subscriptions& subscriptions)
      : server_(server), subscriptions_(subscriptions) {}

  // Throws kClosed.
  [[nodiscard]] std::unique_lock<std::mutex> TakeTurn() const;

  // For background work, which has nothing to do once its region is retired.
  [[nodiscard]] std::unique_lock<std::mutex> TakeTurnQuietly() const {
    return std::unique_lock(turn_mutex_);
  }

  // Takes the turn itself. Returns whether it was on.
  bool SetSwitch(Switch which, bool on);

  // The rest need the turn.
  void Record(manifest::Edit edit);

  // Either may be null. The regions that leave must be idle: flushed, with no compaction running.
  // `event` is for the table's subscribers, if the change bears on them.
  void Replace(const std::shared_ptr<OpenTable>& old, const std::shared_ptr<OpenTable>& next,
               std::optional<manifest::TableEvent> event = std::nullopt);

  // New regions know nothing of recent timestamps, so the clock has to pass those first.
  void OutwaitTies();

 private:
  region::RegionServer& server_;
  feed::Subscriptions& subscriptions_;
  mutable std::mutex turn_mutex_;
};

}  // namespace hblite::master
