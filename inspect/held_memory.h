// inspect/held_memory.h: memory that only open scans keep alive.
#pragma once

#include "hblite/connection.h"

namespace hblite::inspect {

// Whether scans hold so many flushed memstores that the store is over its memory budget. Cheap.
bool ScansOverdrawMemory(const Connection& store);

}  // namespace hblite::inspect
