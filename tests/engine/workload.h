// tests/engine/workload.h: a seeded run on a simulated disk, and the oracle for what a crash
// leaves.
//
// The run notes the store's whole state after each step. A crashed disk must open to one of those
// states, no older than the last that was promised to survive. SKIP_WAL writes have no place in
// that order, so they go to rows of their own, which must be whole and no older than a flush.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "hblite/hblite.h"
#include "tests/engine/fakes.h"
#include "tests/engine/simulated_disk.h"

namespace hblite::test {

// A wrong state throws std::logic_error, which says how it differs.
class Workload {
 public:
  using Crash = SimulatedDisk::Crash;

  // `hook` sees the calls of the run, also those of its restarts, but none that a check makes.
  Workload(std::uint64_t seed, SimulatedDisk::Hook hook);
  ~Workload();

  // Creates the store, takes the steps and closes it. If calls fail, it checks what can then be
  // read and carries on, up to the third failure.
  void Run(int steps);

  // Crashes a copy of the disk as it is now, and checks what that opens to.
  void CheckImage(Crash crash, std::uint64_t seed) const;

  // Restarts after the process is killed, writes, and restarts after a power cut.
  void CheckRecovers();

  [[nodiscard]] const Metrics& totals() const { return totals_; }
  [[nodiscard]] const std::vector<Error>& errors() const { return errors_; }

 private:
  // "table" maps to its state and families, and "table/row/family:qualifier" to the value.
  // ":" maps to the default namespace's version, once it has one, and "@key" to the table split
  // there. "#" maps to the snapshot of table "s", whose entries follow with a "#" before each.
  using State = std::map<std::string, std::string>;
  using UnloggedRows = std::map<std::string, std::int64_t>;
  struct View {
    State state;
    UnloggedRows unlogged;
  };

  [[nodiscard]] Options OptionsFor(std::shared_ptr<SimulatedDisk> disk) const;
  static View Read(const Connection& db);
  [[nodiscard]] const State& Match(const View& view, std::size_t oldest) const;

  void Step();
  void Write();
  void WriteBatch();
  void WriteUnlogged();
  void ChangeSideTable();
  void ChangeSnapshot();
  void CheckBackup();
  void ChangeNamespace();
  void SplitOrMerge();
  void Maintain();
  void AddToTotals();
  void Close();
  void Restart(Crash crash);
  void Abandon();
  bool Attempt(const std::function<void()>& step);

  Put NewPut(const std::string& table, const std::string& row, bool with_g);
  void Erase(const std::string& prefix);
  void Commit(Durability level, const std::function<void()>& call);

  Random random_;
  SimulatedDisk::Hook hook_;
  bool checking_ = false;
  Metrics totals_;
  std::vector<Error> errors_;

  State state_;
  std::vector<State> history_{State()};
  std::size_t acknowledged_ = 0;  // These three are indexes into `history_`.
  std::size_t survives_kill_ = 0;
  std::size_t survives_power_cut_ = 0;
  UnloggedRows unlogged_written_;
  UnloggedRows unlogged_flushed_;
  std::int64_t last_unlogged_ = 0;

  std::shared_ptr<FakeClock> clock_ = std::make_shared<FakeClock>(1000);
  std::shared_ptr<FakeScheduler> scheduler_;
  std::shared_ptr<SimulatedDisk> disk_ = std::make_shared<SimulatedDisk>();
  std::optional<Connection> db_;
};

}  // namespace hblite::test
