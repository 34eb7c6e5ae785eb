#include "feed/stream.h"

#include <algorithm>
#include <tuple>

namespace hblite::feed {
namespace {

// What decides whether a plain Get finds a cell.
auto RulesOf(const FamilyDescriptor& family) {
  return std::tuple(family.ttl_seconds, family.min_versions > 0, family.new_version_behavior,
                    family.new_version_behavior ? family.max_versions : 0);
}

bool BearsOnOldRows(const manifest::TableEvent& event) {
  if (!event.before) return false;
  if (event.kind != manifest::TableEvent::Kind::kAlter || !event.after) return true;
  const std::vector<std::uint64_t>& ids = event.after->family_ids;
  for (std::size_t i = 0; i < event.before->family_ids.size(); ++i) {
    const auto kept = std::ranges::find(ids, event.before->family_ids[i]);
    if (kept == ids.end() || RulesOf(event.before->descriptor.families[i]) !=
                                 RulesOf(event.after->descriptor.families[kept - ids.begin()])) {
      return true;
    }
  }
  return false;
}

}  // namespace

Stream::Stream(region::RegionServer& server, Subscriptions& subscriptions, std::string_view name,
               const std::optional<FeedPosition>& from, FeedView view)
    : server_(server),
      subscriptions_(subscriptions),
      name_(name),
      from_(from.value_or(FeedPosition())),
      view_(from ? view : FeedView::kChangedRows),
      moment_(from ? subscriptions.Read(name, *from) : subscriptions.Snapshot(name)),
      header_{moment_.position},
      window_(server.services.options.memory_budget_bytes / 8) {
  if (moment_.schema) header_.table = moment_.schema->descriptor;
  header_.is_whole_table = !from || (view == FeedView::kChangedRows &&
                                     std::ranges::any_of(moment_.events, BearsOnOldRows));
  query_.cache_blocks = !header_.is_whole_table;
}

// Going on after a failure could skip a change unnoticed.
const Change* Stream::Next() {
  if (failure_) std::rethrow_exception(failure_);
  try {
    server_.catalog.ThrowIfClosed();
    if (Advance()) return &change_;
  } catch (...) {
    failure_ = std::current_exception();
    throw;
  }
  moment_.regions.clear();
  return nullptr;
}

bool Stream::Advance() {
  if (change_.kind >= Change::Kind::kCreate) change_ = {};
  if (view_ == FeedView::kEveryChange) {
    if (!log_) log_.emplace(server_.services.folder, moment_, from_, missing());
    if (log_->Next(change_)) return true;
  } else if (events_given_ < moment_.events.size()) {
    change_ = ChangeOf(moment_.events[events_given_++]);
    return true;
  }
  change_.kind = view_ == FeedView::kEveryChange ? Change::Kind::kExpiry : Change::Kind::kRow;
  change_.sequence = moment_.position.sequence;
  change_.cells.list().Clear();
  return header_.is_whole_table ? NextOfWholeTable() : NextByKey();
}

bool Stream::NextOfWholeTable() {
  while (change_.cells.empty()) {
    if (scanner_ && !scanner_->done()) {
      scanner_->Next(change_.cells);
      continue;
    }
    scanner_.reset();
    if (moment_.regions.empty()) return false;
    scanner_.emplace(*moment_.schema, std::move(moment_.regions.front().snapshot), query_,
                     region::ScanMode(), moment_.position.time);
    moment_.regions.pop_front();
  }
  change_.row = change_.cells.key();
  return true;
}

bool Stream::NextByKey() {
  while (true) {
    while (keys_.empty()) {
      if (moment_.regions.empty() || !window_.StartPass()) return false;
      OfferKeys();
      keys_ = window_.Sorted();
    }
    change_.row = keys_.front();
    keys_ = keys_.subspan(1);
    if (view_ == FeedView::kEveryChange) return true;
    auto& regions = moment_.regions;
    while (regions.size() > 1 && regions.front().end_key <= change_.row) regions.pop_front();
    region::RegionScanner scanner(*moment_.schema, region::Snapshot(regions.front().snapshot),
                                  query_, {.bounds = storage::RowBounds::Only(change_.row)},
                                  moment_.position.time);
    if (!scanner.done()) scanner.Next(change_.cells);
    if (view_ == FeedView::kChangedRows || !change_.cells.empty()) return true;
  }
}

void Stream::OfferKeys() {
  const bool only_puts = view_ == FeedView::kWrittenRows;
  if (view_ != FeedView::kEveryChange) {
    for (TableLog log(server_.services.folder, moment_, from_, missing()); log.NextSlice();) {
      if (only_puts && (log.is_note() || std::ranges::all_of(log.cells(), &Cell::is_marker)))
        continue;
      window_.Offer(log.cells().front().row);
    }
  }
  if (only_puts) return;
  // If the clock was set back, cells have come to life again.
  const auto [after, through] = std::minmax(from_.time, moment_.position.time);
  for (const Moment::Region& region : moment_.regions) {
    subscriptions_.sweep().ForEachRow(*moment_.schema, region.snapshot, {after, through},
                                      [&](std::string_view row) { window_.Offer(row); });
  }
}

LogTail::Missing Stream::missing() const {
  return [this](std::uint64_t log) { subscriptions_.CheckNotNeeded(name_, from_, log); };
}

}  // namespace hblite::feed
