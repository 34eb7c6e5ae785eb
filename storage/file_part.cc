#include "storage/file_part.h"

#include <algorithm>
#include <utility>

namespace hblite::storage {
namespace {

// Blocks are numbered through the whole file.
struct BlockSpan {
  std::uint64_t first;
  std::uint64_t last;
};

// Files from the first release do not say, but all their partitions are full.
std::uint64_t BlocksBefore(const StoreFile& file, std::uint32_t partition) {
  const std::string_view count = file.TopIndex().FirstCellOf(partition).value;
  return count.empty() ? std::uint64_t{partition} * kBlocksPerPartition : Decoder(count).Varint();
}

// The block where `row` starts or would, or else the last.
std::uint64_t BlockOf(const StoreFile& file, std::string_view row) {
  const Cell key = Cell::FirstOn(row);
  const Block& top = file.TopIndex();
  const std::uint32_t partition = std::min(top.LowerBound(key), top.runs() - 1);
  StoreFile::Pin pin;
  file.PinIndex(partition, pin);
  const Block index(pin.bytes());
  return BlocksBefore(file, partition) + std::min(index.LowerBound(key), index.runs() - 1);
}

BlockSpan BlocksOf(const StoreFile& file, const FileShare& share) {
  return {BlockOf(file, share.start_row),
          BlockOf(file, share.end_row.empty() ? file.info().last_row + '\0' : share.end_row)};
}

}  // namespace

FilePart FilePart::Whole(std::shared_ptr<StoreFile> file) {
  const std::uint64_t bytes = file->info().identity.bytes;
  return {std::move(file), {.bytes = bytes}};
}

std::optional<FilePart> FilePart::Within(std::string_view start, std::string_view end) const {
  const FileInfo& info = file->info();
  FilePart part = *this;
  if (start > std::max(share.start_row, info.first_row)) part.share.start_row = start;
  if (!end.empty() && end <= info.last_row && (share.end_row.empty() || end < share.end_row)) {
    part.share.end_row = end;
  }
  const std::string& lowest = std::max(part.share.start_row, info.first_row);
  if (lowest > info.last_row || !part.share.Contains(lowest)) return std::nullopt;

  const BlockSpan own = BlocksOf(*file, part.share);
  const std::uint64_t all = BlocksOf(*file, {}).last + 1;
  part.share.bytes = info.identity.bytes / all * (own.last - own.first + 1);
  return part;
}

std::string FilePart::MiddleRow() const {
  const BlockSpan blocks = BlocksOf(*file, share);
  if (blocks.first == blocks.last) return {};
  const std::uint64_t middle = (blocks.first + blocks.last - 1) / 2 + 1;
  std::uint32_t partition = file->TopIndex().runs() - 1;
  while (partition > 0 && BlocksBefore(*file, partition) > middle) --partition;
  const auto place = static_cast<std::uint32_t>(middle - BlocksBefore(*file, partition));
  const StoreFile::Pin pin = file->Read(EntryAt(partition, place), nullptr);
  const std::string_view row = Block(pin.bytes()).FirstCellOf(0).row;
  const bool is_inside = row > std::max(share.start_row, file->info().first_row);
  return std::string(is_inside && share.Contains(row) ? row : "");
}

}  // namespace hblite::storage
