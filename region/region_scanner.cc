#include "region/region_scanner.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "hblite/bytes.h"
#include "model/order.h"

namespace hblite::region {
namespace {

using storage::StoreScanner;

// HBase weighs a cell by its size on Java's heap.
std::size_t JavaWeight(std::size_t serialized_bytes) {
  return (serialized_bytes + 32 + 7) & ~std::size_t{7};
}

// As in HBase, an unknown family is the first complaint.
void CheckRawColumns(const TableSchema& schema, std::span<const Columns::Family> chosen) {
  for (const Columns::Family& family : chosen) static_cast<void>(schema.IndexOf(family.name));
  if (std::ranges::any_of(chosen, [](auto& family) { return !family.qualifiers.empty(); })) {
    throw Error(ErrorCode::kDoNotRetry, "Cannot specify any column for a raw scan");
  }
}

bool IsIn(const StoreScanner& store, std::string_view row) {
  return store.valid() && SameBytes(store.row(), row);
}

}  // namespace

RegionScanner::RegionScanner(const TableSchema& schema, Snapshot snapshot, const Query& query,
                             const ScanMode& mode, std::int64_t now)
    : snapshot_(std::move(snapshot)),
      mode_(mode),
      max_row_bytes_(schema.max_row_bytes),
      filter_(query.filter ? query.filter->Clone() : nullptr),
      needs_whole_rows_(filter_ && filter_->HasFilterRow()),
      loads_on_demand_(filter_ && query.load_families_on_demand && !mode.bounds.reversed),
      block_use_{.keep_in_cache = query.cache_blocks} {
  if (query.max_versions <= 0) {
    throw Error(ErrorCode::kIllegalArgument, "The number of versions to read must be positive");
  }
  if (needs_whole_rows_ && mode.batch > 0) {
    throw Error(ErrorCode::kIncompatibleFilter,
                "Cannot set a batch size on a scan whose filter needs whole rows");
  }
  if (filter_) filter_->SetReversed(mode.bounds.reversed);

  const std::vector<Columns::Family>& chosen = query.columns.families();
  stores_.reserve(chosen.empty() ? schema.families.size() : chosen.size());
  if (mode.raw) CheckRawColumns(schema, chosen);
  for (const Columns::Family& family : chosen) {
    OpenStore(schema, schema.IndexOf(family.name), query,
              family.qualifiers.empty() ? nullptr : &family.qualifiers, now);
  }
  for (std::size_t i = 0; chosen.empty() && i < schema.families.size(); ++i) {
    OpenStore(schema, i, query, nullptr, now);
  }
  FindNextRow();
}

void RegionScanner::OpenStore(const TableSchema& schema, std::size_t index, const Query& query,
                              const Qualifiers* qualifiers, std::int64_t now) {
  const FamilyDescriptor& family = schema.descriptor.families[index];
  const storage::VisibilityRules rules{
      .family = &family,
      .purpose = mode_.raw ? storage::Purpose::kRawRead : storage::Purpose::kRead,
      .now = now,
      .time_range = query.TimeRangeOf(family.name),
      .qualifiers = qualifiers,
      .max_versions = query.max_versions,
      .filter = filter_.get()};
  storage::Merger merger =
      (*snapshot_.stores)[index].Open(mode_.bounds, rules, snapshot_.read_point, block_use_);
  if (!merger.valid()) return;
  (needs_whole_rows_ && !IsEssential(family.name) ? on_demand_ : stores_)
      .emplace_back(std::move(merger), rules, query.store_offset, query.store_limit);
}

void RegionScanner::FindNextRow() {
  next_ = nullptr;
  for (const StoreScanner& store : stores_) {
    if (!store.valid()) continue;
    if (next_ == nullptr ||
        (CompareBytes(store.row(), next_->row()) < 0) != mode_.bounds.reversed) {
      next_ = &store;
    }
  }
  if (next_ != nullptr && mode_.bounds.IsPastStop(next_->row())) next_ = nullptr;
}

void RegionScanner::Next(Row& row, std::uint64_t pause_at_bytes) {
  row.list().Clear();
  row.set_may_have_more_cells(false);
  const std::string_view key = row.list().Keep(next_->row());
  const std::uint64_t bytes_before = counters_.result_bytes;

  if (filter_ && (filter_done() || filter_->FilterRowKey(key))) {
    ++counters_.rows_filtered;
    if (filter_done()) {
      next_ = nullptr;
      return;
    }
    PassOver(key);
  } else if (ReadCells(stores_, key, row, needs_whole_rows_ ? kNoPause : pause_at_bytes)) {
    FinishRow(key, row);
  } else {
    row.set_may_have_more_cells(true);
  }
  if (row.empty()) counters_.result_bytes = bytes_before;
  if (!row.may_have_more_cells()) {
    ++counters_.rows_scanned;
    if (filter_) filter_->Reset();
  }
  FindNextRow();
  if (!row.empty() && filter_done()) next_ = nullptr;
}

// Returns false if it paused with some of the row unread.
bool RegionScanner::ReadCells(std::vector<StoreScanner>& stores, std::string_view key, Row& row,
                              std::uint64_t pause_at_bytes) {
  CellList& list = row.list();
  const std::size_t max_cells = mode_.batch > 0 ? mode_.batch : kNoPause;
  bool go_on = true;
  for (StoreScanner& store : stores) {
    if (!IsIn(store, key)) continue;
    // As in HBase, a family that the filter has no use for is no reason to promise more.
    if (!go_on && IsEssential(store.family())) return false;
    const std::string_view family = list.Keep(store.family());
    std::size_t family_bytes = 0;
    const bool left_row = store.ReadRow([&](const Cell& cell) {
      const std::size_t bytes = cell.serialized_bytes();
      if ((family_bytes += bytes) > max_row_bytes_) {
        throw Error(ErrorCode::kRowTooBig,
                    fmt::format("Row {} is over the limit of {} bytes; scan it in batches",
                                Bytes::ToStringBinary(key), max_row_bytes_));
      }
      list.AddWithKeptNames(cell, key, family);
      counters_.result_bytes += JavaWeight(bytes);
      go_on = counters_.result_bytes < pause_at_bytes && list.cells().size() < max_cells;
      return go_on;
    });
    if (!left_row) return false;
  }
  return true;
}

// Going forward, the filter still sees the cells of a row that it refused, and may answer with a
// hint.
void RegionScanner::PassOver(std::string_view key) {
  for (StoreScanner& store : stores_) {
    if (!IsIn(store, key)) continue;
    if (mode_.bounds.reversed) {
      store.LeaveRow();
    } else {
      store.ReadRow([](const Cell&) { return true; });
    }
  }
}

void RegionScanner::FinishRow(std::string_view key, Row& row) {
  std::vector<Cell>& cells = row.list().cells();
  if (filter_) {
    bool passes = !cells.empty();
    if (needs_whole_rows_) filter_->FilterRowCells(cells);
    if (!cells.empty() && filter_->FilterRow()) passes = false;
    if (!passes) {
      cells.clear();
    } else if (!on_demand_.empty()) {
      for (StoreScanner& store : on_demand_) store.SkipToRow(key);
      ReadCells(on_demand_, key, row, kNoPause);
      std::ranges::stable_sort(cells, {}, &Cell::family);
    }
  }
  if (cells.empty()) ++counters_.rows_filtered;
}

Row ReadOneRow(const TableSchema& schema, Snapshot snapshot, std::string_view row,
               const Query& query, std::int64_t now) {
  RegionScanner scanner(schema, std::move(snapshot), query, {storage::RowBounds::Only(row)}, now);
  Row result;
  if (!scanner.done()) scanner.Next(result);
  return result;
}

}  // namespace hblite::region
