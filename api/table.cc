#include "hblite/table.h"

#include <utility>

#include "api/backend.h"

namespace hblite {
namespace {

template <typename Kind>
std::vector<const Mutation*> AddressesOf(std::span<const Kind> mutations) {
  std::vector<const Mutation*> addresses;
  addresses.reserve(mutations.size());
  for (const Mutation& mutation : mutations) addresses.push_back(&mutation);
  return addresses;
}

}  // namespace

Table::Table(std::shared_ptr<api::Backend> backend, std::string name)
    : backend_(std::move(backend)), name_(std::move(name)) {}

Row Table::Get(const hblite::Get& get) const { return backend_->Get(name_, get); }

bool Table::Exists(const hblite::Get& get) const { return backend_->Exists(name_, get); }

Scanner Table::Scan(const hblite::Scan& scan) const { return Scanner(backend_->Scan(name_, scan)); }

RegionScanner Table::ScanRegion(std::uint64_t region_id, const hblite::Scan& scan,
                                std::uint64_t read_point) const {
  return RegionScanner(backend_->ScanRegion(name_, region_id, scan, read_point));
}

void Table::Put(std::span<const hblite::Put> puts) const {
  backend_->MutateEach(name_, AddressesOf(puts));
}

void Table::Delete(std::span<const hblite::Delete> deletions) const {
  backend_->MutateEach(name_, AddressesOf(deletions));
}

Row Table::Mutate(const Mutation& mutation) const {
  return backend_->MutateAtomically(name_, {&mutation, 1}, {}, /*one_row=*/true).row;
}

Row Table::MutateRow(const RowMutations& group) const {
  return backend_->MutateAtomically(name_, group.mutations, {}, /*one_row=*/true).row;
}

Outcome Table::CheckAndMutate(const hblite::CheckAndMutate& request) const {
  return backend_->MutateAtomically(name_, request.mutations, {&request.condition, 1},
                                    /*one_row=*/true);
}

bool Table::MutateRows(std::span<const Mutation> mutations,
                       std::span<const Condition> conditions) const {
  return backend_->MutateAtomically(name_, mutations, conditions, /*one_row=*/false).processed;
}

std::vector<Outcome> Table::Batch(std::span<const Action> actions) const {
  return backend_->Batch(name_, actions);
}

Scanner::Scanner(std::unique_ptr<api::ScanBackend> scanner) : scanner_(std::move(scanner)) {}
Scanner::Scanner(Scanner&& other) noexcept = default;
Scanner& Scanner::operator=(Scanner&& other) noexcept = default;
Scanner::~Scanner() = default;

const Row* Scanner::Next() { return scanner_->Next(); }

RegionScanner::RegionScanner(std::unique_ptr<api::RegionScanBackend> scanner)
    : scanner_(std::move(scanner)) {}
RegionScanner::RegionScanner(RegionScanner&& other) noexcept = default;
RegionScanner& RegionScanner::operator=(RegionScanner&& other) noexcept = default;
RegionScanner::~RegionScanner() = default;

FetchSummary RegionScanner::Fetch(const FetchLimits& limits,
                                  const std::function<void(const Row&)>& sink) {
  return scanner_->Fetch(limits, sink);
}

std::uint64_t RegionScanner::read_point() const { return scanner_->ReadPoint(); }

}  // namespace hblite
