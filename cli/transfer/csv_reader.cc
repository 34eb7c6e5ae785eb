// CSV and TSV to batches. libcsv finds the fields.
#include <csv.h>

#include <algorithm>
#include <set>

#include "cli/shell/refuse.h"
#include "cli/transfer/fields.h"
#include "cli/transfer/formats.h"
#include "model/attribute.h"

namespace hblite::transfer {
namespace {

using Role = Field::Role;
using Record = std::span<const std::string_view>;
using shell::Invalid;
using shell::Quoted;

// Gives the records of some text, one line at a time so that each has its number.
class Splitter {
 public:
  Splitter(const Input& input, const Options& options) : input_(input), trims_(options.trim) {
    csv_init(&parser_, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL);
    csv_set_delim(&parser_, options.Separator());
    csv_set_blk_size(&parser_, 64 << 10);
    if (options.no_quotes) csv_set_quote(&parser_, 0xFF);  // Which UTF-8 never holds.
  }
  Splitter(const Splitter&) = delete;
  Splitter& operator=(const Splitter&) = delete;
  ~Splitter() { csv_free(&parser_); }

  // Calls `take(record, line)` for each that is not blank.
  void Split(std::string_view text, std::uint64_t line, const auto& take) {
    const std::size_t bad = FindNonUtf8(text);
    // The function that keeps spaces is called for every byte, so it is set only if there are any.
    const bool tabs = csv_get_delim(&parser_) != '\t' && text.find('\t') != text.npos;
    if (!trims_ && (tabs || text.find(' ') != text.npos)) {
      csv_set_space_func(&parser_, [](unsigned char /*c*/) { return 0; });
    }
    bytes_.resize(text.size());
    std::uint64_t record_line = line;
    try {
      for (std::size_t at = 0; at < text.size(); ++line) {
        const std::size_t end = std::min(text.find(input_.line_end(), at), text.size() - 1) + 1;
        if (bad < end) RefuseEncoding(text.substr(bad, 1));
        if (csv_parse(&parser_, &text[at], end - at, OnField, OnRecord, this) != end - at ||
            (end == text.size() && csv_fini(&parser_, OnField, OnRecord, this) != 0)) {
          RefuseQuote();
        }
        at = end;
        if (ends_.empty()) continue;
        TakeRecords(record_line, take);
        record_line = line + 1;
      }
    } catch (const Error& error) {
      throw input_.At(record_line, error);
    }
  }

 private:
  static void OnField(void* bytes, std::size_t size, void* self) {
    Splitter& splitter = *static_cast<Splitter*>(self);
    if (splitter.fields_.size() > 2 * kMaxCsvFields) return;  // It is refused, whatever follows.
    char* copy = splitter.bytes_.data() + splitter.used_;
    WriteBytes(copy, {static_cast<const char*>(bytes), size});
    splitter.used_ += size;
    splitter.fields_.emplace_back(copy, size);
  }

  static void OnRecord(int /*terminator*/, void* self) {
    Splitter& splitter = *static_cast<Splitter*>(self);
    splitter.ends_.push_back(splitter.fields_.size());
  }

  // A line has several if it holds a carriage return.
  void TakeRecords(std::uint64_t line, const auto& take) {
    if (fields_.size() > 2 * kMaxCsvFields)
      Invalid("A line may have at most {} fields", kMaxCsvFields);
    std::size_t begin = 0;
    for (const std::size_t end : ends_) {
      const Record record(fields_.data() + begin, end - begin);
      const bool blank = record.size() == 1 ? Trimmed(record[0]).empty()
                                            : std::ranges::all_of(record, &std::string_view::empty);
      if (!blank) take(record, line);
      begin = end;
    }
    fields_.erase(fields_.begin(), fields_.begin() + static_cast<std::ptrdiff_t>(begin));
    ends_.clear();
    if (fields_.empty()) used_ = 0;
  }

  [[noreturn]] static void RefuseEncoding(std::string_view byte) {
    Invalid(
        "The byte {} is not UTF-8 text. Save the file as UTF-8, or convert it with iconv from its "
        "encoding, such as UTF-16 or WINDOWS-1252",
        Quoted(byte));
  }

  [[noreturn]] void RefuseQuote() {
    if (csv_error(&parser_) == CSV_ENOMEM) throw std::bad_alloc();
    Invalid(
        "Field {} has a quote that is not closed, or does not enclose all of it. Double it inside "
        "a quoted field, or give --no-quotes if quotes are plain text, or --trim if spaces stand "
        "around them, or the file's --separator",
        fields_.size() + 1);
  }

  const Input& input_;
  const bool trims_;
  csv_parser parser_ = {};
  std::string bytes_;  // Of the fields, which libcsv would overwrite.
  std::size_t used_ = 0;
  std::vector<std::string_view> fields_;
  std::vector<std::size_t> ends_;  // Of the whole records in `fields_`.
};

class CsvReader : public Reader {
 public:
  CsvReader(Input& input, const Options& options, const Target& target)
      : input_(input), options_(options), target_(target) {
    if (!options.columns.empty()) {
      SetFields(SplitColumnList(options.columns));
      return;
    }
    while (fields_.empty()) {
      const std::string_view text = input.Peek();
      if (text.empty()) {
        throw input.At(input.line(),
                       {ErrorCode::kIllegalArgument, "The file ends before a header"});
      }
      Splitter(input, options)
          .Split(text, input.line(),
                 [&](Record record, std::uint64_t /*line*/) { SetHeader(record); });
      input.Drop(text);
    }
  }

