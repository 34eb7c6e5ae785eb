// cli/backup.h: `hblite backup`.
#pragma once

#include <string>

namespace hblite::cli {

// Copies the store in one folder to another, which must be missing or empty. Throws Error.
void RunBackup(const std::string& store, const std::string& copy);

}  // namespace hblite::cli
