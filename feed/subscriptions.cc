#include "feed/subscriptions.h"

#include <fmt/core.h>

#include <algorithm>
#include <random>
#include <utility>

#include "feed/retention.h"
#include "hblite/bytes.h"
#include "region/log_entry.h"

namespace hblite::feed {
namespace {

constexpr std::size_t kMaxNameBytes = 255;
constexpr std::size_t kMaxSubscriptions = 1000;
constexpr std::size_t kMaxEvents = 256;
constexpr std::size_t kMaxTimelines = 1000;

std::string Printable(std::string_view name) {
  return Bytes::ToStringBinary(name.substr(0, kMaxNameBytes));
}

Error SnapshotNeeded(std::string_view name, std::string_view why) {
  return {ErrorCode::kSnapshotNeeded,
          fmt::format("Subscription {} needs a new snapshot: {}", Printable(name), why)};
}

std::uint64_t RandomId() {
  std::random_device device;
  return std::uint64_t{device()} << 32 | device();
}

}  // namespace

Subscriptions::Subscriptions(region::RegionServer& server)
    : server_(server),
      services_(server.services),
      timeline_(RandomId()),
      opened_at_(services_.log->last_sequence()) {
  services_.follower = this;
  const std::lock_guard hold(services_.manifest_mutex);
  manifest::Edit edit;
  for (auto [name, record] : state().subscriptions) {
    live_[name].table = record.table;
    if (EndLastTimeline(record)) edit.subscriptions.push_back(std::move(record));
  }
  try {
    if (!edit.subscriptions.empty()) services_.Record(std::move(edit));
    DropOldLogs();
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kNoSpace) throw;  // The store opens, and a read makes up for it.
  }
}

// Where this history parts from any other that a copy of the folder has had since.
bool Subscriptions::EndLastTimeline(Record& record) const {
  if (record.timelines.empty()) return false;
  manifest::Timeline& last = record.timelines.back();
  if (last.id == timeline_ || last.last_sequence) return false;
  last.last_sequence = opened_at_;
  return true;
}

void Subscriptions::Subscribe(std::string_view name, std::string_view table) {
  if (name.empty() || name.size() > kMaxNameBytes) {
    throw Error(ErrorCode::kIllegalArgument,
                fmt::format("A subscription's name must have 1 to {} bytes", kMaxNameBytes));
  }
  const std::lock_guard hold(services_.manifest_mutex);
  if (const auto known = state().subscriptions.find(name); known != state().subscriptions.end()) {
    if (known->second.table == table) return;
    throw Error(ErrorCode::kIllegalArgument, fmt::format("Subscription {} already follows table {}",
                                                         Printable(name), known->second.table));
  }
  if (state().subscriptions.size() >= kMaxSubscriptions) {
    throw Error(ErrorCode::kIllegalArgument,
                fmt::format("There are {} subscriptions already, the most", kMaxSubscriptions));
  }
  static_cast<void>(server_.catalog.Get(table));
  services_.Record({.subscriptions = {{.name = std::string(name),
                                       .table = std::string(table),
                                       .why_none = "it has had none yet"}}});
  const std::lock_guard lock(mutex_);
  live_[std::string(name)].table = table;
}

void Subscriptions::Unsubscribe(std::string_view name) {
  const std::lock_guard hold(services_.manifest_mutex);
  services_.Record({.dropped_subscriptions = {Get(name).name}});
  if (const std::lock_guard lock(mutex_); live_.contains(name)) live_.erase(live_.find(name));
  DropOldLogs();
}

void Subscriptions::DropAll(manifest::Edit& edit, const std::function<void()>& record) {
  const std::lock_guard hold(services_.manifest_mutex);
  for (const auto& [name, unused] : state().subscriptions)
    edit.dropped_subscriptions.push_back(name);
  for (const auto& [number, unused] : state().old_logs) edit.dropped_old_logs.push_back(number);
  record();
  const std::lock_guard lock(mutex_);
  live_.clear();
}

