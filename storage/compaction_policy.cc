#include "storage/compaction_policy.h"

#include <algorithm>

namespace hblite::storage {
namespace {

struct Choice {
  FileRange files;
  std::uint64_t bytes = 0;
  std::uint64_t largest = 0;

  [[nodiscard]] double files_per_byte() const {
    return static_cast<double>(files.count) / static_cast<double>(bytes);
  }
};

bool IsFair(const Choice& choice, const CompactionPolicy& policy) {
  if (choice.bytes > policy.max_bytes) return false;
  return choice.bytes < policy.min_bytes ||
         static_cast<double>(choice.largest) <=
             static_cast<double>(choice.bytes - choice.largest) * policy.ratio;
}

// A store that is about to block writers wants the quickest relief rather than the most.
bool IsBetter(const Choice& choice, const Choice& best, bool stuck) {
  constexpr double kWorthSwitching = 1.05;
  if (stuck && best.bytes > 0 && choice.bytes > 0) {
    return choice.files_per_byte() > best.files_per_byte() * kWorthSwitching;
  }
  return choice.files.count > best.files.count ||
         (choice.files.count == best.files.count && choice.bytes < best.bytes);
}

}  // namespace

FileRange SelectExploring(std::span<const std::uint64_t> file_bytes,
                          const CompactionPolicy& policy) {
  const bool stuck = file_bytes.size() >= policy.blocking_files;
  Choice best;
  Choice smallest;
  for (std::size_t first = 0; first < file_bytes.size(); ++first) {
    Choice choice{{first, 0}};
    for (const std::uint64_t bytes : file_bytes.subspan(first)) {
      if (++choice.files.count > policy.max_files) break;
      choice.bytes += bytes;
      choice.largest = std::max(choice.largest, bytes);
      if (choice.files.count < policy.min_files) continue;
      if (smallest.files.count == 0 || choice.bytes < smallest.bytes) smallest = choice;
      if (IsFair(choice, policy) && IsBetter(choice, best, stuck)) best = choice;
    }
  }
  return best.files.count == 0 && stuck ? smallest.files : best.files;
}

}  // namespace hblite::storage
