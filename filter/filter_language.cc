//   any  = all {"OR" all}
//   all  = term {"AND" term}
//   term = "SKIP" term | "WHILE" term | "(" any ")" | name "(" {argument} ")"
#include "hblite/filter_language.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <initializer_list>
#include <map>

#include "filter/arguments.h"
#include "filter/part_count.h"
#include "hblite/filters.h"

namespace hblite {
namespace {

using std::make_unique;
using FilterPointer = std::unique_ptr<Filter>;

// The arguments of one filter, each read as the type that the filter expects.
class Arguments {
 public:
  void Add(std::string text, bool quoted) { arguments_.push_back({std::move(text), quoted}); }

  [[nodiscard]] std::size_t size() const { return arguments_.size(); }

  void Expect(std::initializer_list<std::size_t> counts) const {
    if (std::ranges::find(counts, size()) != counts.end()) return;
    std::string allowed;
    for (const std::size_t n : counts)
      allowed += (allowed.empty() ? "" : " or ") + std::to_string(n);
    RefuseArgument(fmt::format("the number of arguments must be {}, not {}", allowed, size()));
  }

  [[nodiscard]] const std::string& String(std::size_t i) const {
    if (!arguments_[i].quoted) Refuse(i, "a string in single quotes");
    return arguments_[i].text;
  }

  // An empty string is an open bound.
  [[nodiscard]] std::optional<std::string> Bound(std::size_t i) const {
    return String(i).empty() ? std::nullopt : std::optional(String(i));
  }

  template <typename Integer>
  [[nodiscard]] Integer Number(std::size_t i) const {
    const std::string_view word = Word(i);
    Integer number = 0;
    const auto [end, error] = std::from_chars(word.begin(), word.end(), number);
    if (error != std::errc() || end != word.end()) {
      Refuse(i, fmt::format("an integer of {} bits", 8 * sizeof(Integer)));
    }
    return number;
  }

  [[nodiscard]] bool Boolean(std::size_t i) const {
    const std::string word = text::ToLowerCase(Word(i));
    if (word != "true" && word != "false") Refuse(i, "true or false");
    return word == "true";
  }

  [[nodiscard]] CompareOp Op(std::size_t i) const {
    const std::initializer_list<std::string_view> ops = {"<", "<=", "=", "!=", ">=", ">"};
    const auto* found = std::ranges::find(ops, Word(i));
    if (found == ops.end()) Refuse(i, "one of < <= = != >= >");
    return static_cast<CompareOp>(found - ops.begin());
  }

  [[nodiscard]] Comparator AnyComparator(std::size_t i) const {
    using Regex = RegexStringComparator;
    const std::string_view whole = String(i);
    const std::string_view kind = whole.substr(0, whole.find(':') + 1);
    const std::string_view value = whole.substr(kind.size());
    if (kind == "binary:") return BinaryComparator(value);
    if (kind == "binaryprefix:") return BinaryPrefixComparator(value);
    if (kind == "substring:") return SubstringComparator(value);
    if (kind == "regexstring:") return Regex(value);
    if (kind == "regexstringnocase:") return Regex(value, Regex::kCaseInsensitive | Regex::kDotAll);
    Refuse(i,
           "a comparator (binary:, binaryprefix:, substring:, regexstring:, regexstringnocase:)");
  }

  // A comparator that suits the operator before it.
  [[nodiscard]] Comparator ComparatorAfterOp(std::size_t i) const {
    const CompareOp op = Op(i - 1);
    Comparator comparator = AnyComparator(i);
    if (!String(i).starts_with("binary") && op != CompareOp::kEqual && op != CompareOp::kNotEqual) {
      Refuse(i - 1, "= or != for a substring or a regular expression");
    }
    return comparator;
  }

 private:
  struct Argument {
    std::string text;
    bool quoted;
  };

  [[nodiscard]] std::string_view Word(std::size_t i) const {
    return arguments_[i].quoted ? "'" : std::string_view(arguments_[i].text);
  }

  [[noreturn]] void Refuse(std::size_t i, std::string_view expected) const {
    const std::string_view quote = arguments_[i].quoted ? "'" : "";
    RefuseArgument(fmt::format("argument {} must be {}, not {}{}{}", i + 1, expected, quote,
                               Excerpt(arguments_[i].text), quote));
  }

