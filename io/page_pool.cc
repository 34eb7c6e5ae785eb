#include "io/page_pool.h"

#include <sys/mman.h>

#include <cstdint>
#include <new>
#include <utility>

#include "model/coding.h"

namespace hblite::io {
namespace {

constexpr std::size_t kPageBytes = PagePool::kPageBytes;

char* MapPage() {
  // A huge page must be aligned to its size, so map twice that and trim both ends.
  void* mapped =
      ::mmap(nullptr, 2 * kPageBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  const std::size_t lead = -reinterpret_cast<std::uintptr_t>(mapped) % kPageBytes;
  char* page = static_cast<char*>(mapped) + lead;
  if (lead > 0) ::munmap(mapped, lead);
  ::munmap(page + kPageBytes, kPageBytes - lead);
#ifdef MADV_HUGEPAGE
  ::madvise(page, kPageBytes, MADV_HUGEPAGE);
#endif
  return page;
}

}  // namespace

char* PagePool::Take() {
  const std::lock_guard lock(mutex_);
  return idle_ == nullptr ? MapPage() : PopIdle();
}

void PagePool::Give(char* page) noexcept {
  const std::lock_guard lock(mutex_);
  WriteFixed(page, std::exchange(idle_, page));
  idle_bytes_ += kPageBytes;
  Trim();
}

void PagePool::Limit(std::size_t bytes) {
  const std::lock_guard lock(mutex_);
  limit_bytes_ = bytes;
  Trim();
}

char* PagePool::PopIdle() {
  idle_bytes_ -= kPageBytes;
  return std::exchange(idle_, LoadFixed<char*>(idle_));
}

void PagePool::Trim() {
  while (idle_bytes_ > limit_bytes_) ::munmap(PopIdle(), kPageBytes);
}

}  // namespace hblite::io
