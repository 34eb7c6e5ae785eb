// hblite/change.h: the values of the change feed (hblite/feed.h).
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "hblite/row.h"
#include "hblite/schema.h"

namespace hblite {

// A moment in the life of a subscribed table. Keep it with the data that it describes.
struct FeedPosition {
  std::uint64_t timeline = 0;  // Tells this history from that of a copy of the store.
  std::uint64_t sequence = 0;  // The last write or change of schema that it includes.
  std::int64_t time = 0;       // What TTLs were judged by, in ms.

  // As "9f3c01d2a47be6c8:1042:1798761600000". Parse throws kIllegalArgument.
  [[nodiscard]] std::string ToString() const;
  static FeedPosition Parse(std::string_view text);

  bool operator==(const FeedPosition&) const = default;
};

struct Change {
  enum class Kind : std::uint8_t {
    kRow,       // `cells` is all that a plain Get of `row` finds: nothing if it is gone.
    kWrite,     // One atomic write gave `row` these `cells`: puts and markers, in no set order.
    kExpiry,    // `row` may read otherwise with no write: a TTL ran out, or a compaction ran.
    kCreate,    // The table is there again, empty, with `schema`.
    kAlter,     // The table now has `schema`.
    kTruncate,  // The rows from `row` up to `end_row` are gone. An empty bound is open.
    kDrop,
  };

  Kind kind = Kind::kRow;
  std::uint64_t sequence = 0;  // Never falls. The rows of one atomic write share one.
  std::string row{};
  Row cells{};
  std::string end_row{};
  TableDescriptor schema{};
};

// How a read of the feed reports what has happened.
enum class FeedView : std::uint8_t {
  // Each change, in the order of commit. No kRow.
  kEveryChange,
  // The changes of schema, then one kRow for each row that may have changed, by key. Applied to a
  // copy of the table, they make it equal to the table at the stream's position.
  kChangedRows,
  // The same, but only for the rows that were given a put and still exist: for a sink that appends.
  kWrittenRows,
};

// What is known of a stream before its first change.
struct StreamHeader {
  FeedPosition position{};                 // Where it ends.
  std::optional<TableDescriptor> table{};  // As it is there. Empty if it is dropped.

  // Its kRow changes are every row of the table, and any other row is gone. So it is for a
  // snapshot, and for kChangedRows after a truncation, a drop, or an alter that bears on old rows.
  bool is_whole_table = false;
};

struct SubscriptionInfo {
  std::string name{};
  std::string table{};

  // The last that was acknowledged, while a read can go on from it.
  std::optional<FeedPosition> oldest{};
  std::string why_none{};

  std::uint64_t log_bytes = 0;  // Kept only for it, as they count towards the cap.
};

}  // namespace hblite
