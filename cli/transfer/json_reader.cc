// JSON Lines to batches. json_writer.cc shows the form.

// RapidJSON 1.1 adds an offset to the null pointer of a stack that it has yet to allocate.
#include <rapidjson/allocators.h>
#include <rapidjson/internal/swap.h>
#ifdef __clang__
#pragma clang attribute push(__attribute__((no_sanitize("pointer-overflow"))), apply_to = function)
#endif
#include <rapidjson/internal/stack.h>
#ifdef __clang__
#pragma clang attribute pop
#endif

#include <rapidjson/document.h>
#include <rapidjson/error/en.h>

#include <algorithm>
#include <cmath>

#include "cli/shell/refuse.h"
#include "cli/transfer/formats.h"
#include "cli/transfer/text.h"

namespace hblite::transfer {
namespace {

using Json = rapidjson::Value;
using shell::Invalid;
using shell::Quoted;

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

// False unless they are pairs of hex digits. Random ones would defeat a branch on each.
bool FromHex(std::string_view digits, std::string& bytes) {
  static constexpr auto kValues = [] {
    std::array<int, 256> values{};
    values.fill(-1);
    for (int i = 0; i < 16; ++i) values["0123456789abcdef"[i]] = values["0123456789ABCDEF"[i]] = i;
    return values;
  }();
  const auto value = [&](std::size_t i) { return kValues[static_cast<unsigned char>(digits[i])]; };
  bytes.resize(digits.size() / 2);
  int all = 0;
  for (std::size_t at = 0; char& byte : bytes) {
    const int pair = value(at) * 16 | value(at + 1);
    byte = static_cast<char>(pair);
    all |= pair;
    at += 2;
  }
  return all >= 0 && digits.size() % 2 == 0;
}

// The result may point into `scratch`.
std::string_view BytesOf(const Json* json, std::string_view key, std::string& scratch) {
  if (json != nullptr && json->IsString()) return TextOf(*json);
  const Json* hex = json != nullptr && json->IsObject() ? Members(*json, key, {"hex"})[0] : nullptr;
  if (hex == nullptr || !hex->IsString()) {
    Invalid(R"(Expected a string or {{"hex":"00ff"}} for '{}')", key);
  }
  if (FromHex(TextOf(*hex), scratch)) return scratch;
  Invalid("Expected pairs of hex digits for '{}', not {}", key, Quoted(TextOf(*hex)));
}

std::string BytesOf(const Json* json, std::string_view key) {
  std::string scratch;
  return std::string(BytesOf(json, key, scratch));
}

// Tools that keep every number as a double may write 5 as 5.0. Past 2^53 they lose digits.
std::optional<std::int64_t> WholeNumberOf(const Json& json) {
  if (json.IsInt64()) return json.GetInt64();
  if (!json.IsDouble() || std::abs(json.GetDouble()) >= 0x1p53 ||
      std::trunc(json.GetDouble()) != json.GetDouble())
    return std::nullopt;
  return static_cast<std::int64_t>(json.GetDouble());
}

std::int64_t MillisOf(const Json* json, std::string_view key, std::int64_t otherwise) {
  if (json == nullptr || json->IsNull()) return otherwise;
  const std::int64_t millis = WholeNumberOf(*json).value_or(-1);
  if (millis < 0 || millis == kLatestTimestamp) {
    Invalid("Expected a whole number of milliseconds for '{}'", key);
  }
  return millis;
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
    if (!json["hblite"].IsNumber())
      Invalid("Expected the format's version, a number, for 'hblite'");
    if (WholeNumberOf(json["hblite"]) != kJsonVersion) {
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

}  // namespace

std::unique_ptr<Reader> NewJsonReader(Input& input, const Options& options, Target& target) {
  return std::make_unique<JsonReader>(input, options, target);
}

}  // namespace hblite::transfer
