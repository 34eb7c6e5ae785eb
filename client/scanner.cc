// A scan goes from region to region, in rounds of about 2 MiB. A row's cells are views of the round
// that they came in; only a row that spans rounds is copied. While the caller works through one
// round, the server is already at the next.
//
// After any failure the scan opens again just past what it has handed out, in whatever region has
// that row by then.
#include <fmt/core.h>

#include "client/cluster.h"
#include "client/results.h"
#include "hblite/bytes.h"
#include "wire/schema_codec.h"

namespace hblite::client {
namespace {

using namespace std::literals;

constexpr Method kScan{Service::kClient, "Scan"};

// How long an abandoned scan waits to close its scanner. After that it is left to its lease.
constexpr auto kPatienceToClose = 2s;

class RemoteScan final : public api::ScanBackend {
 public:
  RemoteScan(std::shared_ptr<Cluster> cluster, std::string table, const Scan& scan)
      : cluster_(std::move(cluster)),
        table_(std::move(table)),
        scan_(scan),
        keys_are_bytes_(table_ != wire::kMetaTable) {
    if (scan.batch > 0 && scan.filter && scan.filter->HasFilterRow()) {
      throw Error(ErrorCode::kIncompatibleFilter,
                  "A scan cannot have a batch and a filter that needs whole rows");
    }
    Fetch();
  }
  RemoteScan(const RemoteScan&) = delete;
  RemoteScan& operator=(const RemoteScan&) = delete;
  ~RemoteScan() override { CloseScanner(); }

  const Row* Next() override {
    if (failure_) std::rethrow_exception(failure_);
    cluster_->context.ThrowIfClosed();
    try {
      return Gather() ? &row_ : nullptr;
    } catch (const Error&) {
      failure_ = std::current_exception();  // Going on could skip rows unnoticed.
      throw;
    }
  }

 private:
  // Fills `row_` with a whole row, or a batch of one.
  bool Gather() {
    DropRow();
    const std::size_t batch = scan_.batch > 0 ? scan_.batch : SIZE_MAX;
    std::vector<Cell>& cells = row_.list().cells();
    bool more_in_row = false;
    while (!AtLimit()) {
      if (!held_ && !ReadCell()) {
        if (Fetch()) continue;
        more_in_row = false;
        break;
      }
      if (cells.empty()) {
        if (!StartRow()) continue;
      } else if (result_is_new_ && cell_.row != cells.front().row) {
        more_in_row = false;  // The last result was its row's last after all.
        break;
      }
      cells.push_back(cell_);
      held_ = false;
      more_in_row = cells_left_ > 0 || result_is_partial_;
      if (!more_in_row || cells.size() == batch) break;
    }
    if (cells.empty()) {
      CloseScanner();
      return false;
    }
    row_.set_may_have_more_cells(more_in_row);
    last_row_ = cells.front().row;
    last_cell_.Clear();
    if (more_in_row) {
      Cell key = cells.back();
      key.value = {};
      last_cell_.Add(key);
    } else {
      ++whole_rows_;
    }
    return true;
  }

  [[nodiscard]] bool AtLimit() const { return scan_.limit > 0 && whole_rows_ >= scan_.limit; }
  [[nodiscard]] bool mid_row() const { return !last_cell_.cells().empty(); }

  void DropRow() {
    row_.list().Clear();
    kept_cells_ = kept_bytes_ = 0;
  }

  // False if the round is used up.
  bool ReadCell() {
    result_is_new_ = cells_left_ == 0;
    while (cells_left_ == 0) {
      if (next_result_ == response_.cells_per_result_size()) return false;
      result_is_partial_ = next_result_ < response_.partial_flag_per_result_size() &&
                           response_.partial_flag_per_result(next_result_);
      cells_left_ = response_.cells_per_result(next_result_++);
    }
    --cells_left_;
    cell_ = results_.Next();
    held_ = true;
    return true;
  }

  // Whether `cell_` can be the first of `row_`.
  bool StartRow() {
    if (mid_row() && cell_.row == last_row_) {
      // A scan that opened again mid-row gets the start of the row again.
      held_ = !resumed_ || CompareKeys(cell_, last_cell_.cells().front()) > 0;
      return held_;
    }
    if (mid_row()) {
      last_cell_.Clear();
      ++whole_rows_;
    }
    if (keys_are_bytes_ && !last_row_.empty() &&
        (scan_.reversed ? cell_.row >= last_row_ : cell_.row <= last_row_)) {
      ThrowBadReply("its rows are out of order");
    }
    return !AtLimit();
  }

