// inspect/sst_walk.h: every byte of a store file, as the blocks and footers of its SSTs.
//
// RocksDB gives no offsets, and nothing at all from an SST whose index or footer is damaged. So
// this reads the layout itself (see docs/format.md). While an SST's index is sound, that says where
// each block ends. Without it, a block ends where a checksum of it follows, and the next one after
// damage is found by how entries begin.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "inspect/file_window.h"
#include "inspect/sst_codecs.h"

namespace hblite::inspect {

struct SstPiece {
  enum class Kind { kEntry, kIndex, kProperties, kMetaIndex, kFooter, kDamaged };

  Kind kind;
  std::uint64_t offset;
  std::uint64_t bytes;       // In the file.
  std::string_view content;  // An entry's value, unpacked; for damage, what is wrong.
  std::uint32_t entry = 0;
  Codec codec = Codec::kNone;
};

// `visit` must not read from `file`.
void WalkSsts(FileWindow& file, const std::function<void(const SstPiece&)>& visit);

}  // namespace hblite::inspect
