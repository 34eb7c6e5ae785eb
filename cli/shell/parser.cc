#include "cli/shell/parser.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <iterator>
#include <utility>

#include "cli/shell/refuse.h"
#include "model/attribute.h"

namespace hblite::shell {
namespace {

using Kind = Value::Kind;

// The closer of arguments that have no parentheses.
constexpr char kEndOfLine = '\n';

// More of a line than a message shows.
constexpr std::size_t kQuotedBytes = 100;

bool IsDigit(char c) { return c >= '0' && c <= '9'; }
bool IsUpper(char c) { return c >= 'A' && c <= 'Z'; }
bool StartsWord(char c) { return IsUpper(c) || (c >= 'a' && c <= 'z') || c == '_'; }
bool InWord(char c) { return StartsWord(c) || IsDigit(c); }

[[noreturn]] void RefuseRuby(std::string_view feature, std::string_view text) {
  Unsupported("Ruby {} are not supported: {}", feature, Excerpt(text.substr(0, text.find('\n'))));
}

// The Ruby feature that `text` starts, if any.
std::string_view RubyFeatureAt(std::string_view text) {
  if (text.starts_with("=>")) return {};
  if (text.starts_with("..")) return "ranges";
  if (text.starts_with('.') || text.starts_with("::")) return "method calls";
  if (text.starts_with(':')) return "symbols";
  if (text.starts_with('=') || text.starts_with('$') || text.starts_with('@')) return "variables";
  if (text.starts_with('(')) return "expressions";
  if (text.find_first_of("+-*/%<>|&!?`") == 0) return "operators and special literals";
  return {};
}

// How much of a pasted line is a prompt, such as "hbase(main):001:0> " or "hblite> ".
std::size_t PromptBytes(std::string_view line) {
  for (const std::string_view name : {"hbase(main)", "hbase", "hblite"}) {
    if (!line.starts_with(name)) continue;
    const std::size_t end = line.find_first_not_of(":0123456789", name.size());
    return end < line.size() && (line[end] == '>' || line[end] == '*') ? end + 1 : 0;
  }
  return 0;
}

void AppendUtf8(std::uint32_t code, std::string& text) {
  if (code > 0x10FFFF || (code >= 0xD800 && code < 0xE000)) {
    Invalid("\\u{:X} is not a Unicode character", code);
  }
  const int tail = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
  text += static_cast<char>((tail == 0 ? 0 : 0xFF80U >> tail) | code >> (6 * tail));
  for (int i = tail - 1; i >= 0; --i) text += static_cast<char>(0x80 | (code >> (6 * i) & 0x3F));
}

Value ToInteger(std::string_view literal, std::string digits, bool negative) {
  const bool hex = digits.starts_with("0x") || digits.starts_with("0X");
  const int base = hex ? 16 : digits.starts_with('0') ? 8 : 10;
  digits.replace(0, hex ? 2 : 0, negative ? "-" : "");
  std::int64_t number = 0;
  const char* end = digits.data() + digits.size();
  const auto result = std::from_chars(digits.data(), end, number, base);
  if (result.ec != std::errc() || result.ptr != end) {
    Invalid("{} is not a 64-bit whole number{}; quote it to use it as text", Quoted(literal),
            base == 8 ? " (a leading 0 means octal)" : "");
  }
  return {.kind = Kind::kInteger, .text = std::to_string(number), .integer = number};
}

Value ToFloat(std::string_view literal, std::string_view digits, bool negative) {
  double number = 0;
  const char* end = digits.data() + digits.size();
  const auto result = std::from_chars(digits.data(), end, number, std::chars_format::fixed);
  // Outside this range Ruby would store the number with an exponent.
  const bool plain = number == 0 || (number >= 1e-4 && number < 1e16);
  if (result.ec != std::errc() || result.ptr != end || !plain) {
    Invalid("{} is not a plain decimal number; quote it to use it as text", Quoted(literal));
  }
  std::string text = fmt::format("{}", negative ? -number : number);
  if (std::trunc(number) == number) text += ".0";
  return {.kind = Kind::kFloat, .text = std::move(text)};
}

// Makes one hash of the pairs at the end of `items`.
std::vector<Value> GatherPairs(std::vector<Value> items) {
  const auto is_plain = [](const Value& item) { return item.key.empty(); };
  const auto pairs = std::ranges::find_if_not(items, is_plain);
  if (pairs == items.end()) return items;
  if (std::any_of(pairs, items.end(), is_plain)) Invalid("Pairs without braces must come last");
  Value hash = {.kind = Kind::kHash,
                .items = {std::move_iterator(pairs), std::move_iterator(items.end())}};
  items.erase(pairs, items.end());
  items.push_back(std::move(hash));
  return items;
}

}  // namespace

bool Parser::ReadLine(bool continued) {
  rest_ = {};
  if (!continued) {
    statement_line_ = lines_read_ + 1;
    statement_bytes_ = 0;
  }
  std::optional<std::string> line = source_(continued);
  if (!line) return false;
  line_ = std::move(*line);
  ++lines_read_;
  statement_bytes_ += line_.size();
  if (statement_bytes_ > kMaxStatementBytes) {
    Invalid("A statement may be at most {} MiB long", kMaxStatementBytes >> 20);
  }
  if (line_.ends_with("\r\n")) line_.erase(line_.size() - 2, 1);
  rest_ = line_;
  if (!continued) Accept("\xEF\xBB\xBF");
  return true;
}

void Parser::ContinueOnNextLine(std::string_view awaited) {
  if (!ReadLine(/*continued=*/true)) Invalid("The input ends before {}", awaited);
}

bool Parser::Accept(std::string_view token) {
  const bool found = rest_.starts_with(token);
  if (found) rest_.remove_prefix(token.size());
  return found;
}

void Parser::SkipSpace() {
  while (true) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t"), rest_.size()));
    if (!Accept("\\\n")) break;
    ContinueOnNextLine("the rest of the statement");
  }
  if (const std::size_t prompt = PromptBytes(rest_)) {
    rest_.remove_prefix(prompt);
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t"), rest_.size()));
  }
  if (Peek() == '#') rest_ = {};
}

