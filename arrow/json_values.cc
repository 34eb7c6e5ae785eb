// A ROW, an ARRAY or a MAP in one cell, which Flink has no bytes for. Its leaves are read as text,
// whether JSON gives them as strings or as numbers, so a DECIMAL never passes through a double.
#include <fmt/core.h>
#include <rapidjson/document.h>
#include <rapidjson/error/en.h>

#include <algorithm>

#include "arrow/cell_values.h"
#include "hblite/bytes.h"
#include "model/attribute.h"

namespace hblite::columnar {
namespace {

using Json = rapidjson::Value;

std::string_view TextOf(const Json& json) { return {json.GetString(), json.GetStringLength()}; }

// Recurses as deep as the type does, whatever the text holds.
class JsonDecoder {
 public:
  explicit JsonDecoder(bool case_sensitive) : case_sensitive_(case_sensitive) {}

  void Decode(const Json& json, ColumnArray& column, std::size_t at) const {
    const Type& type = column.type();
    if (json.IsNull()) return column.PadWithNulls(at + 1);
    if (json.IsArray() != (type.kind == Kind::kArray) ||
        json.IsObject() != (type.kind == Kind::kRow || type.kind == Kind::kMap)) {
      const char* other = json.IsObject() ? "an object" : "a single value";
      Refuse(fmt::format("{} stands for {}", json.IsArray() ? "an array" : other, type.ToString()));
    }
    if (type.kind == Kind::kRow) return DecodeRow(json, column, at);
    if (type.kind == Kind::kMap) return DecodeMap(json, column, at);
    if (type.kind != Kind::kArray) return DecodeLeaf(json, column, at);
    ColumnArray& elements = column.child(0);
    for (const Json& element : json.GetArray()) Decode(element, elements, elements.length());
    column.SetList(at);
  }

 private:
  static void DecodeLeaf(const Json& json, ColumnArray& column, std::size_t at) {
    const std::string_view text = json.IsBool() ? (json.IsTrue() ? "true" : "false") : TextOf(json);
    if (column.type().kind == Kind::kBytes) return column.SetBytes(at, Bytes::ToBytesBinary(text));
    if (DecodeText(text, column, at)) return;
    Refuse(fmt::format("{} is no {}. Expected {}", Shown(text), column.type().ToString(),
                       Expected(column.type(), ValueEncoding::kText)));
  }

  // Members that the type lacks are left out.
  void DecodeRow(const Json& json, ColumnArray& row, std::size_t at) const {
    const std::vector<Type>& fields = row.type().children;
    row.SetValid(at);
    for (const auto& member : json.GetObject()) {
      const std::string_view name = TextOf(member.name);
      const auto found = std::ranges::find_if(fields, [&](const Type& field) {
        return case_sensitive_ ? field.name == name : EqualsIgnoringCase(field.name, name);
      });
      if (found == fields.end()) continue;
      ColumnArray& field = row.child(found - fields.begin());
      if (field.length() > at) Refuse(fmt::format("it has the field {} twice", Shown(name)));
      Decode(member.value, field, at);
    }
  }

  void DecodeMap(const Json& json, ColumnArray& map, std::size_t at) const {
    ColumnArray& entries = map.child(0);
    ColumnArray& keys = entries.child(0);
    std::vector<std::string_view> seen;
    for (const auto& member : json.GetObject()) {
      const std::size_t entry = entries.length();
      const std::string_view key = seen.emplace_back(TextOf(member.name));
      if (!DecodeKey(key, ValueEncoding::kText, 0, keys, entry)) {
        Refuse(fmt::format("the key {} is no {}. Expected {}", Shown(key), keys.type().ToString(),
                           ExpectedOfKey(keys.type(), ValueEncoding::kText, 0)));
      }
      Decode(member.value, entries.child(1), entry);
      entries.SetValid(entry);
    }
    std::ranges::sort(seen);
    if (const auto twice = std::ranges::adjacent_find(seen); twice != seen.end()) {
      Refuse(fmt::format("it has the key {} twice", Shown(*twice)));
    }
    map.SetList(at);
  }

  const bool case_sensitive_;
};

}  // namespace

void DecodeJson(std::string_view text, bool case_sensitive, ColumnArray& column, std::size_t at) {
  constexpr unsigned kFlags =
      rapidjson::kParseIterativeFlag | rapidjson::kParseNumbersAsStringsFlag;
  alignas(std::max_align_t) char first_block[4096];
  rapidjson::MemoryPoolAllocator<> memory(first_block, sizeof first_block);
  rapidjson::Document document(&memory);
  rapidjson::MemoryStream in(text.data(), text.size());
  if (document.ParseStream<kFlags>(in).HasParseError()) {
    Refuse(fmt::format("it is not JSON, at byte {}. {}", document.GetErrorOffset(),
                       rapidjson::GetParseError_En(document.GetParseError())));
  }
  // The parser takes a NUL for the end.
  if (in.Tell() != text.size()) Refuse(fmt::format("it is not JSON, at byte {}", in.Tell()));
  JsonDecoder(case_sensitive).Decode(document, column, at);
}

}  // namespace hblite::columnar