  void Parse(Chunk& chunk, Batch& batch) const override {
    std::string scratch;
    Splitter(input_, options_)
        .Split(chunk.text, chunk.first_line, [&](Record record, std::uint64_t line) {
          CheckShape(record, line);
          if (record[key_].size() == 5 && EqualsIgnoringCase(record[key_], "Total")) {
            batch.counts.total_line = line;
          }
          if (line >= options_.from_line) AddRow(record, batch, scratch);
        });
  }

 private:
  void SetHeader(Record record) {
    if (!fields_.empty()) Invalid("The header holds a carriage return");
    for (const std::string_view name : record) {
      if (name == Trimmed(name)) continue;
      Invalid("The header has spaces around {}. Give --trim to drop them from every unquoted field",
              Quoted(Trimmed(name)));
    }
    SetFields({record.begin(), record.end()});
    // Only a header such as export writes says that apostrophes are its guards.
    guarded_ = !options_.no_guard && EqualsIgnoringCase(fields_[key_].name, kRowKeyName);
  }

  void SetFields(std::vector<std::string> names) {
    while (names.size() > 1 && names.back().empty()) names.pop_back();
    fields_ = ParseFields(names, options_, target_.table ? &*target_.table : nullptr);
    names_ = std::move(names);
    for (std::size_t i = 0; i < fields_.size(); ++i) {
      if (fields_[i].role == Role::kKey) key_ = i;
      if (fields_[i].role == Role::kTimestamp) timestamp_ = i;
      if (fields_[i].role == Role::kTtl) ttl_ = i;
      if (fields_[i].role == Role::kCell) cells_.push_back(i);
      if (fields_[i].name.empty()) unnamed_.push_back(i);
    }
    // A memstore takes a row's cells fastest in their order.
    std::ranges::sort(
        cells_, {}, [&](std::size_t i) -> auto& { return fields_[i].column; });
    for (const std::size_t i : cells_) {
      const ColumnName& column = columns.emplace_back(fields_[i].column);
      target_.CheckFamily(column.family);
      if (schema.families.empty() || schema.families.back().name != column.family) {
        schema.families.push_back({.name = column.family});
      }
    }
  }

  // As when files are joined, or one with a header is given --columns.
  [[nodiscard]] bool IsHeader(Record record, std::uint64_t line) const {
    if (options_.columns.empty()) {
      return record.back().size() == names_.back().size() && record[0].ends_with(names_[0]) &&
             std::ranges::equal(record.subspan(1), std::span(names_).subspan(1));
    }
    const auto names_itself = [&](std::size_t i) {
      return EqualsIgnoringCase(record[i], fields_[i].column.qualifier);
    };
    return line == 1 && (record[key_].starts_with(kRowKeyName) ||
                         (cells_.size() > 1 && std::ranges::all_of(cells_, names_itself)));
  }

  void CheckShape(Record record, std::uint64_t line) const {
    while (record.size() > fields_.size() && record.back().empty()) {
      record = record.first(record.size() - 1);
    }
    if (record.size() != fields_.size()) {
      Invalid("Expected {} fields separated by {}, not {}. The line starts with {}", fields_.size(),
              Quoted(std::string(1, options_.Separator())), record.size(), Quoted(record[0]));
    }
    if (IsHeader(record, line))
      Invalid("This line is a header. Remove it, or --skip it if it is first");
    for (const std::size_t i : unnamed_) {
      if (!record[i].empty()) Invalid("Field {} has no name; name it - to leave it out", i + 1);
    }
    if (record[key_].empty()) Invalid("The row key, {}, is empty", Quoted(fields_[key_].name));
  }

  std::string_view ValueOf(Record record, std::size_t i, std::string& scratch) const {
    std::string_view text = record[i];
    if (guarded_ && text.front() == '\'' && NeedsGuard(text)) text.remove_prefix(1);
    return fields_[i].type == Type::kText ? text : ToBytes(fields_[i], text, scratch);
  }

  void AddRow(Record record, Batch& batch, std::string& scratch) const {
    const std::string_view key = ValueOf(record, key_, scratch);
    batch.BeginRow(
        key, timestamp_ ? ToMillis(fields_[*timestamp_], record[*timestamp_]) : target_.timestamp,
        ttl_ && !record[*ttl_].empty() ? ToMillis(fields_[*ttl_], record[*ttl_]) : kNoTtl);
    for (std::size_t n = 0; n < cells_.size(); ++n) {
      if (record[cells_[n]].empty()) continue;
      const std::string_view value = ValueOf(record, cells_[n], scratch);
      target_.CheckSize(key.size() + columns[n].family.size() + columns[n].qualifier.size() +
                        value.size());
      batch.Add(n, value);
    }
    batch.EndRow();
  }

  const Input& input_;
  const Options& options_;
  const Target& target_;
  std::vector<std::string> names_;
  std::vector<Field> fields_;
  bool guarded_ = false;

  // Indexes of fields.
  std::size_t key_ = 0;
  std::optional<std::size_t> timestamp_;
  std::optional<std::size_t> ttl_;
  std::vector<std::size_t> cells_;  // In the order of `columns`.
  std::vector<std::size_t> unnamed_;
};

}  // namespace

std::unique_ptr<Reader> NewCsvReader(Input& input, const Options& options, const Target& target) {
  return std::make_unique<CsvReader>(input, options, target);
}

}  // namespace hblite::transfer