void Parser::SkipSpaceAndLines(std::string_view awaited) {
  for (SkipSpace(); Peek() == '\n'; SkipSpace()) ContinueOnNextLine(awaited);
}

std::string_view Parser::TakeWord() {
  const std::string_view word(rest_.begin(), std::ranges::find_if_not(rest_, InWord));
  rest_.remove_prefix(word.size());
  return word;
}

void Parser::RefuseNext(std::string_view wanted) const {
  const std::string_view feature = RubyFeatureAt(rest_);
  if (!feature.empty()) RefuseRuby(feature, rest_);
  // Web pages and word processors put these in what people paste.
  const bool fancy = static_cast<unsigned char>(Peek()) >= 0x80;
  Invalid("Expected {} at: {}{}", wanted, Excerpt(rest_.substr(0, rest_.find('\n'))),
          fancy ? " (quotes and spaces must be plain ASCII)" : "");
}

std::string Parser::TakeAnswer() {
  std::string line = source_(/*continued=*/true).value_or("");
  ++lines_read_;
  line.erase(line.find_last_not_of(" \t\r\n") + 1);
  return line.erase(0, line.find_first_not_of(" \t"));
}

std::optional<Statement> Parser::Next() {
  const bool answer_allowed = std::exchange(answer_allowed_, false);
  std::optional<Statement> statement = ParseStatement();
  for (const char* answer : {"y", "yes", "n", "no"}) {
    if (answer_allowed && statement && EqualsIgnoringCase(statement->command, answer)) {
      return ParseStatement();
    }
  }
  return statement;
}

// Everything before the arguments.
void Parser::ParseHead(Statement& statement) {
  const std::string_view start = rest_;
  const auto next_word = [&] {
    SkipSpace();
    return std::exchange(statement.command, TakeWord());
  };
  next_word();
  for (const char* keyword : {"if", "unless", "for", "while", "until", "def", "begin", "import",
                              "include", "require", "java_import", "class", "case"}) {
    if (statement.command == keyword) RefuseRuby("statements", start);
  }
  const std::string line(start.substr(0, kQuotedBytes));  // SkipSpace may read another.
  SkipSpace();
  if (Accept("=")) {
    statement.variable = next_word();
    if (statement.command != "create" && statement.command != "get_table") {
      RefuseRuby("variables, but for tables,", line);
    }
  } else if (Accept(".")) {
    statement.receiver = next_word();
  } else if (statement.command == "explain") {
    next_word();
    if (statement.command.empty()) Invalid("Expected get or scan after explain");
    statement.command.insert(0, "explain ");
  }
}

