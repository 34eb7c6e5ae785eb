// server/rpc/snapshot_service.h: the calls of MasterService on snapshots.
#pragma once

#include <optional>
#include <string_view>

#include "server/rpc/procedures.h"

namespace hblite::server::rpc {

// Thread-safe.
class SnapshotService {
 public:
  SnapshotService(const Cluster& cluster, Procedures& procedures, Service& master);

 private:
  void Take(const pb::SnapshotRequest& request, pb::SnapshotResponse& response);
  void IsDone(const pb::IsSnapshotDoneRequest& request, pb::IsProcedureDoneResponse& response);
  void List(const pb::EmptyMsg& request, pb::GetCompletedSnapshotsResponse& response);
  void Restore(const pb::RestoreSnapshotRequest& request, pb::RestoreSnapshotResponse& response);
  void IsRestored(const pb::EmptyMsg& request, pb::IsProcedureDoneResponse& response);
  void Delete(const pb::DeleteSnapshotRequest& request, pb::EmptyMsg& response);
  void SwitchCleanup(const pb::SetSnapshotCleanupRequest& request,
                     pb::SetSnapshotCleanupResponse& response);
  void IsCleanupEnabled(const pb::EmptyMsg& request, pb::EnabledResponse& response);

  [[nodiscard]] std::optional<SnapshotDescription> Find(std::string_view name) const;
  void Clone(const std::string& snapshot, const std::string& table,
             const std::string& tracker) const;

  const Admin& admin_;
  Procedures& procedures_;
};

}  // namespace hblite::server::rpc
