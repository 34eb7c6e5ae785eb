#include "region/log_keeper.h"

#include <limits>
#include <utility>
#include <vector>

#include "model/on_exit.h"

namespace hblite::region {

LogKeeper::LogKeeper(Services& services, std::uint64_t segment_number)
    : services_(services), current_(segment_number) {}

void LogKeeper::StartOver(wal::Segment segment) {
  const std::scoped_lock locks(roll_mutex_, drop_mutex_);
  current_ = segment.number;
  services_.full_log_bytes = 0;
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
  std::vector<std::uint64_t> numbers;
  std::unique_lock lock(mutex_);
  for (const Segment& segment : full_) {
    if (segment.last_sequence >= sequence) break;
    numbers.push_back(segment.number);
  }
  lock.unlock();
  if (numbers.empty()) return;
  services_.Record({.dropped_logs = numbers});
  for (const std::uint64_t number : numbers) services_.folder.Discard(io::LogName(number));
  lock.lock();
  for (std::size_t i = 0; i < numbers.size(); ++i, full_.pop_front()) {
    services_.full_log_bytes -= full_.front().bytes;
  }
}

void LogKeeper::DropAll() {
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
