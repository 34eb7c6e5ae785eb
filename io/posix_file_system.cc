#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <system_error>

#include "hblite/error.h"
#include "hblite/file_system.h"

namespace hblite {
namespace {

[[noreturn]] void Fail(std::string_view action, const std::string& path, int error) {
  const bool full = error == ENOSPC || error == EDQUOT || error == EFBIG;
  throw Error(
      full ? ErrorCode::kNoSpace : ErrorCode::kIo,
      fmt::format("Cannot {} {}: {}", action, path, std::generic_category().message(error)));
}

// Repeats a system call that a signal interrupted, and throws if it fails.
auto Call(std::string_view action, const std::string& path, const auto& system_call) {
  while (true) {
    const auto result = system_call();
    if (result >= 0) return result;
    if (errno != EINTR) Fail(action, path, errno);
  }
}

class PosixFile final : public WritableFile, public ReadableFile, public FolderLock {
 public:
  PosixFile(const std::string& path, int flags)
      : path_(path),
        fd_(Call("open", path, [&] { return ::open(path.c_str(), flags | O_CLOEXEC, 0666); })) {}
  PosixFile(const PosixFile&) = delete;
  PosixFile& operator=(const PosixFile&) = delete;
  // A forked child shares the lock, and closing alone would leave it held. But a child that ends
  // must not free its parent's. What close could report, the sync of any bytes that count has.
  ~PosixFile() override {
    if (locker_ != 0 && locker_ == ::getpid()) ::flock(fd_, LOCK_UN);
    ::close(fd_);
  }

  void Append(std::string_view bytes) override {
    while (!bytes.empty()) {
      const ssize_t count =
          Call("write", path_, [&] { return ::pwrite(fd_, bytes.data(), bytes.size(), end_); });
      bytes.remove_prefix(count);
      end_ += count;
    }
  }

  // A failure is left for an append to meet.
  std::uint64_t Prepare(std::uint64_t size) override {
    const std::uint64_t start = Size();
    if (size <= start) return 0;
    const std::string zeros(size - start, '\0');
    return std::max<ssize_t>(0,
                             ::pwrite(fd_, zeros.data(), zeros.size(), static_cast<off_t>(start)));
  }

  void Sync() override {
    Call("sync", path_, [&] { return ::fdatasync(fd_); });
  }

  void SyncNames() {
    Call("sync", path_, [&] { return ::fsync(fd_); });
  }

  std::size_t Read(std::uint64_t offset, std::span<char> buffer) const override {
    std::size_t filled = 0;
    while (filled < buffer.size()) {
      const ssize_t count = Call("read", path_, [&] {
        return ::pread(fd_, &buffer[filled], buffer.size() - filled,
                       static_cast<off_t>(offset + filled));
      });
      if (count == 0) break;
      filled += count;
    }
    return filled;
  }

  [[nodiscard]] std::uint64_t Size() const override {
    struct stat status {};
    Call("measure", path_, [&] { return ::fstat(fd_, &status); });
    return status.st_size;
  }

  void Lock() {
    locker_ = ::getpid();
    if (::flock(fd_, LOCK_EX | LOCK_NB) == 0) return;
    if (errno != EWOULDBLOCK) Fail("lock", path_, errno);
    throw Error(ErrorCode::kLocked,
                fmt::format("{} is already open, in another process or connection", path_));
  }

 private:
  std::string path_;
  int fd_;
  off_t end_ = 0;  // Of the appends. The kernel would lock its own offset at each.
  pid_t locker_ = 0;
};

class PosixFileSystem final : public FileSystem {
 public:
  void CreateFolder(const std::string& path) override {
    std::filesystem::path parent = ".";
    for (const std::filesystem::path& part : std::filesystem::path(path)) {
      const std::filesystem::path folder = parent / part;
      if (::access(folder.c_str(), F_OK) != 0 && ::mkdir(folder.c_str(), 0777) != 0 &&
          errno != EEXIST) {
        Fail("create", path, errno);
      }
      std::error_code error;
      if (!std::filesystem::is_directory(folder, error)) {
        throw Error(ErrorCode::kNotAStore,
                    fmt::format("{} is not a folder", folder.lexically_normal().string()));
      }
      // Whoever else made an empty folder may not have saved its name.
      if (std::filesystem::is_empty(folder, error) && ::access(parent.c_str(), R_OK) == 0) {
        SyncFolder(parent);
      }
      parent = folder;
    }
  }

  std::unique_ptr<FolderLock> LockFolder(const std::string& path) override {
    auto folder = std::make_unique<PosixFile>(path, O_RDONLY | O_DIRECTORY);
    folder->Lock();
    return folder;
  }

  std::vector<std::string> List(const std::string& path) override {
    std::vector<std::string> names;
    try {
      for (const auto& entry : std::filesystem::directory_iterator(path)) {
        names.push_back(entry.path().filename());
      }
    } catch (const std::filesystem::filesystem_error& error) {
      Fail("list", path, error.code().value());
    }
    std::ranges::sort(names);
    return names;
  }

  void SyncFolder(const std::string& path) override {
    PosixFile(path, O_RDONLY | O_DIRECTORY).SyncNames();
  }

  std::unique_ptr<WritableFile> Create(const std::string& path) override {
    return std::make_unique<PosixFile>(path, O_WRONLY | O_CREAT | O_TRUNC);
  }

  std::unique_ptr<ReadableFile> Open(const std::string& path) override {
    return std::make_unique<PosixFile>(path, O_RDONLY);
  }

  void Rename(const std::string& from, const std::string& to) override {
    Call("rename", from, [&] { return ::rename(from.c_str(), to.c_str()); });
  }

  void Remove(const std::string& path) override {
    Call("remove", path, [&] { return ::unlink(path.c_str()); });
  }

  std::size_t OpenFileLimit() override {
    rlimit limit{};
    Call("read", "the limit on open files", [&] { return ::getrlimit(RLIMIT_NOFILE, &limit); });
    return limit.rlim_cur;
  }

  std::optional<std::uint64_t> FreeBytes(const std::string& path) override {
    std::error_code error;
    const std::filesystem::space_info space = std::filesystem::space(path, error);
    if (error || space.capacity == 0) return std::nullopt;  // Some mounts give no size.
    return space.available;
  }
};

}  // namespace

std::shared_ptr<FileSystem> NewPosixFileSystem() { return std::make_shared<PosixFileSystem>(); }

}  // namespace hblite
