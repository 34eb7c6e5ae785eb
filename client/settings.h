// client/settings.h: what a URL and HBase's configuration keys ask of the client.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "hblite/options.h"
#include "sasl/exchange.h"

namespace hblite::client {

struct Address {
  std::string host;
  std::uint16_t port = 0;

  // From HOST, HOST:PORT or [IPV6]:PORT. Throws kIllegalArgument.
  static Address Parse(std::string_view text, std::uint16_t default_port);
  static Address Of(std::string_view host, std::uint32_t port);

  [[nodiscard]] std::string ToString() const;
  bool operator==(const Address&) const = default;
  bool operator<(const Address& other) const {
    return port != other.port ? port < other.port : host < other.host;
  }
};

struct Settings {
  // Throws kIllegalArgument for a bad URL or value, and kUnsupported for an option of the engine.
  Settings(std::string_view url, const Options& options);

  std::vector<Address> hosts;
  bool zookeeper = false;
  std::string znode_parent;

  std::chrono::milliseconds rpc_timeout{};
  std::chrono::milliseconds operation_timeout{};
  std::chrono::milliseconds connect_timeout{};
  std::chrono::milliseconds pause{};
  std::int64_t retries = 0;

  std::size_t scan_bytes = 0;
  std::size_t max_cell_bytes = 0;  // 0 for no limit.
  std::size_t max_row_bytes = 0;
  std::size_t max_reply_bytes = 0;

  std::string user;  // For simple authentication.
  bool kerberos = false;
  bool may_fall_back = false;
  sasl::Identity identity;
  sasl::Protections protections;
  std::vector<std::string> master_principals;
  std::vector<std::string> region_server_principals;

  std::function<void(std::string_view)> warn;
  std::function<bool()> interrupted;  // May be empty.
};

}  // namespace hblite::client
