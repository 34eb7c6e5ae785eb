#include "master/checkpoint.h"

#include <algorithm>
#include <list>
#include <utility>

#include "region/writer.h"

namespace hblite::master {
namespace {

using Tables = std::vector<std::shared_ptr<OpenTable>>;

void CopyCells(storage::Cursor& cursor, CellList& list) {
  for (bool more = cursor.Seek(Cell::FirstOn({})); more;
       more = cursor.NextInRow() || cursor.NextRow()) {
    // Of a key that one write named twice, the cell that counts comes first.
    const Cell& cell = cursor.cell();
    const bool repeats = !list.cells().empty() && list.cells().back().sequence == cell.sequence &&
                         CompareKeys(list.cells().back(), cell) == 0;
    if (!repeats) list.Add(cell);
  }
}

// Turns the memstores that `region.files` still has into cells.
void CopyMemstores(const region::TableSchema& schema, std::uint64_t read_point,
                   Checkpoint::SavedRegion& region) {
  for (std::size_t i = 0; i < region.files.size(); ++i) {
    storage::Store& store = region.files[i];
    store.ForEachMemstore([&](const storage::Memstore& memstore) {
      CopyCells(*memstore.NewCursor(schema.descriptor.families[i].name, read_point),
                region.unflushed);
    });
    store.active.reset();
    store.frozen.clear();
  }
  std::ranges::stable_sort(region.unflushed.cells(), {}, &Cell::sequence);
}

// The table keeps its id, so that open scanners go on. That its stores count as flushed up to
// `sequence` keeps recovery from replaying older writes into it, and a client that reopens a scan
// from reading it as of an older point.
std::shared_ptr<OpenTable> Reopen(region::Services& services, const Checkpoint::SavedTable& table,
                                  std::uint64_t sequence) {
  std::vector<std::shared_ptr<Region>> regions;
  for (const Checkpoint::SavedRegion& saved : table.regions) {
    RegionInfo info = saved.info;
    info.id = services.NewRegionId();
    Stores stores = saved.files;
    for (storage::Store& store : stores) store.flushed_sequence = sequence;
    regions.push_back(std::make_shared<Region>(table.schema, std::move(info), std::move(stores)));
  }
  return std::make_shared<OpenTable>(table.schema, std::move(regions), table.enabled);
}

manifest::Edit EditToDropAll(Database& database, const Tables& tables) {
  manifest::Edit edit;
  for (const NamespaceDescriptor& name_space : database.namespaces.all()) {
    edit.dropped_namespaces.push_back(name_space.name);
  }
  for (const region::TableSnapshot& snapshot : database.snapshots.all()) {
    edit.dropped_snapshots.push_back(snapshot.description.name);
  }
  for (const auto& table : tables) {
    edit.dropped_tables.push_back(table->schema->id);
    for (const auto& region : table->regions) edit.dropped_regions.push_back(region->info().id);
  }
  return edit;
}

// One manifest edit takes the old tables out and puts the new ones in, with their files.
void RecordSwap(Database& database, const Tables& old, const Tables& next,
                const Checkpoint& checkpoint) {
  manifest::Edit edit = EditToDropAll(database, old);
  edit.namespaces = checkpoint.namespaces;
  edit.switches_off = checkpoint.switches_off & ~region::Services::BitOf(Switch::kCompaction);
  for (const region::TableSnapshot& snapshot : checkpoint.snapshots) {
    edit.snapshots.push_back(snapshot.ToRecord());
  }
  for (const auto& table : next) {
    edit.tables.push_back(table->schema->ToRecord(table->enabled));
    for (const auto& region : table->regions) {
      edit.regions.push_back(region->ToRecord(*region->stores()));
    }
  }

  std::list<std::lock_guard<std::mutex>> no_flushes;  // One would list its region again.
  for (const auto& table : old) {
    for (const auto& region : table->regions) no_flushes.emplace_back(region->flush_mutex);
  }
  database.subscriptions.DropAll(edit, [&] { database.editor.Record(edit); });
  for (const auto& table : old) {
    for (const auto& region : table->regions) database.flusher.Abandon(*region);
  }

  for (const manifest::SnapshotRecord& snapshot : edit.snapshots) {
    edit.regions.insert(edit.regions.end(), snapshot.regions.begin(), snapshot.regions.end());
  }
  for (const manifest::RegionRecord& region : edit.regions) {
    for (const manifest::StoreRecord& store : region.stores) {
      for (const manifest::FileRecord& file : store.files)
        database.services.files.MarkLive(file.info.number);
    }
  }
}

// Takes the cells of the first write off `cells`.
void TakeEdit(const region::TableSchema& schema, std::span<const Cell>& cells, region::Edit& edit) {
  edit.cells.clear();
  edit.slices.clear();
  for (const std::uint64_t write = cells.front().sequence;
       !cells.empty() && cells.front().sequence == write; cells = cells.subspan(1)) {
    const Cell& cell = cells.front();
    if (edit.cells.empty() || cell.row != edit.cells.back().row ||
        cell.family != edit.cells.back().family) {
      edit.slices.push_back({.store = schema.IndexOf(cell.family), .first = edit.cells.size()});
    }
    ++edit.slices.back().count;
    edit.cells.push_back(cell);
  }
}

// Each write is made again, in its turn: among equal keys, and under NEW_VERSION_BEHAVIOR, the
// order of writes decides.
void Refill(Database& database, const std::shared_ptr<Region>& region,
            std::span<const Cell> cells) {
  const std::lock_guard lock(region->write_mutex);
  region::Edit edit;
  while (!cells.empty()) {
    TakeEdit(region->schema(), cells, edit);
    region::CommitEdit(database, region, edit, Durability::kFsyncWal, /*last_assigned=*/-1);
    database.services.log->BoundBuffer();
  }
  region->Publish(region->pending.sequence);
}

}  // namespace

Checkpoint SaveCheckpoint(Database& database) {
  Checkpoint checkpoint;
  std::uint64_t read_point = 0;
  {
    const auto turn = database.editor.TakeTurn();
    const Tables tables = database.catalog.tables();
    std::list<TableFreeze> no_writes;
    for (const auto& table : tables)
      no_writes.emplace_back(table, std::span(table->regions).first(0));
    for (const auto& table : tables) {
      Checkpoint::SavedTable saved{table->schema, table->enabled};
      for (const auto& region : table->regions) {
        saved.regions.push_back({region->info(), *region->stores()});
      }
      checkpoint.tables.push_back(std::move(saved));
    }
    checkpoint.namespaces = database.namespaces.all();
    checkpoint.snapshots = database.snapshots.all();
    checkpoint.switches_off = database.services.switches_off;
    checkpoint.clock = database.services.clock.state();
    checkpoint.last_assigned = database.services.clock.last_assigned();
    read_point = database.services.log->last_sequence();
  }
  for (Checkpoint::SavedTable& table : checkpoint.tables) {
    for (auto& region : table.regions) CopyMemstores(*table.schema, read_point, region);
  }
  return checkpoint;
}

void RestoreCheckpoint(Database& database, const Checkpoint& checkpoint) {
  region::Services& services = database.services;
  const auto turn = database.editor.TakeTurn();
  const Tables old = database.catalog.tables();
  std::list<TableFreeze> no_writes;
  for (const auto& table : old) no_writes.emplace_back(table, table->regions);

  // Before the tables, or a later time could expire their files.
  services.clock.ForgetAssignedFrom(0);
  services.clock.NoteAssigned(checkpoint.last_assigned);
  services.clock.Change([&](ClockState& clock) { clock = checkpoint.clock; });

  const std::uint64_t sequence = services.log->Append(nullptr);
  Tables next;
  next.reserve(checkpoint.tables.size());
  for (const auto& table : checkpoint.tables) next.push_back(Reopen(services, table, sequence));
  RecordSwap(database, old, next, checkpoint);
  services.switches_off = checkpoint.switches_off;
  database.namespaces.Set(checkpoint.namespaces);
  database.snapshots.Set(checkpoint.snapshots);

  try {
    for (std::size_t i = 0; i < next.size(); ++i) {
      for (std::size_t j = 0; j < next[i]->regions.size(); ++j) {
        Refill(database, next[i]->regions[j], checkpoint.tables[i].regions[j].unflushed.cells());
      }
    }
    services.log->Sync(services.log->last_sequence());
  } catch (const Error& error) {
    // The catalog now differs from the manifest, which no amount of room would mend.
    services.log->Fail(Error(ErrorCode::kIo, error.what()));
    throw;
  }
  database.editor.OutwaitTies();

  // A table that is in both never goes missing.
  for (const auto& table : next) {
    database.catalog.Replace(database.catalog.Find(table->schema->descriptor.name), table);
  }
  for (const auto& table : old) {
    if (!table->superseded()) database.catalog.Replace(table, nullptr);
  }
}

}  // namespace hblite::master