  std::vector<Argument> arguments_;
};

template <typename F>
FilterPointer OfString(const Arguments& a) {
  a.Expect({1});
  return make_unique<F>(a.String(0));
}

template <typename F, typename Integer>
FilterPointer OfNumber(const Arguments& a) {
  a.Expect({1});
  return make_unique<F>(a.Number<Integer>(0));
}

template <typename F>
FilterPointer OfComparison(const Arguments& a) {
  a.Expect({2});
  return make_unique<F>(a.Op(0), a.ComparatorAfterOp(1));
}

template <typename F>
FilterPointer OfSingleColumn(const Arguments& a) {
  a.Expect({4, 6});
  const auto options =
      a.size() == 6 ? SingleColumnOptions{a.Boolean(4), a.Boolean(5)} : SingleColumnOptions{};
  return make_unique<F>(a.String(0), a.String(1), a.Op(2), a.ComparatorAfterOp(3), options);
}

FilterPointer ColumnPagination(const Arguments& a) {
  a.Expect({2});
  return make_unique<ColumnPaginationFilter>(a.Number<int>(0), a.Number<int>(1));
}

FilterPointer ColumnRange(const Arguments& a) {
  a.Expect({4});
  return make_unique<ColumnRangeFilter>(a.Bound(0), a.Boolean(1), a.Bound(2), a.Boolean(3));
}

FilterPointer ColumnValue(const Arguments& a) {
  a.Expect({4});
  return make_unique<ColumnValueFilter>(a.String(0), a.String(1), a.Op(2), a.ComparatorAfterOp(3));
}

FilterPointer DependentColumn(const Arguments& a) {
  a.Expect({2, 3, 5});
  const bool drop = a.size() > 2 && a.Boolean(2);
  if (a.size() < 5) return make_unique<DependentColumnFilter>(a.String(0), a.String(1), drop);
  return make_unique<DependentColumnFilter>(a.String(0), a.String(1), drop, a.Op(3),
                                            a.AnyComparator(4));
}

FilterPointer FirstKeyOnly(const Arguments& a) {
  a.Expect({0});
  return make_unique<FirstKeyOnlyFilter>();
}

FilterPointer KeyOnly(const Arguments& a) {
  a.Expect({0, 1});
  return make_unique<KeyOnlyFilter>(a.size() == 1 && a.Boolean(0));
}

FilterPointer MultipleColumnPrefix(const Arguments& a) {
  std::vector<std::string> prefixes(a.size());
  for (std::size_t i = 0; i < a.size(); ++i) prefixes[i] = a.String(i);
  return make_unique<MultipleColumnPrefixFilter>(std::move(prefixes));
}

FilterPointer Timestamps(const Arguments& a) {
  std::vector<std::int64_t> timestamps(a.size());
  for (std::size_t i = 0; i < a.size(); ++i) timestamps[i] = a.Number<std::int64_t>(i);
  return make_unique<TimestampsFilter>(std::move(timestamps));
}

using Factory = FilterPointer (*)(const Arguments&);

Factory FactoryNamed(std::string_view name) {
  static const std::map<std::string_view, Factory> kFactories = {
      {"ColumnCountGetFilter", OfNumber<ColumnCountGetFilter, int>},
      {"ColumnPaginationFilter", ColumnPagination},
      {"ColumnPrefixFilter", OfString<ColumnPrefixFilter>},
      {"ColumnRangeFilter", ColumnRange},
      {"ColumnValueFilter", ColumnValue},
      {"DependentColumnFilter", DependentColumn},
      {"FamilyFilter", OfComparison<FamilyFilter>},
      {"FirstKeyOnlyFilter", FirstKeyOnly},
      {"InclusiveStopFilter", OfString<InclusiveStopFilter>},
      {"KeyOnlyFilter", KeyOnly},
      {"MultipleColumnPrefixFilter", MultipleColumnPrefix},
      {"PageFilter", OfNumber<PageFilter, std::int64_t>},
      {"PrefixFilter", OfString<PrefixFilter>},
      {"QualifierFilter", OfComparison<QualifierFilter>},
      {"RowFilter", OfComparison<RowFilter>},
      {"SingleColumnValueExcludeFilter", OfSingleColumn<SingleColumnValueExcludeFilter>},
      {"SingleColumnValueFilter", OfSingleColumn<SingleColumnValueFilter>},
      {"TimestampsFilter", Timestamps},
      {"ValueFilter", OfComparison<ValueFilter>},
  };
  const auto found = kFactories.find(name);
  return found == kFactories.end() ? nullptr : found->second;
}

class Parser {
 public:
  explicit Parser(std::string_view text) : size_(text.size()), rest_(text) {}

