#include "tests/engine/subscriber.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "tests/engine/printing.h"

namespace hblite::test {

Rows RowsOf(const Connection& db, const std::string& table) {
  Rows rows;
  if (!db.admin().TableExists(table)) return rows;
  for (const Row& row : db.table(table).Scan()) rows[std::string(row.key())] = Print(row.cells());
  return rows;
}

std::size_t Subscriber::CatchUp(const Connection& db, bool acknowledge) {
  Feed feed(db);
  if (!position) feed.Subscribe(name, table);
  ChangeStream stream = position ? feed.Read(name, *position) : feed.Snapshot(name);
  Rows next = stream.header().is_whole_table ? Rows() : rows;
  std::size_t given = 0;
  std::string last;
  while (const Change* change = stream.Next()) {
    if (change->kind != Change::Kind::kRow) continue;
    if (change->row <= last) throw std::logic_error("The feed's rows are out of order");
    last = change->row;
    ++given;
    next[last] = Print(change->cells.cells());
    if (change->cells.empty()) next.erase(last);
  }
  rows = std::move(next);
  position = stream.header().position;
  if (acknowledge) feed.Acknowledge(name, *position);
  return given;
}

void Subscriber::CheckEquals(const Connection& db) const {
  const Rows stored = RowsOf(db, table);
  const auto [copied, found] = std::ranges::mismatch(rows, stored);
  if (copied == rows.end() && found == stored.end()) return;
  throw std::logic_error(fmt::format("Subscriber {} has\n{}where the table has\n{}", name,
                                     copied == rows.end() ? "no more\n" : copied->second,
                                     found == stored.end() ? "no more\n" : found->second));
}

}  // namespace hblite::test
