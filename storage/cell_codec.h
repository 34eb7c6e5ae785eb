// storage/cell_codec.h: a cell without its row and family, as log, memstore and blocks hold it.
//
//   | flags 1 | qualifier size | value size | timestamp 8 | sequence | TTL 8 | qualifier | value |
//
// Sizes and the sequence are varints. The flags hold the type, and say which of the three middle
// fields are there. A timestamp or sequence that is left out is that of the cell before.
#pragma once

#include <cstdint>

#include "hblite/cell.h"
#include "model/coding.h"

namespace hblite::storage {

inline constexpr std::uint8_t kTypeBits = 0x0E;
inline constexpr std::uint8_t kHasTimestamp = 0x10;
inline constexpr std::uint8_t kHasSequence = 0x20;
inline constexpr std::uint8_t kHasTtl = 0x40;

// What a cell may take over from the one before it. The default matches no cell.
struct Stamp {
  std::int64_t timestamp = -1;
  std::uint64_t sequence = ~std::uint64_t{0};
};

inline std::size_t MaxEncodedBytes(const Cell& cell) {
  return 17 + 3 * kMaxVarintBytes + cell.qualifier.size() + cell.value.size();
}

// Returns the end of what it wrote, and leaves the cell's own stamp in `previous`.
[[gnu::always_inline]] inline char* EncodeCell(char* at, const Cell& cell, Stamp& previous) {
  const bool has_timestamp = cell.timestamp != previous.timestamp;
  const bool has_sequence = cell.sequence != previous.sequence;
  const bool has_ttl = cell.ttl_ms != kNoTtl;
  *at++ = static_cast<char>(static_cast<int>(cell.type) | (has_timestamp ? kHasTimestamp : 0) |
                            (has_sequence ? kHasSequence : 0) | (has_ttl ? kHasTtl : 0));
  at = WriteVarint(WriteVarint(at, cell.qualifier.size()), cell.value.size());
  if (has_timestamp) at = WriteFixed(at, cell.timestamp);
  if (has_sequence) at = WriteVarint(at, cell.sequence);
  if (has_ttl) at = WriteFixed(at, cell.ttl_ms);
  previous = {cell.timestamp, cell.sequence};
  return WriteBytes(WriteBytes(at, cell.qualifier), cell.value);
}

// `cell` must hold the cell before, if there is one. Its row and family stay as they are. Returns
// the flags.
[[gnu::always_inline]] inline std::uint8_t DecodeCell(Decoder& decoder, Cell& cell) {
  Decoder in = decoder;  // A local copy stays in registers.
  const auto flags = in.Fixed<std::uint8_t>();
  const auto [qualifier_size, value_size] = in.TwoVarints();
  cell.type = static_cast<CellType>(flags & kTypeBits);
  cell.ttl_ms = kNoTtl;
  if ((flags & (kHasTimestamp | kHasSequence | kHasTtl)) != 0) {
    if ((flags & kHasTimestamp) != 0) {
      cell.timestamp = in.Fixed<std::int64_t>();
      if (cell.timestamp < 0) ThrowMalformed();
    }
    if ((flags & kHasSequence) != 0) cell.sequence = in.Varint();
    if ((flags & kHasTtl) != 0) cell.ttl_ms = in.Fixed<std::int64_t>();
  }
  cell.qualifier = in.Bytes(qualifier_size);
  cell.value = in.Bytes(value_size);
  decoder = in;
  return flags;
}

}  // namespace hblite::storage
