// The commands that read and write rows.
#include <algorithm>
#include <array>

#include "cli/shell/command.h"
#include "cli/shell/refuse.h"
#include "hblite/filter_language.h"

namespace hblite::shell {
namespace {

// Rows that `deleteall` removes for one sync, unless CACHE says otherwise.
constexpr int kDeleteBatchRows = 1000;

// "family", or "family:qualifier".
struct Column {
  std::string_view family;
  std::optional<std::string_view> qualifier;
};

Column ParseColumn(const Argument& argument) {
  const std::string_view text = argument.Text();
  const std::size_t colon = text.find(':');
  if (colon == std::string_view::npos) return {text, std::nullopt};
  if (text.find(':', colon + 1) != std::string_view::npos) {
    Unsupported("Formatters are not supported, and a second colon in {} names one", Quoted(text));
  }
  return {text.substr(0, colon), text.substr(colon + 1)};
}

std::string ColumnName(const Cell& cell) {
  return Bytes::ToStringBinary(cell.family) + ":" + Bytes::ToStringBinary(cell.qualifier);
}

Table TakeTable(const Session& session, Arguments& arguments) {
  return session.db.table(arguments.Take("the table").Text());
}

std::int64_t TakeTimestamp(Arguments& arguments) {
  const auto timestamp = arguments.TakeOptional("the timestamp");
  return timestamp ? timestamp->Long(0) : kLatestTimestamp;
}

void FinishWithTtl(Arguments& arguments, Mutation& mutation) {
  OptionSet options = arguments.TakeOptions();
  if (const auto ttl = options.Take("TTL")) mutation.ttl_ms = ttl->Long(0);
  options.Finish();
  arguments.Finish();
}

void PutCell(Session& session, Arguments& arguments) {
  const Table table = TakeTable(session, arguments);
  Put put(arguments.Take("the row").Text());
  const Column column = ParseColumn(arguments.Take("the column"));
  const std::string& value = arguments.Take("the value").Text();
  put.Add(column.family, column.qualifier.value_or(""), TakeTimestamp(arguments), value);
  FinishWithTtl(arguments, put);
  table.Put(put);
}

void Incr(Session& session, Arguments& arguments) {
  const Table table = TakeTable(session, arguments);
  Increment increment(arguments.Take("the row").Text());
  const Column column = ParseColumn(arguments.Take("the column"));
  const auto amount = arguments.TakeOptional("the amount");
  increment.Add(column.family, column.qualifier.value_or(""), amount ? amount->Long() : 1);
  FinishWithTtl(arguments, increment);
  const Row result = table.Increment(increment);
  session.out.Line(fmt::format("COUNTER VALUE = {}", Bytes::ToLong(result.cells()[0].value)));
}

// What `delete` or `deleteall` removes from each row.
struct Removal {
  bool all_versions;
  Column column;  // An empty one stands for the whole row.
  std::int64_t timestamp;

