// The commands on snapshots.
#include <array>
#include <ctime>

#include "cli/shell/command.h"
#include "cli/shell/refuse.h"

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

// Prints the snapshots that match, and returns their names.
std::vector<std::string> PrintSnapshots(Session& session, std::string_view table_pattern,
                                        std::string_view pattern, bool with_ttl) {
  std::vector<SnapshotDescription> snapshots = session.db.admin().ListSnapshots();
  std::erase_if(snapshots, [&](const SnapshotDescription& snapshot) {
    return !MatchesWhole(pattern, snapshot.name) || !MatchesTable(table_pattern, snapshot.table);
  });
  session.out.Header("SNAPSHOT",
                     with_ttl ? "TABLE + CREATION TIME + TTL(Sec)" : "TABLE + CREATION TIME");
  std::vector<std::string> names;
  for (const SnapshotDescription& snapshot : snapshots) {
    std::string text = fmt::format("{} ({})", snapshot.table, LocalTime(snapshot.creation_time));
    const std::int64_t ttl = snapshot.ttl_seconds;
    if (with_ttl) text += " " + (ttl > 0 ? std::to_string(ttl) : "FOREVER");
    session.out.Row(snapshot.name, text);
    names.push_back(snapshot.name);
  }
  return names;
}

template <bool kOfTables>
void ListSnapshots(Session& session, Arguments& arguments) {
  const std::string tables = kOfTables ? arguments.Take("the table").Text() : ".*";
  const std::string pattern = TakePattern(arguments);
  arguments.Finish();
  session.out.Footer(PrintSnapshots(session, tables, pattern, /*with_ttl=*/!kOfTables).size());
}

template <bool kOfTables>
void DeleteSnapshots(Session& session, Arguments& arguments) {
  const std::string tables = kOfTables ? arguments.Take("the table").Text() : ".*";
  const std::string pattern =
      kOfTables ? TakePattern(arguments) : arguments.Take("the pattern").Text();
  arguments.Finish();
  const auto names = PrintSnapshots(session, tables, pattern, /*with_ttl=*/false);
  if (names.empty()) return session.NoneToConfirm("No snapshots matched the regex " + pattern);
  if (!session.Confirm(fmt::format("Delete the above {} snapshots", names.size()))) return;
  for (const std::string& name : names) session.db.admin().DeleteSnapshot(name);
  session.out.Line(fmt::format("{} snapshots successfully deleted.", names.size()));
}

void CloneSnapshot(Session& session, Arguments& arguments) {
  const std::string snapshot = arguments.Take("the snapshot").Text();
  const std::string table = arguments.Take("the new table").Text();
  arguments.Finish();
  session.db.admin().CloneSnapshot(snapshot, table);
}

template <void (Admin::*kWork)(std::string_view) const>
void OnSnapshot(Session& session, Arguments& arguments) {
  (session.db.admin().*kWork)(OnlyArgument(arguments, "the snapshot"));
}

constexpr auto kCommands = std::to_array<Command>({
    {"snapshot", Snapshot, R"(Keep a table as it is now, under a name. Nothing is copied.
  snapshot 't', 'monday'
  snapshot 't', 'monday', {SKIP_FLUSH => true, TTL => 86400}
SKIP_FLUSH leaves out what is not yet in a file. TTL is in seconds.)"},
    {"list_snapshots", ListSnapshots<false>,
     R"(List the snapshots, or those whose whole name matches a regular expression.
  list_snapshots
  list_snapshots 'mon.*')",
     Subject::kSnapshot},
    {"list_table_snapshots", ListSnapshots<true>, R"(List the snapshots of the tables that match.
  list_table_snapshots 't'
  list_table_snapshots 'app:.*', 'mon.*')"},
    {"clone_snapshot", CloneSnapshot, R"(Create a table from a snapshot.
  clone_snapshot 'monday', 'copy')",
     Subject::kSnapshot},
    {"restore_snapshot", OnSnapshot<&Admin::RestoreSnapshot>,
     R"(Put a disabled or dropped table back as it was in a snapshot.
  restore_snapshot 'monday')",
     Subject::kSnapshot},
    {"delete_snapshot", OnSnapshot<&Admin::DeleteSnapshot>, R"(Delete a snapshot.
  delete_snapshot 'monday')",
     Subject::kSnapshot},
    {"delete_all_snapshot", DeleteSnapshots<false>,
     R"(Delete the snapshots that match, if the next line is y.
  delete_all_snapshot 'mon.*')",
     Subject::kSnapshot},
    {"delete_table_snapshots", DeleteSnapshots<true>,
     R"(Delete the snapshots of the tables that match, if the next line is y.
  delete_table_snapshots 't'
  delete_table_snapshots 'app:.*', 'mon.*')"},
});

}  // namespace

std::span<const Command> SnapshotCommands() { return kCommands; }

}  // namespace hblite::shell
