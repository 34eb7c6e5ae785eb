// The scale benchmark: how time, memory and disk grow with the size of a store.
#include <gflags/gflags.h>

#include <cstdio>
#include <stdexcept>
#include <string>

#include "bench/scale/parts.h"

DEFINE_uint64(memory, 64, "The memory budget in MiB");

int main(int argc, char** argv) try {
  using namespace hblite::bench;
  gflags::SetUsageMessage("[volume | extremes | tables]; docs/performance.md has the method");
  gflags::ParseCommandLineFlags(&argc, &argv, true);
  const std::string part = argc > 1 ? argv[1] : "";
  if (argc > 2 || !(part.empty() || part == "volume" || part == "extremes" || part == "tables")) {
    throw std::runtime_error("name one part (volume, extremes or tables), or none for all");
  }
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  const std::size_t memory_bytes = FLAGS_memory << 20;
  if (part.empty() || part == "extremes") RunExtremes(memory_bytes);
  if (part.empty() || part == "tables") RunTables(memory_bytes);
  if (part.empty() || part == "volume") RunVolume(memory_bytes);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "bench: %s\n", error.what());
  return 1;
}
