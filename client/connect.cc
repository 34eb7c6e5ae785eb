#include "client/cluster.h"
#include "hblite/client.h"
#include "hblite/configuration.h"

namespace hblite {
namespace client {
namespace {

// So that a mistyped address fails within a second or so.
constexpr int kRetriesToConnect = 3;

class Remote final : public api::Backend {
 public:
  explicit Remote(Settings settings)
      : cluster_(std::make_shared<Cluster>(std::move(settings))), admin_(NewAdmin(*cluster_)) {
    Retry retry(cluster_->context);
    retry.LimitRetries(kRetriesToConnect);
    retry.Run([&] { cluster_->locator.Locate("hbase:meta", {}, retry); });
    try {
      cluster_->locator.StateOf("hbase:namespace", retry);  // Shows whether we may log in.
    } catch (const Failure& failure) {
      // The cluster is there, and each call will wait for it as long as it may.
      Warn(failure.what());
    }
  }

  void Close() override {
    cluster_->context.closed = true;
    cluster_->channels.CloseIdle();
  }

  void Warn(std::string_view message) override { cluster_->context.settings.warn(message); }
  api::AdminBackend& admin() override { return *admin_; }
  std::shared_ptr<master::Database> engine() override { return nullptr; }
  std::shared_ptr<api::FeedBackend> NewFeed() override { return client::NewFeed(cluster_); }

  Row Get(const std::string& table, const hblite::Get& get) override {
    return GetRow(*cluster_, table, get);
  }

  bool Exists(const std::string& table, const hblite::Get& get) override {
    bool exists = false;
    GetRow(*cluster_, table, get, &exists);
    return exists;
  }

  std::unique_ptr<api::ScanBackend> Scan(const std::string& table,
                                         const hblite::Scan& scan) override {
    return OpenScanner(cluster_, table, scan);
  }

  std::unique_ptr<api::RegionScanBackend> ScanRegion(const std::string& /*table*/,
                                                     std::uint64_t /*region_id*/,
                                                     const hblite::Scan& /*scan*/,
                                                     std::uint64_t /*read_point*/) override {
    api::RefuseOnCluster("Table::ScanRegion");
  }

  Outcome MutateAtomically(const std::string& table, std::span<const Mutation> mutations,
                           std::span<const Condition> conditions, bool one_row) override {
    return client::MutateAtomically(*cluster_, table, mutations, conditions, one_row);
  }

  void MutateEach(const std::string& table, std::span<const Mutation* const> mutations) override {
    client::MutateEach(*cluster_, table, mutations);
  }

  std::vector<Outcome> Batch(const std::string& table, std::span<const Action> actions) override {
    return RunBatch(*cluster_, table, actions);
  }

 private:
  const std::shared_ptr<Cluster> cluster_;
  const std::unique_ptr<api::AdminBackend> admin_;
};

}  // namespace
}  // namespace client

Connection Connect(std::string_view url, const Options& options,
                   std::function<bool()> interrupted) {
  Options read = options;
  read.configuration = Configuration::Load({.overrides = options.configuration}).Values();
  client::Settings settings(url, read);
  settings.interrupted = std::move(interrupted);
  return api::Access::Wrap(std::make_shared<client::Remote>(std::move(settings)));
}

}  // namespace hblite
