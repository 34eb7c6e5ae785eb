// bench/common/text.h: lists in flags, and figures in Markdown.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace hblite::bench {

std::vector<std::string> SplitAtCommas(const std::string& text);

double Median(std::vector<double> samples);

// Three significant digits, or a whole number with commas.
std::string Figure(double value);

// The first `text_columns` are aligned left, and the rest right.
void PrintHeader(const std::vector<std::string>& titles, std::size_t text_columns = 1);
void PrintRow(const std::vector<std::string>& cells);

inline std::string Verdict(bool met) { return met ? "met" : "**missed**"; }

}  // namespace hblite::bench
