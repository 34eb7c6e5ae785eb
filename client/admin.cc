// Admin's calls on a cluster. Each waits until the master or the region servers have finished.
#include <fmt/core.h>

#include <algorithm>

#include "client/cluster.h"
#include "client/results.h"
#include "hblite/bytes.h"
#include "wire/proto/master.pb.h"
#include "wire/schema_codec.h"

namespace hblite::client {
namespace {

using State = Locator::State;

std::string Canonical(std::string_view table) { return TableName::Parse(table).ToString(); }

template <typename Request>
Request About(std::string_view table) {
  Request request;
  *request.mutable_table_name() = wire::EncodeTableName(table);
  return request;
}

pb::RegionInfo Encode(const Location& location) {
  pb::RegionInfo message = wire::EncodeRegion(location.region);
  message.set_region_id(location.hbase_id);
  return message;
}

// What Java's builders refuse, and so a master does not expect.
pb::TableSchema Encode(const TableDescriptor& table) {
  std::set<std::string_view> names;
  for (const FamilyDescriptor& family : table.families) {
    CheckFamilyName(family.name);
    const std::string name = Bytes::ToStringBinary(family.name);
    if (!names.insert(family.name).second) {
      throw Error(ErrorCode::kIllegalArgument, "Column family " + name + " is given twice");
    }
    if (family.max_versions <= 0) {
      throw Error(ErrorCode::kIllegalArgument,
                  "VERSIONS for column family " + name + " must be positive");
    }
  }
  return wire::EncodeTable(table);
}

pb::MasterSwitchType Encode(Switch which) {
  return which == Switch::kSplit ? pb::SPLIT : pb::MERGE;
}

class RemoteAdmin final : public api::AdminBackend {
 public:
  explicit RemoteAdmin(Cluster& cluster) : cluster_(cluster), locator_(cluster.locator) {}

  void CreateNamespace(const NamespaceDescriptor& name_space) override {
    PutNamespace("CreateNamespace", name_space);
  }

  void ModifyNamespace(const NamespaceDescriptor& name_space) override {
    PutNamespace("ModifyNamespace", name_space);
  }

  void DeleteNamespace(std::string_view name) override {
    pb::DeleteNamespaceRequest request;
    request.set_namespacename(std::string(name));
    Perform("DeleteNamespace", request);
  }

  NamespaceDescriptor DescribeNamespace(std::string_view name) override {
    pb::ByNamespaceRequest request;
    request.set_namespacename(std::string(name));
    return wire::DecodeNamespace(
        AskMaster<pb::GetNamespaceDescriptorResponse>("GetNamespaceDescriptor", request)
            .namespacedescriptor());
  }

  std::vector<NamespaceDescriptor> ListNamespaces() override {
    const auto response =
        AskMaster<pb::ListNamespaceDescriptorsResponse>("ListNamespaceDescriptors");
    std::vector<NamespaceDescriptor> all;
    for (const auto& each : response.namespacedescriptor()) {
      all.push_back(wire::DecodeNamespace(each));
    }
    return all;
  }

  void CreateTable(const TableDescriptor& table, std::vector<std::string> split_keys) override {
    std::ranges::sort(split_keys);
    if (!split_keys.empty() && (split_keys.front().empty() ||
                                std::ranges::adjacent_find(split_keys) != split_keys.end())) {
      throw Error(ErrorCode::kIllegalArgument, "Split keys must be unique, and not empty");
    }
    pb::CreateTableRequest request;
    *request.mutable_table_schema() = Encode(table);
    for (std::string& key : split_keys) request.add_split_keys(std::move(key));
    Perform("CreateTable", request, table.name);
  }

  void ModifyTable(const TableDescriptor& table) override {
    auto request = About<pb::ModifyTableRequest>(table.name);
    *request.mutable_table_schema() = Encode(table);
    Perform("ModifyTable", request, table.name);
  }

  void DisableTable(std::string_view table) override {
    Perform("DisableTable", About<pb::TableRequest>(table), table);
  }

  void EnableTable(std::string_view table) override {
    Perform("EnableTable", About<pb::TableRequest>(table), table);
  }

  void DeleteTable(std::string_view table) override {
    Perform("DeleteTable", About<pb::TableRequest>(table), table);
  }

