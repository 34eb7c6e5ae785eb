// wal/record.h: the framing of records, in log segments and in the manifest.
//
//   | header check 4 | length 4 | payload check 4 | sequence 8 | synced offset 8 | payload |
//
// The header check is seeded with the file's number and the record's offset, so zeros, stale
// sectors and a record quoted inside a value never pass for one. The synced offset says how much of
// the file was on disk when the record was made. A record with no payload is a seal: it carries
// only that fact.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

#include "model/coding.h"

namespace hblite::wal {

inline constexpr std::size_t kHeaderBytes = 28;
inline constexpr std::size_t kMaxRecordBytes = std::size_t{1} << 30;

struct Record {
  std::uint64_t sequence = 0;
  std::uint64_t synced_offset = 0;
  std::string_view payload{};
};

struct Position {
  std::uint64_t file_number = 0;
  std::uint64_t offset = 0;
};

// Writes a payload where it will lie, which saves a copy. Null for a seal.
using PayloadWriter = std::function<void(Encoder&)>;

// Adds a record to `out`, and moves `position` past it. If this throws, neither has changed.
void EncodeRecord(std::uint64_t sequence, std::uint64_t synced_offset, const PayloadWriter& payload,
                  Position& position, Encoder& out);

// The length of the payload, if `bytes` start with the header of a record at `position`.
std::optional<std::uint32_t> PayloadBytes(std::string_view bytes, Position position);

// The record that `bytes` start with, if it is whole and belongs at `position`.
std::optional<Record> DecodeRecordAt(std::string_view bytes, Position position);

}  // namespace hblite::wal