  [[nodiscard]] Delete From(std::string_view row) const {
    Delete deletion(row, timestamp);
    if (column.qualifier && all_versions) {
      deletion.AddColumns(column.family, *column.qualifier);
    } else if (column.qualifier) {
      deletion.AddColumn(column.family, *column.qualifier);
    } else if (!column.family.empty() && all_versions) {
      deletion.AddFamily(column.family);
    } else if (!column.family.empty()) {
      deletion.AddFamilyVersion(column.family, timestamp);
    }
    return deletion;
  }
};

void DeleteByPrefix(const Session& session, const Table& table, OptionSet options,
                    const Removal& removal) {
  const auto prefix = options.Take("ROWPREFIXFILTER");
  const auto cache = options.Take("CACHE");
  options.Finish();
  if (!prefix) Invalid("Expected a row key, or a hash with ROWPREFIXFILTER");
  const std::size_t batch_rows = cache ? cache->Int(1) : kDeleteBatchRows;
  std::vector<Delete> batch;
  for (const Row& row : table.Scan(Scan().WithPrefix(prefix->Text()))) {
    session.CheckInterrupt();
    batch.push_back(removal.From(row.key()));
    if (batch.size() < batch_rows) continue;
    table.Delete(batch);
    batch.clear();
  }
  table.Delete(batch);
}

template <bool kAllOfThem>
void DeleteVersions(Session& session, Arguments& arguments) {
  const Table table = TakeTable(session, arguments);
  const Argument row = arguments.Take("the row");
  const auto column =
      kAllOfThem ? arguments.TakeOptional("the column") : arguments.Take("the column");
  const Removal removal = {kAllOfThem, column ? ParseColumn(*column) : Column(),
                           TakeTimestamp(arguments)};
  arguments.TakeOptions().Finish();
  arguments.Finish();
  if (row.is(Value::Kind::kHash)) {
    DeleteByPrefix(session, table, OptionSet(row), removal);
  } else {
    table.Delete(removal.From(row.Text()));
  }
}

void AddColumns(const std::vector<Argument>& names, Query& query) {
  for (const Argument& name : names) {
    const Column column = ParseColumn(name);
    if (column.qualifier) {
      query.columns.AddColumn(column.family, *column.qualifier);
    } else {
      query.columns.AddFamily(column.family);
    }
  }
}

void TakeQueryOptions(OptionSet& options, Query& query) {
  if (const auto columns = options.Take("COLUMNS", "COLUMN")) AddColumns(columns->List(), query);
  if (const auto versions = options.Take("VERSIONS")) query.max_versions = versions->Int(1);
  if (const auto filter = options.Take("FILTER")) query.filter = ParseFilter(filter->Text());
  if (const auto at = options.Take("TIMESTAMP")) query.time_range = TimeRange::At(at->Long(0));
  if (const auto range = options.Take("TIMERANGE")) {
    const std::vector<Argument> bounds = range->List();
    if (bounds.size() != 2) Invalid("Expected [from, before] for TIMERANGE");
    query.time_range = TimeRange::Between(bounds[0].Long(0), bounds[1].Long(0));
  }
}

void TakeScanOptions(OptionSet& options, Scan& scan) {
  TakeQueryOptions(options, scan);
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
  options.Take("CACHE");  // Rows for each round trip, and there are no round trips.
}

std::size_t TakeMaxLength(OptionSet& options) {
  const auto length = options.Take("MAXLENGTH");
  return static_cast<std::size_t>(length ? length->Int(-1) : -1);  // -1 is no limit.
}

void GetRow(Session& session, Arguments& arguments) {
  const Table table = TakeTable(session, arguments);
  Get get(arguments.Take("the row").Text());
  if (!arguments.at_hash()) AddColumns(arguments.TakeRest("a column"), get);
  OptionSet options = arguments.TakeOptions();
  TakeQueryOptions(options, get);
  const std::size_t max_length = TakeMaxLength(options);
  options.Finish();
  arguments.Finish();

  const Row row = table.Get(get);
  session.out.Header("COLUMN", "CELL");
  for (const Cell& cell : row) {
    session.CheckInterrupt();
    session.out.Row(ColumnName(cell), session.out.Describe(cell).substr(0, max_length));
  }
  session.out.Footer(row.empty() ? 0 : 1);
}

void ScanRows(Session& session, Arguments& arguments) {
  const Table table = TakeTable(session, arguments);
  OptionSet options = arguments.TakeOptions();
  Scan scan;
  TakeScanOptions(options, scan);
  if (const auto batch = options.Take("BATCH")) scan.batch = std::max(0, batch->Int(-1));
  const std::size_t max_length = TakeMaxLength(options);
  options.Finish();
  arguments.Finish();

  Scanner scanner = table.Scan(scan);
  const Row* row = scanner.Next();
  session.out.Header("ROW", "COLUMN+CELL");
  std::uint64_t rows = 0;
  for (; row != nullptr && !session.out.broken(); row = scanner.Next(), ++rows) {
    const std::string key = Bytes::ToStringBinary(row->key());
    for (const Cell& cell : *row) {
      session.CheckInterrupt();
      const std::string text = session.out.Describe(cell);
      session.out.Row(key, fmt::format("column={}, {}", ColumnName(cell),
                                       std::string_view(text).substr(0, max_length)));
    }
  }
  session.out.Footer(rows);
}

void Count(Session& session, Arguments& arguments) {
  const Table table = TakeTable(session, arguments);
  std::optional<Argument> interval = arguments.TakeOptional("the interval");
  OptionSet options = arguments.TakeOptions();
  if (!interval) interval = options.Take("INTERVAL");
  const std::uint64_t every = interval ? interval->Long(1) : 1000;
  Scan scan;
  scan.cache_blocks = false;
  TakeScanOptions(options, scan);
  options.Finish();
  arguments.Finish();

  std::uint64_t rows = 0;
  for (const Row& row : table.Scan(scan)) {
    session.CheckInterrupt();
    if (++rows % every != 0) continue;
    session.out.Line(
        fmt::format("Current count: {}, row: {}", rows, Bytes::ToStringBinary(row.key())));
  }
  session.out.Footer(rows);
}

constexpr auto kCommands = std::to_array<Command>({
    {"put", PutCell, R"(Write a cell.
  put 't', 'row', 'f:q', 'value'
  put 't', 'row', 'f:q', "\x00\x01", 1700000000000
  put 't', 'row', 'f:q', 'value', {TTL => 60000}
The timestamp and the TTL are in milliseconds.)"},
    {"get", GetRow, R"(Read a row.
  get 't', 'row'
  get 't', 'row', 'f:q', 'g'
  get 't', 'row', {COLUMN => 'f:q', VERSIONS => 3, TIMERANGE => [0, 1700000000000]}
Options: COLUMN or COLUMNS, TIMESTAMP, TIMERANGE, VERSIONS, FILTER, MAXLENGTH.)"},
    {"scan", ScanRows, R"x(Read a range of rows.
  scan 't'
  scan 't', {STARTROW => 'a', STOPROW => 'n', COLUMNS => ['f:q'], LIMIT => 10}
  scan 't', {ROWPREFIXFILTER => 'row', FILTER => "ValueFilter(=, 'substring:val')"}
  scan 't', {RAW => true, VERSIONS => 10}
Options: those of get, and STARTROW, STOPROW or ENDROW, ROWPREFIXFILTER, LIMIT, REVERSED, RAW,
BATCH, CACHE, CACHE_BLOCKS.)x"},
    {"count", Count, R"(Count the rows that a scan would return.
  count 't'
  count 't', INTERVAL => 100000, ROWPREFIXFILTER => 'row'
Options: INTERVAL, the rows between progress lines, and those of scan but BATCH and MAXLENGTH.)"},
    {"delete", DeleteVersions<false>,
     R"(Delete one version of a cell: the newest, or the one at a timestamp.
  delete 't', 'row', 'f:q'
  delete 't', 'row', 'f:q', 1700000000000
An older version may then show. To remove them all, use deleteall.)"},
    {"deleteall", DeleteVersions<true>,
     R"(Delete every version of a row, family or column, or those up to a timestamp.
  deleteall 't', 'row'
  deleteall 't', 'row', 'f:q', 1700000000000
  deleteall 't', {ROWPREFIXFILTER => 'row'}, 'f')"},
    {"incr", Incr, R"(Add to a counter, which is a cell of 8 bytes, and print its new value.
  incr 't', 'row', 'f:hits'
  incr 't', 'row', 'f:hits', -10)"},
});

}  // namespace

std::span<const Command> DataCommands() { return kCommands; }

}  // namespace hblite::shell
