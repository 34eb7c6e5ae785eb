// storage/compaction_policy.h: which files a minor compaction merges. This is HBase's exploring
// policy, as a pure function of file sizes.
//
// Merging a small file into a large one rewrites much to gain little, so a choice is fair only if
// no file in it is much larger than the others together. Of the fair choices it takes the one with
// the most files, and of those the smallest.
#pragma once

#include <cstdint>
#include <limits>
#include <span>

namespace hblite::storage {

struct CompactionPolicy {
  std::size_t min_files = 3;
  std::size_t max_files = 10;
  double ratio = 1.2;
  std::uint64_t min_bytes = 128 << 20;  // A choice smaller than this is always fair.
  std::uint64_t max_bytes = std::numeric_limits<std::int64_t>::max();
  std::size_t blocking_files = 16;  // With this many, something must be merged, fair or not.
};

// Neighbouring files. A count of 0 means none.
struct FileRange {
  std::size_t first = 0;
  std::size_t count = 0;

  bool operator==(const FileRange&) const = default;
};

// `file_bytes` lists a store's files, oldest first.
FileRange SelectExploring(std::span<const std::uint64_t> file_bytes,
                          const CompactionPolicy& policy);

}  // namespace hblite::storage
