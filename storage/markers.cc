#include "storage/markers.h"

#include <algorithm>
#include <functional>

namespace hblite::storage {

void Markers::Add(const Cell& marker) {
  if (marker.timestamp <= family_up_to_) return;
  switch (marker.type) {
    case CellType::kDeleteFamily:
      family_up_to_ = marker.timestamp;
      break;
    case CellType::kDeleteFamilyVersion:
      family_versions_.push_back(marker.timestamp);
      break;
    case CellType::kDeleteColumn:
      column_deleted_ = true;
      break;
    default:
      column_version_ = marker.timestamp;
  }
}

bool Markers::HidesFamilyVersion(std::int64_t timestamp) const {
  return std::ranges::binary_search(family_versions_, timestamp, std::greater());
}

}  // namespace hblite::storage
