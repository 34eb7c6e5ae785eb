#include "inspect/sst_walk.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "hblite/error.h"
#include "inspect/words.h"
#include "model/coding.h"

namespace hblite::inspect {
namespace {

using Kind = SstPiece::Kind;
using namespace std::string_view_literals;

constexpr std::uint64_t kTrailerBytes = 5;  // After each block: its codec and its checksum.
constexpr std::uint64_t kFooterBytes = 53;
constexpr std::string_view kFooterEnd = "\x05\0\0\0\xF7\xCF\xF4\x85\xB7\x41\xE2\x88"sv;
constexpr std::string_view kEntryLead = "\0\x0C"sv;  // A whole key follows, of 12 bytes.
constexpr std::string_view kKeyEnd = "\x01\0\0\0\0\0\0\0"sv;
constexpr std::string_view kEntryEnd = "\0\0\0\0\x01\0\0\0"sv;
constexpr std::uint64_t kLargestOwnBlock = 2 << 20;  // Of RocksDB's, with 65,536 entries.
constexpr std::uint64_t kPeekBytes = 1024;           // Enough to tell what starts somewhere.

// Where a block lies in its SST, without the trailer.
struct Handle {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;

  [[nodiscard]] std::uint64_t end() const { return offset + size + kTrailerBytes; }
};

Handle TakeHandle(Decoder& in) { return {in.Varint(), in.Varint()}; }

std::string FooterFor(Handle meta_index, Handle index) {
  Encoder out;
  out.Fixed<std::uint8_t>(4);  // The checksums are XXH3.
  for (const std::uint64_t n : {meta_index.offset, meta_index.size, index.offset, index.size}) {
    out.Varint(n);
  }
  std::string footer(out.view());
  footer.resize(kFooterBytes - kFooterEnd.size());
  return footer.append(kFooterEnd);
}

bool TrailerFits(std::uint64_t hash, const char* trailer) {
  const std::uint32_t codec = LoadFixed<std::uint8_t>(trailer);
  return LoadFixed<std::uint32_t>(trailer + 1) ==
         (static_cast<std::uint32_t>(hash) ^ codec * 0x6B9083D9);
}

// The start of an unpacked block that holds one entry.
struct EntryHead {
  std::uint32_t entry;
  std::size_t value_offset;
  std::uint64_t value_size;

  [[nodiscard]] std::uint64_t block_size() const {
    return value_offset + value_size + kEntryEnd.size();
  }
};

std::optional<EntryHead> HeadOf(std::string_view block) {
  if (!block.starts_with(kEntryLead)) return std::nullopt;
  block.remove_prefix(kEntryLead.size());
  const std::uint64_t size = UnpackedSize(block);
  if (size == 0) return std::nullopt;
  Decoder in(block);
  in.Varint();
  const std::string_view key(in.Bytes(0).data(), in.end());
  if (key.size() < 12 || key.substr(4, 8) != kKeyEnd) return std::nullopt;
  return EntryHead{__builtin_bswap32(LoadFixed<std::uint32_t>(key.data())),
                   kEntryLead.size() + block.size() - key.size() + 12, size};
}

// The ends of the blocks that an index lists, which must lie end to end up to `data_end`.
std::vector<std::uint64_t> EndsIn(std::string_view index, std::uint64_t data_end) {
  if (index.size() < 4) ThrowMalformed();
  const std::uint64_t restarts = LoadFixed<std::uint32_t>(&index[index.size() - 4]);
  Decoder in(Decoder(index).Bytes(index.size() - 4 - 4 * restarts));
  std::vector<std::uint64_t> ends;
  for (Handle block; !in.done(); ends.push_back(block.end())) {
    const std::uint64_t start = ends.empty() ? 0 : ends.back();
    const bool shares_key = in.Varint() > 0;
    in.SizedBytes();
    if (shares_key) {
      const std::uint64_t zigzag = in.Varint();
      block = {start, block.size + ((zigzag >> 1) ^ -(zigzag & 1))};
    } else {
      block = TakeHandle(in);
    }
    if (block.offset != start || block.size > data_end) ThrowMalformed();
  }
  if (ends.empty() || ends.back() != data_end) ThrowMalformed();
  return ends;
}

class Walk {
 public:
  Walk(FileWindow& file, const std::function<void(const SstPiece&)>& visit)
      : file_(file), visit_(visit) {}

