// io/folder.h: a store's folder and the names in it. No user's text ever becomes a file name.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "hblite/file_system.h"

namespace hblite::io {

inline constexpr std::string_view kManifestName = "MANIFEST";
inline constexpr std::string_view kNewManifestName = "MANIFEST.new";

std::string LogName(std::uint64_t number);
std::string StoreFileName(std::uint64_t number);

// Whether LogName or StoreFileName could have given `name`.
bool IsNumberedName(std::string_view name);

class Folder {
 public:
  Folder(FileSystem& file_system, std::string path)
      : file_system_(&file_system), path_(std::move(path)) {}

  [[nodiscard]] FileSystem& file_system() const { return *file_system_; }
  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::string PathOf(std::string_view name) const;

  // Creates it if it is missing. Throws kLocked if anyone holds it.
  [[nodiscard]] std::unique_ptr<FolderLock> CreateAndLock() const;

  void Sync() const { file_system_->SyncFolder(path_); }

  // An empty file whose name will survive a power cut.
  [[nodiscard]] std::unique_ptr<WritableFile> CreateDurably(std::string_view name) const;

  // For a file that the manifest does not list. If this fails, the next open removes it.
  void Discard(std::string_view name) const noexcept;

 private:
  FileSystem* file_system_;
  std::string path_;
};

}  // namespace hblite::io
