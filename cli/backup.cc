#include "cli/backup.h"

#include "cli/common/store.h"
#include "hblite/error.h"

namespace hblite::cli {
namespace {

Connection OpenExisting(const std::string& store) {
  if (IsUrl(store)) {
    throw Error(ErrorCode::kUnsupported,
                "backup takes a folder. To fetch the tables behind a URL, use `hblite copy`");
  }
  try {
    return OpenStore(store, {.manual_maintenance = true}, /*create=*/false);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kLocked) throw;
    throw Error(ErrorCode::kLocked,
                std::string(error.what()) +
                    "\nOnly the process that holds a store can copy it. Stop that process, or have "
                    "it make the backup:\n"
                    "  hblite serve, given --backup-dir ROOT:  "
                    R"(curl localhost:16010/backup -d '{"name":"monday"}')"
                    "\n  a program that embeds hblite:          Admin::Backup");
  }
}

}  // namespace

void RunBackup(const std::string& store, const std::string& copy) {
  Connection db = OpenExisting(store);
  db.admin().Backup(copy);
  db.Close();
}

}  // namespace hblite::cli
