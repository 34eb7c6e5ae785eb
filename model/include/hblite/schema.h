// hblite/schema.h: descriptors of namespaces, tables, families, regions and snapshots.
//
// HBase keeps a descriptor as text attributes. Those that the engine acts on are typed fields here;
// `attributes` keeps the text as it was given, so that a schema reads back as it was written.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "hblite/mutation.h"

namespace hblite {

using Attributes = std::map<std::string, std::string, std::less<>>;

inline constexpr int kForever = std::numeric_limits<int>::max();

// LZO is stored as LZ4, BZIP2 as GZ and BROTLI as ZSTD.
enum class Compression { kNone, kSnappy, kZstd, kLz4, kGz, kLzo, kBzip2, kBrotli };
enum class BloomType { kNone, kRow, kRowCol, kRowPrefixFixedLength };
enum class KeepDeletedCells { kFalse, kTrue, kTtl };

struct FamilyDescriptor {
  std::string name{};
  int max_versions = 1;                                            // VERSIONS
  int min_versions = 0;                                            // MIN_VERSIONS
  int ttl_seconds = kForever;                                      // TTL
  KeepDeletedCells keep_deleted_cells = KeepDeletedCells::kFalse;  // KEEP_DELETED_CELLS
  bool new_version_behavior = false;                               // NEW_VERSION_BEHAVIOR
  Compression compression = Compression::kNone;                    // COMPRESSION
  BloomType bloom = BloomType::kRow;                               // BLOOMFILTER
  Attributes attributes{};
  Attributes configuration{};  // HBase configuration keys, for this family alone.

  // Sets an attribute by HBase's name, and its field if it has one. Throws kDoNotRetry for a value
  // that the field cannot take.
  void Set(std::string_view key, std::string_view value);

  // `attributes`, brought up to date with the fields. A default appears only if it was Set.
  [[nodiscard]] Attributes ToAttributes() const;
};

struct TableDescriptor {
  std::string name{};                               // "table", or "namespace:table".
  std::vector<FamilyDescriptor> families{};         // Read back sorted by name.
  Durability durability = Durability::kUseDefault;  // DURABILITY
  bool read_only = false;                           // READONLY
  Attributes attributes{};                          // May also hold HBase configuration keys.

  // As on FamilyDescriptor.
  void Set(std::string_view key, std::string_view value);
  [[nodiscard]] Attributes ToAttributes() const;
};

struct NamespaceDescriptor {
  std::string name{};
  Attributes configuration{};
};

struct SnapshotDescription {
  std::string name{};
  std::string table{};
  bool skip_flush = false;         // Takes the store files as they are, without the memstores.
  std::int64_t creation_time = 0;  // In ms. 0 for now.
  std::int64_t ttl_seconds = 0;    // Then it is deleted. 0 for the store's default.
  Attributes attributes{};         // Only kept, for the caller.
};

// Each turns one kind of work off for the whole store, whether it is automatic or asked for. All
// are on at first. As in HBase they are stored, but for kCompaction.
enum class Switch { kSplit, kMerge, kCompaction, kSnapshotCleanup };

// A table's name in two parts.
struct TableName {
  std::string name_space;
  std::string qualifier;

  // Throws kIllegalArgument for a name that HBase would refuse.
  static TableName Parse(std::string_view name);

  // Omits the default namespace.
  [[nodiscard]] std::string ToString() const;
};

// Each throws kIllegalArgument for a name that HBase would refuse.
void CheckNamespaceName(std::string_view name);
void CheckFamilyName(std::string_view name);
void CheckSnapshotName(std::string_view name);

// The rows [start_key, end_key) of a table. An empty key is open.
struct RegionInfo {
  std::uint64_t id = 0;  // About its creation time in ms; unique in the store and never reused.
  std::string table{};
  std::string start_key{};
  std::string end_key{};
  std::string name{};  // Only on a cluster. There creation times repeat, so `id` is a hash of this.

  [[nodiscard]] bool Contains(std::string_view row) const {
    return row >= start_key && (end_key.empty() || row < end_key);
  }
};

}  // namespace hblite
