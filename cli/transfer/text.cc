#include "cli/transfer/text.h"

#include <rapidjson/encodings.h>
#include <rapidjson/memorystream.h>

#include <bit>

#include "model/coding.h"

namespace hblite::transfer {
namespace {

constexpr std::size_t kVectorBytes = Traits::kVectorBytes;
using Vector [[gnu::vector_size(kVectorBytes)]] = std::uint8_t;

std::uint8_t Union(Vector bytes) {
  const auto halves = std::bit_cast<std::array<std::uint64_t, 2>>(bytes);
  std::uint64_t all = halves[0] | halves[1];
  for (const int bits : {32, 16, 8}) all |= all >> bits;
  return static_cast<std::uint8_t>(all);
}

// A byte of UTF-8 is right or wrong by itself and the three before it.
constexpr std::size_t kLookBack = 3;

Vector FaultsAt(const char* at) {
  const auto c = LoadFixed<Vector>(at);
  const auto last = LoadFixed<Vector>(at - 1);
  const auto must_continue =
      (last >= 0xC0) | (LoadFixed<Vector>(at - 2) >= 0xE0) | (LoadFixed<Vector>(at - 3) >= 0xF0);
  const auto never_valid = (c == 0) | ((c & 0xFE) == 0xC0) | (c > 0xF4);
  const auto too_long = ((last == 0xE0) & (c < 0xA0)) | ((last == 0xF0) & (c < 0x90));
  const auto no_character = ((last == 0xED) & (c > 0x9F)) | ((last == 0xF4) & (c > 0x8F));
  return std::bit_cast<Vector>((must_continue ^ ((c & 0xC0) == 0x80)) | never_valid | too_long |
                               no_character);
}

// A decoder branches on the length of each character, and takes ten times as long.
bool IsLongUtf8(std::string_view bytes) {
  if (bytes.size() < kLookBack + kVectorBytes) return false;
  std::array<char, kLookBack + kVectorBytes> start{};
  bytes.copy(&start[kLookBack], kVectorBytes);
  const char* end = bytes.data() + bytes.size();
  Vector faults = FaultsAt(&start[kLookBack]) | FaultsAt(end - kVectorBytes);
  for (std::size_t at = kVectorBytes; at + kVectorBytes < bytes.size(); at += kVectorBytes) {
    faults |= FaultsAt(&bytes[at]);
  }
  const auto from_end = [end](int count) { return LoadFixed<std::uint8_t>(end - count); };
  return Union(faults) == 0 && from_end(1) < 0xC0 && from_end(2) < 0xE0 && from_end(3) < 0xF0;
}

}  // namespace

std::size_t FindNonUtf8(std::string_view bytes) {
  if (IsLongUtf8(bytes)) return std::string_view::npos;
  rapidjson::MemoryStream in(bytes.data(), bytes.size());
  for (unsigned code = 0; in.Tell() < bytes.size();) {
    const std::size_t at = in.Tell();
    if (!rapidjson::UTF8<>::Decode(in, &code) || code == 0) return at;
  }
  return std::string_view::npos;
}

// Of one byte, or of each in a Vector.
template <typename Bytes>
constexpr Bytes Traits::KindsOf(Bytes c) {
  const auto where = [](auto holds, std::uint8_t kind) { return holds ? Bytes{} + kind : Bytes{}; };
  const auto is_space = (c == '\t') | (c == '\n') | (c == '\r');
  const auto is_sign = is_space | (c == '"');
  return where(((c < ' ') ^ is_space) | (c == 0x7F), kControl) | where(c > 0x7F, kNotAscii) |
         where(is_sign | (c == ',') | (c == ';'), kCsvSign) |
         where(is_sign | (c == '\\'), kJsonSign);
}

constinit const std::array<std::uint8_t, 256> Traits::kKindsOfByte = [] {
  std::array<std::uint8_t, 256> kinds{};
  for (std::size_t c = 0; c < kinds.size(); ++c) kinds[c] = KindsOf(static_cast<std::uint8_t>(c));
  return kinds;
}();

std::uint8_t Traits::KindsInLong(std::string_view bytes) {
  Vector kinds = KindsOf(LoadFixed<Vector>(&bytes[bytes.size() - kVectorBytes]));
  for (std::size_t at = 0; at + kVectorBytes < bytes.size(); at += kVectorBytes) {
    kinds |= KindsOf(LoadFixed<Vector>(&bytes[at]));
  }
  return Union(kinds);
}

std::string_view Trimmed(std::string_view text) {
  const auto is_space = [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; };
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

}  // namespace hblite::transfer