std::vector<SubscriptionInfo> Subscriptions::List() const {
  server_.catalog.ThrowIfClosed();
  const std::lock_guard hold(services_.manifest_mutex);
  std::vector<SubscriptionInfo> all;
  for (const auto& [name, record] : state().subscriptions) {
    const bool is_pending = record.oldest && !record.acknowledged;
    all.push_back({name, record.table, is_pending ? std::nullopt : record.oldest,
                   is_pending ? "its last is not acknowledged" : record.why_none,
                   NeededBytes(state(), record)});
    if (!all.back().oldest) all.back().why_none.insert(0, "It needs a snapshot: ");
  }
  return all;
}

Moment Subscriptions::Snapshot(std::string_view name) {
  std::unique_lock hold(services_.manifest_mutex);
  Record record{.name = std::string(name), .table = Get(name).table};
  hold.unlock();
  // From before the subscription. A crash would take these rows back, and log nothing.
  if (const auto table = server_.catalog.Find(record.table)) {
    for (const auto& region : table->regions) server_.flusher.FlushUnlogged(region);
  }
  const std::lock_guard gate(gate_);
  const wal::Position resume_at = services_.log->WriteAll();
  std::uint64_t last_write = 0;
  hold.lock();  // From before the position is taken, or a segment after it could go meanwhile.
  Moment moment = Capture(record.table, last_write);
  record.oldest = moment.position;
  record.expiry_floor = moment.position.time;
  record.timelines = {{timeline_}};
  services_.Record({.subscriptions = {std::move(record)}});
  NoteResumption(name, moment.position.sequence, resume_at);
  DropOldLogs();
  return moment;
}

Moment Subscriptions::Read(std::string_view name, const FeedPosition& from) {
  const std::lock_guard gate(gate_);
  const wal::Position resume_at = services_.log->WriteAll();
  const std::lock_guard hold(services_.manifest_mutex);
  Record record = Get(name);
  CheckKept(record, from);
  std::uint64_t last_change = record.last_expiry_note;
  Moment moment = Capture(record.table, last_change);
  for (const manifest::TableEvent& event : record.events) {
    if (event.sequence <= from.sequence) continue;
    if (event.kind == manifest::TableEvent::Kind::kRestore) {
      throw SnapshotNeeded(name, "its table was restored or cloned from a snapshot of a table");
    }
    moment.events.push_back(event);
    last_change = std::max(last_change, event.sequence);
  }
  // A later sequence may be that of an unlogged write, and be given out again after a crash.
  FeedPosition& position = moment.position;
  position.sequence = std::max(from.sequence, std::min(position.sequence, last_change));

  bool changed = position.time < record.expiry_floor;  // The clock has been set back.
  record.expiry_floor = std::min(record.expiry_floor, position.time);
  if (position.sequence == from.sequence) {
    position.timeline = from.timeline;
  } else if (record.timelines.back().id != timeline_) {
    EndLastTimeline(record);
    record.timelines.push_back({timeline_});
    if (record.timelines.size() > kMaxTimelines) record.timelines.erase(record.timelines.begin());
    changed = true;
  }
  if (changed) services_.Record({.subscriptions = {std::move(record)}});
  if (position.sequence > from.sequence) moment.logs = LogsAfter(name, from.sequence);
  NoteResumption(name, position.sequence, resume_at);
  return moment;
}

// Needs the gate. Takes the table as of the log's last sequence, and makes that durable. Raises
// `last_write` to the table's last, which may be later.
Moment Subscriptions::Capture(std::string_view table_name, std::uint64_t& last_write) {
  Moment moment{{timeline_, services_.log->last_sequence(), services_.clock.Now()}};
  const std::shared_ptr<region::OpenTable> table = server_.catalog.Find(table_name);
  if (!table) return moment;
  moment.schema = table->schema;
  for (const auto& region : table->regions) {
    const std::lock_guard wait_for_writer(region->write_mutex);
    last_write = std::max(last_write, region->pending.sequence);
    moment.regions.push_back(
        {region->info().end_key, {region->stores(), moment.position.sequence}});
  }
  services_.log->Sync(last_write);
  return moment;
}

