#include "region/backup.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <vector>

namespace hblite::region {
namespace {

struct OpenLog {
  std::unique_ptr<ReadableFile> file;  // Stays readable when the segment is removed.
  std::uint64_t bytes;
};

struct Moment {
  ManifestState manifest;
  std::map<std::uint64_t, std::shared_ptr<storage::StoreFile>> files;  // Kept on disk by this.
  std::map<std::uint64_t, OpenLog> logs;
};

// The log knows nothing of these writes.
void FlushUnlogged(Database& database) {
  for (const std::shared_ptr<Region>& region : database.catalog.regions()) {
    std::unique_lock wait_for_flush(region->flush_mutex);
    std::unique_lock lock(region->write_mutex);
    const bool needed = region->has_unlogged_edits || region->has_frozen_memstores();
    lock.unlock();
    wait_for_flush.unlock();
    if (needed) database.flusher.FlushOnRequest(region);
  }
}

Moment Capture(Database& database) {
  Services& services = database.services;
  const auto turn = database.schema_editor.TakeTurn();
  FlushUnlogged(database);
  const std::lock_guard hold(services.manifest_mutex);
  const wal::Position end = services.log->WriteAll();
  Moment moment{services.manifest.state(), {}, {}};
  std::vector<std::shared_ptr<Region>> regions = database.catalog.regions();
  for (const TableSnapshot& snapshot : database.snapshots.all()) {
    regions.insert(regions.end(), snapshot.table->regions.begin(), snapshot.table->regions.end());
  }
  for (const std::shared_ptr<Region>& region : regions) {
    region->ForEachFile([&](const auto& file) { moment.files[file->info().number] = file; });
  }
  for (const std::uint64_t log : moment.manifest.logs) {
    auto file = services.folder.file_system().Open(services.folder.PathOf(io::LogName(log)));
    const std::uint64_t bytes = log < end.file_number    ? file->Size()
                                : log == end.file_number ? end.offset
                                                         : 0;
    moment.logs[log] = {std::move(file), bytes};
  }
  return moment;
}

void Copy(const ReadableFile& from, std::uint64_t bytes, const io::Folder& target,
          const std::string& name) {
  const auto to = target.file_system().Create(target.PathOf(name));
  std::string buffer(std::min<std::uint64_t>(bytes, 256 << 10), '\0');
  for (std::uint64_t offset = 0; offset < bytes;) {
    const std::size_t count = from.Read(
        offset, std::span(buffer).first(std::min<std::uint64_t>(buffer.size(), bytes - offset)));
    if (count == 0) {
      throw Error(ErrorCode::kCorruption,
                  fmt::format("{} ends at offset {}, short of its {} bytes", name, offset, bytes));
    }
    to->Append({buffer.data(), count});
    offset += count;
  }
  to->Sync();
}

void CopyAll(const Moment& moment, const io::Folder& source, const io::Folder& target) {
  for (const auto& [number, log] : moment.logs)
    Copy(*log.file, log.bytes, target, io::LogName(number));
  for (const auto& [number, file] : moment.files) {
    const std::string name = io::StoreFileName(number);
    Copy(*source.file_system().Open(source.PathOf(name)), file->info().identity.bytes, target,
         name);
  }
  target.Sync();
  const Manifest written(target, moment.manifest);
}

}  // namespace

void Backup(Database& database, const io::Folder& target) {
  database.catalog.ThrowIfClosed();
  FileSystem& file_system = target.file_system();
  const std::unique_ptr<FolderLock> lock = target.CreateAndLock();
  if (std::ranges::any_of(file_system.List(target.path()),
                          [](const std::string& name) { return name != "lost+found"; })) {
    throw Error(ErrorCode::kIllegalArgument,
                target.path() + " is not empty, and a backup replaces nothing");
  }
  const Moment moment = Capture(database);
  try {
    CopyAll(moment, database.services.folder, target);
  } catch (const std::exception&) {
    target.Discard(io::kManifestName);
    target.Discard(io::kNewManifestName);
    for (const auto& [number, log] : moment.logs) target.Discard(io::LogName(number));
    for (const auto& [number, file] : moment.files) target.Discard(io::StoreFileName(number));
    throw;
  }
}

}  // namespace hblite::region
