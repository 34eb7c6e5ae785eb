#include "inspect/reasons.h"

#include <fmt/core.h>

#include <string>
#include <utility>
#include <vector>

#include "inspect/words.h"

namespace hblite::inspect {
namespace {

using storage::Visibility;
using storage::VisibilityRules;
using Path = ExplainedCell::Path;
using Reason = ExplainedCell::Reason;
using Use = ExplainedSource::Use;

Reason ReasonFor(storage::Reason verdict) {
  switch (verdict) {
    case storage::Reason::kKept:
      break;
    case storage::Reason::kExpired:
      return Reason::kExpired;
    case storage::Reason::kIsMarker:
      return Reason::kMarker;
    case storage::Reason::kDeleted:
      return Reason::kMasked;
    case storage::Reason::kOutsideTimeRange:
      return Reason::kOutsideTimeRange;
    case storage::Reason::kNotSelected:
      return Reason::kNotSelected;
    case storage::Reason::kOverwritten:
      return Reason::kOverwritten;
    case storage::Reason::kBeyondVersions:
      return Reason::kBeyondVersions;
    case storage::Reason::kFiltered:
      return Reason::kFiltered;
  }
  return Reason::kReturned;
}

// A file that holds the row and was not read for its keys can only lack the chosen columns.
Reason ReasonFor(Use use) {
  if (use == Use::kSkippedByTimeRange) return Reason::kOutsideTimeRange;
  return use == Use::kSkippedByTtl ? Reason::kExpired : Reason::kNotSelected;
}

// The choice of columns relies on skipping, and which versions pass a filter is not known.
VisibilityRules WithoutSkipping(VisibilityRules rules, const Query& query) {
  rules.qualifiers = nullptr;
  const bool has_history =
      rules.family->new_version_behavior && rules.purpose == storage::Purpose::kRead;
  if (query.filter && !has_history) rules.max_versions = kAllVersions;
  return rules;
}

// The cells of one row and family.
class StoreRow {
 public:
  StoreRow(const Query& query, const VisibilityRules& rules, ExplainedRegion& region)
      : query_(query),
        rules_(rules),
        plain_rules_(WithoutSkipping(rules, query)),
        region_(region),
        shadow_(plain_rules_) {
    shadow_.StartRow();
  }

  void Add(std::size_t index, const Sighting& seen) {
    ExplainedCell& cell = region_.cells[index];
    if (const Use use = region_.sources[cell.source].use; use != Use::kRead) {
      cell.path = Path::kSourceSkipped;
      cell.reason = ReasonFor(use);
    } else {
      const Reason unseen = ReasonFor(shadow_.Judge(KeyOf(cell)).reason);
      cell.path = seen.verdict    ? Path::kJudged
                  : seen.returned ? Path::kShortcut
                                  : Path::kPassedOver;
      // Once a read is done with a chosen column, it takes the rest of it for not chosen.
      const bool was_left = seen.verdict == storage::Reason::kNotSelected && IsChosen(cell);
      cell.reason = cell.path == Path::kPassedOver || was_left ? OfPassedOver(cell, seen, unseen)
                                                               : OfMet(seen);
      if (seen.verdict) last_judged_ = &cell;
      if (cell.type != CellType::kPut) markers_.push_back(index);
      FindCause(index);
    }
    cell.why = Words(cell, seen);
  }

 private:
  [[nodiscard]] bool IsChosen(const ExplainedCell& cell) const {
    return rules_.qualifiers == nullptr || rules_.qualifiers->contains(cell.qualifier);
  }

  Reason OfMet(const Sighting& seen) {
    if (seen.verdict && seen.verdict != storage::Reason::kKept) return ReasonFor(*seen.verdict);
    if (++kept_ <= query_.store_offset) return Reason::kBeforeOffset;
    return seen.returned ? Reason::kReturned : Reason::kFiltered;
  }

  [[nodiscard]] Reason OfPassedOver(const ExplainedCell& cell, const Sighting& seen,
                                    Reason unseen) const {
    if (seen.row == RowFate::kRefused) return Reason::kFiltered;
    if (!IsChosen(cell) && unseen != Reason::kMarker) return Reason::kNotSelected;
    if (unseen != Reason::kReturned) return unseen;
    if (query_.store_limit >= 0 && kept_ > query_.store_offset &&
        kept_ - query_.store_offset >= query_.store_limit) {
      return Reason::kPastLimit;
    }
    const bool column_is_full = last_judged_ != nullptr &&
                                last_judged_->reason == Reason::kBeyondVersions &&
                                last_judged_->qualifier == cell.qualifier;
    return column_is_full ? Reason::kBeyondVersions : Reason::kFiltered;
  }

