#include "server/server.h"

#include <fmt/core.h>

#include <optional>
#include <random>

#include "server/cluster.h"
#include "server/control_panel.h"
#include "server/http/api.h"
#include "server/net/dispatcher.h"
#include "server/thrift/gateway.h"

namespace hblite::server {
namespace {

std::string NewClusterId() {
  std::random_device random;
  return fmt::format("{:08x}-{:04x}-4{:03x}-8{:03x}-{:04x}{:08x}", random(), random() & 0xFFFF,
                     random() & 0xFFF, random() & 0xFFF, random() & 0xFFFF, random());
}

// Only the RPC port authenticates.
void CheckNoWayAround(const ServerOptions& options) {
  const auto refuse = [](std::string_view flag) {
    throw Error(ErrorCode::kIllegalArgument,
                fmt::format("{} cannot go with Kerberos: that port has no authentication", flag));
  };
  if (options.controls) refuse("--controls");
  if (!options.backup_folder.empty()) refuse("--backup-dir");
  if (options.thrift_port != 0 && !options.thrift_port_may_move) refuse("--thrift-port");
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
                options.clock, options.log,   NewClusterId()} {
    cluster.security = Security::From(options.configuration);
    if (options.controls) {
      controls.emplace(store);
      cluster.traffic = &traffic;
      cluster.lease_time = [this] { return std::chrono::milliseconds(controls->clock().now_ms); };
    }
    endpoints.emplace(cluster, options);
    if (controls) panel.emplace(ControlPanel{*controls, traffic, *endpoints, options.after_reset});
    const http::Listener::Handler api =
        http::NewApi({store, *endpoints, panel ? &*panel : nullptr, options.backup_folder,
                      /*locked=*/cluster.security.has_value()});
    ListenOrMove(options.http_port, options.http_port_may_move, options.log,
                 [&](std::uint16_t port) { return http.emplace(options.bind, port, api).port(); });
  }

  // Each may use those above it, and stops before them.
  std::optional<Controls> controls;
  control::Traffic traffic;
  Cluster cluster;
  std::optional<Endpoints> endpoints;
  std::optional<ControlPanel> panel;
  std::optional<http::Listener> http;
};

void Server::Check(const ServerOptions& options) {
  Settings::From(options.configuration);
  thrift::Gateway::Check(options.configuration);
  CheckAdvertised(options.advertise);
  const bool is_loopback = net::IsLoopback(options.bind);
  if (Security::From(options.configuration)) return CheckNoWayAround(options);
  if (!is_loopback && !options.allow_unauthenticated) {
    throw Error(ErrorCode::kIllegalArgument,
                fmt::format("Binding {} would let anyone who can reach it read, change and drop "
                            "every table. Pass --allow-unauthenticated to accept that, or --keytab",
                            options.bind));
  }
}

Server::Server(const Connection& store, const ServerOptions& options) {
  Check(options);
  parts_ = std::make_unique<Parts>(store, options);
}

Server::~Server() = default;

std::uint16_t Server::zookeeper_port() const { return parts_->endpoints->ports().zookeeper; }
std::uint16_t Server::rpc_port() const { return parts_->endpoints->ports().rpc; }
std::uint16_t Server::thrift_port() const { return parts_->endpoints->ports().thrift; }
std::uint16_t Server::http_port() const { return parts_->http->port(); }

Attributes Server::ClientKeys() const {
  const Cluster& cluster = parts_->cluster;
  std::string host = parts_->endpoints->host();
  if (host.find(':') != std::string::npos) host = "[" + host + "]";
  const std::string rpc = fmt::format("{}:{}", host, cluster.server.port());
  Attributes keys{{"hbase.zookeeper.quorum", host},
                  {"hbase.zookeeper.property.clientPort", std::to_string(zookeeper_port())},
                  {"zookeeper.znode.parent", cluster.settings.znode_parent},
                  {"hbase.client.bootstrap.servers", rpc},
                  {"hbase.masters", rpc}};
  if (const auto& security = cluster.security) {
    keys.insert({{"hadoop.security.authentication", "kerberos"},
                 {"hbase.security.authentication", "kerberos"},
                 {"hbase.regionserver.kerberos.principal", security->region_server.principal},
                 {"hbase.master.kerberos.principal", security->master.principal},
                 {"hbase.rpc.protection", sasl::ToString(security->protections)}});
  }
  return keys;
}

ControlPanel* Server::controls() const { return parts_->panel ? &*parts_->panel : nullptr; }

}  // namespace hblite::server
