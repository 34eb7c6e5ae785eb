package hblite.differential;

import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Spells filters in HBase's filter language. Each character of a string stands for a byte. */
final class FilterStrings {
  private FilterStrings() {}

  static boolean canSpell(Term filter) {
    try {
      return !spell(filter).isEmpty();
    } catch (Term.Malformed e) {
      return false;
    }
  }

  /** Throws Term.Malformed for a filter that the language cannot express. */
  static String spell(Term filter) {
    // Only at the top may AND stand bare within OR: HBase's parser fails on that in parentheses.
    return filter.is("or") ? join(filter, true) : operand(filter);
  }

  private static String join(Term list, boolean bareAnds) {
    if (list.arguments().size() < 2) {
      throw new Term.Malformed(list);
    }
    return list.arguments().stream()
        .map(part -> bareAnds && part.is("and") ? join(part, false) : operand(part))
        .collect(Collectors.joining(list.is("or") ? " OR " : " AND "));
  }

  private static String operand(Term t) {
    return switch (t.name()) {
      case "and", "or" -> "(" + join(t, false) + ")";
      case "Skip" -> "(SKIP " + operand(t.at(0)) + ")";
      case "WhileMatch" -> "(WHILE " + operand(t.at(0)) + ")";
      default -> t.name() + "Filter(" + String.join(", ", arguments(t)) + ")";
    };
  }

  private static List<String> arguments(Term t) {
    return switch (t.name()) {
      case "FirstKeyOnly" -> List.of();
      case "Page", "ColumnCountGet", "ColumnPagination", "KeyOnly" ->
          t.arguments().stream().map(Term::name).toList();
      case "Prefix", "InclusiveStop", "ColumnPrefix", "MultipleColumnPrefix" ->
          t.arguments().stream().map(text -> quote(text.name())).toList();
      case "Row", "Family", "Qualifier", "Value" -> List.of(comparison(t, 0));
      case "Timestamps" ->
          t.from(1).stream().map(time -> "" + Timestamps.parse(time.name())).toList();
      case "ColumnRange" -> List.of(bound(t.text(0)), t.text(1), bound(t.text(2)), t.text(3));
      case "ColumnValue" -> List.of(column(t), comparison(t, 2));
      case "SingleColumnValue", "SingleColumnValueExclude" ->
          t.arguments().size() == 4
              ? List.of(column(t), comparison(t, 2))
              : List.of(
                  column(t),
                  comparison(t, 2),
                  "" + t.has("if-missing"),
                  "" + !t.has("any-version"));
      case "DependentColumn" ->
          t.arguments().size() == 3
              ? List.of(column(t), t.text(2))
              : List.of(column(t), t.text(2), comparison(t, 3));
      default -> throw new Term.Malformed(t);
    };
  }

  private static String comparison(Term t, int index) {
    Term comparator = t.at(index + 1);
    String kind = comparator.name();
    if (comparator.is("regex")) {
      kind =
          (comparator.integer(1) & Pattern.CASE_INSENSITIVE) == 0
              ? "regexstring"
              : "regexstringnocase";
    } else if (!comparator.is("binary", "binaryprefix", "substring")
        || t.text(index).equals("no-op")) {
      throw new Term.Malformed(t);
    }
    return t.text(index) + ", " + quote(kind + ":" + comparator.text(0));
  }

  private static String column(Term t) {
    return quote(t.text(0)) + ", " + quote(t.text(1));
  }

  private static String bound(String text) {
    return quote(text.equals("null") ? "" : text);
  }

  private static String quote(String text) {
    return "'" + text.replace("'", "''") + "'";
  }
}
