// storage/file_cursor.h: cursors over a store file.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "storage/cursor.h"
#include "storage/store_file.h"

namespace hblite::storage {

// How one read uses blocks, across all its files.
struct BlockUse {
  bool keep_in_cache = true;
  std::uint64_t bytes_read = 0;
};

// The cursor must not outlive `file` or `use`.
std::unique_ptr<Cursor> NewFileCursor(const StoreFile& file, std::string_view family,
                                      BlockUse& use);

// On the first cell of `row`, whose Hash is given. Null if there is none, which the bloom filter
// can usually tell without reading a block.
std::unique_ptr<Cursor> FileCursorOnRow(const StoreFile& file, std::string_view family,
                                        BlockUse& use, std::string_view row,
                                        std::uint64_t row_hash);

}  // namespace hblite::storage
