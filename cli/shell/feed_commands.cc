// The commands on the change feed, which HBase's shell lacks.
#include <fmt/core.h>

#include <array>

#include "cli/shell/command.h"
#include "hblite/feed.h"

namespace hblite::shell {
namespace {

void ListSubscriptions(Session& session, Arguments& arguments) {
  const std::string pattern = TakePattern(arguments);
  arguments.Finish();
  std::vector<SubscriptionInfo> subscriptions = Feed(session.db).subscriptions();
  std::erase_if(subscriptions,
                [&](const SubscriptionInfo& each) { return !MatchesWhole(pattern, each.name); });
  session.out.Header("SUBSCRIPTION", "TABLE + LOG KEPT + POSITION");
  for (const SubscriptionInfo& each : subscriptions) {
    const std::string position = each.oldest ? each.oldest->ToString() : "none: " + each.why_none;
    session.out.Row(each.name, fmt::format("table={}, log_bytes={}, position={}", each.table,
                                           each.log_bytes, position));
  }
  session.out.Footer(subscriptions.size());
}

void Unsubscribe(Session& session, Arguments& arguments) {
  Feed(session.db).Unsubscribe(OnlyArgument(arguments, "the subscription"));
}

constexpr auto kCommands = std::to_array<Command>({
    {"list_subscriptions", ListSubscriptions,
     R"(List the subscriptions to the change feed, and the log that each keeps.
  list_subscriptions
  list_subscriptions 'lake.*')",
     Subject::kOther},
    {"unsubscribe", Unsubscribe, R"(End a subscription, and free the log that it keeps.
  unsubscribe 'lake'
Its subscriber has to start again from a snapshot.)",
     Subject::kOther},
});

}  // namespace

std::span<const Command> FeedCommands() { return kCommands; }

}  // namespace hblite::shell
