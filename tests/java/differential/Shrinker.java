package hblite.differential;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/** Cuts down a script whose last step shows a difference, for as long as it still does. */
final class Shrinker {
  private final Predicate<List<Term>> differs;
  private final long deadline;
  private List<Term> best;

  private Shrinker(List<Term> script, Predicate<List<Term>> differs, int seconds) {
    this.differs = differs;
    deadline = System.currentTimeMillis() + seconds * 1000L;
    best = script;
  }

  static List<Term> shrink(List<Term> script, Predicate<List<Term>> differs, int seconds) {
    Shrinker shrinker = new Shrinker(script, differs, seconds);
    shrinker.dropUnrelated();
    for (List<Term> before = null; !shrinker.best.equals(before); ) {
      before = shrinker.best;
      shrinker.dropSteps();
      for (int i = shrinker.best.size() - 1; i >= 0; i--) {
        shrinker.simplify(i);
      }
    }
    return shrinker.best;
  }

  private boolean attempt(List<Term> script) {
    try {
      if (System.currentTimeMillis() > deadline || script.equals(best) || !differs.test(script)) {
        return false;
      }
    } catch (Term.Malformed e) {
      return false;
    }
    best = script;
    return true;
  }

  /** Each trial costs a table in HBase, so the likeliest big cuts come first. */
  private void dropUnrelated() {
    Term last = best.get(best.size() - 1);
    List<String> prefixes = rowsOf(last).stream().map(row -> row.substring(0, 2)).toList();
    keep(step -> !step.is("get", "scan"));
    keep(
        step ->
            rowsOf(step).isEmpty()
                || rowsOf(step).stream().anyMatch(row -> prefixes.contains(row.substring(0, 2))));
    keep(step -> !step.is("flush", "major-compact"));
    for (String row : best.stream().flatMap(step -> rowsOf(step).stream()).distinct().toList()) {
      keep(step -> !rowsOf(step).stream().allMatch(row::equals) || rowsOf(step).isEmpty());
    }
  }

  private static List<String> rowsOf(Term step) {
    return step.all()
        .filter(t -> t.isAtom() && t.name().matches("(?s)[A-Z]\\d.*"))
        .map(Term::name)
        .toList();
  }

  /** Tries the first step, the last, and those between that are wanted. */
  private void keep(Predicate<Term> wanted) {
    List<Term> script = new ArrayList<>(best);
    script.subList(1, script.size() - 1).removeIf(wanted.negate());
    attempt(script);
  }

  private void dropSteps() {
    for (int length = Math.max(1, (best.size() - 1) / 2); length > 0; length /= 2) {
      for (int end = best.size() - 1; end > 1; end -= length) {
        List<Term> script = new ArrayList<>(best);
        script.subList(Math.max(1, end - length), end).clear();
        attempt(script);
      }
    }
  }

  private void simplify(int index) {
    List<Term> candidates = simpler(best.get(index));
    for (int i = 0; i < candidates.size(); ) {
      List<Term> script = new ArrayList<>(best);
      script.set(index, candidates.get(i));
      if (attempt(script)) {
        candidates = simpler(best.get(index));
      } else {
        i++;
      }
    }
  }

  /** The term replaced by one that it wraps, less one argument, or with one argument simpler. */
  private static List<Term> simpler(Term term) {
    List<Term> candidates = new ArrayList<>();
    List<Term> parts = term.arguments().stream().filter(part -> !part.isAtom()).toList();
    if (term.is("and", "or", "Skip", "WhileMatch", "batch", "mutate-row", "mutate-rows", "check")) {
      candidates.addAll(parts);
    }
    for (int i = 0; i < term.arguments().size(); i++) {
      if (!term.at(i).isAtom()) {
        candidates.add(replace(term, i, null));
      }
    }
    for (int i = 0; i < term.arguments().size(); i++) {
      for (Term part : simpler(term.at(i))) {
        candidates.add(replace(term, i, part));
      }
    }
    return candidates;
  }

  private static Term replace(Term term, int index, Term part) {
    return Term.of(term.name(), term.arguments().subList(0, index), part, term.from(index + 1));
  }
}
