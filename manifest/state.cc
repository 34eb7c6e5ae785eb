#include "manifest/state.h"

#include <algorithm>

namespace hblite::manifest {
namespace {

// Never 0, so that a file is listed for as long as its sum is not.
std::uint64_t WeightOf(const FileRecord& file) { return file.share.bytes + 1; }

std::uint64_t BytesOf(const StoreRecord& store) {
  std::uint64_t bytes = 0;
  for (const FileRecord& file : store.files) bytes += file.info.identity.bytes;
  return bytes;
}

void ForEachFile(const RegionRecord& region, const auto& visit) {
  for (const StoreRecord& store : region.stores) std::ranges::for_each(store.files, visit);
}

}  // namespace

std::vector<std::uint64_t> State::Apply(const Edit& edit) {
  std::vector<std::uint64_t> obsolete;
  const auto refer = [&](const FileRecord& file) { files[file.info.number] += WeightOf(file); };
  const auto release = [&](const FileRecord& file) {
    if ((files[file.info.number] -= WeightOf(file)) > 0) return;
    files.erase(file.info.number);
    obsolete.push_back(file.info.number);
  };
  const auto drop_region = [&](std::uint64_t id) {
    const auto dropped = regions.extract(id);
    if (!dropped) return;
    ForEachFile(dropped.mapped(), release);
    for (const StoreRecord& store : dropped.mapped().stores) {
      store_bytes.erase(store_bytes.find(BytesOf(store)));
    }
  };
  // New references first, so that a file which only changes hands is never taken for obsolete.
  for (const RegionRecord& region : edit.regions) ForEachFile(region, refer);
  for (const SnapshotRecord& snapshot : edit.snapshots) {
    for (const RegionRecord& region : snapshot.regions) ForEachFile(region, refer);
  }
  for (const std::string& name : edit.dropped_namespaces) namespaces.erase(name);
  for (const std::uint64_t id : edit.dropped_tables) tables.erase(id);
  for (const std::uint64_t id : edit.dropped_regions) drop_region(id);
  for (const std::uint64_t log : edit.dropped_logs) logs.erase(log);
  for (const std::string& name : edit.dropped_snapshots) {
    for (const RegionRecord& region : snapshots[name].regions) ForEachFile(region, release);
    snapshots.erase(name);
  }
  for (const auto& name_space : edit.namespaces) namespaces[name_space.name] = name_space;
  for (const TableRecord& table : edit.tables) tables[table.id] = table;
  for (const RegionRecord& region : edit.regions) {
    drop_region(region.id);
    regions[region.id] = region;
    for (const StoreRecord& store : region.stores) store_bytes.insert(BytesOf(store));
  }
  for (const auto& snapshot : edit.snapshots) snapshots[snapshot.description.name] = snapshot;
  logs.insert(edit.logs.begin(), edit.logs.end());
  for (const std::string& name : edit.dropped_subscriptions) subscriptions.erase(name);
  for (const SubscriptionRecord& record : edit.subscriptions) subscriptions[record.name] = record;
  for (const std::uint64_t log : edit.dropped_old_logs) old_logs.erase(log);
  for (const OldLog& log : edit.old_logs) old_logs[log.number] = log;
  switches_off = edit.switches_off.value_or(switches_off);
  high_water = {std::max(high_water.number, edit.high_water.number),
                std::max(high_water.region_id, edit.high_water.region_id),
                std::max(high_water.sequence, edit.high_water.sequence),
                std::max(high_water.timestamp, edit.high_water.timestamp)};
  return obsolete;
}

Edit State::Checkpoint() const {
  Edit all{
      .logs = {logs.begin(), logs.end()}, .switches_off = switches_off, .high_water = high_water};
  for (const auto& [name, name_space] : namespaces) all.namespaces.push_back(name_space);
  for (const auto& [id, table] : tables) all.tables.push_back(table);
  for (const auto& [id, region] : regions) all.regions.push_back(region);
  for (const auto& [name, snapshot] : snapshots) all.snapshots.push_back(snapshot);
  for (const auto& [name, record] : subscriptions) all.subscriptions.push_back(record);
  for (const auto& [number, log] : old_logs) all.old_logs.push_back(log);
  return all;
}

}  // namespace hblite::manifest
