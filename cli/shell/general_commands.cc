// The commands about the shell itself and the store as a whole.
#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "cli/shell/command.h"
#include "cli/shell/refuse.h"
#include "wire/schema_codec.h"

namespace hblite::shell {
namespace {

constexpr std::string_view kHBaseVersion = "2.6.4";

void PrintGroup(Session& session, const CommandGroup& group) {
  session.out.Line(fmt::format("{}:", group.name));
  for (const Command& command : group.commands) {
    const std::string_view summary = command.help.substr(0, command.help.find('\n'));
    session.out.Line(fmt::format("  {:<24} {}", command.name, summary));
  }
}

void Help(Session& session, Arguments& arguments) {
  const auto topic = arguments.TakeOptional("the command");
  arguments.Finish();
  if (const Command* command = topic ? FindCommand(topic->Text()) : nullptr) {
    return session.out.Line(command->help);
  }
  bool found = false;
  for (const CommandGroup& group : CommandGroups()) {
    if (topic && topic->Text() != group.name) continue;
    PrintGroup(session, group);
    found = true;
  }
  if (!found) Invalid("There is no command or group {}; help lists them", Quoted(topic->Text()));
  session.out.Line(R"(help 'scan' explains one command. Quote names; bytes go in "\x00\xFF".)");
}

void TableHelp(Session& session, Arguments& arguments) {
  arguments.Finish();
  session.out.Line(FindCommand("get_table")->help);
}

void Exit(Session& session, Arguments& arguments) {
  const auto status = arguments.TakeOptional("the status");
  arguments.Finish();
  session.exit_status = status ? static_cast<int>(status->Long(0, 255)) : 0;
}

void Puts(Session& session, Arguments& arguments) {
  const std::vector<Argument> lines = arguments.TakeRest("the text");
  if (lines.empty()) session.out.Line("");
  for (const Argument& line : lines) {
    const std::string_view text = line.Text();
    session.out.Line(text.substr(0, text.size() - (text.ends_with('\n') ? 1 : 0)));
  }
}

// In the words of HBase's RegionLoad.
std::string Load(std::span<const RegionMetrics> regions) {
  std::size_t stores = 0;
  StoreMetrics sum;
  for (const RegionMetrics& region : regions) {
    stores += region.stores.size();
    for (const StoreMetrics& store : region.stores) {
      sum.files += store.files;
      sum.file_bytes += store.file_bytes;
      sum.memstore_bytes += store.memstore_bytes;
    }
  }
  return fmt::format(
      "numberOfStores={}, numberOfStorefiles={}, storefileSizeMB={}, memstoreSizeMB={}", stores,
      sum.files, wire::Mebibytes(sum.file_bytes), wire::Mebibytes(sum.memstore_bytes));
}

void Status(Session& session, Arguments& arguments) {
  const auto given = arguments.TakeOptional("the form");
  const std::string form = given ? given->Text() : "summary";
  if (form != "summary" && form != "simple" && form != "detailed") {
    Unsupported("status {} is not supported; there are 'summary', 'simple' and 'detailed'",
                Quoted(form));
  }
  arguments.Finish();
  if (!session.db.is_embedded())
    Unsupported("status is not supported over the network; try list_regions");
  const Admin admin = session.db.admin();
  std::vector<RegionMetrics> regions;
  for (const std::string& table : admin.ListTables()) {
    if (!admin.IsTableEnabled(table)) continue;
    std::ranges::move(admin.GetRegionMetrics(table), std::back_inserter(regions));
  }
  Printer& out = session.out;
  if (form == "summary") {
    return out.Line(
        fmt::format("1 active master, 0 backup masters, 1 servers, 0 dead, {}.0000 average load",
                    regions.size()));
  }
  if (form == "detailed") out.Line(fmt::format("version {}\n0 regionsInTransition", kHBaseVersion));
  out.Line("active master:  embedded\n0 backup masters\n1 live servers\n    embedded");
  out.Line(fmt::format("        numberOfOnlineRegions={}, {}", regions.size(), Load(regions)));
  for (const RegionMetrics& region : regions) {
    if (form != "detailed") break;
    out.Line(fmt::format("        \"{}\"\n            {}",
                         Bytes::ToStringBinary(wire::RegionName(region.info)), Load({&region, 1})));
  }
  out.Line("0 dead servers");
  if (form == "simple") out.Line(fmt::format("Aggregate load: 0, regions: {}", regions.size()));
}

void Version(Session& session, Arguments& arguments) {
  arguments.Finish();
  session.out.Line(fmt::format("{}, hblite {}", kHBaseVersion, HBLITE_VERSION));
}

void WhoAmI(Session& session, Arguments& arguments) {
  arguments.Finish();
  if (!session.db.is_embedded()) Unsupported("whoami is not supported over the network");
  const passwd* user = getpwuid(geteuid());
  session.out.Line(
      fmt::format("{} (auth:SIMPLE)", user != nullptr ? user->pw_name : std::to_string(geteuid())));
}

constexpr auto kCommands = std::to_array<Command>({
    {"help", Help, R"(List the commands or a group of them, or explain one.
  help
  help 'ddl'
  help 'scan')",
     Subject::kCommand},
    {"table_help", TableHelp, "Explain table references.\n  table_help", Subject::kOther},
    {"status", Status, R"(Count the servers and regions, or show what they hold.
  status
  status 'simple'
  status 'detailed')",
     Subject::kOther},
    {"version", Version, "Print the HBase release that the shell follows, and hblite's.\n  version",
     Subject::kOther},
    {"whoami", WhoAmI, "Print the user.\n  whoami", Subject::kOther},
    {"puts", Puts, "Print a line.\n  puts 'Creating the tables'", Subject::kOther},
    {"exit", Exit, "Close the store and leave, with status 0 or the one given.\n  exit\n  exit 3",
     Subject::kOther},
});

}  // namespace

std::span<const Command> GeneralCommands() { return kCommands; }

}  // namespace hblite::shell
