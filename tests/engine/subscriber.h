// tests/engine/subscriber.h: keeps a copy of one table by the change feed, as a sink would.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "hblite/hblite.h"

namespace hblite::test {

// The cells of each row, as text.
using Rows = std::map<std::string, std::string>;

// What a scan finds. Empty if there is no such table.
Rows RowsOf(const Connection& db, const std::string& table);

// A value. Its rows and position change together, as in a sink's transaction.
struct Subscriber {
  // Starts with a snapshot if it has no position. Returns the count of rows that it was given.
  std::size_t CatchUp(const Connection& db, bool acknowledge = true);

  // Throws std::logic_error unless it has the rows of the table, which must be enabled if it
  // exists.
  void CheckEquals(const Connection& db) const;

  std::string name;
  std::string table;
  Rows rows{};
  std::optional<FeedPosition> position{};
};

}  // namespace hblite::test
