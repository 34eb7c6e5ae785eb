package hblite.differential;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Counts what the random scripts did, as two servers that only ever said "nothing" would agree. */
final class Coverage {
  private static final Set<String> PLAIN =
      Set.of(
          "MIN_VERSIONS",
          "TTL",
          "KEEP_DELETED_CELLS",
          "NEW_VERSION_BEHAVIOR",
          "split",
          "minor-compactions",
          "major-compact",
          "spelled");
  private static final Set<String> RESHAPING =
      Set.of("split-at", "merge", "modify-family", "skip-flush", "clone", "restore");

  private final Map<String, Integer> steps = new TreeMap<>();
  private final Map<String, Integer> accepted = new TreeMap<>();
  private final Map<String, Integer> rejected = new TreeMap<>();
  private final Set<String> wanted = new TreeSet<>();
  private final Set<String> tried = new TreeSet<>();
  private final List<String> refusedChanges = new ArrayList<>();
  private int operations;
  private int failures;
  private int reads;
  private int readsWithCells;

  synchronized void add(Trial trial) {
    List<Term> script = trial.script();
    List<Answer> answers = trial.hbase();
    wanted.addAll(script.get(0).has("COMPACTION_ENABLED") ? RESHAPING : PLAIN);
    Stream.concat(PLAIN.stream(), RESHAPING.stream())
        .filter(name -> script.stream().anyMatch(step -> step.contains(name)))
        .forEach(tried::add);
    trial.refusedChanges().forEach(step -> refusedChanges.add("Refused: " + trial.describe(step)));
    for (int i = 0; i < script.size(); i++) {
      Term step = script.get(i);
      Answer answer = answers.get(i);
      operations++;
      steps.merge(step.name(), 1, Integer::sum);
      failures += answer.failed() ? 1 : 0;
      if (!step.is("get", "scan")) {
        continue;
      }
      reads++;
      readsWithCells += answer.hasCells() ? 1 : 0;
      if (step.has("filter") && !answer.failed()) {
        boolean rejects =
            !step.has("metrics")
                && script.get(i - 1).equals(step.without("filter"))
                && !answers.get(i - 1).agreesWith(answer);
        for (String name : credited(step.option("filter").orElseThrow().at(0))) {
          accepted.merge(name, answer.hasCells() ? 1 : 0, Integer::sum);
          rejected.merge(name, rejects ? 1 : 0, Integer::sum);
        }
      }
    }
  }

  /** A filter within another gets no credit, since the outer one may have decided. */
  private static List<String> credited(Term filter) {
    return Stream.concat(
            Stream.of(filter.name()),
            filter.arguments().stream()
                .filter(t -> !t.isAtom())
                .map(Term::name)
                .filter(RandomFilters.COMPARATORS::contains))
        .toList();
  }

  synchronized List<String> gaps() {
    List<String> gaps = new ArrayList<>(refusedChanges);
    wanted.stream()
        .filter(name -> !tried.contains(name))
        .forEach(name -> gaps.add("No script used " + name));
    if (readsWithCells * 2 < reads) {
      gaps.add("Fewer than half of the reads returned cells");
    }
    Stream.of(RandomFilters.WRAPPERS, RandomFilters.LEAVES, RandomFilters.COMPARATORS)
        .flatMap(List::stream)
        .filter(name -> accepted.getOrDefault(name, 0) == 0 || rejected.getOrDefault(name, 0) == 0)
        .forEach(name -> gaps.add(name + " was not seen both to accept and to reject"));
    return gaps;
  }

  @Override
  public synchronized String toString() {
    return "%,d operations: %s%n%,d threw; %,d of %,d reads returned cells"
        .formatted(operations, steps, failures, readsWithCells, reads);
  }
}
