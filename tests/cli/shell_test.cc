// The shell's language and commands, on a store in memory. command_test.sh runs the real binary.
#include <gtest/gtest.h>

#include <cstdlib>
#include <ctime>
#include <fstream>
#include <random>
#include <sstream>

#include "cli/shell/completion.h"
#include "cli/shell/interpreter.h"
#include "cli/shell/units.h"
#include "hblite/hblite.h"
#include "tests/engine/script_runner.h"

namespace hblite::shell {
namespace {

LineSource LinesOf(const std::string& text) {
  return [in = std::make_shared<std::istringstream>(text)](bool /*continued*/) {
    std::string line;
    return std::getline(*in, line) ? std::optional(in->eof() ? line : line + '\n') : std::nullopt;
  };
}

class FrozenClock : public Clock {
 public:
  std::int64_t WallMillis() override { return 1'700'000'000'000; }
  std::chrono::nanoseconds Monotonic() override { return {}; }
  void Sleep(std::chrono::nanoseconds /*duration*/) override {}
  bool IsFrozen() override { return true; }
};

struct TestShell {
  // The output, then any error. The lines that say how long a command took are left out.
  std::string Run(const std::string& script) {
    std::stringstream out;
    Printer printer(out, epoch_timestamps);
    printer.set_width(width);
    Session session = {.db = db, .out = printer, .signal = signal};
    try {
      RunScript("script", LinesOf(script), session);
    } catch (const Error& error) {
      out << "ERROR: " << error.what() << '\n';
    }
    std::string kept;
    for (std::string line; std::getline(out, line);) {
      if (!line.starts_with("Took ")) kept += line + '\n';
    }
    return kept;
  }

