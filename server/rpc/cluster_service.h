// server/rpc/cluster_service.h: the cluster's shape and state, from ClientMetaService and the
// master.
#pragma once

#include <atomic>

#include "server/rpc/call.h"
#include "server/rpc/regions.h"
#include "wire/proto/master.pb.h"
#include "wire/proto/registry.pb.h"

namespace hblite::server::rpc {

// Thread-safe.
class ClusterService {
 public:
  ClusterService(const Cluster& cluster, Regions& regions, Service& registry, Service& master);

 private:
  using Empty = pb::EmptyMsg;

  void GetClusterId(const Empty& request, pb::GetClusterIdResponse& response);
  void GetActiveMaster(const Empty& request, pb::GetActiveMasterResponse& response);
  void GetMasters(const Empty& request, pb::GetMastersResponse& response);
  void GetMetaRegionLocations(const Empty& request, pb::GetMetaRegionLocationsResponse& response);
  void GetBootstrapNodes(const Empty& request, pb::GetBootstrapNodesResponse& response);

  void IsMasterRunning(const Empty& request, pb::IsMasterRunningResponse& response);
  void GetClusterStatus(const pb::GetClusterStatusRequest& request,
                        pb::GetClusterStatusResponse& response);
  void GetSecurityCapabilities(const Empty& request, pb::SecurityCapabilitiesResponse& response);
  void GetLastMajorCompaction(const pb::GetTableStateRequest& request,
                              pb::MajorCompactionTimestampResponse& response);
  void GetLastMajorCompactionOfRegion(const pb::MajorCompactionTimestampForRegionRequest& request,
                                      pb::MajorCompactionTimestampResponse& response);
  void ListDecommissionedServers(const Empty& request, Empty& response);
  void GetBalancerLog(const pb::LogEntry& request, pb::LogEntry& response);

  void SetSplitOrMergeEnabled(const pb::SetSplitOrMergeEnabledRequest& request,
                              pb::SetSplitOrMergeEnabledResponse& response);
  void IsSplitOrMergeEnabled(const pb::IsSplitOrMergeEnabledRequest& request,
                             pb::EnabledResponse& response);
  void Balance(const pb::BalanceRequest& request, pb::BalanceResponse& response);
  void SetBalancerRunning(const pb::SwitchRequest& request,
                          pb::SetBalancerRunningResponse& response);
  void IsBalancerEnabled(const Empty& request, pb::EnabledResponse& response);
  void SetNormalizerRunning(const pb::SwitchRequest& request,
                            pb::SetNormalizerRunningResponse& response);
  void IsNormalizerEnabled(const Empty& request, pb::EnabledResponse& response);
  void RunCatalogScan(const Empty& request, pb::RunCatalogScanResponse& response);
  void EnableCatalogJanitor(const pb::EnableCatalogJanitorRequest& request,
                            pb::PreviousValueResponse& response);
  void IsCatalogJanitorEnabled(const Empty& request, pb::ValueResponse& response);

  void AddLiveServer(pb::ClusterStatus& status);
  void AddRegionCounts(pb::ClusterStatus& status) const;

  const Cluster& cluster_;
  Regions& regions_;

  // These read back as they were set, and that is all. With one server the balancer has nothing to
  // move, a split leaves the janitor no parent to collect, and there is no normalizer.
  std::atomic<bool> balancer_on_ = true;
  std::atomic<bool> janitor_on_ = true;
  std::atomic<bool> normalizer_on_ = true;
};

}  // namespace hblite::server::rpc
