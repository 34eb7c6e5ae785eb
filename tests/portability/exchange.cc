// hblite_exchange DIR TURN: checks what the turns before this one wrote to a store, adds its own
// rows, and ends as if killed. Two builds that take turns show that they share one format.
#include <fmt/core.h>
#include <hblite/hblite.h>
#include <hblite/verify.h>

#include <cstdio>
#include <cstdlib>
#include <stdexcept>

namespace hblite {
namespace {

constexpr int kRowsPerTurn = 2000;

TableDescriptor Schema() {
  using enum Compression;
  return {.name = "t",
          .families = {{.name = "gz", .compression = kGz},
                       {.name = "lz4", .compression = kLz4, .bloom = BloomType::kRowCol},
                       {.name = "none"},
                       {.name = "snappy", .compression = kSnappy},
                       {.name = "zstd", .compression = kZstd}}};
}

// Keys have bytes on both sides of 0x80, as `char` is signed on one processor and not on another.
std::string KeyOf(int row) { return Bytes::FromInt(row * 40'503); }

std::string ValueOf(int row) { return std::string(100, static_cast<char>(row)) + KeyOf(row); }

void Require(bool holds, const std::string& otherwise) {
  if (!holds) throw std::runtime_error(otherwise);
}

// The gets go through the bloom filters.
void CheckRows(const Table& table, int rows) {
  const TableDescriptor schema = Schema();
  int row = 0;
  for (const Row& scanned : table.Scan(Scan())) {
    for (const FamilyDescriptor& family : schema.families) {
      const Row got = table.Get(Get(KeyOf(row)).AddColumn(family.name, "q"));
      Require(got.Value(family.name, "q") == ValueOf(row) &&
                  scanned.Value(family.name, "q") == ValueOf(row),
              fmt::format("Row {} is wrong in the family {}", row, family.name));
    }
    ++row;
  }
  Require(row == rows, fmt::format("There are {} rows, not {}", row, rows));
}

void AddRows(const Table& table, int first, int end) {
  const TableDescriptor schema = Schema();
  for (int row = first; row < end; ++row) {
    Put put(KeyOf(row));
    for (const FamilyDescriptor& family : schema.families) put.Add(family.name, "q", ValueOf(row));
    table.Put(put.WithDurability(Durability::kSyncWal));
  }
}

[[noreturn]] void TakeTurn(const std::string& folder, int turn) {
  if (turn > 0) {
    const Verification found = Verify(folder);
    for (const Finding& damage : found.damage) Require(false, damage.ToString());
    Require(found.cells > 0 && found.writes > 0, "The last turn left no store file, or no log");
  }
  const Connection db = Connection::Open(folder);
  if (turn == 0) db.admin().CreateTable(Schema());
  const Table table = db.table("t");
  const int first = turn * kRowsPerTurn;
  CheckRows(table, first);

  AddRows(table, first, first + kRowsPerTurn / 2);
  db.admin().Flush("t");
  AddRows(table, first + kRowsPerTurn / 2, first + kRowsPerTurn);
  std::_Exit(0);
}

}  // namespace
}  // namespace hblite

int main(int count, char** words) try {
  hblite::Require(count == 3, "Usage: hblite_exchange DIR TURN");
  hblite::TakeTurn(words[1], std::stoi(words[2]));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
