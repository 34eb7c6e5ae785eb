#include "region/region.h"

#include <algorithm>
#include <utility>

#include "model/atomic_max.h"

namespace hblite::region {
namespace {

// For a counter that a lock guards, so that counting costs no more than a plain addition.
void CountOne(std::atomic<std::uint64_t>& counter) {
  counter.store(counter.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
}

}  // namespace

std::uint64_t BytesOf(std::span<const storage::FilePart> files) {
  std::uint64_t bytes = 0;
  for (const storage::FilePart& part : files) bytes += part.share.bytes;
  return bytes;
}

bool HasShares(std::span<const storage::FilePart> files) {
  return !std::ranges::all_of(files, &storage::FileShare::is_whole, &storage::FilePart::share);
}

Region::Region(std::shared_ptr<const TableSchema> schema, RegionInfo info, Stores stores)
    : schema_(std::move(schema)), info_(std::move(info)), active_(stores.size()) {
  for (const storage::Store& store : stores) RaiseTo(read_point_, store.flushed_sequence);
  FinishInserts(read_point_);
  stores_ = std::make_shared<const Stores>(std::move(stores));
}

// Under the lock no memstore can be swapped, so these stores hold all that the read point covers.
Snapshot Region::TakeSnapshot(bool uncommitted) const {
  const std::lock_guard lock(stores_mutex_);
  CountOne(reads_);
  return {stores_, uncommitted ? inserted_ : read_point_};
}

std::shared_ptr<const Stores> Region::stores() const {
  const std::lock_guard lock(stores_mutex_);
  return stores_;
}

void Region::ChangeStores(const std::function<void(Stores&)>& change) {
  std::shared_ptr<const Stores> old;  // Freed after the lock, since that may remove files.
  const std::lock_guard lock(stores_mutex_);
  auto changed = std::make_shared<Stores>(*stores_);
  change(*changed);
  old = std::exchange(stores_, std::move(changed));
}

std::size_t Region::Insert(std::size_t store, std::span<const Cell> cells, std::uint64_t sequence,
                           io::PagePool& pages) {
  if (active_[store] == nullptr) {
    const auto memstore = std::make_shared<storage::Memstore>(pages, sequence);
    ChangeStores([&](Stores& stores) { stores[store].active = memstore; });
    active_[store] = memstore.get();
  }
  const std::size_t before = active_[store]->bytes();
  active_[store]->Add(cells, sequence);
  CountOne(writes_);
  const std::size_t added = active_[store]->bytes() - before;
  if (added > 0) active_bytes_ += added;
  return added;
}

void Region::FinishInserts(std::uint64_t sequence) {
  pending.sequence = sequence;
  inserted_.store(sequence, std::memory_order_release);
}

void Region::Publish(std::uint64_t sequence) { RaiseTo(read_point_, sequence); }

bool Region::has_frozen_memstores() const {
  return std::ranges::any_of(*stores(), [](const auto& store) { return !store.frozen.empty(); });
}

std::size_t Region::Freeze(std::size_t store) {
  if (active_[store] == nullptr) return 0;
  ChangeStores([&](Stores& stores) {
    stores[store].frozen.push_back(std::exchange(stores[store].active, nullptr));
  });
  const std::size_t bytes = std::exchange(active_[store], nullptr)->bytes();
  active_bytes_ -= bytes;
  return bytes;
}

manifest::RegionRecord Region::ToRecord(const Stores& stores) const {
  manifest::RegionRecord record{info_.id, schema_->id, info_.start_key, info_.end_key};
  for (const storage::Store& store : stores) {
    record.stores.push_back({store.flushed_sequence});
    for (const storage::FilePart& part : store.files) {
      record.stores.back().files.push_back({part.file->info(), part.share});
    }
  }
  return record;
}

RegionMetrics Region::metrics() const {
  RegionMetrics region{info_, {}, compactions > 0, major_compactions > 0};
  const std::shared_ptr<const Stores> all = stores();
  for (const storage::Store& store : *all) {
    StoreMetrics metrics{schema_->descriptor.families[region.stores.size()].name};
    store.ForEachMemstore([&](const storage::Memstore& memstore) {
      metrics.memstore_bytes += memstore.bytes();
      metrics.memstore_cells += memstore.cells();
    });
    for (const auto& [file, share] : store.files) {
      ++metrics.files;
      metrics.file_names.push_back(io::StoreFileName(file->info().number));
      metrics.file_bytes += share.bytes;
      metrics.file_cells += file->info().cells;
      metrics.shared_files += share.is_whole() ? 0 : 1;
      std::int64_t& major = region.last_major_compaction;
      if (file->info().is_major && (major == 0 || file->info().created_at < major)) {
        major = file->info().created_at;
      }
    }
    region.stores.push_back(std::move(metrics));
  }
  return region;
}

}  // namespace hblite::region
