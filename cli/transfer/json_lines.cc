// JSON Lines, the form that keeps all that a read can see:
//
//   {"hblite":1,"table":"t","attributes":{},"families":[{"name":"f",...}],"splits":["m"]}
//   {"row":"r","cells":[{"column":"f:q","timestamp":5,"ttl":60000,"value":{"hex":"00ff"}}]}
//   {"end":true}
//
// Bytes are a string if they are text, and otherwise {"hex":...}. A wide row takes several lines.
#define RAPIDJSON_HAS_STDSTRING 1
#include <rapidjson/document.h>
#include <rapidjson/error/en.h>
#include <rapidjson/writer.h>

#include <algorithm>
#include <boost/algorithm/hex.hpp>

#include "cli/shell/refuse.h"
#include "cli/transfer/fields.h"
#include "cli/transfer/formats.h"
#include "cli/transfer/pipeline.h"
#include "cli/transfer/progress.h"
#include "cli/transfer/selection.h"

namespace hblite::transfer {
namespace {

using Json = rapidjson::Value;
using shell::Invalid;
using shell::Quoted;

constexpr int kVersion = 1;
constexpr std::size_t kLineBytes = 1 << 20;  // After which a row goes on in another line.

std::string_view TextOf(const Json& string) {
  return {string.GetString(), string.GetStringLength()};
}

// The members with those names, null where missing. Any other is refused.
template <std::size_t kCount>
std::array<const Json*, kCount> Members(const Json& object, std::string_view what,
                                        const std::string_view (&names)[kCount]) {
  if (!object.IsObject()) Invalid("Expected an object for {}", what);
  std::array<const Json*, kCount> members{};
  for (const auto& member : object.GetObject()) {
    const std::size_t i = std::ranges::find(names, TextOf(member.name)) - names;
    if (i == kCount) {
      std::string known;
      for (const std::string_view name : names)
        known.append(known.empty() ? "" : ", ").append(name);
      Invalid("The key {} is unknown in {}, which takes {}", Quoted(TextOf(member.name)), what,
              known);
    }
    if (members[i] != nullptr) Invalid("The key '{}' is given twice", names[i]);
    members[i] = &member.value;
  }
  return members;
}

// The result may point into `scratch`.
std::string_view BytesOf(const Json* json, std::string_view key, std::string& scratch) {
  if (json != nullptr && json->IsString()) return TextOf(*json);
  const Json* hex = json != nullptr && json->IsObject() ? Members(*json, key, {"hex"})[0] : nullptr;
  if (hex == nullptr || !hex->IsString()) {
    Invalid(R"(Expected a string or {{"hex":"00ff"}} for '{}')", key);
  }
  const std::string_view digits = TextOf(*hex);
  try {
    scratch.resize(digits.size() / 2 + 1);
    return {scratch.data(), boost::algorithm::unhex(digits.begin(), digits.end(), scratch.data())};
  } catch (const boost::algorithm::hex_decode_error&) {
    Invalid("Expected pairs of hex digits for '{}', not {}", key, Quoted(digits));
  }
}

std::string BytesOf(const Json* json, std::string_view key) {
  std::string scratch;
  return std::string(BytesOf(json, key, scratch));
}

std::int64_t MillisOf(const Json* json, std::string_view key, std::int64_t otherwise) {
  if (json == nullptr || json->IsNull()) return otherwise;
  if (!json->IsInt64() || json->GetInt64() < 0 || json->GetInt64() == kLatestTimestamp) {
    Invalid("Expected a whole number of milliseconds for '{}'", key);
  }
  return json->GetInt64();
}

CellType MarkerOf(const Json& json, std::string_view qualifier) {
  using enum CellType;
  for (const CellType type : {kDelete, kDeleteColumn, kDeleteFamily, kDeleteFamilyVersion}) {
    if (!json.IsString() || TextOf(json) != hblite::NameOf(type)) continue;
    if (qualifier.empty() || type == kDelete || type == kDeleteColumn) return type;
  }
  Invalid(
      "Expected Delete or DeleteColumn for 'type', or without a qualifier also DeleteFamily or "
      "DeleteFamilyVersion");
}

std::span<const Json> ItemsOf(const Json* json, std::string_view key) {
  if (json == nullptr || !json->IsArray()) Invalid("Expected an array for '{}'", key);
  return {json->Begin(), json->End()};
}

// A key cannot be an object, so its odd bytes are \xNN.
Attributes AttributesOf(const Json* json, std::string_view key) {
  Attributes attributes;
  if (json == nullptr) return attributes;
  if (!json->IsObject()) Invalid("Expected an object for '{}'", key);
  for (const auto& member : json->GetObject()) {
    attributes[Bytes::ToBytesBinary(TextOf(member.name))] =
        BytesOf(&member.value, TextOf(member.name));
  }
  return attributes;
}

// Parses one line after another, in place and in the same memory.
class LineParser {
 public:
  // The line must be followed by a NUL, and hold no other.
  const Json& Parse(char* line) {
    values_.Clear();
    // Iterative, so that no nesting can overflow the stack.
    document_.ParseInsitu<rapidjson::kParseIterativeFlag>(line);
    if (document_.HasParseError()) {
      Invalid("Expected one whole JSON object on each line, but at byte {}: {}",
              document_.GetErrorOffset() + 1,
              rapidjson::GetParseError_En(document_.GetParseError()));
    }
    return document_;
  }

