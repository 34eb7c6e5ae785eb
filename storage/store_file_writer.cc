#include "storage/store_file_writer.h"

#include <algorithm>

#include "storage/bloom.h"

namespace hblite::storage {
namespace {

// A block ends between rows if it can, so that most gets read one. A get that misses the cache
// pays for every byte of it, and a scan for every block.
constexpr std::size_t kBlockBytes = 8 << 10;
constexpr std::size_t kMidRowBlockBytes = 12 << 10;
constexpr int kCellsPerRun = 16;

}  // namespace

StoreFileWriter::StoreFileWriter(FilePool& pool, std::uint64_t file_number,
                                 const FamilyDescriptor& family)
    : pool_(pool),
      compression_(family.compression),
      info_{.number = file_number, .has_bloom = family.bloom != BloomType::kNone},
      block_(kCellsPerRun) {}

StoreFileWriter::~StoreFileWriter() {
  sst_.reset();
  if (info_.cells > 0 && !finished_) pool_.folder().Discard(io::StoreFileName(info_.number));
}

void StoreFileWriter::Add(const Cell& cell, bool same_row) {
  if (info_.cells++ == 0) {
    info_.first_row = cell.row;
    sst_.emplace(pool_.environment(), pool_.folder().PathOf(io::StoreFileName(info_.number)),
                 compression_);
  }
  if (block_.bytes() >= (same_row ? kMidRowBlockBytes : kBlockBytes)) {
    FinishBlock(same_row);
    if (index_.runs() == kBlocksPerPartition) FinishPartition();
  }
  block_.Add(cell, same_row);
  if (info_.has_bloom && (!same_row || row_hashes_.empty())) row_hashes_.push_back(Hash(cell.row));

  info_.time_span.Include(cell);
  if (!cell.is_marker()) info_.earliest_put = std::min(info_.earliest_put, cell.timestamp);
  info_.min_sequence = std::min(info_.min_sequence, cell.sequence);
  info_.max_sequence = std::max(info_.max_sequence, cell.sequence);
}

void StoreFileWriter::FinishBlock(bool row_goes_on) {
  const std::string_view bytes = block_.Finish(row_goes_on);
  sst_->Add(EntryAt(top_index_.runs(), index_.runs()), bytes);

  const Block block(bytes);
  Cell last;
  for (Decoder cells = block.OpenRun(block.runs() - 1, last.row); !cells.done();) {
    DecodeCell(cells, last);
  }
  last_key_.Clear();
  last_key_.Add({.row = last.row,
                 .qualifier = last.qualifier,
                 .timestamp = last.timestamp,
                 .sequence = info_.number,
                 .type = last.type});
  index_.Add(last_key_.cells().front(), /*same_row=*/false);
}

void StoreFileWriter::FinishPartition() {
  if (info_.has_bloom) sst_->Add(EntryAt(top_index_.runs(), kBloomPlace), BuildBloom(row_hashes_));
  row_hashes_.clear();
  sst_->Add(EntryAt(top_index_.runs(), kIndexPlace), index_.Finish(/*row_goes_on=*/false));
  top_index_.Add(last_key_.cells().front(), /*same_row=*/false);
}

std::shared_ptr<StoreFile> StoreFileWriter::Finish() {
  if (info_.cells == 0) return nullptr;
  FinishBlock(/*row_goes_on=*/false);
  FinishPartition();
  sst_->Add(kTopIndexEntry, top_index_.Finish(/*row_goes_on=*/false));
  info_.last_row = last_key_.cells().front().row;
  info_.identity = sst_->Finish();
  pool_.folder().Sync();
  finished_ = true;
  return std::make_shared<StoreFile>(pool_, info_);
}

}  // namespace hblite::storage
