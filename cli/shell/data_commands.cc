// The commands that read and write rows.
#include <algorithm>
#include <array>

#include "cli/shell/command.h"
#include "cli/shell/queries.h"
#include "cli/shell/refuse.h"
#include "hblite/filters.h"

namespace hblite::shell {
namespace {

// Rows that `deleteall` removes for one sync, unless CACHE says otherwise.
constexpr int kDeleteBatchRows = 1000;

Column ParseWrittenColumn(const Argument& argument) {
  const Column column = ParseColumn(argument);
  if (column.formatter) {
    // HBase would cut the qualifier there without a word.
    Unsupported("A second colon, as in {}, names a formatter, which only get and scan take",
                Quoted(argument.Text()));
  }
  return column;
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
  TakeOperationAttributes(options);
  options.Finish();
  arguments.Finish();
}

void PutCell(Session& session, Arguments& arguments) {
  const Table table = TakeTable(session, arguments);
  Put put(arguments.Take("the row").Text());
  const Column column = ParseWrittenColumn(arguments.Take("the column"));
  const std::string& value = arguments.Take("the value").Text();
  put.Add(column.family, column.qualifier.value_or(""), TakeTimestamp(arguments), value);
  FinishWithTtl(arguments, put);
  table.Put(put);
}

void Incr(Session& session, Arguments& arguments) {
  const Table table = TakeTable(session, arguments);
  Increment increment(arguments.Take("the row").Text());
  const Column column = ParseWrittenColumn(arguments.Take("the column"));
  const auto amount = arguments.TakeOptional("the amount");
  increment.Add(column.family, column.qualifier.value_or(""), amount ? amount->Long() : 1);
  FinishWithTtl(arguments, increment);
  const Row result = table.Increment(increment);
  session.out.Line(fmt::format("COUNTER VALUE = {}", Bytes::ToLong(result.cells()[0].value)));
}

void AppendToCell(Session& session, Arguments& arguments) {
  const Table table = TakeTable(session, arguments);
  Append append(arguments.Take("the row").Text());
  const Column column = ParseWrittenColumn(arguments.Take("the column"));
  append.Add(column.family, column.qualifier.value_or(""), arguments.Take("the value").Text());
  FinishWithTtl(arguments, append);
  const Row result = table.Append(append);
  session.out.Line("CURRENT VALUE = " + Bytes::ToStringBinary(result.cells()[0].value));
}

void GetCounter(Session& session, Arguments& arguments) {
  const Table table = TakeTable(session, arguments);
  Get get(arguments.Take("the row").Text());
  const Column column = ParseWrittenColumn(arguments.Take("the column"));
  arguments.TakeOptional("a dummy");  // Older releases needed one, and tutorials still give it.
  arguments.Finish();
  const Row row = table.Get(get.AddColumn(column.family, column.qualifier.value_or("")));
  session.out.Line(row.empty()
                       ? "No counter found at specified coordinates"
                       : "COUNTER VALUE = " + FindFormatter("toLong")(row.cells()[0].value));
}

// A row may be too wide to hold, and a server need not send it. A user's filter must see it all.
Scan ForKeys(Scan scan) {
  if (!scan.filter) scan.WithFilter(AllOf(FirstKeyOnlyFilter(), KeyOnlyFilter()));
  return scan;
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
  for (const Row& row : table.Scan(ForKeys(Scan().WithPrefix(prefix->Text())))) {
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
  const Removal removal = {kAllOfThem, column ? ParseWrittenColumn(*column) : Column(),
                           TakeTimestamp(arguments)};
  arguments.TakeOptions().Finish();
  arguments.Finish();
  if (row.is(Value::Kind::kHash)) {
    DeleteByPrefix(session, table, OptionSet(row), removal);
  } else {
    table.Delete(removal.From(row.Text()));
  }
}

void GetRow(Session& session, Arguments& arguments) {
  const auto [table, get, format] = TakeGet(arguments);
  const Row row = session.db.table(table).Get(get);
  session.out.Header("COLUMN", "CELL");
  for (const Cell& cell : row) {
    session.CheckInterrupt();
    session.out.Row(format.ColumnName(cell), format.Describe(cell, session.out));
  }
  session.out.Footer(row.empty() ? 0 : 1);
}

void ScanRows(Session& session, Arguments& arguments) {
  const auto [table, scan, format] = TakeScan(arguments);
  Scanner scanner = session.db.table(table).Scan(scan);
  const Row* row = scanner.Next();
  session.out.Header("ROW", "COLUMN+CELL");
  std::uint64_t rows = 0;
  std::string text;
  for (; row != nullptr && !session.out.broken(); row = scanner.Next(), ++rows) {
    const std::string key = format.all(row->key());
    for (const Cell& cell : *row) {
      session.CheckInterrupt();
      text.assign("column=").append(format.ColumnName(cell)).append(", ");
      session.out.Row(key, text.append(format.Describe(cell, session.out)));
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
  CellFormat unused;
  TakeScanOptions(options, scan, unused);
  options.Finish();
  arguments.Finish();

  std::uint64_t rows = 0;
  for (const Row& row : table.Scan(ForKeys(scan))) {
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
  put 't', 'row', 'f:q', Bytes.toBytes(42), {TTL => 60000}
The timestamp and the TTL are in milliseconds.)",
     Subject::kCell},
    {"get", GetRow, R"(Read a row.
  get 't', 'row'
  get 't', 'row', 'f:q', 'f:count:toLong', 'g'
  get 't', 'row', {COLUMN => 'f:q', VERSIONS => 3, TIMERANGE => [0, 1700000000000]}
Options: COLUMN or COLUMNS, TIMESTAMP, TIMERANGE, VERSIONS, FILTER, MAXLENGTH, FORMATTER.
Formatters: toStringBinary, toString, toHex, toLong, toInt, toShort, toDouble, toFloat, toBoolean.)",
     Subject::kCell},
    {"scan", ScanRows, R"x(Read a range of rows.
  scan 't'
  scan 't', {STARTROW => 'a', STOPROW => 'n', COLUMNS => ['f:q', 'f:count:toLong'], LIMIT => 10}
  scan 't', {ROWPREFIXFILTER => 'row', FILTER => "ValueFilter(=, 'substring:val')"}
  scan 't', {RAW => true, VERSIONS => 10, FORMATTER => 'toString'}
Options: STARTROW, STOPROW or ENDROW, ROWPREFIXFILTER, LIMIT, REVERSED, RAW, BATCH, CACHE,
CACHE_BLOCKS, and as for get COLUMNS, TIMESTAMP, TIMERANGE, VERSIONS, FILTER, MAXLENGTH, FORMATTER.)x"},
    {"count", Count, R"(Count the rows that a scan would return.
  count 't'
  count 't', INTERVAL => 100000, ROWPREFIXFILTER => 'row'
Options: INTERVAL, the rows between progress lines, and those of scan that choose rows, such as
STARTROW, STOPROW, COLUMNS and FILTER.)"},
    {"delete", DeleteVersions<false>,
     R"(Delete one version of a cell: the newest, or the one at a timestamp.
  delete 't', 'row', 'f:q'
  delete 't', 'row', 'f:q', 1700000000000
An older version may then show. To remove them all, use deleteall.)",
     Subject::kCell},
    {"deleteall", DeleteVersions<true>,
     R"(Delete every version of a row, family or column, or those up to a timestamp.
  deleteall 't', 'row'
  deleteall 't', 'row', 'f:q', 1700000000000
  deleteall 't', {ROWPREFIXFILTER => 'row'}, 'f')",
     Subject::kCell},
    {"incr", Incr, R"(Add to a counter, which is a cell of 8 bytes, and print its new value.
  incr 't', 'row', 'f:hits'
  incr 't', 'row', 'f:hits', -10)",
     Subject::kCell},
    {"get_counter", GetCounter, "Print a counter.\n  get_counter 't', 'row', 'f:hits'",
     Subject::kCell},
    {"append", AppendToCell, R"(Add bytes to the end of a cell, and print its new value.
  append 't', 'row', 'f:log', ',next')",
     Subject::kCell},
});

}  // namespace

std::span<const Command> DataCommands() { return kCommands; }

}  // namespace hblite::shell
