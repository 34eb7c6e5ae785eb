// HBase's rules for the names of namespaces, tables, families and snapshots.
#include <fmt/core.h>

#include <clocale>
#include <cwchar>
#include <cwctype>

#include "hblite/bytes.h"
#include "hblite/schema.h"

namespace hblite {
namespace {

constexpr std::string_view kDefaultNamespace = "default";
constexpr std::size_t kMaxFamilyBytes = 127;

[[noreturn]] void Refuse(std::string_view what, std::string_view name, std::string_view reason) {
  throw Error(ErrorCode::kIllegalArgument,
              fmt::format("{} name '{}' {}", what, Bytes::ToStringBinary(name), reason));
}

// The length of the UTF-8 letter or digit that starts `text`, or 0. Java tests UTF-16 units one at
// a time, so nothing beyond U+FFFF counts.
std::size_t AlphanumericLength(std::string_view text) {
  const char c = text.front();
  if (static_cast<unsigned char>(c) < 0x80) {
    return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') ? 1 : 0;
  }
  static const locale_t kUtf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  if (kUtf8 == nullptr) return 0;
  const locale_t previous = uselocale(kUtf8);
  wchar_t letter = 0;
  std::mbstate_t state{};
  const std::size_t length = std::mbrtowc(&letter, text.data(), text.size(), &state);
  const bool accepted = length <= 3 && std::iswalnum(static_cast<wint_t>(letter)) != 0;
  uselocale(previous);
  return accepted ? length : 0;
}

void CheckName(std::string_view what, std::string_view name, std::string_view punctuation) {
  if (name.empty()) Refuse(what, name, "is empty");
  if (name == "zookeeper") Refuse(what, name, "is reserved");
  for (std::size_t at = 0; at < name.size();) {
    const bool allowed = punctuation.find(name[at]) != std::string_view::npos;
    const std::size_t length = allowed ? 1 : AlphanumericLength(name.substr(at));
    if (length == 0) {
      Refuse(what, name,
             fmt::format("has an illegal character at {}; it may hold letters, digits and '{}'", at,
                         punctuation));
    }
    at += length;
  }
}

void CheckQualifier(std::string_view what, std::string_view name) {
  CheckName(what, name, "_-.");
  if (name.front() == '-' || name.front() == '.') {
    Refuse(what, name, "starts with a hyphen or period");
  }
}

}  // namespace

void CheckSnapshotName(std::string_view name) { CheckQualifier("Snapshot", name); }

void CheckNamespaceName(std::string_view name) { CheckName("Namespace", name, "_"); }

void CheckFamilyName(std::string_view name) {
  if (name.empty()) Refuse("Family", name, "is empty");
  if (name.size() > kMaxFamilyBytes) Refuse("Family", name, "is longer than 127 bytes");
  if (name.front() == '.') Refuse("Family", name, "starts with a period");
  if (name == "recovered.edits") Refuse("Family", name, "is reserved");
  for (const char c : name) {
    if (static_cast<unsigned char>(c) < ' ' || c == '\x7F' || c == ':' || c == '/' || c == '\\') {
      Refuse("Family", name, "holds a control character, colon, slash or backslash");
    }
  }
}

TableName TableName::Parse(std::string_view name) {
  const std::size_t colon = name.find(':');
  const bool qualified = colon != std::string_view::npos;
  const std::string_view name_space = qualified ? name.substr(0, colon) : kDefaultNamespace;
  const std::string_view qualifier = qualified ? name.substr(colon + 1) : name;
  CheckNamespaceName(name_space);
  CheckQualifier("Table", qualifier);
  return {std::string(name_space), std::string(qualifier)};
}

std::string TableName::ToString() const {
  return name_space == kDefaultNamespace ? qualifier : name_space + ':' + qualifier;
}

}  // namespace hblite
