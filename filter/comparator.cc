#include "hblite/comparator.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <tuple>

#include "filter/text.h"
#include "hblite/bytes.h"

namespace hblite {

int BinaryComparator::Compare(std::string_view stored) const { return stored.compare(value); }

int BinaryPrefixComparator::Compare(std::string_view stored) const {
  return stored.compare(0, value.size(), value);
}

int BinaryComponentComparator::Compare(std::string_view stored) const {
  return stored.compare(std::min(offset, stored.size()), value.size(), value);
}

int LongComparator::Compare(std::string_view stored) const {
  if (stored.size() != sizeof(value)) {
    throw Error(ErrorCode::kDoNotRetry,
                fmt::format("LongComparator needs 8 bytes but met {}", stored.size()));
  }
  const std::int64_t number = Bytes::ToLong(stored);
  return number == value ? 0 : (number < value ? -1 : 1);
}

BigDecimalComparator::BigDecimalComparator(std::string_view encoded)
    : value_(encoded), decimal_(Decode(encoded, ErrorCode::kIllegalArgument)) {}

BigDecimalComparator::BigDecimalComparator(std::int64_t unscaled, std::int32_t scale)
    : BigDecimalComparator(Bytes::FromInt(scale) + Bytes::FromLong(unscaled)) {}

BigDecimalComparator::Decimal BigDecimalComparator::Decode(std::string_view encoded,
                                                           ErrorCode code) {
  if (encoded.size() < 5 || encoded.size() > kMaxBytes) {
    throw Error(code, fmt::format("BigDecimalComparator needs from 5 to {} bytes but met {}",
                                  kMaxBytes, encoded.size()));
  }
  const bool negative = (encoded[4] & 0x80) != 0;
  std::string digits;  // Least significant first.
  const auto multiply_add = [&digits](unsigned factor, unsigned carry) {
    for (char& digit : digits) {
      carry += factor * static_cast<unsigned>(digit);
      digit = static_cast<char>(carry % 10);
      carry /= 10;
    }
    for (; carry > 0; carry /= 10) digits.push_back(static_cast<char>(carry % 10));
  };
  for (const char byte : encoded.substr(4)) {
    multiply_add(256, static_cast<unsigned char>(negative ? ~byte : byte));
  }
  if (negative) multiply_add(1, 1);
  if (digits.empty()) return {};
  const auto exponent = std::ssize(digits) - Bytes::ToInt(encoded.substr(0, 4));
  digits.erase(0, digits.find_first_not_of('\0'));
  std::reverse(digits.begin(), digits.end());
  return {negative ? -1 : 1, exponent, std::move(digits)};
}

int BigDecimalComparator::Compare(std::string_view stored) const {
  const Decimal number = Decode(stored, ErrorCode::kDoNotRetry);
  if (number.sign != decimal_.sign) return number.sign - decimal_.sign;
  const auto order =
      std::tie(number.exponent, number.digits) <=> std::tie(decimal_.exponent, decimal_.digits);
  return std::is_eq(order) ? 0 : (std::is_lt(order) ? -number.sign : number.sign);
}

int BitComparator::Compare(std::string_view stored) const {
  if (stored.size() != value.size()) return -1;
  for (std::size_t i = 0; i < value.size(); ++i) {
    const char a = stored[i];
    const char b = value[i];
    if ((op == Op::kAnd ? a & b : (op == Op::kOr ? a | b : a ^ b)) != 0) return 0;
  }
  return -1;
}

SubstringComparator::SubstringComparator(std::string_view substring)
    : value_(text::ToLowerCase(substring)) {}

int SubstringComparator::Compare(std::string_view stored) const {
  // Decoding is slow, and other characters are no part of a match for ASCII.
  const bool is_plain = text::IsAscii(value_) && !text::MayLowerToAscii(stored);
  const std::string lower = is_plain ? text::AsciiToLowerCase(stored) : text::ToLowerCase(stored);
  // Unlike std::string::find, memmem takes linear time on any input.
  return memmem(lower.data(), lower.size(), value_.data(), value_.size()) != nullptr ? 0 : -1;
}

bool Comparator::Accepts(CompareOp op, std::string_view stored) const {
  return op != CompareOp::kNoOp &&
         Holds(op, std::visit([stored](const auto& kind) { return kind.Compare(stored); }, *kind_));
}

}  // namespace hblite
