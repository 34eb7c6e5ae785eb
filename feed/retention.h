// feed/retention.h: which old logs the subscriptions need, as a function of the manifest.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "manifest/state.h"

namespace hblite::feed {

// The sequence of the last change to the subscription's table that is not only in a memstore.
// `flushed` has regions that the manifest is about to list.
std::uint64_t LastFlushedChange(const manifest::State& state,
                                const manifest::SubscriptionRecord& subscription,
                                std::span<const manifest::RegionRecord> flushed = {});

// The size of the old logs that lie between its oldest position and its table's last change.
std::uint64_t NeededBytes(const manifest::State& state,
                          const manifest::SubscriptionRecord& subscription);

// The subscription, keeping nothing until its next snapshot.
manifest::SubscriptionRecord Lapsed(const manifest::SubscriptionRecord& subscription,
                                    std::string why);

// Drops the old logs that nobody needs. While the rest are over the cap, the subscription that is
// furthest behind lapses.
manifest::Edit PlanCleanup(const manifest::State& state, std::uint64_t max_bytes);

}  // namespace hblite::feed
