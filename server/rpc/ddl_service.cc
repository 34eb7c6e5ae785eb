#include "server/rpc/ddl_service.h"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "hblite/bytes.h"
#include "model/attribute.h"
#include "server/net/dispatcher.h"

namespace hblite::server::rpc {
namespace {

// An old sync client sleeps a fraction of this before it asks whether a flush is done, and an old
// async one gives up if all of it passes before it has asked.
constexpr std::int64_t kExpectedFlushMs = 300;

constexpr const char* kTrackerKey = "hbase.store.file-tracker.impl";

[[noreturn]] void RefuseFamily(std::string_view family, std::string_view reason) {
  throw Error(ErrorCode::kInvalidFamilyOperation,
              fmt::format("Family '{}' {}", Bytes::ToStringBinary(family), reason));
}

auto FindFamily(TableDescriptor& table, std::string_view name) {
  return std::ranges::find(table.families, name, &FamilyDescriptor::name);
}

std::string NameOf(const pb::RegionInfo& region) {
  return wire::RegionName(
      {region.region_id(), wire::DecodeTableName(region.table_name()), region.start_key()},
      region.replica_id());
}

}  // namespace

void SetFileTracker(const std::string& tracker, Attributes& keys) {
  if (!EqualsIgnoringCase(tracker, "DEFAULT") && !EqualsIgnoringCase(tracker, "FILE")) {
    throw Error(ErrorCode::kDoNotRetry,
                fmt::format("The store file tracker must be DEFAULT or FILE, not '{}'",
                            Bytes::ToStringBinary(tracker)));
  }
  keys[kTrackerKey] = tracker;
  keys.erase("hbase.store.file-tracker.migration.src.impl");
  keys.erase("hbase.store.file-tracker.migration.dst.impl");
}

DdlService::DdlService(const Cluster& cluster, Regions& regions, Procedures& procedures,
                       Service& master, Service& region_server)
    : admin_(cluster.admin), regions_(regions), procedures_(procedures) {
  master.Add("CreateTable", this, &DdlService::CreateTable);
  master.Add("ModifyTable", this, &DdlService::ModifyTable);
  master.Add("DisableTable", this, &DdlService::DisableTable);
  master.Add("EnableTable", this, &DdlService::EnableTable);
  master.Add("DeleteTable", this, &DdlService::DeleteTable);
  master.Add("truncateTable", this, &DdlService::TruncateTable);
  master.Add("AddColumn", this, &DdlService::AddColumn);
  master.Add("ModifyColumn", this, &DdlService::ModifyColumn);
  master.Add("DeleteColumn", this, &DdlService::DeleteColumn);
  master.Add("ModifyTableStoreFileTracker", this, &DdlService::ModifyTableTracker);
  master.Add("ModifyColumnStoreFileTracker", this, &DdlService::ModifyColumnTracker);
  master.Add("SplitRegion", this, &DdlService::SplitRegion);
  master.Add("MergeTableRegions", this, &DdlService::MergeRegions);
  master.Add("TruncateRegion", this, &DdlService::TruncateRegion);
  master.Add("MoveRegion", this, &DdlService::MoveRegion);
  region_server.Add("SplitRegion", this, &DdlService::SplitForVersion1);
  master.Add("DispatchMergingRegions", this, &DdlService::MergeForVersion1);
  master.Add("CreateNamespace", this, &DdlService::CreateNamespace);
  master.Add("ModifyNamespace", this, &DdlService::ModifyNamespace);
  master.Add("DeleteNamespace", this, &DdlService::DeleteNamespace);
  master.Add("FlushTable", this, &DdlService::FlushTable);
  master.Add("ExecProcedure", this, &DdlService::ExecProcedure);
  master.Add("IsProcedureDone", this, &DdlService::IsProcedureDone);
}

void DdlService::Perform(Nonce nonce, Response& response, const std::function<void()>& change) {
  response.set_proc_id(procedures_.Run(nonce, change));
}

void DdlService::PerformOnTable(Nonce nonce, const pb::TableName& name, Response& response,
                                const std::function<void(const std::string&)>& change) {
  const std::string table = wire::DecodeTableName(name);
  if (wire::IsSystemTable(table)) {
    throw Error(ErrorCode::kConstraint, table + " cannot be altered, disabled or dropped");
  }
  Perform(nonce, response, [&] { change(table); });
}

void DdlService::Alter(Nonce nonce, const pb::TableName& name, Response& response,
                       const std::function<void(TableDescriptor&)>& change) {
  PerformOnTable(nonce, name, response, [&](const std::string& table) {
    TableDescriptor descriptor = admin_.DescribeTable(table);
    change(descriptor);
    admin_.ModifyTable(descriptor);
  });
}

void DdlService::CreateTable(const pb::CreateTableRequest& request, Response& response) {
  TableDescriptor table = wire::DecodeTable(request.table_schema());
  if (wire::IsSystemTable(table.name)) throw Error(ErrorCode::kTableExists, table.name);
  // HBase's master adds this, and code that compares descriptors expects to read it back.
  table.attributes.try_emplace(kTrackerKey, "DEFAULT");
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
  Alter(NonceOf(request), request.table_name(), response, [&](TableDescriptor& table) {
    FamilyDescriptor family = wire::DecodeFamily(request.column_families());
    if (FindFamily(table, family.name) != table.families.end()) {
      RefuseFamily(family.name, "already exists, so it cannot be added");
    }
    table.families.push_back(std::move(family));
  });
}

void DdlService::ModifyColumn(const pb::ColumnRequest& request, Response& response) {
  Alter(NonceOf(request), request.table_name(), response, [&](TableDescriptor& table) {
    const auto family = FindFamily(table, request.column_families().name());
    if (family == table.families.end()) {
      RefuseFamily(request.column_families().name(), "does not exist, so it cannot be modified");
    }
    *family = wire::DecodeFamily(request.column_families());
  });
}

void DdlService::DeleteColumn(const pb::DeleteColumnRequest& request, Response& response) {
  Alter(NonceOf(request), request.table_name(), response, [&](TableDescriptor& table) {
    const auto family = FindFamily(table, request.column_name());
    if (family == table.families.end()) {
      RefuseFamily(request.column_name(), "does not exist, so it cannot be deleted");
    }
    if (table.families.size() == 1) {
      RefuseFamily(request.column_name(), "is the only one in its table, so it cannot be deleted");
    }
    table.families.erase(family);
  });
}

void DdlService::CheckEnabled(const std::string& table) const {
  if (!admin_.IsTableEnabled(table)) throw Error(ErrorCode::kTableNotEnabled, table);
}

void DdlService::ModifyTableTracker(const pb::ModifyTableStoreFileTrackerRequest& request,
                                    Response& response) {
  Alter(NonceOf(request), request.table_name(), response, [&](TableDescriptor& table) {
    SetFileTracker(request.dst_sft(), table.attributes);
    CheckEnabled(table.name);
  });
}

void DdlService::ModifyColumnTracker(const pb::ModifyColumnStoreFileTrackerRequest& request,
                                     Response& response) {
  Alter(NonceOf(request), request.table_name(), response, [&](TableDescriptor& table) {
    CheckEnabled(table.name);
    const auto family = FindFamily(table, request.family());
    if (family == table.families.end()) {
      throw Error(ErrorCode::kNoSuchColumnFamily,
                  "No column family " + Bytes::ToStringBinary(request.family()));
    }
    SetFileTracker(request.dst_sft(), family->configuration);
  });
}

RegionInfo DdlService::Primary(const std::string& region_name) const {
  Replica replica = regions_.Locate(region_name);
  if (replica.index > 0 || wire::IsSystemTable(replica.info.table)) {
    throw Error(
        ErrorCode::kDoNotRetry,
        fmt::format("Region {} is a replica or a system table's, which cannot be split, merged or "
                    "truncated",
                    Bytes::ToStringBinary(region_name)));
  }
  return std::move(replica.info);
}

void DdlService::SplitRegion(const pb::SplitTableRegionRequest& request, Response& response) {
  Perform(NonceOf(request), response, [&] {
    const RegionInfo region = Primary(NameOf(request.region_info()));
    admin_.SplitRegion(region.table, region.id, request.split_row());
  });
}

void DdlService::MergeRegions(const pb::MergeTableRegionsRequest& request, Response& response) {
  Perform(NonceOf(request), response, [&] {
    std::vector<RegionInfo> regions;
    for (const pb::RegionSpecifier& name : request.region())
      regions.push_back(Primary(name.value()));
    if (regions.empty()) throw Error(ErrorCode::kMergeRegion, "No regions were given to merge");
    admin_.MergeRegions(regions.front().table, wire::IdsToMerge(regions, request.forcible()));
  });
}

void DdlService::TruncateRegion(const pb::TruncateRegionRequest& request, Response& response) {
  Perform(NonceOf(request), response, [&] {
    const RegionInfo region = Primary(NameOf(request.region_info()));
    admin_.TruncateRegion(region.table, region.id);
  });
}

// As in an HBase of one server, the region is already wherever it could go.
void DdlService::MoveRegion(const pb::MoveRegionRequest& request, pb::EmptyMsg& /*response*/) {
  std::ignore = regions_.Locate(request.region().value());
}

void DdlService::SplitForVersion1(const pb::SplitRegionRequest& request,
                                  pb::EmptyMsg& /*response*/) {
  procedures_.Run({}, [&] {
    const RegionInfo region = Primary(request.region().value());
    admin_.SplitRegion(region.table, region.id, request.split_point());
  });
}

void DdlService::MergeForVersion1(const pb::DispatchMergingRegionsRequest& request,
                                  pb::EmptyMsg& /*response*/) {
  pb::MergeTableRegionsRequest merge;
  *merge.add_region() = request.region_a();
  *merge.add_region() = request.region_b();
  Response response;
  MergeRegions(merge, response);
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
  if (!wire::IsSystemTable(table)) admin_.Flush(table, {.families = std::move(families)});
}

void DdlService::FlushTable(const pb::FlushTableRequest& request, Response& response) {
  Flush(wire::DecodeTableName(request.table_name()),
        {request.column_family().begin(), request.column_family().end()});
  response.set_proc_id(procedures_.NewId());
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

}  // namespace hblite::server::rpc
