#include "region/recovery.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <map>
#include <set>
#include <utility>

#include "region/flush.h"
#include "region/log_entry.h"
#include "wal/log_reader.h"

namespace hblite::region {
namespace {

std::set<std::string> NamesListedIn(const ManifestState& state) {
  std::set<std::string> names;
  for (const std::uint64_t log : state.logs) names.insert(io::LogName(log));
  for (const auto& [number, bytes] : state.files) names.insert(io::StoreFileName(number));
  return names;
}

// An earlier hblite stored some attributes unread. A bad one must not keep the store shut, so it
// has no effect until the table is altered.
TableSchema SchemaOf(const TableRecord& table, const Services& services) {
  try {
    return {table, services.settings};
  } catch (const Error& error) {
    services.options.warn(fmt::format("Table {} has an attribute that is ignored: {}",
                                      table.descriptor.name, error.what()));
  }
  TableRecord usable = table;
  std::vector<Attributes*> sets = {&usable.descriptor.attributes};
  for (FamilyDescriptor& family : usable.descriptor.families) {
    sets.insert(sets.end(), {&family.attributes, &family.configuration});
  }
  std::vector<Attributes> given;
  given.reserve(sets.size());
  for (Attributes* set : sets) given.push_back(std::exchange(*set, {}));
  for (std::size_t i = 0; i < sets.size(); ++i) {
    for (const auto& attribute : given[i]) {
      sets[i]->insert(attribute);
      try {
        const TableSchema trial(usable, services.settings);
      } catch (const Error&) {
        sets[i]->erase(attribute.first);
      }
    }
  }
  TableSchema schema(usable, services.settings);
  schema.descriptor = table.descriptor;
  return schema;
}

class Recovery {
 public:
  explicit Recovery(Services& services)
      : services_(services),
        state_(services.manifest.state()),
        last_sequence_(state_.high_water.sequence) {}

  Recovered Run(Catalog& catalog) {
    const io::Folder& folder = services_.folder;
    const std::vector<std::string> found = folder.file_system().List(folder.path());
    for (const std::string& name : NamesListedIn(state_)) {
      if (std::ranges::binary_search(found, name)) continue;
      throw Error(ErrorCode::kCorruption,
                  folder.PathOf(name) + " is missing, though the manifest lists it");
    }
    OpenTables();
    for (const std::uint64_t log : state_.logs) Replay(log);
    FlushAll();
    const std::uint64_t segment = Commit();
    if (!event_.from.numbers.empty()) services_.history.Add(event_);

    const std::set<std::string> listed = NamesListedIn(state_);
    for (const std::string& name : found) {
      if (io::IsNumberedName(name) && !listed.contains(name)) folder.Discard(name);
    }
    for (const auto& [id, table] : tables_) catalog.Replace(nullptr, table);
    services_.clock.Resume();
    return {segment, std::move(snapshots_)};
  }

 private:
  void OpenTables() {
    std::map<std::uint64_t, std::vector<const RegionRecord*>> by_table;
    for (const auto& [id, region] : state_.regions) by_table[region.table_id].push_back(&region);
    for (const auto& [id, table] : state_.tables) tables_[id] = OpenOne(table, by_table[id]);
    for (const auto& [name, snapshot] : state_.snapshots) {
      std::vector<const RegionRecord*> records;
      for (const RegionRecord& region : snapshot.regions) records.push_back(&region);
      snapshots_.push_back({snapshot.description, OpenOne(snapshot.table, records)});
    }
  }

  std::shared_ptr<OpenTable> OpenOne(const TableRecord& table,
                                     std::vector<const RegionRecord*>& records) {
    const auto schema = std::make_shared<const TableSchema>(SchemaOf(table, services_));
    if (records.empty()) ThrowMalformed();
    std::ranges::sort(records, {}, &RegionRecord::start_key);
    std::vector<std::shared_ptr<Region>> regions;
    regions.reserve(records.size());
    for (const RegionRecord* record : records) regions.push_back(OpenRegion(schema, *record));
    return std::make_shared<OpenTable>(schema, std::move(regions), table.enabled);
  }

