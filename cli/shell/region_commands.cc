// The commands that list, split, merge, flush and compact regions.
#include <algorithm>
#include <array>

#include "cli/shell/command.h"
#include "cli/shell/refuse.h"
#include "hblite/skew.h"
#include "model/attribute.h"
#include "wire/schema_codec.h"

namespace hblite::shell {
namespace {

// By its name as list_regions prints it, or by the MD5 that ends that.
std::optional<RegionInfo> FindRegion(const Admin& admin, const std::string& name) {
  constexpr std::size_t kMd5Digits = 32;
  const std::size_t comma = name.find(',');
  if (comma == std::string::npos && name.size() != kMd5Digits) return std::nullopt;
  for (const std::string& table : admin.ListTables()) {
    if (comma != std::string::npos && table != name.substr(0, comma)) continue;
    for (const RegionInfo& region : admin.GetRegions(table)) {
      const std::string whole = wire::RegionName(region);
      if (name == whole || name == Bytes::ToStringBinary(whole) ||
          name == wire::EncodedRegionName(region)) {
        return region;
      }
    }
  }
  if (comma != std::string::npos) Invalid("Unknown region {}!", Excerpt(name));
  return std::nullopt;
}

constexpr auto kRegionColumns =
    std::to_array<std::string_view>({"REGION_NAME", "START_KEY", "END_KEY", "SIZE"});

// Those that a list of names chooses, or all.
std::array<bool, kRegionColumns.size()> TakeRegionColumns(Arguments& arguments, bool has_sizes) {
  const std::vector<Argument> names = arguments.TakeRest("a column");
  std::array<bool, kRegionColumns.size()> shown{};
  shown.fill(names.empty());
  shown.back() = names.empty() && has_sizes;
  for (const Argument& name : names) {
    const auto* column = std::ranges::find_if(kRegionColumns, [&](std::string_view known) {
      return EqualsIgnoringCase(known, name.Text());
    });
    if (column == kRegionColumns.end()) {
      Unsupported("The column {} is not supported; there are REGION_NAME, START_KEY, END_KEY, SIZE",
                  Quoted(name.Text()));
    }
    shown[column - kRegionColumns.begin()] = true;
  }
  if (shown.back() && !has_sizes) Unsupported("SIZE is not supported over the network");
  return shown;
}

std::vector<RegionMetrics> RegionsOf(const Connection& db, const std::string& table) {
  if (db.is_embedded()) return db.admin().GetRegionMetrics(table);
  std::vector<RegionMetrics> regions;
  for (const RegionInfo& region : db.admin().GetRegions(table)) regions.push_back({region, {}});
  return regions;
}

void ListRegions(Session& session, Arguments& arguments) {
  const std::string table = arguments.Take("the table").Text();
  arguments.TakeOptions().Finish();
  const auto shown = TakeRegionColumns(arguments, session.db.is_embedded());
  if (!session.db.admin().IsTableEnabled(table)) Invalid("Table {} must be enabled.", table);

  using Line = std::array<std::string, 4>;
  std::vector<Line> lines(1);
  std::ranges::copy(kRegionColumns, lines[0].begin());
  std::array<std::size_t, 4> widths = {12, 10, 10, 5};
  for (const RegionMetrics& region : RegionsOf(session.db, table)) {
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
    for (std::size_t i = 0; i < widths.size(); ++i) {
      if (shown[i]) text += fmt::format(" {:>{}} |", line[i], widths[i]);
    }
    session.out.Line(text);
  }
  session.out.Line(fmt::format(" {} rows", count));
}

void GetSplits(Session& session, Arguments& arguments) {
  const auto regions = session.db.admin().GetRegions(OnlyArgument(arguments, "the table"));
  session.out.Line(fmt::format("Total number of splits = {}", regions.size()));
  for (const RegionInfo& region : regions) {
    if (!region.start_key.empty()) session.out.Line(Bytes::ToStringBinary(region.start_key));
  }
}

void LocateRegion(Session& session, Arguments& arguments) {
  const std::string table = arguments.Take("the table").Text();
  const RegionInfo region =
      session.db.admin().LocateRegion(table, OnlyArgument(arguments, "the row"));
  session.out.Header("HOST", "REGION");
  session.out.Row(
      session.db.is_embedded() ? "embedded" : "remote",
      fmt::format("{{ENCODED => {}, NAME => '{}', STARTKEY => '{}', ENDKEY => '{}'}}",
                  wire::EncodedRegionName(region), Bytes::ToStringBinary(wire::RegionName(region)),
                  Bytes::ToStringBinary(region.start_key), Bytes::ToStringBinary(region.end_key)));
  session.out.Footer(1);
}

template <void (Admin::*kWork)(std::string_view, const StoreSelection&) const>
void OnStores(Session& session, Arguments& arguments) {
  std::string table = arguments.Take("the table or region").Text();
  StoreSelection stores;
  if (const auto family = arguments.TakeOptional("the family")) stores.families = {family->Text()};
  const auto type = kWork == &Admin::Flush ? std::nullopt : arguments.TakeOptional("the type");
  if (type && type->Text() != "NORMAL") {
    Unsupported("A compaction of type {} is not supported, only 'NORMAL'", Quoted(type->Text()));
  }
  arguments.Finish();
  if (const std::optional<RegionInfo> region = FindRegion(session.db.admin(), table)) {
    table = region->table;
    stores.region_id = region->id;
  }
  (session.db.admin().*kWork)(table, stores);
}

void CompactionState(Session& session, Arguments& arguments) {
  if (!session.db.is_embedded()) Unsupported("compaction_state is not supported over the network");
  bool major = false;
  bool minor = false;
  for (const RegionMetrics& region :
       session.db.admin().GetRegionMetrics(OnlyArgument(arguments, "the table"))) {
    (region.major_compacting ? major : minor) |= region.compacting;
  }
  session.out.Line(major && minor ? "MAJOR_AND_MINOR" : major ? "MAJOR" : minor ? "MINOR" : "NONE");
}

void Skew(Session& session, Arguments& arguments) {
  std::string text = ToText(ReportSkew(session.db, OnlyArgument(arguments, "the table")));
  text.pop_back();
  session.out.Line(text);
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
    {"flush", OnStores<&Admin::Flush>,
     R"(Write the memstores of a table, region or family to store files.
  flush 't'
  flush 't', 'f')"},
    {"compact", OnStores<&Admin::Compact>,
     R"(Merge the store files that the compaction policy selects, which may be none.
  compact 't'
  compact 't', 'f')"},
    {"major_compact", OnStores<&Admin::MajorCompact>,
     R"(Merge each store's files into one, dropping deleted and expired cells.
  major_compact 't'
  major_compact 't', 'f')"},
    {"compaction_state", CompactionState, R"(Print which kind of compaction a table has running.
  compaction_state 't')"},
    {"list_regions", ListRegions, R"(List a table's regions, with the size of their files in MiB.
  list_regions 't'
  list_regions 't', {}, ['start_key', 'size'])"},
    {"get_splits", GetSplits,
     "Count a table's regions and print its split keys.\n  get_splits 't'"},
    {"locate_region", LocateRegion, "Show the region that holds a row.\n  locate_region 't', 'row'",
     Subject::kCell},
    {"skew", Skew,
     "Show a table's hot regions, and whether its row keys are sequential.\n  skew 't'"},
    {"split", Split, R"(Split a region, or each region of a table, at a key or in the middle.
  split 't'
  split 't', 'm'
  split 'REGION_NAME', 'm'
A region goes by the name that list_regions prints, or by the 32 digits that end it.)"},
    {"merge_region", MergeRegion, R"(Join two or more neighbouring regions.
  merge_region 'REGION_NAME', 'REGION_NAME')",
     Subject::kOther},
    {"splitormerge_switch", SetSwitch,
     R"(Allow or stop all splits or merges, and print the old state.
  splitormerge_switch 'SPLIT', false
  splitormerge_switch 'MERGE', true)",
     Subject::kOther},
    {"splitormerge_enabled", ShowSwitch, R"(Print whether splits or merges are allowed.
  splitormerge_enabled 'SPLIT')",
     Subject::kOther},
});

}  // namespace

std::span<const Command> RegionCommands() { return kCommands; }

}  // namespace hblite::shell
