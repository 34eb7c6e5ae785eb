#include "config/values.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <limits>
#include <optional>

#include "hblite/bytes.h"
#include "hblite/error.h"
#include "model/attribute.h"

namespace hblite::config {
namespace {

using Integer = std::optional<std::int64_t>;

// As Java's Long.parseLong, which takes a plus sign.
Integer Digits(std::string_view text, int base = 10) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
  return error == std::errc() && end == text.data() + text.size() ? Integer(value) : std::nullopt;
}

Integer Whole(std::string_view text) {
  const std::size_t sign = text.starts_with('-') ? 1 : 0;
  if (!EqualsIgnoringCase(text.substr(sign, 2), "0x")) return Digits(text);
  return Digits(fmt::format("{}{}", text.substr(0, sign), text.substr(sign + 2)), 16);
}

// The number before `suffix`, if the text ends with that.
Integer Before(std::string_view text, std::string_view suffix) {
  const std::size_t digits = text.size() - std::min(text.size(), suffix.size());
  if (!EqualsIgnoringCase(text.substr(digits), suffix)) return std::nullopt;
  return Digits(text.substr(0, digits));
}

Integer Size(std::string_view text) {
  std::int64_t unit = 1;
  for (const char* suffix : {"k", "m", "g", "t", "p", "e"}) {
    unit *= 1024;
    std::int64_t bytes = 0;
    if (const Integer count = Before(text, suffix)) {
      return __builtin_mul_overflow(*count, unit, &bytes) ? std::nullopt : Integer(bytes);
    }
  }
  return Whole(text);
}

// As Java's TimeUnit, it rounds toward zero and stops at the ends of the range.
Integer Duration(std::string_view text, std::int64_t result_ns) {
  constexpr std::int64_t kSecond = 1'000'000'000;
  constexpr std::array<std::pair<std::string_view, std::int64_t>, 7> kUnits{{
      {"ns", 1},
      {"us", 1000},
      {"ms", 1'000'000},
      {"s", kSecond},
      {"m", 60 * kSecond},
      {"h", 3600 * kSecond},
      {"d", 86'400 * kSecond},
  }};
  using Limits = std::numeric_limits<std::int64_t>;
  for (const auto& [suffix, unit_ns] : kUnits) {
    const Integer count = Before(text, suffix);
    if (!count) continue;
    if (unit_ns < result_ns) return *count / (result_ns / unit_ns);
    std::int64_t result = 0;
    if (!__builtin_mul_overflow(*count, unit_ns / result_ns, &result)) return result;
    return *count < 0 ? Limits::min() : Limits::max();
  }
  return Whole(text);
}

std::string Number(std::string_view key, std::string_view text) {
  const auto is_digit = [&](std::size_t i) {
    return (text[i] >= '0' && text[i] <= '9') || text[i] == '.';
  };
  if (text.size() > 1 && text.front() == '+' && is_digit(1)) text.remove_prefix(1);
  if (text.size() > 1 && text.find_last_of("fFdD") == text.size() - 1 &&
      is_digit(text.size() - 2)) {
    text.remove_suffix(1);
  }
  ParseNumber(key, text);
  return std::string(text);
}

}  // namespace

std::string_view Trim(std::string_view text) {
  const auto is_blank = [](char c) { return static_cast<unsigned char>(c) <= ' '; };
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

std::string ReadAs(Type type, std::string_view key, std::string_view text) {
  const std::string_view trimmed = Trim(text);
  const auto plain = [&](const Integer& value, std::string_view wanted) {
    if (value) return std::to_string(*value);
    throw Error(ErrorCode::kDoNotRetry, fmt::format("{} must be {}, not '{}'", key, wanted,
                                                    Bytes::ToStringBinary(trimmed)));
  };
  switch (type) {
    case Type::kText:
      return std::string(text);
    case Type::kName:
      return std::string(trimmed);
    case Type::kBoolean:
      return ParseBoolean(key, trimmed) ? "true" : "false";
    case Type::kNumber:
      return Number(key, trimmed);
    case Type::kInteger:
      return plain(Whole(trimmed), "a whole number");
    case Type::kBytes:
      return plain(Size(trimmed), "a number of bytes, or a size such as 128m");
    case Type::kMillis:
      return plain(Duration(trimmed, 1'000'000), "a number of ms, or a time such as 30s");
    case Type::kSeconds:
      break;
  }
  return plain(Duration(trimmed, 1'000'000'000), "a number of seconds, or a time such as 7d");
}

}  // namespace hblite::config
