// inspect/reasons.h: says why each listed cell was returned or hidden.
//
// Where the read judged a cell, that verdict stands. The rules are not written a second time for
// the cells that it jumped: those go through another storage::Visibility, which is never allowed to
// skip. And to find which marker masks a put, a third is shown just the one marker and the put.
#pragma once

#include <optional>
#include <span>

#include "hblite/explain.h"
#include "storage/visibility.h"

namespace hblite::inspect {

// What the filter's row hooks did to a row.
enum class RowFate { kNothing, kRefused, kDropped };

// What the read was seen to do with a cell.
struct Sighting {
  std::optional<storage::Reason> verdict;
  bool returned = false;
  RowFate row = RowFate::kNothing;
};

// A view, without the value.
Cell KeyOf(const ExplainedCell& cell);

// Sets `reason`, `path`, `cause` and `why` in the region's cells. There are `rules` for each of its
// sources, without the filter, and `sightings` for each cell.
void GiveReasons(const Query& query, std::span<const storage::VisibilityRules* const> rules,
                 std::span<const Sighting> sightings, ExplainedRegion& region);

}  // namespace hblite::inspect
