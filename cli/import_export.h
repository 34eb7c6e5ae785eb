// cli/import_export.h: `hblite import` and `hblite export`.
#pragma once

#include <string>

#include "cli/transfer/options.h"
#include "hblite/options.h"

namespace hblite::cli {

struct TransferOptions {
  std::string store;  // A folder or a URL.
  Options storing;
  transfer::Options file;
};

// Each reports on stderr and returns the exit status, or throws Error.
int RunImport(TransferOptions options);
int RunExport(TransferOptions options);

}  // namespace hblite::cli
