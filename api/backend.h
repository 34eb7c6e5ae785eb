// api/backend.h: what stands behind the public handles: the engine, or a cluster's client.
//
// Each call is that of the same name in the public headers, which say what it does.
#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <utility>

#include "hblite/connection.h"

namespace hblite::master {
class Database;
}  // namespace hblite::master

namespace hblite::api {

class FeedBackend;

class ScanBackend {
 public:
  virtual ~ScanBackend() = default;
  virtual const Row* Next() = 0;
};

class RegionScanBackend {
 public:
  virtual ~RegionScanBackend() = default;
  virtual FetchSummary Fetch(const FetchLimits& limits,
                             const std::function<void(const Row&)>& sink) = 0;
  virtual std::uint64_t ReadPoint() = 0;
};

class AdminBackend {
 public:
  virtual ~AdminBackend() = default;

  virtual void CreateNamespace(const NamespaceDescriptor& name_space) = 0;
  virtual void ModifyNamespace(const NamespaceDescriptor& name_space) = 0;
  virtual void DeleteNamespace(std::string_view name) = 0;
  virtual NamespaceDescriptor DescribeNamespace(std::string_view name) = 0;
  virtual std::vector<NamespaceDescriptor> ListNamespaces() = 0;
  virtual void CreateTable(const TableDescriptor& table, std::vector<std::string> split_keys) = 0;
  virtual void ModifyTable(const TableDescriptor& table) = 0;
  virtual void DisableTable(std::string_view table) = 0;
  virtual void EnableTable(std::string_view table) = 0;
  virtual void DeleteTable(std::string_view table) = 0;
  virtual void TruncateTable(std::string_view table, bool preserve_splits) = 0;
  virtual std::vector<std::string> ListTables() = 0;
  virtual bool TableExists(std::string_view table) = 0;
  virtual bool IsTableEnabled(std::string_view table) = 0;
  virtual TableDescriptor DescribeTable(std::string_view table) = 0;
  virtual std::vector<RegionInfo> GetRegions(std::string_view table) = 0;
  virtual std::optional<RegionInfo> FindRegion(std::uint64_t region_id) = 0;
  virtual RegionInfo LocateRegion(std::string_view table, std::string_view row) = 0;
  virtual RegionInfo LocateRegionBefore(std::string_view table, std::string_view row) = 0;
  virtual void Split(std::string_view table, std::string_view split_key) = 0;
  virtual void SplitRegion(std::string_view table, std::uint64_t region_id,
                           std::string_view split_key) = 0;
  virtual void MergeRegions(std::string_view table,
                            const std::vector<std::uint64_t>& region_ids) = 0;
  virtual void TruncateRegion(std::string_view table, std::uint64_t region_id) = 0;
  virtual bool IsOn(Switch which) = 0;
  virtual bool SetSwitch(Switch which, bool on) = 0;
  virtual std::uint64_t CatalogVersion() = 0;
  virtual void Flush(std::string_view table, const StoreSelection& stores) = 0;
  virtual void Compact(std::string_view table, const StoreSelection& stores) = 0;
  virtual void MajorCompact(std::string_view table, const StoreSelection& stores) = 0;
  virtual void Snapshot(const SnapshotDescription& snapshot) = 0;
  virtual std::vector<SnapshotDescription> ListSnapshots() = 0;
  virtual void CloneSnapshot(std::string_view snapshot, std::string_view table) = 0;
  virtual void RestoreSnapshot(std::string_view snapshot) = 0;
  virtual void DeleteSnapshot(std::string_view snapshot) = 0;
  virtual void Backup(const std::string& folder, std::shared_ptr<FileSystem> file_system) = 0;
  virtual std::vector<RegionMetrics> GetRegionMetrics(std::string_view table) = 0;
  virtual std::optional<RegionMetrics> FindRegionMetrics(std::uint64_t region_id) = 0;
  virtual Metrics GetMetrics() = 0;
};

// Handles share it, so it outlives its closing.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual void Close() = 0;
  virtual void Warn(std::string_view message) = 0;
  virtual AdminBackend& admin() = 0;
  virtual std::shared_ptr<FeedBackend> NewFeed() = 0;

  // Null for a cluster.
  virtual std::shared_ptr<master::Database> engine() = 0;

  virtual Row Get(const std::string& table, const hblite::Get& get) = 0;
  virtual bool Exists(const std::string& table, const hblite::Get& get) = 0;
  virtual std::unique_ptr<ScanBackend> Scan(const std::string& table, const hblite::Scan& scan) = 0;
  virtual std::unique_ptr<RegionScanBackend> ScanRegion(const std::string& table,
                                                        std::uint64_t region_id,
                                                        const hblite::Scan& scan,
                                                        std::uint64_t read_point) = 0;

  // One atomic write, if the conditions hold. With `one_row` all must be on the same row; without,
  // in the same region.
  virtual Outcome MutateAtomically(const std::string& table, std::span<const Mutation> mutations,
                                   std::span<const Condition> conditions, bool one_row) = 0;

  // Puts and Deletes on any rows.
  virtual void MutateEach(const std::string& table, std::span<const Mutation* const> mutations) = 0;

  virtual std::vector<Outcome> Batch(const std::string& table, std::span<const Action> actions) = 0;
};

// The way between a Connection and its backend.
struct Access {
  static Connection Wrap(std::shared_ptr<Backend> backend) {
    return Connection(std::move(backend));
  }
  static Backend& BackendOf(const Connection& connection) { return *connection.backend(); }
};

// Throws kUnsupported, saying that `feature` needs an embedded store.
[[noreturn]] void RefuseOnCluster(std::string_view feature);

}  // namespace hblite::api
