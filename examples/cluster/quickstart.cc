// examples/quickstart on a cluster, whose URL is the argument. Only the opening differs.
#include <hblite/client.h>

#include <iostream>

int main(int argc, char** argv) try {
  auto db = hblite::Connect(argc > 1 ? argv[1] : "hbase+zk://localhost:2181/hbase");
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
