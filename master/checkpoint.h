// master/checkpoint.h: a whole store at one moment, for a test to return to.
//
// A table's snapshot flushes, and a flush can change what reads return. So a checkpoint shares the
// store files, and copies the memstores cell for cell. It lives in memory only: the files that it
// alone holds are not in the manifest, and stay just as they do for an open scanner.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "master/database.h"

namespace hblite::master {

struct Checkpoint {
  struct SavedRegion {
    RegionInfo info;
    Stores files;
    CellList unflushed{};  // In the order written.
  };
  struct SavedTable {
    std::shared_ptr<const region::TableSchema> schema;
    bool enabled = true;
    std::vector<SavedRegion> regions{};
  };

  // As it is made, it stands for an empty store.
  std::vector<NamespaceDescriptor> namespaces = {{.name = "default"}, {.name = "hbase"}};
  std::vector<SavedTable> tables{};
  std::vector<region::TableSnapshot> snapshots{};
  std::uint32_t switches_off = 0;
  ClockState clock{};
  std::int64_t last_assigned = -1;
};

// It must not outlive `database`.
Checkpoint SaveCheckpoint(Database& database);

// Drops all that the store holds, flushing nothing, and puts the checkpoint in its place.
void RestoreCheckpoint(Database& database, const Checkpoint& checkpoint);

}  // namespace hblite::master
