#include "io/page_pool.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <new>
#include <utility>

#include "model/coding.h"

namespace hblite::io {
namespace {

char* Map(std::size_t bytes) {
  void* mapped = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  return static_cast<char*>(mapped);
}

std::span<char> MapAligned(std::size_t bytes) {
  if (bytes % kHugePageBytes != 0) return {Map(bytes), bytes};
  // A huge page must be aligned to its size, so map one more and trim both ends.
  char* mapped = Map(bytes + kHugePageBytes);
  const std::size_t lead = -reinterpret_cast<std::uintptr_t>(mapped) % kHugePageBytes;
  if (lead > 0) ::munmap(mapped, lead);
  ::munmap(mapped + lead + bytes, kHugePageBytes - lead);
#ifdef MADV_HUGEPAGE
  ::madvise(mapped + lead, bytes, MADV_HUGEPAGE);
#endif
  return {mapped + lead, bytes};
}

void Unmap(std::span<char> page) { ::munmap(page.data(), page.size()); }

}  // namespace

std::span<char> PagePool::Take(std::size_t bytes) {
  used_bytes_ += bytes;
  if (overdrawn() && reclaim_) reclaim_();
  return ReuseOrMap(bytes);
}

std::span<char> PagePool::TakeIfFree(std::size_t bytes) {
  if (used_bytes_ + bytes > capacity_bytes_) return {};
  used_bytes_ += bytes;
  return ReuseOrMap(bytes);
}

// The bytes are counted already.
std::span<char> PagePool::ReuseOrMap(std::size_t bytes) {
  std::unique_lock lock(mutex_);
  if (bytes == kHugePageBytes && request_prepare_ && WantsSpare() &&
      !std::exchange(preparing_, true)) {
    lock.unlock();
    request_prepare_();
    lock.lock();
  }
  auto* const list = std::ranges::find(idle_, bytes, &IdleList::page_bytes);
  if (list != idle_.end() && list->first != nullptr) return Pop(*list);
  Trim();
  try {
    return MapAligned(bytes);
  } catch (const std::bad_alloc&) {
    used_bytes_ -= bytes;
    throw;
  }
}

void PagePool::Prepare() {
  constexpr std::size_t kKernelPageBytes = 4 << 10;
  std::unique_lock lock(mutex_);
  while (WantsSpare()) {
    lock.unlock();
    const std::span<char> page = MapAligned(kHugePageBytes);
    for (std::size_t at = 0; at < page.size(); at += kKernelPageBytes) page[at] = 0;
    lock.lock();
    Push(idle_.front(), page.data());
  }
  preparing_ = false;
  Trim();
}

bool PagePool::WantsSpare() const {
  constexpr int kSparePages = 3;
  return idle_.front().count < kSparePages &&
         used_bytes_ + idle_bytes_ + kHugePageBytes <= capacity_bytes_;
}

void PagePool::Push(IdleList& list, char* page) {
  WriteFixed(page, std::exchange(list.first, page));
  idle_bytes_ += list.page_bytes;
  ++list.count;
}

void PagePool::Give(std::span<char> page) noexcept {
  const std::lock_guard lock(mutex_);
  used_bytes_ -= page.size();
  auto* const list = std::ranges::find(idle_, page.size(), &IdleList::page_bytes);
  if (list == idle_.end()) return Unmap(page);
  Push(*list, page.data());
  if (capacity_bytes_ == 0) Trim();  // Otherwise the page has only changed hands.
}

void PagePool::Count(std::size_t added, std::size_t freed) noexcept {
  used_bytes_ += added - freed;
  if (overdrawn() && reclaim_) reclaim_();
  const std::lock_guard lock(mutex_);
  Trim();
}

void PagePool::Limit(std::size_t capacity_bytes) {
  capacity_bytes_ = capacity_bytes;
  Count(0, 0);
}

std::span<char> PagePool::Pop(IdleList& list) {
  idle_bytes_ -= list.page_bytes;
  --list.count;
  return {std::exchange(list.first, LoadFixed<char*>(list.first)), list.page_bytes};
}

void PagePool::Trim() {
  for (IdleList& list : idle_) {
    while (used_bytes_ + idle_bytes_ > capacity_bytes_ && list.first != nullptr) Unmap(Pop(list));
  }
}

}  // namespace hblite::io
