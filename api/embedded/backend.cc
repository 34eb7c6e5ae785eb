// Connection::Open, and the backend that is the engine. An app that only calls Connect links none
// of it.
#include <filesystem>
#include <utility>

#include "api/embedded/admin.h"
#include "api/embedded/batch.h"
#include "api/embedded/feed.h"
#include "api/embedded/table_scanner.h"
#include "config/keys.h"
#include "hblite/configuration.h"

namespace hblite {
namespace {

class TableScan final : public api::ScanBackend {
 public:
  TableScan(std::shared_ptr<master::Database> database, std::string_view table, const Scan& scan)
      : scanner_(std::move(database), table, scan) {}

  const Row* Next() override { return scanner_.Next(); }

 private:
  api::TableScanner scanner_;
};

class RegionScan final : public api::RegionScanBackend {
 public:
  RegionScan(std::shared_ptr<master::Database> database, std::string_view table, const Scan& scan,
             std::uint64_t region_id, std::uint64_t read_point)
      : scanner_(std::move(database), table, scan, region_id, read_point) {}

  FetchSummary Fetch(const FetchLimits& limits,
                     const std::function<void(const Row&)>& sink) override {
    return scanner_.Fetch(limits, sink);
  }
  std::uint64_t ReadPoint() override { return scanner_.read_point(); }

 private:
  api::TableScanner scanner_;
};

class Embedded final : public api::Backend {
 public:
  Embedded(const std::string& folder, Options options)
      : database_(std::make_shared<master::Database>(folder, std::move(options))),
        admin_(api::NewEmbeddedAdmin(*database_)) {
    const Options& given = database_->services.options;
    for (const std::string& sentence : config::Unsupported(given.configuration)) {
      given.warn(sentence);
    }
  }

  void Close() override { database_->Close(); }
  void Warn(std::string_view message) override { database_->services.options.warn(message); }
  api::AdminBackend& admin() override { return *admin_; }
  std::shared_ptr<api::FeedBackend> NewFeed() override { return api::NewEmbeddedFeed(database_); }
  std::shared_ptr<master::Database> engine() override { return database_; }

  Row Get(const std::string& table, const hblite::Get& get) override {
    return api::GetRow(*database_, table, get);
  }

  bool Exists(const std::string& table, const hblite::Get& get) override {
    return !Get(table, get).empty();
  }

  std::unique_ptr<api::ScanBackend> Scan(const std::string& table,
                                         const hblite::Scan& scan) override {
    return std::make_unique<TableScan>(database_, table, scan);
  }

  std::unique_ptr<api::RegionScanBackend> ScanRegion(const std::string& table,
                                                     std::uint64_t region_id,
                                                     const hblite::Scan& scan,
                                                     std::uint64_t read_point) override {
    return std::make_unique<RegionScan>(database_, table, scan, region_id, read_point);
  }

  Outcome MutateAtomically(const std::string& table, std::span<const Mutation> mutations,
                           std::span<const Condition> conditions, bool one_row) override {
    return api::MutateAtomically(*database_, table, mutations, conditions, one_row);
  }

  void MutateEach(const std::string& table, std::span<const Mutation* const> mutations) override {
    api::MutateEach(*database_, table, mutations);
  }

  std::vector<Outcome> Batch(const std::string& table, std::span<const Action> actions) override {
    return api::RunBatch(*database_, table, actions);
  }

 private:
  const std::shared_ptr<master::Database> database_;
  const std::unique_ptr<api::AdminBackend> admin_;
};

}  // namespace

Connection Connection::Open(const std::string& folder, Options options) {
  // The app may change its working directory while the store is open.
  std::error_code error;
  const std::string path =
      options.file_system ? folder : std::filesystem::absolute(folder, error).string();
  if (error)
    throw Error(ErrorCode::kIllegalArgument, "Cannot open '" + folder + "': " + error.message());
  options.configuration = Configuration::Load({.overrides = options.configuration}).Values();
  return Connection(std::make_shared<Embedded>(path, std::move(options)));
}

Connection Connection::OpenInMemory(Options options, std::uint64_t capacity_bytes) {
  options.file_system = NewMemoryFileSystem(capacity_bytes);
  return Open("memory", std::move(options));
}

}  // namespace hblite
