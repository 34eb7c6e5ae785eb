#include "arrow/row_decoder.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "arrow/cell_values.h"
#include "hblite/bytes.h"
#include "hblite/error.h"

namespace hblite::columnar {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;

char Lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

// Names are mostly too short to be worth a call.
bool Same(std::string_view a, std::string_view b) {
  if (a.size() != b.size()) return false;
  if (a.size() > 8) return a == b;
  for (std::size_t i = 0; i < a.size(); ++i) {
    if (a[i] != b[i]) return false;
  }
  return true;
}

// Arrow's names are UTF-8, and end at a NUL.
bool IsName(std::string_view name) { return IsUtf8(name) && name.find('\0') == kNowhere; }

// ToBytesBinary gives the bytes back.
std::string AsName(std::string_view bytes) {
  const auto needs_escape = [](unsigned char c) { return c < ' ' || c == '\\' || c == 0x7F; };
  if (IsUtf8(bytes) && std::ranges::none_of(bytes, needs_escape)) return std::string(bytes);
  return Bytes::ToStringBinary(bytes);
}

std::string FillName(std::string_view pattern, const Cell& cell) {
  constexpr std::string_view kFamily = "{family}";
  constexpr std::string_view kQualifier = "{qualifier}";
  std::string name;
  while (!pattern.empty()) {
    if (pattern.starts_with(kFamily)) {
      name += AsName(cell.family);
      pattern.remove_prefix(kFamily.size());
    } else if (pattern.starts_with(kQualifier)) {
      name += AsName(cell.qualifier);
      pattern.remove_prefix(kQualifier.size());
    } else {
      name += pattern.front();
      pattern.remove_prefix(1);
    }
  }
  return name;
}

std::string ColumnOf(std::string_view family, std::string_view qualifier) {
  return std::string(family).append(":").append(qualifier);
}

// Adds what was being done to the message of a refusal.
template <typename Work, typename Describe>
void InContext(const Work& work, const Describe& describe) {
  try {
    work();
  } catch (const Error& error) {
    Refuse(fmt::format("{}: {}", describe(), error.what()));
  }
}

}  // namespace

RowDecoder::RowDecoder(ArrowMapping mapping) : mapping_(std::move(mapping)) {
  if (mapping_.discover) {
    discovered_type_ = Type::Parse(*mapping_.discover);
    CheckFields(discovered_type_);
    if (mapping_.discovered_name.find("{qualifier}") == kNowhere) {
      Refuse("The name of discovered columns must have {qualifier} in it");
    }
  } else if (mapping_.columns.empty()) {
    Refuse("A mapping needs a column, or a type for those that it discovers");
  }
  for (std::size_t i = 0; i < mapping_.columns.size(); ++i) {
    InContext([&] { AddColumn(i); }, [&] { return "Column " + Shown(mapping_.columns[i].name); });
  }
  for (std::size_t i = 0; i + 1 < parts_.size() && mapping_.key_delimiter.empty(); ++i) {
    if (parts_[i].width > 0) continue;
    Refuse(fmt::format("Column {}: This part of the key needs a width, or the key a delimiter",
                       Shown(mapping_.columns[parts_[i].target.column].name)));
  }
}

void RowDecoder::AddColumn(std::size_t index) {
  const ArrowColumn& column = mapping_.columns[index];
  const std::string_view source = column.source;
  const bool is_key = source == ":key" || source == ":part";
  if (column.name.empty() || !IsName(column.name)) Refuse("A name is UTF-8 text, and not empty");
  if (!names_.insert(Folded(column.name)).second) {
    Refuse(fmt::format("Another column has the name {}{}", Shown(column.name),
                       mapping_.case_sensitive ? "" : ", if case is ignored"));
  }
  if (column.width > 0 && !is_key) Refuse("Only a :key or a :part has a width");

  Type type = Type::Parse(column.type);
  CheckFields(type);
  type.name = column.name;
  type.nullable = !source.starts_with(':');
  const Target target{&batch_.AddField(std::move(type)), index, column.encoding};
  CountColumn(*target.array);

  const std::size_t colon = source.find(':');
  if (is_key) {
    AddKeyColumn(target);
  } else if (source == ":deleted") {
    if (target.array->type().kind != Kind::kBoolean) Refuse(":deleted is a BOOLEAN");
    if (deleted_ != nullptr) Refuse("Another column has the source :deleted");
    deleted_ = target.array;
  } else if (colon == 0 || source.empty()) {
    Refuse(fmt::format("A source is family:qualifier, family, :key, :part or :deleted, not {}",
                       Shown(source)));
  } else if (colon == kNowhere) {
    AddFamily(target);
  } else {
    AddRoute(target, source.substr(0, colon), source.substr(colon + 1));
  }
}

