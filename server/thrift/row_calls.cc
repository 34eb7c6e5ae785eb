#include "server/thrift/row_calls.h"

#include <fmt/core.h>

#include "server/net/dispatcher.h"
#include "server/net/reply_room.h"
#include "server/rpc/meta_table.h"
#include "server/thrift/Hbase.h"
#include "server/thrift/arguments.h"

namespace hblite::server::thrift {
namespace {

using control::Method;

Get GetOf(const auto& given, const std::string& row) {
  Get get(row);
  ApplyAttributes(given.attributes, get);
  Narrow(given, get);
  if constexpr (requires { given.numVersions; }) {
    if (given.numVersions <= 0)
      throw wire::JavaException(kIoException, "versions must be positive");
    get.max_versions = given.numVersions;
  }
  return get;
}

std::vector<idl::TCell> CellsOf(const Row& row) {
  std::vector<idl::TCell> cells(row.size());
  for (std::size_t i = 0; i < cells.size(); ++i) {
    cells[i].value = row.cells()[i].value;
    cells[i].timestamp = row.cells()[i].timestamp;
  }
  return cells;
}

void AddMarker(const Column& column, std::int64_t timestamp, Delete& deletion) {
  if (column.qualifier) {
    deletion.AddColumns(column.family, *column.qualifier, timestamp);
  } else {
    deletion.AddFamily(column.family, timestamp);
  }
}

void AddValue(const Column& column, std::string_view value, auto& put_or_append) {
  if (column.family.empty()) throw Error(ErrorCode::kIllegalArgument, "Family cannot be null");
  put_or_append.Add(column.family, column.RequiredQualifier(), value);
}

// A bad name, and a failure of hblite's own, are reported as for a single row.
[[noreturn]] void FailBatch(std::size_t failures, const Error& first) {
  if (first.code() == ErrorCode::kIllegalArgument || first.code() >= ErrorCode::kUnsupported) {
    throw first;
  }
  throw BatchFailure(failures, wire::JavaException::From(first));
}

}  // namespace

RowCalls::RowCalls(const Cluster& cluster, const GatewaySettings& settings, Methods& methods)
    : cluster_(cluster), settings_(settings) {
  AddReads(methods);
  AddWrites(methods);
  AddReadingWrites(methods);
}

void RowCalls::AddReads(Methods& methods) const {
  methods.Add(
      Method::kGet,
      [this](const auto& given) { return CellsOf(Read(given.tableName, GetOf(given, given.row))); },
      HBLITE_SIGNATURE(get), HBLITE_SIGNATURE(getVer), HBLITE_SIGNATURE(getVerTs));
  methods.Add(
      Method::kGet,
      [this](const auto& given, Call& call) {
        RowList list(call.codec);
        list.Add(Read(given.tableName, GetOf(given, given.row)));
        return list;
      },
      HBLITE_SIGNATURE(getRow), HBLITE_SIGNATURE(getRowTs), HBLITE_SIGNATURE(getRowWithColumns),
      HBLITE_SIGNATURE(getRowWithColumnsTs));
  methods.Add(
      Method::kMulti,
      [this](const auto& given, Call& call) {
        const std::string table = TableOf(given.tableName);
        if (given.rows.empty()) return RowList(call.codec);
        return ReadAll(table, GetOf(given, given.rows.front()), given.rows, call.codec);
      },
      HBLITE_SIGNATURE(getRows), HBLITE_SIGNATURE(getRowsTs), HBLITE_SIGNATURE(getRowsWithColumns),
      HBLITE_SIGNATURE(getRowsWithColumnsTs));
}

void RowCalls::AddWrites(Methods& methods) const {
  methods.Add(
      Method::kPut,
      [this](const auto& given) {
        DeclaringIllegalArgument([&] {
          const std::string table = TableOf(given.tableName);
          RowChange change =
              Decode(given.row, TimestampOf(given), given.attributes, given.mutations,
                     /*skip_bare_families=*/true);
          if (!change.deletion.cells().empty()) Write(table, std::move(change.deletion));
          CheckSize(change.put);
          if (!change.put.cells().empty()) Write(table, std::move(change.put));
        });
      },
      HBLITE_SIGNATURE(mutateRow), HBLITE_SIGNATURE(mutateRowTs));
  methods.Add(
      Method::kMulti,
      [this](const auto& given) {
        MutateRows(given.tableName, given.rowBatches, TimestampOf(given), given.attributes);
      },
      HBLITE_SIGNATURE(mutateRows), HBLITE_SIGNATURE(mutateRowsTs));
  methods.Add(
      Method::kDelete,
      [this](const auto& given) {
        Delete deletion(given.row, TimestampOf(given));
        ApplyAttributes(given.attributes, deletion);
        if constexpr (requires { given.column; }) {
          AddMarker(Column(given.column), deletion.timestamp(), deletion);
        }
        Write(given.tableName, std::move(deletion));
      },
      HBLITE_SIGNATURE(deleteAll), HBLITE_SIGNATURE(deleteAllTs), HBLITE_SIGNATURE(deleteAllRow),
      HBLITE_SIGNATURE(deleteAllRowTs));
}

void RowCalls::AddReadingWrites(Methods& methods) const {
  methods.Add(
      Method::kIncrement,
      [this](const auto& given) {
        // Here it is HBase's region server that finds a bad key, which makes it an IOError.
        if (given.row.empty() || given.row.size() > kMaxRowBytes) {
          throw Error(ErrorCode::kDoNotRetry, fmt::format("Row length {} is not from 1 to {}",
                                                          given.row.size(), kMaxRowBytes));
        }
        const Column column(given.column);
        Increment increment(given.row);
        increment.Add(column.family, column.qualifier.value_or(""), given.value);
        return Bytes::ToLong(Write(given.tableName, std::move(increment)).cells().front().value);
      },
      HBLITE_SIGNATURE(atomicIncrement));
  const auto increment = [this](const idl::TIncrement& given) {
    const Column column(given.column);
    Increment increment(given.row);
    increment.Add(column.family, column.RequiredQualifier(), given.ammount);
    Write(given.table, std::move(increment));
  };
  methods.Add(
      Method::kIncrement, [=](const auto& given) { increment(given.increment); },
      HBLITE_SIGNATURE(increment));
  methods.Add(
      Method::kMulti,
      [=](const auto& given) { std::ranges::for_each(given.increments, increment); },
      HBLITE_SIGNATURE(incrementRows));
  methods.Add(
      Method::kAppend, [this](const auto& given) { return CellsOf(Append(given.append)); },
      HBLITE_SIGNATURE(append));
  methods.Add(
      Method::kCheckAndMutate, [this](const auto& given) { return CheckAndPut(given); },
      HBLITE_SIGNATURE(checkAndPut));
}

bool RowCalls::CheckAndPut(const idl::Hbase_checkAndPut_args& given) const {
  // For a bare family HBase fails on an array's index, which is not an IllegalArgument.
  const Column written(given.mput.column);
  const Column checked(given.column);
  std::ignore = written.RequiredQualifier();
  const Condition condition =
      Condition::IfEquals(given.row, checked.family, checked.RequiredQualifier(), given.value);
  return DeclaringIllegalArgument([&] {
    Put put(given.row);
    ApplyAttributes(given.attributes, put);
    AddValue(written, given.mput.value, put);
    CheckSize(put);
    put.durability = DurabilityOf(given.mput);
    return TableToWrite(given.tableName).CheckAndMutate({condition, {put}}).processed;
  });
}

Row RowCalls::Read(const std::string& table, const Get& get) const {
  if (wire::IsSystemTable(table)) return rpc::GetFromSystemTable(cluster_, table, get);
  return cluster_.store.table(table).Get(get);
}

RowList RowCalls::ReadAll(const std::string& table, Get get, std::span<const std::string> rows,
                          Codec& codec) const {
  std::ranges::for_each(rows, CheckRow);
  RowList list(codec);
  for (const std::string& row : rows) {
    if (list.bytes() > cluster_.settings.max_result_bytes) {
      throw Error(ErrorCode::kDoNotRetry,
                  fmt::format("The rows asked for take over {} bytes. Ask for fewer, or raise "
                              "hbase.server.scanner.max.result.size",
                              cluster_.settings.max_result_bytes));
    }
    if (!net::HasReplyRoom(list.bytes())) {
      throw Error(ErrorCode::kRegionTooBusy,
                  "Too many large replies are being built; see hblite.server.max.unsent.total");
    }
    get.row = row;
    try {
      list.Add(Read(table, get));
    } catch (const Error& error) {
      if (rows.size() == 1) throw;
      FailBatch(rows.size(), error);
    }
  }
  return list;
}

RowCalls::RowChange RowCalls::Decode(const std::string& row, std::int64_t timestamp,
                                     const idl::Attributes& attributes,
                                     std::span<const idl::Mutation> mutations,
                                     bool skip_bare_families) const {
  RowChange change{Put(row, timestamp), Delete(row)};
  ApplyAttributes(attributes, change.put);
  for (const idl::Mutation& mutation : mutations) {
    const Column column(mutation.column);
    if (mutation.isDelete) {
      AddMarker(column, timestamp, change.deletion);
      change.deletion.durability = DurabilityOf(mutation);
      continue;
    }
    if (column.qualifier || !skip_bare_families) {
      AddValue(column, mutation.value, change.put);
    } else {
      cluster_.log(fmt::format("As HBase does, mutateRow ignores a put to '{}', which has no colon",
                               Bytes::ToStringBinary(column.family)));
    }
    change.put.durability = DurabilityOf(mutation);
  }
  return change;
}

// All the puts, then all the deletes: the reverse of mutateRow.
void RowCalls::MutateRows(const std::string& table, std::span<const idl::BatchMutation> rows,
                          std::int64_t timestamp, const idl::Attributes& attributes) const {
  std::vector<Action> puts;
  std::vector<Action> deletions;
  puts.reserve(rows.size());
  for (const idl::BatchMutation& row : rows) {
    RowChange change =
        Decode(row.row, timestamp, attributes, row.mutations, /*skip_bare_families=*/false);
    if (!change.put.cells().empty()) puts.emplace_back(std::move(change.put));
    if (!change.deletion.cells().empty()) deletions.emplace_back(std::move(change.deletion));
  }
  DeclaringIllegalArgument([&] {
    TableOf(table);
    for (const Action& put : puts) CheckSize(std::get<Mutation>(put));
  });
  WriteAll(table, puts);
  WriteAll(table, deletions);
}

Row RowCalls::Append(const idl::TAppend& given) const {
  hblite::Append append(given.row);
  if (given.columns.size() != given.values.size()) {
    throw Error(ErrorCode::kIllegalArgument,
                fmt::format("An append has {} columns but {} values", given.columns.size(),
                            given.values.size()));
  }
  for (std::size_t i = 0; i < given.columns.size(); ++i) {
    AddValue(Column(given.columns[i]), given.values[i], append);
  }
  return Write(given.table, std::move(append));
}

void RowCalls::CheckSize(const Mutation& put) const {
  for (const Cell& cell : put.cells()) {
    const std::size_t bytes = put.row().size() + cell.serialized_bytes();
    if (settings_.max_cell_bytes == 0 || bytes <= settings_.max_cell_bytes) continue;
    throw Error(ErrorCode::kIllegalArgument,
                fmt::format("KeyValue size too large: {} bytes is over "
                            "hbase.client.keyvalue.maxsize, {}",
                            bytes, settings_.max_cell_bytes));
  }
}

Durability RowCalls::DurabilityOf(const idl::Mutation& mutation) const {
  return mutation.writeToWAL ? settings_.durability : Durability::kSkipWal;
}

Row RowCalls::Write(const std::string& table, Mutation&& mutation) const {
  if (mutation.durability == Durability::kUseDefault) mutation.durability = settings_.durability;
  return TableToWrite(table).Mutate(mutation);
}

void RowCalls::WriteAll(const std::string& table, std::span<const Action> mutations) const {
  if (mutations.empty()) return;
  std::vector<Outcome> outcomes;
  try {
    outcomes = TableToWrite(table).Batch(mutations);
  } catch (const Error& error) {
    FailBatch(mutations.size(), error);
  }
  std::erase_if(outcomes, [](const Outcome& outcome) { return !outcome.error; });
  if (!outcomes.empty()) FailBatch(outcomes.size(), *outcomes.front().error);
}

Table RowCalls::TableToWrite(const std::string& table) const {
  if (wire::IsSystemTable(table)) {
    throw Error(ErrorCode::kUnsupported, table + " cannot be written to");
  }
  if (settings_.durability == Durability::kFsyncWal) net::WillWait();
  return cluster_.store.table(table);
}

}  // namespace hblite::server::thrift