  void FindCause(std::size_t index) {
    ExplainedCell& cell = region_.cells[index];
    const bool is_rewrite =
        standing_ && CompareKeys(KeyOf(region_.cells[*standing_]), KeyOf(cell)) == 0;
    // Under NEW_VERSION_BEHAVIOR the two are one verdict.
    if (is_rewrite && cell.reason == Reason::kBeyondVersions &&
        rules_.family->new_version_behavior) {
      cell.reason = Reason::kOverwritten;
    }
    if (cell.reason == Reason::kOverwritten && is_rewrite) {
      cell.cause = standing_;
      return;
    }
    standing_ = index;
    if (cell.reason == Reason::kMasked) cell.cause = MarkerOver(cell);
  }

  [[nodiscard]] std::optional<std::size_t> MarkerOver(const ExplainedCell& put) const {
    for (const std::size_t index : markers_) {
      const ExplainedCell& marker = region_.cells[index];
      if (put.path == Path::kJudged && marker.path != Path::kJudged) continue;
      if (!marker.qualifier.empty() && marker.qualifier != put.qualifier) continue;
      Visibility trial(plain_rules_);
      trial.StartRow();
      trial.Judge(KeyOf(marker));
      if (trial.Judge(KeyOf(put)).reason == storage::Reason::kDeleted) return index;
    }
    return std::nullopt;
  }

  [[nodiscard]] std::string Words(const ExplainedCell& cell, const Sighting& seen) const {
    const ExplainedCell* cause = cell.cause ? &region_.cells[*cell.cause] : nullptr;
    const std::string place = cause ? " in " + region_.sources[cause->source].name : "";
    switch (cell.reason) {
      case Reason::kReturned:
        break;
      case Reason::kMarker:
        return "a delete marker";
      case Reason::kMasked:
        if (cause == nullptr) return "masked by a delete marker";
        return fmt::format("masked by {} at {}{}", NameOf(cause->type), cause->timestamp, place);
      case Reason::kOverwritten:
        return "overwritten by a later write" + place;
      case Reason::kExpired:
        return ExpiryWords(cell);
      case Reason::kOutsideTimeRange:
        return fmt::format("outside the time range: too {}",
                           cell.timestamp < rules_.time_range.min ? "old" : "new");
      case Reason::kNotSelected:
        return "not a column asked for";
      case Reason::kBeyondVersions:
        return VersionsWords();
      case Reason::kFiltered:
        return FilterWords(seen);
      case Reason::kBeforeOffset:
        return fmt::format("within the offset of {}", Counted(query_.store_offset, "cell"));
      case Reason::kPastLimit:
        return fmt::format("past the limit of {}", Counted(query_.store_limit, "cell"));
    }
    return "returned";
  }

  [[nodiscard]] std::string ExpiryWords(const ExplainedCell& cell) const {
    if (cell.ttl_ms != kNoTtl && rules_.now - cell.timestamp > cell.ttl_ms) {
      return fmt::format("expired: its own TTL is {} ms", cell.ttl_ms);
    }
    return fmt::format("expired: the family's TTL is {} s", rules_.family->ttl_seconds);
  }

  [[nodiscard]] std::string VersionsWords() const {
    const int kept = rules_.family->max_versions;
    if (rules_.purpose == storage::Purpose::kRawRead) {
      return fmt::format("beyond VERSIONS: the read asks for {}", rules_.max_versions);
    }
    if (rules_.max_versions >= kept)
      return fmt::format("beyond VERSIONS: the family keeps {}", kept);
    return fmt::format("beyond VERSIONS: the read asks for {} of the family's {}",
                       rules_.max_versions, kept);
  }

  static std::string FilterWords(const Sighting& seen) {
    if (seen.row == RowFate::kRefused) return "the filter refused its row key";
    if (seen.verdict == storage::Reason::kFiltered) return "the filter refused it";
    if (seen.verdict != storage::Reason::kKept) return "the filter led the read past it";
    return seen.row == RowFate::kDropped ? "the filter dropped its row"
                                         : "the filter took it out of its row";
  }

  const Query& query_;
  const VisibilityRules& rules_;
  const VisibilityRules plain_rules_;
  ExplainedRegion& region_;
  Visibility shadow_;
  std::int64_t kept_ = 0;
  const ExplainedCell* last_judged_ = nullptr;
  std::optional<std::size_t> standing_;  // The last cell that was not overwritten.
  std::vector<std::size_t> markers_;
};

}  // namespace

Cell KeyOf(const ExplainedCell& cell) {
  return {cell.row,       cell.family, cell.qualifier, {},
          cell.timestamp, cell.ttl_ms, cell.sequence,  cell.type};
}

void GiveReasons(const Query& query, std::span<const VisibilityRules* const> rules,
                 std::span<const Sighting> sightings, ExplainedRegion& region) {
  const std::vector<ExplainedCell>& cells = region.cells;
  std::optional<StoreRow> row;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (i == 0 || cells[i].row != cells[i - 1].row || cells[i].family != cells[i - 1].family) {
      row.emplace(query, *rules[cells[i].source], region);
    }
    row->Add(i, sightings[i]);
  }
}

}  // namespace hblite::inspect
