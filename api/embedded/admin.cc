#include "api/embedded/admin.h"

#include <utility>

#include "master/backup.h"
#include "master/database.h"

namespace hblite::api {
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
void CompactTable(master::Database& database, std::string_view name, const StoreSelection& stores,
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

class EmbeddedAdmin final : public AdminBackend {
 public:
  explicit EmbeddedAdmin(master::Database& database) : database_(database) {}

  void CreateNamespace(const NamespaceDescriptor& name_space) override {
    database_.namespaces.Put(name_space, /*must_exist=*/false);
  }

  void ModifyNamespace(const NamespaceDescriptor& name_space) override {
    database_.namespaces.Put(name_space, /*must_exist=*/true);
  }

  void DeleteNamespace(std::string_view name) override { database_.namespaces.Delete(name); }

  NamespaceDescriptor DescribeNamespace(std::string_view name) override {
    return database_.namespaces.Get(name);
  }

  std::vector<NamespaceDescriptor> ListNamespaces() override { return database_.namespaces.all(); }

  void CreateTable(const TableDescriptor& table, std::vector<std::string> split_keys) override {
    database_.table_editor.Create(table, std::move(split_keys));
  }

  void ModifyTable(const TableDescriptor& table) override { database_.table_editor.Modify(table); }

  void DisableTable(std::string_view table) override { database_.table_editor.Disable(table); }

  void EnableTable(std::string_view table) override { database_.table_editor.Enable(table); }

  void DeleteTable(std::string_view table) override { database_.table_editor.Delete(table); }

  void TruncateTable(std::string_view table, bool preserve_splits) override {
    database_.table_editor.Truncate(table, preserve_splits);
  }

  std::vector<std::string> ListTables() override {
    std::vector<std::string> names;
    for (const auto& table : database_.catalog.tables()) {
      names.push_back(table->schema->descriptor.name);
    }
    return names;
  }

  bool TableExists(std::string_view table) override {
    return database_.catalog.Find(table) != nullptr;
  }

  bool IsTableEnabled(std::string_view table) override {
    return database_.catalog.Get(table)->enabled;
  }

  TableDescriptor DescribeTable(std::string_view table) override {
    return database_.catalog.Get(table)->schema->descriptor;
  }

  std::vector<RegionInfo> GetRegions(std::string_view table) override {
    const auto open = database_.catalog.Get(table);
    std::vector<RegionInfo> regions;
    for (const RegionPointer& region : open->regions) regions.push_back(region->info());
    return regions;
  }

  std::optional<RegionInfo> FindRegion(std::uint64_t region_id) override {
    const RegionPointer region = database_.catalog.FindRegion(region_id);
    if (!region) return std::nullopt;
    return region->info();
  }

  RegionInfo LocateRegion(std::string_view table, std::string_view row) override {
    const auto open = database_.catalog.Get(table);
    return open->regions[open->IndexOf(row)]->info();
  }

  RegionInfo LocateRegionBefore(std::string_view table, std::string_view row) override {
    const auto open = database_.catalog.Get(table);
    return open->regions[open->IndexBefore(row)]->info();
  }

  void Split(std::string_view table, std::string_view split_key) override {
    CheckRow(split_key);
    database_.region_editor.Split(table, std::nullopt, std::string(split_key));
  }

  void SplitRegion(std::string_view table, std::uint64_t region_id,
                   std::string_view split_key) override {
    database_.region_editor.Split(table, region_id, std::string(split_key));
  }

  void MergeRegions(std::string_view table, const std::vector<std::uint64_t>& region_ids) override {
    database_.region_editor.Merge(table, region_ids);
  }

  void TruncateRegion(std::string_view table, std::uint64_t region_id) override {
    database_.region_editor.Truncate(table, region_id);
  }

  bool IsOn(Switch which) override {
    database_.catalog.ThrowIfClosed();
    return database_.services.IsOn(which);
  }

  bool SetSwitch(Switch which, bool on) override {
    const bool was_on = database_.editor.SetSwitch(which, on);
    database_.snapshots.DeleteExpired();
    return was_on;
  }

  std::uint64_t CatalogVersion() override { return database_.catalog.version(); }

  void Flush(std::string_view table, const StoreSelection& stores) override {
    const region::HeldTable held = database_.catalog.Hold(table);
    const region::StoreSet families = FamiliesIn(*held.table, stores);
    for (const RegionPointer& region : RegionsIn(*held.table, stores)) {
      database_.flusher.FlushOnRequest(region, families);
    }
  }

  void Compact(std::string_view table, const StoreSelection& stores) override {
    CompactTable(database_, table, stores, /*major=*/false);
  }

  void MajorCompact(std::string_view table, const StoreSelection& stores) override {
    CompactTable(database_, table, stores, /*major=*/true);
  }

  void Snapshot(const SnapshotDescription& snapshot) override {
    database_.snapshots.Take(snapshot);
  }

  std::vector<SnapshotDescription> ListSnapshots() override {
    std::vector<SnapshotDescription> descriptions;
    for (const auto& snapshot : database_.snapshots.all())
      descriptions.push_back(snapshot.description);
    return descriptions;
  }

  void CloneSnapshot(std::string_view snapshot, std::string_view table) override {
    database_.snapshots.Clone(snapshot, table);
  }

  void RestoreSnapshot(std::string_view snapshot) override {
    database_.snapshots.Restore(snapshot);
  }

  void DeleteSnapshot(std::string_view snapshot) override { database_.snapshots.Delete(snapshot); }

  void Backup(const std::string& folder, std::shared_ptr<FileSystem> file_system) override {
    if (!file_system) file_system = NewPosixFileSystem();
    master::Backup(database_, io::Folder(*file_system, folder));
  }

  std::vector<RegionMetrics> GetRegionMetrics(std::string_view table) override {
    const auto open = database_.catalog.Get(table);
    std::vector<RegionMetrics> regions;
    for (const RegionPointer& region : open->regions) regions.push_back(region->metrics());
    return regions;
  }

  std::optional<RegionMetrics> FindRegionMetrics(std::uint64_t region_id) override {
    const RegionPointer region = database_.catalog.FindRegion(region_id);
    if (!region) return std::nullopt;
    return region->metrics();
  }

  Metrics GetMetrics() override { return database_.metrics(); }

 private:
  master::Database& database_;
};

}  // namespace

std::unique_ptr<AdminBackend> NewEmbeddedAdmin(master::Database& database) {
  return std::make_unique<EmbeddedAdmin>(database);
}

}  // namespace hblite::api
