#include "api/embedded/batch.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "hazards/read_hazards.h"
#include "hazards/write_hazards.h"
#include "hblite/bytes.h"
#include "region/writer.h"

namespace hblite::api {
namespace {

// The writes of one call, within the disk's room and under the watch for hazards.
class TableWriter {
 public:
  // `for_each` goes through all the mutations that may be applied.
  TableWriter(master::Database& database, std::string_view table, const auto& for_each)
      : database_(database), ticket_(database.disk_budget, for_each), writer_(database, table) {}

  [[nodiscard]] const region::OpenTable& table() const { return writer_.table(); }
  region::Snapshot TakeSnapshot(std::size_t region, bool uncommitted) {
    return writer_.TakeSnapshot(region, uncommitted);
  }
  void Finish() { writer_.Finish(); }

  bool Apply(std::size_t region, std::span<const Mutation* const> mutations,
             const region::Checks& checks, Row& results) {
    ticket_.Check(mutations);
    if (!database_.hazards.is_on())
      return writer_.Apply(region, mutations, checks, results, nullptr);
    const hazards::WriteWatch watch(database_.hazards, database_.services);
    return writer_.Apply(region, mutations, checks, results, &watch);
  }

 private:
  master::Database& database_;
  const master::DiskBudget::Ticket ticket_;
  region::Writer writer_;
};

// Checks an atomic group, and returns the index of its region.
std::size_t CheckGroup(const region::OpenTable& table, std::span<const Mutation> mutations,
                       std::span<const Condition> conditions, bool one_row) {
  if (mutations.empty()) throw Error(ErrorCode::kIllegalArgument, "There is no mutation to apply");
  const std::string_view first = mutations.front().row();
  const std::size_t region = table.IndexOf(first);
  const auto check_row = [&](std::string_view row) {
    if (one_row ? row == first : table.regions[region]->info().Contains(row)) return;
    throw Error(one_row ? ErrorCode::kDoNotRetry : ErrorCode::kWrongRegion,
                fmt::format("An atomic write must keep to one {}, but has rows {} and {}",
                            one_row ? "row" : "region", Bytes::ToStringBinary(first),
                            Bytes::ToStringBinary(row)));
  };
  for (const Condition& condition : conditions) {
    CheckRow(condition.row);
    check_row(condition.row);
  }
  for (const Mutation& mutation : mutations) {
    check_row(mutation.row());
    if (conditions.empty()) region::CheckMutation(*table.schema, mutation);
  }
  return region;
}

void ApplyGroup(TableWriter& writer, std::size_t region, std::span<const Mutation> mutations,
                const region::Checks& checks, Outcome& outcome) {
  const Mutation* only = &mutations.front();
  std::vector<const Mutation*> several;
  if (mutations.size() > 1) {
    for (const Mutation& mutation : mutations) several.push_back(&mutation);
  }
  outcome.processed =
      writer.Apply(region, several.empty() ? std::span(&only, 1) : several, checks, outcome.row);
}

// The Puts and Deletes of one call, held back so that each region takes its own in one write.
class Queues {
 public:
  // One write is held in memory several times over, so a large queue goes in parts.
  Queues(master::Database& database, TableWriter& writer)
      : writer_(writer),
        max_bytes_(std::min<std::size_t>(database.services.settings.memstore_bytes / 8, 4 << 20)) {}

  // Without an `outcome`, a failure to write it throws.
  void Add(const Mutation& mutation, Outcome* outcome) {
    const std::size_t region = writer_.table().IndexOf(mutation.row());
    Queue& queue = queues_[region];
    queue.mutations.push_back(&mutation);
    if (outcome != nullptr) queue.outcomes.push_back(outcome);
    queue.bytes += region::BytesOf(mutation) + sizeof(Cell) * mutation.cells().size();
    if (queue.bytes >= max_bytes_) Write(region);
  }

  void Write(std::size_t region) {
    const auto entry = queues_.extract(region);
    if (!entry) return;
    try {
      Row none;
      writer_.Apply(region, entry.mapped().mutations, {}, none);
    } catch (const Error& error) {
      if (entry.mapped().outcomes.empty()) throw;
      for (Outcome* outcome : entry.mapped().outcomes) outcome->error = error;
    }
  }

  void WriteAll() {
    while (!queues_.empty()) Write(queues_.begin()->first);
  }

 private:
  struct Queue {
    std::vector<const Mutation*> mutations;
    std::vector<Outcome*> outcomes;
    std::size_t bytes = 0;
  };

