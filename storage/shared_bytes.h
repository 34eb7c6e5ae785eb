// storage/shared_bytes.h: immutable bytes, shared by the cache and its readers.
#pragma once

#include <atomic>
#include <cstdint>
#include <new>
#include <string_view>
#include <utility>

#include "model/coding.h"

namespace hblite::storage {

// The count sits just before the bytes, so taking a share also fetches the start of a block.
class SharedBytes {
 public:
  SharedBytes() = default;
  explicit SharedBytes(std::string_view bytes)
      : header_(new (::operator new(sizeof(Header) + bytes.size())) Header{1, bytes.size()}) {
    WriteBytes(reinterpret_cast<char*>(header_ + 1), bytes);
  }
  SharedBytes(const SharedBytes& other) : header_(other.header_) {
    if (header_ != nullptr) header_->shares.fetch_add(1, std::memory_order_relaxed);
  }
  SharedBytes(SharedBytes&& other) noexcept : header_(std::exchange(other.header_, nullptr)) {}
  SharedBytes& operator=(SharedBytes other) noexcept {
    std::swap(header_, other.header_);
    return *this;
  }
  ~SharedBytes() {
    if (header_ != nullptr && header_->shares.fetch_sub(1, std::memory_order_acq_rel) == 1) {
      ::operator delete(header_);
    }
  }

  explicit operator bool() const { return header_ != nullptr; }
  [[nodiscard]] std::string_view view() const {
    return {reinterpret_cast<const char*>(header_ + 1), header_->size};
  }

 private:
  struct Header {
    std::atomic<std::size_t> shares;
    std::size_t size;
  };

  Header* header_ = nullptr;
};

}  // namespace hblite::storage
