// The scale benchmark: how time, memory and disk grow with the size of a store.
#include <gflags/gflags.h>

#include <cstdio>
#include <stdexcept>
#include <string>
#include <vector>

#include "bench/scale/parts.h"

DEFINE_uint64(memory, 64, "The memory budget in MiB");

int main(int argc, char** argv) try {
  using namespace hblite::bench;
  gflags::SetUsageMessage("[PART]; docs/performance.md has the method");
  gflags::ParseCommandLineFlags(&argc, &argv, true);
  std::vector<std::pair<std::string, void (*)(std::size_t)>> parts = {{"extremes", RunExtremes},
                                                                      {"tables", RunTables},
                                                                      {"features", RunFeatures},
                                                                      {"volume", RunVolume}};
  if (argc > 1) std::erase_if(parts, [&](const auto& part) { return part.first != argv[1]; });
  if (argc > 2 || parts.empty()) {
    throw std::runtime_error(
        "name one part (extremes, tables, features or volume), or none for all");
  }
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  for (const auto& [name, run] : parts) run(FLAGS_memory << 20);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "bench: %s\n", error.what());
  return 1;
}
