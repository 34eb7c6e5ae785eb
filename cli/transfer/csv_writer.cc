// A table to CSV or TSV.
#include <algorithm>
#include <deque>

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

constexpr std::size_t kSampleBytes = 64 << 10;

// Finds the field of each cell of a row. That is most often the one after the last found.
class FieldIndex {
 public:
  static constexpr std::size_t kNone = SIZE_MAX;

  void Add(const ColumnName& column, std::size_t field) {
    const ColumnName& kept = names_.emplace_back(column);
    const Name name(kept.family, kept.qualifier);
    entries_.insert(std::ranges::lower_bound(entries_, name, {}, &Entry::name), {name, field});
  }

  std::size_t Find(const Cell& cell) {
    if (next_ == entries_.size()) next_ = 0;
    if (!IsNext(cell)) {
      const Name name(cell.family, cell.qualifier);
      next_ = std::ranges::lower_bound(entries_, name, {}, &Entry::name) - entries_.begin();
      if (!IsNext(cell)) return kNone;
    }
    return entries_[next_++].field;
  }

 private:
  using Name = std::pair<std::string_view, std::string_view>;

  struct Entry {
    Name name;
    std::size_t field;
  };

  [[nodiscard]] bool IsNext(const Cell& cell) const {
    return next_ < entries_.size() && SameBytes(entries_[next_].name.second, cell.qualifier) &&
           SameBytes(entries_[next_].name.first, cell.family);
  }

  std::deque<ColumnName> names_;
  std::vector<Entry> entries_;  // Sorted.
  std::size_t next_ = 0;
};

// A header must name every column, which only a scan can tell. It ends with the row that passes
// `most_bytes`. Also counts the rows.
std::vector<Field> FindFields(const Table& table, Scan scan, const Options& options,
                              std::uint64_t& rows, std::size_t most_bytes = SIZE_MAX) {
  std::vector<Field> fields = {{.name = std::string(kRowKeyName), .role = Role::kKey}};
  const auto note = [&](std::size_t field, std::string_view value) {
    if (fields[field].type == Type::kText && !IsText(value)) fields[field].type = Type::kBinary;
  };
  FieldIndex index;
  std::size_t bytes = 0;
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
      bytes += cell.serialized_bytes();
    }
    if (++rows % 1024 == 0) progress.Set(rows);
    options.CheckInterrupt();
    if (bytes > most_bytes && !row.may_have_more_cells()) break;
  }
  std::ranges::sort(fields.begin() + 1, fields.end(), {}, &Field::column);
  ApplyTypes(options.types, fields);
  return fields;
}

class CsvWriter {
 public:
  CsvWriter(std::vector<Field> fields, const Options& options, const Output& output)
      : fields_(std::move(fields)), options_(options), output_(output), cells_(fields_.size()) {
    for (std::size_t i = 0; i < fields_.size(); ++i) {
      if (fields_[i].role == Role::kCell) index_.Add(fields_[i].column, i);
      by_version_ |= fields_[i].role == Role::kTimestamp;
      AddUnguarded(HeadingOf(fields_[i]));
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
          AddUnguarded(std::to_string(cells[0].timestamp));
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

  [[gnu::always_inline]] void AddValue(const Field& field, std::string_view bytes) {
    const bool number = field.type != Type::kText && field.type != Type::kBinary;
    const std::string_view text =
        field.type == Type::kText ? bytes : ToText(field, bytes, scratch_);
    const Traits traits(text);
    if (!traits.is_text()) Invalid("It is not text; give its type, such as binary or long");
    AddText(text, traits, !number && !options_.no_guard && NeedsGuard(text));
  }

  void AddUnguarded(std::string_view text) { AddText(text, Traits(text), /*guarded=*/false); }

  // With a separator after it.
  [[gnu::always_inline]] void AddText(std::string_view text, const Traits& traits, bool guarded) {
    const bool quoted =
        traits.has_csv_sign() || (!separator_is_sign_ && text.find(separator_) != text.npos);
    char* at = text_.Reserve(2 * text.size() + 4);
    if (quoted) *at++ = '"';
    if (guarded) *at++ = '\'';
    for (std::size_t quote = 0; quoted && (quote = text.find('"')) != text.npos;) {
      at = WriteFixed(WriteBytes(at, text.substr(0, quote + 1)), '"');
      text.remove_prefix(quote + 1);
    }
    at = WriteBytes(at, text);
    if (quoted) *at++ = '"';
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
  const bool separator_is_sign_ = Traits({&separator_, 1}).has_csv_sign();
  FieldIndex index_;
  bool by_version_ = false;         // A line for each timestamp of a row.
  std::vector<const Cell*> cells_;  // Of the line being written, by field.
  Encoder text_;
  std::string scratch_;
  Summary summary_;
};

// From --columns, to which it narrows the scan.
std::vector<Field> ChooseFields(Scan& scan, const Options& options) {
  std::vector<Field> fields = ParseFields(SplitColumnList(options.columns), options, nullptr);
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
  return fields;
}

}  // namespace

Summary WriteCsv(const Connection& db, Scan scan, const Options& options, const Output& output) {
  const Table table = db.table(options.table);
  const auto write = [&](std::vector<Field> fields, std::uint64_t total) {
    CsvWriter writer(std::move(fields), options, output);
    if (writer.by_version()) scan.WithAllVersions();
    Progress progress("Exporting", total, "rows", output.is_terminal());
    std::uint64_t rows = 0;
    for (const Row& row : table.Scan(scan)) {
      writer.Write(row);
      if (++rows % 1024 == 0) progress.Set(rows);
    }
    return writer.Finish();
  };
  if (!options.columns.empty()) return write(ChooseFields(scan, options), 0);

  // Most tables show all their columns and types in their first rows, which spares a scan.
  if (output.is_draft()) {
    try {
      std::uint64_t sampled = 0;
      return write(FindFields(table, scan, options, sampled, kSampleBytes), 0);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kIllegalArgument) throw;
      output.StartOver();
    }
  }
  std::uint64_t rows = 0;
  std::vector<Field> fields = FindFields(table, scan, options, rows);
  return write(std::move(fields), rows);
}

}  // namespace hblite::transfer
