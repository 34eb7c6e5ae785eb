// hblite/comparator.h: the ways in which a filter can compare stored bytes with given ones.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <variant>

#include "hblite/error.h"
#include "hblite/filter.h"

namespace hblite {

// Unsigned lexicographic order.
struct BinaryComparator {
  explicit BinaryComparator(std::string_view bytes) : value(bytes) {}
  [[nodiscard]] int Compare(std::string_view stored) const;

  std::string value;
};

// As BinaryComparator, on as many stored bytes as `value` has.
struct BinaryPrefixComparator {
  explicit BinaryPrefixComparator(std::string_view bytes) : value(bytes) {}
  [[nodiscard]] int Compare(std::string_view stored) const;

  std::string value;
};

// As BinaryPrefixComparator, on the stored bytes from `offset` on.
struct BinaryComponentComparator {
  BinaryComponentComparator(std::string_view bytes, std::size_t at) : value(bytes), offset(at) {}
  [[nodiscard]] int Compare(std::string_view stored) const;

  std::string value;
  std::size_t offset;
};

// Signed order of Bytes::FromLong. Compare throws kDoNotRetry unless `stored` has 8 bytes.
struct LongComparator {
  explicit LongComparator(std::int64_t number) : value(number) {}
  [[nodiscard]] int Compare(std::string_view stored) const;

  std::int64_t value;
};

// Numeric order of Java's Bytes.toBytes(BigDecimal): a 4-byte scale, then a two's complement
// integer. Compare throws kDoNotRetry unless `stored` has from 5 to kMaxBytes bytes.
class BigDecimalComparator {
 public:
  static constexpr std::size_t kMaxBytes = 1024;

  explicit BigDecimalComparator(std::string_view encoded);
  // The number unscaled / 10^scale.
  BigDecimalComparator(std::int64_t unscaled, std::int32_t scale);
  [[nodiscard]] int Compare(std::string_view stored) const;

  [[nodiscard]] const std::string& value() const { return value_; }

 private:
  struct Decimal {
    int sign = 0;
    std::int64_t exponent = 0;  // The magnitude is 0.digits * 10^exponent.
    std::string digits;         // With no zero at either end.
  };
  static Decimal Decode(std::string_view encoded, ErrorCode code);

  std::string value_;
  Decimal decimal_;
};

// Equal if the lengths match and the bitwise result is not all zero.
struct BitComparator {
  enum class Op { kAnd, kOr, kXor };

  BitComparator(std::string_view bytes, Op bitwise) : value(bytes), op(bitwise) {}
  [[nodiscard]] int Compare(std::string_view stored) const;

  std::string value;
  Op op;
};

// Equal to nothing that is stored.
struct NullComparator {
  [[nodiscard]] static int Compare(std::string_view /*stored*/) { return -1; }
};

// Equal if the stored UTF-8 text contains the substring, in any case.
class SubstringComparator {
 public:
  explicit SubstringComparator(std::string_view substring);
  [[nodiscard]] int Compare(std::string_view stored) const;

  // In lower case.
  [[nodiscard]] const std::string& value() const { return value_; }

 private:
  std::string value_;
};

// Equal if a Java regular expression matches anywhere in the stored text.
class RegexStringComparator {
 public:
  // The bits of java.util.regex.Pattern.
  static constexpr int kUnixLines = 1;
  static constexpr int kCaseInsensitive = 2;
  static constexpr int kComments = 4;
  static constexpr int kMultiline = 8;
  static constexpr int kLiteral = 16;
  static constexpr int kDotAll = 32;
  static constexpr int kUnicodeCase = 64;
  static constexpr int kUnicodeCharacterClass = 256;

  // Throws kIllegalArgument for a bad pattern, and kUnsupported for syntax or a charset that we
  // cannot read as Java does.
  explicit RegexStringComparator(std::string_view pattern, int flags = kDotAll,
                                 std::string_view charset = "UTF-8");

  // Throws kDoNotRetry if the match backtracks past its limit.
  [[nodiscard]] int Compare(std::string_view stored) const;

  [[nodiscard]] const std::string& pattern() const { return pattern_; }
  [[nodiscard]] int flags() const { return flags_; }
  [[nodiscard]] const std::string& charset() const { return charset_; }

 private:
  struct Compiled;

  std::string pattern_;
  int flags_;
  std::string charset_;
  std::shared_ptr<const Compiled> compiled_;
};

// Any one of the comparators above; plain bytes stand for a BinaryComparator. Cheap to copy, and
// safe to share between threads.
class Comparator {
 public:
  using Kind = std::variant<BinaryComparator, BinaryPrefixComparator, BinaryComponentComparator,
                            LongComparator, BigDecimalComparator, BitComparator, NullComparator,
                            SubstringComparator, RegexStringComparator>;

  template <std::convertible_to<Kind> Given>
  Comparator(Given given) : kind_(std::make_shared<const Kind>(std::move(given))) {}

  template <std::convertible_to<std::string_view> Given>
  Comparator(const Given& bytes) : Comparator(BinaryComparator(bytes)) {}

  // Whether `stored OP given` holds. A comparator that knows only equality puts what is unequal
  // below the given value, as HBase does.
  [[nodiscard]] bool Accepts(CompareOp op, std::string_view stored) const;

  [[nodiscard]] const Kind& kind() const { return *kind_; }

 private:
  std::shared_ptr<const Kind> kind_;
};

}  // namespace hblite
