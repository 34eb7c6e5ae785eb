// hblite/controls.h: for tests of code that uses a store: its clock, reset, checkpoints and
// hazards.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "hblite/connection.h"
#include "hblite/control_values.h"

namespace hblite {

// Thread-safe. A store has at most one at a time, and is watched for hazards while it does. Bad
// arguments throw kIllegalArgument.
class Controls {
 public:
  static constexpr std::int64_t kMaxTimeMs = 90'000'000'000'000;  // In the year 4821.
  static constexpr std::int64_t kMaxStepMs = 86'400'000;          // A day.
  static constexpr std::size_t kMaxCheckpoints = 100;

  explicit Controls(const Connection& store);
  Controls(const Controls&) = delete;
  Controls& operator=(const Controls&) = delete;

  // Gives the store its own clock back, and forgets the checkpoints and hazards.
  ~Controls();

  // The time that writes are stamped with and TTLs are judged by.
  [[nodiscard]] ClockState clock() const;

  // These three start from the present, or just past the timestamps already given in it.
  void FreezeClock();
  void StepClock(std::int64_t step_ms);
  void ResumeClock();

  // Freezes the clock at that time, which may be in the past. A stepping clock goes on stepping.
  void SetClock(std::int64_t now_ms);
  void AdvanceClock(std::int64_t ms);
  void UseSystemClock();

  // Drops every table, namespace, snapshot and subscription, clears the hazards and returns to
  // the system's clock. Checkpoints stay.
  void Reset();

  // A checkpoint holds the store as it is, with what is flushed and what is not, and the clock's
  // setting. Saving replaces any of the same name. One can be restored any number of times.
  void Save(std::string_view name);
  void Restore(std::string_view name);
  void DeleteCheckpoint(std::string_view name);
  [[nodiscard]] std::vector<std::string> checkpoints() const;

  // In the order first seen. Options::warn is also told of each, once.
  [[nodiscard]] std::vector<Hazard> hazards() const;
  void ClearHazards();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace hblite
