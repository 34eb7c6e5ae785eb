// storage/file_pool.h: what all store files share: their folder, the block cache, and a bounded set
// of open readers.
#pragma once

#include <atomic>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <unordered_set>

#include "io/folder.h"
#include "storage/block_cache.h"
#include "storage/sst.h"

namespace hblite::storage {

// Thread-safe.
class FilePool {
 public:
  FilePool(io::Folder folder, std::size_t cache_bytes, std::size_t reader_bytes);

  [[nodiscard]] const io::Folder& folder() const { return folder_; }
  [[nodiscard]] const SstEnvironment& environment() const { return environment_; }
  [[nodiscard]] BlockCache& cache() { return cache_; }

  // Opens the file unless it is open, closing the least recently used to make room.
  std::shared_ptr<const SstReader> Reader(std::uint64_t file_number, SstIdentity identity);

  // For a file that the manifest does not list. It stays until its last reader is done.
  void MarkObsolete(std::uint64_t file_number);

  // For a file that nothing reads any more: closes it, and removes it if it is obsolete.
  void Forget(std::uint64_t file_number) noexcept;

  // From here on the folder may be someone else's: nothing is opened or removed.
  void Close();

 private:
  struct OpenFile {
    std::uint64_t number;
    std::shared_ptr<const SstReader> reader;
  };

  void CloseReader(std::uint64_t file_number);

  const io::Folder folder_;
  const SstEnvironment environment_;
  BlockCache cache_;
  const std::size_t max_readers_;
  const std::size_t max_reader_bytes_;
  std::atomic<bool> closed_ = false;

  std::mutex mutex_;
  std::list<OpenFile> readers_;  // Most recently used first.
  std::unordered_map<std::uint64_t, std::list<OpenFile>::iterator> by_number_;
  std::size_t reader_bytes_ = 0;
  std::unordered_set<std::uint64_t> obsolete_;
};

}  // namespace hblite::storage
