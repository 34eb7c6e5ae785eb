package hblite.differential;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/**
 * Makes up the life of one table from a seed. Flushes and compactions are what is slow in HBase, so
 * most tables hold many neighbourhoods of rows that share them. Some hold one, whose files then
 * cover narrow ranges of keys and times. Every tenth seed tries the filter language instead. From
 * {@link #FIRST_RESHAPING_SEED} on, each table also splits, merges, changes its schema and is
 * cloned and restored.
 */
final class RandomScript {
  static final long FIRST_RESHAPING_SEED = 1001;

  private final Dice dice;
  private final RandomReads reads;
  private final RandomWrites writes;
  private final List<Term> steps = new ArrayList<>();
  private final List<String> families;
  private final List<Dice.Neighbourhood> neighbourhoods;
  private final boolean minorCompactions;
  private final boolean flushesFamilies;
  private final boolean reshapes;

  private RandomScript(long seed) {
    dice = new Dice(seed);
    reads = new RandomReads(dice);
    writes = new RandomWrites(dice);
    families = List.of("a", "b", "c").subList(0, dice.between(1, 3));
    dice.useFamilies(families);
    reshapes = seed >= FIRST_RESHAPING_SEED;
    minorCompactions = !reshapes && dice.percent(25);
    flushesFamilies = dice.percent(30);
    int size = dice.percent(20) ? 1 : minorCompactions || reshapes ? 8 : 30;
    neighbourhoods = IntStream.range(0, size).mapToObj(dice::neighbourhood).toList();
  }

  static List<Term> of(long seed) {
    RandomScript script = new RandomScript(seed);
    if (script.reshapes) {
      script.reshape();
      return script.steps;
    }
    if (seed % 10 == 0) {
      script.useFilterStrings();
      return script.steps;
    }
    script.create();
    int rounds = 8;
    for (int round = 1; round <= rounds; round++) {
      script.useRows(round == 1);
      if (round < rounds) {
        script.moveData(round == rounds - 1);
      }
    }
    return script.steps;
  }

  private void reshape() {
    create();
    RandomReshaping changes = new RandomReshaping(dice, steps, this::newSettings);
    useRows(true);
    for (int round = 0; round < 10; round++) {
      if (dice.percent(40)) {
        steps.add(Term.of("flush", flushesFamilies && dice.percent(30) ? dice.family() : null));
      }
      dice.moveTo(dice.pick(neighbourhoods));
      changes.change();
      steps.add(Term.of("scan", Term.of("raw"), Term.of("versions", 100)));
      useRows(false);
    }
  }

  /** The rules of Fault look only at the first step, so NEW_VERSION_BEHAVIOR stays as it was. */
  private Term newSettings(String name) {
    boolean keepsHistory = Fault.keepsHistory(steps.get(0), name);
    return RandomWrites.until(
        () -> family(name),
        family -> family.has("NEW_VERSION_BEHAVIOR") == keepsHistory && isSafe(family));
  }

  private boolean isSafe(Term schema) {
    return !Fault.threatens(schema, reshapes ? Term.of("major-compact") : schema);
  }

  /** Keeps to what ShellSession can translate. */
  private void useFilterStrings() {
    steps.add(
        Term.of(
            "create",
            families.stream()
                .map(name -> Term.of("family", name, Term.of("VERSIONS", 3)))
                .toList()));
    dice.moveTo(neighbourhoods.get(0));
    steps.addAll(
        dice.several(
            20,
            40,
            () ->
                Term.of(
                    "put",
                    dice.row(),
                    Term.of(
                        "cell", dice.family(), dice.qualifier(), dice.givenTime(), dice.value()))));
    RandomFilters filters = new RandomFilters(dice);
    while (steps.size() < 1000) {
      Term filter = filters.filter();
      Term scan =
          Term.of(
              "scan",
              Term.of("versions", dice.between(1, 3)),
              Term.of("filter", Term.of("spelled", filter)));
      if (FilterStrings.canSpell(filter) && !Fault.threatens(steps.get(0), scan)) {
        steps.add(scan);
      }
    }
  }

