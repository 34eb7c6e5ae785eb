// master/table_editor.h: the life of a table.
//
//   (none) --create--> enabled <--enable, truncate-- disabled --delete--> (none)
//                         \------------disable-------->/
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "master/namespaces.h"

namespace hblite::master {

// Thread-safe. Admin documents each call.
class TableEditor {
 public:
  TableEditor(region::RegionServer& server, CatalogEditor& editor, const Namespaces& namespaces)
      : server_(server), editor_(editor), namespaces_(namespaces) {}

  void Create(const TableDescriptor& descriptor, std::vector<std::string> split_keys);
  void Modify(const TableDescriptor& descriptor);
  void Disable(std::string_view name);
  void Enable(std::string_view name);
  void Delete(std::string_view name);
  void Truncate(std::string_view name, bool preserve_splits);

  // For snapshots, under the turn. The last puts a table with new ids, and with the regions and
  // files of `original`, in the place of `old`.
  [[nodiscard]] std::shared_ptr<OpenTable> GetDisabled(std::string_view name) const;
  void CheckCanCreate(const std::string& name) const;
  void ReplaceByCopy(const std::shared_ptr<OpenTable>& old, const OpenTable& original,
                     const std::string& name, bool enabled);

 private:
  std::shared_ptr<const region::TableSchema> NewSchema(const TableDescriptor& descriptor);
  std::shared_ptr<OpenTable> NewTable(const TableDescriptor& descriptor,
                                      const std::vector<std::string>& split_keys);

  region::RegionServer& server_;
  CatalogEditor& editor_;
  const Namespaces& namespaces_;
};

}  // namespace hblite::master
