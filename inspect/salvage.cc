// Builds a new store from what the examination of an old one found.
//
//   1. Copy each sound store file, and write the sound blocks of each other one to a new file.
//   2. Copy the whole records of the logs.
//   3. Write the mended manifest. Until then the new folder does not open.
//   4. Open and close the new store, which replays the logs, and verify it.
#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <utility>

#include "feed/retention.h"
#include "hblite/connection.h"
#include "hblite/verify.h"
#include "inspect/examination.h"
#include "manifest/manifest.h"
#include "storage/store_file_writer.h"

namespace hblite {
namespace {

using inspect::CheckedFile;
using inspect::FileWindow;
using inspect::RowRange;
using manifest::FileRecord;
using manifest::RegionRecord;
using manifest::TableRecord;
using storage::FileInfo;

constexpr std::size_t kCopyBytes = 256 << 10;

std::string PlaceOf(const Finding& damage) {
  return fmt::format("{} at offset {}", damage.file, damage.offset);
}

bool Cover(std::vector<RowRange> parts, RowRange rows) {
  std::ranges::sort(parts, {}, &RowRange::start);
  for (const RowRange& part : parts) {
    if (part.start > rows.start) break;
    if (part.end.empty()) return true;
    rows.start = std::max(rows.start, part.end);
  }
  return rows.empty();
}

class Salvager {
 public:
  Salvager(const io::Folder& source, inspect::Examination& found, const io::Folder& target)
      : source_(source), found_(found), target_(target), pool_(target, pages_) {}

  Salvaged Run() {
    if (found_.doubt) losses_.push_back({.cause = PlaceOf(*found_.doubt)});
    found_.mending->ForEachTable(
        [&](const TableRecord& table, const auto& regions, std::string_view snapshot) {
          for (std::size_t i = 0; i < table.family_ids.size(); ++i) {
            const FamilyDescriptor& family = table.descriptor.families[i];
            const Loss place{table.descriptor.name, std::string(snapshot), family.name};
            for (RegionRecord* region : regions) {
              SaveStore(region->stores[i], {region->start_key, region->end_key}, family, place);
            }
            if (snapshot.empty()) NoteLostWrites(regions, i, place);
          }
        });
    SaveLogs();
    found_.mending->Mend();  // The files may hold other rows than was listed.
    SaveStrayFiles();
    found_.mending->Mend();
    target_.Sync();
    manifest::State state;
    state.Apply(found_.manifest);
    const manifest::Manifest written(target_, std::move(state));
    return {std::move(found_.report), std::move(losses_), found_.mending->new_tables};
  }

 private:
  void NoteLoss(Loss loss, const RowRange& rows, std::string cause) {
    if (rows.empty()) return;
    if (!losses_.empty()) {
      Loss& last = losses_.back();
      if (last.table == loss.table && last.snapshot == loss.snapshot &&
          last.family == loss.family && last.cause == cause && !last.end_row.empty() &&
          last.end_row == rows.start) {
        last.end_row = rows.end;
        return;
      }
    }
    loss.start_row = rows.start;
    loss.end_row = rows.end;
    loss.cause = std::move(cause);
    losses_.push_back(std::move(loss));
  }

  // A lost write may have been to any store that had not yet flushed it.
  void NoteLostWrites(const std::vector<RegionRecord*>& regions, std::size_t store,
                      const Loss& place) {
    const auto lost = found_.log_check.lost();
    if (!lost) return;
    for (const RegionRecord* region : regions) {
      if (region->stores[store].flushed_sequence >= lost->up_to) continue;
      NoteLoss(place, {region->start_key, region->end_key}, PlaceOf(lost->first_damage));
    }
  }

  // Checksums pass a whole file that is not the one meant. If the manifest is in doubt, what it
  // says of the file may be what is wrong.
  [[nodiscard]] bool IsAnother(const FileInfo& listed, const CheckedFile& file) const {
    const storage::SstIdentity& seen = file.found.identity;
    if (file.is_misnamed) return true;
    if (seen.bytes == 0 || seen.footer_hash == listed.identity.footer_hash) return false;
    return !found_.doubt || seen.bytes != listed.identity.bytes;
  }

