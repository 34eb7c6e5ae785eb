#include "tests/engine/simulated_disk.h"

#include <algorithm>
#include <utility>

namespace hblite::test {
namespace {

constexpr std::size_t kSectorBytes = 512;

std::string FolderOf(const std::string& path) { return path.substr(0, path.rfind('/')); }

bool TakeBit(std::uint64_t& bits) { return (std::exchange(bits, bits >> 1) & 1) != 0; }

}  // namespace

class SimulatedDisk::Handle : public WritableFile, public ReadableFile {
 public:
  Handle(SimulatedDisk& disk, std::string path)
      : disk_(disk), path_(std::move(path)), file_(disk.Find(path_)) {}

  void Append(std::string_view bytes) override {
    try {
      disk_.Before(Call::kAppend, path_);
    } catch (const NothingWritten&) {
      throw;
    } catch (const Error&) {
      const std::lock_guard lock(disk_.mutex_);
      file_->bytes += bytes.substr(0, bytes.size() / 2);
      throw;
    }
    const std::lock_guard lock(disk_.mutex_);
    file_->bytes += bytes;
    disk_.bytes_written_ += bytes.size();
  }

  std::uint64_t Prepare(std::uint64_t size) override {
    const std::lock_guard lock(disk_.mutex_);
    const std::size_t filled = size - std::min<std::size_t>(size, file_->size());
    file_->prepared = size;
    disk_.bytes_written_ += filled;
    return filled;
  }

  void Sync() override {
    const std::size_t size = Size();
    try {
      if (!disk_.Before(Call::kSync, path_)) return;
    } catch (const Error&) {
      const std::lock_guard lock(disk_.mutex_);
      if (file_->synced < size) file_->lost.emplace_back(file_->synced, size);
      throw;
    }
    const std::lock_guard lock(disk_.mutex_);
    file_->synced = std::max(file_->synced, size);
  }

  std::size_t Read(std::uint64_t offset, std::span<char> buffer) const override {
    disk_.Before(Call::kRead, path_);
    const std::lock_guard lock(disk_.mutex_);
    if (offset >= file_->bytes.size()) return 0;
    return file_->bytes.copy(buffer.data(), buffer.size(), offset);
  }

  [[nodiscard]] std::uint64_t Size() const override {
    const std::lock_guard lock(disk_.mutex_);
    return file_->bytes.size();
  }

