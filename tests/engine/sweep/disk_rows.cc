// Crashes and failing calls, on the simulated disk.
#include <fmt/core.h>

#include "tests/engine/sweep/rows.h"
#include "tests/engine/workload.h"

namespace hblite::test {
namespace {

using Call = SimulatedDisk::Call;
using Crash = SimulatedDisk::Crash;

constexpr std::string_view kInjected = "Injected fault";

Crash AnyCrash(Random& random) {
  return random.Pick(
      {Crash::kKill, Crash::kLoseAll, Crash::kLoseData, Crash::kTear, Crash::kScramble});
}

std::string Describe(Call call, const std::string& path) {
  return fmt::format("{} {}", SimulatedDisk::NameOf(call), path);
}

// Runs a workload, and calls `check` between each two mutating calls and after the last.
void AtEveryCall(std::uint64_t seed, int steps, Tally& tally,
                 const std::function<void(const Workload&)>& check) {
  std::string failure;  // Kept aside, as the engine would take it for the call's own.
  std::optional<Workload> workload;
  const auto visit = [&](const std::string& where) {
    if (!failure.empty() || tally.out_of_time()) return;
    try {
      ++tally.details["points"];
      check(*workload);
    } catch (const std::exception& error) {
      failure = fmt::format("image {}, before {}: {}", tally.count, where, error.what());
    }
  };
  workload.emplace(seed, [&](Call call, const std::string& path) {
    if (SimulatedDisk::Mutates(call)) visit(Describe(call, path));
    return true;
  });
  for (int i = 0; i < steps && failure.empty() && workload->Step(); ++i) {
  }
  workload->Close();
  visit("the end");
  Require(failure.empty(), failure);
  if (!workload->errors().empty()) throw Error(workload->errors().front());
  tally.Add(workload->totals());
}

// Every call of the first recovery is a point; deeper down, one in eight.
void CrashWhileOpening(const Workload& workload, const std::shared_ptr<SimulatedDisk>& image,
                       bool power_was_cut, int depth, Random& random, Tally& tally) {
  constexpr int kMaxDepth = 3;
  std::vector<std::pair<std::shared_ptr<SimulatedDisk>, bool>> deeper;
  image->SetHook([&](Call call, const std::string& /*path*/) {
    if (depth < kMaxDepth && SimulatedDisk::Mutates(call) && (depth == 1 || random.OneIn(8))) {
      const Crash crash = AnyCrash(random);
      deeper.emplace_back(image->After(crash, random.Below(1'000'000)), crash != Crash::kKill);
    }
    return true;
  });
  workload.CheckImage(image, power_was_cut);
  tally.count += depth > 1 ? 1 : 0;
  ++tally.details[fmt::format("at depth {}", depth)];
  for (const auto& [next, cut] : deeper) {
    CrashWhileOpening(workload, next, power_was_cut || cut, depth + 1, random, tally);
  }
}

struct Fault {
  enum Kind { kIo, kFull, kShortWrite };

  // A full disk still reads and removes.
  [[nodiscard]] bool Strikes(Call call) const {
    return kind == kIo || (SimulatedDisk::Mutates(call) && call != Call::kRemove);
  }
  [[noreturn]] void Throw(const std::string& path) const {
    const std::string message = fmt::format("{} on {}", kInjected, path);
    if (kind == kFull) throw SimulatedDisk::NothingWritten(ErrorCode::kNoSpace, message);
    throw Error(kind == kIo ? ErrorCode::kIo : ErrorCode::kNoSpace, message);
  }

  Kind kind;
  bool for_good;
};

bool RefuseForNoRoom(Call call, const std::string& path) {
  constexpr Fault kFault{Fault::kFull, true};
  if (kFault.Strikes(call)) kFault.Throw(path);
  return true;
}

// One run of a workload, in which one call fails, and perhaps all after it until Repair.
class Trial {
 public:
  static constexpr int kSteps = 40;

