#include "region/edit_builder.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <string>
#include <utility>

#include "hblite/bytes.h"
#include "model/order.h"
#include "region/region_scanner.h"

namespace hblite::region {
namespace {

using Kind = Mutation::Kind;

void CheckWritable(const TableSchema& schema) {
  if (schema.descriptor.read_only) {
    throw Error(ErrorCode::kDoNotRetry, "Table " + schema.descriptor.name + " is read only");
  }
}

void CheckCellSize(const TableSchema& schema, std::string_view row, const Cell& cell) {
  constexpr std::size_t kLengthPrefixBytes = 4;
  const std::size_t bytes =
      cell.serialized_bytes() - cell.row.size() + row.size() + kLengthPrefixBytes;
  if (bytes > schema.max_cell_bytes) {
    throw Error(ErrorCode::kDoNotRetry,
                fmt::format("A cell of row {} with size {} exceeds limit of {} bytes",
                            Bytes::ToStringBinary(row), bytes, schema.max_cell_bytes));
  }
}

bool IsStorable(const Cell& cell) {
  switch (cell.type) {
    case CellType::kPut:
    case CellType::kDelete:
    case CellType::kDeleteColumn:
      return true;
    case CellType::kDeleteFamilyVersion:
    case CellType::kDeleteFamily:
      return cell.qualifier.empty();
    default:
      return false;
  }
}

void Sort(std::vector<Cell>& cells) {
  std::ranges::stable_sort(cells, [](auto& a, auto& b) { return CompareKeys(a, b) < 0; });
}

std::uint64_t CounterIn(const Cell& cell) {
  if (cell.value.size() != sizeof(std::int64_t)) {
    throw Error(ErrorCode::kDoNotRetry,
                fmt::format("Field is not a long, it's {} bytes wide", cell.value.size()));
  }
  return static_cast<std::uint64_t>(Bytes::ToLong(cell.value));  // Unsigned, so that sums wrap.
}

}  // namespace

void CheckMutation(const TableSchema& schema, const Mutation& mutation) {
  CheckWritable(schema);
  if (mutation.kind() == Kind::kDelete) {
    if (mutation.ttl_ms != kNoTtl) throw Error(ErrorCode::kIllegalArgument, "A Delete has no TTL");
  } else if (mutation.cells().empty()) {
    throw Error(ErrorCode::kIllegalArgument,
                "No columns to write in row " + Bytes::ToStringBinary(mutation.row()));
  }
  const Cell* last = nullptr;
  for (const Cell& cell : mutation.cells()) {
    CheckCellSize(schema, mutation.row(), cell);
    if (last == nullptr || !SameBytes(last->family, cell.family)) {
      static_cast<void>(schema.IndexOf(cell.family));
    }
    if (!IsStorable(cell)) {
      throw Error(ErrorCode::kIllegalArgument,
                  fmt::format("Cannot store a cell of type {} with qualifier '{}'",
                              NameOf(cell.type), Bytes::ToStringBinary(cell.qualifier)));
    }
    last = &cell;
  }
}

EditBuilder::EditBuilder(const Region& region, TieGuard::Call& stamps, std::size_t expected_cells)
    : region_(region), schema_(region.schema()), stamps_(stamps) {
  edit_.cells.reserve(expected_cells);
}

// Earlier writes that still wait for the log count, as ours will not be seen before them.
Row EditBuilder::Read(std::string_view row, const Query& query) const {
  return ReadOneRow(schema_, region_.TakeSnapshot(/*uncommitted=*/true), row, query, stamps_.now());
}

bool EditBuilder::Passes(const Checks& checks) {
  CheckWritable(schema_);
  return std::ranges::all_of(checks.conditions, [&](const Condition& condition) {
    return Holds(condition, checks.multi_row);
  });
}

bool EditBuilder::Holds(const Condition& condition, bool multi_row) {
  Query query;
  query.time_range = condition.time_range;
  query.filter = condition.filter;
  query.load_families_on_demand = false;
  if (!condition.filter) query.columns.AddColumn(condition.family, condition.qualifier);
  const Row found = Read(condition.row, query);
  if (!found.empty() && !multi_row) {
    least_put_timestamp_ = found.cells().front().timestamp;
  }

  if (condition.filter) return !found.empty();
  const std::string_view stored = found.empty() ? "" : found.cells().front().value;
  if (condition.value.empty()) {
    return stored.empty() != (condition.op == CompareOp::kNotEqual && !multi_row);
  }
  if (found.empty()) return false;
  if (condition.op == CompareOp::kNoOp) {
    throw Error(ErrorCode::kIllegalArgument, "A condition cannot compare with NO_OP");
  }
  return hblite::Holds(condition.op, CompareBytes(condition.value, stored));
}

void EditBuilder::Add(const Mutation& mutation, Row& result) {
  if (mutation.kind() == Kind::kPut) {
    AddPut(mutation);
  } else if (mutation.kind() == Kind::kDelete) {
    AddDelete(mutation);
  } else {
    AddCounters(mutation, result);
  }
}

Cell& EditBuilder::AddCell(const Mutation& mutation, const Cell& cell) {
  const bool same_slice = !edit_.cells.empty() &&
                          edit_.cells.back().row.data() == mutation.row().data() &&
                          SameBytes(edit_.cells.back().family, cell.family);
  if (!same_slice) {
    edit_.slices.push_back(
        {.store = schema_.IndexOf(cell.family),
         .first = edit_.cells.size(),
         .logged = schema_.Resolve(mutation.durability) != Durability::kSkipWal});
  }
  ++edit_.slices.back().count;
  Cell& added = edit_.cells.emplace_back(cell);
  added.row = mutation.row();
  if (mutation.ttl_ms != kNoTtl) added.ttl_ms = mutation.ttl_ms;
  return added;
}

void EditBuilder::AddPut(const Mutation& put) {
  for (const Cell& given : put.cells()) {
    Cell& cell = AddCell(put, given);
    if (cell.timestamp != kLatestTimestamp) continue;
    const FamilyDescriptor& family = schema_.descriptor.families[edit_.slices.back().store];
    cell.timestamp = stamps_.StampPut(cell, family, least_put_timestamp_);
  }
}

void EditBuilder::AddDelete(const Mutation& deletion) {
  std::map<std::pair<std::string_view, std::string_view>, int> latest_versions_taken;
  const auto add = [&](const Cell& given) {
    Cell& marker = AddCell(deletion, given);
    if (marker.timestamp != kLatestTimestamp) return;
    marker.timestamp =
        marker.type == CellType::kDelete
            ? StampLatestVersion(marker, ++latest_versions_taken[{marker.family, marker.qualifier}])
            : stamps_.StampMarker(marker);
  };
  for (const Cell& given : deletion.cells()) add(given);
  if (!deletion.cells().empty()) return;
  for (const FamilyDescriptor& family : schema_.descriptor.families) {
    add({.family = family.name,
         .timestamp = deletion.timestamp(),
         .type = CellType::kDeleteFamily});
  }
}

// The timestamp of the column's `rank`-th newest version, or the present if it has fewer.
std::int64_t EditBuilder::StampLatestVersion(const Cell& marker, int rank) {
  Query query;
  query.columns.AddColumn(marker.family, marker.qualifier);
  query.max_versions = rank;
  const Row versions = Read(marker.row, query);
  if (std::cmp_less(versions.size(), rank)) return stamps_.StampMarker(marker);
  Cell stamped = marker;
  stamped.timestamp = versions.cells().back().timestamp;
  stamps_.NoteMarker(stamped);
  return stamped.timestamp;
}

void EditBuilder::AddCounters(const Mutation& mutation, Row& result) {
  Query query;
  query.time_range = mutation.time_range;
  for (const Cell& given : mutation.cells()) query.columns.AddColumn(given.family, given.qualifier);
  const Row old_row = Read(mutation.row(), query);

  // HBase is slow enough that the columns of one call share a timestamp. So if one leads, all do.
  std::int64_t pace = -1;
  for (const Cell& old : old_row) {
    if (stamps_.ForcesLead(old.timestamp)) pace = std::max(pace, old.timestamp);
  }

  // The order counts where one column is named twice, as the later cell may replace the earlier.
  std::span<const Cell> deltas = mutation.cells();
  std::vector<Cell> sorted;
  if (deltas.size() > 1) {
    sorted.assign(deltas.begin(), deltas.end());
    Sort(sorted);
    deltas = sorted;
  }
  for (const Cell& given : deltas) {
    const std::span<const Cell> versions = old_row.Versions(given.family, given.qualifier);
    const Cell* old = versions.empty() ? nullptr : &versions.front();
    Cell next = given;
    next.type = CellType::kPut;
    next.value = Combine(mutation, given, old);
    if (old != nullptr && next.ttl_ms == kNoTtl) next.ttl_ms = old->ttl_ms;
    CheckCellSize(schema_, mutation.row(), next);
    Cell& cell = AddCell(mutation, next);
    if (old != nullptr || cell.timestamp == kLatestTimestamp) {
      cell.timestamp =
          stamps_.StampCounter(cell, std::max(pace, old != nullptr ? old->timestamp : -1));
    }
    if (mutation.return_results) result.list().Add(cell);
  }
  if (result.size() > 1) Sort(result.list().cells());
}

std::string_view EditBuilder::Combine(const Mutation& mutation, const Cell& given,
                                      const Cell* old) {
  if (mutation.kind() == Kind::kAppend) {
    return old == nullptr ? given.value
                          : new_values_.Keep(std::string(old->value).append(given.value));
  }
  const std::uint64_t sum = CounterIn(given) + (old == nullptr ? 0 : CounterIn(*old));
  return new_values_.Keep(Bytes::FromLong(static_cast<std::int64_t>(sum)));
}

}  // namespace hblite::region
