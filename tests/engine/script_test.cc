// Runs the scripts in the engine's language, and tests the runner itself.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <map>

#include "tests/engine/fakes.h"
#include "tests/engine/printing.h"
#include "tests/engine/script_parser.h"
#include "tests/engine/script_runner.h"

namespace hblite::test {
namespace {

std::string PrintError(const Error& error) {
  return "error: " + testing::PrintToString(error.code()) + '\n';
}

std::string OrNoCells(const std::string& text) { return text.empty() ? "(no cells)\n" : text; }

std::string PrintOutcome(const Action& action, const Outcome& outcome) {
  if (outcome.error) return PrintError(*outcome.error);
  std::string cells = Print(outcome.row.cells());
  if (std::holds_alternative<Get>(action)) return OrNoCells(cells);
  if (!std::holds_alternative<CheckAndMutate>(action)) return cells;
  return (outcome.processed ? "true\n" : "false\n") + cells;
}

class Session {
 public:
  std::string Run(const std::string& command) {
    std::string output;
    for (Line& line : Line::ParseAll(command)) {
      try {
        output += RunLine(line);
        line.CheckUsed();
      } catch (const Error& error) {
        output += PrintError(error);
      }
    }
    return output.empty() ? "ok" : output;
  }

 private:
  std::string RunLine(Line& line) {
    const std::string verb = line.TakeWord();
    if (verb == "scan") {
      OpenScan(line);
      return Next(std::numeric_limits<int>::max());
    }
    if (verb == "next") return Next(std::stoi(line.TakeWord()));
    if (verb == "batch") return Batch(line);
    if (verb == "stores") return Stores();
    return RunSilent(verb, line) ? "" : Apply(ParseAction(verb, line));
  }

  // False if the verb is not one of those that print nothing.
  bool RunSilent(const std::string& verb, Line& line) {
    const Admin admin = db_.admin();
    if (verb == "create") {
      const std::vector<std::string> splits = ParseList(line.TakeOption("splits"));
      const TableDescriptor table = ParseTable(line);
      admin.CreateTable(table, splits);
      table_ = table.name;
    } else if (verb == "alter") {
      admin.ModifyTable(ParseTable(line));
    } else if (verb == "use") {
      table_ = line.TakeBytes();
    } else if (verb == "disable") {
      admin.DisableTable(table_);
    } else if (verb == "enable") {
      admin.EnableTable(table_);
    } else if (verb == "drop") {
      admin.DeleteTable(table_);
    } else if (verb == "truncate") {
      admin.TruncateTable(table_, line.TakeFlag("preserve-splits"));
    } else if (verb == "split") {
      admin.Split(table_, line.TakeBytes());
    } else if (verb == "flush") {
      admin.Flush(table_, {.families = ParseList(line.TakeOption("families"))});
    } else if (verb == "compact") {
      const auto compact = line.TakeFlag("major") ? &Admin::MajorCompact : &Admin::Compact;
      (admin.*compact)(table_, {.families = ParseList(line.TakeOption("families"))});
    } else if (verb == "clock") {
      clock_->SetWall(std::stoll(line.TakeWord()));
    } else if (verb == "reopen") {
      db_.Close();
      db_ = Connection::Open("/store", options_);
    } else if (verb == "open-scan") {
      OpenScan(line);
    } else {
      return false;
    }
    return true;
  }

  std::string Apply(const Action& action) {
    const Table table = db_.table(table_);
    Outcome outcome;
    if (const auto* get = std::get_if<Get>(&action)) outcome.row = table.Get(*get);
    if (const auto* one = std::get_if<Mutation>(&action)) outcome.row = table.Mutate(*one);
    if (const auto* all = std::get_if<RowMutations>(&action)) outcome.row = table.MutateRow(*all);
    if (const auto* check = std::get_if<CheckAndMutate>(&action)) {
      outcome = table.CheckAndMutate(*check);
    }
    return PrintOutcome(action, outcome);
  }

  std::string Batch(Line& line) {
    std::vector<Action> actions;
    actions.reserve(line.children.size());
    for (Line& child : line.children) actions.push_back(ParseAction(child.TakeWord(), child));
    const std::vector<Outcome> outcomes = db_.table(table_).Batch(actions);
    std::string output;
    for (std::size_t i = 0; i < actions.size(); ++i) {
      const std::string text = PrintOutcome(actions[i], outcomes.at(i));
      output += text.empty() ? "ok\n" : text;
    }
    return output;
  }

  void OpenScan(Line& line) {
    scan_ = ParseScan(line);
    scanner_ = db_.table(table_).Scan(scan_);
  }

  std::string Next(int results) {
    std::string output;
    for (int i = 0; i < results; ++i) {
      const Row* row = scanner_.value().Next();
      if (row == nullptr) break;
      if (i > 0 && scan_.batch > 0) output += "--\n";
      output += Print(row->cells(), scan_.raw);
    }
    return OrNoCells(output);
  }

  std::string Stores() {
    std::string output;
    for (const RegionMetrics& region : db_.admin().GetRegionMetrics(table_)) {
      for (const StoreMetrics& store : region.stores) {
        output += fmt::format("[{},{}) {}: memstore={} files={} cells={}\n",
                              Bytes::ToStringBinary(region.info.start_key),
                              Bytes::ToStringBinary(region.info.end_key), store.family,
                              store.memstore_cells, store.files, store.file_cells);
      }
    }
    return output;
  }

  std::shared_ptr<FakeClock> clock_ = std::make_shared<FakeClock>(100);
  Options options_ = ManualOptions(clock_);
  Connection db_ = Connection::Open("/store", options_);
  std::string table_;
  Scan scan_;
  std::optional<Scanner> scanner_;
};

ScriptHandler NewSession() {
  return [session = std::make_shared<Session>()](auto& command) { return session->Run(command); };
}

const bool kAdded = AddScripts("EngineScript", "engine", NewSession) &&
                    AddScripts("FilterScript", "filters", NewSession) &&
                    AddScripts("HBaseScript", "hbase", NewSession);

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::string Echo(const std::string& command) { return command; }

TEST(ScriptRunner, ReportsAndRewritesOnlyWrongOutput) {
  const ScriptResult result = RunScript("# note\na\n----\na\n\nb\nc\n----\nx", Echo);
  EXPECT_THAT(result.failures, ElementsAre("6:\nb\nc\n---- expected\nx\n---- actual\nb\nc\n"));
  EXPECT_EQ(result.rewritten, "# note\na\n----\na\n\nb\nc\n----\nb\nc\n");
}

TEST(ScriptRunner, FramesOutputThatHoldsBlankLines) {
  const auto handler = [](const std::string& /*command*/) { return "x\n\ny"; };
  const std::string framed = "a\n----\n----\nx\n\ny\n----\n----\n";
  EXPECT_EQ(RunScript("a\n----\n", handler).rewritten, framed);
  EXPECT_THAT(RunScript(framed, handler).failures, IsEmpty());
}

TEST(ScriptRunner, FailsAScriptThatChecksNothing) {
  EXPECT_THAT(RunScript("# note\n", Echo).failures, ElementsAre(HasSubstr("runs nothing")));
  EXPECT_THAT(RunScript("a\n----\na\n\nb\n", Echo).failures, ElementsAre(HasSubstr("no ----")));
}

TEST(ScriptRunner, FailsOnAMisspeltOption) {
  EXPECT_THAT(RunScript("create t f\nscan revesed\n----\n(no cells)\n", NewSession()).failures,
              ElementsAre(HasSubstr("unknown word revesed")));
}

}  // namespace
}  // namespace hblite::test
