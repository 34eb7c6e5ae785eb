// arrow/column_type.h: the type of a column, from and to its SQL spelling.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace hblite::columnar {

enum class Kind : std::uint8_t {
  kBoolean,
  kTinyInt,
  kSmallInt,
  kInt,
  kBigInt,
  kFloat,
  kDouble,
  kDecimal,
  kDate,
  kTime,
  kTimestamp,
  kTimestampTz,
  kString,
  kBytes,
  kRow,
  kArray,
  kMap,
};

inline constexpr int kMaxPrecision = 38;

struct Type {
  // Throws kIllegalArgument.
  static Type Parse(std::string_view text);
  [[nodiscard]] std::string ToString() const;

  // As Arrow's C data interface spells it.
  [[nodiscard]] std::string Format() const;

  // Of a value in Arrow, or of its offset. 0 for a BOOLEAN and a ROW.
  [[nodiscard]] std::size_t arrow_bytes() const;

  // Of a value as Flink writes it. 0 if that varies.
  [[nodiscard]] std::size_t binary_bytes() const;

  [[nodiscard]] bool is_nested() const { return kind >= Kind::kRow; }
  [[nodiscard]] bool is_integer() const { return kind >= Kind::kTinyInt && kind <= Kind::kBigInt; }
  [[nodiscard]] bool has_offsets() const { return kind >= Kind::kString && kind != Kind::kRow; }

  // Floats cannot, as 0.0 equals -0.0 and NaN equals nothing.
  [[nodiscard]] bool can_be_key() const {
    return !is_nested() && kind != Kind::kFloat && kind != Kind::kDouble;
  }

  Kind kind = Kind::kRow;
  std::string name{};  // Of the field that has this type.
  bool nullable = true;
  int precision = 0;
  int scale = 0;

  // As in Arrow: a ROW's fields, an ARRAY's element, or a MAP's one ROW of key and value.
  std::vector<Type> children{};
};

// Throws kIllegalArgument.
[[noreturn]] void Refuse(const std::string& message);

// The start of `bytes`, printable and in quotes.
std::string Shown(std::string_view bytes);

}  // namespace hblite::columnar
