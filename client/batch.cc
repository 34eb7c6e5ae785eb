// Batches, which go in rounds to all their servers at once.
#include <fmt/core.h>

#include <deque>
#include <map>

#include "client/item.h"
#include "client/results.h"
#include "hblite/bytes.h"

namespace hblite::client {
namespace {

// What one request of a batch may hold. HBase warns of more rows than this, or refuses them.
constexpr std::size_t kMaxRequestActions = 5000;
constexpr std::size_t kMaxRequestBytes = 4 << 20;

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
