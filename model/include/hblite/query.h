// hblite/query.h: Get and Scan. Fields are public; the With and Add calls check and chain.
#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "hblite/cell.h"
#include "hblite/filter.h"

namespace hblite {

inline constexpr int kAllVersions = std::numeric_limits<int>::max();

using Qualifiers = std::set<std::string, std::less<>>;

// The columns that a read asks for. Empty means all.
class Columns {
 public:
  struct Family {
    std::string name;
    Qualifiers qualifiers;  // Empty means all.
  };

  // On one family, the later of these two calls decides.
  void AddFamily(std::string_view family);
  void AddColumn(std::string_view family, std::string_view qualifier);

  // Sorted by name.
  [[nodiscard]] const std::vector<Family>& families() const { return families_; }

 private:
  Family& Entry(std::string_view family);

  std::vector<Family> families_;
};

// What Get and Scan share.
struct Query {
  Columns columns;
  TimeRange time_range;
  std::vector<std::pair<std::string, TimeRange>> family_time_ranges;  // Replace `time_range`.
  int max_versions = 1;
  std::shared_ptr<const Filter> filter;
  int store_offset = 0;  // Cells to skip in each row and family.
  int store_limit = -1;  // Cells to return from each row and family; negative for all.
  bool cache_blocks = true;
  bool load_families_on_demand = true;
  bool read_uncommitted = false;  // Also see writes that still wait for their sync.

  [[nodiscard]] TimeRange TimeRangeOf(std::string_view family) const;
};

template <typename Self>
struct QueryBuilder : Query {
  Self& AddFamily(std::string_view family) {
    columns.AddFamily(family);
    return self();
  }
  Self& AddColumn(std::string_view family, std::string_view qualifier) {
    columns.AddColumn(family, qualifier);
    return self();
  }
  Self& WithTimeRange(std::int64_t min, std::int64_t max) {
    time_range = TimeRange::Between(min, max);
    return self();
  }
  Self& WithTimestamp(std::int64_t timestamp) {
    time_range = TimeRange::At(timestamp);
    return self();
  }
  Self& WithFamilyTimeRange(std::string_view family, std::int64_t min, std::int64_t max) {
    family_time_ranges.emplace_back(family, TimeRange::Between(min, max));
    return self();
  }
  Self& WithVersions(int versions) {
    max_versions = versions;
    return self();
  }
  Self& WithAllVersions() { return WithVersions(kAllVersions); }
  Self& WithFilter(const Filter& prototype) {
    filter = prototype.Clone();
    return self();
  }
  Self& WithStoreOffset(int cells) {
    store_offset = cells;
    return self();
  }
  Self& WithStoreLimit(int cells) {
    store_limit = cells;
    return self();
  }

 private:
  Self& self() { return static_cast<Self&>(*this); }
};

struct Get : QueryBuilder<Get> {
  // Throws kIllegalArgument for an empty or overlong row.
  explicit Get(std::string_view row_key);

  std::string row;
};

// An empty bound is open. A reversed scan starts at its high key.
struct Scan : QueryBuilder<Scan> {
  Scan& WithStartRow(std::string_view row, bool inclusive = true);
  Scan& WithStopRow(std::string_view row, bool inclusive = false);

  // Sets the bounds to [prefix, successor), as HBase does: reversed, that selects nothing.
  Scan& WithPrefix(std::string_view prefix);

  Scan& Reversed(bool value = true);

  // Returns markers and the puts that they hide, and ignores the family's TTL and VERSIONS.
  Scan& Raw(bool value = true);

  Scan& WithLimit(int rows);

  // Cuts rows into results of at most this many cells, so that a wide row streams.
  Scan& WithBatch(int cells);

  std::string start_row;
  std::string stop_row;
  bool include_start_row = true;
  bool include_stop_row = false;
  bool reversed = false;
  bool raw = false;
  int limit = 0;  // 0 for none.
  int batch = 0;  // 0 for whole rows.
};

// Throws kIllegalArgument for an empty or overlong row key.
void CheckRow(std::string_view row);

}  // namespace hblite
