// manifest/manifest.h: the one file that says what a store consists of.
//
// A line of text with the format version, then records (wal/record.h): a checkpoint that holds
// everything, then edits. A file or log exists once an edit that lists it is synced, and not
// before. When the edits outgrow the checkpoint, a new manifest is written beside it and renamed
// over it.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "io/folder.h"
#include "manifest/state.h"
#include "wal/record.h"

namespace hblite::manifest {

// Formats 1 and 2 lack some fields and flags, and read as they are.
inline constexpr std::uint64_t kFormatVersion = 3;

std::string ManifestHeader(std::uint64_t version, std::uint64_t generation);

// One thread at a time may change it.
class Manifest {
 public:
  // Reads the folder's manifest, or writes the first if the folder is empty. Otherwise throws
  // kNotAStore, kNewerFormat or kCorruption.
  explicit Manifest(io::Folder folder);

  // Writes `state` as the manifest of a folder that has none.
  Manifest(io::Folder folder, State state);

  // Only while no other thread appends.
  [[nodiscard]] const State& state() const { return state_; }

  // These may be asked beside an append.
  [[nodiscard]] std::uint64_t ListedBytes(std::uint64_t file_number) const;
  [[nodiscard]] std::uint64_t largest_store_bytes() const { return largest_store_bytes_; }
  [[nodiscard]] std::uint64_t old_log_bytes() const { return old_log_bytes_; }
  [[nodiscard]] std::uint64_t bytes() const { return bytes_; }
  [[nodiscard]] std::uint64_t bytes_written() const { return bytes_written_; }

  // Durable on return. The first edit after a failure, or after reading a manifest, goes into a new
  // one, because what the old one shows may lie in the page cache and never reach the disk.
  // Returns the files that it made obsolete.
  std::vector<std::uint64_t> Append(const Edit& edit);

  // An edit failed so late that a crash may yet show it, though `state` does not. The next edit
  // that succeeds ends that.
  [[nodiscard]] bool in_doubt() const { return in_doubt_; }

  // Whether an edit has succeeded since it was read, so that all of `state` is surely on the disk.
  [[nodiscard]] bool has_saved() const { return has_saved_; }

  // The files that the last edit read made obsolete. If it was never synced, a power cut will bring
  // back the need for them.
  [[nodiscard]] const std::vector<std::uint64_t>& last_obsolete() const { return last_obsolete_; }

  // Lets go of the file. Later edits throw.
  void Close();

 private:
  void Load(const std::string& path, std::string_view bytes);
  void WriteCheckpoint(const State& state);
  void WriteRecord(const Edit& edit);
  void SyncAndSeal();
  void WriteFrame(const wal::PayloadWriter& payload);

  const io::Folder folder_;
  mutable std::mutex state_mutex_;  // Never held over I/O.
  State state_;
  std::unique_ptr<WritableFile> file_;
  wal::Position end_;  // Its file number is the generation, which counts checkpoints.
  std::uint64_t synced_offset_ = 0;
  std::uint64_t checkpoint_bytes_ = 0;
  std::vector<std::uint64_t> last_obsolete_;
  bool in_doubt_ = false;
  bool has_saved_ = false;
  bool closed_ = false;
  std::atomic<std::uint64_t> largest_store_bytes_ = 0;
  std::atomic<std::uint64_t> old_log_bytes_ = 0;
  std::atomic<std::uint64_t> bytes_ = 0;
  std::atomic<std::uint64_t> bytes_written_ = 0;
};

}  // namespace hblite::manifest
