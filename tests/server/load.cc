// hblite_load SECONDS: a mixed load on `hblite serve` from 200 connections. It fails on a wrong
// answer, or if the server's memory or descriptors grow. Each client checks rows of its own.
#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <iostream>
#include <map>
#include <random>
#include <thread>

#include "hblite/bytes.h"
#include "tests/server/serve_process.h"
#include "wire/proto/master.pb.h"
#include "wire/schema_codec.h"

namespace hblite::test {
namespace {

using std::chrono::milliseconds;

constexpr int kConnections = 200;
constexpr int kRowsEach = 40;
constexpr int kClientsInARegion = 50;
constexpr int kMeanPauseMs = 130;  // Which makes the whole take about a quarter of a core.
constexpr int kSamples = 40;

struct Shared {
  ServeProcess server;
  std::vector<std::string> regions{};
  std::atomic<bool> stop = false;
  std::atomic<bool> failed = false;
  std::atomic<std::int64_t> calls = 0;
  std::atomic<std::int64_t> abandoned = 0;
  std::atomic<std::int64_t> reconnects = 0;
  std::atomic<std::int64_t> ddl_rounds = 0;
};

void Expect(bool holds, std::string_view what) {
  if (!holds) throw std::runtime_error(fmt::format("Wrong answer to {}", what));
}

std::string PrefixOf(int client) { return fmt::format("{:03}-", client); }

// Most speak RPC. Every fifth also reads through Thrift, and every twentieth asks ZooKeeper.
class Worker {
 public:
  Worker(Shared& shared, int id)
      : shared_(shared), id_(id), region_(shared.regions.at(id / kClientsInARegion)), random_(id) {}

  void Step() {
    std::this_thread::sleep_for(milliseconds(Below(2 * kMeanPauseMs)));
    if (!client_) return Connect();
    const std::size_t dice = Below(100);
    if (dice < 30) return Get();
    if (dice < 55) return Write(1);
    if (dice < 65) return Write(10);
    if (dice < 75) return Increment();
    if (dice < 85) return Scan(/*abandon=*/dice < 78);
    if (dice < 98) return id_ % 5 == 0 ? ScanThrift() : Get();
    if (dice < 99) client_->Send(Request(0, "Get", GetRequest(region_, SomeRow())).substr(0, 9));
    client_.reset();
    ++shared_.reconnects;
  }

 private:
  std::size_t Below(std::size_t bound) { return random_() % bound; }
  std::string SomeRow() { return fmt::format("{}{:02}", prefix_, Below(kRowsEach)); }

  template <typename Response>
  Response Call(std::string_view method, const Message& request) {
    ++shared_.calls;
    return client_->Call(method, request).As<Response>();
  }

  void Connect() {
    if (id_ % 20 == 0) {
      const Socket zookeeper(shared_.server.zookeeper);
      zookeeper.Send(Framed(std::string(44, '\0')) +
                     Framed(Bytes::FromInt(1) + Bytes::FromInt(4) + Framed("/hbase/master")));
      Expect(zookeeper.Receive() && zookeeper.Receive().value_or("").find("127.0.0.1") + 1 > 0,
             "ZooKeeper");
    }
    client_.emplace(shared_.server.rpc, "ClientService", /*codec=*/"");
    if (id_ % 5 == 0) thrift_.emplace(shared_.server);
    if (rows_.empty()) Write(kRowsEach);
  }

  void Get() {
    const std::string row = SomeRow();
    const pb::Result found = Call<pb::GetResponse>("Get", GetRequest(region_, row)).result();
    Expect(rows_.contains(row) ? found.cell_size() == 1 && found.cell(0).value() == rows_[row]
                               : found.cell().empty(),
           "Get");
  }

  void Write(int count) {
    std::map<std::string, pb::MutationProto> changes;
    for (; count > 0; --count) {
      const std::string row = SomeRow();
      rows_[row] = fmt::format("<{}{:.<{}}>", ++version_, row, Below(2000) + 1);
      pb::MutationProto& change = changes[row] = PutRequest(region_, row, rows_[row]).mutation();
      if (Below(10) != 0) change.set_durability(pb::MutationProto::SYNC_WAL);
      if (Below(8) != 0) continue;
      change.set_mutate_type(pb::MutationProto::DELETE);
      change.clear_column_value();
      rows_.erase(row);
    }
    pb::MultiRequest request;
    pb::RegionAction& group = *request.add_regionaction();
    *group.mutable_region() = RegionNamed(region_);
    for (const auto& [row, change] : changes) *group.add_action()->mutable_mutation() = change;
    const auto response = Call<pb::MultiResponse>("Multi", request);
    const auto& results = response.regionactionresult(0).resultorexception();
    Expect(
        std::ranges::count_if(results, &pb::ResultOrException::has_result) == std::ssize(changes),
        "Multi");
  }

