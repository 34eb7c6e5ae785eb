// hblite/filters/row_filters.h: filters that choose rows without looking at their cells.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "hblite/filters/base.h"

namespace hblite {

// Tests every row key. Scan bounds, PrefixFilter and MultiRowRangeFilter seek instead.
class RowFilter final : public CompareFilter {
 public:
  using CompareFilter::CompareFilter;

  [[nodiscard]] std::unique_ptr<Filter> Clone() const override;
  bool FilterRowKey(std::string_view row) override { return refused_ = refused_ || !Accepts(row); }
  Code FilterCell(const Cell& /*cell*/) override {
    return refused_ ? Code::kNextRow : Code::kInclude;
  }
  bool FilterRow() override { return refused_; }
  void Reset() override { refused_ = false; }

 private:
  bool refused_ = false;
};

class PrefixFilter final : public HintingFilter {
 public:
  explicit PrefixFilter(std::string_view prefix) : prefix(prefix) {}

  [[nodiscard]] std::unique_ptr<Filter> Clone() const override;
  void SetReversed(bool reversed) override;
  bool FilterRowKey(std::string_view row) override;
  bool FilterAllRemaining() override { return passed_; }
  Code FilterCell(const Cell& cell) override;
  std::optional<Cell> NextCellHint(const Cell& cell) override;
  bool FilterRow() override { return !matches_; }
  void Reset() override { matches_ = false; }

  const std::string prefix;

 private:
  bool reversed_ = false;
  bool before_ = false;
  bool matches_ = false;
  bool passed_ = false;
  std::string successor_;  // Where a reversed scan seeks to.
};

// Ends the scan after `stop_row`.
class InclusiveStopFilter final : public Filter {
 public:
  explicit InclusiveStopFilter(std::string_view stop_row) : stop_row(stop_row) {}

  [[nodiscard]] std::unique_ptr<Filter> Clone() const override;
  void SetReversed(bool reversed) override { reversed_ = reversed; }
  bool FilterRowKey(std::string_view row) override;
  bool FilterAllRemaining() override { return done_; }
  Code FilterCell(const Cell& /*cell*/) override { return done_ ? Code::kNextRow : Code::kInclude; }

  const std::string stop_row;

 private:
  bool reversed_ = false;
  bool done_ = false;
};

// The first `page_size` rows of each region. Scan::WithLimit counts across regions.
class PageFilter final : public Filter {
 public:
  explicit PageFilter(std::int64_t page_size);

  [[nodiscard]] std::unique_ptr<Filter> Clone() const override;
  bool FilterAllRemaining() override { return rows_ >= page_size; }
  [[nodiscard]] bool HasFilterRow() const override { return true; }
  bool FilterRow() override { return ++rows_ > page_size; }

  const std::int64_t page_size;

 private:
  std::int64_t rows_ = 0;
};

// Keeps each row with the probability `chance`.
class RandomRowFilter final : public Filter {
 public:
  explicit RandomRowFilter(float chance) : chance(chance) {}

  [[nodiscard]] std::unique_ptr<Filter> Clone() const override;
  bool FilterRowKey(std::string_view row) override;
  Code FilterCell(const Cell& /*cell*/) override {
    return refused_ ? Code::kNextRow : Code::kInclude;
  }
  [[nodiscard]] bool HasFilterRow() const override { return true; }
  bool FilterRow() override { return refused_; }
  void Reset() override { refused_ = false; }

  const float chance;

 private:
  bool refused_ = false;
};

// Rows in any of the ranges. It seeks from one range to the next.
class MultiRowRangeFilter final : public HintingFilter {
 public:
  // An empty bound is open.
  struct Range {
    std::string start{};
    bool include_start = true;
    std::string stop{};
    bool include_stop = false;

    bool operator==(const Range&) const = default;
  };

  explicit MultiRowRangeFilter(std::vector<Range> ranges);
  static MultiRowRangeFilter OfPrefixes(const std::vector<std::string>& prefixes);

  [[nodiscard]] std::unique_ptr<Filter> Clone() const override;
  void SetReversed(bool reversed) override { reversed_ = reversed; }
  bool FilterRowKey(std::string_view row) override;
  bool FilterAllRemaining() override { return done_; }
  Code FilterCell(const Cell& cell) override;
  std::optional<Cell> NextCellHint(const Cell& /*cell*/) override { return Cell::FirstOn(entry_); }

  const std::shared_ptr<const std::vector<Range>> ranges;  // Sorted and disjoint.

 private:
  explicit MultiRowRangeFilter(std::shared_ptr<const std::vector<Range>> merged)
      : ranges(std::move(merged)) {}

  bool reversed_ = false;
  bool done_ = false;
  std::optional<Code> code_;  // For every cell of the current row.
  std::string_view entry_;    // The bound at which the scan enters the next range.
};

// Rows that agree with any key wherever its mask has a 0; a 1 allows any byte. It seeks to the next
// row that could agree.
class FuzzyRowFilter final : public HintingFilter {
 public:
  struct Key {
    std::string bytes;
    std::string mask;
  };

  explicit FuzzyRowFilter(std::vector<Key> keys);
  // Without this, braces around one key could also be a pair of iterators.
  explicit FuzzyRowFilter(std::initializer_list<Key> keys) : FuzzyRowFilter(std::vector(keys)) {}

  // From keys in which `wildcard` stands for any byte, such as "????_login".
  static FuzzyRowFilter OfPatterns(const std::vector<std::string>& patterns, char wildcard = '?');

  [[nodiscard]] std::unique_ptr<Filter> Clone() const override;
  void SetReversed(bool reversed) override { reversed_ = reversed; }
  bool FilterAllRemaining() override { return done_; }
  Code FilterCell(const Cell& cell) override;
  std::optional<Cell> NextCellHint(const Cell& cell) override;
  bool FilterRow() override { return refused_; }
  void Reset() override { refused_ = false; }

  const std::vector<Key> keys;

 private:
  struct Upcoming {
    std::string row;
    std::size_t key;
  };

  bool FindMatch(std::string_view row);

  bool reversed_ = false;
  bool refused_ = false;
  bool done_ = false;
  std::size_t last_match_ = 0;
  std::vector<std::vector<std::size_t>> by_mask_;  // The keys of each mask, sorted.
  std::vector<Upcoming> next_rows_;  // Of the keys that have one: a heap, with the nearest on top.
};

}  // namespace hblite
