// region/history.h: the latest flushes, compactions, splits and recoveries, for the inspector.
#pragma once

#include <cstdint>
#include <deque>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "hblite/clock.h"

namespace hblite::storage {
struct Store;
}  // namespace hblite::storage

namespace hblite::region {

struct Event {
  // kDrop is for files that go and leave nothing, as all their cells were expired or deleted.
  enum class Kind { kFlush, kCompaction, kMajorCompaction, kDrop, kSplit, kMerge, kRecovery };

  struct Side {
    std::vector<std::uint64_t> numbers{};  // Of store files, regions or log segments.
    std::uint64_t bytes = 0;
    std::uint64_t cells = 0;
  };

  Kind kind = Kind::kFlush;
  std::string table{};
  std::string key{};  // Of a split.
  Side from{};
  Side to{};  // A recovery counts the cells of the log in `from`, and those it replayed here.
  std::uint64_t id = 0;  // Counts from 1.
  std::int64_t time_ms = 0;
};

// Thread-safe.
class History {
 public:
  static constexpr std::size_t kMaxEvents = 256;

  explicit History(Clock& clock) : clock_(clock) {}

  void Add(Event event);

  // Tells a flush from a compaction by what left a region's stores, and what joined them.
  void AddChange(const std::string& table, std::span<const storage::Store> before,
                 std::span<const storage::Store> after);

  // Oldest first.
  [[nodiscard]] std::vector<Event> events() const;

 private:
  Clock& clock_;
  mutable std::mutex mutex_;
  std::deque<Event> events_;
};

}  // namespace hblite::region
