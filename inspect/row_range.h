// inspect/row_range.h: the rows [start, end), where an empty bound is open.
#pragma once

#include <algorithm>
#include <string>

#include "storage/file_info.h"

namespace hblite::inspect {

struct RowRange {
  std::string start{};
  std::string end{};

  static RowRange Of(const storage::FileInfo& file) {
    return {file.first_row, file.last_row + '\0'};
  }
  static RowRange Of(const storage::FileShare& share) { return {share.start_row, share.end_row}; }

  [[nodiscard]] bool empty() const { return !end.empty() && start >= end; }

  [[nodiscard]] RowRange Within(const RowRange& other) const {
    const bool ends_first = other.end.empty() || (!end.empty() && end < other.end);
    return {std::max(start, other.start), ends_first ? end : other.end};
  }

  bool operator==(const RowRange&) const = default;
};

}  // namespace hblite::inspect
