package hblite.differential;

import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Makes up gets and scans. */
final class RandomReads {
  /** The client refuses to cut up the rows that these judge. */
  private static final Set<String> ROW_LEVEL =
      Set.of(
          "Page",
          "RandomRow",
          "SingleColumnValue",
          "SingleColumnValueExclude",
          "DependentColumn",
          "Skip",
          "WhileMatch");

  private final Dice dice;
  private final RandomFilters filters;

  RandomReads(Dice dice) {
    this.dice = dice;
    filters = new RandomFilters(dice);
  }

  Term read() {
    return dice.percent(35) ? get(dice.row()) : scan();
  }

  Term get(String row) {
    return Term.of("get", row, selection(false), filter(), dice.maybe(6, "exists"));
  }

  private Term scan() {
    boolean reversed = dice.percent(25);
    boolean raw = dice.percent(15);
    Term filter = filter();
    boolean needsRows = filter != null && filter.all().anyMatch(t -> ROW_LEVEL.contains(t.name()));
    Term batch = dice.maybe(needsRows ? 0 : 15, "cells-per-result", dice.between(1, 3));
    // The client's count of rows goes by where a batch is cut, which hangs on Java's object sizes.
    Term size = dice.maybe(12, "max-size", batch == null ? dice.pick("1", "300") : "1");
    return Term.of(
        "scan",
        bounds(reversed),
        reversed ? Term.of("reversed") : null,
        raw ? Term.of("raw") : null,
        selection(raw),
        filter,
        batch,
        dice.maybe(20, "caching", dice.between(1, 3)),
        size,
        dice.maybe(15, "partial"),
        dice.maybe(size == null ? 10 : 0, "metrics"),
        dice.maybe(3, "read-type", dice.pick("STREAM", "PREAD")),
        dice.maybe(3, "no-cache"));
  }

  private Term filter() {
    return dice.percent(60) ? Term.of("filter", filters.filter()) : null;
  }

  private List<Term> bounds(boolean reversed) {
    Term limit = dice.maybe(12, "limit", dice.between(1, 3));
    if (!reversed && dice.percent(10)) {
      return Arrays.asList(Term.of("prefix", dice.coin() ? dice.prefix() : dice.anyRow()), limit);
    }
    String low = dice.percent(70) ? dice.prefix() : dice.anyRow();
    String high = dice.percent(70) ? dice.prefix() + "\377\377" : dice.anyRow();
    Comparator<String> order = reversed ? Comparator.reverseOrder() : Comparator.naturalOrder();
    List<String> ends =
        Stream.of(low, high).sorted(dice.percent(1) ? order.reversed() : order).toList();
    Term start = Term.of(dice.percent(80) ? "from" : "after", ends.get(0));
    Term stop = Term.of(dice.coin() ? "until" : "through", ends.get(1));
    if (dice.percent(6)) {
      return List.of(dice.coin() ? start : stop, Term.of("limit", dice.between(1, 6)));
    }
    return Arrays.asList(start, stop, limit);
  }

  /** The options that gets and scans share. */
  private List<Object> selection(boolean raw) {
    Supplier<Term> column =
        () ->
            dice.percent(raw ? 97 : 30)
                ? Term.of("family", dice.anyFamily())
                : Term.of("column", dice.anyFamily(), dice.anyQualifier());
    return Arrays.asList(
        dice.percent(35) ? dice.several(1, 4, column) : null,
        dice.maybe(60, "versions", dice.pick("2", "3", "100", "100")),
        dice.maybe(22, "time", dice.timeRange()),
        dice.maybe(7, "family-time", dice.family(), dice.timeRange()),
        dice.maybe(7, "store-limit", dice.between(dice.percent(10) ? 0 : 1, 3)),
        dice.maybe(7, "store-offset", dice.between(1, 2)),
        dice.maybe(50, "on-demand", dice.percent(25)),
        dice.maybe(2, "uncommitted"));
  }
}
