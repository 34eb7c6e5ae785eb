// Runs the real read, with an observer in its engine and a spy around its filter.
#include "hblite/explain.h"

#include <memory>
#include <utility>

#include "api/embedded/table_scanner.h"
#include "api/engine.h"
#include "inspect/region_trace.h"

namespace hblite {
namespace {

using inspect::RegionTrace;

class Tracer final : public storage::ReadObserver {
 public:
  Tracer(const master::Database& database, const Query& query, ExplainOptions options)
      : folder_(database.services.folder), query_(query), left_(std::move(options)) {}

  // Null past the last region that is listed.
  RegionTrace* region() { return region_ ? &*region_ : nullptr; }

  void Entering(const RegionInfo& info) override {
    LeaveRegion(std::nullopt);
    ++result_.regions_read;
    if (result_.regions.size() == left_.max_regions) result_.truncated = true;
    if (!result_.truncated) region_.emplace(info, folder_, query_, left_);
  }
  void Opening(const storage::Store& store, const storage::RowBounds& bounds,
               const storage::VisibilityRules& rules, std::uint64_t read_point) override {
    if (region_) region_->Opening(store, bounds, rules, read_point);
  }
  void Skipped(const void* source, storage::Skip why) override {
    if (region_) region_->Skipped(source, why);
  }
  void Loaded(const storage::StoreFile& file, std::uint32_t entry, std::size_t bytes,
              bool cached) override {
    Tick();
    ++(cached ? result_.blocks_cached : result_.blocks_from_disk);
    if (region_) region_->Loaded(file, {entry >> 8, entry & 0xFF, bytes, cached});
  }
  void Judged(const Cell& cell, storage::Reason reason) override {
    Tick();
    ++result_.cells_judged;
    if (region_) region_->Judged(cell, reason);
  }

  void Returned(const Row& row) {
    if (row.empty()) return;
    if (row.key() != last_row_) ++result_.rows_returned;
    last_row_ = row.key();
    result_.cells_returned += row.size();
    if (!region_) return;
    for (const Cell& cell : row) region_->Returned(cell);
  }

  void Tick() {
    constexpr std::uint64_t kStepsBetweenChecks = 256;
    if (steps_++ % kStepsBetweenChecks == 0 && left_.check_interrupt) left_.check_interrupt();
  }

  Explanation Finish(int row_limit) {
    result_.ended_by_limit = row_limit > 0 && std::cmp_equal(result_.rows_returned, row_limit);
    LeaveRegion(result_.ended_by_limit ? std::optional<std::string_view>(last_row_) : std::nullopt);
    return std::move(result_);
  }

 private:
  void LeaveRegion(std::optional<std::string_view> last_row) {
    if (!region_) return;
    for (const ExplainedCell& cell :
         result_.regions.emplace_back(region_->Finish(last_row)).cells) {
      --left_.max_cells;
      left_.max_key_bytes -= cell.row.size() + cell.qualifier.size();
    }
    result_.truncated = region_->truncated();
    region_.reset();
  }

  const io::Folder& folder_;
  const Query& query_;
  ExplainOptions left_;
  Explanation result_;
  std::optional<RegionTrace> region_;
  std::string last_row_;
  std::uint64_t steps_ = 0;
};

// Passes every call on, and notes the answers that are about whole rows.
class SpyFilter final : public Filter {
 public:
  SpyFilter(const Filter& filter, Tracer& tracer) : filter_(filter.Clone()), tracer_(tracer) {}

  [[nodiscard]] std::unique_ptr<Filter> Clone() const override {
    return std::make_unique<SpyFilter>(*filter_, tracer_);
  }
  bool FilterRowKey(std::string_view row) override {
    tracer_.Tick();
    const bool refused = filter_->FilterRowKey(row);
    if (RegionTrace* region = tracer_.region()) region->OfferedRow(row, refused);
    return refused;
  }
  bool FilterAllRemaining() override {
    const bool done = filter_->FilterAllRemaining();
    if (RegionTrace* region = tracer_.region()) region->FilterIsDone(done);
    return done;
  }
  bool FilterRow() override {
    const bool dropped = filter_->FilterRow();
    if (RegionTrace* region = tracer_.region(); region != nullptr && dropped) region->DroppedRow();
    return dropped;
  }

  void SetReversed(bool reversed) override { filter_->SetReversed(reversed); }
  Code FilterCell(const Cell& cell) override { return filter_->FilterCell(cell); }
  std::optional<Cell> NextCellHint(const Cell& cell) override {
    return filter_->NextCellHint(cell);
  }
  void TransformCell(Cell& cell) override { filter_->TransformCell(cell); }
  [[nodiscard]] bool HasFilterRow() const override { return filter_->HasFilterRow(); }
  void FilterRowCells(std::vector<Cell>& cells) override { filter_->FilterRowCells(cells); }
  void Reset() override { filter_->Reset(); }
  [[nodiscard]] bool IsFamilyEssential(std::string_view family) const override {
    return filter_->IsFamilyEssential(family);
  }

 private:
  const std::unique_ptr<Filter> filter_;
  Tracer& tracer_;
};

template <typename Read>
Read Spied(Read read, Tracer& tracer) {
  if (read.filter) read.filter = std::make_shared<SpyFilter>(*read.filter, tracer);
  return read;
}

}  // namespace

Explanation Explain(const Connection& db, std::string_view table, const Get& get,
                    const ExplainOptions& options) {
  const std::shared_ptr<master::Database> database = api::EngineOf(db, "explain");
  CheckRow(get.row);
  const auto open = database->catalog.GetEnabled(TableName::Parse(table).ToString());
  const region::Region& region = *open->regions[open->IndexOf(get.row)];
  Tracer tracer(*database, get, options);
  const Get spied = Spied(get, tracer);
  tracer.Entering(region.info());
  region::Snapshot snapshot = region.TakeSnapshot(get.read_uncommitted);
  tracer.Returned(region::ReadOneRow(region.schema(), std::move(snapshot), get.row, spied,
                                     database->services.clock.Now(), &tracer));
  return tracer.Finish(/*row_limit=*/0);
}

Explanation Explain(const Connection& db, std::string_view table, const Scan& scan,
                    const ExplainOptions& options) {
  const std::shared_ptr<master::Database> database = api::EngineOf(db, "explain");
  Tracer tracer(*database, scan, options);
  api::TableScanner scanner(database, TableName::Parse(table).ToString(), Spied(scan, tracer),
                            &tracer);
  while (const Row* row = scanner.Next()) tracer.Returned(*row);
  return tracer.Finish(scan.limit);
}

}  // namespace hblite
