#include "cli/shell/interpreter.h"

#include <fmt/format.h>

#include <array>
#include <chrono>

#include "cli/shell/refuse.h"

namespace hblite::shell {
namespace {

void Help(Session& session, Arguments& arguments);

void Exit(Session& session, Arguments& arguments) {
  const auto status = arguments.TakeOptional("the status");
  arguments.Finish();
  session.exit_status = status ? static_cast<int>(status->Long(0, 255)) : 0;
}

constexpr auto kOwnCommands = std::to_array<Command>({
    {"help", Help, "List the commands, or explain one.\n  help\n  help 'scan'"},
    {"exit", Exit, "Close the store and leave, with status 0 or the one given.\n  exit\n  exit 3"},
});

std::array<std::span<const Command>, 5> CommandGroups() {
  return {AdminCommands(), DataCommands(), RegionCommands(), SnapshotCommands(), kOwnCommands};
}

const Command& Find(std::string_view name) {
  if (name == "desc") name = "describe";
  if (name == "quit") name = "exit";
  for (const std::span<const Command> group : CommandGroups()) {
    for (const Command& command : group) {
      if (command.name == name) return command;
    }
  }
  Unsupported("The command {} is not supported; help lists those that are", Quoted(name));
}

void Help(Session& session, Arguments& arguments) {
  const auto topic = arguments.TakeOptional("the command");
  arguments.Finish();
  if (topic) {
    session.out.Line(Find(topic->Text()).help);
    return;
  }
  for (const std::span<const Command> group : CommandGroups()) {
    for (const Command& command : group) {
      const std::string_view summary = command.help.substr(0, command.help.find('\n'));
      session.out.Line(fmt::format("{:<20} {}", command.name, summary));
    }
  }
  session.out.Line(R"(Quote names, and use double quotes for binary bytes: "key\x00\xFF".)");
}

// What HBase's shell says for the errors that it rewords. `subject` is the first argument.
std::string Reworded(const Error& error, const std::string& subject, const Session& session) {
  switch (error.code()) {
    case ErrorCode::kTableNotFound:
      return fmt::format("Unknown table {}!", subject);
    case ErrorCode::kTableExists:
      return fmt::format("Table already exists: {}!", subject);
    case ErrorCode::kTableNotEnabled:
      return fmt::format("Table {} is disabled!", subject);
    case ErrorCode::kTableNotDisabled:
      return fmt::format("Table {} is enabled. Disable it first.", subject);
    case ErrorCode::kNamespaceNotFound:
      return fmt::format("Unknown namespace {}!", subject.substr(0, subject.find(':')));
    case ErrorCode::kNoSuchColumnFamily: {
      std::vector<std::string> names;
      for (const FamilyDescriptor& family : session.db.admin().DescribeTable(subject).families) {
        names.push_back(Bytes::ToStringBinary(family.name) + ":*");
      }
      return fmt::format("Unknown column family! Valid column names: {}", fmt::join(names, ", "));
    }
    default:
      return error.what();
  }
}

void Run(const Statement& statement, Session& session) {
  const Command& command = Find(statement.command);
  const auto start = std::chrono::steady_clock::now();
  try {
    Arguments arguments(statement);
    command.run(session, arguments);
  } catch (const Error& error) {
    if (statement.arguments.empty() || !command.names_table) throw;
    throw Error(error.code(), Reworded(error, statement.arguments[0].text, session));
  }
  if (command.run != Help && command.run != Exit) {
    const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
    session.out.Line(fmt::format("Took {:.4f} seconds", took.count()));
  }
}

}  // namespace

bool RunNext(Parser& parser, Session& session) {
  const std::optional<Statement> statement = parser.Next();
  if (!statement) return false;
  session.CheckInterrupt();
  Run(*statement, session);
  return !session.exit_status;
}

void RunScript(std::string_view name, LineSource source, Session& session) {
  Parser parser(std::move(source));
  try {
    while (RunNext(parser, session)) session.out.Flush();
  } catch (const Error& error) {
    session.out.Flush();
    throw Error(error.code(),
                fmt::format("{}:{}: {}", name, parser.statement_line(), error.what()));
  }
}

}  // namespace hblite::shell
