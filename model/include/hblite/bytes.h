// hblite/bytes.h: numbers as Java's `Bytes.toBytes` writes them, and bytes as printable text.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace hblite {

struct Bytes {
  // Big-endian two's complement, or IEEE 754 bits.
  static std::string FromLong(std::int64_t value);
  static std::string FromInt(std::int32_t value);
  static std::string FromShort(std::int16_t value);
  static std::string FromDouble(double value);
  static std::string FromFloat(float value);
  static std::string FromBoolean(bool value);

  // Each throws kIllegalArgument unless `bytes` has exactly the type's width.
  static std::int64_t ToLong(std::string_view bytes);
  static std::int32_t ToInt(std::string_view bytes);
  static std::int16_t ToShort(std::string_view bytes);
  static double ToDouble(std::string_view bytes);
  static float ToFloat(std::string_view bytes);
  static bool ToBoolean(std::string_view bytes);

  // Printable ASCII stays; a backslash and every other byte become \xNN.
  static std::string ToStringBinary(std::string_view bytes);
  static std::string ToBytesBinary(std::string_view text);

  // The lowest key above all that start with `prefix`; empty if there is none.
  static std::string PrefixSuccessor(std::string_view prefix);
};

}  // namespace hblite
