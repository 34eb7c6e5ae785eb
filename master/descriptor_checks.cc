#include "master/descriptor_checks.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "hblite/bytes.h"
#include "model/attribute.h"
#include "region/settings.h"

namespace hblite::master {
namespace {

[[noreturn]] void Refuse(const std::string& reason) {
  throw Error(ErrorCode::kDoNotRetry,
              reason + ". Set hbase.table.sanity.checks to false to bypass this check");
}

void CheckFamilyIsSane(const FamilyDescriptor& family) {
  const std::string name = Bytes::ToStringBinary(family.name);
  if (family.ttl_seconds <= 0) Refuse("TTL for column family " + name + " must be positive");
  if (family.min_versions < 0 || family.min_versions > family.max_versions) {
    Refuse("MIN_VERSIONS for column family " + name + " must be from 0 to VERSIONS");
  }
  const region::Configuration keys{&family.attributes, &family.configuration};
  constexpr std::int64_t kLeast = std::numeric_limits<int>::min();
  const std::int64_t block_bytes = keys.Integer("BLOCKSIZE", 64 << 10, kLeast);
  if (block_bytes < 1 << 10 || block_bytes > 16 << 20) {
    Refuse("Block size for column family " + name + " must be between 1K and 16MB");
  }
  if (keys.Integer("DFS_REPLICATION", 0, kLeast) < 0) {
    Refuse("DFS_REPLICATION for column family " + name + " must not be negative");
  }
  if (const std::int64_t scope = keys.Integer("REPLICATION_SCOPE", 0, kLeast);
      scope < 0 || scope > 2) {
    Refuse(fmt::format("Replication scope {} for column family {} is invalid", scope, name));
  }
  if (family.bloom == BloomType::kRowPrefixFixedLength &&
      keys.Integer("RowPrefixBloomFilter.prefix_length", 0, kLeast) <= 0) {
    Refuse("Column family " + name + " needs a positive RowPrefixBloomFilter.prefix_length");
  }
  const std::string_view policy = keys.Text("IN_MEMORY_COMPACTION").value_or("NONE");
  if (std::ranges::none_of(std::array{"NONE", "BASIC", "EAGER", "ADAPTIVE"},
                           [&](const char* known) { return EqualsIgnoringCase(policy, known); })) {
    Refuse("IN_MEMORY_COMPACTION for column family " + name + " names no policy");
  }
}

// hblite has no tiers, but refuses the schema that HBase would.
void CheckTiering(const region::Configuration& keys) {
  if (keys.Text("hbase.hstore.datatiering.type") == "TIME_RANGE" &&
      keys.Text("hbase.hstore.engine.class") !=
          "org.apache.hadoop.hbase.regionserver.DateTieredStoreEngine") {
    throw Error(ErrorCode::kDoNotRetry, "Data tiering by TIME_RANGE needs DateTieredStoreEngine");
  }
}

void CheckTableIsSane(const region::Configuration& keys) {
  const auto check_size = [&](const char* attribute, const std::string& key, std::int64_t least) {
    least = keys.Integer(key + ".limit", least);
    const std::int64_t size = keys.Integer(attribute, keys.Integer(key, least), -1);
    if (size < least) {
      Refuse(fmt::format("{} or {} ({}) is below {}", attribute, key, size, least));
    }
  };
  check_size("MAX_FILESIZE", "hbase.hregion.max.filesize", 2 << 20);
  check_size("MEMSTORE_FLUSHSIZE", "hbase.hregion.memstore.flush.size", 1 << 20);
  if (keys.Integer("REGION_REPLICATION", 1, std::numeric_limits<int>::min()) < 1) {
    Refuse("Table region replication should be at least one");
  }
}

void RefuseUnsupported(const TableDescriptor& table) {
  for (const auto& [key, value] : table.attributes) {
    const bool is_coprocessor = EqualsIgnoringCase(key.substr(0, 12), "coprocessor$");
    if (is_coprocessor && value.find(".MultiRowMutationEndpoint") == std::string::npos) {
      throw Error(ErrorCode::kUnsupported,
                  "hblite cannot load the coprocessor " + Bytes::ToStringBinary(value));
    }
  }
  for (const FamilyDescriptor& family : table.families) {
    if (family.attributes.contains("ENCRYPTION")) {
      throw Error(ErrorCode::kUnsupported,
                  "hblite does not encrypt, as ENCRYPTION asks for column family " +
                      Bytes::ToStringBinary(family.name));
    }
  }
}

}  // namespace

TableDescriptor CheckDescriptor(const TableDescriptor& given, const Attributes& configuration) {
  TableDescriptor table = given;
  table.name = TableName::Parse(given.name).ToString();
  table.attributes = table.ToAttributes();
  if (table.families.empty()) {
    throw Error(ErrorCode::kDoNotRetry,
                "Table " + table.name + " needs at least one column family");
  }
  std::ranges::sort(table.families, {}, &FamilyDescriptor::name);
  const auto twin = std::ranges::adjacent_find(table.families, {}, &FamilyDescriptor::name);
  if (twin != table.families.end()) {
    throw Error(ErrorCode::kIllegalArgument,
                "Column family " + Bytes::ToStringBinary(twin->name) + " is given twice");
  }

  const region::Configuration keys{&table.attributes, &configuration};
  const bool check_sanity = keys.Boolean("hbase.table.sanity.checks", true);
  if (check_sanity) CheckTableIsSane(keys);
  for (FamilyDescriptor& family : table.families) {
    CheckFamilyName(family.name);
    family.attributes = family.ToAttributes();
    if (family.max_versions <= 0) {
      throw Error(
          ErrorCode::kIllegalArgument,
          "VERSIONS for column family " + Bytes::ToStringBinary(family.name) + " must be positive");
    }
    if (check_sanity) CheckFamilyIsSane(family);
    CheckTiering({&family.configuration, &table.attributes, &configuration});
  }
  RefuseUnsupported(table);
  return table;
}

}  // namespace hblite::master
