// server/rpc/multi_call.h: ClientService.Multi, whose actions succeed and fail separately.
#pragma once

#include "server/rpc/call.h"
#include "server/rpc/former_regions.h"
#include "server/rpc/nonces.h"
#include "wire/data_codec.h"

namespace hblite::server::rpc {

void ServeMulti(const Cluster& cluster, FormerRegions& regions, Nonces& nonces,
                const pb::MultiRequest& request, pb::MultiResponse& response, Call& call);

}  // namespace hblite::server::rpc
