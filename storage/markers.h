// storage/markers.h: the delete markers met so far in one row, and the puts that they hide.
//
// A marker hides by timestamp alone, whenever the put was written. Sort order does most of the
// work: a marker comes before everything that it can hide.
#pragma once

#include <cstdint>
#include <vector>

#include "hblite/cell.h"

namespace hblite::storage {

class Markers {
 public:
  enum class Hidden { kNo, kThisVersion, kThisAndOlder };

  void StartRow() {
    family_up_to_ = kNone;
    family_versions_.clear();
  }
  void StartColumn() {
    column_deleted_ = false;
    column_version_ = kNone;
  }

  void Add(const Cell& marker);

  [[nodiscard]] Hidden Hides(const Cell& put) const {
    if (put.timestamp <= family_up_to_) return Hidden::kThisAndOlder;
    if (!family_versions_.empty() && HidesFamilyVersion(put.timestamp)) return Hidden::kThisVersion;
    if (column_deleted_) return Hidden::kThisAndOlder;
    return put.timestamp == column_version_ ? Hidden::kThisVersion : Hidden::kNo;
  }

 private:
  static constexpr std::int64_t kNone = -1;

  [[nodiscard]] bool HidesFamilyVersion(std::int64_t timestamp) const;

  std::int64_t family_up_to_ = kNone;
  std::vector<std::int64_t> family_versions_;  // Newest first.
  bool column_deleted_ = false;
  std::int64_t column_version_ = kNone;
};

}  // namespace hblite::storage
