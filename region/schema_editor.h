// region/schema_editor.h: changes to namespaces, tables and regions. Each is one manifest edit.
//
//   (none) --create--> enabled <--enable, truncate-- disabled --delete--> (none)
//                         \------------disable-------->/
#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "region/catalog.h"
#include "region/flusher.h"
#include "region/services.h"

namespace hblite::region {

// Thread-safe: changes take turns. Admin documents each call.
class SchemaEditor {
 public:
  SchemaEditor(Services& services, Catalog& catalog, Flusher& flusher, Compactor& compactor);

  void PutNamespace(const NamespaceDescriptor& name_space, bool must_exist);
  void DeleteNamespace(std::string_view name);
  [[nodiscard]] NamespaceDescriptor GetNamespace(std::string_view name) const;
  [[nodiscard]] std::vector<NamespaceDescriptor> namespaces() const;

  void CreateTable(const TableDescriptor& descriptor, std::vector<std::string> split_keys);
  void ModifyTable(const TableDescriptor& descriptor);
  void DisableTable(std::string_view name);
  void EnableTable(std::string_view name);
  void DeleteTable(std::string_view name);
  void TruncateTable(std::string_view name, bool preserve_splits);
  void Split(std::string_view name, std::optional<std::uint64_t> region_id, std::string key);
  void Merge(std::string_view name, const std::vector<std::uint64_t>& region_ids);

  void TruncateRegion(std::string_view name, std::uint64_t region_id);
  bool SetSwitch(Switch which, bool on);

  // For an oversized region. Returns false if it cannot be split.
  bool SplitInTheMiddle(const std::shared_ptr<Region>& region);

  // Waits for the change in progress and closes the catalog. Returns the tables that it had.
  std::vector<std::shared_ptr<OpenTable>> Close();

  void AddTo(Metrics& metrics) const;

  // For those who make changes of their own. All but the first need the turn.
  [[nodiscard]] std::unique_lock<std::mutex> TakeTurn() const;
  [[nodiscard]] std::shared_ptr<OpenTable> GetDisabled(std::string_view name) const;
  void CheckCanCreate(const std::string& name) const;
  void Record(ManifestEdit edit);
  void OutwaitTies();
  void SetNamespaces(const std::vector<NamespaceDescriptor>& recorded);

  // Puts a table with new ids, and with the regions and files of `original`, in the place of `old`.
  void ReplaceByCopy(const std::shared_ptr<OpenTable>& old, const OpenTable& original,
                     const std::string& name, bool enabled);

 private:
  std::shared_ptr<const TableSchema> NewSchema(const TableDescriptor& descriptor);
  std::shared_ptr<OpenTable> NewTable(const TableDescriptor& descriptor,
                                      const std::vector<std::string>& split_keys);
  void SplitAt(const std::shared_ptr<OpenTable>& table, const std::shared_ptr<Region>& parent,
               const std::string& key);
  void ReplaceRegions(const std::shared_ptr<OpenTable>& table,
                      std::span<const std::shared_ptr<Region>> parents,
                      const std::vector<std::shared_ptr<Region>>& heirs);
  void Replace(const std::shared_ptr<OpenTable>& old, const std::shared_ptr<OpenTable>& next);

  Services& services_;
  Catalog& catalog_;
  Flusher& flusher_;
  Compactor& compactor_;
  std::atomic<std::uint64_t> splits_ = 0;
  std::atomic<std::uint64_t> merges_ = 0;
  mutable std::mutex turn_mutex_;
  mutable std::mutex namespaces_mutex_;  // So that a look-up need not wait for a change.
  std::map<std::string, NamespaceDescriptor, std::less<>> namespaces_;
};

}  // namespace hblite::region
