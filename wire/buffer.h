// wire/buffer.h: bytes on their way to a socket, and big-endian integers within them.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string_view>
#include <utility>

namespace hblite::wire {

// Converts either way between this machine's order and big-endian.
template <std::integral Integer>
Integer SwapBytes(Integer value) {
  const std::uint64_t swapped = __builtin_bswap64(static_cast<std::uint64_t>(value));
  return static_cast<Integer>(swapped >> (64 - 8 * sizeof(Integer)));
}

template <std::integral Integer>
Integer LoadBigEndian(const char* from) {
  Integer value = 0;
  std::memcpy(&value, from, sizeof value);
  return SwapBytes(value);
}

// Returns the end of what it wrote.
template <std::integral Integer>
char* StoreBigEndian(char* to, Integer value) {
  value = SwapBytes(value);
  std::memcpy(to, &value, sizeof value);
  return to + sizeof value;
}

// Returns the end of what it wrote. GCC 12 makes a loop over bytes of std::ranges::copy.
inline char* StoreBytes(char* to, std::string_view bytes) {
  return std::copy(bytes.begin(), bytes.end(), to);
}

// Unlike a string, it does not zero the room that it grows by.
class Buffer {
 public:
  Buffer() = default;
  Buffer(Buffer&& other) noexcept { *this = std::move(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    bytes_ = std::move(other.bytes_);
    size_ = std::exchange(other.size_, 0);
    capacity_ = std::exchange(other.capacity_, 0);
    return *this;
  }
  ~Buffer() = default;

  // Adds `count` bytes for the caller to fill.
  char* Extend(std::size_t count) {
    if (count > capacity_ - size_) Grow(size_ + count);
    size_ += count;
    return bytes_.get() + (size_ - count);
  }

  void Append(std::string_view bytes) { StoreBytes(Extend(bytes.size()), bytes); }

  template <std::integral Integer>
  void AppendBigEndian(Integer value) {
    StoreBigEndian(Extend(sizeof value), value);
  }

  // Keeps the first `size` bytes, and the room of the rest.
  void Truncate(std::size_t size) { size_ = std::min(size_, size); }

  void Reserve(std::size_t capacity) {
    if (capacity <= capacity_) return;
    auto grown = std::make_unique_for_overwrite<char[]>(capacity);
    std::copy_n(bytes_.get(), size_, grown.get());
    bytes_ = std::move(grown);
    capacity_ = capacity;
  }

  [[nodiscard]] std::string_view view() const { return {bytes_.get(), size_}; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }

 private:
  static constexpr std::size_t kFirstBytes = 256;
  static constexpr std::size_t kLongStepsBytes = 128 << 10;

  // Most replies are built once from nothing, so while room is cheap, long steps spare the copies.
  void Grow(std::size_t needed) {
    const std::size_t long_step = std::clamp(8 * capacity_, kFirstBytes, kLongStepsBytes);
    Reserve(std::max({needed, long_step, 2 * capacity_}));
  }

  std::unique_ptr<char[]> bytes_;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace hblite::wire