 private:
  std::vector<char> memory_ = std::vector<char>(64 << 10);
  rapidjson::MemoryPoolAllocator<> values_{memory_.data(), memory_.size()};
  rapidjson::Document document_{&values_};
};

void CheckEncoding(std::string_view line) {
  if (const std::size_t bad = FindNonUtf8(line); bad != std::string_view::npos) {
    Invalid("JSON must be UTF-8, and the byte {} is not", Quoted(line.substr(bad, 1)));
  }
}

class JsonReader : public Reader {
 public:
  JsonReader(Input& input, const Options& options, Target& target)
      : input_(input), options_(options), target_(target) {
    std::string_view first = input.Peek();
    for (; !first.empty() && Trimmed(first).empty(); first = input.Peek()) input.Drop(first);
    try {
      if (first.empty()) Invalid("The file is empty");
      CheckEncoding(first);
      LineParser parser;
      std::string copy(first);
      const Json& json = parser.Parse(copy.data());
      needs_end = json.IsObject() && json.HasMember("hblite");
      if (needs_end) ReadSchema(json);
    } catch (const Error& error) {
      throw input.At(input.line(), error);
    }
    if (!needs_end) return;
    input.Drop(first);
    if (!target.table) target.table = schema;
  }

  void Parse(Chunk& chunk, Batch& batch) const override {
    LineParser parser;
    std::array<std::string, 3> scratch;
    std::string& text = chunk.text;
    std::uint64_t line = chunk.first_line;
    for (std::size_t at = 0, end = 0; at < text.size(); at = end + 1, ++line) {
      end = std::min(text.find(input_.line_end(), at), text.size());
      text[end] = '\0';
      const std::string_view record(&text[at], end - at);
      if (Trimmed(record).empty()) continue;
      try {
        if (batch.counts.end_line != 0) Invalid("The file goes on after its end line");
        CheckEncoding(record);
        const Json& json = parser.Parse(&text[at]);
        if (json.IsObject() && json.MemberCount() == 1 && json.HasMember("end")) {
          batch.counts.end_line = line;
        } else if (line >= options_.from_line) {
          AddRow(json, batch, scratch);
        }
      } catch (const Error& error) {
        throw input_.At(line, error);
      }
    }
  }

 private:
  void ReadSchema(const Json& json) {
    if (!json["hblite"].IsInt() || json["hblite"].GetInt() != kVersion) {
      throw Error(ErrorCode::kNewerFormat, "This hblite reads only version 1 of the format");
    }
    const auto [version, table, attributes, families, splits] =
        Members(json, "the schema", {"hblite", "table", "attributes", "families", "splits"});
    schema.name = options_.table;
    for (const auto& [key, value] : AttributesOf(attributes, "attributes")) schema.Set(key, value);
    for (const Json& item : ItemsOf(families, "families")) {
      const auto [name, own, configuration] =
          Members(item, "a family", {"name", "attributes", "configuration"});
      FamilyDescriptor& family = schema.families.emplace_back();
      CheckFamilyName(family.name = BytesOf(name, "name"));
      for (const auto& [key, value] : AttributesOf(own, "attributes")) family.Set(key, value);
      family.configuration = AttributesOf(configuration, "configuration");
    }
    if (splits == nullptr) return;
    for (const Json& key : ItemsOf(splits, "splits")) {
      CheckRow(split_keys.emplace_back(BytesOf(&key, "splits")));
    }
  }

