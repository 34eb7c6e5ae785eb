// bench/embedded/runner.h: puts one system through one scenario.
#pragma once

#include <string>
#include <vector>

#include "bench/embedded/plan.h"

namespace hblite::bench {

struct Sample {
  double micros = 0;      // For one operation; on a tail line, the 99.9th percentile.
  double cpu_micros = 0;  // Of all threads, until the background work that the line caused is done.
  Digest answers;         // Of what the line read, and of a sample of the rows that it wrote.
};

// One sample for each line. Runs in a fresh process and folder. Throws if the store does not hold
// what was loaded.
std::vector<Sample> Run(const Scenario& scenario, const std::string& system);

}  // namespace hblite::bench
