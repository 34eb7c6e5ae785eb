// cli/dump.h: `hblite dump`.
#pragma once

#include <string>

namespace hblite::cli {

// Prints a file. The status is 3 if it is damaged. Throws Error if it cannot be read at all.
int RunDump(const std::string& path, bool layout_only, bool whole_values);

}  // namespace hblite::cli
