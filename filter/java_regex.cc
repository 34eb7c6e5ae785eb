#include "filter/java_regex.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "filter/arguments.h"
#include "filter/text.h"
#include "hblite/comparator.h"

namespace hblite {
namespace {

using Flags = RegexStringComparator;

constexpr int kCanonicalEquivalence = 128;
constexpr int kAllFlags = 511;
constexpr int kMaxDepth = 64;
constexpr std::size_t kMaxPatternBytes = 64 << 10;
constexpr char32_t kEnd = 0x110000;  // One past the last character.

// Sets, as they are written between brackets.
constexpr std::string_view kLineEnds = R"(\n\r\x{85}\x{2028}\x{2029})";
constexpr std::string_view kUnicodeWord = R"(\p{Alphabetic}\p{M}\p{Nd}\p{Pc}\x{200c}\x{200d})";
constexpr std::string_view kBoundaryWord = R"(\p{L}\p{Nd}\p{Mn}_)";

bool IsDigit(char32_t c) { return c >= '0' && c <= '9'; }
bool IsLetter(char32_t c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; }
bool IsOneOf(char32_t c, std::u32string_view set) { return set.find(c) != set.npos; }

std::string Spell(char32_t c) {
  if (IsDigit(c) || IsLetter(c)) return {static_cast<char>(c)};
  return fmt::format("\\x{{{:x}}}", static_cast<unsigned>(c));
}

// Replaces \Q...\E by escapes, as Java does before it parses.
std::u32string Unquote(std::u32string_view pattern, bool all_literal) {
  std::u32string result;
  bool quoted = all_literal;
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    if (!all_literal && pattern.substr(i, 2) == (quoted ? U"\\E" : U"\\Q")) {
      quoted = !quoted;
      ++i;
    } else if (quoted) {
      for (const char c : fmt::format("\\x{{{:x}}}", unsigned{pattern[i]})) result.push_back(c);
    } else {
      result += pattern[i];
      if (pattern[i] == '\\' && i + 1 < pattern.size()) result += pattern[++i];
    }
  }
  return result;
}

// What \p{name} stands for between brackets; empty if we have no translation.
std::string PropertySet(std::string_view name, int flags) {
  static const std::map<std::string_view, std::string_view> kPosix = {
      {"ASCII", "[:ascii:]"},  {"Alnum", "[:alnum:]"}, {"Alpha", "[:alpha:]"},
      {"Blank", "[:blank:]"},  {"Cntrl", "[:cntrl:]"}, {"Digit", "[:digit:]"},
      {"Graph", "[:graph:]"},  {"Lower", "[:lower:]"}, {"Print", "[:print:]"},
      {"Punct", "[:punct:]"},  {"Space", "[:space:]"}, {"Upper", "[:upper:]"},
      {"XDigit", "[:xdigit:]"}};
  static const std::map<std::string_view, std::string_view> kAliases = {
      {"IsAlphabetic", "Alphabetic"},
      {"IsControl", "Cc"},
      {"IsDigit", "Nd"},
      {"IsLetter", "L"},
      {"IsPunctuation", "P"},
      {"IsWhite_Space", "White_Space"},
      {"IsWhiteSpace", "White_Space"}};
  const bool any_case = (flags & Flags::kCaseInsensitive) != 0;
  if (const auto posix = kPosix.find(name); posix != kPosix.end()) {
    if ((flags & Flags::kUnicodeCharacterClass) != 0) return {};
    return std::string(any_case && (name == "Lower" || name == "Upper") ? "[:alpha:]"
                                                                        : posix->second);
  }
  if (const auto alias = kAliases.find(name); alias != kAliases.end()) {
    return fmt::format("\\p{{{}}}", alias->second);
  }
  const auto strip = [&name](std::string_view prefix) {
    return name.starts_with(prefix) && (name.remove_prefix(prefix.size()), true);
  };
  const bool script = strip("sc=") || strip("script=");
  const bool either = !script && !strip("gc=") && !strip("general_category=") && strip("Is");
  if (name.empty() || !std::ranges::all_of(name, [](char c) { return IsLetter(c) || c == '_'; })) {
    return {};
  }
  const bool category = name.size() <= 2 && IsOneOf(name[0], U"CLMNPSZ") && name.back() != 'D';
  if (script || (either && !category)) return fmt::format("\\p{{sc:{}}}", name);
  if (!category) return {};
  const bool cased = name == "LC" || (any_case && (name == "Lu" || name == "Ll" || name == "Lt"));
  return fmt::format("\\p{{{}}}", cased ? "L&" : name);
}

class Translator {
 public:
  Translator(std::string_view pattern, int flags, bool callouts)
      : source_(pattern), flags_(flags), callouts_(callouts) {
    if (pattern.size() > kMaxPatternBytes) Unsupported("a pattern of more than 64 KiB");
    if ((flags & ~kAllFlags) != 0) Malformed("unknown flags");
    if (Has(kCanonicalEquivalence)) Unsupported("the flag CANON_EQ");
    if (Has(Flags::kUnicodeCharacterClass)) flags_ |= Flags::kUnicodeCase;
    text_ = Unquote(text::Decode(pattern, text::Charset::kUtf8), Has(Flags::kLiteral));
  }

