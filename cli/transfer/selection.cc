#include "cli/transfer/selection.h"

#include <fmt/core.h>

#include "hblite/bytes.h"
#include "hblite/error.h"

namespace hblite::transfer {

Scan RangeOf(std::string_view start_row, std::string_view stop_row) {
  Scan range;
  range.cache_blocks = false;
  range.WithStartRow(Bytes::ToBytesBinary(start_row)).WithStopRow(Bytes::ToBytesBinary(stop_row));
  if (!range.stop_row.empty() && range.stop_row <= range.start_row) {
    throw Error(ErrorCode::kIllegalArgument, "--stop-row must come after --start-row");
  }
  return range;
}

// A read of the past sees the deleted cells that a family keeps. But a scan cannot tell the order
// of writing, by which the new behaviour hides them.
LosslessScans ScansOf(const TableDescriptor& table, Scan range) {
  range.WithAllVersions();
  LosslessScans scans{range, range, {}};
  scans.raw.Raw();
  for (const FamilyDescriptor& family : table.families) {
    const bool keeps = family.keep_deleted_cells != KeepDeletedCells::kFalse;
    (keeps && !family.new_version_behavior ? scans.raw : scans.visible).AddFamily(family.name);
    if (!keeps || !family.new_version_behavior) continue;
    scans.notes.push_back(
        fmt::format("The deleted cells of family '{}' are left out, as it has NEW_VERSION_BEHAVIOR",
                    Bytes::ToStringBinary(family.name)));
  }
  return scans;
}

}  // namespace hblite::transfer
