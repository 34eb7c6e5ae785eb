#include "tests/engine/workload.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

namespace hblite::test {
namespace {

using namespace std::chrono_literals;
using enum Durability;

constexpr std::string_view kUnlogged = "-unlogged";

template <typename Map>
typename Map::mapped_type ValueOr0(const Map& map, const std::string& key) {
  return map.contains(key) ? map.at(key) : typename Map::mapped_type();
}

std::string Difference(const auto& found, const auto& expected) {
  std::string text;
  for (const auto& [key, value] : found) {
    if (ValueOr0(expected, key) != value) text.append(" wrong:").append(key);
  }
  for (const auto& [key, value] : expected) {
    if (!found.contains(key)) text.append(" missing:").append(key);
  }
  return text;
}

// Its regions split by themselves.
TableDescriptor SideTable(bool with_g) {
  TableDescriptor table{.name = "s",
                        .families = {{.name = "f"}, {.name = "g"}},
                        .attributes = {{"hbase.increasing.policy.initial.size", "1"}}};
  for (FamilyDescriptor& family : table.families) family.Set("BLOCKSIZE", "100");
  table.families.resize(with_g ? 2 : 1);
  return table;
}

}  // namespace

Workload::Workload(std::uint64_t seed, SimulatedDisk::Hook hook)
    : random_(seed), hook_([this, hook = std::move(hook)](auto call, const auto& path) {
        return checking_ || hook(call, path);
      }) {}

Workload::~Workload() { Abandon(); }

Options Workload::OptionsFor(std::shared_ptr<SimulatedDisk> disk) const {
  return {.configuration = {{"hbase.regionserver.hlog.blocksize", "6000"},
                            {"hbase.regionserver.maxlogs", "3"},
                            {"hbase.hregion.memstore.flush.size", "6000"},
                            {"hbase.increasing.policy.initial.size", "1000000000"},
                            {"hbase.table.sanity.checks", "false"}},
          .warn = [](std::string_view /*message*/) {},
          .file_system = std::move(disk),
          .clock = clock_,
          .scheduler = std::make_shared<FakeScheduler>()};
}

Workload::View Workload::Read(const Connection& db) {
  View view;
  const Admin admin = db.admin();
  const Attributes configuration = admin.DescribeNamespace("default").configuration;
  if (configuration.contains("version")) view.state[":"] = configuration.at("version");
  for (const SnapshotDescription& snapshot : admin.ListSnapshots()) view.state["#"] = snapshot.name;
  for (const std::string& table : admin.ListTables()) {
    const bool enabled = admin.IsTableEnabled(table);
    std::string& description = view.state[table] = enabled ? "enabled " : "disabled ";
    for (const auto& family : admin.DescribeTable(table).families) description += family.name;
    for (const RegionInfo& region : admin.GetRegions(table)) {
      if (table == "t" && !region.start_key.empty()) view.state["@" + region.start_key] = table;
    }
    if (!enabled) continue;
    for (const Row& row : db.table(table).Scan()) {
      if (row.key().ends_with(kUnlogged)) {
        if (row.Value("f", "q") != row.Value("g", "q")) throw std::logic_error("A row is torn");
        view.unlogged[std::string(row.key())] = Bytes::ToLong(*row.Value("f", "q"));
        continue;
      }
      for (const Cell& cell : row) {
        view.state[fmt::format("{}/{}/{}:{}", table, cell.row, cell.family, cell.qualifier)] =
            cell.value;
      }
    }
  }
  return view;
}

const Workload::State& Workload::Match(const View& view, std::size_t oldest) const {
  for (const auto& [row, flushed] : unlogged_flushed_) {
    if (ValueOr0(view.unlogged, row) < flushed) throw std::logic_error(row + " lost a flush");
  }
  for (const auto& [row, value] : view.unlogged) {
    if (value > ValueOr0(unlogged_written_, row)) throw std::logic_error(row + " was made up");
  }
  State visible;
  for (std::size_t i = history_.size(); i-- > oldest;) {
    visible = history_[i];
    std::erase_if(visible, [](const auto& entry) { return entry.first.starts_with("#s"); });
    if (ValueOr0(visible, "s").starts_with("disabled")) {
      std::erase_if(visible, [](const auto& entry) { return entry.first.starts_with("s/"); });
    }
    if (visible == view.state) return history_[i];
  }
  throw std::logic_error(
      fmt::format("The store is in none of the states {} to {}. From the first:{}", oldest,
                  history_.size() - 1, Difference(view.state, visible)));
}

void Workload::CheckImage(Crash crash, std::uint64_t seed) const {
  const Connection db = Connection::Open("/store", OptionsFor(disk_->After(crash, seed)));
  std::ignore = Match(Read(db), crash == Crash::kKill ? survives_kill_ : survives_power_cut_);
}

void Workload::CheckRecovers() {
  Restart(Crash::kKill);
  if (state_.contains("t")) {
    const Put put = NewPut("t", "last", true);
    Commit(kFsyncWal, [&] { db_->table("t").Put(put); });
  }
  Restart(Crash::kLoseAll);
}

void Workload::Run(int steps) {
  Attempt([&] { Restart(Crash::kKill); });
  for (int i = 0; i < steps && db_ && errors_.size() < 3; ++i) {
    clock_->Advance(1ms);
    if (Attempt([&] { Step(); }) || !db_) continue;
    checking_ = true;
    state_ = Match(Read(*db_), acknowledged_);
    checking_ = false;
  }
  if (db_) Attempt([&] { Close(); });
}

bool Workload::Attempt(const std::function<void()>& step) {
  try {
    step();
    return true;
  } catch (const Error& error) {
    errors_.push_back(error);
    return false;
  }
}

void Workload::Step() {
  if (!state_.contains("t")) {
    const TableDescriptor table{
        .name = "t",
        .families = {{.name = "f"}, {.name = "g", .compression = Compression::kSnappy}}};
    state_["t"] = "enabled fg";
    state_["@r3"] = "t";
    return Commit(kFsyncWal, [&] { db_->admin().CreateTable(table, {"r3"}); });
  }
  const int choice = random_.Between(0, 99);
  if (choice < 44) return Write();
  if (choice < 50) return WriteBatch();
  if (choice < 56) return WriteUnlogged();
  if (choice < 70) return ChangeSideTable();
  if (choice < 75) return ChangeSnapshot();
  if (choice < 76) return CheckBackup();
  if (choice < 79) return ChangeNamespace();
  if (choice < 81) return SplitOrMerge();
  if (choice < 97) return Maintain();
  if (choice < 98) Close();
  Restart(random_.Pick({Crash::kKill, Crash::kKill, Crash::kTear, Crash::kScramble}));
}

Put Workload::NewPut(const std::string& table, const std::string& row, bool with_g) {
  Put put(row);
  const std::string qualifier = random_.Pick({"a", "b"});
  for (const char* family : {"f", "g"}) {
    const std::string value = random_.Noise(random_.Between(1, 400));
    put.Add(family, qualifier, value);
    state_[fmt::format("{}/{}/{}:{}", table, row, family, qualifier)] = value;
    if (!with_g) break;
  }
  return put;
}

void Workload::Write() {
  const std::string row = fmt::format("r{}", random_.Below(6));
  Mutation mutation = Delete(row);
  if (random_.OneIn(8)) {
    Erase("t/" + row);
  } else if (random_.OneIn(6)) {
    std::string& counter = state_["t/" + row + "/g:n"];
    counter = Bytes::FromLong(counter.empty() ? 1 : Bytes::ToLong(counter) + 1);
    mutation = Increment(row).Add("g", "n", 1);
  } else {
    mutation = NewPut("t", row, true);
  }
  mutation.durability = random_.Pick({kUseDefault, kFsyncWal, kSyncWal, kSyncWal, kAsyncWal});
  Commit(mutation.durability, [&] { db_->table("t").Mutate(mutation); });
}

// Only each row is atomic, so there is a state between them.
void Workload::WriteBatch() {
  std::vector puts = {NewPut("t", "r1", true)};
  history_.push_back(state_);
  puts.push_back(NewPut("t", "r4", true));
  Commit(kFsyncWal, [&] { db_->table("t").Put(puts); });
}

void Workload::WriteUnlogged() {
  const std::string row = std::string(random_.Pick({"a", "z"})).append(kUnlogged);
  const std::int64_t before = ValueOr0(unlogged_written_, row);
  const std::string value = Bytes::FromLong(unlogged_written_[row] = ++last_unlogged_);
  try {
    db_->table("t").Put(
        Put(row).Add("f", "q", value).Add("g", "q", value).WithDurability(kSkipWal));
  } catch (const Error&) {
    unlogged_written_[row] = before;
    throw;
  }
}

void Workload::ChangeSideTable() {
  const Admin admin = db_->admin();
  const std::string description = ValueOr0(state_, "s");
  const bool with_g = description.ends_with('g');
  const std::string families = with_g ? " fg" : " f";
  const int choice = random_.Between(0, 5);
  std::function<void()> call;
  if (description.empty()) {
    state_["s"] = "enabled fg";
    call = [&] { admin.CreateTable(SideTable(true)); };
  } else if (description.starts_with("enabled") && choice < 3) {
    const Put put = NewPut("s", fmt::format("r{}", choice), with_g).WithDurability(kSyncWal);
    return Commit(kSyncWal, [&] { db_->table("s").Put(put); });
  } else if (description.starts_with("enabled") && choice < 5) {
    state_["s"] = "disabled" + families;
    call = [&] { admin.DisableTable("s"); };
  } else if (description.starts_with("enabled")) {
    state_["s"] = with_g ? "enabled f" : "enabled fg";
    for (const char* row : {"s/r0/g", "s/r1/g", "s/r2/g"}) Erase(row);
    call = [&] { admin.ModifyTable(SideTable(!with_g)); };
  } else if (choice < 2) {
    state_["s"] = "enabled" + families;
    call = [&] { admin.EnableTable("s"); };
  } else if (choice < 4) {
    Erase("s/");
    state_["s"] = "enabled" + families;
    call = [&] { admin.TruncateTable("s"); };
  } else {
    Erase("s");
    call = [&] { admin.DeleteTable("s"); };
  }
  Commit(kFsyncWal, call);
}

void Workload::ChangeSnapshot() {
  const Admin admin = db_->admin();
  const State before = state_;
  const auto copy = [&](const std::string& from, const std::string& to) {
    for (const auto& [key, value] : before) {
      if (key.starts_with(from)) state_[to + key.substr(from.size())] = value;
    }
  };
  const std::string description = ValueOr0(state_, "s");
  if (!state_.contains("#")) {
    if (description.empty()) return;
    state_["#"] = "saved";
    copy("s", "#s");
    Commit(kFsyncWal, [&] { admin.Snapshot({"saved", "s"}); });
  } else if (!description.starts_with("enabled")) {
    Erase("s");
    copy("#s", "s");
    state_["s"].replace(0, state_["s"].find(' '), description.empty() ? "enabled" : "disabled");
    Commit(kFsyncWal, [&] { admin.RestoreSnapshot("saved"); });
  } else if (random_.OneIn(3)) {
    Erase("#");
    Commit(kFsyncWal, [&] { admin.DeleteSnapshot("saved"); });
  }
}

void Workload::CheckBackup() {
  const auto copy = std::make_shared<SimulatedDisk>();
  db_->admin().Backup("/store", copy);
  unlogged_flushed_ = unlogged_written_;
  const Connection db = Connection::Open("/store", OptionsFor(copy->After(Crash::kLoseAll)));
  std::ignore = Match(Read(db), acknowledged_);
}

// The padding makes the manifest outgrow its checkpoint. It is taken out to keep checks quick.
void Workload::ChangeNamespace() {
  for (const std::size_t padding : {40'000, 0}) {
    const std::string version = state_[":"] = random_.Noise(8);
    const Attributes configuration = {{"version", version}, {"padding", std::string(padding, 'x')}};
    Commit(kFsyncWal, [&] { db_->admin().ModifyNamespace({"default", configuration}); });
  }
}

void Workload::SplitOrMerge() {
  const Admin admin = db_->admin();
  const std::string key = random_.Pick({"r2", "r3", "r5"});
  if (state_.emplace("@" + key, "t").second) {
    return Commit(kFsyncWal, [&] { admin.Split("t", key); });
  }
  state_.erase("@" + key);
  const std::vector<RegionInfo> regions = admin.GetRegions("t");
  const auto upper = std::ranges::find(regions, key, &RegionInfo::start_key);
  Commit(kFsyncWal, [&] { admin.MergeRegions("t", {std::prev(upper)->id, upper->id}); });
}

void Workload::Maintain() {
  const Admin admin = db_->admin();
  const int choice = random_.Between(0, 9);
  if (choice < 6) {
    scheduler_->RunFor(choice == 0 ? 1s : 0s);
  } else if (choice < 7) {
    admin.Flush("t");
    unlogged_flushed_ = unlogged_written_;
  } else if (choice < 9) {
    admin.Flush("t", {.families = {random_.Pick({"f", "g"})}});
  } else {
    admin.MajorCompact("t");
  }
}

void Workload::Erase(const std::string& prefix) {
  std::erase_if(state_, [&](const auto& entry) { return entry.first.starts_with(prefix); });
}

void Workload::Commit(Durability level, const std::function<void()>& call) {
  history_.push_back(state_);
  call();
  acknowledged_ = history_.size() - 1;
  if (level != kAsyncWal) survives_kill_ = acknowledged_;
  if (level != kAsyncWal && level != kSyncWal) survives_power_cut_ = acknowledged_;
}

void Workload::AddToTotals() {
  const Metrics metrics = db_->admin().GetMetrics();
  totals_.log_rolls += metrics.log_rolls;
  totals_.splits += metrics.splits;
  totals_.flushes += metrics.flushes;
  totals_.compactions += metrics.compactions;
}

void Workload::Close() {
  AddToTotals();
  std::exchange(db_, std::nullopt)->Close();
  survives_kill_ = survives_power_cut_ = acknowledged_;
  unlogged_flushed_ = unlogged_written_;
}

void Workload::Abandon() {
  disk_->SetHook(nullptr);
  db_.reset();
}

void Workload::Restart(Crash crash) {
  const std::shared_ptr<SimulatedDisk> next = disk_->After(crash, random_.Below(1000));
  if (db_) AddToTotals();
  Abandon();
  disk_ = next;
  disk_->SetHook(hook_);
  if (crash != Crash::kKill) survives_kill_ = survives_power_cut_;
  const Options options = OptionsFor(disk_);
  scheduler_ = std::static_pointer_cast<FakeScheduler>(options.scheduler);
  db_ = Connection::Open("/store", options);

  // What a recovered store has shown, it may never take back.
  checking_ = true;
  const View view = Read(*db_);
  checking_ = false;
  state_ = Match(view, survives_kill_);
  history_ = {state_};
  acknowledged_ = survives_kill_ = survives_power_cut_ = 0;
  unlogged_written_ = unlogged_flushed_ = view.unlogged;
}

}  // namespace hblite::test