  std::string Translate() {
    std::string result = Alternatives(0);
    if (Peek() != kEnd) Malformed("unmatched ')'");
    return result;
  }

 private:
  [[noreturn]] void Malformed(std::string_view why) const {
    RefuseArgument(fmt::format("Bad regular expression '{}': {}", Excerpt(source_), why));
  }
  [[noreturn]] void Unsupported(std::string_view what) const {
    throw Error(ErrorCode::kUnsupported, fmt::format("Regular expression '{}': {} is not supported",
                                                     Excerpt(source_), what));
  }
  [[nodiscard]] bool Has(int flag) const { return (flags_ & flag) != 0; }

  [[nodiscard]] char32_t Raw(std::size_t ahead = 0) const {
    return position_ + ahead < text_.size() ? text_[position_ + ahead] : kEnd;
  }
  char32_t TakeRaw() {
    if (Raw() == kEnd) Malformed("it ends too early");
    return text_[position_++];
  }
  // The next character that is not space or comment.
  char32_t Peek() {
    for (bool comment = false; Has(Flags::kComments) && Raw() != kEnd; ++position_) {
      if (IsOneOf(Raw(), Has(Flags::kUnixLines) ? U"\n" : U"\n\r\u0085\u2028\u2029")) {
        comment = false;
      }
      comment = comment || Raw() == '#';
      if (!comment && !IsOneOf(Raw(), U" \t\n\v\f\r")) break;
    }
    return Raw();
  }
  char32_t Take() {
    Peek();
    return TakeRaw();
  }
  bool TakeIf(char32_t c) { return Peek() == c && (++position_, true); }
  std::string TakeUntil(char32_t end) {
    std::u32string taken;
    while (!TakeIf(end)) taken += Take();
    return text::ToUtf8(taken);
  }

  // From `min` to `max` digits, stopping before the number would pass `limit`.
  unsigned Number(unsigned base, int min, int max, unsigned limit) {
    std::uint64_t number = 0;
    int count = 0;
    for (; count < max; ++count, ++position_) {
      const char32_t c = Peek();
      const unsigned digit = IsDigit(c) ? c - '0' : (IsLetter(c) ? (c | 0x20) - 'a' + 10 : base);
      if (digit >= base || number * base + digit > limit) break;
      number = number * base + digit;
    }
    if (count < min) Malformed("a digit is missing");
    return static_cast<unsigned>(number);
  }

  std::string Alternatives(int depth) {
    if (depth > kMaxDepth) Unsupported("nesting of more than 64 levels");
    std::string result;
    while (Peek() != kEnd && Peek() != ')') {
      const bool is_group = Peek() == '(';
      if (TakeIf('|')) {
        result += '|';
      } else if (const std::optional<std::string> atom = Atom(depth)) {
        const std::string quantifier = Quantifier();
        result += *atom + quantifier;
        if (callouts_ && (is_group || !quantifier.empty())) result += "(?C)";
      }
    }
    return result;
  }

