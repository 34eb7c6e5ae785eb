#include "inspect/sandbox.h"

#include <fmt/core.h>

#include "io/folder.h"

namespace hblite::inspect {
namespace {

constexpr const char* kFolder = "sandbox";

class NoBackground final : public Scheduler {
 public:
  void Schedule(std::chrono::nanoseconds /*delay*/, std::function<void()> /*task*/) override {}
};

// With room for a copy, what its recovery writes, and a major compaction of both.
std::shared_ptr<FileSystem> NewDisk() { return NewMemoryFileSystem(4 * Sandbox::kMaxCopiedBytes); }

}  // namespace

const Connection& Sandbox::store() {
  if (!store_) Recover(NewDisk());
  return *store_;
}

std::vector<region::Event> Sandbox::events() {
  const std::vector<region::Event> recent = EventsOf(store());
  std::vector<region::Event> events = earlier_events_;
  for (const region::Event& event : recent) {
    events.emplace_back(event).id += earlier_events_.empty() ? 0 : earlier_events_.back().id;
  }
  const auto kept = std::min<std::ptrdiff_t>(std::ssize(events), region::History::kMaxEvents);
  return {events.end() - kept, events.end()};
}

CrashReport Sandbox::Crash() {
  std::uint64_t in_memory = 0;
  for (const TableSummary& table : SummarizeTables(store()))
    in_memory += table.totals.memstore_cells;
  const std::shared_ptr<FileSystem> left = NewDisk();
  for (const std::string& name : disk_->List(kFolder)) {
    const std::string path = io::Folder(*disk_, kFolder).PathOf(name);
    left->Create(path)->Append(disk_->ReadAll(path));
  }
  std::vector<region::Event> earlier = events();
  CrashReport report = Recover(left);
  earlier_events_ = std::move(earlier);
  report.lost_cells = in_memory - report.replayed_cells;
  return report;
}

// A backup is the files and the log of one moment, which is all that a crash leaves.
CrashReport Sandbox::CrashCopyOf(const Connection& original) {
  if (const std::uint64_t bytes = original.admin().GetMetrics().disk_bytes;
      bytes > kMaxCopiedBytes) {
    throw Error(ErrorCode::kDoNotRetry,
                fmt::format("Only a copy of the served store is ever crashed, and its {} MiB are "
                            "over the limit of {} MiB for one. Use the sandbox",
                            bytes >> 20, kMaxCopiedBytes >> 20));
  }
  const std::shared_ptr<FileSystem> left = NewDisk();
  original.admin().Backup(kFolder, left);
  return Recover(left);
}

void Sandbox::Clear() {
  store_.reset();
  disk_.reset();
}

CrashReport Sandbox::Recover(const std::shared_ptr<FileSystem>& disk) {
  const std::vector<std::string> found = disk->List(kFolder);
  // The segments are small, so that a few writes show the log rolling.
  store_ =
      Connection::Open(kFolder, {.memory_budget_bytes = 32 << 20,
                                 .manual_maintenance = true,
                                 .configuration = {{"hbase.regionserver.hlog.blocksize", "262144"}},
                                 .warn = [](std::string_view) {},
                                 .file_system = disk,
                                 .scheduler = std::make_shared<NoBackground>()});
  disk_ = disk;
  earlier_events_.clear();
  CrashReport report{.files = FilesBesides(*store_, found)};
  for (const region::Event& event : EventsOf(*store_)) {
    if (event.kind != region::Event::Kind::kRecovery) continue;
    report.segments = event.from.numbers.size();
    report.logged_cells = event.from.cells;
    report.replayed_cells = event.to.cells;
  }
  return report;
}

}  // namespace hblite::inspect
