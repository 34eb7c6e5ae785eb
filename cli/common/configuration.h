// cli/common/configuration.h: the process's hbase-site.xml and -D keys.
#pragma once

#include <string>
#include <string_view>

#include "hblite/configuration.h"

namespace hblite::cli {

// Loads the process's configuration, and returns its values.
Attributes Configure(const ConfigurationSources& sources);

// An error's message, after the file and line of each key of that configuration that it names.
std::string WithOrigins(std::string_view message);

// A line on what the files of that configuration come to. Empty if there were none.
std::string SummaryOfFiles();

}  // namespace hblite::cli
