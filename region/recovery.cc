#include "region/recovery.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <map>
#include <set>
#include <utility>

#include "manifest/stored_numbers.h"
#include "region/flush.h"
#include "region/log_entry.h"
#include "wal/log_reader.h"

namespace hblite::region {
namespace {

std::set<std::string> NamesListedIn(const manifest::State& state) {
  std::set<std::string> names;
  for (const std::uint64_t log : state.logs) names.insert(io::LogName(log));
  for (const auto& [number, bytes] : state.files) names.insert(io::StoreFileName(number));
  return names;
}

// An earlier hblite stored some attributes unread. A bad one must not keep the store shut, so it
// has no effect until the table is altered.
TableSchema SchemaOf(const manifest::TableRecord& table, const Services& services) {
  try {
    return {table, services.settings};
  } catch (const Error& error) {
    services.options.warn(fmt::format("Table {} has an attribute that is ignored: {}",
                                      table.descriptor.name, error.what()));
  }
  manifest::TableRecord usable = table;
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
    Load(/*may_flush=*/true);
    FlushAll();
    const std::uint64_t segment = Commit();
    for (const std::string& name : NamesListedIn(state_)) leftovers_.erase(name);  // Used again.
    for (const manifest::OldLog& log : logs_) leftovers_.erase(io::LogName(log.number));
    for (const std::string& name : leftovers_) services_.folder.Discard(name);
    Finish(catalog);
    return {segment, std::move(snapshots_)};
  }

  Recovered RunWithNoRoom(Catalog& catalog, const Error& cause) {
    Load(/*may_flush=*/false);
    NewLog();
    services_.log->Fail(cause);
    RemoveLeftoverStoreFiles();
    Recovered recovered{0, std::move(snapshots_)};
    for (const auto& [id, region] : replayed_) {
      region->Publish(region->pending.sequence);
      recovered.unflushed.push_back(region);
    }
    services_.full_log_bytes = log_bytes_;
    services_.MeasureDisk();
    Finish(catalog);
    return recovered;
  }

 private:
  // Changes nothing that the manifest lists.
  void Load(bool may_flush) {
    const io::Folder& folder = services_.folder;
    for (std::string& name : folder.file_system().List(folder.path())) {
      if (io::IsNumberedName(name)) leftovers_.insert(std::move(name));
    }
    for (const std::string& name : NamesListedIn(state_)) {
      if (leftovers_.erase(name) > 0) continue;
      throw CutShort(fmt::format("it lists {}, which is missing", folder.PathOf(name)));
    }
    for (const auto& [number, log] : state_.old_logs) leftovers_.erase(io::LogName(number));
    OpenTables();
    for (const std::uint64_t log : state_.logs) Replay(log, may_flush);
    // A segment is sealed only once the manifest lists the next.
    if (!state_.logs.empty() && !unsealed_) throw CutShort("its last log is sealed");
  }

  [[nodiscard]] Error CutShort(std::string_view sign) const {
    return {
        ErrorCode::kCorruption,
        fmt::format("{} does not match its folder, or is cut short at offset {}: {}",
                    services_.folder.PathOf(io::kManifestName), services_.manifest.bytes(), sign)};
  }

  void OpenTables() {
    std::map<std::uint64_t, std::vector<const manifest::RegionRecord*>> by_table;
    for (const auto& [id, region] : state_.regions) by_table[region.table_id].push_back(&region);
    for (const auto& [id, table] : state_.tables) tables_[id] = OpenOne(table, by_table[id]);
    for (const auto& [name, snapshot] : state_.snapshots) {
      std::vector<const manifest::RegionRecord*> records;
      records.reserve(snapshot.regions.size());
      for (const manifest::RegionRecord& region : snapshot.regions) records.push_back(&region);
      snapshots_.push_back({snapshot.description, OpenOne(snapshot.table, records)});
    }
  }

  std::shared_ptr<OpenTable> OpenOne(const manifest::TableRecord& table,
                                     std::vector<const manifest::RegionRecord*>& records) {
    const auto schema = std::make_shared<const TableSchema>(SchemaOf(table, services_));
    if (records.empty()) ThrowMalformed();
    std::ranges::sort(records, {}, &manifest::RegionRecord::start_key);
    std::vector<std::shared_ptr<Region>> regions;
    regions.reserve(records.size());
    std::string_view edge;  // The regions must cover every key once.
    for (const manifest::RegionRecord* record : records) {
      if (record->start_key != edge || edge.empty() != regions.empty()) ThrowMalformed();
      edge = record->end_key;
      regions.push_back(OpenRegion(schema, *record));
    }
    if (!edge.empty()) ThrowMalformed();
    return std::make_shared<OpenTable>(schema, std::move(regions), table.enabled);
  }

  std::shared_ptr<Region> OpenRegion(const std::shared_ptr<const TableSchema>& schema,
                                     const manifest::RegionRecord& record) {
    if (record.stores.size() != schema->families.size()) ThrowMalformed();
    Stores stores;
    for (const manifest::StoreRecord& stored : record.stores) {
      storage::Store& store = stores.emplace_back();
      store.flushed_sequence = stored.flushed_sequence;
      for (const manifest::FileRecord& listed : stored.files) {
        std::shared_ptr<storage::StoreFile>& file = files_[listed.info.number];
        if (!file) file = std::make_shared<storage::StoreFile>(services_.files, listed.info);
        store.files.push_back({file, listed.share});
      }
    }
    RegionInfo info{record.id, schema->descriptor.name, record.start_key, record.end_key};
    return std::make_shared<Region>(schema, std::move(info), std::move(stores));
  }

