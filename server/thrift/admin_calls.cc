#include "server/thrift/admin_calls.h"

#include "model/attribute.h"
#include "server/net/dispatcher.h"
#include "server/rpc/meta_table.h"
#include "server/rpc/regions.h"
#include "server/thrift/Hbase.h"
#include "server/thrift/arguments.h"

namespace hblite::server::thrift {
namespace {

using control::Method;

FamilyDescriptor DecodeFamily(const idl::ColumnDescriptor& given) {
  FamilyDescriptor family{.name = std::string(Column(given.name).family)};
  try {
    family.Set("COMPRESSION", given.compression);
    family.Set("BLOOMFILTER", given.bloomFilterType);
  } catch (const Error& error) {
    throw Error(ErrorCode::kIllegalArgument, error.what());
  }
  // A codec's name may be in any case, and reads back in capitals. A bloom filter's must be.
  family.attributes = {{"COMPRESSION", "NONE"}, {"BLOOMFILTER", "ROW"}};
  family.attributes = family.ToAttributes();
  if (family.attributes["BLOOMFILTER"] != given.bloomFilterType) {
    throw Error(ErrorCode::kIllegalArgument,
                "BLOOMFILTER must be in capitals, not '" + given.bloomFilterType + "'");
  }
  family.Set("VERSIONS", std::to_string(given.maxVersions));
  family.Set("TTL", std::to_string(given.timeToLive > 0 ? given.timeToLive : kForever));
  family.Set("IN_MEMORY", given.inMemory ? "true" : "false");
  family.Set("BLOCKCACHE", given.blockCacheEnabled ? "true" : "false");
  return family;
}

idl::ColumnDescriptor EncodeFamily(const FamilyDescriptor& family) {
  const Attributes defaults = {
      {"COMPRESSION", "NONE"}, {"BLOOMFILTER", "ROW"}, {"BLOCKCACHE", "true"}};
  Attributes text = family.ToAttributes();
  text.insert(defaults.begin(), defaults.end());
  const auto capitals = [](std::string name) {
    for (char& letter : name) letter = static_cast<char>(std::toupper(letter));
    return name;
  };

  idl::ColumnDescriptor encoded;
  encoded.name = family.name + ":";
  encoded.maxVersions = family.max_versions;
  encoded.timeToLive = family.ttl_seconds;
  encoded.compression = capitals(text["COMPRESSION"]);
  encoded.bloomFilterType = capitals(text["BLOOMFILTER"]);
  encoded.inMemory = EqualsIgnoringCase(text["IN_MEMORY"], "true");
  encoded.blockCacheEnabled = EqualsIgnoringCase(text["BLOCKCACHE"], "true");
  return encoded;
}

}  // namespace

AdminCalls::AdminCalls(const Cluster& cluster, rpc::Regions& regions, Methods& methods)
    : cluster_(cluster), regions_(regions) {
  AddChanges(methods);
  methods.Add(
      Method::kAdmin,
      [this](const auto& given) {
        return wire::IsSystemTable(given.tableName) ||
               cluster_.admin.IsTableEnabled(given.tableName);
      },
      HBLITE_SIGNATURE(isTableEnabled));
  methods.Add(
      Method::kAdmin,
      [this](const auto&) {
        std::vector<std::string> names;
        for (const auto& entry : ListTables()) names.push_back(entry.first);
        return names;
      },
      HBLITE_SIGNATURE(getTableNames));
  methods.Add(
      Method::kAdmin, [this](const auto&) { return ListTables(); },
      HBLITE_SIGNATURE(getTableNamesWithIsTableEnabled));
  methods.Add(
      Method::kAdmin, [this](const auto& given) { return Describe(given.tableName); },
      HBLITE_SIGNATURE(getColumnDescriptors));
  methods.Add(
      Method::kAdmin, [this](const auto& given) { return RegionsOf(given.tableName); },
      HBLITE_SIGNATURE(getTableRegions));
  methods.Add(
      Method::kAdmin, [this](const auto& given) { return RegionAt(given.row); },
      HBLITE_SIGNATURE(getRegionInfo));
  methods.Add(
      Method::kAdmin, [](const auto&) { return idl::TThriftServerType::ONE; },
      HBLITE_SIGNATURE(getThriftServerType));
  methods.Add(
      Method::kAdmin, [this](const auto&) { return cluster_.id; }, HBLITE_SIGNATURE(getClusterId));
}

void AdminCalls::AddChanges(Methods& methods) {
  methods.Add(
      Method::kAdmin,
      [this](const auto& given) { Create(TableOf(given.tableName), given.columnFamilies); },
      HBLITE_SIGNATURE(createTable));
  methods.Add(
      Method::kAdmin,
      [this](const auto& given) {
        Change(given.tableName, [&](const std::string& table) {
          if (!cluster_.admin.TableExists(table)) {
            throw wire::JavaException(kIoException, "table does not exist");
          }
          cluster_.admin.DeleteTable(table);
        });
      },
      HBLITE_SIGNATURE(deleteTable));
  methods.Add(
      Method::kAdmin,
      [this](const auto& given) {
        Change(given.tableName, [&](const auto& table) { cluster_.admin.EnableTable(table); });
      },
      HBLITE_SIGNATURE(enableTable));
  methods.Add(
      Method::kAdmin,
      [this](const auto& given) {
        Change(given.tableName, [&](const auto& table) { cluster_.admin.DisableTable(table); });
      },
      HBLITE_SIGNATURE(disableTable));
  // HBase's majorCompact asks for a minor compaction too, so it drops no markers.
  methods.Add(
      Method::kAdmin, [this](const auto& given) { Compact(given.tableNameOrRegionName); },
      HBLITE_SIGNATURE(compact), HBLITE_SIGNATURE(majorCompact));
}

void AdminCalls::Change(const std::string& name,
                        const std::function<void(const std::string&)>& change) {
  const std::string table = TableOf(name);
  if (wire::IsSystemTable(table)) {
    throw Error(ErrorCode::kConstraint, table + " cannot be altered, disabled or dropped");
  }
  net::WillWait();
  change(table);
}

void AdminCalls::Create(const std::string& table,
                        const std::vector<idl::ColumnDescriptor>& families) const {
  if (wire::IsSystemTable(table) || cluster_.admin.TableExists(table)) {
    idl::AlreadyExists failure;
    failure.message = "table name already in use";
    throw std::move(failure);
  }
  net::WillWait();
  DeclaringIllegalArgument([&] {
    TableDescriptor descriptor{.name = table};
    for (const auto& family : families) descriptor.families.push_back(DecodeFamily(family));
    cluster_.admin.CreateTable(descriptor);
  });
}

void AdminCalls::Compact(const std::string& table_or_region) const {
  net::WillWait();
  const std::optional<RegionInfo> region = regions_.Resolve(table_or_region);
  const std::string& table = region ? region->table : table_or_region;
  if (wire::IsSystemTable(table) || !cluster_.admin.IsTableEnabled(table)) return;
  cluster_.admin.Compact(table, region ? StoreSelection{region->id} : StoreSelection{});
}

std::map<std::string, bool> AdminCalls::ListTables() const {
  std::map<std::string, bool> tables;
  for (const std::string& table : cluster_.admin.ListTables()) {
    if (table.starts_with("hbase:")) continue;
    UnlessDropped([&] { tables.emplace(table, cluster_.admin.IsTableEnabled(table)); });
  }
  return tables;
}

std::map<std::string, idl::ColumnDescriptor> AdminCalls::Describe(const std::string& table) const {
  const TableDescriptor descriptor = wire::IsSystemTable(table)
                                         ? rpc::SystemDescriptor(table)
                                         : cluster_.admin.DescribeTable(table);
  std::map<std::string, idl::ColumnDescriptor> families;
  for (const FamilyDescriptor& family : descriptor.families) {
    families[family.name + ":"] = EncodeFamily(family);
  }
  return families;
}

std::vector<idl::TRegionInfo> AdminCalls::RegionsOf(const std::string& table) const {
  if (wire::IsSystemTable(table)) return {Encode(wire::SystemRegion(table))};
  std::vector<idl::TRegionInfo> regions;
  UnlessDropped([&] {
    for (const auto& region : cluster_.admin.GetRegions(table)) regions.push_back(Encode(region));
  });
  return regions;
}

idl::TRegionInfo AdminCalls::RegionAt(const std::string& meta_row) const {
  std::optional<RegionInfo> region;
  rpc::MetaScanner(cluster_, Scan().WithStartRow(meta_row).Reversed().AddFamily("info"))
      .Fetch({.results = 1},
             [&](const Row& row) { region = regions_.Resolve(std::string(row.key())); });
  if (region) return Encode(*region);
  throw wire::JavaException(
      kIoException, "Cannot find row in hbase:meta, row=" + Bytes::ToStringBinary(meta_row));
}

idl::TRegionInfo AdminCalls::Encode(const RegionInfo& region) const {
  idl::TRegionInfo encoded;
  encoded.startKey = region.start_key;
  encoded.endKey = region.end_key;
  encoded.id = static_cast<std::int64_t>(region.id);
  encoded.name = wire::RegionName(region);
  encoded.version = 1;
  encoded.serverName = cluster_.server.host_name();
  encoded.port = static_cast<std::int32_t>(cluster_.server.port());
  return encoded;
}

}  // namespace hblite::server::thrift
