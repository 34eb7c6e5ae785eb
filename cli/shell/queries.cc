#include "cli/shell/queries.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "cli/shell/refuse.h"
#include "hblite/filter_language.h"

namespace hblite::shell {
namespace {

void AddColumns(const std::vector<Argument>& names, Query& query, CellFormat& format) {
  for (const Argument& name : names) {
    const Column column = ParseColumn(name);
    if (column.qualifier) {
      query.columns.AddColumn(column.family, *column.qualifier);
    } else {
      query.columns.AddFamily(column.family);
    }
    if (column.formatter) {
      format.by_column[{column.family, *column.qualifier}] = FindFormatter(*column.formatter);
    }
  }
}

// Empty if the option is not given.
std::string_view TakeChoice(OptionSet& options, std::string_view key,
                            std::initializer_list<std::string_view> choices) {
  const auto given = options.Take(key);
  if (given && std::ranges::find(choices, given->Text()) == choices.end()) {
    Invalid("{} must be one of {}, not {}", key, fmt::to_string(fmt::join(choices, ", ")),
            Quoted(given->Text()));
  }
  return given ? given->Text() : std::string_view();
}

void TakeQueryOptions(OptionSet& options, Query& query, CellFormat& format) {
  if (const auto names = options.Take("COLUMNS", "COLUMN"))
    AddColumns(names->List(), query, format);
  if (const auto versions = options.Take("VERSIONS")) query.max_versions = versions->Int(1);
  if (const auto filter = options.Take("FILTER")) query.filter = ParseFilter(filter->Text());
  if (const auto at = options.Take("TIMESTAMP")) query.time_range = TimeRange::At(at->Long(0));
  if (const auto range = options.Take("TIMERANGE")) {
    const std::vector<Argument> bounds = range->List();
    if (bounds.size() != 2) Invalid("Expected [from, before] for TIMERANGE");
    query.time_range = TimeRange::Between(bounds[0].Long(0), bounds[1].Long(0));
  }
  TakeChoice(options, "CONSISTENCY", {"STRONG", "TIMELINE"});  // A strong read meets both.
  TakeOperationAttributes(options);
}

void TakeFormatOptions(OptionSet& options, CellFormat& format) {
  if (const auto length = options.Take("MAXLENGTH")) {
    format.max_length = static_cast<std::size_t>(length->Int(-1));  // -1 is no limit.
  }
  if (const auto type = options.Take("FORMATTER_CLASS")) CheckFormatterClass(type->Text());
  if (const auto name = options.Take("FORMATTER")) format.all = FindFormatter(name->Text());
}

}  // namespace

Column ParseColumn(const Argument& argument) {
  const std::string_view text = argument.Text();
  const std::size_t first = text.find(':');
  if (first == std::string_view::npos) return {text};
  const std::size_t second = text.find(':', first + 1);
  if (second == std::string_view::npos) return {text.substr(0, first), text.substr(first + 1)};
  return {text.substr(0, first), text.substr(first + 1, second - first - 1),
          text.substr(second + 1)};
}

std::string CellFormat::ColumnName(const Cell& cell) const {
  return all(cell.family) + ":" + all(cell.qualifier);
}

std::string CellFormat::Describe(const Cell& cell, Printer& out) const {
  const auto own = by_column.find({cell.family, cell.qualifier});
  std::string text = out.Describe(cell, own != by_column.end() ? own->second : all);
  text.resize(std::min(text.size(), max_length));
  return text;
}

void TakeOperationAttributes(OptionSet& options) {
  const auto attributes = options.Take("ATTRIBUTES");
  if (!attributes) return;
  for (const Argument& entry : attributes->Entries()) {
    if (entry.name().starts_with('_')) {
      Unsupported("The attribute {} is not supported", Quoted(entry.name()));
    }
  }
}

void TakeScanOptions(OptionSet& options, Scan& scan, CellFormat& format) {
  TakeQueryOptions(options, scan, format);
  if (const auto start = options.Take("STARTROW")) scan.WithStartRow(start->Text());
  if (const auto stop = options.Take("STOPROW", "ENDROW")) {
    // HBase's shell reads equal bounds as that one row.
    scan.WithStopRow(stop->Text(), !scan.start_row.empty() && stop->Text() == scan.start_row);
  }
  if (const auto prefix = options.Take("ROWPREFIXFILTER")) scan.WithPrefix(prefix->Text());
  if (const auto reversed = options.Take("REVERSED")) scan.reversed = reversed->Boolean();
  if (const auto raw = options.Take("RAW")) scan.raw = raw->Boolean();
  if (const auto limit = options.Take("LIMIT")) scan.limit = std::max(0, limit->Int(-1));
  if (const auto cache = options.Take("CACHE_BLOCKS")) scan.cache_blocks = cache->Boolean();
  scan.read_uncommitted = TakeChoice(options, "ISOLATION_LEVEL",
                                     {"READ_COMMITTED", "READ_UNCOMMITTED"}) == "READ_UNCOMMITTED";
  // These tune round trips and file reads, and change no answer.
  TakeChoice(options, "READ_TYPE", {"DEFAULT", "STREAM", "PREAD"});
  for (const char* key : {"CACHE", "MAX_RESULT_SIZE", "ALLOW_PARTIAL_RESULTS"}) options.Take(key);
}

Read<Get> TakeGet(Arguments& arguments) {
  Read<Get> read = {arguments.Take("the table").Text(), Get(arguments.Take("the row").Text()), {}};
  if (!arguments.at_hash()) AddColumns(arguments.TakeRest("a column"), read.query, read.format);
  OptionSet options = arguments.TakeOptions();
  TakeQueryOptions(options, read.query, read.format);
  TakeFormatOptions(options, read.format);
  options.Finish();
  arguments.Finish();
  return read;
}

Read<Scan> TakeScan(Arguments& arguments) {
  Read<Scan> read = {arguments.Take("the table").Text(), {}, {}};
  OptionSet options = arguments.TakeOptions();
  TakeScanOptions(options, read.query, read.format);
  if (const auto batch = options.Take("BATCH")) read.query.batch = std::max(0, batch->Int(-1));
  TakeFormatOptions(options, read.format);
  options.Finish();
  arguments.Finish();
  return read;
}

}  // namespace hblite::shell
