#include "server/rpc/meta_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <compare>
#include <tuple>

#include "hblite/bytes.h"

namespace hblite::server::rpc {
namespace {

std::string_view TableOf(std::string_view key) { return key.substr(0, key.find(',')); }

auto PartsOf(std::string_view key) {
  const std::string_view table = TableOf(key);
  const bool has_region = table.size() < key.size();
  const std::string_view rest = has_region ? key.substr(table.size() + 1) : "";
  const std::size_t comma = rest.rfind(',');
  const std::string_view id = comma == std::string_view::npos ? "" : rest.substr(comma + 1);
  return std::tuple(table, has_region, rest.substr(0, comma), id);
}

struct Bound {
  std::string_view key;  // Empty if open.
  bool inclusive;
};

Bound LowBound(const Scan& scan) {
  return scan.reversed ? Bound{scan.stop_row, scan.include_stop_row}
                       : Bound{scan.start_row, scan.include_start_row};
}

Bound HighBound(const Scan& scan) {
  return scan.reversed ? Bound{scan.start_row, scan.include_start_row}
                       : Bound{scan.stop_row, scan.include_stop_row};
}

// The first of [0, count) for which `is_before` is false.
std::size_t PartitionPoint(std::size_t count, const std::function<bool(std::size_t)>& is_before) {
  std::size_t low = 0;
  while (low < count) {
    const std::size_t middle = low + (count - low) / 2;
    if (is_before(middle)) {
      low = middle + 1;
    } else {
      count = middle;
    }
  }
  return low;
}

}  // namespace

TableDescriptor MetaDescriptor() {
  return {.name = std::string(wire::kMetaTable),
          .families = {{.name = "info"}, {.name = "rep_barrier"}, {.name = "table"}},
          .attributes = {{"IS_META", "true"}}};
}

int CompareMetaRows(std::string_view a, std::string_view b) {
  const auto order = PartsOf(a) <=> PartsOf(b);
  return std::is_lt(order) ? -1 : static_cast<int>(std::is_gt(order));
}

Row GetFromMeta(const Cluster& cluster, const Get& get) {
  Scan scan;
  static_cast<Query&>(scan) = get;
  Row found;
  MetaScanner(cluster, scan.WithStartRow(get.row).WithStopRow(get.row, true))
      .Fetch({}, [&](const Row& row) { found = row; });
  return found;
}

MetaScanner::MetaScanner(const Cluster& cluster, Scan scan)
    : cluster_(&cluster), scan_(std::move(scan)), tables_(cluster.admin.ListTables()) {
  const std::vector<FamilyDescriptor> families = MetaDescriptor().families;
  for (const Columns::Family& family : scan_.columns.families()) {
    if (std::ranges::count(families, family.name, &FamilyDescriptor::name) == 0) {
      throw Error(ErrorCode::kNoSuchColumnFamily,
                  fmt::format("Column family {} does not exist in hbase:meta",
                              Bytes::ToStringBinary(family.name)));
    }
  }
  if (scan_.store_offset > 0 || scan_.store_limit >= 0) {
    throw Error(ErrorCode::kUnsupported,
                "storeOffset and storeLimit are not supported on hbase:meta");
  }
  if (scan_.filter) {
    filter_ = scan_.filter->Clone();
    filter_->SetReversed(scan_.reversed);
  }
  const std::string_view low = LowBound(scan_).key;
  const std::string_view high = HighBound(scan_).key;
  std::erase_if(tables_, [&](const std::string& table) {
    return table < TableOf(low) || (!high.empty() && table > TableOf(high));
  });
  std::ranges::sort(tables_);
  if (!scan_.reversed) std::ranges::reverse(tables_);
}

FetchSummary MetaScanner::Fetch(const FetchLimits& limits,
                                const std::function<void(const Row&)>& sink) {
  FetchSummary summary;
  int results = 0;
  int rows = 0;
  for (std::size_t bytes = 0; results < limits.results && bytes < limits.bytes; ++results) {
    if (unsent_.empty() && !ReadRow(summary)) {
      summary.more_in_region = false;
      break;
    }
    const std::size_t batch = scan_.batch > 0 ? scan_.batch : unsent_.size();
    Row result;
    for (; !unsent_.empty() && result.size() < batch; unsent_ = unsent_.subspan(1)) {
      result.list().Add(unsent_.front());
      bytes += unsent_.front().serialized_bytes();
    }
    summary.ends_mid_row = !unsent_.empty();
    result.set_may_have_more_cells(summary.ends_mid_row);
    sink(result);
    if (unsent_.empty() && ++rows == limits.rows) {
      summary.scan_done = true;
      break;
    }
  }
  return summary;
}

bool MetaScanner::ReadRow(FetchSummary& summary) {
  while (!(filter_ && filter_->FilterAllRemaining()) && FindRow()) {
    row_ = Filtered(CurrentRow());
    unsent_ = row_.cells();
    scan_.reversed ? --end_ : ++begin_;
    ++summary.rows_scanned;
    if (!row_.empty()) return true;
  }
  return false;
}

bool MetaScanner::FindRow() {
  const Bound low = LowBound(scan_);
  const Bound high = HighBound(scan_);
  while (begin_ == end_ && !tables_.empty()) {
    table_ = std::move(tables_.back());
    tables_.pop_back();
    UnlessDropped([&] {
      enabled_ = cluster_->admin.IsTableEnabled(table_);
      regions_ = cluster_->admin.GetRegions(table_);
      end_ = PartitionPoint(regions_.size() + 1, [&](std::size_t at) {
        return high.key.empty() || CompareMetaRows(KeyAt(at), high.key) < (high.inclusive ? 1 : 0);
      });
      begin_ = PartitionPoint(end_, [&](std::size_t at) {
        return CompareMetaRows(KeyAt(at), low.key) < (low.inclusive ? 0 : 1);
      });
    });
  }
  return begin_ < end_;
}

std::string MetaScanner::KeyAt(std::size_t position) const {
  return position == 0 ? table_ : wire::RegionName(regions_[position - 1]);
}

Row MetaScanner::CurrentRow() const {
  const std::size_t position = scan_.reversed ? end_ - 1 : begin_;
  const std::string key = KeyAt(position);
  const pb::ServerName& server = cluster_->server;
  const auto start_code = static_cast<std::int64_t>(server.start_code());
  Row row;
  const auto add = [&](std::string_view family, std::string_view name, const std::string& value) {
    const Cell cell{key, family, name, value, start_code};
    if (Selects(cell)) row.list().Add(cell);
  };
  if (position == 0) {
    add("table", "state", wire::EncodeTableState(enabled_).SerializeAsString());
    return row;
  }
  add("info", "regioninfo", wire::WithMagic(wire::EncodeRegion(regions_[position - 1])));
  add("info", "seqnumDuringOpen", Bytes::FromLong(start_code));
  add("info", "server", fmt::format("{}:{}", server.host_name(), server.port()));
  add("info", "serverstartcode", Bytes::FromLong(start_code));
  add("info", "sn", fmt::format("{},{},{}", server.host_name(), server.port(), start_code));
  add("info", "state", enabled_ ? "OPEN" : "CLOSED");
  return row;
}

bool MetaScanner::Selects(const Cell& cell) const {
  const TimeRange range = scan_.TimeRangeOf(cell.family);
  if (cell.timestamp < range.min || cell.timestamp >= range.max) return false;
  const std::vector<Columns::Family>& families = scan_.columns.families();
  return families.empty() || std::ranges::any_of(families, [&](const Columns::Family& family) {
           return family.name == cell.family &&
                  (family.qualifiers.empty() || family.qualifiers.contains(cell.qualifier));
         });
}

Row MetaScanner::Filtered(const Row& stored) {
  if (!filter_ || stored.empty()) return stored;
  Row row;
  if (!filter_->FilterRowKey(stored.key())) ApplyFilter(stored, row);
  filter_->Reset();
  return row;
}

// A row has one family and each column one version, and a seek may as well be a step.
void MetaScanner::ApplyFilter(const Row& stored, Row& row) {
  using enum Filter::Code;
  for (Cell cell : stored) {
    const Filter::Code code = filter_->FilterCell(cell);
    if (code == kInclude || code == kIncludeAndNextColumn || code == kIncludeAndNextRow) {
      filter_->TransformCell(cell);
      row.list().Add(cell);
    }
    if (code == kNextRow || code == kIncludeAndNextRow) break;
  }
  if (!filter_->HasFilterRow()) return;
  filter_->FilterRowCells(row.list().cells());
  if (!row.empty() && filter_->FilterRow()) row.list().Clear();
}

}  // namespace hblite::server::rpc
