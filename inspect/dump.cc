// Each piece of a file is a line that starts with its offset. What the piece holds is indented.
#include "hblite/dump.h"

#include <fmt/format.h>

#include <bit>
#include <filesystem>
#include <map>
#include <ostream>
#include <utility>

#include "hblite/bytes.h"
#include "hblite/error.h"
#include "inspect/edit_text.h"
#include "inspect/file_check.h"
#include "inspect/log_check.h"
#include "inspect/manifest_reading.h"
#include "inspect/sst_walk.h"
#include "inspect/words.h"
#include "region/log_entry.h"
#include "storage/store_file.h"

namespace hblite {
namespace {

using inspect::Counted;
using inspect::FileWindow;
using inspect::Quoted;
using inspect::RecordPiece;
using inspect::SstPiece;

// What the manifest beside a file calls things.
struct Names {
  explicit Names(const io::Folder& folder) {
    manifest::Edit all;
    try {
      FileWindow file(folder, std::string(io::kManifestName));
      all = inspect::ReadManifest(file).state.Checkpoint();
    } catch (const Error& error) {
      if (error.code() == ErrorCode::kNewerFormat) throw;
    }
    std::map<std::uint64_t, const manifest::TableRecord*> tables;
    for (const manifest::TableRecord& table : all.tables) tables[table.id] = &Learn(table);
    for (const manifest::SnapshotRecord& snapshot : all.snapshots) {
      for (const manifest::RegionRecord& region : snapshot.regions) Learn(region, snapshot.table);
    }
    for (const manifest::RegionRecord& region : all.regions) {
      if (tables.contains(region.table_id)) Learn(region, *tables[region.table_id]);
    }
  }

  const manifest::TableRecord& Learn(const manifest::TableRecord& table) {
    by_id[table.id] = table.descriptor.name;
    for (std::size_t i = 0; i < table.family_ids.size(); ++i) {
      by_id[table.family_ids[i]] = table.descriptor.families[i].name;
    }
    return table;
  }

  void Learn(const manifest::RegionRecord& region, const manifest::TableRecord& table) {
    for (std::size_t i = 0; i < std::min(region.stores.size(), table.family_ids.size()); ++i) {
      for (const manifest::FileRecord& file : region.stores[i].files) {
        by_file[io::StoreFileName(file.info.number)] = {table.descriptor.name,
                                                        table.descriptor.families[i].name};
      }
    }
  }

  [[nodiscard]] std::string Of(std::uint64_t id) const {
    const auto name = by_id.find(id);
    return name == by_id.end() ? fmt::format("#{}", id) : name->second;
  }

  std::map<std::uint64_t, std::string> by_id;                          // Tables and families.
  std::map<std::string, std::pair<std::string, std::string>> by_file;  // Its table and family.
};

class Dumper {
 public:
  Dumper(const io::Folder& folder, FileWindow& file, std::ostream& out, const DumpOptions& options)
      : folder_(folder), file_(file), out_(out), options_(options) {}

  void DumpManifest() {
    const inspect::ManifestStart start = inspect::FindManifestStart(file_);
    Title("a manifest");
    if (start.format == 0) {
      Damage(0, "the first line is damaged");
    } else {
      Line("offset 0: format {}, generation {}", start.format, start.records.file_number);
    }
    if (file_.size() <= start.records.offset) Damage(file_.size(), "the checkpoint is missing");
    inspect::EditText text;
    inspect::RecordWalk walk(file_, start.records);
    while (const auto next = inspect::NextOfManifest(walk, start)) {
      const RecordPiece& piece = next->piece;
      if (!next->edit) {
        DumpSealOrGap(piece);
        continue;
      }
      Line("offset {}: {}, {} bytes", piece.offset,
           piece.offset == start.records.offset ? "checkpoint" : "edit", piece.bytes);
      for (const std::string& line : text.LinesOf(*next->edit)) Line("  {}", line);
    }
  }

  void DumpLog(std::uint64_t number) {
    const Names names(folder_);
    Title("a log segment");
    inspect::RecordWalk walk(file_, {number, 0});
    while (const std::optional<RecordPiece> piece = walk.Next()) {
      if (piece->kind != RecordPiece::Kind::kRecord) {
        DumpSealOrGap(*piece);
      } else if (!inspect::IsLogEntry(piece->record.payload)) {
        Damage(piece->offset, "a record passes its checksum but does not decode");
      } else {
        region::LogEntryReader entry(piece->record.payload);
        Line("offset {}: write {} to table {}, {} bytes, made when the first {} were synced",
             piece->offset, piece->record.sequence,
             Bytes::ToStringBinary(names.Of(entry.table_id())), piece->bytes,
             piece->record.synced_offset);
        while (options_.cells && entry.NextSlice()) {
          family_ = entry.family_id() == region::kExpiryNotes ? "(expiry note)"
                                                              : names.Of(entry.family_id());
          for (const Cell& cell : entry.cells()) Line("  {}", CellText(cell));
        }
      }
    }
  }

  void DumpStoreFile() {
    const Names names(folder_);
    if (const auto owner = names.by_file.find(file_.name()); owner != names.by_file.end()) {
      family_ = owner->second.second;
      Title(fmt::format("a store file of table {}, family {}",
                        Bytes::ToStringBinary(owner->second.first),
                        Bytes::ToStringBinary(family_)));
    } else {
      Title("a store file");
    }
    inspect::WalkSsts(file_, [&](const SstPiece& piece) {
      try {
        DumpPiece(piece);
      } catch (const Error& error) {
        if (error.code() != ErrorCode::kCorruption) throw;
        Damage(piece.offset, error.what());
      }
    });
  }

  std::optional<Finding> Finish() {
    for (const Finding& finding : file_.Unreadable()) Damage(finding.offset, finding.what);
    Flush();
    return first_damage_;
  }