  void Increment() {
    pb::MutateRequest request = IncrementRequest(region_, fmt::format("{:03}n", id_), ++version_);
    request.set_nonce_group(id_);
    request.mutable_mutation()->set_durability(pb::MutationProto::SYNC_WAL);
    const auto response = Call<pb::MutateResponse>("Mutate", request);
    Expect(Bytes::ToLong(response.result().cell(0).value()) == ++count_, "Increment");
  }

  void Scan(bool abandon) {
    pb::ScanRequest request = ScanRequest(region_, abandon ? 2 : 16);
    request.mutable_scan()->set_start_row(prefix_);
    request.mutable_scan()->set_stop_row(Bytes::PrefixSuccessor(prefix_));
    auto expected = rows_.begin();
    for (bool more = true; more;) {
      ++shared_.calls;
      const Answer answer = client_->Call("Scan", request);
      // Its lease may lapse on a busy machine, and a client then starts again.
      if (answer.failure.find("UnknownScanner") != std::string::npos) return Scan(abandon);
      const auto response = answer.As<pb::ScanResponse>();
      for (const pb::Result& result : response.results()) {
        Expect(expected != rows_.end() && result.cell(0).row() == expected->first &&
                   result.cell(0).value() == expected->second,
               "Scan");
        ++expected;
      }
      if (abandon) return void(++shared_.abandoned);
      request.set_scanner_id(response.scanner_id());
      more = response.more_results_in_region();
    }
    Expect(expected == rows_.end(), "the end of a Scan");
  }

  void ScanThrift() {
    constexpr int kRows = 5;
    const std::int32_t id = thrift_->OpenScanner(
        "load", ThriftText(1, prefix_) + ThriftText(2, Bytes::PrefixSuccessor(prefix_)) +
                    ThriftText(6, "ValueFilter(=, 'regexstring:^<[0-9]+')"));
    const std::string reply = thrift_->ReadScanner(id, kRows);
    shared_.calls += 2;
    if (reply.find("scanner ID is invalid") != std::string::npos) return ScanThrift();
    std::size_t at = 0;
    auto row = rows_.begin();
    for (int i = 0; i < kRows && row != rows_.end(); ++i, ++row) {
      at = reply.find(Framed(row->second), at);
      Expect(at != std::string::npos, "scannerGetList");
    }
    if (Below(4) == 0) return void(++shared_.abandoned);
    std::ignore = thrift_->Call("scannerClose", ThriftInt(1, id));
    ++shared_.calls;
  }

