// hblite_sweep ROW [SECONDS]: runs a row of the test plan to its target for a commit; or, given a
// time, towards its target for a release. HBLITE_SEED picks other seeds.
#include <fmt/core.h>

#include <algorithm>
#include <ctime>
#include <vector>

#include "tests/engine/random.h"
#include "tests/engine/sweep/rows.h"

namespace hblite::test {
namespace {

struct PlanRow {
  std::string_view name;
  void (*round)(std::uint64_t seed, Tally& tally);
  std::string_view unit;
  std::uint64_t per_commit;
  std::uint64_t per_release;
  std::uint64_t least_rounds = 1;
};

constexpr PlanRow kPlan[] = {
    {"crash", CrashAtEveryCall, "images", 20'000, 1'000'000, 10},
    {"subsets", CrashWithEverySubset, "images", 2000, 1'000'000},
    {"recovery", CrashInRecovery, "images", 2000, 200'000},
    {"faults", FailEveryCall, "faults", 5000, 200'000},
    {"syncs", FailEverySync, "failed syncs", 500, 20'000, 10},
    {"resume", CrashWhileResuming, "images", 2000, 100'000},
    {"rot", Rot, "flips", 16 << 10, 8 * (64 << 10)},
    {"kill", KillEmbedded, "kills", 20, 5000},
    {"kill-served", KillServed, "kills", 20, 5000},
    {"file-limit", ExceedFileSizeLimit, "failures", 5, 200},
    {"tmpfs", FillTmpfs, "tries", 5, 200},
    {"histories", CheckHistory, "histories", 100, 10'000},
};

int Run(const PlanRow& row, Tally tally) {
  const std::uint64_t target = tally.for_release ? row.per_release : row.per_commit;
  std::uint64_t round = 0;
  try {
    for (; (tally.count < target || round < row.least_rounds) && !tally.out_of_time(); ++round) {
      row.round(Seed(round), tally);
    }
  } catch (const std::exception& error) {
    fmt::print("{}: FAILED at seed {}: {}\n", row.name, Seed(round), error.what());
    return 1;
  }
  std::string details;
  for (const auto& [name, amount] : tally.details) details += fmt::format(", {} {}", amount, name);
  fmt::print("{}: {} {} (target {}) in {} rounds and {:.1f} s of CPU{}\n", row.name, tally.count,
             row.unit, target, round, static_cast<double>(std::clock()) / CLOCKS_PER_SEC, details);
  return 0;
}

int Main(const std::vector<std::string>& words) {
  if (words.size() == 2 && (words[0] == "real-calls" || words[0] == "simulated-calls")) {
    MakeCalls(words[1], words[0] == "simulated-calls");
    return 0;
  }
  const auto* row = std::ranges::find(kPlan, words.empty() ? "" : words[0], &PlanRow::name);
  if (row == std::end(kPlan) || words.size() > 2) {
    fmt::print(stderr, "Usage: hblite_sweep ROW [SECONDS]. The rows are:\n");
    for (const PlanRow& known : kPlan) fmt::print(stderr, "  {}\n", known.name);
    return 2;
  }
  Tally tally;
  if (words.size() == 2) {
    tally.for_release = true;
    tally.deadline = std::chrono::steady_clock::now() + std::chrono::seconds(std::stoi(words[1]));
  }
  return Run(*row, tally);
}

}  // namespace
}  // namespace hblite::test

int main(int count, char** words) { return hblite::test::Main({words + 1, words + count}); }
