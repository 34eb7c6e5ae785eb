// Gets and mutations, one at a time.
#include <fmt/core.h>

#include <algorithm>

#include "client/item.h"
#include "client/results.h"
#include "hblite/bytes.h"

namespace hblite::client {
namespace {

using Kind = Mutation::Kind;
constexpr wire::CellCodec kCodec = wire::CellCodec::kKeyValueWithTags;

bool IsDelta(const Mutation& mutation) { return mutation.kind() >= Kind::kIncrement; }

// What Java's client refuses before sending. A server would fail the whole batch for some of it.
void CheckMutation(const Settings& settings, const Mutation& mutation) {
  const std::string_view row = mutation.row();
  if (mutation.kind() == Kind::kDelete) {
    if (mutation.ttl_ms != kNoTtl) throw Error(ErrorCode::kIllegalArgument, "A Delete has no TTL");
  } else if (mutation.cells().empty()) {
    throw Error(ErrorCode::kIllegalArgument,
                "No columns to write in row " + Bytes::ToStringBinary(row));
  }
  for (const Cell& cell : mutation.cells()) {
    if (cell.family.empty() || cell.family.size() > std::numeric_limits<std::int8_t>::max()) {
      throw Error(ErrorCode::kNoSuchColumnFamily,
                  fmt::format("No column family has a name of {} bytes", cell.family.size()));
    }
    const std::size_t bytes = 4 + cell.serialized_bytes() + row.size();
    if (settings.max_cell_bytes > 0 && bytes > settings.max_cell_bytes) {
      throw Error(ErrorCode::kDoNotRetry,
                  fmt::format("A cell of row {} with size {} exceeds limit of {} bytes; see "
                              "hbase.client.keyvalue.maxsize",
                              Bytes::ToStringBinary(row), bytes, settings.max_cell_bytes));
    }
  }
}

// One call to the item's region.
template <typename Response>
void CallRegion(Cluster& cluster, const std::string& table, const Item& item, const char* method,
                auto& request, std::string_view cells, const auto& read) {
  cluster.OnRegion(table, item.row(), [&](const Location& location, Time deadline) {
    Specify(location.region, *request.mutable_region());
    Response response;
    wire::Buffer frame;
    try {
      Results results(Call(cluster.channels, location.server, {Service::kClient, method}, request,
                           cells, deadline)
                          .Finish(response, frame, deadline));
      read(response, results);
    } catch (const Failure& failure) {
      if (!item.repeatable()) RefuseToRepeat(failure);
      throw;
    }
  });
}

Outcome MutateOne(Cluster& cluster, const std::string& table, const Item& item) {
  pb::MutateRequest request;
  wire::Buffer cells;
  Encode(item, item.mutations.front(), cells, *request.mutable_mutation());
  if (item.nonce != 0) request.set_nonce_group(cluster.nonce_group);
  if (!item.conditions.empty()) {
    wire::EncodeCondition(item.conditions.front(), *request.mutable_condition());
  }
  Outcome outcome;
  CallRegion<pb::MutateResponse>(cluster, table, item, "Mutate", request, cells.view(),
                                 [&](const pb::MutateResponse& response, Results& results) {
                                   outcome.row = results.TakeRow(response.result());
                                   if (request.has_condition()) {
                                     outcome.processed = response.processed();
                                   }
                                 });
  return outcome;
}

// The cache may be behind a merge, so only hbase:meta can say that the rows share no region.
void CheckOneRegion(Cluster& cluster, const std::string& table, const Item& item) {
  const auto holds_all = [&](const LocationPointer& at) {
    const auto holds = [&](std::string_view row) { return at->region.Contains(row); };
    return std::ranges::all_of(item.mutations, holds, &Mutation::row) &&
           std::ranges::all_of(item.conditions, holds, &Condition::row);
  };
  Retry retry(cluster.context);
  if (retry.Run([&] {
        return holds_all(cluster.locator.Locate(table, item.row(), retry)) ||
               holds_all(cluster.locator.LookUp(table, item.row(), retry));
      })) {
    return;
  }
  throw Error(ErrorCode::kWrongRegion, "An atomic write must keep to one region");
}

Outcome MutateRows(Cluster& cluster, const std::string& table, const Item& item) {
  CheckOneRegion(cluster, table, item);
  pb::MutateRowsRequest rows;
  wire::Buffer no_cells;
  for (const Mutation& mutation : item.mutations) {
    wire::EncodeMutation(mutation, wire::CellCodec::kNone, no_cells, *rows.add_mutation_request());
  }
  for (const Condition& condition : item.conditions) {
    wire::EncodeCondition(condition, *rows.add_condition());
  }
  if (item.nonce != 0) {
    rows.set_nonce_group(cluster.nonce_group);
    rows.set_nonce(item.nonce);
  }
  pb::CoprocessorServiceRequest request;
  pb::CoprocessorServiceCall& call = *request.mutable_call();
  call.set_row(std::string(item.row()));
  call.set_service_name("MultiRowMutationService");
  call.set_method_name("MutateRows");
  call.set_request(rows.SerializeAsString());

  pb::MutateRowsResponse answer;
  try {
    CallRegion<pb::CoprocessorServiceResponse>(
        cluster, table, item, "ExecService", request, {},
        [&](const auto& response, Results&) { ParseReply(response.value().value(), answer); });
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kDoNotRetry) {
      cluster.locator.ForgetTable(table);
      CheckOneRegion(cluster, table, item);  // It may have split.
    }
    if (error.code() != ErrorCode::kUnsupported) throw;
    throw Error(ErrorCode::kUnsupported,
                fmt::format("Table::MutateRows needs the coprocessor MultiRowMutationEndpoint on "
                            "table {}. {}",
                            table, error.what()));
  }
  return {.row = {}, .processed = !answer.has_processed() || answer.processed(), .error = {}};
}

}  // namespace