  void TruncateTable(std::string_view table, bool preserve_splits) override {
    pb::TruncateTableRequest request;
    *request.mutable_tablename() = wire::EncodeTableName(table);
    request.set_preservesplits(preserve_splits);
    Perform("truncateTable", request, table);
  }

  std::vector<std::string> ListTables() override {
    const auto response = AskMaster<pb::GetTableNamesResponse>("GetTableNames");
    std::vector<std::string> names;
    for (const pb::TableName& name : response.table_names()) {
      names.push_back(wire::DecodeTableName(name));
    }
    std::ranges::sort(names);
    return names;
  }

  bool TableExists(std::string_view table) override { return StateOf(table) != State::kMissing; }

  bool IsTableEnabled(std::string_view table) override {
    const State state = StateOf(table);
    if (state == State::kMissing) ThrowMissing(table);
    return state == State::kEnabled;
  }

  TableDescriptor DescribeTable(std::string_view table) override {
    pb::GetTableDescriptorsRequest request;
    *request.add_table_names() = wire::EncodeTableName(table);
    const auto response =
        AskMaster<pb::GetTableDescriptorsResponse>("GetTableDescriptors", request);
    if (response.table_schema().empty()) ThrowMissing(table);
    return wire::DecodeTable(response.table_schema(0));
  }

  std::vector<RegionInfo> GetRegions(std::string_view table) override {
    std::vector<RegionInfo> regions;
    for (Location& each : List(Canonical(table))) regions.push_back(std::move(each.region));
    return regions;
  }

  std::optional<RegionInfo> FindRegion(std::uint64_t region_id) override {
    for (const Location& each : List({})) {
      if (each.region.id == region_id) return each.region;
    }
    return std::nullopt;
  }

  RegionInfo LocateRegion(std::string_view table, std::string_view row) override {
    return LookUp(table, row, /*before=*/false)->region;
  }

  RegionInfo LocateRegionBefore(std::string_view table, std::string_view row) override {
    return LookUp(table, row, /*before=*/true)->region;
  }

  void Split(std::string_view table, std::string_view split_key) override {
    CheckRow(split_key);
    SplitAt(*LookUp(table, split_key, /*before=*/false), split_key);
  }

  void SplitRegion(std::string_view table, std::uint64_t region_id,
                   std::string_view split_key) override {
    SplitAt(Find(table, region_id), split_key);
  }

  void MergeRegions(std::string_view table, const std::vector<std::uint64_t>& region_ids) override {
    if (region_ids.size() < 2) throw Error(ErrorCode::kMergeRegion, "A merge needs two regions");
    CheckEnabled(table);
    std::vector<RegionInfo> regions;
    regions.reserve(region_ids.size());
    for (const std::uint64_t id : region_ids) regions.push_back(Find(table, id).region);
    std::ranges::sort(regions, {}, &RegionInfo::start_key);
    pb::MergeTableRegionsRequest request;
    for (const RegionInfo& region : regions) {
      pb::RegionSpecifier& name = *request.add_region();
      name.set_type(pb::RegionSpecifier::ENCODED_REGION_NAME);
      name.set_value(wire::EncodedRegionName(region));
    }
    Perform("MergeTableRegions", request, table);
  }

  void TruncateRegion(std::string_view table, std::uint64_t region_id) override {
    CheckEnabled(table);
    pb::TruncateRegionRequest request;
    *request.mutable_region_info() = Encode(Find(table, region_id));
    Perform("TruncateRegion", request, table);
  }

  bool IsOn(Switch which) override {
    if (which == Switch::kCompaction) api::RefuseOnCluster("Admin::IsOn(Switch::kCompaction)");
    if (which == Switch::kSnapshotCleanup) {
      return AskMaster<pb::EnabledResponse>("IsSnapshotCleanupEnabled").enabled();
    }
    pb::IsSplitOrMergeEnabledRequest request;
    request.set_switch_type(Encode(which));
    return AskMaster<pb::EnabledResponse>("IsSplitOrMergeEnabled", request).enabled();
  }

