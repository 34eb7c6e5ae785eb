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

struct ControlPanel;

struct ServerOptions {
  std::string bind = "127.0.0.1";
  bool allow_unauthenticated = false;  // Needed to bind anything but loopback without Kerberos.
  std::string advertise{};             // HOST or HOST:PORT. Empty for what is bound.
  std::uint16_t zookeeper_port = 0;    // 0 takes a free port.
  std::uint16_t rpc_port = 0;
  std::uint16_t thrift_port = 0;
  std::uint16_t http_port = 0;
  bool thrift_port_may_move = false;  // To a free port, if it is taken.
  bool http_port_may_move = false;
  bool controls = false;
  std::string backup_folder{};  // Where backups go that are asked for over HTTP. Empty for none.
  Attributes configuration{};
  std::shared_ptr<Clock> clock = NewSystemClock();
  std::function<void(std::string_view)> log = [](std::string_view) {};
  std::function<void()> after_reset{};  // Fills the emptied store, if it is set.
};

// The system's clock, for the Options of a store that is to be served. A write that sleeps on it
// until the next millisecond first hands the sockets to another thread.
std::shared_ptr<Clock> NewServingClock();

// Serves from its construction to its destruction.
class Server {
 public:
  // Throws what the constructor would for bad options, but opens nothing.
  static void Check(const ServerOptions& options);

  // `store` must outlive it. Throws Error for bad options or a port in use.
  Server(const Connection& store, const ServerOptions& options);
  ~Server();

  [[nodiscard]] std::uint16_t zookeeper_port() const;
  [[nodiscard]] std::uint16_t rpc_port() const;
  [[nodiscard]] std::uint16_t thrift_port() const;  // 0 with Kerberos, which closes it.
  [[nodiscard]] std::uint16_t http_port() const;

  // With these in its configuration, any of HBase's clients finds the server.
  [[nodiscard]] Attributes ClientKeys() const;

  // Null unless the options turned them on.
  [[nodiscard]] ControlPanel* controls() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace hblite::server
