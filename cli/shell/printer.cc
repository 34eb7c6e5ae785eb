#include "cli/shell/printer.h"

#include <fmt/core.h>

#include <algorithm>
#include <ctime>
#include <ostream>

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

// Moves up to `most` characters of UTF-8 to the end of `line`, and returns how many.
std::size_t MoveFront(std::string_view& text, std::size_t most, std::string& line) {
  std::size_t characters = 0;
  std::size_t end = 0;
  for (; end < text.size(); ++end) {
    if ((text[end] & 0xC0) == 0x80) continue;
    if (characters == most) break;
    ++characters;
  }
  line.append(text.substr(0, end));
  text.remove_prefix(end);
  return characters;
}

}  // namespace

void Printer::Line(std::string_view text) { out_ << text << '\n'; }

void Printer::Footer(std::uint64_t rows) { Line(fmt::format("{} row(s)", rows)); }

void Printer::List(std::string_view title, std::span<const std::string> lines) {
  Line(title);
  for (const std::string& line : lines) Line(line);
  Footer(lines.size());
}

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
    const std::size_t used = inset.size() + MoveFront(left, left_width, line_.assign(inset));
    if (!right.empty()) line_.append(left_width + 2 - used, ' ');
    MoveFront(right, width_ - left_width - 2, line_);
    out_ << line_.append("\n");
  } while (!left.empty() || !right.empty());
}

const std::string& Printer::TimeText(std::int64_t timestamp) {
  if (timestamp != last_timestamp_ || last_time_text_.empty()) {
    last_timestamp_ = timestamp;
    last_time_text_ = epoch_timestamps_ ? std::to_string(timestamp) : LocalTime(timestamp);
  }
  return last_time_text_;
}

std::string Printer::Describe(const Cell& cell, Formatter formatter) {
  constexpr std::size_t kRoomForWords = 64;
  std::string text;
  text.reserve(kRoomForWords + cell.value.size());
  text.append("timestamp=").append(TimeText(cell.timestamp));
  if (cell.is_marker()) {
    text.append(", type=").append(NameOf(cell.type));
  } else {
    text.append(", value=").append(formatter(cell.value));
  }
  return text;
}

}  // namespace hblite::shell
