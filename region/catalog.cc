#include "region/catalog.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace hblite::region {
namespace {

std::string_view StartKeyOf(const std::shared_ptr<Region>& region) {
  return region->info().start_key;
}

std::string_view NameOf(const std::shared_ptr<OpenTable>& table) {
  return table->schema->descriptor.name;
}

void CarryCounts(const OpenTable& old, OpenTable& next) {
  next.former_reads = old.former_reads;
  next.former_writes = old.former_writes;
  for (const auto& region : old.regions) {
    if (next.regions[next.IndexOf(StartKeyOf(region))] == region) continue;
    next.former_reads += region->reads();
    next.former_writes += region->writes();
  }
}

}  // namespace

OpenTable::OpenTable(std::shared_ptr<const TableSchema> schema,
                     std::vector<std::shared_ptr<Region>> regions, bool enabled)
    : schema(std::move(schema)), regions(std::move(regions)), enabled(enabled) {
  for (const auto& region : this->regions)
    index_by_id_.emplace(region->info().id, index_by_id_.size());
}

std::size_t OpenTable::IndexOf(std::string_view row) const {
  const auto second = regions.begin() + 1;
  return std::ranges::upper_bound(second, regions.end(), row, {}, StartKeyOf) - second;
}

std::size_t OpenTable::IndexBefore(std::string_view row) const {
  if (row.empty()) return regions.size() - 1;
  const auto second = regions.begin() + 1;
  return std::ranges::lower_bound(second, regions.end(), row, {}, StartKeyOf) - second;
}

std::size_t OpenTable::IndexOfId(std::uint64_t region_id) const {
  if (const auto at = index_by_id_.find(region_id); at != index_by_id_.end()) return at->second;
  throw Error(ErrorCode::kNotServingRegion,
              fmt::format("Table {} has no region {}", schema->descriptor.name, region_id));
}

manifest::SnapshotRecord TableSnapshot::ToRecord() const {
  manifest::SnapshotRecord record{description, table->schema->ToRecord(/*enabled=*/false)};
  for (const auto& region : table->regions)
    record.regions.push_back(region->ToRecord(*region->stores()));
  return record;
}

TableFreeze::TableFreeze(std::shared_ptr<OpenTable> table,
                         std::span<const std::shared_ptr<Region>> leaving)
    : table_(std::move(table)) {
  table_->turnstile_.lock();
  table_->changing_ = true;
  for (const auto& region : leaving) region->retired = true;
  table_->gate_.lock();
  for (const auto& region : leaving) {
    const std::lock_guard wait_for_long(region->long_compaction_mutex);
    const std::lock_guard wait_for_short(region->short_compaction_mutex);
  }
}

TableFreeze::~TableFreeze() {
  if (!table_->superseded()) {
    for (const auto& region : table_->regions) region->retired = !table_->enabled;
  }
  table_->gate_.unlock();
  table_->changing_ = false;
  table_->turnstile_.unlock();
}

// Most calls are on the table of their thread's last, and then threads need not meet at the lock.
std::shared_ptr<OpenTable> Catalog::Find(std::string_view name) const {
  thread_local struct {
    const Catalog* catalog = nullptr;
    std::weak_ptr<OpenTable> table;
  } last;
  ThrowIfClosed();
  if (last.catalog == this) {
    std::shared_ptr<OpenTable> table = last.table.lock();
    if (table && !table->superseded() && NameOf(table) == name) return table;
  }
  const std::lock_guard lock(mutex_);
  ThrowIfClosed();
  auto table = tables_.find(name);
  if (table == tables_.end()) table = tables_.find(TableName::Parse(name).ToString());
  if (table == tables_.end()) return nullptr;
  last = {this, table->second};
  return table->second;
}

std::shared_ptr<OpenTable> Catalog::Get(std::string_view name) const {
  std::shared_ptr<OpenTable> table = Find(name);
  if (!table) throw Error(ErrorCode::kTableNotFound, fmt::format("Table {} does not exist", name));
  return table;
}

std::shared_ptr<OpenTable> Catalog::GetEnabled(std::string_view name) const {
  std::shared_ptr<OpenTable> table = Get(name);
  if (!table->enabled) {
    throw Error(ErrorCode::kTableNotEnabled, fmt::format("Table {} is disabled", name));
  }
  return table;
}

HeldTable Catalog::Hold(std::string_view name) const {
  while (true) {
    std::shared_ptr<OpenTable> table = GetEnabled(name);
    if (table->changing_) {
      const std::lock_guard wait_for_change(table->turnstile_);
    }
    std::shared_lock gate(table->gate_);
    if (!table->superseded()) return {std::move(table), std::move(gate)};
  }
}

std::vector<std::shared_ptr<OpenTable>> Catalog::tables() const {
  const std::lock_guard lock(mutex_);
  ThrowIfClosed();
  std::vector<std::shared_ptr<OpenTable>> all;
  all.reserve(tables_.size());
  for (const auto& [name, table] : tables_) all.push_back(table);
  std::ranges::sort(all, {}, NameOf);
  return all;
}

std::shared_ptr<Region> Catalog::FindRegion(std::uint64_t id) const {
  const std::lock_guard lock(mutex_);
  ThrowIfClosed();
  const auto region = regions_.find(id);
  return region == regions_.end() ? nullptr : region->second;
}

std::vector<std::shared_ptr<Region>> Catalog::regions() const {
  const std::lock_guard lock(mutex_);
  std::vector<std::shared_ptr<Region>> all;
  all.reserve(regions_.size());
  for (const auto& [id, region] : regions_) all.push_back(region);
  return all;
}

void Catalog::Replace(const std::shared_ptr<OpenTable>& old,
                      const std::shared_ptr<OpenTable>& next) {
  if (old && next) CarryCounts(*old, *next);
  const std::lock_guard lock(mutex_);
  // In this order, whoever sees the new version and then looks the table up waits for the lock.
  if (old) old->superseded_ = true;
  ++version_;
  if (old) {
    tables_.erase(NameOf(old));
    for (const auto& region : old->regions) regions_.erase(region->info().id);
  }
  if (next) {
    tables_.emplace(NameOf(next), next);
    for (const auto& region : next->regions) {
      region->retired = !next->enabled;
      region->regions_in_table = next->regions.size();
      regions_[region->info().id] = region;
    }
  }
}

std::vector<std::shared_ptr<OpenTable>> Catalog::Close() {
  std::vector<std::shared_ptr<OpenTable>> all = tables();
  closed_ = true;
  for (const std::shared_ptr<OpenTable>& table : all) {
    const TableFreeze wait_for_writers(table, table->regions);
    Replace(table, nullptr);
  }
  return all;
}

void Catalog::ThrowIfClosed() const {
  if (closed_) throw Error(ErrorCode::kClosed, "The connection is closed");
}

}  // namespace hblite::region
