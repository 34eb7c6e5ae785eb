// The commands that say what a read did.
#include <array>

#include "cli/shell/command.h"
#include "cli/shell/queries.h"
#include "cli/shell/refuse.h"
#include "hblite/explain.h"

namespace hblite::shell {
namespace {

template <auto kTake>
void ExplainRead(Session& session, Arguments& arguments) {
  const auto read = kTake(arguments);
  if (read.format.all != CellFormat().all || !read.format.by_column.empty()) {
    Unsupported("Formatters are not supported by explain, which shows bytes as they are stored");
  }
  ExplainOptions options{.check_interrupt = [&] { session.CheckInterrupt(); }};
  if (read.format.max_length != std::string::npos) options.max_value_bytes = read.format.max_length;
  std::string text = ToText(Explain(session.db, read.table, read.query, options));
  text.pop_back();
  session.out.Line(text);
}

constexpr auto kCommands = std::to_array<Command>({
    {"explain get", ExplainRead<TakeGet>,
     "Run a get, and say which files it read and why each cell was returned or hidden.\n"
     "It takes what get takes: COLUMN, VERSIONS, TIMESTAMP, TIMERANGE, FILTER and MAXLENGTH.\n"
     "  explain get 't1', 'r1'\n"
     "  explain get 't1', 'r1', {COLUMN => 'f:q', VERSIONS => 3}",
     Subject::kCell},
    {"explain scan", ExplainRead<TakeScan>,
     "The same for a scan. It lists the first 1,000 stored cells, and counts the rest.\n"
     "It takes what scan takes: STARTROW, STOPROW, ROWPREFIXFILTER, COLUMNS, VERSIONS, TIMERANGE,\n"
     "FILTER, LIMIT, REVERSED, RAW and so on.\n"
     "  explain scan 't1', {STARTROW => 'a', STOPROW => 'c'}"},
});

}  // namespace

std::span<const Command> ExplainCommands() { return kCommands; }

}  // namespace hblite::shell
