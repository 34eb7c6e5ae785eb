// hblite/filters/value_filters.h: filters that test or replace values.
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

// Tests each version, so an older one can pass where the latest does not.
class ValueFilter final : public CompareFilter {
 public:
  using CompareFilter::CompareFilter;

  [[nodiscard]] std::unique_ptr<Filter> Clone() const override;
  Code FilterCell(const Cell& cell) override {
    return Accepts(cell.value) ? Code::kInclude : Code::kSkip;
  }
};

// Replaces each value with nothing, or with its length as Bytes::FromInt.
class KeyOnlyFilter final : public Filter {
 public:
  explicit KeyOnlyFilter(bool length_as_value = false) : length_as_value(length_as_value) {}

  [[nodiscard]] std::unique_ptr<Filter> Clone() const override;
  void TransformCell(Cell& cell) override;

  const bool length_as_value;

 private:
  std::string value_;
};

// Tests the values of one column.
class ColumnCompareFilter : public CompareFilter {
 public:
  ColumnCompareFilter(std::string_view family, std::string_view qualifier, CompareOp op,
                      Comparator comparator)
      : CompareFilter(op, std::move(comparator)), family(family), qualifier(qualifier) {}

  const std::string family;
  const std::string qualifier;

 protected:
  [[nodiscard]] bool InColumn(const Cell& cell) const {
    return cell.qualifier == qualifier && cell.family == family;
  }
};

// Returns only the column's cells that pass.
class ColumnValueFilter final : public ColumnCompareFilter {
 public:
  using ColumnCompareFilter::ColumnCompareFilter;

  [[nodiscard]] std::unique_ptr<Filter> Clone() const override;
  Code FilterCell(const Cell& cell) override;
  void Reset() override { found_ = false; }
  [[nodiscard]] bool IsFamilyEssential(std::string_view name) const override {
    return name == family;
  }

 private:
  bool found_ = false;
};

struct SingleColumnOptions {
  bool filter_if_missing = false;   // Drop a row that lacks the column, or whose read omits it.
  bool latest_version_only = true;  // Otherwise any version may pass.
};

// Returns whole rows whose column passes.
class SingleColumnValueFilter : public ColumnCompareFilter {
 public:
  SingleColumnValueFilter(std::string_view family, std::string_view qualifier, CompareOp op,
                          Comparator comparator, SingleColumnOptions options = {})
      : ColumnCompareFilter(family, qualifier, op, std::move(comparator)), options(options) {}

  [[nodiscard]] std::unique_ptr<Filter> Clone() const override;
  Code FilterCell(const Cell& cell) override;
  [[nodiscard]] bool HasFilterRow() const override { return true; }
  bool FilterRow() override { return found_ ? !matched_ : options.filter_if_missing; }
  void Reset() override { found_ = matched_ = false; }
  [[nodiscard]] bool IsFamilyEssential(std::string_view name) const override {
    return !options.filter_if_missing || name == family;
  }

  const SingleColumnOptions options;

 private:
  bool found_ = false;
  bool matched_ = false;
};

// The same rows, without the tested column.
class SingleColumnValueExcludeFilter final : public SingleColumnValueFilter {
 public:
  using SingleColumnValueFilter::SingleColumnValueFilter;

  [[nodiscard]] std::unique_ptr<Filter> Clone() const override;
  void FilterRowCells(std::vector<Cell>& cells) override;
};

// The cells that share a timestamp with a version of the reference column that passes.
class DependentColumnFilter final : public Filter {
 public:
  // Without a comparator, every version passes.
  DependentColumnFilter(std::string_view family, std::string_view qualifier,
                        bool drop_reference = false, CompareOp op = CompareOp::kNoOp,
                        std::optional<Comparator> comparator = std::nullopt)
      : family(family),
        qualifier(qualifier),
        drop_reference(drop_reference),
        op(op),
        comparator(std::move(comparator)) {}

  [[nodiscard]] std::unique_ptr<Filter> Clone() const override;
  Code FilterCell(const Cell& cell) override;
  [[nodiscard]] bool HasFilterRow() const override { return true; }
  void FilterRowCells(std::vector<Cell>& cells) override;
  void Reset() override { timestamps_.clear(); }

  const std::string family;
  const std::string qualifier;
  const bool drop_reference;
  const CompareOp op;
  const std::optional<Comparator> comparator;

 private:
  std::vector<std::int64_t> timestamps_;  // Descending, as a column's versions arrive.
};

}  // namespace hblite
