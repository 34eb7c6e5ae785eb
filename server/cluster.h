// server/cluster.h: the one-server cluster that clients are shown.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "hblite/admin.h"
#include "hblite/clock.h"
#include "hblite/connection.h"
#include "server/net/session.h"
#include "server/settings.h"
#include "wire/schema_codec.h"

namespace hblite::server {

// Fixed before the first connection is accepted.
struct Cluster {
  const Connection& store;
  Admin admin;
  Settings settings;
  std::shared_ptr<Clock> clock;
  net::Log log;
  std::string id{};
  pb::ServerName server{};  // Master and region server alike, at the address that clients dial.
};

// Runs `visit`, which asks about a table that was just listed and may since have been dropped.
void UnlessDropped(const auto& visit) {
  try {
    visit();
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kTableNotFound && error.code() != ErrorCode::kNotServingRegion) {
      throw;
    }
  }
}

}  // namespace hblite::server
