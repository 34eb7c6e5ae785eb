// server/rpc/failure.h: what a client, and the log, are told when a call or part of one fails.
#pragma once

#include <exception>

#include "server/net/session.h"
#include "wire/java_exception.h"

namespace hblite::server::rpc {

// Logs the failures that an operator should know of: a feature that we lack, a bad disk, a bug.
wire::JavaException Report(const std::exception& failure, const net::Log& log);

// As Report, for a call on a region. A region server knows nothing of tables: when one is disabled
// or dropped its regions are just not there, and the client asks hbase:meta why.
wire::JavaException ReportForRegion(const std::exception& failure, const net::Log& log);

}  // namespace hblite::server::rpc
