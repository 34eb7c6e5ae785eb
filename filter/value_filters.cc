#include "hblite/filters/value_filters.h"

#include <algorithm>
#include <functional>

#include "hblite/bytes.h"

namespace hblite {

std::unique_ptr<Filter> ValueFilter::Clone() const {
  return std::make_unique<ValueFilter>(op, comparator);
}

std::unique_ptr<Filter> KeyOnlyFilter::Clone() const {
  return std::make_unique<KeyOnlyFilter>(length_as_value);
}

void KeyOnlyFilter::TransformCell(Cell& cell) {
  if (length_as_value) value_ = Bytes::FromInt(static_cast<std::int32_t>(cell.value.size()));
  cell.value = value_;
}

std::unique_ptr<Filter> ColumnValueFilter::Clone() const {
  return std::make_unique<ColumnValueFilter>(family, qualifier, op, comparator);
}

Filter::Code ColumnValueFilter::FilterCell(const Cell& cell) {
  if (!InColumn(cell)) return found_ ? Code::kNextRow : Code::kNextColumn;
  found_ = true;
  return Accepts(cell.value) ? Code::kInclude : Code::kSkip;
}

std::unique_ptr<Filter> SingleColumnValueFilter::Clone() const {
  return std::make_unique<SingleColumnValueFilter>(family, qualifier, op, comparator, options);
}

Filter::Code SingleColumnValueFilter::FilterCell(const Cell& cell) {
  const auto failed = [this] { return found_ && !matched_ && options.latest_version_only; };
  if (!matched_ && !failed() && InColumn(cell)) {
    found_ = true;
    matched_ = Accepts(cell.value);
  }
  return failed() ? Code::kNextRow : Code::kInclude;
}

std::unique_ptr<Filter> SingleColumnValueExcludeFilter::Clone() const {
  return std::make_unique<SingleColumnValueExcludeFilter>(family, qualifier, op, comparator,
                                                          options);
}

void SingleColumnValueExcludeFilter::FilterRowCells(std::vector<Cell>& cells) {
  std::erase_if(cells, [this](const Cell& cell) { return InColumn(cell); });
}

std::unique_ptr<Filter> DependentColumnFilter::Clone() const {
  return std::make_unique<DependentColumnFilter>(family, qualifier, drop_reference, op, comparator);
}

Filter::Code DependentColumnFilter::FilterCell(const Cell& cell) {
  if (cell.qualifier != qualifier || cell.family != family) return Code::kInclude;
  if (comparator && !comparator->Accepts(op, cell.value)) return Code::kSkip;
  timestamps_.push_back(cell.timestamp);
  return drop_reference ? Code::kSkip : Code::kInclude;
}

void DependentColumnFilter::FilterRowCells(std::vector<Cell>& cells) {
  std::erase_if(cells, [this](const Cell& cell) {
    return !std::binary_search(timestamps_.begin(), timestamps_.end(), cell.timestamp,
                               std::greater());
  });
}

}  // namespace hblite
