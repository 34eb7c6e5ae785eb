#include "tests/engine/script_parser.h"

#include <algorithm>
#include <map>
#include <sstream>
#include <stdexcept>

#include "hblite/filter_language.h"

namespace hblite::test {
namespace {

std::vector<std::string> Split(const std::string& text, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

std::string ParseBytes(const std::string& word) {
  if (word.starts_with("long:")) return Bytes::FromLong(std::stoll(word.substr(5)));
  return word == "\"\"" ? "" : Bytes::ToBytesBinary(word);
}

template <typename Value>
Value Choose(const std::string& word, const std::map<std::string, Value>& choices) {
  if (!choices.contains(word)) throw std::invalid_argument("unknown word " + word);
  return choices.at(word);
}

std::pair<std::string, std::string> ParseColumn(const std::string& column) {
  const std::size_t colon = column.find(':');
  if (colon == std::string::npos) throw std::invalid_argument(column + " is not a column");
  return {column.substr(0, colon), column.substr(colon + 1)};
}

TimeRange ParseRange(const std::optional<std::string>& text) {
  if (!text) return {};
  const std::vector<std::string> ends = Split(*text, ',');
  return TimeRange::Between(std::stoll(ends.at(0)), std::stoll(ends.at(1)));
}

std::shared_ptr<const Filter> TakeFilter(Line& line) {
  const std::optional<std::string> text = line.TakeOption("filter");
  return text ? ParseFilter(*text) : nullptr;
}

void TakeQuery(Line& line, Query& query) {
  query.filter = TakeFilter(line);
  for (const std::string& column : ParseList(line.TakeOption("columns"))) {
    if (column.find(':') == std::string::npos) {
      query.columns.AddFamily(column);
    } else {
      const auto [family, qualifier] = ParseColumn(column);
      query.columns.AddColumn(family, qualifier);
    }
  }
  query.time_range = ParseRange(line.TakeOption("range"));
  if (const auto timestamp = line.TakeNumber("ts")) query.time_range = TimeRange::At(*timestamp);
  while (const auto text = line.TakeOption("family-range")) {
    const auto [family, range] = ParseColumn(*text);
    query.family_time_ranges.emplace_back(family, ParseRange(range));
  }
  const std::string versions = line.TakeOption("versions").value_or("1");
  query.max_versions = versions == "all" ? kAllVersions : std::stoi(versions);
  query.store_offset = static_cast<int>(line.TakeNumber("store-offset").value_or(0));
  query.store_limit = static_cast<int>(line.TakeNumber("store-limit").value_or(-1));
  query.load_families_on_demand = !line.TakeFlag("eager-families");
}

void TakeMarker(Line& line, Delete& deletion) {
  const std::optional<std::int64_t> timestamp = line.TakeNumber("ts");
  const std::string type = line.TakeWord();
  const std::string target = line.TakeBytes();
  if (type == "family") {
    deletion.AddFamily(target, timestamp);
  } else if (type == "family-version") {
    deletion.AddFamilyVersion(target, timestamp.value_or(deletion.timestamp()));
  } else {
    const auto add = Choose<decltype(&Delete::AddColumn)>(
        type, {{"version", &Delete::AddColumn}, {"column", &Delete::AddColumns}});
    const auto [family, qualifier] = ParseColumn(target);
    (deletion.*add)(family, qualifier, timestamp);
  }
}

void TakeCell(Line& line, Mutation& mutation) {
  const std::int64_t timestamp = line.TakeNumber("ts").value_or(mutation.timestamp());
  const auto [family, qualifier] = ParseColumn(line.TakeBytes());
  std::string value = line.TakeBytes();
  if (mutation.kind() == Mutation::Kind::kIncrement) value = Bytes::FromLong(std::stoll(value));
  mutation.AddCell(
      {.family = family, .qualifier = qualifier, .value = value, .timestamp = timestamp});
}

template <typename Built>
Mutation TakeCells(Line& line, Built mutation, void (*take)(Line&, Built&)) {
  mutation.ttl_ms = line.TakeNumber("ttl").value_or(kNoTtl);
  mutation.time_range = ParseRange(line.TakeOption("range"));
  if (line.has_words()) take(line, mutation);
  for (Line& child : line.children) take(child, mutation);
  return mutation;
}

Mutation ParseMutation(const std::string& verb, Line& line) {
  using enum Mutation::Kind;
  const std::int64_t timestamp = line.TakeNumber("ts").value_or(kLatestTimestamp);
  const std::string row = line.TakeBytes();
  if (verb == "delete") return TakeCells(line, Delete(row, timestamp), TakeMarker);
  const auto kind =
      Choose<Mutation::Kind>(verb, {{"put", kPut}, {"increment", kIncrement}, {"append", kAppend}});
  return TakeCells(line, Mutation(kind, row, timestamp), TakeCell);
}

std::vector<Mutation> ParseChildren(Line& line) {
  std::vector<Mutation> mutations;
  mutations.reserve(line.children.size());
  for (Line& child : line.children) mutations.push_back(ParseMutation(child.TakeWord(), child));
  return mutations;
}

Condition ParseCondition(Line& line) {
  using enum CompareOp;
  Condition condition{.filter = TakeFilter(line),
                      .time_range = ParseRange(line.TakeOption("range"))};
  condition.row = line.TakeBytes();
  if (condition.filter) return condition;
  std::tie(condition.family, condition.qualifier) = ParseColumn(line.TakeBytes());
  condition.op = Choose<CompareOp>(line.TakeWord(), {{"LESS", kLess},
                                                     {"LESS_OR_EQUAL", kLessOrEqual},
                                                     {"EQUAL", kEqual},
                                                     {"NOT_EQUAL", kNotEqual},
                                                     {"GREATER_OR_EQUAL", kGreaterOrEqual},
                                                     {"GREATER", kGreater}});
  condition.value = line.TakeBytes();
  return condition;
}

}  // namespace

std::vector<Line> Line::ParseAll(std::string_view text) {
  std::vector<Line> lines;
  for (const std::string& source : Split(std::string(text), '\n')) {
    const std::size_t indent = source.find_first_not_of(' ');
    if (indent == std::string::npos || source[indent] == '#') continue;
    std::vector<Line>* siblings = &lines;
    for (std::size_t depth = 0; depth < indent; depth += 2) {
      if (siblings->empty()) throw std::invalid_argument("indented too far: " + source);
      siblings = &siblings->back().children;
    }
    std::vector<std::string>& words = siblings->emplace_back().words_;
    const std::size_t filter = source.find(" filter=");
    words = Split(source.substr(0, filter), ' ');
    std::erase(words, "");
    if (filter != std::string::npos) words.push_back(source.substr(filter + 1));
  }
  return lines;
}

std::string Line::TakeWord() {
  if (words_.empty()) throw std::invalid_argument("a word is missing");
  std::string word = words_.front();
  words_.erase(words_.begin());
  return word;
}

std::string Line::TakeBytes() { return ParseBytes(TakeWord()); }

bool Line::TakeFlag(std::string_view flag) { return std::erase(words_, flag) > 0; }

std::optional<std::string> Line::TakeOption(std::string_view key) {
  const std::string prefix = std::string(key) + '=';
  const auto at =
      std::ranges::find_if(words_, [&](auto& word) { return word.starts_with(prefix); });
  if (at == words_.end()) return std::nullopt;
  std::string value = at->substr(prefix.size());
  words_.erase(at);
  return value;
}

std::optional<std::int64_t> Line::TakeNumber(std::string_view key) {
  const std::optional<std::string> text = TakeOption(key);
  if (!text) return std::nullopt;
  return std::stoll(*text);
}

void Line::CheckUsed() const {
  if (has_words()) throw std::invalid_argument("unknown word " + words_.front());
  for (const Line& child : children) child.CheckUsed();
}

std::vector<std::string> ParseList(const std::optional<std::string>& text) {
  std::vector<std::string> items = Split(text.value_or(""), ',');
  for (std::string& item : items) item = ParseBytes(item);
  return items;
}

TableDescriptor ParseTable(Line& line) {
  TableDescriptor table{.name = line.TakeBytes()};
  while (line.has_words()) {
    const std::string word = line.TakeBytes();
    const std::size_t equals = word.find('=');
    if (equals == std::string::npos) {
      table.families.push_back({.name = word});
    } else if (table.families.empty()) {
      table.Set(word.substr(0, equals), word.substr(equals + 1));
    } else {
      table.families.back().Set(word.substr(0, equals), word.substr(equals + 1));
    }
  }
  return table;
}

Scan ParseScan(Line& line) {
  Scan scan;
  TakeQuery(line, scan);
  if (const auto row = line.TakeOption("prefix")) scan.WithPrefix(ParseBytes(*row));
  if (const auto row = line.TakeOption("from")) scan.WithStartRow(ParseBytes(*row), true);
  if (const auto row = line.TakeOption("after")) scan.WithStartRow(ParseBytes(*row), false);
  if (const auto row = line.TakeOption("before")) scan.WithStopRow(ParseBytes(*row), false);
  if (const auto row = line.TakeOption("through")) scan.WithStopRow(ParseBytes(*row), true);
  return scan.Reversed(line.TakeFlag("reversed"))
      .Raw(line.TakeFlag("raw"))
      .WithLimit(static_cast<int>(line.TakeNumber("limit").value_or(0)))
      .WithBatch(static_cast<int>(line.TakeNumber("batch").value_or(0)));
}

Action ParseAction(const std::string& verb, Line& line) {
  if (verb == "mutate-row") return RowMutations{ParseChildren(line)};
  if (verb == "check") return CheckAndMutate{ParseCondition(line), ParseChildren(line)};
  if (verb != "get") return ParseMutation(verb, line);
  Get get(line.TakeBytes());
  TakeQuery(line, get);
  return get;
}

}  // namespace hblite::test
