// server/http/inspector.h: the inspector's page, and the calls that it makes.
#pragma once

#include <vector>

#include "hblite/connection.h"
#include "server/http/route.h"

namespace hblite::server::http {

// They are for one thread. Those that change anything are under /controls/, which the caller
// guards.
std::vector<Route> InspectorRoutes(const Connection& served, bool controls);

}  // namespace hblite::server::http
