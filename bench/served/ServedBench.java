package hblite.bench;

import hblite.bench.Workload.Figure;
import hblite.support.HbliteServer;
import hblite.support.RealHBase;
import hblite.support.Server;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Runs the workload on each server in turn, and prints Markdown tables. */
public final class ServedBench {
  private static final int ROWS = Integer.getInteger("bench.rows", 200_000);
  private static final int ROUNDS = Integer.getInteger("bench.rounds", 3);
  private static final boolean WITH_HBASE =
      Boolean.parseBoolean(System.getProperty("bench.hbase", "true"));
  private static final int STARTS = 21;
  private static final Path LOG = Path.of("build/java/served-bench.log");

  private ServedBench() {}

  public static void main(String[] arguments) throws Exception {
    Path folder = Files.createTempDirectory("hblite");
    try {
      System.out.println("| Start-up | Ready, ms | Idle resident, MiB |\n|---|--:|--:|");
      startUp();
      try (Server hbase = WITH_HBASE ? startHBase() : null;
           Server hblite = HbliteServer.onFolder(folder.resolve("compared")).log(LOG).start()) {
        compare(hblite, hbase);
      }
      System.out.println("\n| hblite, puts with fsync | Puts a second | Server CPU, us a put "
          + "| Puts a sync |\n|---|--:|--:|--:|");
      for (int threads : new int[] {1, 16}) {
        sharedSyncs(folder.resolve("fsync" + threads), threads);
      }
    } finally {
      Server.deleteTree(folder);
    }
  }

  private static double mebibytes(Server server, String field) throws IOException {
    String status = Files.readString(Path.of("/proc/" + server.pid() + "/status"));
    return Long.parseLong(find(field + ":\\s+(\\d+)", status).group(1)) / 1024.0;
  }

  private static Matcher find(String pattern, String text) {
    Matcher match = Pattern.compile(pattern).matcher(text);
    if (!match.find()) {
      throw new IllegalStateException("No '" + pattern + "' in " + text);
    }
    return match;
  }

  private static double median(List<Double> values) {
    return values.stream().sorted().toList().get(values.size() / 2);
  }

  private static void startUp() throws Exception {
    List<Double> ready = new ArrayList<>();
    List<Double> resident = new ArrayList<>();
    for (int i = 0; i < STARTS; i++) {
      long start = System.nanoTime();
      try (Server server = HbliteServer.inMemory().log(LOG).start()) {
        ready.add((System.nanoTime() - start) / 1e6);
        Thread.sleep(50);
        resident.add(mebibytes(server, "VmRSS"));
      }
    }
    System.out.printf("| hblite serve --memory | %.1f | %.1f |%n", median(ready), median(resident));
  }

  private static Server startHBase() throws IOException {
    long start = System.nanoTime();
    Server hbase = RealHBase.start(System.getProperty("hblite.hbase"), Map.of(),
        Path.of("build/java/served-bench-hbase.log"), "-Xmx4g");
    System.out.printf("| HBase standalone | %,.0f | %.0f |%n", (System.nanoTime() - start) / 1e6,
        mebibytes(hbase, "VmRSS"));
    return hbase;
  }

  /** One server's results. The first round only warms the JVMs, unless it is the only one. */
  private static final class Results {
    final List<Map<String, Figure>> rounds = new ArrayList<>();
    final List<Double> smallTests = new ArrayList<>();

    void addRound(Server server) throws Exception {
      try (Workload workload = new Workload(server, ROWS)) {
        rounds.add(workload.round());
        smallTests.add(workload.createPutGetDrop());
      }
    }

    Figure best(String line) {
      List<Figure> figures =
          rounds.stream().skip(ROUNDS > 1 ? 1 : 0).map(round -> round.get(line)).toList();
      return new Figure(figures.stream().mapToDouble(Figure::rowsPerSecond).max().orElseThrow(),
          figures.stream().mapToDouble(Figure::serverMicrosPerRow).min().orElseThrow());
    }

    double smallTest() {
      return smallTests.stream().min(Comparator.naturalOrder()).orElseThrow();
    }
  }

  private static void compare(Server hblite, Server hbase) throws Exception {
    Results ours = new Results();
    Results theirs = new Results();
    for (int round = 0; round < ROUNDS; round++) {
      if (hbase != null) {
        theirs.addRound(hbase);
      }
      ours.addRound(hblite);
    }
    System.out.printf("%n| %,d rows | Rows a second: hblite | HBase | Ratio "
            + "| Server CPU, us a row: hblite | HBase | Ratio |%n|---|--:|--:|--:|--:|--:|--:|%n",
        ROWS);
    for (String line : ours.rounds.get(0).keySet()) {
      Figure a = ours.best(line);
      Figure b = hbase == null ? new Figure(Double.NaN, Double.NaN) : theirs.best(line);
      System.out.printf("| %s | %,.0f | %,.0f | %.1f | %.2f | %.2f | %.1f |%n", line,
          a.rowsPerSecond(), b.rowsPerSecond(), a.rowsPerSecond() / b.rowsPerSecond(),
          a.serverMicrosPerRow(), b.serverMicrosPerRow(),
          b.serverMicrosPerRow() / a.serverMicrosPerRow());
    }
    System.out.println("\n| | Create, put, get, drop, ms | Peak resident, MiB |\n|---|--:|--:|");
    System.out.printf("| hblite | %.1f | %.0f |%n", ours.smallTest(), mebibytes(hblite, "VmHWM"));
    if (hbase != null) {
      System.out.printf(
          "| HBase | %,.0f | %,.0f |%n", theirs.smallTest(), mebibytes(hbase, "VmHWM"));
    }
  }

  /** The server counts its log records and syncs in the line that it logs when it stops. */
  private static void sharedSyncs(Path folder, int threads) throws Exception {
    Files.deleteIfExists(LOG);
    Figure figure;
    try (Server server = HbliteServer.onFolder(folder).log(LOG).start();
         Workload workload = new Workload(server, ROWS)) {
      figure = workload.putsWithFsync(threads);
    }
    Matcher counts = find("(\\d+) log records and (\\d+) syncs", Files.readString(LOG));
    System.out.printf("| %d thread%s | %,.0f | %.1f | %.1f |%n", threads, threads == 1 ? "" : "s",
        figure.rowsPerSecond(), figure.serverMicrosPerRow(),
        Double.parseDouble(counts.group(1)) / Double.parseDouble(counts.group(2)));
  }
}
