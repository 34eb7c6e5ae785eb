// bench/scale/timing.h: times calls on a small store and on a large one, and prints both.
#pragma once

#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

#include "bench/common/process.h"
#include "bench/common/text.h"

namespace hblite::bench {

struct Reading {
  const char* title = "";  // A literal, so that it means the same in the parent process.
  double value = 0;
};

using Readings = std::vector<Reading>;

inline void Expect(bool right, const char* what) {
  if (!right) throw std::runtime_error(std::string("wrong answer: ") + what);
}

// Of `calls` calls, each given its number. Stops early once they have taken five seconds.
inline double MedianMicros(std::uint64_t calls, const std::function<void(std::uint64_t)>& call) {
  std::vector<double> micros;
  const double deadline = WallSeconds() + 5;
  for (std::uint64_t number = 0; number < calls && WallSeconds() < deadline; ++number) {
    const double start = WallSeconds();
    call(number);
    micros.push_back((WallSeconds() - start) * 1e6);
  }
  return Median(std::move(micros));
}

inline void PrintBeside(const std::string& title, const std::string& small_title,
                        const Readings& small, const std::string& large_title,
                        const Readings& large) {
  PrintHeader({title, small_title, large_title, "Ratio"});
  for (std::size_t i = 0; i < small.size(); ++i) {
    PrintRow({small[i].title, Figure(small[i].value), Figure(large[i].value),
              Figure(large[i].value / small[i].value)});
  }
}

}  // namespace hblite::bench
