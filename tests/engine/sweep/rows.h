// tests/engine/sweep/rows.h: the rows of the test plan in docs/durability.md.
//
// Each function runs one round from a seed, counts what it tried, and throws at the first wrong
// outcome. main.cc repeats it until the row's target is reached or its time is up.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <stdexcept>
#include <string>

namespace hblite::test {

struct Tally {
  [[nodiscard]] bool out_of_time() const { return std::chrono::steady_clock::now() >= deadline; }
  void Add(const std::map<std::string, std::uint64_t>& more) {
    for (const auto& [name, amount] : more) details[name] += amount;
  }

  bool for_release = false;
  std::chrono::steady_clock::time_point deadline = std::chrono::steady_clock::time_point::max();
  std::uint64_t count = 0;
  std::map<std::string, std::uint64_t> details;
};

inline void Require(bool holds, const std::string& otherwise) {
  if (!holds) throw std::logic_error(otherwise);
}

// disk_rows.cc
void CrashAtEveryCall(std::uint64_t seed, Tally& tally);
void CrashWithEverySubset(std::uint64_t seed, Tally& tally);
void CrashInRecovery(std::uint64_t seed, Tally& tally);
void FailEveryCall(std::uint64_t seed, Tally& tally);
void FailEverySync(std::uint64_t seed, Tally& tally);
void CrashWhileResuming(std::uint64_t seed, Tally& tally);

// rot_row.cc
void Rot(std::uint64_t seed, Tally& tally);

// process_rows.cc
void KillEmbedded(std::uint64_t seed, Tally& tally);
void KillServed(std::uint64_t seed, Tally& tally);
void ExceedFileSizeLimit(std::uint64_t seed, Tally& tally);
void FillTmpfs(std::uint64_t seed, Tally& tally);

// For system_calls.sh: one fixed run under `root`, on the real disk or printing simulated calls.
void MakeCalls(const std::string& root, bool simulated);

// history_row.cc
void CheckHistory(std::uint64_t seed, Tally& tally);

}  // namespace hblite::test
