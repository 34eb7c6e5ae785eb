// storage/version_history.h: what markers and VERSIONS hide under NEW_VERSION_BEHAVIOR.
//
// There, write order counts: a marker hides only puts written no later than itself, and a put that
// was ever pushed past VERSIONS stays hidden though the newer ones be deleted. So for each put we
// ask what the column held at each later moment when something left it.
//
// Markers that hide a whole column or family cut the history into eras. Within an era the column
// only grows, except at a marker for one version, so those markers and the era's end are the
// moments to check.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <utility>

#include "hblite/cell.h"

namespace hblite::storage {

class VersionHistory {
 public:
  enum class Fate { kVisible, kDeleted, kPushedOut };

  explicit VersionHistory(int max_versions) : max_versions_(max_versions) {}

  void StartRow();
  void StartColumn();
  void Add(const Cell& marker);

  // Call once for each put, in sort order.
  Fate FateOf(const Cell& put);

 private:
  using Sequence = std::uint64_t;
  static constexpr Sequence kNever = ~Sequence{0};

  struct Era {
    std::int64_t hides_up_to = -1;  // The timestamp of the marker that ends it.
    std::set<std::pair<std::int64_t, Sequence>> version_markers{};
    // For each moment, the puts seen so far that the column then held.
    std::map<Sequence, std::set<Sequence>> held_at = {{kNever, {}}};
  };
  using Eras = std::map<Sequence, Era>;  // By the sequence at which each ends.

  static void AddTo(Eras& eras, const Cell& marker);

  const std::size_t max_versions_;
  Eras family_;
  Eras column_;
  std::int64_t last_put_timestamp_ = -1;
  Sequence last_put_sequence_ = kNever;
};

}  // namespace hblite::storage
