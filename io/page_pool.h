// io/page_pool.h: the memory that memstores, open files and the block cache share.
//
// The first two take what they need, and the cache has the rest: it may take a page only while
// there is room, and is asked to give pages back when there is not.
//
// Pages come straight from the kernel. What malloc frees stays in the heap of the thread that took
// it, where no budget can reach it, but a mapping really leaves the process. A fresh one costs a
// fault and a clearing, which can be a third of the cost of a write, so idle pages are kept while
// they fit, and while the pool grows another thread makes the next few ready.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <functional>
#include <mutex>
#include <span>
#include <utility>

namespace hblite::io {

// The sizes that are kept for another use. The second is one huge page where the kernel allows it.
inline constexpr std::size_t kSmallPageBytes = 64 << 10;
inline constexpr std::size_t kHugePageBytes = 2 << 20;

// Thread-safe.
class PagePool {
 public:
  explicit PagePool(std::size_t capacity_bytes) : capacity_bytes_(capacity_bytes) {}
  ~PagePool() { Limit(0); }

  // Both throw std::bad_alloc. The second gives nothing if there is no room.
  std::span<char> Take(std::size_t bytes);
  std::span<char> TakeIfFree(std::size_t bytes);
  void Give(std::span<char> page) noexcept;

  // For memory that comes from the heap.
  void Count(std::size_t added, std::size_t freed) noexcept;

  void Limit(std::size_t capacity_bytes);

  // `reclaim` gives pages back while the pool is overdrawn. Set while no other thread uses it.
  void SetReclaim(std::function<void()> reclaim) { reclaim_ = std::move(reclaim); }

  // `request` has Prepare called on another thread. Set while no other thread uses it.
  void SetRequestPrepare(std::function<void()> request) { request_prepare_ = std::move(request); }
  void Prepare();

  [[nodiscard]] bool overdrawn() const { return used_bytes_ > capacity_bytes_; }
  [[nodiscard]] std::size_t capacity_bytes() const { return capacity_bytes_; }
  [[nodiscard]] std::size_t used_bytes() const { return used_bytes_; }

 private:
  struct IdleList {
    std::size_t page_bytes;
    char* first = nullptr;  // Each idle page starts with the address of the next.
    int count = 0;
  };

  std::span<char> ReuseOrMap(std::size_t bytes);

  // These need `mutex_`.
  [[nodiscard]] bool WantsSpare() const;
  void Push(IdleList& list, char* page);
  std::span<char> Pop(IdleList& list);
  void Trim();

  std::atomic<std::size_t> capacity_bytes_;
  std::atomic<std::size_t> used_bytes_ = 0;
  std::function<void()> reclaim_;
  std::function<void()> request_prepare_;

  std::mutex mutex_;
  std::array<IdleList, 2> idle_{{{kHugePageBytes}, {kSmallPageBytes}}};
  std::size_t idle_bytes_ = 0;
  bool preparing_ = false;
};

}  // namespace hblite::io
