// server/rpc/row_service.h: the calls of ClientService that name their rows: all but Scan.
#pragma once

#include "server/control/request.h"
#include "server/rpc/call.h"
#include "server/rpc/former_regions.h"
#include "server/rpc/nonces.h"
#include "wire/data_codec.h"

namespace hblite::server::rpc {

// Thread-safe.
class RowService {
 public:
  RowService(const Cluster& cluster, FormerRegions& regions, Nonces& nonces, Service& service);

 private:
  void Get(const pb::GetRequest& request, pb::GetResponse& response, Call& call);
  void Mutate(const pb::MutateRequest& request, pb::MutateResponse& response, Call& call);
  void Multi(const pb::MultiRequest& request, pb::MultiResponse& response, Call& call);
  void ExecService(const pb::CoprocessorServiceRequest& request,
                   pb::CoprocessorServiceResponse& response, Call& call);

  std::shared_ptr<const Region> Enter(const pb::RegionSpecifier& region, control::Method method,
                                      std::string_view row, Call& call);

  const Cluster& cluster_;
  FormerRegions& regions_;
  Nonces& nonces_;
};

}  // namespace hblite::server::rpc
