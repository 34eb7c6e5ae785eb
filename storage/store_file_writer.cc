#include "storage/store_file_writer.h"

#include <algorithm>
#include <utility>

#include "storage/family_settings.h"

namespace hblite::storage {
namespace {

constexpr int kCellsPerRun = 16;
constexpr std::size_t kKeysPerBloom = 8192;  // Or a bloom would cost more to read than it saves.

}  // namespace

StoreFileWriter::StoreFileWriter(FilePool& pool, std::uint64_t file_number,
                                 const FamilyDescriptor& family, std::int64_t now, bool is_major)
    : pool_(pool),
      compression_(family.compression),
      block_bytes_(BlockBytesOf(family)),
      info_{.number = file_number,
            .bloom = BloomOf(family),
            .created_at = now,
            .is_major = is_major,
            .last_expiry = -1},
      block_(kCellsPerRun),
      bloom_(info_.bloom) {}

StoreFileWriter::~StoreFileWriter() {
  sst_.reset();
  if (info_.cells > 0 && !finished_) pool_.folder().Discard(io::StoreFileName(info_.number));
}

void StoreFileWriter::Add(const Cell& cell, bool same_row) {
  if (info_.cells++ == 0) {
    info_.first_row = cell.row;
    sst_.emplace(pool_.sst_options(), pool_.folder(), info_, compression_);
  }
  // A block ends between rows if it can, so that most gets read one.
  if (block_.bytes() >= (same_row ? block_bytes_ + block_bytes_ / 2 : block_bytes_)) {
    FinishBlock(same_row);
    if (index_.runs() == kBlocksPerPartition || bloom_.keys() >= kKeysPerBloom) FinishPartition();
  }
  block_.Add(cell, same_row);
  bloom_.Add(cell, same_row);

  info_.time_span.Include(cell);
  if (cell.is_marker()) {
    ++info_.markers;
  } else {
    info_.earliest_put = std::min(info_.earliest_put, cell.timestamp);
  }
  const std::int64_t expiry =
      cell.timestamp + std::min(cell.ttl_ms, kLatestTimestamp - cell.timestamp);
  info_.first_expiry = std::min(info_.first_expiry, expiry);
  info_.last_expiry = std::max(info_.last_expiry, expiry);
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
                 .type = last.type});
  index_.Add(last_key_.cells().front(), /*same_row=*/false);
}

void StoreFileWriter::FinishPartition() {
  if (bloom_.keys() > 0) sst_->Add(EntryAt(top_index_.runs(), kBloomPlace), bloom_.Finish());
  Encoder blocks_before;
  blocks_before.Varint(std::exchange(blocks_, blocks_ + index_.runs()));
  sst_->Add(EntryAt(top_index_.runs(), kIndexPlace), index_.Finish(/*row_goes_on=*/false));
  Cell last = last_key_.cells().front();
  last.value = blocks_before.view();
  last.sequence = info_.number;
  top_index_.Add(last, /*same_row=*/false);
}

std::shared_ptr<StoreFile> StoreFileWriter::Finish() {
  if (info_.cells == 0) return nullptr;
  FinishBlock(/*row_goes_on=*/false);
  FinishPartition();
  sst_->Add(kTopIndexEntry, top_index_.Finish(/*row_goes_on=*/false));
  info_.last_row = last_key_.cells().front().row;
  info_.only_puts = info_.markers == 0;
  sst_->Finish();
  pool_.folder().Sync();
  finished_ = true;
  return std::make_shared<StoreFile>(pool_, info_);
}

}  // namespace hblite::storage
