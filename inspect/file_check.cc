#include "inspect/file_check.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "inspect/sst_walk.h"
#include "inspect/words.h"
#include "model/order.h"
#include "storage/sst.h"
#include "storage/store_file.h"

namespace hblite::inspect {
namespace {

using storage::Block;
using storage::EntryAt;

// Stands for a key, which may be megabytes long.
std::uint64_t HashOfKey(const Cell& key) {
  const auto stamp = static_cast<std::uint64_t>(key.timestamp) * 16 + static_cast<int>(key.type);
  return Hash(key.row, Hash(key.qualifier, stamp));
}

bool InOrder(const Cell& earlier, const Cell& later) {
  const int order = CompareInStore(earlier, later);
  return order < 0 || (order == 0 && earlier.sequence >= later.sequence);
}

[[noreturn]] void Refuse(const std::string& problem) {
  throw Error(ErrorCode::kCorruption, problem);
}

class Check {
 public:
  Check(FileWindow& file, std::uint64_t number, storage::BloomKind bloom, const CellSink& sink)
      : file_(file), sink_(sink), result_{.found = {.number = number, .bloom = bloom}} {}

  CheckedFile Run() {
    WalkSsts(file_, [&](const SstPiece& piece) { Visit(piece); });
    if (!has_top_index_ && result_.damage.empty())
      NoteDamage(file_.size(), "the top index is missing");
    if (!is_complete_) result_.gaps.push_back({{AfterLastBlock(), ""}, damage_offset_.value_or(0)});
    for (Finding& finding : file_.Unreadable()) result_.damage.push_back(std::move(finding));

    storage::FileInfo& found = result_.found;
    found.last_row = last_.row;
    found.only_puts = found.markers == 0;
    if (result_.damage.empty()) {
      for (storage::EarlierSst& sst : ssts_) {
        sst.identity.footer_hash = storage::HashOfFooter(file_.file(), sst.identity.bytes);
      }
      found.identity = ssts_.back().identity;
      found.earlier_ssts = {ssts_.begin(), ssts_.end() - 1};
    }
    return std::move(result_);
  }

 private:
  void Visit(const SstPiece& piece) {
    if (piece.kind == SstPiece::Kind::kDamaged)
      NoteDamage(piece.offset, std::string(piece.content));
    if (piece.kind == SstPiece::Kind::kFooter) {
      ssts_.push_back({last_entry_.value_or(0), {piece.offset + piece.bytes}});
    }
    if (piece.kind != SstPiece::Kind::kEntry) return;
    if (last_entry_ && piece.entry <= *last_entry_) {
      return NoteContradiction(piece.offset, "an entry is out of its place");
    }
    try {
      const std::uint32_t place = piece.entry & 0xFF;
      if (piece.entry == storage::kTopIndexEntry) {
        VisitTopIndex(piece);
      } else if (place == storage::kIndexPlace) {
        VisitIndex(piece);
      } else if (place == storage::kBloomPlace) {
        VisitBloom(piece);
      } else {
        VisitBlock(piece);
      }
      last_entry_ = piece.entry;
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kCorruption) throw;  // From the sink.
      NoteDamage(piece.offset, error.what());
    }
  }

  void NoteDamage(std::uint64_t offset, std::string problem) {
    result_.damage.push_back({file_.name(), offset, std::move(problem)});
    if (!damage_offset_) damage_offset_ = offset;
  }

  void NoteContradiction(std::uint64_t offset, std::string problem) {
    NoteDamage(offset, std::move(problem));
    if (!result_.contradiction) result_.contradiction = offset;
  }

  [[nodiscard]] std::string AfterLastBlock() const {
    return last_row_.empty() || row_goes_on_ ? last_row_ : last_row_ + '\0';
  }

  void CheckOrder(const Block& block, bool follows_last) {
    const bool has_last = !last_row_.empty();
    if ((has_last && !InOrder(last_, cells_.front())) ||
        std::ranges::adjacent_find(cells_, std::not_fn(InOrder)) != cells_.end()) {
      Refuse("a block's cells are out of order");
    }
    bool rows_join = !follows_last || (block.starts_mid_row() == row_goes_on_ &&
                                       row_goes_on_ == (cells_.front().row == last_row_));
    for (std::uint32_t run = 0; run + 1 < block.runs(); ++run) {
      rows_join &= block.RowGoesOn(run) == SameBytes(block.RowOf(run), block.RowOf(run + 1));
    }
    if (!rows_join) Refuse("a block is wrong about where its rows end");
  }