std::optional<Statement> Parser::ParseStatement() {
  const auto skip = [&] {
    SkipSpace();
    // Bytes.toBytes is built in.
    if (Accept("import org.apache.hadoop.hbase.util.Bytes\n")) rest_ = {};
  };
  for (skip(); Peek() == '\n' || Peek() == ';'; skip()) {
    if (!Accept(";") && !ReadLine(/*continued=*/false)) return std::nullopt;
  }
  statement_line_ = lines_read_;
  statement_bytes_ = rest_.size();
  statement_values_ = 0;
  if (!StartsWord(Peek())) RefuseNext("a command");

  Statement statement;
  ParseHead(statement);
  SkipSpace();
  statement.arguments = GatherPairs(ParseItems(Accept("(") ? ')' : kEndOfLine, 0));
  SkipSpace();
  if (Peek() != '\n' && Peek() != ';') RefuseNext("a comma or the end of the statement");
  return statement;
}

// Without a closer, the line may break only after a comma.
std::vector<Value> Parser::ParseItems(char closer, int depth) {
  if (depth > kMaxNesting) Invalid("Arrays and hashes may nest at most {} deep", kMaxNesting);
  std::vector<Value> items;
  if (closer == kEndOfLine) {
    if (Peek() == '\n' || Peek() == ';') return items;
    do {
      items.push_back(ParseItem(depth));
    } while (Accept(","));
    return items;
  }
  const std::string awaited = fmt::format("the closing {}", closer);
  for (bool comma = true;;) {
    SkipSpaceAndLines(awaited);
    if (Accept({&closer, 1})) return items;
    if (!comma) RefuseNext("a comma or " + awaited);
    items.push_back(ParseItem(depth));
    comma = Accept(",");
  }
}

// A value, or `key => value`.
Value Parser::ParseItem(int depth) {
  SkipSpaceAndLines("the next argument");
  const bool constant = IsUpper(Peek()) && !rest_.starts_with("Bytes.toBytes(");
  Value first =
      constant ? Value{.kind = Kind::kString, .text = std::string(TakeWord())} : ParseValue(depth);
  SkipSpace();
  if (!Accept("=>")) {
    if (!constant) return first;
    const std::string_view feature = RubyFeatureAt(rest_);
    if (!feature.empty()) RefuseRuby(feature, first.text.append(rest_));
    Invalid("Expected => after {}; quote it to use it as text", Quoted(first.text));
  }
  if (first.kind != Kind::kString || first.text.empty()) Invalid("Expected a name before =>");
  SkipSpaceAndLines("the value of " + Quoted(first.text));
  Value value = ParseValue(depth);
  value.key = std::move(first.text);
  SkipSpace();
  return value;
}

Value Parser::ParseValue(int depth) {
  if (++statement_values_ > kMaxStatementValues) {
    Invalid("A statement may hold at most {} values", kMaxStatementValues);
  }
  if (Peek() == '\'' || Peek() == '"') return ParseString();
  if (IsDigit(Peek()) || (Peek() == '-' && rest_.size() > 1 && IsDigit(rest_[1]))) {
    return ParseProduct();
  }
  if (Accept("Bytes.toBytes(") || Accept("org.apache.hadoop.hbase.util.Bytes.toBytes(")) {
    return ParseToBytes(depth);
  }
  if (StartsWord(Peek())) return ParseWord();
  if (Accept("[")) return {.kind = Kind::kArray, .items = GatherPairs(ParseItems(']', depth + 1))};
  if (!Accept("{")) RefuseNext("a value");
  Value hash = {.kind = Kind::kHash, .items = ParseItems('}', depth + 1)};
  for (const Value& item : hash.items) {
    if (item.key.empty()) Invalid("Expected KEY => value between braces");
  }
  return hash;
}

Value Parser::ParseWord() {
  const std::string_view start = rest_;
  const std::string_view word = TakeWord();
  if (word == "nil") return {};
  if (word == "true" || word == "false") return {.kind = Kind::kBoolean, .text = std::string(word)};
  const std::string_view feature = RubyFeatureAt(rest_);
  if (!feature.empty()) RefuseRuby(feature, start);
  Unsupported("Ruby variables are not supported: quote {} to use it as text", Quoted(word));
}

