// storage/store_file.h: an immutable, sorted file of one family's cells.
//
// The file is an SST whose entries are numbered by partition and place:
//
//   partition 0:  | block 0 | block 1 | ... | block 127 | bloom | index |
//   partition 1:  | block 0 | ...                       | bloom | index |
//   at the end:   | top index |
//
// An index is itself a block, with one cell for each data block of its partition: that block's last
// key. The top index likewise has the last key of each partition. Only the top index stays in
// memory; the rest comes and goes through the block cache.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>

#include "storage/block.h"
#include "storage/file_info.h"
#include "storage/file_pool.h"

namespace hblite::storage {

inline constexpr std::uint32_t kBlocksPerPartition = 128;
inline constexpr std::uint32_t kBloomPlace = 254;
inline constexpr std::uint32_t kIndexPlace = 255;
inline constexpr std::uint32_t kTopIndexEntry = 0xFFFFFFFF;

constexpr std::uint32_t EntryAt(std::uint32_t partition, std::uint32_t place) {
  return partition << 8 | place;
}

// Thread-safe. There is one for each file, however many stores share it.
class StoreFile {
 public:
  StoreFile(FilePool& pool, FileInfo info);
  ~StoreFile();

  [[nodiscard]] const FileInfo& info() const { return info_; }

  [[nodiscard]] const Block& TopIndex() const;

  // From the cache if it is there. If not, `keep` says whether to put it there.
  [[nodiscard]] SharedBytes Read(std::uint32_t entry, bool keep) const;

 private:
  FilePool& pool_;
  const FileInfo info_;

  mutable std::mutex top_index_mutex_;
  mutable std::atomic<bool> has_top_index_ = false;
  mutable SharedBytes top_index_bytes_;
  mutable Block top_index_;
};

}  // namespace hblite::storage