  private void create() {
    List<String> splits =
        dice.several(
            0,
            dice.coin() ? 0 : 3,
            () -> {
              dice.moveTo(dice.pick(neighbourhoods));
              return dice.anyRow();
            });
    Supplier<Term> table =
        () ->
            Term.of(
                "create",
                families.stream().map(this::family).toList(),
                splits.stream()
                    .filter(row -> !minorCompactions)
                    .distinct()
                    .map(row -> Term.of("split", row))
                    .toList(),
                Term.of("endpoint"),
                dice.maybe(75, "DURABILITY", "ASYNC_WAL"),
                reshapes ? Term.of("COMPACTION_ENABLED", false) : null,
                minorCompactions ? Term.of("minor-compactions", dice.between(2, 3)) : null);
    steps.add(RandomWrites.until(table, this::isSafe));
    if (minorCompactions && dice.percent(75)) {
      putInEachFamily("!", Term.of("repeat", "x", Administration.LARGE_FILE_BYTES * 5 / 4));
    }
  }

  private void putInEachFamily(String row, Object value) {
    steps.add(
        Term.of(
            "put",
            row,
            families.stream().map(name -> Term.of("cell", name, "z", "m1", value)).toList()));
  }

  private Term family(String name) {
    int versions = dice.pick(List.of(1, 1, 2, 3, 3, 100));
    boolean expires = dice.percent(40);
    return Term.of(
        "family",
        name,
        Term.of("VERSIONS", versions),
        Term.of("BLOCKSIZE", Fault.ONE_BLOCK_BYTES),
        expires ? Term.of("TTL", Timestamps.THIRTY_YEARS_SECONDS) : null,
        dice.maybe(expires ? 50 : 5, "MIN_VERSIONS", dice.between(1, Math.min(versions, 2))),
        dice.maybe(30, "KEEP_DELETED_CELLS", dice.pick("TRUE", "TTL")),
        dice.maybe(20, "NEW_VERSION_BEHAVIOR", true));
  }

  private void useRows(boolean first) {
    for (Dice.Neighbourhood neighbourhood : neighbourhoods) {
      dice.moveTo(neighbourhood);
      if (first) {
        neighbourhood.rows().forEach(row -> addWrite(() -> writes.put(row)));
      }
      for (int left = neighbourhoods.size() == 1 ? 40 : 20; left > 0; left--) {
        if (dice.percent(35)) {
          addWrite(writes::write);
          continue;
        }
        Term read = reads.read();
        if (read.has("filter") && dice.percent(15)) {
          steps.add(read.without("filter")); // Shows Coverage what the filter took away.
        }
        steps.add(read);
      }
    }
  }

  private void addWrite(Supplier<Term> write) {
    // With unlogged edits hblite flushes every family, so that a power cut cannot tear a row.
    Predicate<Term> unlogged = step -> step.any("durability", t -> t.text(0).equals("SKIP_WAL"));
    steps.add(
        RandomWrites.until(
            write,
            step ->
                !Fault.threatens(steps.get(0), step) && !(flushesFamilies && unlogged.test(step))));
  }

  private void moveData(boolean last) {
    // HBase counts an empty file towards a compaction, and hblite writes none. So such a table has
    // one region, and a cell that keeps each file from being empty.
    if (minorCompactions) {
      putInEachFamily("!!", "v");
    }
    if (dice.percent(80)) {
      steps.add(Term.of("flush", flushesFamilies && dice.percent(30) ? dice.family() : null));
    }
    // HBase holds a major compaction of an empty store over until the next minor one.
    Term major = Term.of("major-compact", dice.percent(20) ? dice.family() : null);
    if (dice.percent(30) && (last || !minorCompactions) && !Fault.threatens(steps.get(0), major)) {
      steps.add(major);
    }
  }
}
