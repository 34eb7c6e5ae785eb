#include "storage/file_cursor.h"

#include <algorithm>
#include <string>

#include "model/order.h"
#include "storage/bloom.h"
#include "storage/family_settings.h"

namespace hblite::storage {
namespace {

constexpr std::uint32_t kNone = ~std::uint32_t{0};

// The position is a path: partition, block in it, run in that, and the cells left in the run.
class FileCursor final : public Cursor {
 public:
  FileCursor(const StoreFile& file, const FamilyDescriptor& family, BlockUse& use)
      : Cursor(family.name, file.info().only_puts), file_(file), family_(family), use_(use) {}

  bool Seek(const Cell& key) override {
    const std::uint32_t partition = file_.TopIndex().LowerBound(key);
    if (partition == file_.TopIndex().runs()) return false;
    FindBlock(partition, key);
    SeekInBlock(key);
    return true;
  }

  // `key` is the first on its row.
  void SeekRowStart(std::uint32_t partition, const Cell& key) {
    FindBlock(partition, key);
    EnterRun(block_.LowerBound(key));
  }

  bool SeekRowBefore(std::string_view row) override {
    if (!row.empty() && Seek(Cell::FirstOn(row))) return PreviousRow();
    LoadLastBlockOf(file_.TopIndex().runs() - 1);
    run_ = block_.runs() - 1;
    RewindRow();
    return true;
  }

  bool NextRow() override {
    while (block_.RowGoesOn(run_)) {
      if (++run_ < block_.runs()) continue;
      // The row may fill many more blocks, so ask the index.
      const std::string next_row = std::string(cell_.row) + '\0';
      return Seek(Cell::FirstOn(next_row));
    }
    return NextRun();
  }

  bool PreviousRow() override {
    RewindRow();
    if (run_ == 0) {
      if (place_ > 0) {
        LoadBlock(place_ - 1);
      } else if (partition_ > 0) {
        LoadLastBlockOf(partition_ - 1);
      } else {
        return false;
      }
      run_ = block_.runs();
    }
    --run_;
    RewindRow();
    return true;
  }

  bool NextInRow() override {
    if (cells_.done()) return block_.RowGoesOn(run_) && NextRun();
    DecodeCell(cells_, cell_);
    return true;
  }

  bool SeekInRow(const Cell& key) override {
    if (block_.RowGoesOn(block_.runs() - 1) &&
        CompareInStore(index_.FirstCellOf(place_), key) < 0) {
      // If the row ends before the key, the seek overshoots it. Going back leaves us in the row,
      // which is all that a failed move promises.
      if (Seek(key) && SameBytes(cell_.row, key.row)) return true;
      SeekRowBefore(std::string(key.row) + '\0');
      return false;
    }
    EnterRun(std::max(block_.LowerBound(key), run_ + 1) - 1);
    while (CompareInRow(cell_, key) < 0) {
      if (!NextInRow()) return false;
    }
    return true;
  }

 private:
  void FindBlock(std::uint32_t partition, const Cell& key) {
    LoadIndex(partition);
    LoadBlock(index_.LowerBound(key));
  }

  void LoadIndex(std::uint32_t partition) {
    if (partition == partition_) return;
    index_pin_ = file_.Index(partition);
    index_ = Block(index_pin_.bytes());
    partition_ = partition;
    place_ = kNone;
  }

  void LoadBlock(std::uint32_t place) {
    if (place == place_) return;
    if (place >= index_.runs()) ThrowMalformed();
    BlockCache::Slot* slot = index_pin_.child(place);
    block_pin_ = slot != nullptr ? BlockCache::Find(*slot) : StoreFile::Pin();
    (block_pin_ ? file_.counters().cache_hits : file_.counters().cache_misses).Add();
    if (!block_pin_) {
      const bool keep = use_.keep_in_cache && CachesBlocks(family_);
      block_pin_ = file_.Read(EntryAt(partition_, place), keep ? slot : nullptr);
    }
    block_ = Block(block_pin_.bytes());
    place_ = place;
    use_.bytes_read += block_pin_.bytes().size();
  }

  void LoadLastBlockOf(std::uint32_t partition) {
    LoadIndex(partition);
    LoadBlock(index_.runs() - 1);
  }

