#include "feed/retention.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <map>
#include <utility>
#include <vector>

namespace hblite::feed {
namespace {

using manifest::OldLog;
using manifest::SubscriptionRecord;

// A store that is opened for a moment at a time leaves a tiny one each time.
constexpr std::size_t kMaxOldLogs = 10'000;

std::vector<OldLog> NeededLogs(const manifest::State& state,
                               const SubscriptionRecord& subscription) {
  if (!subscription.oldest || state.old_logs.empty()) return {};
  const std::uint64_t last_change = LastFlushedChange(state, subscription);
  std::vector<OldLog> needed;
  std::uint64_t covered = subscription.oldest->sequence;
  for (const auto& [number, log] : state.old_logs) {
    if (covered >= last_change) break;
    if (log.last_sequence <= covered) continue;
    needed.push_back(log);
    covered = log.last_sequence;
  }
  return needed;
}

}  // namespace

std::uint64_t LastFlushedChange(const manifest::State& state,
                                const SubscriptionRecord& subscription,
                                std::span<const manifest::RegionRecord> flushed) {
  std::uint64_t last = subscription.last_expiry_note;
  if (!subscription.events.empty()) last = std::max(last, subscription.events.back().sequence);
  const auto table = std::ranges::find_if(state.tables, [&](const auto& entry) {
    return entry.second.descriptor.name == subscription.table;
  });
  if (table == state.tables.end()) return last;
  const auto include = [&](const manifest::RegionRecord& region) {
    if (region.table_id != table->first) return;
    for (const auto& store : region.stores) last = std::max(last, store.flushed_sequence);
  };
  for (const auto& [id, region] : state.regions) include(region);
  std::ranges::for_each(flushed, include);
  return last;
}

std::uint64_t NeededBytes(const manifest::State& state, const SubscriptionRecord& subscription) {
  std::uint64_t bytes = 0;
  for (const OldLog& log : NeededLogs(state, subscription)) bytes += log.bytes;
  return bytes;
}

SubscriptionRecord Lapsed(const SubscriptionRecord& subscription, std::string why) {
  return {.name = subscription.name, .table = subscription.table, .why_none = std::move(why)};
}

manifest::Edit PlanCleanup(const manifest::State& state, std::uint64_t max_bytes) {
  std::multimap<std::uint64_t, const SubscriptionRecord*, std::greater<>> nearest_first;
  for (const auto& [name, subscription] : state.subscriptions) {
    if (subscription.oldest) nearest_first.emplace(subscription.oldest->sequence, &subscription);
  }
  manifest::Edit edit;
  std::map<std::uint64_t, OldLog> unneeded = state.old_logs;
  std::uint64_t kept_bytes = 0;
  for (const auto& [sequence, subscription] : nearest_first) {
    std::vector<OldLog> more = NeededLogs(state, *subscription);
    std::erase_if(more, [&](const OldLog& log) { return !unneeded.contains(log.number); });
    std::uint64_t bytes = kept_bytes;
    for (const OldLog& log : more) bytes += log.bytes;
    if (bytes > max_bytes || state.old_logs.size() - unneeded.size() + more.size() > kMaxOldLogs) {
      edit.subscriptions.push_back(
          Lapsed(*subscription, fmt::format("its unacknowledged log passed the cap of {} bytes "
                                            "(hblite.feed.max.log.size), or of {} files",
                                            max_bytes, kMaxOldLogs)));
      continue;
    }
    kept_bytes = bytes;
    for (const OldLog& log : more) unneeded.erase(log.number);
  }
  for (const auto& [number, log] : unneeded) edit.dropped_old_logs.push_back(number);
  return edit;
}

}  // namespace hblite::feed
