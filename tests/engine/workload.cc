#include "tests/engine/workload.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

namespace hblite::test {
namespace {

using namespace std::chrono_literals;
using enum Durability;

constexpr std::string_view kUnlogged = "-unlogged";

// Its rows change with time and with compactions, so only its subscriber is checked.
constexpr const char* kExpiring = "x";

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
    : theme_(static_cast<int>(seed % kThemes)),
      random_(seed),
      hook_([this, hook = std::move(hook)](auto call, const auto& path) {
        try {
          return checking_ || hook(call, path);
        } catch (const Error&) {
          ++refused_calls_;
          throw;
        }
      }) {
  if ((seed + seed / kThemes) % 2 == 1) subscribers_ = {{"t", "t"}, {"s", "s"}, {"x", kExpiring}};
}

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

Workload::View Workload::Read(const Connection& db, bool uncommitted) {
  View view;
  const Admin admin = db.admin();
  const Attributes configuration = admin.DescribeNamespace("default").configuration;
  if (configuration.contains("version")) view.state[":"] = configuration.at("version");
  for (const SnapshotDescription& snapshot : admin.ListSnapshots()) view.state["#"] = snapshot.name;
  Scan scan;
  scan.read_uncommitted = uncommitted;
  for (const std::string& table : admin.ListTables()) {
    if (table == kExpiring) continue;
    const std::string label = table == "clone" ? "#s" : table;
    const bool enabled = admin.IsTableEnabled(table);
    std::string& description = view.state[label] = enabled ? "enabled " : "disabled ";
    for (const auto& family : admin.DescribeTable(table).families) description += family.name;
    for (const RegionInfo& region : admin.GetRegions(table)) {
      if (table == "t" && !region.start_key.empty()) view.state["@" + region.start_key] = table;
    }
    if (!enabled) continue;
    for (const Row& row : db.table(table).Scan(scan)) {
      if (row.key().ends_with(kUnlogged)) {
        if (row.Value("f", "q") != row.Value("g", "q")) throw std::logic_error("A row is torn");
        view.unlogged[std::string(row.key())] = Bytes::ToLong(*row.Value("f", "q"));
        continue;
      }
      for (const Cell& cell : row) {
        view.state[fmt::format("{}/{}/{}:{}", label, cell.row, cell.family, cell.qualifier)] =
            cell.value;
      }
    }
  }
  return view;
}

// Changes the store, to get at what is hidden.
Workload::View Workload::ReadAll(const Connection& copy) {
  const Admin admin = copy.admin();
  const bool disabled = admin.TableExists("s") && !admin.IsTableEnabled("s");
  if (disabled) admin.EnableTable("s");
  if (!admin.ListSnapshots().empty()) admin.CloneSnapshot("saved", "clone");
  View view = Read(copy);
  if (disabled) view.state["s"].replace(0, 2, "dis");
  view.has_all = true;
  return view;
}

Workload::State Workload::Visible(State state) {
  const bool disabled = ValueOr0(state, "s").starts_with("disabled");
  std::erase_if(state, [&](const auto& entry) {
    return entry.first.starts_with("#s") || (disabled && entry.first.starts_with("s/"));
  });
  return state;
}

void Workload::CheckUnlogged(const UnloggedRows& found, const UnloggedRows& least) {
  for (const auto& [row, value] : least) {
    if (ValueOr0(found, row) < value) throw std::logic_error(row + " is wrong, or lost a flush");
  }
}

const Workload::State& Workload::Match(const View& view, std::size_t oldest) const {
  CheckUnlogged(view.unlogged, unlogged_flushed_);
  CheckUnlogged(unlogged_written_, view.unlogged);
  for (std::size_t i = history_.size(); i-- > oldest;) {
    if (view.has_all ? history_[i] == view.state : Visible(history_[i]) == view.state) {
      return history_[i];
    }
  }
  throw std::logic_error(
      fmt::format("The store is in none of the states {} to {}. From the first:{}", oldest,
                  history_.size() - 1, Difference(view.state, history_[oldest])));
}

void Workload::CheckImage(const std::shared_ptr<SimulatedDisk>& image, bool power_was_cut) const {
  const Connection db = Connection::Open("/store", OptionsFor(image));
  image->SetHook(nullptr);
  std::ignore = Match(ReadAll(db), power_was_cut ? survives_power_cut_ : survives_kill_);
  CheckSubscribers(db, /*may_lapse=*/refused_calls_ > 0);
}

// False if there is no table to subscribe to.
bool Workload::CatchUp(Subscriber& subscriber, const Connection& db, bool acknowledge,
                       bool may_lapse) const {
  try {
    if (subscriber.position) subscriber.CatchUp(db, acknowledge);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kSnapshotNeeded) throw;
    const bool restored = std::string_view(error.what()).find("restored") != std::string_view::npos;
    if (!may_lapse && !(restored && subscriber.table == "s")) throw std::logic_error(error.what());
    subscriber.position.reset();
  }
  if (!subscriber.position && db.admin().TableExists(subscriber.table)) {
    subscriber.CatchUp(db, acknowledge);
  }
  return subscriber.position.has_value();
}

void Workload::CheckSubscribers(const Connection& copy, bool may_lapse) const {
  for (Subscriber subscriber : subscribers_) {
    if (!subscriber.position || !CatchUp(subscriber, copy, /*acknowledge=*/false, may_lapse))
      continue;
    subscriber.CheckEquals(copy);
  }
}

void Workload::CheckImage(Crash crash, std::uint64_t seed) const {
  CheckImage(disk_->After(crash, seed), crash != Crash::kKill);
}

void Workload::CheckFullImage(Crash crash, std::uint64_t seed,
                              const SimulatedDisk::Hook& refuse) const {
  const std::shared_ptr<SimulatedDisk> image = disk_->After(crash, seed);
  if (!image->Contents().contains("/store/MANIFEST")) return;  // There is no store yet.
  image->SetHook(refuse);
  const Connection db = Connection::Open("/store", OptionsFor(image));
  const View view = Read(db);
  std::ignore = Match(view, crash == Crash::kKill ? survives_kill_ : survives_power_cut_);
  image->SetHook(nullptr);
  db.admin().CreateNamespace({"resumed"});
  const Connection again = Connection::Open("/store", OptionsFor(image->After(Crash::kLoseAll)));
  if (Read(again).state != view.state) throw std::logic_error("Resuming changed the store");
  ReadAll(again);
  CheckSubscribers(again, /*may_lapse=*/true);
}

void Workload::CheckRecovers() {
  Restart(Crash::kKill);
  if (!WriteDurably()) throw Error(errors_.back());
  Restart(Crash::kLoseAll);
  if (!subscribers_.empty()) CheckImage(Crash::kKill, 0);
}

bool Workload::Step() {
  clock_->Advance(1ms);
  if (!db_) return Attempt([&] { Restart(Crash::kKill); });
  if (!state_.contains("t")) return WriteDurably();
  if (!subscribers_.empty() && random_.OneIn(3)) return Attempt([&] { FeedStep(); });
  return Attempt([&] { random_.OneIn(3) ? ThemeStep() : AnyStep(); });
}

bool Workload::WriteDurably() {
  return Attempt([&] {
    if (state_.contains("t")) {
      const Put put = NewPut("t", "last", true);
      return Commit(kFsyncWal, [&] { db_->table("t").Put(put); });
    }
    const TableDescriptor table{
        .name = "t",
        .families = {{.name = "f"}, {.name = "g", .compression = Compression::kSnappy}}};
    state_["t"] = "enabled fg";
    state_["@r3"] = "t";
    Commit(kFsyncWal, [&] { db_->admin().CreateTable(table, {"r3"}); });
  });
}

bool Workload::Close() {
  return !db_ || Attempt([&] { CloseStore(); });
}

// A write that failed is not seen, but will be if the store resumes. Other steps have no effect.
bool Workload::Attempt(const std::function<void()>& step) {
  const State before = state_;
  try {
    step();
    return true;
  } catch (const Error& error) {
    errors_.push_back(error);
  }
  if (!db_) return false;
  checking_ = true;
  std::ignore = Match(Read(*db_), acknowledged_);
  const View coming = Read(*db_, /*uncommitted=*/true);
  state_ = Visible(before) == coming.state ? before : Match(coming, acknowledged_);
  checking_ = false;
  return false;
}

void Workload::FeedStep() {
  const Admin admin = db_->admin();
  if (!admin.TableExists(kExpiring)) admin.CreateTable({kExpiring, {{.name = "f"}}});
  Table table = db_->table(kExpiring);
  const std::string row = fmt::format("r{}", random_.Below(3));
  const int choice = random_.Between(0, 9);
  if (choice < 2) return table.Put(Put(row).Add("f", "q", "").WithTtl(random_.Between(5, 30)));
  if (choice < 3) return table.Delete(Delete(row).AddColumn("f", "q"));
  if (choice < 4) return admin.Flush(kExpiring);
  if (choice < 5) return admin.MajorCompact(kExpiring);
  for (Subscriber& subscriber : subscribers_) {
    if (subscriber.position && random_.OneIn(2)) continue;
    CatchUp(subscriber, *db_, /*acknowledge=*/random_.OneIn(2), /*may_lapse=*/refused_calls_ > 0);
    ++totals_["reads of the feed"];
  }
}

void Workload::ThemeStep() {
  switch (theme_) {
    case 0:
      WriteBatch();
      return scheduler_->RunFor();  // Rolls the log.
    case 1:
      return random_.OneIn(2) ? WriteUnlogged() : Flush();
    case 2:
      return random_.OneIn(2) ? Compact() : Flush();
    case 3:
      return SplitOrMerge(/*split=*/!random_.OneIn(4));
    case 4:
      return SplitOrMerge(/*split=*/random_.OneIn(4));
    case 5:
      return random_.OneIn(2) ? ChangeSnapshot() : ChangeSideTable();
    case 6:
      return ChangeSideTable();
    case 7:
      return random_.OneIn(2) ? CloseOrCrash() : Write();
    case 8:
      return random_.OneIn(4) ? CheckBackup() : random_.OneIn(4) ? ChangeNamespace() : Write();
    default:
      return AnyStep();
  }
}

void Workload::AnyStep() {
  const int choice = random_.Between(0, 99);
  if (choice < 46) return Write();
  if (choice < 52) return WriteBatch();
  if (choice < 58) return WriteUnlogged();
  if (choice < 72) return ChangeSideTable();
  if (choice < 77) return ChangeSnapshot();
  if (choice < 78) return CheckBackup();
  if (choice < 79) return ChangeNamespace();
  if (choice < 81) return SplitOrMerge(random_.OneIn(2));
  if (choice < 91) return scheduler_->RunFor(choice == 90 ? 1s : 0s);
  if (choice < 95) return Flush();
  if (choice < 97) return Compact();
  CloseOrCrash();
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
  ++totals_["schema changes"];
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
    state_["#s"].replace(0, description.find(' '), "enabled");
    Commit(kFsyncWal, [&] { admin.Snapshot({"saved", "s"}); });
    ++totals_["snapshots"];
  } else if (!description.starts_with("enabled")) {
    Erase("s");
    copy("#s", "s");
    state_["s"].replace(0, state_["s"].find(' '), description.empty() ? "enabled" : "disabled");
    Commit(kFsyncWal, [&] { admin.RestoreSnapshot("saved"); });
    ++totals_["restores"];
  } else if (random_.OneIn(3)) {
    Erase("#");
    Commit(kFsyncWal, [&] { admin.DeleteSnapshot("saved"); });
  }
}