 private:
  template <typename... Arguments>
  void Line(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    fmt::format_to(std::back_inserter(text_), format, std::forward<Arguments>(arguments)...);
    text_ += '\n';
    if (text_.size() >= 64 << 10) Flush();
  }

  void Flush() {
    if (!(out_ << text_ << std::flush)) throw Error(ErrorCode::kIo, "Cannot write the dump");
    text_.clear();
  }

  void Title(std::string_view what) {
    Line("{}: {}, {}", Bytes::ToStringBinary(file_.name()), what, Counted(file_.size(), "byte"));
  }

  void Damage(std::uint64_t offset, std::string_view problem) {
    Line("offset {}: DAMAGED: {}", offset, problem);
    if (!first_damage_) first_damage_ = {file_.name(), offset, std::string(problem)};
  }

  void DumpSealOrGap(const RecordPiece& piece) {
    if (piece.kind == RecordPiece::Kind::kDamaged) return Damage(piece.offset, piece.Describe());
    if (piece.is_gap()) return Line("offset {}: {}", piece.offset, piece.Describe());
    Line("offset {}: seal, made when the first {} bytes were synced", piece.offset,
         piece.record.synced_offset);
  }

  [[nodiscard]] std::string KeyText(const Cell& cell) const {
    return fmt::format("{} {} {} {}", Quoted(cell.row, cell.row.size()),
                       inspect::ColumnText(family_, cell.qualifier, options_.max_value_bytes),
                       cell.timestamp, NameOf(cell.type));
  }

  [[nodiscard]] std::string CellText(const Cell& cell) const {
    std::string text = KeyText(cell);
    if (!cell.is_marker()) text += ' ' + Quoted(cell.value, options_.max_value_bytes);
    if (cell.ttl_ms != kNoTtl) text += fmt::format(", TTL {} ms", cell.ttl_ms);
    return text;
  }

  void Heading(const SstPiece& piece, std::string_view what) {
    const std::string packing =
        piece.codec == inspect::Codec::kNone
            ? ""
            : fmt::format(" ({} of {})", NameOf(piece.codec), piece.content.size());
    Line("offset {}: {}, {} bytes{}", piece.offset, what, piece.bytes, packing);
  }

  void DumpPiece(const SstPiece& piece) {
    switch (piece.kind) {
      case SstPiece::Kind::kEntry:
        return DumpEntry(piece);
      case SstPiece::Kind::kIndex:
        return Heading(piece, "RocksDB's index of the entries");
      case SstPiece::Kind::kProperties:
        return Heading(piece, "RocksDB's properties");
      case SstPiece::Kind::kMetaIndex:
        return Heading(piece, "RocksDB's index of its own blocks");
      case SstPiece::Kind::kFooter:
        return Heading(piece, "RocksDB's footer");
      case SstPiece::Kind::kDamaged:
        return Damage(piece.offset, piece.content);
    }
  }

  void DumpEntry(const SstPiece& piece) {
    const std::uint32_t partition = piece.entry >> 8;
    const std::uint32_t place = piece.entry & 0xFF;
    if (place == storage::kBloomPlace) {
      std::size_t set = 0;
      for (const char byte : piece.content) set += std::popcount(static_cast<std::uint8_t>(byte));
      return Heading(piece, fmt::format("bloom filter of partition {}, with {} of {} bits set",
                                        partition, set, piece.content.size() * 8));
    }
    inspect::DecodeBlock(piece.content, cells_);
    if (place != storage::kIndexPlace) {
      Heading(piece,
              fmt::format("block {}.{}, {} in {}", partition, place, Counted(cells_.size(), "cell"),
                          Counted(storage::Block(piece.content).runs(), "run")));
      if (!options_.cells) return;
      for (const Cell& cell : cells_) Line("  {} (write {})", CellText(cell), cell.sequence);
      return;
    }
    const bool is_top = piece.entry == storage::kTopIndexEntry;
    Heading(piece, is_top ? fmt::format("top index of file {}", cells_[0].sequence)
                          : fmt::format("index of partition {}", partition));
    const std::string what = is_top ? "partition " : fmt::format("block {}.", partition);
    for (std::size_t i = 0; options_.cells && i < cells_.size(); ++i) {
      Line("  {}{} ends at {}", what, i, KeyText(cells_[i]));
    }
  }

  const io::Folder& folder_;
  FileWindow& file_;
  std::ostream& out_;
  const DumpOptions& options_;
  std::string text_;
  std::string family_;
  std::vector<Cell> cells_;
  std::optional<Finding> first_damage_;
};

}  // namespace

std::optional<Finding> Dump(const std::string& path, std::ostream& out,
                            const DumpOptions& options) {
  const std::shared_ptr<FileSystem> file_system =
      options.file_system ? options.file_system : NewPosixFileSystem();
  const std::filesystem::path parts(path);
  const std::string name = parts.filename();
  const bool is_manifest = name.starts_with(io::kManifestName);
  if (!is_manifest && !name.ends_with(".sst") && !io::IsNumberedName(name)) {
    throw Error(ErrorCode::kIllegalArgument,
                fmt::format("{} is not named as a store's files are: MANIFEST, 000012.log or "
                            "000013.sst. A log needs its own number, as its checksums depend on it",
                            path));
  }
  const io::Folder folder(*file_system, parts.has_parent_path() ? parts.parent_path() : ".");
  FileWindow file(folder, name);
  Dumper dumper(folder, file, out, options);
  if (is_manifest) {
    dumper.DumpManifest();
  } else if (name.ends_with(".sst")) {
    dumper.DumpStoreFile();
  } else {
    dumper.DumpLog(std::stoull(name));
  }
  return dumper.Finish();
}

}  // namespace hblite
