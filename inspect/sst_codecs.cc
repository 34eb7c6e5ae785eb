#include "inspect/sst_codecs.h"

#define ZLIB_CONST
#include <lz4.h>
#include <snappy-c.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <array>
#include <span>

#include "model/coding.h"

namespace hblite::inspect {
namespace {

constexpr std::uint64_t kLargestBlock = (std::uint64_t{512} + 8) << 20;  // The largest cell fits.
constexpr std::size_t kMaxSizeBytes = 5;

// Where the size ends. 0 if it does not.
std::size_t SizeBytes(std::string_view packed) {
  for (std::size_t i = 0; i < std::min(packed.size(), kMaxSizeBytes); ++i) {
    if (static_cast<std::uint8_t>(packed[i]) < 0x80) return i + 1;
  }
  return 0;
}

// Whether it filled `out`.
bool Inflate(std::string_view in, std::span<char> out) {
  z_stream stream{};
  if (inflateInit2(&stream, -MAX_WBITS) != Z_OK) throw std::bad_alloc();
  stream.next_in = reinterpret_cast<const Bytef*>(in.data());
  stream.avail_in = static_cast<uInt>(in.size());
  stream.next_out = reinterpret_cast<Bytef*>(out.data());
  stream.avail_out = static_cast<uInt>(out.size());
  inflate(&stream, Z_SYNC_FLUSH);
  inflateEnd(&stream);
  return stream.avail_out == 0;
}

// Both of these codecs start with a run of plain bytes, after its length.
bool HasLiterals(std::string_view lead, std::string_view body) {
  const auto tag = static_cast<std::uint8_t>(body[0]);
  const auto lead_at = [&](std::size_t at) {
    return at < body.size() && body.substr(at).starts_with(lead);
  };
  const std::size_t snappy = 1 + std::max(0, (tag >> 2) - 59);
  const std::size_t lz4 =
      tag < 0xF0 ? 1 : std::min(body.find_first_not_of('\xFF', 1), body.size()) + 1;
  return ((tag & 3) == 0 && lead_at(snappy)) || lead_at(lz4);
}

}  // namespace

std::uint64_t UnpackedSize(std::string_view packed) {
  const std::uint64_t size = SizeBytes(packed) == 0 ? 0 : Decoder(packed).Varint();
  return size <= kLargestBlock ? size : 0;
}

std::optional<std::string_view> Unpack(Codec codec, std::string_view packed, std::string& buffer) {
  if (codec == Codec::kNone) return packed;
  const std::size_t size = UnpackedSize(packed);
  if (size == 0 || packed.size() > kLargestBlock) return std::nullopt;
  const std::string_view body = packed.substr(SizeBytes(packed));
  if (buffer.size() < size) buffer.resize(size);
  char* const out = buffer.data();
  std::size_t filled = 0;
  if (codec == Codec::kSnappy) {
    filled = size;
    if (snappy_uncompress(packed.data(), packed.size(), out, &filled) != SNAPPY_OK) filled = 0;
  } else if (codec == Codec::kZlib) {
    filled = Inflate(body, {out, size}) ? size : 0;
  } else if (codec == Codec::kLz4) {
    filled = std::max(0, LZ4_decompress_safe(body.data(), out, static_cast<int>(body.size()),
                                             static_cast<int>(size)));
  } else if (codec == Codec::kZstd) {
    filled = ZSTD_decompress(out, size, body.data(), body.size());
  }
  return filled == size ? std::optional(std::string_view(out, size)) : std::nullopt;
}

bool MayUnpackTo(std::string_view lead, std::string_view packed) {
  const std::string_view body = packed.substr(SizeBytes(packed));
  if (UnpackedSize(packed) == 0 || body.size() < 4) return false;
  if (LoadFixed<std::uint32_t>(body.data()) == ZSTD_MAGICNUMBER || HasLiterals(lead, body)) {
    return true;
  }
  std::array<char, 2> start{};
  return Inflate(body, start) && lead == std::string_view(start.data(), start.size());
}

}  // namespace hblite::inspect
