// server/rpc/slow_log.h: the latest reads and writes that were slow or had a large reply, for
// Admin.getLogEntries. As in HBase it is off unless a key turns it on, and then costs nothing.
#pragma once

#include <deque>
#include <mutex>
#include <string>

#include "server/cluster.h"
#include "server/rpc/call.h"
#include "wire/proto/admin.pb.h"

namespace hblite::server::rpc {

// Thread-safe.
class SlowLog {
 public:
  // Times the methods that `watched` has by now.
  SlowLog(const Cluster& cluster, Service& watched, Service& admin);

 private:
  void GetEntries(const pb::LogEntry& request, pb::LogEntry& response);
  void Clear(const pb::EmptyMsg& request, pb::ClearSlowLogResponses& response);

  net::Reply Time(const std::string& name, const Service::Method& method, Call& call);

  const Cluster& cluster_;

  std::mutex mutex_;
  std::deque<pb::SlowLogPayload> calls_;  // Newest first.
};

}  // namespace hblite::server::rpc
