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
  void SetBalancerRunning(const pb::SetBalancerRunningRequest& request,
                          pb::SetBalancerRunningResponse& response);
  void IsBalancerEnabled(const Empty& request, pb::IsBalancerEnabledResponse& response);

  void AddLiveServer(pb::ClusterStatus& status);
  void AddRegionCounts(pb::ClusterStatus& status) const;

  const Cluster& cluster_;
  Regions& regions_;
  std::atomic<bool> balancer_on_ = true;  // With one server it has nothing to move either way.
};

}  // namespace hblite::server::rpc
