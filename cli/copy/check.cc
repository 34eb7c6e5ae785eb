#include "cli/copy/check.h"

#include <fmt/core.h>

#include <algorithm>

#include "hblite/bytes.h"
#include "hblite/clock.h"

namespace hblite::cli {
namespace {

constexpr std::size_t kMaxExamples = 5;

// By how much the clocks of the two sides may differ from ours.
constexpr std::int64_t kSkewMs = 30'000;

class CellStream {
 public:
  CellStream(const Table& table, const Scan& scan) : scanner_(table.Scan(scan)) {}

  // Null at the end.
  const Cell* Next() {
    if (rest_.empty()) {
      const Row* row = scanner_.Next();
      if (row == nullptr) return nullptr;
      rest_ = row->cells();
    }
    return std::exchange(rest_, rest_.subspan(1)).data();
  }

 private:
  Scanner scanner_;
  std::span<const Cell> rest_;
};

std::string Describe(const Cell& cell, std::string_view fault) {
  const auto text = [](std::string_view bytes) {
    return Bytes::ToStringBinary(bytes.substr(0, 80));
  };
  return fmt::format("{} {}:{} at {} {}", text(cell.row), text(cell.family), text(cell.qualifier),
                     cell.timestamp, fault);
}

}  // namespace

Comparison Compare(const Table& source, const Table& copy, const TableDescriptor& schema,
                   const Scan& scan, bool exact,
                   const std::function<void(std::uint64_t)>& on_cell) {
  const std::shared_ptr<Clock> clock = NewSystemClock();
  const std::int64_t start = clock->WallMillis();
  const auto expires_meanwhile = [&](const Cell& cell) {
    const auto ends_now = [&](std::int64_t life_ms) {
      return life_ms >= start - kSkewMs - cell.timestamp &&
             life_ms <= clock->WallMillis() + kSkewMs - cell.timestamp;
    };
    const auto family = std::ranges::find(schema.families, cell.family, &FamilyDescriptor::name);
    return ends_now(cell.ttl_ms) ||
           (family != schema.families.end() && ends_now(std::int64_t{family->ttl_seconds} * 1000));
  };

  Comparison result;
  const auto note = [&](const Cell& cell, std::string_view fault) {
    if (++result.differences <= kMaxExamples) result.examples.push_back(Describe(cell, fault));
  };
  CellStream originals(source, scan);
  CellStream copies(copy, scan);
  std::string row;
  const Cell* original = originals.Next();
  const Cell* copied = copies.Next();
  while (original != nullptr || (exact && copied != nullptr)) {
    const int order = original == nullptr ? 1
                      : copied == nullptr ? -1
                                          : CompareKeys(*original, *copied);
    if (order > 0) {
      if (exact && !expires_meanwhile(*copied)) note(*copied, "is only in the copy");
    } else if (order < 0) {
      if (!expires_meanwhile(*original)) note(*original, "is not in the copy");
    } else if (original->value != copied->value) {
      note(*original, "has another value in the copy");
    } else if (original->ttl_ms != copied->ttl_ms) {
      note(*original, "has another TTL in the copy");
    }
    if (order >= 0) copied = copies.Next();
    if (order > 0) continue;
    on_cell(++result.cells);
    if (original->row != row) {
      row = original->row;
      ++result.rows;
    }
    original = originals.Next();
  }
  return result;
}

}  // namespace hblite::cli
