// server/rpc/interceptor.h: shows RPC calls to the controls, and acts out their faults.
//
// Without controls each function here returns at once.
#pragma once

#include <string_view>
#include <vector>

#include "server/cluster.h"
#include "server/control/traffic.h"
#include "server/rpc/call.h"
#include "wire/data_codec.h"

namespace hblite::server::rpc {

// The table that a region's name begins with.
std::string_view TableIn(std::string_view region_name);

// Logs the call, whose protocol and name it fills in. It may sleep, throw the fault's exception, or
// mark the call as one that gets no reply.
void Intercept(const Cluster& cluster, Call& call, control::Request request);

// The same for a Multi, where a fault fails groups or actions and not the call.
class BatchInterceptor {
 public:
  BatchInterceptor(const Cluster& cluster, Call& call, const pb::MultiRequest& request);

  // Each throws the exception that is due, if one is.
  void CheckGroup(int group) const;
  void CheckAction(int group, int action) const;

 private:
  struct Group {
    std::size_t admission;
    std::size_t first_action;
  };

  const Cluster& cluster_;
  std::vector<control::Admission> admissions_;  // One for each table.
  std::vector<Group> groups_;
};

}  // namespace hblite::server::rpc
