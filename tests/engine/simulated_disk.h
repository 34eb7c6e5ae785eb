// tests/engine/simulated_disk.h: a file system that knows what a power cut would take.
//
// A file's bytes are safe once the file is synced, and its name once its folder is. A failed sync
// acts as on Linux: the bytes still read back, but no later sync saves them.
#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "hblite/error.h"
#include "hblite/file_system.h"
#include "tests/engine/random.h"

namespace hblite::test {

class SimulatedDisk : public FileSystem {
 public:
  enum class Call {
    kCreateFolder,
    kSyncFolder,
    kCreate,
    kAppend,
    kSync,
    kRename,
    kRemove,
    kRead,
    kOpen
  };

  // What becomes of all that was not synced.
  enum class Crash {
    kKill,      // Only the process dies: it all stays, and stays unsynced.
    kLoseAll,   // The rest are power cuts.
    kLoseData,  // Names stay.
    kTear,      // Each file keeps a random prefix, and each change of name may stay.
    kScramble,  // Each sector stays, is zeroed or holds noise; names as with kTear.
    kSubset,    // The bits of the seed say which of the `pending` sectors and names stay.
  };

  struct NothingWritten : Error {
    using Error::Error;
  };

  // Runs before each call, with no lock held; a listing counts as kOpen. If it throws, the call
  // fails: an append having written half, unless that is NothingWritten. If it returns false, a
  // sync does nothing.
  using Hook = std::function<bool(Call call, const std::string& path)>;
  void SetHook(Hook hook);

  static bool Mutates(Call call) { return call < Call::kRead; }
  static std::string_view NameOf(Call call);

  // The disk as the next process would find it. This one is unchanged.
  [[nodiscard]] std::shared_ptr<SimulatedDisk> After(Crash crash, std::uint64_t seed = 0) const;

  // How many sectors and changes of name are not yet synced.
  [[nodiscard]] std::size_t pending() const;

  // The bytes of each file, by path.
  [[nodiscard]] std::map<std::string, std::string> Contents() const;
  void Overwrite(const std::string& path, std::string bytes);

  // The size of all files now, and all that was ever appended.
  [[nodiscard]] std::size_t bytes() const;
  [[nodiscard]] std::size_t bytes_written() const { return bytes_written_; }

  void CreateFolder(const std::string& path) override;
  std::unique_ptr<FolderLock> LockFolder(const std::string& path) override;
  std::vector<std::string> List(const std::string& path) override;
  void SyncFolder(const std::string& path) override;
  std::unique_ptr<WritableFile> Create(const std::string& path) override;
  std::unique_ptr<ReadableFile> Open(const std::string& path) override;
  void Rename(const std::string& from, const std::string& to) override;
  void Remove(const std::string& path) override;

 private:
  class Handle;

  struct File {
    std::string bytes;
    std::size_t synced = 0;
    std::size_t prepared = 0;  // Zeros up to here show after a crash.
    std::vector<std::pair<std::size_t, std::size_t>> lost{};  // [from, to) of each failed sync.

    [[nodiscard]] std::size_t size() const { return std::max(bytes.size(), prepared); }
    [[nodiscard]] std::size_t pending() const;
    void CutPower(Crash crash, Random& random, std::uint64_t& subset);
  };
  using Names = std::map<std::string, std::shared_ptr<File>>;

  // A creation has no `from`, and a removal no `to`.
  struct NameChange {
    std::string from;
    std::string to;
    std::shared_ptr<File> file;

    void ApplyTo(Names& names) const;
  };

  bool Before(Call call, const std::string& path) const;
  void Change(NameChange change);
  [[nodiscard]] std::shared_ptr<File> Find(const std::string& path) const;

  mutable std::mutex mutex_;
  std::shared_ptr<const Hook> hook_;
  std::atomic<std::size_t> bytes_written_ = 0;
  std::set<std::string> folders_;
  Names names_;
  Names synced_names_;
  std::vector<NameChange> unsynced_changes_;
};

}  // namespace hblite::test