  Trial(std::uint64_t seed, std::size_t target, Fault fault)
      : workload_(seed, [this, target, fault](Call call, const std::string& path) {
          if (on_call) on_call(call);
          const bool is_target = calls_++ == target;
          failing_ = is_target || (failing_ && fault.for_good);
          if (failing_ && fault.Strikes(call)) fault.Throw(path);
          return true;
        }) {
    for (int i = 0; i < kSteps && calls_ <= target; ++i) workload_.Step();
    if (calls_ <= target) workload_.Close();
  }

  // The calls of a run in which none fails.
  static std::vector<std::pair<Call, std::string>> CallsOf(std::uint64_t seed) {
    std::vector<std::pair<Call, std::string>> calls;
    Workload workload(seed, [&](Call call, const std::string& path) {
      calls.emplace_back(call, path);
      return true;
    });
    for (int i = 0; i < kSteps; ++i) workload.Step();
    workload.Close();
    return calls;
  }

  Workload& workload() { return workload_; }
  void Repair() { failing_ = false; }

  void RequireResumes() {
    if (!workload_.is_open()) return;
    if (!workload_.WriteDurably() || !workload_.Step()) {
      throw std::logic_error(std::string("It did not resume: ") + workload_.errors().back().what());
    }
  }

  void RequireReadOnly() {
    if (!workload_.is_open()) return;
    Require(!workload_.WriteDurably(), "A write went through after a failed sync");
    const std::string_view message = workload_.errors().back().what();
    Require(message.find("read-only") != std::string_view::npos, std::string(message));
  }

  void RequireRecovers() {
    workload_.CheckRecovers();
    for (const Error& error : workload_.errors()) {
      Require(std::string_view(error.what()).find(kInjected) != std::string_view::npos,
              std::string("An error does not give its cause: ") + error.what());
    }
  }

  std::function<void(Call)> on_call;

