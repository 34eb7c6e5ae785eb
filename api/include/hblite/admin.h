// hblite/admin.h: namespaces, tables, snapshots and maintenance. Every call finishes before it
// returns. On a cluster, those marked "embedded only" throw kUnsupported.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "hblite/metrics.h"
#include "hblite/schema.h"

namespace hblite {

class FileSystem;

namespace api {
class AdminBackend;
}  // namespace api

// Narrows a flush or compaction to some of a table's stores.
struct StoreSelection {
  std::optional<std::uint64_t> region_id{};
  std::vector<std::string> families{};  // Empty for all.
};

class Admin {
 public:
  // "default" and "hbase" always exist.
  void CreateNamespace(const NamespaceDescriptor& name_space) const;
  void ModifyNamespace(const NamespaceDescriptor& name_space) const;
  void DeleteNamespace(std::string_view name) const;
  [[nodiscard]] NamespaceDescriptor DescribeNamespace(std::string_view name) const;
  [[nodiscard]] std::vector<NamespaceDescriptor> ListNamespaces() const;

  // Each split key starts a further region.
  void CreateTable(const TableDescriptor& table, std::vector<std::string> split_keys = {}) const;

  // Replaces the descriptor. The data of a family that it leaves out is deleted.
  void ModifyTable(const TableDescriptor& table) const;

  void DisableTable(std::string_view table) const;
  void EnableTable(std::string_view table) const;

  // These need a disabled table. Truncating enables it again.
  void DeleteTable(std::string_view table) const;
  void TruncateTable(std::string_view table, bool preserve_splits = false) const;

  // Sorted.
  [[nodiscard]] std::vector<std::string> ListTables() const;
  [[nodiscard]] bool TableExists(std::string_view table) const;
  [[nodiscard]] bool IsTableEnabled(std::string_view table) const;
  [[nodiscard]] TableDescriptor DescribeTable(std::string_view table) const;

  // In key order.
  [[nodiscard]] std::vector<RegionInfo> GetRegions(std::string_view table) const;
  [[nodiscard]] std::optional<RegionInfo> FindRegion(std::uint64_t region_id) const;

  // The region that holds `row`; and the one that holds the keys just below it, or the last.
  [[nodiscard]] RegionInfo LocateRegion(std::string_view table, std::string_view row) const;
  [[nodiscard]] RegionInfo LocateRegionBefore(std::string_view table, std::string_view row) const;

  // Makes `split_key` the start of a new region. The two halves share their parent's files until
  // compaction rewrites them. Throws kDoNotRetry if a region starts there already.
  void Split(std::string_view table, std::string_view split_key) const;

  // The same for one region. Without a key it splits in the middle of its largest file, and throws
  // kDoNotRetry if that is too small to have one.
  void SplitRegion(std::string_view table, std::uint64_t region_id,
                   std::string_view split_key = {}) const;

  // Joins two or more neighbouring regions, again copying nothing. Throws kMergeRegion otherwise.
  void MergeRegions(std::string_view table, const std::vector<std::uint64_t>& region_ids) const;

  // Empties one region of an enabled table.
  void TruncateRegion(std::string_view table, std::uint64_t region_id) const;

  // Setting a switch returns what it was.
  [[nodiscard]] bool IsOn(Switch which) const;
  bool SetSwitch(Switch which, bool on) const;

  // Grows with every change to the tables or their regions, by the time that the change shows.
  // Cheap enough for a cache of regions to check at every use. Embedded only.
  [[nodiscard]] std::uint64_t CatalogVersion() const;

  // Writes memstores to store files.
  void Flush(std::string_view table, const StoreSelection& stores = {}) const;

  // Merges the files that HBase's exploring policy selects, which may be none; or all of a store's,
  // if a split left any of them shared.
  void Compact(std::string_view table, const StoreSelection& stores = {}) const;

  // Merges all files of each store, dropping delete markers too.
  void MajorCompact(std::string_view table, const StoreSelection& stores = {}) const;

  // Keeps a table's schema, regions and cells as they are at one moment. It shares their files and
  // copies nothing. Throws kSnapshotExists, or kSnapshotCreation if there is no such table.
  void Snapshot(const SnapshotDescription& snapshot) const;

  // Sorted by name.
  [[nodiscard]] std::vector<SnapshotDescription> ListSnapshots() const;

  // These three throw kSnapshotDoesNotExist. A clone is a new table, enabled. Restoring needs the
  // snapshot's table disabled, and leaves it so; if that was deleted, it is cloned.
  void CloneSnapshot(std::string_view snapshot, std::string_view table) const;
  void RestoreSnapshot(std::string_view snapshot) const;
  void DeleteSnapshot(std::string_view snapshot) const;

  // Copies the store, while it is in use, to a missing or empty folder that then opens as it is.
  // The copy is of one moment, and holds every write that returned before the call. It goes to the
  // real disk, even from a store in memory, unless a file system is given. Embedded only.
  void Backup(const std::string& folder, std::shared_ptr<FileSystem> file_system = nullptr) const;

  // Embedded only.
  [[nodiscard]] std::vector<RegionMetrics> GetRegionMetrics(std::string_view table) const;
  [[nodiscard]] std::optional<RegionMetrics> FindRegionMetrics(std::uint64_t region_id) const;
  [[nodiscard]] Metrics GetMetrics() const;

 private:
  friend class Connection;
  explicit Admin(std::shared_ptr<api::AdminBackend> backend);

  std::shared_ptr<api::AdminBackend> backend_;
};

}  // namespace hblite
