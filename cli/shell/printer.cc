#include "cli/shell/printer.h"

#include <fmt/core.h>

#include <algorithm>
#include <ctime>
#include <ostream>

#include "hblite/bytes.h"

namespace hblite::shell {
namespace {

constexpr std::size_t kNarrowestTable = 20;

// As Java's LocalDateTime prints itself.
std::string LocalTime(std::int64_t timestamp) {
  const std::time_t seconds = timestamp / 1000;
  const std::int64_t millis = timestamp % 1000;
  std::tm time{};
  localtime_r(&seconds, &time);
  const int year = time.tm_year + 1900;
  std::string text = fmt::format("{}{}-{:02}-{:02}T{:02}:{:02}", year > 9999 ? "+" : "", year,
                                 time.tm_mon + 1, time.tm_mday, time.tm_hour, time.tm_min);
  if (time.tm_sec != 0 || millis != 0) text += fmt::format(":{:02}", time.tm_sec);
  if (millis != 0) text += fmt::format(".{:03}", millis);
  return text;
}

std::string_view TakeFront(std::string_view& text, std::size_t most) {
  const std::string_view front = text.substr(0, most);
  text.remove_prefix(front.size());
  return front;
}

}  // namespace

void Printer::Line(std::string_view text) { out_ << text << '\n'; }

void Printer::Footer(std::uint64_t rows) { Line(fmt::format("{} row(s)", rows)); }

void Printer::Flush() { out_.flush(); }

bool Printer::broken() const { return out_.fail(); }

void Printer::Columns(std::string_view inset, std::string_view left, std::string_view gap,
                      std::string_view right) {
  if (width_ < kNarrowestTable) {
    out_ << line_.assign(inset).append(left).append(gap).append(right).append("\n");
    return;
  }
  const std::size_t left_width = width_ / 4;
  do {
    line_.assign(inset).append(TakeFront(left, left_width));
    if (!right.empty()) line_.resize(left_width + 2, ' ');
    out_ << line_.append(TakeFront(right, width_ - left_width - 2)).append("\n");
  } while (!left.empty() || !right.empty());
}

const std::string& Printer::TimeText(std::int64_t timestamp) {
  if (timestamp != last_timestamp_ || last_time_text_.empty()) {
    last_timestamp_ = timestamp;
    last_time_text_ = epoch_timestamps_ ? std::to_string(timestamp) : LocalTime(timestamp);
  }
  return last_time_text_;
}

std::string Printer::Describe(const Cell& cell) {
  const std::string& time = TimeText(cell.timestamp);
  if (cell.is_marker()) return fmt::format("timestamp={}, type={}", time, NameOf(cell.type));
  return fmt::format("timestamp={}, value={}", time, Bytes::ToStringBinary(cell.value));
}

}  // namespace hblite::shell
