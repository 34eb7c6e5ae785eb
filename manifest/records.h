// manifest/records.h: what the manifest says about a store.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "hblite/change.h"
#include "hblite/schema.h"
#include "storage/file_info.h"

namespace hblite::manifest {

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

// A sealed segment of the log, all of it flushed, that only the change feed still reads.
struct OldLog {
  std::uint64_t number = 0;
  std::uint64_t last_sequence = 0;
  std::uint64_t bytes = 0;
};

// A change to a table that the log does not show. It has a sequence number of its own.
struct TableEvent {
  enum class Kind : std::uint8_t { kCreate, kAlter, kTruncate, kDrop, kRestore };

  Kind kind = Kind::kCreate;
  std::uint64_t sequence = 0;
  std::optional<TableRecord> before{};
  std::optional<TableRecord> after{};
  std::string start_key{};  // Of a truncated region.
  std::string end_key{};
};

// One opening of the store, which gave out positions. A copy of the folder opens with other ids.
struct Timeline {
  std::uint64_t id = 0;
  std::optional<std::uint64_t> last_sequence{};  // Set at the next opening.
};

// feed/subscriptions.h explains it.
struct SubscriptionRecord {
  std::string name{};
  std::string table{};
  std::optional<FeedPosition> oldest{};  // All that follows it is kept. Nothing is if it is empty.
  bool acknowledged = false;             // Otherwise `oldest` is that of a snapshot.
  std::string why_none{};
  std::int64_t expiry_floor = 0;       // Rewrites log the rows in which they drop later expiries.
  std::uint64_t last_expiry_note = 0;  // The sequence of the last such record.
  std::vector<TableEvent> events{};
  std::vector<Timeline> timelines{};
};

// Counts that never go back, though what they counted is long gone.
struct HighWater {
  std::uint64_t number = 0;  // Of files, tables and families.
  std::uint64_t region_id = 0;
  std::uint64_t sequence = 0;
  std::int64_t timestamp = -1;
};

// One atomic change. A record replaces any of the same name or id; drops come first.
struct Edit {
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
  std::vector<SubscriptionRecord> subscriptions{};
  std::vector<std::string> dropped_subscriptions{};
  std::vector<OldLog> old_logs{};
  std::vector<std::uint64_t> dropped_old_logs{};
  std::optional<std::uint32_t> switches_off{};  // A bit for each Switch.
  HighWater high_water{};
};

// As manifest.proto. Decoding throws kCorruption.
std::string EncodeEdit(const Edit& edit);
Edit DecodeEdit(std::string_view bytes);

}  // namespace hblite::manifest
