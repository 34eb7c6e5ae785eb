// bench/embedded/plan.h: which lines the benchmark measures, on which data and in which order.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "bench/embedded/work.h"

namespace hblite::bench {

struct Line {
  std::string name;
  Work work;
  std::uint64_t count = 0;  // For all threads together.
  std::uint64_t threads = 1;
  bool compacted = false;  // Whether the store is compacted before the first such line.

  // Whether it runs before the cache is warmed.
  [[nodiscard]] bool is_cold() const { return work == Load || work == FirstScan; }
  [[nodiscard]] bool is_tail() const { return work == TimeGets || work == TimePuts; }
};

// What limits the speed of a scenario's lines, which decides their target.
enum class Bound {
  kCpu,       // The data fits the cache.
  kCache,     // The data is ten times the budget. A load is timed until compaction idles.
  kCodec,     // The same, compressed.
  kFsync,     // Each write is synced.
  kRecovery,  // The load ends in a crash, and the time is that of opening and one get.
};

// One store for each system, which is loaded and then put through the lines.
struct Scenario {
  std::string name;
  Shape shape;
  Bound bound;
  std::uint64_t rows;
  std::size_t memory_bytes;
  std::vector<Line> lines;

  // Whether a system can run it on equal terms.
  [[nodiscard]] bool Admits(const std::string& system) const;
};

// The lines whose "scenario/line" has a match for the regular expression. `scale` multiplies rows
// and counts, and the budget of data that is not meant to fit it.
std::vector<Scenario> Plan(const std::string& pattern, double scale);

}  // namespace hblite::bench