std::vector<LogSpan> Subscriptions::LogsAfter(std::string_view name, std::uint64_t sequence) {
  wal::Position start;
  if (const std::lock_guard lock(mutex_); live_.find(name)->second.resume_at.contains(sequence)) {
    start = live_.find(name)->second.resume_at[sequence];
  }
  const wal::Position end = services_.log->WriteAll();
  std::set<std::uint64_t> numbers = state().logs;
  for (const auto& [number, log] : state().old_logs) {
    if (log.last_sequence > sequence) numbers.insert(number);
  }
  std::vector<LogSpan> spans;
  for (const std::uint64_t number : numbers) {
    if (number < start.file_number || number > end.file_number) continue;
    spans.push_back({{number, number == start.file_number ? start.offset : 0}});
    if (number == end.file_number) spans.back().end = end.offset;
  }
  return spans;
}

void Subscriptions::NoteResumption(std::string_view name, std::uint64_t sequence,
                                   wal::Position at) {
  constexpr std::size_t kMaxRemembered = 16;
  const std::lock_guard lock(mutex_);
  auto& resume_at = live_.find(name)->second.resume_at;
  resume_at[sequence] = at;
  if (resume_at.size() > kMaxRemembered) resume_at.erase(resume_at.begin());
}

void Subscriptions::Acknowledge(std::string_view name, const FeedPosition& position) {
  server_.catalog.ThrowIfClosed();
  services_.Resume();
  const std::lock_guard hold(services_.manifest_mutex);
  Record record = Get(name);
  if (!record.oldest || (record.acknowledged && position == record.oldest) ||
      std::pair(position.sequence, position.time) <
          std::pair(record.oldest->sequence, record.oldest->time)) {
    return;
  }
  CheckKept(record, position);
  record.oldest = position;
  record.acknowledged = true;
  record.expiry_floor = std::min(position.time, services_.clock.Now());
  std::erase_if(record.events, [&](auto& event) { return event.sequence <= position.sequence; });
  auto& timelines = record.timelines;
  timelines.erase(timelines.begin(),
                  std::ranges::find(timelines, position.timeline, &manifest::Timeline::id));
  services_.Record({.subscriptions = {std::move(record)}});
  DropOldLogs();
}

const manifest::SubscriptionRecord& Subscriptions::Get(std::string_view name) const {
  const auto found = state().subscriptions.find(name);
  if (found != state().subscriptions.end()) return found->second;
  throw Error(ErrorCode::kIllegalArgument, "There is no subscription " + Printable(name));
}

std::vector<manifest::SubscriptionRecord> Subscriptions::ActiveOn(std::string_view table) const {
  std::vector<Record> active;
  for (const auto& [name, record] : state().subscriptions) {
    if (record.oldest && record.table == table) active.push_back(record);
  }
  return active;
}

void Subscriptions::CheckKept(const Record& record, const FeedPosition& from) const {
  if (!record.oldest) throw SnapshotNeeded(record.name, record.why_none);
  if (from.sequence < record.oldest->sequence || from.time < record.expiry_floor) {
    throw SnapshotNeeded(
        record.name, fmt::format("position {} is before {}, its last acknowledgement or snapshot",
                                 from.ToString(), record.oldest->ToString()));
  }
  const auto timeline = std::ranges::find(record.timelines, from.timeline, &manifest::Timeline::id);
  const std::uint64_t now =
      from.timeline == timeline_ ? services_.log->last_sequence() : opened_at_;
  if (timeline == record.timelines.end() || from.sequence > timeline->last_sequence.value_or(now)) {
    throw SnapshotNeeded(record.name,
                         "position " + from.ToString() +
                             " is not of its history, but of another store's or a copy's");
  }
}

void Subscriptions::CheckNotNeeded(std::string_view name, const FeedPosition& from,
                                   std::uint64_t log) const {
  const std::lock_guard hold(services_.manifest_mutex);
  CheckKept(Get(name), from);
  if (!state().old_logs.contains(log) && !state().logs.contains(log)) return;
  throw SnapshotNeeded(name, services_.folder.PathOf(io::LogName(log)) + " is gone");
}

void Subscriptions::AddEvent(manifest::TableEvent event, manifest::Edit& edit) {
  std::vector<Record> records =
      ActiveOn((event.after ? event.after : event.before)->descriptor.name);
  if (records.empty()) return;
  event.sequence = services_.log->Append(nullptr);
  for (Record& record : records) {
    record.events.push_back(event);
    if (record.events.size() <= kMaxEvents) continue;
    record =
        Lapsed(record, fmt::format("over {} changes of schema were unacknowledged", kMaxEvents));
  }
  edit.subscriptions = std::move(records);
}

