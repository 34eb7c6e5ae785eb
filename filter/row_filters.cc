#include "hblite/filters/row_filters.h"

#include <fmt/core.h>

#include <algorithm>
#include <random>
#include <utility>

#include "filter/arguments.h"
#include "hblite/bytes.h"

namespace hblite {
namespace {

using Range = MultiRowRangeFilter::Range;

bool StartsAfter(const Range& range, std::string_view row) {
  return range.include_start ? range.start > row : range.start >= row;
}

bool StopsBefore(const Range& range, std::string_view row) {
  return !range.stop.empty() && (range.include_stop ? range.stop < row : range.stop <= row);
}

std::vector<Range> SortAndMerge(std::vector<Range> ranges) {
  if (ranges.empty()) RefuseArgument("MultiRowRangeFilter needs at least one range");
  std::ranges::sort(ranges, [](const Range& a, const Range& b) {
    return a.start != b.start ? a.start < b.start : a.include_start && !b.include_start;
  });
  std::vector<Range> merged;
  for (Range& range : ranges) {
    if (StopsBefore(range, range.start)) {
      RefuseArgument(fmt::format("MultiRowRangeFilter's range from '{}' stops before that, at '{}'",
                                 Bytes::ToStringBinary(range.start),
                                 Bytes::ToStringBinary(range.stop)));
    }
    if (merged.empty() ||
        (StopsBefore(merged.back(), range.start) && StartsAfter(range, merged.back().stop))) {
      merged.push_back(std::move(range));
    } else if (Range& last = merged.back(); last.stop == range.stop) {
      last.include_stop = last.include_stop || range.include_stop;
    } else if (range.stop.empty() || StopsBefore(last, range.stop)) {
      last.stop = std::move(range.stop);
      last.include_stop = range.include_stop;
    }
  }
  return merged;
}

}  // namespace

std::unique_ptr<Filter> RowFilter::Clone() const {
  return std::make_unique<RowFilter>(op, comparator);
}

std::unique_ptr<Filter> PrefixFilter::Clone() const {
  return std::make_unique<PrefixFilter>(prefix);
}

void PrefixFilter::SetReversed(bool reversed) {
  reversed_ = reversed;
  if (reversed) successor_ = Bytes::PrefixSuccessor(prefix);
}

bool PrefixFilter::FilterRowKey(std::string_view row) {
  if (passed_) return true;
  const int order = row.compare(0, prefix.size(), prefix);
  matches_ = order == 0;
  before_ = reversed_ ? order > 0 : order < 0;
  passed_ = !matches_ && !before_;
  return passed_;
}

Filter::Code PrefixFilter::FilterCell(const Cell& /*cell*/) {
  if (before_) return Code::kSeekUsingHint;
  return matches_ ? Code::kInclude : Code::kNextRow;
}

std::optional<Cell> PrefixFilter::NextCellHint(const Cell& /*cell*/) {
  return Cell::FirstOn(reversed_ ? successor_ : prefix);
}

std::unique_ptr<Filter> InclusiveStopFilter::Clone() const {
  return std::make_unique<InclusiveStopFilter>(stop_row);
}

bool InclusiveStopFilter::FilterRowKey(std::string_view row) {
  return done_ = done_ || (reversed_ ? row < stop_row : row > stop_row);
}

PageFilter::PageFilter(std::int64_t page_size)
    : page_size(NotNegative(page_size, "PageFilter's page size")) {}

std::unique_ptr<Filter> PageFilter::Clone() const {
  return std::make_unique<PageFilter>(page_size);
}

std::unique_ptr<Filter> RandomRowFilter::Clone() const {
  return std::make_unique<RandomRowFilter>(chance);
}

bool RandomRowFilter::FilterRowKey(std::string_view /*row*/) {
  thread_local std::minstd_rand random(std::random_device{}());
  return refused_ = !(std::uniform_real_distribution<double>()(random) < chance);
}

MultiRowRangeFilter::MultiRowRangeFilter(std::vector<Range> ranges)
    : ranges(std::make_shared<const std::vector<Range>>(SortAndMerge(std::move(ranges)))) {}

MultiRowRangeFilter MultiRowRangeFilter::OfPrefixes(const std::vector<std::string>& prefixes) {
  std::vector<Range> ranges;
  ranges.reserve(prefixes.size());
  for (const std::string& prefix : prefixes) {
    ranges.push_back({.start = prefix, .stop = Bytes::PrefixSuccessor(prefix)});
  }
  return MultiRowRangeFilter(std::move(ranges));
}

std::unique_ptr<Filter> MultiRowRangeFilter::Clone() const {
  return std::unique_ptr<Filter>(new MultiRowRangeFilter(ranges));
}

// Refuses no row here, so that FilterCell gets the chance to seek.
bool MultiRowRangeFilter::FilterRowKey(std::string_view row) {
  if (done_) return true;
  const auto behind = [&](const Range& range) {
    return reversed_ ? StartsAfter(range, row) : StopsBefore(range, row);
  };
  const auto next_of = [&](const auto& begin, const auto& end) {
    const auto found = std::partition_point(begin, end, behind);
    return found == end ? nullptr : &*found;
  };
  const Range* next = reversed_ ? next_of(ranges->rbegin(), ranges->rend())
                                : next_of(ranges->begin(), ranges->end());
  if (next == nullptr) {
    done_ = true;
    code_ = Code::kNextRow;
    return false;
  }
  entry_ = reversed_ ? next->stop : next->start;
  if (reversed_ ? StopsBefore(*next, row) : StartsAfter(*next, row)) {
    code_ = row == entry_ ? Code::kNextRow : Code::kSeekUsingHint;
  } else {
    code_ = Code::kInclude;
  }
  return false;
}

Filter::Code MultiRowRangeFilter::FilterCell(const Cell& /*cell*/) {
  if (!code_) {
    throw Error(ErrorCode::kDoNotRetry,
                "MultiRowRangeFilter cannot work inside SkipFilter, which hides row keys from it");
  }
  return *code_;
}

}  // namespace hblite
