// The commands that list, split and merge regions.
#include <algorithm>
#include <array>

#include "cli/shell/command.h"
#include "cli/shell/refuse.h"
#include "wire/schema_codec.h"

namespace hblite::shell {
namespace {

// By its name as list_regions prints it, or by the MD5 that ends that.
std::optional<RegionInfo> FindRegion(const Admin& admin, const std::string& name) {
  for (const std::string& table : admin.ListTables()) {
    for (const RegionInfo& region : admin.GetRegions(table)) {
      const std::string whole = wire::RegionName(region);
      if (name == whole || name == Bytes::ToStringBinary(whole) ||
          name == wire::EncodedRegionName(region)) {
        return region;
      }
    }
  }
  return std::nullopt;
}

void ListRegions(Session& session, Arguments& arguments) {
  const std::string table = arguments.Take("the table").Text();
  arguments.Finish();
  if (!session.db.admin().IsTableEnabled(table)) Invalid("Table {} must be enabled.", table);

  using Line = std::array<std::string, 4>;
  std::vector<Line> lines = {{"REGION_NAME", "START_KEY", "END_KEY", "SIZE"}};
  std::array<std::size_t, 4> widths = {12, 10, 10, 5};
  for (const RegionMetrics& region : session.db.admin().GetRegionMetrics(table)) {
    std::uint64_t bytes = 0;
    for (const StoreMetrics& store : region.stores) bytes += store.file_bytes;
    lines.push_back({Bytes::ToStringBinary(wire::RegionName(region.info)),
                     Bytes::ToStringBinary(region.info.start_key),
                     Bytes::ToStringBinary(region.info.end_key),
                     std::to_string(wire::Mebibytes(bytes))});
    for (std::size_t i = 0; i < widths.size(); ++i) {
      widths[i] = std::max(widths[i], lines.back()[i].size());
    }
  }
  const std::size_t count = lines.size() - 1;
  std::ranges::transform(widths, lines.emplace(lines.begin() + 1)->begin(),
                         [](std::size_t width) { return std::string(width, '-'); });
  for (const Line& line : lines) {
    std::string text;
    for (std::size_t i = 0; i < widths.size(); ++i)
      text += fmt::format(" {:>{}} |", line[i], widths[i]);
    session.out.Line(text);
  }
  session.out.Line(fmt::format(" {} rows", count));
}

// Without a key, a table's regions that are too small are passed over unless all of them are.
void SplitEach(const Admin& admin, const std::string& table) {
  std::exception_ptr refusal;
  bool any = false;
  for (const RegionInfo& region : admin.GetRegions(table)) {
    try {
      admin.SplitRegion(table, region.id);
      any = true;
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kDoNotRetry && error.code() != ErrorCode::kNotServingRegion) {
        throw;
      }
      refusal = std::current_exception();
    }
  }
  if (!any) std::rethrow_exception(refusal);
}

void Split(Session& session, Arguments& arguments) {
  const std::string name = arguments.Take("the table or region").Text();
  const auto key = arguments.TakeOptional("the split key");
  arguments.Finish();
  const Admin admin = session.db.admin();
  if (const std::optional<RegionInfo> region = FindRegion(admin, name)) {
    admin.SplitRegion(region->table, region->id, key ? key->Text() : "");
  } else if (name.find(',') != std::string::npos) {
    Invalid("Unknown region {}!", Excerpt(name));
  } else if (key) {
    admin.Split(name, key->Text());
  } else {
    SplitEach(admin, name);
  }
}

void MergeRegion(Session& session, Arguments& arguments) {
  std::vector<Argument> names = arguments.TakeRest("a region");
  bool force = false;
  if (!names.empty() && (names.back().Text() == "true" || names.back().Text() == "false")) {
    force = names.back().Text() == "true";
    names.pop_back();
  }
  if (names.size() < 2) Invalid("A merge takes two or more regions");
  std::vector<RegionInfo> regions;
  for (const Argument& name : names) {
    std::optional<RegionInfo> region = FindRegion(session.db.admin(), name.Text());
    if (!region) Invalid("Unknown region {}!", Excerpt(name.Text()));
    regions.push_back(*std::move(region));
  }
  session.db.admin().MergeRegions(regions.front().table, wire::IdsToMerge(regions, force));
}

Switch TakeSwitch(Arguments& arguments) {
  const std::string name = arguments.Take("the switch").Text();
  if (name != "SPLIT" && name != "MERGE") {
    Invalid("The switch must be 'SPLIT' or 'MERGE', not {}", Quoted(name));
  }
  return name == "SPLIT" ? Switch::kSplit : Switch::kMerge;
}

void SetSwitch(Session& session, Arguments& arguments) {
  const Switch which = TakeSwitch(arguments);
  const bool on = arguments.Take("the new state").Boolean();
  arguments.Finish();
  session.out.Line(fmt::format("{}", session.db.admin().SetSwitch(which, on)));
}

void ShowSwitch(Session& session, Arguments& arguments) {
  const Switch which = TakeSwitch(arguments);
  arguments.Finish();
  session.out.Line(fmt::format("{}", session.db.admin().IsOn(which)));
}

constexpr auto kCommands = std::to_array<Command>({
    {"list_regions", ListRegions, R"(List a table's regions, with the size of their files in MiB.
  list_regions 't')"},
    {"split", Split, R"(Split a region, or each region of a table, at a key or in the middle.
  split 't'
  split 't', 'm'
  split 'REGION_NAME', 'm'
A region goes by the name that list_regions prints, or by the 32 digits that end it.)"},
    {"merge_region", MergeRegion, R"(Join two or more neighbouring regions.
  merge_region 'REGION_NAME', 'REGION_NAME')",
     /*names_table=*/false},
    {"splitormerge_switch", SetSwitch,
     R"(Allow or stop all splits or merges, and print the old state.
  splitormerge_switch 'SPLIT', false
  splitormerge_switch 'MERGE', true)"},
    {"splitormerge_enabled", ShowSwitch, R"(Print whether splits or merges are allowed.
  splitormerge_enabled 'SPLIT')"},
});

}  // namespace

std::span<const Command> RegionCommands() { return kCommands; }

}  // namespace hblite::shell