  void Run() {
    // Only a footer says where its SST starts, so they are found from the last.
    std::vector<std::uint64_t> ends;
    std::uint64_t start = file_.size();
    while (const std::optional<Layout> layout = LayoutBefore(start)) {
      ends.push_back(std::exchange(start, layout->start));
    }
    if (start > 0 || ends.empty()) Search(0, start, /*footer_is_sound=*/false);
    for (auto end = ends.rbegin(); end != ends.rend(); start = *end++) {
      const std::uint64_t sst = start;
      const Layout layout = LayoutBefore(*end).value_or(Layout());
      for (const std::uint64_t block_end : layout.block_ends) {
        const std::uint64_t offset = std::exchange(start, sst + block_end);
        const std::optional<SstPiece> piece = BlockAt(offset, start - offset - kTrailerBytes);
        Emit(piece ? *piece : Damage(offset, start));
      }
      Search(start, *end, /*footer_is_sound=*/true);
    }
  }

 private:
  struct Layout {
    std::uint64_t start = 0;
    std::vector<std::uint64_t> block_ends{};  // From `start`, up to that of the index.
  };

  // Of the SST that ends at `end`, if its footer and index are sound.
  std::optional<Layout> LayoutBefore(std::uint64_t end) try {
    if (end < kFooterBytes) return std::nullopt;
    const std::string footer(file_.At(end - kFooterBytes, kFooterBytes));
    Decoder in(std::string_view(footer).substr(1));
    const Handle meta_index = TakeHandle(in);
    const Handle index = TakeHandle(in);
    if (footer != FooterFor(meta_index, index) ||
        std::max({meta_index.offset, meta_index.size, index.offset, index.size}) > end ||
        meta_index.end() + kFooterBytes > end || index.end() > meta_index.offset ||
        index.size > kLargestOwnBlock) {
      return std::nullopt;
    }
    const std::uint64_t start = end - kFooterBytes - meta_index.end();
    const std::optional<SstPiece> block = BlockAt(start + index.offset, index.size);
    if (!block) return std::nullopt;
    Layout layout{start, EndsIn(block->content, index.offset)};
    layout.block_ends.push_back(index.end());
    return layout;
  } catch (const Error&) {
    return std::nullopt;
  }

  std::optional<SstPiece> BlockAt(std::uint64_t offset, std::uint64_t size) {
    const std::string_view stored = file_.At(offset, size + kTrailerBytes);
    if (stored.size() != size + kTrailerBytes) return std::nullopt;
    if (!TrailerFits(Hash(stored.substr(0, size)), &stored[size])) return std::nullopt;
    const auto codec = static_cast<Codec>(stored[size]);
    const std::optional<std::string_view> block = Unpack(codec, stored.substr(0, size), unpacked_);
    if (!block) return std::nullopt;
    if (const auto head = HeadOf(*block); head && head->block_size() == block->size()) {
      return SstPiece{Kind::kEntry,  offset,
                      stored.size(), block->substr(head->value_offset, head->value_size),
                      head->entry,   codec};
    }
    const auto has = [&](std::string_view text) { return block->find(text) != block->npos; };
    const Kind kind = has("rocksdb.properties") ? Kind::kMetaIndex
                      : has("rocksdb.")         ? Kind::kProperties
                                                : Kind::kIndex;
    return SstPiece{kind, offset, stored.size(), *block, 0, codec};
  }