  void VisitBlock(const SstPiece& piece) {
    DecodeBlock(piece.content, cells_);
    const Block block(piece.content);
    CheckOrder(block, piece.entry == next_block_);
    if (piece.entry != next_block_) {
      if (!damage_offset_) NoteDamage(piece.offset, "a block before this one is missing");
      std::string end(cells_.front().row);
      if (block.starts_mid_row()) end += '\0';
      result_.gaps.push_back({{AfterLastBlock(), std::move(end)}, *damage_offset_});
    }
    if (!last_keys_.empty() && last_keys_.begin()->first >> 8 != piece.entry >> 8) EndPartition();
    std::string_view row = last_row_;
    for (const Cell& cell : cells_) {
      const bool same_row = SameBytes(std::exchange(row, cell.row), cell.row);
      result_.found.Include(cell);
      NoteBloomKeys(cell, same_row);
      if (sink_) sink_(cell, same_row);
    }
    last_ = cells_.back();
    last_.row = last_row_ = cells_.back().row;
    last_.qualifier = last_qualifier_ = cells_.back().qualifier;
    row_goes_on_ = block.RowGoesOn(block.runs() - 1);
    last_keys_[piece.entry] = HashOfKey(last_);
    next_block_ = piece.entry + 1;
    damage_offset_.reset();
  }

  void NoteBloomKeys(const Cell& cell, bool same_row) {
    const storage::BloomKind kind = result_.found.bloom;
    if (kind.type == BloomType::kNone) return;
    if (!same_row || bloom_keys_.empty()) {
      bloom_keys_.push_back(row_key_ = storage::RowKeyFor(kind, cell.row));
    }
    if (kind.type == BloomType::kRowCol) {
      bloom_keys_.push_back(storage::ColumnKeyFor(row_key_, cell.qualifier));
    }
  }

  [[nodiscard]] bool HasBlocksOf(const SstPiece& piece) const {
    return !last_keys_.empty() && last_keys_.begin()->first >> 8 == piece.entry >> 8;
  }

  void VisitBloom(const SstPiece& piece) {
    if (!HasBlocksOf(piece)) return;
    const auto has = [&](std::uint64_t key) {
      return storage::BloomMayContain(piece.content, key);
    };
    if (!std::ranges::all_of(bloom_keys_, has)) {
      NoteContradiction(piece.offset, "a bloom filter lacks a key of its partition");
    }
    bloom_keys_.clear();
  }

  void VisitIndex(const SstPiece& piece) {
    DecodeBlock(piece.content, cells_);
    const std::uint32_t partition = piece.entry >> 8;
    partitions_[partition] = {HashOfKey(cells_.back()), cells_.size()};
    if (!damage_offset_ && !bloom_keys_.empty())
      NoteDamage(piece.offset, "a bloom filter is missing");
    if (!HasBlocksOf(piece)) return;
    const auto is_listed = [&](const auto& block) {
      const std::uint32_t place = block.first & 0xFF;
      return place < cells_.size() && HashOfKey(cells_[place]) == block.second;
    };
    const bool has_last = next_block_ == EntryAt(partition, 0) + cells_.size();
    if (!std::ranges::all_of(last_keys_, is_listed) || (!has_last && !damage_offset_)) {
      NoteContradiction(piece.offset, "an index does not match its blocks");
    }
    if (has_last) next_block_ = EntryAt(partition + 1, 0);
    EndPartition();
  }

  void EndPartition() {
    last_keys_.clear();
    bloom_keys_.clear();
  }

  void VisitTopIndex(const SstPiece& piece) {
    DecodeBlock(piece.content, cells_);
    has_top_index_ = true;
    if (const std::uint64_t number = cells_[0].sequence; number != result_.found.number) {
      result_.is_misnamed = true;
      NoteDamage(piece.offset, "the file holds the contents of " + io::StoreFileName(number));
    }
    is_complete_ = !last_row_.empty() && CompareInStore(cells_.back(), last_) == 0 && !row_goes_on_;
    const bool has_all = partitions_.size() == cells_.size();
    bool matches = (has_all && is_complete_) || !result_.damage.empty();
    std::uint64_t blocks = 0;
    for (const auto& [number, partition] : partitions_) {
      matches =
          matches && number < cells_.size() && HashOfKey(cells_[number]) == partition.last_key;
      // Format 1 does not count the blocks.
      if (matches && has_all && !cells_[number].value.empty()) {
        matches = Decoder(cells_[number].value).Varint() == blocks;
      }
      blocks += partition.blocks;
    }
    if (!matches) NoteContradiction(piece.offset, "the top index does not match the indexes");
  }

