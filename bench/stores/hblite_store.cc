// hblite through its public API, with default options but for the memory budget and durability.
#include <vector>

#include "bench/stores/hblite_idle.h"
#include "bench/stores/store.h"
#include "hblite/hblite.h"

namespace hblite::bench {
namespace {

constexpr std::string_view kTable = "bench";
constexpr std::string_view kFamily = "f";

void Add(const Row& row, Checksum& out) {
  for (const Cell& cell : row) out.Add(cell.row, cell.qualifier, cell.value);
}

class HbliteSession : public Session {
 public:
  HbliteSession(const Data& data, Table table) : data_(data), table_(std::move(table)) {}

  void Put(std::span<const Record> batch) override {
    const bool versioned = data_.shape().versions > 1;
    puts_.clear();
    for (const Record& record : batch) {
      hblite::Put& put = puts_.emplace_back(
          record.key, versioned ? static_cast<std::int64_t>(record.version) : kLatestTimestamp);
      for (std::uint32_t column = record.first_column; column < record.end_column; ++column) {
        put.Add(kFamily, data_.Qualifier(column), data_.Value(record, column));
      }
    }
    if (puts_.size() == 1) return table_.Put(puts_.front());
    table_.Put(puts_);
  }

  std::int64_t Increment(std::string_view row) override {
    const Row result = table_.Increment(hblite::Increment(row).Add(kFamily, data_.Qualifier(0), 1));
    return Bytes::ToLong(result.cells().front().value);
  }

  void Get(std::string_view row, Checksum& out) override { Add(table_.Get(hblite::Get(row)), out); }

  void GetAllVersions(std::string_view row, Checksum& out) override {
    Add(table_.Get(hblite::Get(row).WithAllVersions()), out);
  }

  void GetColumn(std::string_view row, std::uint32_t column, Checksum& out) override {
    Add(table_.Get(hblite::Get(row).AddColumn(kFamily, data_.Qualifier(column))), out);
  }

  void MultiGet(std::span<const RowKey> rows, Checksum& out) override {
    gets_.clear();
    for (const RowKey& row : rows) gets_.emplace_back(std::in_place_type<hblite::Get>, row);
    for (const Outcome& outcome : table_.Batch(gets_)) Add(outcome.row, out);
  }

  void Scan(const ScanOptions& options, Checksum& out) override {
    hblite::Scan scan;
    scan.WithStartRow(options.start).Reversed(options.reversed);
    scan.limit = options.rows;
    scan.cache_blocks = options.fill_cache;
    if (options.filtered) {
      scan.WithFilter(SingleColumnValueFilter(kFamily, data_.Qualifier(data_.shape().columns / 2),
                                              CompareOp::kLess,
                                              BinaryComparator(std::string(1, kFilterBound))));
    }
    for (const Row& row : table_.Scan(scan)) Add(row, out);
  }

 private:
  const Data& data_;
  Table table_;
  std::vector<hblite::Put> puts_;
  std::vector<Action> gets_;
};

class HbliteStore : public Store {
 public:
  explicit HbliteStore(const StoreOptions& options)
      : data_(options.data),
        db_(Connection::Open(options.folder, {.memory_budget_bytes = options.memory_bytes})) {
    if (db_.admin().TableExists(kTable)) return;
    const Shape& shape = data_.shape();
    const Compression compression = shape.codec == Codec::kSnappy ? Compression::kSnappy
                                    : shape.codec == Codec::kZstd ? Compression::kZstd
                                                                  : Compression::kNone;
    db_.admin().CreateTable(
        {.name = std::string(kTable),
         .families = {{.name = std::string(kFamily),
                       .max_versions = static_cast<int>(shape.versions),
                       .compression = compression}},
         .durability = options.fsync ? Durability::kFsyncWal : Durability::kSyncWal});
  }

  std::unique_ptr<Session> NewSession() override {
    return std::make_unique<HbliteSession>(data_, db_.table(kTable));
  }

  void AwaitIdle() override { bench::AwaitIdle(db_.admin()); }

  void Settle() override {
    db_.admin().Flush(kTable);
    db_.admin().Compact(kTable);  // What that flush would lead to ten seconds later.
    AwaitIdle();
  }

  void Compact() override {
    db_.admin().Flush(kTable);
    db_.admin().MajorCompact(kTable);
    AwaitIdle();
  }

 private:
  const Data& data_;
  Connection db_;
};

}  // namespace

std::unique_ptr<Store> OpenHblite(const StoreOptions& options) {
  return std::make_unique<HbliteStore>(options);
}

}  // namespace hblite::bench