  // The round's bytes are about to go.
  void KeepRow() {
    CellList& list = row_.list();
    for (std::vector<Cell>& cells = list.cells(); kept_cells_ < cells.size(); ++kept_cells_) {
      Cell& cell = cells[kept_cells_];
      cell.row = kept_cells_ > 0 ? cells.front().row : list.Keep(cell.row);
      cell.family = list.Keep(cell.family);
      cell.qualifier = list.Keep(cell.qualifier);
      cell.value = list.Keep(cell.value);
      kept_bytes_ += cell.serialized_bytes();
    }
    if (kept_bytes_ > cluster_->context.settings.max_row_bytes) {
      throw Error(ErrorCode::kRowTooBig,
                  fmt::format("Row {} is over hbase.table.max.rowsize; scan it with a batch",
                              Bytes::ToStringBinary(row_.key())));
    }
  }

  // Gets a round that has results, or returns false at the end of the scan.
  bool Fetch() {
    KeepRow();
    WarnOfSecurityTags();
    Retry retry(cluster_->context);
    std::string cursor;
    while (!finished_) {
      retry.Run([&] { FetchRound(retry); });
      if (response_.cells_per_result_size() > 0) {
        AskAhead();
        return true;
      }
      // A filter may go on refusing rows for as long as it gets somewhere.
      if (!scanner_id_ || response_.cursor().row() != cursor) retry = Retry(cluster_->context);
      cursor = response_.cursor().row();
      retry.CheckTime("the next row of a scan");
    }
    return false;
  }

  void FetchRound(const Retry& retry) try {
    if (!call_) Ask(retry);
    Call call = *std::exchange(call_, std::nullopt);
    results_ = Results(call.Finish(response_, frame_, retry.CallDeadline()));
    next_result_ = 0;
    if (response_.results_size() > 0) ThrowBadReply("its cells are not in a cell block");
    if (!response_.has_more_results_in_region() && !response_.has_more_results()) {
      throw Failure(ErrorCode::kTimeout, "The scanner was closed", Failure::Remedy::kReopen);
    }
    if (scanner_id_) ++sequence_;
    if (response_.has_more_results() && !response_.more_results()) {
      scanner_id_.reset();
      finished_ = true;
    } else if (!response_.more_results_in_region()) {
      LeaveRegion();
    } else if (!scanner_id_) {
      scanner_id_ = response_.scanner_id();
      sequence_ = 0;
    }
  } catch (const Failure& failure) {
    cluster_->locator.Doubt(location_, failure);
    response_.Clear();
    next_result_ = 0;
    if (failure.remedy != Failure::Remedy::kBackOff) Rewind();
    throw;
  }

  void Ask(const Retry& retry) {
    pb::ScanRequest request;
    if (scanner_id_) {
      request.set_scanner_id(*scanner_id_);
      request.set_next_call_seq(sequence_);
    } else {
      const bool before = scan_.reversed && (scan_.start_row.empty() || !scan_.include_start_row);
      location_ = nullptr;
      location_ = cluster_->locator.Locate(table_, scan_.start_row, retry, before);
      Specify(location_->region, *request.mutable_region());
      pb::Scan& message = *request.mutable_scan();
      wire::EncodeScan(scan_, message);
      message.set_max_result_size(cluster_->context.settings.scan_bytes);
      message.set_need_cursor_result(true);
    }
    request.set_number_of_rows(std::numeric_limits<int>::max());
    request.set_client_handles_partials(true);
    request.set_client_handles_heartbeats(true);
    // A row whose end has not shown yet is not counted here, nor by a server that is past it.
    if (scan_.limit > 0) {
      const bool unfinished = !scanner_id_ && (mid_row() || !row_.empty());
      request.set_limit_of_rows(scan_.limit - whole_rows_ + (unfinished ? 1 : 0));
    }
    call_.emplace(cluster_->channels, location_->server, kScan, request, ""sv,
                  retry.CallDeadline());
  }

