// client/cluster.h: the parts of a connection, and the calls that are built on them.
#pragma once

#include <atomic>
#include <memory>
#include <random>
#include <span>

#include "api/backend.h"
#include "client/locator.h"

namespace hblite::client {

// Thread-safe.
struct Cluster {
  explicit Cluster(Settings settings) : context{std::move(settings)} {}

  // Runs `attempt` on the region of `row` until it succeeds, looking that up again as needed.
  auto OnRegion(const std::string& table, std::string_view row, const auto& attempt) {
    Retry retry(context);
    return retry.Run([&] {
      const LocationPointer location = locator.Locate(table, row, retry);
      try {
        return attempt(*location, retry.CallDeadline());
      } catch (const Failure& failure) {
        locator.Doubt(location, failure);
        throw;
      }
    });
  }

  // A server that is sent a group and a nonce again does not apply their request again.
  std::uint64_t NewNonce() { return ++last_nonce; }

  Context context;
  Channels channels{context};
  Locator locator{context, channels};
  const std::uint64_t nonce_group =
      (std::uint64_t{std::random_device()()} << 32 | std::random_device()()) | 1;
  std::atomic<std::uint64_t> last_nonce = 0;
};

// These are the calls of api::Backend.

// With `exists` it asks only that, and returns no cells.
Row GetRow(Cluster& cluster, const std::string& table, const Get& get, bool* exists = nullptr);
Outcome MutateAtomically(Cluster& cluster, const std::string& table,
                         std::span<const Mutation> mutations, std::span<const Condition> conditions,
                         bool one_row);
void MutateEach(Cluster& cluster, const std::string& table,
                std::span<const Mutation* const> mutations);
std::vector<Outcome> RunBatch(Cluster& cluster, const std::string& table,
                              std::span<const Action> actions);

std::unique_ptr<api::ScanBackend> OpenScanner(std::shared_ptr<Cluster> cluster,
                                              const std::string& table, const Scan& scan);

std::shared_ptr<api::FeedBackend> NewFeed(std::shared_ptr<Cluster> cluster);

// Tries until the active master answers.
void CallMaster(Cluster& cluster, const char* method, const Message& request, Message& response);

// `cluster` must outlive it.
std::unique_ptr<api::AdminBackend> NewAdmin(Cluster& cluster);

}  // namespace hblite::client
