#include "server/rpc/meta_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <compare>
#include <tuple>

#include "hblite/bytes.h"
#include "server/rpc/regions.h"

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

// The tables that could have a row between two keys, in order. An empty `high` is open.
std::vector<std::string> TablesBetween(const Admin& admin, std::string_view low,
                                       std::string_view high) {
  if (!high.empty() && TableOf(low) == TableOf(high)) {  // As in each look-up of a region.
    try {
      const std::string table = TableName::Parse(TableOf(low)).ToString();
      if (table == TableOf(low)) return {table};
    } catch (const Error&) {
      return {};
    }
  }
  std::vector<std::string> tables = admin.ListTables();
  tables.emplace(std::ranges::lower_bound(tables, wire::kNamespaceTable), wire::kNamespaceTable);
  std::erase_if(tables, [&](const std::string& table) {
    return table < TableOf(low) || (!high.empty() && table > TableOf(high));
  });
  return tables;
}

}  // namespace

TableDescriptor SystemDescriptor(std::string_view table) {
  if (table == wire::kNamespaceTable) {
    return {.name = std::string(table),
            .families = {{.name = "info",
                          .max_versions = 10,
                          .attributes = {{"BLOCKSIZE", "8192"}, {"IN_MEMORY", "true"}}}}};
  }
  return {.name = std::string(wire::kMetaTable),
          .families = {{.name = "info"}, {.name = "rep_barrier"}, {.name = "table"}},
          .attributes = {{"IS_META", "true"}}};
}

int CompareMetaRows(std::string_view a, std::string_view b) {
  const auto order = PartsOf(a) <=> PartsOf(b);
  return std::is_lt(order) ? -1 : static_cast<int>(std::is_gt(order));
}

Row GetFromSystemTable(const Cluster& cluster, std::string_view table, const Get& get) {
  Scan scan;
  static_cast<Query&>(scan) = get;
  Row found;
  MetaScanner(cluster, scan.WithStartRow(get.row).WithStopRow(get.row, true), table)
      .Fetch({}, [&](const Row& row) { found = row; });
  return found;
}