void RowDecoder::AddKeyColumn(const Target& target) {
  const ArrowColumn& column = mapping_.columns[target.column];
  const Type& type = target.array->type();
  if (!type.can_be_key()) Refuse(fmt::format("A key cannot be of type {}", type.ToString()));
  std::size_t width = column.width;
  if (column.source == ":key") return keys_.push_back({target, width});
  if (width == 0 && column.encoding == ValueEncoding::kBinary) width = type.binary_bytes();
  parts_.push_back({target, width});
}

void RowDecoder::AddFamily(const Target& target) {
  const std::string& family = mapping_.columns[target.column].source;
  const Type& type = target.array->type();
  if (type.kind != Kind::kRow && type.kind != Kind::kMap) {
    Refuse(fmt::format("A whole family is a ROW or a MAP, not {}. One column is family:qualifier",
                       type.ToString()));
  }
  if (std::ranges::find(families_, family, &Family::name) != families_.end()) {
    Refuse(fmt::format("Another column has the source {}", Shown(family)));
  }
  families_.push_back({target, family});
  for (std::size_t i = 0; type.kind == Kind::kRow && i < type.children.size(); ++i) {
    slot_bytes_ -= target.array->child(i).SlotBytes();  // It was counted with its ROW.
    CountColumn(target.array->child(i));
    AddRoute({&target.array->child(i), target.column, target.encoding}, family,
             Bytes::ToBytesBinary(type.children[i].name));
  }
}

RowDecoder::Route& RowDecoder::AddRoute(const Target& target, std::string_view family,
                                        std::string_view qualifier) {
  const auto [entry, is_new] = routes_.try_emplace(
      SourceOf(family, qualifier), Route{target, std::string(family), std::string(qualifier)});
  if (is_new) return entry->second;
  Refuse(fmt::format("The column {} has the source {} already",
                     Shown(mapping_.columns[entry->second.target.column].name),
                     Shown(ColumnOf(family, entry->second.qualifier))));
}

void RowDecoder::CheckFields(const Type& type) const {
  std::set<std::string> names;
  for (const Type& field : type.children) {
    if (!IsName(field.name)) Refuse(fmt::format("The field {} is not text", Shown(field.name)));
    if (!names.insert(Folded(field.name)).second) {
      Refuse(fmt::format("A ROW has the field {} twice", Shown(field.name)));
    }
    CheckFields(field);
  }
}

void RowDecoder::CountColumn(const ColumnArray& array) {
  slot_bytes_ += array.SlotBytes();
  if (++column_count_ <= mapping_.max_columns) return;
  Refuse(fmt::format("There would be over {} columns. Raise max_columns, or make the family a MAP",
                     mapping_.max_columns));
}

RowDecoder::Route& RowDecoder::Discover(const Cell& cell, const Family* row) {
  if (row == nullptr) {
    mapping_.columns.push_back({FillName(mapping_.discovered_name, cell),
                                ColumnOf(cell.family, cell.qualifier), *mapping_.discover,
                                mapping_.discover_encoding});
    AddColumn(mapping_.columns.size() - 1);
    return routes_.at(SourceOf(cell.family, cell.qualifier));
  }
  Type type = discovered_type_;
  type.name = AsName(cell.qualifier);
  Target field = row->target;
  field.array = &row->target.array->AddField(std::move(type));
  CountColumn(*field.array);
  mapping_.columns[field.column].type = row->target.array->type().ToString();
  return AddRoute(field, cell.family, cell.qualifier);
}

