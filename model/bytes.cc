#include "hblite/bytes.h"

#include <fmt/core.h>

#include <bit>
#include <charconv>
#include <type_traits>

#include "hblite/error.h"

namespace hblite {
namespace {

template <typename Int>
std::string Encode(Int value) {
  std::string bytes(sizeof(Int), '\0');
  auto bits = static_cast<std::uint64_t>(static_cast<std::make_unsigned_t<Int>>(value));
  for (std::size_t i = sizeof(Int); i-- > 0; bits >>= 8) bytes[i] = static_cast<char>(bits);
  return bytes;
}

template <typename Int>
Int Decode(std::string_view bytes, std::string_view type) {
  if (bytes.size() != sizeof(Int)) {
    throw Error(ErrorCode::kIllegalArgument,
                fmt::format("Reading {} needs {} bytes, not {}", type, sizeof(Int), bytes.size()));
  }
  std::uint64_t bits = 0;
  for (const char byte : bytes) bits = bits << 8 | static_cast<unsigned char>(byte);
  return static_cast<Int>(bits);
}

}  // namespace

std::string Bytes::FromLong(std::int64_t value) { return Encode(value); }
std::string Bytes::FromInt(std::int32_t value) { return Encode(value); }
std::string Bytes::FromShort(std::int16_t value) { return Encode(value); }
std::string Bytes::FromDouble(double value) { return Encode(std::bit_cast<std::int64_t>(value)); }
std::string Bytes::FromFloat(float value) { return Encode(std::bit_cast<std::int32_t>(value)); }
std::string Bytes::FromBoolean(bool value) { return Encode<std::int8_t>(value ? -1 : 0); }

std::int64_t Bytes::ToLong(std::string_view bytes) { return Decode<std::int64_t>(bytes, "a long"); }
std::int32_t Bytes::ToInt(std::string_view bytes) { return Decode<std::int32_t>(bytes, "an int"); }

std::int16_t Bytes::ToShort(std::string_view bytes) {
  return Decode<std::int16_t>(bytes, "a short");
}

double Bytes::ToDouble(std::string_view bytes) {
  return std::bit_cast<double>(Decode<std::int64_t>(bytes, "a double"));
}

float Bytes::ToFloat(std::string_view bytes) {
  return std::bit_cast<float>(Decode<std::int32_t>(bytes, "a float"));
}

bool Bytes::ToBoolean(std::string_view bytes) {
  return Decode<std::int8_t>(bytes, "a boolean") != 0;
}

std::string Bytes::ToStringBinary(std::string_view bytes) {
  constexpr std::string_view kHex = "0123456789ABCDEF";
  const auto is_plain = [](unsigned char byte) {
    return static_cast<int>(static_cast<unsigned char>(byte - ' ') <= '~' - ' ') &
           static_cast<int>(byte != '\\');
  };
  std::size_t size = 0;
  for (const char byte : bytes) size += 4 - 3 * is_plain(byte);
  if (size == bytes.size()) return std::string(bytes);

  // Random bytes would defeat a branch, so each is written both ways, and the end moves on.
  std::string text(size + 3, '\0');
  char* at = text.data();
  for (const unsigned char byte : bytes) {
    const int plain = is_plain(byte);
    at[0] = static_cast<char>('\\' + plain * (byte - '\\'));
    at[1] = 'x';
    at[2] = kHex[byte >> 4];
    at[3] = kHex[byte & 15];
    at += 4 - 3 * plain;
  }
  text.resize(size);
  return text;
}

std::string Bytes::ToBytesBinary(std::string_view text) {
  std::string bytes;
  while (!text.empty()) {
    unsigned char byte = 0;
    const bool escape = text.size() >= 4 && text.starts_with("\\x") &&
                        std::from_chars(&text[2], &text[3] + 1, byte, 16).ptr == &text[3] + 1;
    bytes += escape ? static_cast<char>(byte) : text.front();
    text.remove_prefix(escape ? 4 : 1);
  }
  return bytes;
}

std::string Bytes::PrefixSuccessor(std::string_view prefix) {
  std::string successor(prefix.substr(0, prefix.find_last_not_of('\xFF') + 1));
  if (!successor.empty()) ++successor.back();
  return successor;
}

}  // namespace hblite
