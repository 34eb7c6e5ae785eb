// inspect/file_window.h: reads a file of any size through one buffer, and past bad sectors.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "hblite/verify.h"
#include "io/folder.h"

namespace hblite::inspect {

class FileWindow {
 public:
  FileWindow(const io::Folder& folder, std::string name);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::uint64_t size() const { return size_; }

  // Fewer bytes only at the end of the file. They last until the next call. A sector that the disk
  // will not give reads as zeros.
  std::string_view At(std::uint64_t offset, std::uint64_t bytes);

  // Where each stretch of such sectors starts, of those met so far.
  [[nodiscard]] std::vector<Finding> Unreadable() const;

  [[nodiscard]] const ReadableFile& file() const { return *file_; }

 private:
  struct BadSector {
    std::uint64_t offset;
    std::uint64_t end;
    std::string error;
  };

  void ReadBySectors();

  std::string name_;
  std::unique_ptr<ReadableFile> file_;
  std::uint64_t size_;
  std::string held_;
  std::uint64_t held_offset_ = 0;
  std::vector<BadSector> bad_;
};

}  // namespace hblite::inspect
