#include "io/folder.h"

#include <fmt/core.h>

#include <charconv>

namespace hblite::io {

std::string LogName(std::uint64_t number) { return fmt::format("{:06}.log", number); }

std::string StoreFileName(std::uint64_t number) { return fmt::format("{:06}.sst", number); }

bool IsNumberedName(std::string_view name) {
  std::uint64_t number = 0;
  std::from_chars(name.data(), name.data() + name.size(), number);
  return name == LogName(number) || name == StoreFileName(number);
}

std::string Folder::PathOf(std::string_view name) const {
  return fmt::format("{}{}{}", path_, path_.ends_with('/') ? "" : "/", name);
}

std::unique_ptr<FolderLock> Folder::CreateAndLock() const {
  if (path_.empty()) throw Error(ErrorCode::kIllegalArgument, "The folder's path is empty");
  file_system_->CreateFolder(path_);
  return file_system_->LockFolder(path_);
}

void Folder::ReportFailure(const auto& sync) const {
  try {
    sync();
  } catch (const Error& error) {
    if (sync_failed_) sync_failed_(error);
    throw;
  }
}

void Folder::Sync() const {
  ReportFailure([&] { file_system_->SyncFolder(path_); });
}

void Folder::Sync(WritableFile& file) const {
  ReportFailure([&] { file.Sync(); });
}

std::unique_ptr<WritableFile> Folder::CreateDurably(std::string_view name) const {
  std::unique_ptr<WritableFile> file = file_system_->Create(PathOf(name));
  Sync();
  return file;
}

void Folder::Discard(std::string_view name) const noexcept {
  try {
    file_system_->Remove(PathOf(name));
  } catch (const std::exception&) {
    return;
  }
}

}  // namespace hblite::io
