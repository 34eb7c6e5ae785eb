#include "arrow/column_type.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "hblite/bytes.h"
#include "hblite/error.h"
#include "model/attribute.h"

namespace hblite::columnar {
namespace {

constexpr int kMaxDepth = 32;

struct Traits {
  std::string_view name;
  std::string_view alias;
  std::string_view format;
  std::size_t arrow_bytes;
  std::size_t binary_bytes;
};

// In the order of Kind. Times are in microseconds, as in Iceberg.
constexpr auto kTraits = std::to_array<Traits>({
    {"BOOLEAN", "", "b", 0, 1},
    {"TINYINT", "", "c", 1, 1},
    {"SMALLINT", "", "s", 2, 2},
    {"INT", "INTEGER", "i", 4, 4},
    {"BIGINT", "", "l", 8, 8},
    {"FLOAT", "", "f", 4, 4},
    {"DOUBLE", "", "g", 8, 8},
    {"DECIMAL", "", "d:", 16, 0},
    {"DATE", "", "tdD", 4, 4},
    {"TIME", "", "ttu", 8, 4},
    {"TIMESTAMP", "", "tsu:", 8, 8},
    {"TIMESTAMP_TZ", "TIMESTAMP_LTZ", "tsu:UTC", 8, 8},
    {"STRING", "VARCHAR", "u", 4, 0},
    {"BYTES", "VARBINARY", "z", 4, 0},
    {"ROW", "", "+s", 0, 0},
    {"ARRAY", "", "+l", 4, 0},
    {"MAP", "", "+m", 4, 0},
});

const Traits& TraitsOf(Kind kind) { return kTraits[static_cast<std::size_t>(kind)]; }

bool IsWordByte(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
}

std::string QuotedName(std::string_view name) {
  if (!name.empty() && std::ranges::all_of(name, IsWordByte)) return std::string(name);
  std::string quoted = "`";
  for (const char c : name) quoted.append(c == '`' ? 2 : 1, c);
  return quoted + '`';
}

class TypeParser {
 public:
  explicit TypeParser(std::string_view text) : text_(text), rest_(text) {}

  Type Whole() {
    Type type = Next("", 0);
    SkipSpace();
    if (!rest_.empty()) Fail("nothing more");
    return type;
  }

 private:
  Type Next(std::string name, int depth) {
    if (depth > kMaxDepth) Fail(fmt::format("at most {} levels of nesting", kMaxDepth));
    Type type{.kind = TakeKind(), .name = std::move(name)};
    if (type.kind == Kind::kDecimal) {
      Expect('(');
      type.precision = Number(1, kMaxPrecision);
      type.scale = Take(',') ? Number(0, type.precision) : 0;
      Expect(')');
    } else if (type.kind >= Kind::kTime && type.kind <= Kind::kTimestampTz && Take('(')) {
      Number(0, 6);  // Microseconds hold any of these precisions.
      Expect(')');
    } else if (type.is_nested()) {
      Expect('<');
      TakeChildren(type, depth + 1);
      Expect('>');
    }
    return type;
  }

  void TakeChildren(Type& type, int depth) {
    if (type.kind == Kind::kArray) {
      type.children.push_back(Next("element", depth));
    } else if (type.kind == Kind::kMap) {
      Type key = Next("key", depth);
      if (!key.can_be_key()) Fail("a MAP whose key is not nested, a FLOAT or a DOUBLE");
      key.nullable = false;
      Expect(',');
      type.children.push_back({.name = "entries", .nullable = false});
      type.children[0].children.push_back(std::move(key));
      type.children[0].children.push_back(Next("value", depth));
    } else if (SkipSpace(); !rest_.starts_with('>')) {
      do {
        type.children.push_back(Next(FieldName(), depth));
      } while (Take(','));
    }
  }

  Kind TakeKind() {
    const std::string_view word = Word();
    for (std::size_t i = 0; i < kTraits.size() && !word.empty(); ++i) {
      if (EqualsIgnoringCase(word, kTraits[i].name) || EqualsIgnoringCase(word, kTraits[i].alias)) {
        return static_cast<Kind>(i);
      }
    }
    rest_ = text_.substr(word.data() - text_.data());
    std::string names;
    for (const Traits& traits : kTraits)
      names.append(names.empty() ? "" : ", ").append(traits.name);
    Fail("one of " + names);
  }

  std::string FieldName() {
    if (!Take('`')) {
      const std::string_view word = Word();
      if (word.empty()) Fail("a field's name, or one in `backquotes`");
      return std::string(word);
    }
    for (std::string name;; name += '`', rest_.remove_prefix(1)) {
      const std::size_t end = rest_.find('`');
      if (end == std::string_view::npos) Fail("a closing `");
      name += rest_.substr(0, end);
      rest_.remove_prefix(end + 1);
      if (!rest_.starts_with('`')) return name;
    }
  }

  std::string_view Word() {
    SkipSpace();
    const std::string_view word(rest_.begin(), std::ranges::find_if_not(rest_, IsWordByte));
    rest_.remove_prefix(word.size());
    return word;
  }

  int Number(int min, int max) {
    SkipSpace();
    int number = -1;
    const char* end = std::from_chars(rest_.data(), rest_.data() + rest_.size(), number).ptr;
    if (number < min || number > max) Fail(fmt::format("a number from {} to {}", min, max));
    rest_.remove_prefix(end - rest_.data());
    return number;
  }

  void SkipSpace() {
    rest_.remove_prefix(std::min(rest_.size(), rest_.find_first_not_of(" \t\r\n")));
  }

  bool Take(char c) {
    SkipSpace();
    if (!rest_.starts_with(c)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  void Expect(char c) {
    if (!Take(c)) Fail(fmt::format("'{}'", c));
  }

  [[noreturn]] void Fail(std::string_view expected) const {
    Refuse(fmt::format("{} is not a type: expected {} at {}", Shown(text_), expected,
                       rest_.empty() ? "its end" : Shown(rest_)));
  }

  const std::string_view text_;
  std::string_view rest_;
};

}  // namespace

Type Type::Parse(std::string_view text) { return TypeParser(text).Whole(); }

std::string Type::ToString() const {
  std::string text(TraitsOf(kind).name);
  if (kind == Kind::kDecimal) return text + fmt::format("({},{})", precision, scale);
  if (!is_nested()) return text;
  text += '<';
  for (const Type& child : kind == Kind::kMap ? children[0].children : children) {
    if (text.back() != '<') text += ", ";
    if (kind == Kind::kRow) text += QuotedName(child.name) + ' ';
    text += child.ToString();
  }
  return text + '>';
}

std::string Type::Format() const {
  const std::string format(TraitsOf(kind).format);
  return kind == Kind::kDecimal ? format + fmt::format("{},{}", precision, scale) : format;
}

std::size_t Type::arrow_bytes() const { return TraitsOf(kind).arrow_bytes; }
std::size_t Type::binary_bytes() const { return TraitsOf(kind).binary_bytes; }

void Refuse(const std::string& message) { throw Error(ErrorCode::kIllegalArgument, message); }

std::string Shown(std::string_view bytes) {
  constexpr std::size_t kMaxBytes = 100;
  const std::string start = "'" + Bytes::ToStringBinary(bytes.substr(0, kMaxBytes)) + "'";
  return bytes.size() > kMaxBytes ? start + fmt::format("... ({} bytes)", bytes.size()) : start;
}

}  // namespace hblite::columnar
