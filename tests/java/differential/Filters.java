package hblite.differential;

import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeSet;
import java.util.stream.IntStream;
import org.apache.hadoop.hbase.CompareOperator;
import org.apache.hadoop.hbase.filter.*;
import org.apache.hadoop.hbase.util.Bytes;
import org.apache.hadoop.hbase.util.Pair;

/** Turns terms into the client's filters and comparators. */
final class Filters {
  private static final List<String> OPERATORS = List.of("<", "<=", "=", "!=", ">=", ">", "no-op");

  private Filters() {}

  @SuppressWarnings("deprecation") // Servers still get FirstKeyValueMatchingQualifiersFilter.
  static Filter filter(Term t) {
    return switch (t.name()) {
      case "and" -> list(FilterList.Operator.MUST_PASS_ALL, t);
      case "or" -> list(FilterList.Operator.MUST_PASS_ONE, t);
      case "spelled" -> parse(FilterStrings.spell(t.at(0)));
      case "Skip" -> new SkipFilter(filter(t.at(0)));
      case "WhileMatch" -> new WhileMatchFilter(filter(t.at(0)));
      case "Row" -> new RowFilter(operator(t, 0), comparator(t.at(1)));
      case "Family" -> new FamilyFilter(operator(t, 0), comparator(t.at(1)));
      case "Qualifier" -> new QualifierFilter(operator(t, 0), comparator(t.at(1)));
      case "Value" -> new ValueFilter(operator(t, 0), comparator(t.at(1)));
      case "Prefix" -> new PrefixFilter(t.bytes(0));
      case "InclusiveStop" -> new InclusiveStopFilter(t.bytes(0));
      case "Page" -> new PageFilter(t.integer(0));
      case "RandomRow" -> new RandomRowFilter(t.integer(0));
      case "KeyOnly" -> new KeyOnlyFilter(t.flag(0));
      case "FirstKeyOnly" -> new FirstKeyOnlyFilter();
      case "FirstKeyValueMatchingQualifiers" ->
          new FirstKeyValueMatchingQualifiersFilter(byteStrings(t));
      case "ColumnPrefix" -> new ColumnPrefixFilter(t.bytes(0));
      case "MultipleColumnPrefix" ->
          new MultipleColumnPrefixFilter(byteStrings(t).toArray(byte[][]::new));
      case "ColumnRange" -> new ColumnRangeFilter(orNull(t, 0), t.flag(1), orNull(t, 2), t.flag(3));
      case "ColumnCountGet" -> new ColumnCountGetFilter(t.integer(0));
      case "ColumnPagination" -> new ColumnPaginationFilter(t.integer(0), t.integer(1));
      case "ColumnPaginationFrom" -> new ColumnPaginationFilter(t.integer(0), t.bytes(1));
      case "Timestamps" ->
          new TimestampsFilter(
              t.from(1).stream().map(time -> Timestamps.parse(time.name())).toList(), t.flag(0));
      case "SingleColumnValue" ->
          configure(
              t,
              new SingleColumnValueFilter(
                  t.bytes(0), t.bytes(1), operator(t, 2), comparator(t.at(3))));
      case "SingleColumnValueExclude" ->
          configure(
              t,
              new SingleColumnValueExcludeFilter(
                  t.bytes(0), t.bytes(1), operator(t, 2), comparator(t.at(3))));
      case "ColumnValue" ->
          new ColumnValueFilter(t.bytes(0), t.bytes(1), operator(t, 2), comparator(t.at(3)));
      case "DependentColumn" ->
          t.arguments().size() == 3
              ? new DependentColumnFilter(t.bytes(0), t.bytes(1), t.flag(2))
              : new DependentColumnFilter(
                  t.bytes(0), t.bytes(1), t.flag(2), operator(t, 3), comparator(t.at(4)));
      case "FuzzyRow" -> new FuzzyRowFilter(t.arguments().stream().map(Filters::fuzzyKey).toList());
      case "MultiRowRange" ->
          new MultiRowRangeFilter(
              new ArrayList<>(t.arguments().stream().map(Filters::range).toList()));
      default -> throw new Term.Malformed(t);
    };
  }

  static CompareOperator operator(Term t, int index) {
    if (!OPERATORS.contains(t.text(index))) {
      throw new Term.Malformed(t);
    }
    return CompareOperator.values()[OPERATORS.indexOf(t.text(index))];
  }

  static ByteArrayComparable comparator(Term t) {
    return switch (t.name()) {
      case "binary" -> new BinaryComparator(t.bytes(0));
      case "binaryprefix" -> new BinaryPrefixComparator(t.bytes(0));
      case "component" -> new BinaryComponentComparator(t.bytes(0), t.integer(1));
      case "long" -> new LongComparator(Long.parseLong(t.text(0)));
      case "decimal" -> new BigDecimalComparator(new BigDecimal(t.text(0)));
      case "bit" -> new BitComparator(t.bytes(0), BitComparator.BitwiseOp.valueOf(t.text(1)));
      case "null" -> new NullComparator();
      case "substring" -> new SubstringComparator(Bytes.toString(t.bytes(0)));
      case "regex" -> new RegexStringComparator(Bytes.toString(t.bytes(0)), t.integer(1));
      default -> throw new Term.Malformed(t);
    };
  }

  private static Filter parse(String text) {
    try {
      return new ParseFilter().parseFilterString(text.getBytes(StandardCharsets.ISO_8859_1));
    } catch (CharacterCodingException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static Filter list(FilterList.Operator operator, Term t) {
    return new FilterList(operator, t.arguments().stream().map(Filters::filter).toList());
  }

  private static Filter configure(Term t, SingleColumnValueFilter filter) {
    filter.setFilterIfMissing(t.has("if-missing"));
    filter.setLatestVersionOnly(!t.has("any-version"));
    return filter;
  }

  private static byte[] orNull(Term t, int index) {
    return t.text(index).equals("null") ? null : t.bytes(index);
  }

  private static TreeSet<byte[]> byteStrings(Term t) {
    TreeSet<byte[]> set = new TreeSet<>(Bytes.BYTES_COMPARATOR);
    IntStream.range(0, t.arguments().size()).forEach(i -> set.add(t.bytes(i)));
    return set;
  }

  /** `(like k?a)`, in which `?` is any byte. */
  private static Pair<byte[], byte[]> fuzzyKey(Term t) {
    byte[] key = t.bytes(0);
    byte[] mask = new byte[key.length];
    for (int i = 0; i < key.length; i++) {
      mask[i] = (byte) (key[i] == '?' ? 1 : 0);
    }
    return new Pair<>(key, mask);
  }

  private static MultiRowRangeFilter.RowRange range(Term t) {
    return new MultiRowRangeFilter.RowRange(t.bytes(0), t.flag(1), t.bytes(2), t.flag(3));
  }
}
