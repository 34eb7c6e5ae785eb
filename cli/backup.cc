#include "cli/backup.h"

#include <filesystem>

#include "hblite/connection.h"
#include "hblite/error.h"

namespace hblite::cli {
namespace {

Connection OpenExisting(const std::string& store) {
  // Opening would make an empty store, and a mistyped name would seem to have been backed up.
  if (!std::filesystem::is_directory(store) || std::filesystem::is_empty(store)) {
    throw Error(ErrorCode::kNotAStore, "There is no store in " + store);
  }
  try {
    return Connection::Open(store, {.manual_maintenance = true});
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
