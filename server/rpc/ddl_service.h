// server/rpc/ddl_service.h: the calls of MasterService that change tables, regions and namespaces.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "server/rpc/procedures.h"
#include "server/rpc/regions.h"

namespace hblite::server::rpc {

// HBase has several ways to list a store's files, and hblite has its manifest. So the choice is
// only checked, and kept in the schema. For a family, `keys` is its configuration.
void SetFileTracker(const std::string& tracker, Attributes& keys);

// Thread-safe.
class DdlService {
 public:
  DdlService(const Cluster& cluster, Regions& regions, Procedures& procedures, Service& master,
             Service& region_server);

 private:
  using Response = pb::ProcedureResponse;

  void CreateTable(const pb::CreateTableRequest& request, Response& response);
  void ModifyTable(const pb::ModifyTableRequest& request, Response& response);
  void DisableTable(const pb::TableRequest& request, Response& response);
  void EnableTable(const pb::TableRequest& request, Response& response);
  void DeleteTable(const pb::TableRequest& request, Response& response);
  void TruncateTable(const pb::TruncateTableRequest& request, Response& response);
  void AddColumn(const pb::ColumnRequest& request, Response& response);
  void ModifyColumn(const pb::ColumnRequest& request, Response& response);
  void DeleteColumn(const pb::DeleteColumnRequest& request, Response& response);
  void ModifyTableTracker(const pb::ModifyTableStoreFileTrackerRequest& request,
                          Response& response);
  void ModifyColumnTracker(const pb::ModifyColumnStoreFileTrackerRequest& request,
                           Response& response);

  void SplitRegion(const pb::SplitTableRegionRequest& request, Response& response);
  void MergeRegions(const pb::MergeTableRegionsRequest& request, Response& response);
  void TruncateRegion(const pb::TruncateRegionRequest& request, Response& response);
  void MoveRegion(const pb::MoveRegionRequest& request, pb::EmptyMsg& response);
  void SplitForVersion1(const pb::SplitRegionRequest& request, pb::EmptyMsg& response);
  void MergeForVersion1(const pb::DispatchMergingRegionsRequest& request, pb::EmptyMsg& response);

  void CreateNamespace(const pb::NamespaceRequest& request, Response& response);
  void ModifyNamespace(const pb::NamespaceRequest& request, Response& response);
  void DeleteNamespace(const pb::DeleteNamespaceRequest& request, Response& response);

  void FlushTable(const pb::FlushTableRequest& request, Response& response);
  void ExecProcedure(const pb::ExecProcedureRequest& request, pb::ExecProcedureResponse& response);
  void IsProcedureDone(const pb::EmptyMsg& request, pb::IsProcedureDoneResponse& response);

  void Perform(Nonce nonce, Response& response, const std::function<void()>& change);
  void PerformOnTable(Nonce nonce, const pb::TableName& name, Response& response,
                      const std::function<void(const std::string&)>& change);
  void Alter(Nonce nonce, const pb::TableName& name, Response& response,
             const std::function<void(TableDescriptor&)>& change);
  void CheckEnabled(const std::string& table) const;
  [[nodiscard]] RegionInfo Primary(const std::string& region_name) const;
  void Flush(const std::string& table, std::vector<std::string> families) const;

  const Admin& admin_;
  Regions& regions_;
  Procedures& procedures_;
};

}  // namespace hblite::server::rpc
