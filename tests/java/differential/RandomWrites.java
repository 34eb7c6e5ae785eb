package hblite.differential;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * Makes up mutations. Where HBase reads its clock twice in one call, whether the two readings tie
 * is luck, so such a call lets only one of its parts on each row use the clock.
 */
final class RandomWrites {
  /** In milliseconds. They end the first era, the first two, and none. */
  private static final List<Long> CELL_TTLS =
      List.of(Timestamps.THIRTY_YEARS_SECONDS * 1000, 1_000_000_000L, 9_000_000_000_000L);

  private final Dice dice;
  private final RandomFilters filters;
  private final RandomReads reads;

  RandomWrites(Dice dice) {
    this.dice = dice;
    filters = new RandomFilters(dice);
    reads = new RandomReads(dice);
  }

  Term write() {
    int roll = dice.below(100);
    if (roll < 5) {
      return Term.of("batch", dice.several(2, 6, this::plainItem));
    }
    if (roll < 10) {
      return mixedBatch();
    }
    return roll < 13 ? mutateRows() : action(dice.row());
  }

  private Term action(String row) {
    int roll = dice.below(100);
    return roll < 7 ? mutateRow(row) : roll < 22 ? check(row) : mutation(row);
  }

  private Term mutation(String row) {
    int roll = dice.below(100);
    return roll < 62 ? put(row) : roll < 86 ? delete(row) : delta(row);
  }

  Term put(String row) {
    return Term.of(
        "put",
        row,
        dice.several(1, 5, () -> cell(dice.percent(12), dice.time())),
        dice.maybe(7, "ttl", dice.pick(CELL_TTLS)),
        dice.maybe(4, "durability", dice.pick("SKIP_WAL", "ASYNC_WAL", "SYNC_WAL", "FSYNC_WAL")));
  }

  private Term cell(boolean counter, String time) {
    return counter
        ? Term.of("number", dice.anyFamily(), Dice.COUNTER, time, dice.number())
        : Term.of("cell", dice.anyFamily(), dice.qualifier(), time, dice.value());
  }

  private Term delete(String row) {
    return dice.percent(7)
        ? Term.of("delete-row", row, markerTime())
        : Term.of("delete", row, dice.several(1, 3, this::marker));
  }

  private Term marker() {
    int roll = dice.below(100);
    if (roll < 50) {
      String time = dice.percent(25) ? "now" : dice.time();
      return Term.of("version", dice.anyFamily(), dice.anyQualifier(), time);
    }
    if (roll < 75) {
      String qualifier = dice.anyQualifier();
      String time = qualifier.isEmpty() ? dice.pick(Fault.UNSHARED_TIMES) : markerTime();
      return Term.of("column", dice.anyFamily(), qualifier, time);
    }
    return roll < 85
        ? Term.of("family", dice.anyFamily(), markerTime())
        : Term.of("family-version", dice.anyFamily(), dice.time());
  }

  /** Leans early, or soon nothing would be left to read. */
  private String markerTime() {
    String one = dice.time();
    String other = dice.time();
    return Timestamps.parse(one) < Timestamps.parse(other) ? one : other;
  }

  private Term delta(String row) {
    boolean increment = dice.coin();
    Supplier<Term> cell =
        () -> {
          String time = dice.percent(80) ? "now" : dice.time();
          return increment && dice.percent(15)
              ? Term.of("number", dice.family(), dice.qualifier(), time, dice.number())
              : cell(increment, time);
        };
    return Term.of(
        increment ? "increment" : "append",
        row,
        dice.several(1, 3, cell),
        dice.maybe(15, "time", dice.timeRange()),
        dice.maybe(8, "ttl", dice.pick(CELL_TTLS)),
        dice.maybe(10, "no-results"));
  }

  private Term mutateRow(String row) {
    return Term.of("mutate-row", row, dice.several(1, 4, () -> mutation(row)));
  }

  private Term check(String row) {
    // The puts of a checked group take the time of the check, and the rest a later one.
    Term action =
        dice.percent(75)
            ? mutation(row)
            : until(
                () -> mutateRow(row),
                group ->
                    group.from(1).stream()
                            .filter(Timestamps::readsClock)
                            .map(t -> t.is("put"))
                            .distinct()
                            .count()
                        < 2);
    return Term.of("check", row, condition(), action, dice.maybe(20, "time", dice.timeRange()));
  }

  private Term condition() {
    int roll = dice.below(100);
    if (roll < 30) {
      return Term.of("filter", filters.filter());
    }
    return roll < 45
        ? Term.of("if-absent", dice.anyFamily(), dice.anyQualifier())
        : Term.of("if", dice.anyFamily(), dice.qualifier(), dice.operator(), dice.value());
  }

  private Term plainItem() {
    int roll = dice.below(100);
    return roll < 55 ? put(dice.row()) : roll < 80 ? delete(dice.row()) : reads.get(dice.row());
  }

  private Term mixedBatch() {
    Set<String> clocked = new HashSet<>();
    Supplier<Term> item = () -> dice.percent(25) ? reads.get(dice.row()) : action(dice.row());
    return Term.of(
        "batch",
        dice.several(
            2, 6, () -> until(item, t -> !Timestamps.readsClock(t) || clocked.add(t.text(0)))));
  }

  private Term mutateRows() {
    List<Term> mutations = dice.several(1, 3, () -> mutation(dice.row()));
    String first = mutations.get(0).text(0);
    // The endpoint does not check that a condition's row is in its region.
    List<Term> conditions =
        dice.several(
            0,
            2,
            () -> Term.of("given", first, condition(), dice.maybe(20, "time", dice.timeRange())));
    return Term.of("mutate-rows", first, mutations, conditions);
  }

  static Term until(Supplier<Term> make, Predicate<Term> good) {
    return Stream.generate(make).filter(good).findFirst().orElseThrow();
  }
}
