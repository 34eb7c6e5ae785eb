#include "storage/block.h"

#include <algorithm>

#include "model/order.h"
#include "model/prefetch.h"

namespace hblite::storage {
namespace {

std::uint32_t HeadOf(std::string_view row, std::size_t prefix_size) {
  std::uint32_t head = 0;
  for (std::size_t i = prefix_size; i < prefix_size + 4; ++i) {
    head = head << 8 | (i < row.size() ? static_cast<unsigned char>(row[i]) : 0);
  }
  return head;
}

}  // namespace

Block::Block(std::string_view bytes) : bytes_(bytes) {
  Decoder in(bytes);
  runs_ = in.Fixed<std::uint32_t>();
  if (runs_ == 0) ThrowMalformed();
  in.Bytes(kHeaderBytes - sizeof runs_ + std::uint64_t{runs_} * kSlotBytes);
}

Cell Block::FirstCellOf(std::uint32_t run) const {
  Cell cell;
  Decoder cells = OpenRun(run, cell.row);
  DecodeCell(cells, cell);
  return cell;
}

std::uint32_t Block::LowerBound(const Cell& key) const {
  Prefetch(bytes_.data(), kHeaderBytes + runs_ * kSlotBytes + 64);
  std::string_view prefix;
  OpenRun(0, prefix);
  prefix = prefix.substr(0, LoadFixed<std::uint16_t>(&bytes_[4]));
  if (const int order = CompareBytes(key.row.substr(0, prefix.size()), prefix)) {
    return order < 0 ? 0 : runs_;
  }
  const std::uint32_t head = HeadOf(key.row, prefix.size());
  std::uint32_t low = 0;
  for (std::uint32_t count = runs_; count > 0;) {
    const std::uint32_t middle = low + count / 2;
    const std::uint32_t middle_head = Slot(middle, 0);
    bool before = middle_head < head;
    if (middle_head == head) [[unlikely]] {
      Prefetch(BytesOf(middle).data(), BytesOf(middle).size());  // Most likely the run sought.
      before = CompareInStore(FirstCellOf(middle), key) < 0;
    }
    low = before ? middle + 1 : low;
    count = before ? count - count / 2 - 1 : count / 2;
  }
  return low;
}

void BlockBuilder::Add(const Cell& cell, bool same_row) {
  if (offsets_.empty() || !same_row || cells_in_run_ == cells_per_run_) {
    if (offsets_.empty()) {
      starts_mid_row_ = same_row;
    } else if (same_row) {
      offsets_.back() |= Block::kGoesOn;
    }
    offsets_.push_back(static_cast<std::uint32_t>(runs_.size()));
    runs_.SizedBytes(cell.row);
    previous_ = {};
    cells_in_run_ = 0;
  }
  runs_.Commit(EncodeCell(runs_.Reserve(MaxEncodedBytes(cell)), cell, previous_));
  ++cells_in_run_;
}

std::string_view BlockBuilder::RowAt(std::uint32_t offset) const {
  return Decoder(runs_.view().substr(offset & ~Block::kGoesOn)).SizedBytes();
}

std::string_view BlockBuilder::Finish(bool row_goes_on) {
  if (row_goes_on) offsets_.back() |= Block::kGoesOn;
  const std::string_view first = RowAt(offsets_.front());
  const auto prefix_size = static_cast<std::uint16_t>(
      std::ranges::mismatch(first, RowAt(offsets_.back())).in1 - first.begin());
  const auto runs_start =
      static_cast<std::uint32_t>(Block::kHeaderBytes + runs() * Block::kSlotBytes);

  finished_.Clear();
  finished_.Fixed(static_cast<std::uint32_t>(runs()));
  finished_.Fixed(prefix_size);
  finished_.Fixed(static_cast<std::uint16_t>(starts_mid_row_));
  for (const std::uint32_t offset : offsets_) {
    finished_.Fixed(HeadOf(RowAt(offset), prefix_size));
    finished_.Fixed(offset + runs_start);
  }
  finished_.Bytes(runs_.view());
  runs_.Clear();
  offsets_.clear();
  return finished_.view();
}

}  // namespace hblite::storage
