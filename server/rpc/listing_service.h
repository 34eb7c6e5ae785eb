// server/rpc/listing_service.h: the calls of MasterService that describe tables and namespaces.
#pragma once

#include <string>
#include <vector>

#include "server/cluster.h"
#include "server/rpc/call.h"
#include "wire/proto/master.pb.h"

namespace hblite::server::rpc {

// Thread-safe.
class ListingService {
 public:
  ListingService(const Cluster& cluster, Service& service);

 private:
  void GetTableNames(const pb::GetTableNamesRequest& request, pb::GetTableNamesResponse& response);
  void GetTableDescriptors(const pb::GetTableDescriptorsRequest& request,
                           pb::GetTableDescriptorsResponse& response);
  void NamesByState(const pb::ByStateRequest& request, pb::GetTableNamesResponse& response);
  void DescriptorsByState(const pb::ByStateRequest& request,
                          pb::GetTableDescriptorsResponse& response);
  void NamesByNamespace(const pb::ByNamespaceRequest& request,
                        pb::ListTableNamesByNamespaceResponse& response);
  void DescriptorsByNamespace(const pb::ByNamespaceRequest& request,
                              pb::ListTableDescriptorsByNamespaceResponse& response);
  void GetTableState(const pb::GetTableStateRequest& request, pb::GetTableStateResponse& response);
  void GetSchemaAlterStatus(const pb::GetTableStateRequest& request,
                            pb::GetSchemaAlterStatusResponse& response);
  void GetNamespace(const pb::ByNamespaceRequest& request,
                    pb::GetNamespaceDescriptorResponse& response);
  void ListNamespaceDescriptors(const pb::EmptyMsg& request,
                                pb::ListNamespaceDescriptorsResponse& response);
  void ListNamespaces(const pb::EmptyMsg& request, pb::ListNamespacesResponse& response);

  // An empty `name_space` stands for all.
  [[nodiscard]] std::vector<std::string> Tables(const std::string& name_space,
                                                bool with_system_tables) const;
  [[nodiscard]] std::vector<std::string> TablesByState(bool enabled) const;
  void AddDescriptors(const std::vector<std::string>& tables,
                      google::protobuf::RepeatedPtrField<pb::TableSchema>& list) const;

  const Admin& admin_;
};

}  // namespace hblite::server::rpc