  bool SetSwitch(Switch which, bool on) override {
    if (which == Switch::kCompaction) return SwitchCompaction(on);
    if (which == Switch::kSnapshotCleanup) {
      pb::SetSnapshotCleanupRequest request;
      request.set_enabled(on);
      return AskMaster<pb::SetSnapshotCleanupResponse>("SwitchSnapshotCleanup", request)
          .prev_snapshot_cleanup();
    }
    pb::SetSplitOrMergeEnabledRequest request;
    request.set_enabled(on);
    request.add_switch_types(Encode(which));
    const auto response =
        AskMaster<pb::SetSplitOrMergeEnabledResponse>("SetSplitOrMergeEnabled", request);
    if (response.prev_value().empty()) ThrowBadReply("it lacks the switch");
    return response.prev_value(0);
  }

  void Flush(std::string_view table, const StoreSelection& stores) override {
    ForEachStore<pb::FlushRegionResponse>(table, stores, "FlushRegion", pb::FlushRegionRequest());
  }

  void Compact(std::string_view table, const StoreSelection& stores) override {
    RunCompaction(table, stores, /*major=*/false);
  }

  void MajorCompact(std::string_view table, const StoreSelection& stores) override {
    RunCompaction(table, stores, /*major=*/true);
  }

  void Snapshot(const SnapshotDescription& snapshot) override {
    CheckSnapshotName(snapshot.name);
    if (!snapshot.attributes.empty()) api::RefuseOnCluster("SnapshotDescription::attributes");
    pb::SnapshotRequest request;
    pb::SnapshotDescription& message = *request.mutable_snapshot();
    message.set_name(snapshot.name);
    message.set_table(Canonical(snapshot.table));
    if (snapshot.skip_flush) message.set_type(pb::SnapshotDescription::SKIPFLUSH);
    if (snapshot.creation_time != 0) message.set_creation_time(snapshot.creation_time);
    if (snapshot.ttl_seconds != 0) message.set_ttl(snapshot.ttl_seconds);
    const auto response = Submit<pb::SnapshotResponse>("Snapshot", request);
    if (response.has_proc_id()) return Await("Snapshot", response.proc_id());
    pb::IsSnapshotDoneRequest question;
    *question.mutable_snapshot() = message;
    Retry(cluster_.context).Poll("the snapshot", [&] {
      return AskMaster<pb::IsProcedureDoneResponse>("IsSnapshotDone", question).done();
    });
  }

  std::vector<SnapshotDescription> ListSnapshots() override {
    const auto response = AskMaster<pb::GetCompletedSnapshotsResponse>("GetCompletedSnapshots");
    std::vector<SnapshotDescription> all;
    for (const pb::SnapshotDescription& each : response.snapshots()) {
      all.push_back({.name = each.name(),
                     .table = each.table(),
                     .skip_flush = each.type() == pb::SnapshotDescription::SKIPFLUSH,
                     .creation_time = each.creation_time(),
                     .ttl_seconds = each.ttl()});
    }
    std::ranges::sort(all, {}, &SnapshotDescription::name);
    return all;
  }

  // A master has one call for these two, and would take a clone onto a table for a restore.
  void CloneSnapshot(std::string_view snapshot, std::string_view table) override {
    if (TableExists(table)) {
      throw Error(ErrorCode::kTableExists, fmt::format("Table {} already exists", table));
    }
    Restore(snapshot, Canonical(table));
  }

  void RestoreSnapshot(std::string_view snapshot) override {
    const std::vector<SnapshotDescription> all = ListSnapshots();
    const auto found = std::ranges::find(all, snapshot, &SnapshotDescription::name);
    if (found == all.end()) {
      throw Error(ErrorCode::kSnapshotDoesNotExist,
                  fmt::format("Snapshot {} does not exist", Bytes::ToStringBinary(snapshot)));
    }
    if (StateOf(found->table) == State::kEnabled) {
      throw Error(ErrorCode::kTableNotDisabled, "Table " + found->table + " is not disabled");
    }
    Restore(snapshot, found->table);
  }

  void DeleteSnapshot(std::string_view snapshot) override {
    pb::DeleteSnapshotRequest request;
    request.mutable_snapshot()->set_name(std::string(snapshot));
    AskMaster<pb::EmptyMsg>("DeleteSnapshot", request);
  }

