// wire/field_reader.h: takes fields off the front of bytes that a client sent.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "hblite/error.h"
#include "wire/buffer.h"

namespace hblite::wire {

// Each call throws kDoNotRetry, saying that `what` is cut short, rather than read past the end.
class FieldReader {
 public:
  FieldReader(std::string_view bytes, const char* what) : rest_(bytes), what_(what) {}

  std::string_view Bytes(std::size_t count) {
    if (count > rest_.size()) Refuse();
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  template <std::integral Value>
  Value Integer() {
    return LoadBigEndian<Value>(Bytes(sizeof(Value)).data());
  }

  // Bytes behind a big-endian length.
  template <std::unsigned_integral Size>
  std::string_view Sized() {
    return Bytes(Integer<Size>());
  }

  // Bytes behind a varint length, as protobuf delimits a message.
  std::string_view Delimited() { return Bytes(Varint()); }

  std::uint64_t Varint() {
    std::uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const auto byte = Integer<std::uint8_t>();
      value |= std::uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) return value;
    }
    Refuse();
  }

  [[nodiscard]] std::string_view rest() const { return rest_; }

 private:
  [[noreturn]] void Refuse() const {
    throw Error(ErrorCode::kDoNotRetry, std::string(what_) + " is cut short");
  }

  std::string_view rest_;
  const char* what_;
};

}  // namespace hblite::wire
