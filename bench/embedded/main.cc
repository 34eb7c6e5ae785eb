// The embedded benchmark: runs each scenario on each system in turn and prints how they compare.
#include <fmt/core.h>
#include <gflags/gflags.h>

#include <algorithm>
#include <stdexcept>

#include "bench/common/process.h"
#include "bench/common/text.h"
#include "bench/embedded/report.h"

DEFINE_string(lines, ".", "A regular expression that picks lines by name, such as 'rows/get$'");
DEFINE_bool(list, false, "Print the names of the lines, and run nothing");
DEFINE_string(systems, "hblite,rocksdb,lmdb,rocksdb-rows,sqlite",
              "The first is compared with the others");
DEFINE_double(scale, 1, "Multiplies the rows and the operations");
DEFINE_uint64(rounds, 3, "Runs of each system");
DEFINE_bool(judge_cpu, false, "Judge the targets by CPU time, for a busy machine");
DEFINE_string(chart, "", "Where to write an SVG chart");

namespace hblite::bench {
namespace {

void AddSample(Result& result, const std::string& system, const Sample& sample) {
  result.rounds[system].push_back(sample);
  const auto& [other, rounds] = *result.rounds.begin();
  for (const auto& [name, samples] : result.rounds) {
    if (samples.back().answers != rounds.front().answers) {
      throw std::runtime_error(fmt::format("{}: {} read {} cells that differ from {}'s {}",
                                           result.name, name, samples.back().answers.cells, other,
                                           rounds.front().answers.cells));
    }
  }
}

std::vector<Result> Compare(const Scenario& scenario, const std::vector<std::string>& systems) {
  std::vector<Result> results;
  results.reserve(scenario.lines.size());
  for (const Line& line : scenario.lines) {
    const Bound bound = line.work == FirstScan ? Bound::kCache : scenario.bound;
    results.push_back({scenario.name + "/" + line.name, bound, line.is_tail()});
  }
  for (std::size_t round = 0; round < FLAGS_rounds; ++round) {
    fmt::print(stderr, "{}, round {}:", scenario.name, round + 1);
    for (std::size_t turn = 0; turn < systems.size(); ++turn) {
      const std::string& system = systems[(round + turn) % systems.size()];
      if (!scenario.Admits(system)) continue;
      const double start = WallSeconds();
      const std::vector<Sample> samples = Run(scenario, system);
      fmt::print(stderr, " {} {:.1f} s", system, WallSeconds() - start);
      for (std::size_t i = 0; i < results.size(); ++i) AddSample(results[i], system, samples[i]);
    }
    fmt::print(stderr, "\n");
  }
  return results;
}

void Main() {
  const std::vector<std::string> systems = SplitAtCommas(FLAGS_systems);
  if (FLAGS_rounds == 0 || !(FLAGS_scale > 0) || systems.empty()) {
    throw std::runtime_error("--rounds, --scale and --systems need more than none");
  }
  std::vector<Result> results;
  for (const Scenario& scenario : Plan(FLAGS_lines, FLAGS_scale)) {
    if (FLAGS_list) {
      for (const Line& line : scenario.lines) fmt::print("{}/{}\n", scenario.name, line.name);
    } else {
      std::ranges::move(Compare(scenario, systems), std::back_inserter(results));
    }
  }
  if (FLAGS_list) return;
  PrintTables(results, systems);
  if (systems.size() > 1)
    PrintTargets(results, FLAGS_judge_cpu ? &Sample::cpu_micros : &Sample::micros);
  if (!FLAGS_chart.empty()) WriteChart(results, systems, FLAGS_chart);
}

}  // namespace
}  // namespace hblite::bench

int main(int argc, char** argv) try {
  gflags::SetUsageMessage("hblite beside its peers; docs/performance.md has the method");
  gflags::ParseCommandLineFlags(&argc, &argv, true);
  if (argc > 1) throw std::runtime_error(fmt::format("'{}' is not a flag", argv[1]));
  hblite::bench::Main();
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "bench: %s\n", error.what());
  return 1;
}
