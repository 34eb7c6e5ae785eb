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

// What each cell's serialized_bytes() has beside its qualifier and value.
std::size_t FixedBytes(std::string_view row, std::string_view family) {
  return Cell().serialized_bytes() + row.size() + family.size();
}

// As in HBase, an unknown family is the first complaint.
void CheckRawColumns(const TableSchema& schema, std::span<const Columns::Family> chosen) {
  for (const Columns::Family& family : chosen) static_cast<void>(schema.IndexOf(family.name));
  if (std::ranges::any_of(chosen, [](auto& family) { return !family.qualifiers.empty(); })) {
    throw Error(ErrorCode::kDoNotRetry, "Cannot specify any column for a raw scan");
  }
}

[[noreturn, gnu::noinline]] void ThrowRowTooBig(std::string_view row, std::size_t limit) {
  throw Error(ErrorCode::kRowTooBig,
              fmt::format("Row {} is over the limit of {} bytes; scan it in batches",
                          Bytes::ToStringBinary(row), limit));
}

bool IsIn(const StoreScanner& store, std::string_view row) {
  return store.valid() && SameBytes(store.row(), row);
}

}  // namespace

RegionScanner::RegionScanner(const TableSchema& schema, Snapshot&& snapshot, const Query& query,
                             const ScanMode& mode, std::int64_t now)
    : snapshot_(std::move(snapshot)),
      mode_(mode),
      max_row_bytes_(schema.max_row_bytes),
      max_cells_(mode.batch > 0 ? mode.batch : kNoPause),
      filter_(query.filter ? query.filter->Clone() : nullptr),
      needs_whole_rows_(filter_ && filter_->HasFilterRow()),
      loads_on_demand_(filter_ && query.load_families_on_demand && !mode.bounds.reversed) {
  block_use_.keep_in_cache = query.cache_blocks;
  block_use_.observer = mode.observer;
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

inline void RegionScanner::FindNextRow() {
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

void RegionScanner::Reserve(CellList& list) const {
  constexpr std::size_t kQuickBytes = 1024;  // The largest size in malloc's fastest path.
  const storage::Cursor* run = next_->KeptRun();
  const std::size_t names = next_->row().size() + next_->family().size();
  list.Reserve(kQuickBytes / sizeof(Cell),
               run != nullptr ? names + run->run_bytes().size() : kQuickBytes);
}

inline void RegionScanner::Count(Family& family, std::size_t cell_bytes, std::size_t weight) {
  counters_.result_bytes += weight;
  if ((family.bytes += cell_bytes) > max_row_bytes_) ThrowRowTooBig(family.row, max_row_bytes_);
}

// Whether no limit on the result can fall within a run.
inline bool RegionScanner::Fits(std::size_t run_bytes, const Family& family, const CellList& list,
                                std::uint64_t pause_at_bytes) const {
  if (pause_at_bytes == kNoPause && max_cells_ == kNoPause) return true;
  const std::size_t most_beside = JavaWeight(FixedBytes(family.row, family.name)) + 8;
  return counters_.result_bytes + run_bytes + storage::kCellsPerRun * most_beside <
             pause_at_bytes &&
         list.cells().size() + storage::kCellsPerRun < max_cells_;
}

// Adds `cell` and those in `rest`, whose bytes stay where they are.
inline void RegionScanner::AddRun(Cell& cell, Decoder rest, Family& family, CellList& list) {
  const std::size_t fixed_bytes = FixedBytes(family.row, family.name);
  std::size_t bytes = 0;
  std::size_t weight = 0;
  while (true) {
    list.AddKept(cell, family.row, family.name, cell.qualifier.data());
    const std::size_t cell_bytes = fixed_bytes + cell.qualifier.size() + cell.value.size();
    bytes += cell_bytes;
    weight += JavaWeight(cell_bytes);
    if (rest.done()) return Count(family, bytes, weight);
    storage::DecodeCell(rest, cell);
  }
}

// Copies whole runs while it may. Returns true once it has left the row.
inline bool RegionScanner::TakeKeptRuns(StoreScanner& store, Family& family, CellList& list,
                                        std::uint64_t pause_at_bytes) {
  while (const storage::Cursor* run = store.KeptRun()) {
    if (!Fits(run->run_bytes().size(), family, list, pause_at_bytes)) return false;
    const Cell& first = run->cell();
    Decoder rest(list.Keep(run->run_bytes()));
    Cell cell;
    cell.qualifier = rest.Bytes(first.qualifier.size());
    cell.value = rest.Bytes(first.value.size());
    cell.timestamp = first.timestamp;
    cell.sequence = first.sequence;
    AddRun(cell, rest, family, list);
    if (store.PassRun()) return true;
  }
  return false;
}

// Returns false if it paused with some of the row unread.
inline bool RegionScanner::ReadCells(StoreScanners& stores, std::string_view key, Row& row,
                                     std::uint64_t pause_at_bytes) {
  CellList& list = row.list();
  bool go_on = true;
  for (StoreScanner& store : stores) {
    if (&store != next_ && !IsIn(store, key)) continue;
    // As in HBase, a family that the filter has no use for is no reason to promise more.
    if (!go_on && IsEssential(store.family())) return false;
    Family family{key, list.Keep(store.family())};
    if (TakeKeptRuns(store, family, list, pause_at_bytes)) continue;
    const Family rest{key, family.name, family.bytes};
    if (mode_.observer == nullptr ? !JudgeCells<false>(store, rest, list, pause_at_bytes, go_on)
                                  : !JudgeCells<true>(store, rest, list, pause_at_bytes, go_on)) {
      return false;
    }
  }
  return true;
}

// Returns true once it has left the row. Clears `go_on` if the result is full.
template <bool kObserved>
bool RegionScanner::JudgeCells(StoreScanner& store, Family family, CellList& list,
                               std::uint64_t pause_at_bytes, bool& go_on) {
  const auto take = [&](const Cell& cell) {
    Count(family, cell.serialized_bytes(), JavaWeight(cell.serialized_bytes()));
    list.AddWithKeptNames(cell, family.row, family.name);
    go_on = counters_.result_bytes < pause_at_bytes && list.cells().size() < max_cells_;
    return go_on;
  };
  return store.ReadRow<kObserved>(take, mode_.observer);
}

[[gnu::noinline]] bool RegionScanner::StartStreak() {
  const storage::Merger* merger = stores_.size() == 1 ? next_->KeptRows() : nullptr;
  return merger != nullptr && !mode_.bounds.is_one_row() && streak_.Start(*merger, mode_.bounds);
}

[[gnu::flatten]] void RegionScanner::Next(Row& row, std::uint64_t pause_at_bytes) {
  row.list().Clear();
  row.set_may_have_more_cells(false);
  if (streak_.empty() && !StartStreak()) return ReadRow(row, pause_at_bytes);

  Decoder run(streak_.front());
  Family family{run.SizedBytes(), next_->family()};
  if (!Fits(streak_.front().size(), family, row.list(), pause_at_bytes)) {
    streak_.End();
    return ReadRow(row, pause_at_bytes);
  }
  Cell cell;
  storage::DecodeCell(run, cell);
  AddRun(cell, run, family, row.list());
  ++counters_.rows_scanned;
  streak_.Pop();
}

[[gnu::flatten, gnu::noinline]] void RegionScanner::ReadRow(Row& row,
                                                            std::uint64_t pause_at_bytes) {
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
    if (filter_) FilterRow(key, row);
    if (row.empty()) ++counters_.rows_filtered;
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

// Going forward, the filter still sees the cells of a row that it refused, and may answer with a
// hint.
[[gnu::noinline]] void RegionScanner::PassOver(std::string_view key) {
  for (StoreScanner& store : stores_) {
    if (!IsIn(store, key)) continue;
    if (mode_.bounds.reversed) {
      store.LeaveRow();
    } else {
      store.ReadRow([](const Cell&) { return true; });
    }
  }
}

[[gnu::noinline]] void RegionScanner::FilterRow(std::string_view key, Row& row) {
  std::vector<Cell>& cells = row.list().cells();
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

Row ReadOneRow(const TableSchema& schema, Snapshot snapshot, std::string_view row,
               const Query& query, std::int64_t now, storage::ReadObserver* observer) {
  RegionScanner scanner(schema, std::move(snapshot), query,
                        {.bounds = storage::RowBounds::Only(row), .observer = observer}, now);
  Row result;
  if (scanner.done()) return result;
  scanner.Reserve(result.list());
  scanner.Next(result);
  return result;
}

}  // namespace hblite::region
