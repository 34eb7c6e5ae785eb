// server/settings.h: the configuration keys that the server obeys. docs/server.md lists them.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>

#include "hblite/schema.h"
#include "server/net/network.h"

namespace hblite::server {

struct Settings {
  // Throws kDoNotRetry for a bad value.
  static Settings From(const Attributes& configuration);

  net::NetworkLimits network;
  std::size_t max_request_bytes = std::size_t{256} << 20;
  std::size_t max_result_bytes = std::size_t{100} << 20;
  std::chrono::milliseconds rpc_timeout = std::chrono::minutes(1);
  std::chrono::milliseconds scanner_lease = std::chrono::minutes(1);
  std::size_t max_scanners = 10'000;
  std::chrono::milliseconds nonce_period = std::chrono::minutes(30);
  std::size_t max_nonce_bytes = std::size_t{64} << 20;
  bool keeps_slow_log = false;
  std::size_t slow_log_calls = 256;
  std::int64_t slow_call_ms = 10'000;          // -1 for none.
  std::int64_t large_reply_bytes = 100 << 20;  // -1 for none.
  std::string znode_parent = "/hbase";
};

}  // namespace hblite::server
