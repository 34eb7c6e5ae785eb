#include "storage/store_file.h"

#include <fmt/core.h>

#include <utility>

namespace hblite::storage {

StoreFile::StoreFile(FilePool& pool, FileInfo info) : pool_(pool), info_(std::move(info)) {}

StoreFile::~StoreFile() { pool_.Forget(info_.number); }

const Block& StoreFile::TopIndex() const {
  if (has_top_index_.load(std::memory_order_acquire)) return top_index_;
  const std::lock_guard lock(top_index_mutex_);
  if (has_top_index_) return top_index_;
  top_index_bytes_ = Read(kTopIndexEntry, /*keep=*/false);
  top_index_ = Block(top_index_bytes_.view());
  // Checksums would pass a whole file under the wrong name, so its index carries its number.
  if (const std::uint64_t number = top_index_.FirstCellOf(0).sequence; number != info_.number) {
    throw Error(ErrorCode::kCorruption,
                fmt::format("Store file {} holds the contents of {}",
                            pool_.folder().PathOf(io::StoreFileName(info_.number)),
                            io::StoreFileName(number)));
  }
  has_top_index_ = true;
  return top_index_;
}

SharedBytes StoreFile::Read(std::uint32_t entry, bool keep) const {
  const BlockCache::Key key{info_.number, entry};
  SharedBytes bytes = pool_.cache().Find(key);
  if (!bytes) {
    bytes = pool_.Reader(info_.number, info_.identity)->Read(entry);
    if (keep) pool_.cache().Insert(key, bytes);
  }
  return bytes;
}

}  // namespace hblite::storage