 private:
  SimulatedDisk& disk_;
  std::string path_;
  std::shared_ptr<File> file_;
};

std::size_t SimulatedDisk::File::pending() const {
  return synced == bytes.size() ? 0 : (bytes.size() - 1) / kSectorBytes - synced / kSectorBytes + 1;
}

void SimulatedDisk::File::CutPower(Crash crash, Random& random, std::uint64_t& subset) {
  for (const auto& [from, to] : lost) bytes.replace(from, to - from, to - from, '\0');
  lost.clear();
  std::size_t end = synced;
  if (crash == Crash::kTear) end += random.Below(bytes.size() - synced + 1);
  for (std::size_t at = synced; crash >= Crash::kScramble && at < bytes.size();) {
    const std::size_t size = std::min(kSectorBytes - at % kSectorBytes, bytes.size() - at);
    const bool scrambles = crash == Crash::kScramble;
    const bool stays = scrambles ? random.OneIn(2) : TakeBit(subset);
    if (!stays) {
      const bool garbled = scrambles && random.OneIn(2);
      bytes.replace(at, size, garbled ? random.Noise(size) : std::string(size, '\0'));
    }
    at += size;
    if (stays || scrambles) end = at;
  }
  bytes.resize(synced = end);
}

void SimulatedDisk::NameChange::ApplyTo(Names& names) const {
  names.erase(from);
  if (!to.empty()) names[to] = file;
}

std::string_view SimulatedDisk::NameOf(Call call) {
  constexpr std::string_view kNames[] = {"mkdir",  "fsync",  "create", "write", "fdatasync",
                                         "rename", "unlink", "read",   "open"};
  return kNames[static_cast<int>(call)];
}

void SimulatedDisk::SetHook(Hook hook) {
  const std::lock_guard lock(mutex_);
  hook_ = hook ? std::make_shared<const Hook>(std::move(hook)) : nullptr;
}

std::shared_ptr<SimulatedDisk> SimulatedDisk::After(Crash crash, std::uint64_t seed) const {
  const std::lock_guard lock(mutex_);
  Random random(seed);
  std::map<const File*, std::shared_ptr<File>> copies;
  const auto copy_of = [&](const std::shared_ptr<File>& file) {
    std::shared_ptr<File>& copy = copies[file.get()];
    if (!copy) {
      copy = std::make_shared<File>(*file);
      if (crash != Crash::kKill) copy->CutPower(crash, random, seed);
      if (crash != Crash::kLoseAll) copy->bytes.resize(copy->size());
      copy->prepared = 0;
    }
    return copy;
  };
  auto next = std::make_shared<SimulatedDisk>();
  next->folders_ = folders_;
  for (const auto& [path, file] : synced_names_) next->names_[path] = copy_of(file);
  next->synced_names_ = next->names_;
  for (const NameChange& change : unsynced_changes_) {
    const std::shared_ptr<File> file = copy_of(change.file);
    const bool stays = crash == Crash::kSubset ? TakeBit(seed)
                       : crash >= Crash::kTear ? random.OneIn(2)
                                               : crash != Crash::kLoseAll;
    if (stays) next->Change({change.from, change.to, file});
  }
  if (crash != Crash::kKill) {
    next->synced_names_ = next->names_;
    next->unsynced_changes_.clear();
  }
  return next;
}

std::size_t SimulatedDisk::pending() const {
  const std::lock_guard lock(mutex_);
  std::set<const File*> files;
  for (const auto& [path, file] : synced_names_) files.insert(file.get());
  for (const NameChange& change : unsynced_changes_) files.insert(change.file.get());
  std::size_t count = unsynced_changes_.size();
  for (const File* file : files) count += file->pending();
  return count;
}

std::map<std::string, std::string> SimulatedDisk::Contents() const {
  const std::lock_guard lock(mutex_);
  std::map<std::string, std::string> contents;
  for (const auto& [path, file] : names_) contents[path] = file->bytes;
  return contents;
}

std::size_t SimulatedDisk::bytes() const {
  const std::lock_guard lock(mutex_);
  std::size_t size = 0;
  for (const auto& [path, file] : names_) size += file->size();
  return size;
}

void SimulatedDisk::Overwrite(const std::string& path, std::string bytes) {
  const std::lock_guard lock(mutex_);
  const std::size_t size = bytes.size();
  *Find(path) = {std::move(bytes), size};
}

void SimulatedDisk::CreateFolder(const std::string& path) {
  if (const std::lock_guard lock(mutex_); folders_.contains(path)) return;
  Before(Call::kCreateFolder, path);
  const std::lock_guard lock(mutex_);
  folders_.insert(path);
}

std::unique_ptr<FolderLock> SimulatedDisk::LockFolder(const std::string& /*path*/) {
  return std::make_unique<FolderLock>();
}

std::vector<std::string> SimulatedDisk::List(const std::string& path) {
  Before(Call::kOpen, path);
  const std::lock_guard lock(mutex_);
  std::set<std::string> paths = folders_;
  for (const auto& [name, file] : names_) paths.insert(name);
  std::vector<std::string> names;
  for (const std::string& name : paths) {
    if (FolderOf(name) == path) names.push_back(name.substr(path.size() + 1));
  }
  return names;
}

void SimulatedDisk::SyncFolder(const std::string& path) {
  if (!Before(Call::kSyncFolder, path)) return;
  const std::lock_guard lock(mutex_);
  const auto in_folder = [&](const NameChange& change) {
    return FolderOf(change.to.empty() ? change.from : change.to) == path;
  };
  for (const NameChange& change : unsynced_changes_) {
    if (in_folder(change)) change.ApplyTo(synced_names_);
  }
  std::erase_if(unsynced_changes_, in_folder);
}

std::unique_ptr<WritableFile> SimulatedDisk::Create(const std::string& path) {
  Before(Call::kCreate, path);
  const std::lock_guard lock(mutex_);
  if (!folders_.contains(FolderOf(path))) throw Error(ErrorCode::kIo, "No folder for " + path);
  // As O_TRUNC does, this empties the old file at once.
  if (names_.contains(path)) {
    *names_[path] = {};
  } else {
    Change({"", path, std::make_shared<File>()});
  }
  return std::make_unique<Handle>(*this, path);
}

std::unique_ptr<ReadableFile> SimulatedDisk::Open(const std::string& path) {
  Before(Call::kOpen, path);
  const std::lock_guard lock(mutex_);
  return std::make_unique<Handle>(*this, path);
}

void SimulatedDisk::Rename(const std::string& from, const std::string& to) {
  Before(Call::kRename, from);
  const std::lock_guard lock(mutex_);
  Change({from, to, Find(from)});
}

void SimulatedDisk::Remove(const std::string& path) {
  Before(Call::kRemove, path);
  const std::lock_guard lock(mutex_);
  Change({path, "", Find(path)});
}

bool SimulatedDisk::Before(Call call, const std::string& path) const {
  std::unique_lock lock(mutex_);
  const std::shared_ptr<const Hook> hook = hook_;
  lock.unlock();
  return !hook || (*hook)(call, path);
}

void SimulatedDisk::Change(NameChange change) {
  change.ApplyTo(names_);
  unsynced_changes_.push_back(std::move(change));
}

std::shared_ptr<SimulatedDisk::File> SimulatedDisk::Find(const std::string& path) const {
  const auto at = names_.find(path);
  if (at == names_.end()) throw Error(ErrorCode::kIo, "No such file: " + path);
  return at->second;
}

}  // namespace hblite::test
