// storage/block_cache.h: recently read entries of store files, within a fixed size.
//
// Entries leave in the order that they came, but one that was read again since its last turn goes
// round once more, so a hit only sets a flag. Once the cache is full, an entry gets in only when it
// is offered twice in a short time. So a long scan does not push out the hot blocks, and reads that
// will not repeat cost no eviction.
#pragma once

#include <cstdint>
#include <memory>

#include "storage/shared_bytes.h"

namespace hblite::storage {

// Thread-safe.
class BlockCache {
 public:
  struct Key {
    std::uint64_t file_number;
    std::uint32_t entry;

    bool operator==(const Key&) const = default;
  };

  explicit BlockCache(std::size_t capacity_bytes);
  ~BlockCache();

  // Null if absent.
  SharedBytes Find(Key key);
  void Insert(Key key, const SharedBytes& bytes);

  [[nodiscard]] std::size_t bytes() const;

 private:
  struct Shard;

  [[nodiscard]] Shard& ShardOf(Key key) const;

  std::size_t shard_count_;  // A power of two.
  std::size_t shard_capacity_bytes_;
  std::unique_ptr<Shard[]> shards_;
};

}  // namespace hblite::storage
