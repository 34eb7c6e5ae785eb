package hblite.differential;

import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.function.BiPredicate;

/**
 * Where HBase is wrong and hblite is not. A difference is excused only if the two answers have the
 * fault's symptom and the step has its shape. Each fault has a script in faults/ that shows it.
 *
 * <p>After a write that went wrong nothing could be compared, so no table, write or compaction with
 * a fault's shape is made up. Everywhere, `table` is the step that created it.
 */
enum Fault {
  REVERSED_SEEK_NEVER_ENDS(throwing(SpinGuard.MESSAGE), (table, step) -> step.has("reversed")),

  REVERSED_ON_DEMAND(throwing("loading CFs on demand"), (table, step) -> step.has("reversed")),

  REVERSED_HINT_WRAPS(
      (table, step) ->
          step.has("reversed")
              && step.all().anyMatch(t -> t.is("Prefix", "like") && t.text(0).endsWith("\377"))),

  REVERSED_OPEN_RANGE(
      (table, step) ->
          step.has("reversed")
              && step.any(
                  "MultiRowRange",
                  t -> hasOpenRange(t) && (t.arguments().size() > 1 || step.has("metrics")))),

  REVERSED_AFTER_SPLIT(
      throwing("\"r\" is null"),
      (table, step) -> step.has("reversed") && table.has("COMPACTION_ENABLED")),

  RANGES_WITHIN_SKIP((table, step) -> step.any("Skip", skip -> skip.contains("MultiRowRange"))),

  MISSING_HINT_IN_AND(
      throwing("is null"), (table, step) -> step.any("and", and -> and.contains("FuzzyRow"))),

  NO_OP_COMPARISON(
      throwing("Unknown Compare op"),
      (table, step) -> step.all().anyMatch(t -> t.name().equals("no-op"))),

  PREFIX_READS_PAST_ROW(
      (table, step) -> step.any("Prefix", prefix -> prefix.text(0).endsWith("\0"))),

  NUMBER_COMPARED_WITH_MARKER(
      (table, step) -> step.has("raw") && step.contains("long", "decimal", "component")),

  MADE_UP_ROW_IS_TOO_SHORT(
      throwing("out of bounds"),
      (table, step) -> choosesColumns(step) && step.contains("Prefix", "component")),

  MADE_UP_ROW_ENDS_SCAN(
      (table, step) ->
          scansColumnsForward(step)
              && step.any("WhileMatch", t -> t.contains("Row", "Prefix", "RandomRow"))),

  MADE_UP_ROW_IS_COUNTED(Answer::agreesOnCells, (table, step) -> scansColumnsForward(step)),

  ON_DEMAND_COUNTS_ROWS_TWICE(
      Answer::agreesOnCells,
      (table, step) ->
          step.has("metrics")
              && !step.any("on-demand", t -> !t.flag(0))
              && step.contains("ColumnValue", "SingleColumnValue", "SingleColumnValueExclude")),

  UNLOGGED_TABLE_LOSES_ORDER(
      (table, step) -> table.any("DURABILITY", t -> t.text(0).equals("SKIP_WAL"))),

  EMPTY_QUALIFIER_TIE((table, step) -> step.any("delete", Fault::mayTieOnEmptyQualifier)),

  BLOCK_SKIP_MISSES_MARKERS(
      (table, step) -> table.any("BLOCKSIZE", size -> size.integer(0) < Fault.ONE_BLOCK_BYTES)),

  HISTORY_MISSES_EMPTY_QUALIFIER(Fault::writesEmptyQualifierInHistory),

  HISTORY_SEEK_VARIES_BY_FILE(
      (table, step) ->
          step.has("reversed")
              && step.contains("ColumnPagination", "ColumnPaginationFrom", "ColumnCountGet")
              && step.any("column", t -> keepsHistory(table, t.text(0)))),

  HISTORY_GIVES_EXTRA_VERSIONS(
      (table, step) ->
          table.any(
              "family",
              f ->
                  keepsHistory(f) && f.has("TTL") && f.any("MIN_VERSIONS", t -> t.integer(0) > 1))),

  HISTORY_COUNTS_KEPT_MARKERS(
      (table, step) ->
          (step.is("major-compact") || step.has("minor-compactions"))
              && table.any("family", f -> keepsHistory(f) && f.has("KEEP_DELETED_CELLS")));

  /** No cell is written at these times, nor any marker but a column's on the empty qualifier. */
  static final List<String> UNSHARED_TIMES = List.of("4", "m6");

  /** With this block size, no file of a random script has a second block. */
  static final int ONE_BLOCK_BYTES = 1 << 20;

  private final BiPredicate<Answer, Answer> symptom;
  private final BiPredicate<Term, Term> shape;

  /** For a fault whose only symptom is a wrong answer. */
  Fault(BiPredicate<Term, Term> shape) {
    this((hbase, hblite) -> true, shape);
  }

  Fault(BiPredicate<Answer, Answer> symptom, BiPredicate<Term, Term> shape) {
    this.symptom = symptom;
    this.shape = shape;
  }

  static boolean threatens(Term table, Term step) {
    return Arrays.stream(values()).anyMatch(fault -> fault.shape.test(table, step));
  }

  static Fault shownBy(Path script) {
    return Arrays.stream(values())
        .filter(fault -> script.endsWith(fault.title() + ".script"))
        .findFirst()
        .orElseThrow();
  }

  boolean excuses(Trial trial, int step) {
    return symptom.test(trial.hbase().get(step), trial.hblite().get(step))
        && shape.test(trial.script().get(0), trial.script().get(step));
  }

  String title() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  /** When a scan fails after its first round, the client's retry hides the message. */
  private static BiPredicate<Answer, Answer> throwing(String message) {
    return (hbase, hblite) ->
        hbase.detail().contains(message)
            || hbase.text().equals("throws OutOfOrderScannerNextException");
  }

  private static boolean choosesColumns(Term step) {
    return step.any("get", get -> get.has("column")) || scansColumnsForward(step);
  }

  private static boolean scansColumnsForward(Term step) {
    return step.is("scan") && step.has("column") && !step.has("reversed");
  }

  private static boolean hasOpenRange(Term filter) {
    return filter.any("range", range -> range.text(2).isEmpty());
  }

  private static boolean mayTieOnEmptyQualifier(Term delete) {
    return delete
        .all()
        .anyMatch(
            t ->
                t.is("version", "column")
                    && t.text(1).isEmpty()
                    && !UNSHARED_TIMES.contains(t.text(2)));
  }

  private static boolean writesEmptyQualifierInHistory(Term table, Term step) {
    return step.all()
        .filter(t -> t.is("put", "increment", "append", "delete"))
        .flatMap(Term::all)
        .filter(t -> t.is("cell", "number", "version", "column") && t.text(1).isEmpty())
        .anyMatch(t -> keepsHistory(table, t.text(0)));
  }

  static boolean keepsHistory(Term table, String name) {
    return table.any("family", f -> f.text(0).equals(name) && keepsHistory(f));
  }

  private static boolean keepsHistory(Term family) {
    return family.has("NEW_VERSION_BEHAVIOR");
  }
}
