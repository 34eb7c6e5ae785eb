#include "region/split_policy.h"

#include <algorithm>

#include "hblite/bytes.h"

namespace hblite::region {
namespace {

constexpr std::int64_t kMiB = 1 << 20;

KeyPrefix RestrictionFrom(const Configuration& keys) {
  const std::string key = "hbase.regionserver.region.split_restriction.";
  const std::string_view type = keys.Text(key + "type").value_or("None");
  if (type == "None") return {};
  if (type == "KeyPrefix")
    return {static_cast<std::size_t>(keys.Integer(key + "prefix_length", 0))};
  if (type == "DelimitedKeyPrefix") {
    return {.delimiter = std::string(keys.Text(key + "delimiter").value_or(""))};
  }
  throw Error(ErrorCode::kDoNotRetry,
              key + "type must be None, KeyPrefix or DelimitedKeyPrefix, not " +
                  Bytes::ToStringBinary(type));
}

// A table's attribute, else HBase's key. As in HBase, a size below 1 counts as not set.
std::int64_t SizeFrom(const Configuration& keys, const char* attribute, const char* key,
                      std::int64_t fallback) {
  for (const char* name : {attribute, key}) {
    if (const std::int64_t bytes = keys.Integer(name, 0, -1); bytes > 0) return bytes;
  }
  return fallback;
}

}  // namespace

std::string KeyPrefix::Of(std::string_view key) const {
  if (length > 0) key = key.substr(0, length);
  return std::string(delimiter.empty() ? key : key.substr(0, key.find(delimiter)));
}

SplitPolicy::SplitPolicy(const Attributes& table, const Settings& settings) {
  const Configuration keys{&table, &settings.configuration};
  // A disk budget keeps room to rewrite the largest store, so small regions leave more for data.
  const std::int64_t fitting =
      settings.disk_bytes == 0 ? 1024 * kMiB : std::min(settings.disk_bytes / 16, 1024 * kMiB);
  max_bytes = SizeFrom(keys, "MAX_FILESIZE", "hbase.hregion.max.filesize", fitting);
  // Twice HBase's default flush size, not ours, which says more of the memory than of the table.
  const auto flush = static_cast<std::uint64_t>(SizeFrom(keys, "MEMSTORE_FLUSHSIZE",
                                                         "hbase.hregion.memstore.flush.size",
                                                         std::min(128 * kMiB, fitting / 2)));
  const std::int64_t initial = keys.Integer("hbase.increasing.policy.initial.size", 0, -1);
  initial_bytes = initial > 0 ? initial : 2 * flush;
  sums_stores = keys.Boolean("hbase.hregion.split.overallfiles", false);
  restriction = RestrictionFrom(keys);

  const auto named = keys.Text("SPLIT_POLICY")
                         ? keys.Text("SPLIT_POLICY")
                         : keys.Text("hbase.regionserver.region.split.policy");
  const auto is = [&](const std::string& name) {
    return named == "org.apache.hadoop.hbase.regionserver." + name + "SplitPolicy";
  };
  if (!named || is("Stepping")) return;
  kind = Kind::kIncreasingToUpperBound;
  if (is("ConstantSizeRegion")) {
    kind = Kind::kConstantSize;
  } else if (is("DisabledRegion")) {
    kind = Kind::kDisabled;
  } else if (is("KeyPrefixRegion")) {
    own_prefix.length = keys.Integer("KeyPrefixRegionSplitPolicy.prefix_length",
                                     keys.Integer("prefix_split_key_policy.prefix_length", 0));
  } else if (is("DelimitedKeyPrefixRegion")) {
    own_prefix.delimiter = keys.Text("DelimitedKeyPrefixRegionSplitPolicy.delimiter").value_or("");
  } else if (!is("IncreasingToUpperBoundRegion") && !is("BusyRegion")) {
    throw Error(ErrorCode::kUnsupported,
                "hblite cannot load the split policy " + Bytes::ToStringBinary(*named));
  }
}

std::uint64_t SplitPolicy::LimitWith(std::uint64_t regions_in_table) const {
  constexpr std::uint64_t kMostYoungRegions = 100;
  if (kind == Kind::kDisabled) return ~std::uint64_t{0};
  if (kind == Kind::kConstantSize || regions_in_table > kMostYoungRegions) return max_bytes;
  if (kind == Kind::kStepping) return regions_in_table == 1 ? initial_bytes : max_bytes;
  const std::uint64_t cube = regions_in_table * regions_in_table * regions_in_table;
  return initial_bytes > max_bytes / cube ? max_bytes : initial_bytes * cube;
}

}  // namespace hblite::region
