// config/values.h: a value's text, as Hadoop's typed getters take it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace hblite::config {

enum class Type : std::uint8_t {
  kText,     // As it stands.
  kName,     // Trimmed, as are all below.
  kBoolean,  // Where Hadoop takes any other word for the default, this refuses it.
  kNumber,   // "1.2", or Java's "1.2F".
  kInteger,  // Decimal, or "0x" and hexadecimal. So may the rest be.
  kBytes,    // With k, m, g, t, p or e for a power of 1,024.
  kMillis,   // With ns, us, ms, s, m, h or d.
  kSeconds,
};

// Without what Java's String.trim removes.
std::string_view Trim(std::string_view text);

// Returns the plain form that model/attribute.h reads. Throws kDoNotRetry naming `key`.
std::string ReadAs(Type type, std::string_view key, std::string_view text);

}  // namespace hblite::config
