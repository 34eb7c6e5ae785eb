// server/thrift/thrift_session.h: one connection to the Thrift port.
//
// Thrift has no handshake, and a client of the wrong transport would wait for ever. So the first
// bytes say which dialect the client speaks, and a refusal is written in that one.
#pragma once

#include <memory>

#include "server/net/session.h"
#include "server/thrift/call.h"
#include "server/thrift/settings.h"

namespace hblite::server {
struct Cluster;
}  // namespace hblite::server

namespace hblite::server::thrift {

// The arguments must outlive it.
std::unique_ptr<net::Session> NewSession(const Cluster& cluster, const GatewaySettings& settings,
                                         const Methods& methods);

}  // namespace hblite::server::thrift
