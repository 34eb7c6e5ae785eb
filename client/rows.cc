// Gets and mutations: one at a time, or in batches that go to all their servers at once.
#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <map>

#include "client/cluster.h"
#include "client/results.h"
#include "hblite/bytes.h"

namespace hblite::client {
namespace {

using Kind = Mutation::Kind;
constexpr wire::CellCodec kCodec = wire::CellCodec::kKeyValueWithTags;

// What one request of a batch may hold. HBase warns of more rows than this, or refuses them.
constexpr std::size_t kMaxRequestActions = 5000;
constexpr std::size_t kMaxRequestBytes = 4 << 20;

bool IsDelta(const Mutation& mutation) { return mutation.kind() >= Kind::kIncrement; }

// A Get, a mutation, or an atomic group.
struct Item {
  const Get* get = nullptr;
  std::span<const Mutation> mutations{};
  std::span<const Condition> conditions{};
  bool atomic = false;
  std::uint64_t nonce = 0;
  Outcome* outcome = nullptr;
  bool done = false;

  [[nodiscard]] std::string_view row() const {
    return get != nullptr ? get->row : mutations.front().row();
  }

  // A second try would find its own write in the condition, or delete one more version.
  [[nodiscard]] bool repeatable() const {
    const auto deletes_newest = [](const Cell& cell) {
      return cell.type == CellType::kDelete && cell.timestamp == kLatestTimestamp;
    };
    return conditions.empty() && std::ranges::none_of(mutations, [&](const Mutation& mutation) {
             return std::ranges::any_of(mutation.cells(), deletes_newest);
           });
  }

