// storage/block.h: sorted cells, packed so that they can be searched where they lie.
//
//   | run count 4 | prefix size 2 | flags 2 | slot | slot | ... | run | run | ... |
//
//   slot:  | head 4 | offset of the run 4, whose top bit says that its row goes on in the next |
//   run:   | row size | row | cell | cell | ... |         A few cells of one row: see cell_codec.h.
//
// All rows in a block start with the same prefix. A head is the next four bytes of a run's row, as
// a number, so most steps of a binary search read only the slots. In a block that holds just one
// row, the prefix and the heads are those of each run's first qualifier instead.
//
// Two spare bits in a run's first cell describe the run, so that reads can take or pass it whole.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "hblite/cell.h"
#include "model/coding.h"
#include "storage/cell_codec.h"

namespace hblite::storage {

inline constexpr int kCellsPerRun = 16;

// A lone put has no TTL of its own, and nothing else in the file bears on it: no other cell of its
// column, and no family marker.
inline constexpr std::uint8_t kRunOfLonePuts = 0x80;
inline constexpr std::uint8_t kRunOfOneColumn = 0x01;

// What a cell shares with the one before it.
enum class Shares : std::uint8_t { kNothing, kRow, kColumn };

// A view of bytes that must outlive it.
class Block {
 public:
  Block() = default;
  explicit Block(std::string_view bytes) : bytes_(bytes) {
    Decoder in(bytes);
    runs_ = in.Fixed<std::uint32_t>();
    if (runs_ == 0) ThrowMalformed();
    in.Bytes(kHeaderBytes - sizeof runs_ + std::uint64_t{runs_} * kSlotBytes);
  }

  [[nodiscard]] std::uint32_t runs() const { return runs_; }

  // Whether the first row began in the block before.
  [[nodiscard]] bool starts_mid_row() const { return (bytes_[6] & kStartsMidRow) != 0; }

  // Whether each run is a whole row of lone puts.
  [[nodiscard]] bool holds_lone_rows() const { return (bytes_[6] & kHoldsLoneRows) != 0; }

  // Whether the run's row has more cells in the next run, or the next block.
  [[nodiscard]] bool RowGoesOn(std::uint32_t run) const { return (Slot(run, 4) & kGoesOn) != 0; }

  [[nodiscard]] std::string_view BytesOf(std::uint32_t run) const {
    const std::size_t start = Slot(run, 4) & ~kGoesOn;
    const std::size_t end = run + 1 < runs_ ? Slot(run + 1, 4) & ~kGoesOn : bytes_.size();
    if (start > end || end > bytes_.size()) ThrowMalformed();
    return {bytes_.data() + start, end - start};
  }

  // Sets `row`, and returns the run's cells.
  [[gnu::always_inline]] Decoder OpenRun(std::uint32_t run, std::string_view& row) const {
    Decoder in(BytesOf(run));
    row = in.SizedBytes();
    return in;
  }

  // How much of its start a search reads.
  [[nodiscard]] std::size_t search_bytes() const { return kHeaderBytes + runs_ * kSlotBytes + 64; }

  [[nodiscard]] std::string_view RowOf(std::uint32_t run) const {
    return Decoder(BytesOf(run)).SizedBytes();
  }
  [[nodiscard]] Cell FirstCellOf(std::uint32_t run) const;

  // The first run that starts at or after `key`; runs() if there is none.
  [[nodiscard]] std::uint32_t LowerBound(const Cell& key) const;

 private:
  friend class BlockBuilder;
  static constexpr std::size_t kHeaderBytes = 8;
  static constexpr std::size_t kSlotBytes = 8;
  static constexpr std::uint32_t kGoesOn = 1U << 31;
  static constexpr int kStartsMidRow = 1;
  static constexpr int kHoldsOneRow = 2;
  static constexpr int kHoldsLoneRows = 4;

  [[nodiscard]] std::uint32_t Slot(std::uint32_t run, std::size_t field) const {
    return LoadFixed<std::uint32_t>(bytes_.data() + kHeaderBytes + run * kSlotBytes + field);
  }
  [[nodiscard]] std::uint32_t FirstHeadFrom(std::uint64_t head) const;
  [[nodiscard]] std::uint32_t BreakTie(std::uint32_t first, const Cell& key) const;

  std::string_view bytes_;
  std::uint32_t runs_ = 0;
};

class BlockBuilder {
 public:
  // Cells come in order.
  void Add(const Cell& cell, Shares shares);

  // Ends the block, which must not be empty, given what the next cell shares with its last. The
  // bytes last until the next Finish.
  std::string_view Finish(Shares next);

  [[nodiscard]] std::size_t runs() const { return offsets_.size(); }
  [[nodiscard]] std::size_t bytes() const { return runs_.size() + runs() * Block::kSlotBytes; }

  // These two need a block that is not empty, and last until the next change.
  [[nodiscard]] std::string_view last_qualifier() const {
    return {runs_.view().data() + qualifier_offset_, qualifier_size_};
  }
  [[nodiscard]] Cell LastKey() const;

 private:
  void EndRun(Shares next);
  [[nodiscard]] std::string_view NameAt(std::uint32_t offset, bool qualifier) const;

  Encoder runs_;
  Encoder finished_;
  std::vector<std::uint32_t> offsets_;
  int flags_ = 0;
  bool row_has_family_marker_ = false;

  // Of the last run.
  Stamp previous_;
  int cells_in_run_ = 0;
  std::size_t flags_offset_ = 0;
  std::uint8_t run_flags_ = 0;
  std::size_t older_versions_bytes_ = 0;  // Of its last column.

  // Of the last cell.
  std::size_t qualifier_offset_ = 0;
  std::size_t qualifier_size_ = 0;
  CellType type_ = CellType::kPut;
};

}  // namespace hblite::storage