  // The first round often is all that a caller wants, and what is left of a limit is not yet known.
  void AskAhead() try {
    if (++rounds_ > 1 && scanner_id_ && scan_.limit == 0) Ask(Retry(cluster_->context));
  } catch (const Failure&) {
    return;  // Nothing was sent, and the round is asked for again when it is needed.
  }

  void LeaveRegion() {
    scanner_id_.reset();
    const RegionInfo& region = location_->region;
    const std::string& edge = scan_.reversed ? region.start_key : region.end_key;
    const std::string& stop = scan_.stop_row;
    const bool past_stop =
        scan_.reversed ? edge <= stop : edge > stop || (edge == stop && !scan_.include_stop_row);
    finished_ = edge.empty() || (!stop.empty() && past_stop);
    scan_.WithStartRow(edge, /*inclusive=*/!scan_.reversed);
  }

  // Moves the start to the first row that has not been handed out in full, unless it is past that.
  void Rewind() {
    if (!std::exchange(scanner_id_, std::nullopt)) return;
    const std::string row(row_.empty() ? std::string_view(last_row_) : row_.key());
    const bool inclusive = mid_row() || !row_.empty();
    const bool is_behind = keys_are_bytes_ && !scan_.start_row.empty() &&
                           (scan_.reversed ? row >= scan_.start_row : row < scan_.start_row) &&
                           !(row == scan_.start_row && scan_.include_start_row);
    if (row.empty() || is_behind) return;
    scan_.WithStartRow(row, inclusive);
    resumed_ = true;
    DropRow();
  }

  void CloseScanner() noexcept {
    finished_ = true;
    const std::optional<std::uint64_t> id = std::exchange(scanner_id_, std::nullopt);
    std::optional<Call> call = std::exchange(call_, std::nullopt);
    try {
      WarnOfSecurityTags();
      if (!id) return;
      const Time deadline = Now() + kPatienceToClose;
      pb::ScanResponse response;
      wire::Buffer frame;
      // A scanner that is at work cannot be closed.
      if (call) call->Finish(response, frame, deadline);
      call.reset();
      pb::ScanRequest request;
      request.set_scanner_id(*id);
      request.set_close_scanner(true);
      client::Ask<pb::ScanResponse>(cluster_->channels, location_->server, kScan, request,
                                    deadline);
    } catch (const std::exception&) {
      return;
    }
  }

  void WarnOfSecurityTags() {
    if (!results_.saw_security_tags() || std::exchange(warned_, true)) return;
    cluster_->context.settings.warn(
        fmt::format("Cells of table {} have ACLs or visibility labels, which are left behind when "
                    "the cells are written elsewhere",
                    table_));
  }

  const std::shared_ptr<Cluster> cluster_;
  const std::string table_;
  Scan scan_;                  // Its start moves on with each region.
  const bool keys_are_bytes_;  // hbase:meta has an order of its own.

  // The scanner on the server.
  LocationPointer location_;
  std::optional<std::uint64_t> scanner_id_;
  std::uint64_t sequence_ = 0;
  std::uint64_t rounds_ = 0;
  std::optional<Call> call_;
  bool finished_ = false;  // No round is left to fetch.

  // The round.
  wire::Buffer frame_;
  pb::ScanResponse response_;
  Results results_;
  int next_result_ = 0;
  std::uint32_t cells_left_ = 0;  // In the current result.
  bool result_is_partial_ = false;
  bool result_is_new_ = false;
  Cell cell_;
  bool held_ = false;  // `cell_` has been read, and is not yet in `row_`.

  // What is handed out.
  Row row_;
  std::size_t kept_cells_ = 0;  // Those at the front of `row_` whose bytes it owns.
  std::size_t kept_bytes_ = 0;
  std::string last_row_;
  CellList last_cell_;  // Its key, if the row may have more.
  std::int64_t whole_rows_ = 0;
  bool resumed_ = false;
  bool warned_ = false;
  std::exception_ptr failure_;
};

}  // namespace

std::unique_ptr<api::ScanBackend> OpenScanner(std::shared_ptr<Cluster> cluster,
                                              const std::string& table, const Scan& scan) {
  return std::make_unique<RemoteScan>(std::move(cluster), table, scan);
}

}  // namespace hblite::client
