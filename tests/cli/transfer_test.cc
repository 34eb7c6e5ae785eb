// Import and export, on stores in memory and real files. command_test.sh runs the real binary.
#include "cli/transfer/transfer.h"

#include <fmt/core.h>
#include <gtest/gtest.h>
#include <rapidjson/encodings.h>
#include <rapidjson/memorystream.h>

#include <algorithm>
#include <fstream>
#include <random>
#include <sstream>

#include "cli/transfer/text.h"
#include "hblite/hblite.h"
#include "tests/engine/temp_folder.h"

namespace hblite::transfer {
namespace {

using namespace std::string_literals;

struct Store {
  // Returns the error without the folder's name, or nothing.
  std::string Load(const std::string& text, Options options = {}) const {
    Complete(options);
    if (!options.timestamp) options.timestamp = 7;
    std::filesystem::remove(options.file);  // Some file systems sync a file that is overwritten.
    std::ofstream(options.file) << text;
    try {
      Import(&db, options).Write(db);
      return "";
    } catch (const Error& error) {
      const std::string message = error.what();
      return message.substr(message.starts_with(options.file) ? options.file.size() + 1 : 0);
    }
  }

  std::string Save(Options options = {}) const {
    Complete(options);
    Export(db, options);
    return (std::ostringstream() << std::ifstream(options.file).rdbuf()).str();
  }

  [[nodiscard]] std::string Cells(bool with_times = false, Scan scan = {}) const {
    std::string text;
    for (const Row& row : db.table("t").Scan(scan.WithVersions(with_times ? kAllVersions : 1))) {
      for (const Cell& cell : row) {
        text += Bytes::ToStringBinary(
            fmt::format("{}/{}:{}={}", cell.row, cell.family, cell.qualifier, cell.value));
        if (with_times) text += fmt::format("@{}", cell.timestamp);
        if (with_times && cell.ttl_ms != kNoTtl) text += fmt::format("+{}", cell.ttl_ms);
        text += ';';
      }
    }
    return text;
  }

  void Complete(Options& options) const {
    if (options.table.empty()) options.table = "t";
    options.file = folder.path() + "/" + (options.file.empty() ? "data.csv" : options.file);
  }

