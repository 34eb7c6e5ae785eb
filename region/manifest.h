// region/manifest.h: the one file that says what a store consists of.
//
// A line of text with the format version, then records (wal/record.h): a checkpoint that holds
// everything, then edits. A file or log exists once an edit that lists it is synced, and not
// before. When the edits outgrow the checkpoint, a new manifest is written beside it and renamed
// over it.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "io/folder.h"
#include "region/manifest_records.h"
#include "wal/record.h"

namespace hblite::region {

// The sum of all edits.
struct ManifestState {
  // Returns the files that no store refers to any more.
  std::vector<std::uint64_t> Apply(const ManifestEdit& edit);

  std::map<std::string, NamespaceDescriptor> namespaces;
  std::map<std::uint64_t, TableRecord> tables;
  std::map<std::uint64_t, RegionRecord> regions;
  std::map<std::uint64_t, int> files;  // How many stores refer to each.
  std::set<std::uint64_t> logs;
  HighWater high_water;
};

class Manifest {
 public:
  // Reads the folder's manifest, or writes the first if the folder is empty. Otherwise throws
  // kNotAStore, kNewerFormat or kCorruption.
  explicit Manifest(io::Folder folder);

  // Only while no other thread appends.
  [[nodiscard]] const ManifestState& state() const { return state_; }

  // Thread-safe, and durable on return. After a failure the edit may or may not count, so every
  // later one throws. The first edit after reading a manifest goes into a new one, because what
  // was read may have come from the page cache and never reached the disk.
  // Returns the files that it made obsolete.
  std::vector<std::uint64_t> Append(const ManifestEdit& edit);

  // Lets go of the file. Later edits throw.
  void Close();

 private:
  void Load(const std::string& path, std::string_view bytes);
  void WriteCheckpoint();
  void WriteRecord(const ManifestEdit& edit);

  const io::Folder folder_;
  std::mutex mutex_;
  ManifestState state_;
  std::unique_ptr<WritableFile> file_;
  wal::Position end_;  // Its file number is the generation, which counts checkpoints.
  std::uint64_t synced_offset_ = 0;
  std::uint64_t checkpoint_bytes_ = 0;
  std::optional<Error> failure_;
};

}  // namespace hblite::region
