// arrow/row_decoder.h: sends each cell of a row, and each part of its key, to its column.
//
// Rows tend to have the same columns, so each column remembers which came after it. Most cells then
// cost two comparisons and no search.
#pragma once

#include <exception>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "arrow/column_array.h"
#include "hblite/arrow.h"

namespace hblite::columnar {

// Does the work of ArrowBuilder, which says what each call does.
class RowDecoder {
 public:
  explicit RowDecoder(ArrowMapping mapping);

  void Add(std::string_view key, std::span<const Cell> cells);
  std::shared_ptr<const Finished> Finish();

  // Once `work` has thrown, the columns may hold a part of a row, or of a stream that will be read
  // again. So each later call throws the same.
  template <typename Work>
  auto Guarded(const Work& work) try {
    if (failure_) std::rethrow_exception(failure_);
    return work();
  } catch (...) {
    failure_ = std::current_exception();
    throw;
  }

  [[nodiscard]] std::size_t rows() const { return batch_.length(); }
  [[nodiscard]] std::size_t bytes() const { return rows() * slot_bytes_ + other_bytes_; }
  [[nodiscard]] const std::vector<ArrowColumn>& columns() const { return mapping_.columns; }

 private:
  struct Target {
    ColumnArray* array;
    std::size_t column;  // Its place in the mapping, or that of its ROW or MAP.
    ValueEncoding encoding;
  };

  struct Route {
    Target target;
    std::string family;
    std::string qualifier;       // As it was last spelled.
    std::uint64_t last_row = 0;  // That had a cell for it.
    Route* next = nullptr;       // That had the cell after it.
  };

  struct Family {
    Target target;
    std::string name;
  };

  struct KeyColumn {
    Target target;
    std::size_t width;  // 0 if it varies.
  };

  // The mapping.
  void AddColumn(std::size_t index);
  void AddKeyColumn(const Target& target);
  void AddFamily(const Target& target);
  Route& AddRoute(const Target& target, std::string_view family, std::string_view qualifier);
  void CheckFields(const Type& type) const;
  void CountColumn(const ColumnArray& array);
  Route& Discover(const Cell& cell, const Family* row);
  [[nodiscard]] std::string Folded(std::string_view name) const;
  const std::string& SourceOf(std::string_view family, std::string_view qualifier);

  // A row.
  void AddDeleted(std::string_view key);
  void AddKeys(std::string_view key);
  void AddParts(std::string_view key);
  void AddKey(const Target& target, std::size_t width, std::string_view bytes, std::size_t at);
  void AddCells(std::span<const Cell> cells);
  Route* FindRoute(const Cell& cell);
  void AddEntry(const Target& map, const Cell& cell);
  void AddValue(const Target& target, const Cell& cell, std::size_t at);
  [[noreturn]] void RefuseValue(const Target& target, const Cell& cell, std::string_view why) const;

  ArrowMapping mapping_;
  Type discovered_type_;
  ColumnArray batch_{Type{.nullable = false}};
  std::set<std::string> names_;
  std::size_t column_count_ = 0;

  std::vector<KeyColumn> keys_;
  std::vector<KeyColumn> parts_;
  ColumnArray* deleted_ = nullptr;
  std::vector<Family> families_;
  std::unordered_map<std::string, Route> routes_;  // By SourceOf.
  Route* first_route_ = nullptr;
  std::string source_;

  std::uint64_t row_number_ = 0;  // Over all batches, from 1.
  std::size_t slot_bytes_ = 0;
  std::size_t other_bytes_ = 0;
  std::exception_ptr failure_;
};

}  // namespace hblite::columnar
