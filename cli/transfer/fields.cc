#include "cli/transfer/fields.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <set>

#include "cli/shell/refuse.h"
#include "model/attribute.h"

namespace hblite::transfer {
namespace {

using Role = Field::Role;
using shell::Invalid;
using shell::Quoted;

// In the order of Type.
constexpr auto kTypeNames = std::to_array<std::string_view>(
    {"text", "binary", "long", "int", "short", "double", "float", "boolean"});

std::string_view TypeName(Type type) { return kTypeNames[static_cast<std::size_t>(type)]; }

void SetType(Field& field, std::string_view name) {
  const auto* known = std::ranges::find_if(
      kTypeNames, [&](std::string_view type) { return EqualsIgnoringCase(type, name); });
  if (known == kTypeNames.end()) {
    Invalid("The type of {} must be one of {}, not {}", Quoted(field.name),
            fmt::to_string(fmt::join(kTypeNames, ", ")), Quoted(name));
  }
  field.type = static_cast<Type>(known - kTypeNames.begin());
}

// By ImportTsv's names.
Role RoleOf(std::string_view name) {
  const auto is = [&](std::string_view known) { return EqualsIgnoringCase(name, known); };
  if (is("HBASE_ATTRIBUTES_KEY") || is("HBASE_CELL_VISIBILITY")) {
    shell::Unsupported("The column {} is not supported; name it - to leave it out", name);
  }
  if (is(kRowKeyName)) return Role::kKey;
  if (is("HBASE_TS_KEY")) return Role::kTimestamp;
  if (is("HBASE_CELL_TTL")) return Role::kTtl;
  return name == "-" || name.empty() ? Role::kSkipped : Role::kCell;
}

// Leaves the family empty if the name has none.
Field ParseField(std::string_view text, const Options& options) {
  const std::size_t first = text.find(':');
  const std::size_t last = text.rfind(':');
  Field field = {.name = std::string(text), .role = RoleOf(text.substr(0, first))};
  if (field.role == Role::kCell && !options.family.empty()) {
    field.column = {options.family, field.name};
    return field;
  }
  if (first != text.npos && (field.role != Role::kCell || last != first)) {
    field.name.resize(last);
    SetType(field, text.substr(last + 1));
  }
  if (field.role != Role::kCell) return field;
  if (first == text.npos && options.columns.empty()) {
    field.column.qualifier = field.name;
  } else {  // In ImportTsv's list, a name without a colon is a family.
    field.column.family = Bytes::ToBytesBinary(text.substr(0, first));
    if (first != text.npos)
      field.column.qualifier = Bytes::ToBytesBinary(field.name.substr(first + 1));
  }
  return field;
}

// Null if there is none.
Field* FindField(std::vector<Field>& fields, std::string_view name) {
  auto found = std::ranges::find(fields, name, &Field::name);
  if (found == fields.end()) {
    found = std::ranges::find_if(
        fields, [&](const Field& field) { return EqualsIgnoringCase(field.name, name); });
  }
  return found == fields.end() ? nullptr : &*found;
}

[[noreturn]] void RefuseKeyless(std::span<const std::string> names, const Options& options) {
  const std::string shown = Quoted(fmt::format("{}", fmt::join(names, "', '")));
  if (!options.columns.empty()) Invalid("--columns needs one {}, and has {}", kRowKeyName, shown);
  const std::size_t other = names[0].find_first_of(",;\t|");
  if (names[0].starts_with("sep=")) {
    Invalid("The line {} is no header; give --skip 1{}", shown,
            names[0].size() == 5 ? fmt::format(" --separator '{}'", names[0][4]) : "");
  }
  if (names.size() == 1 && other != std::string::npos) {
    Invalid("The header is the one field {}; give --separator '{}', or --skip for a title", shown,
            names[0][other] == '\t' ? "\\t" : names[0].substr(other, 1));
  }
  Invalid(
      "No field of the header {} is {}. Name the row key with --key, pass over a title with "
      "--skip, or give --columns if there is no header",
      shown, options.key.empty() ? std::string(kRowKeyName) : Quoted(options.key));
}

template <typename Number>
bool Parse(std::string_view text, Number& number) {
  text = Trimmed(text);
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  // So pandas writes whole numbers in a column with gaps. "1.000" could mean a thousand.
  if (std::is_integral_v<Number> && text.ends_with(".0")) text.remove_suffix(2);
  const auto result = std::from_chars(text.data(), text.data() + text.size(), number);
  return result.ec == std::errc() && result.ptr == text.data() + text.size();
}

template <typename Number>
std::string NumberToBytes(const Field& field, std::string_view text,
                          std::string (*encode)(Number)) {
  Number number = 0;
  if (Parse(text, number)) return encode(number);
  Invalid("{} has the type {}, and {} is {}", Quoted(field.name), TypeName(field.type),
          Quoted(text),
          std::is_integral_v<Number>
              ? fmt::format("no whole number from {} to {}, in digits alone",
                            std::numeric_limits<Number>::min(), std::numeric_limits<Number>::max())
              : "no such number, written as -1234.5 or 1e-3");
}

template <typename Number>
std::string_view NumberToText(Number number, std::string& scratch) {
  constexpr std::size_t kLongest = 32;
  scratch.resize(kLongest);
  return {scratch.data(), std::to_chars(scratch.data(), scratch.data() + kLongest, number).ptr};
}

// What could be read as part of a list, a type or a formula becomes \xNN.
std::string EscapeName(std::string_view bytes) {
  const bool text = IsText(bytes);
  std::string name;
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    const auto c = static_cast<unsigned char>(bytes[i]);
    const bool first =
        i == 0 && (NeedsGuard(bytes) || EqualsIgnoringCase(bytes.substr(0, 6), "HBASE_"));
    const bool escaped = first || c < ' ' || (c > '~' && !text) || c == '\\' || c == ':' ||
                         c == ',' || (c == ' ' && (i == 0 || i + 1 == bytes.size()));
    name += escaped ? fmt::format("\\x{:02X}", c) : std::string(1, bytes[i]);
  }
  return name;
}

}  // namespace

