// region/manifest_records.h: what the manifest says about a store.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "hblite/schema.h"
#include "storage/file_info.h"

namespace hblite::region {

// The log names tables and families by id, so one that is dropped and made again starts afresh.
struct TableRecord {
  std::uint64_t id = 0;
  TableDescriptor descriptor{};
  std::vector<std::uint64_t> family_ids{};
  bool enabled = true;
};

struct FileRecord {
  storage::FileInfo info;
  storage::FileShare share;
};

struct StoreRecord {
  std::uint64_t flushed_sequence = 0;
  std::vector<FileRecord> files{};
};

struct RegionRecord {
  std::uint64_t id = 0;
  std::uint64_t table_id = 0;
  std::string start_key{};
  std::string end_key{};
  std::vector<StoreRecord> stores{};  // In the order of the table's families.
};

// A table as it was. Its regions refer to files just as a living table's do.
struct SnapshotRecord {
  SnapshotDescription description{};
  TableRecord table{};
  std::vector<RegionRecord> regions{};
};

// Counts that never go back, though what they counted is long gone.
struct HighWater {
  std::uint64_t number = 0;  // Of files, tables and families.
  std::uint64_t region_id = 0;
  std::uint64_t sequence = 0;
  std::int64_t timestamp = -1;
};

// One atomic change. A record replaces any of the same name or id; drops come first.
struct ManifestEdit {
  std::vector<NamespaceDescriptor> namespaces{};
  std::vector<TableRecord> tables{};
  std::vector<RegionRecord> regions{};
  std::vector<SnapshotRecord> snapshots{};
  std::vector<std::uint64_t> logs{};
  std::vector<std::string> dropped_namespaces{};
  std::vector<std::uint64_t> dropped_tables{};
  std::vector<std::uint64_t> dropped_regions{};
  std::vector<std::string> dropped_snapshots{};
  std::vector<std::uint64_t> dropped_logs{};
  std::optional<std::uint32_t> switches_off{};  // A bit for each Switch.
  HighWater high_water{};
};

// As manifest.proto. Decoding throws kCorruption.
std::string EncodeEdit(const ManifestEdit& edit);
ManifestEdit DecodeEdit(std::string_view bytes);

}  // namespace hblite::region
