// cli/shell/queries.h: a Get or Scan from a command's arguments, and how its cells are to print.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "cli/shell/arguments.h"
#include "cli/shell/formatters.h"
#include "cli/shell/printer.h"
#include "hblite/query.h"

namespace hblite::shell {

// "family", "family:qualifier" or "family:qualifier:formatter". It points into the statement.
struct Column {
  std::string_view family{};
  std::optional<std::string_view> qualifier{};
  std::optional<std::string_view> formatter{};
};

Column ParseColumn(const Argument& argument);

struct CellFormat {
  Formatter all = Bytes::ToStringBinary;  // As in HBase, also for keys and names.
  std::map<std::pair<std::string_view, std::string_view>, Formatter> by_column{};
  std::size_t max_length = std::string::npos;

  [[nodiscard]] std::string ColumnName(const Cell& cell) const;
  [[nodiscard]] std::string Describe(const Cell& cell, Printer& out) const;
};

template <typename Query>
struct Read {
  std::string table;
  Query query;
  CellFormat format;
};

// Each takes all of the arguments.
Read<Get> TakeGet(Arguments& arguments);
Read<Scan> TakeScan(Arguments& arguments);

// The options that choose a scan's rows and cells.
void TakeScanOptions(OptionSet& options, Scan& scan, CellFormat& format);

// ATTRIBUTES are notes for coprocessors, so without any they do nothing. Refuses HBase's own.
void TakeOperationAttributes(OptionSet& options);

}  // namespace hblite::shell
