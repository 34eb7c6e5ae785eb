#include "storage/block.h"

#include <algorithm>
#include <limits>

#include "model/order.h"
#include "model/prefetch.h"

namespace hblite::storage {
namespace {

std::uint32_t HeadOf(std::string_view name, std::size_t prefix_size) {
  if (name.size() >= prefix_size + 4) {
    return __builtin_bswap32(LoadFixed<std::uint32_t>(&name[prefix_size]));
  }
  std::uint32_t head = 0;
  for (std::size_t i = prefix_size, shift = 24; i < name.size(); ++i, shift -= 8) {
    head |= std::uint32_t{static_cast<unsigned char>(name[i])} << shift;
  }
  return head;
}

}  // namespace

Cell Block::FirstCellOf(std::uint32_t run) const {
  Cell cell;
  Decoder cells = OpenRun(run, cell.row);
  DecodeCell(cells, cell);
  return cell;
}

std::uint32_t Block::LowerBound(const Cell& key) const {
  std::string_view name;
  std::string_view sought = key.row;
  OpenRun(0, name);
  if ((bytes_[6] & kHoldsOneRow) != 0) {
    if (const int order = CompareBytes(key.row, name)) return order < 0 ? 0 : runs_;
    name = FirstCellOf(0).qualifier;
    sought = key.qualifier;
  }
  const std::string_view prefix = name.substr(0, LoadFixed<std::uint16_t>(&bytes_[4]));
  if (const int order = CompareBytes(sought.substr(0, prefix.size()), prefix)) {
    return order < 0 ? 0 : runs_;
  }
  const std::uint32_t head = HeadOf(sought, prefix.size());
  const std::uint32_t run = FirstHeadFrom(head);
  return run < runs_ && Slot(run, 0) == head ? BreakTie(run, key) : run;
}

// Without branches, as the CPU could not predict them.
inline std::uint32_t Block::FirstHeadFrom(std::uint64_t head) const {
  std::uint32_t low = 0;
  for (std::uint32_t count = runs_; count > 1; count -= count / 2) {
    const std::uint32_t middle = low + count / 2;
    low = Slot(middle, 0) < head ? middle : low;
  }
  return low + (Slot(low, 0) < head ? 1 : 0);
}

// Among the runs that have the same head as `first`, of which there is mostly no other.
std::uint32_t Block::BreakTie(std::uint32_t first, const Cell& key) const {
  std::uint32_t end = first + 1;
  if (end < runs_ && Slot(end, 0) == Slot(first, 0)) {
    end = FirstHeadFrom(std::uint64_t{Slot(first, 0)} + 1);
  } else {
    Prefetch<Reuse::kUnlikely>(BytesOf(first).data(),
                               BytesOf(first).size());  // Most likely the run sought.
  }
  while (first < end) {
    const std::uint32_t middle = first + (end - first) / 2;
    Cell cell;
    Decoder cells = OpenRun(middle, cell.row);
    int order = CompareBytes(cell.row, key.row);
    if (order == 0 && !IsRowStart(key)) {
      DecodeCell(cells, cell);
      order = CompareInRow(cell, key);
    }
    if (order < 0) {
      first = middle + 1;
    } else {
      end = middle;
    }
  }
  return first;
}

void BlockBuilder::Add(const Cell& cell, Shares shares) {
  // After a column with many old versions a run ends early, so that a read can jump them.
  constexpr std::size_t kWorthAJumpBytes = 256;
  if (offsets_.empty() || shares == Shares::kNothing || cells_in_run_ == kCellsPerRun ||
      (shares == Shares::kRow && older_versions_bytes_ >= kWorthAJumpBytes)) {
    if (offsets_.empty()) {
      flags_ = shares == Shares::kNothing ? Block::kHoldsLoneRows : Block::kStartsMidRow;
    } else {
      EndRun(shares);
    }
    offsets_.push_back(static_cast<std::uint32_t>(runs_.size()));
    runs_.SizedBytes(cell.row);
    flags_offset_ = runs_.size();
    run_flags_ = kRunOfLonePuts | kRunOfOneColumn;
    previous_ = {};
    cells_in_run_ = 0;
  } else if (shares != Shares::kColumn) {
    run_flags_ &= ~kRunOfOneColumn;
  }
  if (shares == Shares::kNothing) row_has_family_marker_ = false;
  if (cell.is_marker() && cell.qualifier.empty()) row_has_family_marker_ = true;
  if (shares == Shares::kColumn || cell.is_marker() || cell.ttl_ms != kNoTtl ||
      row_has_family_marker_) {
    run_flags_ &= ~kRunOfLonePuts;
  }

  const std::size_t start = runs_.size();
  runs_.Commit(EncodeCell(runs_.Reserve(MaxEncodedBytes(cell)), cell, previous_));
  ++cells_in_run_;
  older_versions_bytes_ =
      shares == Shares::kColumn ? older_versions_bytes_ + runs_.size() - start : 0;
  qualifier_size_ = cell.qualifier.size();
  qualifier_offset_ = runs_.size() - cell.value.size() - qualifier_size_;
  type_ = cell.type;
}

void BlockBuilder::EndRun(Shares next) {
  if (next != Shares::kNothing) offsets_.back() |= Block::kGoesOn;
  if (next == Shares::kColumn) run_flags_ &= ~kRunOfLonePuts;
  if (next != Shares::kNothing || (run_flags_ & kRunOfLonePuts) == 0)
    flags_ &= ~Block::kHoldsLoneRows;
  char& flags = *runs_.At(flags_offset_);
  flags = static_cast<char>(flags | run_flags_);
}

Cell BlockBuilder::LastKey() const {
  return {.row = NameAt(offsets_.back(), /*qualifier=*/false),
          .qualifier = last_qualifier(),
          .timestamp = previous_.timestamp,
          .type = type_};
}

// The row of the run at `offset`, or its first qualifier.
std::string_view BlockBuilder::NameAt(std::uint32_t offset, bool qualifier) const {
  Decoder in(runs_.view().substr(offset & ~Block::kGoesOn));
  const std::string_view row = in.SizedBytes();
  if (!qualifier) return row;
  Cell cell;
  DecodeCell(in, cell);
  return cell.qualifier;
}

std::string_view BlockBuilder::Finish(Shares next) {
  EndRun(next);
  const bool one_row =
      runs() > 1 && NameAt(offsets_.front(), false) == NameAt(offsets_.back(), false);
  const std::string_view first =
      NameAt(offsets_.front(), one_row).substr(0, std::numeric_limits<std::uint16_t>::max());
  const auto prefix_size = static_cast<std::uint16_t>(
      std::ranges::mismatch(first, NameAt(offsets_.back(), one_row)).in1 - first.begin());
  const auto runs_start =
      static_cast<std::uint32_t>(Block::kHeaderBytes + runs() * Block::kSlotBytes);

  finished_.Clear();
  char* at = finished_.Reserve(runs_start + runs_.size());
  at = WriteFixed(WriteFixed(at, static_cast<std::uint32_t>(runs())), prefix_size);
  at = WriteFixed<std::uint16_t>(at, flags_ | (one_row ? Block::kHoldsOneRow : 0));
  for (const std::uint32_t offset : offsets_) {
    at = WriteFixed(WriteFixed(at, HeadOf(NameAt(offset, one_row), prefix_size)),
                    offset + runs_start);
  }
  finished_.Commit(WriteBytes(at, runs_.view()));
  runs_.Clear();
  offsets_.clear();
  return finished_.view();
}

}  // namespace hblite::storage
