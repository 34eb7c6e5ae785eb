#include "bench/embedded/plan.h"

#include <regex.h>

#include <algorithm>
#include <stdexcept>

namespace hblite::bench {
namespace {

constexpr std::size_t kMiB = 1 << 20;
constexpr std::size_t kRoomy = 2048 * kMiB;

// The lines of a store that is fresh from its load, and then those after compacting it.
std::vector<Line> Lines(std::vector<Line> fresh, const std::vector<Line>& compacted) {
  for (Line line : compacted) {
    line.compacted = true;
    fresh.push_back(line);
  }
  return fresh;
}

Scenario Rows() {
  return {"rows",
          {},
          Bound::kCpu,
          200'000,
          kRoomy,
          Lines({{"load", Load},
                 {"first-scan", FirstScan},
                 {"fresh-get", GetRow, 100'000},
                 {"fresh-get-column", GetColumn, 100'000},
                 {"fresh-get-missing", GetMissing, 300'000},
                 {"fresh-short-scan", ShortScan, 20'000},
                 {"fresh-scan", FullScan, 400'000}},
                {{"get", GetRow, 150'000},
                 {"get-2-threads", GetRow, 200'000, 2},
                 {"get-column", GetColumn, 150'000},
                 {"get-missing", GetMissing, 400'000},
                 {"multi-get", MultiGet, 150'000},
                 {"short-scan", ShortScan, 25'000},
                 {"scan", FullScan, 600'000},
                 {"scan-2-threads", FullScan, 800'000, 2},
                 {"reversed-scan", ReversedScan, 400'000},
                 {"filtered-scan", FilteredScan, 600'000},
                 {"ycsb-c", YcsbC, 150'000},
                 {"ycsb-b", YcsbB, 100'000},
                 {"ycsb-d", YcsbD, 100'000},
                 {"ycsb-e", YcsbE, 10'000},
                 {"ycsb-a", YcsbA, 60'000},
                 {"ycsb-f", YcsbF, 40'000},
                 {"ycsb-a-2-threads", YcsbA, 40'000, 2},
                 {"update", UpdateCell, 80'000},
                 {"increment", Increment, 80'000},
                 {"load-2-threads", LoadMore, 60'000, 2},
                 {"get-p99.9", TimeGets, 30'000, 2},
                 {"put-p99.9", TimePuts, 30'000, 2}})};
}

Scenario Series() {
  return {"series",
          {.columns = 1, .value_bytes = 8, .time_ordered = true},
          Bound::kCpu,
          1'500'000,
          kRoomy,
          Lines({{"load", Load}, {"first-scan", FirstScan}, {"fresh-get", GetRow, 150'000}},
                {{"get", GetRow, 200'000},
                 {"short-scan", ShortScan, 80'000},
                 {"scan", FullScan, 3'000'000},
                 {"reversed-scan", ReversedScan, 1'500'000}})};
}

Scenario Wide() {
  return {"wide",
          {.columns = 10'000, .value_bytes = 16},
          Bound::kCpu,
          128,
          kRoomy,
          Lines({{"load", Load}, {"fresh-get-column", GetColumn, 100'000}},
                {{"get-column", GetColumn, 150'000},
                 {"get", GetRow, 300},
                 {"scan", FullScan, 256},
                 {"update", UpdateCell, 10'000}})};
}

Scenario Versions() {
  return {"versions",
          {.versions = 10},
          Bound::kCpu,
          10'000,
          kRoomy,
          Lines({{"load", Load}, {"fresh-get", GetRow, 20'000}},
                {{"get", GetRow, 25'000},
                 {"get-column", GetColumn, 100'000},
                 {"get-all-versions", GetAllVersions, 20'000},
                 {"scan", FullScan, 40'000}})};
}

Scenario Large() {
  return {"large",
          {},
          Bound::kCache,
          320'000,
          32 * kMiB,
          Lines({{"load", Load},
                 {"fresh-get", GetRow, 50'000},
                 {"fresh-get-missing", GetMissing, 200'000},
                 {"fresh-short-scan", ShortScan, 10'000}},
                {{"get", GetRow, 50'000},
                 {"get-2-threads", GetRow, 80'000, 2},
                 {"get-column", GetColumn, 50'000},
                 {"short-scan", ShortScan, 10'000},
                 {"scan", FullScan, 320'000},
                 {"ycsb-a", YcsbA, 50'000},
                 {"get-p99.9", TimeGets, 40'000},
                 {"put-p99.9", TimePuts, 40'000}})};
}

Scenario Compressed(const std::string& name, Codec codec) {
  return {name,
          {.codec = codec},
          Bound::kCodec,
          160'000,
          16 * kMiB,
          Lines({{"load", Load}}, {{"get", GetRow, 20'000}, {"scan", FullScan, 160'000}})};
}

Scenario Fsync() {
  return {"fsync", {},         Bound::kFsync,
          10'000,  256 * kMiB, {{"put", PutRow, 2000}, {"put-16-threads", PutRow, 8000, 16}}};
}

Scenario Crash() {
  return {"crash", {}, Bound::kRecovery, 40'000, 256 * kMiB, {{"reopen", GetRow}}};
}

std::uint64_t Scaled(std::uint64_t count, double scale, std::uint64_t unit) {
  const auto scaled = static_cast<std::uint64_t>(static_cast<double>(count) * scale);
  return std::max(unit, scaled / unit * unit);
}

}  // namespace

bool Scenario::Admits(const std::string& system) const {
  if (system == "rocksdb-rows") return shape.versions == 1;
  if (system == "lmdb") return bound != Bound::kCache && bound != Bound::kCodec;
  if (system == "sqlite") return bound != Bound::kCodec;
  return true;
}

std::vector<Scenario> Plan(const std::string& pattern, double scale) {
  regex_t wanted;
  if (regcomp(&wanted, pattern.c_str(), REG_EXTENDED | REG_NOSUB) != 0) {
    throw std::runtime_error(pattern + " is not a regular expression");
  }
  std::vector<Scenario> plan = {Rows(),
                                Series(),
                                Wide(),
                                Versions(),
                                Large(),
                                Compressed("snappy", Codec::kSnappy),
                                Compressed("zstd", Codec::kZstd),
                                Fsync(),
                                Crash()};
  for (Scenario& scenario : plan) {
    std::erase_if(scenario.lines, [&](const Line& line) {
      return regexec(&wanted, (scenario.name + "/" + line.name).c_str(), 0, nullptr, 0) != 0;
    });
    for (Line& line : scenario.lines) line.count = Scaled(line.count, scale, line.threads);
    scenario.rows = Scaled(scenario.rows, scale, 16);
    const bool tight = scenario.bound == Bound::kCache || scenario.bound == Bound::kCodec;
    scenario.memory_bytes =
        Scaled(scenario.memory_bytes, tight ? scale : std::max(scale, 1.0), kMiB);
  }
  regfree(&wanted);
  std::erase_if(plan, [](const Scenario& scenario) { return scenario.lines.empty(); });
  if (plan.empty()) throw std::runtime_error("no line matches " + pattern + "; try --list");
  return plan;
}

}  // namespace hblite::bench
