// tests/fuzz/corpus.h: corpus/NAME.txt has one input a line, as Bytes::ToStringBinary prints it.
// A line that starts with "# " is a comment, and says what the inputs below it once broke.
#pragma once

#include <fstream>
#include <string>
#include <vector>

#include "hblite/bytes.h"
#include "tests/fuzz/target.h"

namespace hblite::fuzz {

inline std::vector<std::string> SavedInputs(const Target& target) {
  std::ifstream file(std::string(HBLITE_CORPUS_FOLDER "/").append(target.name) + ".txt");
  std::vector<std::string> inputs;
  for (std::string line; std::getline(file, line);) {
    if (!line.starts_with("# ")) inputs.push_back(Bytes::ToBytesBinary(line));
  }
  return inputs;
}

}  // namespace hblite::fuzz