  // Something that a quantifier may follow; none for a change of flags.
  std::optional<std::string> Atom(int depth) {
    if (Peek() == '{') return "(?:)";  // Java repeats nothing here.
    switch (const char32_t c = Take()) {
      case '(':
        return Group(depth + 1);
      case '[':
        return Class(depth + 1);
      case '.':
        if (Has(Flags::kDotAll)) return ".";
        return fmt::format("[^{}]", Has(Flags::kUnixLines) ? "\\n" : kLineEnds);
      case '^':
        if (!Has(Flags::kMultiline)) return R"((?:\A))";
        if (Has(Flags::kUnixLines)) return R"((?:(?<![^\n])(?!\z)))";
        return fmt::format(R"((?:(?<![^{}])(?!\z|(?<=\r)\n)))", kLineEnds);
      case '$':
        return LineEnd(Has(Flags::kMultiline));
      case '*':
      case '+':
      case '?':
        Malformed("a quantifier follows nothing");
      case '\\':
        return Escape();
      default:
        return Literal(c);
    }
  }

  std::string Quantifier() {
    constexpr unsigned kMax = 0x7FFFFFFF;
    std::string result;
    if (IsOneOf(Peek(), U"*+?")) {
      result = static_cast<char>(Take());
    } else if (TakeIf('{')) {
      const unsigned min = Number(10, 1, 32, kMax);
      const unsigned max = !TakeIf(',') ? min : (Peek() == '}' ? kMax : Number(10, 1, 32, kMax));
      if (!TakeIf('}') || max < min) Malformed("bad repetition count");
      result = max == kMax ? fmt::format("{{{},}}", min) : fmt::format("{{{},{}}}", min, max);
    } else {
      return result;
    }
    if (IsOneOf(Peek(), U"+?")) result += static_cast<char>(Take());
    return result;
  }

  std::optional<std::string> Group(int depth) {
    const int outer_flags = flags_;
    std::string opening = "(";
    if (!TakeIf('?')) {
      ++groups_;
    } else if (IsOneOf(Peek(), U"=!>")) {
      opening = fmt::format("(?{}", static_cast<char>(Take()));
    } else if (!TakeIf('<')) {
      InlineFlags();
      if (TakeIf(')')) return std::nullopt;
      if (!TakeIf(':')) Malformed("unknown flag or kind of group");
      opening = "(?:";
    } else if (IsOneOf(Peek(), U"=!")) {
      opening = fmt::format("(?<{}", static_cast<char>(Take()));
    } else if (!names_.emplace(GroupName(), ++groups_).second) {
      Malformed("two groups have one name");
    }
    const std::string body = Alternatives(depth);
    if (!TakeIf(')')) Malformed("unclosed group");
    flags_ = outer_flags;
    return opening + body + ")";
  }

  std::string GroupName() {
    std::string name = TakeUntil('>');
    if (!IsLetter(name[0]) ||
        !std::ranges::all_of(name, [](char c) { return IsLetter(c) || IsDigit(c); })) {
      Malformed("bad group name");
    }
    return name;
  }

  void InlineFlags() {
    constexpr std::u32string_view kLetters = U"dixm_sucU";  // By bit; LITERAL has no letter.
    for (bool clear = false;; ++position_) {
      if (!clear && TakeIf('-')) clear = true;
      const std::size_t bit = kLetters.find(Peek());
      if (bit == kLetters.npos || Peek() == '_') break;
      const int flags = 1 << bit | (Peek() == 'U' ? Flags::kUnicodeCase : 0);
      flags_ = clear ? flags_ & ~flags : flags_ | flags;
    }
    if (Has(kCanonicalEquivalence)) Unsupported("the flag CANON_EQ");
  }

  [[nodiscard]] std::string LineEnd(bool multiline) const {
    if (Has(Flags::kUnixLines)) return multiline ? R"((?=\n|\z))" : R"((?=\n?\z))";
    return fmt::format(R"((?=\z|(?!(?<=\r)\n)(?:\r\n|[{}]){}))", kLineEnds, multiline ? "" : "\\z");
  }

