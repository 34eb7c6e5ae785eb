// The commands on namespaces, schemas and stores.
#include <array>
#include <map>

#include "cli/shell/command.h"
#include "cli/shell/refuse.h"
#include "cli/shell/schema_text.h"
#include "hblite/comparator.h"

namespace hblite::shell {
namespace {

// For a command whose only argument is a table.
std::string OnlyTable(Arguments& arguments) {
  std::string table = arguments.Take("the table").Text();
  arguments.Finish();
  return table;
}

void CreateNamespace(Session& session, Arguments& arguments) {
  NamespaceDescriptor name_space = {.name = arguments.Take("the namespace").Text()};
  for (const Argument& properties : arguments.TakeRest("the properties")) {
    for (const Argument& entry : properties.Entries()) {
      name_space.configuration.insert_or_assign(std::string(entry.name()), entry.Text());
    }
  }
  session.db.admin().CreateNamespace(name_space);
}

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

void List(Session& session, Arguments& arguments) {
  const auto pattern = arguments.TakeOptional("the pattern");
  arguments.Finish();
  std::vector<std::string> tables = session.db.admin().ListTables();
  if (pattern) {
    const RegexStringComparator whole(fmt::format(R"(\A(?:{})\z)", pattern->Text()));
    std::erase_if(tables, [&](const std::string& table) {
      const TableName name = TableName::Parse(table);
      return whole.Compare(table) != 0 &&
             whole.Compare(name.name_space + ":" + name.qualifier) != 0;
    });
  }
  session.out.Line("TABLE");
  for (const std::string& table : tables) session.out.Line(table);
  session.out.Footer(tables.size());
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

void Disable(Session& session, Arguments& arguments) {
  const std::string table = OnlyTable(arguments);
  if (session.db.admin().IsTableEnabled(table)) session.db.admin().DisableTable(table);
}

void Enable(Session& session, Arguments& arguments) {
  const std::string table = OnlyTable(arguments);
  if (!session.db.admin().IsTableEnabled(table)) session.db.admin().EnableTable(table);
}

void Drop(Session& session, Arguments& arguments) {
  session.db.admin().DeleteTable(OnlyTable(arguments));
}

template <void (Admin::*kWork)(std::string_view, const StoreSelection&) const>
void OnStores(Session& session, Arguments& arguments) {
  const std::string table = arguments.Take("the table").Text();
  StoreSelection stores;
  if (const auto family = arguments.TakeOptional("the family")) stores.families = {family->Text()};
  arguments.Finish();
  (session.db.admin().*kWork)(table, stores);
}

constexpr auto kCommands = std::to_array<Command>({
    {"create_namespace", CreateNamespace, R"(Create a namespace.
  create_namespace 'app'
  create_namespace 'app', {'owner' => 'ann'})"},
    {"create", Create, R"(Create a table from one or more column families.
  create 't', 'f1', 'f2'
  create 'app:t', {NAME => 'f', VERSIONS => 3, TTL => '7 DAYS', COMPRESSION => 'ZSTD'}
  create 't', 'f', SPLITS => ['g', 'p'], DURABILITY => 'SYNC_WAL'
  create 't', 'f', NUMREGIONS => 4, SPLITALGO => 'HexStringSplit'
A hash with NAME is a family. Any other holds options of the table.)"},
    {"list", List, R"(List the tables, or those whose whole name matches a regular expression.
  list
  list 'app:.*')"},
    {"describe", Describe, R"(Show a table's state, attributes and families.
  describe 't')"},
    {"disable", Disable, R"(Take a table offline.
  disable 't')"},
    {"enable", Enable, R"(Bring a disabled table back.
  enable 't')"},
    {"drop", Drop, R"(Delete a disabled table and its data.
  drop 't')"},
    {"flush", OnStores<&Admin::Flush>, R"(Write the memstores of a table or family to store files.
  flush 't'
  flush 't', 'f')"},
    {"major_compact", OnStores<&Admin::MajorCompact>,
     R"(Merge each store's files into one, dropping deleted and expired cells.
  major_compact 't'
  major_compact 't', 'f')"},
});

}  // namespace

std::span<const Command> AdminCommands() { return kCommands; }

}  // namespace hblite::shell
