#include "api/embedded/table_scanner.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace hblite::api {
namespace {

storage::RowBounds BoundsOf(const Scan& scan) {
  return {scan.start_row, scan.stop_row, scan.include_start_row, scan.include_stop_row,
          scan.reversed};
}

}  // namespace

TableScanner::TableScanner(std::shared_ptr<master::Database> database, std::string_view table,
                           Scan scan, storage::ReadObserver* observer)
    : database_(std::move(database)), scan_(std::move(scan)), observer_(observer) {
  EnterRegionAtStart(*LookUp(table));
}

TableScanner::TableScanner(std::shared_ptr<master::Database> database, std::string_view table,
                           Scan scan, std::uint64_t region_id, std::uint64_t read_point)
    : database_(std::move(database)), scan_(std::move(scan)) {
  const std::shared_ptr<region::OpenTable> open = LookUp(table);
  Enter(*open->regions[open->IndexOfId(region_id)], read_point);
}

// The scanner keeps neither the table nor a region, as those would keep all their files.
std::shared_ptr<region::OpenTable> TableScanner::LookUp(std::string_view table) {
  const std::uint64_t version = database_->catalog.version();
  std::shared_ptr<region::OpenTable> open = database_->catalog.GetEnabled(table);
  if (schema_ && open->schema->id != schema_->id) {
    throw Error(ErrorCode::kTableNotFound,
                fmt::format("Table {} was dropped or truncated during the scan", table));
  }
  catalog_version_ = version;
  return open;
}

void TableScanner::EnterRegionAtStart(const region::OpenTable& table) {
  const bool below_start = scan_.reversed && (scan_.start_row.empty() || !scan_.include_start_row);
  Enter(*table.regions[below_start ? table.IndexBefore(scan_.start_row)
                                   : table.IndexOf(scan_.start_row)],
        /*read_point=*/0);
}

void TableScanner::Enter(const region::Region& region, std::uint64_t read_point) {
  region::Snapshot snapshot = region.TakeSnapshot(scan_.read_uncommitted);
  // A flush drops versions that newer ones hide, so files cannot be read as of an earlier point.
  const bool can_go_back = std::ranges::all_of(*snapshot.stores, [&](const storage::Store& store) {
    return store.flushed_sequence <= read_point;
  });
  if (read_point > 0 && can_go_back)
    snapshot.read_point = std::min(snapshot.read_point, read_point);
  schema_ = region.shared_schema();
  region_edge_ = scan_.reversed ? region.info().start_key : region.info().end_key;
  region_gave_rows_ = false;
  const std::int64_t now = database_->services.clock.Now();
  // A raw scan asks for what a flush may drop.
  if (!scan_.raw) watch_ = hazards::ReadWatch(database_->hazards, *schema_, snapshot, scan_, now);
  if (observer_ != nullptr) observer_->Entering(region.info());
  scanner_.emplace(*schema_, std::move(snapshot), scan_,
                   region::ScanMode{BoundsOf(scan_), scan_.raw, scan_.batch, observer_}, now);
}

// Each region has its own filter. As in HBase, one that finishes ends the whole scan only if its
// region gave nothing.
void TableScanner::LeaveRegion() {
  const bool filter_ends_scan = scanner_->filter_done() && !region_gave_rows_;
  scanner_.reset();
  watch_ = {};
  const std::string& edge = region_edge_;
  if (filter_ends_scan || edge.empty() || BoundsOf(scan_).IsPastStop(edge)) return;
  if (scan_.reversed && edge == scan_.stop_row) return;
  scan_.WithStartRow(edge, /*inclusive=*/!scan_.reversed);
  EnterRegionAtStart(*LookUp(schema_->descriptor.name));
}

inline void TableScanner::CheckUsable() {
  if (failure_) std::rethrow_exception(failure_);
  if (database_->catalog.version() != catalog_version_) LookUp(schema_->descriptor.name);
}

// A failure leaves the cursors anywhere, and going on from there could skip rows unnoticed.
void TableScanner::Guarded(const auto& step) {
  try {
    step();
  } catch (...) {
    failure_ = std::current_exception();
    throw;
  }
}

// A partial result may prove to have been its row's last, which shows only when another row starts.
inline void TableScanner::CountRowEndedByThis() {
  if (!partial_row_.empty() && partial_row_ != row_.key()) ++whole_rows_;
}

inline void TableScanner::CountThis() {
  if (row_.may_have_more_cells()) {
    partial_row_ = row_.key();
  } else {
    partial_row_.clear();
    ++whole_rows_;
  }
}

const Row* TableScanner::Next() {
  CheckUsable();
  const auto at_limit = [&] { return scan_.limit > 0 && whole_rows_ >= scan_.limit; };
  while (scanner_ && !at_limit()) {
    if (scanner_->done()) {
      Guarded([&] { LeaveRegion(); });
      continue;
    }
    Guarded([&] { scanner_->Next(row_); });
    if (row_.empty()) continue;
    CountRowEndedByThis();
    if (at_limit()) break;
    CountThis();
    watch_.Check(row_);
    region_gave_rows_ = true;
    return &row_;
  }
  row_.list().Clear();  // It may have borrowed its bytes.
  scanner_.reset();
  watch_ = {};
  return nullptr;
}

FetchSummary TableScanner::Fetch(const FetchLimits& limits,
                                 const std::function<void(const Row&)>& sink) {
  constexpr int kRowsBetweenClockReadings = 16;
  CheckUsable();
  Clock& clock = *database_->services.options.clock;
  const auto deadline = limits.time ? clock.Monotonic() + *limits.time : std::chrono::nanoseconds();
  const region::RegionScanner::Counters before = scanner_->counters();
  const std::uint64_t full_at =
      before.result_bytes + std::min<std::uint64_t>(limits.bytes, region::kNoPause / 2);
  const auto at_limit = [&] { return limits.rows > 0 && whole_rows_ >= limits.rows; };

  FetchSummary summary;
  int results = 0;
  whole_rows_ = 0;
  for (std::uint64_t rows = 1; !scanner_->done() && results < limits.results && !at_limit();
       ++rows) {
    Guarded([&] { scanner_->Next(row_, limits.allow_partial_rows ? full_at : region::kNoPause); });
    if (!row_.empty()) {
      CountRowEndedByThis();
      if (at_limit()) break;
      CountThis();
      watch_.Check(row_);
      sink(row_);
      ++results;
      summary.ends_mid_row = row_.may_have_more_cells();
      if (scanner_->counters().result_bytes >= full_at) break;
    } else if (scanner_->done()) {
      summary.ends_mid_row = false;
    }
    if (limits.time && rows % kRowsBetweenClockReadings == 0 && !scanner_->done() &&
        clock.Monotonic() >= deadline) {
      summary.heartbeat = true;
      summary.cursor = scanner_->next_row();
      break;
    }
  }
  // The scanner may now lie idle for long, and thousands beside it.
  constexpr std::uint64_t kMostKeptBytes = 32 << 10;
  if (scanner_->counters().result_bytes - before.result_bytes > kMostKeptBytes) row_ = {};
  summary.more_in_region = !scanner_->done();
  summary.scan_done = at_limit() || (results == 0 && scanner_->filter_done());
  summary.rows_scanned = scanner_->counters().rows_scanned - before.rows_scanned;
  summary.rows_filtered = scanner_->counters().rows_filtered - before.rows_filtered;
  summary.block_bytes_scanned = scanner_->block_bytes() - block_bytes_reported_;
  block_bytes_reported_ = scanner_->block_bytes();
  return summary;
}

}  // namespace hblite::api
