// The README's chart: a panel of bars for each of a few lines, one bar for each system.
#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <stdexcept>

#include "bench/common/text.h"
#include "bench/embedded/report.h"

namespace hblite::bench {
namespace {

constexpr std::pair<const char*, const char*> kPanels[] = {
    {"rows/load", "Load rows"},
    {"rows/get", "Get a row"},
    {"rows/scan", "Scan rows"},
    {"rows/update", "Update a cell"},
    {"rows/ycsb-a", "YCSB A"},
    {"versions/get", "Get the newest of 10 versions"},
    {"large/load", "Load ten times the memory"},
    {"large/get", "Get from ten times the memory"},
    {"fsync/put-16-threads", "Put with fsync, 16 threads"}};

constexpr int kColumns = 3;
constexpr int kMargin = 16;
constexpr int kTop = 60;
constexpr int kPanelWidth = 286;
constexpr int kLabelWidth = 98;
constexpr int kBarWidth = 128;
constexpr int kLineHeight = 18;

std::string Panel(const Result& result, const std::vector<std::string>& systems) {
  const auto thousands = [&](const std::string& system) {
    return result.rounds.contains(system)
               ? 1000 / MedianOf(result.rounds.at(system), &Sample::micros)
               : 0;
  };
  const double best = thousands(*std::ranges::max_element(systems, {}, thousands));
  std::string svg;
  for (int y = 0; const std::string& system : systems) {
    y += kLineHeight;
    const double rate = thousands(system);
    const double width = kBarWidth * rate / best;
    svg += fmt::format(
        R"(<text y="{}">{}</text><rect x="{}" y="{}" width="{:.1f}" height="13" fill="{}"/>)"
        R"(<text x="{:.1f}" y="{}">{}</text>)",
        y, TitleOf(system), kLabelWidth, y - 11, width, system == "hblite" ? "#0969da" : "#afb8c1",
        kLabelWidth + width + 4, y, rate > 0 ? Figure(rate) : "does not apply");
  }
  return svg;
}

}  // namespace

void WriteChart(std::span<const Result> results, const std::vector<std::string>& systems,
                const std::string& path) {
  const int panel_height = kLineHeight * (2 + static_cast<int>(systems.size()));
  std::string panels;
  int count = 0;
  for (const auto& [name, title] : kPanels) {
    const auto result = std::ranges::find(results, name, &Result::name);
    if (result == results.end()) continue;
    panels += fmt::format(
        "<g transform=\"translate({} {})\"><text font-weight=\"bold\">{}</text>{}</g>\n",
        kMargin + count % kColumns * kPanelWidth, kTop + count / kColumns * panel_height, title,
        Panel(*result, systems));
    ++count;
  }
  std::ofstream file(path);
  file << fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" font-family="sans-serif" font-size="12" fill="#1f2328">
<rect width="100%" height="100%" fill="white"/>
<text x="{2}" y="28" font-size="15">Thousands of rows or operations a second; longer is faster</text>
{3}</svg>
)",
      kMargin + kColumns * kPanelWidth,
      kTop - kLineHeight + (count + kColumns - 1) / kColumns * panel_height, kMargin, panels);
  if (!file.flush()) throw std::runtime_error("cannot write " + path);
}

}  // namespace hblite::bench
