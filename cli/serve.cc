#include "cli/serve.h"

#include <fmt/core.h>

#include <csignal>
#include <cstdio>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "hblite/connection.h"
#include "server/net/network.h"
#include "server/server.h"

namespace hblite::cli {
namespace {

// One write, so that the lines of two threads do not mix. A closed stderr is no reason to stop.
void Log(std::string_view line) { std::fputs(fmt::format("hblite: {}\n", line).c_str(), stderr); }

// Any thread may fill a memstore or the cache. With a heap for each, what one has freed would be of
// no use to the next, and the process would outgrow its budget by half.
void ShareOneHeap() {
#ifdef __GLIBC__
  mallopt(M_ARENA_MAX, 1);
#endif
}

}  // namespace

int RunServe(const ServeOptions& options) {
  const server::ServerOptions serving{.bind = options.bind,
                                      .allow_unauthenticated = options.allow_unauthenticated,
                                      .advertise = options.advertise,
                                      .zookeeper_port = options.zookeeper_port,
                                      .rpc_port = options.rpc_port,
                                      .thrift_port = options.thrift_port,
                                      .configuration = options.store.configuration,
                                      .log = Log};
  server::Server::Check(serving);

  ShareOneHeap();
  Options storing = options.store;
  storing.warn = Log;
  storing.clock = server::NewServingClock();
  Connection store = options.folder.empty() ? Connection::OpenInMemory(storing)
                                            : Connection::Open(options.folder, storing);
  {
    std::signal(SIGPIPE, SIG_IGN);
    net::TerminationSignal termination;
    const server::Server server(store, serving);
    fmt::print("{{\"zookeeper\":{},\"rpc\":{},\"thrift\":{}}}\n", server.zookeeper_port(),
               server.rpc_port(), server.thrift_port());
    std::fflush(stdout);
    termination.Wait();
  }
  const Metrics metrics = store.admin().GetMetrics();
  store.Close();
  if (!options.folder.empty()) {
    Log(fmt::format("Stopped cleanly after {} log records and {} syncs", metrics.log_records,
                    metrics.log_syncs));
  }
  return 0;
}

}  // namespace hblite::cli
