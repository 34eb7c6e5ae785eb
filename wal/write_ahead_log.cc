#include "wal/write_ahead_log.h"

#include <fmt/core.h>

#include <limits>
#include <utility>

namespace hblite::wal {

// The right to sync. Unlike a mutex, it lets a waiter leave when another's sync has covered it.
class WriteAheadLog::SyncTurn {
 public:
  SyncTurn(WriteAheadLog& log, std::uint64_t sequence) : log_(log) {
    std::unique_lock lock(log_.mutex_);
    log_.turn_ended_.wait(lock,
                          [&] { return !log_.syncing_ || log_.synced_sequence_ >= sequence; });
    held_ = log_.synced_sequence_ < sequence;
    if (held_) log_.syncing_ = true;
  }
  SyncTurn(const SyncTurn&) = delete;
  SyncTurn& operator=(const SyncTurn&) = delete;

  ~SyncTurn() {
    if (!held_) return;
    {
      const std::lock_guard lock(log_.mutex_);
      log_.syncing_ = false;
    }
    log_.turn_ended_.notify_all();
  }

  [[nodiscard]] bool held() const { return held_; }

 private:
  WriteAheadLog& log_;
  bool held_;
};

WriteAheadLog::WriteAheadLog(std::uint64_t last_sequence, std::uint64_t padding_bytes)
    : padding_bytes_(padding_bytes),
      last_sequence_(last_sequence),
      written_sequence_(last_sequence),
      synced_sequence_(last_sequence) {}

void WriteAheadLog::Start(Segment segment) {
  const SyncTurn turn(*this, std::numeric_limits<std::uint64_t>::max());
  const std::lock_guard write_lock(write_mutex_);
  const std::lock_guard lock(mutex_);
  if (failure_ && failure_->code() != ErrorCode::kNoSpace) return;
  buffer_.Clear();
  writing_.Clear();
  SwitchTo(segment.number);
  segment_ = std::move(segment.file);
  written_sequence_ = synced_sequence_ = last_sequence_.load();
  failure_.reset();
  failed_ = false;
}

// Needs all three locks, and an empty buffer.
void WriteAheadLog::SwitchTo(std::uint64_t segment_number) {
  end_ = {segment_number, 0};
  synced_offset_ = 0;
  padded_end_ = 0;
  buffered_bytes_ = 0;
  segment_bytes_ = 0;
}

void WriteAheadLog::FailOnError(const auto& file_operation) {
  ThrowIfFailed();
  try {
    file_operation();
  } catch (const Error& error) {
    Fail(error);
    throw;
  }
}

std::uint64_t WriteAheadLog::Append(const PayloadWriter& payload) {
  ThrowIfFailed();
  const std::lock_guard lock(mutex_);
  const std::uint64_t sequence = last_sequence_ + 1;
  if (payload) {
    Encode(sequence, payload);
    ++counters_.records;
  }
  last_sequence_.store(sequence, std::memory_order_release);
  return sequence;
}

// Needs `mutex_`.
void WriteAheadLog::Encode(std::uint64_t sequence, const PayloadWriter& payload) {
  const std::uint64_t start = end_.offset;
  EncodeRecord(sequence, synced_offset_, payload, end_, buffer_);
  counters_.bytes += end_.offset - start;
  buffered_bytes_.store(buffer_.size(), std::memory_order_relaxed);
  segment_bytes_.store(end_.offset, std::memory_order_relaxed);
}

void WriteAheadLog::Write(std::uint64_t sequence) {
  if (written_sequence_ >= sequence) return;
  const std::lock_guard write_lock(write_mutex_);
  if (written_sequence_ < sequence) WriteBuffer();
}

// Needs `write_mutex_`. Appends go on meanwhile, into the other buffer.
WriteAheadLog::Mark WriteAheadLog::WriteBuffer() {
  std::unique_lock lock(mutex_);
  const Mark mark{last_sequence_, end_.offset};
  writing_.Clear();
  std::swap(buffer_, writing_);
  buffered_bytes_.store(0, std::memory_order_relaxed);
  lock.unlock();
  FailOnError([&] {
    if (writing_.size() > 0) segment_->Append(writing_.view());
  });
  writing_.Clear();
  written_sequence_.store(mark.sequence, std::memory_order_release);
  return mark;
}

Position WriteAheadLog::WriteAll() {
  const std::lock_guard write_lock(write_mutex_);
  const std::uint64_t end = WriteBuffer().offset;
  const std::lock_guard lock(mutex_);
  return {end_.file_number, end};
}

// Needs the turn to sync and `write_mutex_`. Zeros double what is written, so beside large syncs
// they would cost more than they save.
std::uint64_t WriteAheadLog::Pad(std::uint64_t end) {
  constexpr int kSyncsBeforePadding = 16;
  const std::uint64_t bytes = end - synced_offset_;
  if (bytes == 0) return 0;
  small_syncs_ = bytes <= padding_bytes_ / 8 ? std::min(small_syncs_ + 1, kSyncsBeforePadding) : 0;
  if (small_syncs_ < kSyncsBeforePadding || end + bytes <= padded_end_) return 0;
  const std::uint64_t filled = segment_->Prepare(end + padding_bytes_);
  padded_end_ = std::max<std::uint64_t>(padded_end_, end) + filled;
  return filled;
}

void WriteAheadLog::Sync(std::uint64_t sequence) {
  if (synced_sequence_ >= sequence) return;
  const SyncTurn turn(*this, sequence);
  if (!turn.held()) return;
  std::unique_lock write_lock(write_mutex_);
  const Mark mark = WriteBuffer();
  const std::uint64_t padded = Pad(mark.offset);
  write_lock.unlock();
  const bool needed = mark.offset > synced_offset_;  // Not if only unlogged writes came since.
  if (needed) FailOnError([&] { segment_->Sync(); });
  const std::lock_guard lock(mutex_);
  counters_.bytes += padded;
  counters_.syncs += needed ? 1 : 0;
  synced_offset_ = mark.offset;
  synced_sequence_ = mark.sequence;
}

WriteAheadLog::Mark WriteAheadLog::Roll(Segment segment) {
  Sync(last_sequence_);  // The bulk of the work, done without holding up writers.
  const SyncTurn turn(*this, std::numeric_limits<std::uint64_t>::max());
  // Nothing may reach the new segment before the old one is whole on disk, or a crash could leave
  // a gap in the history. Appends need not wait, as they only fill the buffer.
  const std::lock_guard write_lock(write_mutex_);
  std::unique_lock lock(mutex_);
  Encode(last_sequence_, {});
  const Mark end{last_sequence_, file_bytes()};
  std::swap(buffer_, writing_);
  SwitchTo(segment.number);
  lock.unlock();
  FailOnError([&] {
    segment_->Append(writing_.view());
    segment_->Sync();
  });
  writing_.Clear();
  segment_ = std::move(segment.file);
  lock.lock();
  ++counters_.syncs;
  ++counters_.rolls;
  written_sequence_ = end.sequence;
  synced_sequence_ = end.sequence;
  return end;
}

void WriteAheadLog::Fail(const Error& cause) {
  const std::lock_guard lock(mutex_);
  if (failure_ && failure_->code() != ErrorCode::kNoSpace) return;
  const char* until =
      cause.code() == ErrorCode::kNoSpace ? "the disk has room" : "it is opened again";
  failure_.emplace(cause.code(),
                   fmt::format("The store is read-only until {}, because of an earlier failure: {}",
                               until, cause.what()));
  failed_ = true;
}

void WriteAheadLog::Close() {
  const SyncTurn turn(*this, std::numeric_limits<std::uint64_t>::max());
  const std::lock_guard write_lock(write_mutex_);
  Fail(Error(ErrorCode::kClosed, "the connection was closed"));
  segment_.reset();
}

void WriteAheadLog::ThrowIfFailed() const {
  if (!failed_) return;
  const std::lock_guard lock(mutex_);
  if (failure_) throw Error(failure_->code(), failure_->what());  // Shares no text with it.
}

bool WriteAheadLog::waits_for_room() const {
  const std::lock_guard lock(mutex_);
  return failure_ && failure_->code() == ErrorCode::kNoSpace;
}

WriteAheadLog::Counters WriteAheadLog::counters() const {
  const std::lock_guard lock(mutex_);
  return counters_;
}

}  // namespace hblite::wal
