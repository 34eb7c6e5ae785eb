// wire/schema_codec.h: names and descriptors, to and from their messages.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "hblite/schema.h"
#include "wire/proto/common.pb.h"

namespace hblite {
namespace pb = hbase::pb;
}  // namespace hblite

namespace hblite::wire {

inline constexpr std::string_view kMetaTable = "hbase:meta";

// These throw Error for a name or a value that HBase would refuse.
std::string DecodeTableName(const pb::TableName& message);
FamilyDescriptor DecodeFamily(const pb::ColumnFamilySchema& message);
TableDescriptor DecodeTable(const pb::TableSchema& message);
NamespaceDescriptor DecodeNamespace(const pb::NamespaceDescriptor& message);

pb::TableName EncodeTableName(std::string_view table);
pb::TableSchema EncodeTable(const TableDescriptor& table);
pb::TableState EncodeTableState(bool enabled);
pb::NamespaceDescriptor EncodeNamespace(const NamespaceDescriptor& name_space);
pb::RegionInfo EncodeRegion(const RegionInfo& region);

// How HBase stores a message in a cell or a ZooKeeper node.
std::string WithMagic(const google::protobuf::MessageLite& message);

RegionInfo MetaRegion();

// "table,start,id.md5.", which a client works out for itself and so must match exactly. The MD5
// alone is the encoded name.
std::string RegionName(const RegionInfo& region);
std::string EncodedRegionName(const RegionInfo& region);
std::optional<std::uint64_t> RegionIdOf(std::string_view region_name);

}  // namespace hblite::wire
