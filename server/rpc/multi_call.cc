// The writes of all regions of a table go to the engine as one batch, which costs one sync. A Get
// that no queued write can affect is answered at once instead, so that its bytes count towards the
// reply's limit before the next is read. Only those use the cell block, whose order must be that of
// the entries; what comes out of the batch is put inside the message, as clients also accept.
#include "server/rpc/multi_call.h"

#include <fmt/core.h>

#include <map>
#include <set>
#include <vector>

#include "server/net/dispatcher.h"
#include "server/net/reply_room.h"
#include "server/rpc/failure.h"
#include "server/rpc/interceptor.h"
#include "server/rpc/row_actions.h"

namespace hblite::server::rpc {
namespace {

constexpr int kActionsWorthAThread = 100;
constexpr int kMaxActions = 1'000'000;

// Where the outcome of a queued action is to go.
struct Pending {
  const pb::RegionAction* group = nullptr;  // Set if the action is the whole of it.
  pb::RegionActionResult* group_result = nullptr;
  const pb::Action* action = nullptr;  // Set if it is not.
  pb::ResultOrException* entry = nullptr;
  Nonces::Claim claim{};
};

class MultiCall {
 public:
  MultiCall(const Cluster& cluster, Nonces& nonces, const pb::MultiRequest& request,
            pb::MultiResponse& response, Call& call)
      : cluster_(cluster),
        nonces_(nonces),
        request_(request),
        response_(response),
        call_(call),
        faults_(cluster, call, request) {}

  void Run(FormerRegions& regions) {
    if (request_.has_condition() && request_.regionaction().empty()) response_.set_processed(true);
    for (const pb::RegionAction& group : request_.regionaction()) {
      group_index_ = response_.regionactionresult_size();
      pb::RegionActionResult& result = *response_.add_regionactionresult();
      // Taken first, so that however this group fails, the next finds its own cells.
      cells_.clear();
      for (const pb::Action& action : group.action()) {
        cells_.push_back(call_.request_cells.Take(action.mutation().associated_cell_count()));
      }
      try {
        faults_.CheckGroup(group_index_);
        Enter(regions.Find(group.region().value()));
        if (group.atomic() || ConditionOf(group) != nullptr) {
          AddAtomic(group, result);
        } else {
          for (int i = 0; i < group.action_size(); ++i)
            AddPlain(group.action(i), cells_[i], result);
        }
      } catch (const std::exception& failure) {
        Describe(failure, *result.mutable_exception());
      }
    }
    RunQueue();
  }

 private:
  [[nodiscard]] const pb::Condition* ConditionOf(const pb::RegionAction& group) const {
    if (request_.has_condition()) return &request_.condition();
    return group.has_condition() ? &group.condition() : nullptr;
  }

  void Enter(std::shared_ptr<const Region> region) {
    if (region_ && region_->info.table != region->info.table) RunQueue();
    // HBase would by now have applied what an earlier group queued for this region.
    gets_wait_ = queued_regions_.contains(region->info.id);
    region_ = std::move(region);
  }

  void AddAtomic(const pb::RegionAction& group, pb::RegionActionResult& result) {
    std::vector<Mutation> mutations;
    std::uint64_t nonce = 0;
    for (int i = 0; i < group.action_size(); ++i) {
      faults_.CheckAction(group_index_, i);
      if (!group.action(i).has_mutation()) {
        throw Error(ErrorCode::kDoNotRetry, "An atomic group may hold only mutations");
      }
      const pb::MutationProto& message = group.action(i).mutation();
      mutations.push_back(AdmitMutation(*region_, message, cells_[i]));
      if (IsDelta(message)) nonce = message.nonce();
    }
    MakeRoomFor(mutations);
    Pending pending{.group = &group,
                    .group_result = &result,
                    .claim = nonces_.Take({request_.noncegroup(), nonce})};
    if (mutations.empty()) return Finish(pending, {});
    if (const pb::Condition* condition = ConditionOf(group)) {
      Queue(CheckAndMutate{wire::DecodeCondition(*condition), std::move(mutations)},
            std::move(pending));
    } else {
      Queue(RowMutations{std::move(mutations)}, std::move(pending));
    }
  }