std::vector<std::string> SplitColumnList(std::string_view list) {
  std::vector<std::string> names;
  for (std::size_t start = 0, end = 0; end != list.npos; start = end + 1) {
    end = list.find(',', start);
    names.emplace_back(Trimmed(list.substr(start, end - start)));
  }
  return names;
}

std::vector<Field> ParseFields(std::span<const std::string> names, const Options& options,
                               const TableDescriptor* table) {
  if (names.size() > kMaxCsvFields) Invalid("A line may have at most {} fields", kMaxCsvFields);
  const auto is_key = [&](std::string_view name) {
    return options.key.empty() ? RoleOf(name.substr(0, name.find(':'))) == Role::kKey
                               : EqualsIgnoringCase(name, options.key);
  };
  if (std::ranges::none_of(names, is_key)) RefuseKeyless(names, options);
  std::vector<Field> fields;
  std::set<std::pair<Role, ColumnName>> seen;
  for (const std::string& name : names) {
    Field field = !options.key.empty() && is_key(name) ? Field{.name = name, .role = Role::kKey}
                                                       : ParseField(name, options);
    if (field.role == Role::kCell && field.column.family.empty()) {
      if (table == nullptr || table->families.size() != 1) {
        Invalid("The column {} names no family; write FAMILY:QUALIFIER, or give --family",
                Quoted(name));
      }
      field.column.family = table->families[0].name;
    }
    if (field.role != Role::kSkipped && !seen.emplace(field.role, field.column).second) {
      Invalid("{} is given twice", field.role == Role::kKey ? "The row key" : Quoted(field.name));
    }
    fields.push_back(std::move(field));
  }
  ApplyTypes(options.types, fields);
  return fields;
}

void ApplyTypes(std::span<const std::string> types, std::vector<Field>& fields) {
  for (const std::string_view given : types) {
    const std::size_t equals = given.rfind('=');
    if (equals == given.npos) Invalid("--type takes NAME=TYPE, not {}", Quoted(given));
    Field* field = FindField(fields, given.substr(0, equals));
    if (field == nullptr)
      Invalid("--type names {}, which is no column", Quoted(given.substr(0, equals)));
    SetType(*field, given.substr(equals + 1));
  }
}

std::string NameOf(const ColumnName& column) {
  return EscapeName(column.family) + ":" + EscapeName(column.qualifier);
}

std::string HeadingOf(const Field& field) {
  const std::string name = field.role == Role::kCell ? NameOf(field.column) : field.name;
  return field.type == Type::kText ? name : fmt::format("{}:{}", name, TypeName(field.type));
}

std::string_view ToBytes(const Field& field, std::string_view text, std::string& scratch) {
  switch (field.type) {
    case Type::kText:
      return text;
    case Type::kBinary:
      return scratch = Bytes::ToBytesBinary(text);
    case Type::kLong:
      return scratch = NumberToBytes(field, text, Bytes::FromLong);
    case Type::kInt:
      return scratch = NumberToBytes(field, text, Bytes::FromInt);
    case Type::kShort:
      return scratch = NumberToBytes(field, text, Bytes::FromShort);
    case Type::kDouble:
      return scratch = NumberToBytes(field, text, Bytes::FromDouble);
    case Type::kFloat:
      return scratch = NumberToBytes(field, text, Bytes::FromFloat);
    default:
      return scratch = Bytes::FromBoolean(ParseBoolean(field.name, Trimmed(text)));
  }
}

std::string_view ToText(const Field& field, std::string_view bytes, std::string& scratch) {
  switch (field.type) {
    case Type::kText:
      return bytes;
    case Type::kBinary:
      return scratch = Bytes::ToStringBinary(bytes);
    case Type::kLong:
      return NumberToText(Bytes::ToLong(bytes), scratch);
    case Type::kInt:
      return NumberToText(Bytes::ToInt(bytes), scratch);
    case Type::kShort:
      return NumberToText(Bytes::ToShort(bytes), scratch);
    case Type::kDouble:
      return NumberToText(Bytes::ToDouble(bytes), scratch);
    case Type::kFloat:
      return NumberToText(Bytes::ToFloat(bytes), scratch);
    default:
      return Bytes::ToBoolean(bytes) ? "true" : "false";
  }
}

std::int64_t ToMillis(const Field& field, std::string_view text) {
  std::int64_t millis = 0;
  if (!Parse(text, millis) || millis < 0 || millis == kLatestTimestamp) {
    Invalid("{} needs milliseconds in digits alone, not {}", field.name, Quoted(text));
  }
  return millis;
}

}  // namespace hblite::transfer
