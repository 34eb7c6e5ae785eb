// A table to JSON Lines, the form that keeps all that a read can see:
//
//   {"hblite":1,"table":"t","attributes":{},"families":[{"name":"f",...}],"splits":["m"]}
//   {"row":"r","cells":[{"column":"f:q","timestamp":5,"ttl":60000,"value":{"hex":"00ff"}}]}
//   {"end":true}
//
// Bytes are a string if they are text, and otherwise {"hex":...}. A wide row takes several lines.
#include <fmt/format.h>

#include "cli/shell/refuse.h"
#include "cli/transfer/formats.h"
#include "cli/transfer/pipeline.h"
#include "cli/transfer/progress.h"
#include "cli/transfer/selection.h"
#include "cli/transfer/text.h"
#include "model/order.h"

namespace hblite::transfer {
namespace {

constexpr std::size_t kLineBytes = 1 << 20;  // After which a row goes on in another line.

// Most of a line is the same in each, and most strings need no escape. A general writer, which
// looks at every byte, takes three times as long.
class JsonWriter {
 public:
  void MoveTo(const Output& output) {
    output.Write(text_.view());
    text_.Clear();
  }

  void WriteSchema(const TableDescriptor& table, std::span<const RegionInfo> regions) {
    AddRaw(fmt::format(R"({{"hblite":{},"table":)", kJsonVersion));
    AddBytes(table.name);
    AddRaw(R"(,"attributes":)");
    AddAttributes(table.ToAttributes());
    AddRaw(R"(,"families":[)");
    for (const FamilyDescriptor& family : table.families) {
      AddRaw(R"({"name":)");
      AddBytes(family.name);
      AddRaw(R"(,"attributes":)");
      AddAttributes(family.ToAttributes());
      AddRaw(R"(,"configuration":)");
      AddAttributes(family.configuration);
      AddRaw("},");
    }
    EndList(R"(],"splits":[)");
    for (const RegionInfo& region : regions) {
      if (region.start_key.empty()) continue;
      AddBytes(region.start_key);
      AddRaw(",");
    }
    EndList("]}\n");
  }

  // As many of the cells of the first row as suit a line. Returns the rest.
  std::span<const Cell> WriteLine(std::span<const Cell> cells) {
    const std::size_t start = text_.size();
    const std::string_view row = cells[0].row;
    AddRaw(R"({"row":)");
    AddBytes(row);
    AddRaw(R"(,"cells":[)");
    for (; !cells.empty() && text_.size() - start < kLineBytes; cells = cells.subspan(1)) {
      if (cells[0].row.data() != row.data() && !SameBytes(cells[0].row, row)) break;
      AddCell(cells[0]);
    }
    EndList("]}\n");
    if (text_.size() - start >= kMaxRecordBytes) {
      shell::Invalid("A cell is too large to import again");
    }
    return cells;
  }

  void WriteEnd() { AddRaw("{\"end\":true}\n"); }

 private:
  [[gnu::always_inline]] void AddRaw(std::string_view text) { text_.Bytes(text); }

  // In place of the comma behind the last item, if there is one.
  void EndList(std::string_view end) {
    if (text_.view().ends_with(',')) text_.Commit(text_.At(text_.size() - 1));
    AddRaw(end);
  }

  [[gnu::flatten]] void AddCell(const Cell& cell) {
    AddRaw(R"({"column":)");
    char* name = column_.Reserve(cell.family.size() + 1 + cell.qualifier.size());
    AddBytes({name, WriteBytes(WriteFixed(WriteBytes(name, cell.family), ':'), cell.qualifier)});
    if (std::exchange(timestamp_, cell.timestamp) != cell.timestamp) {
      timestamp_text_ = fmt::format_int(cell.timestamp).c_str();
    }
    AddRaw(R"(,"timestamp":)");
    AddRaw(timestamp_text_);
    if (cell.is_marker()) {
      AddRaw(R"(,"type":)");
      AddBytes(hblite::NameOf(cell.type));
    } else {
      if (cell.ttl_ms != kNoTtl) {
        AddRaw(R"(,"ttl":)");
        AddRaw(fmt::format_int(cell.ttl_ms).c_str());
      }
      AddRaw(R"(,"value":)");
      AddBytes(cell.value);
    }
    AddRaw("},");
  }

