#include "inspect/picture.h"

#include <algorithm>

#include "api/engine.h"
#include "master/database.h"

namespace hblite::inspect {
namespace {

master::Database& DatabaseOf(const Connection& db) { return *api::EngineOf(db, "The inspector"); }

void AddTo(Totals& totals, const region::Region& region) {
  ++totals.regions;
  totals.reads += region.reads();
  totals.writes += region.writes();
  const std::shared_ptr<const region::Stores> stores = region.stores();
  for (const storage::Store& store : *stores) {
    std::uint64_t sources = store.files.size();
    totals.files += store.files.size();
    totals.file_bytes += region::BytesOf(store.files);
    store.ForEachMemstore([&](const storage::Memstore& memstore) {
      ++sources;
      totals.memstore_bytes += memstore.bytes();
      totals.memstore_cells += memstore.cells();
      totals.first_unflushed = std::min(totals.first_unflushed, memstore.first_sequence());
    });
    totals.most_sources = std::max(totals.most_sources, sources);
  }
}

FilePicture PictureOf(const region::Region& region, std::size_t store,
                      const storage::FilePart& part) {
  const storage::FileInfo& file = part.file->info();
  return {.table = region.info().table,
          .family = region.schema().descriptor.families[store].name,
          .number = file.number,
          .bytes = part.share.bytes,
          .cells = file.cells,
          .markers = file.markers,
          .first_row = file.first_row,
          .last_row = file.last_row,
          .min_sequence = file.min_sequence,
          .max_sequence = file.max_sequence,
          .shared = !part.share.is_whole()};
}

RegionPicture PictureOf(const region::Region& region) {
  RegionPicture picture{region.info(), region.compactions > 0};
  AddTo(picture.totals, region);
  const std::shared_ptr<const region::Stores> stores = region.stores();
  for (std::size_t i = 0; i < std::min(stores->size(), RegionPicture::kMaxStores); ++i) {
    const storage::Store& store = (*stores)[i];
    StorePicture shown{.family = region.schema().descriptor.families[i].name,
                       .flushing = !store.frozen.empty(),
                       .file_count = store.files.size()};
    store.ForEachMemstore([&](const storage::Memstore& memstore) {
      shown.memstore_bytes += memstore.bytes();
      shown.memstore_cells += memstore.cells();
    });
    for (auto part = store.files.rbegin();
         part != store.files.rend() && shown.files.size() < StorePicture::kMaxFiles; ++part) {
      shown.files.push_back(PictureOf(region, i, *part));
    }
    picture.stores.push_back(std::move(shown));
  }
  return picture;
}

}  // namespace

std::vector<TableSummary> SummarizeTables(const Connection& db) {
  std::vector<TableSummary> summaries;
  for (const auto& table : DatabaseOf(db).catalog.tables()) {
    Totals totals{.reads = table->former_reads, .writes = table->former_writes};
    for (const auto& region : table->regions) AddTo(totals, *region);
    summaries.push_back({table->schema->descriptor.name, table->enabled, totals});
  }
  return summaries;
}

TablePicture PictureOfTable(const Connection& db, std::string_view table, std::size_t first,
                            std::size_t count) {
  const std::shared_ptr<region::OpenTable> open = DatabaseOf(db).catalog.Get(table);
  const auto& regions = open->regions;
  count = std::min(count, regions.size());
  TablePicture picture{.families = open->schema->families.size(),
                       .flush_bytes = open->schema->flush_bytes,
                       .first_region = std::min(first, regions.size() - count)};
  const std::size_t each = (regions.size() - 1) / TablePicture::kMaxStretches + 1;
  for (std::size_t i = 0; i < regions.size(); ++i) {
    if (i % each == 0) picture.stretches.push_back({i, regions[i]->info().start_key});
    AddTo(picture.stretches.back().totals, *regions[i]);
  }
  for (const auto& region : std::span(regions).subspan(picture.first_region, count)) {
    picture.regions.push_back(PictureOf(*region));
  }
  return picture;
}

// Under the lock a listed segment cannot be removed. The last one's file has zeros past its end.
LogPicture PictureOfLog(const Connection& db) {
  region::Services& services = DatabaseOf(db).services;
  const io::Folder& folder = services.folder;
  const std::lock_guard lock(services.manifest_mutex);
  LogPicture picture{services.log->last_sequence()};
  const auto& logs = services.manifest.state().logs;
  for (const std::uint64_t number : logs) {
    picture.segments.push_back(
        {number, number == *logs.rbegin()
                     ? services.log->segment_bytes()
                     : folder.file_system().Open(folder.PathOf(io::LogName(number)))->Size()});
  }
  return picture;
}

std::vector<FilePicture> FilesBesides(const Connection& db, const std::vector<std::string>& names) {
  std::vector<FilePicture> files;
  for (const auto& region : DatabaseOf(db).catalog.regions()) {
    const std::shared_ptr<const region::Stores> stores = region->stores();
    for (std::size_t i = 0; i < stores->size(); ++i) {
      for (const storage::FilePart& part : (*stores)[i].files) {
        if (std::ranges::binary_search(names, io::StoreFileName(part.file->info().number)))
          continue;
        files.push_back(PictureOf(*region, i, part));
      }
    }
  }
  return files;
}

std::uint64_t LargestRegion(const Connection& db, std::string_view table) {
  const std::shared_ptr<region::OpenTable> open = DatabaseOf(db).catalog.Get(table);
  const auto bytes_of = [](const std::shared_ptr<region::Region>& region) {
    Totals totals;
    AddTo(totals, *region);
    return totals.file_bytes + totals.memstore_bytes;
  };
  return std::ranges::max(open->regions, {}, bytes_of)->info().id;
}

std::vector<region::Event> EventsOf(const Connection& db) {
  return DatabaseOf(db).services.history.events();
}

}  // namespace hblite::inspect
