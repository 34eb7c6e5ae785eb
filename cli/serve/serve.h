// cli/serve/serve.h: `hblite serve`.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "hblite/options.h"

namespace hblite::cli {

struct ServeOptions {
  std::string folder;  // Empty for a store in memory.
  std::string bind = "127.0.0.1";
  bool allow_unauthenticated = false;           // Needed to bind anything but loopback.
  std::string advertise;                        // HOST or HOST:PORT. Empty for what is bound.
  std::optional<std::uint16_t> zookeeper_port;  // If not given, HBase's keys decide.
  std::optional<std::uint16_t> rpc_port;
  std::optional<std::uint16_t> thrift_port;  // If not given, these two give way when taken.
  std::optional<std::uint16_t> http_port;
  std::optional<bool> controls;  // If not given, on for a store in memory without Kerberos.
  std::string backup_folder;
  std::string init_script;         // Of shell commands, to run before any client is let in.
  std::string client_conf_folder;  // Where to write an hbase-site.xml for clients, if anywhere.
  bool exit_with_stdin = false;
  Options store;  // Its configuration also holds the server's keys.
};

// Throws what RunServe would for bad options, but opens nothing.
void CheckServe(const ServeOptions& options);

// Prints the ready line and serves until SIGTERM or SIGINT. Returns the exit status, or throws
// Error if it cannot start.
int RunServe(const ServeOptions& options);

}  // namespace hblite::cli
