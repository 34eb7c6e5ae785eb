#include "server/thrift/scan_calls.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <optional>

#include "hblite/filter_language.h"
#include "hblite/filters/filter_list.h"
#include "hblite/filters/row_filters.h"
#include "inspect/held_memory.h"
#include "server/net/reply_room.h"
#include "server/rpc/meta_table.h"
#include "server/thrift/Hbase.h"
#include "server/thrift/arguments.h"

namespace hblite::server::thrift {
namespace {

using control::Method;

// Serves the scannerOpen family and TScan, which name their fields alike.
Scan ScanOf(const auto& given, const idl::Attributes& attributes) {
  Scan scan;
  ApplyAttributes(attributes, scan);
  Narrow(given, scan);
  if constexpr (requires { given.startRow; }) scan.WithStartRow(given.startRow);
  if constexpr (requires { given.stopRow; }) {
    scan.WithStopRow(given.stopRow, !given.stopRow.empty() && given.stopRow == scan.start_row);
  }
  if constexpr (requires { given.startAndPrefix; }) {
    scan.WithStartRow(given.startAndPrefix)
        .WithFilter(WhileMatchFilter(PrefixFilter(given.startAndPrefix)));
  }
  return scan;
}

Scan DecodeScan(const idl::TScan& given, const idl::Attributes& attributes) {
  Scan scan = ScanOf(given, attributes);
  if (!given.__isset.timestamp) scan.time_range = {};
  if (given.__isset.filterString) scan.filter = ParseFilter(given.filterString);
  if (given.__isset.cacheBlocks) scan.cache_blocks = given.cacheBlocks;
  scan.reversed = given.reversed;
  scan.batch = std::max(0, given.batchSize);
  return scan;
}

[[noreturn]] void RefuseScannerId() {
  idl::IllegalArgument failure;
  failure.message = "scanner ID is invalid";
  throw std::move(failure);
}

}  // namespace

class ScanCalls::OpenScan {
 public:
  OpenScan(std::string table, Scan scan, bool sort_columns)
      : table_(std::move(table)), sort_columns_(sort_columns), scan_(std::move(scan)) {}

  [[nodiscard]] const std::string& table() const { return table_; }

  RowList Read(const Cluster& cluster, std::int32_t rows, Codec& codec) {
    const std::lock_guard lock(mutex_);
    RowList list(codec, sort_columns_);
    if (rows == 0) return list;
    if (wire::IsSystemTable(table_)) {
      if (!meta_) meta_.emplace(cluster, scan_, table_);
      meta_->Fetch({.results = rows}, [&](const Row& row) { list.Add(row); });
      return list;
    }
    if (!scanner_) scanner_ = cluster.store.table(table_).Scan(scan_);
    place_ = Place::kMidRow;  // If it fails.
    const Row* row = nullptr;
    for (; rows > 0 && list.bytes() < cluster.settings.max_result_bytes &&
           net::HasReplyRoom(list.bytes());
         --rows) {
      row = scanner_->Next();
      if (row == nullptr) break;
      list.Add(*row);
    }
    if (row == nullptr) {
      place_ = Place::kAtEnd;
    } else if (!row->may_have_more_cells()) {
      place_ = Place::kAfterRow;
      scan_.WithStartRow(row->key(), /*inclusive=*/false);
    }
    return list;
  }

  // Lets go of what it holds of the store. Like HBase's gateway after a lost lease, it then starts
  // again after its last row. Returns false if it stands within one, and so cannot.
  bool Park() {
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock || !scanner_ || place_ == Place::kAtEnd) return true;
    if (place_ == Place::kAfterRow) scanner_.reset();
    return !scanner_;
  }

 private:
  enum class Place { kAfterRow, kMidRow, kAtEnd };

  const std::string table_;
  const bool sort_columns_;

  std::mutex mutex_;  // Two connections may read one scanner.
  Scan scan_;         // Of what is left.
  Place place_ = Place::kAfterRow;
  std::optional<Scanner> scanner_;
  std::optional<rpc::MetaScanner> meta_;
};

