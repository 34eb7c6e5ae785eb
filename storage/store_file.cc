#include "storage/store_file.h"

#include <fmt/core.h>

#include <utility>

namespace hblite::storage {

StoreFile::StoreFile(FilePool& pool, FileInfo info) : pool_(pool), info_(std::move(info)) {
  pool_.Remember(info_);
}

StoreFile::~StoreFile() {
  if (has_top_index_) {
    pool_.cache().Forget(slots_);
    pool_.pages().Count(0, HeldBytes());
  }
  pool_.Forget(info_);
}

std::size_t StoreFile::HeldBytes() const {
  return top_index_bytes_.bytes().size() + slots_.size() * sizeof(BlockCache::Slot);
}

void StoreFile::ReadTopIndex() const {
  const std::lock_guard lock(top_index_mutex_);
  if (has_top_index_) return;
  top_index_bytes_ = Read(kTopIndexEntry, nullptr);
  top_index_ = Block(top_index_bytes_.bytes());
  // Checksums would pass a whole file under the wrong name, so its index carries its number.
  if (const std::uint64_t number = top_index_.FirstCellOf(0).sequence; number != info_.number) {
    throw Error(ErrorCode::kCorruption,
                fmt::format("Store file {} holds the contents of {}",
                            pool_.folder().PathOf(io::StoreFileName(info_.number)),
                            io::StoreFileName(number)));
  }
  slots_ = std::vector<BlockCache::Slot>(std::size_t{top_index_.runs()} * 2);
  pool_.pages().Count(HeldBytes(), 0);
  has_top_index_ = true;
}

StoreFile::Pin StoreFile::Read(std::uint32_t entry, BlockCache::Slot* slot) const {
  Pin pin;
  const auto take = [&](std::string_view bytes) {
    const bool is_index = entry == EntryAt(entry >> 8, kIndexPlace);
    if (slot != nullptr)
      pin = pool_.cache().Offer(*slot, bytes, is_index ? Block(bytes).runs() : 0);
    if (!pin) pin = Pin(bytes);
  };
  pool_.Reader(info_, entry)->Read(entry, std::cref(take));
  if ((entry & 0xFF) < kBlocksPerPartition && Block(pin.bytes()).search_bytes() > search_bytes()) {
    search_bytes_ = Block(pin.bytes()).search_bytes();
  }
  counters().blocks_read.Add();
  return pin;
}

}  // namespace hblite::storage
