// master/backup.h: copies a store that is in use.
//
// At any moment the manifest, the files that it lists and the log so far are what a crash would
// leave, and recovery makes a store of that. So a backup notes them at one moment, keeps them from
// being removed, and copies them at leisure. The manifest goes last: a copy that was cut short has
// none, and does not open.
//
// A log that has stopped cannot be trusted to hold what it was given. Then the memstores are
// written to the copy as store files, and it gets no log.
#pragma once

#include "io/folder.h"
#include "master/database.h"

namespace hblite::master {

// Throws kIllegalArgument unless `target` is missing or empty. A failure removes what was copied.
void Backup(Database& database, const io::Folder& target);

}  // namespace hblite::master