  Connection db = Connection::OpenInMemory();
  test::TempFolder folder{};
};

const Options kJson = {.file = "data.jsonl"};

TEST(Import, ReadsFilesAsPeopleSaveThem) {
  const std::pair<std::string, Options> forms[] = {
      {"HBASE_ROW_KEY,f:a,f:n:short\nr1,x y,1\nr2,é,\n", {}},
      {"\xEF\xBB\xBFHBASE_ROW_KEY,f:a,f:n:short\r\nr1,x y,1\r\nr2,é,", {}},
      {"HBASE_ROW_KEY,f:a,f:n:short\rr1,x y,1\rr2,é,\r", {}},
      {"\n,,\nhbase_row_key,f:a,f:n:SHORT,,\n\nr2,é,,,\n,,,,\n  \nr1,x y,+01.0 ,,\n\n", {}},
      {R"("f:n:short","HBASE_ROW_KEY","f:a")"
       "\n"
       R"("1","r1","x y")"
       "\n"
       R"("","r2","é")",
       {}},
      {"HBASE_ROW_KEY\tf:a\tf:n:short\nr1\tx y\t1\nr2\té\t\n", {.file = "DATA.TSV"}},
      {"A \"title\nID;a;n\nr1;x y;1\nr2;é;\n",
       {.separator = ";", .types = {"n=short"}, .key = "id", .family = "f", .skip = 1}},
      {"HBASE_ROW_KEY, f:a, f:n:short\nr1, \"x y\" , 1\nr2 , é, \n", {.trim = true}},
      {"r1\x01x y\x01\"\x01"
       "1\nr2\x01é\x01z\x01\n",
       {.separator = "\\x01", .columns = "HBASE_ROW_KEY, f:a, -, f:n:short", .no_quotes = true}},
      {"HBASE_ROW_KEY,f:a,f:n:short\nr1,lost,1\nr2,é,\nr1,x y,\nr3,,\n", {}},
      {R"({"hblite":1,"families":[{"name":"f"}]})"
       "\r\n\r\n"
       R"({"cells":[{"column":"f:a","value":"x y"},{"value":{"hex":"0001"},"column":"f:n"}],"row":"r1"})"
       "\r\n"
       R"( {"row": "r2", "cells": [{"column": "f:a", "value": "\u00e9"}]})"
       "\r\n{\"end\":true}",
       kJson},
  };
  for (auto [text, options] : forms) {
    for (const std::size_t chunk_bytes : {1, 13, 1000}) {
      const Store store;
      options.chunk_bytes = chunk_bytes;
      ASSERT_EQ(store.Load(text, options), "") << text;
      EXPECT_EQ(store.Cells(), R"(r1/f:a=x y;r1/f:n=\x00\x01;r2/f:a=\xC3\xA9;)") << text;
    }
  }
}

TEST(Import, TakesWholeNumbersThatAreWrittenWithAPoint) {
  const Store store;
  const auto load = [&](const std::string& timestamp) {
    return store.Load(R"({"hblite":1.0,"families":[{"name":"f"}]})"
                      "\n"
                      R"({"row":"r","cells":[{"column":"f:q","value":"v","timestamp":)" +
                          timestamp + "}]}\n{\"end\":true}",
                      kJson);
  };
  for (const char* inexact : {"5.5", "1e18"})
    EXPECT_NE(load(inexact).find("whole number"), std::string::npos);
  ASSERT_EQ(load("1700000000123.0"), "");
  EXPECT_EQ(store.Cells(true), "r/f:q=v@1700000000123;");
}

TEST(Text, AgreesWithADecoder) {
  const std::string_view pieces[] = {"a", "é", "数", "😀", "\xED\x9F\xBF", "\xF4\x8F\xBF\xBF", "b"};
  const std::string_view edges(
      "\0\t\n\r\x1F \",;\\\x7F\x80\x8F\x90\x9F\xA0\xBF\xC0\xC1\xC2\xE0\xED\xF0\xF4\xF5", 25);
  std::mt19937 random(1);
  for (int round = 0; round < 200'000; ++round) {
    std::string bytes;
    for (std::size_t n = random() % 30; n > 0; --n) bytes += pieces[random() % std::size(pieces)];
    for (std::size_t n = random() % 3; n > 0 && !bytes.empty(); --n) {
      bytes[random() % bytes.size()] = edges[random() % edges.size()];
    }
    if (random() % 4 == 0 && !bytes.empty()) bytes.pop_back();
    std::size_t bad = std::string::npos;
    bool has_control = false;
    rapidjson::MemoryStream in(bytes.data(), bytes.size());
    for (unsigned code = 0; bad == std::string::npos && in.Tell() < bytes.size();) {
      const std::size_t at = in.Tell();
      if (!rapidjson::UTF8<>::Decode(in, &code) || code == 0) bad = at;
      has_control |= code == 0x1F || code == 0x7F;
    }
    const Traits traits(bytes);
    ASSERT_EQ(std::tuple(FindNonUtf8(bytes), traits.is_text(), traits.has_csv_sign(),
                         traits.has_json_sign()),
              std::tuple(bad, bad == std::string::npos && !has_control,
                         bytes.find_first_of("\t\n\r\",;") != bytes.npos,
                         bytes.find_first_of("\t\n\r\"\\") != bytes.npos))
        << Bytes::ToStringBinary(bytes);
  }
}

TEST(Export, FindsColumnsAndTypesThatShowOnlyLate) {
  for (const auto& [column, value, header, last] :
       {std::tuple("a", "v", "HBASE_ROW_KEY,f:a,f:b\n", "z,v,\n"),
        {"b", "\x01", "HBASE_ROW_KEY,f:b:binary\n", "z,\\x01\n"},
        {"b", "v", "HBASE_ROW_KEY,f:b\n", "z,v\n"}}) {
    const Store store;
    std::string text = "HBASE_ROW_KEY,f:b\n";
    for (int row = 0; row < 1000; ++row) text += fmt::format("r{},{:.<1000}\n", row, "");
    ASSERT_EQ(store.Load(text), "");
    store.db.table("t").Put(Put("z").Add("f", column, value));
    const std::string saved = store.Save();
    EXPECT_TRUE(saved.starts_with(header) && saved.ends_with(last)) << header;
    EXPECT_EQ(std::ranges::count(saved, '\n'), 1002);
    EXPECT_EQ(saved.find('\0'), saved.npos);
  }
}

// The bytes are those of Java's Bytes.toBytes.
TEST(Import, StoresTypesTimestampsAndTtls) {
  const Store store;
  store.db.admin().CreateTable({.name = "t", .families = {{.name = "f", .max_versions = 2}}});
  const std::string header =
      "HBASE_ROW_KEY:int,HBASE_TS_KEY,f:b:boolean,f:d:double,f:f:float,f:l:long,f:x:binary\n";
  const std::string lines = "1,9,true,-1.5,0.1,-2,a\\x00\\x5C\n1,5,false,,,,\n";
  ASSERT_EQ(store.Load(header + lines), "");
  const Row row = store.db.table("t").Get(Get("\0\0\0\1"s).WithAllVersions());
  std::string values;
  for (const Cell& cell : row)
    values += Bytes::ToStringBinary(cell.value) + fmt::format("@{} ", cell.timestamp);
  EXPECT_EQ(values, R"(\xFF@9 \x00@5 \xBF\xF8\x00\x00\x00\x00\x00\x00@9 =\xCC\xCC\xCD@9 )"
                    R"(\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFE@9 a\x00\x5C@9 )");
  EXPECT_EQ(store.Save({.columns = header.substr(0, header.size() - 1)}), header + lines);

  ASSERT_EQ(store.Load("r,9000000000000, v \n", {.columns = "HBASE_ROW_KEY,HBASE_CELL_TTL,f"}), "");
  ASSERT_EQ(store.Load("id,a:b:text,plain\ns,'=1,'\n", {.key = "id", .family = "f"}), "");
  ASSERT_EQ(store.Load("id,plain\nu,only family\n", {.key = "id"}), "");
  EXPECT_TRUE(store.Cells(true).ends_with(
      "r/f:= v @7+9000000000000;s/f:a:b:text='=1@7;s/f:plain='@7;u/f:plain=only family@7;"))
      << store.Cells(true);
}

TEST(Import, NamesWhatIsWrongAndChangesNothing) {
  const std::string csv = "HBASE_ROW_KEY,f:a,f:n:int\nr1,\"two\nlines\",1\n";
  const std::string json = R"({"hblite":1,"families":[{"name":"f"}]})"
                           "\n"
                           R"({"row":"r","cells":[{"column":"f:q","value":""}]})"
                           "\n";
  const auto cell = [&](const char* text) {
    return json + R"({"row":"r","cells":[{)" + text + "}]}";
  };
  const std::tuple<std::string, Options, std::string> cases[] = {
      {"", {}, "1: The file ends before a header"},
      {csv + "r2,x\n", {}, "4: Expected 3 fields separated by ',', not 2"},
      {csv + "r2,x,1,more\n", {}, "4: Expected 3 fields"},
      {csv + ",x,1\n", {}, "4: The row key, 'HBASE_ROW_KEY', is empty"},
      {csv + "r2,x,\"1,234\"\nr3\n",
       {},
       "4: 'f:n' has the type int, and '1,234' is no whole number"},
      {csv + "r2,x,1.000\n", {}, "4: 'f:n' has the type int"},
      {csv + "r2,x,2147483648\n", {}, "4: 'f:n' has the type int"},
      {csv + "r2,5\" disk,1\nr3,x,1\n", {}, "4: Field 2 has a quote"},
      {csv + "r2,\"open,1\nr3,x,1\n", {}, "4: Field 2 has a quote"},
      {csv + "r2,caf\xE9,1\n", {}, "4: The byte '\\xE9' is not UTF-8"},
      {"H\0B\0A\0S\0E\0"s, {}, "1: The byte '\\x00' is not UTF-8"},
      {csv + csv, {}, "4: This line is a header"},
      {csv, {.columns = "HBASE_ROW_KEY,f:a,f:n"}, "1: This line is a header"},
      {csv + std::string(40'000, 'r') + ",x,1\n", {}, "4: Row"},
      {csv + "r2," + std::string(99, 'x') + ",1\n",
       {.configuration = {{"hbase.server.keyvalue.maxsize", "100"}}},
       "4: A cell of 127 bytes"},
      {csv + std::string(40'000, ','), {}, "4: A line may have at most 16384 fields"},
      {"HBASE_ROW_KEY;f:a\nr;1\n",
       {},
       "1: The header is the one field 'HBASE_ROW_KEY;f:a'; give --separator ';'"},
      {"sep=;\n" + csv, {}, "1: The line 'sep=;' is no header; give --skip 1 --separator ';'"},
      {"Sales 2026,,\n" + csv, {}, "1: No field of the header"},
      {"HBASE_ROW_KEY, f:a\n", {}, "1: The header has spaces around 'f:a'"},
      {"HBASE_ROW_KEY,a\n", {}, "1: The column 'a' names no family"},
      {"HBASE_ROW_KEY,f:a,f:a:int\n", {}, "1: 'f:a' is given twice"},
      {"HBASE_ROW_KEY,f:a:lng\n", {}, "1: The type of 'f:a' must be one of"},
      {"HBASE_ROW_KEY,,f:a\nr,x,y\n", {}, "2: Field 2 has no name"},
      {"HBASE_ROW_KEY,HBASE_CELL_VISIBILITY\n",
       {},
       "1: The column HBASE_CELL_VISIBILITY is not supported"},
      {"HBASE_ROW_KEY,HBASE_TS_KEY,f:a\nr,2026-01-02,x\n",
       {},
       "2: HBASE_TS_KEY needs milliseconds"},
      {csv, {.types = {"f:z=int"}}, "1: --type names 'f:z', which is no column"},
      {csv, {.separator = "ab"}, "--separator takes one ASCII sign"},
      {json, {.file = "data.jsonl", .key = "id"}, "--separator, --columns"},
      {json, kJson, "2: The file was cut short"},
      {json + "{\"row\":\"r\",\"ce", kJson, "3: Expected one whole JSON object"},
      {json + "{\"end\":true}\n{\"row\":\"s\",\"cells\":[]}", kJson,
       "The file goes on after its end line"},
      {json + std::string(1'000'000, '['), kJson, "3: Expected one whole JSON object"},
      {json + R"({"id":1})", kJson, "3: The key 'id' is unknown in a row, which takes row, cells"},
      {cell(R"("column":"g:q","value":"")"), kJson, "3: Table t has no family 'g', only 'f'"},
      {cell(R"("column":"f:q","value":5)"), kJson, "3: Expected a string or"},
      {cell(R"("column":"f:q","value":{"hex":"abc"})"), kJson, "3: Expected pairs of hex digits"},
      {cell(R"("column":"f:q","value":"","timestamp":1.5)"), kJson, "3: Expected a whole number"},
      {cell(R"("column":"f:q","type":"DeleteFamily","timestamp":1)"), kJson,
       "3: Expected Delete or"},
      {cell(R"("column":"f:q","type":"Delete")"), kJson,
       "3: A cell with a 'type' has a 'timestamp'"},
      {R"({"hblite":2})", kJson, "1: This hblite reads only version 1"},
      {R"({"row":"r","cells":[]})", kJson, "Table t does not exist"},
      {R"({"hblite":1,"families":[{"name":"f","attributes":{"VERSIONS":"0"}}]})"
       "\n{\"end\":true}",
       {.table = "new:t", .file = "data.jsonl"},
       "VERSIONS for column family f must be positive"},
  };
  const Store store;
  for (auto [text, options, message] : cases) {
    for (const std::size_t chunk_bytes : {1, 100'000}) {
      options.chunk_bytes = chunk_bytes;
      const std::string error = store.Load(text, options);
      EXPECT_NE(error.find(message), std::string::npos) << error << "\nfor " << message;
    }
  }
  EXPECT_TRUE(store.db.admin().ListTables().empty());
  EXPECT_EQ(store.db.admin().ListNamespaces().size(), 2);
}

TEST(Import, RefusesAnEndlessRecord) {
  const Options options = {.table = "t", .file = "/dev/zero", .format = "csv"};
  EXPECT_THROW(Import(nullptr, options), Error);
}

TEST(Import, NamesTheLastLineCommittedAndGoesOnFromThere) {
  std::mt19937_64 random(1);
  std::string text = "HBASE_ROW_KEY,f:q\n";
  constexpr int kLines = 60'000;
  for (int line = 2; line <= kLines; ++line)
    text += fmt::format("{:06},{:x}{:x}{:x}\n", line, random(), random(), random());
  Store store;
  const std::string folder = store.folder.path() + "/store";
  store.db = Connection::Open(folder, {.disk_budget_bytes = 2 << 20});
  const std::string error = store.Load(text);
  const std::string_view words = "The last line committed is ";
  ASSERT_NE(error.find(words), std::string::npos) << error;
  const std::uint64_t committed = std::stoi(error.substr(error.find(words) + words.size()));
  ASSERT_LT(committed, kLines);

  // The copy has only what is on the disk now.
  std::filesystem::copy(folder, folder + "-crashed");
  store.db = Connection::Open(folder + "-crashed");
  const auto count = [&](const Scan& scan) {
    return std::ranges::distance(store.db.table("t").Scan(scan));
  };
  EXPECT_EQ(count(Scan().WithStopRow(fmt::format("{:06}", committed + 1))), committed - 1);
  store.db.table("t").Delete(Delete("000002"));
  store.db.admin().Flush("t");
  store.db.admin().MajorCompact("t");
  EXPECT_EQ(store.Load(text, {.from_line = committed + 1}), "");
  EXPECT_EQ(count(Scan()), kLines - 2);
}

TEST(Export, KeepsFormulasAsText) {
  const Store store;
  store.db.admin().CreateTable({.name = "t", .families = {{.name = "@f"}}});
  std::string expected = "HBASE_ROW_KEY,\\x40f:q\n";
  const std::pair<const char*, const char*> cases[] = {
      {"=1+1", "'=1+1"},   {"+1", "'+1"},        {"-1", "'-1"},         {"@a", "'@a"},
      {"\ta", "\"'\ta\""}, {"\ra", "\"'\ra\""},  {"'=1", "''=1"},       {"'tis", "'tis"},
      {"", "'"},           {"a;=1", "\"a;=1\""}, {"=\"", "\"'=\"\"\""}, {"'", "''"}};
  for (char key = 'a'; const auto& [value, field] : cases) {
    store.db.table("t").Put(Put("="s + key).Add("@f", "q", value));
    expected += fmt::format("'={},{}\n", key++, field);
  }
  EXPECT_EQ(store.Save(), expected);
  EXPECT_EQ(store.Save({.no_guard = true, .start_row = "\\x3Db", .stop_row = "=d"}),
            "HBASE_ROW_KEY,\\x40f:q\n=b,+1\n=c,-1\n");
  const Store copy;
  ASSERT_EQ(copy.Load(expected), "");
  EXPECT_EQ(copy.Cells(), store.Cells());
}

TEST(Export, ReplacesAFileOnlyWithAWholeOne) {
  namespace fs = std::filesystem;
  const Store store;
  std::string good = "HBASE_ROW_KEY,f:q\n";
  for (int row = 100'000; row < 150'000; ++row) good += fmt::format("{},1234\n", row);
  ASSERT_EQ(store.Load(good + "last,12345\n"), "");
  const fs::path file = store.folder.path() + "/data.csv";
  fs::permissions(file, fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink(file, store.folder.path() + "/link.csv");
  EXPECT_THROW(store.Save({.file = "link.csv", .types = {"f:q=int"}}), Error);
  EXPECT_THROW(store.Save({.start_row = "z", .stop_row = "a"}), Error);
  EXPECT_THROW(store.Save({.columns = "HBASE_ROW_KEY,f"}), Error);
  const std::atomic<int> signal = 2;
  EXPECT_THROW(store.Save({.format = "jsonl", .signal = &signal}), Error);
  EXPECT_EQ(fs::file_size(file), good.size() + 11);
  EXPECT_EQ(std::ranges::distance(fs::directory_iterator(store.folder.path())), 2);

  store.Save({.file = "link.csv", .stop_row = "last"});
  EXPECT_EQ(fs::file_size(file), good.size());
  EXPECT_EQ(fs::status(file).permissions(), fs::perms::owner_read | fs::perms::owner_write);
}

std::string RandomBytes(std::mt19937& random, bool text) {
  static const std::string kParts[] = {
      "a", "b", " ", "\"", "'",     ",", "\t",           "\n", "\r\n", "\r",
      "=", "-", ":", "\\", "\\x41", "é", "\xEF\xBB\xBF", "😀",  "long"};
  std::string bytes;
  for (auto parts = random() % 4; parts > 0; --parts) {
    bytes += text || random() % 2 == 0 ? kParts[random() % std::size(kParts)]
                                       : std::string(1, static_cast<char>(random()));
  }
  return bytes;
}

void FillAtRandom(const Store& store, std::mt19937& random) {
  const bool text = random() % 2 == 0;
  TableDescriptor table = {
      .name = "t",
      .families = {{.name = "f", .max_versions = 3, .compression = Compression::kZstd},
                   {.name = random() % 2 == 0 ? "HBASE_TS_KEY" : "=é ,"}}};
  table.families[1].configuration["a.b"] = RandomBytes(random, true);
  table.Set("k" + RandomBytes(random, false), "v" + RandomBytes(random, false));
  store.db.admin().CreateTable(table, {"b" + RandomBytes(random, false), "c"});
  std::vector<std::string> qualifiers(1 + random() % 5);
  for (std::string& qualifier : qualifiers) qualifier = RandomBytes(random, text);
  for (auto cells = 1 + random() % 60; cells > 0; --cells) {
    const std::string key = RandomBytes(random, text);
    Put put(key.empty() ? "r" : key);
    if (random() % 4 == 0) put.WithTtl((std::int64_t{1} << 50) + static_cast<int>(random() % 9));
    put.Add(table.families[random() % 2].name, qualifiers[random() % qualifiers.size()],
            static_cast<int>(random() % 5), RandomBytes(random, text));
    store.db.table("t").Put(put);
  }
  table.read_only = random() % 4 == 0;
  store.db.admin().ModifyTable(table);
}

TEST(Transfer, RandomTablesSurviveEachFormat) {
  for (unsigned seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const Store store;
    FillAtRandom(store, random);
    for (Options options :
         {Options(), Options{.format = "tsv"}, Options{.separator = " "}, kJson}) {
      const bool lossless = options.file == kJson.file;
      const std::string text = store.Save(options);
      options.chunk_bytes = 1 + random() % 200;
      const Store copy;
      ASSERT_EQ(copy.Load(text, options), "") << text;
      ASSERT_EQ(copy.Cells(lossless), store.Cells(lossless)) << text;
      ASSERT_EQ(copy.Save(options), text);  // Which for JSON Lines has the schema and the splits.
    }
  }
}

TEST(Transfer, JsonLinesKeepsWhatAReadOfThePastSees) {
  std::mt19937 random(5);
  const Store store;
  store.db.admin().CreateTable(
      {.name = "t",
       .families = {
           {.name = "f", .max_versions = 99, .keep_deleted_cells = KeepDeletedCells::kTrue},
           {.name = "g"}}});
  for (int i = 0; i < 600; ++i) {
    const std::string row = std::to_string(random() % 60);
    const char* family = random() % 4 == 0 ? "g" : "f";
    const int time = static_cast<int>(random() % 8);
    const Mutation choices[] = {
        Put(row).Add(family, "q", time, std::to_string(i)),
        Delete(row).AddColumn(family, "q", time), Delete(row).AddColumns(family, "q", time),
        Delete(row).AddFamily(family, time), Delete(row).AddFamilyVersion(family, time)};
    store.db.table("t").Mutate(choices[random() % 3 == 0 ? 1 + random() % 4 : 0]);
  }
  const Store copy;
  ASSERT_EQ(copy.Load(store.Save(kJson), kJson), "");
  EXPECT_EQ(copy.Cells(true), store.Cells(true));
  for (int before = 1; before < 9; ++before) {
    const Scan past = Scan().AddFamily("f").WithTimeRange(0, before);
    EXPECT_EQ(copy.Cells(true, past), store.Cells(true, past)) << before;
  }
}

TEST(Transfer, JsonLinesKeepsTheSchemaAndAWideRow) {
  const Store store;
  store.db.admin().CreateTable({.name = "t", .families = {{.name = "f", .ttl_seconds = 99}}},
                               {"\xFF"});
  Put put("wide");
  for (int i = 0; i < 20'000; ++i)
    put.Add("f", std::to_string(i), std::string(i < 2 ? 2 << 20 : 1, '\1'));
  store.db.table("t").Put(put);
  EXPECT_THROW(store.Save(), Error);
  const std::string text = store.Save(kJson);
  EXPECT_EQ(text.substr(0, text.find('\n')),
            R"({"hblite":1,"table":"t","attributes":{},"families":[{"name":"f",)"
            R"("attributes":{"TTL":"99"},"configuration":{}}],"splits":[{"hex":"ff"}]})");
  const Store copy;
  ASSERT_EQ(copy.Load(text, kJson), "");
  EXPECT_TRUE(copy.Cells(true) == store.Cells(true));
  EXPECT_EQ(copy.db.admin().DescribeTable("t").families[0].ttl_seconds, 99);
  EXPECT_EQ(copy.db.admin().GetRegions("t").back().start_key, "\xFF");
}

// Anything but an hblite::Error escapes Load and fails the test, as does a sanitizer's report.
TEST(Transfer, MutatedFilesLoadWholeOrNotAtAll) {
  std::mt19937 random(4);
  int loaded = 0;
  int refused = 0;
  for (int round = 0; round < 30; ++round) {
    const Store source;
    FillAtRandom(source, random);
    Options options = round % 2 == 0 ? kJson : Options();
    const std::string good = source.Save(options);
    const Store store;
    for (int i = 0; i < 100; ++i) {
      std::string text = good;
      text.replace(random() % text.size(), random() % 4, RandomBytes(random, i % 2 == 0));
      options.table = fmt::format("t{}", i);
      options.chunk_bytes = 1 + random() % 300;
      const bool ok = store.Load(text, options).empty();
      ASSERT_EQ(store.db.admin().TableExists(options.table), ok) << text;
      ++(ok ? loaded : refused);
    }
  }
  EXPECT_GT(loaded, 200);
  EXPECT_GT(refused, 200);
}

}  // namespace
}  // namespace hblite::transfer
