// storage/store_file.h: an immutable, sorted file of one family's cells.
//
// The file is an SST whose entries are numbered by partition and place:
//
//   partition 0:  | block 0 | block 1 | ... | up to block 127 | bloom | index |
//   partition 1:  | block 0 | ...                             | bloom | index |
//   at the end:   | top index |
//
// An index is itself a block, with one cell for each data block of its partition: that block's last
// key. The top index likewise has the last key of each partition, whose value is the number of
// blocks before that partition. Only the top index stays in memory; the rest comes and goes through
// the block cache.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "storage/block.h"
#include "storage/bloom.h"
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

// Thread-safe. There is one for each file, however many stores share it. No pin may outlive it.
class StoreFile {
 public:
  using Pin = BlockCache::Pin;

  StoreFile(FilePool& pool, FileInfo info);
  ~StoreFile();

  [[nodiscard]] const FileInfo& info() const { return info_; }
  [[nodiscard]] FilePool::Counters& counters() const { return pool_.counters(); }

  [[nodiscard]] const Block& TopIndex() const {
    if (!has_top_index_.load(std::memory_order_acquire)) ReadTopIndex();
    return top_index_;
  }

  // The partition is one of the top index.
  [[nodiscard]] bool BloomMayHave(std::uint32_t partition, std::uint64_t key) const {
    Pin pin;
    FindOrRead(partition, kBloomPlace, pin);
    return BloomMayContain(pin.bytes(), key);
  }
  void PinIndex(std::uint32_t partition, Pin& pin) const {
    FindOrRead(partition, kIndexPlace, pin);
  }

  // How much of a block a search is likely to read, which can so be asked for all at once.
  [[nodiscard]] std::size_t search_bytes() const {
    return search_bytes_.load(std::memory_order_relaxed);
  }

  // From the disk. It is offered to the cache if it has a slot.
  [[nodiscard]] Pin Read(std::uint32_t entry, BlockCache::Slot* slot) const;

 private:
  void ReadTopIndex() const;
  [[gnu::always_inline]] void FindOrRead(std::uint32_t partition, std::uint32_t place,
                                         Pin& pin) const {
    BlockCache::Slot& slot = slots_[std::size_t{partition} * 2 + (place - kBloomPlace)];
    if (!BlockCache::Find(slot, pin)) pin = Read(EntryAt(partition, place), &slot);
  }
  [[nodiscard]] std::size_t HeldBytes() const;

  FilePool& pool_;
  const FileInfo info_;

  mutable std::atomic<std::size_t> search_bytes_ = 0;
  mutable std::mutex top_index_mutex_;
  mutable std::atomic<bool> has_top_index_ = false;
  mutable Pin top_index_bytes_;
  mutable Block top_index_;
  mutable std::vector<BlockCache::Slot> slots_;  // For the bloom and the index of each partition.
};

}  // namespace hblite::storage
