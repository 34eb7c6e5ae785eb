#include "arrow/cell_values.h"

#include <fmt/core.h>
#include <rapidjson/encodings.h>
#include <rapidjson/memorystream.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <chrono>
#include <utility>

#include "model/attribute.h"
#include "model/coding.h"

namespace hblite::columnar {
namespace {

using Int128 = __int128_t;

constexpr std::int64_t kMicrosPerSecond = 1'000'000;
constexpr std::int64_t kSecondsPerDay = 86'400;
constexpr std::size_t kScaleBytes = 4;

constexpr auto kPowersOfTen = [] {
  std::array<Int128, kMaxPrecision + 1> powers{1};
  for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

bool IsDigit(char c) { return c >= '0' && c <= '9'; }

// `unscaled` / 10^`scale`, at the column's own scale.
bool SetDecimal(Int128 unscaled, std::int64_t scale, ColumnArray& column, std::size_t at) {
  const std::int64_t shift = unscaled == 0 ? 0 : column.type().scale - scale;
  if (std::abs(shift) > kMaxPrecision) return false;
  const Int128 factor = kPowersOfTen[std::abs(shift)];
  if (shift < 0) {
    if (unscaled % factor != 0) return false;
    unscaled /= factor;
  } else if (__builtin_mul_overflow(unscaled, factor, &unscaled)) {
    return false;
  }
  const Int128 limit = kPowersOfTen[column.type().precision];
  if (unscaled <= -limit || unscaled >= limit) return false;
  column.Set(at, unscaled);
  return true;
}

bool SetString(std::string_view bytes, ColumnArray& column, std::size_t at) {
  if (column.type().kind == Kind::kString && !IsUtf8(bytes)) return false;
  column.SetBytes(at, bytes);
  return true;
}

// Binary.

std::int32_t LoadInt(const char* at) {
  return static_cast<std::int32_t>(__builtin_bswap32(LoadFixed<std::uint32_t>(at)));
}

std::int64_t LoadLong(const char* at) {
  return static_cast<std::int64_t>(__builtin_bswap64(LoadFixed<std::uint64_t>(at)));
}

// Also takes each narrower integer, which is what older cells hold once a column is widened.
template <typename Integer>
bool SetInteger(std::string_view bytes, ColumnArray& column, std::size_t at) {
  if (bytes.size() > sizeof(Integer)) return false;
  std::int64_t value = 0;
  if (bytes.size() == 8) {
    value = LoadLong(bytes.data());
  } else if (bytes.size() == 4) {
    value = LoadInt(bytes.data());
  } else if (bytes.size() == 2) {
    value = static_cast<std::int16_t>(__builtin_bswap16(LoadFixed<std::uint16_t>(bytes.data())));
  } else if (bytes.size() == 1) {
    value = LoadFixed<std::int8_t>(bytes.data());  // NOLINT(bugprone-signed-char-misuse)
  } else {
    return false;
  }
  column.Set(at, static_cast<Integer>(value));
  return true;
}

// The scale, and then BigInteger's two's complement.
bool SetBinaryDecimal(std::string_view bytes, ColumnArray& column, std::size_t at) {
  if (bytes.size() <= kScaleBytes || bytes.size() > kScaleBytes + sizeof(Int128)) return false;
  __uint128_t unscaled = (bytes[kScaleBytes] & 0x80) != 0 ? ~__uint128_t{0} : 0;
  for (const unsigned char byte : bytes.substr(kScaleBytes)) unscaled = unscaled << 8 | byte;
  return SetDecimal(static_cast<Int128>(unscaled), LoadInt(bytes.data()), column, at);
}

// Those of one width, which `bytes` has.
bool SetFixed(const char* bytes, ColumnArray& column, std::size_t at) {
  std::int64_t micros = 0;
  switch (column.type().kind) {
    case Kind::kBoolean:
      // Java takes any byte but 0 as true, and so the text "0".
      if (*bytes != 0 && *bytes != 1 && *bytes != '\xFF') return false;
      column.SetBoolean(at, *bytes != 0);
      return true;
    case Kind::kFloat:
    case Kind::kDate:
      column.Set(at, LoadInt(bytes));
      return true;
    case Kind::kTime:
      micros = std::int64_t{LoadInt(bytes)} * 1000;
      if (micros < 0 || micros >= kSecondsPerDay * kMicrosPerSecond) return false;
      break;
    default:
      if (__builtin_mul_overflow(LoadLong(bytes), 1000, &micros)) return false;
  }
  column.Set(at, micros);
  return true;
}

// Text.

// Takes fields off the front of some text. After one that is not there, it is never done.
class Fields {
 public:
  explicit Fields(std::string_view text) : rest_(text) {}

  [[nodiscard]] bool done() const { return ok_ && rest_.empty(); }
  void Require(bool condition) { ok_ = ok_ && condition; }

  bool Take(char c) {
    if (!rest_.starts_with(c)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  // True for a minus.
  bool TakeSign() { return !Take('+') && Take('-'); }

  std::string_view Digits(std::size_t most = SIZE_MAX) {
    std::size_t count = 0;
    while (count < std::min(most, rest_.size()) && IsDigit(rest_[count])) ++count;
    const std::string_view digits = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return digits;
  }

  // Of `least` to `most` digits.
  int Number(std::size_t least, std::size_t most, int max) {
    const std::string_view digits = Digits(most);
    int number = 0;
    for (const char digit : digits) number = number * 10 + (digit - '0');
    Require(digits.size() >= least && number <= max);
    return number;
  }

  // 2027-01-31, as days since 1970.
  std::int32_t Date() {
    const std::chrono::year year(Number(4, 4, 9999));
    Require(Take('-'));
    const std::chrono::month month(Number(2, 2, 12));
    Require(Take('-'));
    const std::chrono::year_month_day date(year, month, std::chrono::day(Number(2, 2, 31)));
    Require(date.ok());
    return static_cast<std::int32_t>(std::chrono::sys_days(date).time_since_epoch().count());
  }

  // 23:59, 23:59:59 or 23:59:59.999999, as microseconds.
  std::int64_t Time() {
    std::int64_t seconds = Number(2, 2, 23) * 3600;
    Require(Take(':'));
    seconds += Number(2, 2, 59) * 60;
    if (!Take(':')) return seconds * kMicrosPerSecond;
    std::int64_t micros = seconds + Number(2, 2, 59);
    if (!Take('.')) return micros * kMicrosPerSecond;
    const std::string_view digits = Digits(9);
    Require(!digits.empty() && digits.find_first_not_of('0', 6) == std::string_view::npos);
    for (std::size_t i = 0; i < 6; ++i) {
      micros = micros * 10 + (i < digits.size() ? digits[i] - '0' : 0);
    }
    return micros;
  }

  std::int64_t Timestamp() {
    const std::int64_t midnight = Date() * kSecondsPerDay * kMicrosPerSecond;
    Require(Take('T') || Take(' '));
    return midnight + Time();
  }

  // Z, +01, +0100 or +01:00, as microseconds ahead of UTC.
  std::int64_t Zone() {
    if (Take('Z')) return 0;
    const bool behind = Take('-');
    Require(behind || Take('+'));
    std::int64_t minutes = Number(2, 2, 18) * 60;
    if (Take(':') || !rest_.empty()) minutes += Number(2, 2, 59);
    return (behind ? -minutes : minutes) * 60 * kMicrosPerSecond;
  }

 private:
  std::string_view rest_;
  bool ok_ = true;
};

template <typename Number>
bool SetNumber(std::string_view text, ColumnArray& column, std::size_t at) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  Number number = 0;
  const auto [end, fault] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (fault != std::errc() || end != text.data() + text.size()) return false;
  column.Set(at, number);
  return true;
}

bool SetTextDecimal(std::string_view text, ColumnArray& column, std::size_t at) {
  Fields fields(text);
  const bool negative = fields.TakeSign();
  const std::string_view whole = fields.Digits();
  const std::string_view fraction = fields.Take('.') ? fields.Digits() : "";
  std::int64_t scale = std::ssize(fraction);
  if (fields.Take('E') || fields.Take('e')) {
    const int sign = fields.TakeSign() ? -1 : 1;
    scale -= sign * fields.Number(1, 9, INT32_MAX);
  }
  if (!fields.done() || (whole.empty() && fraction.empty())) return false;

  // Zeros wait for a later digit, so that those at the end take none of the precision.
  Int128 unscaled = 0;
  std::int64_t zeros = 0;
  std::int64_t digits = 0;
  for (const std::string_view part : {whole, fraction}) {
    for (const char digit : part) {
      if (digit == '0') {
        zeros += static_cast<int>(digits > 0);
        continue;
      }
      digits += zeros + 1;
      if (digits > kMaxPrecision) return false;
      unscaled = unscaled * kPowersOfTen[std::exchange(zeros, 0) + 1] + (digit - '0');
    }
  }
  return SetDecimal(negative ? -unscaled : unscaled, scale - zeros, column, at);
}

bool SetTextTime(std::string_view text, ColumnArray& column, std::size_t at) {
  Fields fields(text);
  const Kind kind = column.type().kind;
  std::int64_t value = 0;
  if (kind == Kind::kDate) {
    value = fields.Date();
  } else {
    value = kind == Kind::kTime ? fields.Time() : fields.Timestamp();
  }
  if (kind == Kind::kTimestampTz) value -= fields.Zone();
  if (!fields.done()) return false;
  kind == Kind::kDate ? column.Set(at, static_cast<std::int32_t>(value)) : column.Set(at, value);
  return true;
}

// Keys. Of bytes that decode at all, these tell whether they are the value's one spelling.

bool IsBinaryKey(std::string_view bytes, const Type& type, bool has_width) {
  if (type.kind == Kind::kBoolean) return bytes != "\x01";
  if (type.is_integer()) return has_width || bytes.size() == type.arrow_bytes();
  if (type.kind != Kind::kDecimal || bytes.size() <= kScaleBytes) return true;
  if (LoadInt(bytes.data()) != type.scale) return false;
  if (has_width || bytes.size() == kScaleBytes + 1) return true;
  const char sign = (bytes[kScaleBytes + 1] & 0x80) != 0 ? '\xFF' : '\0';
  return bytes[kScaleBytes] != sign;
}

bool IsPlainNumber(std::string_view text, int scale, bool has_width) {
  Fields fields(text);
  if (fields.Take('-')) fields.Require(text.find_first_of("123456789") != std::string_view::npos);
  const std::string_view whole = fields.Digits();
  fields.Require(!whole.empty() && (has_width || whole.size() == 1 || whole[0] != '0'));
  if (scale > 0) fields.Require(fields.Take('.') && std::ssize(fields.Digits()) == scale);
  return fields.done();
}

bool IsTextKey(std::string_view text, const Type& type, bool has_width) {
  constexpr std::size_t kDate = 10;
  constexpr std::size_t kTime = 8;
  switch (type.kind) {
    case Kind::kBoolean:
      return text == "true" || text == "false";
    case Kind::kTime:
      return has_width || text.size() == kTime;
    case Kind::kTimestampTz:
      if (!text.ends_with('Z')) return false;
      text.remove_suffix(1);
      [[fallthrough]];
    case Kind::kTimestamp:
      return text.find('T') == kDate && (has_width || text.size() == kDate + 1 + kTime);
    default:
      return !(type.is_integer() || type.kind == Kind::kDecimal) ||
             IsPlainNumber(text, type.scale, has_width);
  }
}

std::string_view TextForm(Kind kind) {
  switch (kind) {
    case Kind::kBoolean:
      return "true or false";
    case Kind::kDate:
      return "a date such as 2027-01-31";
    case Kind::kTime:
      return "a time such as 23:59:59.999999";
    case Kind::kTimestamp:
      return "a time such as 2027-01-31T23:59:59.999999, with no zone";
    case Kind::kTimestampTz:
      return "a time such as 2027-01-31T23:59:59.999999, and then Z or an offset such as +01:00";
    default:
      return "a number in digits that fits the type";
  }
}

std::string_view BinaryForm(Kind kind) {
  switch (kind) {
    case Kind::kBoolean:
      return R"(\x00, \x01 or \xFF)";
    case Kind::kTinyInt:
      return "1 byte";
    case Kind::kSmallInt:
      return "2 bytes or 1";
    case Kind::kInt:
      return "4, 2 or 1 bytes";
    case Kind::kBigInt:
      return "8, 4, 2 or 1 bytes";
    case Kind::kDouble:
      return "8 or 4 bytes";
    case Kind::kDecimal:
      return "a scale of 4 bytes and a number of up to 16 that fits the type";
    case Kind::kTime:
      return "4 bytes of milliseconds within a day";
    case Kind::kTimestamp:
    case Kind::kTimestampTz:
      return "8 bytes of milliseconds, within 292,000 years of 1970";
    default:
      return "4 bytes";
  }
}

}  // namespace

bool IsUtf8(std::string_view bytes) {
  std::uint64_t seen = 0;
  std::string_view rest = bytes;
  for (; rest.size() >= 8; rest.remove_prefix(8)) seen |= LoadFixed<std::uint64_t>(rest.data());
  for (const unsigned char byte : rest) seen |= byte;
  if ((seen & 0x8080'8080'8080'8080) == 0) return true;

  rapidjson::MemoryStream in(bytes.data(), bytes.size());
  for (unsigned code = 0; in.Tell() < bytes.size();) {
    if (!rapidjson::UTF8<>::Decode(in, &code)) return false;
  }
  return true;
}

bool DecodeBinary(std::string_view bytes, ColumnArray& column, std::size_t at) {
  switch (column.type().kind) {
    case Kind::kTinyInt:
      return SetInteger<std::int8_t>(bytes, column, at);
    case Kind::kSmallInt:
      return SetInteger<std::int16_t>(bytes, column, at);
    case Kind::kInt:
      return SetInteger<std::int32_t>(bytes, column, at);
    case Kind::kBigInt:
      return SetInteger<std::int64_t>(bytes, column, at);
    case Kind::kDouble:
      if (bytes.size() != 4)
        return bytes.size() == 8 && SetInteger<std::int64_t>(bytes, column, at);
      column.Set(at, double{std::bit_cast<float>(LoadInt(bytes.data()))});
      return true;
    case Kind::kDecimal:
      return SetBinaryDecimal(bytes, column, at);
    case Kind::kString:
    case Kind::kBytes:
      return SetString(bytes, column, at);
    default:
      return bytes.size() == column.type().binary_bytes() && SetFixed(bytes.data(), column, at);
  }
}

bool DecodeText(std::string_view text, ColumnArray& column, std::size_t at) {
  switch (column.type().kind) {
    case Kind::kBoolean:
      if (!EqualsIgnoringCase(text, "true") && !EqualsIgnoringCase(text, "false")) return false;
      column.SetBoolean(at, text.size() == 4);
      return true;
    case Kind::kTinyInt:
      return SetNumber<std::int8_t>(text, column, at);
    case Kind::kSmallInt:
      return SetNumber<std::int16_t>(text, column, at);
    case Kind::kInt:
      return SetNumber<std::int32_t>(text, column, at);
    case Kind::kBigInt:
      return SetNumber<std::int64_t>(text, column, at);
    case Kind::kFloat:
      return SetNumber<float>(text, column, at);
    case Kind::kDouble:
      return SetNumber<double>(text, column, at);
    case Kind::kDecimal:
      return SetTextDecimal(text, column, at);
    case Kind::kString:
    case Kind::kBytes:
      return SetString(text, column, at);
    default:
      return SetTextTime(text, column, at);
  }
}

bool DecodeKey(std::string_view bytes, ValueEncoding encoding, std::size_t width,
               ColumnArray& column, std::size_t at) {
  if (width > 0 && bytes.size() != width) return false;
  if (encoding == ValueEncoding::kBinary) {
    return IsBinaryKey(bytes, column.type(), width > 0) && DecodeBinary(bytes, column, at);
  }
  return IsTextKey(bytes, column.type(), width > 0) && DecodeText(bytes, column, at);
}

std::string Expected(const Type& type, ValueEncoding encoding) {
  if (type.has_offsets()) return type.kind == Kind::kString ? "UTF-8" : "any bytes";
  return encoding == ValueEncoding::kText ? fmt::format("as text, {}", TextForm(type.kind))
                                          : fmt::format("in binary, {}", BinaryForm(type.kind));
}

std::string ExpectedOfKey(const Type& type, ValueEncoding encoding, std::size_t width) {
  std::string expected = Expected(type, encoding);
  if (width > 0) expected += fmt::format(", at its width of {} bytes", width);
  if (type.has_offsets()) return expected;
  expected += ". So that two keys never become one, a key has only one spelling: ";
  if (encoding == ValueEncoding::kBinary) {
    return expected + "as Bytes.toBytes writes its very type, unless the column has a width";
  }
  if (type.kind >= Kind::kTime) {
    return expected + "T before a time, Z as a zone, and whole seconds unless it has a width";
  }
  return expected + "lower case, no +, all its decimals, and no leading 0 unless it has a width";
}

}  // namespace hblite::columnar
