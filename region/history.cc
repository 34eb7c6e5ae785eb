#include "region/history.h"

#include <algorithm>
#include <utility>

#include "storage/store.h"

namespace hblite::region {
namespace {

// Returns whether the last came from a major compaction.
bool AddFilesOnlyIn(const storage::Store& store, const storage::Store& other, Event::Side& side) {
  bool is_major = false;
  for (const storage::FilePart& part : store.files) {
    if (std::ranges::count(other.files, part) > 0) continue;
    const auto& [file, share] = part;
    side.numbers.push_back(file->info().number);
    side.bytes += share.bytes;
    side.cells += file->info().cells;
    is_major = file->info().is_major;
  }
  return is_major;
}

}  // namespace

void History::Add(Event event) {
  const std::lock_guard lock(mutex_);
  event.id = events_.empty() ? 1 : events_.back().id + 1;
  event.time_ms = clock_.WallMillis();
  events_.push_back(std::move(event));
  if (events_.size() > kMaxEvents) events_.pop_front();
}

void History::AddChange(const std::string& table, std::span<const storage::Store> before,
                        std::span<const storage::Store> after) {
  Event event{.table = table};
  bool is_major = false;
  for (std::size_t i = 0; i < before.size(); ++i) {
    AddFilesOnlyIn(before[i], after[i], event.from);
    is_major |= AddFilesOnlyIn(after[i], before[i], event.to);
    for (const auto& memstore : std::span(before[i].frozen).subspan(after[i].frozen.size())) {
      event.from.bytes += memstore->bytes();
      event.from.cells += memstore->cells();
    }
  }
  if (!event.from.numbers.empty()) {
    event.kind = is_major ? Event::Kind::kMajorCompaction : Event::Kind::kCompaction;
    if (event.to.numbers.empty()) event.kind = Event::Kind::kDrop;
  }
  Add(std::move(event));
}

std::vector<Event> History::events() const {
  const std::lock_guard lock(mutex_);
  return {events_.begin(), events_.end()};
}

}  // namespace hblite::region
