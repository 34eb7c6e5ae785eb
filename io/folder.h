// io/folder.h: a store's folder and the names in it. No user's text ever becomes a file name.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "hblite/error.h"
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
  // `sync_failed` hears of each failure of a Sync below, before that throws.
  Folder(FileSystem& file_system, std::string path,
         std::function<void(const Error&)> sync_failed = nullptr)
      : file_system_(&file_system), path_(std::move(path)), sync_failed_(std::move(sync_failed)) {}

  [[nodiscard]] FileSystem& file_system() const { return *file_system_; }
  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::string PathOf(std::string_view name) const;

  // Creates it if it is missing. Throws kLocked if anyone holds it.
  [[nodiscard]] std::unique_ptr<FolderLock> CreateAndLock() const;

  // Save the names in the folder, and the bytes of one of its files.
  void Sync() const;
  void Sync(WritableFile& file) const;

  // An empty file whose name will survive a power cut.
  [[nodiscard]] std::unique_ptr<WritableFile> CreateDurably(std::string_view name) const;

  // For a file that the manifest does not list. If this fails, the next open removes it.
  void Discard(std::string_view name) const noexcept;

 private:
  void ReportFailure(const auto& sync) const;

  FileSystem* file_system_;
  std::string path_;
  std::function<void(const Error&)> sync_failed_;
};

}  // namespace hblite::io
