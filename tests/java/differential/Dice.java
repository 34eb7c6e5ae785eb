package hblite.differential;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Seeded choices, from spaces so small that keys and timestamps keep colliding. */
final class Dice {
  /** The column that only ever holds eight bytes. */
  static final String COUNTER = "n";

  private static final List<String> ROW_ENDS = List.of("", "a", "aa", "ab", "b", "b\0", "\377");
  private static final List<String> QUALIFIERS = List.of("", "p", "pq", "q", "q\0", "\377");
  private static final List<String> TIMES =
      List.of("0", "1", "2", "3", "m1", "m2", "m3", "m4", "now", "f1", "f2");
  private static final List<String> VALUES =
      List.of(
          "",
          "v",
          "v",
          "w",
          "w",
          "vw",
          "V",
          "Wv\n",
          "\0",
          "\377",
          "\303\251",
          "\303\211v",
          "it's",
          "\0\0\0\0\0\0\0\2");

  private final Random random;
  private List<String> families;
  private Neighbourhood here;

  /** A few adjacent rows, with the columns and times that are used on them. */
  record Neighbourhood(
      String prefix, List<String> rows, List<String> qualifiers, List<String> times) {}

  Dice(long seed) {
    random = new Random(new SplittableRandom(seed).nextLong()); // Near seeds start Random alike.
  }

  int below(int bound) {
    return random.nextInt(bound);
  }

  int between(int least, int most) {
    return least + below(most - least + 1);
  }

  boolean percent(int chance) {
    return below(100) < chance;
  }

  boolean coin() {
    return random.nextBoolean();
  }

  <T> T pick(List<T> choices) {
    return choices.get(below(choices.size()));
  }

  String pick(String... choices) {
    return pick(List.of(choices));
  }

  /** The term, or the null that Term.of leaves out. */
  Term maybe(int chance, String name, Object... arguments) {
    return percent(chance) ? Term.of(name, arguments) : null;
  }

  <T> List<T> several(int least, int most, Supplier<T> one) {
    return Stream.generate(one).limit(between(least, most)).toList();
  }

  private List<String> some(int least, int most, List<String> choices) {
    List<String> shuffled = new ArrayList<>(choices);
    Collections.shuffle(shuffled, random);
    return shuffled.subList(0, between(least, most));
  }

  Neighbourhood neighbourhood(int index) {
    String prefix = "" + (char) ('A' + index / 10) + index % 10;
    return new Neighbourhood(
        prefix,
        some(2, 5, ROW_ENDS).stream().map(end -> prefix + end).toList(),
        some(1, 4, QUALIFIERS),
        some(3, 8, TIMES));
  }

  void useFamilies(List<String> names) {
    families = names;
  }

  void moveTo(Neighbourhood neighbourhood) {
    here = neighbourhood;
  }

  String prefix() {
    return here.prefix;
  }

  String row() {
    return pick(here.rows);
  }

  /** A row that may lie between those that are written. */
  String anyRow() {
    return coin() ? row() : here.prefix + pick(ROW_ENDS);
  }

  String family() {
    return pick(families);
  }

  /** Now and then, one that the table lacks. */
  String anyFamily() {
    return below(150) == 0 ? "x" : family();
  }

  String qualifier() {
    return pick(here.qualifiers);
  }

  String anyQualifier() {
    return percent(75) ? qualifier() : coin() ? COUNTER : pick(QUALIFIERS);
  }

  String time() {
    return pick(here.times);
  }

  String givenTime() {
    String time = time();
    return time.equals("now") ? "m5" : time;
  }

  /** Its two ends, in order. */
  List<String> timeRange() {
    String one = percent(40) ? "0" : givenTime();
    String other = percent(30) ? "max" : coin() ? givenTime() : pick("4", "m3", "m5", "f1", "f3");
    return Timestamps.parse(one) <= Timestamps.parse(other)
        ? List.of(one, other)
        : List.of(other, one);
  }

  String value() {
    return pick(VALUES);
  }

  long number() {
    return percent(4) ? pick(List.of(Long.MAX_VALUE, Long.MIN_VALUE)) : between(-2, 4);
  }

  String operator() {
    return pick("<", "<=", "=", "=", "!=", "!=", ">=", ">");
  }
}