  void AddPlain(const pb::Action& action, wire::CellBlockReader cells,
                pb::RegionActionResult& result) {
    pb::ResultOrException& entry = *result.add_resultorexception();
    entry.set_index(action.index());
    Pending pending{.action = &action, .entry = &entry};
    try {
      faults_.CheckAction(group_index_, result.resultorexception_size() - 1);
      if (action.has_get()) {
        AddGet(action.get(), std::move(pending));
      } else if (action.has_mutation()) {
        const pb::MutationProto& message = action.mutation();
        Mutation mutation = AdmitMutation(*region_, message, cells);
        MakeRoomFor({&mutation, 1});
        if (IsDelta(message)) {
          pending.claim = nonces_.Take({request_.noncegroup(), message.nonce()});
          gets_wait_ = true;
        }
        Queue(std::move(mutation), std::move(pending));
      } else if (action.has_service_call()) {
        *entry.mutable_service_result()->mutable_value() =
            CallEndpoint(*region_, action.service_call(), nonces_);
      } else {
        throw Error(ErrorCode::kDoNotRetry, "An action holds no get, mutation or service call");
      }
    } catch (const std::exception& failure) {
      entry.clear_service_result();
      Describe(failure, *entry.mutable_exception());
    }
  }

  void AddGet(const pb::Get& message, Pending pending) {
    CheckRoom();
    Get get = AdmitGet(*region_, message);
    if (gets_wait_) {
      Foresee(get);
      return Queue(std::move(get), std::move(pending));
    }
    const Row row = Read(cluster_, *region_, get);
    EncodeFound(message, row, call_.client.codec, call_.reply_cells,
                *pending.entry->mutable_result());
    if (region_->replica > 0) pending.entry->mutable_result()->set_stale(true);
    if (!message.existence_only()) Count(row);
  }

  void Count(const Row& row) {
    for (const Cell& cell : row) read_bytes_ += cell.serialized_bytes();
  }

  // The batch reads all its rows before any can be counted, so this counts them as they are now.
  void Foresee(const Get& get) {
    try {
      Count(Read(cluster_, *region_, get));
    } catch (const Error&) {
      return;  // The batch will tell.
    }
  }

  // An Append is answered with its whole cells, and those before it in the batch add to them.
  void MakeRoomFor(std::span<const Mutation> mutations) {
    const auto has_answer = [](const Mutation& mutation) {
      return mutation.kind() == Mutation::Kind::kAppend && mutation.return_results;
    };
    if (refused_write_) std::rethrow_exception(refused_write_);
    if (std::ranges::none_of(mutations, has_answer)) return;
    try {
      CheckRoom();
    } catch (const std::exception&) {
      refused_write_ = std::current_exception();
      throw;
    }
    for (const Mutation& append : mutations) {
      if (!has_answer(append)) continue;
      Get get(append.row());
      for (const Cell& cell : append.cells()) {
        get.AddColumn(cell.family, cell.qualifier);
        read_bytes_ += appended_bytes_[{get.row, std::string(cell.qualifier)}] += cell.value.size();
      }
      Foresee(get);
    }
  }

  // A client that cannot be told to ask again is served for as long as its reply could be sent.
  void CheckRoom() const {
    const Settings& settings = cluster_.settings;
    if (call_.client.retries_large_multi && read_bytes_ > settings.max_result_bytes) {
      throw wire::JavaException(wire::kMultiActionResultTooLarge,
                                fmt::format("The reply already holds {} bytes", read_bytes_));
    }
    if (read_bytes_ > settings.network.unsent_total_bytes) {
      throw Error(
          ErrorCode::kDoNotRetry,
          fmt::format("The reply already holds {} bytes; see hblite.server.max.unsent.total",
                      read_bytes_));
    }
    if (net::HasReplyRoom(read_bytes_)) return;
    throw wire::JavaException(
        call_.client.retries_large_multi ? wire::kMultiActionResultTooLarge
                                         : wire::JavaClassOf(ErrorCode::kRegionTooBusy),
        "Too many large replies are being built; see hblite.server.max.unsent.total");
  }

