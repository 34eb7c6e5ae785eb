// cli/shell.h: `hblite shell`.
#pragma once

#include <string>

#include "hblite/options.h"

namespace hblite::cli {

struct ShellOptions {
  std::string folder;  // Or a URL. Empty for a store in memory.
  std::string script;  // Empty for stdin.
  Options store;
};

// Returns the exit status, or throws Error. Either way the store is closed first.
int RunShell(const ShellOptions& options);

}  // namespace hblite::cli
