// cli/shell/command.h: what a command is, and what it works with.
#pragma once

#include <atomic>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/shell/arguments.h"
#include "cli/shell/printer.h"
#include "hblite/connection.h"
#include "hblite/error.h"

namespace hblite::shell {

struct Session {
  const Connection& db;
  Printer& out;
  const std::atomic<int>& signal;  // Nonzero when the user wants the work to stop.
  Parser* input = nullptr;         // Where the running statement came from.
  std::map<std::string, std::string> table_references{};  // By variable.
  std::optional<int> exit_status{};                       // Set by `exit`.

  // Long commands call this between rows.
  void CheckInterrupt() const {
    if (signal != 0) throw Error(ErrorCode::kDoNotRetry, "Interrupted");
  }

  // Prints the question and takes the next line of input as its answer, as HBase's shell does.
  [[nodiscard]] bool Confirm(std::string_view question) const;

  // In place of a question that need not be asked. A script may hold an answer all the same.
  void NoneToConfirm(std::string_view reason) const {
    out.Line(reason);
    input->AllowAnswer();
  }
};

// What a command's first argument names, for its errors and for completion.
enum class Subject {
  kTable,
  kCell,  // A table, and then a row and a column.
  kNamespace,
  kSnapshot,
  kCommand,
  kOther,
};

struct Command {
  std::string_view name;
  void (*run)(Session&, Arguments&);
  std::string_view help;  // Its first line is the summary. Its words in capitals are its keys.
  Subject subject = Subject::kTable;
};

struct CommandGroup {
  std::string_view name;
  std::span<const Command> commands;
};

std::span<const Command> GeneralCommands();
std::span<const Command> TableCommands();
std::span<const Command> NamespaceCommands();
std::span<const Command> DataCommands();
std::span<const Command> ExplainCommands();
std::span<const Command> RegionCommands();
std::span<const Command> SnapshotCommands();
std::span<const Command> FeedCommands();

std::vector<CommandGroup> CommandGroups();

// Null if there is none.
const Command* FindCommand(std::string_view name);

// For a command with one argument. `name` is for messages, as in "the table".
std::string OnlyArgument(Arguments& arguments, std::string_view name);

// The text of the next argument, or a pattern that matches everything.
std::string TakePattern(Arguments& arguments);

// Whether a Java regular expression matches all of a name; for a table, with or without "default:".
bool MatchesWhole(std::string_view pattern, std::string_view name);
bool MatchesTable(std::string_view pattern, std::string_view table);

}  // namespace hblite::shell
