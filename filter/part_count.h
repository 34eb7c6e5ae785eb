// filter/part_count.h: limits the size of a filter that is read from a string or a message, where
// two bytes can become a hundred in memory.
#pragma once

#include <cstddef>
#include <string>

#include "filter/arguments.h"

namespace hblite {

inline constexpr std::size_t kMaxFilters = 200'000;
inline constexpr std::size_t kMaxFilterArguments = 1'000'000;

// Each call throws kIllegalArgument past its limit.
class PartCount {
 public:
  void AddFilter() { Check(++filters_, kMaxFilters, "filters"); }
  void AddArguments(std::size_t count) {
    Check(arguments_ += count, kMaxFilterArguments, "arguments");
  }

 private:
  static void Check(std::size_t count, std::size_t limit, const char* parts) {
    if (count <= limit) return;
    RefuseArgument("A filter may hold " + std::to_string(limit) + ' ' + parts + " in all");
  }

  std::size_t filters_ = 0;
  std::size_t arguments_ = 0;
};

}  // namespace hblite
