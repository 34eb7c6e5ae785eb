#include "server/rpc/snapshot_service.h"

#include <algorithm>
#include <charconv>

#include "hblite/bytes.h"
#include "server/net/dispatcher.h"
#include "server/rpc/ddl_service.h"

namespace hblite::server::rpc {
namespace {

using Message = pb::SnapshotDescription;

// A client before 2.6 gives up if this passes before it has asked whether the snapshot is done.
constexpr std::int64_t kExpectedMs = 60'000;

// Of HBase's manifest, unless the client chooses. Here it is only kept.
constexpr int kLayoutVersion = 2;

// What the engine keeps for us, in SnapshotDescription::attributes.
constexpr const char* kDisabled = "disabled";
constexpr const char* kOwner = "owner";
constexpr const char* kVersion = "version";

SnapshotDescription Decode(const Message& message) {
  if (message.max_file_size() > 0) {
    throw Error(ErrorCode::kUnsupported, "A snapshot's MAX_FILESIZE is not supported");
  }
  SnapshotDescription snapshot{.name = message.name(),
                               .table = message.table(),
                               .skip_flush = message.type() != Message::FLUSH,
                               .creation_time = message.creation_time(),
                               .ttl_seconds = message.ttl()};
  if (message.type() == Message::DISABLED) snapshot.attributes[kDisabled];
  if (message.has_owner()) snapshot.attributes[kOwner] = message.owner();
  if (message.has_version()) snapshot.attributes[kVersion] = std::to_string(message.version());
  return snapshot;
}

Message Encode(const SnapshotDescription& snapshot) {
  const Attributes& kept = snapshot.attributes;
  Message message;
  message.set_name(snapshot.name);
  message.set_table(snapshot.table);
  message.set_creation_time(snapshot.creation_time);
  message.set_ttl(snapshot.ttl_seconds);
  message.set_type(snapshot.skip_flush ? Message::SKIPFLUSH : Message::FLUSH);
  if (kept.contains(kDisabled)) message.set_type(Message::DISABLED);
  if (const auto owner = kept.find(kOwner); owner != kept.end()) message.set_owner(owner->second);
  int version = kLayoutVersion;
  if (const auto text = kept.find(kVersion); text != kept.end()) {
    std::from_chars(text->second.data(), text->second.data() + text->second.size(), version);
  }
  message.set_version(version);
  return message;
}

}  // namespace

SnapshotService::SnapshotService(const Cluster& cluster, Procedures& procedures, Service& master)
    : admin_(cluster.admin), procedures_(procedures) {
  master.Add("Snapshot", this, &SnapshotService::Take);
  master.Add("IsSnapshotDone", this, &SnapshotService::IsDone);
  master.Add("GetCompletedSnapshots", this, &SnapshotService::List);
  master.Add("RestoreSnapshot", this, &SnapshotService::Restore);
  master.Add("IsRestoreSnapshotDone", this, &SnapshotService::IsRestored);
  master.Add("DeleteSnapshot", this, &SnapshotService::Delete);
  master.Add("SwitchSnapshotCleanup", this, &SnapshotService::SwitchCleanup);
  master.Add("IsSnapshotCleanupEnabled", this, &SnapshotService::IsCleanupEnabled);
}

std::optional<SnapshotDescription> SnapshotService::Find(std::string_view name) const {
  std::vector<SnapshotDescription> snapshots = admin_.ListSnapshots();
  const auto found = std::ranges::find(snapshots, name, &SnapshotDescription::name);
  if (found == snapshots.end()) return std::nullopt;
  return std::move(*found);
}

void SnapshotService::Take(const pb::SnapshotRequest& request, pb::SnapshotResponse& response) {
  SnapshotDescription snapshot = Decode(request.snapshot());
  const std::uint64_t id = procedures_.Run(NonceOf(request), [&] {
    UnlessDropped([&] {
      if (!admin_.IsTableEnabled(snapshot.table)) snapshot.attributes[kDisabled];
    });
    admin_.Snapshot(snapshot);
  });
  response.set_expected_timeout(kExpectedMs);
  response.set_proc_id(static_cast<std::int64_t>(id));
}

void SnapshotService::IsDone(const pb::IsSnapshotDoneRequest& request,
                             pb::IsProcedureDoneResponse& response) {
  const std::string& name = request.snapshot().name();
  if (!Find(name)) {
    throw wire::JavaException(wire::kUnknownSnapshot,
                              "Snapshot " + Bytes::ToStringBinary(name) + " does not exist");
  }
  response.set_done(true);
}

void SnapshotService::List(const pb::EmptyMsg& /*request*/,
                           pb::GetCompletedSnapshotsResponse& response) {
  for (const SnapshotDescription& snapshot : admin_.ListSnapshots()) {
    *response.add_snapshots() = Encode(snapshot);
  }
}

// A clone is asked for in the same way, with the name of the new table.
void SnapshotService::Restore(const pb::RestoreSnapshotRequest& request,
                              pb::RestoreSnapshotResponse& response) {
  const std::string table = TableName::Parse(request.snapshot().table()).ToString();
  response.set_proc_id(procedures_.Run(NonceOf(request), [&] {
    const std::optional<SnapshotDescription> snapshot = Find(request.snapshot().name());
    if (snapshot && snapshot->table == table && admin_.TableExists(table)) {
      admin_.RestoreSnapshot(snapshot->name);
    } else {
      Clone(request.snapshot().name(), table, request.customsft());
    }
  }));
}

void SnapshotService::Clone(const std::string& snapshot, const std::string& table,
                            const std::string& tracker) const {
  if (tracker.empty()) return admin_.CloneSnapshot(snapshot, table);
  Attributes unused;
  SetFileTracker(tracker, unused);  // Throws before there is a table.
  admin_.CloneSnapshot(snapshot, table);
  TableDescriptor clone = admin_.DescribeTable(table);
  SetFileTracker(tracker, clone.attributes);
  admin_.ModifyTable(clone);
}

// Only HBase 1 asks. It takes the id of the procedure for a timeout, which is ample.
void SnapshotService::IsRestored(const pb::EmptyMsg& /*request*/,
                                 pb::IsProcedureDoneResponse& response) {
  response.set_done(true);
}

void SnapshotService::Delete(const pb::DeleteSnapshotRequest& request, pb::EmptyMsg& /*response*/) {
  procedures_.Run({}, [&] { admin_.DeleteSnapshot(request.snapshot().name()); });
}

void SnapshotService::SwitchCleanup(const pb::SetSnapshotCleanupRequest& request,
                                    pb::SetSnapshotCleanupResponse& response) {
  net::WillWait();
  response.set_prev_snapshot_cleanup(admin_.SetSwitch(Switch::kSnapshotCleanup, request.enabled()));
}

void SnapshotService::IsCleanupEnabled(const pb::EmptyMsg& /*request*/,
                                       pb::EnabledResponse& response) {
  response.set_enabled(admin_.IsOn(Switch::kSnapshotCleanup));
}

}  // namespace hblite::server::rpc
