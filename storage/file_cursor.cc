#include "storage/file_cursor.h"

#include <algorithm>
#include <array>
#include <string>

#include "model/order.h"
#include "model/prefetch.h"
#include "storage/bloom.h"
#include "storage/family_settings.h"

namespace hblite::storage {
namespace {

constexpr std::uint32_t kNone = ~std::uint32_t{0};

// The position is a path: partition, block in it, run in that, and the cells left in the run.
// A seek trusts the order of keys, so where one continues a read, it must also be seen to lead on.
// Otherwise a file that was written out of order could be read round and round.
class FileCursor final : public Cursor {
 public:
  FileCursor(const FilePart& part, const VisibilityRules& rules, BlockUse& use)
      : Cursor(rules.family->name, part.file->info().only_puts),
        file_(*part.file),
        share_(part.share.is_whole() ? nullptr : &part.share),
        family_(*rules.family),
        use_(use),
        keeps_lone_puts_(rules.KeepLonePuts(file_.info().earliest_put, file_.info().time_span.max)),
        wants_old_versions_(rules.max_versions > 1) {}

  // It lives in the read's scratch memory, which is freed all at once.
  static void* operator new(std::size_t size, Scratch& scratch) { return scratch.allocate(size); }
  static void operator delete(void* /*cursor*/) {}  // NOLINT(misc-new-delete-overloads)

  bool Seek(const Cell& key) override {
    last_row_back_ = kNowhere;
    const bool is_early = share_ != nullptr && key.row < share_->start_row;
    return SeekInFile(is_early ? Cell::FirstOn(share_->start_row) : key) && InShare();
  }

  bool SeekRowBefore(std::string_view row) override {
    last_row_back_ = kNowhere;
    if (share_ != nullptr && !share_->end_row.empty() && (row.empty() || row > share_->end_row)) {
      row = share_->end_row;
    }
    if (!row.empty() && SeekInFile(Cell::FirstOn(row))) return PreviousRow();
    LoadLastBlockOf(file_.TopIndex().runs() - 1);
    run_ = block_.runs() - 1;
    RewindRow();
    return InShare();
  }

  bool NextRow() override { return (run_ends_row_ ? NextRun() : LeaveLongRow()) && InShare(); }

  bool PreviousRow() override {
    if (run_ > 0 ? block_.RowGoesOn(run_ - 1) : block_.starts_mid_row()) RewindRow();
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
    PrefetchRun(run_ - 1);
    RewindRow();
    if (path() >= std::exchange(last_row_back_, path())) ThrowMalformed();
    return InShare();
  }

  bool NextInRow() override { return rest_of_run_.done() ? !run_ends_row_ && NextRun() : Step(); }

  bool SkipTo(const Cell& key) override {
    if (StepInRunTo(key)) return true;
    return NextInRow() && (CompareInRow(cell_, key) >= 0 || SeekInRow(key));
  }

  bool SeekInRow(const Cell& key_in_row) override {
    Cell key = key_in_row;
    key.row = cell_.row;
    if (block_.RowGoesOn(block_.runs() - 1) &&
        CompareInStore(index_.FirstCellOf(place_), key) < 0) {
      // If the row ends before the key, the seek overshoots it. Going back leaves us in the row,
      // which is all that a failed move promises.
      const std::string row(cell_.row);
      key.row = row;
      const Path from = path();
      if (SeekOnwards(key) && SameBytes(cell_.row, row)) return true;
      LoadIndex(from[0]);
      LoadBlock(from[1]);
      EnterRun(from[2]);
      return false;
    }
    EnterRun(std::max(block_.LowerBound(key), run_ + 1) - 1);
    return CompareInRow(cell_, key) >= 0 || StepInRunTo(key) || NextInRow();
  }

  void MoveToRun(std::uint32_t run) override { EnterRun(run); }

