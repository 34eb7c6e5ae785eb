#include "cli/serve/serve.h"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <memory>
#include <thread>

#include "cli/common/configuration.h"
#include "cli/common/store.h"
#include "cli/serve/heap.h"
#include "cli/serve/init_script.h"
#include "cli/serve/site_file.h"
#include "hblite/connection.h"
#include "inspect/words.h"
#include "io/stderr_log.h"
#include "model/attribute.h"
#include "server/net/network.h"
#include "server/security.h"
#include "server/server.h"

namespace hblite::cli {
namespace {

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

server::Server StartServer(const Connection& store, const server::ServerOptions& options) try {
  return {store, options};
} catch (const Error& error) {
  if (!std::string_view(error.what()).ends_with(std::strerror(EADDRINUSE))) throw;
  throw Error(error.code(), fmt::format("{}. Choose another with --zk-port, --rpc-port, "
                                        "--thrift-port or --http-port; 0 takes a free one",
                                        error.what()));
}

void SayReady(const server::Server& server) {
  // Unlike fmt::print, this does not throw if the reader has gone.
  std::printf("{\"zookeeper\":%d,\"rpc\":%d,\"thrift\":%d,\"http\":%d}\n", server.zookeeper_port(),
              server.rpc_port(), server.thrift_port(), server.http_port());
  std::fflush(stdout);
  if (isatty(STDERR_FILENO) == 0) return;
  const Attributes keys = server.ClientKeys();
  io::LogToStderr(
      fmt::format("Serving until Ctrl-C. Try `hblite shell hbase+rpc://{}`, or open http://{}:{}",
                  keys.at("hbase.masters"), keys.at("hbase.zookeeper.quorum"), server.http_port()));
}

}  // namespace

void CheckServe(const ServeOptions& options) { server::Server::Check(ServerOptionsOf(options)); }

int RunServe(const ServeOptions& options) {
  server::ServerOptions serving = ServerOptionsOf(options);
  server::Server::Check(serving);

  std::optional<InitScript> init;
  if (!options.init_script.empty()) {
    init.emplace(options.init_script, options.store.configuration, !options.folder.empty());
  }

  if (const std::string summary = SummaryOfFiles(); !summary.empty()) io::LogToStderr(summary);
  const std::jthread heap_keeper = KeepHeapSmall();
  Options storing = options.store;
  storing.warn = io::LogToStderr;
  storing.clock = server::NewServingClock();
  Connection store = options.folder.empty() ? Connection::OpenInMemory(storing)
                                            : OpenFolder(options.folder, storing);
  std::signal(SIGPIPE, SIG_IGN);
  if (init) {
    init->RunAtStart(store);
    serving.after_reset = [&] { init->RunAfterReset(store); };
  }
  {
    const auto termination = std::make_shared<net::TerminationSignal>();
    const server::Server server = StartServer(store, serving);
    const ServingNote note(options.folder, options.bind, server.rpc_port());
    if (server.thrift_port() == 0)
      io::LogToStderr("With Kerberos, Thrift is off and HTTP shows no data");
    if (!options.client_conf_folder.empty()) {
      WriteSiteFile(options.client_conf_folder, server.ClientKeys());
    }
    SayReady(server);
    if (options.exit_with_stdin) TerminateAtEndOfStdin(termination);
    termination->Wait();
  }
  const Metrics metrics = store.admin().GetMetrics();
  store.Close();
  if (!options.folder.empty()) {
    io::LogToStderr(fmt::format("Stopped cleanly after {} and {}",
                                inspect::Counted(metrics.log_records, "log record"),
                                inspect::Counted(metrics.log_syncs, "sync")));
  }
  return 0;
}

}  // namespace hblite::cli
