// The commands on snapshots.
#include <array>
#include <ctime>

#include "cli/shell/command.h"
#include "cli/shell/refuse.h"
#include "hblite/comparator.h"

namespace hblite::shell {
namespace {

void Snapshot(Session& session, Arguments& arguments) {
  SnapshotDescription snapshot;
  snapshot.table = arguments.Take("the table").Text();
  snapshot.name = arguments.Take("the snapshot").Text();
  OptionSet options = arguments.TakeOptions();
  if (const auto skip = options.Take("SKIP_FLUSH")) snapshot.skip_flush = skip->Boolean();
  if (const auto ttl = options.Take("TTL")) snapshot.ttl_seconds = ttl->Long(0);
  options.Finish();
  arguments.Finish();
  session.db.admin().Snapshot(snapshot);
}

// As Ruby's Time prints itself.
std::string LocalTime(std::int64_t millis) {
  const std::time_t seconds = millis / 1000;
  std::tm time{};
  localtime_r(&seconds, &time);
  std::array<char, 64> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%F %T %z", &time)};
}

void ListSnapshots(Session& session, Arguments& arguments) {
  const auto pattern = arguments.TakeOptional("the pattern");
  arguments.Finish();
  const RegexStringComparator whole(fmt::format(R"(\A(?:{})\z)", pattern ? pattern->Text() : ".*"));
  session.out.Header("SNAPSHOT", "TABLE + CREATION TIME + TTL(Sec)");
  std::uint64_t count = 0;
  for (const SnapshotDescription& snapshot : session.db.admin().ListSnapshots()) {
    if (whole.Compare(snapshot.name) != 0) continue;
    const std::int64_t ttl = snapshot.ttl_seconds;
    session.out.Row(snapshot.name,
                    fmt::format("{} ({}) {}", snapshot.table, LocalTime(snapshot.creation_time),
                                ttl > 0 ? std::to_string(ttl) : "FOREVER"));
    ++count;
  }
  session.out.Footer(count);
}

void CloneSnapshot(Session& session, Arguments& arguments) {
  const std::string snapshot = arguments.Take("the snapshot").Text();
  const std::string table = arguments.Take("the new table").Text();
  arguments.Finish();
  session.db.admin().CloneSnapshot(snapshot, table);
}

template <void (Admin::*kWork)(std::string_view) const>
void OnSnapshot(Session& session, Arguments& arguments) {
  const std::string snapshot = arguments.Take("the snapshot").Text();
  arguments.Finish();
  (session.db.admin().*kWork)(snapshot);
}

constexpr auto kCommands = std::to_array<Command>({
    {"snapshot", Snapshot, R"(Keep a table as it is now, under a name. Nothing is copied.
  snapshot 't', 'monday'
  snapshot 't', 'monday', {SKIP_FLUSH => true, TTL => 86400}
SKIP_FLUSH leaves out what is not yet in a file. TTL is in seconds.)"},
    {"list_snapshots", ListSnapshots,
     R"(List the snapshots, or those whose whole name matches a regular expression.
  list_snapshots
  list_snapshots 'mon.*')"},
    {"clone_snapshot", CloneSnapshot, R"(Create a table from a snapshot.
  clone_snapshot 'monday', 'copy')",
     /*names_table=*/false},
    {"restore_snapshot", OnSnapshot<&Admin::RestoreSnapshot>,
     R"(Put a disabled or dropped table back as it was in a snapshot.
  restore_snapshot 'monday')",
     /*names_table=*/false},
    {"delete_snapshot", OnSnapshot<&Admin::DeleteSnapshot>, R"(Delete a snapshot.
  delete_snapshot 'monday')",
     /*names_table=*/false},
});

}  // namespace

std::span<const Command> SnapshotCommands() { return kCommands; }

}  // namespace hblite::shell
