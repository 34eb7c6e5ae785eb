// cli/serve/site_file.h: `serve --write-conf`.
#pragma once

#include <string>

#include "hblite/schema.h"

namespace hblite::cli {

// Writes FOLDER/hbase-site.xml in one step. Throws if a file of someone else's is there.
void WriteSiteFile(const std::string& folder, const Attributes& keys);

}  // namespace hblite::cli
