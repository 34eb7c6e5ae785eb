// bench/workload.h: load, get and scan, timed on one store and checked against the generator.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "bench/store.h"

namespace hblite::bench {

inline constexpr std::array<std::string_view, 4> kPhases = {"load", "settled load", "get", "scan"};

// Microseconds a row, for each of kPhases.
using Timings = std::array<double, kPhases.size()>;

class Workload {
 public:
  Workload(std::uint64_t rows, std::uint64_t batch_rows, std::uint64_t gets);

  // Throws if the store gives a wrong answer.
  [[nodiscard]] Timings Run(Store& store) const;

 private:
  [[nodiscard]] Record RowToGet(std::uint64_t step) const {
    return Record(Scramble(~step) % rows_);
  }

  void Load(Store& store) const;

  std::uint64_t rows_;
  std::uint64_t batch_rows_;
  std::uint64_t gets_;
  Checksum expected_gets_;
  Checksum expected_scan_;
};

}  // namespace hblite::bench