  // The top index has said that the partition's last key is at or after `key`.
  void SeekInPartition(std::uint32_t partition, const Cell& key) {
    LoadIndex(partition);
    const std::uint32_t place = index_.LowerBound(key);
    if (const BlockCache::Slot* slot = index_pin_.child(std::min(place, index_.runs() - 1))) {
      if (const char* block = BlockCache::AddressIn(*slot))
        Prefetch<Reuse::kUnlikely>(block, file_.search_bytes());
    }
    LoadBlock(place);
    const std::uint32_t after = block_.LowerBound(key);
    if (after > 0 && !IsRowStart(key)) {
      PrefetchRun(after - 1);
      EnterRun(after - 1);
      if (SameBytes(cell_.row, key.row) && StepInRunTo(key)) return;
    }
    EnterRun(after);
  }

 private:
  using Path = std::array<std::uint32_t, 3>;
  static constexpr Path kNowhere = {kNone, kNone, kNone};

  [[nodiscard]] Path path() const { return {partition_, place_, run_}; }
  [[nodiscard]] bool InShare() const { return share_ == nullptr || share_->Contains(cell_.row); }

  bool SeekInFile(const Cell& key) {
    const std::uint32_t partition = file_.TopIndex().LowerBound(key);
    if (partition == file_.TopIndex().runs()) return false;
    SeekInPartition(partition, key);
    return true;
  }

  bool SeekOnwards(const Cell& key) {
    const Path from = path();
    if (!SeekInFile(key)) return false;
    if (path() <= from) ThrowMalformed();
    return true;
  }

  // False, at the end of the run, if it has no further cell at or after `key`.
  bool StepInRunTo(const Cell& key) {
    if (run_is_one_column_ && IsPastColumn(key, cell_.qualifier)) {
      rest_of_run_.Finish();
    }
    while (!rest_of_run_.done()) {
      DecodeCell(rest_of_run_, cell_);
      if (CompareInRow(cell_, key) >= 0) return true;
    }
    return false;
  }

  void LoadIndex(std::uint32_t partition) {
    if (partition == partition_) return;
    file_.PinIndex(partition, index_pin_);
    index_ = Block(index_pin_.bytes());
    partition_ = partition;
    place_ = kNone;
  }

  void LoadBlock(std::uint32_t place) {
    if (place == place_) return;
    if (place >= index_.runs()) ThrowMalformed();
    BlockCache::Slot* slot = index_pin_.child(place);
    const bool cached = slot != nullptr && BlockCache::Find(*slot, block_pin_);
    if (cached) {
      file_.counters().cache_hits.Add();
    } else {
      file_.counters().cache_misses.Add();
      const bool keep = use_.keep_in_cache && CachesBlocks(family_);
      block_pin_ = file_.Read(EntryAt(partition_, place), keep ? slot : nullptr);
    }
    if (use_.observer != nullptr) [[unlikely]]
      use_.observer->Loaded(file_, EntryAt(partition_, place), block_pin_.bytes().size(), cached);
    block_ = Block(block_pin_.bytes());
    const bool is_kept = keeps_lone_puts_ && block_.holds_lone_rows() &&
                         (share_ == nullptr || (share_->Contains(block_.RowOf(0)) &&
                                                share_->Contains(block_.RowOf(block_.runs() - 1))));
    block_of_kept_rows_ = is_kept ? &block_ : nullptr;
    place_ = place;
    use_.bytes_read += block_pin_.bytes().size();
  }

  void LoadLastBlockOf(std::uint32_t partition) {
    LoadIndex(partition);
    LoadBlock(index_.runs() - 1);
  }

  [[gnu::always_inline]] void EnterRun(std::uint32_t run) {
    if (run >= block_.runs()) ThrowMalformed();
    run_ = run;
    run_ends_row_ = !block_.RowGoesOn(run);
    Decoder cells = block_.OpenRun(run, cell_.row);
    const std::uint8_t flags = DecodeCell(cells, cell_);
    rest_of_run_ = cells;
    keeps_run_ = keeps_lone_puts_ && (flags & kRunOfLonePuts) != 0;
    run_is_one_column_ = (flags & kRunOfOneColumn) != 0;
  }

  void PrefetchRun(std::uint32_t run) const {
    if (run < block_.runs())
      Prefetch<Reuse::kUnlikely>(block_.BytesOf(run).data(), block_.BytesOf(run).size());
  }

