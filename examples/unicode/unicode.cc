// Loads the Unicode Character Database into two families, reopens the store, and reads every field
// back, by key and by scan.
//
//   unicode /usr/share/unicode/UnicodeData.txt FOLDER
#include <hblite/hblite.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <iostream>
#include <sstream>
#include <string>
#include <vector>

namespace {

constexpr const char* kTable = "characters";

struct Column {
  const char* family;
  const char* qualifier;
};

// A line's fields in order. Names and properties are seldom read together, so they are kept apart.
constexpr std::array<Column, 15> kColumns = {{
    {"name", "code"},
    {"name", "current"},
    {"property", "category"},
    {"property", "combining_class"},
    {"property", "bidi_class"},
    {"property", "decomposition"},
    {"property", "decimal"},
    {"property", "digit"},
    {"property", "numeric"},
    {"property", "mirrored"},
    {"name", "unicode_1"},
    {"name", "comment"},
    {"property", "uppercase"},
    {"property", "lowercase"},
    {"property", "titlecase"},
}};

using Character = std::array<std::string, kColumns.size()>;

// Big-endian, so that rows sort by code point.
std::string RowKey(const Character& character) {
  return hblite::Bytes::FromInt(std::stoi(character[0], nullptr, 16));
}

std::vector<Character> ReadFile(const std::string& path) {
  std::ifstream file(path);
  if (!file) throw std::runtime_error("Cannot read " + path);
  std::vector<Character> characters;
  for (std::string line; std::getline(file >> std::ws, line);) {
    std::erase(line, '\r');
    if (std::ranges::count(line, ';') != kColumns.size() - 1) {
      throw std::runtime_error("Not a line of UnicodeData.txt: " + line);
    }
    std::istringstream fields(line);
    for (std::string& field : characters.emplace_back()) std::getline(fields, field, ';');
  }
  return characters;
}

void Load(const hblite::Connection& db, const std::vector<Character>& characters) {
  if (!db.admin().TableExists(kTable)) {
    db.admin().CreateTable(
        {.name = kTable,
         .families = {{.name = "name", .compression = hblite::Compression::kZstd},
                      {.name = "property"}}});
  }
  std::vector<hblite::Put> puts;
  for (const Character& character : characters) {
    hblite::Put& put = puts.emplace_back(RowKey(character));
    for (std::size_t i = 0; i < kColumns.size(); ++i) {
      // Rows are sparse: an empty field takes no cell.
      if (!character[i].empty()) put.Add(kColumns[i].family, kColumns[i].qualifier, character[i]);
    }
  }
  db.table(kTable).Put(puts);  // Many rows for one sync.
}

Character FromRow(const hblite::Row& row) {
  Character character;
  for (std::size_t i = 0; i < kColumns.size(); ++i) {
    character[i] = row.Value(kColumns[i].family, kColumns[i].qualifier).value_or("");
  }
  return character;
}

void Verify(const hblite::Connection& db, const std::vector<Character>& characters) {
  const hblite::Table table = db.table(kTable);
  for (const Character& character : characters) {
    if (FromRow(table.Get(hblite::Get(RowKey(character)))) != character) {
      throw std::runtime_error("A get of U+" + character[0] + " differs from the file");
    }
  }
  std::vector<Character> scanned;
  for (const hblite::Row& row : table.Scan()) scanned.push_back(FromRow(row));
  if (scanned != characters) throw std::runtime_error("A scan differs from the file");
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) throw std::runtime_error("Usage: unicode UnicodeData.txt FOLDER");
  const std::vector<Character> characters = ReadFile(argv[1]);

  // Each connection closes at the end of its statement.
  Load(hblite::Connection::Open(argv[2]), characters);
  Verify(hblite::Connection::Open(argv[2]), characters);

  std::cout << "Read back all " << kColumns.size() << " fields of " << characters.size()
            << " characters\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
