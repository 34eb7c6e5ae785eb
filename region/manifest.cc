#include "region/manifest.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "hblite/bytes.h"
#include "wal/log_reader.h"

namespace hblite::region {
namespace {

constexpr std::uint64_t kFormatVersion = 1;
constexpr std::string_view kMagic = "hblite format ";
constexpr std::uint64_t kMinEditBytes = 64 << 10;

std::string HeaderOf(std::uint64_t generation) {
  return fmt::format("{}{} generation {}\n", kMagic, kFormatVersion, generation);
}

std::uint64_t NumberAt(std::string_view text) {
  std::uint64_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

void ForEachFile(const RegionRecord& region, const auto& visit) {
  for (const StoreRecord& store : region.stores) {
    for (const FileRecord& file : store.files) visit(file.info.number);
  }
}

bool IsOurs(std::string_view name) {
  return name == io::kManifestName || name == io::kNewManifestName || io::IsNumberedName(name);
}

// For a folder with no manifest that we can recognise.
[[noreturn]] void RefuseFolder(const io::Folder& folder, const std::vector<std::string>& names) {
  const auto foreign = std::ranges::find_if_not(names, IsOurs);
  if (foreign == names.end() && std::ranges::any_of(names, io::IsNumberedName)) {
    throw Error(ErrorCode::kCorruption, folder.PathOf(io::kManifestName) +
                                            " is missing, or its header at offset 0 is damaged");
  }
  throw Error(ErrorCode::kNotAStore,
              fmt::format("{} is neither empty nor an hblite store: it holds '{}'", folder.path(),
                          Bytes::ToStringBinary(foreign == names.end() ? names[0] : *foreign)));
}

}  // namespace

std::vector<std::uint64_t> ManifestState::Apply(const ManifestEdit& edit) {
  std::vector<std::uint64_t> obsolete;
  const auto drop_region = [&](std::uint64_t id) {
    const auto dropped = regions.extract(id);
    if (!dropped) return;
    ForEachFile(dropped.mapped(), [&](std::uint64_t number) {
      if (--files[number] > 0) return;
      files.erase(number);
      obsolete.push_back(number);
    });
  };
  for (const RegionRecord& region : edit.regions) {
    ForEachFile(region, [&](std::uint64_t number) { ++files[number]; });
  }
  for (const std::string& name : edit.dropped_namespaces) namespaces.erase(name);
  for (const std::uint64_t id : edit.dropped_tables) tables.erase(id);
  for (const std::uint64_t id : edit.dropped_regions) drop_region(id);
  for (const std::uint64_t log : edit.dropped_logs) logs.erase(log);
  for (const auto& name_space : edit.namespaces) namespaces[name_space.name] = name_space;
  for (const TableRecord& table : edit.tables) tables[table.id] = table;
  for (const RegionRecord& region : edit.regions) {
    drop_region(region.id);
    regions[region.id] = region;
  }
  logs.insert(edit.logs.begin(), edit.logs.end());
  high_water = {std::max(high_water.number, edit.high_water.number),
                std::max(high_water.region_id, edit.high_water.region_id),
                std::max(high_water.sequence, edit.high_water.sequence),
                std::max(high_water.timestamp, edit.high_water.timestamp)};
  return obsolete;
}

Manifest::Manifest(io::Folder folder) : folder_(std::move(folder)) {
  std::vector<std::string> names = folder_.file_system().List(folder_.path());
  std::erase(names, "lost+found");
  std::erase(names, io::kNewManifestName);
  if (names.empty()) {
    state_.Apply({.namespaces = {{.name = "default"}, {.name = "hbase"}}});
    WriteCheckpoint();
    return;
  }
  const bool has_manifest = std::ranges::binary_search(names, io::kManifestName);
  const std::string path = folder_.PathOf(io::kManifestName);
  const std::string bytes = has_manifest ? folder_.file_system().ReadAll(path) : "";
  if (!bytes.starts_with(kMagic)) RefuseFolder(folder_, names);
  Load(path, bytes);
}

void Manifest::Load(const std::string& path, std::string_view bytes) {
  const std::string_view line = bytes.substr(0, bytes.find('\n'));
  if (const std::uint64_t version = NumberAt(line.substr(kMagic.size()));
      version > kFormatVersion) {
    throw Error(ErrorCode::kNewerFormat,
                fmt::format("{} has format {}, and this hblite reads up to format {}",
                            folder_.path(), version, kFormatVersion));
  }
  end_.file_number = NumberAt(line.substr(line.rfind(' ') + 1));
  const std::string header = HeaderOf(end_.file_number);
  if (!bytes.starts_with(header)) {
    throw Error(ErrorCode::kCorruption, path + " at offset 0: the header is damaged");
  }
  wal::LogReader reader(path, bytes, {end_.file_number, header.size()});
  std::optional<wal::Record> record = reader.Next();
  if (!record) throw reader.Corruption("the checkpoint is damaged");
  for (; record; record = reader.Next()) state_.Apply(DecodeEdit(record->payload));
}

std::vector<std::uint64_t> Manifest::Append(const ManifestEdit& edit) {
  const std::lock_guard lock(mutex_);
  if (failure_) throw Error(*failure_);
  try {
    std::vector<std::uint64_t> obsolete = state_.Apply(edit);
    if (!file_ || end_.offset > 2 * checkpoint_bytes_ + kMinEditBytes) {
      WriteCheckpoint();
    } else {
      WriteRecord(edit);
    }
    return obsolete;
  } catch (const Error& error) {
    failure_ = error;
    throw;
  }
}

void Manifest::Close() {
  const std::lock_guard lock(mutex_);
  failure_.emplace(ErrorCode::kClosed, "The connection is closed");
  file_.reset();
}

void Manifest::WriteCheckpoint() {
  ManifestEdit all{.logs = {state_.logs.begin(), state_.logs.end()},
                   .high_water = state_.high_water};
  for (const auto& [name, name_space] : state_.namespaces) all.namespaces.push_back(name_space);
  for (const auto& [id, table] : state_.tables) all.tables.push_back(table);
  for (const auto& [id, region] : state_.regions) all.regions.push_back(region);

  FileSystem& files = folder_.file_system();
  const std::string header = HeaderOf(++end_.file_number);
  file_ = files.Create(folder_.PathOf(io::kNewManifestName));
  file_->Append(header);
  end_.offset = header.size();
  synced_offset_ = 0;
  WriteRecord(all);
  files.Rename(folder_.PathOf(io::kNewManifestName), folder_.PathOf(io::kManifestName));
  folder_.Sync();
  checkpoint_bytes_ = end_.offset;
}

// The seal after the sync lets a reader tell later damage to this edit from a torn write.
void Manifest::WriteRecord(const ManifestEdit& edit) {
  const auto append = [&](const wal::PayloadWriter& payload) {
    Encoder bytes;
    wal::EncodeRecord(/*sequence=*/0, synced_offset_, payload, end_, bytes);
    file_->Append(bytes.view());
  };
  append([&](Encoder& out) { out.Bytes(EncodeEdit(edit)); });
  file_->Sync();
  synced_offset_ = end_.offset;
  append(nullptr);
}

}  // namespace hblite::region
