// inspect/log_check.h: reads a store's log segments in order, and finds which writes are missing.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string_view>
#include <utility>

#include "hblite/verify.h"
#include "inspect/file_window.h"
#include "inspect/record_walk.h"

namespace hblite::inspect {

// Whether recovery could replay it.
bool IsLogEntry(std::string_view payload);

class LogCheck {
 public:
  explicit LogCheck(Verification& report) : report_(report) {}

  // A segment was sealed and synced before a later one took a byte. Returns whether recovery would
  // find it sealed.
  bool Read(FileWindow& file, std::uint64_t number, bool later_one_has_bytes);

  // For a segment that cannot be read at all.
  void NoteMissing(Finding damage) { OpenGap(std::move(damage)); }

  struct LostWrites {
    Finding first_damage;
    std::uint64_t up_to;  // A store that has flushed this write has lost none.
  };
  [[nodiscard]] std::optional<LostWrites> lost() const;

  // The table and family of each cell.
  std::set<std::pair<std::uint64_t, std::uint64_t>> ids;

 private:
  void OpenGap(Finding damage);
  void CloseGap(std::uint64_t last_in_gap);
  void Take(const wal::Record& record);

  Verification& report_;
  std::uint64_t last_sequence_ = 0;
  std::optional<Finding> gap_;  // Since that write.
  std::optional<LostWrites> lost_;
};

}  // namespace hblite::inspect
