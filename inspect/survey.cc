#include "inspect/survey.h"

#include <vector>

#include "model/order.h"

namespace hblite::inspect {

bool ComesBefore(const Cell& a, const Cell& b, bool reversed) {
  if (const int order = CompareBytes(a.row, b.row)) return (order < 0) != reversed;
  if (const int order = CompareBytes(a.family, b.family)) return order < 0;
  if (const int order = CompareInRow(a, b)) return order < 0;
  return a.sequence > b.sequence;
}

void Survey(const io::Folder& folder, std::span<const SurveyedPart> parts,
            const storage::RowBounds& bounds,
            const std::function<bool(const Cell&, std::size_t)>& visit) {
  io::PagePool pages(0);
  storage::FilePool pool(folder, pages);
  std::vector<storage::Store> stores;
  stores.reserve(parts.size());
  storage::BlockUse use;
  std::vector<storage::Merger> streams;
  streams.reserve(parts.size());
  for (const SurveyedPart& part : parts) {
    storage::Store& store = stores.emplace_back(part.store);
    for (storage::FilePart& own : store.files) {
      own.file = std::make_shared<storage::StoreFile>(pool, own.file->info());
    }
    // For a rewrite no part is skipped by its times.
    streams.push_back(
        store.Open(bounds, {.family = part.family, .purpose = storage::Purpose::kMinorRewrite},
                   part.read_point, use));
  }
  while (true) {
    storage::Merger* first = nullptr;
    for (storage::Merger& stream : streams) {
      if (!stream.valid()) continue;
      if (first == nullptr || ComesBefore(stream.cell(), first->cell(), bounds.reversed)) {
        first = &stream;
      }
    }
    if (first == nullptr || bounds.IsPastStop(first->row())) return;
    if (!visit(first->cell(), first - streams.data())) return;
    if (!first->NextInRow()) first->NextRow();
  }
}

}  // namespace hblite::inspect
