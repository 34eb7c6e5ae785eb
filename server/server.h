// server/server.h: serves an open store to HBase's clients.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "hblite/clock.h"
#include "hblite/connection.h"

namespace hblite::server {

struct ServerOptions {
  std::string bind = "127.0.0.1";
  bool allow_unauthenticated = false;  // Needed to bind anything but loopback.
  std::string advertise{};             // HOST or HOST:PORT. Empty for what is bound.
  std::uint16_t zookeeper_port = 0;    // 0 takes a free port.
  std::uint16_t rpc_port = 0;
  std::uint16_t thrift_port = 0;
  Attributes configuration{};
  std::shared_ptr<Clock> clock = NewSystemClock();
  std::function<void(std::string_view)> log = [](std::string_view) {};
};

// The system's clock, for the Options of a store that is to be served. A write that sleeps on it
// until the next millisecond first hands the sockets to another thread.
std::shared_ptr<Clock> NewServingClock();

// Serves from its construction to its destruction. Nothing else may alter the store's tables.
class Server {
 public:
  // Throws what the constructor would for bad options, but opens nothing.
  static void Check(const ServerOptions& options);

  // `store` must outlive it. Throws Error for bad options or a port in use.
  Server(const Connection& store, const ServerOptions& options);
  ~Server();

  [[nodiscard]] std::uint16_t zookeeper_port() const { return zookeeper_port_; }
  [[nodiscard]] std::uint16_t rpc_port() const { return rpc_port_; }
  [[nodiscard]] std::uint16_t thrift_port() const { return thrift_port_; }

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
  std::uint16_t zookeeper_port_ = 0;
  std::uint16_t rpc_port_ = 0;
  std::uint16_t thrift_port_ = 0;
};

}  // namespace hblite::server
