// storage/file_part.h: the rows of a store file that belong to one store. The daughters of a split
// each refer to their part of the parent's files, so a split copies nothing.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "storage/store_file.h"

namespace hblite::storage {

struct FilePart {
  static FilePart Whole(std::shared_ptr<StoreFile> file);

  // The share of this part that lies in the rows [start, end), if any can.
  [[nodiscard]] std::optional<FilePart> Within(std::string_view start, std::string_view end) const;

  // The row that halves it, by blocks. Empty if it has too few rows or blocks to be halved.
  [[nodiscard]] std::string MiddleRow() const;

  // After a split and a merge, one store may have two parts of a file.
  bool operator==(const FilePart& other) const {
    return file == other.file && share.start_row == other.share.start_row &&
           share.end_row == other.share.end_row;
  }

  std::shared_ptr<StoreFile> file;
  FileShare share;
};

}  // namespace hblite::storage
