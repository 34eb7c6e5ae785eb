#include "cli/shell/interpreter.h"

#include <fmt/ranges.h>

#include <chrono>

#include "cli/shell/refuse.h"

namespace hblite::shell {
namespace {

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

bool NamesTable(const Command& command) {
  return command.subject == Subject::kTable || command.subject == Subject::kCell;
}

// Makes `t.scan` into `scan 'table'`.
void ResolveReceiver(Statement& statement, const Session& session) {
  const auto table = session.table_references.find(statement.receiver);
  if (table == session.table_references.end()) {
    Unsupported("Ruby method calls are not supported, and {0} is no table: {0} = get_table 'name'",
                Excerpt(statement.receiver));
  }
  const Command* command = FindCommand(statement.command);
  if (command == nullptr || NamesTable(*command)) {
    statement.arguments.insert(statement.arguments.begin(),
                               {.kind = Value::Kind::kString, .text = table->second});
  }
}

void Run(Statement& statement, Session& session) {
  if (!statement.receiver.empty()) ResolveReceiver(statement, session);
  const Command* command = FindCommand(statement.command);
  if (command == nullptr) {
    Unsupported("The command {} is not supported; help lists those that are",
                Quoted(statement.command));
  }
  const auto start = std::chrono::steady_clock::now();
  try {
    Arguments arguments(statement);
    command->run(session, arguments);
  } catch (const Error& error) {
    const bool named = NamesTable(*command) || command->subject == Subject::kNamespace;
    if (statement.arguments.empty() || !named) throw;
    throw Error(error.code(), Reworded(error, statement.arguments[0].text, session));
  }
  if (!statement.variable.empty()) {
    session.table_references[statement.variable] = statement.arguments[0].text;
  }
  if (command->name != "help" && command->name != "exit" && command->name != "puts") {
    const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
    session.out.Line(fmt::format("Took {:.4f} seconds", took.count()));
  }
}

}  // namespace

bool RunNext(Parser& parser, Session& session) {
  std::optional<Statement> statement = parser.Next();
  if (!statement) return false;
  session.CheckInterrupt();
  session.input = &parser;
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
