// hblite/dump.h: one of a store's files as text.
#pragma once

#include <cstddef>
#include <iosfwd>
#include <memory>
#include <optional>
#include <string>

#include "hblite/verify.h"

namespace hblite {

struct DumpOptions {
  bool cells = true;                          // Without them, only the layout.
  std::size_t max_value_bytes = 64;           // Also of qualifiers.
  std::shared_ptr<FileSystem> file_system{};  // Null for the real one.
};

// Prints a log, store file or manifest as it reads it, with stored bytes escaped. It marks damage
// and goes on, and returns the first. The file's name says which kind it is, and the manifest
// beside it, if there is one, gives the names of tables and families. The store may be open.
std::optional<Finding> Dump(const std::string& path, std::ostream& out,
                            const DumpOptions& options = {});

}  // namespace hblite
