// cli/shell/parser.h: the part of Ruby that `hbase shell` commands are written in.
//
//   statement = [variable "="] [variable "."] command [arguments | "(" arguments ")"]
//   arguments = value, ..., key => value, ...        The pairs make one hash.
//   value     = string | number | integer "*" integer | true | false | nil
//             | "Bytes.toBytes(" value ")" | "[" arguments "]" | "{" key => value, ... "}"
//   key       = CONSTANT | string
//
// A variable can only name a table. A statement ends at a newline or a semicolon.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hblite::shell {

// Room for HBase's largest cell, 10 MiB, with every byte escaped.
inline constexpr std::size_t kMaxStatementBytes = std::size_t{64} << 20;
inline constexpr std::size_t kMaxStatementValues = 100'000;
inline constexpr int kMaxNesting = 32;

struct Value {
  enum class Kind { kNil, kBoolean, kInteger, kFloat, kString, kArray, kHash };

  Kind kind = Kind::kNil;
  std::string text{};  // Of a scalar, as Ruby's `to_s` gives it.
  std::int64_t integer = 0;
  std::vector<Value> items{};  // Of an array or a hash.
  std::string key{};           // Of an item of a hash.
};

struct Statement {
  std::string variable{};  // The `t` of `t = create ...`.
  std::string receiver{};  // The `t` of `t.scan`.
  std::string command{};
  std::vector<Value> arguments{};
};

// Gives the next line with its newline, or nothing at the end. `continued` is true inside a
// statement.
using LineSource = std::function<std::optional<std::string>(bool continued)>;

// Asks for a line only when it needs one, so a statement can run before the next is typed.
class Parser {
 public:
  explicit Parser(LineSource source) : source_(std::move(source)) {}

  // Empty at the end. Throws kIllegalArgument for bad syntax, and kUnsupported for other Ruby.
  std::optional<Statement> Next();

  // The next line, trimmed, which answers a question. Empty at the end.
  std::string TakeAnswer();

  // If the next statement is such an answer, it is passed over.
  void AllowAnswer() { answer_allowed_ = true; }

  // Where the latest statement starts, counting from 1.
  [[nodiscard]] std::size_t statement_line() const { return statement_line_; }

  // After an error, so that Next starts afresh.
  void DiscardLine() { rest_ = {}; }

 private:
  bool ReadLine(bool continued);
  void ContinueOnNextLine(std::string_view awaited);
  [[nodiscard]] char Peek() const { return rest_.empty() ? '\n' : rest_.front(); }
  bool Accept(std::string_view token);
  void SkipSpace();
  void SkipSpaceAndLines(std::string_view awaited);
  std::string_view TakeWord();
  [[noreturn]] void RefuseNext(std::string_view wanted) const;

  std::optional<Statement> ParseStatement();
  void ParseHead(Statement& statement);
  std::vector<Value> ParseItems(char closer, int depth);
  Value ParseItem(int depth);
  Value ParseValue(int depth);
  Value ParseWord();
  Value ParseToBytes(int depth);
  Value ParseProduct();
  Value ParseNumber();
  Value ParseString();
  void ParseEscape(std::string& text);
  std::uint32_t TakeDigits(int base, std::size_t fewest, std::size_t most);

  LineSource source_;
  std::string line_;
  std::string_view rest_;  // The unread end of `line_`.
  std::size_t lines_read_ = 0;
  std::size_t statement_line_ = 0;
  std::size_t statement_bytes_ = 0;
  std::size_t statement_values_ = 0;
  bool answer_allowed_ = false;
};

}  // namespace hblite::shell
