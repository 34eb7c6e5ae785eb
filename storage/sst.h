// storage/sst.h: all that RocksDB does for us. It keeps numbered entries in a file, compresses
// them, checksums them and finds them again. It sees one open file of ours, and no file system.
//
// RocksDB holds an SST's index of entries in memory, both to write it and to read it. To keep that
// small, a very long file is several SSTs, laid end to end.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>

#include "hblite/schema.h"
#include "io/folder.h"
#include "storage/file_info.h"

namespace hblite::storage {

inline constexpr std::uint32_t kMaxEntriesPerSst = 1 << 16;

// Of the 4 KiB before `end`.
std::uint64_t HashOfFooter(const ReadableFile& file, std::uint64_t end);

// Slow to make, so all files share one.
class SstOptions {
 public:
  SstOptions();
  ~SstOptions();

 private:
  friend class SstWriter;
  friend class SstReader;
  struct State;
  std::unique_ptr<State> state_;
};

class SstWriter {
 public:
  // Creates the file that `info` names, and fills in how its SSTs end.
  SstWriter(const SstOptions& options, const io::Folder& folder, FileInfo& info,
            Compression compression);
  ~SstWriter();

  // Entry numbers must ascend.
  void Add(std::uint32_t entry, std::string_view bytes);

  // The size of the file so far, which may lack the last entry.
  [[nodiscard]] std::uint64_t bytes() const;

  // Syncs the file, which must have an entry.
  void Finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// One SST of a file. Thread-safe. Damage throws kCorruption naming the file.
class SstReader {
 public:
  SstReader(const SstOptions& options, const io::Folder& folder, const FileInfo& info,
            std::size_t sst);
  ~SstReader();

  // The bytes last only for the call of `take`.
  void Read(std::uint32_t entry, const std::function<void(std::string_view)>& take) const;

  // An estimate.
  [[nodiscard]] std::size_t memory_bytes() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace hblite::storage
