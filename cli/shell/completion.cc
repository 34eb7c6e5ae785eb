#include "cli/shell/completion.h"

#include <algorithm>
#include <set>

#include "hblite/bytes.h"
#include "hblite/filters/column_filters.h"

namespace hblite::shell {
namespace {

using Names = std::set<std::string>;

constexpr int kMostRows = 100;
constexpr int kMostColumns = 1000;
constexpr std::string_view kCapitals = "ABCDEFGHIJKLMNOPQRSTUVWXYZ_";

// Where the cursor stands. The statement is unfinished, so the parser cannot tell.
struct Place {
  std::string command{};             // Empty while that is being typed.
  std::vector<std::string> given{};  // The strings before the cursor.
  std::string key{};                 // The latest word in capitals.
  char quote = 0;                    // That opened the string being typed, if any.
  std::string stem{};                // The word or string being typed.
};

void EndWord(const Session& session, char next, Place& place) {
  const std::string word = std::exchange(place.stem, "");
  if (word.empty()) return;
  if (place.command == "explain") {
    place.command += " " + word;
  } else if (!place.command.empty()) {
    if (word.find_first_not_of(kCapitals) == std::string::npos) place.key = word;
  } else if (next != '.') {
    place.command = word;
  } else if (session.table_references.contains(word)) {
    place.given.push_back(session.table_references.at(word));
  }
}

Place Locate(const Session& session, std::string_view typed) {
  Place place;
  for (std::size_t i = 0; i < typed.size(); ++i) {
    const char c = typed[i];
    if (place.quote != 0 && c == place.quote) {
      place.given.push_back(Bytes::ToBytesBinary(std::exchange(place.stem, "")));
      place.quote = 0;
    } else if (place.quote != 0 || std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_') {
      place.stem += c;
      if (c == '\\' && i + 1 < typed.size()) place.stem += typed[++i];
    } else {
      EndWord(session, c, place);
      if (c == '\'' || c == '"') place.quote = c;
      if (c == ';' || (c == '=' && place.key.empty() && place.given.empty())) place = {};
    }
  }
  return place;
}

// Of a command with two words, the one that follows `before`.
Names CommandWords(std::string_view before) {
  Names names;
  for (const CommandGroup& group : CommandGroups()) {
    for (const Command& command : group.commands) {
      if (!command.name.starts_with(before)) continue;
      const std::string_view rest = command.name.substr(before.size());
      names.emplace(rest.substr(0, rest.find(' ')));
    }
  }
  return names;
}

void AddKeys(std::string_view help, Names& names) {
  for (std::size_t at = 0; (at = help.find_first_of(kCapitals, at)) != std::string_view::npos;) {
    const std::string_view word = help.substr(at, help.find_first_not_of(kCapitals, at) - at);
    if (word.size() > 2 && (at == 0 || help[at - 1] != '\'')) names.emplace(word);
    at += word.size();
  }
}

Names KeysOf(const Command& command) {
  Names names;
  AddKeys(command.help, names);
  if (command.name.starts_with("alter")) AddKeys(FindCommand("create")->help, names);
  return names;
}

Names SubjectNames(const Admin& admin, Subject subject) {
  Names names;
  if (subject == Subject::kCommand) return CommandWords("");
  if (subject == Subject::kNamespace) {
    for (const NamespaceDescriptor& name_space : admin.ListNamespaces()) {
      names.insert(name_space.name);
    }
  } else if (subject == Subject::kSnapshot) {
    for (const SnapshotDescription& snapshot : admin.ListSnapshots()) names.insert(snapshot.name);
  } else if (subject != Subject::kOther) {
    for (const std::string& table : admin.ListTables()) names.insert(table);
  }
  return names;
}

Names RowKeys(const Table& table, const std::string& prefix) {
  Names names;
  const Scan scan = Scan().WithPrefix(prefix).WithFilter(FirstKeyOnlyFilter());
  for (const Row& row : table.Scan(Scan(scan).WithLimit(kMostRows))) names.emplace(row.key());
  if (names.size() < kMostRows) return names;
  // With the last key among them, what they all start with is true of the rest as well.
  Scan back = Scan().Reversed().WithLimit(1).WithFilter(FirstKeyOnlyFilter());
  back.WithStartRow(scan.stop_row, /*inclusive=*/scan.stop_row.empty());
  for (const Row& row : table.Scan(back)) names.emplace(row.key());
  return names;
}

// The table's families, or once one is typed the columns of the row.
Names ColumnNames(const Session& session, const Place& place, bool has_row) {
  Names names;
  if (has_row && place.stem.find(':') != std::string::npos) {
    const Get get = Get(place.given[1]).WithStoreLimit(kMostColumns);
    for (const Cell& cell : session.db.table(place.given[0]).Get(get)) {
      names.insert(std::string(cell.family).append(":").append(cell.qualifier));
    }
    return names;
  }
  for (const FamilyDescriptor& family : session.db.admin().DescribeTable(place.given[0]).families) {
    names.insert(place.key == "NAME" ? family.name : family.name + ":");
  }
  return names;
}

Names QuotedNames(const Session& session, const Command& command, const Place& place) {
  if (place.given.empty()) return SubjectNames(session.db.admin(), command.subject);
  const bool cell = command.subject == Subject::kCell;
  const bool listed = cell && place.key.empty();
  if ((listed && place.given.size() == 1) || place.key.ends_with("ROW") ||
      place.key == "ROWPREFIXFILTER") {
    return RowKeys(session.db.table(place.given[0]), Bytes::ToBytesBinary(place.stem));
  }
  if ((listed && (place.given.size() == 2 || command.name.ends_with("get"))) ||
      place.key.starts_with("COLUMN") || place.key == "NAME") {
    return ColumnNames(session, place, cell && place.given.size() > 1);
  }
  return {};
}

// As they are typed between `quote`s. Single quotes cannot hold all bytes.
Names Spelled(const Names& names, char quote) {
  Names spelled;
  for (const std::string& name : names) {
    std::string text;
    for (const char c : Bytes::ToStringBinary(name)) {
      if (c == quote || (c == '#' && quote == '"')) text += '\\';
      text += c;
    }
    if (quote == '"' || Bytes::ToStringBinary(name) == name) spelled.insert(text);
  }
  return spelled;
}

}  // namespace

Completion Complete(const Session& session, std::string_view typed) try {
  const Place place = Locate(session, typed);
  const Command* command = FindCommand(place.command);
  Names names;
  std::string ending = " ";
  if (command == nullptr) {
    if (place.quote == 0) names = CommandWords(place.command.empty() ? "" : place.command + " ");
  } else if (place.quote != 0) {
    names = Spelled(QuotedNames(session, *command, place), place.quote);
    ending = place.quote;
  } else if (place.given.empty()) {
    for (const std::string& name : SubjectNames(session.db.admin(), command->subject)) {
      names.insert("'" + name);
    }
    ending = "'";
  } else {
    names = KeysOf(*command);
    ending = " => ";
  }
  std::erase_if(names, [&](const std::string& name) { return !name.starts_with(place.stem); });
  if (names.empty()) return {};

  const std::string& first = *names.begin();
  const std::string common(first.begin(), std::ranges::mismatch(first, *names.rbegin()).in1);
  Completion completion = {.insertion = common.substr(place.stem.size())};
  if (names.size() > 1) {
    completion.choices.assign(names.begin(), names.end());
  } else if (!first.ends_with(':')) {
    completion.insertion += ending;
  }
  return completion;
} catch (const Error&) {
  return {};  // Such as for a table that does not exist. Running the statement will say so.
}

}  // namespace hblite::shell
