// wire/cell_block.h: cells as KeyValues, end to end, which travel behind a call's message.
//
//   u32 size of the rest | u32 key size | u32 value size | key | value | [u16 tags size | tags]
//   key: u16 row size | row | u8 family size | family | qualifier | i64 timestamp | u8 type
//   tag: u16 size of the rest | u8 type | data
#pragma once

#include <cstdint>
#include <string_view>

#include "hblite/cell.h"
#include "hblite/row.h"
#include "wire/buffer.h"
#include "wire/field_reader.h"

namespace hblite::wire {

// What a client chose when it connected. With kNone its cells travel inside the messages.
enum class CellCodec { kNone, kKeyValue, kKeyValueWithTags };

// Its calls throw kDoNotRetry for a damaged block. The bytes must outlive it and its cells.
class CellBlockReader {
 public:
  CellBlockReader() : CellBlockReader(std::string_view()) {}
  explicit CellBlockReader(std::string_view block) : block_(block, "The cell block") {}

  Cell Next();
  [[nodiscard]] bool empty() const { return block_.rest().empty(); }

  // Splits off the next `count` cells, or all if there are fewer, without judging them. So an
  // action that fails cannot leave its cells to the next.
  CellBlockReader Take(int count);

 private:
  FieldReader block_;
};

void AppendCells(const Row& row, CellCodec codec, Buffer& block);

// The TTL among a cell's tags, or kNoTtl. Throws kUnsupported for any other tag.
std::int64_t TtlOfTags(std::string_view tags);

}  // namespace hblite::wire
