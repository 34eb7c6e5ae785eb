// storage/block_cache.h: recently read entries of store files, in the pages that the pool can
// spare.
//
// There is no table of keys. Whoever may want an entry keeps a slot for it, which points at the
// entry while it is cached. A file has a slot for each index and bloom; a cached index carries the
// slots of its blocks. So a hit is one atomic addition, and takes no lock.
//
//   file: | slot | slot | ... |
//            └─► index: | header | bytes | slot | slot | ... |
//                                           └─► block: | header | bytes |
//
// Entries lie end to end. To make room a hand goes round the pages and evicts what it meets, but
// spares what has been read since its last round. Once the cache is full, an entry gets in only
// when it is offered twice in a short time. So a long scan does not push out the hot blocks, and
// reads that will not repeat cost no eviction.
#pragma once

#include <atomic>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "io/page_pool.h"

namespace hblite::storage {

// Thread-safe.
class BlockCache {
 public:
  // The entry's address above, and the number of its readers below.
  using Slot = std::atomic<std::uint64_t>;

  // Bytes that last as long as this does: an entry that it keeps in the cache, or its own copy.
  class Pin {
   public:
    Pin() = default;
    explicit Pin(std::string_view bytes_to_copy);

    explicit operator bool() const { return bytes_.data() != nullptr; }
    [[nodiscard]] std::string_view bytes() const { return bytes_; }

    // Null if this is a copy: the blocks of an index are cached only while that is.
    [[nodiscard]] Slot* child(std::size_t place) const {
      return slot_ ? ChildrenAfter(bytes_) + place : nullptr;
    }

   private:
    friend class BlockCache;
    struct Unpin {
      void operator()(Slot* slot) const { slot->fetch_sub(1, std::memory_order_release); }
    };

    std::string_view bytes_;
    std::unique_ptr<Slot, Unpin> slot_;
    std::unique_ptr<char[]> copy_;
  };

  explicit BlockCache(io::PagePool& pool);
  ~BlockCache();

  // False, leaving `pin` alone, if the slot is empty.
  [[gnu::always_inline]] static bool Find(Slot& slot, Pin& pin) {
    Entry* entry = EntryIn(slot.fetch_add(1, std::memory_order_acquire));
    if (entry == nullptr) {
      Pin::Unpin()(&slot);
      return false;
    }
    if (!entry->read_again.load(std::memory_order_relaxed)) {
      entry->read_again.store(true, std::memory_order_relaxed);
    }
    pin.bytes_ = entry->bytes();
    pin.slot_.reset(&slot);
    pin.copy_.reset();
    return true;
  }

  // Only for prefetching, as the entry may go at any time. Null if the slot is empty.
  static const char* AddressIn(const Slot& slot) {
    return reinterpret_cast<const char*>(EntryIn(slot.load(std::memory_order_relaxed)));
  }

  // Copies `bytes` in, with room for the slots of `children`. Empty if the cache declines.
  Pin Offer(Slot& slot, std::string_view bytes, std::size_t children);

  // For slots that are about to go, and that nobody reads.
  void Forget(std::span<Slot> slots);

  // Of the entries.
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

 private:
  struct Entry {
    Slot* slot;          // Null for a hole.
    std::uint32_t span;  // To the next entry.
    std::uint32_t size = 0;
    std::uint32_t children = 0;
    std::atomic<bool> read_again = false;

    [[nodiscard]] std::string_view bytes() const {
      return {reinterpret_cast<const char*>(this + 1), size};
    }
  };
  using Pages = std::list<std::span<char>>;

  // An address has 48 bits, and that of an entry ends in six zeros.
  static constexpr std::size_t kAlignment = 64;
  static constexpr int kAddressShift = 16;
  static constexpr std::uint64_t kReaderBits = (kAlignment << kAddressShift) - 1;

  static Entry* EntryIn(std::uint64_t slot) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return reinterpret_cast<Entry*>((slot & ~kReaderBits) >> kAddressShift);
  }
  static Slot* ChildrenAfter(std::string_view bytes) {
    return reinterpret_cast<Slot*>(const_cast<char*>(bytes.data())) + (bytes.size() + 7) / 8;
  }

  // These need `mutex_`.
  bool AddPage(std::size_t span);
  bool WasTurnedAway(const Slot& slot);
  char* MakeRoom(std::size_t span);
  bool Evict(Entry& entry);
  void Shrink();
  void MoveHandTo(Pages::iterator page);

  io::PagePool& pool_;
  std::atomic<std::size_t> bytes_ = 0;

  std::mutex mutex_;
  Pages pages_;
  std::size_t page_bytes_ = 0;
  Pages::iterator page_ = pages_.end();  // The one that the hand is in.
  std::span<char> ahead_;                // What the hand has yet to pass of it.
  std::vector<std::uint32_t> turned_away_;
};

}  // namespace hblite::storage
