// storage/file_cursor.h: cursors over a store file.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "hblite/query.h"
#include "storage/cursor.h"
#include "storage/store_file.h"

namespace hblite::storage {

// How one read uses blocks, across all its files.
struct BlockUse {
  bool keep_in_cache = true;
  std::uint64_t bytes_read = 0;
};

// What a get is after.
struct OneRow {
  std::string_view row;
  std::uint64_t hash;
  const Qualifiers* qualifiers;  // Null for all.
};

// The cursor must not outlive its arguments.
std::unique_ptr<Cursor> NewFileCursor(const StoreFile& file, const FamilyDescriptor& family,
                                      BlockUse& use);

// On the first cell of the row. Null if the file has nothing that bears on the read, which the
// bloom filter can usually tell without reading a block.
std::unique_ptr<Cursor> FileCursorOnRow(const StoreFile& file, const FamilyDescriptor& family,
                                        BlockUse& use, const OneRow& wanted);

}  // namespace hblite::storage
