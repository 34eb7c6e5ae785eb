#include "hblite/mutation.h"

#include <fmt/core.h>

#include <utility>

#include "hblite/bytes.h"

namespace hblite {
namespace {

void CheckTimestamp(std::int64_t timestamp) {
  if (timestamp < 0) {
    throw Error(ErrorCode::kIllegalArgument,
                fmt::format("Timestamp cannot be negative. ts={}", timestamp));
  }
}

Cell Marker(CellType type, std::string_view family, std::string_view qualifier,
            std::int64_t timestamp) {
  return {.family = family, .qualifier = qualifier, .timestamp = timestamp, .type = type};
}

}  // namespace

Mutation::Mutation(Kind kind, std::string_view row, std::int64_t timestamp)
    : kind_(kind), row_(row), timestamp_(timestamp) {
  CheckRow(row);
  CheckTimestamp(timestamp);
}

void Mutation::AddCell(const Cell& cell) {
  CheckTimestamp(cell.timestamp);
  const std::vector<Cell>& added = list_.cells();
  const bool same_family = !added.empty() && added.back().family == cell.family;
  list_.AddWithKeptNames(cell, {}, same_family ? added.back().family : list_.Keep(cell.family));
}

void Mutation::RemoveFamily(std::string_view family) {
  std::erase_if(list_.cells(), [&](const Cell& cell) { return cell.family == family; });
}

Put& Put::Add(std::string_view family, std::string_view qualifier, std::string_view value) {
  return Add(family, qualifier, timestamp(), value);
}

Put& Put::Add(std::string_view family, std::string_view qualifier, std::int64_t timestamp,
              std::string_view value) {
  return With({.family = family, .qualifier = qualifier, .value = value, .timestamp = timestamp});
}

Delete& Delete::AddColumn(std::string_view family, std::string_view qualifier,
                          std::optional<std::int64_t> timestamp) {
  return With(Marker(CellType::kDelete, family, qualifier, timestamp.value_or(this->timestamp())));
}

Delete& Delete::AddColumns(std::string_view family, std::string_view qualifier,
                           std::optional<std::int64_t> timestamp) {
  return With(
      Marker(CellType::kDeleteColumn, family, qualifier, timestamp.value_or(this->timestamp())));
}

Delete& Delete::AddFamily(std::string_view family, std::optional<std::int64_t> timestamp) {
  // Checked first, or a refused call could leave no cells, which means the whole row.
  CheckTimestamp(timestamp.value_or(0));
  RemoveFamily(family);
  return With(Marker(CellType::kDeleteFamily, family, {}, timestamp.value_or(this->timestamp())));
}

Delete& Delete::AddFamilyVersion(std::string_view family, std::int64_t timestamp) {
  return With(Marker(CellType::kDeleteFamilyVersion, family, {}, timestamp));
}

Increment& Increment::Add(std::string_view family, std::string_view qualifier,
                          std::int64_t amount) {
  const std::string value = Bytes::FromLong(amount);
  return With({.family = family, .qualifier = qualifier, .value = value, .timestamp = timestamp()});
}

Append& Append::Add(std::string_view family, std::string_view qualifier, std::string_view suffix) {
  return With(
      {.family = family, .qualifier = qualifier, .value = suffix, .timestamp = timestamp()});
}

RowMutations& RowMutations::Add(Mutation mutation) {
  mutations.push_back(std::move(mutation));
  return *this;
}

Condition Condition::IfNotExists(std::string_view row, std::string_view family,
                                 std::string_view qualifier) {
  return IfEquals(row, family, qualifier, {});
}

Condition Condition::IfEquals(std::string_view row, std::string_view family,
                              std::string_view qualifier, std::string_view value) {
  return {.row = std::string(row),
          .family = std::string(family),
          .qualifier = std::string(qualifier),
          .value = std::string(value)};
}

Condition Condition::IfMatches(std::string_view row, const Filter& filter) {
  return {.row = std::string(row), .filter = filter.Clone()};
}

}  // namespace hblite