  Connection db = Connection::OpenInMemory(
      {.manual_maintenance = true, .clock = std::make_shared<FrozenClock>()});
  std::atomic<int> signal = 0;
  bool epoch_timestamps = true;
  std::size_t width = 0;
};

const bool kAdded = test::AddScripts("ShellScript", "shell", [] {
  return [shell = std::make_shared<TestShell>()](const std::string& command) {
    return shell->Run(command);
  };
});

std::vector<std::string> StartKeys(const TestShell& shell, const char* table) {
  std::vector<std::string> keys;
  for (const RegionInfo& region : shell.db.admin().GetRegions(table)) {
    keys.push_back(Bytes::ToStringBinary(region.start_key));
  }
  return keys;
}

TEST(Shell, CountsAndDeletesRowsThatAreTooWideToRead) {
  TestShell shell;
  shell.Run("create 't', 'f', CONFIGURATION => {'hbase.table.max.rowsize' => 1000}");
  for (int i = 0; i < 100; ++i) {
    shell.db.table("t").Put(Put("r", 1).Add("f", std::to_string(i), std::string(100, 'v')));
  }
  ASSERT_NE(shell.Run("scan 't'").find("ERROR"), std::string::npos);
  EXPECT_EQ(shell.Run("count 't'; deleteall 't', {ROWPREFIXFILTER => 'r'}; count 't'"),
            "1 row(s)\n0 row(s)\n");
}

// The even splits are those that HBase 2.6.4's RegionSplitter gives.
TEST(Shell, SplitsRegions) {
  const std::string file = testing::TempDir() + "hblite-splits-" + std::to_string(getpid());
  std::ofstream(file) << "\xEF\xBB\xBFg\r\n\r\np\\x00";
  const std::pair<std::string, std::vector<std::string>> cases[] = {
      {R"(SPLITS => ['b', "\xFF", 'a\x00'])", {"", R"(a\x00)", "b", R"(\xFF)"}},
      {"SPLITS_FILE => '" + file + "'", {"", "g", R"(p\x00)"}},
      {"NUMREGIONS => 3, SPLITALGO => 'HexStringSplit'", {"", "55555555", "aaaaaaaa"}},
      {"NUMREGIONS => 3, SPLITALGO => 'DecimalStringSplit'", {"", "33333333", "66666666"}},
      {"NUMREGIONS => 2, SPLITALGO => 'UniformSplit'", {"", R"(\x80\x00\x00\x00\x00\x00\x00\x00)"}},
      {"NUMREGIONS => 3, SPLITALGO => 'UniformSplit'",
       {"", "UUUUUUUU", R"(\xAA\xAA\xAA\xAA\xAA\xAA\xAA\xAA)"}},
  };
  for (const auto& [options, keys] : cases) {
    TestShell shell;
    EXPECT_EQ(shell.Run("create 't', 'f', " + options), "Created table t\n");
    EXPECT_EQ(StartKeys(shell, "t"), keys) << options;
  }
  std::remove(file.c_str());
}

// The names in the first column of what list_regions prints.
std::vector<std::string> RegionNames(TestShell& shell) {
  std::istringstream lines(shell.Run("list_regions 't'"));
  std::vector<std::string> names;
  for (std::string word; lines >> word;) {
    if (word.starts_with("t,")) names.push_back(word);
  }
  return names;
}

TEST(Shell, SplitsAndMergesRegionsByTheNamesThatItLists) {
  using Keys = std::vector<std::string>;
  TestShell shell;
  shell.Run(R"(create 't', {NAME => 'f', BLOCKSIZE => 1024}, SPLITS => ["m\xFF"])");
  for (int row = 1000; row < 2000; ++row) {
    shell.db.table("t").Put(Put(std::to_string(row)).Add("f", "q", std::string(100, 'v')));
  }
  EXPECT_EQ(shell.Run("split 't'; split '" + RegionNames(shell)[1] + "', 'x'"), "");
  const Keys starts = StartKeys(shell, "t");
  ASSERT_EQ(starts.size(), 4);
  EXPECT_TRUE(starts[1] > "1400" && starts[1] < "1600") << starts[1];
  EXPECT_EQ(starts[3], "x");

  const Keys names = RegionNames(shell);
  const auto encoded = [&](int i) { return "'" + names[i].substr(names[i].size() - 33, 32) + "'"; };
  const std::string merge = "merge_region " + encoded(0) + "," + encoded(2) + "," + encoded(1);
  EXPECT_TRUE(shell.Run(merge).starts_with("ERROR"));
  EXPECT_EQ(shell.Run(merge + ", true"), "");
  EXPECT_EQ(StartKeys(shell, "t"), (Keys{"", "x"}));
  EXPECT_TRUE(shell.Run(merge).starts_with("ERROR: script:1: Unknown region"));
}

TEST(Shell, ListsSnapshots) {
  setenv("TZ", "JST-9", 1);
  tzset();
  TestShell shell;
  shell.Run("create 't', 'f'; snapshot 't', 'a'; snapshot 't', 'ab', TTL => 60; snapshot 't', 'b'");
  EXPECT_EQ(shell.Run("list_snapshots 'a.?'"),
            "SNAPSHOT  TABLE + CREATION TIME + TTL(Sec)\n"
            " a t (2023-11-15 07:13:20 +0900) FOREVER\n"
            " ab t (2023-11-15 07:13:20 +0900) 60\n"
            "2 row(s)\n");
}

TEST(Shell, CreateReadsWhatDescribePrints) {
  TestShell shell;
  shell.Run(
      "create 'a', {NAME => 'f', TTL => 90061, BLOCKSIZE => 1536, NEW_VERSION_BEHAVIOR => true,"
      " CONFIGURATION => {'a.b' => 'c'}}");
  const auto family_of = [&](const std::string& table) {
    const std::string text = shell.Run("describe '" + table + "'");
    const std::size_t start = text.find("{NAME");
    return text.substr(start, text.find('\n', start) - start);
  };
  EXPECT_EQ(shell.Run("create 'b', " + family_of("a")), "Created table b\n");
  EXPECT_EQ(family_of("b"), family_of("a"));
}

TEST(Shell, UnitsRoundTrip) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 2000; ++i) {
    const auto amount = static_cast<std::int64_t>(random() >> (1 + random() % 63));
    EXPECT_EQ(ParseSize("size", SizeText(amount)), amount);
    EXPECT_EQ(ParseDuration("time", DurationText(amount)), amount);
  }
}

