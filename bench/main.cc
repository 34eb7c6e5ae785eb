// The embedded benchmark: runs the workload on each system in turn and prints how they compare.
#include <fmt/core.h>
#include <gflags/gflags.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <sstream>
#include <stdexcept>
#include <vector>

#include "bench/workload.h"
#include "model/attribute.h"

DEFINE_uint64(rows, 1'000'000, "Rows to load, each of 10 cells of 100 B");
DEFINE_uint64(gets, 500'000, "Rows to get, chosen uniformly");
DEFINE_uint64(batch, 1000, "Rows in each write");
DEFINE_uint64(rounds, 3, "Runs of each system");
DEFINE_string(memory, "256,4096", "Memory budgets in MiB; each gets its own table");
DEFINE_string(systems, "hblite,rocksdb,rocksdb-large,lmdb",
              "The first is compared with the others");
DEFINE_bool(fsync, false, "Sync each write to disk, rather than hand it to the kernel");
DEFINE_string(folder, "", "Where to make a folder for the stores, if not the temporary one");

namespace hblite::bench {
namespace {

struct Run {
  Timings micros{};
  double cpu_seconds = 0;
  double resident_mib = 0;
};

struct System {
  std::string name;
  std::unique_ptr<Store> (*open)(const StoreOptions&);
  std::vector<Run> runs{};
};

std::vector<std::string> SplitAtCommas(const std::string& text) {
  std::vector<std::string> items;
  std::istringstream stream(text);
  for (std::string item; std::getline(stream, item, ',');) items.push_back(item);
  return items;
}

std::vector<System> ChosenSystems() {
  const std::map<std::string, decltype(System::open)> known = {{"hblite", OpenHblite},
                                                               {"rocksdb", OpenRocksDb},
                                                               {"rocksdb-large", OpenRocksDbLarge},
                                                               {"lmdb", OpenLmdb}};
  std::vector<System> systems;
  for (const std::string& name : SplitAtCommas(FLAGS_systems)) {
    if (!known.contains(name)) throw std::runtime_error("no system is called " + name);
    systems.push_back({.name = name, .open = known.at(name)});
  }
  return systems;
}

double Seconds(const timeval& time) {
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
}

Run Measure(const System& system, const Workload& workload, const StoreOptions& options) {
  const std::unique_ptr<Store> store = system.open(options);
  Run run = {.micros = workload.Run(*store)};
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  run.cpu_seconds = Seconds(usage.ru_utime) + Seconds(usage.ru_stime);
  run.resident_mib = static_cast<double>(usage.ru_maxrss) / 1024;
  return run;
}

// In a process of its own, so that no system inherits another's heap or threads.
Run MeasureApart(const System& system, const Workload& workload, std::size_t memory_bytes) {
  const std::filesystem::path parent =
      FLAGS_folder.empty() ? std::filesystem::temp_directory_path().string() : FLAGS_folder;
  std::string folder = parent / "hblite-bench-XXXXXX";
  int ends[2];
  if (mkdtemp(folder.data()) == nullptr || pipe(ends) != 0) {
    throw std::system_error(errno, std::generic_category(), folder);
  }
  Run run;
  std::fflush(stdout);
  const pid_t child = fork();
  if (child == 0) {
    run = Measure(system, workload, {folder, memory_bytes, FLAGS_fsync});
    std::exit(write(ends[1], &run, sizeof run) == sizeof run ? 0 : 1);
  }
  close(ends[1]);
  const bool finished = read(ends[0], &run, sizeof run) == sizeof run;
  close(ends[0]);
  waitpid(child, nullptr, 0);
  std::filesystem::remove_all(folder);
  sync();  // Or the next system pays for this one's deletions.
  if (!finished) throw std::runtime_error(system.name + " failed");
  return run;
}

// The median, then the range.
std::string Spread(std::vector<double> samples, std::string_view unit) {
  std::ranges::sort(samples);
  const double median = (samples[samples.size() / 2] + samples[(samples.size() - 1) / 2]) / 2;
  return fmt::format("{:.2f}{} ({:.2f}-{:.2f})", median, unit, samples.front(), samples.back());
}

void PrintRow(std::string_view title, const auto& cell_of_phase) {
  fmt::print("| {:<22} |", title);
  for (std::size_t phase = 0; phase < kPhases.size(); ++phase) {
    fmt::print(" {:<21} |", cell_of_phase(phase));
  }
  fmt::print("\n");
}

void PrintTable(const std::vector<System>& systems) {
  PrintRow("us a row", [](std::size_t phase) { return kPhases[phase]; });
  PrintRow("---", [](std::size_t /*phase*/) { return "---"; });
  for (const System& system : systems) {
    PrintRow(system.name, [&](std::size_t phase) {
      std::vector<double> micros(FLAGS_rounds);
      std::ranges::transform(system.runs, micros.begin(),
                             [&](const Run& run) { return run.micros[phase]; });
      return Spread(micros, "");
    });
  }
  for (const System& peer : std::span(systems).subspan(1)) {
    PrintRow(fmt::format("{} / {}", peer.name, systems[0].name), [&](std::size_t phase) {
      std::vector<double> ratios(FLAGS_rounds);
      std::ranges::transform(
          peer.runs, systems[0].runs, ratios.begin(),
          [&](const Run& a, const Run& b) { return a.micros[phase] / b.micros[phase]; });
      return Spread(ratios, "x");
    });
  }
}

void Compare(const Workload& workload, std::size_t memory_mib) {
  fmt::print("\n{} rows, {} MiB, {}, {} round(s): median (lowest-highest)\n\n", FLAGS_rows,
             memory_mib, FLAGS_fsync ? "fsync" : "no fsync", FLAGS_rounds);
  std::vector<System> systems = ChosenSystems();
  for (std::size_t round = 0; round < FLAGS_rounds; ++round) {
    for (std::size_t turn = 0; turn < systems.size(); ++turn) {
      System& system = systems[(round + turn) % systems.size()];
      const Run& run = system.runs.emplace_back(MeasureApart(system, workload, memory_mib << 20));
      fmt::print(stderr, "round {}, {}: right answers, {:.1f} s of CPU, {:.0f} MiB resident\n",
                 round + 1, system.name, run.cpu_seconds, run.resident_mib);
    }
  }
  PrintTable(systems);
}

}  // namespace
}  // namespace hblite::bench

int main(int argc, char** argv) try {
  using namespace hblite::bench;
  gflags::SetUsageMessage("hblite beside RocksDB and LMDB; docs/performance.md has the method");
  gflags::ParseCommandLineFlags(&argc, &argv, true);
  if (argc > 1) throw std::runtime_error(fmt::format("'{}' is not a flag", argv[1]));
  if (std::min({FLAGS_rows, FLAGS_gets, FLAGS_batch, FLAGS_rounds}) == 0 || FLAGS_systems.empty()) {
    throw std::runtime_error("--rows, --gets, --batch, --rounds and --systems need at least one");
  }
  const Workload workload(FLAGS_rows, FLAGS_batch, FLAGS_gets);
  for (const std::string& mib : SplitAtCommas(FLAGS_memory)) {
    Compare(workload, static_cast<std::size_t>(hblite::ParseInteger("--memory", mib, 1, 1 << 20)));
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "bench: %s\n", error.what());
  return 1;
}
