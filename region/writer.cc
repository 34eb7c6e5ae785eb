#include "region/writer.h"

#include <algorithm>
#include <mutex>

#include "region/edit_builder.h"

namespace hblite::region {

std::size_t BytesOf(const Mutation& mutation) {
  std::size_t bytes = sizeof(Cell) + mutation.row().size();
  for (const Cell& cell : mutation.cells()) bytes += cell.serialized_bytes();
  return bytes;
}

Writer::~Writer() {
  try {
    if (!waiting_.empty()) Finish();
  } catch (const std::exception&) {
    return;  // The log has failed, and keeps the cause for the next caller.
  }
}

bool Writer::Apply(std::size_t region_index, std::span<const Mutation* const> mutations,
                   const Checks& checks, Row& results, const WriteObserver* observer) {
  const std::shared_ptr<Region>& region = table().regions[region_index];
  io::WriteClock& clock = server_.services.clock;
  Durability durability = Durability::kSkipWal;
  bool skips_log = false;
  std::size_t cells = 0;
  std::size_t bytes = 0;
  for (const Mutation* mutation : mutations) {
    const Durability asked = region->schema().Resolve(mutation->durability);
    durability = std::max(durability, asked);
    skips_log |= asked == Durability::kSkipWal;
    cells += mutation->cells().size();
    bytes += BytesOf(*mutation);
  }
  server_.flusher.MakeRoom(bytes);

  for (bool has_waited = false;; has_waited = true) {
    std::unique_lock lock(region->write_mutex);
    TieGuard::Call stamps(region->tie_guard, clock.Now(), clock.IsFrozen(), has_waited);
    EditBuilder builder(*region, stamps, cells);
    const bool holds = builder.Passes(checks);
    if (holds) {
      results.list().Clear();
      // As in HBase, a bad mutation behind a condition shows only once that holds.
      if (!checks.conditions.empty()) {
        for (const Mutation* mutation : mutations) CheckMutation(region->schema(), *mutation);
      }
      for (const Mutation* mutation : mutations) builder.Add(*mutation, results);
      if (stamps.not_before() > stamps.now()) {
        lock.unlock();
        clock.WaitUntil(stamps.not_before());
        continue;
      }
      if (skips_log && server_.services.follower->Follows(region->info().table)) {
        durability = std::max(durability, Durability::kAsyncWal);
        for (Edit::Slice& slice : builder.edit().slices) slice.logged = true;
      }
      CommitEdit(server_, region, builder.edit(), durability, stamps.last_assigned());
      stamps.Commit();
      if (observer != nullptr) observer->Written(*region, mutations, builder.edit(), stamps.now());
    }
    // Even a failed condition waits, since it may have read a write that is not yet durable.
    waiting_.push_back({region.get(), region->pending});
    if (!holds) results.list().Clear();
    return holds;
  }
}

Snapshot Writer::TakeSnapshot(std::size_t region_index, bool uncommitted) {
  Region& region = *table().regions[region_index];
  if (waiting_.empty()) return region.TakeSnapshot(uncommitted);
  const std::lock_guard lock(region.write_mutex);
  waiting_.push_back({&region, region.pending});
  return region.TakeSnapshot(/*uncommitted=*/true);
}

void CommitEdit(RegionServer& server, const std::shared_ptr<Region>& region, const Edit& edit,
                Durability durability, std::int64_t last_assigned) {
  wal::WriteAheadLog& log = *server.services.log;
  server.services.clock.NoteAssigned(last_assigned);
  server.flusher.BeforeWrite(region);
  const auto encode = [&](Encoder& out) {
    EncodeLogEntry(region->schema(), edit, last_assigned, out);
  };
  // Finding a row in a memstore waits for memory, so the wait starts early.
  constexpr std::size_t kRowsAhead = 8;
  const auto expect = [&](const Edit::Slice& slice) {
    region->Expect(slice.store, edit.cells[slice.first].row);
  };
  if (!edit.slices.empty()) expect(edit.slices.front());
  const bool logged = durability != Durability::kSkipWal;
  const std::uint64_t sequence =
      log.Append(logged ? wal::PayloadWriter(std::cref(encode)) : nullptr);

  std::size_t added_bytes = 0;
  try {
    for (std::size_t i = 0; i < edit.slices.size(); ++i) {
      if (i + kRowsAhead < edit.slices.size()) expect(edit.slices[i + kRowsAhead]);
      const Edit::Slice& slice = edit.slices[i];
      added_bytes +=
          region->Insert(slice.store, edit.CellsOf(slice), sequence, server.services.pages);
      region->has_unlogged_edits |= !slice.logged;
    }
  } catch (const std::bad_alloc&) {
    // Any later write here would move the read point over half a row.
    log.Fail(Error(ErrorCode::kIo, "the process ran out of memory during a write"));
    throw;
  }
  region->FinishInserts(sequence);
  if (durability == Durability::kSyncWal) region->pending.write_through = sequence;
  if (durability == Durability::kFsyncWal) region->pending.sync_through = sequence;

  if (logged && durability != Durability::kFsyncWal) server.log_keeper.SyncSoon();
  server.flusher.AfterWrite(*region, added_bytes);
}

// A read point covers all earlier writes of its region, so each waits for what those asked too.
void Writer::Finish() {
  wal::WriteAheadLog& log = *server_.services.log;
  Pending all;
  for (const Waiting& waiting : waiting_) {
    all.write_through = std::max(all.write_through, waiting.pending.write_through);
    all.sync_through = std::max(all.sync_through, waiting.pending.sync_through);
  }
  log.Sync(all.sync_through);
  log.Write(all.write_through);
  for (const Waiting& waiting : waiting_) waiting.region->Publish(waiting.pending.sequence);
  waiting_.clear();
}

}  // namespace hblite::region