// As Java's LocalDateTime prints them.
TEST(Shell, PrintsLocalTimes) {
  const auto in_zone = [](const char* zone, std::int64_t timestamp) {
    setenv("TZ", zone, 1);
    tzset();
    std::ostringstream out;
    const std::string text = Printer(out).Describe({.timestamp = timestamp});
    return text.substr(10, text.find(',') - 10);
  };
  EXPECT_EQ(in_zone("UTC0", 0), "1970-01-01T00:00");
  EXPECT_EQ(in_zone("UTC0", 1000), "1970-01-01T00:00:01");
  EXPECT_EQ(in_zone("UTC0", 60'001), "1970-01-01T00:01:00.001");
  EXPECT_EQ(in_zone("UTC0", kLatestTimestamp - 1), "+292278994-08-17T07:12:55.806");
  EXPECT_EQ(in_zone("JST-9", 1'700'000'000'120), "2023-11-15T07:13:20.120");
}

TEST(Shell, WrapsColumnsOnATerminal) {
  TestShell shell;
  shell.Run("create 't', 'f'; put 't', 'a-rather-long-row-key-here', 'f:q', 'value', 5");
  shell.width = 40;
  EXPECT_EQ(shell.Run("scan 't'"),
            "ROW         COLUMN+CELL\n"
            " a-rather-l column=f:q, timestamp=5, val\n"
            " ong-row-ke ue=value\n"
            " y-here\n"
            "1 row(s)\n");
}

TEST(Shell, WrapsBetweenCharacters) {
  TestShell shell;
  shell.Run("create 't', 'f'; put 't', 'ééééééééééé', 'f:q', 'aaaaaaaaa', 5");
  shell.width = 40;
  EXPECT_EQ(shell.Run("scan 't', FORMATTER => 'toString'"),
            "ROW         COLUMN+CELL\n"
            " éééééééééé column=f:q, timestamp=5, val\n"
            " é          ue=aaaaaaaaa\n"
            "1 row(s)\n");
}

TEST(Shell, Completes) {
  TestShell shell;
  shell.Run(R"(create_namespace 'app'; create 'users', 'info', 'log'; create 'usage', 'f'
      put 'users', 'ann', 'info:city', 1; put 'users', "b\x00'", 'info:age', 1
      snapshot 'users', 'monday')");
  // More rows than are offered, of which only the last has another start.
  for (int row = 1000; row <= 1200; ++row) {
    shell.db.table("usage").Put(
        Put(row < 1200 ? "ka" + std::to_string(row) : "kb").Add("f", "", ""));
  }
  std::ostringstream out;
  Printer printer(out);
  Session session = {.db = shell.db, .out = printer, .signal = shell.signal};
  session.table_references["u"] = "users";
  const std::pair<const char*, const char*> cases[] = {
      {"sca", "n "},
      {"list; trunc", "ate"},
      {"t = get_t", "able "},
      {"scan ", "'us"},
      {"scan 'use", "rs'"},
      {"scan 'users', {STA", "RTROW => "},
      {"scan 'users',\n  {LIMIT => 1, STARTROW => 'a", "nn'"},
      {"scan 'users', COLUMNS => ['info:a', 'l", "og:"},
      {"alter 'users', NAME => 'l", "og'"},
      {"alter 'users', NAME => 'log', BLOO", "MFILTER => "},
      {"get 'users', \"b", R"(\x00'")"},
      {"get 'users', 'b", ""},
      {"get 'users', 'ann', 'info:", "city'"},
      {"u.put 'ann', 'i", "nfo:"},
      {"put 'users', 'ann', 'info:city', 'i", ""},
      {"get 'usage', '", "k"},
      {"get 'missing', '", ""},
      {"drop_namespace 'a", "pp'"},
      {"restore_snapshot '", "monday'"},
      {"help 'major", "_compact'"},
      {"get 'users', \"\\", ""},
  };
  for (const auto& [typed, insertion] : cases) {
    EXPECT_EQ(Complete(session, typed).insertion, insertion) << typed;
  }
  EXPECT_EQ(Complete(session, "describe 'us").choices,
            (std::vector<std::string>{"usage", "users"}));
}

// An example may fail on this store, but not for how it is written.
TEST(Shell, HelpGivesExamplesThatItAccepts) {
  int examples = 0;
  for (const CommandGroup& group : CommandGroups()) {
    for (const Command& command : group.commands) {
      std::istringstream lines{std::string(command.help)};
      TestShell shell;
      shell.Run("create 't', 'f', 'g'; create_namespace 'app'");
      for (std::string line; std::getline(lines, line);) {
        if (!line.starts_with("  " + std::string(command.name))) continue;
        const std::string output = shell.Run(line + "\n#\n");
        for (const char* refusal : {"not supported", "Too few", "Too many", "Expected a"}) {
          EXPECT_EQ(output.find(refusal), std::string::npos) << line << ": " << output;
        }
        ++examples;
      }
    }
  }
  EXPECT_GT(examples, 80);
}

TEST(Shell, ReadsFilesAsEditorsSaveThem) {
  const std::string clean = "create 't',\n 'f'\nput 't', 'r', \\\n'f:q', 'a\nb'\nget 't', 'r'\nx\n";
  std::string saved = "\xEF\xBB\xBF";
  for (const char c : clean) saved += c == '\n' ? "\r\n" : std::string(1, c);
  const std::string output = TestShell().Run(clean);
  EXPECT_NE(output.find(R"(value=a\x0Ab)"), std::string::npos) << output;
  EXPECT_EQ(TestShell().Run(saved), output);
}

TEST(Shell, RunsNothingOnceInterrupted) {
  TestShell shell;
  shell.signal = 2;
  EXPECT_EQ(shell.Run("create 't', 'f'"), "ERROR: script:1: Interrupted\n");
  EXPECT_FALSE(shell.db.admin().TableExists("t"));
}

TEST(Shell, RefusesInputPastItsLimits) {
  TestShell shell;
  EXPECT_EQ(shell.Run("list " + std::string(1'000'000, '[')),
            "ERROR: script:1: Arrays and hashes may nest at most 32 deep\n");

  std::string values = "list 1";
  for (std::size_t i = 0; i < kMaxStatementValues; ++i) values += ",1";
  EXPECT_EQ(shell.Run(values), "ERROR: script:1: A statement may hold at most 100000 values\n");

  Parser endless([](bool continued) {
    return continued ? "#" + std::string(1 << 20, ' ') + "\n" : "list [\n";
  });
  EXPECT_THROW(endless.Next(), Error);
}

TEST(Shell, AnyBytesSurviveQuoting) {
  std::mt19937 random(2);
  for (int i = 0; i < 2000; ++i) {
    std::string bytes(random() % 12, '\0');
    std::string single = "'";
    std::string escaped = "\"";
    for (char& c : bytes) {
      c = random() % 2 == 0 ? static_cast<char>(random()) : "\\'\"#{x0\n"[random() % 8];
      if (c == '\r') c = ' ';
      single += c == '\\' || c == '\'' ? std::string{'\\', c} : std::string{c};
      escaped += c == '"' || c == '#' ? std::string{'\\', c} : Bytes::ToStringBinary({&c, 1});
    }
    const auto statement = Parser(LinesOf("x " + single.append("', ") + escaped + "\"")).Next();
    ASSERT_EQ(statement->arguments.size(), 2U);
    EXPECT_EQ(statement->arguments[0].text, bytes);
    EXPECT_EQ(statement->arguments[1].text, bytes);
  }
}

std::string Mutated(std::string text, const std::string& donor, std::mt19937& random) {
  constexpr std::string_view kSyntax = "'\"\\{}[](),;=>#-.:_09xu \n";
  for (auto edits = 1 + random() % 3; edits > 0; --edits) {
    const std::size_t at = random() % (text.size() + 1);
    const auto kind = random() % 4;
    if (kind == 0) text.erase(at, 1 + random() % 6);
    if (kind == 1) text.insert(at, 1, kSyntax[random() % kSyntax.size()]);
    if (kind == 2) text.replace(at, 1, 1, static_cast<char>(random()));
    if (kind == 3) text.insert(at, donor, random() % donor.size(), random() % 20);
  }
  return text;
}

// Anything but an hblite::Error escapes Run and fails the test, as does a sanitizer's report.
TEST(Shell, MutatedStatementsRunOrFailCleanly) {
  const std::vector<std::string> seeds = {
      "create 'u', {NAME => 'f', TTL => '90 SECONDS (1 MINUTE 30 SECONDS)', BLOCKSIZE => '8KB'}",
      "create('v', ['f'], SPLITS => ['a', 'b'], METADATA => {'k' => 1.50}); disable 'v'; drop 'v'",
      "create 'w', 'f', {NUMREGIONS => 2, SPLITALGO => 'UniformSplit'} # comment",
      R"(put 't', "r\x00\u00e9\u{1F600}\101\n", 'f:q', 'it\'s', 1_000, {TTL => 0x10})",
      "get 't', 'r', {COLUMN => ['f:q', 'f'], TIMERANGE => [0, 9], VERSIONS => 2, MAXLENGTH => 9}",
      R"x(scan 't', {FILTER => "PrefixFilter('r')", LIMIT => -1, REVERSED => true, BATCH => 1})x",
      "deleteall 't', {ROWPREFIXFILTER => 'r', CACHE => 2}, nil, 5; delete 't', 'r', 'f'",
      "incr 't', 'r', 'f:n', -3; count 't', 1; list 't.*'; describe 't'; help 'put'",
      "snapshot 't', 's', {TTL => 9}; clone_snapshot 's', 'c'; list_snapshots; delete_snapshot 's'",
      "alter 't', {NAME => 'g', TTL => 60 * 60, METADATA => {'k' => nil}}, {'delete' => 'g'}",
      "alter 't', METHOD => 'table_att_unset', NAME => ['READONLY']; truncate_preserve 't'",
      "hbase> x = get_table 't'; x.put 1, 'f:d', Bytes.toBytes(1.5); x.get 1, 'f:d:toDouble'",
      "disable_all 'u.*'\ny\nalter_namespace 'default', METHOD => 'unset', NAME => 'k'; status",
      "split 't', 'm'; list_regions 't'; merge_region ['t,,1', 'a'], true",
  };
  std::mt19937 random(3);
  int failed = 0;
  int ran = 0;
  for (int round = 0; round < 20; ++round) {
    TestShell shell;
    shell.Run("create 't', 'f'");
    for (int i = 0; i < 1000; ++i) {
      const std::string& seed = seeds[random() % seeds.size()];
      const std::string script = Mutated(seed, seeds[random() % seeds.size()], random);
      SCOPED_TRACE(Bytes::ToStringBinary(script));
      std::string output;
      ASSERT_NO_THROW(output = shell.Run(script));
      ++(output.find("ERROR: script:") == std::string::npos ? ran : failed);
    }
  }
  EXPECT_GT(ran, 500);
  EXPECT_GT(failed, 500);
}

}  // namespace
}  // namespace hblite::shell