  std::shared_ptr<Region> OpenRegion(const std::shared_ptr<const TableSchema>& schema,
                                     const RegionRecord& record) {
    if (record.stores.size() != schema->families.size()) ThrowMalformed();
    Stores stores;
    for (const StoreRecord& stored : record.stores) {
      storage::Store& store = stores.emplace_back();
      store.flushed_sequence = stored.flushed_sequence;
      for (const FileRecord& listed : stored.files) {
        std::shared_ptr<storage::StoreFile>& file = files_[listed.info.number];
        if (!file) file = std::make_shared<storage::StoreFile>(services_.files, listed.info);
        store.files.push_back({file, listed.share});
      }
    }
    RegionInfo info{record.id, schema->descriptor.name, record.start_key, record.end_key};
    return std::make_shared<Region>(schema, std::move(info), std::move(stores));
  }

  void Replay(std::uint64_t log) {
    const std::string path = services_.folder.PathOf(io::LogName(log));
    const std::string bytes = services_.folder.file_system().ReadAll(path);
    wal::LogReader reader(path, bytes, {log, 0});
    event_.from.numbers.push_back(log);
    while (const std::optional<wal::Record> record = reader.Next()) {
      // A segment is sealed and synced before the next takes a record.
      if (unsealed_) throw Error(*unsealed_);
      Replay(*record);
      if (memstore_bytes_ >= services_.settings.memstore_bytes) FlushAll();
    }
    if (!reader.sealed() && !unsealed_) {
      unsealed_ = reader.Corruption("the log is damaged or cut short, and a later one goes on");
    }
  }

  void Replay(const wal::Record& record) {
    LogEntryReader entry(record.payload);
    last_sequence_ = std::max(last_sequence_, record.sequence);
    services_.clock.NoteAssigned(entry.last_assigned());
    const auto table = tables_.find(entry.table_id());
    if (table == tables_.end()) return CheckWasDropped(entry.table_id());

    const std::vector<FamilySchema>& families = table->second->schema->families;
    while (entry.NextSlice()) {
      const std::size_t store =
          std::ranges::find(families, entry.family_id(), &FamilySchema::id) - families.begin();
      if (store == families.size()) {
        CheckWasDropped(entry.family_id());
        continue;
      }
      const auto& region = table->second->regions[table->second->IndexOf(entry.cells()[0].row)];
      const std::uint64_t id = region->info().id;
      event_.from.cells += entry.cells().size();
      if (record.sequence <= state_.regions.at(id).stores[store].flushed_sequence) continue;
      event_.to.cells += entry.cells().size();
      memstore_bytes_ += region->Insert(store, entry.cells(), record.sequence, services_.pages);
      region->FinishInserts(std::max(record.sequence, region->pending.sequence));
      replayed_.try_emplace(id, region);
    }
  }

  // An id that was never given out means that the manifest has lost its end.
  void CheckWasDropped(std::uint64_t id) const {
    if (id <= state_.high_water.number) return;
    throw Error(ErrorCode::kCorruption, services_.folder.PathOf(io::kManifestName) +
                                            " is cut short: the log names a table that it lacks");
  }

  void FlushAll() {
    for (const auto& [id, region] : replayed_) {
      Flush& flush = flushes_.emplace_back(services_, *region, StoreSet());
      flush.WriteFiles();
      region->Publish(flush.sequence());
      region->ChangeStores([&](Stores& stores) { flush.ApplyTo(stores); });
    }
    memstore_bytes_ = 0;
  }

  std::uint64_t Commit() {
    const std::uint64_t segment = services_.NewNumber();
    services_.log = std::make_unique<wal::WriteAheadLog>(
        segment, services_.folder.CreateDurably(io::LogName(segment)), last_sequence_,
        services_.settings.log_padding_bytes);
    ManifestEdit edit{.logs = {segment}, .dropped_logs = {state_.logs.begin(), state_.logs.end()}};
    for (const auto& [id, region] : replayed_) {
      edit.regions.push_back(region->ToRecord(*region->stores()));
    }
    for (Flush& flush : flushes_) flush.Keep();
    services_.Record(std::move(edit));
    return segment;
  }

  Services& services_;
  const ManifestState& state_;
  std::map<std::uint64_t, std::shared_ptr<OpenTable>> tables_;
  std::map<std::uint64_t, std::shared_ptr<storage::StoreFile>> files_;
  std::map<std::uint64_t, std::shared_ptr<Region>> replayed_;
  std::vector<TableSnapshot> snapshots_;
  std::deque<Flush> flushes_;  // They remove their files if recovery fails.
  std::uint64_t last_sequence_;
  std::size_t memstore_bytes_ = 0;
  std::optional<Error> unsealed_;
  Event event_{Event::Kind::kRecovery};
};

}  // namespace

Recovered Recover(Services& services, Catalog& catalog) { return Recovery(services).Run(catalog); }

}  // namespace hblite::region
