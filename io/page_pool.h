// io/page_pool.h: large pieces of memory, straight from the kernel and used more than once.
//
// Fresh memory costs a fault and a clearing, which can be a third of the cost of a write. Each
// piece is one huge page where the kernel allows it, and really leaves the process when it is
// freed.
#pragma once

#include <cstddef>
#include <mutex>

namespace hblite::io {

// Thread-safe.
class PagePool {
 public:
  static constexpr std::size_t kPageBytes = 2 << 20;

  PagePool() = default;
  ~PagePool() { Limit(0); }

  // Throws std::bad_alloc.
  char* Take();
  void Give(char* page) noexcept;

  // From now on keeps no more than this many bytes of idle pages.
  void Limit(std::size_t bytes);

 private:
  // Both need `mutex_`.
  char* PopIdle();
  void Trim();

  std::mutex mutex_;
  char* idle_ = nullptr;  // Each idle page starts with the address of the next.
  std::size_t idle_bytes_ = 0;
  std::size_t limit_bytes_ = 0;
};

}  // namespace hblite::io
