// server/http/api.h: what the HTTP port answers. docs/controls.md and docs/inspector.md are its
// contract.
#pragma once

#include <string>

#include "server/control_panel.h"
#include "server/endpoints.h"
#include "server/http/listener.h"

namespace hblite::server::http {

struct Backend {
  const Connection& store;
  Endpoints& endpoints;
  ControlPanel* controls;     // Null if they are off.
  std::string backup_folder;  // Empty if backups are off.
  // For a server whose other ports authenticate: then this one shows no data, and changes nothing.
  bool locked = false;
};

Listener::Handler NewApi(const Backend& backend);

}  // namespace hblite::server::http
