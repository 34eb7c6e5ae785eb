#include "inspect/region_trace.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "inspect/words.h"

namespace hblite::inspect {
namespace {

using storage::Skip;
using Use = ExplainedSource::Use;

storage::TimeSpan TimesOf(const storage::Store& part) {
  return part.active ? part.active->time_span() : part.files[0].file->info().time_span;
}

std::string RowsOf(const storage::FilePart& part) {
  const storage::FileInfo& info = part.file->info();
  std::string rows =
      fmt::format("it holds rows {} to {}", Quoted(info.first_row), Quoted(info.last_row));
  if (part.share.is_whole()) return rows;
  return rows + ", and this region's share is " +
         RowsText(part.share.start_row, part.share.end_row);
}

std::pair<Use, std::string> UseOf(const storage::Store& part, std::optional<Skip> skip,
                                  const storage::VisibilityRules& rules) {
  if (!skip) return {Use::kRead, "read"};
  const storage::TimeSpan times = TimesOf(part);
  switch (*skip) {
    case Skip::kNothingThere:
      return {Use::kNothingThere, "searched: it has nothing for this read"};
    case Skip::kRows:
      return {Use::kSkippedByKeyRange, "skipped by key range: " + RowsOf(part.files[0])};
    case Skip::kBloom:
      return {Use::kSkippedByBloom, "skipped by its bloom filter"};
    case Skip::kTimes:
      break;
  }
  if (times.Overlaps(rules.time_range)) {
    return {Use::kSkippedByTtl,
            fmt::format("skipped by TTL: its newest cell, at {}, has expired", times.max)};
  }
  return {
      Use::kSkippedByTimeRange,
      fmt::format("skipped by time range: it bears on timestamps {} to {}", times.min, times.max)};
}

}  // namespace

RegionTrace::RegionTrace(const RegionInfo& region, const io::Folder& folder, const Query& query,
                         ExplainOptions options)
    : folder_(folder), query_(query), options_(std::move(options)), region_{.info = region} {}

void RegionTrace::Opening(const storage::Store& store, const storage::RowBounds& bounds,
                          const storage::VisibilityRules& rules, std::uint64_t read_point) {
  bounds_ = bounds;
  bounds_.start = start_row_ = bounds.start;
  bounds_.stop = stop_row_ = bounds.stop;
  region_.now = rules.now;
  OpenedFamily& family = families_.emplace_back(OpenedFamily{*rules.family, rules});
  family.rules.family = &family.descriptor;
  family.rules.filter = nullptr;

  if (store.active) AddPart(store.active.get(), {store.active, {}, {}}, "memstore", read_point);
  for (auto frozen = store.frozen.rbegin(); frozen != store.frozen.rend(); ++frozen) {
    AddPart(frozen->get(), {*frozen, {}, {}}, "frozen memstore", read_point);
  }
  for (auto part = store.files.rbegin(); part != store.files.rend(); ++part) {
    AddPart(&*part, {nullptr, {}, {*part}}, fmt::format("file {}", part->file->info().number),
            read_point);
  }
}

void RegionTrace::AddPart(const void* address, storage::Store part, std::string name,
                          std::uint64_t read_point) {
  const OpenedFamily& family = families_.back();
  const storage::StoreFile* file = part.files.empty() ? nullptr : part.files[0].file.get();
  std::size_t source = region_.sources.size();
  if (file != nullptr) source = by_file_.try_emplace(file, source).first->second;
  if (source == region_.sources.size()) {
    region_.sources.push_back(
        {family.descriptor.name, std::move(name), file != nullptr ? file->info().number : 0});
    rules_.push_back(&family.rules);
  }
  parts_.push_back({&family.descriptor, std::move(part), read_point});
  uses_.push_back({address, source});
}

void RegionTrace::Skipped(const void* source, Skip why) {
  std::optional<Skip>& skip = std::ranges::find(uses_, source, &PartUse::address)->skip;
  if (!skip) skip = why;
}

void RegionTrace::Loaded(const storage::StoreFile& file, const ExplainedSource::Block& block) {
  ExplainedSource& source = region_.sources[by_file_.at(&file)];
  ++(block.cached ? source.blocks_cached : source.blocks_from_disk);
  if (source.blocks.size() < options_.max_blocks) source.blocks.push_back(block);
}

void RegionTrace::ListCells() {
  if (std::exchange(listed_, true)) return;
  std::size_t key_bytes = 0;
  Survey(folder_, parts_, bounds_, [&](const Cell& cell, std::size_t part) {
    key_bytes += cell.row.size() + cell.qualifier.size();
    if (region_.cells.size() == options_.max_cells || key_bytes > options_.max_key_bytes) {
      first_unlisted_row_ = cell.row;
      return false;
    }
    region_.cells.push_back({std::string(cell.row), std::string(cell.family),
                             std::string(cell.qualifier), cell.timestamp, cell.type, cell.sequence,
                             cell.ttl_ms,
                             std::string(cell.value.substr(0, options_.max_value_bytes)),
                             cell.value.size(), uses_[part].source});
    return true;
  });
  sightings_.resize(region_.cells.size());
}

// One write may store the same key twice, so this takes the first copy that `is_open`.
std::optional<std::size_t> RegionTrace::Find(const Cell& cell, const auto& is_open) {
  ListCells();
  const std::vector<ExplainedCell>& cells = region_.cells;
  const auto before = [&](const Cell& a, const Cell& b) {
    return ComesBefore(a, b, bounds_.reversed);
  };
  if (cells.empty() || before(KeyOf(cells.back()), cell)) return std::nullopt;
  for (std::size_t i = std::ranges::lower_bound(cells, cell, before, KeyOf) - cells.begin();
       i < cells.size() && !before(cell, KeyOf(cells[i])); ++i) {
    if (is_open(sightings_[i])) return i;
  }
  return std::nullopt;
}

void RegionTrace::Judged(const Cell& cell, storage::Reason reason) {
  const auto index = Find(cell, [](const Sighting& seen) { return !seen.verdict; });
  if (index) sightings_[*index].verdict = reason;
}

void RegionTrace::Returned(const Cell& cell) {
  const auto index = Find(cell, [](const Sighting& seen) { return !seen.returned; });
  if (!index) return;
  sightings_[*index].returned = true;
  region_.cells[*index].value = cell.value.substr(0, options_.max_value_bytes);
  region_.cells[*index].value_bytes = cell.value.size();
}

void RegionTrace::OfferedRow(std::string_view row, bool refused) {
  last_offered_row_ = row;
  if (refused) NoteRow(RowFate::kRefused);
}

void RegionTrace::NoteRow(RowFate fate) {
  ListCells();
  const auto before = [&](std::string_view a, std::string_view b) {
    return bounds_.reversed ? a > b : a < b;
  };
  const std::vector<ExplainedCell>& cells = region_.cells;
  const std::string& row = *last_offered_row_;
  for (std::size_t i =
           std::ranges::lower_bound(cells, row, before, &ExplainedCell::row) - cells.begin();
       i < cells.size() && cells[i].row == row; ++i) {
    sightings_[i].row = fate;
  }
}

// Without a row, drops all.
void RegionTrace::DropRowsAfter(std::optional<std::string_view> row) {
  const auto is_after = [&](std::string_view other) {
    return !row || (bounds_.reversed ? other < *row : other > *row);
  };
  while (!region_.cells.empty() && is_after(region_.cells.back().row)) region_.cells.pop_back();
  if (first_unlisted_row_ && is_after(*first_unlisted_row_)) first_unlisted_row_.reset();
}

void RegionTrace::DescribeSources() {
  for (std::size_t i = 0; i < parts_.size(); ++i) {
    ExplainedSource& source = region_.sources[uses_[i].source];
    auto [use, why] = UseOf(parts_[i].store, uses_[i].skip, *rules_[uses_[i].source]);
    // Of a file's shares, the one that came nearest to being read speaks for it.
    const bool was_out_of_range = source.use == Use::kSkippedByKeyRange;
    if (was_out_of_range && use == source.use) {
      const storage::FileShare& share = parts_[i].store.files[0].share;
      why = source.why + " and " + RowsText(share.start_row, share.end_row);
    } else if (!source.why.empty() && !was_out_of_range &&
               (use == Use::kSkippedByKeyRange || source.use <= use)) {
      continue;
    }
    source.use = use;
    source.why = std::move(why);
  }
}

ExplainedRegion RegionTrace::Finish(std::optional<std::string_view> last_row) {
  ListCells();
  if (last_row) DropRowsAfter(last_row);
  if (region_.ended_by_filter && !bounds_.is_one_row()) DropRowsAfter(last_offered_row_);
  DescribeSources();
  GiveReasons(query_, rules_, sightings_, region_);
  return std::move(region_);
}

}  // namespace hblite::inspect
