#include "hblite/query.h"

#include <fmt/core.h>

#include <algorithm>

#include "hblite/bytes.h"
#include "hblite/error.h"

namespace hblite {
namespace {

void CheckRowLength(std::string_view row) {
  if (row.size() > kMaxRowBytes) {
    throw Error(ErrorCode::kIllegalArgument,
                fmt::format("Row length {} is > {}", row.size(), kMaxRowBytes));
  }
}

}  // namespace

void CheckRow(std::string_view row) {
  if (row.empty()) throw Error(ErrorCode::kIllegalArgument, "Row length is 0");
  CheckRowLength(row);
}

Columns::Family& Columns::Entry(std::string_view family) {
  const auto at = std::ranges::lower_bound(families_, family, {}, &Family::name);
  if (at != families_.end() && at->name == family) return *at;
  return *families_.insert(at, {std::string(family), {}});
}

void Columns::AddFamily(std::string_view family) { Entry(family).qualifiers.clear(); }

void Columns::AddColumn(std::string_view family, std::string_view qualifier) {
  Entry(family).qualifiers.emplace(qualifier);
}

TimeRange Query::TimeRangeOf(std::string_view family) const {
  TimeRange range = time_range;
  for (const auto& [name, own_range] : family_time_ranges) {
    if (name == family) range = own_range;
  }
  return range;
}

Get::Get(std::string_view row_key) : row(row_key) { CheckRow(row); }

Scan& Scan::WithStartRow(std::string_view row, bool inclusive) {
  CheckRowLength(row);
  start_row = row;
  include_start_row = inclusive;
  return *this;
}

Scan& Scan::WithStopRow(std::string_view row, bool inclusive) {
  CheckRowLength(row);
  stop_row = row;
  include_stop_row = inclusive;
  return *this;
}

Scan& Scan::WithPrefix(std::string_view prefix) {
  return WithStartRow(prefix).WithStopRow(Bytes::PrefixSuccessor(prefix));
}

Scan& Scan::Reversed(bool value) {
  reversed = value;
  return *this;
}

Scan& Scan::Raw(bool value) {
  raw = value;
  return *this;
}

Scan& Scan::WithLimit(int rows) {
  limit = rows;
  return *this;
}

Scan& Scan::WithBatch(int cells) {
  batch = cells;
  return *this;
}

}  // namespace hblite