void Workload::CheckBackup() {
  const auto copy = std::make_shared<SimulatedDisk>();
  const auto check = [&](const std::shared_ptr<SimulatedDisk>& image) {
    try {
      const View view = ReadAll(Connection::Open("/store", OptionsFor(image)));
      CheckUnlogged(view.unlogged, unlogged_written_);
      std::ignore = Match(view, acknowledged_);
    } catch (const Error& error) {
      throw std::logic_error(std::string("A backup is damaged: ") + error.what());
    }
  };
  copy->SetHook([&](SimulatedDisk::Call call, const std::string& /*path*/) {
    for (int i = 0; i < 4 && call == SimulatedDisk::Call::kSyncFolder; ++i) {
      const std::shared_ptr<SimulatedDisk> image = copy->After(Crash::kTear, random_.Below(1000));
      if (image->Contents().contains("/store/MANIFEST")) check(image);
    }
    return true;
  });
  db_->admin().Backup("/store", copy);
  check(copy->After(Crash::kLoseAll));
  ++totals_["backups"];
}

// The padding makes the manifest outgrow its checkpoint. It is taken out to keep checks quick.
void Workload::ChangeNamespace() {
  for (const std::size_t padding : {40'000, 0}) {
    const std::string version = state_[":"] = random_.Noise(8);
    const Attributes configuration = {{"version", version}, {"padding", std::string(padding, 'x')}};
    Commit(kFsyncWal, [&] { db_->admin().ModifyNamespace({"default", configuration}); });
  }
}

void Workload::SplitOrMerge(bool split) {
  const Admin admin = db_->admin();
  const std::vector<RegionInfo> regions = admin.GetRegions("t");
  const std::string key = fmt::format("r{}", random_.Between(1, 5));
  if ((split || regions.size() == 1) && state_.emplace("@" + key, "t").second) {
    return Commit(kFsyncWal, [&] { admin.Split("t", key); });
  }
  const std::size_t upper = 1 + random_.Below(regions.size() - 1);
  state_.erase("@" + regions[upper].start_key);
  Commit(kFsyncWal, [&] { admin.MergeRegions("t", {regions[upper - 1].id, regions[upper].id}); });
}

void Workload::Flush() {
  if (random_.OneIn(2)) return db_->admin().Flush("t", {.families = {random_.Pick({"f", "g"})}});
  db_->admin().Flush("t");
  unlogged_flushed_ = unlogged_written_;
}

void Workload::Compact() {
  if (random_.OneIn(2)) return db_->admin().MajorCompact("t");
  scheduler_->RunFor(10s);  // As long as a compaction waits after a flush that was asked for.
}

void Workload::CloseOrCrash() {
  if (random_.OneIn(3)) CloseStore();
  Restart(random_.Pick({Crash::kKill, Crash::kKill, Crash::kTear, Crash::kScramble}));
  ++totals_["recoveries"];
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
  totals_["log rolls"] += metrics.log_rolls;
  totals_["flushes"] += metrics.flushes;
  totals_["compactions"] += metrics.compactions;
  totals_["splits"] += metrics.splits;
  totals_["merges"] += metrics.merges;
}

void Workload::CloseStore() {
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
  const std::uint64_t refused_before = refused_calls_;
  db_ = Connection::Open("/store", options);

  checking_ = true;
  const View view = Read(*db_);
  checking_ = false;
  state_ = Match(view, survives_kill_);
  if (!errors_.empty()) {  // A step that failed may have changed only what is hidden.
    const Connection copy = Connection::Open("/store", OptionsFor(disk_->After(Crash::kKill)));
    state_ = Match(ReadAll(copy), survives_kill_);
    if (Visible(state_) != view.state) throw std::logic_error("A second restart differs");
  }
  unlogged_written_ = view.unlogged;
  // What a recovered store has shown, it may never take back, unless it had no room to save it.
  if (refused_calls_ == refused_before) {
    history_.clear();
    survives_kill_ = survives_power_cut_ = 0;
    unlogged_flushed_ = view.unlogged;
  }
  acknowledged_ = history_.size();
  history_.push_back(state_);
}

}  // namespace hblite::test
