// wire/cell_block.h: cells as KeyValues, end to end, which travel behind a call's message.
//
//   u32 size of the rest | u32 key size | u32 value size | key | value | [u16 tags size | tags]
//   key: u16 row size | row | u8 family size | family | qualifier | i64 timestamp | u8 type
//   tag: u16 size of the rest | u8 type | data
#pragma once

#include <bitset>
#include <cstdint>
#include <string_view>

#include "hblite/cell.h"
#include "hblite/row.h"
#include "wire/buffer.h"
#include "wire/field_reader.h"

namespace hblite::wire {

// What a client chose when it connected. With kNone its cells travel inside the messages.
enum class CellCodec { kNone, kKeyValue, kKeyValueWithTags };

// The types of tag, other than the TTL's, that were passed over.
using TagTypes = std::bitset<256>;

// Its calls throw kDoNotRetry for a damaged block. The bytes must outlive it and its cells.
class CellBlockReader {
 public:
  CellBlockReader() : CellBlockReader(std::string_view()) {}
  explicit CellBlockReader(std::string_view block) : block_(block, "The cell block") {}

  Cell Next(TagTypes* others = nullptr);
  [[nodiscard]] std::string_view rest() const { return block_.rest(); }
  [[nodiscard]] bool empty() const { return block_.rest().empty(); }

  // Splits off the next `count` cells, or all if there are fewer, without judging them. So an
  // action that fails cannot leave its cells to the next.
  CellBlockReader Take(int count);

 private:
  FieldReader block_;
};

void AppendCell(const Cell& cell, CellCodec codec, Buffer& block);
void AppendCells(const Row& row, CellCodec codec, Buffer& block);

// The TTL among a cell's tags, or kNoTtl. Without `others`, any other tag throws kUnsupported.
std::int64_t TtlOfTags(std::string_view tags, TagTypes* others = nullptr);

// The tags of a cell that has this TTL.
std::string TagsOfTtl(std::int64_t ttl_ms);

}  // namespace hblite::wire
