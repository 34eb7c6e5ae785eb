// storage/file_cursor.h: cursors over a store's part of a file.
#pragma once

#include <cstdint>
#include <memory>
#include <memory_resource>
#include <string_view>

#include "storage/cursor.h"
#include "storage/file_part.h"
#include "storage/read_observer.h"
#include "storage/visibility.h"

namespace hblite::storage {

// Holds the cursors of one read and the lists of them, so that a get need not call malloc.
class Scratch final : public std::pmr::monotonic_buffer_resource {
 public:
  Scratch() : monotonic_buffer_resource(bytes_, sizeof bytes_, std::pmr::new_delete_resource()) {}

 private:
  char bytes_[2048];
};

// How one read uses blocks, across all its files.
struct BlockUse {
  void NoteSkip(const void* source, Skip why) const {
    if (observer != nullptr) [[unlikely]]
      observer->Skipped(source, why);
  }

  ReadObserver* observer = nullptr;
  bool keep_in_cache = true;
  std::uint64_t bytes_read = 0;
  Scratch scratch;
};

// The cursor must not outlive `part`, `use` or the family of the rules.
std::unique_ptr<Cursor> NewFileCursor(const FilePart& part, const VisibilityRules& rules,
                                      BlockUse& use);

// On the first cell of `row` that may bear on the read, given the row's Hash. Null if there is
// none, which the bloom filter can usually tell without reading a block.
std::unique_ptr<Cursor> FileCursorOnRow(const FilePart& part, const VisibilityRules& rules,
                                        BlockUse& use, std::string_view row,
                                        std::uint64_t row_hash);

}  // namespace hblite::storage
