#include <algorithm>

#include "model/coding.h"
#include "region/manifest.pb.h"
#include "region/manifest_records.h"
#include "region/stored_numbers.h"

namespace hblite::region {
namespace {

using AttributeList = google::protobuf::RepeatedPtrField<manifest::Attribute>;

void Encode(const Attributes& attributes, AttributeList& out) {
  for (const auto& [key, value] : attributes) {
    manifest::Attribute& attribute = *out.Add();
    attribute.set_key(key);
    attribute.set_value(value);
  }
}

Attributes Decode(const AttributeList& in) {
  Attributes attributes;
  for (const manifest::Attribute& entry : in) attributes.emplace(entry.key(), entry.value());
  return attributes;
}

void Encode(const NamespaceDescriptor& name_space, manifest::Namespace& out) {
  out.set_name(name_space.name);
  Encode(name_space.configuration, *out.mutable_configuration());
}

NamespaceDescriptor Decode(const manifest::Namespace& in) {
  return {in.name(), Decode(in.configuration())};
}

void Encode(const TableRecord& table, manifest::Table& out) {
  out.set_id(table.id);
  out.set_name(table.descriptor.name);
  out.set_enabled(table.enabled);
  Encode(table.descriptor.ToAttributes(), *out.mutable_attributes());
  for (const FamilyDescriptor& family : table.descriptor.families) {
    const std::uint64_t id = table.family_ids.at(out.families_size());
    manifest::Family& encoded = *out.add_families();
    encoded.set_id(id);
    encoded.set_name(family.name);
    Encode(family.ToAttributes(), *encoded.mutable_attributes());
    Encode(family.configuration, *encoded.mutable_configuration());
  }
}

TableRecord Decode(const manifest::Table& in) {
  TableRecord table{.id = in.id(), .descriptor = {.name = in.name()}, .enabled = in.enabled()};
  for (const auto& entry : in.attributes()) table.descriptor.Set(entry.key(), entry.value());
  for (const manifest::Family& encoded : in.families()) {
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

void Encode(const FileRecord& record, manifest::File& out) {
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
    manifest::EarlierSst& encoded = *out.add_earlier_ssts();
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

storage::BloomKind DecodeBloom(const manifest::File& in) {
  if (in.has_row_bloom()) return {BloomType::kRow};
  if (in.has_column_bloom()) return {BloomType::kRowCol};
  if (in.bloom_prefix_bytes() == 0) return {BloomType::kNone};
  return {BloomType::kRowPrefixFixedLength, in.bloom_prefix_bytes()};
}

FileRecord Decode(const manifest::File& in) {
  storage::FileInfo file;
  file.number = in.number();
  file.identity = {CheckedSize(in.size()), in.footer_hash()};
  file.cells = in.cells();
  file.bloom = DecodeBloom(in);
  file.only_puts = in.only_puts();
  for (const manifest::EarlierSst& sst : in.earlier_ssts()) {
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

void Encode(const RegionRecord& region, manifest::Region& out) {
  out.set_id(region.id);
  out.set_table_id(region.table_id);
  out.set_start_key(region.start_key);
  out.set_end_key(region.end_key);
  for (const StoreRecord& store : region.stores) {
    manifest::Store& encoded = *out.add_stores();
    encoded.set_flushed_sequence(store.flushed_sequence);
    for (const FileRecord& file : store.files) Encode(file, *encoded.add_files());
  }
}

RegionRecord Decode(const manifest::Region& in) {
  RegionRecord region{in.id(), in.table_id(), in.start_key(), in.end_key()};
  for (const manifest::Store& encoded : in.stores()) {
    StoreRecord& store = region.stores.emplace_back();
    store.flushed_sequence = CheckedCount(encoded.flushed_sequence());
    for (const manifest::File& file : encoded.files()) store.files.push_back(Decode(file));
  }
  return region;
}

void Encode(const SnapshotRecord& snapshot, manifest::Snapshot& out) {
  out.set_name(snapshot.description.name);
  out.set_skip_flush(snapshot.description.skip_flush);
  out.set_creation_time(snapshot.description.creation_time);
  out.set_ttl_seconds(snapshot.description.ttl_seconds);
  Encode(snapshot.description.attributes, *out.mutable_attributes());
  Encode(snapshot.table, *out.mutable_table());
  for (const RegionRecord& region : snapshot.regions) Encode(region, *out.add_regions());
}

SnapshotRecord Decode(const manifest::Snapshot& in) {
  SnapshotRecord snapshot{{in.name(), in.table().name(), in.skip_flush(), in.creation_time(),
                           in.ttl_seconds(), Decode(in.attributes())},
                          Decode(in.table())};
  for (const manifest::Region& region : in.regions()) snapshot.regions.push_back(Decode(region));
  return snapshot;
}

}  // namespace

std::string EncodeEdit(const ManifestEdit& edit) {
  manifest::Edit out;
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
  if (edit.switches_off) out.set_switches_off(*edit.switches_off);
  out.set_last_number(edit.high_water.number);
  out.set_last_region_id(edit.high_water.region_id);
  out.set_last_sequence(edit.high_water.sequence);
  out.set_last_timestamp(edit.high_water.timestamp);
  return out.SerializeAsString();
}

ManifestEdit DecodeEdit(std::string_view bytes) {
  manifest::Edit in;
  if (!in.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) ThrowMalformed();
  ManifestEdit edit{
      .logs = {in.logs().begin(), in.logs().end()},
      .dropped_namespaces = {in.dropped_namespaces().begin(), in.dropped_namespaces().end()},
      .dropped_tables = {in.dropped_tables().begin(), in.dropped_tables().end()},
      .dropped_regions = {in.dropped_regions().begin(), in.dropped_regions().end()},
      .dropped_snapshots = {in.dropped_snapshots().begin(), in.dropped_snapshots().end()},
      .dropped_logs = {in.dropped_logs().begin(), in.dropped_logs().end()},
      .high_water = {CheckedCount(in.last_number()), in.last_region_id(),
                     CheckedCount(in.last_sequence()), ClampedTime(in.last_timestamp())}};
  for (const auto& name_space : in.namespaces()) edit.namespaces.push_back(Decode(name_space));
  for (const manifest::Table& table : in.tables()) edit.tables.push_back(Decode(table));
  for (const manifest::Region& region : in.regions()) edit.regions.push_back(Decode(region));
  for (const auto& snapshot : in.snapshots()) edit.snapshots.push_back(Decode(snapshot));
  if (in.has_switches_off()) edit.switches_off = in.switches_off();
  return edit;
}

}  // namespace hblite::region
