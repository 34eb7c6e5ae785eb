#include "storage/store_file_writer.h"

#include <utility>

#include "storage/family_settings.h"

namespace hblite::storage {
namespace {

constexpr std::size_t kKeysPerBloom = 8192;  // Or a bloom would cost more to read than it saves.

}  // namespace

StoreFileWriter::StoreFileWriter(FilePool& pool, std::uint64_t file_number,
                                 const FamilyDescriptor& family, std::int64_t now, bool is_major)
    : pool_(pool),
      compression_(family.compression),
      block_bytes_(BlockBytesOf(family)),
      info_{
          .number = file_number, .bloom = BloomOf(family), .created_at = now, .is_major = is_major},
      bloom_(info_.bloom) {}

StoreFileWriter::~StoreFileWriter() {
  sst_.reset();
  if (info_.cells > 0 && !finished_) pool_.folder().Discard(io::StoreFileName(info_.number));
}

void StoreFileWriter::Add(const Cell& cell, bool same_row) {
  info_.Include(cell);
  if (!sst_) sst_.emplace(pool_.sst_options(), pool_.folder(), info_, compression_);
  const Shares shares = !same_row                                            ? Shares::kNothing
                        : SameBytes(cell.qualifier, block_.last_qualifier()) ? Shares::kColumn
                                                                             : Shares::kRow;
  // A block ends between rows if it can, so that most gets read one.
  if (block_.bytes() >= (same_row ? block_bytes_ + block_bytes_ / 2 : block_bytes_)) {
    FinishBlock(shares);
    if (index_.runs() == kBlocksPerPartition || bloom_.keys() >= kKeysPerBloom) FinishPartition();
  }
  block_.Add(cell, shares);
  bloom_.Add(cell, same_row);
}

void StoreFileWriter::FinishBlock(Shares next) {
  const std::uint32_t entry = EntryAt(top_index_.runs(), index_.runs());
  index_.Add(block_.LastKey(), Shares::kNothing);
  sst_->Add(entry, block_.Finish(next));
  bytes_ = sst_->bytes();
}

void StoreFileWriter::FinishPartition() {
  const std::uint32_t partition = top_index_.runs();
  Encoder blocks_before;
  blocks_before.Varint(std::exchange(blocks_, blocks_ + index_.runs()));
  Cell last = index_.LastKey();
  last.value = blocks_before.view();
  last.sequence = info_.number;
  top_index_.Add(last, Shares::kNothing);
  if (bloom_.keys() > 0) sst_->Add(EntryAt(partition, kBloomPlace), bloom_.Finish());
  sst_->Add(EntryAt(partition, kIndexPlace), index_.Finish(Shares::kNothing));
}

std::shared_ptr<StoreFile> StoreFileWriter::Finish() {
  if (info_.cells == 0) return nullptr;
  info_.last_row = block_.LastKey().row;
  FinishBlock(Shares::kNothing);
  FinishPartition();
  sst_->Add(kTopIndexEntry, top_index_.Finish(Shares::kNothing));
  info_.only_puts = info_.markers == 0;
  sst_->Finish();
  pool_.folder().Sync();
  finished_ = true;
  return std::make_shared<StoreFile>(pool_, info_);
}

}  // namespace hblite::storage