  void EnterRun(std::uint32_t run) {
    if (run >= block_.runs()) ThrowMalformed();
    run_ = run;
    cells_ = block_.OpenRun(run, cell_.row);
    DecodeCell(cells_, cell_);
  }

  bool NextRun() {
    if (run_ + 1 < block_.runs()) {
      EnterRun(run_ + 1);
      return true;
    }
    if (place_ + 1 < index_.runs()) {
      LoadBlock(place_ + 1);
    } else if (partition_ + 1 < file_.TopIndex().runs()) {
      LoadIndex(partition_ + 1);
      LoadBlock(0);
    } else {
      return false;
    }
    EnterRun(0);
    return true;
  }

  // The index has said that the block's last key is at or after `key`.
  void SeekInBlock(const Cell& key) {
    const std::uint32_t after = block_.LowerBound(key);
    if (after > 0) {
      EnterRun(after - 1);
      if (SameBytes(cell_.row, key.row)) {
        while (!cells_.done()) {
          DecodeCell(cells_, cell_);
          if (CompareInRow(cell_, key) >= 0) return;
        }
      }
    }
    EnterRun(after);
  }

  // To the first cell of the row that `run_` is in.
  void RewindRow() {
    while (run_ > 0 && block_.RowGoesOn(run_ - 1)) --run_;
    EnterRun(run_);
    if (run_ == 0 && block_.starts_mid_row()) Seek(Cell::FirstOn(std::string(cell_.row)));
  }

  const StoreFile& file_;
  const FamilyDescriptor& family_;
  BlockUse& use_;
  std::uint32_t partition_ = kNone;
  std::uint32_t place_ = kNone;
  std::uint32_t run_ = 0;
  StoreFile::Pin index_pin_;
  StoreFile::Pin block_pin_;
  Block index_;
  Block block_;
  Decoder cells_;
};

// A row that spans partitions has each column in the bloom of the one where that column starts.
bool MayHaveColumn(const StoreFile& file, const OneRow& wanted, std::string_view qualifier) {
  const Block& top = file.TopIndex();
  const std::uint32_t partition = top.LowerBound(Cell::FirstOn(wanted.row, {}, qualifier));
  return partition < top.runs() &&
         file.BloomMayHave(partition, ColumnKeyFor(wanted.hash, qualifier));
}

bool BloomPasses(const StoreFile& file, std::uint32_t partition, const OneRow& wanted) {
  const BloomKind kind = file.info().bloom;
  if (kind.type == BloomType::kNone) return true;
  const std::uint64_t key = kind.prefix_bytes > 0 ? RowKeyFor(kind, wanted.row) : wanted.hash;
  if (!file.BloomMayHave(partition, key)) return false;
  if (kind.type != BloomType::kRowCol || wanted.qualifiers == nullptr) return true;
  // Family markers lie in the empty column, and bear on all the others.
  return (!file.info().only_puts && MayHaveColumn(file, wanted, "")) ||
         std::ranges::any_of(*wanted.qualifiers, [&](const std::string& qualifier) {
           return MayHaveColumn(file, wanted, qualifier);
         });
}

}  // namespace

std::unique_ptr<Cursor> NewFileCursor(const StoreFile& file, const FamilyDescriptor& family,
                                      BlockUse& use) {
  return std::make_unique<FileCursor>(file, family, use);
}

std::unique_ptr<Cursor> FileCursorOnRow(const StoreFile& file, const FamilyDescriptor& family,
                                        BlockUse& use, const OneRow& wanted) {
  const Cell key = Cell::FirstOn(wanted.row);
  const std::uint32_t partition = file.TopIndex().LowerBound(key);
  if (partition == file.TopIndex().runs()) return nullptr;
  if (!BloomPasses(file, partition, wanted)) {
    file.counters().bloom_skips.Add();
    return nullptr;
  }
  auto cursor = std::make_unique<FileCursor>(file, family, use);
  cursor->SeekRowStart(partition, key);
  return SameBytes(cursor->cell().row, wanted.row) ? std::move(cursor) : nullptr;
}

}  // namespace hblite::storage
