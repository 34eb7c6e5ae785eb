#include "manifest/manifest.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "hblite/bytes.h"
#include "wal/log_reader.h"

namespace hblite::manifest {
namespace {

constexpr std::string_view kMagic = "hblite format ";
constexpr std::uint64_t kMinEditBytes = 64 << 10;

std::uint64_t NumberAt(std::string_view text) {
  std::uint64_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

// A server that is killed leaves its note SERVING behind.
bool IsOurs(std::string_view name) {
  return name == io::kManifestName || name == io::kNewManifestName || name == "SERVING" ||
         io::IsNumberedName(name);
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

std::string ManifestHeader(std::uint64_t version, std::uint64_t generation) {
  return fmt::format("{}{} generation {}\n", kMagic, version, generation);
}

Manifest::Manifest(io::Folder folder, State state)
    : folder_(std::move(folder)), state_(std::move(state)) {
  WriteCheckpoint(state_);
}

Manifest::Manifest(io::Folder folder) : folder_(std::move(folder)) {
  std::vector<std::string> names = folder_.file_system().List(folder_.path());
  std::erase(names, "lost+found");
  std::erase(names, io::kNewManifestName);
  if (names.empty()) {
    state_.Apply({.namespaces = {{.name = "default"}, {.name = "hbase"}}});
    WriteCheckpoint(state_);
    file_.reset();  // Or a manifest cut short just here would pass for that of an empty store.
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
  const std::uint64_t version = NumberAt(line.substr(kMagic.size()));
  if (version > kFormatVersion) {
    throw Error(ErrorCode::kNewerFormat,
                fmt::format("{} has format {}, and this hblite reads up to format {}",
                            folder_.path(), version, kFormatVersion));
  }
  end_.file_number = NumberAt(line.substr(line.rfind(' ') + 1));
  const std::string header = ManifestHeader(version, end_.file_number);
  if (version == 0 || !bytes.starts_with(header)) {
    throw Error(ErrorCode::kCorruption, path + " at offset 0: the header is damaged");
  }
  wal::LogReader reader(path, bytes, {end_.file_number, header.size()});
  std::optional<wal::Record> record = reader.Next();
  if (!record) throw reader.Corruption("the checkpoint is damaged");
  for (; record; record = reader.Next()) {
    try {
      last_obsolete_ = state_.Apply(DecodeEdit(record->payload));
    } catch (const Error& error) {
      throw reader.Corruption(error.what());
    }
  }
  bytes_ = bytes.size();
}

std::vector<std::uint64_t> Manifest::Append(const Edit& edit) {
  if (closed_) throw Error(ErrorCode::kClosed, "The connection is closed");
  try {
    if (!file_ || end_.offset > 2 * checkpoint_bytes_ + kMinEditBytes) {
      State next = state_;
      next.Apply(edit);
      WriteCheckpoint(next);
    } else {
      WriteRecord(edit);
      in_doubt_ = true;
      SyncAndSeal();
    }
  } catch (const std::exception&) {
    file_.reset();
    folder_.Discard(io::kNewManifestName);
    throw;
  }
  const std::lock_guard lock(state_mutex_);
  std::vector<std::uint64_t> obsolete = state_.Apply(edit);
  largest_store_bytes_ = state_.store_bytes.empty() ? 0 : *state_.store_bytes.rbegin();
  std::uint64_t old_log_bytes = 0;
  for (const auto& [number, log] : state_.old_logs) old_log_bytes += log.bytes;
  old_log_bytes_ = old_log_bytes;
  in_doubt_ = false;
  has_saved_ = true;
  return obsolete;
}

std::uint64_t Manifest::ListedBytes(std::uint64_t file_number) const {
  const std::lock_guard lock(state_mutex_);
  const auto file = state_.files.find(file_number);
  return file == state_.files.end() ? 0 : file->second;
}

void Manifest::Close() {
  closed_ = true;
  file_.reset();
}

void Manifest::WriteCheckpoint(const State& state) {
  FileSystem& files = folder_.file_system();
  const std::string header = ManifestHeader(kFormatVersion, ++end_.file_number);
  file_ = files.Create(folder_.PathOf(io::kNewManifestName));
  file_->Append(header);
  end_.offset = header.size();
  bytes_written_ += header.size();
  synced_offset_ = 0;
  WriteRecord(state.Checkpoint());
  SyncAndSeal();
  in_doubt_ = true;
  files.Rename(folder_.PathOf(io::kNewManifestName), folder_.PathOf(io::kManifestName));
  folder_.Sync();
  in_doubt_ = false;
  checkpoint_bytes_ = end_.offset;
}

void Manifest::WriteRecord(const Edit& edit) {
  WriteFrame([&](Encoder& out) { out.Bytes(EncodeEdit(edit)); });
}

// The seal lets a reader tell later damage to the edit before it from a torn write.
void Manifest::SyncAndSeal() {
  folder_.Sync(*file_);
  synced_offset_ = end_.offset;
  WriteFrame(nullptr);
}

void Manifest::WriteFrame(const wal::PayloadWriter& payload) {
  Encoder bytes;
  wal::EncodeRecord(/*sequence=*/0, synced_offset_, payload, end_, bytes);
  file_->Append(bytes.view());
  bytes_written_ += bytes.size();
  bytes_ = end_.offset;
}

}  // namespace hblite::manifest
