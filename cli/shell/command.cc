#include "cli/shell/command.h"

#include "cli/shell/refuse.h"
#include "hblite/comparator.h"
#include "model/attribute.h"

namespace hblite::shell {

std::vector<CommandGroup> CommandGroups() {
  return {
      {"general", GeneralCommands()},      //
      {"ddl", TableCommands()},            //
      {"namespace", NamespaceCommands()},  //
      {"dml", DataCommands()},             //
      {"tools", RegionCommands()},         //
      {"snapshots", SnapshotCommands()},   //
      {"feed", FeedCommands()},            //
      {"explain", ExplainCommands()},      //
  };
}

const Command* FindCommand(std::string_view name) {
  if (name == "desc") name = "describe";
  if (name == "quit") name = "exit";
  static const std::vector<CommandGroup> groups = CommandGroups();
  for (const CommandGroup& group : groups) {
    for (const Command& command : group.commands) {
      if (command.name == name) return &command;
    }
  }
  return nullptr;
}

bool Session::Confirm(std::string_view question) const {
  out.Line(fmt::format("\n{} (y/n)?", question));
  out.Flush();
  const std::string answer = input->TakeAnswer();
  const auto is = [&](const char* word) { return EqualsIgnoringCase(answer, word); };
  if (is("y") || is("yes")) return true;
  if (is("n") || is("no")) return false;
  // HBase would take a script's next statement for a no, and lose it.
  Invalid("Expected y or n on the next line, not {}", Quoted(answer));
}

std::string OnlyArgument(Arguments& arguments, std::string_view name) {
  std::string text = arguments.Take(name).Text();
  arguments.Finish();
  return text;
}

std::string TakePattern(Arguments& arguments) {
  const auto pattern = arguments.TakeOptional("the pattern");
  return pattern ? pattern->Text() : ".*";
}

bool MatchesWhole(std::string_view pattern, std::string_view name) {
  if (pattern == ".*") return true;
  return RegexStringComparator(fmt::format(R"(\A(?:{})\z)", pattern)).Compare(name) == 0;
}

bool MatchesTable(std::string_view pattern, std::string_view table) {
  return MatchesWhole(pattern, table) || (table.find(':') == std::string_view::npos &&
                                          MatchesWhole(pattern, fmt::format("default:{}", table)));
}

}  // namespace hblite::shell
