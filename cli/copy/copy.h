// cli/copy/copy.h: `hblite copy`.
#pragma once

#include <string>
#include <vector>

#include "hblite/options.h"

namespace hblite::cli {

struct CopyOptions {
  std::string source;  // Each a folder or a URL.
  std::string destination;
  std::vector<std::string> tables;  // Names, or NAMESPACE:*. Empty for all.
  std::string start_row;            // As Bytes::ToStringBinary writes them. Empty is open.
  std::string stop_row;
  bool into_existing = false;
  bool verify = true;
  std::string state_folder;  // Empty for the user's own.
  Options store;
};

// Returns the exit status, or throws Error.
int RunCopy(const CopyOptions& options);

}  // namespace hblite::cli