  void SaveStore(manifest::StoreRecord& store, const RowRange& region_rows,
                 const FamilyDescriptor& family, const Loss& place) {
    for (FileRecord& record : std::exchange(store.files, {})) {
      const FileInfo& listed = record.info;
      const RowRange rows = RowRange::Of(listed).Within(RowRange::Of(record.share));
      const std::string name = io::StoreFileName(listed.number);
      const auto checked = found_.files.find(listed.number);
      if (checked == found_.files.end() || IsAnother(listed, checked->second)) {
        NoteLoss(place, rows, name);
        continue;
      }
      const CheckedFile& file = checked->second;
      if (file.contradiction) {
        NoteLoss(place, region_rows.Within(RowRange::Of(record.share)),
                 PlaceOf({name, *file.contradiction}));
      } else if (file.found.cells != listed.cells) {  // Or only indexes and blooms were damaged.
        for (const inspect::LostRows& gap : file.gaps) {
          NoteLoss(place, gap.rows.Within(rows), PlaceOf({name, gap.offset}));
        }
      }
      const std::optional<FileInfo>& saved = SaveFile(listed, file, family);
      if (!saved) continue;
      record.info = *saved;
      const std::uint64_t bytes = saved->identity.bytes;
      record.share.bytes = record.share.is_whole() ? bytes : std::min(record.share.bytes, bytes);
      store.files.push_back(std::move(record));
    }
  }

  // Once for each file. Empty if it has no cell left.
  const std::optional<FileInfo>& SaveFile(const FileInfo& listed, const CheckedFile& file,
                                          const FamilyDescriptor& family) {
    const auto [saved, is_new] = saved_.try_emplace(listed.number);
    if (!is_new) return saved->second;
    if (!file.damage.empty()) return saved->second = Rewrite(listed, listed.number, family);
    FileWindow from(source_, io::StoreFileName(listed.number));
    const std::unique_ptr<WritableFile> to =
        target_.file_system().Create(target_.PathOf(from.name()));
    for (std::uint64_t at = 0; at < from.size(); at += kCopyBytes)
      to->Append(from.At(at, kCopyBytes));
    to->Sync();
    return saved->second = listed;
  }

  // Keeps every cell as it is, with no judgement of what is visible.
  std::optional<FileInfo> Rewrite(const FileInfo& old, std::uint64_t number,
                                  const FamilyDescriptor& family) {
    FileWindow from(source_, io::StoreFileName(old.number));
    storage::StoreFileWriter writer(pool_, number, family, old.created_at, old.is_major);
    const CheckedFile again = inspect::CheckStoreFile(
        from, old.number, {}, [&](const Cell& cell, bool same_row) { writer.Add(cell, same_row); });
    if (again.found.cells != found_.files.at(old.number).found.cells) ThrowChanged(from);
    const std::shared_ptr<storage::StoreFile> file = writer.Finish();
    return file ? std::optional(file->info()) : std::nullopt;
  }

  [[noreturn]] void ThrowChanged(const FileWindow& file) const {
    throw Error(ErrorCode::kIo,
                source_.PathOf(file.name()) +
                    " reads differently each time. Copy the folder to a sound disk, "
                    "and salvage the copy");
  }

  // A store file does not say which table or family it is of, so each gets a table to itself.
  void SaveStrayFiles() {
    inspect::Mending& mending = *found_.mending;
    std::map<std::uint64_t, std::vector<RowRange>> shares;
    mending.ForEachFile([&](const FileRecord& file) {
      shares[file.info.number].push_back(RowRange::Of(file.share));
    });
    for (const auto& [number, file] : found_.files) {
      // Rows in no share were compacted away, unless the manifest is wrong about that.
      const bool has_a_place = shares.contains(number) &&
                               (!found_.doubt || Cover(shares[number], RowRange::Of(file.found)));
      if (has_a_place || file.found.cells == 0) continue;
      const std::uint64_t table_id = mending.NewNumber();
      const TableRecord& table =
          mending.AddTable(fmt::format("file_{}", number), table_id, {mending.NewNumber()});
      const FileInfo info = *Rewrite(file.found, mending.NewNumber(), table.descriptor.families[0]);
      manifest::StoreRecord& store = found_.manifest.regions.back().stores[0];
      store = {info.max_sequence, {{info, {.bytes = info.identity.bytes}}}};
    }
  }

