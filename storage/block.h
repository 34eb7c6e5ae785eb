// storage/block.h: sorted cells, packed so that they can be searched where they lie.
//
//   | run count 4 | prefix size 2 | starts mid-row 2 | slot | slot | ... | run | run | ... |
//
//   slot:  | head 4 | offset of the run 4, whose top bit says that its row goes on in the next |
//   run:   | row size | row | cell | cell | ... |         A few cells of one row: see cell_codec.h.
//
// All rows in a block start with the same prefix. A head is the next four bytes of a run's row, as
// a number, so most steps of a binary search read only the slots.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "hblite/cell.h"
#include "model/coding.h"
#include "storage/cell_codec.h"

namespace hblite::storage {

// A view of bytes that must outlive it.
class Block {
 public:
  Block() = default;
  explicit Block(std::string_view bytes);

  [[nodiscard]] std::uint32_t runs() const { return runs_; }

  // Whether the first row began in the block before.
  [[nodiscard]] bool starts_mid_row() const { return LoadFixed<std::uint16_t>(&bytes_[6]) != 0; }

  // Whether the run's row has more cells in the next run, or the next block.
  [[nodiscard]] bool RowGoesOn(std::uint32_t run) const { return (Slot(run, 4) & kGoesOn) != 0; }

  [[nodiscard]] std::string_view BytesOf(std::uint32_t run) const {
    const std::size_t start = Slot(run, 4) & ~kGoesOn;
    const std::size_t end = run + 1 < runs_ ? Slot(run + 1, 4) & ~kGoesOn : bytes_.size();
    if (start > end || end > bytes_.size()) ThrowMalformed();
    return {bytes_.data() + start, end - start};
  }

  // Sets `row`, and returns the run's cells.
  Decoder OpenRun(std::uint32_t run, std::string_view& row) const {
    Decoder in(BytesOf(run));
    row = in.SizedBytes();
    return in;
  }

  [[nodiscard]] Cell FirstCellOf(std::uint32_t run) const;

  // The first run that starts at or after `key`; runs() if there is none.
  [[nodiscard]] std::uint32_t LowerBound(const Cell& key) const;

 private:
  friend class BlockBuilder;
  static constexpr std::size_t kHeaderBytes = 8;
  static constexpr std::size_t kSlotBytes = 8;
  static constexpr std::uint32_t kGoesOn = 1U << 31;

  [[nodiscard]] std::uint32_t Slot(std::uint32_t run, std::size_t field) const {
    return LoadFixed<std::uint32_t>(bytes_.data() + kHeaderBytes + run * kSlotBytes + field);
  }

  std::string_view bytes_;
  std::uint32_t runs_ = 0;
};

class BlockBuilder {
 public:
  explicit BlockBuilder(int cells_per_run) : cells_per_run_(cells_per_run) {}

  // Cells come in order. `same_row` says that this one's row is that of the one before.
  void Add(const Cell& cell, bool same_row);

  // Ends the block, which must not be empty. The bytes last until the next Finish.
  std::string_view Finish(bool row_goes_on);

  [[nodiscard]] std::size_t runs() const { return offsets_.size(); }
  [[nodiscard]] std::size_t bytes() const { return runs_.size() + runs() * Block::kSlotBytes; }

 private:
  [[nodiscard]] std::string_view RowAt(std::uint32_t offset) const;

  const int cells_per_run_;
  Encoder runs_;
  Encoder finished_;
  std::vector<std::uint32_t> offsets_;
  Stamp previous_;
  int cells_in_run_ = 0;
  bool starts_mid_row_ = false;
};

}  // namespace hblite::storage
