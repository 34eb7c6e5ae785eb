#include "wal/record.h"

#include <fmt/core.h>

#include "hblite/error.h"

namespace hblite::wal {
namespace {

// Never zero, so that a run of zeros is never a header.
std::uint32_t HeaderCheck(const char* header, Position position) {
  const std::uint64_t seed = position.file_number << 40 ^ position.offset;
  return static_cast<std::uint32_t>(Hash({header + 4, kHeaderBytes - 4}, seed)) | 1;
}

std::uint32_t PayloadCheck(std::string_view payload) {
  return static_cast<std::uint32_t>(Hash(payload));
}

}  // namespace

void EncodeRecord(std::uint64_t sequence, std::uint64_t synced_offset, const PayloadWriter& payload,
                  Position& position, Encoder& out) {
  const std::size_t start = out.size();
  out.Commit(out.Reserve(kHeaderBytes) + kHeaderBytes);
  try {
    if (payload) payload(out);
    if (out.size() - start > kMaxRecordBytes) {
      throw Error(ErrorCode::kDoNotRetry,
                  fmt::format("One write of {} bytes is over the limit of {}", out.size() - start,
                              kMaxRecordBytes));
    }
  } catch (...) {
    out.Commit(out.At(start));
    throw;
  }
  const std::string_view bytes = out.view().substr(start + kHeaderBytes);
  char* header = out.At(start);
  char* at = WriteFixed(header + 4, static_cast<std::uint32_t>(bytes.size()));
  at = WriteFixed(at, PayloadCheck(bytes));
  WriteFixed(WriteFixed(at, sequence), synced_offset);
  WriteFixed(header, HeaderCheck(header, position));
  position.offset += kHeaderBytes + bytes.size();
}

std::optional<std::uint32_t> PayloadBytes(std::string_view bytes, Position position) {
  if (bytes.size() < kHeaderBytes) return std::nullopt;
  const char* header = bytes.data();
  if (LoadFixed<std::uint32_t>(header) != HeaderCheck(header, position)) return std::nullopt;
  return LoadFixed<std::uint32_t>(header + 4);
}

std::optional<Record> DecodeRecordAt(std::string_view bytes, Position position) {
  const std::optional<std::uint32_t> length = PayloadBytes(bytes, position);
  if (!length || bytes.size() - kHeaderBytes < *length) return std::nullopt;
  const std::string_view payload = bytes.substr(kHeaderBytes, *length);
  Decoder in(bytes.substr(8));
  if (in.Fixed<std::uint32_t>() != PayloadCheck(payload)) return std::nullopt;
  return Record{in.Fixed<std::uint64_t>(), in.Fixed<std::uint64_t>(), payload};
}

}  // namespace hblite::wal
