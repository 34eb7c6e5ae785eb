package hblite.differential;

import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Function;

/**
 * Makes up splits, merges, changes of schema and snapshots, to go between a script's reads and
 * writes. The table compacts only at a `rewrite`, so most reads meet files that regions share.
 */
final class RandomReshaping {
  /** Each region by its start, and whether it is an heir that HBase would not split or merge. */
  private record Layout(NavigableMap<String, Boolean> regions) {
    Layout copy() {
      return new Layout(new TreeMap<>(regions));
    }
  }

  private record Snapshot(String name, String table, Layout layout) {}

  private static final String HOME = "";

  private final Dice dice;
  private final List<Term> steps;
  private final Function<String, Term> newSettings;
  private final List<Snapshot> snapshots = new ArrayList<>();
  private final TreeMap<String, Layout> tables = new TreeMap<>();
  private String table = HOME;
  private int names;

  /** `steps` has just created the table. `newSettings` gives a family another descriptor. */
  RandomReshaping(Dice dice, List<Term> steps, Function<String, Term> newSettings) {
    this.dice = dice;
    this.steps = steps;
    this.newSettings = newSettings;
    tables.put(HOME, new Layout(new TreeMap<>()));
    regions().put("", false);
    steps.get(0).all().filter(t -> t.is("split")).forEach(t -> regions().put(t.text(0), false));
  }

  private NavigableMap<String, Boolean> regions() {
    return tables.get(table).regions();
  }

  private void add(String name, Object... parts) {
    steps.add(Term.of(name, parts));
  }

  /** Adds one change, near the rows where the dice are. */
  void change() {
    switch (dice.below(20)) {
      case 0, 1, 2, 3, 4 -> split();
      case 5, 6, 7 -> merge();
      case 8, 9, 10 -> alter();
      case 11, 12 -> snapshot();
      case 13, 14 -> cloneAndUse();
      case 15, 16 -> restore();
      case 17 -> leaveClone();
      case 18 -> rewrite();
      default -> forget();
    }
  }

  private void rewrite() {
    add("rewrite");
    regions().replaceAll((start, isHeir) -> false);
  }

  private void split() {
    String key = dice.anyRow();
    if (regions().containsKey(key)) {
      merge();
      return;
    }
    if (regions().floorEntry(key).getValue()) {
      rewrite();
    }
    add("split-at", key);
    regions().put(regions().floorKey(key), true);
    regions().put(key, true);
    add("regions");
  }

  private void merge() {
    List<String> starts = List.copyOf(regions().keySet());
    if (starts.size() == 1) {
      split();
      return;
    }
    int first = dice.below(starts.size() - 1);
    List<String> parents =
        starts.subList(first, Math.min(starts.size(), first + dice.between(2, 3)));
    if (parents.stream().anyMatch(regions()::get)) {
      rewrite();
    }
    add("merge", parents);
    parents.forEach(regions()::remove);
    regions().put(parents.get(0), true);
    add("regions");
  }

  private void alter() {
    String family = dice.family();
    List<Term> settings = newSettings.apply(family).arguments();
    if (dice.percent(25) && steps.get(0).all().filter(t -> t.is("family")).count() > 1) {
      add("delete-family", family);
      add("add-family", settings);
    } else {
      add("modify-family", settings);
    }
  }

  private Snapshot snapshot() {
    Snapshot snapshot = new Snapshot("s" + ++names, table, tables.get(table).copy());
    boolean disabled = dice.percent(15);
    if (disabled) {
      add("disable");
    }
    add("snapshot", snapshot.name(), dice.maybe(30, "skip-flush"));
    if (disabled) {
      add("enable");
    }
    add("snapshots");
    snapshots.add(snapshot);
    return snapshot;
  }

  private void cloneAndUse() {
    Snapshot snapshot = snapshots.isEmpty() ? snapshot() : dice.pick(snapshots);
    String clone = "c" + ++names;
    add("clone", snapshot.name(), clone);
    tables.put(clone, snapshot.layout().copy());
    use(clone);
  }

  private void restore() {
    if (snapshots.isEmpty()) {
      snapshot();
      return;
    }
    Snapshot snapshot = dice.pick(snapshots);
    table = snapshot.table();
    add("use-clone", table);
    boolean exists = tables.containsKey(table);
    if (exists) {
      // HBase's restore takes away a merge's parents, and an heir that needs them never opens.
      if (regions().containsValue(true)) {
        rewrite();
      }
      add("disable");
    }
    tables.put(table, snapshot.layout().copy());
    add("restore", snapshot.name(), dice.maybe(30, "fail-safe"));
    if (exists) {
      add("enable");
    }
    use(table);
  }

  /** Goes to another table, and sometimes drops this one from under the files that they share. */
  private void leaveClone() {
    List<String> others = tables.keySet().stream().filter(name -> !name.equals(table)).toList();
    if (others.isEmpty()) {
      cloneAndUse();
      return;
    }
    if (dice.coin()) {
      add("disable");
      add("drop");
      tables.remove(table);
    }
    use(dice.pick(others));
  }

  private void forget() {
    if (!snapshots.isEmpty() && dice.coin()) {
      add("delete-snapshot", snapshots.remove(dice.below(snapshots.size())).name());
    } else {
      add("truncate-region", dice.anyRow());
    }
  }

  private void use(String name) {
    table = name;
    add("use-clone", name);
    add("regions");
    add("describe");
  }
}
