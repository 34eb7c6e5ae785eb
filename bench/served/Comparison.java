package hblite.bench;

import hblite.bench.Line.Tally;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToDoubleFunction;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Runs the chosen lines on hblite and HBase in turn, and prints how they compare. */
final class Comparison {
  record Figure(Tally tally, double serverCpuSeconds) {
    /** The rate stops with the client. The CPU runs on through the flushes that follow. */
    static Figure of(Line line, Target target) throws Exception {
      Duration before = target.cpuOnceQuiet();
      Tally tally = line.run(target);
      return new Figure(tally, target.cpuOnceQuiet().minus(before).toNanos() / 1e9);
    }

    double rate() {
      return tally.count() / tally.seconds();
    }

    double cpuMicros() {
      return serverCpuSeconds * 1e6 / tally.count();
    }

    double p99Micros() {
      return tally.p99Micros();
    }

    double clientPercent() {
      return 100 * tally.clientCpuSeconds() / (tally.clientCpuSeconds() + serverCpuSeconds);
    }
  }

  /** One line's figures, round by round. `theirs` is empty in a run without HBase. */
  private record Result(String name, List<Figure> ours, List<Figure> theirs) {
    double[] ratios(ToDoubleFunction<Figure> measure) {
      return IntStream.range(0, theirs.size())
          .mapToDouble(
              i -> measure.applyAsDouble(ours.get(i)) / measure.applyAsDouble(theirs.get(i)))
          .sorted()
          .toArray();
    }

    double ratio(ToDoubleFunction<Figure> measure) {
      return median(ratios(measure));
    }

    String both(ToDoubleFunction<Figure> measure) {
      return Stream.of(ours, theirs)
          .filter(figures -> !figures.isEmpty())
          .map(figures -> digits(median(figures.stream().mapToDouble(measure).sorted().toArray())))
          .collect(Collectors.joining(" / "));
    }
  }

  private static final int ROUNDS = Integer.getInteger("bench.rounds", 3);

  private final Pattern wanted;
  private final Map<String, Result> results = new LinkedHashMap<>();

  Comparison(Pattern wanted) {
    this.wanted = wanted;
  }

  /** A scenario's load runs whenever any of its lines is wanted. `hbase` may be null. */
  void run(String scenario, Map<String, Line> all, Target hblite, Target hbase) throws Exception {
    Map<String, Line> lines = new LinkedHashMap<>(all);
    lines.keySet().removeIf(name -> !name.equals("load") && !isWanted(scenario, name));
    if (lines.keySet().stream().noneMatch(name -> isWanted(scenario, name))) {
      return;
    }
    for (int round = 0; round <= ROUNDS; round++) {
      System.err.println(scenario + (round == 0 ? ", warming up" : ", round " + round));
      for (Target target : hbase == null ? List.of(hblite) : List.of(hbase, hblite)) {
        for (Map.Entry<String, Line> line : lines.entrySet()) {
          Figure figure = Figure.of(line.getValue(), target);
          if (round > 0 && isWanted(scenario, line.getKey())) {
            Result result =
                results.computeIfAbsent(
                    scenario + "/" + line.getKey(),
                    name -> new Result(name, new ArrayList<>(), new ArrayList<>()));
            (target == hblite ? result.ours : result.theirs).add(figure);
          }
        }
        target.dropAll();
      }
    }
  }

  boolean isWanted(String scenario, String line) {
    return wanted.matcher(scenario + "/" + line).find();
  }

  void print() {
    if (results.isEmpty()) {
      System.err.println("No line that compares the servers matches " + wanted);
      return;
    }
    System.out.println(
        "\n| hblite / HBase | A second | Ratio | Server CPU, µs | Ratio | p99, µs"
            + " | Client's share of CPU, % |\n|---|--:|--:|--:|--:|--:|--:|");
    for (Result result : results.values()) {
      System.out.printf(
          "| %s | %s | %s | %s | %s | %s | %s |%n",
          result.name,
          result.both(Figure::rate),
          withSpread(result.ratios(Figure::rate)),
          result.both(Figure::cpuMicros),
          withSpread(result.ratios(figure -> 1 / figure.cpuMicros())),
          result.both(Figure::p99Micros),
          result.both(Figure::clientPercent));
    }
    System.out.println();
    printVerdict("Twice the throughput", result -> result.ratio(Figure::rate) / 2);
    printVerdict("A fifth of the server CPU", result -> 0.2 / result.ratio(Figure::cpuMicros));
    printVerdict("A lower p99", result -> 1 / result.ratio(Figure::p99Micros));
  }

  /** `attained` is 1 or more for a line that meets the target. */
  private void printVerdict(String target, ToDoubleFunction<Result> attained) {
    List<Result> judged =
        results.values().stream()
            .filter(result -> !result.theirs.isEmpty() && !result.name.contains("features/"))
            .toList();
    List<String> missed =
        judged.stream().filter(line -> attained.applyAsDouble(line) < 1).map(Result::name).toList();
    if (!judged.isEmpty()) {
      System.out.printf(
          "- %s: met on %d of %d lines%s.%n",
          target,
          judged.size() - missed.size(),
          judged.size(),
          missed.isEmpty() ? "" : "; **missed** on " + String.join(", ", missed));
    }
  }

  private static String withSpread(double[] sorted) {
    if (sorted.length < 2) {
      return sorted.length == 0 ? "" : digits(sorted[0]);
    }
    double halfRange = (sorted[sorted.length - 1] - sorted[0]) / 2;
    return String.format("%s ±%.0f%%", digits(median(sorted)), 100 * halfRange / median(sorted));
  }

  static String digits(double value) {
    return String.format(value < 10 ? "%.2f" : value < 100 ? "%.1f" : "%,.0f", value);
  }

  static double median(double[] sorted) {
    return (sorted[sorted.length / 2] + sorted[(sorted.length - 1) / 2]) / 2;
  }
}
