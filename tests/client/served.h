// tests/client/served.h: a store behind a server on loopback, and the real HBase if there is one.
#pragma once

#include <fmt/core.h>

#include <cstdlib>
#include <string>

#include "hblite/client.h"
#include "server/control_panel.h"
#include "server/server.h"

namespace hblite::test {

struct Served {
  explicit Served(Attributes configuration = {}, std::shared_ptr<Clock> clock = nullptr)
      : store(
            Connection::OpenInMemory({.warn = [](std::string_view) {}, .clock = std::move(clock)})),
        server(store, {.controls = true, .configuration = std::move(configuration)}) {}

  [[nodiscard]] std::string url() const {
    return fmt::format("hbase+rpc://127.0.0.1:{}", server.rpc_port());
  }
  [[nodiscard]] std::string zookeeper_url() const {
    return fmt::format("hbase+zk://127.0.0.1:{}", server.zookeeper_port());
  }
  [[nodiscard]] server::control::Traffic& traffic() const { return server.controls()->traffic; }

  Connection store;
  server::Server server;
};

// `scripts/test cluster` sets it. Empty otherwise.
inline std::string ClusterUrl() {
  const char* url = std::getenv("HBLITE_TEST_URL");
  return url == nullptr ? "" : url;
}

// A name that no earlier test has used on the cluster.
inline std::string FreshName() {
  return fmt::format("t{}", std::chrono::system_clock::now().time_since_epoch().count());
}

inline std::string Key(int number) { return fmt::format("r{:07}", number); }

}  // namespace hblite::test
