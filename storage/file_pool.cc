#include "storage/file_pool.h"

#include <utility>

namespace hblite::storage {

FilePool::FilePool(io::Folder folder, std::size_t cache_bytes, std::size_t reader_bytes)
    : folder_(std::move(folder)),
      environment_(folder_.file_system()),
      cache_(cache_bytes),
      max_readers_(folder_.file_system().OpenFileLimit() / 4),  // The rest are the app's.
      max_reader_bytes_(reader_bytes) {}

std::shared_ptr<const SstReader> FilePool::Reader(std::uint64_t file_number, SstIdentity identity) {
  std::unique_lock lock(mutex_);
  if (const auto open = by_number_.find(file_number); open != by_number_.end()) {
    readers_.splice(readers_.begin(), readers_, open->second);
    return open->second->reader;
  }
  lock.unlock();
  if (closed_) throw Error(ErrorCode::kClosed, "The connection is closed");
  auto reader = std::make_shared<const SstReader>(
      environment_, folder_.PathOf(io::StoreFileName(file_number)), identity);
  lock.lock();
  CloseReader(file_number);  // Another thread may have opened it meanwhile.
  reader_bytes_ += reader->memory_bytes();
  // With fewer, a scan of a full store would open a file again for each block.
  constexpr std::size_t kReadersForOneMerge = 20;
  while (!readers_.empty() &&
         (readers_.size() >= max_readers_ ||
          (readers_.size() >= kReadersForOneMerge && reader_bytes_ > max_reader_bytes_))) {
    CloseReader(readers_.back().number);
  }
  by_number_[file_number] = readers_.insert(readers_.begin(), {file_number, reader});
  return reader;
}

// Needs `mutex_`.
void FilePool::CloseReader(std::uint64_t file_number) {
  const auto open = by_number_.find(file_number);
  if (open == by_number_.end()) return;
  reader_bytes_ -= open->second->reader->memory_bytes();
  readers_.erase(open->second);
  by_number_.erase(open);
}

void FilePool::MarkObsolete(std::uint64_t file_number) {
  const std::lock_guard lock(mutex_);
  obsolete_.insert(file_number);
}

void FilePool::Forget(std::uint64_t file_number) noexcept {
  std::unique_lock lock(mutex_);
  CloseReader(file_number);
  const bool remove = obsolete_.erase(file_number) > 0 && !closed_;
  lock.unlock();
  if (remove) folder_.Discard(io::StoreFileName(file_number));
}

void FilePool::Close() {
  closed_ = true;
  const std::lock_guard lock(mutex_);
  while (!readers_.empty()) CloseReader(readers_.back().number);
}

}  // namespace hblite::storage
