package hblite.differential;

import java.util.List;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Makes up filters. */
final class RandomFilters {
  static final List<String> WRAPPERS = List.of("and", "or", "Skip", "WhileMatch");
  static final List<String> LEAVES =
      List.of(
          "Row",
          "Family",
          "Qualifier",
          "Value",
          "Prefix",
          "InclusiveStop",
          "Page",
          "RandomRow",
          "KeyOnly",
          "FirstKeyOnly",
          "FirstKeyValueMatchingQualifiers",
          "ColumnPrefix",
          "MultipleColumnPrefix",
          "ColumnRange",
          "ColumnCountGet",
          "ColumnPagination",
          "ColumnPaginationFrom",
          "Timestamps",
          "SingleColumnValue",
          "SingleColumnValueExclude",
          "ColumnValue",
          "DependentColumn",
          "FuzzyRow",
          "MultiRowRange");
  static final List<String> COMPARATORS =
      List.of(
          "binary",
          "binaryprefix",
          "component",
          "long",
          "decimal",
          "bit",
          "null",
          "substring",
          "regex");

  private static final List<String> REGEXES =
      List.of(
          "^v",
          "v$",
          "[vw]{2}",
          "^$",
          "^.$",
          "a+b?$",
          "\\d[ab]",
          "\\w\\b",
          "(?i)W",
          "p|q",
          "\\x{FFFD}",
          "\303\251",
          "\\p{Lower}",
          "^[^p]",
          "v.",
          "(?-i)(.)\\1",
          "q(?!\\x00)",
          "\\p{L}v",
          "\\Qt'\\E",
          "[a-z&&[^v]]");
  private static final List<Integer> REGEX_FLAGS =
      List.of(
          Pattern.DOTALL,
          Pattern.DOTALL,
          0,
          Pattern.CASE_INSENSITIVE,
          Pattern.CASE_INSENSITIVE | Pattern.UNICODE_CASE,
          Pattern.MULTILINE);

  private final Dice dice;

  RandomFilters(Dice dice) {
    this.dice = dice;
  }

  Term filter() {
    return filter(3);
  }

  private Term filter(int depth) {
    if (depth == 0 || dice.percent(depth == 3 ? 50 : 78)) {
      return leaf(dice.pick(LEAVES));
    }
    if (dice.percent(25)) {
      return Term.of(dice.pick("Skip", "WhileMatch"), filter(depth - 1));
    }
    return Term.of(
        dice.pick("and", "or"), dice.several(dice.percent(5) ? 0 : 2, 3, () -> filter(depth - 1)));
  }

  Term leaf(String kind) {
    return Term.of(
        kind,
        switch (kind) {
          case "Row" ->
              dice.percent(10)
                  ? List.of(dice.operator(), Term.of("component", dice.prefix().substring(1), 1))
                  : comparison(dice::anyRow);
          case "Family" -> comparison(dice::family);
          case "Qualifier" -> comparison(dice::anyQualifier);
          case "Value" -> comparison(dice::value);
          case "Prefix", "InclusiveStop" -> dice.anyRow();
          case "Page", "ColumnCountGet" -> dice.between(dice.percent(10) ? 0 : 1, 3);
          case "RandomRow" -> dice.pick("-1", "0", "1", "1", "2");
          case "KeyOnly" -> dice.coin();
          case "FirstKeyOnly" -> null;
          case "FirstKeyValueMatchingQualifiers", "MultipleColumnPrefix" ->
              dice.several(1, 3, dice::anyQualifier).stream().distinct().toList();
          case "ColumnPrefix" -> dice.anyQualifier();
          case "ColumnRange" -> columnRange();
          case "ColumnPagination" ->
              List.of(dice.between(dice.percent(10) ? 0 : 1, 3), dice.below(3));
          case "ColumnPaginationFrom" -> List.of(dice.between(1, 3), dice.anyQualifier());
          case "Timestamps" ->
              List.of(dice.coin(), dice.several(dice.percent(5) ? 0 : 1, 4, dice::givenTime));
          case "SingleColumnValue", "SingleColumnValueExclude" ->
              Term.of("", columnTest(), dice.maybe(40, "if-missing"), dice.maybe(40, "any-version"))
                  .arguments();
          case "ColumnValue" -> columnTest();
          case "DependentColumn" ->
              List.of(
                  dice.family(),
                  dice.qualifier(),
                  dice.coin(),
                  dice.coin() ? List.of() : comparison(dice::value));
          case "FuzzyRow" -> dice.several(1, 3, this::fuzzyKey);
          case "MultiRowRange" -> dice.several(1, 3, this::rowRange);
          default -> throw new IllegalArgumentException(kind);
        });
  }

  /** An operator and a comparator. */
  private List<Object> comparison(Supplier<String> operand) {
    String equality = dice.pick("=", "!=");
    return switch (dice.below(10)) {
      case 0 -> List.of(equality, Term.of("bit", operand.get(), dice.pick("AND", "OR", "XOR")));
      case 1 -> List.of(dice.percent(80) ? equality : dice.operator(), Term.of("null"));
      case 2 ->
          List.of(equality, Term.of("substring", dice.pick("v", "W", "A", "q", "", "\303\251")));
      case 3 -> List.of(equality, Term.of("regex", dice.pick(REGEXES), dice.pick(REGEX_FLAGS)));
      case 4, 5 -> List.of(dice.operator(), Term.of("binaryprefix", operand.get()));
      default ->
          List.of(dice.percent(2) ? "no-op" : dice.operator(), Term.of("binary", operand.get()));
    };
  }

  /** The comparators that need a value of some width go on the counter. */
  private List<Object> columnTest() {
    if (dice.percent(75)) {
      return List.of(dice.family(), dice.qualifier(), comparison(dice::value));
    }
    Term comparator =
        switch (dice.below(3)) {
          case 0 -> Term.of("long", dice.number());
          case 1 -> Term.of("decimal", dice.pick("0", "1.0", "2.5", "-10", "3"));
          default -> Term.of("component", dice.pick("\0\1", "\0\2", "\377"), 6);
        };
    return List.of(dice.family(), Dice.COUNTER, dice.operator(), comparator);
  }

  private List<Object> columnRange() {
    List<String> ends = Stream.generate(dice::anyQualifier).limit(2).sorted().toList();
    return List.of(
        dice.percent(20) ? "null" : ends.get(0),
        dice.percent(70),
        dice.percent(20) ? "null" : ends.get(1),
        dice.percent(70));
  }

  private Term fuzzyKey() {
    StringBuilder key = new StringBuilder();
    dice.anyRow().chars().forEach(c -> key.append(dice.percent(30) ? '?' : (char) c));
    return Term.of("like", key);
  }

  private Term rowRange() {
    List<String> ends = Stream.generate(dice::anyRow).limit(2).sorted().toList();
    boolean oneRow = ends.get(0).equals(ends.get(1));
    return Term.of(
        "range",
        dice.percent(10) ? "" : ends.get(0),
        oneRow || dice.coin(),
        dice.percent(10) ? "" : ends.get(1),
        oneRow || dice.coin());
  }
}
