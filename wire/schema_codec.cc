#include "wire/schema_codec.h"

#include <fmt/core.h>
#include <md5.h>

#include <array>
#include <charconv>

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

std::string PlainRegionName(const RegionInfo& region) {
  return fmt::format("{},{},{}", region.table, region.start_key, region.id);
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

pb::RegionInfo EncodeRegion(const RegionInfo& region) {
  pb::RegionInfo message;
  message.set_region_id(region.id);
  *message.mutable_table_name() = EncodeTableName(region.table);
  message.set_start_key(region.start_key);
  message.set_end_key(region.end_key);
  message.set_offline(false);
  message.set_split(false);
  message.set_replica_id(0);
  return message;
}

std::string WithMagic(const google::protobuf::MessageLite& message) {
  return "PBUF" + message.SerializeAsString();
}

RegionInfo MetaRegion() { return {.id = 1, .table = std::string(kMetaTable)}; }

std::string RegionName(const RegionInfo& region) {
  if (region.table == kMetaTable) return PlainRegionName(region);
  return fmt::format("{}.{}.", PlainRegionName(region), EncodedRegionName(region));
}

std::string EncodedRegionName(const RegionInfo& region) {
  if (region.table == kMetaTable) return std::string(kMetaEncodedName);
  const std::string name = PlainRegionName(region);
  std::array<char, MD5_DIGEST_STRING_LENGTH> hex{};
  return MD5Data(reinterpret_cast<const std::uint8_t*>(name.data()), name.size(), hex.data());
}

std::optional<std::uint64_t> RegionIdOf(std::string_view region_name) {
  const std::size_t comma = region_name.rfind(',');
  if (comma == std::string_view::npos) return std::nullopt;
  const std::string_view digits = region_name.substr(comma + 1);
  std::uint64_t id = 0;
  if (std::from_chars(digits.data(), digits.data() + digits.size(), id).ec != std::errc()) {
    return std::nullopt;
  }
  return id;
}

}  // namespace hblite::wire
