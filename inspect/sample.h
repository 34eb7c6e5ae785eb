// inspect/sample.h: made-up rows, for watching the engine at work.
#pragma once

#include <cstdint>
#include <string>

#include "hblite/connection.h"

namespace hblite::inspect {

enum class SampleKind {
  kScattered,   // New users, by name.
  kSequential,  // New events, by time.
  kChanges,     // Of the first users, a third move and a third are deleted.
  kUnlogged,    // New users, with SKIP_WAL.
};

struct SampleWritten {
  std::string table;
  std::uint64_t puts = 0;
  std::uint64_t deletes = 0;
};

// Creates the table if it is missing, and throws kDoNotRetry rather than write to one of that name
// which it did not create. Each `round` has other rows.
SampleWritten WriteSample(const Connection& db, SampleKind kind, std::uint64_t round);

}  // namespace hblite::inspect
