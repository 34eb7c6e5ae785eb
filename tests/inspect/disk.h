// tests/inspect/disk.h: a store's files as bytes that a test can damage, on a disk that will not
// let the product change them.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <utility>

#include "hblite/error.h"
#include "io/folder.h"

namespace hblite::test {

using Files = std::map<std::string, std::string>;

inline Files ReadFiles(FileSystem& disk, const std::string& folder) {
  Files files;
  for (const std::string& name : disk.List(folder))
    files[name] = disk.ReadAll(io::Folder(disk, folder).PathOf(name));
  return files;
}

inline void WriteFiles(FileSystem& disk, const std::string& folder, const Files& files) {
  disk.CreateFolder(folder);
  for (const auto& [name, bytes] : files)
    disk.Create(io::Folder(disk, folder).PathOf(name))->Append(bytes);
}

// Has `files` in the folder "old". Any attempt to change that folder throws what no caller catches.
class GuardedDisk final : public FileSystem {
 public:
  explicit GuardedDisk(const Files& files, std::uint64_t capacity_bytes = 1 << 30)
      : disk_(NewMemoryFileSystem(capacity_bytes)) {
    WriteFiles(*disk_, "old", files);
  }

  // Reads of that file fail if they touch the byte.
  void MakeUnreadable(const std::string& name, std::uint64_t offset) {
    bad_ = {"old/" + name, offset};
  }

  std::unique_ptr<ReadableFile> Open(const std::string& path) override {
    if (path != bad_.first) return disk_->Open(path);
    return std::make_unique<FailingFile>(disk_->Open(path), bad_.second);
  }
  std::unique_ptr<FolderLock> LockFolder(const std::string& path) override {
    return disk_->LockFolder(path);
  }
  std::vector<std::string> List(const std::string& path) override { return disk_->List(path); }

  void CreateFolder(const std::string& path) override { disk_->CreateFolder(Changeable(path)); }
  void SyncFolder(const std::string& path) override { disk_->SyncFolder(Changeable(path)); }
  std::unique_ptr<WritableFile> Create(const std::string& path) override {
    return disk_->Create(Changeable(path));
  }
  void Rename(const std::string& from, const std::string& to) override {
    disk_->Rename(Changeable(from), Changeable(to));
  }
  void Remove(const std::string& path) override { disk_->Remove(Changeable(path)); }

 private:
  class FailingFile final : public ReadableFile {
   public:
    FailingFile(std::unique_ptr<ReadableFile> file, std::uint64_t bad)
        : file_(std::move(file)), bad_(bad) {}

    std::size_t Read(std::uint64_t offset, std::span<char> buffer) const override {
      if (offset <= bad_ && bad_ < offset + buffer.size()) throw Error(ErrorCode::kIo, "I/O error");
      return file_->Read(offset, buffer);
    }
    [[nodiscard]] std::uint64_t Size() const override { return file_->Size(); }

   private:
    std::unique_ptr<ReadableFile> file_;
    std::uint64_t bad_;
  };

  struct OriginalChanged {};

  static const std::string& Changeable(const std::string& path) {
    if (path.starts_with("old")) throw OriginalChanged();
    return path;
  }

  std::shared_ptr<FileSystem> disk_;
  std::pair<std::string, std::uint64_t> bad_;
};

}  // namespace hblite::test
