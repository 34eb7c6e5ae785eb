#include "cli/shell/units.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>
#include <span>

#include "cli/shell/refuse.h"
#include "hblite/schema.h"
#include "model/attribute.h"

namespace hblite::shell {
namespace {

struct Unit {
  std::int64_t size;
  std::string_view name;
  std::string_view other_name;
};

constexpr auto kTimeUnits = std::to_array<Unit>({{86400, "DAY", "DAYS"},
                                                 {3600, "HOUR", "HOURS"},
                                                 {60, "MINUTE", "MINUTES"},
                                                 {1, "SECOND", "SECONDS"}});
constexpr auto kSizeUnits = std::to_array<Unit>({{1LL << 40, "TB", "T"},
                                                 {1 << 30, "GB", "G"},
                                                 {1 << 20, "MB", "M"},
                                                 {1 << 10, "KB", "K"},
                                                 {1, "B", "B"}});

std::string TimeTerm(std::int64_t count, const Unit& unit) {
  return fmt::format("{} {}", count, count == 1 ? unit.name : unit.other_name);
}

std::string SizeTerm(std::int64_t count, const Unit& unit) {
  return fmt::format("{}{}", count, unit.name);
}

// " (1 DAY 1 HOUR)", or nothing if only the smallest unit fits.
std::string Breakdown(std::int64_t amount, std::span<const Unit> units,
                      std::string (*term)(std::int64_t, const Unit&)) {
  if (amount < units[units.size() - 2].size) return "";
  std::string text;
  for (const Unit& unit : units) {
    if (amount >= unit.size) text += (text.empty() ? " (" : " ") + term(amount / unit.size, unit);
    amount %= unit.size;
  }
  return text + ")";
}

std::string_view TakeUntil(std::string_view& text, std::size_t end) {
  const std::string_view taken = text.substr(0, end);
  text.remove_prefix(taken.size());
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  return taken;
}

// The sum of terms such as "1 DAY 2 HOURS". A number without a unit counts the smallest.
std::optional<std::int64_t> Sum(std::string_view text, std::span<const Unit> units) {
  std::int64_t sum = 0;
  do {
    const std::string_view digits = TakeUntil(text, text.find_first_not_of("0123456789"));
    const std::string_view name = TakeUntil(text, text.find_first_of(" 0123456789"));
    const auto unit = std::ranges::find_if(units, [&](const Unit& known) {
      return EqualsIgnoringCase(name, known.name) || EqualsIgnoringCase(name, known.other_name) ||
             (name.empty() && text.empty() && known.size == 1);
    });
    std::int64_t count = 0;
    if (std::from_chars(digits.data(), digits.data() + digits.size(), count).ec != std::errc() ||
        unit == units.end() || count > (INT64_MAX - sum) / unit->size) {
      return std::nullopt;
    }
    sum += count * unit->size;
  } while (!text.empty());
  return sum;
}

std::int64_t ParseAmount(std::string_view key, std::string_view text, std::span<const Unit> units,
                         std::string_view example) {
  const std::size_t open = text.ends_with(')') ? text.find('(') : std::string_view::npos;
  const std::optional<std::int64_t> amount = Sum(text.substr(0, open), units);
  const bool agrees = open == std::string_view::npos ||
                      amount == Sum(text.substr(open + 1, text.size() - open - 2), units);
  if (!amount || !agrees) Invalid("Expected {} for {}, not {}", example, key, Quoted(text));
  return *amount;
}

}  // namespace

std::string DurationText(std::int64_t seconds) {
  if (seconds == kForever) return "FOREVER";
  return TimeTerm(seconds, kTimeUnits.back()) + Breakdown(seconds, kTimeUnits, TimeTerm);
}

std::string SizeText(std::int64_t bytes) {
  return fmt::format("{} B{}", bytes, Breakdown(bytes, kSizeUnits, SizeTerm));
}

std::int64_t ParseDuration(std::string_view key, std::string_view text) {
  if (EqualsIgnoringCase(text, "FOREVER")) return kForever;
  return ParseAmount(key, text, kTimeUnits, "a time such as 3600, '1 DAY' or 'FOREVER'");
}

std::int64_t ParseSize(std::string_view key, std::string_view text) {
  return ParseAmount(key, text, kSizeUnits, "a size such as 65536 or '64KB'");
}

}  // namespace hblite::shell
