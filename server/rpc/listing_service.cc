#include "server/rpc/listing_service.h"

#include <algorithm>

#include "hblite/comparator.h"
#include "server/rpc/meta_table.h"

namespace hblite::server::rpc {
namespace {

using google::protobuf::RepeatedPtrField;

// A table of the default namespace matches with or without that prefix.
std::vector<std::string> Matching(const auto& request, std::vector<std::string> tables) {
  if (!request.has_regex()) return tables;
  const RegexStringComparator whole("\\A(?:" + request.regex() + ")\\z", 0);
  std::erase_if(tables, [&](const std::string& table) {
    const TableName name = TableName::Parse(table);
    return whole.Compare(table) != 0 && whole.Compare(name.name_space + ':' + name.qualifier) != 0;
  });
  return tables;
}

void AddNames(const std::vector<std::string>& tables, RepeatedPtrField<pb::TableName>& list) {
  for (const std::string& table : tables) *list.Add() = wire::EncodeTableName(table);
}

}  // namespace

ListingService::ListingService(const Cluster& cluster, Service& service) : admin_(cluster.admin) {
  service.Add("GetTableNames", this, &ListingService::GetTableNames);
  service.Add("GetTableDescriptors", this, &ListingService::GetTableDescriptors);
  service.Add("ListTableNamesByState", this, &ListingService::NamesByState);
  service.Add("ListTableDescriptorsByState", this, &ListingService::DescriptorsByState);
  service.Add("ListTableNamesByNamespace", this, &ListingService::NamesByNamespace);
  service.Add("ListTableDescriptorsByNamespace", this, &ListingService::DescriptorsByNamespace);
  service.Add("GetTableState", this, &ListingService::GetTableState);
  service.Add("GetSchemaAlterStatus", this, &ListingService::GetSchemaAlterStatus);
  service.Add("GetNamespaceDescriptor", this, &ListingService::GetNamespace);
  service.Add("ListNamespaceDescriptors", this, &ListingService::ListNamespaceDescriptors);
  service.Add("ListNamespaces", this, &ListingService::ListNamespaces);
}

std::vector<std::string> ListingService::Tables(const std::string& name_space,
                                                bool with_system_tables) const {
  if (!name_space.empty()) std::ignore = admin_.DescribeNamespace(name_space);  // It must exist.
  std::vector<std::string> tables = admin_.ListTables();
  for (const std::string_view table : wire::kSystemTables) {
    tables.emplace(std::ranges::lower_bound(tables, table), table);
  }
  std::erase_if(tables, [&](const std::string& table) {
    const std::string own = TableName::Parse(table).name_space;
    return (own == "hbase" && !with_system_tables) || (!name_space.empty() && own != name_space);
  });
  return tables;
}

std::vector<std::string> ListingService::TablesByState(bool enabled) const {
  std::vector<std::string> tables;
  for (const std::string& table : Tables({}, false)) {
    UnlessDropped([&] {
      if (admin_.IsTableEnabled(table) == enabled) tables.push_back(table);
    });
  }
  return tables;
}

void ListingService::AddDescriptors(const std::vector<std::string>& tables,
                                    RepeatedPtrField<pb::TableSchema>& list) const {
  for (const std::string& table : tables) {
    UnlessDropped([&] {
      list.Add(wire::EncodeTable(wire::IsSystemTable(table) ? SystemDescriptor(table)
                                                            : admin_.DescribeTable(table)));
    });
  }
}

void ListingService::GetTableNames(const pb::GetTableNamesRequest& request,
                                   pb::GetTableNamesResponse& response) {
  AddNames(Matching(request, Tables(request.namespace_(), request.include_sys_tables())),
           *response.mutable_table_names());
}

void ListingService::GetTableDescriptors(const pb::GetTableDescriptorsRequest& request,
                                         pb::GetTableDescriptorsResponse& response) {
  std::vector<std::string> tables;
  for (const pb::TableName& name : request.table_names()) {
    tables.push_back(wire::DecodeTableName(name));
  }
  if (tables.empty()) tables = Tables(request.namespace_(), request.include_sys_tables());
  AddDescriptors(Matching(request, std::move(tables)), *response.mutable_table_schema());
}

void ListingService::NamesByState(const pb::ByStateRequest& request,
                                  pb::GetTableNamesResponse& response) {
  AddNames(TablesByState(request.is_enabled()), *response.mutable_table_names());
}

void ListingService::DescriptorsByState(const pb::ByStateRequest& request,
                                        pb::GetTableDescriptorsResponse& response) {
  AddDescriptors(TablesByState(request.is_enabled()), *response.mutable_table_schema());
}

void ListingService::NamesByNamespace(const pb::ByNamespaceRequest& request,
                                      pb::ListTableNamesByNamespaceResponse& response) {
  AddNames(Tables(request.namespacename(), true), *response.mutable_tablename());
}

void ListingService::DescriptorsByNamespace(const pb::ByNamespaceRequest& request,
                                            pb::ListTableDescriptorsByNamespaceResponse& response) {
  AddDescriptors(Tables(request.namespacename(), true), *response.mutable_tableschema());
}

void ListingService::GetTableState(const pb::GetTableStateRequest& request,
                                   pb::GetTableStateResponse& response) {
  const std::string table = wire::DecodeTableName(request.table_name());
  *response.mutable_table_state() =
      wire::EncodeTableState(wire::IsSystemTable(table) || admin_.IsTableEnabled(table));
}

void ListingService::GetSchemaAlterStatus(const pb::GetTableStateRequest& request,
                                          pb::GetSchemaAlterStatusResponse& response) {
  const std::size_t regions = admin_.GetRegions(wire::DecodeTableName(request.table_name())).size();
  response.set_total_regions(static_cast<std::uint32_t>(regions));
  response.set_yet_to_update_regions(0);
}

void ListingService::GetNamespace(const pb::ByNamespaceRequest& request,
                                  pb::GetNamespaceDescriptorResponse& response) {
  *response.mutable_namespacedescriptor() =
      wire::EncodeNamespace(admin_.DescribeNamespace(request.namespacename()));
}

void ListingService::ListNamespaceDescriptors(const pb::EmptyMsg& /*request*/,
                                              pb::ListNamespaceDescriptorsResponse& response) {
  for (const NamespaceDescriptor& name_space : admin_.ListNamespaces()) {
    *response.add_namespacedescriptor() = wire::EncodeNamespace(name_space);
  }
}

void ListingService::ListNamespaces(const pb::EmptyMsg& /*request*/,
                                    pb::ListNamespacesResponse& response) {
  for (const NamespaceDescriptor& name_space : admin_.ListNamespaces()) {
    response.add_namespacename(name_space.name);
  }
}

}  // namespace hblite::server::rpc
