// io/arena.h: memory that is handed out by moving a pointer and freed all at once.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "io/page_pool.h"

namespace hblite::io {

// For one thread at a time. Takes nothing until first used, then grows in steps that are small
// beside its size.
class Arena {
 public:
  explicit Arena(io::PagePool& pool) : pool_(pool) {}
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena();

  // Room for `size` bytes, aligned for a pointer. Commit takes as much of it as was used.
  char* Reserve(std::size_t size) {
    if (size > static_cast<std::size_t>(end_ - free_)) Grow(size);
    return free_;
  }
  void Commit(const char* end) { free_ += RoundUp(static_cast<std::size_t>(end - free_)); }

  char* Allocate(std::size_t size) {
    char* start = Reserve(size);
    Commit(start + size);
    return start;
  }

  [[nodiscard]] std::size_t bytes() const { return bytes_; }

 private:
  static std::size_t RoundUp(std::size_t size) { return (size + 7) & ~std::size_t{7}; }

  void Grow(std::size_t size);

  io::PagePool& pool_;
  std::vector<std::unique_ptr<char[]>> chunks_;
  std::vector<std::span<char>> pages_;
  char* free_ = nullptr;
  char* end_ = nullptr;
  std::size_t bytes_ = 0;
};

}  // namespace hblite::io
