#include "hblite/table.h"

#include <utility>

#include "region/batch.h"
#include "region/table_scanner.h"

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

Table::Table(std::shared_ptr<region::Database> database, std::string name)
    : database_(std::move(database)), name_(std::move(name)) {}

Row Table::Get(const hblite::Get& get) const { return region::GetRow(*database_, name_, get); }

Scanner Table::Scan(const hblite::Scan& scan) const {
  return Scanner(std::make_unique<region::TableScanner>(database_, name_, scan));
}

RegionScanner Table::ScanRegion(std::uint64_t region_id, const hblite::Scan& scan,
                                std::uint64_t read_point) const {
  return RegionScanner(
      std::make_unique<region::TableScanner>(database_, name_, scan, region_id, read_point));
}

void Table::Put(std::span<const hblite::Put> puts) const {
  region::MutateEach(*database_, name_, AddressesOf(puts));
}

void Table::Delete(std::span<const hblite::Delete> deletions) const {
  region::MutateEach(*database_, name_, AddressesOf(deletions));
}

Row Table::Mutate(const Mutation& mutation) const {
  return region::MutateAtomically(*database_, name_, {&mutation, 1}, {}, /*one_row=*/true).row;
}

Row Table::MutateRow(const RowMutations& group) const {
  return region::MutateAtomically(*database_, name_, group.mutations, {}, /*one_row=*/true).row;
}

Outcome Table::CheckAndMutate(const hblite::CheckAndMutate& request) const {
  return region::MutateAtomically(*database_, name_, request.mutations, {&request.condition, 1},
                                  /*one_row=*/true);
}

bool Table::MutateRows(std::span<const Mutation> mutations,
                       std::span<const Condition> conditions) const {
  return region::MutateAtomically(*database_, name_, mutations, conditions, /*one_row=*/false)
      .processed;
}

std::vector<Outcome> Table::Batch(std::span<const Action> actions) const {
  return region::RunBatch(*database_, name_, actions);
}

Scanner::Scanner(std::unique_ptr<region::TableScanner> scanner) : scanner_(std::move(scanner)) {}
Scanner::Scanner(Scanner&& other) noexcept = default;
Scanner& Scanner::operator=(Scanner&& other) noexcept = default;
Scanner::~Scanner() = default;

const Row* Scanner::Next() { return scanner_->Next(); }

RegionScanner::RegionScanner(std::unique_ptr<region::TableScanner> scanner)
    : scanner_(std::move(scanner)) {}
RegionScanner::RegionScanner(RegionScanner&& other) noexcept = default;
RegionScanner& RegionScanner::operator=(RegionScanner&& other) noexcept = default;
RegionScanner::~RegionScanner() = default;

FetchSummary RegionScanner::Fetch(const FetchLimits& limits,
                                  const std::function<void(const Row&)>& sink) {
  return scanner_->Fetch(limits, sink);
}

std::uint64_t RegionScanner::read_point() const { return scanner_->read_point(); }

}  // namespace hblite
