#include "region/log_keeper.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "model/on_exit.h"

namespace hblite::region {

LogKeeper::LogKeeper(Services& services, std::uint64_t segment_number)
    : services_(services), current_(segment_number) {}

void LogKeeper::StartOver(wal::Segment segment) {
  const std::scoped_lock locks(roll_mutex_, drop_mutex_);
  current_ = segment.number;
  if (const std::lock_guard lock(mutex_); !full_.empty()) full_.clear();
  services_.log->Start(std::move(segment));
}

void LogKeeper::SyncSoon() {
  if (!sync_scheduled_) SyncAfter(services_.settings.sync_interval);
}

// On a full disk it keeps trying, as these writes have returned and no other may follow them.
void LogKeeper::SyncAfter(std::chrono::milliseconds delay) {
  if (sync_scheduled_.exchange(true)) return;
  services_.tasks.Schedule("sync of the log", delay, [this] {
    sync_scheduled_ = false;
    wal::WriteAheadLog& log = *services_.log;
    const OnExit again([&] {
      if (log.waits_for_room()) SyncAfter(std::chrono::seconds(1));
    });
    services_.Resume();
    if (!log.waits_for_room()) log.Sync(log.last_sequence());
  });
}

void LogKeeper::RollIfOver(std::uint64_t bytes) {
  if (services_.log->segment_bytes() < bytes) return;
  const std::lock_guard roll_lock(roll_mutex_);
  if (services_.log->segment_bytes() < bytes) return;
  services_.log->ThrowIfFailed();

  // The manifest lists the segment before it holds anything, so that losing it cannot go unseen.
  const std::uint64_t number = services_.NewNumber();
  std::unique_ptr<WritableFile> file;
  try {
    file = services_.folder.CreateDurably(io::LogName(number));
    services_.Record({.logs = {number}});
  } catch (const Error&) {
    if (!services_.log->failed()) services_.folder.Discard(io::LogName(number));  // No doubt.
    throw;
  }
  const wal::WriteAheadLog::Mark end = services_.log->Roll({number, std::move(file)});
  services_.full_log_bytes += end.offset;
  const std::lock_guard lock(mutex_);
  full_.push_back({std::exchange(current_, number), end.sequence, end.offset});
}

void LogKeeper::DropBefore(std::uint64_t sequence) {
  // Held to the end: if two threads dropped at once, a crash could leave a gap between segments.
  const std::lock_guard drop_lock(drop_mutex_);
  manifest::Edit edit;
  std::unique_lock lock(mutex_);
  for (const manifest::OldLog& segment : full_) {
    if (segment.last_sequence >= sequence) break;
    edit.dropped_logs.push_back(segment.number);
    if (segment.bytes > 0) edit.old_logs.push_back(segment);
  }
  lock.unlock();
  if (edit.dropped_logs.empty()) return;
  // A subscription that starts after this has no need of what was flushed before.
  if (!services_.HasSubscriptions()) edit.old_logs.clear();
  services_.Record(edit);
  for (const std::uint64_t number : edit.dropped_logs) {
    const bool is_kept = std::ranges::count(edit.old_logs, number, &manifest::OldLog::number) > 0;
    if (!is_kept) services_.folder.Discard(io::LogName(number));
    const std::lock_guard pop_lock(mutex_);
    services_.full_log_bytes -= full_.front().bytes;
    full_.pop_front();
  }
  if (edit.old_logs.empty()) return;
  services_.MeasureDisk();
  services_.follower->DropOldLogs();
}

void LogKeeper::DropAll() {
  if (services_.HasSubscriptions()) RollIfOver(1);  // An old log ends in a seal.
  {
    const std::scoped_lock locks(roll_mutex_, mutex_);
    full_.push_back({current_, 0, 0});
  }
  DropBefore(std::numeric_limits<std::uint64_t>::max());
}

std::optional<std::uint64_t> LogKeeper::Overdue() const {
  const std::lock_guard lock(mutex_);
  if (full_.size() <= services_.settings.max_segments) return std::nullopt;
  return full_.front().last_sequence;
}

}  // namespace hblite::region