  void Fail(const Error& error) {
    *outcome = {.row = {}, .processed = false, .error = error};
    done = true;
  }
};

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

// Checks the item, and gives it a nonce if it needs one.
void Admit(Cluster& cluster, Item& item, bool one_row = true) {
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

// One server's part of a round of a batch.
class Request {
 public:
  [[nodiscard]] bool full() const {
    return actions_ >= kMaxRequestActions || bytes_ >= kMaxRequestBytes;
  }

  // A region's items stay in order: an atomic one ends the group of those before it.
  void Add(const LocationPointer& location, Item& item) {
    // These two come first, as a filter may be refused.
    auto* get = item.get != nullptr ? New<pb::Get>() : nullptr;
    auto* condition = item.conditions.empty() ? nullptr : New<pb::Condition>();
    if (get != nullptr) wire::EncodeGet(*item.get, *get);
    if (condition != nullptr) wire::EncodeCondition(item.conditions.front(), *condition);

    Group*& open = open_[location->region.id];
    if (open == nullptr || item.atomic) {
      open = &groups_.emplace_back(Group{location, message_.add_regionaction(), {}});
      Specify(location->region, *open->message->mutable_region());
    }
    pb::RegionAction& group = *open->message;
    const auto add_action = [&] {
      pb::Action* action = group.add_action();
      action->set_index(group.action_size() - 1);
      bytes_ += item.row().size();
      ++actions_;
      return action;
    };
    if (get != nullptr) add_action()->set_allocated_get(get);
    for (const Mutation& mutation : item.mutations) {
      add_action();
      for (const Cell& cell : mutation.cells()) {
        bytes_ += 4 + cell.serialized_bytes() + mutation.row().size();
      }
    }
    open->items.push_back(&item);
    if (!item.atomic) return;
    group.set_atomic(true);
    if (condition != nullptr) group.set_allocated_condition(condition);
    open = nullptr;
  }

  void Send(Cluster& cluster, const Address& server, const Retry& retry) {
    if (groups_.empty()) return;
    message_.set_noncegroup(cluster.nonce_group);
    // Only now is the order of the cells known: it is that of the groups.
    wire::Buffer cells;
    cells.Reserve(bytes_);
    for (const Group& group : groups_) {
      auto action = group.message->mutable_action()->begin();
      for (const Item* item : group.items) {
        if (item->get != nullptr) ++action;
        for (const Mutation& mutation : item->mutations) {
          Encode(*item, mutation, cells, *(action++)->mutable_mutation());
        }
      }
    }
    Guard(cluster, [&] {
      call_.emplace(cluster.channels, server, Method{Service::kClient, "Multi"}, message_,
                    cells.view(), retry.CallDeadline());
    });
  }

  // Each item ends up done, or else is to be tried again for the sake of `failure`.
  void Finish(Cluster& cluster, const Retry& retry) {
    if (!call_) return;
    Guard(cluster, [&] {
      pb::MultiResponse& response = *New<pb::MultiResponse>();
      wire::Buffer frame;
      Results results(call_->Finish(response, frame, retry.CallDeadline()));
      if (response.regionactionresult_size() != message_.regionaction_size()) {
        ThrowBadReply("it does not answer each region");
      }
      for (int i = 0; i < message_.regionaction_size(); ++i) {
        Read(cluster, groups_[i], response.regionactionresult(i), results);
      }
    });
    call_.reset();
  }

  std::optional<Failure> failure;

 private:
  struct Group {
    LocationPointer location;
    pb::RegionAction* message;
    std::vector<Item*> items;
  };

  template <typename Part>
  Part* New() {
    return static_cast<Part*>(Part::default_instance().New(&arena_));
  }

  void Read(Cluster& cluster, const Group& group, const pb::RegionActionResult& result,
            Results& results) {
    const bool atomic = group.message->atomic();
    std::vector<bool> answered(group.items.size());
    for (const pb::ResultOrException& entry : result.resultorexception()) {
      Row row = results.TakeRow(entry.result());
      const std::size_t index = atomic ? 0 : entry.index();
      if (index >= answered.size()) ThrowBadReply("it answers an action that was not sent");
      Item& item = *group.items[index];
      answered[index] = true;
      if (item.done) continue;
      if (entry.has_exception()) {
        if (atomic) ThrowBadReply("a part of an atomic write failed");
        Blame(cluster, group, {&group.items[index], 1}, ErrorOf(entry.exception()));
      } else if (!atomic) {
        item.outcome->row = std::move(row);
        item.done = true;
      } else if (!row.empty()) {
        item.outcome->row = std::move(row);
      }
    }
    if (result.has_exception()) {
      Blame(cluster, group, group.items, ErrorOf(result.exception()));
    } else if (atomic) {
      if (group.message->has_condition() && !result.has_processed()) {
        throw Error(ErrorCode::kUnsupported,
                    "The server ignored a condition: a conditional group or batch needs HBase 2.4");
      }
      group.items.front()->outcome->processed = !result.has_processed() || result.processed();
      group.items.front()->done = true;
    } else if (std::ranges::find(answered, false) != answered.end()) {
      ThrowBadReply("it does not answer each action");
    }
  }

  static std::exception_ptr ErrorOf(const pb::NameBytesPair& exception) try {
    ThrowJava(exception.name(), exception.value(), /*may_retry=*/false);
  } catch (const Error&) {
    return std::current_exception();
  }

  void Guard(Cluster& cluster, const auto& step) try { step(); } catch (const Error&) {
    for (const Group& group : groups_) Blame(cluster, group, group.items, std::current_exception());
  }

  void Blame(Cluster& cluster, const Group& group, std::span<Item* const> items,
             const std::exception_ptr& error) try {
    std::rethrow_exception(error);
  } catch (const Failure& passing) {
    cluster.locator.Doubt(group.location, passing);
    if (!failure || failure->remedy == Failure::Remedy::kReopen) failure = passing;
    failure->may_have_applied = failure->may_have_applied || passing.may_have_applied;
    for (Item* item : items) {
      try {
        if (!item->done && !item->repeatable()) RefuseToRepeat(passing);
      } catch (const Error& refusal) {
        item->Fail(refusal);
      }
    }
  } catch (const Error& final) {
    for (Item* item : items) {
      if (!item->done) item->Fail(final);
    }
  }

  google::protobuf::Arena arena_;  // A batch has hundreds of small parts.
  pb::MultiRequest& message_ = *New<pb::MultiRequest>();
  std::deque<Group> groups_;
  std::map<std::uint64_t, Group*> open_;  // By region.
  std::size_t actions_ = 0;
  std::size_t bytes_ = 0;
  std::optional<Call> call_;
};

// Sends each server one request, from the first items that are not done. It stops at the first
// item for which there is no room, so that no later write overtakes it. Returns a failure, if some
// items must be tried again.
std::optional<Failure> RunRound(Cluster& cluster, const std::string& table, std::span<Item> items,
                                const Retry& retry) {
  std::map<Address, Request> requests;
  std::optional<Failure> failure;
  LocationPointer location;
  Request* request = nullptr;
  for (Item& item : items) {
    if (item.done) continue;
    if (!location || !location->region.Contains(item.row())) {
      try {
        location = cluster.locator.Locate(table, item.row(), retry);
      } catch (const Failure& passing) {
        failure = passing;
        break;
      }
      request = &requests[location->server];
    }
    if (request->full()) break;
    try {
      request->Add(location, item);
    } catch (const Error& error) {
      item.Fail(error);
    }
  }
  for (auto& [server, each] : requests) each.Send(cluster, server, retry);
  for (auto& [server, each] : requests) {
    each.Finish(cluster, retry);
    if (each.failure && (!failure || each.failure->may_have_applied)) failure = each.failure;
  }
  return failure;
}

// As the engine does, it throws only if the table is missing or disabled from the start.
void RunItems(Cluster& cluster, const std::string& table, const std::span<Item> all) {
  const auto succeeded = [](const Item& item) { return item.done && !item.outcome->error; };
  Retry retry(cluster.context);
  for (std::span<Item> items = all;;) {
    items = items.subspan(std::ranges::find(items, false, &Item::done) - items.begin());
    if (items.empty()) return;
    try {
      const std::optional<Failure> failure = RunRound(cluster, table, items, retry);
      if (items.front().done) retry.ForgetFailures();
      if (!failure || std::ranges::all_of(items, &Item::done)) continue;
      if (failure->remedy != Failure::Remedy::kReopen || !items.front().done) retry.After(*failure);
    } catch (const Error& error) {
      const bool of_table =
          error.code() == ErrorCode::kTableNotFound || error.code() == ErrorCode::kTableNotEnabled;
      if (of_table && std::ranges::none_of(all, succeeded)) throw;
      for (Item& item : items) {
        if (!item.done) item.Fail(error);
      }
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

Item ItemOf(const Action& action) {
  if (const auto* get = std::get_if<Get>(&action)) return {.get = get};
  if (const auto* mutation = std::get_if<Mutation>(&action)) return {.mutations = {mutation, 1}};
  if (const auto* group = std::get_if<RowMutations>(&action)) {
    return {.mutations = group->mutations, .atomic = true};
  }
  const auto& checked = std::get<CheckAndMutate>(action);
  return {.mutations = checked.mutations, .conditions = {&checked.condition, 1}, .atomic = true};
}

}  // namespace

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

void MutateEach(Cluster& cluster, const std::string& table,
                std::span<const Mutation* const> mutations) {
  std::vector<Outcome> outcomes(mutations.size());
  std::vector<Item> items(mutations.size());
  for (std::size_t i = 0; i < items.size(); ++i) {
    items[i] = {.mutations = {mutations[i], 1}, .outcome = &outcomes[i]};
    Admit(cluster, items[i]);
  }
  RunItems(cluster, table, items);
  const auto failed = [](const Outcome& outcome) { return outcome.error.has_value(); };
  const auto first = std::ranges::find_if(outcomes, failed);
  if (first == outcomes.end()) return;
  throw Error(first->error->code(),
              fmt::format("{} of {} writes failed. The first, of row {}: {}",
                          std::ranges::count_if(outcomes, failed), outcomes.size(),
                          Bytes::ToStringBinary(items[first - outcomes.begin()].row()),
                          first->error->what()));
}

std::vector<Outcome> RunBatch(Cluster& cluster, const std::string& table,
                              std::span<const Action> actions) {
  std::vector<Outcome> outcomes(actions.size());
  std::vector<Item> items(actions.size());
  for (std::size_t i = 0; i < items.size(); ++i) {
    items[i] = ItemOf(actions[i]);
    items[i].outcome = &outcomes[i];
    try {
      Admit(cluster, items[i]);
    } catch (const Error& error) {
      items[i].Fail(error);
    }
  }
  RunItems(cluster, table, items);
  return outcomes;
}

}  // namespace hblite::client
