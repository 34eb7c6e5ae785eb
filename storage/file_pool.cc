#include "storage/file_pool.h"

#include <limits>

namespace hblite::storage {

FilePool::FilePool(io::Folder folder, io::PagePool& pages)
    : folder_(std::move(folder)),
      max_readers_(folder_.file_system().OpenFileLimit() / 4),  // The rest are the app's.
      pages_(pages),
      cache_(pages) {}

void FilePool::AddTo(Metrics& metrics) const {
  metrics.block_cache_bytes += cache_.bytes();
  metrics.cache_hits += counters_.cache_hits.total();
  metrics.cache_misses += counters_.cache_misses.total();
  metrics.blocks_read += counters_.blocks_read.total();
  metrics.bloom_skips += counters_.bloom_skips.total();
  const std::lock_guard lock(mutex_);
  metrics.open_files += readers_.size();
}

std::shared_ptr<const SstReader> FilePool::Reader(const FileInfo& file, std::uint32_t entry) {
  const Key key(file.number, file.SstWith(entry));
  std::unique_lock lock(mutex_);
  if (const auto open = by_key_.find(key); open != by_key_.end()) {
    readers_.splice(readers_.begin(), readers_, open->second);
    return open->second->reader;
  }
  lock.unlock();
  if (closed_) throw Error(ErrorCode::kClosed, "The connection is closed");
  auto reader = std::make_shared<const SstReader>(sst_options_, folder_, file, key.second);
  lock.lock();
  CloseReaders(key, key);  // Another thread may have opened it meanwhile.
  // With fewer, a scan of a full store would open a file again for each block.
  constexpr std::size_t kReadersForOneMerge = 20;
  while (!readers_.empty() &&
         (readers_.size() >= max_readers_ ||
          (readers_.size() >= kReadersForOneMerge &&
           reader_bytes_ + reader->memory_bytes() > pages_.capacity_bytes() / 4))) {
    CloseReaders(readers_.back().key, readers_.back().key);
  }
  by_key_[key] = readers_.insert(readers_.begin(), {key, reader});
  reader_bytes_ += reader->memory_bytes();
  pages_.Count(reader->memory_bytes(), 0);
  return reader;
}

// Needs `mutex_`.
void FilePool::CloseReaders(Key first, Key last) {
  for (auto open = by_key_.lower_bound(first); open != by_key_.end() && open->first <= last;) {
    const std::size_t bytes = open->second->reader->memory_bytes();
    readers_.erase(open->second);
    open = by_key_.erase(open);
    reader_bytes_ -= bytes;
    pages_.Count(0, bytes);
  }
}

void FilePool::MarkObsolete(std::uint64_t file_number) {
  const std::lock_guard lock(mutex_);
  obsolete_.insert(file_number);
}

void FilePool::MarkLive(std::uint64_t file_number) {
  const std::lock_guard lock(mutex_);
  obsolete_.erase(file_number);
}

void FilePool::Forget(const FileInfo& file) noexcept {
  const std::uint64_t file_number = file.number;
  file_bytes_ -= file.identity.bytes;
  std::unique_lock lock(mutex_);
  CloseReaders({file_number, 0}, {file_number, std::numeric_limits<std::size_t>::max()});
  const bool remove = obsolete_.erase(file_number) > 0 && !closed_;
  lock.unlock();
  if (remove) folder_.Discard(io::StoreFileName(file_number));
}

void FilePool::Close() {
  closed_ = true;
  const std::lock_guard lock(mutex_);
  if (!by_key_.empty()) CloseReaders({}, by_key_.rbegin()->first);
}

}  // namespace hblite::storage