  std::uint64_t CatalogVersion() override { api::RefuseOnCluster("Admin::CatalogVersion"); }
  Metrics GetMetrics() override { api::RefuseOnCluster("Admin::GetMetrics"); }

  void Backup(const std::string& /*folder*/, std::shared_ptr<FileSystem> /*files*/) override {
    api::RefuseOnCluster("Admin::Backup");
  }

  std::vector<RegionMetrics> GetRegionMetrics(std::string_view /*table*/) override {
    api::RefuseOnCluster("Admin::GetRegionMetrics");
  }

  std::optional<RegionMetrics> FindRegionMetrics(std::uint64_t /*region_id*/) override {
    api::RefuseOnCluster("Admin::FindRegionMetrics");
  }

 private:
  template <typename Response>
  Response AskMaster(const char* method, const Message& request = pb::EmptyMsg()) {
    Response response;
    CallMaster(cluster_, method, request, response);
    return response;
  }

  template <typename Response>
  Response Submit(const char* method, auto request) {
    request.set_nonce_group(cluster_.nonce_group);
    request.set_nonce(cluster_.NewNonce());
    return AskMaster<Response>(method, request);
  }

  // Runs a procedure of the master's, which may change the regions of `table`.
  void Perform(const char* method, const auto& request, std::string_view table = {}) {
    const auto response = Submit<pb::ProcedureResponse>(method, request);
    if (response.has_proc_id()) Await(method, response.proc_id());
    if (!table.empty()) locator_.ForgetTable(Canonical(table));
  }

  void Await(const char* method, std::uint64_t procedure) {
    using Response = pb::GetProcedureResultResponse;
    pb::GetProcedureResultRequest request;
    request.set_proc_id(procedure);
    Response response;
    Retry(cluster_.context).Poll(method, [&] {
      response = AskMaster<Response>("getProcedureResult", request);
      return response.state() != Response::RUNNING;
    });
    if (response.state() == Response::NOT_FOUND) {
      throw Error(ErrorCode::kTimeout,
                  fmt::format("The master no longer knows how {} ended", method));
    }
    if (!response.has_exception()) return;
    const pb::GenericExceptionMessage& exception = response.exception().generic_exception();
    ThrowJava(exception.class_name(), exception.message(), /*may_retry=*/false);
  }

  void PutNamespace(const char* method, const NamespaceDescriptor& name_space) {
    CheckNamespaceName(name_space.name);
    pb::NamespaceRequest request;
    *request.mutable_namespacedescriptor() = wire::EncodeNamespace(name_space);
    Perform(method, request);
  }

  State StateOf(std::string_view table) {
    Retry retry(cluster_.context);
    return retry.Run([&] { return locator_.StateOf(Canonical(table), retry); });
  }

  void CheckEnabled(std::string_view table) {
    if (!IsTableEnabled(table)) ThrowDisabled(table);
  }

  std::vector<Location> List(const std::string& table) {
    Retry retry(cluster_.context);
    return retry.Run([&] { return locator_.List(table, retry); });
  }

  LocationPointer LookUp(std::string_view table, std::string_view row, bool before) {
    Retry retry(cluster_.context);
    return retry.Run([&] { return locator_.LookUp(Canonical(table), row, retry, before); });
  }

  Location Find(std::string_view table, std::uint64_t region_id) {
    for (Location& each : List(Canonical(table))) {
      if (each.region.id == region_id) return std::move(each);
    }
    throw Error(ErrorCode::kNotServingRegion,
                fmt::format("Table {} has no region {}", table, region_id));
  }

  void SplitAt(const Location& location, std::string_view key) {
    const RegionInfo& region = location.region;
    CheckEnabled(region.table);
    pb::SplitTableRegionRequest request;
    *request.mutable_region_info() = Encode(location);
    if (!key.empty()) request.set_split_row(std::string(key));
    Perform("SplitRegion", request, region.table);
    // A master that declines, say because a snapshot is being taken, still reports success.
    if (LookUp(region.table, region.start_key, /*before=*/false)->region.id == region.id) {
      throw Error(ErrorCode::kDoNotRetry,
                  "The master did not split region " + Bytes::ToStringBinary(region.name));
    }
  }

