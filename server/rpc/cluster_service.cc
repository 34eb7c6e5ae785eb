#include "server/rpc/cluster_service.h"

#include <algorithm>

#include "hblite/bytes.h"
#include "server/net/dispatcher.h"
#include "server/rpc/admin_service.h"

namespace hblite::server::rpc {
namespace {

// The release whose behaviour we follow.
constexpr const char* kHBaseVersion = "2.6.4";

Switch SwitchOf(pb::MasterSwitchType type) {
  return type == pb::SPLIT ? Switch::kSplit : Switch::kMerge;
}

}  // namespace

ClusterService::ClusterService(const Cluster& cluster, Regions& regions, Service& registry,
                               Service& master)
    : cluster_(cluster), regions_(regions) {
  registry.Add("GetClusterId", this, &ClusterService::GetClusterId);
  registry.Add("GetActiveMaster", this, &ClusterService::GetActiveMaster);
  registry.Add("GetMasters", this, &ClusterService::GetMasters);
  registry.Add("GetMetaRegionLocations", this, &ClusterService::GetMetaRegionLocations);
  registry.Add("GetBootstrapNodes", this, &ClusterService::GetBootstrapNodes);
  master.Add("IsMasterRunning", this, &ClusterService::IsMasterRunning);
  master.Add("GetClusterStatus", this, &ClusterService::GetClusterStatus);
  master.Add("getSecurityCapabilities", this, &ClusterService::GetSecurityCapabilities);
  master.Add("getLastMajorCompactionTimestamp", this, &ClusterService::GetLastMajorCompaction);
  master.Add("getLastMajorCompactionTimestampForRegion", this,
             &ClusterService::GetLastMajorCompactionOfRegion);
  master.Add("ListDecommissionedRegionServers", this, &ClusterService::ListDecommissionedServers);
  master.Add("GetLogEntries", this, &ClusterService::GetBalancerLog);
  master.Add("SetSplitOrMergeEnabled", this, &ClusterService::SetSplitOrMergeEnabled);
  master.Add("IsSplitOrMergeEnabled", this, &ClusterService::IsSplitOrMergeEnabled);
  master.Add("Balance", this, &ClusterService::Balance);
  master.Add("SetBalancerRunning", this, &ClusterService::SetBalancerRunning);
  master.Add("IsBalancerEnabled", this, &ClusterService::IsBalancerEnabled);
  master.Add("SetNormalizerRunning", this, &ClusterService::SetNormalizerRunning);
  master.Add("IsNormalizerEnabled", this, &ClusterService::IsNormalizerEnabled);
  master.Add("RunCatalogScan", this, &ClusterService::RunCatalogScan);
  master.Add("EnableCatalogJanitor", this, &ClusterService::EnableCatalogJanitor);
  master.Add("IsCatalogJanitorEnabled", this, &ClusterService::IsCatalogJanitorEnabled);
}

void ClusterService::GetClusterId(const Empty& /*request*/, pb::GetClusterIdResponse& response) {
  response.set_cluster_id(cluster_.id);
}

void ClusterService::GetActiveMaster(const Empty& /*request*/,
                                     pb::GetActiveMasterResponse& response) {
  *response.mutable_server_name() = cluster_.server;
}

void ClusterService::GetMasters(const Empty& /*request*/, pb::GetMastersResponse& response) {
  pb::GetMastersResponseEntry& master = *response.add_master_servers();
  *master.mutable_server_name() = cluster_.server;
  master.set_is_active(true);
}

void ClusterService::GetMetaRegionLocations(const Empty& /*request*/,
                                            pb::GetMetaRegionLocationsResponse& response) {
  pb::RegionLocation& location = *response.add_meta_locations();
  *location.mutable_region_info() = wire::EncodeRegion(wire::MetaRegion());
  *location.mutable_server_name() = cluster_.server;
  location.set_seq_num(-1);
}

void ClusterService::GetBootstrapNodes(const Empty& /*request*/,
                                       pb::GetBootstrapNodesResponse& response) {
  *response.add_server_name() = cluster_.server;
}

void ClusterService::IsMasterRunning(const Empty& /*request*/,
                                     pb::IsMasterRunningResponse& response) {
  response.set_is_master_running(true);
}

void ClusterService::GetClusterStatus(const pb::GetClusterStatusRequest& request,
                                      pb::GetClusterStatusResponse& response) {
  using Request = pb::GetClusterStatusRequest;
  const auto wants = [&](Request::Option option) {
    return request.options().empty() || std::ranges::count(request.options(), option) > 0;
  };
  pb::ClusterStatus& status = *response.mutable_cluster_status();
  if (wants(Request::HBASE_VERSION)) status.mutable_hbase_version()->set_version(kHBaseVersion);
  if (wants(Request::CLUSTER_ID)) status.mutable_cluster_id()->set_cluster_id(cluster_.id);
  if (wants(Request::MASTER)) *status.mutable_master() = cluster_.server;
  if (wants(Request::BALANCER_ON)) status.set_balancer_on(balancer_on_);
  if (wants(Request::SERVERS_NAME)) *status.add_servers_name() = cluster_.server;
  if (wants(Request::LIVE_SERVERS) || wants(Request::TASKS)) AddLiveServer(status);
  if (wants(Request::TABLE_TO_REGIONS_COUNT)) AddRegionCounts(status);
}

void ClusterService::AddLiveServer(pb::ClusterStatus& status) {
  pb::LiveServerInfo& live = *status.add_live_servers();
  *live.mutable_server() = cluster_.server;
  pb::ServerLoad& load = *live.mutable_server_load();
  AddRegionLoads(cluster_, regions_, {}, *load.mutable_region_loads());
  std::uint64_t requests = 0;
  for (const pb::RegionLoad& region : load.region_loads()) {
    requests += region.read_requests_count() + region.write_requests_count();
  }
  load.set_total_number_of_requests(requests);
  load.set_report_end_time(static_cast<std::uint64_t>(cluster_.clock->WallMillis()));
}

void ClusterService::AddRegionCounts(pb::ClusterStatus& status) const {
  const auto add = [&](std::string_view table, std::size_t regions, bool open) {
    pb::TableRegionStatesCount& entry = *status.add_table_region_states_count();
    *entry.mutable_table_name() = wire::EncodeTableName(table);
    pb::RegionStatesCount& count = *entry.mutable_region_states_count();
    count.set_total_regions(static_cast<std::uint32_t>(regions));
    count.set_open_regions(open ? count.total_regions() : 0);
    count.set_closed_regions(open ? 0 : count.total_regions());
    count.set_split_regions(0);
    count.set_regions_in_transition(0);
  };
  for (const std::string_view table : wire::kSystemTables) add(table, 1, true);
  const Admin& admin = cluster_.admin;
  for (const std::string& table : admin.ListTables()) {
    UnlessDropped([&] {
      add(table, admin.GetRegions(table).size() * ReplicasOf(admin.DescribeTable(table)),
          admin.IsTableEnabled(table));
    });
  }
}

void ClusterService::GetSecurityCapabilities(const Empty& /*request*/,
                                             pb::SecurityCapabilitiesResponse& response) {
  response.add_capabilities(cluster_.security
                                ? pb::SecurityCapabilitiesResponse::SECURE_AUTHENTICATION
                                : pb::SecurityCapabilitiesResponse::SIMPLE_AUTHENTICATION);
}

// The oldest of its regions' times, so 0 until each has had one.
void ClusterService::GetLastMajorCompaction(const pb::GetTableStateRequest& request,
                                            pb::MajorCompactionTimestampResponse& response) {
  google::protobuf::RepeatedPtrField<pb::RegionLoad> loads;
  AddRegionLoads(cluster_, regions_, wire::DecodeTableName(request.table_name()), loads);
  const auto oldest =
      std::ranges::min_element(loads, {}, &pb::RegionLoad::last_major_compaction_ts);
  response.set_compaction_timestamp(
      loads.empty() ? 0 : static_cast<std::int64_t>(oldest->last_major_compaction_ts()));
}

void ClusterService::GetLastMajorCompactionOfRegion(
    const pb::MajorCompactionTimestampForRegionRequest& request,
    pb::MajorCompactionTimestampResponse& response) {
  response.set_compaction_timestamp(0);
  UnlessDropped([&] {
    const std::uint64_t id = regions_.Find(request.region().value())->info.id;
    if (const std::optional<RegionMetrics> metrics = cluster_.admin.FindRegionMetrics(id)) {
      response.set_compaction_timestamp(metrics->last_major_compaction);
    }
  });
}

// The only server cannot be decommissioned.
void ClusterService::ListDecommissionedServers(const Empty& /*request*/, Empty& /*response*/) {}

// Its decisions or its rejections, of which there are none. The client parses the class we name.
void ClusterService::GetBalancerLog(const pb::LogEntry& request, pb::LogEntry& response) {
  constexpr std::string_view kRequest = "Request";
  const std::string& name = request.log_class_name();
  if (!name.ends_with("$BalancerDecisionsRequest") &&
      !name.ends_with("$BalancerRejectionsRequest")) {
    throw Error(ErrorCode::kUnsupported,
                "The master keeps no log for " + Bytes::ToStringBinary(name));
  }
  response.set_log_class_name(name.substr(0, name.size() - kRequest.size()) + "Response");
  response.set_log_message("");
}

void ClusterService::SetSplitOrMergeEnabled(const pb::SetSplitOrMergeEnabledRequest& request,
                                            pb::SetSplitOrMergeEnabledResponse& response) {
  net::WillWait();
  for (int i = 0; i < request.switch_types_size(); ++i) {
    response.add_prev_value(
        cluster_.admin.SetSwitch(SwitchOf(request.switch_types(i)), request.enabled()));
  }
}

void ClusterService::IsSplitOrMergeEnabled(const pb::IsSplitOrMergeEnabledRequest& request,
                                           pb::EnabledResponse& response) {
  response.set_enabled(cluster_.admin.IsOn(SwitchOf(request.switch_type())));
}

void ClusterService::Balance(const pb::BalanceRequest& request, pb::BalanceResponse& response) {
  response.set_balancer_ran(balancer_on_ || request.dry_run());
}

void ClusterService::SetBalancerRunning(const pb::SwitchRequest& request,
                                        pb::SetBalancerRunningResponse& response) {
  response.set_prev_balance_value(balancer_on_.exchange(request.on()));
}

void ClusterService::IsBalancerEnabled(const Empty& /*request*/, pb::EnabledResponse& response) {
  response.set_enabled(balancer_on_);
}

void ClusterService::SetNormalizerRunning(const pb::SwitchRequest& request,
                                          pb::SetNormalizerRunningResponse& response) {
  response.set_prev_normalizer_value(normalizer_on_.exchange(request.on()));
}

void ClusterService::IsNormalizerEnabled(const Empty& /*request*/, pb::EnabledResponse& response) {
  response.set_enabled(normalizer_on_);
}

void ClusterService::RunCatalogScan(const Empty& /*request*/,
                                    pb::RunCatalogScanResponse& response) {
  response.set_scan_result(0);
}

void ClusterService::EnableCatalogJanitor(const pb::EnableCatalogJanitorRequest& request,
                                          pb::PreviousValueResponse& response) {
  response.set_prev_value(janitor_on_.exchange(request.enable()));
}

void ClusterService::IsCatalogJanitorEnabled(const Empty& /*request*/,
                                             pb::ValueResponse& response) {
  response.set_value(janitor_on_);
}

}  // namespace hblite::server::rpc