  void Replay(std::uint64_t log, bool may_flush) {
    const std::string path = services_.folder.PathOf(io::LogName(log));
    const std::string bytes = services_.folder.file_system().ReadAll(path);
    // A segment is sealed and synced before the next takes a byte.
    if (unsealed_ && !bytes.empty()) throw Error(*unsealed_);
    wal::LogReader reader(path, bytes, {log, 0});
    event_.from.numbers.push_back(log);
    log_bytes_ += bytes.size();
    while (const std::optional<wal::Record> record = reader.Next()) {
      try {
        Replay(*record);
      } catch (const Error& error) {
        throw reader.Corruption(error.what());
      }
      if (may_flush && memstore_bytes_ >= services_.settings.memstore_bytes) FlushAll();
    }
    if (!bytes.empty()) logs_.push_back({log, last_record_, bytes.size()});
    if (!reader.sealed() && !unsealed_) {
      unsealed_ = reader.Corruption("the log is damaged or cut short, and a later one goes on");
    }
  }

  void Replay(const wal::Record& record) {
    LogEntryReader entry(record.payload);
    last_record_ = manifest::CheckedCount(record.sequence);
    last_sequence_ = std::max(last_sequence_, last_record_);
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
    if (id > state_.high_water.number) throw CutShort("the log names a table that it lacks");
  }

  void FlushAll() {
    for (const auto& [id, region] : replayed_) {
      Flush& flush = flushes_.emplace_back(services_, region, StoreSet());
      flush.WriteFiles(/*keep_all=*/!state_.subscriptions.empty());
      region->Publish(flush.sequence());
      region->ChangeStores([&](Stores& stores) { flush.ApplyTo(stores); });
    }
    memstore_bytes_ = 0;
  }

  void NewLog() {
    services_.log =
        std::make_unique<wal::WriteAheadLog>(last_sequence_, services_.settings.log_padding_bytes);
  }

  std::uint64_t Commit() {
    NewLog();
    manifest::Edit edit;
    std::vector<Stores> flushed;
    for (const auto& [id, region] : replayed_) {
      edit.regions.push_back(region->ToRecord(flushed.emplace_back(*region->stores())));
    }
    if (!state_.subscriptions.empty() && !logs_.empty()) {
      logs_.back() = CopyLog(logs_.back());
      edit.old_logs = logs_;
    }
    for (Flush& flush : flushes_) flush.Keep();
    wal::Segment segment = services_.ReplaceLogs(std::move(edit), flushed);
    const std::uint64_t number = segment.number;
    services_.log->Start(std::move(segment));
    return number;
  }

  // The change feed goes on reading it, so it must be whole and surely on the disk.
  manifest::OldLog CopyLog(const manifest::OldLog& log) {
    const io::Folder& folder = services_.folder;
    const std::string path = folder.PathOf(io::LogName(log.number));
    const std::string bytes = folder.file_system().ReadAll(path);
    wal::Position end{services_.NewNumber(), 0};
    Encoder copy;
    wal::LogReader reader(path, bytes, {log.number, 0});
    while (const std::optional<wal::Record> record = reader.Next()) {
      const auto payload = [&](Encoder& out) { out.Bytes(record->payload); };
      wal::EncodeRecord(record->sequence, end.offset, payload, end, copy);
    }
    wal::EncodeRecord(log.last_sequence, end.offset, nullptr, end, copy);
    const std::string name = io::LogName(end.file_number);
    try {
      const std::unique_ptr<WritableFile> file = folder.CreateDurably(name);
      file->Append(copy.view());
      folder.Sync(*file);
    } catch (const Error&) {
      folder.Discard(name);
      throw;
    }
    return {end.file_number, log.last_sequence, end.offset};
  }

  // What a crashed compaction left may be all that fills the disk. With no new manifest written,
  // only those files may go that the one on the disk cannot list.
  void RemoveLeftoverStoreFiles() {
    if (services_.manifest.in_doubt()) return;
    try {
      services_.folder.Sync();
    } catch (const Error&) {
      return;
    }
    for (const std::uint64_t number : services_.manifest.last_obsolete()) {
      leftovers_.erase(io::StoreFileName(number));
    }
    for (const std::string& name : leftovers_) {
      if (name.ends_with(".sst")) services_.folder.Discard(name);
    }
  }

  void Finish(Catalog& catalog) {
    if (!event_.from.numbers.empty()) services_.history.Add(event_);
    for (const auto& [id, table] : tables_) catalog.Replace(nullptr, table);
    services_.clock.Resume();
  }

  Services& services_;
  const manifest::State& state_;
  std::set<std::string> leftovers_;
  std::map<std::uint64_t, std::shared_ptr<OpenTable>> tables_;
  std::map<std::uint64_t, std::shared_ptr<storage::StoreFile>> files_;
  std::map<std::uint64_t, std::shared_ptr<Region>> replayed_;
  std::vector<TableSnapshot> snapshots_;
  std::deque<Flush> flushes_;  // They remove their files if recovery fails.
  std::uint64_t last_sequence_;
  std::uint64_t last_record_ = 0;
  std::vector<manifest::OldLog> logs_;  // Those replayed that have any bytes.
  std::uint64_t log_bytes_ = 0;
  std::size_t memstore_bytes_ = 0;
  std::optional<Error> unsealed_;
  Event event_{Event::Kind::kRecovery};
};

}  // namespace

Recovered Recover(Services& services, Catalog& catalog) {
  try {
    return Recovery(services).Run(catalog);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kNoSpace) throw;
    services.options.warn(std::string("The store opens read-only until the disk has room: ") +
                          error.what());
    return Recovery(services).RunWithNoRoom(catalog, error);
  }
}

}  // namespace hblite::region
