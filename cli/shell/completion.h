// cli/shell/completion.h: what the Tab key offers.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cli/shell/command.h"

namespace hblite::shell {

struct Completion {
  std::string insertion{};             // To go in at the cursor.
  std::vector<std::string> choices{};  // Sorted. Empty unless there are several.
};

// `typed` is the statement up to the cursor. Completes commands, option keys, and between quotes
// the names of tables, namespaces, snapshots, rows and columns.
Completion Complete(const Session& session, std::string_view typed);

}  // namespace hblite::shell
