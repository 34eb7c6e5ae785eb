// server/endpoints.h: the ports that HBase's clients dial, and the services behind them.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "server/net/network.h"
#include "server/server.h"

namespace hblite::server {

struct Cluster;

struct Ports {
  std::uint16_t zookeeper = 0;
  std::uint16_t rpc = 0;
  std::uint16_t thrift = 0;
};

// Throws kIllegalArgument unless it is HOST or HOST:PORT, with an IPv6 host in brackets.
void CheckAdvertised(const std::string& address);

// Returns what `listen` does for `port`; or, if that is taken and `may_move`, for port 0.
std::uint16_t ListenOrMove(std::uint16_t port, bool may_move, const net::Log& log,
                           const std::function<std::uint16_t(std::uint16_t)>& listen);

// Thread-safe. Serves from its construction.
class Endpoints {
 public:
  // Names the cluster's server. Throws kIo for a port in use.
  Endpoints(Cluster& cluster, ServerOptions options);
  ~Endpoints();

  // As when a region server goes down and comes back: ZooKeeper stays up, and so do the nonces,
  // which HBase would read from its log. Both are repeatable.
  void Stop();
  void Start();
  [[nodiscard]] bool running() const;

  // Closes every connection, so that clients ask the way again.
  void Advertise(const std::string& address);
  [[nodiscard]] std::string host() const;

  // Before the regions of all tables are replaced.
  void NoteFormerRegions();

  [[nodiscard]] Ports ports() const;

 private:
  struct Backends;

  std::unique_ptr<net::Network> OpenZooKeeper();
  std::unique_ptr<net::Network> OpenData(bool may_move);
  void Name(const std::string& advertised);
  void Serve(std::unique_ptr<net::Network> data);
  void CloseData();

  Cluster& cluster_;
  const ServerOptions options_;
  const std::unique_ptr<Backends> backends_;

  mutable std::mutex mutex_;  // Guards the rest, and changes to the server's name.
  Ports ports_;
  std::unique_ptr<net::Network> zookeeper_;
  std::unique_ptr<net::Network> data_;  // RPC and Thrift. Null while stopped.
};

}  // namespace hblite::server
