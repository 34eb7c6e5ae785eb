// The parsers that need no session: cell blocks, filter strings and the shell's statements.
#include <algorithm>
#include <optional>

#include "cli/shell/parser.h"
#include "hblite/comparator.h"
#include "hblite/filter_language.h"
#include "tests/fuzz/fields.h"
#include "tests/fuzz/sample.h"
#include "wire/cell_block.h"

namespace hblite::fuzz {
namespace {

// False if `parse` refuses its input with that code, or as unsupported.
bool Accepts(ErrorCode refusal, const auto& parse) {
  try {
    parse();
    return true;
  } catch (const Error& error) {
    if (error.code() != refusal && error.code() != ErrorCode::kUnsupported) throw;
    return false;
  }
}

std::string Encoded(const Row& row, wire::CellCodec codec = wire::CellCodec::kKeyValueWithTags) {
  wire::Buffer block;
  wire::AppendCells(row, codec, block);
  return std::string(block.view());
}

bool Same(const Cell& a, const Cell& b) {
  return CompareKeys(a, b) == 0 && a.value == b.value && a.ttl_ms == b.ttl_ms;
}

bool RunCellBlock(std::string_view input) {
  Row row;
  const bool accepted = Accepts(ErrorCode::kDoNotRetry, [&] {
    for (wire::CellBlockReader cells(input); !cells.empty();) row.list().Add(cells.Next());
  });
  const std::string again = Encoded(row);
  wire::CellBlockReader written(again);
  wire::CellBlockReader given(input);
  for (const Cell& cell : row) {
    Require(Same(cell, written.Next()), "a cell reads back as it was written");
    Require(Same(cell, given.Take(1).Next()), "Take cuts between cells");
  }
  Require(written.empty() && given.empty() == accepted, "all of a good block is cells");
  given.Take(3);
  return accepted;
}

std::vector<std::string> CellBlockSeeds() {
  Row row;
  row.list().Add({.row = "row", .family = "f", .qualifier = "q", .value = "value", .timestamp = 1});
  row.list().Add({.row = "row", .family = "f", .value = "brief", .ttl_ms = 1000});
  row.list().Add({.row = "r", .family = "g", .timestamp = 0, .type = CellType::kDeleteFamily});
  return {Encoded(row), Encoded(row, wire::CellCodec::kKeyValue)};
}

enum FilterField { kFilterString = 1, kPattern, kFlags, kSubject };

void ScanWith(const Filter& filter) {
  static const Connection kStore = Connection::Open(kFolder, OptionsOver(CrashedSample()));
  for (const bool reversed : {false, true}) {
    std::optional<std::string> last;
    for (const Row& row :
         kStore.table("t").Scan(Scan().WithAllVersions().Reversed(reversed).WithFilter(filter))) {
      Require(!last || (reversed ? row.key() < *last : row.key() > *last), "rows come in order");
      last = row.key();
    }
  }
}

bool RunFilter(std::string_view input) {
  const Field pattern = Find(input, kPattern);
  std::unique_ptr<Filter> filter;
  std::optional<RegexStringComparator> regex;
  const bool parsed = Accepts(ErrorCode::kIllegalArgument, [&] {
    if (pattern.number == kPattern) {
      regex.emplace(pattern.bytes, static_cast<int>(Find(input, kFlags).integer));
    } else {
      filter = ParseFilter(Find(input, kFilterString).bytes);
    }
  });
  return parsed && Accepts(ErrorCode::kDoNotRetry, [&] {
           if (filter) ScanWith(*filter);
           if (regex) std::ignore = regex->Compare(Find(input, kSubject).bytes);
         });
}

std::vector<std::string> FilterSeeds() {
  std::vector<std::string> seeds;
  for (const char* text : {
           "PrefixFilter('d') AND (ColumnPrefixFilter('q') OR MultipleColumnPrefixFilter('a','x'))",
           "SKIP ValueFilter(!=, 'binary:it''s') OR WHILE RowFilter(<=, 'binaryprefix:g')",
           "FamilyFilter(=, 'substring:F') AND QualifierFilter(=, 'regexstring:^[a-q]+$')",
           "SingleColumnValueFilter('f', 'q', =, 'regexstringnocase:VAL.*', true, false)",
           "SingleColumnValueExcludeFilter('g', 'n', >, 'binary:') AND KeyOnlyFilter(true)",
           "DependentColumnFilter('f', 'q', true, >=, 'binary:v') OR PageFilter(3)",
           "ColumnRangeFilter('b', true, 'r', false) AND ColumnPaginationFilter(2, 1)",
           "ColumnValueFilter('f', 'q', <, 'binary:w') OR TimestampsFilter(10, 12)",
           "InclusiveStopFilter('s') AND ColumnCountGetFilter(40) AND FirstKeyOnlyFilter()",
       }) {
    seeds.push_back(Sized(kFilterString, text));
  }
  for (const char* pattern : {
           R"(^(?<word>\w+)\s(\d{1,3}?)\k<word>\2|[a-z&&[^m-p]]++$)",
           R"((?iu)\Q.é\E\p{Lu}\P{Alpha}\p{IsGreek}[\x41-\x{1F600}\u00e9\0101\cA])",
           R"((?x: a b # note)"
           "\n"
           R"()(?<=a|bc)(?!d)(?>e*)\b\B\R\h\V\A\Z\z)",
           R"((?msd)^.$(?-s:.)[^\W\S][]a][\p{L}-]\G{2,})",
       }) {
    for (const int flags : {0, 2 + 64}) {
      seeds.push_back(Sized(kPattern, pattern) + Integer(kFlags, flags) +
                      Sized(kSubject, "word 12word12 .É\r\n"));
    }
  }
  return seeds;
}

int DepthOf(const std::vector<shell::Value>& values) {
  int depth = 0;
  for (const shell::Value& value : values) depth = std::max(depth, 1 + DepthOf(value.items));
  return depth;
}

bool RunShell(std::string_view input) {
  std::size_t most_statements = input.size() + 2;
  shell::Parser parser([&](bool /*continued*/) -> std::optional<std::string> {
    if (input.empty()) return std::nullopt;
    const std::string_view line = input.substr(0, std::min(input.find('\n'), input.size() - 1) + 1);
    input.remove_prefix(line.size());
    return std::string(line);
  });
  bool accepted = true;
  for (bool more = true; more;) {
    Require(most_statements-- > 0, "the parser moves on");
    const bool parsed = Accepts(ErrorCode::kIllegalArgument, [&] {
      const std::optional<shell::Statement> statement = parser.Next();
      more = statement.has_value();
      // Loose pairs make a hash, and the innermost value is a level too.
      Require(!more || DepthOf(statement->arguments) <= 2 * shell::kMaxNesting + 3,
              "nesting is limited");
    });
    if (!parsed) parser.DiscardLine();
    accepted = accepted && parsed;
  }
  return accepted;
}

std::vector<std::string> ShellSeeds() {
  return {"create 't', {NAME => 'f', VERSIONS => 3}, SPLITS => ['a', 'b',]; list # Two.\n",
          "put('t', \"\\x00\\101\\u00e9\\u{1F600}\\n\", \\\n 'f:\\'', -1_000, 1.5)\r\n",
          "scan 't', {'COLUMNS' => [\n'f:a'], RAW => true, REVERSED => false, LIMIT => nil}"};
}

}  // namespace

const Target kCellBlock{"cells", RunCellBlock, CellBlockSeeds, false};
const Target kFilter{"filter", RunFilter, FilterSeeds, true};
const Target kShell{"shell", RunShell, ShellSeeds, false};

}  // namespace hblite::fuzz