void Admit(Cluster& cluster, Item& item, bool one_row) {
  if (item.get != nullptr) return CheckRow(item.get->row);
  if (item.mutations.empty()) {
    throw Error(ErrorCode::kIllegalArgument, "There is no mutation to apply");
  }
  const auto check_row = [&](std::string_view row) {
    CheckRow(row);
    if (!one_row || row == item.row()) return;
    throw Error(ErrorCode::kDoNotRetry,
                fmt::format("An atomic write must keep to one row, but has rows {} and {}",
                            Bytes::ToStringBinary(item.row()), Bytes::ToStringBinary(row)));
  };
  for (const Condition& condition : item.conditions) check_row(condition.row);
  for (const Mutation& mutation : item.mutations) {
    check_row(mutation.row());
    CheckMutation(cluster.context.settings, mutation);
    if (IsDelta(mutation)) item.nonce = cluster.NewNonce();
  }
}

void Encode(const Item& item, const Mutation& mutation, wire::Buffer& cells,
            pb::MutationProto& message) {
  wire::EncodeMutation(mutation, kCodec, cells, message);
  if (IsDelta(mutation)) message.set_nonce(item.nonce);
}

Row GetRow(Cluster& cluster, const std::string& table, const Get& get, bool* exists) {
  CheckRow(get.row);
  pb::GetRequest request;
  wire::EncodeGet(get, *request.mutable_get());
  if (exists != nullptr) request.mutable_get()->set_existence_only(true);
  Row row;
  CallRegion<pb::GetResponse>(cluster, table, {.get = &get}, "Get", request, {},
                              [&](const pb::GetResponse& response, Results& results) {
                                row = results.TakeRow(response.result());
                                if (exists != nullptr) *exists = response.result().exists();
                              });
  return row;
}

Outcome MutateAtomically(Cluster& cluster, const std::string& table,
                         std::span<const Mutation> mutations, std::span<const Condition> conditions,
                         bool one_row) {
  Outcome outcome;
  Item item{.mutations = mutations, .conditions = conditions, .atomic = true, .outcome = &outcome};
  Admit(cluster, item, one_row);
  if (!one_row) return MutateRows(cluster, table, item);
  if (mutations.size() == 1) return MutateOne(cluster, table, item);
  RunItems(cluster, table, {&item, 1});
  if (outcome.error) throw Error(*outcome.error);
  return outcome;
}

}  // namespace hblite::client