  [[gnu::always_inline]] bool NextRun() {
    if (run_is_one_column_ && !run_ends_row_ && !wants_old_versions_) {
      for (std::uint32_t run = run_ + 2; run < std::min(run_ + 5, block_.runs()); ++run) {
        Prefetch<Reuse::kUnlikely>(block_.BytesOf(run).data(), 128);
      }
    } else {
      PrefetchOnwards({cell_.row.data(), rest_of_run_.end()}, /*reversed=*/false);
    }
    if (run_ + 1 == block_.runs()) return NextBlock();
    EnterRun(run_ + 1);
    return true;
  }

  [[gnu::noinline]] bool NextBlock() {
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

  [[gnu::noinline]] bool LeaveLongRow() {
    while (block_.RowGoesOn(run_)) {
      if (++run_ < block_.runs()) continue;
      // The row may fill many more blocks, so ask the index.
      const std::string next_row = std::string(cell_.row) + '\0';
      return SeekOnwards(Cell::FirstOn(next_row));
    }
    return NextRun();
  }

  // To the first cell of the row that `run_` is in.
  void RewindRow() {
    while (run_ > 0 && block_.RowGoesOn(run_ - 1)) --run_;
    EnterRun(run_);
    if (run_ == 0 && block_.starts_mid_row()) SeekInFile(Cell::FirstOn(std::string(cell_.row)));
  }

  const StoreFile& file_;
  const FileShare* const share_;  // Null for the whole file.
  const FamilyDescriptor& family_;
  BlockUse& use_;
  const bool keeps_lone_puts_;
  const bool wants_old_versions_;
  bool run_is_one_column_ = false;
  std::uint32_t partition_ = kNone;
  std::uint32_t place_ = kNone;
  Path last_row_back_ = kNowhere;
  StoreFile::Pin index_pin_;
  StoreFile::Pin block_pin_;
  Block index_;
  Block block_;
};

// A row that spans partitions has each column in the bloom of the one where that column starts.
bool MayHaveColumns(const StoreFile& file, std::string_view row, std::uint64_t row_hash,
                    const Qualifiers& qualifiers) {
  const auto may_have = [&](std::string_view qualifier) {
    const Block& top = file.TopIndex();
    const std::uint32_t partition = top.LowerBound(Cell::FirstOn(row, {}, qualifier));
    return partition < top.runs() &&
           file.BloomMayHave(partition, ColumnKeyFor(row_hash, qualifier));
  };
  // Family markers lie in the empty column, and bear on all the others.
  return (!file.info().only_puts && may_have("")) || std::ranges::any_of(qualifiers, may_have);
}

}  // namespace

std::unique_ptr<Cursor> NewFileCursor(const FilePart& part, const VisibilityRules& rules,
                                      BlockUse& use) {
  return std::unique_ptr<Cursor>(new (use.scratch) FileCursor(part, rules, use));
}

std::unique_ptr<Cursor> FileCursorOnRow(const FilePart& part, const VisibilityRules& rules,
                                        BlockUse& use, std::string_view row,
                                        std::uint64_t row_hash) {
  const StoreFile& file = *part.file;
  const Qualifiers* chosen = rules.qualifiers;
  Cell key = Cell::FirstOn(row);
  // With no family marker to look for, the start of a wide row need not be read.
  if (chosen != nullptr && file.info().only_puts) key.qualifier = *chosen->begin();
  const std::uint32_t partition = file.TopIndex().LowerBound(key);
  if (partition == file.TopIndex().runs()) return nullptr;

  const BloomKind bloom = file.info().bloom;
  const std::uint64_t row_key = bloom.prefix_bytes > 0 ? RowKeyFor(bloom, row) : row_hash;
  if ((bloom.type != BloomType::kNone && !file.BloomMayHave(partition, row_key)) ||
      (bloom.type == BloomType::kRowCol && chosen != nullptr &&
       !MayHaveColumns(file, row, row_hash, *chosen))) {
    file.counters().bloom_skips.Add();
    use.NoteSkip(&part, Skip::kBloom);
    return nullptr;
  }
  std::unique_ptr<FileCursor> cursor(new (use.scratch) FileCursor(part, rules, use));
  cursor->SeekInPartition(partition, key);
  return SameBytes(cursor->cell().row, row) ? std::move(cursor) : nullptr;
}

}  // namespace hblite::storage
