// hblite/verify.h: checks a store that is not open, and copies out what is left of a damaged one.
//
// Neither changes the store, which may be on a read-only disk. Both throw kLocked if it is open,
// kNotAStore and kNewerFormat, but never because of damage.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "hblite/options.h"

namespace hblite {

struct Finding {
  std::string file{};  // Its name in the folder.
  std::uint64_t offset = 0;
  std::string what{};  // Printable.

  // "000007.sst at offset 4096: ..."
  [[nodiscard]] std::string ToString() const;
};

struct Verification {
  std::vector<Finding> damage{};
  std::vector<Finding> notes{};  // What a crash leaves, and the next open clears away.

  // What was checked.
  std::uint64_t files = 0;
  std::uint64_t bytes = 0;
  std::uint64_t cells = 0;   // In store files.
  std::uint64_t writes = 0;  // In logs.
};

// Reads every byte that the manifest lists.
Verification Verify(const std::string& folder, std::shared_ptr<FileSystem> file_system = nullptr);

// Rows that may lack cells. Among those may be delete markers and newer versions, so older cells
// may show in their place.
struct Loss {
  std::string table{};     // Empty if the manifest lost something: then any table may differ.
  std::string snapshot{};  // If the loss is to a snapshot of the table.
  std::string family{};
  std::string start_row{};  // The rows are [start_row, end_row). An empty bound is open.
  std::string end_row{};
  std::string cause{};  // Printable: the file and offset.

  [[nodiscard]] std::string ToString() const;
};

struct Salvaged {
  Verification original{};
  std::vector<Loss> losses{};

  // Tables made for cells whose own table is not known. They are in the namespace "salvaged".
  std::vector<std::string> new_tables{};
};

// Makes a sound store in `new_folder`, which must be missing or empty. Outside the losses it reads
// as the original did. A failure removes what was written. The options are those with which the new
// store is opened once, to replay its log; their file system serves both folders.
Salvaged Salvage(const std::string& folder, const std::string& new_folder, Options options = {});

}  // namespace hblite
