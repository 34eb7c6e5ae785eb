// server/rpc/admin_service.h: AdminService, which reports on regions, flushes and compacts them.
#pragma once

#include <future>
#include <list>
#include <mutex>
#include <string>

#include "server/rpc/call.h"
#include "server/rpc/regions.h"
#include "wire/proto/admin.pb.h"

namespace hblite::server::rpc {

// The load of each region being served: of `table`, or if that is empty of all.
void AddRegionLoads(const Cluster& cluster, Regions& regions, const std::string& table,
                    google::protobuf::RepeatedPtrField<pb::RegionLoad>& loads);

// Thread-safe. Its destruction waits for the compactions that it began.
class AdminService {
 public:
  AdminService(const Cluster& cluster, Regions& regions, Service& service);

  // Logs how the compactions that outlasted their calls have failed, if they have.
  void CollectCompactions();

 private:
  void GetRegionInfo(const pb::GetRegionInfoRequest& request, pb::GetRegionInfoResponse& response);
  void GetOnlineRegion(const pb::EmptyMsg& request, pb::GetOnlineRegionResponse& response);
  void GetRegionLoad(const pb::GetRegionLoadRequest& request, pb::GetRegionLoadResponse& response);
  void GetStoreFile(const pb::GetStoreFileRequest& request, pb::GetStoreFileResponse& response);
  void FlushRegion(const pb::FlushRegionRequest& request, pb::FlushRegionResponse& response);
  void CompactRegion(const pb::CompactRegionRequest& request, pb::EmptyMsg& response, Call& call);
  void CompactionSwitch(const pb::CompactionSwitchRequest& request,
                        pb::CompactionSwitchResponse& response);

  const Cluster& cluster_;
  Regions& regions_;

  std::mutex mutex_;
  std::list<std::future<void>> compactions_;  // Those that outlasted their calls.
};

}  // namespace hblite::server::rpc
