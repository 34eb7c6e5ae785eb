// model/coding.h: the integers and strings of every stored format. Fixed widths are little-endian.
#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>

#include "hblite/copy_bytes.h"

namespace hblite {

inline constexpr std::size_t kMaxVarintBytes = 10;

template <typename Int>
Int LoadFixed(const char* at) {
  Int value;
  std::memcpy(&value, at, sizeof value);
  return value;
}

// Each Write function returns the end of what it wrote.
template <typename Int>
char* WriteFixed(char* at, Int value) {
  std::memcpy(at, &value, sizeof value);
  return at + sizeof value;
}

// Seven bits a byte, lowest first; the top bit says that more follow.
inline char* WriteVarint(char* at, std::uint64_t value) {
  for (; value >= 0x80; value >>= 7) *at++ = static_cast<char>(value | 0x80);
  *at++ = static_cast<char>(value);
  return at;
}

inline char* WriteBytes(char* at, std::string_view bytes) {
  internal::CopyBytes(at, bytes);
  return at + bytes.size();
}

// Collects bytes without the checks and zero-filling of std::string at each step.
class Encoder {
 public:
  // Room for at least `size` bytes. Write there, then pass the end to Commit.
  char* Reserve(std::size_t size) {
    if (size > buffer_.size() - size_) buffer_.resize(size + size_ + size_ / 2);
    return buffer_.data() + size_;
  }
  void Commit(const char* end) { size_ = static_cast<std::size_t>(end - buffer_.data()); }

  template <typename Int>
  void Fixed(Int value) {
    Commit(WriteFixed(Reserve(sizeof value), value));
  }
  void Varint(std::uint64_t value) { Commit(WriteVarint(Reserve(kMaxVarintBytes), value)); }
  void Bytes(std::string_view bytes) { Commit(WriteBytes(Reserve(bytes.size()), bytes)); }
  void SizedBytes(std::string_view bytes) {
    Varint(bytes.size());
    Bytes(bytes);
  }

  // Keeps its memory for the next use, unless one large use has left it swollen.
  void Clear() {
    size_ = 0;
    if (buffer_.size() > kMaxKeptBytes) std::string().swap(buffer_);
  }

  [[nodiscard]] char* At(std::size_t offset) { return buffer_.data() + offset; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::string_view view() const { return {buffer_.data(), size_}; }

 private:
  static constexpr std::size_t kMaxKeptBytes = 4 << 20;

  std::string buffer_;
  std::size_t size_ = 0;
};

[[noreturn]] void ThrowMalformed();

// Reads what Encoder wrote. Throws kCorruption rather than pass the end.
class Decoder {
 public:
  Decoder() = default;
  explicit Decoder(std::string_view bytes) : at_(bytes.data()), left_(bytes.size()) {}

  [[nodiscard]] bool done() const { return left_ == 0; }
  void Finish() { Bytes(left_); }
  [[nodiscard]] const char* end() const { return at_ + left_; }

  std::string_view Bytes(std::uint64_t size) {
    if (size > left_) ThrowMalformed();
    const std::string_view bytes(at_, size);
    at_ += size;
    left_ -= size;
    return bytes;
  }
  [[gnu::always_inline]] std::string_view SizedBytes() { return Bytes(Varint()); }

  template <typename Int>
  Int Fixed() {
    return LoadFixed<Int>(Bytes(sizeof(Int)).data());
  }

  [[gnu::always_inline]] std::uint64_t Varint() {
    std::uint64_t byte = Fixed<std::uint8_t>();
    if (byte < 0x80) [[likely]]
      return byte;
    std::uint64_t value = byte & 0x7F;
    for (int shift = 7; byte >= 0x80; shift += 7) {
      if (shift >= 64) ThrowMalformed();
      byte = Fixed<std::uint8_t>();
      value |= (byte & 0x7F) << shift;
    }
    return value;
  }

  // Two of them, in one step if both are small.
  [[gnu::always_inline]] std::pair<std::uint64_t, std::uint64_t> TwoVarints() {
    if (left_ >= 2 && (LoadFixed<std::uint16_t>(at_) & 0x8080) == 0) [[likely]] {
      const char* both = Bytes(2).data();
      return {LoadFixed<std::uint8_t>(both), LoadFixed<std::uint8_t>(both + 1)};
    }
    return {Varint(), Varint()};
  }

 private:
  const char* at_ = nullptr;
  std::size_t left_ = 0;
};

// XXH3. Stored checksums and blooms depend on it.
std::uint64_t Hash(std::string_view bytes, std::uint64_t seed = 0);

}  // namespace hblite
