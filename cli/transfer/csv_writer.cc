// A table to CSV or TSV.
#include <csv.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "cli/shell/refuse.h"
#include "cli/transfer/fields.h"
#include "cli/transfer/formats.h"
#include "cli/transfer/progress.h"
#include "model/order.h"

namespace hblite::transfer {
namespace {

using Role = Field::Role;
using shell::Invalid;
using shell::Quoted;

// Finds the field of each cell of a row. That is most often the one after the last found.
class FieldIndex {
 public:
  static constexpr std::size_t kNone = SIZE_MAX;

  void Add(const ColumnName& column, std::size_t field) {
    fields_.emplace(column, field);
    next_ = fields_.begin();
  }

  std::size_t Find(const Cell& cell) {
    if (next_ == fields_.end()) next_ = fields_.begin();
    if (next_ == fields_.end() || !SameBytes(next_->first.qualifier, cell.qualifier) ||
        !SameBytes(next_->first.family, cell.family)) {
      next_ = fields_.find({std::string(cell.family), std::string(cell.qualifier)});
    }
    return next_ == fields_.end() ? kNone : next_++->second;
  }

 private:
  std::map<ColumnName, std::size_t> fields_;
  std::map<ColumnName, std::size_t>::iterator next_ = fields_.end();
};

// A header must name every column, which only a scan can tell. Also counts the rows.
std::vector<Field> FindFields(const Table& table, Scan scan, const Options& options,
                              std::uint64_t& rows) {
  std::vector<Field> fields = {{.name = std::string(kRowKeyName), .role = Role::kKey}};
  const auto note = [&](std::size_t field, std::string_view bytes) {
    if (fields[field].type == Type::kText && !IsText(bytes)) fields[field].type = Type::kBinary;
  };
  FieldIndex index;
  Progress progress("Finding the columns", 0, "rows");
  for (const Row& row : table.Scan(scan.WithBatch(kScanBatchCells))) {
    note(0, row.key());
    for (const Cell& cell : row) {
      std::size_t field = index.Find(cell);
      if (field == FieldIndex::kNone) {
        if (fields.size() == kMaxCsvFields) {
          Invalid(
              "The table has more than the {} columns that a spreadsheet takes. Choose some "
              "with --columns, or export JSON Lines",
              kMaxCsvFields - 1);
        }
        const ColumnName column = {std::string(cell.family), std::string(cell.qualifier)};
        index.Add(column, field = fields.size());
        fields.push_back({.name = NameOf(column), .column = column});
      }
      note(field, cell.value);
    }
    if (++rows % 1024 == 0) progress.Set(rows);
    options.CheckInterrupt();
  }
  std::ranges::sort(fields.begin() + 1, fields.end(), {}, &Field::column);
  ApplyTypes(options.types, fields);
  return fields;
}

class CsvWriter {
 public:
  CsvWriter(std::vector<Field> fields, const Options& options, const Output& output)
      : fields_(std::move(fields)), options_(options), output_(output), cells_(fields_.size()) {
    // Also the separators that a spreadsheet may choose in place of ours.
    for (const char c : {'"', '\r', '\n', ',', ';', '\t', separator_})
      quoted_[static_cast<unsigned char>(c)] = true;
    for (std::size_t i = 0; i < fields_.size(); ++i) {
      if (fields_[i].role == Role::kCell) index_.Add(fields_[i].column, i);
      by_version_ |= fields_[i].role == Role::kTimestamp;
      AddText(HeadingOf(fields_[i]), /*guarded=*/false);
    }
    EndLine(0);
  }

  [[nodiscard]] bool by_version() const { return by_version_; }

  void Write(const Row& row) {
    if (!by_version_) return WriteLine(row.key(), row.cells());
    std::vector<Cell> cells(row.begin(), row.end());
    std::ranges::stable_sort(cells, std::greater(), &Cell::timestamp);
    for (auto first = cells.begin(); first != cells.end();) {
      const auto end = std::find_if(
          first, cells.end(), [&](const Cell& cell) { return cell.timestamp != first->timestamp; });
      WriteLine(row.key(), {first, end});
      first = end;
    }
  }

  Summary Finish() {
    output_.Write(text_.view());
    return summary_;
  }

