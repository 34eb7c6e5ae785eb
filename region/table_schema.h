// region/table_schema.h: a table's descriptor, with everything that follows from it worked out.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "hblite/schema.h"
#include "manifest/records.h"
#include "region/settings.h"
#include "region/split_policy.h"
#include "storage/compaction_policy.h"

namespace hblite::region {

struct FamilySchema {
  std::uint64_t id;
  storage::CompactionPolicy compaction;
  // Where many regions share a small budget, their flushes are far below the flush size, and
  // waiving the ratio up to that would rewrite each a dozen times.
  std::int64_t min_bytes_under_load;
  std::int64_t keep_markers_ms;
  std::int64_t major_period_ms;  // Never, unless it is positive.
  double major_jitter;
  bool drops_expired_files;
};

// Families, and so the stores of a region, are known by their index in name order.
struct TableSchema {
  // Throws kDoNotRetry for an attribute or key with a bad value.
  TableSchema(const manifest::TableRecord& table, const Settings& settings);

  [[nodiscard]] manifest::TableRecord ToRecord(bool enabled) const;

  // Throws kNoSuchColumnFamily.
  [[nodiscard]] std::size_t IndexOf(std::string_view family) const;

  [[nodiscard]] Durability Resolve(Durability asked) const;

  std::uint64_t id;
  TableDescriptor descriptor;
  std::vector<FamilySchema> families;
  SplitPolicy split_policy;
  std::size_t flush_bytes;
  std::size_t max_cell_bytes;
  std::size_t max_row_bytes;
  bool compaction_enabled;
  bool split_enabled;
  bool merge_enabled;
};

}  // namespace hblite::region
