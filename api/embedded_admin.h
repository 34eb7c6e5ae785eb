// api/embedded_admin.h: Admin's calls on the engine.
#pragma once

#include <memory>

#include "api/backend.h"

namespace hblite::api {

// `database` must outlive it.
std::unique_ptr<AdminBackend> NewEmbeddedAdmin(region::Database& database);

}  // namespace hblite::api
