#include <algorithm>

#include "manifest/manifest.pb.h"
#include "manifest/records.h"
#include "manifest/stored_numbers.h"
#include "model/coding.h"

namespace hblite::manifest {
namespace {

using AttributeList = google::protobuf::RepeatedPtrField<pb::Attribute>;

void Encode(const Attributes& attributes, AttributeList& out) {
  for (const auto& [key, value] : attributes) {
    pb::Attribute& attribute = *out.Add();
    attribute.set_key(key);
    attribute.set_value(value);
  }
}

Attributes Decode(const AttributeList& in) {
  Attributes attributes;
  for (const pb::Attribute& entry : in) attributes.emplace(entry.key(), entry.value());
  return attributes;
}

void Encode(const NamespaceDescriptor& name_space, pb::Namespace& out) {
  out.set_name(name_space.name);
  Encode(name_space.configuration, *out.mutable_configuration());
}

NamespaceDescriptor Decode(const pb::Namespace& in) {
  return {in.name(), Decode(in.configuration())};
}

void Encode(const TableRecord& table, pb::Table& out) {
  out.set_id(table.id);
  out.set_name(table.descriptor.name);
  out.set_enabled(table.enabled);
  Encode(table.descriptor.ToAttributes(), *out.mutable_attributes());
  for (const FamilyDescriptor& family : table.descriptor.families) {
    const std::uint64_t id = table.family_ids.at(out.families_size());
    pb::Family& encoded = *out.add_families();
    encoded.set_id(id);
    encoded.set_name(family.name);
    Encode(family.ToAttributes(), *encoded.mutable_attributes());
    Encode(family.configuration, *encoded.mutable_configuration());
  }
}

TableRecord Decode(const pb::Table& in) {
  TableRecord table{.id = in.id(), .descriptor = {.name = in.name()}, .enabled = in.enabled()};
  for (const auto& entry : in.attributes()) table.descriptor.Set(entry.key(), entry.value());
  for (const pb::Family& encoded : in.families()) {
    FamilyDescriptor family{.name = encoded.name(),
                            .configuration = Decode(encoded.configuration())};
    for (const auto& entry : encoded.attributes()) family.Set(entry.key(), entry.value());
    table.descriptor.families.push_back(std::move(family));
    table.family_ids.push_back(encoded.id());
  }
  const std::vector<FamilyDescriptor>& families = table.descriptor.families;
  if (families.empty() || std::ranges::adjacent_find(families, std::greater_equal(),
                                                     &FamilyDescriptor::name) != families.end()) {
    ThrowMalformed();
  }
  return table;
}

void Encode(const FileRecord& record, pb::File& out) {
  const storage::FileInfo& file = record.info;
  out.set_number(file.number);
  out.set_size(file.identity.bytes);
  out.set_footer_hash(file.identity.footer_hash);
  out.set_cells(file.cells);
  out.set_has_row_bloom(file.bloom.type == BloomType::kRow);
  out.set_has_column_bloom(file.bloom.type == BloomType::kRowCol);
  out.set_bloom_prefix_bytes(file.bloom.prefix_bytes);
  out.set_only_puts(file.only_puts);
  for (const storage::EarlierSst& sst : file.earlier_ssts) {
    pb::EarlierSst& encoded = *out.add_earlier_ssts();
    encoded.set_last_entry(sst.last_entry);
    encoded.set_end(sst.identity.bytes);
    encoded.set_footer_hash(sst.identity.footer_hash);
  }
  out.set_first_row(file.first_row);
  out.set_last_row(file.last_row);
  out.set_min_timestamp(file.time_span.min);
  out.set_max_timestamp(file.time_span.max);
  out.set_earliest_put(file.earliest_put);
  out.set_min_sequence(file.min_sequence);
  out.set_max_sequence(file.max_sequence);
  out.set_created_at(file.created_at);
  out.set_is_major(file.is_major);
  out.set_markers(file.markers);
  if (file.first_expiry != kLatestTimestamp) out.set_first_expiry(file.first_expiry);
  if (file.last_expiry != kLatestTimestamp) out.set_last_expiry(file.last_expiry);
  out.set_share_start_row(record.share.start_row);
  out.set_share_end_row(record.share.end_row);
  out.set_share_bytes(record.share.bytes);
}

storage::BloomKind DecodeBloom(const pb::File& in) {
  if (in.has_row_bloom()) return {BloomType::kRow};
  if (in.has_column_bloom()) return {BloomType::kRowCol};
  if (in.bloom_prefix_bytes() == 0) return {BloomType::kNone};
  return {BloomType::kRowPrefixFixedLength, in.bloom_prefix_bytes()};
}

FileRecord Decode(const pb::File& in) {
  storage::FileInfo file;
  file.number = in.number();
  file.identity = {CheckedSize(in.size()), in.footer_hash()};
  file.cells = in.cells();
  file.bloom = DecodeBloom(in);
  file.only_puts = in.only_puts();
  for (const pb::EarlierSst& sst : in.earlier_ssts()) {
    file.earlier_ssts.push_back({sst.last_entry(), {CheckedSize(sst.end()), sst.footer_hash()}});
  }
  file.first_row = in.first_row();
  file.last_row = in.last_row();
  file.time_span = {in.min_timestamp(), in.max_timestamp()};
  file.earliest_put = in.earliest_put();
  if (std::min({file.time_span.min, file.time_span.max, file.earliest_put}) < 0) ThrowMalformed();
  file.min_sequence = in.min_sequence();
  file.max_sequence = in.max_sequence();
  file.created_at = ClampedTime(in.created_at());
  file.is_major = in.is_major();
  file.markers = in.markers();
  if (in.has_first_expiry()) file.first_expiry = in.first_expiry();
  if (in.has_last_expiry()) file.last_expiry = in.last_expiry();
  return {std::move(file),
          {in.share_start_row(), in.share_end_row(), CheckedSize(in.share_bytes())}};
}

void Encode(const RegionRecord& region, pb::Region& out) {
  out.set_id(region.id);
  out.set_table_id(region.table_id);
  out.set_start_key(region.start_key);
  out.set_end_key(region.end_key);
  for (const StoreRecord& store : region.stores) {
    pb::Store& encoded = *out.add_stores();
    encoded.set_flushed_sequence(store.flushed_sequence);
    for (const FileRecord& file : store.files) Encode(file, *encoded.add_files());
  }
}

RegionRecord Decode(const pb::Region& in) {
  RegionRecord region{in.id(), in.table_id(), in.start_key(), in.end_key()};
  for (const pb::Store& encoded : in.stores()) {
    StoreRecord& store = region.stores.emplace_back();
    store.flushed_sequence = CheckedCount(encoded.flushed_sequence());
    for (const pb::File& file : encoded.files()) store.files.push_back(Decode(file));
  }
  return region;
}

void Encode(const SnapshotRecord& snapshot, pb::Snapshot& out) {
  out.set_name(snapshot.description.name);
  out.set_skip_flush(snapshot.description.skip_flush);
  out.set_creation_time(snapshot.description.creation_time);
  out.set_ttl_seconds(snapshot.description.ttl_seconds);
  Encode(snapshot.description.attributes, *out.mutable_attributes());
  Encode(snapshot.table, *out.mutable_table());
  for (const RegionRecord& region : snapshot.regions) Encode(region, *out.add_regions());
}

SnapshotRecord Decode(const pb::Snapshot& in) {
  SnapshotRecord snapshot{{in.name(), in.table().name(), in.skip_flush(), in.creation_time(),
                           in.ttl_seconds(), Decode(in.attributes())},
                          Decode(in.table())};
  for (const pb::Region& region : in.regions()) snapshot.regions.push_back(Decode(region));
  return snapshot;
}

void Encode(const TableEvent& event, pb::TableEvent& out) {
  out.set_kind(static_cast<std::uint32_t>(event.kind));
  out.set_sequence(event.sequence);
  if (event.before) Encode(*event.before, *out.mutable_before());
  if (event.after) Encode(*event.after, *out.mutable_after());
  out.set_start_key(event.start_key);
  out.set_end_key(event.end_key);
}

TableEvent Decode(const pb::TableEvent& in) {
  using Kind = TableEvent::Kind;
  if (in.kind() > static_cast<std::uint32_t>(Kind::kRestore)) ThrowMalformed();
  TableEvent event{.kind = static_cast<Kind>(in.kind()),
                   .sequence = CheckedCount(in.sequence()),
                   .start_key = in.start_key(),
                   .end_key = in.end_key()};
  if (in.has_before()) event.before = Decode(in.before());
  if (in.has_after()) event.after = Decode(in.after());
  return event;
}

void Encode(const SubscriptionRecord& record, pb::Subscription& out) {
  out.set_name(record.name);
  out.set_table(record.table);
  if (record.oldest) {
    out.mutable_oldest()->set_timeline(record.oldest->timeline);
    out.mutable_oldest()->set_sequence(record.oldest->sequence);
    out.mutable_oldest()->set_time(record.oldest->time);
  }
  out.set_acknowledged(record.acknowledged);
  out.set_why_none(record.why_none);
  out.set_expiry_floor(record.expiry_floor);
  out.set_last_expiry_note(record.last_expiry_note);
  for (const TableEvent& event : record.events) Encode(event, *out.add_events());
  for (const Timeline& timeline : record.timelines) {
    pb::Timeline& encoded = *out.add_timelines();
    encoded.set_id(timeline.id);
    if (timeline.last_sequence) encoded.set_last_sequence(*timeline.last_sequence);
  }
}

SubscriptionRecord Decode(const pb::Subscription& in) {
  SubscriptionRecord record{.name = in.name(),
                            .table = in.table(),
                            .acknowledged = in.acknowledged(),
                            .why_none = in.why_none(),
                            .expiry_floor = in.expiry_floor(),
                            .last_expiry_note = CheckedCount(in.last_expiry_note())};
  if (const pb::Position& at = in.oldest(); in.has_oldest()) {
    record.oldest = {at.timeline(), CheckedCount(at.sequence()), at.time()};
  }
  for (const pb::TableEvent& event : in.events()) record.events.push_back(Decode(event));
  for (const pb::Timeline& timeline : in.timelines()) {
    record.timelines.push_back({timeline.id()});
    if (timeline.has_last_sequence())
      record.timelines.back().last_sequence = timeline.last_sequence();
  }
  return record;
}

}  // namespace

std::string EncodeEdit(const Edit& edit) {
  pb::Edit out;
  for (const auto& name_space : edit.namespaces) Encode(name_space, *out.add_namespaces());
  for (const TableRecord& table : edit.tables) Encode(table, *out.add_tables());
  for (const RegionRecord& region : edit.regions) Encode(region, *out.add_regions());
  for (const SnapshotRecord& snapshot : edit.snapshots) Encode(snapshot, *out.add_snapshots());
  for (const std::uint64_t log : edit.logs) out.add_logs(log);
  for (const std::string& name : edit.dropped_namespaces) out.add_dropped_namespaces(name);
  for (const std::uint64_t id : edit.dropped_tables) out.add_dropped_tables(id);
  for (const std::uint64_t id : edit.dropped_regions) out.add_dropped_regions(id);
  for (const std::uint64_t log : edit.dropped_logs) out.add_dropped_logs(log);
  for (const std::string& name : edit.dropped_snapshots) out.add_dropped_snapshots(name);
  for (const auto& record : edit.subscriptions) Encode(record, *out.add_subscriptions());
  for (const std::string& name : edit.dropped_subscriptions) out.add_dropped_subscriptions(name);
  for (const OldLog& log : edit.old_logs) {
    pb::OldLog& encoded = *out.add_old_logs();
    encoded.set_number(log.number);
    encoded.set_last_sequence(log.last_sequence);
    encoded.set_size(log.bytes);
  }
  for (const std::uint64_t log : edit.dropped_old_logs) out.add_dropped_old_logs(log);
  if (edit.switches_off) out.set_switches_off(*edit.switches_off);
  out.set_last_number(edit.high_water.number);
  out.set_last_region_id(edit.high_water.region_id);
  out.set_last_sequence(edit.high_water.sequence);
  out.set_last_timestamp(edit.high_water.timestamp);
  return out.SerializeAsString();
}

Edit DecodeEdit(std::string_view bytes) {
  pb::Edit in;
  if (!in.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) ThrowMalformed();
  Edit edit{.logs = {in.logs().begin(), in.logs().end()},
            .dropped_namespaces = {in.dropped_namespaces().begin(), in.dropped_namespaces().end()},
            .dropped_tables = {in.dropped_tables().begin(), in.dropped_tables().end()},
            .dropped_regions = {in.dropped_regions().begin(), in.dropped_regions().end()},
            .dropped_snapshots = {in.dropped_snapshots().begin(), in.dropped_snapshots().end()},
            .dropped_logs = {in.dropped_logs().begin(), in.dropped_logs().end()},
            .dropped_subscriptions = {in.dropped_subscriptions().begin(),
                                      in.dropped_subscriptions().end()},
            .dropped_old_logs = {in.dropped_old_logs().begin(), in.dropped_old_logs().end()},
            .high_water = {CheckedCount(in.last_number()), in.last_region_id(),
                           CheckedCount(in.last_sequence()), ClampedTime(in.last_timestamp())}};
  for (const auto& name_space : in.namespaces()) edit.namespaces.push_back(Decode(name_space));
  for (const pb::Table& table : in.tables()) edit.tables.push_back(Decode(table));
  for (const pb::Region& region : in.regions()) edit.regions.push_back(Decode(region));
  for (const auto& snapshot : in.snapshots()) edit.snapshots.push_back(Decode(snapshot));
  for (const auto& record : in.subscriptions()) edit.subscriptions.push_back(Decode(record));
  for (const pb::OldLog& log : in.old_logs()) {
    edit.old_logs.push_back({log.number(), log.last_sequence(), CheckedSize(log.size())});
  }
  if (in.has_switches_off()) edit.switches_off = in.switches_off();
  return edit;
}

}  // namespace hblite::manifest
