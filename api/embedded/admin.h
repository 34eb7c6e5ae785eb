// api/embedded/admin.h: Admin's calls on the engine.
#pragma once

#include <memory>

#include "api/backend.h"

namespace hblite::api {

// `database` must outlive it.
std::unique_ptr<AdminBackend> NewEmbeddedAdmin(master::Database& database);

}  // namespace hblite::api
