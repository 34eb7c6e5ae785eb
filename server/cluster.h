// server/cluster.h: the one-server cluster that clients are shown.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "hblite/admin.h"
#include "hblite/clock.h"
#include "hblite/connection.h"
#include "server/net/session.h"
#include "server/security.h"
#include "server/settings.h"
#include "wire/schema_codec.h"

namespace hblite::server {

namespace control {
class Traffic;
}  // namespace control

// Fixed before the first connection is accepted.
struct Cluster {
  const Connection& store;
  Admin admin;
  Settings settings;
  std::shared_ptr<Clock> clock;
  net::Log log;
  std::string id{};
  pb::ServerName server{};  // Master and region server alike, at the address that clients dial.
  std::optional<Security> security{};   // Set if clients must authenticate.
  control::Traffic* traffic = nullptr;  // Null unless controls are on.

  // What scanner leases go by. With controls on it is the test's clock, and may go back.
  std::function<std::chrono::milliseconds()> lease_time = [source = clock] {
    return std::chrono::duration_cast<std::chrono::milliseconds>(source->Monotonic());
  };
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