  Shared& shared_;
  const int id_;
  const std::string prefix_ = PrefixOf(id_);
  const std::string region_;
  std::mt19937 random_;
  std::optional<Client> client_;
  std::optional<ThriftClient> thrift_;
  std::map<std::string, std::string> rows_;
  std::uint64_t version_ = 0;
  std::int64_t count_ = 0;
};

// The life of a table, under a new name each time.
void ChangeSchema(Shared& shared) {
  const ServeProcess& server = shared.server;
  const std::string name = fmt::format("table{}", shared.ddl_rounds.load());
  const std::string clone = name + "-clone";
  const Client master(server.rpc, "MasterService");
  const Client client(server.rpc);
  const auto perform = [&](const Client& service, const char* method, const Message& request) {
    ++shared.calls;
    std::ignore = service.Call(method, request).As<pb::EmptyMsg>();
  };
  perform(client, "Mutate", PutRequest(server.CreateTable(name, {"m"}).at(0), "c", name));
  pb::SnapshotRequest snapshot;
  snapshot.mutable_snapshot()->set_name(name);
  snapshot.mutable_snapshot()->set_table(name);
  perform(master, "Snapshot", snapshot);
  snapshot.mutable_snapshot()->set_table(clone);
  perform(master, "RestoreSnapshot", snapshot);
  perform(master, "DeleteSnapshot", snapshot);

  pb::SplitRegionRequest split;
  *split.mutable_region() = RegionNamed(server.Regions(clone).at(0));
  split.set_split_point("b");
  perform(Client(server.rpc, "AdminService"), "SplitRegion", split);
  const std::string region = server.Regions(clone).at(1);
  const auto found = client.Call("Get", GetRequest(region, "c")).As<pb::GetResponse>().result();
  Expect(found.cell_size() == 1 && found.cell(0).value() == name, "a Get from a split clone");
  perform(client, "Scan", ScanRequest(region, 0));
  for (const std::string& table : {name, clone}) {
    pb::TableRequest request;
    *request.mutable_table_name() = wire::EncodeTableName(table);
    perform(master, "DisableTable", request);
    perform(master, "DeleteTable", request);
  }
  ++shared.ddl_rounds;
  std::this_thread::sleep_for(milliseconds(500));
}

std::jthread Repeat(Shared& shared, std::function<void()> step) {
  return std::jthread([&shared, step = std::move(step)] {
    try {
      while (!shared.stop) step();
    } catch (const std::exception& failure) {
      fmt::print(stderr, "{}\n", failure.what());
      shared.failed = shared.stop = true;
    }
  });
}

// The first quarter is for warming up. Returns whether the last has kept to the second.
bool IsFlat(std::string_view what, const std::vector<std::int64_t>& samples, std::int64_t slack) {
  std::array<std::int64_t, 4> medians{};
  for (std::size_t i = 0; i < medians.size(); ++i) {
    const auto first = samples.begin() + static_cast<std::ptrdiff_t>(i * kSamples / 4);
    std::vector<std::int64_t> quarter(first, first + kSamples / 4);
    std::ranges::sort(quarter);
    medians[i] = quarter[quarter.size() / 2];
  }
  fmt::print("{}, median of each quarter: {} {} {} {}; most {}\n", what, medians[0], medians[1],
             medians[2], medians[3], std::ranges::max(samples));
  return medians[3] <= medians[1] + slack;
}

bool Run(int seconds) {
  // Budgets and leases so small that all they bound is full within the first quarter.
  Shared shared{
      ServeProcess({{"hbase.client.scanner.timeout.period", seconds < 60 ? "500" : "5000"},
                    {"hblite.server.max.nonce.size", "100000"}},
                   {"--memory-budget=16MiB"}, {.cpu_seconds = 60 + rlim_t(seconds)})};
  ServeProcess& server = shared.server;
  const int sockets_at_rest = server.Descriptors("socket:");
  shared.regions = server.CreateTable("load", {PrefixOf(50), PrefixOf(100), PrefixOf(150)});

  std::vector<std::jthread> threads;
  threads.push_back(Repeat(shared, [&] { ChangeSchema(shared); }));
  for (int id = 0; id < kConnections; ++id) {
    threads.push_back(
        Repeat(shared, [worker = std::make_shared<Worker>(shared, id)] { worker->Step(); }));
  }
  std::vector<std::int64_t> memory;
  std::vector<std::int64_t> descriptors;
  while (memory.size() < kSamples && !shared.stop) {
    std::this_thread::sleep_for(milliseconds(1000 * seconds / kSamples));
    if (shared.stop) break;
    memory.push_back(server.Kibibytes("VmRSS"));
    descriptors.push_back(server.Descriptors());
  }
  shared.stop = true;
  threads.clear();

  fmt::print("{} s: {} calls, {} scanners abandoned, {} reconnections, {} rounds of DDL\n", seconds,
             shared.calls.load(), shared.abandoned.load(), shared.reconnects.load(),
             shared.ddl_rounds.load());
  if (shared.failed) throw std::runtime_error("The server logged:\n" + server.Log());
  const bool flat_memory = IsFlat("Resident KiB", memory, seconds < 60 ? 16 << 10 : 2 << 10);
  const bool flat_descriptors = IsFlat("Descriptors", descriptors, seconds < 60 ? 40 : 15);
  const bool closed = Eventually([&] { return server.Descriptors("socket:") == sockets_at_rest; });
  return (flat_memory || !kMemoryIsMeasurable) && flat_descriptors && closed && server.Stop();
}

}  // namespace
}  // namespace hblite::test

int main(int argc, char** argv) {
  try {
    if (argc != 2) throw std::runtime_error("Usage: hblite_load SECONDS");
    if (hblite::test::Run(std::stoi(argv[1]))) return 0;
    std::cerr << "The load failed\n";
  } catch (const std::exception& failure) {
    std::cerr << failure.what() << '\n';
  }
  return 1;
}
