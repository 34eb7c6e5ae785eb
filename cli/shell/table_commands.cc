// The commands on tables and their schemas.
#include <algorithm>
#include <array>
#include <map>

#include "cli/shell/command.h"
#include "cli/shell/refuse.h"
#include "cli/shell/schema_text.h"

namespace hblite::shell {
namespace {

std::string OnlyTable(Arguments& arguments) { return OnlyArgument(arguments, "the table"); }

using Families = std::map<std::string, FamilyDescriptor>;

void AddFamily(Session& session, Families& families, const FamilyDescriptor& family) {
  if (families.insert_or_assign(family.name, family).second) return;
  session.out.Line(
      fmt::format("Family {} already exists, the old one will be replaced", Quoted(family.name)));
}

void Create(Session& session, Arguments& arguments) {
  TableDescriptor table = {.name = arguments.Take("the table").Text()};
  Families families;
  std::vector<std::string> split_keys;
  for (const Argument& part : arguments.TakeRest("a family")) {
    if (!part.is(Value::Kind::kHash)) {
      AddFamily(session, families, {.name = part.Text()});
      continue;
    }
    OptionSet options(part);
    if (const auto name = options.Take("NAME")) {
      FamilyDescriptor family = {.name = name->Text()};
      TakeFamilyOptions(options, family);
      AddFamily(session, families, family);
    } else {
      const auto method = options.Take("METHOD");
      if (method && method->Text() != "table_att") Invalid("METHOD can only be 'table_att' here");
      TakeTableOptions(options, table);
      if (auto keys = TakeSplitKeys(options); !keys.empty()) split_keys = std::move(keys);
    }
    options.Finish();
  }
  if (families.empty()) Invalid("Table must have at least one column family");
  for (auto& [name, family] : families) table.families.push_back(std::move(family));
  session.db.admin().CreateTable(table, std::move(split_keys));
  session.out.Line("Created table " + table.name);
}

void Unset(TableDescriptor& table, const Argument& names, std::string_view what) {
  for (const Argument& name : names.List()) {
    if (!table.ToAttributes().contains(name.Text())) {
      Invalid("Could not find {}: {}", what, Excerpt(name.Text()));
    }
    RemoveAttribute(table, name.Text());
  }
}

FamilyDescriptor& FamilyToAlter(TableDescriptor& table, const std::string& name) {
  const auto found = std::ranges::find(table.families, name, &FamilyDescriptor::name);
  if (found != table.families.end()) return *found;
  return table.families.emplace_back(FamilyDescriptor{.name = name});
}

void DeleteFamily(TableDescriptor& table, const std::string& name) {
  if (std::erase_if(table.families, [&](const auto& family) { return family.name == name; }) == 0) {
    throw Error(ErrorCode::kNoSuchColumnFamily, "No family " + Quoted(name));
  }
}

void ApplyChange(const Argument& change, TableDescriptor& table) {
  if (!change.is(Value::Kind::kHash)) {
    FamilyToAlter(table, change.Text());
    return;
  }
  OptionSet options(change);
  const auto given = options.Take("METHOD");
  const std::string method = given ? given->Text() : "";
  const auto name = method == "table_att" ? std::nullopt : options.Take("NAME");
  if (const auto family = name || given ? std::nullopt : options.Take("delete")) {
    DeleteFamily(table, family->Text());
  } else if (!given && name) {
    TakeFamilyOptions(options, FamilyToAlter(table, name->Text()));
  } else if (!given || method == "table_att") {
    TakeTableOptions(options, table);
  } else if (method != "delete" && method != "table_att_unset" && method != "table_conf_unset") {
    Unsupported("The METHOD {} is not supported; help 'alter' has those that are", Quoted(method));
  } else if (!name) {
    Invalid("NAME parameter missing for {} method", method);
  } else if (method == "delete") {
    DeleteFamily(table, name->Text());
  } else {
    Unset(table, *name, method == "table_att_unset" ? "attribute" : "configuration");
  }
  options.Take("REOPEN_REGIONS");  // There is no reopening to put off.
  options.Finish();
}

void PrintAlterStatus(Session& session, const std::string& table) {
  const Admin admin = session.db.admin();
  session.out.Line(admin.IsTableEnabled(table)
                       ? fmt::format("{0}/{0} regions updated.", admin.GetRegions(table).size())
                       : "All regions updated.");
  session.out.Line("Done.");
}

template <bool kReports>
void Alter(Session& session, Arguments& arguments) {
  TableDescriptor table = session.db.admin().DescribeTable(arguments.Take("the table").Text());
  const std::vector<Argument> changes = arguments.TakeRest("a change");
  if (changes.empty()) Invalid("There should be at least one argument but the table name");
  for (const Argument& change : changes) ApplyChange(change, table);
  session.db.admin().ModifyTable(table);
  if (!kReports) return;
  session.out.Line("Updating all regions with the new schema...");
  PrintAlterStatus(session, table.name);
}

void AlterStatus(Session& session, Arguments& arguments) {
  PrintAlterStatus(session, OnlyTable(arguments));
}

void CloneSchema(Session& session, Arguments& arguments) {
  const Admin admin = session.db.admin();
  const std::string source = arguments.Take("the table").Text();
  TableDescriptor table = admin.DescribeTable(source);
  table.name = arguments.Take("the new table").Text();
  const auto with_splits = arguments.TakeOptional("whether to keep the splits");
  arguments.Finish();
  std::vector<std::string> split_keys;
  if (!with_splits || with_splits->Boolean()) {
    for (const RegionInfo& region : admin.GetRegions(source)) {
      if (!region.start_key.empty()) split_keys.push_back(region.start_key);
    }
  }
  admin.CreateTable(table, std::move(split_keys));
}

std::vector<std::string> MatchingTables(const Session& session, std::string_view pattern) {
  std::vector<std::string> tables = session.db.admin().ListTables();
  std::erase_if(tables, [&](const std::string& table) { return !MatchesTable(pattern, table); });
  return tables;
}

void List(Session& session, Arguments& arguments) {
  const std::string pattern = TakePattern(arguments);
  arguments.Finish();
  session.out.List("TABLE", MatchingTables(session, pattern));
}

template <bool kEnabled>
void ListByState(Session& session, Arguments& arguments) {
  arguments.Finish();
  const Admin admin = session.db.admin();
  std::vector<std::string> tables = admin.ListTables();
  std::erase_if(tables, [&](const auto& table) { return admin.IsTableEnabled(table) != kEnabled; });
  session.out.List("TABLE", tables);
}

void Exists(Session& session, Arguments& arguments) {
  const std::string table = OnlyTable(arguments);
  const bool exists = session.db.admin().TableExists(table);
  session.out.Line(fmt::format("Table {} does {}exist", table, exists ? "" : "not "));
}

template <bool kEnabled>
void IsInState(Session& session, Arguments& arguments) {
  const bool enabled = session.db.admin().IsTableEnabled(OnlyTable(arguments));
  session.out.Line(fmt::format("{}", enabled == kEnabled));
}

// The interpreter keeps the name.
void GetTable(Session& session, Arguments& arguments) {
  static_cast<void>(session.db.admin().DescribeTable(OnlyTable(arguments)));
}

void Describe(Session& session, Arguments& arguments) {
  const std::string name = OnlyTable(arguments);
  const TableDescriptor table = session.db.admin().DescribeTable(name);
  const bool enabled = session.db.admin().IsTableEnabled(name);
  session.out.Line(fmt::format("Table {} is {}", name, enabled ? "ENABLED" : "DISABLED"));
  session.out.Line(DescribeTable(table));
  session.out.Line("COLUMN FAMILIES DESCRIPTION");
  for (const FamilyDescriptor& family : table.families) {
    session.out.Line(DescribeFamily(family) + "\n");
  }
  session.out.Footer(table.families.size());
  session.out.Line("Quota is disabled");
}

struct Change {
  void (*apply)(const Admin&, const std::string& table);
  std::string_view verb;
  std::string_view done;
};

constexpr Change kDisable = {[](const Admin& admin, const std::string& table) {
                               if (admin.IsTableEnabled(table)) admin.DisableTable(table);
                             },
                             "Disable", "disabled"};
constexpr Change kEnable = {[](const Admin& admin, const std::string& table) {
                              if (!admin.IsTableEnabled(table)) admin.EnableTable(table);
                            },
                            "Enable", "enabled"};
constexpr Change kDrop = {
    [](const Admin& admin, const std::string& table) { admin.DeleteTable(table); }, "Drop",
    "dropped"};

template <const Change& kChange>
void ChangeOne(Session& session, Arguments& arguments) {
  kChange.apply(session.db.admin(), OnlyTable(arguments));
}

template <const Change& kChange>
void ChangeAll(Session& session, Arguments& arguments) {
  const std::string pattern = OnlyArgument(arguments, "the pattern");
  const std::vector<std::string> tables = MatchingTables(session, pattern);
  if (tables.empty()) return session.NoneToConfirm("No tables matched the regex " + pattern);
  for (const std::string& table : tables) session.out.Line(table);
  if (!session.Confirm(fmt::format("{} the above {} tables", kChange.verb, tables.size()))) return;
  std::size_t done = 0;
  std::string failures;
  for (const std::string& table : tables) {
    session.CheckInterrupt();
    try {
      kChange.apply(session.db.admin(), table);
      ++done;
    } catch (const Error& error) {
      failures += fmt::format("\n  {}", error.what());
    }
  }
  session.out.Line(fmt::format("{} tables successfully {}", done, kChange.done));
  if (!failures.empty())
    Invalid("{} tables not {}:{}", tables.size() - done, kChange.done, failures);
}

template <bool kPreserveSplits>
void Truncate(Session& session, Arguments& arguments) {
  const std::string table = OnlyTable(arguments);
  const Admin admin = session.db.admin();
  session.out.Line(fmt::format("Truncating '{}' table (it may take a while):", table));
  if (admin.IsTableEnabled(table)) {
    session.out.Line("Disabling table...");
    admin.DisableTable(table);
  }
  session.out.Line("Truncating table...");
  admin.TruncateTable(table, kPreserveSplits);
}

constexpr auto kCommands = std::to_array<Command>({
    {"create", Create, R"(Create a table from one or more column families.
  create 't', 'f1', 'f2'
  create 'app:t', {NAME => 'f', VERSIONS => 3, TTL => '7 DAYS', COMPRESSION => 'ZSTD'}
  create 't', 'f', SPLITS => ['g', 'p'], DURABILITY => 'SYNC_WAL'
  create 't', 'f', NUMREGIONS => 4, SPLITALGO => 'HexStringSplit'
A hash with NAME is a family. Any other holds options of the table.
A family: VERSIONS, MIN_VERSIONS, TTL, KEEP_DELETED_CELLS, NEW_VERSION_BEHAVIOR, COMPRESSION,
BLOOMFILTER, BLOCKSIZE, BLOCKCACHE, IN_MEMORY, DATA_BLOCK_ENCODING, METADATA, CONFIGURATION.
A table: DURABILITY, READONLY, MAX_FILESIZE, MEMSTORE_FLUSHSIZE, COMPACTION_ENABLED,
SPLIT_ENABLED, MERGE_ENABLED, SPLIT_POLICY, SPLITS_FILE, METADATA, CONFIGURATION.)"},
    {"alter", Alter<true>, R"(Add, change or delete families and options, all in one step.
  alter 't', 'new_family'
  alter 't', {NAME => 'f', VERSIONS => 5}, {NAME => 'g', TTL => '1 DAY', COMPRESSION => 'ZSTD'}
  alter 't', {NAME => 'f', METHOD => 'delete'}
  alter 't', 'delete' => 'f'
  alter 't', MAX_FILESIZE => '2GB', READONLY => true, METADATA => {'owner' => 'ann'}
  alter 't', METHOD => 'table_att_unset', NAME => 'MAX_FILESIZE'
  alter 't', METHOD => 'table_conf_unset', NAME => 'hbase.hregion.majorcompaction'
The options are those of create. In METADATA and CONFIGURATION, nil removes a key.)"},
    {"alter_async", Alter<false>, R"(As alter, without the report.
  alter_async 't', NAME => 'f', VERSIONS => 5)"},
    {"alter_status", AlterStatus, R"(Print how many regions have the new schema.
  alter_status 't')"},
    {"clone_table_schema", CloneSchema,
     R"(Create an empty table like another, with its splits or not.
  clone_table_schema 't', 'copy'
  clone_table_schema 't', 'copy', false)",
     Subject::kOther},
    {"list", List, R"(List the tables, or those whose whole name matches a regular expression.
  list
  list 'app:.*')"},
    {"list_enabled_tables", ListByState<true>, "List the enabled tables.\n  list_enabled_tables"},
    {"list_disabled_tables", ListByState<false>,
     "List the disabled tables.\n  list_disabled_tables"},
    {"describe", Describe, "Show a table's state, attributes and families.\n  describe 't'"},
    {"exists", Exists, "Say whether a table exists.\n  exists 't'"},
    {"is_enabled", IsInState<true>, "Print whether a table is enabled.\n  is_enabled 't'"},
    {"is_disabled", IsInState<false>, "Print whether a table is disabled.\n  is_disabled 't'"},
    {"get_table", GetTable, R"(Name a table with a variable, on which any command on tables works.
  t = get_table 'users'
  t = create 'users', 'f'
  t.scan LIMIT => 10)"},
    {"disable", ChangeOne<kDisable>, "Take a table offline.\n  disable 't'"},
    {"enable", ChangeOne<kEnable>, "Bring a disabled table back.\n  enable 't'"},
    {"drop", ChangeOne<kDrop>, "Delete a disabled table and its data.\n  drop 't'"},
    {"disable_all", ChangeAll<kDisable>, R"(Disable the tables that match, if the next line is y.
  disable_all 'test_.*')"},
    {"enable_all", ChangeAll<kEnable>, R"(Enable the tables that match, if the next line is y.
  enable_all 'test_.*')"},
    {"drop_all", ChangeAll<kDrop>, R"(Delete the disabled tables that match, if the next line is y.
  drop_all 'test_.*')"},
    {"truncate", Truncate<false>, "Empty a table, leaving it with one region.\n  truncate 't'"},
    {"truncate_preserve", Truncate<true>, R"(Empty a table, keeping its split keys.
  truncate_preserve 't')"},
});

}  // namespace

std::span<const Command> TableCommands() { return kCommands; }

}  // namespace hblite::shell
