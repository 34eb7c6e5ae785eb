// storage/file_pool.h: what all store files share: their folder, the block cache, and a bounded set
// of open readers.
#pragma once

#include <atomic>
#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <unordered_set>
#include <utility>

#include "hblite/metrics.h"
#include "io/folder.h"
#include "model/tally.h"
#include "storage/block_cache.h"
#include "storage/sst.h"

namespace hblite::storage {

// Thread-safe.
class FilePool {
 public:
  struct Counters {
    Tally cache_hits;    // Of blocks of cells.
    Tally cache_misses;  // Likewise.
    Tally blocks_read;   // From files, with indexes and blooms.
    Tally bloom_skips;   // Files that a bloom spared a read.
  };

  // Readers take up to a quarter of `pages`, and of the files that the process may open.
  FilePool(io::Folder folder, io::PagePool& pages);

  [[nodiscard]] const io::Folder& folder() const { return folder_; }
  [[nodiscard]] const SstOptions& sst_options() const { return sst_options_; }
  [[nodiscard]] io::PagePool& pages() const { return pages_; }
  [[nodiscard]] BlockCache& cache() { return cache_; }
  [[nodiscard]] Counters& counters() { return counters_; }

  // Adds the counters, the size of the cache and the number of open files.
  void AddTo(Metrics& metrics) const;

  // The size of all the files for which there is a StoreFile.
  [[nodiscard]] std::uint64_t file_bytes() const { return file_bytes_; }
  void Remember(const FileInfo& file) { file_bytes_ += file.identity.bytes; }

  // Opens the SST with `entry` unless it is open, closing the least recently used to make room.
  std::shared_ptr<const SstReader> Reader(const FileInfo& file, std::uint32_t entry);

  // For a file that the manifest does not list. It stays until its last reader is done.
  void MarkObsolete(std::uint64_t file_number);

  // For one that a reader has kept, and that the manifest now lists again.
  void MarkLive(std::uint64_t file_number);

  // For a file that nothing reads any more: closes it, and removes it if it is obsolete.
  void Forget(const FileInfo& file) noexcept;

  // From here on the folder may be someone else's: nothing is opened or removed.
  void Close();

 private:
  using Key = std::pair<std::uint64_t, std::size_t>;  // A file's number, and an SST in it.
  struct OpenSst {
    Key key;
    std::shared_ptr<const SstReader> reader;
  };

  void CloseReaders(Key first, Key last);

  const io::Folder folder_;
  const SstOptions sst_options_;
  const std::size_t max_readers_;
  io::PagePool& pages_;
  std::atomic<std::uint64_t> file_bytes_ = 0;
  std::atomic<bool> closed_ = false;
  BlockCache cache_;
  Counters counters_;

  mutable std::mutex mutex_;
  std::list<OpenSst> readers_;  // Most recently used first.
  std::map<Key, std::list<OpenSst>::iterator> by_key_;
  std::size_t reader_bytes_ = 0;
  std::unordered_set<std::uint64_t> obsolete_;
};

}  // namespace hblite::storage
