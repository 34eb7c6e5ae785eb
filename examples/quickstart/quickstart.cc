// Opens a store in the folder data/, writes a cell, and prints the versions that it keeps.
#include <hblite/hblite.h>

#include <iostream>

int main() try {
  auto db = hblite::Connection::Open("data/");
  if (!db.admin().TableExists("metrics")) {
    db.admin().CreateTable({.name = "metrics", .families = {{.name = "m", .max_versions = 3}}});
  }

  auto table = db.table("metrics");
  table.Put(hblite::Put("node1").Add("m", "cpu", "85.5"));

  for (const hblite::Row& row : table.Scan(hblite::Scan().WithPrefix("node").WithAllVersions())) {
    for (const hblite::Cell& cell : row) {
      std::cout << row.key() << ' ' << cell.family << ':' << cell.qualifier << " = " << cell.value
                << " at " << cell.timestamp << '\n';
    }
  }
} catch (const hblite::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
