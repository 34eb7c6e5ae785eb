#include "server/rpc/scan_service.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <random>
#include <utility>
#include <variant>
#include <vector>

#include "inspect/held_memory.h"
#include "server/net/dispatcher.h"
#include "server/net/reply_room.h"
#include "server/rpc/interceptor.h"
#include "server/rpc/meta_table.h"

namespace hblite::server::rpc {
namespace {

using std::chrono::milliseconds;
using wire::JavaException;

constexpr std::size_t kDefaultResultBytes = 2 << 20;
constexpr std::size_t kBytesWorthAThread = 256 << 10;
constexpr milliseconds kMinHeartbeat{10};

int ToCount(std::uint32_t value) { return std::max(0, static_cast<int>(value)); }

void AddMetric(pb::ScanResponse& response, const char* name, std::uint64_t value) {
  pb::NameInt64Pair& metric = *response.mutable_scan_metrics()->add_metrics();
  metric.set_name(name);
  metric.set_value(static_cast<std::int64_t>(value));
}

void AddResult(const Row& row, pb::ScanResponse& response, Call& call) {
  if (call.client.codec == wire::CellCodec::kNone) {
    pb::Result& result = *response.add_results();
    wire::EncodeResult(row, call.client.codec, call.reply_cells, result);
    result.set_partial(row.may_have_more_cells());
  } else {
    wire::AppendCells(row, call.client.codec, call.reply_cells);
    response.add_cells_per_result(static_cast<std::uint32_t>(row.size()));
    response.add_partial_flag_per_result(row.may_have_more_cells());
  }
}

void MarkLastResult(bool partial, pb::ScanResponse& response) {
  if (const int count = response.results_size(); count > 0) {
    response.mutable_results(count - 1)->set_partial(partial);
  }
  if (const int count = response.partial_flag_per_result_size(); count > 0) {
    response.set_partial_flag_per_result(count - 1, partial);
  }
}

void MarkStale(pb::ScanResponse& response) {
  response.set_stale(true);
  for (pb::Result& result : *response.mutable_results()) result.set_stale(true);
}

// Java's async ResultScanner hangs for ever if it resumes at a region's edge, has the reply that
// opens the next region before it begins to wait for it, and is filled by that reply. HBase is
// seldom fast enough for this, and we often are. So such a reply is only a heartbeat, and its rows
// go with the next. A scan that counts its calls is spared that unless it has rows enough to
// matter.
bool MightHangClient(const pb::ScanRequest& request, const RegionInfo& region,
                     std::size_t result_bytes, const pb::ScanResponse& response, const Call& call) {
  const pb::Scan& scan = request.scan();
  if (!call.client.may_be_async || request.has_scanner_id() || request.close_scanner() ||
      !request.client_handles_heartbeats() || scan.start_row().empty() ||
      scan.start_row() != (scan.reversed() ? region.end_key : region.start_key) ||
      (response.results().empty() && response.cells_per_result().empty())) {
    return false;
  }
  return !request.track_scan_metrics() ||
         call.reply_cells.size() + response.ByteSizeLong() >= result_bytes / 16;
}

struct Round {
  pb::ScanResponse response;
  wire::Buffer cells;
};

// Leaves a heartbeat in its place.
Round HoldBack(pb::ScanResponse& response, Call& call) {
  Round round{response, std::move(call.reply_cells)};
  response.Clear();
  response.set_scanner_id(round.response.scanner_id());
  response.set_ttl(round.response.ttl());
  response.set_mvcc_read_point(round.response.mvcc_read_point());
  response.set_more_results(true);
  response.set_more_results_in_region(true);
  response.set_heartbeat_message(true);
  return round;
}

}  // namespace

struct ScanService::OpenScanner {
  std::variant<RegionScanner, MetaScanner> rows;
  std::shared_ptr<const Region> region;
  std::size_t result_bytes;
  bool needs_cursor;
  std::uint64_t id = 0;
  std::uint64_t next_call = 0;
  std::size_t last_block_bytes = 0;
  std::optional<Round> held{};
  milliseconds lease_end{};
};

// Ids start at random, so that one from before a restart finds no scanner.
ScanService::ScanService(const Cluster& cluster, FormerRegions& regions, Service& service)
    : cluster_(cluster), regions_(regions), last_id_(std::uint64_t{std::random_device()()} << 30) {
  service.Add("Scan", this, &ScanService::Scan);
}

ScanService::~ScanService() = default;

void ScanService::Scan(const pb::ScanRequest& request, pb::ScanResponse& response, Call& call) {
  if (cluster_.traffic != nullptr) ShowToControls(request, call);
  if (request.has_scanner_id()) response.set_scanner_id(request.scanner_id());
  std::unique_ptr<OpenScanner> scanner =
      request.has_scanner_id() ? CheckOut(request) : Open(request, response);
  if (!scanner) return;

  if (request.has_next_call_seq()) {
    if (const std::uint64_t expected = scanner->next_call; request.next_call_seq() != expected) {
      CheckIn(std::move(scanner));
      throw JavaException(wire::kOutOfOrderScannerNext,
                          fmt::format("Expected nextCallSeq: {} But the nextCallSeq got from "
                                      "client: {}",
                                      expected, request.next_call_seq()));
    }
    ++scanner->next_call;
  }
  if (request.renew()) return CheckIn(std::move(scanner));

  try {
    // The engine could read on after a split or merge, but HBase sends the client to the new
    // region.
    if (request.has_scanner_id() && !request.close_scanner()) regions_.Find(scanner->region->name);
    Fetch(*scanner, request, response, call);
  } catch (...) {
    Close(scanner->id, false);
    throw;
  }
  if (MightHangClient(request, scanner->region->info, scanner->result_bytes, response, call)) {
    scanner->held = HoldBack(response, call);
  }
  if (request.close_scanner() || !response.more_results() || !response.more_results_in_region()) {
    Close(scanner->id, true);
  } else {
    CheckIn(std::move(scanner));
  }
}

// The scanner is not checked out meanwhile, so a delayed call is like one that is still queued.
void ScanService::ShowToControls(const pb::ScanRequest& request, Call& call) {
  if (!request.has_scanner_id()) {
    return Intercept(cluster_, call,
                     {.method = control::Method::kScan,
                      .table = TableIn(request.region().value()),
                      .row = request.scan().start_row(),
                      .stop_row = request.scan().stop_row(),
                      .has_limit = request.limit_of_rows() > 0 || request.close_scanner()});
  }
  if (request.renew() || (request.close_scanner() && request.number_of_rows() == 0)) return;
  std::unique_lock lock(mutex_);
  const auto found = open_.find(request.scanner_id());
  const std::string table = found == open_.end() ? "" : found->second.region->info.table;
  lock.unlock();
  try {
    Intercept(cluster_, call, {.method = control::Method::kNext, .table = table});
  } catch (const std::exception& fault) {
    // After the others a client opens a new scanner.
    const auto* error = dynamic_cast<const Error*>(&fault);
    const bool is_busy = error != nullptr && error->code() == ErrorCode::kRegionTooBusy;
    if (!is_busy && !call.drops_connection) Close(request.scanner_id(), false);
    throw;
  }
}

std::unique_ptr<ScanService::OpenScanner> ScanService::Open(const pb::ScanRequest& request,
                                                            pb::ScanResponse& response) {
  if (!request.has_scan()) {
    throw Error(ErrorCode::kDoNotRetry, "Missing required input: scannerId or scan");
  }
  ReleaseMemory();
  using Rows = decltype(OpenScanner::rows);
  const Settings& settings = cluster_.settings;
  const pb::Scan& message = request.scan();
  const std::shared_ptr<const Region> region = regions_.Find(request.region().value());
  const hblite::Scan scan = wire::DecodeScan(message);
  const std::size_t asked_bytes =
      message.max_result_size() > 0 ? message.max_result_size() : kDefaultResultBytes;
  auto scanner = std::make_unique<OpenScanner>(OpenScanner{
      region->is_system()
          ? Rows(MetaScanner(cluster_, scan, region->info.table))
          : Rows(region->table.ScanRegion(region->info.id, scan, message.mvcc_read_point())),
      region, std::min(asked_bytes, settings.max_result_bytes), message.need_cursor_result()});
  if (const auto* rows = std::get_if<RegionScanner>(&scanner->rows)) {
    response.set_mvcc_read_point(rows->read_point());
  }
  response.set_ttl(static_cast<std::uint32_t>(settings.scanner_lease.count()));

  const std::lock_guard lock(mutex_);
  // Clients must still be able to find their way when the others are used up.
  if (open_.size() >= settings.max_scanners * (region->is_system() ? 2 : 1)) {
    throw Error(ErrorCode::kRegionTooBusy,
                fmt::format("{} scanners are open; see hblite.server.max.scanners", open_.size()));
  }
  scanner->id = ++last_id_;
  open_.emplace(scanner->id, Slot{region, nullptr});
  response.set_scanner_id(scanner->id);
  return scanner;
}

void ScanService::Fetch(OpenScanner& scanner, const pb::ScanRequest& request,
                        pb::ScanResponse& response, Call& call) const {
  FetchLimits limits{.results = request.close_scanner() ? 0 : 1,
                     .rows = ToCount(request.limit_of_rows()),
                     .bytes = net::ClaimReplyRoom(scanner.result_bytes),
                     .allow_partial_rows = request.client_handles_partials()};
  if (request.has_number_of_rows()) limits.results = ToCount(request.number_of_rows());
  if (request.client_handles_partials() && request.client_handles_heartbeats()) {
    limits.time =
        std::max(kMinHeartbeat, std::min(call.timeout, cluster_.settings.scanner_lease) / 2);
  }

  if (scanner.held && limits.results > 0) {
    response = std::move(scanner.held->response);
    call.reply_cells = std::move(scanner.held->cells);
    scanner.held.reset();
    return;
  }

  FetchSummary summary;
  if (limits.results > 0) {
    // A round is likely to be as large as the one before it.
    if (scanner.last_block_bytes >= kBytesWorthAThread) net::WillWait();
    const std::size_t likely_bytes = std::min(scanner.last_block_bytes, limits.bytes);
    call.reply_cells.Reserve(likely_bytes + likely_bytes / 8);
    const auto sink = [&](const Row& row) { AddResult(row, response, call); };
    summary = std::visit([&](auto& rows) { return rows.Fetch(limits, sink); }, scanner.rows);
    scanner.last_block_bytes = call.reply_cells.size();
  }
  MarkLastResult(summary.ends_mid_row, response);
  scanner.region->reads += response.results_size() + response.cells_per_result_size();

  if (scanner.region->replica > 0) MarkStale(response);
  response.set_more_results(!summary.scan_done);
  response.set_more_results_in_region(summary.more_in_region);
  if (summary.heartbeat) {
    response.set_heartbeat_message(true);
    if (scanner.needs_cursor && !summary.cursor.empty()) {
      response.mutable_cursor()->set_row(summary.cursor);
    }
  }
  if (request.track_scan_metrics()) {
    AddMetric(response, "ROWS_SCANNED", summary.rows_scanned);
    AddMetric(response, "ROWS_FILTERED", summary.rows_filtered);
    AddMetric(response, "BLOCK_BYTES_SCANNED", summary.block_bytes_scanned);
  }
}

// Null for a scanner that has just run out: some clients close it, or ask once more, regardless.
std::unique_ptr<ScanService::OpenScanner> ScanService::CheckOut(const pb::ScanRequest& request) {
  const std::uint64_t id = request.scanner_id();
  std::unique_ptr<OpenScanner> scanner;  // Outlives the lock.
  const std::lock_guard lock(mutex_);
  if (const auto found = open_.find(id); found != open_.end()) {
    scanner = std::move(found->second.scanner);
    if (!scanner) {
      throw JavaException(wire::kLease, fmt::format("Scanner {} is serving another call", id));
    }
    if (cluster_.lease_time() <= scanner->lease_end) return scanner;
    open_.erase(found);
  } else if (id != 0 && closed_[id % closed_.size()] == id) {
    if (!request.has_next_call_seq()) return nullptr;
    throw JavaException(wire::kOutOfOrderScannerNext, fmt::format("Scanner {} is closed", id));
  }
  throw JavaException(wire::kUnknownScanner,
                      fmt::format("Unknown scanner '{}': it is from before a restart, or was idle "
                                  "for longer than hbase.client.scanner.timeout.period, or while "
                                  "scanners held more than the memory budget",
                                  id));
}

void ScanService::CheckIn(std::unique_ptr<OpenScanner> scanner) {
  scanner->lease_end = cluster_.lease_time() + cluster_.settings.scanner_lease;
  const std::uint64_t id = scanner->id;
  const std::lock_guard lock(mutex_);
  open_[id] = {scanner->region, std::move(scanner)};
}

void ScanService::Close(std::uint64_t id, bool cleanly) {
  const std::lock_guard lock(mutex_);
  open_.erase(id);
  if (cleanly) closed_[id % closed_.size()] = id;
}

void ScanService::CloseAll() {
  const std::lock_guard lock(mutex_);
  open_.clear();
}

// The longest idle go first. To a client it is as if the lease had run out, and it opens another.
void ScanService::ReleaseMemory() {
  if (!inspect::ScansOverdrawMemory(cluster_.store)) return;
  std::vector<std::pair<milliseconds, std::uint64_t>> idle;
  const std::lock_guard lock(mutex_);
  for (const auto& [id, slot] : open_) {
    if (slot.scanner && !slot.region->is_system()) idle.emplace_back(slot.scanner->lease_end, id);
  }
  std::ranges::sort(idle);
  for (const auto& [lease_end, id] : idle) {
    if (!inspect::ScansOverdrawMemory(cluster_.store)) return;
    released_ += open_.erase(id);
  }
}

void ScanService::Expire() {
  ReleaseMemory();
  const milliseconds now = cluster_.lease_time();
  std::vector<std::unique_ptr<OpenScanner>> expired;  // Outlives the lock.
  const std::lock_guard lock(mutex_);
  for (auto& [id, slot] : open_) {
    if (!slot.scanner) continue;
    milliseconds& end = slot.scanner->lease_end;
    end = std::min(end, now + cluster_.settings.scanner_lease);  // A test's clock may go back.
    if (end < now) expired.push_back(std::move(slot.scanner));
  }
  for (const auto& scanner : expired) open_.erase(scanner->id);
  if (released_ == 0) return;
  cluster_.log(fmt::format("Closed {} idle scanners to keep within the memory budget",
                           std::exchange(released_, 0)));
}

}  // namespace hblite::server::rpc
