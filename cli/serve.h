// cli/serve.h: `hblite serve`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace hblite::cli {

struct ServeOptions {
  std::string folder;  // Empty for a store in memory.
  std::string bind = "127.0.0.1";
  bool allow_unauthenticated = false;  // Needed to bind anything but loopback.
  std::string advertise;               // HOST or HOST:PORT. Empty for what is bound.
  std::uint16_t zookeeper_port = 2181;
  std::uint16_t rpc_port = 16020;
  std::size_t memory_budget_bytes = std::size_t{256} << 20;
  std::vector<std::string> definitions;  // Each is key=value.
};

// Prints the ready line and serves until SIGTERM or SIGINT. Returns the exit status, or throws
// Error if it cannot start.
int RunServe(const ServeOptions& options);

}  // namespace hblite::cli
