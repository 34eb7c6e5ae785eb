#include "hblite/filters/column_filters.h"

#include <algorithm>
#include <limits>

#include "filter/arguments.h"
#include "hblite/bytes.h"

namespace hblite {
namespace {

template <typename T>
std::vector<T> Sorted(std::vector<T> values) {
  std::sort(values.begin(), values.end());
  return values;
}

}  // namespace

std::unique_ptr<Filter> FamilyFilter::Clone() const {
  return std::make_unique<FamilyFilter>(op, comparator);
}

std::unique_ptr<Filter> QualifierFilter::Clone() const {
  return std::make_unique<QualifierFilter>(op, comparator);
}

std::unique_ptr<Filter> ColumnPrefixFilter::Clone() const {
  return std::make_unique<ColumnPrefixFilter>(prefix);
}

Filter::Code ColumnPrefixFilter::FilterCell(const Cell& cell) {
  const int order = cell.qualifier.compare(0, prefix.size(), prefix);
  if (order < 0) return Code::kSeekUsingHint;
  return order == 0 ? Code::kInclude : Code::kNextRow;
}

MultipleColumnPrefixFilter::MultipleColumnPrefixFilter(std::vector<std::string> prefixes)
    : prefixes(Sorted(std::move(prefixes))) {
  const auto repeated = std::adjacent_find(this->prefixes.begin(), this->prefixes.end());
  if (repeated != this->prefixes.end()) {
    RefuseArgument("MultipleColumnPrefixFilter repeats the prefix '" +
                   Bytes::ToStringBinary(*repeated) + "'");
  }
}

std::unique_ptr<Filter> MultipleColumnPrefixFilter::Clone() const {
  return std::make_unique<MultipleColumnPrefixFilter>(prefixes);
}

Filter::Code MultipleColumnPrefixFilter::FilterCell(const Cell& cell) {
  if (prefixes.empty()) return Code::kInclude;
  const auto above = std::upper_bound(prefixes.begin(), prefixes.end(), cell.qualifier);
  if (above != prefixes.begin() && cell.qualifier.starts_with(above[-1])) return Code::kInclude;
  if (above == prefixes.end()) return Code::kNextRow;
  next_prefix_ = *above;
  return Code::kSeekUsingHint;
}

std::unique_ptr<Filter> ColumnRangeFilter::Clone() const {
  return std::make_unique<ColumnRangeFilter>(min, include_min, max, include_max);
}

Filter::Code ColumnRangeFilter::FilterCell(const Cell& cell) {
  const int from_min = min ? cell.qualifier.compare(*min) : 1;
  if (from_min < 0) return Code::kSeekUsingHint;
  if (from_min == 0 && !include_min) return Code::kNextColumn;
  const int from_max = max ? cell.qualifier.compare(*max) : -1;
  return from_max < 0 || (from_max == 0 && include_max) ? Code::kInclude : Code::kNextRow;
}

std::optional<Cell> ColumnRangeFilter::NextCellHint(const Cell& cell) {
  return min ? std::optional(Cell::FirstOn(cell.row, cell.family, *min)) : std::nullopt;
}

ColumnCountGetFilter::ColumnCountGetFilter(int limit)
    : limit(NotNegative(limit, "ColumnCountGetFilter's limit")) {}

std::unique_ptr<Filter> ColumnCountGetFilter::Clone() const {
  return std::make_unique<ColumnCountGetFilter>(limit);
}

ColumnPaginationFilter::ColumnPaginationFilter(int limit, int offset)
    : limit(NotNegative(limit, "ColumnPaginationFilter's limit")),
      offset(NotNegative(offset, "ColumnPaginationFilter's offset")) {}

ColumnPaginationFilter::ColumnPaginationFilter(int limit, std::string_view column_offset)
    : limit(NotNegative(limit, "ColumnPaginationFilter's limit")), column_offset(column_offset) {}

std::unique_ptr<Filter> ColumnPaginationFilter::Clone() const {
  auto clone = std::make_unique<ColumnPaginationFilter>(*this);
  clone->Reset();
  return clone;
}

Filter::Code ColumnPaginationFilter::FilterCell(const Cell& cell) {
  // In HBase the sum wraps, and the page is then empty.
  const bool wraps = limit > std::numeric_limits<int>::max() - offset;
  if (wraps || columns_ >= offset + limit) return Code::kNextRow;
  if (column_offset && columns_ == 0 && cell.qualifier < *column_offset) {
    return Code::kSeekUsingHint;
  }
  return columns_++ < offset ? Code::kNextColumn : Code::kIncludeAndNextColumn;
}

std::optional<Cell> ColumnPaginationFilter::NextCellHint(const Cell& cell) {
  if (!column_offset) return std::nullopt;
  return Cell::FirstOn(cell.row, cell.family, *column_offset);
}

std::unique_ptr<Filter> FirstKeyOnlyFilter::Clone() const {
  return std::make_unique<FirstKeyOnlyFilter>();
}

FirstKeyValueMatchingQualifiersFilter::FirstKeyValueMatchingQualifiersFilter(
    std::vector<std::string> qualifiers)
    : qualifiers(Sorted(std::move(qualifiers))) {}

std::unique_ptr<Filter> FirstKeyValueMatchingQualifiersFilter::Clone() const {
  return std::make_unique<FirstKeyValueMatchingQualifiersFilter>(qualifiers);
}

Filter::Code FirstKeyValueMatchingQualifiersFilter::FilterCell(const Cell& cell) {
  if (found_) return Code::kNextRow;
  found_ = std::binary_search(qualifiers.begin(), qualifiers.end(), cell.qualifier);
  return Code::kInclude;
}

TimestampsFilter::TimestampsFilter(std::vector<std::int64_t> timestamps, bool can_hint)
    : timestamps(Sorted(std::move(timestamps))), can_hint(can_hint) {
  if (!this->timestamps.empty()) NotNegative(this->timestamps[0], "TimestampsFilter's timestamp");
}

std::unique_ptr<Filter> TimestampsFilter::Clone() const {
  return std::make_unique<TimestampsFilter>(timestamps, can_hint);
}

Filter::Code TimestampsFilter::FilterCell(const Cell& cell) {
  const auto above = std::upper_bound(timestamps.begin(), timestamps.end(), cell.timestamp);
  if (above == timestamps.begin()) return Code::kNextColumn;
  if (above[-1] == cell.timestamp) return Code::kInclude;
  return can_hint ? Code::kSeekUsingHint : Code::kSkip;
}

std::optional<Cell> TimestampsFilter::NextCellHint(const Cell& cell) {
  if (!can_hint) return std::nullopt;
  const auto not_below = std::lower_bound(timestamps.begin(), timestamps.end(), cell.timestamp);
  if (not_below == timestamps.begin()) return Cell::LastOn(cell.row, cell.family, cell.qualifier);
  Cell hint = Cell::FirstOn(cell.row, cell.family, cell.qualifier);
  hint.timestamp = not_below[-1];
  return hint;
}

}  // namespace hblite
