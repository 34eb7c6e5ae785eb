// hblite/control_values.h: what hblite/controls.h reports.
#pragma once

#include <cstdint>
#include <string>

namespace hblite {

struct ClockState {
  enum class Mode {
    kSystem,    // The clock that the store was opened with.
    kRunning,   // At that clock's pace, from a chosen time.
    kFrozen,    // Writes tie exactly as they would within one millisecond in HBase.
    kStepping,  // Frozen, but each write that takes its timestamp from it moves it on.
  };

  Mode mode = Mode::kSystem;
  std::int64_t now_ms = 0;
  std::int64_t step_ms = 0;
};

// Something that a client did which is legal, but is likely to go wrong on a real cluster.
struct Hazard {
  enum class Kind {
    kHiddenPut,           // A put was hidden at once by a delete that came before it.
    kSecondsTimestamp,    // A timestamp, or a bound of a time range, looks like seconds.
    kFlushChangesAnswer,  // A read returned a cell that the next flush would drop.
    kDeletePutTie,        // A put followed a delete so closely that a cluster could hide it.
  };

  Kind kind = Kind::kHiddenPut;
  std::string table{};
  std::string family{};
  std::uint64_t count = 0;  // Of this kind, in this table and family.

  // Of the first.
  std::string row{};
  std::string qualifier{};
  std::int64_t timestamp = 0;
  std::string message{};
};

}  // namespace hblite
