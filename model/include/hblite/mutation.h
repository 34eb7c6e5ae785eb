// hblite/mutation.h: Put, Delete, Increment and Append, and the groups and conditions made of them.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "hblite/cell.h"
#include "hblite/error.h"
#include "hblite/filter.h"
#include "hblite/query.h"
#include "hblite/row.h"

namespace hblite {

// What a write has survived by the time it returns. In the order of HBase's enum.
enum class Durability {
  kUseDefault,  // The table's level; if it has none, kFsyncWal.
  kSkipWal,     // Nothing, until its memstore is flushed.
  kAsyncWal,    // Nothing yet; it is synced within Options::sync_interval.
  kSyncWal,     // A crash of the process; it is synced within Options::sync_interval.
  kFsyncWal,    // A power cut.
};

// Changes to one row. Put, Delete, Increment and Append only add ways to fill one in, so they may
// be copied into a Mutation.
class Mutation {
 public:
  enum class Kind { kPut, kDelete, kIncrement, kAppend };

  // `timestamp` serves the cells that are added without one. Throws kIllegalArgument for an empty
  // or overlong row, or a negative timestamp.
  Mutation(Kind kind, std::string_view row, std::int64_t timestamp = kLatestTimestamp);

  // Copies all of `cell` but its row. Throws kIllegalArgument for a negative timestamp.
  void AddCell(const Cell& cell);

  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] std::string_view row() const { return row_; }
  [[nodiscard]] std::int64_t timestamp() const { return timestamp_; }

  // In the order added, with empty `row` fields. A Delete without cells deletes the whole row.
  [[nodiscard]] std::span<const Cell> cells() const { return list_.cells(); }

  Durability durability = Durability::kUseDefault;
  std::int64_t ttl_ms = kNoTtl;  // Replaces the TTL of each cell. Not for a Delete.
  TimeRange time_range;          // Where Increment and Append look for the old value.
  bool return_results = true;    // Whether Increment and Append give back their new cells.

 protected:
  void RemoveFamily(std::string_view family);

 private:
  Kind kind_;
  std::string row_;
  std::int64_t timestamp_;
  CellList list_;
};

template <typename Self, Mutation::Kind kKind>
class MutationBuilder : public Mutation {
 public:
  explicit MutationBuilder(std::string_view row, std::int64_t timestamp = kLatestTimestamp)
      : Mutation(kKind, row, timestamp) {}

  Self& WithDurability(Durability level) {
    durability = level;
    return self();
  }
  Self& WithTtl(std::int64_t milliseconds) requires(kKind != Kind::kDelete) {
    ttl_ms = milliseconds;
    return self();
  }
  Self& WithTimeRange(std::int64_t min, std::int64_t max) requires(kKind >= Kind::kIncrement) {
    time_range = TimeRange::Between(min, max);
    return self();
  }

 protected:
  Self& With(const Cell& cell) {
    AddCell(cell);
    return self();
  }

 private:
  Self& self() { return static_cast<Self&>(*this); }
};

class Put : public MutationBuilder<Put, Mutation::Kind::kPut> {
 public:
  using MutationBuilder::MutationBuilder;

  Put& Add(std::string_view family, std::string_view qualifier, std::string_view value);
  Put& Add(std::string_view family, std::string_view qualifier, std::int64_t timestamp,
           std::string_view value);
};

// A marker hides by timestamp, so it also hides older puts that are written after it.
class Delete : public MutationBuilder<Delete, Mutation::Kind::kDelete> {
 public:
  using MutationBuilder::MutationBuilder;

  // One version. Without a timestamp, the newest that is visible; a second call takes the next.
  Delete& AddColumn(std::string_view family, std::string_view qualifier,
                    std::optional<std::int64_t> timestamp = {});

  // Every version up to the timestamp.
  Delete& AddColumns(std::string_view family, std::string_view qualifier,
                     std::optional<std::int64_t> timestamp = {});

  // Every column up to the timestamp. Discards this Delete's earlier entries for the family.
  Delete& AddFamily(std::string_view family, std::optional<std::int64_t> timestamp = {});

  // Every column at exactly the timestamp.
  Delete& AddFamilyVersion(std::string_view family, std::int64_t timestamp);
};

class Increment : public MutationBuilder<Increment, Mutation::Kind::kIncrement> {
 public:
  using MutationBuilder::MutationBuilder;

  // The column holds a Bytes::FromLong number, or nothing, which counts as 0.
  Increment& Add(std::string_view family, std::string_view qualifier, std::int64_t amount);
};

class Append : public MutationBuilder<Append, Mutation::Kind::kAppend> {
 public:
  using MutationBuilder::MutationBuilder;

  Append& Add(std::string_view family, std::string_view qualifier, std::string_view suffix);
};

// Mutations of one row that apply together or not at all, at one time. Each that reads the row sees
// it as it was before the group.
struct RowMutations {
  std::vector<Mutation> mutations;

  RowMutations& Add(Mutation mutation);
};

// A test on one row: on a column's newest value, or, if `filter` is set, on whether any cell
// passes.
struct Condition {
  std::string row{};
  std::string family{};
  std::string qualifier{};
  CompareOp op = CompareOp::kEqual;  // Tests `value OP stored`, the reverse of filters.
  std::string value{};               // Empty stands for "absent or empty".
  std::shared_ptr<const Filter> filter{};
  TimeRange time_range{};

  static Condition IfNotExists(std::string_view row, std::string_view family,
                               std::string_view qualifier);
  static Condition IfEquals(std::string_view row, std::string_view family,
                            std::string_view qualifier, std::string_view value);
  static Condition IfMatches(std::string_view row, const Filter& filter);
};

// Applies the mutations as RowMutations does, if the condition on their row holds.
struct CheckAndMutate {
  Condition condition;
  std::vector<Mutation> mutations;
};

// One item of a batch, and what came of it.
using Action = std::variant<Get, Mutation, RowMutations, CheckAndMutate>;

struct Outcome {
  Row row;                // What a Get found, or the new cells of Increments and Appends.
  bool processed = true;  // False if a condition did not hold.
  std::optional<Error> error;
};

}  // namespace hblite
