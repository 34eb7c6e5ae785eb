#include "master/namespaces.h"

#include <fmt/core.h>

#include "hblite/bytes.h"

namespace hblite::master {

Namespaces::Namespaces(region::RegionServer& server, CatalogEditor& editor)
    : catalog_(server.catalog), editor_(editor) {
  const std::lock_guard hold(server.services.manifest_mutex);
  const auto& recorded = server.services.manifest.state().namespaces;
  namespaces_.insert(recorded.begin(), recorded.end());
}

void Namespaces::Put(const NamespaceDescriptor& name_space, bool must_exist) {
  const auto turn = editor_.TakeTurn();
  CheckNamespaceName(name_space.name);
  if (must_exist) {
    static_cast<void>(Get(name_space.name));
  } else if (namespaces_.contains(name_space.name)) {
    throw Error(ErrorCode::kNamespaceExists, "Namespace " + name_space.name + " already exists");
  }
  editor_.Record({.namespaces = {name_space}});
  const std::lock_guard lock(mutex_);
  namespaces_[name_space.name] = name_space;
}

void Namespaces::Delete(std::string_view name) {
  const auto turn = editor_.TakeTurn();
  const NamespaceDescriptor name_space = Get(name);
  if (name == "default" || name == "hbase") {
    throw Error(ErrorCode::kConstraint,
                fmt::format("Reserved namespace {} cannot be removed", name));
  }
  for (const auto& table : catalog_.tables()) {
    const std::string& table_name = table->schema->descriptor.name;
    if (TableName::Parse(table_name).name_space != name) continue;
    throw Error(ErrorCode::kConstraint,
                fmt::format("Only empty namespaces can be removed, and {} has the table {}", name,
                            table_name));
  }
  editor_.Record({.dropped_namespaces = {name_space.name}});
  const std::lock_guard lock(mutex_);
  namespaces_.erase(name_space.name);
}

void Namespaces::Set(const std::vector<NamespaceDescriptor>& recorded) {
  const std::lock_guard lock(mutex_);
  namespaces_.clear();
  for (const NamespaceDescriptor& name_space : recorded) namespaces_[name_space.name] = name_space;
}

NamespaceDescriptor Namespaces::Get(std::string_view name) const {
  catalog_.ThrowIfClosed();
  const std::lock_guard lock(mutex_);
  const auto found = namespaces_.find(name);
  if (found == namespaces_.end()) {
    throw Error(ErrorCode::kNamespaceNotFound,
                "Namespace " + Bytes::ToStringBinary(name) + " does not exist");
  }
  return found->second;
}

std::vector<NamespaceDescriptor> Namespaces::all() const {
  catalog_.ThrowIfClosed();
  const std::lock_guard lock(mutex_);
  std::vector<NamespaceDescriptor> all;
  all.reserve(namespaces_.size());
  for (const auto& [name, name_space] : namespaces_) all.push_back(name_space);
  return all;
}

}  // namespace hblite::master
