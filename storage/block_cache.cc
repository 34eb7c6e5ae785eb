#include "storage/block_cache.h"

#include <tsl/robin_map.h>

#include <algorithm>
#include <bit>
#include <deque>
#include <mutex>
#include <vector>

namespace hblite::storage {
namespace {

constexpr std::size_t kMinShardBytes = 16 << 20;
constexpr std::size_t kMaxShards = 16;

struct KeyHash {
  std::uint64_t operator()(BlockCache::Key key) const {
    const std::uint64_t mixed = (key.file_number << 32 ^ key.entry) * 0x9E3779B97F4A7C15;
    return mixed ^ mixed >> 32;
  }
};

std::size_t ChargeOf(const SharedBytes& bytes) {
  constexpr std::size_t kBookkeepingBytes = 160;
  return bytes.view().size() + kBookkeepingBytes;
}

}  // namespace

struct alignas(64) BlockCache::Shard {
  struct Entry {
    SharedBytes bytes;
    bool read_again = false;
  };

  void EvictOrSpareOldest() {
    const Key key = queue.front();
    queue.pop_front();
    auto entry = entries.find(key);
    if (std::exchange(entry.value().read_again, false)) {
      queue.push_back(key);
    } else {
      bytes -= ChargeOf(entry->second.bytes);
      entries.erase(entry);
    }
  }

  // Whether the key was refused recently. If not, it is now.
  bool WasTurnedAway(Key key) {
    if (turned_away.empty()) turned_away.resize(entries.size() / 4 + 16);
    const std::uint64_t hash = KeyHash()(key);
    const auto mark = static_cast<std::uint32_t>(hash >> 24);
    return std::exchange(turned_away[hash % turned_away.size()], mark) == mark;
  }

  std::mutex mutex;
  std::vector<std::uint32_t> turned_away;
  tsl::robin_map<Key, Entry, KeyHash> entries;
  std::deque<Key> queue;
  std::size_t bytes = 0;
};

BlockCache::BlockCache(std::size_t capacity_bytes)
    : shard_count_(
          std::bit_floor(std::clamp<std::size_t>(capacity_bytes / kMinShardBytes, 1, kMaxShards))),
      shard_capacity_bytes_(capacity_bytes / shard_count_),
      shards_(std::make_unique<Shard[]>(shard_count_)) {}

BlockCache::~BlockCache() = default;

BlockCache::Shard& BlockCache::ShardOf(Key key) const {
  return shards_[KeyHash()(key) >> 56 & (shard_count_ - 1)];
}

SharedBytes BlockCache::Find(Key key) {
  Shard& shard = ShardOf(key);
  const std::lock_guard lock(shard.mutex);
  auto entry = shard.entries.find(key);
  if (entry == shard.entries.end()) return {};
  if (!entry->second.read_again) entry.value().read_again = true;
  return entry->second.bytes;
}

void BlockCache::Insert(Key key, const SharedBytes& bytes) {
  const std::size_t charge = ChargeOf(bytes);
  if (charge > shard_capacity_bytes_ / 2) return;
  Shard& shard = ShardOf(key);
  const std::lock_guard lock(shard.mutex);
  if (shard.bytes + charge > shard_capacity_bytes_ && !shard.WasTurnedAway(key)) return;
  if (shard.entries.contains(key)) return;
  while (shard.bytes + charge > shard_capacity_bytes_) shard.EvictOrSpareOldest();
  shard.entries.emplace(key, Shard::Entry{bytes});
  shard.queue.push_back(key);
  shard.bytes += charge;
}

std::size_t BlockCache::bytes() const {
  std::size_t total = 0;
  for (std::size_t i = 0; i < shard_count_; ++i) {
    const std::lock_guard lock(shards_[i].mutex);
    total += shards_[i].bytes;
  }
  return total;
}

}  // namespace hblite::storage
