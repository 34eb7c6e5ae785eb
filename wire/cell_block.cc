#include "wire/cell_block.h"

#include <fmt/core.h>

#include "hblite/error.h"

namespace hblite::wire {
namespace {

constexpr std::uint8_t kTtlTag = 8;
constexpr std::size_t kTtlTagBytes = 2 + 1 + 8;
constexpr std::size_t kTimestampAndTypeBytes = 8 + 1;

CellType ToCellType(std::uint8_t code) {
  switch (const auto type = static_cast<CellType>(code)) {
    case CellType::kPut:
    case CellType::kDelete:
    case CellType::kDeleteFamilyVersion:
    case CellType::kDeleteColumn:
    case CellType::kDeleteFamily:
      return type;
    default:
      throw Error(ErrorCode::kDoNotRetry, fmt::format("No cell can have the type {}", code));
  }
}

void StoreTtlTag(char* to, std::int64_t ttl_ms) {
  to = StoreBigEndian<std::uint16_t>(to, kTtlTagBytes - 2);
  StoreBigEndian(StoreBigEndian(to, kTtlTag), ttl_ms);
}

}  // namespace

Cell CellBlockReader::Next(TagTypes* others) {
  FieldReader fields(block_.Sized<std::uint32_t>(), "A cell");
  const auto key_size = fields.Integer<std::uint32_t>();
  const auto value_size = fields.Integer<std::uint32_t>();
  FieldReader key(fields.Bytes(key_size), "A cell's key");

  Cell cell;
  cell.value = fields.Bytes(value_size);
  if (!fields.rest().empty()) cell.ttl_ms = TtlOfTags(fields.Sized<std::uint16_t>(), others);
  cell.row = key.Sized<std::uint16_t>();
  cell.family = key.Sized<std::uint8_t>();
  cell.qualifier =
      key.Bytes(std::max(key.rest().size(), kTimestampAndTypeBytes) - kTimestampAndTypeBytes);
  cell.timestamp = key.Integer<std::int64_t>();
  cell.type = ToCellType(key.Integer<std::uint8_t>());
  return cell;
}

CellBlockReader CellBlockReader::Take(int count) {
  const std::string_view rest = block_.rest();
  std::size_t size = 0;
  for (; count > 0 && size + 4 <= rest.size(); --count) {
    size += std::size_t{4} + LoadBigEndian<std::uint32_t>(rest.data() + size);
  }
  return CellBlockReader(block_.Bytes(std::min(size, rest.size())));
}

void AppendCell(const Cell& cell, CellCodec codec, Buffer& block) {
  const bool tagged = codec == CellCodec::kKeyValueWithTags && cell.ttl_ms != kNoTtl;
  const std::size_t size = cell.serialized_bytes() + (tagged ? 2 + kTtlTagBytes : 0);
  char* to = block.Extend(4 + size);
  to = StoreBigEndian(to, static_cast<std::uint32_t>(size));
  to = StoreBigEndian(to,
                      static_cast<std::uint32_t>(cell.serialized_bytes() - 8 - cell.value.size()));
  to = StoreBigEndian(to, static_cast<std::uint32_t>(cell.value.size()));
  to = StoreBytes(StoreBigEndian(to, static_cast<std::uint16_t>(cell.row.size())), cell.row);
  to = StoreBytes(StoreBigEndian(to, static_cast<std::uint8_t>(cell.family.size())), cell.family);
  to = StoreBigEndian(StoreBytes(to, cell.qualifier), cell.timestamp);
  to = StoreBytes(StoreBigEndian(to, static_cast<std::uint8_t>(cell.type)), cell.value);
  if (tagged) StoreTtlTag(StoreBigEndian<std::uint16_t>(to, kTtlTagBytes), cell.ttl_ms);
}

[[gnu::flatten]] void AppendCells(const Row& row, CellCodec codec, Buffer& block) {
  for (const Cell& cell : row) AppendCell(cell, codec, block);
}

std::int64_t TtlOfTags(std::string_view tags, TagTypes* others) {
  std::int64_t ttl_ms = kNoTtl;
  for (FieldReader list(tags, "A list of tags"); !list.rest().empty();) {
    FieldReader tag(list.Sized<std::uint16_t>(), "A tag");
    if (const auto type = tag.Integer<std::uint8_t>(); type == kTtlTag) {
      ttl_ms = std::min(ttl_ms, tag.Integer<std::int64_t>());
    } else if (others != nullptr) {
      others->set(type);
    } else {
      throw Error(ErrorCode::kUnsupported,
                  fmt::format("Cell tags of type {} are not supported; only the TTL tag is", type));
    }
  }
  return ttl_ms;
}

std::string TagsOfTtl(std::int64_t ttl_ms) {
  std::string tags(kTtlTagBytes, '\0');
  StoreTtlTag(tags.data(), ttl_ms);
  return tags;
}

}  // namespace hblite::wire
