// region/split_policy.h: HBase's rules for when a region is too large, and where it may be cut.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "hblite/schema.h"
#include "region/settings.h"

namespace hblite::region {

// Shortens a split key to a prefix, so that the rows which share one stay in one region.
struct KeyPrefix {
  std::size_t length = 0;   // 0 for any.
  std::string delimiter{};  // The prefix ends before it. Empty for none.

  [[nodiscard]] std::string Of(std::string_view key) const;
};

struct SplitPolicy {
  enum class Kind { kStepping, kIncreasingToUpperBound, kConstantSize, kDisabled };

  // Throws kDoNotRetry for a bad value, and kUnsupported for a class that HBase does not have.
  SplitPolicy(const Attributes& table, const Settings& settings);

  // A region splits above this size. Most policies split a young table early, to spread its load.
  [[nodiscard]] std::uint64_t LimitWith(std::uint64_t regions_in_table) const;

  Kind kind = Kind::kStepping;
  std::uint64_t max_bytes;
  std::uint64_t initial_bytes;
  bool sums_stores;       // Otherwise the largest store counts.
  KeyPrefix own_prefix;   // For the keys that the region finds.
  KeyPrefix restriction;  // For those, and for the keys that callers give.
};

}  // namespace hblite::region