  void SaveLogs() {
    if (found_.doubt) {
      for (const auto& [table, family] : found_.log_check.ids) {
        found_.mending->AddFamilyIfUnknown(table, family);
      }
    }
    for (manifest::SubscriptionRecord& record : found_.manifest.subscriptions) {
      record = feed::Lapsed(record, "the store was salvaged");
    }
    found_.manifest.old_logs.clear();
    found_.manifest.logs = {found_.logs.begin(), found_.logs.end()};
    std::uint64_t writes = 0;
    for (const std::uint64_t number : found_.logs) {
      FileWindow from(source_, io::LogName(number));
      const bool is_last = number == *found_.logs.rbegin();
      writes += CopyLog(from, number, /*seal=*/!is_last);
      if (is_last && writes != found_.report.writes) ThrowChanged(from);
    }
  }

  // A record's check depends on its offset, so each is framed anew. Returns their number.
  std::uint64_t CopyLog(FileWindow& from, std::uint64_t number, bool seal) {
    const std::unique_ptr<WritableFile> to =
        target_.file_system().Create(target_.PathOf(from.name()));
    wal::Position end{number, 0};
    Encoder out;
    std::uint64_t writes = 0;
    std::uint64_t sequence = 0;
    inspect::RecordWalk walk(from, end);
    while (const std::optional<inspect::RecordPiece> piece = walk.Next()) {
      const std::string_view payload = piece->record.payload;
      if (payload.empty() || !inspect::IsLogEntry(payload)) continue;
      ++writes;
      sequence = piece->record.sequence;
      wal::EncodeRecord(
          sequence, 0, [&](Encoder& bytes) { bytes.Bytes(payload); }, end, out);
      if (out.size() < kCopyBytes) continue;
      to->Append(out.view());
      out.Clear();
    }
    if (seal) wal::EncodeRecord(sequence, 0, nullptr, end, out);
    to->Append(out.view());
    to->Sync();
    return writes;
  }

  const io::Folder& source_;
  inspect::Examination& found_;
  const io::Folder& target_;
  io::PagePool pages_{0};
  storage::FilePool pool_;
  std::map<std::uint64_t, std::optional<FileInfo>> saved_;
  std::vector<Loss> losses_;
};

void CheckIsOutside(const std::string& folder, const std::string& new_folder) {
  std::error_code ignored;  // A path that cannot be followed fails when it is used.
  const auto resolve = [&](const std::string& path) {
    return (std::filesystem::weakly_canonical(std::filesystem::absolute(path, ignored), ignored) /
            "")
        .string();
  };
  if (const std::string old = resolve(folder);
      !old.empty() && resolve(new_folder).starts_with(old)) {
    throw Error(
        ErrorCode::kIllegalArgument,
        fmt::format("{} lies in {}, and a salvage changes nothing there", new_folder, folder));
  }
}

std::unique_ptr<FolderLock> TakeEmpty(const io::Folder& target) {
  std::unique_ptr<FolderLock> lock = target.CreateAndLock();
  if (std::ranges::any_of(target.file_system().List(target.path()),
                          [](const std::string& name) { return name != "lost+found"; })) {
    throw Error(ErrorCode::kIllegalArgument,
                target.path() + " is not empty, and a salvage replaces nothing");
  }
  return lock;
}

// The manifest goes first, so that what may be left does not open.
void Clear(const io::Folder& target) noexcept try {
  target.Discard(io::kManifestName);
  target.Discard(io::kNewManifestName);
  for (const std::string& name : target.file_system().List(target.path())) {
    if (io::IsNumberedName(name)) target.Discard(name);
  }
} catch (const std::exception&) {
  return;
}

}  // namespace

Salvaged Salvage(const std::string& folder, const std::string& new_folder, Options options) {
  if (!options.file_system) options.file_system = NewPosixFileSystem();
  options.manual_maintenance = true;
  const io::Folder source(*options.file_system, folder);
  const io::Folder target(*options.file_system, new_folder);
  CheckIsOutside(folder, new_folder);
  inspect::Examination found(source);
  std::unique_ptr<FolderLock> lock = TakeEmpty(target);
  try {
    Salvaged salvaged = Salvager(source, found, target).Run();
    lock.reset();
    Connection::Open(new_folder, options).Close();
    const Verification check = Verify(new_folder, options.file_system);
    if (!check.damage.empty()) {
      throw Error(ErrorCode::kIo,
                  "The salvaged store does not read back: " + check.damage[0].ToString());
    }
    return salvaged;
  } catch (const Error& error) {
    // Someone who has opened the new store meanwhile may keep it.
    if (error.code() != ErrorCode::kLocked) Clear(target);
    throw;
  } catch (...) {
    Clear(target);
    throw;
  }
}

}  // namespace hblite
