// master/namespaces.h: the namespaces of a store.
#pragma once

#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "master/catalog_editor.h"

namespace hblite::master {

// Thread-safe. Admin documents each call.
class Namespaces {
 public:
  Namespaces(region::RegionServer& server, CatalogEditor& editor);

  void Put(const NamespaceDescriptor& name_space, bool must_exist);
  void Delete(std::string_view name);
  [[nodiscard]] NamespaceDescriptor Get(std::string_view name) const;
  [[nodiscard]] std::vector<NamespaceDescriptor> all() const;

  // Puts those that the manifest now lists in the place of all.
  void Set(const std::vector<NamespaceDescriptor>& recorded);

 private:
  const region::Catalog& catalog_;
  CatalogEditor& editor_;
  mutable std::mutex mutex_;  // So that a look-up need not wait for a change.
  std::map<std::string, NamespaceDescriptor, std::less<>> namespaces_;
};

}  // namespace hblite::master
