// wire/schema_codec.h: names and descriptors, to and from their messages.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "hblite/schema.h"
#include "wire/proto/common.pb.h"

namespace hblite {
namespace pb = hbase::pb;
}  // namespace hblite

namespace hblite::wire {

inline constexpr std::string_view kMetaTable = "hbase:meta";
inline constexpr std::string_view kNamespaceTable = "hbase:namespace";

// The read-only tables that the server works out from the catalogue. Each has one region.
inline constexpr std::array kSystemTables = {kMetaTable, kNamespaceTable};
inline bool IsSystemTable(std::string_view table) {
  return table == kMetaTable || table == kNamespaceTable;
}

// These throw Error for a name or a value that HBase would refuse.
std::string DecodeTableName(const pb::TableName& message);
FamilyDescriptor DecodeFamily(const pb::ColumnFamilySchema& message);
TableDescriptor DecodeTable(const pb::TableSchema& message);
NamespaceDescriptor DecodeNamespace(const pb::NamespaceDescriptor& message);

pb::TableName EncodeTableName(std::string_view table);
pb::TableSchema EncodeTable(const TableDescriptor& table);
pb::TableState EncodeTableState(bool enabled);
pb::NamespaceDescriptor EncodeNamespace(const NamespaceDescriptor& name_space);
pb::RegionInfo EncodeRegion(const RegionInfo& region, int replica = 0);

// How HBase stores a message in a cell or a ZooKeeper node.
std::string WithMagic(const google::protobuf::MessageLite& message);

// Rounded as HBase reports a size, so that only nothing is 0.
std::uint32_t Mebibytes(std::uint64_t bytes);

// Throws kMergeRegion unless the regions are of one table, each next to the one before it. HBase's
// `force` excuses their order. It would also excuse a gap, but the engine lets no regions overlap.
std::vector<std::uint64_t> IdsToMerge(const std::vector<RegionInfo>& regions, bool force);

RegionInfo SystemRegion(std::string_view table);
inline RegionInfo MetaRegion() { return SystemRegion(kMetaTable); }

// "table,start,id.md5.", which a client works out for itself and so must match exactly. The MD5
// alone is the encoded name. A replica's suffix follows the id.
std::string RegionName(const RegionInfo& region, int replica = 0);
std::string EncodedRegionName(const RegionInfo& region, int replica = 0);

// Such as "_0001", or nothing for the first.
std::string ReplicaSuffix(int replica);

struct RegionId {
  std::uint64_t region = 0;
  int replica = 0;
};

// Empty for an encoded name.
std::optional<RegionId> RegionIdOf(std::string_view region_name);

}  // namespace hblite::wire
