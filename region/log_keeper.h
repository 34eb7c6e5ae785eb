// region/log_keeper.h: the life of log segments: started, synced in time, and removed when flushed.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>

#include "region/services.h"

namespace hblite::region {

// Thread-safe.
class LogKeeper {
 public:
  LogKeeper(Services& services, std::uint64_t segment_number);

  // Once the manifest lists no other segment.
  void StartOver(wal::Segment segment);

  // For a write that was logged without a sync.
  void SyncSoon();

  // Starts a new segment if the current one has at least that many bytes.
  void RollIfOver(std::uint64_t bytes);

  // Removes the full segments that hold nothing from `sequence` on. While there are subscriptions
  // they become old logs instead, which recovery no longer replays.
  void DropBefore(std::uint64_t sequence);

  // Once everything is flushed and no write can follow.
  void DropAll();

  [[nodiscard]] bool has_full_segments() const { return services_.full_log_bytes > 0; }

  // If there are too many segments: the sequence up to which flushing would free the oldest.
  [[nodiscard]] std::optional<std::uint64_t> Overdue() const;

 private:
  void SyncAfter(std::chrono::milliseconds delay);

  Services& services_;
  std::atomic<bool> sync_scheduled_ = false;
  std::mutex roll_mutex_;
  std::uint64_t current_;  // Guarded by `roll_mutex_`.
  std::mutex drop_mutex_;
  mutable std::mutex mutex_;  // Guards `full_`, and is never held over I/O.
  std::deque<manifest::OldLog> full_;
};

}  // namespace hblite::region
