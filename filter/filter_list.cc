// A filter's answer has two parts: whether to include the cell, and how far to step. AllOf includes
// if all do and takes the longest step. AnyOf includes if any does and takes the shortest.
#include "hblite/filters/filter_list.h"

#include <algorithm>

namespace hblite {
namespace {

using Code = Filter::Code;

enum class Step { kCell, kColumn, kRow };

bool Includes(Code code) {
  return code == Code::kInclude || code == Code::kIncludeAndNextColumn ||
         code == Code::kIncludeAndNextRow;
}

Step StepOf(Code code) {
  if (code == Code::kNextRow || code == Code::kIncludeAndNextRow) return Step::kRow;
  if (code == Code::kNextColumn || code == Code::kIncludeAndNextColumn) return Step::kColumn;
  return Step::kCell;
}

Code CodeOf(bool include, Step step) {
  if (step == Step::kRow) return include ? Code::kIncludeAndNextRow : Code::kNextRow;
  if (step == Step::kColumn) return include ? Code::kIncludeAndNextColumn : Code::kNextColumn;
  return include ? Code::kInclude : Code::kSkip;
}

}  // namespace

void FilterList::SetReversed(bool reversed) {
  reversed_ = reversed;
  for (const auto& filter : filters) filter->SetReversed(reversed);
}

bool FilterList::HasFilterRow() const {
  return std::ranges::any_of(filters, &Filter::HasFilterRow);
}

void FilterList::FilterRowCells(std::vector<Cell>& cells) {
  for (const auto& filter : filters) filter->FilterRowCells(cells);
}

void FilterList::Reset() {
  for (const auto& filter : filters) filter->Reset();
}

bool FilterList::IsFamilyEssential(std::string_view family) const {
  return filters.empty() || std::ranges::any_of(filters, [family](const auto& filter) {
           return filter->IsFamilyEssential(family);
         });
}

FilterList::Filters FilterList::CloneFilters() const {
  Filters clones;
  clones.reserve(filters.size());
  for (const auto& filter : filters) clones.push_back(filter->Clone());
  return clones;
}

bool FilterList::Precedes(const Cell& a, const Cell& b) const {
  return (reversed_ ? CompareKeys(b, a) : CompareKeys(a, b)) < 0;
}

AllOf::AllOf(Filters filters) : FilterList(std::move(filters)) {
  for (const auto& filter : this->filters) {
    hinting_.push_back(dynamic_cast<const HintingFilter*>(filter.get()) != nullptr ? 1 : 0);
  }
}

std::unique_ptr<Filter> AllOf::Clone() const { return std::make_unique<AllOf>(CloneFilters()); }

// A refused row is let through if a filter might seek on its cells; they are refused in turn.
bool AllOf::FilterRowKey(std::string_view row) {
  bool refused = false;
  bool may_seek = false;
  for (std::size_t i = 0; i < filters.size(); ++i) {
    if (filters[i]->FilterAllRemaining()) return true;
    if (filters[i]->FilterRowKey(row)) {
      refused = true;
    } else if (hinting_[i] != 0) {
      may_seek = true;
    }
  }
  return refused && !may_seek;
}

bool AllOf::FilterAllRemaining() {
  return std::ranges::any_of(filters, &Filter::FilterAllRemaining);
}

Code AllOf::FilterCell(const Cell& cell) {
  seeking_.clear();
  bool include = true;
  Step step = Step::kCell;
  for (std::size_t i = 0; i < filters.size(); ++i) {
    if (!include && hinting_[i] == 0) continue;
    Filter& filter = *filters[i];
    const Code code =
        include && filter.FilterAllRemaining() ? Code::kNextRow : filter.FilterCell(cell);
    if (code == Code::kSeekUsingHint) seeking_.push_back(&filter);
    if (include) {
      include = Includes(code);
      step = std::max(step, StepOf(code));
    }
  }
  return seeking_.empty() ? CodeOf(include, step) : Code::kSeekUsingHint;
}

std::optional<Cell> AllOf::NextCellHint(const Cell& cell) {
  std::optional<Cell> farthest;
  for (Filter* filter : seeking_) {
    if (filter->FilterAllRemaining()) continue;
    const std::optional<Cell> hint = filter->NextCellHint(cell);
    if (hint && (!farthest || Precedes(*farthest, *hint))) farthest = hint;
  }
  return farthest;
}

void AllOf::TransformCell(Cell& cell) {
  for (const auto& filter : filters) filter->TransformCell(cell);
}

bool AllOf::FilterRow() { return std::ranges::any_of(filters, &Filter::FilterRow); }

AnyOf::AnyOf(Filters filters)
    : FilterList(std::move(filters)), answers_(this->filters.size(), Code::kSkip) {}

std::unique_ptr<Filter> AnyOf::Clone() const { return std::make_unique<AnyOf>(CloneFilters()); }

bool AnyOf::FilterRowKey(std::string_view row) {
  bool refused = !filters.empty();
  for (const auto& filter : filters) {
    if (!filter->FilterAllRemaining() && !filter->FilterRowKey(row)) refused = false;
  }
  return refused;
}

bool AnyOf::FilterAllRemaining() {
  return !filters.empty() && std::ranges::all_of(filters, &Filter::FilterAllRemaining);
}

// Repeats the filter's last answer if that covers this cell too.
Code AnyOf::Ask(Filter& filter, Code last_answer, const Cell& cell) {
  if (last_answer == Code::kSeekUsingHint) {
    const std::optional<Cell> hint = filter.NextCellHint(last_.cells().front());
    if (hint && Precedes(cell, *hint)) return last_answer;
  } else if (const Step step = StepOf(last_answer); step != Step::kCell) {
    const Cell& last = last_.cells().front();
    if (last.family == cell.family && (step == Step::kRow || last.qualifier == cell.qualifier)) {
      return CodeOf(false, step);
    }
  }
  return filter.FilterCell(cell);
}

Code AnyOf::FilterCell(const Cell& cell) {
  if (filters.empty()) return Code::kInclude;
  std::optional<Code> merged;
  bool reaches_further = false;
  for (std::size_t i = 0; i < filters.size(); ++i) {
    if (filters[i]->FilterAllRemaining()) {
      answers_[i] = Code::kSkip;
      continue;
    }
    const Code code = answers_[i] = Ask(*filters[i], answers_[i], cell);
    reaches_further = reaches_further || (code != Code::kInclude && code != Code::kSkip);
    // A hint survives only if every filter gives one.
    merged = !merged || *merged == code ? code
                                        : CodeOf(Includes(*merged) || Includes(code),
                                                 std::min(StepOf(*merged), StepOf(code)));
  }
  if (reaches_further) {
    Cell key = cell;
    key.value = {};
    last_.Clear();
    last_.Add(key);
  }
  return merged.value_or(Code::kSkip);
}

std::optional<Cell> AnyOf::NextCellHint(const Cell& cell) {
  std::optional<Cell> nearest;
  for (const auto& filter : filters) {
    if (filter->FilterAllRemaining()) continue;
    const std::optional<Cell> hint = filter->NextCellHint(cell);
    if (!hint) return std::nullopt;
    if (!nearest || Precedes(*hint, *nearest)) nearest = hint;
  }
  return nearest;
}

void AnyOf::TransformCell(Cell& cell) {
  for (std::size_t i = 0; i < filters.size(); ++i) {
    if (Includes(answers_[i])) filters[i]->TransformCell(cell);
  }
}

bool AnyOf::FilterRow() {
  return !filters.empty() && std::ranges::all_of(filters, &Filter::FilterRow);
}

void AnyOf::Reset() {
  FilterList::Reset();
  std::ranges::fill(answers_, Code::kSkip);
}

std::unique_ptr<Filter> SkipFilter::Clone() const {
  return std::make_unique<SkipFilter>(filter->Clone());
}

Code SkipFilter::FilterCell(const Cell& cell) {
  const Code code = filter->FilterCell(cell);
  refused_ = refused_ || code != Code::kInclude;
  return code;
}

void SkipFilter::Reset() {
  WrappingFilter::Reset();
  refused_ = false;
}

std::unique_ptr<Filter> WhileMatchFilter::Clone() const {
  return std::make_unique<WhileMatchFilter>(filter->Clone());
}

bool WhileMatchFilter::FilterRowKey(std::string_view row) {
  if (FilterAllRemaining()) return true;
  return done_ = filter->FilterRowKey(row);
}

Code WhileMatchFilter::FilterCell(const Cell& cell) {
  const Code code = filter->FilterCell(cell);
  done_ = done_ || code != Code::kInclude;
  return code;
}

bool WhileMatchFilter::FilterRow() {
  const bool refused = filter->FilterRow();
  done_ = done_ || refused;
  return refused;
}

}  // namespace hblite