ScanCalls::ScanCalls(const Cluster& cluster, Methods& methods) : cluster_(cluster) {
  methods.Add(
      Method::kScan,
      [this](const auto& given) {
        return Open(given.tableName, DecodeScan(given.scan, given.attributes),
                    given.scan.sortColumns);
      },
      HBLITE_SIGNATURE(scannerOpenWithScan));
  methods.Add(
      Method::kScan,
      [this](const auto& given) {
        return Open(given.tableName, ScanOf(given, given.attributes), /*sort_columns=*/false);
      },
      HBLITE_SIGNATURE(scannerOpen), HBLITE_SIGNATURE(scannerOpenTs),
      HBLITE_SIGNATURE(scannerOpenWithStop), HBLITE_SIGNATURE(scannerOpenWithStopTs),
      HBLITE_SIGNATURE(scannerOpenWithPrefix));
  methods.Add(
      Method::kNext, [this](const auto& given, Call& call) { return Read(given.id, 1, call); },
      HBLITE_SIGNATURE(scannerGet));
  methods.Add(
      Method::kNext,
      [this](const auto& given, Call& call) { return Read(given.id, given.nbRows, call); },
      HBLITE_SIGNATURE(scannerGetList));
  methods.Add(
      Method::kNext, [this](const auto& given) { Close(given.id); },
      HBLITE_SIGNATURE(scannerClose));
}

std::int32_t ScanCalls::Open(const std::string& table, Scan scan, bool sort_columns) {
  Lease lease{std::make_shared<OpenScan>(TableOf(table), std::move(scan), sort_columns),
              cluster_.lease_time()};
  const std::lock_guard lock(mutex_);
  if (leases_.size() >= cluster_.settings.max_scanners) {
    throw Error(ErrorCode::kRegionTooBusy,
                fmt::format("{} Thrift scanners are open, which is hblite.server.max.scanners",
                            leases_.size()));
  }
  std::int32_t id = 0;
  do {
    id = static_cast<std::int32_t>(opened_++ & std::numeric_limits<std::int32_t>::max());
  } while (leases_.contains(id));
  leases_.emplace(id, std::move(lease));
  return id;
}

RowList ScanCalls::Read(std::int32_t id, std::int32_t rows, Call& call) {
  const std::shared_ptr<OpenScan> scan = Find(id);
  call.Admit({.protocol = {}, .call = {}, .method = Method::kNext, .table = scan->table()});
  if (call.admission.fault == control::FaultKind::kScannerExpired) {
    Close(id);
    RefuseScannerId();
  }
  if (rows < 0) throw Error(ErrorCode::kIllegalArgument, fmt::format("nbRows is {}", rows));
  ReleaseMemory();
  RowList list = scan->Read(cluster_, rows, call.codec);
  const std::lock_guard lock(mutex_);
  if (const auto found = leases_.find(id); found != leases_.end()) {
    found->second.renewed = cluster_.lease_time();
  }
  return list;
}

void ScanCalls::Close(std::int32_t id) {
  const std::shared_ptr<OpenScan> scan = Find(id);
  const std::lock_guard lock(mutex_);
  leases_.erase(id);
}

std::shared_ptr<ScanCalls::OpenScan> ScanCalls::Find(std::int32_t id) {
  const std::chrono::milliseconds now = cluster_.lease_time();
  const std::lock_guard lock(mutex_);
  const auto found = leases_.find(id);
  if (found == leases_.end() || HasLapsed(found->second, now)) RefuseScannerId();
  found->second.renewed = now;
  return found->second.scan;
}

// HBase's gateway keeps a scanner for twice the region server's lease. One in use never lapses.
bool ScanCalls::HasLapsed(const Lease& lease, std::chrono::milliseconds now) const {
  return now - lease.renewed >= 2 * cluster_.settings.scanner_lease && lease.scan.use_count() == 1;
}

// The longest idle go first.
void ScanCalls::ReleaseMemory() {
  if (!inspect::ScansOverdrawMemory(cluster_.store)) return;
  std::unique_lock lock(mutex_);
  std::vector<std::pair<std::int32_t, Lease>> open(leases_.begin(), leases_.end());
  lock.unlock();
  std::ranges::sort(open, {}, [](const auto& entry) { return entry.second.renewed; });
  for (auto& [id, lease] : open) {
    if (!inspect::ScansOverdrawMemory(cluster_.store)) return;
    if (lease.scan->Park()) continue;
    cluster_.log("Closed an idle Thrift scanner to keep within the memory budget");
    lock.lock();
    leases_.erase(id);
    lock.unlock();
    lease = {};
  }
}

void ScanCalls::Expire() {
  ReleaseMemory();
  std::vector<std::shared_ptr<OpenScan>> lapsed;
  const std::chrono::milliseconds now = cluster_.lease_time();
  const std::lock_guard lock(mutex_);
  for (auto& [id, lease] : leases_) lease.renewed = std::min(lease.renewed, now);  // If set back.
  std::erase_if(leases_, [&](const auto& entry) {
    if (!HasLapsed(entry.second, now)) return false;
    lapsed.push_back(entry.second.scan);
    return true;
  });
}

void ScanCalls::DropAll() {
  std::unordered_map<std::int32_t, Lease> dropped;
  const std::lock_guard lock(mutex_);
  dropped.swap(leases_);
}

}  // namespace hblite::server::thrift
