// hblite/filters/column_filters.h: filters that choose cells by family, qualifier, position or
// time.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "hblite/filters/base.h"

namespace hblite {

class FamilyFilter final : public CompareFilter {
 public:
  using CompareFilter::CompareFilter;

  [[nodiscard]] std::unique_ptr<Filter> Clone() const override;
  Code FilterCell(const Cell& cell) override {
    return Accepts(cell.family) ? Code::kInclude : Code::kNextRow;
  }
};

class QualifierFilter final : public CompareFilter {
 public:
  using CompareFilter::CompareFilter;

  [[nodiscard]] std::unique_ptr<Filter> Clone() const override;
  Code FilterCell(const Cell& cell) override {
    return Accepts(cell.qualifier) ? Code::kInclude : Code::kSkip;
  }
};

class ColumnPrefixFilter final : public HintingFilter {
 public:
  explicit ColumnPrefixFilter(std::string_view prefix) : prefix(prefix) {}

  [[nodiscard]] std::unique_ptr<Filter> Clone() const override;
  Code FilterCell(const Cell& cell) override;
  std::optional<Cell> NextCellHint(const Cell& cell) override {
    return Cell::FirstOn(cell.row, cell.family, prefix);
  }

  const std::string prefix;
};

// As in HBase, a qualifier is tested only against the greatest prefix that does not sort above it.
// With no prefixes, every cell passes.
class MultipleColumnPrefixFilter final : public HintingFilter {
 public:
  explicit MultipleColumnPrefixFilter(std::vector<std::string> prefixes);

  [[nodiscard]] std::unique_ptr<Filter> Clone() const override;
  Code FilterCell(const Cell& cell) override;
  std::optional<Cell> NextCellHint(const Cell& cell) override {
    return Cell::FirstOn(cell.row, cell.family, next_prefix_);
  }

  const std::vector<std::string> prefixes;  // Sorted.

 private:
  std::string_view next_prefix_;
};

// A missing bound is open.
class ColumnRangeFilter final : public HintingFilter {
 public:
  ColumnRangeFilter(std::optional<std::string> min, bool include_min,
                    std::optional<std::string> max, bool include_max)
      : min(std::move(min)),
        max(std::move(max)),
        include_min(include_min),
        include_max(include_max) {}

  [[nodiscard]] std::unique_ptr<Filter> Clone() const override;
  Code FilterCell(const Cell& cell) override;
  std::optional<Cell> NextCellHint(const Cell& cell) override;

  const std::optional<std::string> min;
  const std::optional<std::string> max;
  const bool include_min;
  const bool include_max;
};

// The first `limit` columns. Meant for a Get: the first wider row ends a scan.
class ColumnCountGetFilter final : public Filter {
 public:
  explicit ColumnCountGetFilter(int limit);

  [[nodiscard]] std::unique_ptr<Filter> Clone() const override;
  bool FilterAllRemaining() override { return columns_ > limit; }
  Code FilterCell(const Cell& /*cell*/) override {
    return ++columns_ > limit ? Code::kNextColumn : Code::kIncludeAndNextColumn;
  }
  void Reset() override { columns_ = 0; }

  const int limit;

 private:
  std::int64_t columns_ = 0;
};

// The latest version of `limit` columns of each row, from a position or from a qualifier.
class ColumnPaginationFilter final : public Filter {
 public:
  ColumnPaginationFilter(int limit, int offset);
  ColumnPaginationFilter(int limit, std::string_view column_offset);

  [[nodiscard]] std::unique_ptr<Filter> Clone() const override;
  Code FilterCell(const Cell& cell) override;
  std::optional<Cell> NextCellHint(const Cell& cell) override;
  void Reset() override { columns_ = 0; }

  const int limit;
  const int offset = 0;
  const std::optional<std::string> column_offset{};

 private:
  int columns_ = 0;
};

class FirstKeyOnlyFilter final : public Filter {
 public:
  [[nodiscard]] std::unique_ptr<Filter> Clone() const override;
  Code FilterCell(const Cell& /*cell*/) override {
    return std::exchange(found_, true) ? Code::kNextRow : Code::kInclude;
  }
  void Reset() override { found_ = false; }

 private:
  bool found_ = false;
};

// The cells of a row up to the first that has one of the qualifiers.
class FirstKeyValueMatchingQualifiersFilter final : public Filter {
 public:
  explicit FirstKeyValueMatchingQualifiersFilter(std::vector<std::string> qualifiers);

  [[nodiscard]] std::unique_ptr<Filter> Clone() const override;
  Code FilterCell(const Cell& cell) override;
  void Reset() override { found_ = false; }

  const std::vector<std::string> qualifiers;  // Sorted.

 private:
  bool found_ = false;
};

// With `can_hint` it seeks between the timestamps, which may jump over a delete marker.
class TimestampsFilter final : public HintingFilter {
 public:
  explicit TimestampsFilter(std::vector<std::int64_t> timestamps, bool can_hint = false);

  [[nodiscard]] std::unique_ptr<Filter> Clone() const override;
  Code FilterCell(const Cell& cell) override;
  std::optional<Cell> NextCellHint(const Cell& cell) override;

  const std::vector<std::int64_t> timestamps;  // Sorted.
  const bool can_hint;
};

}  // namespace hblite