  TableWriter& writer_;
  const std::size_t max_bytes_;
  std::map<std::size_t, Queue> queues_;
};

std::span<const Mutation> MutationsIn(const Action& action) {
  if (const auto* mutation = std::get_if<Mutation>(&action)) return {mutation, 1};
  if (const auto* group = std::get_if<RowMutations>(&action)) return group->mutations;
  if (const auto* request = std::get_if<CheckAndMutate>(&action)) return request->mutations;
  return {};
}

class BatchRun {
 public:
  BatchRun(master::Database& database, std::string_view table, std::span<const Action> actions)
      : database_(database),
        writer_(database, table,
                [&](const auto& visit) {
                  for (const Action& action : actions) {
                    std::ranges::for_each(MutationsIn(action), visit);
                  }
                }),
        queues_(database, writer_) {}

  void Run(const Get& get, Outcome& outcome) {
    CheckRow(get.row);
    // It sees what the batch has applied, though not what is queued.
    region::Snapshot snapshot =
        writer_.TakeSnapshot(writer_.table().IndexOf(get.row), get.read_uncommitted);
    outcome.row = hazards::WatchedGet(database_.hazards, *writer_.table().schema,
                                      std::move(snapshot), get, database_.services.clock.Now());
  }

  void Run(const Mutation& mutation, Outcome& outcome) {
    if (mutation.kind() >= Mutation::Kind::kIncrement) return RunGroup({&mutation, 1}, {}, outcome);
    region::CheckMutation(*writer_.table().schema, mutation);
    queues_.Add(mutation, &outcome);
  }

  void Run(const RowMutations& group, Outcome& outcome) { RunGroup(group.mutations, {}, outcome); }

  void Run(const CheckAndMutate& request, Outcome& outcome) {
    RunGroup(request.mutations, {&request.condition, 1}, outcome);
  }

  void Finish() {
    queues_.WriteAll();
    writer_.Finish();
  }

 private:
  void RunGroup(std::span<const Mutation> mutations, std::span<const Condition> conditions,
                Outcome& outcome) {
    const std::size_t region = CheckGroup(writer_.table(), mutations, conditions, true);
    queues_.Write(region);
    ApplyGroup(writer_, region, mutations, {conditions}, outcome);
  }

  master::Database& database_;
  TableWriter writer_;
  Queues queues_;
};

}  // namespace

Row GetRow(master::Database& database, std::string_view table, const Get& get) {
  CheckRow(get.row);
  const std::shared_ptr<region::OpenTable> open = database.catalog.GetEnabled(table);
  const region::Region& region = *open->regions[open->IndexOf(get.row)];
  return hazards::WatchedGet(database.hazards, region.schema(),
                             region.TakeSnapshot(get.read_uncommitted), get,
                             database.services.clock.Now());
}

Outcome MutateAtomically(master::Database& database, std::string_view table,
                         std::span<const Mutation> mutations, std::span<const Condition> conditions,
                         bool one_row) {
  TableWriter writer(database, table,
                     [&](const auto& visit) { std::ranges::for_each(mutations, visit); });
  Outcome outcome;
  ApplyGroup(writer, CheckGroup(writer.table(), mutations, conditions, one_row), mutations,
             {conditions, /*multi_row=*/!one_row}, outcome);
  writer.Finish();
  return outcome;
}

void MutateEach(master::Database& database, std::string_view table,
                std::span<const Mutation* const> mutations) {
  TableWriter writer(database, table, [&](const auto& visit) {
    for (const Mutation* mutation : mutations) visit(*mutation);
  });
  for (const Mutation* mutation : mutations)
    region::CheckMutation(*writer.table().schema, *mutation);
  Queues queues(database, writer);
  for (const Mutation* mutation : mutations) queues.Add(*mutation, nullptr);
  queues.WriteAll();
  writer.Finish();
}

std::vector<Outcome> RunBatch(master::Database& database, std::string_view table,
                              std::span<const Action> actions) {
  BatchRun batch(database, table, actions);
  std::vector<Outcome> outcomes(actions.size());
  for (std::size_t i = 0; i < actions.size(); ++i) {
    try {
      std::visit([&](const auto& action) { batch.Run(action, outcomes[i]); }, actions[i]);
    } catch (const Error& error) {
      outcomes[i] = {.row = {}, .processed = false, .error = error};
    }
  }
  batch.Finish();
  return outcomes;
}

}  // namespace hblite::api