  struct Partition {
    std::uint64_t last_key;
    std::uint64_t blocks;
  };

  FileWindow& file_;
  const CellSink& sink_;
  CheckedFile result_;
  std::vector<Cell> cells_;
  std::vector<storage::EarlierSst> ssts_;
  std::map<std::uint32_t, Partition> partitions_;
  std::optional<std::uint32_t> last_entry_;
  bool has_top_index_ = false;
  bool is_complete_ = false;  // The last block was read.

  // Of the partition being read.
  std::map<std::uint32_t, std::uint64_t> last_keys_;  // By entry.
  std::vector<std::uint64_t> bloom_keys_;
  std::uint64_t row_key_ = 0;

  // Of the last sound block.
  Cell last_;
  std::string last_row_;
  std::string last_qualifier_;
  bool row_goes_on_ = false;
  std::uint32_t next_block_ = 0;
  std::optional<std::uint64_t> damage_offset_;  // The first since.
};

}  // namespace

void DecodeBlock(std::string_view bytes, std::vector<Cell>& cells) {
  cells.clear();
  const Block block(bytes);
  for (std::uint32_t run = 0; run < block.runs(); ++run) {
    Cell cell;
    Decoder in = block.OpenRun(run, cell.row);
    if (cell.row.empty() || cell.row.size() > kMaxRowBytes) ThrowMalformed();
    do {
      storage::DecodeCell(in, cell);
      if ((cell.type != CellType::kPut && cell.type < CellType::kDelete) || cell.timestamp < 0) {
        ThrowMalformed();
      }
      cells.push_back(cell);
    } while (!in.done());
  }
}

CheckedFile CheckStoreFile(FileWindow& file, std::uint64_t number, storage::BloomKind bloom,
                           const CellSink& sink) {
  return Check(file, number, bloom, sink).Run();
}

std::optional<std::string> Disagreement(const storage::FileInfo& listed,
                                        const storage::FileInfo& found) {
  std::optional<std::string> first;
  const auto compare = [&](std::string_view what, const auto& said, const auto& seen) {
    if (first || said == seen) return;
    first = fmt::format("its {} is {}, but the manifest says {}", what, seen, said);
  };
  compare("size", listed.identity.bytes, found.identity.bytes);
  compare("footer's hash", listed.identity.footer_hash, found.identity.footer_hash);
  compare("number of SSTs", listed.earlier_ssts.size() + 1, found.earlier_ssts.size() + 1);
  for (std::size_t i = 0; !first && i < found.earlier_ssts.size(); ++i) {
    const storage::EarlierSst& said = listed.earlier_ssts[i];
    const storage::EarlierSst& seen = found.earlier_ssts[i];
    compare("SST's last entry", said.last_entry, seen.last_entry);
    compare("SST's end", said.identity.bytes, seen.identity.bytes);
    compare("SST's footer's hash", said.identity.footer_hash, seen.identity.footer_hash);
  }
  compare("number of cells", listed.cells, found.cells);
  compare("first row", Quoted(listed.first_row, kMaxRowBytes),
          Quoted(found.first_row, kMaxRowBytes));
  compare("last row", Quoted(listed.last_row, kMaxRowBytes), Quoted(found.last_row, kMaxRowBytes));
  compare("lowest timestamp", listed.time_span.min, found.time_span.min);
  compare("highest timestamp", listed.time_span.max, found.time_span.max);
  compare("earliest put", listed.earliest_put, found.earliest_put);
  compare("first write", listed.min_sequence, found.min_sequence);
  compare("last write", listed.max_sequence, found.max_sequence);
  // Format 1 says nothing of these.
  if (listed.only_puts) compare("number of markers", std::uint64_t{0}, found.markers);
  if (listed.markers > 0) compare("number of markers", listed.markers, found.markers);
  if (std::min(listed.first_expiry, listed.last_expiry) != kLatestTimestamp) {
    compare("first expiry", listed.first_expiry, found.first_expiry);
    compare("last expiry", listed.last_expiry, found.last_expiry);
  }
  return first;
}

}  // namespace hblite::inspect
