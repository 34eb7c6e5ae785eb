#include "server/rpc/ddl_service.h"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "hblite/bytes.h"
#include "server/net/dispatcher.h"

namespace hblite::server::rpc {
namespace {

// An old sync client sleeps a fraction of this before it asks whether a flush is done, and an old
// async one gives up if all of it passes before it has asked.
constexpr std::int64_t kExpectedFlushMs = 300;

Nonce NonceOf(const auto& request) { return {request.nonce_group(), request.nonce()}; }

[[noreturn]] void RefuseFamily(std::string_view family, std::string_view reason) {
  throw Error(ErrorCode::kInvalidFamilyOperation,
              fmt::format("Family '{}' {}", Bytes::ToStringBinary(family), reason));
}

auto FindFamily(TableDescriptor& table, std::string_view name) {
  return std::ranges::find(table.families, name, &FamilyDescriptor::name);
}

// The master's answer, which unlike NotServingRegionException is not retried.
[[noreturn]] void RefuseRegion(std::string_view name) {
  throw wire::JavaException(wire::kUnknownRegion, Bytes::ToStringBinary(name));
}

}  // namespace

// Ids start from the clock, so that those from before a restart still count as finished.
DdlService::DdlService(const Cluster& cluster, Regions& regions, Nonces& nonces, Service& service)
    : admin_(cluster.admin),
      regions_(regions),
      nonces_(nonces),
      last_procedure_(static_cast<std::uint64_t>(cluster.clock->WallMillis()) * 1000) {
  service.Add("CreateTable", this, &DdlService::CreateTable);
  service.Add("ModifyTable", this, &DdlService::ModifyTable);
  service.Add("DisableTable", this, &DdlService::DisableTable);
  service.Add("EnableTable", this, &DdlService::EnableTable);
  service.Add("DeleteTable", this, &DdlService::DeleteTable);
  service.Add("truncateTable", this, &DdlService::TruncateTable);
  service.Add("AddColumn", this, &DdlService::AddColumn);
  service.Add("ModifyColumn", this, &DdlService::ModifyColumn);
  service.Add("DeleteColumn", this, &DdlService::DeleteColumn);
  service.Add("SplitRegion", this, &DdlService::SplitRegion);
  service.Add("MergeTableRegions", this, &DdlService::MergeRegions);
  service.Add("CreateNamespace", this, &DdlService::CreateNamespace);
  service.Add("ModifyNamespace", this, &DdlService::ModifyNamespace);
  service.Add("DeleteNamespace", this, &DdlService::DeleteNamespace);
  service.Add("FlushTable", this, &DdlService::FlushTable);
  service.Add("ExecProcedure", this, &DdlService::ExecProcedure);
  service.Add("IsProcedureDone", this, &DdlService::IsProcedureDone);
  service.Add("getProcedureResult", this, &DdlService::GetProcedureResult);
}

void DdlService::Perform(Nonce nonce, Response& response, const std::function<void()>& change) {
  net::WillWait();
  const std::lock_guard lock(changing_);
  Nonces::Claim claim = nonces_.Take(nonce);
  if (!claim.earlier_answer()) change();
  claim.Complete({});
  response.set_proc_id(++last_procedure_);
}

void DdlService::PerformOnTable(Nonce nonce, const pb::TableName& name, Response& response,
                                const std::function<void(const std::string&)>& change) {
  const std::string table = wire::DecodeTableName(name);
  if (table == wire::kMetaTable) {
    throw Error(ErrorCode::kConstraint, "hbase:meta cannot be altered, disabled or dropped");
  }
  Perform(nonce, response, [&] {
    change(table);
    regions_.Forget(table);
  });
}

void DdlService::CreateTable(const pb::CreateTableRequest& request, Response& response) {
  TableDescriptor table = wire::DecodeTable(request.table_schema());
  if (table.name == wire::kMetaTable) throw Error(ErrorCode::kTableExists, table.name);
  // HBase's master adds this, and code that compares descriptors expects to read it back.
  table.attributes.try_emplace("hbase.store.file-tracker.impl", "DEFAULT");
  Perform(NonceOf(request), response, [&] {
    admin_.CreateTable(table, {request.split_keys().begin(), request.split_keys().end()});
  });
}

void DdlService::ModifyTable(const pb::ModifyTableRequest& request, Response& response) {
  const pb::TableSchema& schema = request.table_schema();
  PerformOnTable(NonceOf(request), schema.table_name(), response,
                 [&](const std::string&) { admin_.ModifyTable(wire::DecodeTable(schema)); });
}

void DdlService::DisableTable(const pb::TableRequest& request, Response& response) {
  PerformOnTable(NonceOf(request), request.table_name(), response,
                 [&](const std::string& table) { admin_.DisableTable(table); });
}

void DdlService::EnableTable(const pb::TableRequest& request, Response& response) {
  PerformOnTable(NonceOf(request), request.table_name(), response,
                 [&](const std::string& table) { admin_.EnableTable(table); });
}

void DdlService::DeleteTable(const pb::TableRequest& request, Response& response) {
  PerformOnTable(NonceOf(request), request.table_name(), response,
                 [&](const std::string& table) { admin_.DeleteTable(table); });
}

void DdlService::TruncateTable(const pb::TruncateTableRequest& request, Response& response) {
  PerformOnTable(NonceOf(request), request.tablename(), response, [&](const std::string& table) {
    admin_.TruncateTable(table, request.preservesplits());
  });
}

void DdlService::AddColumn(const pb::ColumnRequest& request, Response& response) {
  PerformOnTable(NonceOf(request), request.table_name(), response, [&](const std::string& name) {
    TableDescriptor table = admin_.DescribeTable(name);
    FamilyDescriptor family = wire::DecodeFamily(request.column_families());
    if (FindFamily(table, family.name) != table.families.end()) {
      RefuseFamily(family.name, "already exists, so it cannot be added");
    }
    table.families.push_back(std::move(family));
    admin_.ModifyTable(table);
  });
}

void DdlService::ModifyColumn(const pb::ColumnRequest& request, Response& response) {
  PerformOnTable(NonceOf(request), request.table_name(), response, [&](const std::string& name) {
    TableDescriptor table = admin_.DescribeTable(name);
    const auto family = FindFamily(table, request.column_families().name());
    if (family == table.families.end()) {
      RefuseFamily(request.column_families().name(), "does not exist, so it cannot be modified");
    }
    *family = wire::DecodeFamily(request.column_families());
    admin_.ModifyTable(table);
  });
}

void DdlService::DeleteColumn(const pb::DeleteColumnRequest& request, Response& response) {
  PerformOnTable(NonceOf(request), request.table_name(), response, [&](const std::string& name) {
    TableDescriptor table = admin_.DescribeTable(name);
    const auto family = FindFamily(table, request.column_name());
    if (family == table.families.end()) {
      RefuseFamily(request.column_name(), "does not exist, so it cannot be deleted");
    }
    if (table.families.size() == 1) {
      RefuseFamily(request.column_name(), "is the only one in its table, so it cannot be deleted");
    }
    table.families.erase(family);
    admin_.ModifyTable(table);
  });
}

void DdlService::SplitRegion(const pb::SplitTableRegionRequest& request, Response& response) {
  const pb::RegionInfo& region = request.region_info();
  PerformOnTable(NonceOf(request), region.table_name(), response, [&](const std::string& table) {
    const std::optional<RegionInfo> found = admin_.FindRegion(region.region_id());
    if (!found || found->table != table) {
      RefuseRegion(wire::RegionName({region.region_id(), table, region.start_key()}));
    }
    admin_.SplitRegion(table, found->id, request.split_row());
  });
}

void DdlService::MergeRegions(const pb::MergeTableRegionsRequest& request, Response& response) {
  Perform(NonceOf(request), response, [&] {
    std::string table;
    std::vector<std::uint64_t> ids;
    for (const pb::RegionSpecifier& name : request.region()) {
      const std::optional<RegionInfo> region = regions_.Resolve(name.value());
      if (!region) RefuseRegion(name.value());
      if (!table.empty() && table != region->table) {
        throw Error(ErrorCode::kMergeRegion, "Regions of two tables cannot be merged");
      }
      table = region->table;
      ids.push_back(region->id);
    }
    admin_.MergeRegions(table, ids);
    regions_.Forget(table);
  });
}

void DdlService::CreateNamespace(const pb::NamespaceRequest& request, Response& response) {
  Perform(NonceOf(request), response,
          [&] { admin_.CreateNamespace(wire::DecodeNamespace(request.namespacedescriptor())); });
}

void DdlService::ModifyNamespace(const pb::NamespaceRequest& request, Response& response) {
  Perform(NonceOf(request), response,
          [&] { admin_.ModifyNamespace(wire::DecodeNamespace(request.namespacedescriptor())); });
}

void DdlService::DeleteNamespace(const pb::DeleteNamespaceRequest& request, Response& response) {
  Perform(NonceOf(request), response, [&] { admin_.DeleteNamespace(request.namespacename()); });
}

void DdlService::Flush(const std::string& table, std::vector<std::string> families) const {
  net::WillWait();
  if (table != wire::kMetaTable) admin_.Flush(table, {.families = std::move(families)});
}

void DdlService::FlushTable(const pb::FlushTableRequest& request, Response& response) {
  Flush(wire::DecodeTableName(request.table_name()),
        {request.column_family().begin(), request.column_family().end()});
  response.set_proc_id(++last_procedure_);
}

// How clients before 2.6 flush a table.
void DdlService::ExecProcedure(const pb::ExecProcedureRequest& request,
                               pb::ExecProcedureResponse& response) {
  const pb::ProcedureDescription& procedure = request.procedure();
  if (procedure.signature() != "flush-table-proc") {
    throw Error(ErrorCode::kUnsupported, fmt::format("The procedure {} is not supported",
                                                     Bytes::ToStringBinary(procedure.signature())));
  }
  std::vector<std::string> families;
  for (const pb::NameStringPair& pair : procedure.configuration()) {
    if (pair.name() != "family") continue;
    std::istringstream list(pair.value());
    for (std::string family; std::getline(list, family, ',');) families.push_back(family);
  }
  Flush(procedure.instance(), std::move(families));
  response.set_expected_timeout(kExpectedFlushMs);
}

void DdlService::IsProcedureDone(const pb::EmptyMsg& /*request*/,
                                 pb::IsProcedureDoneResponse& response) {
  response.set_done(true);
}

void DdlService::GetProcedureResult(const pb::GetProcedureResultRequest& request,
                                    pb::GetProcedureResultResponse& response) {
  response.set_state(request.proc_id() <= last_procedure_
                         ? pb::GetProcedureResultResponse::FINISHED
                         : pb::GetProcedureResultResponse::NOT_FOUND);
}

}  // namespace hblite::server::rpc
