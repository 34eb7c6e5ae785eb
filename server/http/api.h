// server/http/api.h: what the HTTP port answers. docs/controls.md is its contract.
#pragma once

#include <string>

#include "server/control_panel.h"
#include "server/endpoints.h"
#include "server/http/listener.h"

namespace hblite::server::http {

struct Backend {
  Admin admin;
  Endpoints& endpoints;
  ControlPanel* controls;     // Null if they are off.
  std::string backup_folder;  // Empty if backups are off.
};

Listener::Handler NewApi(const Backend& backend);

}  // namespace hblite::server::http