  void AddAttributes(const Attributes& attributes) {
    AddRaw("{");
    for (const auto& [name, value] : attributes) {
      AddBytes(Bytes::ToStringBinary(name));
      AddRaw(":");
      AddBytes(value);
      AddRaw(",");
    }
    EndList("}");
  }

  void AddBytes(std::string_view bytes) {
    const Traits traits(bytes);
    if (!traits.is_text()) return AddHex(bytes);
    char* at = WriteFixed(text_.Reserve(2 * bytes.size() + 2), '"');
    at = traits.has_json_sign() ? WriteEscaped(at, bytes) : WriteBytes(at, bytes);
    text_.Commit(WriteFixed(at, '"'));
  }

  // Text has no other control characters.
  [[gnu::noinline]] static char* WriteEscaped(char* at, std::string_view text) {
    for (const char c : text) {
      if (static_cast<unsigned char>(c) >= ' ' && c != '"' && c != '\\') {
        *at++ = c;
      } else {
        *at++ = '\\';
        *at++ = c == '\t' ? 't' : c == '\n' ? 'n' : c == '\r' ? 'r' : c;
      }
    }
    return at;
  }

  [[gnu::noinline]] void AddHex(std::string_view bytes) {
    constexpr std::string_view kDigits = "0123456789abcdef";
    AddRaw(R"({"hex":")");
    char* at = text_.Reserve(2 * bytes.size());
    for (const unsigned char byte : bytes) {
      *at++ = kDigits[byte >> 4];
      *at++ = kDigits[byte & 15];
    }
    text_.Commit(at);
    AddRaw(R"("})");
  }

  Encoder text_;
  Encoder column_;
  std::int64_t timestamp_ = 0;  // The cells of a row often share one.
  std::string timestamp_text_ = "0";
};

// Spelling cells out takes longer than scanning them, so threads share it.
void WriteCells(Scanner scanner, const Output& output, Summary& summary) {
  struct Item {
    CellList cells;
    JsonWriter writer;
    std::uint64_t lines = 0;
  };
  Progress progress("Exporting", 0, "rows", output.is_terminal());
  const Row* row = scanner.Next();
  const auto read = [&](Item& item) {
    item.cells.Clear();
    for (std::size_t bytes = 0; row != nullptr && bytes < kWriteBytes / 2; row = scanner.Next()) {
      for (const Cell& cell : *row) {
        item.cells.Add(cell);
        bytes += cell.serialized_bytes();
      }
    }
    return !item.cells.cells().empty();
  };
  const auto spell = [](Item& item) {
    item.lines = 0;
    for (std::span<const Cell> rest = item.cells.cells(); !rest.empty(); ++item.lines) {
      rest = item.writer.WriteLine(rest);
    }
  };
  const auto write = [&](Item& item) {
    item.writer.MoveTo(output);
    summary.cells += item.cells.cells().size();
    progress.Set(summary.rows += item.lines);
  };
  Pipeline<Item>::Run({read, spell, write});
}

}  // namespace

Summary WriteJson(const Connection& db, Scan scan, const Options& options, const Output& output) {
  const TableDescriptor table = db.admin().DescribeTable(options.table);
  JsonWriter writer;
  writer.WriteSchema(table, db.admin().GetRegions(options.table));
  writer.MoveTo(output);

  const LosslessScans scans = ScansOf(table, scan.WithBatch(kScanBatchCells));
  Summary summary{.notes = scans.notes};
  for (const Scan& pass : {scans.visible, scans.raw}) {
    if (pass.columns.families().empty()) continue;
    WriteCells(db.table(options.table).Scan(pass), output, summary);
  }
  writer.WriteEnd();
  writer.MoveTo(output);
  return summary;
}

}  // namespace hblite::transfer
