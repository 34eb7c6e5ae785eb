// hblite/filters/filter_list.h: filters made of other filters.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "hblite/filters/base.h"

namespace hblite {

// What AllOf and AnyOf, HBase's MUST_PASS_ALL and MUST_PASS_ONE, share. An empty list passes all.
class FilterList : public Filter {
 public:
  using Filters = std::vector<std::unique_ptr<Filter>>;

  void SetReversed(bool reversed) override;
  [[nodiscard]] bool HasFilterRow() const override;
  void FilterRowCells(std::vector<Cell>& cells) override;
  void Reset() override;
  [[nodiscard]] bool IsFamilyEssential(std::string_view family) const override;

  const Filters filters;

 protected:
  explicit FilterList(Filters filters) : filters(std::move(filters)) {}

  template <typename... Given>
  static Filters CloneEach(const Given&... given) {
    Filters clones;
    (clones.push_back(given.Clone()), ...);
    return clones;
  }
  [[nodiscard]] Filters CloneFilters() const;

  // In the direction of the scan.
  [[nodiscard]] bool Precedes(const Cell& a, const Cell& b) const;

 private:
  bool reversed_ = false;
};

// Passes a cell that every filter passes. Order matters: a filter that counts cells does not see
// those that an earlier one refused.
class AllOf final : public FilterList {
 public:
  explicit AllOf(Filters filters);
  template <std::derived_from<Filter>... Given>
  explicit AllOf(const Given&... given) : AllOf(CloneEach(given...)) {}

  [[nodiscard]] std::unique_ptr<Filter> Clone() const override;
  bool FilterRowKey(std::string_view row) override;
  bool FilterAllRemaining() override;
  Code FilterCell(const Cell& cell) override;
  std::optional<Cell> NextCellHint(const Cell& cell) override;
  void TransformCell(Cell& cell) override;
  bool FilterRow() override;

 private:
  std::vector<char> hinting_;     // For each filter, whether it is a HintingFilter.
  std::vector<Filter*> seeking_;  // Those that answered the last cell with a hint.
};

// Passes a cell that any filter passes. No filter is shown a cell that it asked to skip.
class AnyOf final : public FilterList {
 public:
  explicit AnyOf(Filters filters);
  template <std::derived_from<Filter>... Given>
  explicit AnyOf(const Given&... given) : AnyOf(CloneEach(given...)) {}

  [[nodiscard]] std::unique_ptr<Filter> Clone() const override;
  bool FilterRowKey(std::string_view row) override;
  bool FilterAllRemaining() override;
  Code FilterCell(const Cell& cell) override;
  std::optional<Cell> NextCellHint(const Cell& cell) override;
  void TransformCell(Cell& cell) override;
  bool FilterRow() override;
  void Reset() override;

 private:
  Code Ask(Filter& filter, Code last_answer, const Cell& cell);

  std::vector<Code> answers_;  // Each filter's answer to `last_`.
  CellList last_;              // The key of the last cell, if an answer reaches beyond it.
};

// Wraps one filter. As in HBase, that is not told the scan's direction nor asked for hints.
class WrappingFilter : public Filter {
 public:
  explicit WrappingFilter(std::unique_ptr<Filter> filter) : filter(std::move(filter)) {}
  explicit WrappingFilter(const Filter& filter) : filter(filter.Clone()) {}

  void TransformCell(Cell& cell) override { filter->TransformCell(cell); }
  [[nodiscard]] bool HasFilterRow() const override { return true; }
  void Reset() override { filter->Reset(); }
  [[nodiscard]] bool IsFamilyEssential(std::string_view family) const override {
    return filter->IsFamilyEssential(family);
  }

  const std::unique_ptr<Filter> filter;
};

// Drops a whole row if the filter refuses any of its cells. The filter is not shown row keys.
class SkipFilter final : public WrappingFilter {
 public:
  using WrappingFilter::WrappingFilter;

  [[nodiscard]] std::unique_ptr<Filter> Clone() const override;
  Code FilterCell(const Cell& cell) override;
  bool FilterRow() override { return refused_; }
  void Reset() override;

 private:
  bool refused_ = false;
};

// Ends the scan at the first row or cell that the filter refuses.
class WhileMatchFilter final : public WrappingFilter {
 public:
  using WrappingFilter::WrappingFilter;

  [[nodiscard]] std::unique_ptr<Filter> Clone() const override;
  bool FilterRowKey(std::string_view row) override;
  bool FilterAllRemaining() override { return done_ || filter->FilterAllRemaining(); }
  Code FilterCell(const Cell& cell) override;
  bool FilterRow() override;

 private:
  bool done_ = false;
};

}  // namespace hblite
