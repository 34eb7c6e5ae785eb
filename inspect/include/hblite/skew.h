// hblite/skew.h: whether a table's load is spread over its regions, and whether its row keys would
// let it be. docs/row-keys.md has the method and the remedies.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "hblite/connection.h"
#include "hblite/schema.h"

namespace hblite {

// Counted since the region opened: with the store, or by a split, a merge or an alter.
struct RegionLoad {
  RegionInfo info{};
  std::uint64_t reads = 0;   // Gets, scans that entered it, and writes that had to read first.
  std::uint64_t writes = 0;  // Rows, once for each family written.
  bool hot_by_reads = false;
  bool hot_by_writes = false;
};

enum class KeyOrder {
  kUnknown,  // Too few rows, or too few separate writes, to tell.
  kScattered,
  kAscending,
  kDescending,
};

// Where a stored row stands among those sampled, from 0 to 1.
struct KeySample {
  double by_write = 0;
  double by_key = 0;
};

struct SkewReport {
  std::uint64_t regions = 0;
  std::uint64_t reads = 0;
  std::uint64_t writes = 0;
  std::uint64_t hot_regions = 0;
  std::vector<RegionLoad> busiest{};  // At most ten: the hot ones first, and none that is idle.

  KeyOrder key_order = KeyOrder::kUnknown;
  // How much of the table the writes of one period cover, from 0 to 1: about 0.09 for sequential
  // keys and 0.7 for random ones.
  double spread = 0;
  std::vector<KeySample> samples{};  // In the order written.

  [[nodiscard]] bool sequential() const {
    return key_order == KeyOrder::kAscending || key_order == KeyOrder::kDescending;
  }
};

// Walks the table's memstores and reads up to 512 of its blocks. Throws kTableNotFound, and
// kUnsupported unless the store is embedded.
SkewReport ReportSkew(const Connection& db, std::string_view table);

// What the shell prints: whole lines of ASCII, with stored bytes escaped.
std::string ToText(const SkewReport& report);

}  // namespace hblite
