#include "region/log_keeper.h"

#include <limits>
#include <utility>
#include <vector>

namespace hblite::region {

LogKeeper::LogKeeper(Services& services, std::uint64_t segment_number)
    : services_(services), current_(segment_number) {}

void LogKeeper::SyncSoon() {
  if (sync_scheduled_ || sync_scheduled_.exchange(true)) return;
  services_.tasks.Schedule("sync of the log", services_.settings.sync_interval, [this] {
    sync_scheduled_ = false;
    services_.log->Sync(services_.log->last_sequence());
  });
}

void LogKeeper::RollIfOver(std::uint64_t bytes) {
  if (services_.log->segment_bytes() < bytes) return;
  const std::lock_guard roll_lock(roll_mutex_);
  if (services_.log->segment_bytes() < bytes) return;
  services_.log->ThrowIfFailed();

  // The manifest lists the segment before it holds anything, so that losing it cannot go unseen.
  const std::uint64_t number = services_.NewNumber();
  std::unique_ptr<WritableFile> segment = services_.folder.CreateDurably(io::LogName(number));
  services_.Record({.logs = {number}});
  const wal::WriteAheadLog::Mark end = services_.log->Roll(number, std::move(segment));
  services_.full_log_bytes += end.offset;
  const std::lock_guard lock(mutex_);
  full_.push_back({std::exchange(current_, number), end.sequence, end.offset});
}

void LogKeeper::DropBefore(std::uint64_t sequence) {
  // Held to the end: if two threads dropped at once, a crash could leave a gap between segments.
  const std::lock_guard drop_lock(drop_mutex_);
  std::vector<std::uint64_t> numbers;
  std::uint64_t bytes = 0;
  {
    const std::lock_guard lock(mutex_);
    for (; !full_.empty() && full_.front().last_sequence < sequence; full_.pop_front()) {
      numbers.push_back(full_.front().number);
      bytes += full_.front().bytes;
    }
  }
  if (numbers.empty()) return;
  services_.Record({.dropped_logs = numbers});
  for (const std::uint64_t number : numbers) services_.folder.Discard(io::LogName(number));
  services_.full_log_bytes -= bytes;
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
