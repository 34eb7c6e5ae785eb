#include "cli/transfer/text.h"

#include <rapidjson/encodings.h>
#include <rapidjson/memorystream.h>

#include "filter/utf8.h"
#include "model/coding.h"

namespace hblite::transfer {

using text::Union;
using text::Vector;

static_assert(Traits::kVectorBytes == sizeof(Vector));

std::size_t FindNonUtf8(std::string_view bytes) {
  if (text::IsUtf8(bytes)) return bytes.find('\0');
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
