// cli/shell/arguments.h: a statement's values, read as the types that a command needs.
//
// Whatever a command does not take is refused, so it calls Finish before it changes anything.
#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/shell/parser.h"

namespace hblite::shell {

// A value, and what to call it when its type is wrong. It points into the statement.
class Argument {
 public:
  Argument(const Value& value, std::string_view name) : value_(&value), name_(name) {}

  [[nodiscard]] bool is(Value::Kind kind) const { return value_->kind == kind; }
  [[nodiscard]] std::string_view name() const { return name_; }

  // A string, or the text of a number or a boolean.
  [[nodiscard]] const std::string& Text() const;
  [[nodiscard]] std::int64_t Long(
      std::int64_t min = std::numeric_limits<std::int64_t>::min(),
      std::int64_t max = std::numeric_limits<std::int64_t>::max()) const;
  [[nodiscard]] int Int(int min) const;
  [[nodiscard]] bool Boolean() const;

  // The items of an array, flattened. Any other value is a list of one.
  [[nodiscard]] std::vector<Argument> List() const;

  // The items of a hash, named by their keys.
  [[nodiscard]] std::vector<Argument> Entries() const;

 private:
  [[noreturn]] void Refuse(std::string_view wanted) const;

  const Value* value_;
  std::string_view name_;
};

// A hash of options. As in Ruby, the last of equal keys wins, and nil is the same as absent.
class OptionSet {
 public:
  OptionSet() = default;
  explicit OptionSet(const Argument& hash);

  std::optional<Argument> Take(std::string_view key);

  // For an option with two spellings.
  std::optional<Argument> Take(std::string_view key, std::string_view synonym);

  void Finish() const;

 private:
  std::map<std::string_view, Argument> options_;
};

class Arguments {
 public:
  explicit Arguments(const Statement& statement) : rest_(statement.arguments) {}

  // `name` is for messages, as in "the row".
  Argument Take(std::string_view name);

  // Empty if the next is missing, nil, or the options.
  std::optional<Argument> TakeOptional(std::string_view name);

  // The next if it is a hash, or else no options.
  OptionSet TakeOptions();

  // All that are left, flattened.
  std::vector<Argument> TakeRest(std::string_view name);

  [[nodiscard]] bool at_hash() const {
    return !rest_.empty() && rest_[0].kind == Value::Kind::kHash;
  }

  void Finish() const;

 private:
  std::span<const Value> rest_;
};

}  // namespace hblite::shell
