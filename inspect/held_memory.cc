#include "inspect/held_memory.h"

#include "api/backend.h"
#include "master/database.h"

namespace hblite::inspect {

// The cache has given way by then. If live memstores explain most of it, scans are not the cause.
bool ScansOverdrawMemory(const Connection& store) {
  const std::shared_ptr<master::Database> engine = api::Access::BackendOf(store).engine();
  if (!engine) return false;
  const region::Services& services = engine->services;
  const std::size_t used = services.pages.used_bytes();
  return used > services.options.memory_budget_bytes &&
         used > services.memstore_bytes + services.settings.memstore_bytes;
}

}  // namespace hblite::inspect
