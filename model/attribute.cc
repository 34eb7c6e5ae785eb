#include "model/attribute.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "hblite/bytes.h"
#include "hblite/error.h"

namespace hblite {
namespace {

[[noreturn]] void Refuse(std::string_view key, std::string_view text, std::string_view wanted) {
  throw Error(ErrorCode::kDoNotRetry,
              fmt::format("{} must be {}, not '{}'", key, wanted, Bytes::ToStringBinary(text)));
}

template <typename Number>
bool ParseWhole(std::string_view text, Number& value) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size();
}

}  // namespace

std::int64_t ParseInteger(std::string_view key, std::string_view text, std::int64_t min,
                          std::int64_t max) {
  std::int64_t value = 0;
  if (!ParseWhole(text, value) || value < min || value > max) {
    Refuse(key, text, fmt::format("a whole number from {} to {}", min, max));
  }
  return value;
}

double ParseNumber(std::string_view key, std::string_view text) {
  double value = 0;
  if (!ParseWhole(text, value) || !std::isfinite(value)) Refuse(key, text, "a number");
  return value;
}

bool ParseBoolean(std::string_view key, std::string_view text) {
  if (EqualsIgnoringCase(text, "true")) return true;
  if (EqualsIgnoringCase(text, "false")) return false;
  Refuse(key, text, "true or false");
}

bool EqualsIgnoringCase(std::string_view a, std::string_view b) {
  const auto lower = [](char c) { return c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c; };
  return std::ranges::equal(a, b, {}, lower, lower);
}

}  // namespace hblite
