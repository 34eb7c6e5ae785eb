package hblite.differential;

import hblite.support.HbliteServer;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.LongStream;
import org.apache.hadoop.hbase.client.Connection;

/**
 * Drives the stock client against hblite and a real HBase, and fails if they answer differently.
 * Each argument is a range of seeds such as `1-40`, or a script file.
 */
public final class Differential {
  private static final Path FOLDER = Path.of("build/differential");
  private static final int TABLES_IN_FLIGHT = 4;
  private static final int SHOWN_PER_SEED = Integer.getInteger("shown", 1);
  private static final int SHRINK_SECONDS = Integer.getInteger("shrink.seconds", 60);

  private static final String[] ON_ROWS = {
    "get", "scan", "put", "delete", "delete-row", "increment", "append"
  };
  private static final boolean STOPS_EARLY = Boolean.getBoolean("stop.early");

  private final Judge judge;
  private final Connection hblite;
  private final Coverage coverage = new Coverage();
  private final Map<String, Integer> excused = new ConcurrentSkipListMap<>();
  private final AtomicInteger seeds = new AtomicInteger();
  private final AtomicInteger differences = new AtomicInteger();
  private final AtomicInteger shrinksLeft = new AtomicInteger(Integer.getInteger("shrinks", 2));

  private Differential(Judge judge, Connection hblite) {
    this.judge = judge;
    this.hblite = hblite;
  }

  public static void main(String[] arguments) throws IOException, InterruptedException {
    boolean passed = false;
    try (Judge judge = new Judge(FOLDER.resolve("answers"));
        HbliteServer server = HbliteServer.inMemory().log(FOLDER.resolve("hblite.log")).start();
        Connection hblite = Session.connect(server)) {
      // The client prints the stack of each scan that fails, and many are meant to.
      System.setErr(new PrintStream(FOLDER.resolve("client.log").toFile()));
      passed = new Differential(judge, hblite).run(List.of(arguments));
    } catch (ExecutionException | RuntimeException e) {
      e.printStackTrace(System.out);
    }
    System.exit(passed ? 0 : 1);
  }

  private boolean run(List<String> arguments) throws InterruptedException, ExecutionException {
    List<Callable<String>> jobs = new ArrayList<>();
    int files = 0;
    for (String argument : arguments) {
      if (argument.matches("\\d+-\\d+")) {
        String[] ends = argument.split("-");
        LongStream.rangeClosed(Long.parseLong(ends[0]), Long.parseLong(ends[1]))
            .forEach(seed -> jobs.add(() -> checkSeed(seed)));
      } else {
        jobs.add(() -> checkFile(Path.of(argument)));
        files++;
      }
    }
    ExecutorService pool = Executors.newFixedThreadPool(TABLES_IN_FLIGHT);
    for (Future<String> report : jobs.stream().map(pool::submit).toList()) {
      System.out.print(report.get());
    }

    List<String> gaps = List.of();
    if (seeds.get() > 0) {
      gaps = coverage.gaps();
      System.out.println(coverage + "\nExcused as HBase's faults: " + excused);
      gaps.forEach(System.out::println);
    }
    System.out.printf(
        "%d seeds, %d scripts, %d differences%n", seeds.get(), files, differences.get());
    return differences.get() == 0 && gaps.isEmpty();
  }

  private Trial trial(List<Term> script) {
    boolean spellsFilters = script.get(script.size() - 1).contains("spelled");
    return new Trial(
        script,
        judge.answers(script),
        spellsFilters ? ShellSession.run(script) : Session.run(hblite, script));
  }

  private String checkSeed(long seed) {
    if (STOPS_EARLY && differences.get() > 0) {
      return "";
    }
    seeds.incrementAndGet();
    Trial trial = trial(RandomScript.of(seed));
    coverage.add(trial);
    trial
        .differences()
        .forEach(
            step ->
                trial
                    .excuse(step)
                    .ifPresent(fault -> excused.merge(fault.title(), 1, Integer::sum)));
    List<Integer> steps = trial.unexcused().boxed().toList();
    differences.addAndGet(steps.size());

    StringBuilder report = new StringBuilder();
    for (int step : steps.subList(0, Math.min(steps.size(), SHOWN_PER_SEED))) {
      List<Term> script = trial.script().subList(0, step + 1);
      report.append("%n# Seed %d differs at step %d.%n".formatted(seed, step));
      if (shrinksLeft.getAndDecrement() > 0) {
        script = Shrinker.shrink(script, this::differsAtEnd, SHRINK_SECONDS);
        report.append(Term.print(script.subList(0, script.size() - 1)));
        report.append(trial(script).describe(script.size() - 1));
      } else {
        report.append(Term.print(script.stream().filter(t -> !t.contains(ON_ROWS)).toList()));
        report.append("# Reads and writes are left out.\n").append(trial.describe(step));
      }
    }
    return report.toString();
  }

  private boolean differsAtEnd(List<Term> script) {
    Trial trial = trial(script);
    return trial.refusedChanges().findAny().isEmpty()
        && trial.unexcused().anyMatch(step -> step == script.size() - 1);
  }

  /** A file notes both answers after each step on which they are meant to differ. */
  private String checkFile(Path file) throws IOException {
    String text = Files.readString(file);
    Trial trial = trial(Term.parse(text));
    List<String> noted = text.lines().filter(line -> line.matches("# +(HBase|hblite):.*")).toList();
    List<String> found = trial.differences().mapToObj(trial::notes).flatMap(List::stream).toList();
    boolean showsItsFault =
        !file.toAbsolutePath().getParent().endsWith("faults")
            || (!found.isEmpty() && trial.meets(Fault.shownBy(file)));
    if (found.equals(noted) && showsItsFault) {
      return "";
    }
    differences.incrementAndGet();
    StringBuilder report =
        new StringBuilder(
            "%n# %s %s%n"
                .formatted(
                    file,
                    showsItsFault
                        ? "does not differ as it notes."
                        : "does not show the fault of that name."));
    trial
        .differences()
        .filter(step -> Collections.indexOfSubList(noted, trial.notes(step)) < 0)
        .forEach(step -> report.append(trial.describe(step)));
    return report.toString();
  }
}
