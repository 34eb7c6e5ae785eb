// cli/config.h: hbase-site.xml for every command, `hblite config`, and `serve --write-conf`.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "hblite/configuration.h"

namespace hblite::cli {

// Loads the process's configuration, and returns its values.
Attributes Configure(const ConfigurationSources& sources);

// An error's message, after the file and line of each key of that configuration that it names.
std::string WithOrigins(std::string_view message);

// A line on what the files of that configuration come to. Empty if there were none.
std::string SummaryOfFiles();

struct ConfigOptions {
  ConfigurationSources sources;
  std::vector<std::string> keys;  // Empty for all.
  bool json = false;
};

// Prints the settings, and then throws what `serve` would for them.
void RunConfig(const ConfigOptions& options);

// Writes FOLDER/hbase-site.xml in one step. Throws if a file of someone else's is there.
void WriteSiteFile(const std::string& folder, const Attributes& keys);

}  // namespace hblite::cli
