// Rows into batches, read back through the C data interface as its specification lays it out.
#include "hblite/arrow.h"

#include <fmt/ranges.h>
#include <gmock/gmock.h>
#include <malloc.h>

#include <ctime>
#include <map>
#include <random>

#include "tests/engine/printing.h"

namespace hblite::test {
namespace {

using namespace std::literals;
using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;
using enum ValueEncoding;
using Lines = std::vector<std::string>;
using Cells = std::map<std::string, std::string>;  // By "f:qualifier".

template <typename Value>
Value At(const ArrowArray& array, std::int64_t slot) {
  return static_cast<const Value*>(array.buffers[1])[slot];
}

bool Bit(const void* bits, std::int64_t slot) {
  return (static_cast<const std::uint8_t*>(bits)[slot / 8] >> slot % 8 & 1) != 0;
}

bool IsNull(const ArrowArray& array, std::int64_t slot) {
  return array.buffers[0] != nullptr && !Bit(array.buffers[0], slot);
}

// Decimals are unscaled, and dates and times are numbers.
std::string Show(const ArrowSchema& schema, const ArrowArray& array, std::int64_t slot) {
  const std::string_view format = schema.format;
  EXPECT_LT(slot, array.length);
  if (IsNull(array, slot)) return "null";
  if (format == "b") return Bit(array.buffers[1], slot) ? "true" : "false";
  if (format == "c") return std::to_string(At<std::int8_t>(array, slot));
  if (format == "s") return std::to_string(At<std::int16_t>(array, slot));
  if (format == "i" || format == "tdD") return std::to_string(At<std::int32_t>(array, slot));
  if (format == "l" || format[0] == 't') return std::to_string(At<std::int64_t>(array, slot));
  if (format == "f") return fmt::to_string(At<float>(array, slot));
  if (format == "g") return fmt::to_string(At<double>(array, slot));
  if (format[0] == 'd') return fmt::to_string(At<__int128_t>(array, slot));
  Lines parts;
  if (format == "+s") {
    for (std::int64_t i = 0; i < array.n_children; ++i) {
      const ArrowSchema& field = *schema.children[i];
      parts.push_back(field.name + "="s + Show(field, *array.children[i], slot));
    }
    return fmt::format("{{{}}}", fmt::join(parts, " "));
  }
  const auto start = At<std::int32_t>(array, slot);
  const auto end = At<std::int32_t>(array, slot + 1);
  if (format[0] != '+') {
    const char* bytes = static_cast<const char*>(array.buffers[2]);
    return "'" + Bytes::ToStringBinary({bytes + start, bytes + end}) + "'";
  }
  for (auto i = start; i < end; ++i) parts.push_back(Show(**schema.children, **array.children, i));
  return fmt::format("[{}]", fmt::join(parts, " "));
}

void ExpectWellFormed(const ArrowSchema& schema, const ArrowArray& array) {
  std::int64_t nulls = 0;
  for (std::int64_t i = 0; i < array.length; ++i) nulls += static_cast<int>(IsNull(array, i));
  EXPECT_EQ(array.null_count, nulls);
  EXPECT_TRUE(nulls == 0 || (schema.flags & ARROW_FLAG_NULLABLE) != 0);
  const std::string_view format = schema.format;
  const bool is_bytes = format == "u" || format == "z";
  EXPECT_EQ(array.n_buffers, format == "+s" ? 1 : 2 + static_cast<int>(is_bytes));
  for (std::int64_t i = 0; (is_bytes || format == "+l" || format == "+m") && i < array.length;
       ++i) {
    EXPECT_LE(At<std::int32_t>(array, i), At<std::int32_t>(array, i + 1));
  }
  ASSERT_EQ(array.n_children, schema.n_children);
  for (std::int64_t i = 0; i < array.n_children; ++i) {
    EXPECT_EQ(array.children[i]->length,
              format == "+s" ? array.length : At<std::int32_t>(array, array.length));
    ExpectWellFormed(*schema.children[i], *array.children[i]);
  }
}

Lines Show(const ArrowBatch& batch) {
  ArrowSchema schema;
  ArrowArray array;
  batch.Export(&schema, &array);
  ExpectWellFormed(schema, array);
  Lines rows;
  for (std::int64_t i = 0; i < array.length; ++i) {
    const std::string row = Show(schema, array, i);
    rows.push_back(row.substr(1, row.size() - 2));
  }
  schema.release(&schema);
  array.release(&array);
  return rows;
}

void Add(ArrowBuilder& builder, std::string_view key, const Cells& values) {
  std::vector<Cell> cells;
  for (const auto& [name, value] : values) {
    const std::string_view column = name;
    cells.push_back({key, column.substr(0, 1), column.substr(2), value});
  }
  builder.Add(key, cells);
}

// The one row, or the error.
std::string Convert(const ArrowMapping& mapping, std::string_view key, const Cells& cells) {
  std::string row;
  const std::string error = ErrorOf([&] {
    ArrowBuilder builder(mapping);
    Add(builder, key, cells);
    row = Show(builder.Finish()).at(0);
  });
  return error == "no error" ? row : error;
}

// "no" if it is refused, by an error that names the row and the column.
std::string Outcome(const std::string& row) {
  if (row.starts_with("v=")) return row.substr(2);
  EXPECT_THAT(row, AllOf(StartsWith("IllegalArgument: Row '"), HasSubstr("Column 'v': ")));
  return "no";
}

std::string Value(const std::string& type, ValueEncoding encoding, const std::string& bytes) {
  return Outcome(Convert({.columns = {{"v", "f:q", type, encoding}}}, "r", {{"f:q", bytes}}));
}

std::string Key(const std::string& type, ValueEncoding encoding, const std::string& bytes,
                std::size_t width = 0) {
  return Outcome(
      Convert({.columns = {{"v", ":key", type, encoding, width}}}, bytes, {{"f:q", ""}}));
}

std::string FromHex(std::string_view hex) {
  std::string escaped;
  for (; !hex.empty(); hex.remove_prefix(2)) escaped.append("\\x").append(hex.substr(0, 2));
  return Bytes::ToBytesBinary(escaped);
}

struct Case {
  const char* type;
  const char* given;
  const char* expected;
};

// What decodes is what HBase 2.6.4's Bytes.toBytes writes for it.
constexpr Case kBinaryCases[] = {
    {"BOOLEAN", "ff", "true"},
    {"BOOLEAN", "00", "false"},
    {"BOOLEAN", "01", "true"},
    {"BOOLEAN", "30", "no"},
    {"BOOLEAN", "0000", "no"},
    {"TINYINT", "80", "-128"},
    {"TINYINT", "0001", "no"},
    {"SMALLINT", "cfc7", "-12345"},
    {"INT", "075bcd15", "123456789"},
    {"INT", "fffe", "-2"},
    {"INT", "000001", "no"},
    {"INT", "0000000000000001", "no"},
    {"BIGINT", "8000000000000000", "-9223372036854775808"},
    {"BIGINT", "fffffffe", "-2"},
    {"BIGINT", "ff", "-1"},
    {"FLOAT", "3fc00000", "1.5"},
    {"FLOAT", "3ff8000000000000", "no"},
    {"DOUBLE", "c00921fb54442d18", "-3.141592653589793"},
    {"DOUBLE", "3dcccccd", "0.10000000149011612"},
    {"DOUBLE", "7ff8000000000000", "nan"},
    {"DOUBLE", "0001", "no"},
    {"DECIMAL(5,2)", "000000023039", "12345"},
    {"DECIMAL(5,2)", "00000002cfc7", "-12345"},
    {"DECIMAL(5,2)", "000000020080", "128"},
    {"DECIMAL(7,4)", "000000023039", "1234500"},
    {"DECIMAL(5,1)", "000000020096", "15"},
    {"DECIMAL(5,0)", "fffffffd01", "1000"},
    {"DECIMAL(5,1)", "000000023039", "no"},
    {"DECIMAL(4,2)", "000000023039", "no"},
    {"DECIMAL(38)", "000000004b3b4ca85a86c47a098a223fffffffff",
     "99999999999999999999999999999999999999"},
    {"DECIMAL(38,1)", "000000004b3b4ca85a86c47a098a223fffffffff", "no"},
    {"DECIMAL(38)", "8000000001", "no"},
    {"DECIMAL(38)", "7fffffff00", "0"},
    {"DECIMAL(38)", "00000000", "no"},
    {"DATE", "00005171", "20849"},
    {"DATE", "0001", "no"},
    {"TIME", "05265bff", "86399999000"},
    {"TIME(3)", "05265c00", "no"},
    {"TIME", "ffffffff", "no"},
    {"TIMESTAMP", "000001a2ce8bd400", "1798761600000000"},
    {"TIMESTAMP_LTZ(3)", "ffffffffffffffff", "-1000"},
    {"TIMESTAMP", "7fffffffffffffff", "no"},
    {"TIMESTAMP", "6b36ec80", "no"},
    {"STRING", "c3a900f09f9880", R"('\xC3\xA9\x00\xF0\x9F\x98\x80')"},
    {"STRING", "c3", "no"},
    {"STRING", "c080", "no"},
    {"STRING", "eda080", "no"},
    {"STRING", "f4908080", "no"},
    {"STRING", "4141414141414141ff", "no"},
    {"BYTES", "ff00", R"('\xFF\x00')"},
};

constexpr Case kTextCases[] = {
    {"BOOLEAN", "TRUE", "true"},
    {"BOOLEAN", "false", "false"},
    {"BOOLEAN", "1", "no"},
    {"TINYINT", "-128", "-128"},
    {"TINYINT", "128", "no"},
    {"SMALLINT", "+007", "7"},
    {"INT", "2147483648", "no"},
    {"INT", "+-1", "no"},
    {"INT", "1.5", "no"},
    {"INT", " 1", "no"},
    {"BIGINT", "9223372036854775807", "9223372036854775807"},
    {"FLOAT", "1e39", "no"},
    {"FLOAT", "1.4E-45", "1e-45"},
    {"DOUBLE", "4.9E-324", "5e-324"},
    {"DOUBLE", "-Infinity", "-inf"},
    {"DOUBLE", "NaN", "nan"},
    {"DOUBLE", "1,5", "no"},
    {"DECIMAL(5,2)", "-.5", "-50"},
    {"DECIMAL(5,2)", "1.2E+2", "12000"},
    {"DECIMAL(5,2)", "1.50000000000000000000000000000000000000000000", "150"},
    {"DECIMAL(5,2)", "0E-999999999", "0"},
    {"DECIMAL(5,2)", "1.005", "no"},
    {"DECIMAL(5,2)", "1000", "no"},
    {"DECIMAL(5,2)", ".", "no"},
    {"DECIMAL(5,2)", "1e", "no"},
    {"DECIMAL(38)", "100000000000000000000000000000000000001", "no"},
    {"DATE", "2027-01-31", "20849"},
    {"DATE", "2027-02-29", "no"},
    {"DATE", "2027-1-31", "no"},
    {"TIME", "00:01", "60000000"},
    {"TIME", "00:00:01.5", "1500000"},
    {"TIME", "00:00:00.000001000", "1"},
    {"TIME", "00:00:00.0000001", "no"},
    {"TIME", "24:00:00", "no"},
    {"TIMESTAMP", "1969-12-31 23:59:59.999", "-1000"},
    {"TIMESTAMP", "2027-01-01T00:00:00Z", "no"},
    {"TIMESTAMP_TZ", "2027-01-01T00:00:00Z", "1798761600000000"},
    {"TIMESTAMP_TZ", "2027-01-01T05:30+05:30", "1798761600000000"},
    {"TIMESTAMP_TZ", "2026-12-31 16:00:00-08", "1798761600000000"},
    {"TIMESTAMP_TZ", "2027-01-01T00:00:00", "no"},
    {"ARRAY<INT>", R"( [1, null, "3"] )", "[1 null 3]"},
    {"ARRAY<INT>", "[]", "[]"},
    {"ARRAY<INT>", "null", "null"},
    {"ARRAY<INT>", "[1.5]", "no"},
    {"ARRAY<INT>", "[[1]]", "no"},
    {"ARRAY<INT>", "[1] 2", "no"},
    {"ARRAY<INT>", "{}", "no"},
    {"ARRAY<DECIMAL(20,1)>", "[1234567890123456789.1]", "[12345678901234567891]"},
    {"ARRAY<STRING>", R"(["null", "", "\u00e9"])", R"(['null' '' '\xC3\xA9'])"},
    {"ARRAY<STRING>", R"(["\udc00"])", "no"},
    {"ARRAY<BYTES>", R"(["a\\xFF"])", R"(['a\xFF'])"},
    {"ARRAY<ROW<a ARRAY<BOOLEAN>>>", R"([null, {"a": [true]}, {}])", "[null {a=[true]} {a=null}]"},
    {"ROW<a DATE, `b c` INT>", R"({"b c": 1, "x": [], "a": "1970-01-02"})", "{a=1 b c=1}"},
    {"ROW<a INT>", R"({"a": null, "a": 2})", "no"},
    {"MAP<INT, STRING>", R"({"2": "b", "1": null})", "[{key=2 value='b'} {key=1 value=null}]"},
    {"MAP<INT, INT>", R"({"1": 1, "01": 2})", "no"},
    {"MAP<STRING, INT>", R"({"a": 1, "b": 2, "a": 3})", "no"},
};

TEST(Arrow, DecodesEachType) {
  for (const auto& [type, hex, expected] : kBinaryCases) {
    EXPECT_EQ(Value(type, kBinary, FromHex(hex)), expected) << type << " " << hex;
  }
  for (const auto& [type, text, expected] : kTextCases) {
    EXPECT_EQ(Value(type, kText, text), expected) << type << " " << text;
  }
  EXPECT_EQ(Value("ARRAY<INT>", kText, "[1]\0x"s), "no");
  EXPECT_EQ(Value("ARRAY<INT>", kText, std::string(1'000'000, '[')), "no");
}

TEST(Arrow, NullsAreFlinks) {
  for (const char* type : {"INT", "BYTES", "DECIMAL(3,1)", "ARRAY<INT>"}) {
    for (const auto encoding : {kBinary, kText}) EXPECT_EQ(Value(type, encoding, ""), "null");
  }
  EXPECT_EQ(Value("STRING", kBinary, "null"), "null");
  EXPECT_EQ(Value("STRING", kBinary, ""), "''");
  EXPECT_EQ(Value("BYTES", kBinary, "null"), "'null'");
  EXPECT_EQ(Key("STRING", kBinary, "null"), "'null'");
  ArrowMapping mapping{.columns = {{"a", "f:a"}, {"b", "f:b"}}, .null_string = ""};
  EXPECT_EQ(Convert(mapping, "r", {{"f:a", "null"}, {"f:b", ""}}), "a='null' b=null");
  mapping.null_string.reset();
  EXPECT_EQ(Convert(mapping, "r", {{"f:a", "null"}, {"f:b", ""}}), "a='null' b=''");
}

TEST(Arrow, AFailureNamesItsCauseAndLasts) {
  ArrowBuilder builder({.columns = {{"id", ":key"}, {"age", "f:a", "INT"}}});
  const std::string error =
      R"(IllegalArgument: Row 'r\x00': Column 'age': 'old' in 'f:a' is no INT. )"
      "Expected in binary, 4, 2 or 1 bytes";
  EXPECT_EQ(ErrorOf([&] { Add(builder, "r\0"s, {{"f:a", "old"}}); }), error);
  EXPECT_EQ(ErrorOf([&] { Add(builder, "s", {{"f:a", ""}}); }), error);
  EXPECT_EQ(ErrorOf([&] { builder.Finish(); }), error);
}

TEST(Arrow, ADeletedRowKeepsItsKey) {
  ArrowMapping mapping{.columns = {{"id", ":key", "INT", kText},
                                   {"f", "f", "ROW<a INT>"},
                                   {"g", "g", "MAP<INT,INT>"}}};
  EXPECT_THAT(Convert(mapping, "7", {}), HasSubstr("Row '7': It is deleted"));
  mapping.columns.push_back({"gone", ":deleted", "BOOLEAN"});
  EXPECT_EQ(Convert(mapping, "7", {}), "id=7 f=null g=null gone=true");
  EXPECT_EQ(Convert(mapping, "7", {{"h:x", ""}}), "id=7 f={a=null} g=[] gone=false");
}

TEST(Arrow, DeletingARowWhoseKeyDoesNotDecodeGetsPastIt) {
  ArrowBuilder builder({.columns = {{"s", ":part"},
                                    {"b", ":part", "BOOLEAN", kText},
                                    {"n", ":part", "INT", kText},
                                    {"gone", ":deleted", "BOOLEAN"}},
                        .key_delimiter = "|"});
  for (const char* key :
       {"bad|true|01", "a|false|1", "bad|true|x", "bad", "b|false|2", "bad|no|3"}) {
    Add(builder, key, {});
  }
  EXPECT_EQ(Show(builder.Finish()),
            (Lines{"s='a' b=false n=1 gone=true", "s='b' b=false n=2 gone=true"}));
}

TEST(Arrow, AFamilyIsARowOrAMap) {
  const ArrowMapping mapping{.columns = {{"f", "f", "ROW<b INT, a ARRAY<INT>>", kText},
                                         {"g", "g", "MAP<SMALLINT, STRING>"},
                                         {"own", "g:own"}}};
  EXPECT_EQ(Convert(mapping, "r",
                    {{"f:a", "[1]"},
                     {"f:b", "2"},
                     {"f:c", "left out"},
                     {"g:\1\1", "x"},
                     {"g:\1\2", "null"},
                     {"g:own", "y"}}),
            "f={b=2 a=[1]} g=[{key=257 value='x'} {key=258 value=null}] own='y'");
  EXPECT_THAT(Convert(mapping, "r", {{"g:\1", ""}}),
              HasSubstr(R"(Column 'g': '\x01' is no key of type SMALLINT)"));
}

TEST(Arrow, TakesTheNewestVersion) {
  ArrowBuilder builder({.columns = {{"a", "f:a"}, {"g", "g", "MAP<STRING,STRING>"}}});
  const std::vector<Cell> cells = {{"r", "f", "a", "new"},
                                   {"r", "f", "a", "old"},
                                   {"r", "g", "b", "new"},
                                   {"r", "g", "b", "old"}};
  for (int i = 0; i < 2; ++i) builder.Add("r", cells);
  EXPECT_EQ(Show(builder.Finish()), Lines(2, "a='new' g=[{key='b' value='new'}]"));
}

TEST(Arrow, SplitsAKey) {
  const Cells any = {{"f:q", ""}};
  const ArrowMapping fixed{.columns = {{"site", ":part", "STRING", kBinary, 2},
                                       {"n", ":part", "SMALLINT"},
                                       {"day", ":part", "INT", kText, 3},
                                       {"rest", ":part"}}};
  EXPECT_EQ(Convert(fixed, "ab\1\002007xyz", any), "site='ab' n=258 day=7 rest='xyz'");
  EXPECT_THAT(Convert(fixed, "abcd7", any),
              HasSubstr("Column 'day': '7' does not start with a part of 3 bytes"));
  const ArrowMapping split{.columns = {{"a", ":part"},
                                       {"n", ":part", "TINYINT"},
                                       {"b", ":part", "INT", kText},
                                       {"raw", ":key", "BYTES"}},
                           .key_delimiter = "|"};
  EXPECT_EQ(Convert(split, "|||5", any), "a='' n=124 b=5 raw='|||5'");
  EXPECT_THAT(Convert(split, "a", any), HasSubstr("does not start with a part and then '|'"));
  EXPECT_THAT(Convert(split, "a|bc|5", any), HasSubstr("a part of 1 bytes and then '|'"));
  EXPECT_THAT(Convert(split, "a|b|5|6", any), HasSubstr("'5|6' is no key of type INT"));
}

std::string Mutated(std::string text, std::mt19937& random) {
  constexpr auto kLikely = "000119+-.eE:TZ \0\1\xFF\"[]{},<>`()"sv;
  for (auto edits = 1 + random() % 3; edits > 0; --edits) {
    const char byte =
        random() % 8 == 0 ? static_cast<char>(random()) : kLikely[random() % kLikely.size()];
    text.replace(random() % (text.size() + 1), random() % 2, random() % 2, byte);
  }
  return text;
}

struct Spellings {
  const char* type;
  ValueEncoding encoding;
  std::size_t width;
  Lines keys;  // Of one value. Only the first is taken.
};

TEST(Arrow, TwoKeysNeverBecomeOne) {
  const std::vector<Spellings> all = {
      {"INT", kText, 0, {"1", "01", "+1"}},
      {"INT", kText, 0, {"0", "-0", "00"}},
      {"INT", kText, 3, {"000", "-00", "+00", "0"}},
      {"BIGINT", kBinary, 0, {Bytes::FromLong(1), Bytes::FromInt(1)}},
      {"BIGINT", kBinary, 4, {Bytes::FromInt(1), Bytes::FromLong(1)}},
      {"BOOLEAN", kBinary, 0, {"\xFF", "\1"}},
      {"BOOLEAN", kText, 0, {"true", "True"}},
      {"DECIMAL(9,1)", kText, 0, {"0.5", ".5", "0.50", "5e-1", "00.5"}},
      {"DECIMAL(9,1)", kText, 4, {"00.5", "0.50", "5e-1"}},
      {"DECIMAL(9,0)", kText, 0, {"10", "10.", "1e1"}},
      {"DECIMAL(9,1)",
       kBinary,
       0,
       {FromHex("000000010a"), FromHex("0000000001"), FromHex("00000001000a")}},
      {"DECIMAL(9,1)", kBinary, 0, {FromHex("00000001ff"), FromHex("00000001ffff")}},
      {"DATE", kText, 0, {"2027-01-01"}},
      {"TIME", kText, 0, {"10:00:00", "10:00", "10:00:00.0"}},
      {"TIMESTAMP", kText, 0, {"2027-01-01T10:00:00", "2027-01-01 10:00:00", "2027-01-01T10:00"}},
      {"TIMESTAMP_TZ", kText, 22, {"2027-01-01T10:00:00.0Z", "2027-01-01T11:00:00+01"}},
  };
  std::mt19937 random(1);
  int taken = 0;
  for (const auto& [type, encoding, width, keys] : all) {
    std::map<std::string, std::string> key_of;
    for (const std::string& key : keys) {
      EXPECT_EQ(Key(type, encoding, key, width) != "no", key == keys[0]) << type << " " << key;
    }
    for (int i = 0; i < 1000; ++i) {
      const std::string key = Mutated(keys[random() % keys.size()], random);
      const std::string value = Key(type, encoding, key, width);
      if (value != "no") {
        ASSERT_EQ(key_of.emplace(value, key).first->second, key) << type;
      }
    }
    taken += static_cast<int>(key_of.size());
  }
  EXPECT_GT(taken, 300);
}

TEST(Arrow, MutatedValuesAndTypesDecodeOrAreRefused) {
  std::mt19937 random(2);
  int decoded = 0;
  int parsed = 0;
  for (int i = 0; i < 100; ++i) {
    for (const auto& [type, hex, expected] : kBinaryCases) {
      decoded += static_cast<int>(Value(type, kBinary, Mutated(FromHex(hex), random)) != "no");
    }
    for (const auto& [type, text, expected] : kTextCases) {
      decoded += static_cast<int>(Value(type, kText, Mutated(text, random)) != "no");
      const std::string row =
          Convert({.columns = {{"v", "f:q", Mutated(type, random)}}}, "r", {{"f:x", ""}});
      parsed += static_cast<int>(row == "v=null");
      if (row != "v=null") {
        ASSERT_THAT(row, StartsWith("IllegalArgument: Column 'v': "));
      }
    }
  }
  EXPECT_GT(decoded, 1000);
  EXPECT_GT(parsed, 100);
}

TEST(Arrow, TextAgreesWithTheCLibrary) {
  std::mt19937_64 random(3);
  for (int i = 0; i < 2000; ++i) {
    const std::time_t seconds =
        static_cast<std::time_t>(random() % 280'000'000'000) - 30'000'000'000;
    const auto micros = static_cast<std::int64_t>(random() % 1'000'000);
    const auto minutes = static_cast<std::int64_t>(random() % 2160) - 1080;
    std::tm time{};
    std::string text(19, ' ');
    std::strftime(text.data(), text.size() + 1, "%F %T", gmtime_r(&seconds, &time));
    text += fmt::format(".{:06}{}{:02}:{:02}", micros, minutes < 0 ? '-' : '+',
                        std::abs(minutes) / 60, std::abs(minutes) % 60);
    ASSERT_EQ(Value("TIMESTAMP_TZ", kText, text),
              std::to_string((seconds - minutes * 60) * 1'000'000 + micros))
        << text;
    const std::int64_t number = static_cast<std::int64_t>(random()) >> random() % 64;
    text = fmt::format("{}00e-{}", number, 5);
    ASSERT_EQ(Value("DECIMAL(38,3)", kText, text), std::to_string(number)) << text;
  }
}

// Columns that are dense, sparse and late, over batches of many sizes.
TEST(Arrow, RandomRowsComeOutAsTheyWentIn) {
  std::mt19937 random(4);
  ArrowBuilder builder({.columns = {{"n", "f:n", "BIGINT"},
                                    {"s", "f:s"},
                                    {"b", "f:b", "BOOLEAN"},
                                    {"l", "g:l", "ARRAY<STRING>"},
                                    {"m", "m", "MAP<STRING,STRING>"},
                                    {"gone", ":deleted", "BOOLEAN"}}});
  for (int batch = 0; batch < 60; ++batch) {
    Lines expected;
    const auto one_in = 1 + random() % (batch % 3 == 0 ? 100 : 3);
    for (auto rows = random() % 400; rows > 0; --rows) {
      Cells cells;
      const auto maybe = [&](const char* column, const std::string& bytes,
                             const std::string& shown) {
        if (random() % one_in != 0) return "null"s;
        cells[column] = bytes;
        return shown;
      };
      const auto number = static_cast<std::int32_t>(random());
      const std::string text(random() % 50, static_cast<char>('a' + random() % 26));
      std::string row = "n=" + maybe("f:n", Bytes::FromInt(number), std::to_string(number));
      row += " s=" + maybe("f:s", text, "'" + text + "'");
      row += " b=" + maybe("f:b", Bytes::FromBoolean(number > 0), number > 0 ? "true" : "false");
      row += " l=" + maybe("g:l", "[null, \"" + text + "\"]", "[null '" + text + "']");
      const std::string map = maybe("m:k", text, "[{key='k' value='" + text + "'}]");
      row += " m=" + (map == "null" && !cells.empty() ? "[]" : map);
      expected.push_back(row + (cells.empty() ? " gone=true" : " gone=false"));
      Add(builder, "r", cells);
    }
    ASSERT_EQ(Show(builder.Finish()), expected);
  }
}

TEST(Arrow, DiscoversColumnsAndFields) {
  ArrowMapping mapping{
      .columns = {{"g", "g", "ROW<>", kText}}, .discover = "INT", .discover_encoding = kText};
  ArrowBuilder builder(mapping);
  Add(builder, "1", {{"f:b", "1"}});
  EXPECT_EQ(Show(builder.Finish()), Lines{"g={} f_b=1"});
  const Cells odd = {{"f:a", "2"}, {"f:\xFF", "3"}, {"g:", "4"}, {"g:\0`"s, "5"}, {"g:é", "6"}};
  const std::string shown = R"(g={=4 \x00`=5 é=6} f_b=null f_a=2 f_\xFF=3)";
  Add(builder, "2", {{"f:b", "1"}});
  Add(builder, "3", odd);
  const ArrowBatch batch = builder.Finish();
  EXPECT_EQ(Show(batch),
            (Lines{R"(g={=null \x00`=null é=null} f_b=1 f_a=null f_\xFF=null)", shown}));

  mapping.columns = batch.columns();
  EXPECT_EQ(mapping.columns.at(3), (ArrowColumn{R"(f_\xFF)", "f:\xFF", "INT", kText}));
  EXPECT_EQ(Convert(mapping, "3", odd), shown);
  mapping.max_columns = 7;
  for (const char* another : {"f:z", "g:z"}) {
    EXPECT_THAT(Convert(mapping, "r", {{another, "1"}}), HasSubstr("over 7 columns"));
  }
}

TEST(Arrow, ACollisionIsNamed) {
  ArrowMapping mapping{.discover = "STRING", .discovered_name = "{qualifier}"};
  EXPECT_EQ(Convert(mapping, "r", {{"f:A", "1"}, {"f:a", "2"}}), "A='1' a='2'");
  EXPECT_THAT(Convert(mapping, "r", {{"f:a", "1"}, {"g:a", "2"}}),
              HasSubstr("The new column 'g:a': Another column has the name 'a'"));
  mapping.case_sensitive = false;
  mapping.columns = {{"name", "f:NAME"}, {"j", "f:j", "ROW<a INT>"}};
  ArrowBuilder builder(mapping);
  Add(builder, "1", {{"f:Name", "x"}, {"f:j", R"({"A": 1})"}});
  Add(builder, "2", {{"f:name", "y"}});
  EXPECT_EQ(Show(builder.Finish()), (Lines{"name='x' j={a=1}", "name='y' j=null"}));
  EXPECT_THAT(ErrorOf([&] {
                Add(builder, "3", {{"f:Name", "x"}, {"f:name", "y"}});
              }),
              HasSubstr("Row '3': Column 'name': Both 'f:Name' and 'f:name' match it"));
  EXPECT_THAT(Convert(mapping, "r", {{"g:Name", ""}}), HasSubstr("'Name', if case is ignored"));
}

TEST(Arrow, RefusesAMappingThatMakesNoSense) {
  std::string deep;
  for (int i = 0; i < 100'000; ++i) deep += "ARRAY<";
  const std::vector<std::pair<std::vector<ArrowColumn>, const char*>> mappings = {
      {{}, "needs a column"},
      {{{"", "f:q"}}, "A name is UTF-8 text"},
      {{{"a", "f:a"}, {"a", "f:b"}}, "Another column has the name 'a'"},
      {{{"a", "f:a"}, {"b", "f", "ROW<a INT>"}}, "The column 'a' has the source 'f:a' already"},
      {{{"a", "f", "ROW<>"}, {"b", "f", "ROW<>"}}, "Another column has the source 'f'"},
      {{{"a", "f"}}, "A whole family is a ROW or a MAP"},
      {{{"a", ":row"}}, "A source is"},
      {{{"a", ":deleted"}}, "is a BOOLEAN"},
      {{{"a", ":key", "DOUBLE"}}, "A key cannot be of type DOUBLE"},
      {{{"a", ":part"}, {"b", ":part"}}, "Column 'a': This part of the key needs a width"},
      {{{"a", "f:a", "INT", kText, 2}}, "Only a :key or a :part has a width"},
      {{{"a", "f:a", "LONG"}}, "expected one of BOOLEAN, TINYINT"},
      {{{"a", "f:a", "DECIMAL(39,0)"}}, "from 1 to 38 at '39,0)'"},
      {{{"a", "f:a", "DECIMAL(2,3)"}}, "from 0 to 2"},
      {{{"a", "f:a", "MAP<FLOAT,INT>"}}, "a MAP whose key"},
      {{{"a", "f:a", "ARRAY<ROW<x INT, x INT>>"}}, "the field 'x' twice"},
      {{{"a", "f:a", deep}}, "at most 32 levels"},
  };
  for (const auto& [columns, cause] : mappings) {
    EXPECT_THAT(Convert({.columns = columns}, "r", {}),
                AllOf(StartsWith("IllegalArgument"), HasSubstr(cause)));
  }
}

TEST(Arrow, AChildOutlivesItsParentAndNothingLeaks) {
  const auto export_and_release = [] {
    ArrowSchema schema;
    ArrowArray array;
    {
      ArrowBuilder builder({.columns = {{"a", "f:a"}, {"b", "f:b", "MAP<STRING,ARRAY<INT>>"}}});
      Add(builder, "r", {{"f:a", "x"}, {"f:b", R"({"k": [1]})"}});
      builder.Finish().Export(&schema, &array);
    }
    ArrowSchema field = *schema.children[1];
    ArrowArray column = *array.children[1];
    schema.children[1]->release = nullptr;
    array.children[1]->release = nullptr;
    schema.release(&schema);
    array.release(&array);
    EXPECT_EQ(Show(field, column, 0), "[{key='k' value=[1]}]");
    field.release(&field);
    column.release(&column);
    EXPECT_TRUE(!schema.release && !array.release && !field.release && !column.release);
  };
  // The allocator keeps some blocks for itself, but far less than one for each round.
  constexpr int kRounds = 5000;
  for (int i = 0; i < 100; ++i) export_and_release();
  const std::size_t before = mallinfo2().uordblks;
  for (int i = 0; i < kRounds; ++i) export_and_release();
  EXPECT_LT(mallinfo2().uordblks, before + 8 * kRounds);
}

TEST(Arrow, ReadsAStreamInBoundedBatches) {
  const Connection store = Connection::OpenInMemory();
  store.admin().CreateTable({.name = "t", .families = {{.name = "f"}}});
  for (int i = 0; i < 25; ++i) {
    store.table("t").Put(Put(Bytes::FromInt(i)).Add("f", "q", std::string(1000, 'x')));
  }
  Feed feed(store);
  feed.Subscribe("s", "t");
  const ArrowMapping mapping{.columns = {{"id", ":key", "INT"}, {"q", "f:q"}}};
  FeedPosition position;
  const auto sizes = [&](ArrowLimits limits) {
    ChangeStream stream = feed.Snapshot("s");
    position = stream.header().position;
    ArrowBuilder builder(mapping);
    std::vector<std::size_t> rows;
    while (const auto batch = builder.Read(stream, limits)) rows.push_back(batch->rows());
    return fmt::to_string(fmt::join(rows, " "));
  };
  EXPECT_EQ(sizes({.rows = 10}), "10 10 5");
  EXPECT_EQ(sizes({.bytes = 12'000}), "12 12 1");
  EXPECT_THAT(ErrorOf([&] { sizes({.rows = 0}); }), HasSubstr("at least 1 row"));

  store.table("t").Delete(Delete(Bytes::FromInt(3)));
  ChangeStream writes = feed.Read("s", position, FeedView::kEveryChange);
  EXPECT_THAT(ErrorOf([&] { ArrowBuilder(mapping).Read(writes); }), HasSubstr("every change"));
}

}  // namespace
}  // namespace hblite::test
