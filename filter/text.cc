#include "filter/text.h"

#include <algorithm>
#include <clocale>
#include <cwctype>
#include <utility>

#include "hblite/error.h"

namespace hblite::text {
namespace {

constexpr char32_t kReplacement = 0xFFFD;

// Takes one character of two or more bytes, or the longest start of one. Library decoders differ
// from Java's in how many replacements a malformed sequence becomes, which a pattern can count.
char32_t TakeMultibyte(std::string_view& bytes) {
  const auto lead = static_cast<unsigned char>(bytes.front());
  bytes.remove_prefix(1);
  if (lead < 0xC2 || lead > 0xF4) return kReplacement;
  int more = lead < 0xE0 ? 1 : (lead < 0xF0 ? 2 : 3);
  char32_t code = lead & (0x3FU >> more);
  unsigned min = lead == 0xE0 ? 0xA0 : (lead == 0xF0 ? 0x90 : 0x80);
  unsigned max = lead == 0xF4 ? 0x8F : 0xBF;
  for (; more > 0; --more, min = 0x80, max = 0xBF) {
    const unsigned next = bytes.empty() ? 0 : static_cast<unsigned char>(bytes.front());
    if (next < min || next > max) return kReplacement;
    code = code << 6 | (next & 0x3F);
    bytes.remove_prefix(1);
  }
  return code >= 0xD800 && code <= 0xDFFF ? kReplacement : code;
}

char32_t TakeCharacter(std::string_view& bytes, Charset charset) {
  const auto byte = static_cast<unsigned char>(bytes.front());
  if (byte >= 0x80 && charset == Charset::kUtf8) return TakeMultibyte(bytes);
  bytes.remove_prefix(1);
  return byte >= 0x80 && charset == Charset::kAscii ? kReplacement : byte;
}

constexpr std::size_t kMaxCharacterBytes = 4;

// Returns the end of what it wrote.
char* WriteUtf8(char* at, char32_t code) {
  int more = code < 0x80 ? 0 : (code < 0x800 ? 1 : (code < 0x10000 ? 2 : 3));
  *at++ = static_cast<char>(more == 0 ? code : 0xFF80U >> more | code >> 6 * more);
  while (more-- > 0) *at++ = static_cast<char>(0x80 | (code >> 6 * more & 0x3F));
  return at;
}

locale_t UnicodeLocale() {
  static const auto locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  if (locale == nullptr) {
    throw Error(ErrorCode::kUnsupported, "Ignoring case beyond ASCII needs the C.UTF-8 locale");
  }
  return locale;
}

}  // namespace

bool IsAscii(std::string_view bytes) {
  unsigned char bits = 0;
  for (const char byte : bytes) bits |= static_cast<unsigned char>(byte);
  return bits < 0x80;
}

std::u32string Decode(std::string_view bytes, Charset charset) {
  std::u32string text;
  text.reserve(bytes.size());
  while (!bytes.empty()) text.push_back(TakeCharacter(bytes, charset));
  return text;
}

std::string ToUtf8(std::u32string_view text) {
  std::string bytes(kMaxCharacterBytes * text.size(), '\0');
  char* at = bytes.data();
  for (const char32_t code : text) at = WriteUtf8(at, code);
  bytes.resize(at - bytes.data());
  return bytes;
}

std::string AsciiToLowerCase(std::string_view bytes) {
  std::string lower(bytes);
  for (char& c : lower)
    c = static_cast<char>(c | (static_cast<unsigned char>(c - 'A') < 26 ? 0x20 : 0));
  return lower;
}

bool MayLowerToAscii(std::string_view bytes) {
  constexpr std::string_view kKelvinSign = "\xE2\x84\xAA";
  constexpr std::string_view kDottedCapitalI = "\xC4\xB0";
  return bytes.find(kKelvinSign) != std::string_view::npos ||
         bytes.find(kDottedCapitalI) != std::string_view::npos;
}

[[gnu::flatten]] std::string ToLowerCase(std::string_view bytes) {
  if (IsAscii(bytes)) return AsciiToLowerCase(bytes);
  const auto locale = UnicodeLocale();
  const auto has_case = [&](char32_t c) {
    return iswlower_l(c, locale) != 0 || iswupper_l(c, locale) != 0;
  };
  const auto starts_with_case = [&](std::string_view rest) {
    return !rest.empty() && has_case(TakeCharacter(rest, Charset::kUtf8));
  };
  std::string lower(3 * bytes.size(), '\0');  // A stray byte becomes three.
  char* at = lower.data();
  for (char32_t c = 0; !bytes.empty();) {
    const char32_t before = std::exchange(c, TakeCharacter(bytes, Charset::kUtf8));
    if (c == U'\u0130') {  // The dot of a dotted capital I survives as a mark.
      at = WriteUtf8(WriteUtf8(at, 'i'), U'\u0307');
    } else if (c == U'\u03A3' && has_case(before) && !starts_with_case(bytes)) {  // Final sigma.
      at = WriteUtf8(at, U'\u03C2');
    } else {
      at = WriteUtf8(at, towlower_l(c, locale));
    }
  }
  lower.resize(at - lower.data());
  return lower;
}

}  // namespace hblite::text
