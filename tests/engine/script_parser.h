// tests/engine/script_parser.h: reads the engine's script language, which docs/testing.md
// describes.
//
// A mistake in a script throws std::invalid_argument, so that it never passes for an engine error.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "hblite/hblite.h"

namespace hblite::test {

// A line of words, and the lines indented under it. Each Take removes what it returns.
class Line {
 public:
  static std::vector<Line> ParseAll(std::string_view text);

  std::string TakeWord();
  std::string TakeBytes();
  bool TakeFlag(std::string_view flag);
  std::optional<std::string> TakeOption(std::string_view key);
  std::optional<std::int64_t> TakeNumber(std::string_view key);
  [[nodiscard]] bool has_words() const { return !words_.empty(); }

  // Throws if a word is left, here or in a child.
  void CheckUsed() const;

  std::vector<Line> children;

 private:
  std::vector<std::string> words_;
};

// The items of a list with commas, as bytes.
std::vector<std::string> ParseList(const std::optional<std::string>& text);

// Each takes a line whose first word, the verb, is gone.
TableDescriptor ParseTable(Line& line);
Scan ParseScan(Line& line);
Action ParseAction(const std::string& verb, Line& line);

}  // namespace hblite::test