  // After a backslash outside a class.
  std::string Escape() {
    if (Raw() >= '1' && Raw() <= '9') {
      // Further digits count only while they name a group that has been opened.
      unsigned group = TakeRaw() - '0';
      while (IsDigit(Peek()) && group * 10 + (Peek() - '0') <= groups_) {
        group = group * 10 + (Take() - '0');
      }
      return BackReference(group);
    }
    if (std::optional<std::string> set = SetEscape()) return *std::move(set);
    if (!IsOneOf(Raw(), U"AGZzbBRXk")) return Literal(CharacterEscape());
    switch (const char32_t c = TakeRaw()) {
      case 'Z':
        return LineEnd(false);
      case 'z':
        return R"((?:\z))";
      case 'b':
      case 'B':
        if (c == 'b' && Raw() == '{' && Raw(1) == 'g') Unsupported("\\b{g}");
        return fmt::format("(?(?<=[{0}])(?{1}[{0}])|(?{2}[{0}]))",
                           Has(Flags::kUnicodeCharacterClass) ? kUnicodeWord : kBoundaryWord,
                           c == 'b' ? '!' : '=', c == 'b' ? '=' : '!');
      case 'R':
        // Under a quantifier, Java does not go back to split a CRLF.
        return IsOneOf(Peek(), U"*+?{") ? R"((?>\r\n|\v))" : R"((?:\r\n|\v))";
      case 'X':
        Unsupported("\\X");
      case 'k': {
        const auto named = TakeIf('<') ? names_.find(GroupName()) : names_.end();
        if (named == names_.end()) Malformed("\\k names no group");
        return BackReference(named->second);
      }
      default:
        return R"((?:\A))";
    }
  }

  [[nodiscard]] std::string BackReference(unsigned group) const {
    if (!Has(Flags::kCaseInsensitive)) return fmt::format("\\g{{{}}}", group);
    if (!Has(Flags::kUnicodeCase)) Unsupported("a back reference under (?i) without (?u)");
    return fmt::format("(?i:\\g{{{}}})", group);
  }

  // After a backslash: \d, \p{L} and the like.
  std::optional<std::string> SetEscape() {
    if (!IsOneOf(Raw(), U"dDhHpPsSvVwW")) return std::nullopt;
    const bool negated = Raw() < 'a';
    const auto letter = static_cast<char>(TakeRaw() | 0x20);
    std::string set = {'\\', letter};
    if (letter == 'p') {
      const std::string name = TakeIf('{') ? TakeUntil('}') : text::ToUtf8(std::u32string{Take()});
      set = PropertySet(name, flags_);
      if (set.empty()) Unsupported(fmt::format("\\p{{{}}}", Excerpt(name)));
    } else if (Has(Flags::kUnicodeCharacterClass)) {
      if (letter == 'd') set = R"(\p{Nd})";
      if (letter == 's') set = R"(\p{White_Space})";
      if (letter == 'w') set = kUnicodeWord;
    }
    return fmt::format("[{}{}]", negated ? "^" : "", set);
  }

  // After a backslash: one character.
  char32_t CharacterEscape() {
    const char32_t c = TakeRaw();
    if (const auto i = std::u32string_view(U"aefnrt").find(c); i != std::u32string_view::npos) {
      return U"\a\x1B\f\n\r\t"[i];
    }
    if (c == '0') return Number(8, 1, 3, 0xFF);
    if (c == 'c') return Take() ^ 0x40;
    if (c == 'N') Unsupported("\\N{name}");
    if (c == 'x') {
      if (!TakeIf('{')) return Number(16, 2, 2, 0xFF);
      const char32_t code = Number(16, 1, 32, kEnd - 1);
      if (!TakeIf('}')) Malformed("bad \\x{...}");
      return code;
    }
    if (c == 'u') {
      const char32_t high = Number(16, 4, 4, 0xFFFF);
      if (high >> 10 != 0x36 || Raw() != '\\' || Raw(1) != 'u') return high;
      position_ += 2;
      const char32_t low = Number(16, 4, 4, 0xFFFF);
      if (low >> 10 != 0x37) Unsupported("half of a surrogate pair");
      return 0x10000 + ((high & 0x3FF) << 10 | (low & 0x3FF));
    }
    if (IsLetter(c) || IsDigit(c)) Malformed(fmt::format("unknown escape \\{}", Spell(c)));
    return c;
  }

