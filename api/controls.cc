#include "hblite/controls.h"

#include <fmt/core.h>

#include <map>
#include <mutex>
#include <utility>

#include "api/engine.h"
#include "hblite/bytes.h"
#include "master/checkpoint.h"

namespace hblite {
namespace {

using Mode = ClockState::Mode;

constexpr std::size_t kMaxNameBytes = 255;

void CheckRange(std::string_view what, std::int64_t value, std::int64_t min, std::int64_t max) {
  if (value >= min && value <= max) return;
  throw Error(ErrorCode::kIllegalArgument,
              fmt::format("{} must be from {} to {}, not {}", what, min, max, value));
}

}  // namespace

struct Controls::State {
  // Regions remember recent timestamps, to keep later writes above them.
  void ForgetRecentWrites(bool with_ties) const {
    for (const auto& region : database->catalog.regions()) {
      const std::lock_guard lock(region->write_mutex);
      if (with_ties) region->tie_guard.ForgetBefore(kLatestTimestamp);
      region->observed.reset();
    }
  }

  void ChangeClock(const std::function<void(ClockState&)>& change) const {
    io::WriteClock& clock = database->services.clock;
    const std::int64_t before = clock.Now();
    clock.Change(change);
    const std::int64_t now = clock.Now();
    ForgetRecentWrites(/*with_ties=*/now < before);
    if (now < before) clock.ForgetAssignedFrom(now);
  }

  // For a change of mode, which is not meant to make the next write tie with the last.
  void SwitchClock(Mode mode, std::int64_t step_ms = 0) const {
    const std::int64_t last = database->services.clock.last_assigned();
    ChangeClock([&](ClockState& clock) {
      const bool may_tie = last >= clock.now_ms && last <= clock.now_ms + io::kMaxLeadMs;
      if (clock.mode != mode && may_tie) clock.now_ms = last + 1;
      clock.mode = mode;
      clock.step_ms = step_ms;
    });
  }

  // The store's alarms go by real time.
  void Expire() const {
    database->compactor.RequestAll();
    database->snapshots.DeleteExpired();
  }

  auto Find(std::string_view name) {
    const auto found = checkpoints.find(name);
    if (found != checkpoints.end()) return found;
    throw Error(ErrorCode::kIllegalArgument,
                fmt::format("There is no checkpoint '{}'",
                            Bytes::ToStringBinary(name.substr(0, kMaxNameBytes))));
  }

  const std::shared_ptr<master::Database> database;  // First, as checkpoints refer into it.
  std::mutex mutex{};                                // Changes take turns.
  std::map<std::string, master::Checkpoint, std::less<>> checkpoints{};
};

Controls::Controls(const Connection& store) : state_(new State{api::EngineOf(store, "Controls")}) {
  if (state_->database->hazards.Switch(true)) {
    throw Error(ErrorCode::kIllegalArgument, "The store already has Controls");
  }
  state_->ForgetRecentWrites(/*with_ties=*/false);
}

Controls::~Controls() {
  UseSystemClock();
  ClearHazards();
  state_->database->hazards.Switch(false);
}

ClockState Controls::clock() const { return state_->database->services.clock.state(); }

void Controls::FreezeClock() {
  const std::lock_guard lock(state_->mutex);
  state_->SwitchClock(Mode::kFrozen);
}

void Controls::StepClock(std::int64_t step_ms) {
  CheckRange("The clock's step", step_ms, 1, kMaxStepMs);
  const std::lock_guard lock(state_->mutex);
  state_->SwitchClock(Mode::kStepping, step_ms);
}

void Controls::ResumeClock() {
  const std::lock_guard lock(state_->mutex);
  if (clock().mode != Mode::kSystem) state_->SwitchClock(Mode::kRunning);
}

void Controls::SetClock(std::int64_t now_ms) {
  CheckRange("The time", now_ms, 0, kMaxTimeMs);
  const std::lock_guard lock(state_->mutex);
  const bool forward = now_ms > clock().now_ms;
  state_->ChangeClock([&](ClockState& clock) {
    clock.now_ms = now_ms;
    if (clock.mode != Mode::kStepping) clock.mode = Mode::kFrozen;
  });
  state_->database->services.clock.ForgetAssignedFrom(now_ms);
  if (forward) state_->Expire();
}

void Controls::AdvanceClock(std::int64_t ms) {
  const std::lock_guard lock(state_->mutex);
  state_->ChangeClock([&](ClockState& clock) {
    CheckRange("The clock's advance", ms, 0, kMaxTimeMs - clock.now_ms);
    clock.now_ms += ms;
    if (clock.mode == Mode::kSystem) clock.mode = Mode::kRunning;
  });
  state_->Expire();
}

void Controls::UseSystemClock() {
  const std::lock_guard lock(state_->mutex);
  state_->ChangeClock([](ClockState& clock) { clock.mode = Mode::kSystem; });
}

void Controls::Reset() {
  const std::lock_guard lock(state_->mutex);
  master::RestoreCheckpoint(*state_->database, {});
  ClearHazards();
}

void Controls::Save(std::string_view name) {
  CheckRange("The length of a checkpoint's name", std::ssize(name), 1, kMaxNameBytes);
  const std::lock_guard lock(state_->mutex);
  if (state_->checkpoints.size() == kMaxCheckpoints && !state_->checkpoints.contains(name)) {
    throw Error(ErrorCode::kIllegalArgument,
                fmt::format("There are {} checkpoints already; delete one first", kMaxCheckpoints));
  }
  state_->checkpoints.insert_or_assign(std::string(name),
                                       master::SaveCheckpoint(*state_->database));
}

void Controls::Restore(std::string_view name) {
  const std::lock_guard lock(state_->mutex);
  master::RestoreCheckpoint(*state_->database, state_->Find(name)->second);
}

void Controls::DeleteCheckpoint(std::string_view name) {
  const std::lock_guard lock(state_->mutex);
  state_->checkpoints.erase(state_->Find(name));
}

std::vector<std::string> Controls::checkpoints() const {
  const std::lock_guard lock(state_->mutex);
  std::vector<std::string> names;
  names.reserve(state_->checkpoints.size());
  for (const auto& [name, checkpoint] : state_->checkpoints) names.push_back(name);
  return names;
}

std::vector<Hazard> Controls::hazards() const { return state_->database->hazards.hazards(); }

void Controls::ClearHazards() { state_->database->hazards.Clear(); }

}  // namespace hblite