  void Queue(Action action, Pending pending) {
    if (const std::optional<Outcome> earlier = Recall(pending.claim)) {
      return Finish(pending, *earlier);
    }
    queued_regions_.insert(region_->info.id);
    actions_.push_back(std::move(action));
    pending_.push_back(std::move(pending));
  }

  void RunQueue() {
    if (actions_.empty()) return;
    std::vector<Outcome> outcomes;
    try {
      outcomes = region_->table.Batch(actions_);
    } catch (const Error& error) {
      outcomes.assign(actions_.size(), {.row = {}, .error = error});
    }
    for (std::size_t i = 0; i < outcomes.size(); ++i) {
      Remember(pending_[i].claim, outcomes[i]);
      Finish(pending_[i], outcomes[i]);
    }
    actions_.clear();
    pending_.clear();
    queued_regions_.clear();
  }

  void Finish(const Pending& pending, const Outcome& outcome) {
    if (pending.group != nullptr)
      return FinishAtomic(*pending.group, outcome, *pending.group_result);
    if (outcome.error) return Describe(*outcome.error, *pending.entry->mutable_exception());
    pb::Result& result = *pending.entry->mutable_result();
    if (pending.action->has_get()) {
      EncodeFound(pending.action->get(), outcome.row, kInline, call_.reply_cells, result);
    } else {
      wire::EncodeResult(outcome.row, kInline, call_.reply_cells, result);
    }
  }

  // Old clients look for `processed` on the response, and new ones on the group. The first entry
  // takes the new cells of all the Increments and Appends.
  void FinishAtomic(const pb::RegionAction& group, const Outcome& outcome,
                    pb::RegionActionResult& result) {
    if (outcome.error) return Describe(*outcome.error, *result.mutable_exception());
    if (!request_.has_condition()) result.set_processed(outcome.processed);
    if (!group.has_condition()) response_.set_processed(outcome.processed);
    for (int i = 0; i < group.action_size(); ++i) {
      pb::ResultOrException& entry = *result.add_resultorexception();
      entry.set_index(static_cast<std::uint32_t>(i));
      if (ConditionOf(group) == nullptr) entry.mutable_result();
    }
    if (!outcome.row.empty()) {
      wire::EncodeResult(outcome.row, kInline, call_.reply_cells,
                         *result.mutable_resultorexception(0)->mutable_result());
    }
  }

  void Describe(const std::exception& failure, pb::NameBytesPair& message) const {
    const wire::JavaException exception = ReportForRegion(failure, cluster_.log);
    message.set_name(std::string(exception.java_class().name));
    message.set_value(exception.Trace());
  }

  static constexpr wire::CellCodec kInline = wire::CellCodec::kNone;

  const Cluster& cluster_;
  Nonces& nonces_;
  const pb::MultiRequest& request_;
  pb::MultiResponse& response_;
  Call& call_;
  const BatchInterceptor faults_;
  std::size_t read_bytes_ = 0;
  std::map<std::pair<std::string, std::string>, std::size_t> appended_bytes_;  // By row, qualifier.
  std::exception_ptr refused_write_;  // For want of room. No later one may overtake it.

  // The group that is being read.
  int group_index_ = 0;
  std::shared_ptr<const Region> region_;
  std::vector<wire::CellBlockReader> cells_;
  bool gets_wait_ = false;

  // The batch for that region's table. The first two are in step.
  std::vector<Action> actions_;
  std::vector<Pending> pending_;
  std::set<std::uint64_t> queued_regions_;
};

}  // namespace

void ServeMulti(const Cluster& cluster, FormerRegions& regions, Nonces& nonces,
                const pb::MultiRequest& request, pb::MultiResponse& response, Call& call) {
  int actions = 0;
  for (const pb::RegionAction& group : request.regionaction()) {
    actions += std::max(1, group.action_size());
  }
  if (actions > kMaxActions) {
    throw wire::JavaException(
        wire::kRequestTooBig,
        fmt::format("A batch of {} actions is over the limit of {}", actions, kMaxActions));
  }
  if (actions >= kActionsWorthAThread) net::WillWait();
  MultiCall(cluster, nonces, request, response, call).Run(regions);
}

}  // namespace hblite::server::rpc
