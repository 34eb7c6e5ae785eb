// cli/shell/printer.h: output laid out as `hbase shell` does it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <span>
#include <string>
#include <string_view>

#include "cli/shell/formatters.h"
#include "hblite/bytes.h"
#include "hblite/cell.h"

namespace hblite::shell {

class Printer {
 public:
  // Timestamps are local times, unless `epoch_timestamps` asks for milliseconds.
  explicit Printer(std::ostream& out, bool epoch_timestamps = false)
      : out_(out), epoch_timestamps_(epoch_timestamps) {}

  // On a terminal this wide, two columns line up and wrap. At 0 they are only spaced.
  void set_width(std::size_t width) { width_ = width; }

  void Line(std::string_view text);
  void Header(std::string_view left, std::string_view right) { Columns("", left, "  ", right); }
  void Row(std::string_view left, std::string_view right) { Columns(" ", left, " ", right); }
  void Footer(std::uint64_t rows);
  void List(std::string_view title, std::span<const std::string> lines);
  void Flush();

  // "timestamp=..., value=...", or for a marker "timestamp=..., type=...".
  [[nodiscard]] std::string Describe(const Cell& cell, Formatter formatter = Bytes::ToStringBinary);

  // True once a write has failed, as it does when the reader of a pipe has gone.
  [[nodiscard]] bool broken() const;

 private:
  void Columns(std::string_view inset, std::string_view left, std::string_view gap,
               std::string_view right);
  const std::string& TimeText(std::int64_t timestamp);

  std::ostream& out_;
  bool epoch_timestamps_;
  std::size_t width_ = 0;
  std::string line_;
  std::int64_t last_timestamp_ = kLatestTimestamp;  // The cells of a row often share one.
  std::string last_time_text_;
};

}  // namespace hblite::shell
