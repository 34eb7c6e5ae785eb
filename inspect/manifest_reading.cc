#include "inspect/manifest_reading.h"

#include <fmt/core.h>

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <string>

#include "inspect/sst_codecs.h"
#include "manifest/manifest.h"

namespace hblite::inspect {
namespace {

using Kind = RecordPiece::Kind;

bool HasHeaderAt(FileWindow& file, wal::Position position) {
  return wal::PayloadBytes(file.At(position.offset, wal::kHeaderBytes), position).has_value();
}

// Records are checked with the generation. A manifest's seal can be told without it, as it says
// that all before it is synced; then there are only so many generations to try.
std::optional<std::uint64_t> GenerationOfFirstSeal(FileWindow& file) {
  constexpr std::uint64_t kGenerations = 1 << 24;  // No more bits of it reach the check.
  int seals_left = 3;
  for (std::uint64_t at = 1; at + wal::kHeaderBytes <= file.size() && seals_left > 0; ++at) {
    const std::string_view header = file.At(at, wal::kHeaderBytes);
    if (LoadFixed<std::uint64_t>(&header[20]) != at || LoadFixed<std::uint32_t>(&header[4]) != 0) {
      continue;
    }
    for (std::uint64_t generation = 1; generation < kGenerations; ++generation) {
      if (wal::PayloadBytes(header, {generation, at})) return generation;
    }
    --seals_left;
  }
  return std::nullopt;
}

std::optional<manifest::Edit> TryDecode(std::string_view bytes) try {
  return manifest::DecodeEdit(bytes);
} catch (const Error&) {
  return std::nullopt;
}

bool IsPlausible(const manifest::Edit& edit) {
  if (!edit.tables.empty()) {
    const std::vector<FamilyDescriptor>& families = edit.tables[0].descriptor.families;
    const auto keeps_cells = [](const FamilyDescriptor& family) { return family.max_versions > 0; };
    return edit.tables[0].id > 0 && !families.empty() && std::ranges::all_of(families, keeps_cells);
  }
  if (!edit.regions.empty()) return edit.regions[0].table_id > 0 && !edit.regions[0].stores.empty();
  return !edit.snapshots.empty() && !edit.snapshots[0].regions.empty();
}

// An edit is a run of fields, each of which decodes alone.
void Scavenge(std::string_view bytes, manifest::State& state) {
  constexpr std::string_view kTags = "\x12\x1A\x6A";  // Table, region and snapshot.
  while (!(bytes = bytes.substr(std::min(bytes.find_first_of(kTags), bytes.size()))).empty()) {
    std::optional<manifest::Edit> edit;
    std::size_t size = UnpackedSize(bytes.substr(1));
    if (size > 0) {
      Decoder in(bytes.substr(1));
      in.Varint();
      size += in.Bytes(0).data() - bytes.data();
      if (size <= bytes.size()) edit = TryDecode(bytes.substr(0, size));
    }
    if (!edit || !IsPlausible(*edit)) {
      bytes.remove_prefix(1);
      continue;
    }
    // Were this number too high, the log's writes would be taken for flushed.
    for (manifest::RegionRecord& region : edit->regions) {
      for (manifest::StoreRecord& store : region.stores) {
        std::uint64_t in_files = 0;
        for (const auto& file : store.files) in_files = std::max(in_files, file.info.max_sequence);
        store.flushed_sequence = std::min(store.flushed_sequence, in_files);
      }
    }
    state.Apply(*edit);
    bytes.remove_prefix(size);
  }
}

}  // namespace

ManifestStart FindManifestStart(FileWindow& file) {
  const std::string line(file.At(0, 80));
  std::uint64_t format = 0;
  std::uint64_t generation = 0;
  // The line is made again from these numbers, which shows whether it was read right.
  std::sscanf(line.c_str(), "hblite format %" SCNu64 " generation %" SCNu64, &format, &generation);
  const std::string header = manifest::ManifestHeader(format, generation);
  if (format > manifest::kFormatVersion &&
      line.starts_with(fmt::format("hblite format {} ", format))) {
    throw Error(ErrorCode::kNewerFormat,
                fmt::format("{} has format {}, and this hblite reads up to format {}", file.name(),
                            format, manifest::kFormatVersion));
  }
  if (!line.starts_with(header)) format = 0;
  if (format == 0 || !HasHeaderAt(file, {generation, header.size()})) {
    const std::uint64_t found = GenerationOfFirstSeal(file).value_or(generation);
    if (std::exchange(generation, found) != found) format = 0;
  }
  return {format, {generation, manifest::ManifestHeader(format, generation).size()}};
}

std::optional<ManifestPiece> NextOfManifest(RecordWalk& walk, const ManifestStart& start) {
  const std::optional<RecordPiece> piece = walk.Next();
  if (!piece) return std::nullopt;
  ManifestPiece next{*piece};
  if (piece->kind == Kind::kRecord) next.edit = TryDecode(piece->record.payload);
  if (!next.edit && (piece->kind == Kind::kRecord || piece->offset == start.records.offset)) {
    next.piece.kind = Kind::kDamaged;
  }
  return next;
}

ManifestReading ReadManifest(FileWindow& file) {
  const ManifestStart start = FindManifestStart(file);
  ManifestReading reading{.is_ours = start.format > 0};
  if (start.format == 0) reading.damage.push_back({file.name(), 0, "the first line is damaged"});
  if (file.size() <= start.records.offset) {
    reading.doubt = {file.name(), file.size(), "the checkpoint is missing"};
    reading.damage.push_back(*reading.doubt);
  }
  RecordWalk walk(file, start.records);
  while (const std::optional<ManifestPiece> next = NextOfManifest(walk, start)) {
    const RecordPiece& piece = next->piece;
    if (next->edit) reading.state.Apply(*next->edit);
    if (!piece.is_gap()) {
      reading.is_ours = true;
    } else if (piece.kind != Kind::kDamaged) {
      reading.notes.push_back({file.name(), piece.offset, piece.Describe()});
      break;
    } else {
      reading.damage.push_back({file.name(), piece.offset, piece.Describe()});
      const bool was_a_seal =
          piece.bytes == wal::kHeaderBytes && piece.offset > start.records.offset;
      if (was_a_seal) continue;
      if (!reading.doubt) reading.doubt = reading.damage.back();
      constexpr std::uint64_t kMostScavenged = 64 << 20;
      const std::string_view bytes = file.At(piece.offset, std::min(piece.bytes, kMostScavenged));
      Scavenge(bytes.substr(std::min(bytes.size(), wal::kHeaderBytes)), reading.state);
    }
  }
  for (Finding& finding : file.Unreadable()) {
    if (!reading.doubt) reading.doubt = finding;
    reading.damage.push_back(std::move(finding));
  }
  return reading;
}

}  // namespace hblite::inspect
