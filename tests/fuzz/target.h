// tests/fuzz/target.h: one harness for each parser that we wrote.
//
// libFuzzer drives them under the sanitizers (fuzzer.cc), and every commit replays them over their
// seeds, a saved corpus and seeded mutations (replay_test.cc).
#pragma once

#include <array>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace hblite::fuzz {

struct Target {
  std::string_view name;

  // Returns whether all of the input was accepted. An exception is a finding, as is a crash.
  bool (*run)(std::string_view input);

  // Valid inputs, which between them use most of the format.
  std::vector<std::string> (*seeds)();

  bool takes_fields;  // Its input is as in fields.h, and not plain bytes.
};

extern const Target kRpc, kCellBlock, kZooKeeper, kFilter, kLog, kBlock, kManifest, kThrift, kShell;

inline constexpr std::array kTargets = {&kRpc,   &kCellBlock, &kZooKeeper, &kFilter, &kLog,
                                        &kBlock, &kManifest,  &kThrift,    &kShell};

inline void Require(bool holds, std::string_view promise) {
  if (!holds) throw std::logic_error("Broken: " + std::string(promise));
}

}  // namespace hblite::fuzz
