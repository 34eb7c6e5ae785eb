#include "hblite/admin.h"

#include <utility>

#include "region/backup.h"
#include "region/database.h"

namespace hblite {
namespace {

using RegionPointer = std::shared_ptr<region::Region>;

std::vector<RegionPointer> RegionsIn(const region::OpenTable& table, const StoreSelection& stores) {
  if (!stores.region_id) return table.regions;
  return {table.regions[table.IndexOfId(*stores.region_id)]};
}

region::StoreSet FamiliesIn(const region::OpenTable& table, const StoreSelection& stores) {
  region::StoreSet indexes;
  for (const std::string& family : stores.families)
    indexes.push_back(table.schema->IndexOf(family));
  return indexes;
}

// A change to a region cancels its compaction rather than wait for it, and then its heirs start
// over.
void CompactTable(region::Database& database, std::string_view name, const StoreSelection& stores,
                  bool major) {
  for (std::string row;;) {
    const std::shared_ptr<region::OpenTable> table = database.catalog.Hold(name).table;
    const RegionPointer& region =
        table
            ->regions[stores.region_id ? table->IndexOfId(*stores.region_id) : table->IndexOf(row)];
    if (!database.compactor.Compact(region, FamiliesIn(*table, stores), major)) continue;
    row = region->info().end_key;
    if (stores.region_id || row.empty()) return;
  }
}

}  // namespace

Admin::Admin(std::shared_ptr<region::Database> database) : database_(std::move(database)) {}

void Admin::CreateNamespace(const NamespaceDescriptor& name_space) const {
  database_->schema_editor.PutNamespace(name_space, /*must_exist=*/false);
}

void Admin::ModifyNamespace(const NamespaceDescriptor& name_space) const {
  database_->schema_editor.PutNamespace(name_space, /*must_exist=*/true);
}

void Admin::DeleteNamespace(std::string_view name) const {
  database_->schema_editor.DeleteNamespace(name);
}

NamespaceDescriptor Admin::DescribeNamespace(std::string_view name) const {
  return database_->schema_editor.GetNamespace(name);
}

std::vector<NamespaceDescriptor> Admin::ListNamespaces() const {
  return database_->schema_editor.namespaces();
}

void Admin::CreateTable(const TableDescriptor& table, std::vector<std::string> split_keys) const {
  database_->schema_editor.CreateTable(table, std::move(split_keys));
}

void Admin::ModifyTable(const TableDescriptor& table) const {
  database_->schema_editor.ModifyTable(table);
}

void Admin::DisableTable(std::string_view table) const {
  database_->schema_editor.DisableTable(table);
}

void Admin::EnableTable(std::string_view table) const {
  database_->schema_editor.EnableTable(table);
}

void Admin::DeleteTable(std::string_view table) const {
  database_->schema_editor.DeleteTable(table);
}

void Admin::TruncateTable(std::string_view table, bool preserve_splits) const {
  database_->schema_editor.TruncateTable(table, preserve_splits);
}

std::vector<std::string> Admin::ListTables() const {
  std::vector<std::string> names;
  for (const auto& table : database_->catalog.tables()) {
    names.push_back(table->schema->descriptor.name);
  }
  return names;
}

bool Admin::TableExists(std::string_view table) const {
  return database_->catalog.Find(table) != nullptr;
}

bool Admin::IsTableEnabled(std::string_view table) const {
  return database_->catalog.Get(table)->enabled;
}

TableDescriptor Admin::DescribeTable(std::string_view table) const {
  return database_->catalog.Get(table)->schema->descriptor;
}

std::vector<RegionInfo> Admin::GetRegions(std::string_view table) const {
  const auto open = database_->catalog.Get(table);
  std::vector<RegionInfo> regions;
  for (const RegionPointer& region : open->regions) regions.push_back(region->info());
  return regions;
}

std::optional<RegionInfo> Admin::FindRegion(std::uint64_t region_id) const {
  const RegionPointer region = database_->catalog.FindRegion(region_id);
  if (!region) return std::nullopt;
  return region->info();
}

RegionInfo Admin::LocateRegion(std::string_view table, std::string_view row) const {
  const auto open = database_->catalog.Get(table);
  return open->regions[open->IndexOf(row)]->info();
}

RegionInfo Admin::LocateRegionBefore(std::string_view table, std::string_view row) const {
  const auto open = database_->catalog.Get(table);
  return open->regions[open->IndexBefore(row)]->info();
}

void Admin::Split(std::string_view table, std::string_view split_key) const {
  CheckRow(split_key);
  database_->schema_editor.Split(table, std::nullopt, std::string(split_key));
}

void Admin::SplitRegion(std::string_view table, std::uint64_t region_id,
                        std::string_view split_key) const {
  database_->schema_editor.Split(table, region_id, std::string(split_key));
}

void Admin::MergeRegions(std::string_view table,
                         const std::vector<std::uint64_t>& region_ids) const {
  database_->schema_editor.Merge(table, region_ids);
}

void Admin::TruncateRegion(std::string_view table, std::uint64_t region_id) const {
  database_->schema_editor.TruncateRegion(table, region_id);
}

bool Admin::IsOn(Switch which) const {
  database_->catalog.ThrowIfClosed();
  return database_->services.IsOn(which);
}

bool Admin::SetSwitch(Switch which, bool on) const {
  const bool was_on = database_->schema_editor.SetSwitch(which, on);
  database_->snapshots.DeleteExpired();
  return was_on;
}

std::uint64_t Admin::CatalogVersion() const { return database_->catalog.version(); }

void Admin::Flush(std::string_view table, const StoreSelection& stores) const {
  const region::HeldTable held = database_->catalog.Hold(table);
  const region::StoreSet families = FamiliesIn(*held.table, stores);
  for (const RegionPointer& region : RegionsIn(*held.table, stores)) {
    database_->flusher.FlushOnRequest(region, families);
  }
}

void Admin::Compact(std::string_view table, const StoreSelection& stores) const {
  CompactTable(*database_, table, stores, /*major=*/false);
}

void Admin::MajorCompact(std::string_view table, const StoreSelection& stores) const {
  CompactTable(*database_, table, stores, /*major=*/true);
}

void Admin::Snapshot(const SnapshotDescription& snapshot) const {
  database_->snapshots.Take(snapshot);
}

std::vector<SnapshotDescription> Admin::ListSnapshots() const {
  std::vector<SnapshotDescription> descriptions;
  for (const auto& snapshot : database_->snapshots.all())
    descriptions.push_back(snapshot.description);
  return descriptions;
}

void Admin::CloneSnapshot(std::string_view snapshot, std::string_view table) const {
  database_->snapshots.Clone(snapshot, table);
}

void Admin::RestoreSnapshot(std::string_view snapshot) const {
  database_->snapshots.Restore(snapshot);
}

void Admin::DeleteSnapshot(std::string_view snapshot) const {
  database_->snapshots.Delete(snapshot);
}

void Admin::Backup(const std::string& folder, std::shared_ptr<FileSystem> file_system) const {
  if (!file_system) file_system = NewPosixFileSystem();
  region::Backup(*database_, io::Folder(*file_system, folder));
}

std::vector<RegionMetrics> Admin::GetRegionMetrics(std::string_view table) const {
  const auto open = database_->catalog.Get(table);
  std::vector<RegionMetrics> regions;
  for (const RegionPointer& region : open->regions) regions.push_back(region->metrics());
  return regions;
}

std::optional<RegionMetrics> Admin::FindRegionMetrics(std::uint64_t region_id) const {
  const RegionPointer region = database_->catalog.FindRegion(region_id);
  if (!region) return std::nullopt;
  return region->metrics();
}

Metrics Admin::GetMetrics() const { return database_->metrics(); }

}  // namespace hblite
