#include "storage/block_cache.h"

#include <algorithm>
#include <bit>
#include <new>

#include "model/coding.h"

namespace hblite::storage {

BlockCache::Pin::Pin(std::string_view bytes_to_copy)
    : copy_(std::make_unique_for_overwrite<char[]>(bytes_to_copy.size())) {
  bytes_ = {copy_.get(), WriteBytes(copy_.get(), bytes_to_copy)};
}

BlockCache::BlockCache(io::PagePool& pool) : pool_(pool) {
  pool_.SetReclaim([this] {
    const std::lock_guard lock(mutex_);
    Shrink();
  });
}

BlockCache::~BlockCache() {
  pool_.SetReclaim(nullptr);
  for (const std::span<char> page : pages_) pool_.Give(page);
}

BlockCache::Pin BlockCache::Offer(Slot& slot, std::string_view bytes, std::size_t children) {
  const std::size_t used = sizeof(Entry) + (bytes.size() + 7) / 8 * 8 + children * sizeof(Slot);
  const std::size_t span = (used + kAlignment - 1) / kAlignment * kAlignment;
  if (span > io::kHugePageBytes) return {};
  const std::lock_guard lock(mutex_);
  Shrink();
  Pin pin;
  if (Find(slot, pin)) return pin;  // Another thread read it too.

  const auto* next = reinterpret_cast<Entry*>(ahead_.data());
  const bool has_room = !ahead_.empty() && next->slot == nullptr && next->span >= span;
  if (!has_room && !AddPage(span)) {
    if (pages_.empty() || (bytes_ > page_bytes_ / 4 * 3 && !WasTurnedAway(slot))) return {};
  }
  char* room = MakeRoom(span);
  if (room == nullptr) return {};
  const auto* entry = new (room)
      Entry{&slot, static_cast<std::uint32_t>(span), static_cast<std::uint32_t>(bytes.size()),
            static_cast<std::uint32_t>(children)};
  WriteBytes(room + sizeof(Entry), bytes);
  std::uninitialized_value_construct_n(ChildrenAfter(entry->bytes()), children);
  bytes_ += span;

  slot += (std::uint64_t{reinterpret_cast<std::uintptr_t>(entry)} << kAddressShift) + 1;
  pin.slot_.reset(&slot);
  pin.bytes_ = entry->bytes();
  return pin;
}

// It keeps to the two sizes that memstores use, so that a page changes hands without the kernel.
bool BlockCache::AddPage(std::size_t span) {
  const bool large =
      page_bytes_ >= io::kHugePageBytes && pool_.capacity_bytes() >= 16 * io::kHugePageBytes;
  const std::size_t size =
      large ? io::kHugePageBytes : std::max(io::kSmallPageBytes, std::bit_ceil(span));
  Pages added(1);  // First, so that a failure leaks nothing.
  const auto page = added.begin();
  *page = pool_.TakeIfFree(size);
  if (page->empty()) return false;
  pages_.splice(pages_.empty() ? page_ : std::next(page_), added);
  page_bytes_ += size;
  new (page->data()) Entry{nullptr, static_cast<std::uint32_t>(size)};
  MoveHandTo(page);
  return true;
}

// Whether the slot's entry was refused recently. If not, it is now.
bool BlockCache::WasTurnedAway(const Slot& slot) {
  constexpr std::size_t kCacheBytesPerMark = 32 << 10;
  turned_away_.resize(std::bit_floor(page_bytes_ / kCacheBytesPerMark + 16));
  const std::uint64_t hash = reinterpret_cast<std::uintptr_t>(&slot) * 0x9E3779B97F4A7C15;
  const auto mark = static_cast<std::uint32_t>(hash >> 8);
  return std::exchange(turned_away_[hash >> 40 & (turned_away_.size() - 1)], mark) == mark;
}

// Evicts neighbours until they leave a gap of `span` bytes. Null if too many had to be spared.
char* BlockCache::MakeRoom(std::size_t span) {
  constexpr int kMaxSpared = 64;
  std::size_t gap = 0;
  for (int spared = 0; gap < span;) {
    if (spared == kMaxSpared) return nullptr;
    if (ahead_.size() < span) {
      MoveHandTo(std::next(page_));
    } else {
      Entry& entry = *reinterpret_cast<Entry*>(&ahead_[gap]);
      gap += entry.span;
      if (entry.slot == nullptr || (!entry.read_again.exchange(false) && Evict(entry))) continue;
      ahead_ = ahead_.subspan(gap);
    }
    gap = 0;
    ++spared;
  }
  if (gap > span) new (&ahead_[span]) Entry{nullptr, static_cast<std::uint32_t>(gap - span)};
  return std::exchange(ahead_, ahead_.subspan(span)).data();
}

// Leaves a hole, unless the entry or one of its children is being read.
bool BlockCache::Evict(Entry& entry) {
  if (entry.slot == nullptr) return true;
  std::uint64_t unread = *entry.slot;
  if ((unread & kReaderBits) != 0) return false;
  for (const Slot& child : std::span(ChildrenAfter(entry.bytes()), entry.children)) {
    if (Entry* cached = EntryIn(child); cached != nullptr && !Evict(*cached)) return false;
  }
  if (!entry.slot->compare_exchange_strong(unread, 0)) return false;
  entry.slot = nullptr;
  bytes_ -= entry.span;
  return true;
}

void BlockCache::Forget(std::span<Slot> slots) {
  const std::lock_guard lock(mutex_);
  for (const Slot& slot : slots) {
    if (Entry* entry = EntryIn(slot)) Evict(*entry);
  }
}

// The pages just ahead of the hand are the oldest. One that is being read goes later.
void BlockCache::Shrink() {
  for (std::size_t tries = pages_.size(); tries > 0 && pool_.overdrawn(); --tries) {
    const auto oldest = std::next(page_) == pages_.end() ? pages_.begin() : std::next(page_);
    const std::span<char> page = *oldest;
    std::size_t gap = 0;
    while (gap < page.size() && Evict(*reinterpret_cast<Entry*>(&page[gap]))) {
      gap += reinterpret_cast<Entry*>(&page[gap])->span;
    }
    if (gap < page.size()) {
      MoveHandTo(oldest);
      continue;
    }
    pages_.erase(oldest);
    if (pages_.empty()) MoveHandTo(pages_.end());
    page_bytes_ -= page.size();
    pool_.Give(page);
  }
}

void BlockCache::MoveHandTo(Pages::iterator page) {
  page_ = page == pages_.end() ? pages_.begin() : page;
  ahead_ = pages_.empty() ? std::span<char>() : *page_;
}

}  // namespace hblite::storage