  // Goes by key, and so gets through regions that split or merge meanwhile.
  void ForEachRegion(std::string_view table, const StoreSelection& stores,
                     const std::function<void(const Location&, Time)>& call) {
    const RegionInfo range =
        stores.region_id ? Find(table, *stores.region_id).region : RegionInfo();
    std::string row = range.start_key;
    do {
      row = cluster_.OnRegion(Canonical(table), row, [&](const Location& at, Time deadline) {
        call(at, deadline);
        return at.region.end_key;
      });
    } while (!row.empty() && range.Contains(row));
  }

  template <typename Response>
  void ForEachStore(std::string_view table, const StoreSelection& stores, const char* method,
                    auto request) {
    const auto families = DescribeTable(table).families;
    for (const std::string& name : stores.families) {
      if (std::ranges::find(families, name, &FamilyDescriptor::name) != families.end()) continue;
      throw Error(ErrorCode::kNoSuchColumnFamily,
                  fmt::format("Table {} has no family {}", table, Bytes::ToStringBinary(name)));
    }
    ForEachRegion(table, stores, [&](const Location& at, Time deadline) {
      Specify(at.region, *request.mutable_region());
      for (std::size_t i = 0; i == 0 || i < stores.families.size(); ++i) {
        if (!stores.families.empty()) request.set_family(stores.families[i]);
        Ask<Response>(cluster_.channels, at.server, {Service::kAdmin, method}, request, deadline);
      }
    });
  }

  // A region counts as compacting from the moment that its server takes the request.
  void RunCompaction(std::string_view table, const StoreSelection& stores, bool major) {
    pb::CompactRegionRequest request;
    request.set_major(major);
    ForEachStore<pb::EmptyMsg>(table, stores, "CompactRegion", request);
    Retry(cluster_.context).Poll("the compaction", [&] {
      bool done = true;
      ForEachRegion(table, stores, [&](const Location& at, Time deadline) {
        pb::GetRegionInfoRequest question;
        Specify(at.region, *question.mutable_region());
        question.set_compaction_state(true);
        done = done && Ask<pb::GetRegionInfoResponse>(cluster_.channels, at.server,
                                                      {Service::kAdmin, "GetRegionInfo"}, question,
                                                      deadline)
                               .compaction_state() == pb::NONE;
      });
      return done;
    });
  }

  // Each region server has its own switch. Returns whether all were on.
  bool SwitchCompaction(bool on) {
    pb::GetClusterStatusRequest question;
    question.add_options(pb::GetClusterStatusRequest::SERVERS_NAME);
    const auto status = AskMaster<pb::GetClusterStatusResponse>("GetClusterStatus", question);
    pb::CompactionSwitchRequest request;
    request.set_enabled(on);
    bool were_on = true;
    for (const pb::ServerName& server : status.cluster_status().servers_name()) {
      Retry retry(cluster_.context);
      const auto response = retry.Run([&] {
        return Ask<pb::CompactionSwitchResponse>(
            cluster_.channels, Address::Of(server.host_name(), server.port()),
            {Service::kAdmin, "CompactionSwitch"}, request, retry.CallDeadline());
      });
      were_on = were_on && response.prev_state();
    }
    return were_on;
  }

  void Restore(std::string_view snapshot, const std::string& table) {
    pb::RestoreSnapshotRequest request;
    request.mutable_snapshot()->set_name(std::string(snapshot));
    request.mutable_snapshot()->set_table(table);
    Perform("RestoreSnapshot", request, table);
  }

  Cluster& cluster_;
  Locator& locator_;
};

}  // namespace

void CallMaster(Cluster& cluster, const char* method, const Message& request, Message& response) {
  Retry retry(cluster.context);
  retry.Run([&] {
    try {
      wire::Buffer frame;
      Call(cluster.channels, cluster.locator.Master(retry), {Service::kMaster, method}, request, {},
           retry.CallDeadline())
          .Finish(response, frame, retry.CallDeadline());
    } catch (const Failure&) {
      cluster.locator.ForgetMaster();
      throw;
    }
  });
}

std::unique_ptr<api::AdminBackend> NewAdmin(Cluster& cluster) {
  return std::make_unique<RemoteAdmin>(cluster);
}

}  // namespace hblite::client