bool Subscriptions::Follows(std::string_view table) const {
  const std::lock_guard lock(mutex_);
  return std::ranges::any_of(live_, [&](const auto& entry) { return entry.second.table == table; });
}

std::shared_lock<std::shared_mutex> Subscriptions::BeforeInstall(
    const region::Region& region, const std::function<void(region::Stores&)>& change) {
  constexpr std::size_t kBytesPerRecord = 1 << 20;
  std::shared_lock gate(gate_);
  std::unique_lock hold(services_.manifest_mutex);
  const std::vector<Record> records = ActiveOn(region.info().table);
  hold.unlock();
  if (records.empty()) return gate;

  const region::Snapshot before = region.TakeSnapshot(/*uncommitted=*/true);
  services_.log->Sync(before.read_point);  // A write that a crash takes back must hide no change.
  auto after = std::make_shared<region::Stores>(*before.stores);
  change(*after);
  const std::int64_t floor = std::ranges::min(records, {}, &Record::expiry_floor).expiry_floor;
  const bool is_flush = !std::ranges::equal(*before.stores, *after, {}, &storage::Store::frozen,
                                            &storage::Store::frozen);
  Encoder notes;
  const auto note = [&](std::string_view row, std::int64_t time) {
    const Cell cell{.row = row, .timestamp = time};
    storage::Stamp none;
    region::EncodeSlice(region::kExpiryNotes, {&cell, 1}, none, notes);
    if (notes.size() >= kBytesPerRecord) WriteNotes(region, notes);
  };
  try {
    ForEachRowAltered(region.schema(), before, {after, before.read_point},
                      {floor, services_.clock.Now()}, is_flush ? nullptr : &region.retired, note);
  } catch (const Error& error) {
    // A compaction can be tried again. But one bad file must not stop the flushes of its region.
    const bool lasts =
        error.code() == ErrorCode::kCorruption || error.code() == ErrorCode::kRowTooBig;
    if (!is_flush && !lasts) throw;
    hold.lock();
    manifest::Edit edit;
    for (const Record& record : ActiveOn(region.info().table)) {
      edit.subscriptions.push_back(Lapsed(record, error.what()));
    }
    RecordLapses(edit);
    return gate;
  }
  if (notes.size() > 0) WriteNotes(region, notes);
  return gate;
}

// All under the manifest's lock, so that the log is not given up between the steps.
void Subscriptions::WriteNotes(const region::Region& region, Encoder& notes) {
  const std::lock_guard hold(services_.manifest_mutex);
  const std::uint64_t sequence = services_.log->Append([&](Encoder& out) {
    region::StartLogEntry(region.schema().id, /*last_assigned=*/-1, out);
    out.Bytes(notes.view());
  });
  notes.Clear();
  services_.log->Sync(sequence);
  std::vector<Record> records = ActiveOn(region.info().table);
  for (Record& record : records) record.last_expiry_note = sequence;
  services_.Record({.subscriptions = std::move(records)});
  server_.flusher.AfterWrite(region, /*added_bytes=*/0);
}

void Subscriptions::DropOldLogs() {
  const std::lock_guard hold(services_.manifest_mutex);
  const std::int64_t fitting = std::min<std::int64_t>(services_.DiskLimit() / 8, 1 << 30);
  const manifest::Edit edit =
      PlanCleanup(state(), services_.settings.max_old_log_bytes.value_or(fitting));
  if (!edit.dropped_old_logs.empty() || !edit.subscriptions.empty()) RecordLapses(edit);
}

void Subscriptions::RecordLapses(const manifest::Edit& edit) {
  services_.Record(edit);
  for (const Record& record : edit.subscriptions) {
    services_.options.warn(SnapshotNeeded(record.name, record.why_none).what());
  }
}

void Subscriptions::BeforeLogIsLost(manifest::Edit& edit) {
  for (const auto& [name, record] : state().subscriptions) {
    if (record.oldest &&
        LastFlushedChange(state(), record, edit.regions) > record.oldest->sequence) {
      edit.subscriptions.push_back(Lapsed(record, "the disk was full, and the log was given up"));
    }
  }
  for (const auto& [number, log] : state().old_logs) edit.dropped_old_logs.push_back(number);
}

}  // namespace hblite::feed
