// The commands on namespaces.
#include <array>

#include "cli/shell/command.h"
#include "cli/shell/refuse.h"

namespace hblite::shell {
namespace {

void CreateNamespace(Session& session, Arguments& arguments) {
  NamespaceDescriptor name_space = {.name = arguments.Take("the namespace").Text()};
  for (const Argument& properties : arguments.TakeRest("the properties")) {
    for (const Argument& entry : properties.Entries()) {
      name_space.configuration.insert_or_assign(std::string(entry.name()), entry.Text());
    }
  }
  session.db.admin().CreateNamespace(name_space);
}

void AlterNamespace(Session& session, Arguments& arguments) {
  NamespaceDescriptor name_space =
      session.db.admin().DescribeNamespace(arguments.Take("the namespace").Text());
  const std::vector<Argument> changes = arguments.TakeRest("a change");
  if (changes.empty()) Invalid("Too few arguments: a change is missing");
  for (const Argument& change : changes) {
    OptionSet options(change);
    const auto method = options.Take("METHOD");
    if (method && method->Text() == "set") {
      for (const Argument& entry : change.Entries()) {
        if (entry.name() == "METHOD") continue;
        name_space.configuration.insert_or_assign(std::string(entry.name()), entry.Text());
      }
      continue;
    }
    if (!method || method->Text() != "unset") Invalid("METHOD must be 'set' or 'unset'");
    const auto name = options.Take("NAME");
    if (!name) Invalid("NAME parameter missing for unset method");
    options.Finish();
    name_space.configuration.erase(name->Text());
  }
  session.db.admin().ModifyNamespace(name_space);
}

void DropNamespace(Session& session, Arguments& arguments) {
  session.db.admin().DeleteNamespace(OnlyArgument(arguments, "the namespace"));
}

void DescribeNamespace(Session& session, Arguments& arguments) {
  const NamespaceDescriptor name_space =
      session.db.admin().DescribeNamespace(OnlyArgument(arguments, "the namespace"));
  std::string text = fmt::format("{{NAME => '{}'", name_space.name);
  for (const auto& [key, value] : name_space.configuration) {
    text += fmt::format(", {} => '{}'", Bytes::ToStringBinary(key), Bytes::ToStringBinary(value));
  }
  session.out.Line("DESCRIPTION\n" + text + "}\nQuota is disabled");
}

void ListNamespaces(Session& session, Arguments& arguments) {
  const std::string pattern = TakePattern(arguments);
  arguments.Finish();
  std::vector<std::string> names;
  for (const NamespaceDescriptor& name_space : session.db.admin().ListNamespaces()) {
    // Unlike `list`, this one finds its pattern anywhere in a name.
    if (MatchesWhole(".*(?:" + pattern + ").*", name_space.name)) names.push_back(name_space.name);
  }
  session.out.List("NAMESPACE", names);
}

void ListNamespaceTables(Session& session, Arguments& arguments) {
  const Admin admin = session.db.admin();
  const std::string wanted = admin.DescribeNamespace(OnlyArgument(arguments, "the namespace")).name;
  std::vector<std::string> names;
  for (const std::string& table : admin.ListTables()) {
    const TableName name = TableName::Parse(table);
    if (name.name_space == wanted) names.push_back(name.qualifier);
  }
  session.out.List("TABLE", names);
}

constexpr auto kCommands = std::to_array<Command>({
    {"create_namespace", CreateNamespace, R"(Create a namespace.
  create_namespace 'app'
  create_namespace 'app', {'owner' => 'ann'})",
     Subject::kOther},
    {"alter_namespace", AlterNamespace, R"(Set or remove properties of a namespace.
  alter_namespace 'app', {METHOD => 'set', 'owner' => 'bob'}
  alter_namespace 'app', {METHOD => 'unset', NAME => 'owner'})",
     Subject::kNamespace},
    {"describe_namespace", DescribeNamespace, R"(Show a namespace's properties.
  describe_namespace 'app')",
     Subject::kNamespace},
    {"drop_namespace", DropNamespace, R"(Delete a namespace that has no tables.
  drop_namespace 'app')",
     Subject::kNamespace},
    {"list_namespace", ListNamespaces,
     R"(List the namespaces, or those in whose name a regular expression is found.
  list_namespace
  list_namespace 'ap.*')",
     Subject::kNamespace},
    {"list_namespace_tables", ListNamespaceTables, R"(List the tables of a namespace.
  list_namespace_tables 'app')",
     Subject::kNamespace},
});

}  // namespace

std::span<const Command> NamespaceCommands() { return kCommands; }

}  // namespace hblite::shell
