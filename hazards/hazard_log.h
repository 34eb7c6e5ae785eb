// hazards/hazard_log.h: the hazards seen so far. write_hazards.h and read_hazards.h find them.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "hblite/cell.h"
#include "hblite/control_values.h"

namespace hblite::hazards {

// A check gives up on a row after this many cells, so that a wide row stays cheap to use.
inline constexpr int kMaxCellsChecked = 1000;

// Thread-safe.
class HazardLog {
 public:
  explicit HazardLog(const std::function<void(std::string_view)>& warn) : warn_(warn) {}

  [[nodiscard]] bool is_on() const { return on_.load(std::memory_order_relaxed); }

  // Returns what it was.
  bool Switch(bool on) { return on_.exchange(on); }

  // `describe` is called only for the first of its kind in the cell's table and family.
  void Report(Hazard::Kind kind, std::string_view table, const Cell& cell,
              const std::function<std::string()>& describe);

  // Reports `cell` if its timestamp looks like seconds. `what` names that timestamp.
  void CheckUnit(std::string_view table, const Cell& cell, std::int64_t now,
                 std::string_view what) {
    constexpr std::int64_t kYear2001 = 1'000'000'000;
    constexpr std::int64_t kYear2100 = 4'102'444'800;
    // A test may have set the clock to such a time itself.
    if (cell.timestamp >= kYear2001 && cell.timestamp < kYear2100 && now > 10 * kYear2100) {
      ReportSeconds(table, cell, what);
    }
  }

  [[nodiscard]] std::vector<Hazard> hazards() const;
  void Clear();

 private:
  using Key = std::tuple<Hazard::Kind, std::string, std::string>;  // With the table and family.

  static constexpr std::size_t kMaxHazards = 1000;

  void ReportSeconds(std::string_view table, const Cell& cell, std::string_view what);

  const std::function<void(std::string_view)>& warn_;
  std::atomic<bool> on_ = false;
  mutable std::mutex mutex_;  // Guards the rest.
  std::vector<Hazard> hazards_;
  std::map<Key, std::size_t> indexes_;
};

// "row/family:qualifier", printable.
std::string ColumnName(const Cell& cell);

}  // namespace hblite::hazards
