// hblite/file_system.h: every file operation that the engine makes.
//
// Failures throw Error (kIo or kNoSpace) naming the path. Implementations are thread-safe.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace hblite {

// Destroying one closes it without a sync. Sync may run while another thread appends.
class WritableFile {
 public:
  virtual ~WritableFile() = default;

  // On return the bytes survive the process, but not yet a power cut.
  virtual void Append(std::string_view bytes) = 0;

  // May fill the file with zeros up to `size`, for later appends to overwrite. Their syncs are then
  // quicker, as they change neither the file's length nor its blocks. Returns the bytes filled.
  virtual std::uint64_t Prepare(std::uint64_t /*size*/) { return 0; }

  // Saves the bytes appended so far. The file's name is saved by FileSystem::SyncFolder.
  virtual void Sync() = 0;
};

// Stays readable after its name is removed.
class ReadableFile {
 public:
  virtual ~ReadableFile() = default;

  // Fills `buffer` unless the file ends first. Returns the count read.
  virtual std::size_t Read(std::uint64_t offset, std::span<char> buffer) const = 0;
  [[nodiscard]] virtual std::uint64_t Size() const = 0;
};

// Held until destroyed, or until the process ends.
class FolderLock {
 public:
  virtual ~FolderLock() = default;
};

class FileSystem {
 public:
  virtual ~FileSystem() = default;

  // Creates the folder and its missing parents, durably. Does nothing if it exists.
  virtual void CreateFolder(const std::string& path) = 0;

  // Changes nothing in the folder. Throws kLocked if any process holds it.
  virtual std::unique_ptr<FolderLock> LockFolder(const std::string& path) = 0;

  // The names in a folder, sorted.
  virtual std::vector<std::string> List(const std::string& path) = 0;

  // Saves the creations, renames and removals made in a folder so far.
  virtual void SyncFolder(const std::string& path) = 0;

  // Makes an empty file, replacing any of that name.
  virtual std::unique_ptr<WritableFile> Create(const std::string& path) = 0;
  virtual std::unique_ptr<ReadableFile> Open(const std::string& path) = 0;

  // Atomically replaces `to`.
  virtual void Rename(const std::string& from, const std::string& to) = 0;
  virtual void Remove(const std::string& path) = 0;

  // How many files the process may have open.
  virtual std::size_t OpenFileLimit() { return 1024; }

  // How much more a folder has room for. Empty if that cannot be told.
  virtual std::optional<std::uint64_t> FreeBytes(const std::string& /*path*/) { return {}; }

  std::string ReadAll(const std::string& path);
};

std::shared_ptr<FileSystem> NewPosixFileSystem();

// Appends that would take the files past `capacity_bytes` throw kNoSpace.
std::shared_ptr<FileSystem> NewMemoryFileSystem(std::uint64_t capacity_bytes);

}  // namespace hblite
