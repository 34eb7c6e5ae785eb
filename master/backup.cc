#include "master/backup.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <vector>

namespace hblite::master {
namespace {

struct OpenLog {
  std::unique_ptr<ReadableFile> file;  // Stays readable when the segment is removed.
  std::uint64_t bytes;
};

struct Moment {
  manifest::State manifest;
  std::map<std::uint64_t, std::shared_ptr<storage::StoreFile>> files;  // Kept on disk by this.
  std::map<std::uint64_t, OpenLog> logs;
};

// Needs the manifest's lock.
Moment FilesNow(Database& database) {
  Moment moment{database.services.manifest.state(), {}, {}};
  // The copy will go its own way, so no position of the feed holds for it.
  moment.manifest.subscriptions.clear();
  moment.manifest.old_logs.clear();
  std::vector<std::shared_ptr<Region>> regions = database.catalog.regions();
  for (const region::TableSnapshot& snapshot : database.snapshots.all()) {
    regions.insert(regions.end(), snapshot.table->regions.begin(), snapshot.table->regions.end());
  }
  for (const std::shared_ptr<Region>& region : regions) {
    region->ForEachFile([&](const auto& file) { moment.files[file->info().number] = file; });
  }
  return moment;
}

Moment CaptureWithLog(Database& database) {
  region::Services& services = database.services;
  for (const auto& region : database.catalog.regions()) database.flusher.FlushUnlogged(region);
  const std::lock_guard hold(services.manifest_mutex);
  const wal::Position end = services.log->WriteAll();
  Moment moment = FilesNow(database);
  for (const std::uint64_t log : moment.manifest.logs) {
    auto file = services.folder.file_system().Open(services.folder.PathOf(io::LogName(log)));
    const std::uint64_t bytes = log < end.file_number    ? file->Size()
                                : log == end.file_number ? end.offset
                                                         : 0;
    moment.logs[log] = {std::move(file), bytes};
  }
  return moment;
}

Moment CaptureStopped(Database& database, const io::Folder& target) {
  region::Services& services = database.services;
  const std::lock_guard hold(services.manifest_mutex);
  Moment moment = FilesNow(database);
  io::PagePool no_cache(0);
  storage::FilePool pool(target, no_cache);
  manifest::Edit edit{.dropped_logs = {moment.manifest.logs.begin(), moment.manifest.logs.end()}};
  for (const std::shared_ptr<Region>& region : database.catalog.regions()) {
    const std::lock_guard wait_for_writer(region->write_mutex);
    // This and half a write are failures that have left the memory in doubt too.
    if (!moment.manifest.regions.contains(region->info().id)) services.log->ThrowIfFailed();
    Stores stores = *region->stores();
    for (std::size_t i = 0; i < stores.size(); ++i) {
      const auto file = region::WriteMemstores(services, *region, i, stores[i], pool);
      if (!file) continue;
      if (file->info().max_sequence > region->pending.sequence) services.log->ThrowIfFailed();
      stores[i].files.push_back(storage::FilePart::Whole(file));
      stores[i].flushed_sequence = region->pending.sequence;
    }
    edit.regions.push_back(region->ToRecord(stores));
  }
  edit.high_water = services.high_water();
  moment.manifest.Apply(edit);
  return moment;
}

Moment Capture(Database& database, const io::Folder& target) {
  const auto turn = database.editor.TakeTurn();
  if (const std::lock_guard lock(database.services.resume_mutex); database.services.log->failed()) {
    return CaptureStopped(database, target);
  }
  return CaptureWithLog(database);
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
  const manifest::Manifest written(target, moment.manifest);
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
  try {
    CopyAll(Capture(database, target), database.services.folder, target);
  } catch (const std::exception&) {
    target.Discard(io::kManifestName);
    target.Discard(io::kNewManifestName);
    for (const std::string& name : file_system.List(target.path())) {
      if (io::IsNumberedName(name)) target.Discard(name);
    }
    throw;
  }
}

}  // namespace hblite::master
