// cli/config.h: `hblite config`.
#pragma once

#include <string>
#include <vector>

#include "hblite/configuration.h"

namespace hblite::cli {

struct ConfigOptions {
  ConfigurationSources sources;
  std::vector<std::string> keys;  // Empty for all.
  bool json = false;
};

// Prints the settings, and then throws what `serve` would for them.
void RunConfig(const ConfigOptions& options);

}  // namespace hblite::cli
