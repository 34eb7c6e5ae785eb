package hblite.differential;

import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** A script, with the answers of both servers. */
record Trial(List<Term> script, List<Answer> hbase, List<Answer> hblite) {
  IntStream differences() {
    return IntStream.range(0, script.size()).filter(i -> !hbase.get(i).agreesWith(hblite.get(i)));
  }

  Optional<Fault> excuse(int step) {
    return Arrays.stream(Fault.values()).filter(fault -> fault.excuses(this, step)).findFirst();
  }

  boolean meets(Fault fault) {
    return IntStream.range(0, script.size()).anyMatch(i -> fault.excuses(this, i));
  }

  IntStream unexcused() {
    return differences().filter(step -> excuse(step).isEmpty());
  }

  /** A random script asks for these only when HBase should agree, or else it shows nothing. */
  IntStream refusedChanges() {
    return IntStream.range(0, script.size())
        .filter(
            i -> script.get(i).is("split-at", "merge", "rewrite", "snapshot", "clone", "restore"))
        .filter(i -> hbase.get(i).failed());
  }

  /** The two answers, as the comments that follow a step in a script file. */
  List<String> notes(int step) {
    return List.of(
        ("#  HBase: " + hbase.get(step).text()).strip(),
        ("# hblite: " + hblite.get(step).text()).strip());
  }

  String describe(int step) {
    return "%s%n#  HBase: %s%n# hblite: %s%n"
        .formatted(script.get(step), hbase.get(step), hblite.get(step));
  }
}
