#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <set>

#include "hblite/error.h"
#include "hblite/file_system.h"

namespace hblite {
namespace {

// What files and locks share with the file system, which they may outlive.
struct Disk {
  std::uint64_t capacity_bytes = 0;
  std::atomic<std::uint64_t> used_bytes = 0;
  std::mutex mutex;
  std::set<std::string> locked_folders;
};

// Held in pieces, so that growing never copies the whole file.
class Contents {
 public:
  explicit Contents(std::shared_ptr<Disk> disk) : disk_(std::move(disk)) {}
  ~Contents() { disk_->used_bytes -= size_; }

  void Append(std::string_view bytes) {
    if ((disk_->used_bytes += bytes.size()) > disk_->capacity_bytes) {
      disk_->used_bytes -= bytes.size();
      throw Error(ErrorCode::kNoSpace,
                  fmt::format("The in-memory store is full: its files may take {} bytes",
                              disk_->capacity_bytes));
    }
    const std::lock_guard lock(mutex_);
    while (!bytes.empty()) {
      if (size_ % kPieceBytes == 0) pieces_.emplace_back().reserve(size_ == 0 ? 0 : kPieceBytes);
      const std::string_view part = bytes.substr(0, kPieceBytes - size_ % kPieceBytes);
      pieces_.back() += part;
      size_ += part.size();
      bytes.remove_prefix(part.size());
    }
  }

  std::size_t Read(std::uint64_t offset, std::span<char> buffer) const {
    const std::lock_guard lock(mutex_);
    std::size_t filled = 0;
    while (filled < buffer.size() && offset + filled < size_) {
      const std::uint64_t at = offset + filled;
      filled +=
          pieces_[at / kPieceBytes].copy(&buffer[filled], buffer.size() - filled, at % kPieceBytes);
    }
    return filled;
  }

  std::uint64_t Size() const {
    const std::lock_guard lock(mutex_);
    return size_;
  }

 private:
  static constexpr std::size_t kPieceBytes = 64 << 10;

  std::shared_ptr<Disk> disk_;
  mutable std::mutex mutex_;
  std::vector<std::string> pieces_;
  std::uint64_t size_ = 0;
};

class MemoryFile final : public WritableFile, public ReadableFile {
 public:
  explicit MemoryFile(std::shared_ptr<Contents> contents) : contents_(std::move(contents)) {}

  void Append(std::string_view bytes) override { contents_->Append(bytes); }
  void Sync() override {}
  std::size_t Read(std::uint64_t offset, std::span<char> buffer) const override {
    return contents_->Read(offset, buffer);
  }
  [[nodiscard]] std::uint64_t Size() const override { return contents_->Size(); }

 private:
  std::shared_ptr<Contents> contents_;
};

class MemoryLock final : public FolderLock {
 public:
  MemoryLock(std::shared_ptr<Disk> disk, std::string folder)
      : disk_(std::move(disk)), folder_(std::move(folder)) {
    const std::lock_guard lock(disk_->mutex);
    if (!disk_->locked_folders.insert(folder_).second) {
      throw Error(ErrorCode::kLocked, folder_ + " is already open in another connection");
    }
  }
  ~MemoryLock() override {
    const std::lock_guard lock(disk_->mutex);
    disk_->locked_folders.erase(folder_);
  }

 private:
  std::shared_ptr<Disk> disk_;
  std::string folder_;
};

// A folder is no more than the prefix of its files' paths.
class MemoryFileSystem final : public FileSystem {
 public:
  explicit MemoryFileSystem(std::uint64_t capacity) { disk_->capacity_bytes = capacity; }

  void CreateFolder(const std::string& /*path*/) override {}
  void SyncFolder(const std::string& /*path*/) override {}

  std::optional<std::uint64_t> FreeBytes(const std::string& /*path*/) override {
    return disk_->capacity_bytes -
           std::min<std::uint64_t>(disk_->used_bytes, disk_->capacity_bytes);
  }

  std::unique_ptr<FolderLock> LockFolder(const std::string& path) override {
    return std::make_unique<MemoryLock>(disk_, PrefixOf(path));
  }

  std::vector<std::string> List(const std::string& path) override {
    const std::string prefix = PrefixOf(path);
    const std::lock_guard lock(disk_->mutex);
    std::set<std::string> names;
    for (auto file = files_.lower_bound(prefix);
         file != files_.end() && file->first.starts_with(prefix); ++file) {
      const std::string rest = file->first.substr(prefix.size());
      names.insert(rest.substr(0, rest.find('/')));
    }
    return {names.begin(), names.end()};
  }

  std::unique_ptr<WritableFile> Create(const std::string& path) override {
    const std::lock_guard lock(disk_->mutex);
    return std::make_unique<MemoryFile>(files_[path] = std::make_shared<Contents>(disk_));
  }

  std::unique_ptr<ReadableFile> Open(const std::string& path) override {
    const std::lock_guard lock(disk_->mutex);
    return std::make_unique<MemoryFile>(Find(path)->second);
  }

  void Rename(const std::string& from, const std::string& to) override {
    const std::lock_guard lock(disk_->mutex);
    files_[to] = files_.extract(Find(from)).mapped();
  }

  void Remove(const std::string& path) override {
    const std::lock_guard lock(disk_->mutex);
    files_.erase(Find(path));
  }

 private:
  using Files = std::map<std::string, std::shared_ptr<Contents>>;

  static std::string PrefixOf(const std::string& folder) {
    return folder.ends_with('/') ? folder : folder + '/';
  }

  Files::iterator Find(const std::string& path) {
    const auto file = files_.find(path);
    if (file == files_.end()) throw Error(ErrorCode::kIo, "No such file: " + path);
    return file;
  }

  std::shared_ptr<Disk> disk_ = std::make_shared<Disk>();
  Files files_;  // Guarded by the disk's mutex.
};

}  // namespace

std::shared_ptr<FileSystem> NewMemoryFileSystem(std::uint64_t capacity_bytes) {
  return std::make_shared<MemoryFileSystem>(capacity_bytes);
}

}  // namespace hblite
