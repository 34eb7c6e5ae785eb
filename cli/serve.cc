#include "cli/serve.h"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <memory>
#include <thread>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "cli/config.h"
#include "cli/shell.h"
#include "cli/store.h"
#include "hblite/connection.h"
#include "io/stderr_log.h"
#include "model/attribute.h"
#include "server/net/network.h"
#include "server/security.h"
#include "server/server.h"

namespace hblite::cli {
namespace {

// Any thread may fill a memstore or the cache. With a heap for each, what one has freed would be of
// no use to the next, and the process would outgrow its budget by half.
void ShareOneHeap() {
#ifdef __GLIBC__
  mallopt(M_ARENA_MAX, 1);
#endif
}

// Whoever asks for a free RPC port runs servers side by side, and wants no fixed port taken.
server::ServerOptions ServerOptionsOf(const ServeOptions& options) {
  const Attributes& keys = options.store.configuration;
  const auto port = [&](const char* key, std::uint16_t otherwise) -> std::uint16_t {
    return keys.contains(key) ? ParseInteger(key, keys.at(key), 0, 65535) : otherwise;
  };
  constexpr std::uint16_t kHttpPort = 16010;
  const std::uint16_t rpc_port = options.rpc_port.value_or(port("hbase.regionserver.port", 16020));
  const std::uint16_t thrift_port = port("hbase.regionserver.thrift.port", 9090);
  const bool fixed = rpc_port != 0;
  return {.bind = options.bind,
          .allow_unauthenticated = options.allow_unauthenticated,
          .advertise = options.advertise,
          .zookeeper_port =
              options.zookeeper_port.value_or(port("hbase.zookeeper.property.clientPort", 2181)),
          .rpc_port = rpc_port,
          .thrift_port = options.thrift_port.value_or(fixed ? thrift_port : 0),
          .http_port = options.http_port.value_or(fixed ? kHttpPort : 0),
          .thrift_port_may_move = !options.thrift_port,
          .http_port_may_move = !options.http_port,
          .controls =
              options.controls.value_or(options.folder.empty() && !server::Security::From(keys)),
          .backup_folder = options.backup_folder,
          .configuration = keys,
          .log = io::LogToStderr};
}

// However the holder of a pipe's other end dies, the kernel closes it. The signal goes only while
// `handler` lives: one that came while the store was closing would end the process there.
void TerminateAtEndOfStdin(const std::weak_ptr<net::TerminationSignal>& handler) {
  std::thread([handler] {
    std::array<char, 256> ignored{};
    for (ssize_t bytes = 1; bytes > 0 || (bytes < 0 && errno == EINTR);) {
      bytes = read(STDIN_FILENO, ignored.data(), ignored.size());
    }
    if (const auto alive = handler.lock()) raise(SIGTERM);
  }).detach();
}

}  // namespace

void CheckServe(const ServeOptions& options) { server::Server::Check(ServerOptionsOf(options)); }

int RunServe(const ServeOptions& options) {
  const server::ServerOptions serving = ServerOptionsOf(options);
  server::Server::Check(serving);

  std::optional<InitScript> init;
  if (!options.init_script.empty()) init.emplace(options.init_script);

  if (const std::string summary = SummaryOfFiles(); !summary.empty()) io::LogToStderr(summary);
  ShareOneHeap();
  Options storing = options.store;
  storing.warn = io::LogToStderr;
  storing.clock = server::NewServingClock();
  Connection store = options.folder.empty() ? Connection::OpenInMemory(storing)
                                            : OpenFolder(options.folder, storing);
  std::signal(SIGPIPE, SIG_IGN);
  if (init) init->Run(store, storing.configuration);
  {
    const auto termination = std::make_shared<net::TerminationSignal>();
    const server::Server server(store, serving);
    const ServingNote note(options.folder, options.bind, server.rpc_port());
    if (server.thrift_port() == 0)
      io::LogToStderr("With Kerberos, Thrift is off and HTTP shows no data");
    if (!options.client_conf_folder.empty()) {
      WriteSiteFile(options.client_conf_folder, server.ClientKeys());
    }
    // Unlike fmt::print, this does not throw if the reader has gone.
    std::printf("{\"zookeeper\":%d,\"rpc\":%d,\"thrift\":%d,\"http\":%d}\n",
                server.zookeeper_port(), server.rpc_port(), server.thrift_port(),
                server.http_port());
    std::fflush(stdout);
    if (options.exit_with_stdin) TerminateAtEndOfStdin(termination);
    termination->Wait();
  }
  const Metrics metrics = store.admin().GetMetrics();
  store.Close();
  if (!options.folder.empty()) {
    io::LogToStderr(fmt::format("Stopped cleanly after {} log records and {} syncs",
                                metrics.log_records, metrics.log_syncs));
  }
  return 0;
}

}  // namespace hblite::cli