  // A range as it is written between brackets. Java ignores only ASCII case unless told otherwise,
  // which PCRE2 cannot do, so we add the other case ourselves.
  [[nodiscard]] std::string Range(char32_t first, char32_t last) const {
    std::string set = first == last ? Spell(first) : Spell(first) + "-" + Spell(last);
    if (!Has(Flags::kCaseInsensitive)) return set;
    for (char32_t c = std::max(first, U'A'); c <= std::min(last, U'z'); ++c) {
      if (IsLetter(c)) set += Spell(c ^ 0x20);
    }
    // To Java the dotted and the dotless i are one letter.
    constexpr std::u32string_view kEveryI = U"iI\u0130\u0131";
    const auto within = [&](char32_t c) { return c >= first && c <= last; };
    if (Has(Flags::kUnicodeCase) && std::ranges::any_of(kEveryI, within)) {
      for (const char32_t c : kEveryI) set += Spell(c);
    }
    return set;
  }

  [[nodiscard]] std::string Bracket(std::string_view ranges) const {
    const bool fold = Has(Flags::kCaseInsensitive) && Has(Flags::kUnicodeCase);
    return fold ? fmt::format("(?i:[{}])", ranges) : fmt::format("[{}]", ranges);
  }

  [[nodiscard]] std::string Literal(char32_t c) const {
    return Has(Flags::kCaseInsensitive) ? Bracket(Range(c, c)) : Spell(c);
  }

  // After '['. PCRE2 has no intersection, so all but the last operand of && become lookaheads.
  std::string Class(int depth) {
    if (depth > kMaxDepth) Unsupported("nesting of more than 64 levels");
    const bool negated = Raw() == '^' && TakeIf('^');
    std::string lookaheads;
    std::string set = Union(depth, true);
    while (!TakeIf(']')) {
      position_ += 2;
      if (Peek() == '&') Unsupported("&&&");
      lookaheads += "(?=" + set + ")";
      set = Union(depth, false);
    }
    if (!lookaheads.empty()) set = "(?:" + lookaheads + set + ")";
    if (!negated) return set;
    if (set[0] != '[') return "(?:(?!" + set + ").)";
    return set[1] == '^' ? set.erase(1, 1) : set.insert(1, "^");
  }

  // The items of a class up to ']' or '&&'. The result is one bracket wherever it can be.
  std::string Union(int depth, bool first) {
    std::string ranges;
    std::string properties;
    std::string others;
    const auto add = [&](const std::string& set) {
      if (set[0] == '[' && set[1] != '^') {
        properties += set.substr(1, set.size() - 2);
      } else {
        others += set + "|";
      }
    };
    for (; (first || Peek() != ']') && !(Peek() == '&' && Raw(1) == '&'); first = false) {
      char32_t low = Take();
      if (low == '[') {
        add(Class(depth + 1));
        continue;
      }
      if (low == '\\') {
        if (Raw() == 'v' && Raw(1) == '-') Unsupported("\\v in a range");
        if (const std::optional<std::string> set = SetEscape()) {
          add(*set);
          continue;
        }
        low = CharacterEscape();
      }
      char32_t high = low;
      if (Peek() == '-' && Raw(1) != '[' && Raw(1) != ']') {
        ++position_;
        high = TakeIf('\\') ? CharacterEscape() : Take();
        if (high < low) Malformed("a range ends before it starts");
      }
      ranges += Range(low, high);
    }
    if (!ranges.empty()) add(Bracket(ranges));
    if (others.empty() && properties.empty()) Unsupported("&& with an empty operand");
    if (others.empty()) return "[" + properties + "]";
    if (properties.empty()) others.pop_back();
    return "(?>" + others + (properties.empty() ? "" : "[" + properties + "]") + ")";
  }

  std::string_view source_;
  int flags_;
  bool callouts_;
  std::u32string text_;
  std::size_t position_ = 0;
  unsigned groups_ = 0;
  std::map<std::string, unsigned> names_;
};

}  // namespace

std::string TranslateJavaRegex(std::string_view pattern, int flags, bool callouts) {
  return Translator(pattern, flags, callouts).Translate();
}

}  // namespace hblite
