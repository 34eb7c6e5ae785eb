// server/rpc/ddl_service.h: the calls of MasterService that change tables, regions and namespaces.
//
// HBase answers each with the id of a procedure, which the client polls. Ours has finished by the
// time of the reply, and if it failed the call did, so every id that we give out is of a success.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <mutex>

#include "server/rpc/call.h"
#include "server/rpc/nonces.h"
#include "server/rpc/regions.h"
#include "wire/proto/master.pb.h"

namespace hblite::server::rpc {

// Thread-safe.
class DdlService {
 public:
  DdlService(const Cluster& cluster, Regions& regions, Nonces& nonces, Service& service);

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
  void SplitRegion(const pb::SplitTableRegionRequest& request, Response& response);
  void MergeRegions(const pb::MergeTableRegionsRequest& request, Response& response);
  void CreateNamespace(const pb::NamespaceRequest& request, Response& response);
  void ModifyNamespace(const pb::NamespaceRequest& request, Response& response);
  void DeleteNamespace(const pb::DeleteNamespaceRequest& request, Response& response);

  void FlushTable(const pb::FlushTableRequest& request, Response& response);
  void ExecProcedure(const pb::ExecProcedureRequest& request, pb::ExecProcedureResponse& response);
  void IsProcedureDone(const pb::EmptyMsg& request, pb::IsProcedureDoneResponse& response);
  void GetProcedureResult(const pb::GetProcedureResultRequest& request,
                          pb::GetProcedureResultResponse& response);

  // Both perform a change once, however often its request comes.
  void Perform(Nonce nonce, Response& response, const std::function<void()>& change);
  void PerformOnTable(Nonce nonce, const pb::TableName& name, Response& response,
                      const std::function<void(const std::string&)>& change);
  void Flush(const std::string& table, std::vector<std::string> families) const;

  const Admin& admin_;
  Regions& regions_;
  Nonces& nonces_;
  std::atomic<std::uint64_t> last_procedure_;
  std::mutex changing_;  // Held through a change, since some read the descriptor that they replace.
};

}  // namespace hblite::server::rpc
