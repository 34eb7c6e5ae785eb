#include "bench/common/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

namespace hblite::bench {

std::vector<std::string> SplitAtCommas(const std::string& text) {
  std::vector<std::string> items;
  std::istringstream stream(text);
  for (std::string item; std::getline(stream, item, ',');) items.push_back(item);
  return items;
}

double Median(std::vector<double> samples) {
  std::ranges::sort(samples);
  return (samples[samples.size() / 2] + samples[(samples.size() - 1) / 2]) / 2;
}

std::string Figure(double value) {
  if (value < 100) return fmt::format("{:.{}f}", value, value < 1 ? 3 : value < 10 ? 2 : 1);
  std::string digits = fmt::format("{:.0f}", value);
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, 1, ',');
  return digits;
}

void PrintHeader(const std::vector<std::string>& titles, std::size_t text_columns) {
  fmt::print("\n");
  PrintRow(titles);
  for (std::size_t i = 0; i < titles.size(); ++i) fmt::print("|--{}", i < text_columns ? '-' : ':');
  fmt::print("|\n");
}

void PrintRow(const std::vector<std::string>& cells) {
  for (const std::string& cell : cells) fmt::print("| {} ", cell);
  fmt::print("|\n");
}

}  // namespace hblite::bench
