#include "storage/file_cursor.h"

#include <string>

#include "model/order.h"
#include "storage/bloom.h"

namespace hblite::storage {
namespace {

constexpr std::uint32_t kNone = ~std::uint32_t{0};

// The position is a path: partition, block in it, run in that, and the cells left in the run.
class FileCursor final : public Cursor {
 public:
  FileCursor(const StoreFile& file, std::string_view family, BlockUse& use)
      : Cursor(family), file_(file), use_(use) {}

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
    index_bytes_ = file_.Read(EntryAt(partition, kIndexPlace), /*keep=*/true);
    index_ = Block(index_bytes_.view());
    partition_ = partition;
    place_ = kNone;
  }

  void LoadBlock(std::uint32_t place) {
    if (place == place_) return;
    if (place >= index_.runs()) ThrowMalformed();
    block_bytes_ = file_.Read(EntryAt(partition_, place), use_.keep_in_cache);
    block_ = Block(block_bytes_.view());
    place_ = place;
    use_.bytes_read += block_bytes_.view().size();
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
  BlockUse& use_;
  std::uint32_t partition_ = kNone;
  std::uint32_t place_ = kNone;
  std::uint32_t run_ = 0;
  SharedBytes index_bytes_;
  SharedBytes block_bytes_;
  Block index_;
  Block block_;
  Decoder cells_;
};

}  // namespace

std::unique_ptr<Cursor> NewFileCursor(const StoreFile& file, std::string_view family,
                                      BlockUse& use) {
  return std::make_unique<FileCursor>(file, family, use);
}

std::unique_ptr<Cursor> FileCursorOnRow(const StoreFile& file, std::string_view family,
                                        BlockUse& use, std::string_view row,
                                        std::uint64_t row_hash) {
  const Cell key = Cell::FirstOn(row);
  const std::uint32_t partition = file.TopIndex().LowerBound(key);
  if (partition == file.TopIndex().runs()) return nullptr;
  if (file.info().has_bloom &&
      !BloomMayContain(file.Read(EntryAt(partition, kBloomPlace), /*keep=*/true).view(),
                       row_hash)) {
    return nullptr;
  }
  auto cursor = std::make_unique<FileCursor>(file, family, use);
  cursor->SeekRowStart(partition, key);
  return SameBytes(cursor->cell().row, row) ? std::move(cursor) : nullptr;
}

}  // namespace hblite::storage