 private:
  std::size_t calls_ = 0;
  bool failing_ = false;
  Workload workload_;
};

// Tries each fault on each call that `suits` it.
void EachTrial(std::uint64_t seed, std::initializer_list<Fault> faults, Tally& tally,
               bool (*suits)(Call, Fault),
               const std::function<void(Trial&, Fault, std::size_t target)>& go_on) {
  constexpr const char* kNames[] = {"EIO", "ENOSPC", "short writes"};
  const auto calls = Trial::CallsOf(seed);
  for (std::size_t target = 0; target < calls.size() && !tally.out_of_time(); ++target) {
    const auto& [call, path] = calls[target];
    for (const Fault fault : faults) {
      if (!fault.Strikes(call) || !suits(call, fault)) continue;
      try {
        Trial trial(seed, target, fault);
        go_on(trial, fault, target);
        ++tally.details[kNames[fault.kind]];
      } catch (const std::exception& error) {
        throw std::logic_error(fmt::format("{} {} at call {}, {}: {}", kNames[fault.kind],
                                           fault.for_good ? "for good" : "once", target,
                                           Describe(call, path), error.what()));
      }
    }
  }
}

}  // namespace

// With nothing pending, every crash leaves the same image, which counts once.
void CrashAtEveryCall(std::uint64_t seed, Tally& tally) {
  AtEveryCall(seed, tally.for_release ? 250 : 80, tally, [&](const Workload& workload) {
    for (const Crash crash :
         {Crash::kKill, Crash::kLoseAll, Crash::kLoseData, Crash::kTear, Crash::kScramble}) {
      workload.CheckImage(crash, ++tally.count);
      if (workload.disk().pending() == 0) break;
    }
  });
  if (seed % Workload::kThemes + 1 < Workload::kThemes) return;
  for (const char* work :
       {"log rolls", "flushes", "compactions", "splits", "merges", "snapshots", "restores",
        "schema changes", "recoveries", "backups", "reads of the feed"}) {
    Require(tally.details[work] > 0, fmt::format("The workloads had no {}", work));
  }
}

void CrashWithEverySubset(std::uint64_t seed, Tally& tally) {
  constexpr std::size_t kMaxPending = 10;
  AtEveryCall(seed, tally.for_release ? 60 : 15, tally, [&](const Workload& workload) {
    const std::size_t pending = workload.disk().pending();
    if (pending > kMaxPending) {
      ++tally.details["points with more than 10 pending"];
      return;
    }
    for (std::uint64_t subset = 0; subset < std::uint64_t{1} << pending; ++subset, ++tally.count) {
      workload.CheckImage(Crash::kSubset, subset);
    }
  });
}

void CrashInRecovery(std::uint64_t seed, Tally& tally) {
  Random random(seed);
  AtEveryCall(seed, tally.for_release ? 60 : 30, tally, [&](const Workload& workload) {
    if (!tally.for_release && !random.OneIn(8)) return;
    const Crash crash = AnyCrash(random);
    CrashWhileOpening(workload, workload.disk().After(crash, tally.count), crash != Crash::kKill, 1,
                      random, tally);
  });
}

void FailEveryCall(std::uint64_t seed, Tally& tally) {
  using enum Fault::Kind;
  const auto suits = [](Call call, Fault fault) {
    return fault.kind != kShortWrite || call == Call::kAppend;
  };
  const auto go_on = [&](Trial& trial, Fault fault, std::size_t target) {
    Workload& workload = trial.workload();
    for (int i = 0; i < 2; ++i) workload.Step();
    const Crash crash = target % 2 == 0 ? Crash::kKill : Crash::kScramble;
    if (fault.kind == kFull && fault.for_good) {
      workload.CheckFullImage(crash, target, RefuseForNoRoom);
    } else {
      workload.CheckImage(Crash::kScramble, target);
    }
    trial.Repair();
    if (fault.kind != kIo) trial.RequireResumes();
    trial.RequireRecovers();
    ++tally.count;
  };
  EachTrial(seed,
            {{kIo, false},
             {kIo, true},
             {kFull, false},
             {kFull, true},
             {kShortWrite, false},
             {kShortWrite, true}},
            tally, suits, go_on);
}

// The simulated disk keeps the pages of a failed sync readable, and never saves them.
void FailEverySync(std::uint64_t seed, Tally& tally) {
  const auto suits = [](Call call, Fault /*fault*/) {
    return call == Call::kSync || call == Call::kSyncFolder;
  };
  const auto go_on = [&](Trial& trial, Fault fault, std::size_t target) {
    if (fault.kind == Fault::kIo) {
      trial.RequireReadOnly();
      if (trial.workload().is_open() && target % 4 == 0) trial.workload().CheckBackup();
    } else if (target % 2 == 0) {
      trial.RequireResumes();
      trial.workload().CheckImage(Crash::kLoseAll, 0);
    }
    trial.RequireRecovers();
    ++tally.count;
  };
  EachTrial(seed, {{Fault::kIo, false}, {Fault::kFull, false}}, tally, suits, go_on);
}

void CrashWhileResuming(std::uint64_t seed, Tally& tally) {
  Random random(seed);
  const auto go_on = [&](Trial& trial, Fault /*fault*/, std::size_t /*target*/) {
    std::string failure;
    trial.Repair();
    trial.on_call = [&](Call call) {
      if (!SimulatedDisk::Mutates(call) || !failure.empty()) return;
      try {
        trial.workload().CheckImage(AnyCrash(random), ++tally.count);
      } catch (const std::exception& error) {
        failure = error.what();
      }
    };
    trial.RequireResumes();
    trial.on_call = nullptr;
    Require(failure.empty(), failure);
  };
  EachTrial(
      seed, {{Fault::kShortWrite, true}}, tally, [](Call, Fault) { return true; }, go_on);
}

}  // namespace hblite::test
