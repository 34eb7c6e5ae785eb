#include "hblite/admin.h"

#include <utility>

#include "api/backend.h"

namespace hblite {

Admin::Admin(std::shared_ptr<api::AdminBackend> backend) : backend_(std::move(backend)) {}

void Admin::CreateNamespace(const NamespaceDescriptor& name_space) const {
  backend_->CreateNamespace(name_space);
}

void Admin::ModifyNamespace(const NamespaceDescriptor& name_space) const {
  backend_->ModifyNamespace(name_space);
}

void Admin::DeleteNamespace(std::string_view name) const { backend_->DeleteNamespace(name); }

NamespaceDescriptor Admin::DescribeNamespace(std::string_view name) const {
  return backend_->DescribeNamespace(name);
}

std::vector<NamespaceDescriptor> Admin::ListNamespaces() const {
  return backend_->ListNamespaces();
}

void Admin::CreateTable(const TableDescriptor& table, std::vector<std::string> split_keys) const {
  backend_->CreateTable(table, std::move(split_keys));
}

void Admin::ModifyTable(const TableDescriptor& table) const { backend_->ModifyTable(table); }

void Admin::DisableTable(std::string_view table) const { backend_->DisableTable(table); }

void Admin::EnableTable(std::string_view table) const { backend_->EnableTable(table); }

void Admin::DeleteTable(std::string_view table) const { backend_->DeleteTable(table); }

void Admin::TruncateTable(std::string_view table, bool preserve_splits) const {
  backend_->TruncateTable(table, preserve_splits);
}

std::vector<std::string> Admin::ListTables() const { return backend_->ListTables(); }

bool Admin::TableExists(std::string_view table) const { return backend_->TableExists(table); }

bool Admin::IsTableEnabled(std::string_view table) const { return backend_->IsTableEnabled(table); }

TableDescriptor Admin::DescribeTable(std::string_view table) const {
  return backend_->DescribeTable(table);
}

std::vector<RegionInfo> Admin::GetRegions(std::string_view table) const {
  return backend_->GetRegions(table);
}

std::optional<RegionInfo> Admin::FindRegion(std::uint64_t region_id) const {
  return backend_->FindRegion(region_id);
}

RegionInfo Admin::LocateRegion(std::string_view table, std::string_view row) const {
  return backend_->LocateRegion(table, row);
}

RegionInfo Admin::LocateRegionBefore(std::string_view table, std::string_view row) const {
  return backend_->LocateRegionBefore(table, row);
}

void Admin::Split(std::string_view table, std::string_view split_key) const {
  backend_->Split(table, split_key);
}

void Admin::SplitRegion(std::string_view table, std::uint64_t region_id,
                        std::string_view split_key) const {
  backend_->SplitRegion(table, region_id, split_key);
}

void Admin::MergeRegions(std::string_view table,
                         const std::vector<std::uint64_t>& region_ids) const {
  backend_->MergeRegions(table, region_ids);
}

void Admin::TruncateRegion(std::string_view table, std::uint64_t region_id) const {
  backend_->TruncateRegion(table, region_id);
}

bool Admin::IsOn(Switch which) const { return backend_->IsOn(which); }

bool Admin::SetSwitch(Switch which, bool on) const { return backend_->SetSwitch(which, on); }

std::uint64_t Admin::CatalogVersion() const { return backend_->CatalogVersion(); }

void Admin::Flush(std::string_view table, const StoreSelection& stores) const {
  backend_->Flush(table, stores);
}

void Admin::Compact(std::string_view table, const StoreSelection& stores) const {
  backend_->Compact(table, stores);
}

void Admin::MajorCompact(std::string_view table, const StoreSelection& stores) const {
  backend_->MajorCompact(table, stores);
}

void Admin::Snapshot(const SnapshotDescription& snapshot) const { backend_->Snapshot(snapshot); }

std::vector<SnapshotDescription> Admin::ListSnapshots() const { return backend_->ListSnapshots(); }

void Admin::CloneSnapshot(std::string_view snapshot, std::string_view table) const {
  backend_->CloneSnapshot(snapshot, table);
}

void Admin::RestoreSnapshot(std::string_view snapshot) const {
  backend_->RestoreSnapshot(snapshot);
}

void Admin::DeleteSnapshot(std::string_view snapshot) const { backend_->DeleteSnapshot(snapshot); }

void Admin::Backup(const std::string& folder, std::shared_ptr<FileSystem> file_system) const {
  backend_->Backup(folder, std::move(file_system));
}

std::vector<RegionMetrics> Admin::GetRegionMetrics(std::string_view table) const {
  return backend_->GetRegionMetrics(table);
}

std::optional<RegionMetrics> Admin::FindRegionMetrics(std::uint64_t region_id) const {
  return backend_->FindRegionMetrics(region_id);
}

Metrics Admin::GetMetrics() const { return backend_->GetMetrics(); }

}  // namespace hblite
