#include "inspect/examination.h"

#include <algorithm>
#include <utility>

#include "hblite/error.h"
#include "inspect/manifest_reading.h"

namespace hblite::inspect {
namespace {

const std::string_view kManifest = io::kManifestName;

void Append(std::vector<Finding>& to, const std::vector<Finding>& more) {
  to.insert(to.end(), more.begin(), more.end());
}

}  // namespace

Examination::Examination(const io::Folder& folder)
    : folder_(folder), lock_(folder.file_system().LockFolder(folder.path())) {
  ReadNames();
  ReadManifestFile();
  CheckListedFiles();
  CheckListedLogs();
  CheckOldLogs();
  if (lacks_a_file_ && !doubt && unlisted_files_.size() + unlisted_logs_.size() > 0) {
    Doubt("it may be cut short: files that it lists are missing, and others are there");
  }
  CheckUnlisted();
}

void Examination::ReadNames() {
  for (const std::string& name : folder_.file_system().List(folder_.path())) {
    names_.insert(name);
    has_manifest_ |= name == kManifest;
    if (!io::IsNumberedName(name)) continue;
    const std::uint64_t number = std::stoull(name);
    (name == io::LogName(number) ? unlisted_logs_ : unlisted_files_).insert(number);
  }
}

std::optional<FileWindow> Examination::Open(const std::string& name) {
  if (!names_.contains(name)) {
    report.damage.push_back({name, 0, "the file is missing"});
    lacks_a_file_ = true;
    return std::nullopt;
  }
  try {
    FileWindow file(folder_, name);
    ++report.files;
    report.bytes += file.size();
    return file;
  } catch (const Error& error) {
    report.damage.push_back({name, 0, error.what()});
    return std::nullopt;
  }
}

void Examination::Doubt(std::string why) {
  report.damage.push_back({std::string(kManifest), manifest_bytes_, std::move(why)});
  if (!doubt) doubt = report.damage.back();
}

void Examination::ReadManifestFile() {
  ManifestReading reading;
  if (std::optional<FileWindow> file = Open(std::string(kManifest))) {
    reading = ReadManifest(*file);
    manifest_bytes_ = file->size();
  } else {
    reading.doubt = report.damage.back();
    reading.is_ours = has_manifest_;
  }
  if (!reading.is_ours && unlisted_files_.empty() && unlisted_logs_.empty()) {
    throw Error(ErrorCode::kNotAStore, "There is no store in " + folder_.path());
  }
  Append(report.damage, reading.damage);
  Append(report.notes, reading.notes);
  doubt = reading.doubt;
  manifest = reading.state.Checkpoint();
  numbers_given_out_ = manifest.high_water.number;

  const auto last = [](const auto& numbers) { return numbers.empty() ? 0 : *numbers.rbegin(); };
  mending.emplace(manifest, std::max(last(unlisted_files_), last(unlisted_logs_)));
  mending->Mend();
  if (doubt) return;  // Then the faults only follow from the damage.
  for (const std::string& fault : mending->faults) Doubt(fault);
}

void Examination::CheckFile(std::uint64_t number, storage::BloomKind bloom) {
  std::optional<FileWindow> file = Open(io::StoreFileName(number));
  if (!file) return;
  const CheckedFile& checked = files[number] = CheckStoreFile(*file, number, bloom);
  Append(report.damage, checked.damage);
  report.cells += checked.found.cells;
}

void Examination::CheckListedFiles() {
  std::map<std::uint64_t, std::vector<const storage::FileInfo*>> listed;
  mending->ForEachFile([&](const auto& file) { listed[file.info.number].push_back(&file.info); });
  for (const auto& [number, infos] : listed) {
    unlisted_files_.erase(number);
    CheckFile(number, infos[0]->bloom);
    const auto checked = files.find(number);
    if (checked == files.end() || !checked->second.damage.empty()) continue;
    for (const storage::FileInfo* info : infos) {
      std::optional<std::string> problem = Disagreement(*info, checked->second.found);
      if (info->bloom.type != infos[0]->bloom.type ||
          info->bloom.prefix_bytes != infos[0]->bloom.prefix_bytes) {
        problem = "the manifest gives it two kinds of bloom filter";
      }
      if (!problem) continue;
      report.damage.push_back({io::StoreFileName(number), 0, std::move(*problem)});
      checked->second.damage.push_back(report.damage.back());
      checked->second.contradiction = 0;
      break;
    }
  }
}

bool Examination::CheckLog(std::uint64_t number, bool later_one_has_bytes) {
  std::optional<FileWindow> file = Open(io::LogName(number));
  if (!file) {
    Finding damage = std::move(report.damage.back());
    report.damage.pop_back();
    log_check.NoteMissing(std::move(damage));
    return false;
  }
  logs.insert(number);
  return log_check.Read(*file, number, later_one_has_bytes);
}

void Examination::CheckListedLogs() {
  std::uint64_t last_with_bytes = 0;
  for (const std::uint64_t number : manifest.logs) {
    try {
      if (FileWindow(folder_, io::LogName(number)).size() > 0) last_with_bytes = number;
    } catch (const Error&) {
      last_with_bytes = number;  // CheckLog reports it.
    }
  }
  bool sealed = false;
  for (const std::uint64_t number : manifest.logs) {
    unlisted_logs_.erase(number);
    sealed = CheckLog(number, number < last_with_bytes);
  }
  if (doubt) return;
  // A roll lists the next segment before it seals this one.
  if (sealed) Doubt("it is cut short: the last log that it lists is sealed");
  if (std::ranges::any_of(log_check.ids, [&](const auto& ids) {
        return std::max(ids.first, ids.second) > numbers_given_out_;
      })) {
    Doubt("it is cut short: the log names a table or family that it lacks");
  }
}

// Their writes are all in store files, so a fault costs only the subscribers a new snapshot.
void Examination::CheckOldLogs() {
  for (const manifest::OldLog& log : manifest.old_logs) {
    const std::string name = io::LogName(log.number);
    if (unlisted_logs_.erase(log.number) == 0) {
      report.notes.push_back({name, 0, "an old log of the change feed is gone"});
    } else if (std::optional<FileWindow> file = Open(name)) {
      Verification own;
      LogCheck(own).Read(*file, log.number, /*later_one_has_bytes=*/true);
      Append(report.damage, own.damage);
    }
  }
}

void Examination::CheckUnlisted() {
  const auto note = [&](std::string name) {
    report.notes.push_back({std::move(name), 0,
                            doubt ? "what is left of the manifest does not list it"
                                  : "left over from a crash; the next open removes it"});
  };
  for (const std::uint64_t number : unlisted_files_) {
    note(io::StoreFileName(number));
    if (doubt) CheckFile(number, {});
  }
  for (const std::uint64_t number : unlisted_logs_) {
    note(io::LogName(number));
    if (doubt) CheckLog(number, /*later_one_has_bytes=*/false);
  }
}

}  // namespace hblite::inspect
