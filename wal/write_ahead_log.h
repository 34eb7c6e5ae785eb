// wal/write_ahead_log.h: the one log of a store, which also numbers its writes.
//
// A record passes three marks: appended to a buffer, written to the segment, synced. Whoever needs
// a mark moves it for every record appended so far, and those who need it meanwhile wait and share
// the next move. That is group commit.
//
// Syncing a file that has grown also costs a commit of the file system's journal. So while syncs
// are small and many, the segment is filled with zeros ahead of them.
//
// A failed write or sync is never retried: the kernel may have dropped the pages and would report
// success. The log stops, and every change throws. If the cause was a full disk, it can start over
// in a new segment, once its records are safe elsewhere (region/resumer.h).
#pragma once

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>

#include "hblite/error.h"
#include "hblite/file_system.h"
#include "wal/record.h"

namespace hblite::wal {

// An empty file that the manifest lists.
struct Segment {
  std::uint64_t number;
  std::unique_ptr<WritableFile> file;
};

// Thread-safe. Locks: the turn to sync, then `write_mutex_`, then `mutex_`.
class WriteAheadLog {
 public:
  struct Mark {
    std::uint64_t sequence;
    std::uint64_t offset;
  };
  struct Counters {
    std::uint64_t records = 0;
    std::uint64_t bytes = 0;
    std::uint64_t syncs = 0;
    std::uint64_t rolls = 0;
  };

  // `padding_bytes` is how far ahead it may fill. Start or Fail must follow.
  WriteAheadLog(std::uint64_t last_sequence, std::uint64_t padding_bytes);

  // Takes every record so far as synced, and goes on in `segment`. Ends a wait for room.
  void Start(Segment segment);

  // Gives the next sequence number, and buffers the payload under it unless that is null.
  std::uint64_t Append(const PayloadWriter& payload);

  // Return once every record up to `sequence` survives the process, or a power cut.
  void Write(std::uint64_t sequence);
  void Sync(std::uint64_t sequence);

  // Writes the buffer if it has grown large, as it does when no writer waits for the log.
  void BoundBuffer() {
    if (buffered_bytes_ > 256 << 10) Write(last_sequence_);
  }

  // Writes every record so far, and returns where they end.
  Position WriteAll();

  // Seals and syncs the segment, and goes on in an empty one. Returns the old one's last sequence
  // and its size.
  Mark Roll(Segment segment);

  // Stops changes, for a cause found elsewhere: for good, unless that is kNoSpace.
  void Fail(const Error& cause);
  void ThrowIfFailed() const;
  [[nodiscard]] bool failed() const { return failed_; }
  [[nodiscard]] bool waits_for_room() const;

  // Lets go of the segment without a sync. Later changes throw.
  void Close();

  [[nodiscard]] std::uint64_t last_sequence() const { return last_sequence_; }
  [[nodiscard]] std::uint64_t segment_bytes() const { return segment_bytes_; }
  [[nodiscard]] std::uint64_t file_bytes() const {
    return std::max<std::uint64_t>(segment_bytes_, padded_end_);
  }
  [[nodiscard]] Counters counters() const;

 private:
  class SyncTurn;

  void Encode(std::uint64_t sequence, const PayloadWriter& payload);
  void SwitchTo(std::uint64_t segment_number);
  Mark WriteBuffer();
  std::uint64_t Pad(std::uint64_t end);
  void FailOnError(const auto& file_operation);

  const std::uint64_t padding_bytes_;
  std::mutex write_mutex_;
  std::unique_ptr<WritableFile> segment_;  // Replaced under the turn to sync and `write_mutex_`.
  Encoder writing_;                        // Guarded by `write_mutex_`, like the next two.
  int small_syncs_ = 0;
  std::atomic<std::uint64_t> padded_end_ = 0;

  mutable std::mutex mutex_;  // Guards the rest; the atomics may be read without it.
  std::condition_variable turn_ended_;
  bool syncing_ = false;
  Encoder buffer_;
  Position end_;
  std::uint64_t synced_offset_ = 0;
  Counters counters_;
  std::optional<Error> failure_;
  std::atomic<bool> failed_ = false;
  std::atomic<std::uint64_t> last_sequence_;
  std::atomic<std::uint64_t> written_sequence_;
  std::atomic<std::uint64_t> synced_sequence_;
  std::atomic<std::uint64_t> buffered_bytes_ = 0;
  std::atomic<std::uint64_t> segment_bytes_ = 0;
};

}  // namespace hblite::wal
