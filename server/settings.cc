#include "server/settings.h"

#include <limits>

#include "hblite/error.h"
#include "model/attribute.h"

namespace hblite::server {

Settings Settings::From(const Attributes& configuration) {
  constexpr std::int64_t kMaxInt = std::numeric_limits<int>::max();
  constexpr std::int64_t kMaxLong = std::numeric_limits<std::int64_t>::max();
  const auto read = [&]<typename Field>(std::string_view key, Field& field, std::int64_t max,
                                        std::int64_t min = 1) {
    if (const auto found = configuration.find(key); found != configuration.end()) {
      field = static_cast<Field>(ParseInteger(key, found->second, min, max));
    }
  };

  Settings settings;
  read("hbase.ipc.max.request.size", settings.max_request_bytes, kMaxInt);
  read("hbase.ipc.server.max.callqueue.size", settings.network.request_bytes, kMaxLong);
  read("hbase.server.scanner.max.result.size", settings.max_result_bytes, kMaxLong);
  read("hbase.rpc.timeout", settings.rpc_timeout, kMaxInt, 0);
  if (settings.rpc_timeout.count() == 0) {  // As in HBase, no limit.
    settings.rpc_timeout = std::chrono::milliseconds(kMaxInt);
  }
  read("hbase.client.scanner.timeout.period", settings.scanner_lease, kMaxInt);
  read("hbase.server.hashNonce.gracePeriod", settings.nonce_period, kMaxInt);
  read("hblite.server.max.connections", settings.network.connections, kMaxInt);
  read("hblite.server.max.unsent.size", settings.network.unsent_bytes, kMaxLong);
  read("hblite.server.max.unsent.total", settings.network.unsent_total_bytes, kMaxLong);
  read("hblite.server.stall.timeout", settings.network.stall, kMaxInt);
  read("hblite.server.max.scanners", settings.max_scanners, kMaxInt);
  read("hblite.server.max.nonce.size", settings.max_nonce_bytes, kMaxLong);
  read("hbase.regionserver.slowlog.ringbuffer.size", settings.slow_log_calls, 1 << 20);
  read("hbase.ipc.warn.response.time", settings.slow_call_ms, kMaxInt, -1);
  read("hbase.ipc.warn.response.size", settings.large_reply_bytes, kMaxInt, -1);
  if (const auto found = configuration.find("hbase.regionserver.slowlog.buffer.enabled");
      found != configuration.end()) {
    settings.keeps_slow_log = ParseBoolean(found->first, found->second);
  }

  if (const auto found = configuration.find("zookeeper.znode.parent");
      found != configuration.end()) {
    settings.znode_parent = found->second;
    if (!settings.znode_parent.starts_with('/') || settings.znode_parent.ends_with('/')) {
      throw Error(
          ErrorCode::kDoNotRetry,
          "zookeeper.znode.parent must be a path such as /hbase, not '" + found->second + "'");
    }
  }
  return settings;
}

}  // namespace hblite::server
