// inspect/survey.h: lists every stored cell in the range of a read, visible or not.
//
// A read seeks past most of what it hides, so its own steps cannot tell what was there. The survey
// opens the files a second time, and so leaves the store's cache and counters as they were.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>

#include "io/folder.h"
#include "storage/store.h"

namespace hblite::inspect {

// One memstore, or one part of a file.
struct SurveyedPart {
  const FamilyDescriptor* family;
  storage::Store store;
  std::uint64_t read_point;
};

// The order in which a read meets cells: rows may run backwards, and the later write leads.
bool ComesBefore(const Cell& a, const Cell& b, bool reversed);

// Gives `visit` each cell and the index of its part, in that order, until it returns false.
void Survey(const io::Folder& folder, std::span<const SurveyedPart> parts,
            const storage::RowBounds& bounds,
            const std::function<bool(const Cell&, std::size_t)>& visit);

}  // namespace hblite::inspect