  FilterPointer Parse() {
    FilterPointer filter = Any(0);
    if (!rest_.empty()) Expected("AND, OR or the end");
    return filter;
  }

 private:
  [[nodiscard]] std::size_t position() const { return size_ - rest_.size(); }

  [[noreturn]] static void Refuse(std::size_t position, std::string_view why) {
    RefuseArgument(fmt::format("Bad filter string at byte {}: {}", position + 1, why));
  }

  [[noreturn]] void Expected(std::string_view what) const {
    Refuse(position(), fmt::format("expected {} but found {}", what,
                                   rest_.empty() ? "the end" : '"' + Excerpt(rest_) + '"'));
  }

  void SkipAny(std::string_view characters) {
    rest_.remove_prefix(std::min(rest_.size(), rest_.find_first_not_of(characters)));
  }

  // The next word, or the next punctuation mark.
  std::string_view Peek() {
    SkipAny(" \t\r\n");
    return rest_.substr(0, std::max<std::size_t>(1, rest_.find_first_of(" \t\r\n,()'")));
  }

  bool TakeIf(std::string_view token) {
    if (Peek() != token) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  template <typename List>
  FilterPointer Join(std::string_view keyword, FilterPointer (Parser::*operand)(int), int depth) {
    FilterList::Filters filters;
    do {
      filters.push_back((this->*operand)(depth));
    } while (TakeIf(keyword));
    if (filters.size() == 1) return std::move(filters.front());
    return make_unique<List>(std::move(filters));
  }

  FilterPointer Any(int depth) { return Join<AnyOf>("OR", &Parser::All, depth); }
  FilterPointer All(int depth) { return Join<AllOf>("AND", &Parser::Term, depth); }

  FilterPointer Term(int depth) {
    if (depth > kMaxFilterDepth) {
      Refuse(position(), fmt::format("nested more than {} deep", kMaxFilterDepth));
    }
    parts_.AddFilter();
    if (TakeIf("SKIP")) return make_unique<SkipFilter>(Term(depth + 1));
    if (TakeIf("WHILE")) return make_unique<WhileMatchFilter>(Term(depth + 1));
    if (!TakeIf("(")) return Call();
    FilterPointer filter = Any(depth + 1);
    if (!TakeIf(")")) Expected("AND, OR or ')'");
    return filter;
  }

  FilterPointer Call() {
    const std::string_view name = Peek();
    const std::size_t start = position();
    const Factory factory = FactoryNamed(name);
    if (factory == nullptr) Expected("the name of a filter");
    rest_.remove_prefix(name.size());
    if (!TakeIf("(")) Expected("'('");
    Arguments arguments;
    // To HBase a comma is no more than a space.
    for (SkipAny(" \t\r\n,"); !TakeIf(")"); SkipAny(" \t\r\n,")) {
      const std::string_view word = Peek();
      if (word.empty() || word == "(") Expected("an argument or ')'");
      parts_.AddArguments(1);
      rest_.remove_prefix(word.size());
      arguments.Add(word == "'" ? RestOfString() : std::string(word), word == "'");
    }
    try {
      return factory(arguments);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kIllegalArgument) throw;
      Refuse(start, fmt::format("{}: {}", name, error.what()));
    }
  }

  // After an opening quote. Two quotes stand for one.
  std::string RestOfString() {
    const std::size_t opening = position() - 1;
    for (std::string text;; text += '\'', rest_.remove_prefix(1)) {
      const std::size_t quote = rest_.find('\'');
      if (quote == rest_.npos) Refuse(opening, "the quote is not closed");
      text += rest_.substr(0, quote);
      rest_.remove_prefix(quote + 1);
      if (!rest_.starts_with('\'')) return text;
    }
  }

  std::size_t size_;
  std::string_view rest_;
  PartCount parts_;
};

}  // namespace

std::unique_ptr<Filter> ParseFilter(std::string_view text) { return Parser(text).Parse(); }

}  // namespace hblite