  // A block of unknown size that ends by `end`.
  std::optional<SstPiece> FindBlockAt(std::uint64_t offset, std::uint64_t end) {
    const std::string_view start = file_.At(offset, kPeekBytes);
    if (const std::optional<EntryHead> head = HeadOf(start)) {
      if (offset + head->block_size() + kTrailerBytes > end) return std::nullopt;
      return BlockAt(offset, head->block_size());
    }
    // A block is only kept compressed if that makes it smaller.
    end = std::min(end, offset + std::max(UnpackedSize(start), kLargestOwnBlock) + kTrailerBytes);
    XXH3_state_t state;
    XXH3_INITSTATE(&state);
    XXH3_64bits_reset(&state);
    constexpr std::uint64_t kStep = 16 << 10;
    for (std::uint64_t at = offset; at + kTrailerBytes <= end; at += kStep) {
      const std::string bytes(file_.At(at, std::min(kStep + kTrailerBytes - 1, end - at)));
      std::size_t hashed = 0;
      for (std::size_t i = 0; i + kTrailerBytes <= bytes.size(); ++i) {
        if (NameOf(static_cast<Codec>(bytes[i])).empty()) continue;
        XXH3_64bits_update(&state, &bytes[hashed], i - hashed);
        hashed = i;
        if (!TrailerFits(XXH3_64bits_digest(&state), &bytes[i])) continue;
        if (std::optional<SstPiece> block = BlockAt(offset, at + i - offset)) return block;
      }
      XXH3_64bits_update(&state, &bytes[hashed], std::min(kStep, bytes.size()) - hashed);
    }
    return std::nullopt;
  }

  bool IsFooterAt(std::uint64_t offset) {
    const std::string_view bytes = file_.At(offset, kFooterBytes);
    return bytes.size() == kFooterBytes && bytes.ends_with(kFooterEnd);
  }

  // The first place after damage at `offset` where the file goes on.
  std::uint64_t Resume(std::uint64_t offset, std::uint64_t end) {
    for (++offset; offset < end && !IsFooterAt(offset);) {
      const std::string_view start = file_.At(offset, kPeekBytes);
      std::optional<SstPiece> piece;
      if (HeadOf(start) || MayUnpackTo(kEntryLead, start)) piece = FindBlockAt(offset, end);
      if (!piece || piece->kind != Kind::kEntry) {
        ++offset;
        continue;
      }
      if (piece->entry > last_entry_) break;
      // A stored value holds an SST of its own.
      for (; piece; piece = IsFooterAt(offset) ? std::nullopt : FindBlockAt(offset, end)) {
        offset += piece->bytes;
      }
      ++offset;
    }
    return std::min(offset, end);
  }

  // Goes through [offset, end) with no index.
  void Search(std::uint64_t offset, std::uint64_t end, bool footer_is_sound) {
    bool met_damage = false;  // In this SST.
    bool may_end = false;
    while (offset < end) {
      std::optional<SstPiece> piece;
      if (IsFooterAt(offset)) {
        piece = SstPiece{Kind::kFooter, offset, kFooterBytes, {}};
        // Something kept the last SST's layout from being read.
        if (!std::exchange(met_damage, false) && !footer_is_sound && offset + kFooterBytes == end) {
          piece = SstPiece{Kind::kDamaged, offset, kFooterBytes, "the footer is damaged"};
        }
      } else if (piece = FindBlockAt(offset, end); !piece) {
        piece = Damage(offset, Resume(offset, end));
        met_damage = true;
      }
      Emit(*piece);
      offset += piece->bytes;
      may_end = piece->kind == Kind::kFooter || piece->kind == Kind::kDamaged;
    }
    if (!may_end) Emit({Kind::kDamaged, offset, 0, "the file is cut short before its footer"});
  }

  SstPiece Damage(std::uint64_t offset, std::uint64_t end) {
    problem_ = "a bad checksum over " + Counted(end - offset, "byte");
    return {Kind::kDamaged, offset, end - offset, problem_};
  }

  void Emit(const SstPiece& piece) {
    if (piece.kind == Kind::kEntry) last_entry_ = piece.entry;
    visit_(piece);
  }

  FileWindow& file_;
  const std::function<void(const SstPiece&)>& visit_;
  std::string unpacked_;
  std::string problem_;
  std::uint32_t last_entry_ = 0;
};

}  // namespace

void WalkSsts(FileWindow& file, const std::function<void(const SstPiece&)>& visit) {
  Walk(file, visit).Run();
}

}  // namespace hblite::inspect
