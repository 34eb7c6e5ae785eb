#include "server/server.h"

#include <fmt/core.h>

#include <optional>
#include <random>

#include "model/attribute.h"
#include "server/cluster.h"
#include "server/net/dispatcher.h"
#include "server/net/network.h"
#include "server/rpc/rpc_session.h"
#include "server/rpc/services.h"
#include "server/thrift/gateway.h"
#include "server/zookeeper/zookeeper_session.h"

namespace hblite::server {
namespace {

struct Address {
  std::string host;
  std::optional<std::uint16_t> port{};
};

// HOST or HOST:PORT, with an IPv6 host in brackets.
Address ParseAdvertised(const std::string& text) {
  const std::size_t colon = text.rfind(':');
  const bool has_port = colon != std::string::npos && !text.ends_with(']');
  Address address{text.substr(0, has_port ? colon : text.size())};
  if (has_port) {
    address.port = ParseInteger("The advertised port", text.substr(colon + 1), 1, 65535);
  }
  if (address.host.starts_with('[') && address.host.ends_with(']')) {
    address.host = address.host.substr(1, address.host.size() - 2);
  } else if (address.host.find_first_of(":,/ ") != std::string::npos) {
    throw Error(ErrorCode::kIllegalArgument,
                fmt::format("Cannot advertise '{}': expected HOST or HOST:PORT", text));
  }
  return address;
}

std::string NewClusterId() {
  std::random_device random;
  return fmt::format("{:08x}-{:04x}-4{:03x}-8{:03x}-{:04x}{:08x}", random(), random() & 0xFFFF,
                     random() & 0xFFF, random() & 0xFFF, random() & 0xFFFF, random());
}

class ServingClock final : public Clock {
 public:
  std::int64_t WallMillis() override { return system_->WallMillis(); }
  std::chrono::nanoseconds Monotonic() override { return system_->Monotonic(); }
  void Sleep(std::chrono::nanoseconds duration) override {
    net::WillWait();
    system_->Sleep(duration);
  }

 private:
  std::shared_ptr<Clock> system_ = NewSystemClock();
};

}  // namespace

std::shared_ptr<Clock> NewServingClock() { return std::make_shared<ServingClock>(); }

struct Server::Parts {
  Parts(const Connection& store, const ServerOptions& options)
      : cluster{store,         store.admin(), Settings::From(options.configuration),
                options.clock, options.log,   NewClusterId()},
        services(cluster),
        gateway(cluster, services.regions(), options.configuration),
        network(options.bind, cluster.settings.network, options.log) {}

  Cluster cluster;
  rpc::Services services;
  thrift::Gateway gateway;
  net::Network network;  // Last, so that it stops first.
};

void Server::Check(const ServerOptions& options) {
  Settings::From(options.configuration);
  thrift::Gateway::Check(options.configuration);
  ParseAdvertised(options.advertise);
  if (!net::IsLoopback(options.bind) && !options.allow_unauthenticated) {
    throw Error(ErrorCode::kIllegalArgument,
                fmt::format("Binding {} would let anyone who can reach it read, change and drop "
                            "every table. Pass --allow-unauthenticated to accept that",
                            options.bind));
  }
}

Server::Server(const Connection& store, const ServerOptions& options) {
  Check(options);
  parts_ = std::make_unique<Parts>(store, options);
  Parts& parts = *parts_;
  zookeeper_port_ = parts.network.Listen("ZooKeeper", options.zookeeper_port,
                                         [&parts] { return zookeeper::NewSession(parts.cluster); });
  rpc_port_ = parts.network.Listen("RPC", options.rpc_port, [&parts] {
    return rpc::NewSession(parts.cluster, parts.services.methods());
  });
  thrift_port_ = parts.network.Listen("Thrift", options.thrift_port,
                                      [&parts] { return parts.gateway.NewSession(); });

  const Address advertised = ParseAdvertised(options.advertise);
  pb::ServerName& name = parts.cluster.server;
  name.set_host_name(advertised.host.empty() ? parts.network.Host() : advertised.host);
  name.set_port(advertised.port.value_or(rpc_port_));
  name.set_start_code(static_cast<std::uint64_t>(options.clock->WallMillis()));
  parts.network.Start([&parts] {
    parts.services.Expire();
    parts.gateway.Expire();
  });
}

Server::~Server() = default;

}  // namespace hblite::server
