#include "wire/schema_codec.h"

#include <fmt/core.h>
#include <md5.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "hblite/error.h"

namespace hblite::wire {
namespace {

using google::protobuf::RepeatedPtrField;

// hbase:meta keeps the name that it had before names ended in an MD5.
constexpr std::string_view kMetaEncodedName = "1588230740";

Attributes DecodeConfiguration(const RepeatedPtrField<pb::NameStringPair>& pairs) {
  Attributes configuration;
  for (const pb::NameStringPair& pair : pairs) configuration[pair.name()] = pair.value();
  return configuration;
}

void EncodeConfiguration(const Attributes& from, RepeatedPtrField<pb::NameStringPair>& to) {
  for (const auto& [name, value] : from) {
    pb::NameStringPair& pair = *to.Add();
    pair.set_name(name);
    pair.set_value(value);
  }
}

void EncodeAttributes(const Attributes& from, RepeatedPtrField<pb::BytesBytesPair>& to) {
  for (const auto& [name, value] : from) {
    pb::BytesBytesPair& pair = *to.Add();
    pair.set_first(name);
    pair.set_second(value);
  }
}

std::string PlainRegionName(const RegionInfo& region, int replica) {
  return fmt::format("{},{},{}{}", region.table, region.start_key, region.id,
                     ReplicaSuffix(replica));
}

}  // namespace

std::string DecodeTableName(const pb::TableName& message) {
  const std::string name_space = message.namespace_().empty() ? "default" : message.namespace_();
  return TableName::Parse(name_space + ':' + message.qualifier()).ToString();
}

FamilyDescriptor DecodeFamily(const pb::ColumnFamilySchema& message) {
  FamilyDescriptor family{.name = message.name(),
                          .configuration = DecodeConfiguration(message.configuration())};
  for (const auto& pair : message.attributes()) family.Set(pair.first(), pair.second());
  return family;
}

TableDescriptor DecodeTable(const pb::TableSchema& message) {
  TableDescriptor table{.name = DecodeTableName(message.table_name())};
  for (const auto& family : message.column_families()) {
    table.families.push_back(DecodeFamily(family));
  }
  for (const auto& pair : message.attributes()) table.Set(pair.first(), pair.second());
  for (const auto& pair : message.configuration()) table.Set(pair.name(), pair.value());
  return table;
}

NamespaceDescriptor DecodeNamespace(const pb::NamespaceDescriptor& message) {
  return {message.name(), DecodeConfiguration(message.configuration())};
}

pb::TableName EncodeTableName(std::string_view table) {
  const TableName name = TableName::Parse(table);
  pb::TableName message;
  message.set_namespace_(name.name_space);
  message.set_qualifier(name.qualifier);
  return message;
}

pb::TableSchema EncodeTable(const TableDescriptor& table) {
  pb::TableSchema message;
  *message.mutable_table_name() = EncodeTableName(table.name);
  EncodeAttributes(table.ToAttributes(), *message.mutable_attributes());
  for (const FamilyDescriptor& family : table.families) {
    pb::ColumnFamilySchema& added = *message.add_column_families();
    added.set_name(family.name);
    EncodeAttributes(family.ToAttributes(), *added.mutable_attributes());
    EncodeConfiguration(family.configuration, *added.mutable_configuration());
  }
  return message;
}

pb::TableState EncodeTableState(bool enabled) {
  pb::TableState message;
  message.set_state(enabled ? pb::TableState::ENABLED : pb::TableState::DISABLED);
  return message;
}

pb::NamespaceDescriptor EncodeNamespace(const NamespaceDescriptor& name_space) {
  pb::NamespaceDescriptor message;
  message.set_name(name_space.name);
  EncodeConfiguration(name_space.configuration, *message.mutable_configuration());
  return message;
}

pb::RegionInfo EncodeRegion(const RegionInfo& region, int replica) {
  pb::RegionInfo message;
  message.set_region_id(region.id);
  *message.mutable_table_name() = EncodeTableName(region.table);
  message.set_start_key(region.start_key);
  message.set_end_key(region.end_key);
  message.set_offline(false);
  message.set_split(false);
  message.set_replica_id(replica);
  return message;
}

std::string WithMagic(const google::protobuf::MessageLite& message) {
  return "PBUF" + message.SerializeAsString();
}

std::uint32_t Mebibytes(std::uint64_t bytes) {
  return static_cast<std::uint32_t>(bytes == 0 ? 0 : std::max<std::uint64_t>(1, bytes >> 20));
}

std::vector<std::uint64_t> IdsToMerge(const std::vector<RegionInfo>& regions, bool force) {
  const auto precedes = [](const RegionInfo& a, const RegionInfo& b) {
    return !a.end_key.empty() && a.end_key == b.start_key;
  };
  const auto clash = [&](const RegionInfo& a, const RegionInfo& b) {
    return a.table != b.table || !(force || precedes(a, b) || precedes(b, a));
  };
  if (std::ranges::adjacent_find(regions, clash) != regions.end()) {
    throw Error(ErrorCode::kMergeRegion,
                "Each region of a merge must be next to the one before it, in the same table");
  }
  std::vector<std::uint64_t> ids(regions.size());
  std::ranges::transform(regions, ids.begin(), &RegionInfo::id);
  return ids;
}

RegionInfo SystemRegion(std::string_view table) { return {.id = 1, .table = std::string(table)}; }

std::string RegionName(const RegionInfo& region, int replica) {
  if (!region.name.empty()) return region.name;
  if (region.table == kMetaTable) return PlainRegionName(region, replica);
  return fmt::format("{}.{}.", PlainRegionName(region, replica),
                     EncodedRegionName(region, replica));
}

std::string EncodedRegionName(const RegionInfo& region, int replica) {
  if (region.table == kMetaTable) return std::string(kMetaEncodedName);
  if (constexpr std::size_t kDigits = 32; region.name.size() > kDigits) {
    return region.name.substr(region.name.size() - kDigits - 1, kDigits);
  }
  const std::string name = PlainRegionName(region, replica);
  std::array<char, MD5_DIGEST_STRING_LENGTH> hex{};
  return MD5Data(reinterpret_cast<const std::uint8_t*>(name.data()), name.size(), hex.data());
}

std::string ReplicaSuffix(int replica) {
  return replica > 0 ? fmt::format("_{:04X}", replica) : "";
}

std::optional<RegionId> RegionIdOf(std::string_view region_name) {
  const std::size_t comma = region_name.rfind(',');
  if (comma == std::string_view::npos) return std::nullopt;
  const char* end = region_name.data() + region_name.size();
  RegionId id;
  const char* rest = std::from_chars(region_name.data() + comma + 1, end, id.region).ptr;
  std::uint16_t replica = 0;
  if (rest != end && *rest == '_') std::from_chars(rest + 1, end, replica, 16);
  id.replica = replica;
  return id;
}

}  // namespace hblite::wire
