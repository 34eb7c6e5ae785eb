// client/results.h: the cells of a reply.
#pragma once

#include <string_view>

#include "client/retry.h"
#include "hblite/schema.h"
#include "wire/data_codec.h"

namespace hblite::client {

// Takes cells off the front of a reply's cell block. Throws kIo for a damaged one.
class Results {
 public:
  explicit Results(std::string_view block = {}) : cells_(block) {}

  // A view of the block.
  Cell Next() { return Read(cells_); }

  Row TakeRow(std::uint32_t count) {
    Row row;
    if (count == 0) return row;
    const std::string_view bytes = cells_.Take(static_cast<int>(count)).rest();
    if (count > bytes.size() / Cell().serialized_bytes()) ThrowBadReply("it lacks cells");
    row.list().Reserve(count, bytes.size());
    wire::CellBlockReader kept(row.list().Keep(bytes));
    for (; count > 0; --count) row.list().cells().push_back(Read(kept));
    return row;
  }

  // Its cells are in the block, or else in the message.
  Row TakeRow(const pb::Result& result) {
    Row row = TakeRow(static_cast<std::uint32_t>(result.associated_cell_count()));
    for (const pb::Cell& cell : result.cell()) {
      row.list().Add({.row = cell.row(),
                      .family = cell.family(),
                      .qualifier = cell.qualifier(),
                      .value = cell.value(),
                      .timestamp = static_cast<std::int64_t>(cell.timestamp()),
                      .type = static_cast<CellType>(cell.cell_type())});
    }
    return row;
  }

  // Whether a cell so far had an ACL or visibility labels, for which Cell has no place.
  [[nodiscard]] bool saw_security_tags() const { return tags_[1] || tags_[2] || tags_[7]; }

 private:
  Cell Read(wire::CellBlockReader& cells) try {
    return cells.Next(&tags_);
  } catch (const Error& error) {
    ThrowBadReply(error.what());
  }

  wire::CellBlockReader cells_;
  wire::TagTypes tags_;
};

inline void Specify(const RegionInfo& region, pb::RegionSpecifier& message) {
  message.set_type(pb::RegionSpecifier::REGION_NAME);
  message.set_value(region.name);
}

}  // namespace hblite::client
