#include "client/locator.h"

#include <fmt/core.h>

#include <charconv>
#include <mutex>

#include "client/registry.h"
#include "client/results.h"
#include "hblite/bytes.h"
#include "wire/schema_codec.h"

namespace hblite::client {
namespace {

// Enough to get past the parents of splits, which stay listed for some minutes. The others are the
// neighbours of the region wanted, and are cached too.
constexpr int kRowsPerLookUp = 16;
constexpr int kRowsPerPage = 1000;

// A region's row is "table,start,id.md5.". These two lie below and above all of a table's.
std::string FirstKey(const std::string& table) { return table + ",,"; }
std::string LastKey(const std::string& table) { return table + " ,,"; }

// Empty for a replica, or a region that has split.
std::optional<Location> LocationIn(const Row& row) {
  const std::optional<std::string_view> stored = row.Value("info", "regioninfo");
  if (!stored || !stored->starts_with("PBUF")) return std::nullopt;
  pb::RegionInfo message;
  ParseReply(stored->substr(4), message);
  if (message.split() || message.replica_id() != 0) return std::nullopt;

  Location location;
  RegionInfo& region = location.region;
  region.table = wire::DecodeTableName(message.table_name());
  region.start_key = message.start_key();
  region.end_key = message.end_key();
  if (!region.end_key.empty() && region.end_key <= region.start_key) {
    ThrowBadReply("a region ends before it starts");
  }
  region.name = row.key();
  location.hbase_id = message.region_id();
  const std::string digest = wire::EncodedRegionName(region).substr(0, 15);
  std::from_chars(digest.data(), digest.data() + digest.size(), region.id, 16);

  const std::string_view server = row.Value("info", "server").value_or("");
  const std::string_view state = row.Value("info", "state").value_or("OPEN");
  const bool serves = state == "OPEN" || state == "SPLITTING" || state == "MERGING";
  if (!server.empty() && serves) location.server = Address::Parse(server, 0);
  return location;
}

bool Covers(const RegionInfo& region, std::string_view row, bool before) {
  if (!before) return region.Contains(row);
  if (row.empty()) return region.end_key.empty();
  return region.start_key < row && (region.end_key.empty() || row <= region.end_key);
}

[[noreturn]] void ThrowInFlux(const std::string& table, std::string_view row) {
  throw Failure(ErrorCode::kNotServingRegion,
                fmt::format("No server has the region of table {} at row '{}'", table,
                            Bytes::ToStringBinary(row)));
}

}  // namespace

void ThrowMissing(std::string_view table) {
  throw Error(ErrorCode::kTableNotFound, fmt::format("Table {} does not exist", table));
}

void ThrowDisabled(std::string_view table) {
  throw Error(ErrorCode::kTableNotEnabled, fmt::format("Table {} is disabled", table));
}

Address Locator::Master(const Retry& retry) {
  if (const std::shared_lock lock(mutex_); master_) return *master_;
  Address master = AskRegistry(context_, channels_, Role::kMaster, retry);
  const std::lock_guard lock(mutex_);
  master_ = master;
  return master;
}

void Locator::ForgetMaster() {
  const std::lock_guard lock(mutex_);
  master_.reset();
}

LocationPointer Locator::Locate(const std::string& table, std::string_view row, const Retry& retry,
                                bool before) {
  if (LocationPointer cached = FindCached(table, row, before)) return cached;
  LocationPointer location = LookUp(table, row, retry, before);
  if (location->server.port != 0) return location;
  const State state = StateOf(table, retry);
  if (state == State::kMissing) ThrowMissing(table);
  if (state != State::kDisabled) ThrowInFlux(table, row);
  ThrowDisabled(table);
}

LocationPointer Locator::LookUp(const std::string& table, std::string_view row, const Retry& retry,
                                bool before) {
  if (table == wire::kMetaTable) return LocateMeta(retry);
  // No region starts at a key too long for a row of hbase:meta.
  const std::string_view key = row.substr(0, kMaxRowBytes - table.size() - 16);
  const char* id = before && key == row ? "00000000000000" : "99999999999999";
  Scan scan;
  scan.AddFamily("info").Reversed().WithLimit(kRowsPerLookUp);
  scan.WithStartRow(before && row.empty() ? LastKey(table)
                                          : fmt::format("{},{},{}", table, key, id));
  scan.WithStopRow(FirstKey(table), /*inclusive=*/true);

  LocationPointer wanted;
  for (const Row& entry : ReadMeta(scan, retry)) {
    std::optional<Location> parsed = LocationIn(entry);
    if (!parsed || parsed->region.table != table) continue;
    const auto location = std::make_shared<const Location>(*std::move(parsed));
    if (location->server.port != 0) Cache(location);
    if (!wanted && Covers(location->region, row, before)) wanted = location;
  }
  if (wanted) return wanted;
  if (StateOf(table, retry) == State::kMissing) ThrowMissing(table);
  ThrowInFlux(table, row);
}

void Locator::Doubt(const LocationPointer& location, const Failure& failure) {
  if (!location || failure.remedy != Failure::Remedy::kRelocate) return;
  const std::lock_guard lock(mutex_);
  auto& regions = tables_[location->region.table];
  const auto found = regions.find(location->region.start_key);
  if (found != regions.end() && found->second == location) regions.erase(found);
}

void Locator::ForgetTable(const std::string& table) {
  const std::lock_guard lock(mutex_);
  tables_.erase(table);
}

std::vector<Location> Locator::List(const std::string& table, const Retry& retry) {
  if (table == wire::kMetaTable) return {*LocateMeta(retry)};
  Scan scan;
  scan.AddFamily("info").WithLimit(kRowsPerPage);
  if (!table.empty()) scan.WithStartRow(FirstKey(table)).WithStopRow(LastKey(table));
  std::vector<Location> locations;
  for (std::vector<Row> page; !(page = ReadMeta(scan, retry)).empty();) {
    for (const Row& entry : page) {
      if (auto location = LocationIn(entry)) locations.push_back(*std::move(location));
    }
    if (page.back().key() == scan.start_row) ThrowBadReply("hbase:meta repeats a row");
    retry.CheckTime("the end of hbase:meta");
    scan.WithStartRow(page.back().key(), /*inclusive=*/false);
  }
  if (table.empty()) return locations;

  if (locations.empty() && StateOf(table, retry) == State::kMissing) ThrowMissing(table);
  std::string edge;
  for (const Location& location : locations) {
    if (location.region.start_key != edge) ThrowInFlux(table, edge);
    edge = location.region.end_key;
  }
  if (locations.empty() || !edge.empty()) ThrowInFlux(table, edge);
  return locations;
}

Locator::State Locator::StateOf(const std::string& table, const Retry& retry) {
  if (table == wire::kMetaTable) return State::kEnabled;
  const std::vector<Row> rows = ReadMeta(Scan()
                                             .AddColumn("table", "state")
                                             .WithStartRow(table)
                                             .WithStopRow(table, /*inclusive=*/true)
                                             .WithLimit(1),
                                         retry);
  if (rows.empty()) return State::kMissing;
  pb::TableState message;
  ParseReply(rows.front().cells().front().value, message);
  if (message.state() == pb::TableState::ENABLED) return State::kEnabled;
  return message.state() == pb::TableState::DISABLED ? State::kDisabled : State::kChanging;
}

LocationPointer Locator::FindCached(const std::string& table, std::string_view row, bool before) {
  const std::shared_lock lock(mutex_);
  const auto found = tables_.find(table);
  if (found == tables_.end()) return nullptr;
  const auto& regions = found->second;
  auto next = regions.end();
  if (!before || !row.empty()) next = before ? regions.lower_bound(row) : regions.upper_bound(row);
  if (next == regions.begin() || !Covers((--next)->second->region, row, before)) return nullptr;
  return next->second;
}

// It replaces the regions that start within it. One that reaches into it is found out on use.
void Locator::Cache(const LocationPointer& location) {
  const RegionInfo& region = location->region;
  const std::lock_guard lock(mutex_);
  auto& regions = tables_[region.table];
  regions.erase(regions.lower_bound(region.start_key),
                region.end_key.empty() ? regions.end() : regions.lower_bound(region.end_key));
  regions.emplace(region.start_key, location);
}

LocationPointer Locator::LocateMeta(const Retry& retry) {
  RegionInfo region = wire::MetaRegion();
  if (LocationPointer cached = FindCached(region.table, {}, false)) return cached;
  region.name = wire::RegionName(region);
  auto location = std::make_shared<const Location>(
      Location{region, region.id, AskRegistry(context_, channels_, Role::kMeta, retry)});
  Cache(location);
  return location;
}

// One call, which leaves no scanner open. It may return fewer rows than there are, but not none.
std::vector<Row> Locator::ReadMeta(const Scan& scan, const Retry& retry) {
  LocationPointer meta;
  try {
    meta = LocateMeta(retry);
    pb::ScanRequest request;
    Specify(meta->region, *request.mutable_region());
    wire::EncodeScan(scan, *request.mutable_scan());
    request.set_number_of_rows(scan.limit);
    request.set_close_scanner(true);

    pb::ScanResponse response;
    wire::Buffer frame;
    const Time deadline = retry.CallDeadline();
    Results results(Call(channels_, meta->server, {Service::kClient, "Scan"}, request, {}, deadline)
                        .Finish(response, frame, deadline));
    std::vector<Row> rows;
    for (const std::uint32_t cells : response.cells_per_result()) {
      if (cells > 0) rows.push_back(results.TakeRow(cells));
    }
    if (rows.empty() && response.more_results_in_region() && response.more_results()) {
      throw Failure(ErrorCode::kTimeout, "hbase:meta gave no rows in time");
    }
    return rows;
  } catch (Failure& failure) {
    Doubt(meta, failure);
    failure.may_have_applied = false;
    throw;
  }
}

}  // namespace hblite::client
