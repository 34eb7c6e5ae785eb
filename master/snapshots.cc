#include "master/snapshots.h"

#include <fmt/core.h>

#include <utility>

#include "hblite/bytes.h"

namespace hblite::master {
namespace {

std::int64_t ExpiredAt(const SnapshotDescription& snapshot) {
  const std::int64_t left = kLatestTimestamp - std::max<std::int64_t>(snapshot.creation_time, 0);
  if (snapshot.ttl_seconds <= 0 || snapshot.ttl_seconds >= left / 1000) return kLatestTimestamp;
  return snapshot.creation_time + snapshot.ttl_seconds * 1000 + 1;
}

std::shared_ptr<const OpenTable> FilesOf(const OpenTable& table) {
  std::vector<std::shared_ptr<Region>> regions;
  for (const auto& region : table.regions) {
    Stores stores = *region->stores();
    for (storage::Store& store : stores) {
      store.active.reset();
      store.frozen.clear();
    }
    regions.push_back(std::make_shared<Region>(table.schema, region->info(), std::move(stores)));
  }
  return std::make_shared<OpenTable>(table.schema, std::move(regions), /*enabled=*/false);
}

}  // namespace

Snapshots::Snapshots(region::RegionServer& server, CatalogEditor& editor, TableEditor& table_editor)
    : server_(server),
      services_(server.services),
      editor_(editor),
      table_editor_(table_editor),
      alarm_(services_, "deletion of expired snapshots", [this] {
        if (!server_.catalog.closed()) DeleteExpired();
      }) {
  Set(std::exchange(server.recovered.snapshots, {}));
}

void Snapshots::Set(const std::vector<region::TableSnapshot>& recorded) {
  const std::lock_guard lock(mutex_);
  snapshots_.clear();
  for (const region::TableSnapshot& snapshot : recorded) {
    snapshots_[snapshot.description.name] = snapshot;
    alarm_.RingBy(DeletedAt(snapshot.description));
  }
}

void Snapshots::Take(SnapshotDescription description) {
  const auto turn = editor_.TakeTurn();
  CheckSnapshotName(description.name);
  const TableName name = TableName::Parse(description.table);
  if (name.name_space == "hbase") {
    throw Error(ErrorCode::kIllegalArgument, "Snapshots of system tables are not allowed");
  }
  if (snapshots_.contains(description.name)) {
    throw Error(ErrorCode::kSnapshotExists, "Snapshot " + description.name + " already exists");
  }
  description.table = name.ToString();
  const std::shared_ptr<OpenTable> table = server_.catalog.Find(description.table);
  if (!table) {
    throw Error(ErrorCode::kSnapshotCreation,
                "Table " + description.table + " does not exist, so it can have no snapshot");
  }
  if (description.creation_time == 0) description.creation_time = services_.clock.Now();
  if (description.ttl_seconds == 0)
    description.ttl_seconds = services_.settings.snapshot_ttl_seconds;
  CheckUnexpired(description);

  const auto flush = [&] {
    if (description.skip_flush) return;
    for (const auto& region : table->regions) server_.flusher.FlushOnRequest(region);
  };
  flush();  // Most of the work, done before writers have to wait.
  const TableFreeze freeze(table, {});
  flush();

  // Compactions go on, but must not take a file out of the manifest before this lists it.
  const std::lock_guard hold(services_.manifest_mutex);
  region::TableSnapshot snapshot{description, FilesOf(*table)};
  editor_.Record({.snapshots = {snapshot.ToRecord()}});
  alarm_.RingBy(DeletedAt(description));
  const std::lock_guard lock(mutex_);
  snapshots_[description.name] = std::move(snapshot);
}

void Snapshots::Clone(std::string_view name, std::string_view table) {
  const auto turn = editor_.TakeTurn();
  const std::string clone = TableName::Parse(table).ToString();
  table_editor_.CheckCanCreate(clone);
  table_editor_.ReplaceByCopy(nullptr, *GetUnexpired(name).table, clone, /*enabled=*/true);
}

void Snapshots::Restore(std::string_view name) {
  const auto turn = editor_.TakeTurn();
  const region::TableSnapshot snapshot = GetUnexpired(name);
  const std::string& table = snapshot.description.table;
  const std::shared_ptr<OpenTable> old =
      server_.catalog.Find(table) ? table_editor_.GetDisabled(table) : nullptr;
  if (!old) table_editor_.CheckCanCreate(table);
  table_editor_.ReplaceByCopy(old, *snapshot.table, table, /*enabled=*/!old);
}

void Snapshots::Delete(std::string_view name) {
  const auto turn = editor_.TakeTurn();
  Drop(Get(name).description.name);
}

void Snapshots::DeleteExpired() {
  if (services_.settings.manual_maintenance || !services_.IsOn(Switch::kSnapshotCleanup)) return;
  const auto turn = editor_.TakeTurn();
  for (const region::TableSnapshot& snapshot : all()) {
    const std::int64_t deleted_at = DeletedAt(snapshot.description);
    if (deleted_at <= services_.clock.Now()) {
      Drop(snapshot.description.name);
    } else {
      alarm_.RingBy(deleted_at);
    }
  }
}

// The latest that HBase's periodic cleaner would.
std::int64_t Snapshots::DeletedAt(const SnapshotDescription& snapshot) const {
  const std::int64_t grace = services_.settings.snapshot_grace_ms;
  return std::min(ExpiredAt(snapshot), kLatestTimestamp - grace) + grace;
}

void Snapshots::Drop(const std::string& name) {
  editor_.Record({.dropped_snapshots = {name}});
  server_.compactor.RequestAllSoon();
  std::unique_lock lock(mutex_);
  const auto dropped = snapshots_.extract(name);  // Its files go after the lock does.
  lock.unlock();
}

std::vector<region::TableSnapshot> Snapshots::all() const {
  server_.catalog.ThrowIfClosed();
  const std::lock_guard lock(mutex_);
  std::vector<region::TableSnapshot> snapshots;
  snapshots.reserve(snapshots_.size());
  for (const auto& [name, snapshot] : snapshots_) snapshots.push_back(snapshot);
  return snapshots;
}

// These two need the turn.
region::TableSnapshot Snapshots::Get(std::string_view name) const {
  const auto found = snapshots_.find(name);
  if (found != snapshots_.end()) return found->second;
  throw Error(ErrorCode::kSnapshotDoesNotExist,
              "Snapshot " + Bytes::ToStringBinary(name) + " does not exist");
}

region::TableSnapshot Snapshots::GetUnexpired(std::string_view name) const {
  region::TableSnapshot snapshot = Get(name);
  CheckUnexpired(snapshot.description);
  return snapshot;
}

void Snapshots::CheckUnexpired(const SnapshotDescription& snapshot) const {
  if (ExpiredAt(snapshot) > services_.clock.Now()) return;
  throw Error(ErrorCode::kSnapshotTtlExpired,
              fmt::format("Snapshot {} has outlived its TTL of {} seconds", snapshot.name,
                          snapshot.ttl_seconds));
}

}  // namespace hblite::master