  void AddRow(const Json& json, Batch& batch, std::array<std::string, 3>& scratch) const {
    const auto [row, cells] = Members(json, "a row", {"row", "cells"});
    const std::string_view key = BytesOf(row, "row", scratch[0]);
    batch.BeginRow(key, 0, kNoTtl);
    for (const Json& item : ItemsOf(cells, "cells")) {
      const auto [column, timestamp, value, ttl, type] =
          Members(item, "a cell", {"column", "timestamp", "value", "ttl", "type"});
      const std::string_view name = BytesOf(column, "column", scratch[1]);
      const std::size_t colon = name.find(':');
      if (colon == name.npos)
        Invalid("Expected FAMILY:QUALIFIER for 'column', not {}", Quoted(name));
      const Cell cell = {
          .family = name.substr(0, colon),
          .qualifier = name.substr(colon + 1),
          .value = type != nullptr ? "" : BytesOf(value, "value", scratch[2]),
          .timestamp = MillisOf(timestamp, "timestamp", target_.timestamp),
          .ttl_ms = MillisOf(ttl, "ttl", kNoTtl),
          .type = type != nullptr ? MarkerOf(*type, name.substr(colon + 1)) : CellType::kPut};
      if (cell.is_marker() && (timestamp == nullptr || value != nullptr || ttl != nullptr)) {
        Invalid("A cell with a 'type' has a 'timestamp', and no 'value' or 'ttl'");
      }
      target_.CheckFamily(cell.family);
      target_.CheckSize(key.size() + name.size() - 1 + cell.value.size());
      batch.Add(cell);
    }
    batch.EndRow();
  }

  const Input& input_;
  const Options& options_;
  const Target& target_;
};

class JsonWriter {
 public:
  void MoveTo(const Output& output) {
    output.Write({text_.GetString(), text_.GetSize()});
    text_.Clear();
  }

  void WriteSchema(const TableDescriptor& table, std::span<const RegionInfo> regions) {
    json_.StartObject();
    json_.Key("hblite");
    json_.Int(kVersion);
    Add("table", table.name);
    Add("attributes", table.ToAttributes());
    StartArray("families");
    for (const FamilyDescriptor& family : table.families) {
      json_.StartObject();
      Add("name", family.name);
      Add("attributes", family.ToAttributes());
      Add("configuration", family.configuration);
      json_.EndObject();
    }
    json_.EndArray();
    StartArray("splits");
    for (const RegionInfo& region : regions) {
      if (!region.start_key.empty()) AddBytes(region.start_key);
    }
    json_.EndArray();
    EndLine();
  }

  // As many of the cells of the first row as suit a line. Returns the rest.
  std::span<const Cell> WriteLine(std::span<const Cell> cells) {
    const std::size_t start = text_.GetSize();
    json_.StartObject();
    const std::string_view row = cells[0].row;
    Add("row", row);
    StartArray("cells");
    for (; !cells.empty() && text_.GetSize() - start < kLineBytes; cells = cells.subspan(1)) {
      const Cell& cell = cells[0];
      if (cell.row.data() != row.data() && cell.row != row) break;
      json_.StartObject();
      Add("column", column_.assign(cell.family).append(1, ':').append(cell.qualifier));
      Add("timestamp", cell.timestamp);
      if (cell.is_marker()) {
        Add("type", hblite::NameOf(cell.type));
      } else {
        if (cell.ttl_ms != kNoTtl) Add("ttl", cell.ttl_ms);
        Add("value", cell.value);
      }
      json_.EndObject();
    }
    json_.EndArray();
    if (text_.GetSize() - start >= kMaxRecordBytes - 2)
      Invalid("A cell is too large to import again");
    EndLine();
    return cells;
  }

  void WriteEnd() {
    json_.StartObject();
    json_.Key("end");
    json_.Bool(true);
    EndLine();
  }

 private:
  void AddKey(std::string_view key) { json_.Key(key.data(), key.size()); }

  void AddBytes(std::string_view bytes) {
    if (IsText(bytes)) {
      json_.String(bytes.empty() ? "" : bytes.data(), bytes.size());
      return;
    }
    hex_.resize(2 * bytes.size());
    boost::algorithm::hex_lower(bytes.begin(), bytes.end(), hex_.data());
    json_.StartObject();
    AddKey("hex");
    json_.String(hex_);
    json_.EndObject();
  }

  void Add(std::string_view key, std::string_view bytes) {
    AddKey(key);
    AddBytes(bytes);
  }

  void Add(std::string_view key, std::int64_t number) {
    AddKey(key);
    json_.Int64(number);
  }

  void Add(std::string_view key, const Attributes& attributes) {
    AddKey(key);
    json_.StartObject();
    for (const auto& [name, value] : attributes) Add(Bytes::ToStringBinary(name), value);
    json_.EndObject();
  }

  void StartArray(std::string_view key) {
    AddKey(key);
    json_.StartArray();
  }

  void EndLine() {
    json_.EndObject();
    text_.Put('\n');
    json_.Reset(text_);
  }

  rapidjson::StringBuffer text_;
  rapidjson::Writer<rapidjson::StringBuffer> json_{text_};
  std::string column_;
  std::string hex_;
};

// Spelling cells out takes several times as long as scanning them, so threads share it.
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

std::unique_ptr<Reader> NewJsonReader(Input& input, const Options& options, Target& target) {
  return std::make_unique<JsonReader>(input, options, target);
}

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
