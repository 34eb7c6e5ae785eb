#include "server/endpoints.h"

#include <fmt/core.h>

#include <optional>
#include <utility>

#include "model/attribute.h"
#include "server/control/traffic.h"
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

}  // namespace

void CheckAdvertised(const std::string& address) {
  try {
    ParseAdvertised(address);
  } catch (const Error& error) {
    throw Error(ErrorCode::kIllegalArgument, error.what());
  }
}

std::uint16_t ListenOrMove(std::uint16_t port, bool may_move, const net::Log& log,
                           const std::function<std::uint16_t(std::uint16_t)>& listen) {
  try {
    return listen(port);
  } catch (const Error& error) {
    if (!may_move) throw;
    const std::uint16_t free_port = listen(0);
    log(fmt::format("{}. Using port {} instead", error.what(), free_port));
    return free_port;
  }
}

struct Endpoints::Backends {
  Backends(const Cluster& cluster, const Attributes& configuration)
      : rpc(cluster), thrift(cluster, rpc.regions(), configuration) {}

  rpc::Services rpc;
  thrift::Gateway thrift;
};

Endpoints::Endpoints(Cluster& cluster, ServerOptions options)
    : cluster_(cluster),
      options_(std::move(options)),
      backends_(std::make_unique<Backends>(cluster, options_.configuration)),
      ports_{options_.zookeeper_port, options_.rpc_port, options_.thrift_port},
      zookeeper_(OpenZooKeeper()) {
  std::unique_ptr<net::Network> data = OpenData(options_.thrift_port_may_move);
  cluster.server.set_start_code(static_cast<std::uint64_t>(options_.clock->WallMillis()));
  Name(options_.advertise);
  if (cluster.security) cluster.security->Resolve(cluster.server.host_name());
  zookeeper_->Start([] {});
  Serve(std::move(data));
}

Endpoints::~Endpoints() { CloseData(); }

std::unique_ptr<net::Network> Endpoints::OpenZooKeeper() {
  auto network =
      std::make_unique<net::Network>(options_.bind, cluster_.settings.network, options_.log);
  ports_.zookeeper = network->Listen("ZooKeeper", ports_.zookeeper,
                                     [this] { return zookeeper::NewSession(cluster_); });
  return network;
}

std::unique_ptr<net::Network> Endpoints::OpenData(bool may_move) {
  auto network =
      std::make_unique<net::Network>(options_.bind, cluster_.settings.network, options_.log);
  ports_.rpc = network->Listen(
      "RPC", ports_.rpc, [this] { return rpc::NewSession(cluster_, backends_->rpc.methods()); });
  // The gateway has no authentication.
  if (cluster_.security) {
    ports_.thrift = 0;
    return network;
  }
  ports_.thrift = ListenOrMove(ports_.thrift, may_move, options_.log, [&](std::uint16_t port) {
    return network->Listen("Thrift", port, [this] { return backends_->thrift.NewSession(); });
  });
  return network;
}

// Only while no session runs.
void Endpoints::Name(const std::string& advertised) {
  const Address address = ParseAdvertised(advertised);
  cluster_.server.set_host_name(address.host.empty() ? zookeeper_->Host() : address.host);
  cluster_.server.set_port(address.port.value_or(ports_.rpc));
}

void Endpoints::Serve(std::unique_ptr<net::Network> data) {
  if (cluster_.traffic != nullptr) cluster_.traffic->SuspendDelays(false);
  data_ = std::move(data);
  data_->Start([this] {
    backends_->rpc.Expire();
    backends_->thrift.Expire();
  });
}

void Endpoints::CloseData() {
  if (cluster_.traffic != nullptr) cluster_.traffic->SuspendDelays(true);
  data_.reset();
  backends_->rpc.DropScanners();
  backends_->thrift.DropScanners();
}

void Endpoints::Stop() {
  const std::lock_guard lock(mutex_);
  CloseData();
}

void Endpoints::Start() {
  const std::lock_guard lock(mutex_);
  if (!data_) Serve(OpenData(/*may_move=*/false));
}

bool Endpoints::running() const {
  const std::lock_guard lock(mutex_);
  return data_ != nullptr;
}

void Endpoints::Advertise(const std::string& address) {
  CheckAdvertised(address);
  const std::lock_guard lock(mutex_);
  const bool was_running = data_ != nullptr;
  CloseData();
  zookeeper_.reset();
  zookeeper_ = OpenZooKeeper();
  Name(address);
  zookeeper_->Start([] {});
  if (was_running) Serve(OpenData(/*may_move=*/false));
}

std::string Endpoints::host() const {
  const std::lock_guard lock(mutex_);
  return cluster_.server.host_name();
}

Ports Endpoints::ports() const {
  const std::lock_guard lock(mutex_);
  return ports_;
}

void Endpoints::NoteFormerRegions() { backends_->rpc.former_regions().NoteAll(); }

}  // namespace hblite::server
