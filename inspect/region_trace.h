// inspect/region_trace.h: what one read did in one region.
//
// The survey lists the stored cells, and the read's own verdicts and results are then ticked off
// against that list. reasons.h accounts for the cells that got neither.
#pragma once

#include <cstddef>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "hblite/explain.h"
#include "inspect/reasons.h"
#include "inspect/survey.h"

namespace hblite::inspect {

class RegionTrace {
 public:
  // `options` says how much is left to list. `folder` and `query` must outlive it.
  RegionTrace(const RegionInfo& region, const io::Folder& folder, const Query& query,
              ExplainOptions options);

  // As in storage::ReadObserver. All of the stores are opened before any cell is judged.
  void Opening(const storage::Store& store, const storage::RowBounds& bounds,
               const storage::VisibilityRules& rules, std::uint64_t read_point);
  void Skipped(const void* source, storage::Skip why);
  void Loaded(const storage::StoreFile& file, const ExplainedSource::Block& block);
  void Judged(const Cell& cell, storage::Reason reason);

  void Returned(const Cell& cell);

  // What the filter answered. FilterRow is about the row last offered.
  void OfferedRow(std::string_view row, bool refused);
  void DroppedRow() { NoteRow(RowFate::kDropped); }
  void FilterIsDone(bool done) { region_.ended_by_filter = done; }

  // If the read ended at its limit, `last_row` is the last that it returned.
  ExplainedRegion Finish(std::optional<std::string_view> last_row);

  // After Finish: whether there were more cells to list.
  [[nodiscard]] bool truncated() const { return first_unlisted_row_.has_value(); }

 private:
  struct OpenedFamily {
    FamilyDescriptor descriptor;
    storage::VisibilityRules rules;
  };

  // After a merge, several parts may be shares of one file, and so of one source.
  struct PartUse {
    const void* address;
    std::size_t source;
    std::optional<storage::Skip> skip{};
  };

  void AddPart(const void* address, storage::Store part, std::string name,
               std::uint64_t read_point);
  void ListCells();
  std::optional<std::size_t> Find(const Cell& cell, const auto& is_open);
  void NoteRow(RowFate fate);
  void DropRowsAfter(std::optional<std::string_view> row);
  void DescribeSources();

  const io::Folder& folder_;
  const Query& query_;
  const ExplainOptions options_;
  ExplainedRegion region_;
  std::string start_row_;
  std::string stop_row_;
  storage::RowBounds bounds_;
  std::deque<OpenedFamily> families_;
  std::vector<SurveyedPart> parts_;
  std::vector<PartUse> uses_;                                 // One for each part.
  std::vector<const storage::VisibilityRules*> rules_;        // One for each source.
  std::map<const storage::StoreFile*, std::size_t> by_file_;  // To the source.

  bool listed_ = false;
  std::vector<Sighting> sightings_;  // One for each cell.
  std::optional<std::string> first_unlisted_row_;
  std::optional<std::string> last_offered_row_;
};

}  // namespace hblite::inspect
