#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "filter/arguments.h"
#include "hblite/bytes.h"
#include "hblite/filters/row_filters.h"

namespace hblite {
namespace {

// The order of the key's fixed bytes and the row's. A short row agrees as far as it goes.
int Compare(const FuzzyRowFilter::Key& key, std::string_view row) {
  const std::size_t size = std::min(row.size(), key.bytes.size());
  for (std::size_t i = 0; i < size; ++i) {
    if (key.mask[i] == 0 && row[i] != key.bytes[i]) return key.bytes[i] - row[i];
  }
  return 0;
}

// Where to seek from a row that disagrees with the key; none if no later row can agree.
//
// The wildcards are the digits of an odometer. If the first wrong byte comes before the key's, we
// keep the digits to its left. Otherwise we advance the last of those that has room.
std::optional<std::string> NextRow(std::string_view row, const FuzzyRowFilter::Key& key,
                                   bool reversed) {
  const char first_digit = reversed ? '\xFF' : '\0';
  const char last_digit = reversed ? '\0' : '\xFF';
  std::size_t kept = 0;
  while (kept < std::min(row.size(), key.bytes.size()) &&
         (key.mask[kept] != 0 || row[kept] == key.bytes[kept])) {
    ++kept;
  }
  const bool behind = (row.compare(kept, 1, key.bytes, kept, 1) < 0) != reversed;
  std::string next(row.substr(0, kept));
  if (!behind) {
    while (!next.empty() && (key.mask[next.size() - 1] == 0 || next.back() == last_digit)) {
      next.pop_back();
    }
    if (next.empty()) return std::nullopt;
    next.back() = static_cast<char>(next.back() + (reversed ? -1 : 1));
  }
  for (std::size_t i = next.size(), end = key.mask.rfind('\0') + 1; i < end; ++i) {
    next.push_back(key.mask[i] == 0 ? key.bytes[i] : first_digit);
  }
  // Longer rows that start with `next` sort above it.
  return reversed ? Bytes::PrefixSuccessor(next) : next;
}

}  // namespace

FuzzyRowFilter::FuzzyRowFilter(std::vector<Key> keys) : keys(std::move(keys)) {
  if (this->keys.empty()) RefuseArgument("FuzzyRowFilter needs at least one key");
  for (const Key& key : this->keys) {
    if (key.bytes.size() != key.mask.size() ||
        key.mask.find_first_not_of(std::string_view("\0\1", 2)) != std::string::npos) {
      RefuseArgument(fmt::format("FuzzyRowFilter's mask '{}' needs a 0 or 1 for each byte of '{}'",
                                 Bytes::ToStringBinary(key.mask),
                                 Bytes::ToStringBinary(key.bytes)));
    }
  }
}

FuzzyRowFilter FuzzyRowFilter::OfPatterns(const std::vector<std::string>& patterns, char wildcard) {
  std::vector<Key> keys;
  for (const std::string& pattern : patterns) {
    Key& key = keys.emplace_back(Key{pattern, pattern});
    for (char& byte : key.mask) byte = byte == wildcard ? '\1' : '\0';
  }
  return FuzzyRowFilter(std::move(keys));
}

std::unique_ptr<Filter> FuzzyRowFilter::Clone() const {
  return std::make_unique<FuzzyRowFilter>(keys);
}

// One binary search for each distinct mask.
bool FuzzyRowFilter::FindMatch(std::string_view row) {
  if (by_mask_.empty()) {
    std::map<std::string_view, std::vector<std::size_t>> groups;
    for (std::size_t i = 0; i < keys.size(); ++i) groups[keys[i].mask].push_back(i);
    for (auto& [mask, group] : groups) {
      std::ranges::sort(group, [&](auto a, auto b) { return Compare(keys[a], keys[b].bytes) < 0; });
      by_mask_.push_back(std::move(group));
    }
  }
  return std::ranges::any_of(by_mask_, [&](const std::vector<std::size_t>& group) {
    const auto first = std::ranges::partition_point(
        group, [&](std::size_t key) { return Compare(keys[key], row) < 0; });
    if (first == group.end() || Compare(keys[*first], row) != 0) return false;
    last_match_ = *first;
    return true;
  });
}

Filter::Code FuzzyRowFilter::FilterCell(const Cell& cell) {
  if (Compare(keys[last_match_], cell.row) == 0 || FindMatch(cell.row)) return Code::kInclude;
  refused_ = true;
  return Code::kSeekUsingHint;
}

// Only the keys whose next rows the scan has reached need new ones.
std::optional<Cell> FuzzyRowFilter::NextCellHint(const Cell& cell) {
  const auto follows = [this](std::string_view a, std::string_view b) {
    return reversed_ ? a < b : a > b;
  };
  if (next_rows_.empty() && !done_) {
    for (std::size_t i = 0; i < keys.size(); ++i) next_rows_.push_back({std::string(cell.row), i});
  }
  auto reached = next_rows_.end();
  while (reached != next_rows_.begin() && !follows(next_rows_.front().row, cell.row)) {
    std::ranges::pop_heap(next_rows_.begin(), reached--, follows, &Upcoming::row);
  }
  auto heap_end = reached;
  for (; reached != next_rows_.end(); ++reached) {
    std::optional<std::string> row = NextRow(cell.row, keys[reached->key], reversed_);
    if (!row) continue;
    *heap_end = {std::move(*row), reached->key};
    std::ranges::push_heap(next_rows_.begin(), ++heap_end, follows, &Upcoming::row);
  }
  next_rows_.erase(heap_end, next_rows_.end());
  done_ = next_rows_.empty();
  return done_ ? std::nullopt : std::optional(Cell::FirstOn(next_rows_.front().row));
}

}  // namespace hblite