// JRuby passes a whole number as a long, and a fraction as a double.
Value Parser::ParseToBytes(int depth) {
  std::vector<Value> items = ParseItems(')', depth + 1);
  const Kind kind = items.size() == 1 && items[0].key.empty() ? items[0].kind : Kind::kNil;
  if (kind == Kind::kNil || kind == Kind::kArray || kind == Kind::kHash) {
    Invalid("Bytes.toBytes takes one string, number or boolean");
  }
  std::string& text = items[0].text;
  if (kind == Kind::kInteger) text = Bytes::FromLong(items[0].integer);
  if (kind == Kind::kFloat) text = Bytes::FromDouble(hblite::ParseNumber("the number", text));
  if (kind == Kind::kBoolean) text = Bytes::FromBoolean(text == "true");
  return {.kind = Kind::kString, .text = std::move(text)};
}

// Schemas are often written with sizes such as 64 * 1024.
Value Parser::ParseProduct() {
  Value product = ParseNumber();
  for (SkipSpace(); product.kind == Kind::kInteger && Accept("*"); SkipSpace()) {
    SkipSpace();
    const Value factor = IsDigit(Peek()) ? ParseNumber() : Value();
    if (factor.kind != Kind::kInteger ||
        __builtin_mul_overflow(product.integer, factor.integer, &product.integer)) {
      Invalid("Only whole numbers can be multiplied, to a product that fits 64 bits");
    }
    product.text = std::to_string(product.integer);
  }
  return product;
}

Value Parser::ParseNumber() {
  const std::string_view start = rest_;
  const bool negative = Accept("-");
  std::string digits(TakeWord());
  const bool fraction = rest_.size() > 1 && IsDigit(rest_[1]) && Accept(".");
  if (fraction) digits.append(".").append(TakeWord());
  std::erase(digits, '_');
  const std::string_view literal = start.substr(0, start.size() - rest_.size());
  return fraction ? ToFloat(literal, digits, negative) : ToInteger(literal, digits, negative);
}

Value Parser::ParseString() {
  const char quote = Peek();
  rest_.remove_prefix(1);
  std::string text;
  while (true) {
    while (rest_.empty()) ContinueOnNextLine(fmt::format("the closing {}", quote));
    const std::string_view at = rest_;
    const char c = Peek();
    rest_.remove_prefix(1);
    if (c == quote) return {.kind = Kind::kString, .text = std::move(text)};
    if (c == '\\' && quote == '"') {
      ParseEscape(text);
    } else if (c == '\\') {
      text += Accept("'") ? '\'' : '\\';
      if (text.back() == '\\') Accept("\\");
    } else {
      const bool variable = at.size() > 2 && (at[1] == '$' || at[1] == '@') && InWord(at[2]);
      if (c == '#' && quote == '"' && (Peek() == '{' || variable)) RefuseRuby("interpolations", at);
      text += c;
    }
  }
}

// Reads what follows a backslash between double quotes.
void Parser::ParseEscape(std::string& text) {
  constexpr std::string_view kLetters = "abefnrstv";
  constexpr std::string_view kMeanings = "\a\b\x1B\f\n\r \t\v";
  if (rest_.empty() || Accept("\n")) return;
  const char c = Peek();
  if (c == 'c' || c == 'C' || c == 'M') RefuseRuby("control and meta escapes", rest_);
  if (c >= '0' && c <= '7') {
    text += static_cast<char>(TakeDigits(8, 1, 3));
  } else if (Accept("x")) {
    text += static_cast<char>(TakeDigits(16, 1, 2));
  } else if (Accept("u{")) {
    AppendUtf8(TakeDigits(16, 1, 6), text);
    if (!Accept("}")) Invalid("Expected }} after one code point in \\u{{...}}");
  } else if (Accept("u")) {
    AppendUtf8(TakeDigits(16, 4, 4), text);
  } else {
    const std::size_t letter = kLetters.find(c);
    text += letter == std::string_view::npos ? c : kMeanings[letter];
    rest_.remove_prefix(1);
  }
}

std::uint32_t Parser::TakeDigits(int base, std::size_t fewest, std::size_t most) {
  const std::string_view digits = rest_.substr(0, most);
  std::uint32_t number = 0;
  const char* end = std::from_chars(digits.data(), digits.data() + digits.size(), number, base).ptr;
  const auto count = static_cast<std::size_t>(end - digits.data());
  if (count < fewest) Invalid("An escape needs {} hex digit(s), not {}", fewest, Quoted(digits));
  rest_.remove_prefix(count);
  return number;
}

}  // namespace hblite::shell
