#include "region/compaction_plan.h"

#include <algorithm>
#include <vector>

#include "storage/expiry.h"

namespace hblite::region {
namespace {

using Files = std::span<const storage::FilePart>;

// Stores that were loaded together must not all fall due together, so each has its own period.
std::int64_t MajorDueAt(Files files, const FamilySchema& family, const FamilyDescriptor& rules) {
  if (files.empty() || family.major_period_ms <= 0) return kLatestTimestamp;
  const auto created_at = [](const storage::FilePart& part) {
    return part.file->info().created_at;
  };
  const storage::FileInfo& oldest = std::ranges::min_element(files, {}, created_at)->file->info();
  const double spread = static_cast<double>(Hash({}, oldest.number) % 2001) / 1000 - 1;
  const double due =
      static_cast<double>(oldest.created_at) +
      static_cast<double>(family.major_period_ms) * (1 + spread * family.major_jitter);
  if (due >= static_cast<double>(kLatestTimestamp)) return kLatestTimestamp;
  return std::max(static_cast<std::int64_t>(due), storage::ShrinkableAt(files, rules));
}

storage::FileRange Explore(Files files, const storage::CompactionPolicy& policy) {
  std::vector<std::uint64_t> file_bytes;
  for (const storage::FilePart& part : files) file_bytes.push_back(part.share.bytes);
  return storage::SelectExploring(file_bytes, policy);
}

bool IsPartlyDead(const storage::FilePart& part, const manifest::Manifest& manifest) {
  const storage::FileInfo& file = part.file->info();
  return !part.share.is_whole() && manifest.ListedBytes(file.number) < file.identity.bytes / 8 * 7;
}

CompactionPlan PlanMerge(const manifest::Manifest& manifest, Files files, std::size_t store,
                         storage::FileRange range) {
  CompactionPlan plan{store, range};
  for (const auto& [file, share] : files.subspan(range.first, range.count)) {
    const std::uint64_t whole = file->info().identity.bytes;
    plan.bytes += share.bytes;
    plan.bytes_to_free +=
        share.is_whole() ? whole : std::min(whole, manifest.ListedBytes(file->info().number));
  }
  return plan;
}

}  // namespace

CompactionPlan PlanCompaction(Services& services, const Region& region, std::size_t store,
                              Claim claimed, std::uint64_t max_bytes, std::uint64_t room) {
  const std::shared_ptr<const Stores> stores = region.stores();
  const FamilySchema& family = region.schema().families[store];
  const FamilyDescriptor& rules = region.schema().descriptor.families[store];
  const std::size_t skipped = claimed.store == store ? claimed.files : 0;
  const Files files = Files((*stores)[store].files).subspan(skipped);
  if (files.empty()) return {};
  const std::int64_t now = services.clock.Now();
  const auto merge = [&](storage::FileRange range) {
    const CompactionPlan plan = PlanMerge(services.manifest, (*stores)[store].files, store,
                                          {skipped + range.first, range.count});
    return plan.bytes <= max_bytes && plan.bytes_to_free <= room ? plan : CompactionPlan();
  };

  std::int64_t due_at = kLatestTimestamp;
  storage::FileRange expired;
  for (std::size_t i = 0; i < files.size() && family.drops_expired_files; ++i) {
    const std::int64_t at = storage::WhollyExpiredAt(files[i].file->info(), rules);
    due_at = std::min(due_at, at);
    if (at > now && expired.count > 0) break;
    if (at <= now && expired.count++ == 0) expired.first = skipped + i;
  }
  if (expired.count > 0) return {.store = store, .files = expired, .only_drops = true};

  // A disk budget has no room for the half-dead files of many splits.
  if (services.settings.disk_bytes > 0 && HasShares(files)) {
    if (const CompactionPlan plan = merge({0, files.size()})) return plan;
  }
  storage::CompactionPolicy policy = family.compaction;
  policy.max_bytes = std::min({policy.max_bytes, max_bytes, room});
  if (region.under_load) {
    policy.min_bytes = std::min<std::uint64_t>(policy.min_bytes, family.min_bytes_under_load);
  }
  if (const CompactionPlan plan = merge(Explore(files, policy))) return plan;
  for (std::size_t i = 0; i < files.size(); ++i) {
    if (!IsPartlyDead(files[i], services.manifest)) continue;
    if (const CompactionPlan plan = merge({i, 1})) return plan;
  }
  const std::int64_t major_at = skipped > 0 ? kLatestTimestamp : MajorDueAt(files, family, rules);
  if (major_at > now) return {.due_at = std::min(due_at, major_at)};
  CompactionPlan plan = merge({0, files.size()});
  plan.due_at = due_at;
  return plan;
}

CompactionPlan PlanMajorCompaction(const Services& services, const Region& region,
                                   std::size_t store) {
  const std::shared_ptr<const Stores> stores = region.stores();
  const Files files = (*stores)[store].files;
  return PlanMerge(services.manifest, files, store, {0, files.size()});
}

}  // namespace hblite::region
