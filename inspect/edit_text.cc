#include "inspect/edit_text.h"

#include <fmt/core.h>

#include <array>
#include <utility>

#include "hblite/bytes.h"
#include "inspect/words.h"

namespace hblite::inspect {
namespace {

std::string Escaped(std::string_view name) { return Bytes::ToStringBinary(name); }

std::string Whole(std::string_view bytes) { return Quoted(bytes, bytes.size()); }

std::string TextOf(const Attributes& attributes) {
  std::string text;
  for (const auto& [key, value] : attributes) {
    text += fmt::format(", {} => {}", Escaped(key), Whole(value));
  }
  return text;
}

std::string TextOf(storage::BloomKind bloom) {
  if (bloom.prefix_bytes > 0) return fmt::format("a bloom of {}-byte prefixes", bloom.prefix_bytes);
  if (bloom.type == BloomType::kNone) return "no bloom";
  return bloom.type == BloomType::kRow ? "a ROW bloom" : "a ROWCOL bloom";
}

std::string NameOf(const manifest::TableRecord& table, std::uint64_t id) {
  return table.descriptor.name.empty() ? fmt::format("#{}", id) : Escaped(table.descriptor.name);
}

}  // namespace

std::vector<std::string> EditText::LinesOf(const manifest::Edit& edit) {
  AddDrops(edit);
  for (const NamespaceDescriptor& name_space : edit.namespaces) {
    lines_.push_back("namespace " + Escaped(name_space.name) + TextOf(name_space.configuration));
  }
  for (const manifest::TableRecord& table : edit.tables) AddTable(tables_[table.id] = table, "");
  for (const manifest::RegionRecord& region : edit.regions) {
    AddRegion(region, tables_[region.table_id], "");
  }
  for (const auto& [about, table, regions] : edit.snapshots) {
    lines_.push_back(fmt::format("snapshot {}, taken at {}{}, TTL {} s{}", Escaped(about.name),
                                 about.creation_time, about.skip_flush ? " with no flush" : "",
                                 about.ttl_seconds, TextOf(about.attributes)));
    AddTable(table, "  ");
    for (const manifest::RegionRecord& region : regions) AddRegion(region, table, "  ");
  }
  for (const std::uint64_t log : edit.logs) lines_.push_back(fmt::format("log {}", log));
  for (const auto& [number, last_sequence, bytes] : edit.old_logs) {
    lines_.push_back(
        fmt::format("old log {}: {} bytes, up to write {}", number, bytes, last_sequence));
  }
  for (const manifest::SubscriptionRecord& record : edit.subscriptions) {
    lines_.push_back(fmt::format(
        "subscription {} to table {}, {}", Escaped(record.name), Escaped(record.table),
        record.oldest ? fmt::format("from {}, with {} of schema", record.oldest->ToString(),
                                    Counted(record.events.size(), "change"))
                      : "which needs a snapshot: " + Escaped(record.why_none)));
  }
  if (edit.switches_off) {
    constexpr std::array kSwitches = {"split", "merge", "compaction", "snapshot cleanup"};
    std::string off;
    for (std::size_t i = 0; i < kSwitches.size(); ++i) {
      if ((*edit.switches_off >> i & 1) != 0) off += fmt::format(", {}", kSwitches[i]);
    }
    lines_.push_back("switched off: " + (off.empty() ? "nothing" : off.substr(2)));
  }
  const manifest::HighWater& high = edit.high_water;
  lines_.push_back(fmt::format("so far: number {}, region {}, write {}, timestamp {}", high.number,
                               high.region_id, high.sequence, high.timestamp));
  return std::exchange(lines_, {});
}

void EditText::AddDrops(const manifest::Edit& edit) {
  const auto drop = [&](std::string_view kind, const auto& name) {
    lines_.push_back(fmt::format("drop {} {}", kind, name));
  };
  for (const std::string& name : edit.dropped_namespaces) drop("namespace", Escaped(name));
  for (const std::uint64_t id : edit.dropped_tables) drop("table", NameOf(tables_[id], id));
  for (const std::uint64_t id : edit.dropped_regions) drop("region", id);
  for (const std::string& name : edit.dropped_snapshots) drop("snapshot", Escaped(name));
  for (const std::uint64_t log : edit.dropped_logs) drop("log", log);
  for (const std::uint64_t log : edit.dropped_old_logs) drop("old log", log);
  for (const std::string& name : edit.dropped_subscriptions) drop("subscription", Escaped(name));
}

void EditText::AddTable(const manifest::TableRecord& table, const std::string& indent) {
  lines_.push_back(fmt::format("{}table {} (id {}), {}{}", indent, NameOf(table, table.id),
                               table.id, table.enabled ? "enabled" : "disabled",
                               TextOf(table.descriptor.ToAttributes())));
  for (std::size_t i = 0; i < table.family_ids.size(); ++i) {
    const FamilyDescriptor& family = table.descriptor.families[i];
    lines_.push_back(fmt::format("{}  family {} (id {}){}{}", indent, Escaped(family.name),
                                 table.family_ids[i], TextOf(family.ToAttributes()),
                                 TextOf(family.configuration)));
  }
}

void EditText::AddRegion(const manifest::RegionRecord& region, const manifest::TableRecord& table,
                         const std::string& indent) {
  lines_.push_back(fmt::format("{}region {} of table {}, {}", indent, region.id,
                               NameOf(table, region.table_id),
                               RowsText(region.start_key, region.end_key)));
  const std::vector<FamilyDescriptor>& families = table.descriptor.families;
  for (std::size_t i = 0; i < region.stores.size(); ++i) {
    const manifest::StoreRecord& store = region.stores[i];
    lines_.push_back(
        fmt::format("{}  store {}, flushed up to write {}, {}", indent,
                    i < families.size() ? Escaped(families[i].name) : std::to_string(i),
                    store.flushed_sequence, Counted(store.files.size(), "file")));
    for (const manifest::FileRecord& file : store.files) AddFile(file, indent + "    ");
  }
}

void EditText::AddFile(const manifest::FileRecord& file, const std::string& indent) {
  const auto& [info, share] = file;
  lines_.push_back(fmt::format(
      "{}file {}: {} bytes, {}{}, rows {} to {}, timestamps {} to {}, writes {} to {}, {}{}",
      indent, info.number, info.identity.bytes, Counted(info.cells, "cell"),
      info.markers > 0 ? " with " + Counted(info.markers, "marker") : "", Whole(info.first_row),
      Whole(info.last_row), info.time_span.min, info.time_span.max, info.min_sequence,
      info.max_sequence, TextOf(info.bloom), info.is_major ? ", from a major compaction" : ""));
  if (share.is_whole()) return;
  lines_.push_back(fmt::format("{}  only its {}, about {} bytes", indent,
                               RowsText(share.start_row, share.end_row), share.bytes));
}

}  // namespace hblite::inspect
