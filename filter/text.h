// filter/text.h: stored bytes as Java reads them.
#pragma once

#include <string>
#include <string_view>

namespace hblite::text {

enum class Charset { kUtf8, kLatin1, kAscii };

bool IsAscii(std::string_view bytes);

// As Java's `new String(bytes, charset)`: U+FFFD stands for each malformed sequence.
std::u32string Decode(std::string_view bytes, Charset charset);

std::string ToUtf8(std::u32string_view text);

// As Java's `toLowerCase(Locale.ROOT)` on decoded UTF-8.
std::string ToLowerCase(std::string_view bytes);

// Leaves all other bytes alone.
std::string AsciiToLowerCase(std::string_view bytes);

// Whether it has one of the two other characters whose lower case has ASCII in it.
bool MayLowerToAscii(std::string_view bytes);

}  // namespace hblite::text
