// feed/subscriptions.h: who follows which table, and from where.
//
// A position is a sequence number of the log and a time. What follows one is made of three things:
//
//   writes             in the log, whose flushed segments stay as old logs (retention.h)
//   changes of schema  in the subscription's record, added by the edit that makes them
//   expiries           found in the stores, or noted in the log by a rewrite (expiries.h)
//
// The records live in the manifest, and are read and changed under its lock.
//
// A rewrite shares the gate from its first note until it is installed, and a position is taken with
// the gate held alone. So no position includes a note without what that tells of, and the files of
// a position hold no later write. Locks: the catalog's turn, the gate, the manifest's, `mutex_`.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <shared_mutex>
#include <string>
#include <string_view>
#include <vector>

#include "feed/expiries.h"
#include "feed/moment.h"
#include "region/region_server.h"

namespace hblite::feed {

// Thread-safe. hblite/feed.h documents the calls of the same name.
class Subscriptions final : public region::Follower {
 public:
  explicit Subscriptions(region::RegionServer& server);

  // These four need the catalog's turn.
  void Subscribe(std::string_view name, std::string_view table);
  void Unsubscribe(std::string_view name);
  Moment Snapshot(std::string_view name);
  Moment Read(std::string_view name, const FeedPosition& from);

  [[nodiscard]] std::vector<SubscriptionInfo> List() const;
  void Acknowledge(std::string_view name, const FeedPosition& position);

  // For a reader that finds a segment gone: throws, unless it held nothing for that reader.
  void CheckNotNeeded(std::string_view name, const FeedPosition& from, std::uint64_t log) const;

  // Adds it to the records of the table's subscriptions in `edit`, under the manifest's lock.
  void AddEvent(manifest::TableEvent event, manifest::Edit& edit);

  // Adds the end of all subscriptions to `edit`, and has that recorded.
  void DropAll(manifest::Edit& edit, const std::function<void()>& record);

  [[nodiscard]] bool Follows(std::string_view table) const override;
  std::shared_lock<std::shared_mutex> BeforeInstall(
      const region::Region& region, const std::function<void(region::Stores&)>& change) override;
  void DropOldLogs() override;
  void BeforeLogIsLost(manifest::Edit& edit) override;

  [[nodiscard]] ExpirySweep& sweep() { return sweep_; }

 private:
  using Record = manifest::SubscriptionRecord;

  // What is known of a subscription without the manifest's lock.
  struct Live {
    std::string table;
    std::map<std::uint64_t, wal::Position> resume_at{};  // In the log, for its latest sequences.
  };

  Moment Capture(std::string_view table, std::uint64_t& last_write);
  void NoteResumption(std::string_view name, std::uint64_t sequence, wal::Position at);
  void WriteNotes(const region::Region& region, Encoder& notes);

  // These need the manifest's lock.
  [[nodiscard]] const manifest::State& state() const { return services_.manifest.state(); }
  [[nodiscard]] const Record& Get(std::string_view name) const;
  [[nodiscard]] std::vector<Record> ActiveOn(std::string_view table) const;
  void CheckKept(const Record& record, const FeedPosition& from) const;
  [[nodiscard]] std::vector<LogSpan> LogsAfter(std::string_view name, std::uint64_t sequence);
  void RecordLapses(const manifest::Edit& edit);
  bool EndLastTimeline(Record& record) const;

  region::RegionServer& server_;
  region::Services& services_;
  const std::uint64_t timeline_;
  const std::uint64_t opened_at_;  // A sequence.
  ExpirySweep sweep_;
  std::shared_mutex gate_;
  mutable std::mutex mutex_;
  std::map<std::string, Live, std::less<>> live_;
};

}  // namespace hblite::feed