std::string RowDecoder::Folded(std::string_view name) const {
  std::string folded(name);
  if (!mapping_.case_sensitive) std::ranges::transform(folded, folded.begin(), Lower);
  return folded;
}

const std::string& RowDecoder::SourceOf(std::string_view family, std::string_view qualifier) {
  source_.assign(family).append(":").append(qualifier);
  if (!mapping_.case_sensitive) {
    std::ranges::transform(qualifier, source_.end() - std::ssize(qualifier), Lower);
  }
  return source_;
}

void RowDecoder::Add(std::string_view key, std::span<const Cell> cells) {
  const auto add = [&] {
    if (cells.empty()) return AddDeleted(key);
    AddKeys(key);
    AddCells(cells);
    if (deleted_ != nullptr) deleted_->SetBoolean(rows(), false);
    batch_.SetValid(rows());
  };
  Guarded([&] { InContext(add, [&] { return "Row " + Shown(key); }); });
}

// A key that does not decode has been in no batch, so there is nothing to delete. And deleting its
// row is how a user gets past the error that it caused.
void RowDecoder::AddDeleted(std::string_view key) {
  if (deleted_ == nullptr) {
    Refuse("It is deleted, and the mapping has no column whose source is :deleted");
  }
  const std::size_t bytes_before = other_bytes_;
  try {
    AddKeys(key);
  } catch (const Error&) {
    other_bytes_ = bytes_before;
    for (const KeyColumn& column : keys_) column.target.array->Unset(rows());
    for (const KeyColumn& column : parts_) column.target.array->Unset(rows());
    return;
  }
  deleted_->SetBoolean(rows(), true);
  batch_.SetValid(rows());
}

void RowDecoder::AddKeys(std::string_view key) {
  for (const KeyColumn& column : keys_) AddKey(column.target, column.width, key, rows());
  if (!parts_.empty()) AddParts(key);
}

std::shared_ptr<const Finished> RowDecoder::Finish() {
  other_bytes_ = 0;
  return Guarded([&] { return batch_.Finish(rows()); });
}

// The key is its parts and the delimiters between them, so if each part has one spelling, so has
// the key.
void RowDecoder::AddParts(std::string_view key) {
  const std::string_view delimiter = mapping_.key_delimiter;
  for (const KeyColumn& part : std::span(parts_).first(parts_.size() - 1)) {
    const std::size_t end = part.width > 0 ? part.width : key.find(delimiter);
    if (end > key.size() || !key.substr(end).starts_with(delimiter)) {
      Refuse(fmt::format("Column {}: {} does not start with a part{}{}",
                         Shown(mapping_.columns[part.target.column].name), Shown(key),
                         part.width > 0 ? fmt::format(" of {} bytes", part.width) : "",
                         delimiter.empty() ? "" : " and then " + Shown(delimiter)));
    }
    AddKey(part.target, part.width, key.substr(0, end), rows());
    key.remove_prefix(end + delimiter.size());
  }
  AddKey(parts_.back().target, parts_.back().width, key, rows());
}

void RowDecoder::AddKey(const Target& target, std::size_t width, std::string_view bytes,
                        std::size_t at) {
  const Type& type = target.array->type();
  if (type.has_offsets()) other_bytes_ += bytes.size();
  if (DecodeKey(bytes, target.encoding, width, *target.array, at)) return;
  Refuse(fmt::format("Column {}: {} is no key of type {}. Expected {}",
                     Shown(mapping_.columns[target.column].name), Shown(bytes), type.ToString(),
                     ExpectedOfKey(type, target.encoding, width)));
}

