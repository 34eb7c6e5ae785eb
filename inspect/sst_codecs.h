// inspect/sst_codecs.h: the compressions of an SST's blocks, by the numbers that RocksDB stores.
//
// Each compressed block starts with its unpacked size, as a varint.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace hblite::inspect {

enum class Codec : std::uint8_t { kNone = 0, kSnappy = 1, kZlib = 2, kLz4 = 4, kZstd = 7 };

// Empty for a number that hblite does not write.
constexpr std::string_view NameOf(Codec codec) {
  switch (codec) {
    case Codec::kNone:
      return "NONE";
    case Codec::kSnappy:
      return "SNAPPY";
    case Codec::kZlib:
      return "GZ";
    case Codec::kLz4:
      return "LZ4";
    case Codec::kZstd:
      return "ZSTD";
  }
  return {};
}

// 0 unless `packed` starts with a size that a block could have.
std::uint64_t UnpackedSize(std::string_view packed);

// The result is `packed` itself, or lies in `buffer`. Empty if it does not unpack.
std::optional<std::string_view> Unpack(Codec codec, std::string_view packed, std::string& buffer);

// Whether a compressed block that starts like `packed` might unpack to bytes that start with the
// two of `lead`. Quick, and wrong about once in 10,000 for noise.
bool MayUnpackTo(std::string_view lead, std::string_view packed);

}  // namespace hblite::inspect
