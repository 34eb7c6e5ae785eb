// tests/engine/workload.h: a seeded run on a simulated disk, and the oracle for what a crash
// leaves.
//
// The run notes the store's whole state after each step. A crashed disk must open to one of those
// states, no older than the last that was promised to survive. SKIP_WAL writes have no place in
// that order, so they go to rows of their own, which must be whole and no older than a flush.
//
// In half of the runs, subscribers copy the tables. From any crashed disk they must catch up to
// what a scan finds there, with no new snapshot unless a call has failed or a table was restored.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "hblite/hblite.h"
#include "tests/engine/fakes.h"
#include "tests/engine/simulated_disk.h"
#include "tests/engine/subscriber.h"

namespace hblite::test {

// A wrong state throws std::logic_error, which says how it differs.
class Workload {
 public:
  using Crash = SimulatedDisk::Crash;

  // Each seed favours one kind of step: the one of its last digit.
  static constexpr int kThemes = 10;

  // `hook` sees the calls of the run, also those of its restarts, but none that a check makes.
  Workload(std::uint64_t seed, SimulatedDisk::Hook hook);
  ~Workload();

  // Each returns whether it succeeded. If it did not, it has checked what can then be read.
  bool Step();  // Opens the store first, if need be.
  bool WriteDurably();
  bool Close();

  // Checks what a crashed copy of the disk opens to. A hook on it sees the calls of that open.
  void CheckImage(const std::shared_ptr<SimulatedDisk>& image, bool power_was_cut) const;
  void CheckImage(Crash crash, std::uint64_t seed) const;

  // The same for a copy with no room, which `refuse` makes.
  void CheckFullImage(Crash crash, std::uint64_t seed, const SimulatedDisk::Hook& refuse) const;

  // Also cuts the power under the copy, which must then be right or have no manifest.
  void CheckBackup();

  // Restarts after the process is killed, writes, and restarts after a power cut.
  void CheckRecovers();

  [[nodiscard]] bool is_open() const { return db_.has_value(); }
  [[nodiscard]] const SimulatedDisk& disk() const { return *disk_; }
  [[nodiscard]] const std::vector<Error>& errors() const { return errors_; }

  // How often each kind of work was done, up to the last close or restart.
  [[nodiscard]] const std::map<std::string, std::uint64_t>& totals() const { return totals_; }

 private:
  // "table" maps to its state and families, and "table/row/family:qualifier" to the value.
  // ":" maps to the default namespace's version, once it has one, and "@key" to the table split
  // there. "#" maps to the snapshot of table "s", whose entries follow with a "#" before each.
  using State = std::map<std::string, std::string>;
  using UnloggedRows = std::map<std::string, std::int64_t>;
  struct View {
    State state;
    UnloggedRows unlogged;
    bool has_all = false;  // Also the rows of a disabled table, and of the snapshot.
  };

  [[nodiscard]] Options OptionsFor(std::shared_ptr<SimulatedDisk> disk) const;
  static View Read(const Connection& db, bool uncommitted = false);
  static View ReadAll(const Connection& copy);
  static State Visible(State state);
  [[nodiscard]] const State& Match(const View& view, std::size_t oldest) const;
  static void CheckUnlogged(const UnloggedRows& found, const UnloggedRows& least);

  bool CatchUp(Subscriber& subscriber, const Connection& db, bool acknowledge,
               bool may_lapse) const;
  void CheckSubscribers(const Connection& copy, bool may_lapse) const;

  void FeedStep();
  void ThemeStep();
  void AnyStep();
  void Write();
  void WriteBatch();
  void WriteUnlogged();
  void ChangeSideTable();
  void ChangeSnapshot();
  void ChangeNamespace();
  void SplitOrMerge(bool split);
  void Flush();
  void Compact();
  void CloseOrCrash();
  void AddToTotals();
  void CloseStore();
  void Restart(Crash crash);
  void Abandon();
  bool Attempt(const std::function<void()>& step);

  Put NewPut(const std::string& table, const std::string& row, bool with_g);
  void Erase(const std::string& prefix);
  void Commit(Durability level, const std::function<void()>& call);

  const int theme_;
  Random random_;
  SimulatedDisk::Hook hook_;
  bool checking_ = false;
  std::uint64_t refused_calls_ = 0;
  std::map<std::string, std::uint64_t> totals_;
  std::vector<Error> errors_;

  State state_;
  std::vector<State> history_{State()};
  std::size_t acknowledged_ = 0;  // These three are indexes into `history_`.
  std::size_t survives_kill_ = 0;
  std::size_t survives_power_cut_ = 0;
  UnloggedRows unlogged_written_;
  UnloggedRows unlogged_flushed_;
  std::int64_t last_unlogged_ = 0;
  std::vector<Subscriber> subscribers_;

  std::shared_ptr<FakeClock> clock_ = std::make_shared<FakeClock>(1000);
  std::shared_ptr<FakeScheduler> scheduler_;
  std::shared_ptr<SimulatedDisk> disk_ = std::make_shared<SimulatedDisk>();
  std::optional<Connection> db_;
};

}  // namespace hblite::test
