#include "cli/shell/formatters.h"

#include <fmt/ranges.h>

#include <array>
#include <cmath>
#include <vector>

#include "cli/shell/refuse.h"

namespace hblite::shell {
namespace {

// A stored escape sequence must not get to drive the terminal.
std::string ToString(std::string_view bytes) {
  std::string text;
  for (const char c : bytes) {
    const bool control = static_cast<unsigned char>(c) < ' ' || c == '\x7F';
    if (control) {
      text += Bytes::ToStringBinary({&c, 1});
    } else {
      text += c;
    }
  }
  return text;
}

std::string ToHex(std::string_view bytes) {
  std::string text;
  for (const char c : bytes) text += fmt::format("{:02x}", static_cast<unsigned char>(c));
  return text;
}

// As Ruby's Float prints itself.
std::string FloatText(double number) {
  if (std::isnan(number)) return "NaN";
  if (std::isinf(number)) return number < 0 ? "-Infinity" : "Infinity";
  std::string text = fmt::format("{}", number);
  if (text.find('.') == std::string::npos) text.insert(std::min(text.find('e'), text.size()), ".0");
  return text;
}

// Java reads the first bytes of a longer value.
template <auto kDecode>
std::string ToNumber(std::string_view bytes) {
  using Number = decltype(kDecode(bytes));
  const Number number = kDecode(bytes.substr(0, sizeof(Number)));
  if constexpr (std::is_floating_point_v<Number>) {
    return FloatText(number);
  } else {
    return fmt::to_string(number);
  }
}

std::string ToBoolean(std::string_view bytes) { return fmt::to_string(Bytes::ToBoolean(bytes)); }

constexpr auto kFormatters = std::to_array<std::pair<std::string_view, Formatter>>({
    {"toStringBinary", Bytes::ToStringBinary},
    {"toString", ToString},
    {"toHex", ToHex},
    {"toLong", ToNumber<Bytes::ToLong>},
    {"toInt", ToNumber<Bytes::ToInt>},
    {"toShort", ToNumber<Bytes::ToShort>},
    {"toDouble", ToNumber<Bytes::ToDouble>},
    {"toFloat", ToNumber<Bytes::ToFloat>},
    {"toBoolean", ToBoolean},
});

}  // namespace

void CheckFormatterClass(std::string_view name) {
  if (name == "org.apache.hadoop.hbase.util.Bytes" || name == "Bytes") return;
  Unsupported("The formatter class {} is not supported: hblite cannot load Java", Quoted(name));
}

Formatter FindFormatter(std::string_view name) {
  if (const std::size_t end = name.find(")."); name.starts_with("c(") && end != name.npos) {
    CheckFormatterClass(name.substr(2, end - 2));
    name.remove_prefix(end + 2);
  }
  std::vector<std::string_view> names;
  for (const auto& [known, formatter] : kFormatters) {
    if (known == name) return formatter;
    names.push_back(known);
  }
  Unsupported("The formatter {} is not supported; there are {}", Quoted(name),
              fmt::to_string(fmt::join(names, ", ")));
}

}  // namespace hblite::shell
