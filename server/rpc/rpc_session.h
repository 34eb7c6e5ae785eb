// server/rpc/rpc_session.h: one connection that speaks HBase's RPC.
//
//   client: "HBas" | version | authentication        and then, each behind a u32 length:
//   both:   SASL tokens                              with Kerberos; see sasl/exchange.h
//   client: ConnectionHeader                         which names a service, and gets no reply
//   client: RequestHeader | request | cell block     any number, with each message behind a varint
//   server: ResponseHeader | response | cell block   in any order
#pragma once

#include <memory>

#include "server/cluster.h"
#include "server/rpc/call.h"

namespace hblite::server::rpc {

std::unique_ptr<net::Session> NewSession(const Cluster& cluster, const ServiceTable& services);

}  // namespace hblite::server::rpc
