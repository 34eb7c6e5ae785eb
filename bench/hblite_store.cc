// hblite through its public API, with default options but for the memory budget and durability.
#include <chrono>
#include <thread>
#include <vector>

#include "bench/store.h"
#include "hblite/hblite.h"

namespace hblite::bench {
namespace {

constexpr const char* kFamily = "f";

class HbliteStore : public Store {
 public:
  explicit HbliteStore(const StoreOptions& options)
      : db_(Connection::Open(options.folder, {.memory_budget_bytes = options.memory_bytes})),
        table_(db_.table("bench")) {
    db_.admin().CreateTable(
        {.name = table_.name(),
         .families = {{.name = kFamily}},
         .durability = options.fsync ? Durability::kFsyncWal : Durability::kSyncWal});
  }

  void Write(std::span<const Record> batch) override {
    puts_.clear();
    for (const Record& record : batch) {
      Put& put = puts_.emplace_back(record.row());
      for (std::size_t column = 0; column < kQualifiers.size(); ++column) {
        put.Add(kFamily, kQualifiers[column], record.value(column));
      }
    }
    table_.Put(puts_);
  }

  void Settle() override {
    db_.admin().Flush(table_.name());
    db_.admin().Compact(table_.name());  // What that flush would lead to ten seconds later.
    while (db_.admin().GetMetrics().background_jobs > 0) {
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
  }

  void Get(std::string_view row, Checksum& checksum) override {
    Add(table_.Get(hblite::Get(row)), checksum);
  }

  void Scan(bool fill_cache, Checksum& checksum) override {
    hblite::Scan scan;
    scan.cache_blocks = fill_cache;
    for (const Row& row : table_.Scan(scan)) Add(row, checksum);
  }

 private:
  static void Add(const Row& row, Checksum& checksum) {
    for (const Cell& cell : row) checksum.Add(cell.row, cell.qualifier, cell.value);
  }

  Connection db_;
  Table table_;
  std::vector<Put> puts_;
};

}  // namespace

std::unique_ptr<Store> OpenHblite(const StoreOptions& options) {
  return std::make_unique<HbliteStore>(options);
}

}  // namespace hblite::bench
