#include "cli/shell/arguments.h"

#include "cli/shell/refuse.h"
#include "model/attribute.h"

namespace hblite::shell {
namespace {

using Kind = Value::Kind;

std::string Show(const Value& value) {
  switch (value.kind) {
    case Kind::kNil:
      return "nil";
    case Kind::kString:
      return Quoted(value.text);
    case Kind::kArray:
      return "an array";
    case Kind::kHash:
      return "a hash";
    default:
      return value.text;
  }
}

void Flatten(const Value& value, std::string_view name, std::vector<Argument>& list) {
  if (value.kind != Kind::kArray && value.kind != Kind::kNil) list.emplace_back(value, name);
  if (value.kind != Kind::kArray) return;
  for (const Value& item : value.items) Flatten(item, name, list);
}

}  // namespace

void Argument::Refuse(std::string_view wanted) const {
  Invalid("Expected {} for {}, not {}", wanted, Bytes::ToStringBinary(name_), Show(*value_));
}

const std::string& Argument::Text() const {
  if (is(Kind::kNil) || is(Kind::kArray) || is(Kind::kHash)) Refuse("a string");
  return value_->text;
}

std::int64_t Argument::Long(std::int64_t min, std::int64_t max) const {
  if (!is(Kind::kInteger)) Refuse("a whole number");
  if (value_->integer < min) Refuse(fmt::format("at least {}", min));
  if (value_->integer > max) Refuse(fmt::format("at most {}", max));
  return value_->integer;
}

int Argument::Int(int min) const {
  return static_cast<int>(Long(min, std::numeric_limits<int>::max()));
}

bool Argument::Boolean() const { return ParseBoolean(name_, Text()); }

std::vector<Argument> Argument::List() const {
  std::vector<Argument> list;
  Flatten(*value_, name_, list);
  return list;
}

std::vector<Argument> Argument::Entries() const {
  if (!is(Kind::kHash)) Refuse("a hash");
  std::vector<Argument> entries;
  entries.reserve(value_->items.size());
  for (const Value& item : value_->items) entries.emplace_back(item, item.key);
  return entries;
}

OptionSet::OptionSet(const Argument& hash) {
  for (const Argument& entry : hash.Entries()) options_.insert_or_assign(entry.name(), entry);
}

std::optional<Argument> OptionSet::Take(std::string_view key) {
  const auto node = options_.extract(key);
  if (node.empty() || node.mapped().is(Kind::kNil)) return std::nullopt;
  return node.mapped();
}

std::optional<Argument> OptionSet::Take(std::string_view key, std::string_view synonym) {
  const std::optional<Argument> first = Take(key);
  const std::optional<Argument> second = Take(synonym);
  if (first && second) Invalid("Give {} or {}, not both", key, synonym);
  return first ? first : second;
}

void OptionSet::Finish() const {
  if (options_.empty()) return;
  Unsupported("The option {} is not supported here", Quoted(options_.begin()->first));
}

Argument Arguments::Take(std::string_view name) {
  if (rest_.empty()) Invalid("Too few arguments: {} is missing", name);
  const Argument next(rest_.front(), name);
  rest_ = rest_.subspan(1);
  return next;
}

std::optional<Argument> Arguments::TakeOptional(std::string_view name) {
  if (rest_.empty() || at_hash()) return std::nullopt;
  const Argument next = Take(name);
  return next.is(Kind::kNil) ? std::nullopt : std::optional(next);
}

OptionSet Arguments::TakeOptions() {
  return at_hash() ? OptionSet(Take("the options")) : OptionSet();
}

std::vector<Argument> Arguments::TakeRest(std::string_view name) {
  std::vector<Argument> list;
  for (const Value& value : rest_) Flatten(value, name, list);
  rest_ = {};
  return list;
}

void Arguments::Finish() const {
  if (!rest_.empty()) Invalid("Too many arguments: did not expect {}", Show(rest_.front()));
}

}  // namespace hblite::shell
