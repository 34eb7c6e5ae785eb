#include "bench/embedded/report.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "bench/common/text.h"

namespace hblite::bench {
namespace {

enum class Group { kCached, kOther, kTail };

Group GroupOf(const Result& result) {
  if (result.is_tail) return Group::kTail;
  return result.bound == Bound::kCpu ? Group::kCached : Group::kOther;
}

// The peer's time over the subject's, in each round.
std::vector<double> Ratios(const Result& result, const std::string& subject,
                           const std::string& peer, double Sample::*clock) {
  std::vector<double> ratios(result.rounds.at(peer).size());
  std::ranges::transform(result.rounds.at(peer), result.rounds.at(subject), ratios.begin(),
                         [&](const Sample& a, const Sample& b) { return a.*clock / b.*clock; });
  return ratios;
}

std::string Comparison(const Result& result, const std::string& subject, const std::string& peer) {
  if (!result.rounds.contains(peer)) return "";
  const std::vector<double> ratios = Ratios(result, subject, peer, &Sample::micros);
  const double median = Median(ratios);
  std::string text = fmt::format("{:.2f}", median);
  if (median < 1) text = fmt::format("**{}**", text);
  if (ratios.size() > 1) {
    const auto [low, high] = std::ranges::minmax(ratios);
    text += fmt::format(" ±{:.0f}%", 50 * (high - low) / median);
  }
  if (result.is_tail) return text;
  return text +
         fmt::format(" ({:.1f})", Median(Ratios(result, subject, peer, &Sample::cpu_micros)));
}

void PrintTable(std::span<const Result> results, const std::vector<std::string>& systems,
                Group group, const std::string& title) {
  const std::string& subject = systems.front();
  std::vector<std::string> titles = {
      title, TitleOf(subject) + (group == Group::kTail ? ", µs" : ", µs (CPU)")};
  for (const std::string& peer : std::span(systems).subspan(1)) titles.push_back(TitleOf(peer));
  bool started = false;
  for (const Result& result : results) {
    if (GroupOf(result) != group || !result.rounds.contains(subject)) continue;
    if (!std::exchange(started, true)) PrintHeader(titles);
    const std::vector<Sample>& rounds = result.rounds.at(subject);
    std::vector<std::string> cells = {result.name, Figure(MedianOf(rounds, &Sample::micros))};
    if (!result.is_tail) cells.back() += " (" + Figure(MedianOf(rounds, &Sample::cpu_micros)) + ")";
    for (const std::string& peer : std::span(systems).subspan(1)) {
      cells.push_back(Comparison(result, subject, peer));
    }
    PrintRow(cells);
  }
}

struct Target {
  std::string text;
  std::vector<Group> groups;
  std::vector<std::string> peers;  // On each line the best of them counts.
  double ratio;
  bool on_each_line;  // Otherwise the geometric mean must reach the ratio.
};

void PrintTarget(const Target& target, std::span<const Result> results, double Sample::*clock) {
  int lines = 0;
  int reached = 0;
  double log_sum = 0;
  std::pair<double, std::string> worst = {INFINITY, ""};
  for (const Result& result : results) {
    const auto ran = [&](const std::string& system) { return result.rounds.contains(system); };
    if (std::ranges::count(target.groups, GroupOf(result)) == 0) continue;
    if (!ran("hblite") || !std::ranges::all_of(target.peers, ran)) continue;
    double ratio = INFINITY;
    for (const std::string& peer : target.peers) {
      ratio = std::min(
          ratio, Median(Ratios(result, "hblite", peer, result.is_tail ? &Sample::micros : clock)));
    }
    ++lines;
    reached += ratio >= target.ratio ? 1 : 0;
    log_sum += std::log(ratio);
    worst = std::min(worst, {ratio, result.name});
  }
  if (lines == 0) return;
  const double mean = std::exp(log_sum / lines);
  PrintRow({target.text, Verdict(target.on_each_line ? reached == lines : mean >= target.ratio),
            fmt::format("{}: {:.2f}", worst.second, worst.first), fmt::format("{:.2f}", mean),
            fmt::format("{} of {}", reached, lines)});
}

}  // namespace

std::string TitleOf(const std::string& system) {
  static const std::map<std::string, std::string> titles = {
      {"hblite", "hblite"},
      {"rocksdb", "RocksDB"},
      {"rocksdb-levelled", "RocksDB, levelled"},
      {"rocksdb-rows", "RocksDB by row"},
      {"lmdb", "LMDB"},
      {"sqlite", "SQLite"}};
  return titles.at(system);
}

double MedianOf(const std::vector<Sample>& rounds, double Sample::*clock) {
  std::vector<double> times(rounds.size());
  std::ranges::transform(rounds, times.begin(), clock);
  return Median(times);
}

void PrintTables(std::span<const Result> results, const std::vector<std::string>& systems) {
  PrintTable(results, systems, Group::kCached, "In the cache");
  PrintTable(results, systems, Group::kOther, "Other lines");
  PrintTable(results, systems, Group::kTail, "Latency under load");
}

void PrintTargets(std::span<const Result> results, double Sample::*clock) {
  using enum Group;
  const std::vector<Target> targets = {
      {"In the cache: 2x RocksDB on each line", {kCached}, {"rocksdb"}, 2, true},
      {"In the cache: a mean of 4x RocksDB", {kCached}, {"rocksdb"}, 4, false},
      {"In the cache: a mean of 2x the better of RocksDB and LMDB",
       {kCached},
       {"rocksdb", "lmdb"},
       2,
       false},
      {"Other lines: never slower than RocksDB", {kOther}, {"rocksdb"}, 1, true},
      {"p99.9 no worse than RocksDB's", {kTail}, {"rocksdb"}, 1, true},
      {"Faster than RocksDB by row on each line", {kCached, kOther}, {"rocksdb-rows"}, 1, true},
      {"Faster than SQLite on each line", {kCached, kOther}, {"sqlite"}, 1, true}};
  PrintHeader({"Target", "Verdict", "Worst line", "Geometric mean", "Lines at the ratio"}, 3);
  for (const Target& target : targets) PrintTarget(target, results, clock);
}

}  // namespace hblite::bench
