#include "hazards/read_hazards.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "region/region_scanner.h"

namespace hblite::hazards {
namespace {

// A read and a flush can count a column's versions differently only for cells older than this.
std::int64_t SafeFrom(const storage::Store& store, const storage::VisibilityRules& flush,
                      TimeRange range, storage::TimeSpan memstores) {
  // The flush would count versions that the read passes over, as too new or as deleted.
  if (memstores.max >= range.max || flush.family->keep_deleted_cells != KeepDeletedCells::kFalse) {
    return kLatestTimestamp;
  }
  std::int64_t safe = flush.family->min_versions > 0 ? flush.OldestUnexpired() : 0;
  // It would not see the markers in the files.
  for (const storage::FilePart& part : store.files) {
    safe = std::max(safe, part.file->info().time_span.max);
  }
  return safe;
}

// The first of `cells`, which are sorted, that `flush` does not keep. Null if it keeps all.
const Cell* FirstDropped(storage::StoreScanner& flush, std::span<const Cell* const> cells) {
  int budget = kMaxCellsChecked;
  if (flush.valid()) {
    flush.ReadRow([&](const Cell& kept) {
      const int order = CompareKeys(kept, *cells.front());
      if (order == 0) cells = cells.subspan(1);
      if (order <= 0 && --budget == 0) cells = {};
      return order <= 0 && !cells.empty();
    });
  }
  return cells.empty() ? nullptr : cells.front();
}

}  // namespace

ReadWatch::ReadWatch(HazardLog& log, const region::TableSchema& schema,
                     const region::Snapshot& snapshot, const Query& query, std::int64_t now)
    : log_(&log), table_(schema.descriptor.name), read_point_(snapshot.read_point) {
  if (!log_->is_on()) return;
  const auto check_range = [&](std::string_view family, TimeRange range) {
    for (const std::int64_t bound : {range.min, range.max}) {
      log_->CheckUnit(table_, {.family = family, .timestamp = bound}, now,
                      "A bound of a time range");
    }
  };
  check_range({}, query.time_range);
  for (const auto& [family, range] : query.family_time_ranges) check_range(family, range);

  for (std::size_t i = 0; i < snapshot.stores->size(); ++i) {
    const storage::Store& store = (*snapshot.stores)[i];
    storage::TimeSpan span;
    std::uint64_t first_sequence = std::numeric_limits<std::uint64_t>::max();
    store.ForEachMemstore([&](const storage::Memstore& memstore) {
      span.min = std::min(span.min, memstore.time_span().min);
      span.max = std::max(span.max, memstore.time_span().max);
      first_sequence = std::min(first_sequence, memstore.first_sequence());
    });
    const FamilyDescriptor& family = schema.descriptor.families[i];
    const storage::VisibilityRules flush{
        .family = &family, .purpose = storage::Purpose::kMinorRewrite, .now = now};
    const std::int64_t safe = SafeFrom(store, flush, query.TimeRangeOf(family.name), span);
    if (span.min >= safe) continue;
    Suspect& suspect = suspects_.emplace_back(Suspect{{}, flush, first_sequence, safe});
    suspect.memstores.active = store.active;
    suspect.memstores.frozen = store.frozen;
  }
}

void ReadWatch::CheckStore(const Suspect& store, const Row& row) const {
  std::vector<const Cell*> cells;
  for (const Cell& cell : row) {
    if (cell.timestamp < store.below_timestamp && cell.sequence >= store.first_sequence &&
        cell.family == store.flush.family->name) {
      cells.push_back(&cell);
    }
  }
  if (cells.empty()) return;
  storage::BlockUse use;
  storage::StoreScanner flush(
      store.memstores.Open(storage::RowBounds::Only(row.key()), store.flush, read_point_, use),
      store.flush);
  const Cell* dropped = FirstDropped(flush, cells);
  if (dropped == nullptr) return;
  log_->Report(Hazard::Kind::kFlushChangesAnswer, table_, *dropped, [&] {
    return fmt::format(
        "A read returned {} at {}, which the family does not keep: after the next flush the same "
        "read will not find it. See the family's VERSIONS ({}), MIN_VERSIONS and TTL",
        ColumnName(*dropped), dropped->timestamp, store.flush.family->max_versions);
  });
}

Row WatchedGet(HazardLog& log, const region::TableSchema& schema, region::Snapshot snapshot,
               const Get& get, std::int64_t now) {
  const ReadWatch watch(log, schema, snapshot, get, now);
  Row row = region::ReadOneRow(schema, std::move(snapshot), get.row, get, now);
  watch.Check(row);
  return row;
}

}  // namespace hblite::hazards
