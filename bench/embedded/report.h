// bench/embedded/report.h: the figures as Markdown, the targets' verdicts, and a chart.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "bench/embedded/runner.h"

namespace hblite::bench {

struct Result {
  std::string name;  // "scenario/line".
  Bound bound;
  bool is_tail;
  std::map<std::string, std::vector<Sample>> rounds{};  // Of each system that ran it.
};

// What prose calls a system.
std::string TitleOf(const std::string& system);

double MedianOf(const std::vector<Sample>& rounds, double Sample::*clock);

// The first system is compared with the others.
void PrintTables(std::span<const Result> results, const std::vector<std::string>& systems);

// Leaves out each target for which no line or no peer ran.
void PrintTargets(std::span<const Result> results, double Sample::*clock);

void WriteChart(std::span<const Result> results, const std::vector<std::string>& systems,
                const std::string& path);

}  // namespace hblite::bench
