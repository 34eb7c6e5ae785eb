#include "region/table_schema.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "hblite/bytes.h"
#include "model/order.h"

namespace hblite::region {
namespace {

constexpr std::int64_t kUnlimited = std::numeric_limits<std::int64_t>::max();

storage::CompactionPolicy PolicyFrom(const Configuration& keys, std::size_t flush_bytes) {
  const std::int64_t threshold = keys.Integer("hbase.hstore.compactionThreshold", 3);
  storage::CompactionPolicy policy;
  policy.min_files =
      std::max<std::int64_t>(2, keys.Integer("hbase.hstore.compaction.min", threshold));
  policy.max_files = keys.Integer("hbase.hstore.compaction.max", 10);
  policy.ratio = keys.Number("hbase.hstore.compaction.ratio", policy.ratio);
  policy.min_bytes =
      keys.Integer("hbase.hstore.compaction.min.size", static_cast<std::int64_t>(flush_bytes));
  policy.max_bytes = keys.Integer("hbase.hstore.compaction.max.size", kUnlimited);
  policy.blocking_files = keys.Integer("hbase.hstore.blockingStoreFiles", 16);
  return policy;
}

}  // namespace

TableSchema::TableSchema(const manifest::TableRecord& table, const Settings& settings)
    : id(table.id), descriptor(table.descriptor), split_policy(descriptor.attributes, settings) {
  const Configuration keys{&descriptor.attributes, &settings.configuration};
  const auto fitting =
      static_cast<std::int64_t>(std::min<std::size_t>(settings.memstore_bytes / 2, 128 << 20));
  const std::int64_t flush = keys.Integer("hbase.hregion.memstore.flush.size", fitting);
  const std::int64_t own_flush = keys.Integer("MEMSTORE_FLUSHSIZE", flush, -1);
  flush_bytes = own_flush > 0 ? own_flush : flush;
  // In HBase 0 lifts this limit. A block's offsets still have to fit in 31 bits.
  constexpr std::int64_t kLargestCell = 1 << 29;
  const std::int64_t cell = keys.Integer("hbase.server.keyvalue.maxsize", 10 << 20, -1);
  max_cell_bytes = cell > 0 ? std::min(cell, kLargestCell) : kLargestCell;
  max_row_bytes = keys.Integer("hbase.table.max.rowsize", 1 << 30);
  compaction_enabled = keys.Boolean("COMPACTION_ENABLED", true);
  split_enabled =
      keys.Boolean("SPLIT_ENABLED", true) && split_policy.kind != SplitPolicy::Kind::kDisabled;
  merge_enabled = keys.Boolean("MERGE_ENABLED", true);

  for (std::size_t i = 0; i < descriptor.families.size(); ++i) {
    const FamilyDescriptor& family = descriptor.families[i];
    const Configuration family_keys{&family.attributes, &family.configuration,
                                    &descriptor.attributes, &settings.configuration};
    constexpr std::int64_t kWeekMs = std::int64_t{7} * 24 * 3'600'000;
    families.push_back(
        {table.family_ids.at(i), PolicyFrom(family_keys, flush_bytes),
         family_keys.Integer("hbase.hstore.compaction.min.size", 1 << 20),
         family_keys.Integer("hbase.hstore.time.to.purge.deletes", 0),
         family_keys.Integer("hbase.hregion.majorcompaction", kWeekMs, -kUnlimited),
         std::clamp(family_keys.Number("hbase.hregion.majorcompaction.jitter", 0.5), 0.0, 1.0),
         family_keys.Boolean("hbase.store.delete.expired.storefile", true)});
  }
}

manifest::TableRecord TableSchema::ToRecord(bool enabled) const {
  manifest::TableRecord record{.id = id, .descriptor = descriptor, .enabled = enabled};
  for (const FamilySchema& family : families) record.family_ids.push_back(family.id);
  return record;
}

std::size_t TableSchema::IndexOf(std::string_view family) const {
  for (std::size_t i = 0; i < descriptor.families.size(); ++i) {
    if (SameBytes(descriptor.families[i].name, family)) return i;
  }
  throw Error(ErrorCode::kNoSuchColumnFamily,
              fmt::format("Column family {} does not exist in table {}",
                          Bytes::ToStringBinary(family), descriptor.name));
}

Durability TableSchema::Resolve(Durability asked) const {
  if (asked == Durability::kUseDefault) asked = descriptor.durability;
  return asked == Durability::kUseDefault ? Durability::kFsyncWal : asked;
}

}  // namespace hblite::region