 private:
  void WriteLine(std::string_view key, std::span<const Cell> cells) {
    for (const Cell& cell : cells) {
      const std::size_t field = index_.Find(cell);
      if (field == FieldIndex::kNone) {
        Invalid("The column {} was added during the export. Give --columns, or export JSON Lines",
                Quoted(std::string(cell.family).append(":").append(cell.qualifier)));
      }
      cells_[field] = &cell;
    }
    const std::size_t start = text_.size();
    for (std::size_t i = 0; i < fields_.size(); ++i) {
      const Field& field = fields_[i];
      try {
        if (const Cell* cell = std::exchange(cells_[i], nullptr)) {
          AddValue(field, cell->value);
        } else if (field.role == Role::kKey) {
          AddValue(field, key);
        } else if (field.role == Role::kTimestamp) {
          AddText(std::to_string(cells[0].timestamp), /*guarded=*/false);
        } else {
          text_.Fixed(separator_);
        }
      } catch (const Error& error) {
        Invalid("Row {}, column {}: {}", Quoted(key), Quoted(field.name), error.what());
      }
    }
    if (text_.size() - start >= kMaxRecordBytes) {
      Invalid("Row {} makes a line too long to import; export JSON Lines", Quoted(key));
    }
    ++summary_.rows;
    summary_.cells += cells.size();
    EndLine(kWriteBytes);
  }

  void AddValue(const Field& field, std::string_view bytes) {
    const std::string_view text = ToText(field, bytes, scratch_);
    const bool number = field.type != Type::kText && field.type != Type::kBinary;
    AddText(text, !number && !options_.no_guard && NeedsGuard(text));
  }

  // With a separator after it.
  void AddText(std::string_view text, bool guarded) {
    if (guarded) text = guarded_.assign("'").append(text);
    const bool quoted = std::ranges::any_of(text, [&](unsigned char c) { return quoted_[c]; });
    const std::size_t most = 2 * text.size() + 3;
    char* at = text_.Reserve(most);
    at = quoted ? at + csv_write(at, most, text.data(), text.size()) : WriteBytes(at, text);
    text_.Commit(WriteFixed(at, separator_));
  }

  void EndLine(std::size_t gathered_bytes) {
    *text_.At(text_.size() - 1) = '\n';
    if (text_.size() < gathered_bytes) return;
    output_.Write(text_.view());
    text_.Clear();
  }

  const std::vector<Field> fields_;
  const Options& options_;
  const Output& output_;
  const char separator_ = options_.Separator();
  std::array<bool, 256> quoted_{};
  FieldIndex index_;
  bool by_version_ = false;         // A line for each timestamp of a row.
  std::vector<const Cell*> cells_;  // Of the line being written, by field.
  Encoder text_;
  std::string scratch_;
  std::string guarded_;
  Summary summary_;
};

}  // namespace

Summary WriteCsv(const Connection& db, Scan scan, const Options& options, const Output& output) {
  const Table table = db.table(options.table);
  std::uint64_t total = 0;
  std::vector<Field> fields;
  if (options.columns.empty()) {
    fields = FindFields(table, scan, options, total);
  } else {
    fields = ParseFields(SplitColumnList(options.columns), options, nullptr);
    for (const Field& field : fields) {
      if (field.role == Role::kCell && field.name.find(':') == std::string::npos) {
        Invalid("--columns needs FAMILY:QUALIFIER, not {}; the empty qualifier is FAMILY:",
                Quoted(field.name));
      }
      if (field.role == Role::kCell) scan.AddColumn(field.column.family, field.column.qualifier);
      if (field.role == Role::kTtl || field.role == Role::kSkipped) {
        shell::Unsupported("Export does not support the column {}", Quoted(field.name));
      }
    }
    if (scan.columns.families().empty()) Invalid("--columns names no FAMILY:QUALIFIER");
  }
  CsvWriter writer(std::move(fields), options, output);
  if (writer.by_version()) scan.WithAllVersions();
  Progress progress("Exporting", total, "rows", output.is_terminal());
  std::uint64_t rows = 0;
  for (const Row& row : table.Scan(scan)) {
    writer.Write(row);
    if (++rows % 1024 == 0) progress.Set(rows);
  }
  return writer.Finish();
}

}  // namespace hblite::transfer