MetaScanner::MetaScanner(const Cluster& cluster, Scan scan, std::string_view table)
    : cluster_(&cluster),
      scan_(std::move(scan)),
      lists_regions_(!scan_.reversed &&
                     (scan_.start_row.empty() || scan_.start_row != scan_.stop_row)) {
  const std::vector<FamilyDescriptor> families = SystemDescriptor(table).families;
  for (const Columns::Family& family : scan_.columns.families()) {
    if (std::ranges::count(families, family.name, &FamilyDescriptor::name) == 0) {
      throw Error(ErrorCode::kNoSuchColumnFamily,
                  fmt::format("Column family {} does not exist in {}",
                              Bytes::ToStringBinary(family.name), table));
    }
  }
  if (scan_.store_offset > 0 || scan_.store_limit >= 0) {
    throw Error(ErrorCode::kUnsupported,
                fmt::format("storeOffset and storeLimit are not supported on {}", table));
  }
  if (scan_.filter) {
    filter_ = scan_.filter->Clone();
    filter_->SetReversed(scan_.reversed);
  }
  if (table == wire::kNamespaceTable) {
    ListNamespaces();
    return;
  }
  tables_ = scan_.reversed ? TablesBetween(cluster.admin, scan_.stop_row, scan_.start_row)
                           : TablesBetween(cluster.admin, scan_.start_row, scan_.stop_row);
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

void MetaScanner::ListNamespaces() {
  const auto precedes = [&](std::string_view a, std::string_view b, bool or_equals) {
    return a.empty() || b.empty() || (a == b ? or_equals : (a < b) != scan_.reversed);
  };
  for (const NamespaceDescriptor& name_space : cluster_->admin.ListNamespaces()) {
    const std::string value = wire::EncodeNamespace(name_space).SerializeAsString();
    const Cell cell{name_space.name, "info", "d", value,
                    static_cast<std::int64_t>(cluster_->server.start_code())};
    if (precedes(scan_.start_row, cell.row, scan_.include_start_row) &&
        precedes(cell.row, scan_.stop_row, scan_.include_stop_row) && Selects(cell)) {
      namespaces_.emplace_back().list().Add(cell);
    }
  }
  std::ranges::sort(namespaces_, {}, &Row::key);
  if (!scan_.reversed) std::ranges::reverse(namespaces_);
}

std::optional<Row> MetaScanner::NextStored() {
  std::optional<Row> stored;
  if (!namespaces_.empty()) {
    stored = std::move(namespaces_.back());
    namespaces_.pop_back();
  }
  while (!stored && !tables_.empty()) {
    const std::string& table = tables_.back();
    UnlessDropped([&] {
      if (table == wire::kNamespaceTable) regions_ = {wire::SystemRegion(table)};
      if (lists_regions_ && regions_.empty()) regions_ = cluster_->admin.GetRegions(table);
      if (const std::optional<Entry> entry = FirstInBounds(table)) {
        stored = RowOf(table, *entry);
        scan_.start_row = entry->key;
        scan_.include_start_row = false;
      }
    });
    if (!stored) {
      tables_.pop_back();
      regions_.clear();
    }
  }
  return stored;
}

bool MetaScanner::ReadRow(FetchSummary& summary) {
  while (!(filter_ && filter_->FilterAllRemaining())) {
    const std::optional<Row> stored = NextStored();
    if (!stored) break;
    ++summary.rows_scanned;
    row_ = Filtered(*stored);
    unsent_ = row_.cells();
    if (!row_.empty()) return true;
  }
  return false;
}

MetaScanner::Entry MetaScanner::LocateBefore(const std::string& table, std::string_view row) const {
  if (table == wire::kNamespaceTable) return Entry::Of(regions_.front());
  return Entry::Of(cluster_->admin.LocateRegionBefore(table, row));
}

MetaScanner::Entry MetaScanner::Locate(const std::string& table, std::string_view row) const {
  if (regions_.empty()) return Entry::Of(cluster_->admin.LocateRegion(table, row));
  return Entry::Of(*std::prev(std::ranges::upper_bound(regions_, row, {}, &RegionInfo::start_key)));
}

std::optional<MetaScanner::Entry> MetaScanner::FirstInBounds(const std::string& table) const {
  const auto [start_table, has_region, start_key, id] = PartsOf(scan_.start_row);
  std::optional<Entry> entry = Entry{table};
  if (start_table == table && has_region) entry = Locate(table, start_key);
  if (start_table != table && scan_.reversed) entry = LocateBefore(table, {});

  // Positive if the entry comes later in the scan than `bound`.
  const auto compare = [&](const std::string& bound) {
    return scan_.reversed ? CompareMetaRows(bound, entry->key) : CompareMetaRows(entry->key, bound);
  };
  while (entry && !scan_.start_row.empty() &&
         compare(scan_.start_row) < (scan_.include_start_row ? 0 : 1)) {
    entry = After(table, *entry);
  }
  if (entry && !scan_.stop_row.empty() &&
      compare(scan_.stop_row) > (scan_.include_stop_row ? 0 : -1)) {
    return std::nullopt;
  }
  return entry;
}

std::optional<MetaScanner::Entry> MetaScanner::After(const std::string& table,
                                                     const Entry& entry) const {
  if (scan_.reversed) {
    if (!entry.region) return std::nullopt;
    if (entry.region->start_key.empty()) return Entry{table};
    return LocateBefore(table, entry.region->start_key);
  }
  if (entry.region && entry.region->end_key.empty()) return std::nullopt;
  return Locate(table, entry.region ? entry.region->end_key : "");
}

Row MetaScanner::RowOf(const std::string& table, const Entry& entry) const {
  const bool is_system = wire::IsSystemTable(table);
  const bool enabled = is_system || cluster_->admin.IsTableEnabled(table);
  const pb::ServerName& server = cluster_->server;
  const auto start_code = static_cast<std::int64_t>(server.start_code());
  Row row;
  const auto add = [&](std::string_view family, std::string_view name, const std::string& value) {
    const Cell cell{entry.key, family, name, value, start_code};
    if (Selects(cell)) row.list().Add(cell);
  };
  if (!entry.region) {
    add("table", "state", wire::EncodeTableState(enabled).SerializeAsString());
    return row;
  }
  add("info", "regioninfo", wire::WithMagic(wire::EncodeRegion(*entry.region)));
  const int replicas = is_system ? 1 : ReplicasOf(cluster_->admin.DescribeTable(table));
  const auto add_each = [&](const std::string& name, const std::string& value) {
    for (int i = 0; i < replicas; ++i) add("info", name + wire::ReplicaSuffix(i), value);
  };
  add_each("seqnumDuringOpen", Bytes::FromLong(start_code));
  add_each("server", fmt::format("{}:{}", server.host_name(), server.port()));
  add_each("serverstartcode", Bytes::FromLong(start_code));
  add_each("sn", fmt::format("{},{},{}", server.host_name(), server.port(), start_code));
  add_each("state", enabled ? "OPEN" : "CLOSED");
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