void RowDecoder::AddCells(std::span<const Cell> cells) {
  const std::size_t at = rows();
  ++row_number_;
  Route** guess = &first_route_;
  const Cell* previous = nullptr;
  for (const Cell& cell : cells) {
    const Cell* before = std::exchange(previous, &cell);
    if (cell.is_marker()) Refuse("It has a delete marker, as only a raw scan gives");
    Route* route = *guess;
    if (route == nullptr || route->last_row == row_number_ ||
        !Same(route->qualifier, cell.qualifier) || !Same(route->family, cell.family)) {
      const bool is_older_version =
          before != nullptr && before->qualifier == cell.qualifier && before->family == cell.family;
      route = is_older_version ? nullptr : FindRoute(cell);
      if (route == nullptr) continue;
      *guess = route;
    }
    route->last_row = row_number_;
    guess = &route->next;
    AddValue(route->target, cell, at);
  }
  // As in Flink, a family is there even if it has no cells.
  for (const Family& family : families_) {
    ColumnArray& array = *family.target.array;
    array.type().kind == Kind::kRow ? array.SetValid(at) : array.SetList(at);
  }
}

// Null if the cell is left out, or has gone into a MAP.
RowDecoder::Route* RowDecoder::FindRoute(const Cell& cell) {
  if (const auto found = routes_.find(SourceOf(cell.family, cell.qualifier));
      found != routes_.end()) {
    Route& route = found->second;
    if (route.last_row == row_number_) {
      Refuse(fmt::format("Column {}: Both {} and {} match it, as case is ignored",
                         Shown(mapping_.columns[route.target.column].name),
                         Shown(ColumnOf(cell.family, route.qualifier)),
                         Shown(ColumnOf(cell.family, cell.qualifier))));
    }
    if (!mapping_.case_sensitive) route.qualifier = cell.qualifier;
    return &route;
  }
  const auto found = std::ranges::find(families_, cell.family, &Family::name);
  const Family* family = found == families_.end() ? nullptr : &*found;
  Route* route = nullptr;
  if (family != nullptr && family->target.array->type().kind == Kind::kMap) {
    AddEntry(family->target, cell);
  } else if (mapping_.discover) {
    InContext([&] { route = &Discover(cell, family); },
              [&] { return "The new column " + Shown(ColumnOf(cell.family, cell.qualifier)); });
  }
  return route;
}

void RowDecoder::AddEntry(const Target& map, const Cell& cell) {
  ColumnArray& entries = map.array->child(0);
  const std::size_t at = entries.length();
  AddKey({&entries.child(0), map.column, map.encoding}, 0, cell.qualifier, at);
  AddValue({&entries.child(1), map.column, map.encoding}, cell, at);
  entries.SetValid(at);
  other_bytes_ += entries.SlotBytes();
}

void RowDecoder::AddValue(const Target& target, const Cell& cell, std::size_t at) {
  ColumnArray& array = *target.array;
  const Type& type = array.type();
  const std::string_view value = cell.value;
  if (type.kind == Kind::kString ? value == mapping_.null_string : value.empty()) return;
  if (type.is_nested()) [[unlikely]] {
    const std::size_t before = array.OtherBytes();
    try {
      DecodeJson(value, mapping_.case_sensitive, array, at);
    } catch (const Error& error) {
      RefuseValue(target, cell, fmt::format(": {}", error.what()));
    }
    other_bytes_ += array.OtherBytes() - before;
    return;
  }
  if (type.has_offsets()) other_bytes_ += value.size();
  const bool is_binary = target.encoding == ValueEncoding::kBinary;
  if (is_binary ? DecodeBinary(value, array, at) : DecodeText(value, array, at)) return;
  RefuseValue(target, cell, ". Expected " + Expected(type, target.encoding));
}

void RowDecoder::RefuseValue(const Target& target, const Cell& cell, std::string_view why) const {
  Refuse(fmt::format("Column {}: {} in {} is no {}{}", Shown(mapping_.columns[target.column].name),
                     Shown(cell.value), Shown(ColumnOf(cell.family, cell.qualifier)),
                     target.array->type().ToString(), why));
}

}  // namespace hblite::columnar
