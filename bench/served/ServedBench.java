package hblite.bench;

import hblite.bench.Comparison.Figure;
import hblite.support.HbliteServer;
import hblite.support.RealHBase;
import hblite.support.RealThriftGateway;
import hblite.support.Server;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.hadoop.hbase.client.Durability;

/** Starts the servers, runs the lines on each, and prints Markdown tables. */
public final class ServedBench {
  private static final Pattern LINES =
      Pattern.compile(System.getProperty("bench.lines", "^(java|happybase|process)/"));
  private static final boolean WITH_HBASE =
      Boolean.parseBoolean(System.getProperty("bench.hbase", "true"));
  private static final String HBASE_JARS = System.getProperty("hblite.hbase");
  private static final int STARTS = 21;
  private static final Path LOG = Path.of("build/java/served-bench.log");

  private ServedBench() {}

  public static void main(String[] arguments) throws Exception {
    Comparison comparison = new Comparison(LINES);
    Path folder = Files.createTempDirectory("hblite");
    try {
      if (comparison.isWanted("process", "start")) {
        startUp();
      }
      compare(comparison, folder.resolve("compared"));
      if (comparison.isWanted("process", "fsync")) {
        System.out.println(
            "\n| hblite, puts with fsync | A second | Server CPU, µs | Puts a sync |"
                + "\n|---|--:|--:|--:|");
        sharedSyncs(folder.resolve("one"), 1);
        sharedSyncs(folder.resolve("many"), 16);
      }
    } finally {
      Server.deleteTree(folder);
    }
  }

  private static void compare(Comparison comparison, Path folder) throws Exception {
    long start = System.nanoTime();
    try (RealHBase hbase = WITH_HBASE ? startHBase() : null) {
      if (hbase != null && comparison.isWanted("process", "start")) {
        printStart("HBase standalone", (System.nanoTime() - start) / 1e6, residentMib(hbase));
      }
      try (HbliteServer hblite = startHblite(folder);
          Target ours = new Target(hblite, hblite.thriftPort(), List.of(hblite.process()));
          RealThriftGateway gateway = hbase == null ? null : startGateway(hbase);
          Target theirs =
              hbase == null
                  ? null
                  : new Target(
                      hbase, gateway.thriftPort(), List.of(hbase.process(), gateway.process()))) {
        comparison.run("java", JavaLines.all(), ours, theirs);
        comparison.run("happybase", HappybaseLines.basics(), ours, theirs);
        comparison.run("java-features", FeatureLines.all(), ours, theirs);
        comparison.run("happybase-features", HappybaseLines.features(), ours, theirs);
      }
    }
    comparison.print();
  }

  /** Its budget holds the table, as HBase's heap does. Thrift's writes get HBase's durability. */
  private static HbliteServer startHblite(Path folder) throws IOException {
    return HbliteServer.onFolder(folder)
        .arguments("--memory-budget", "1GiB")
        .set("hblite.thrift.fsync", "false")
        .log(LOG)
        .start();
  }

  private static RealHBase startHBase() throws IOException {
    Path log = LOG.resolveSibling("served-bench-hbase.log");
    return RealHBase.start(HBASE_JARS, Map.of(), log, "-Xmx4g");
  }

  private static RealThriftGateway startGateway(RealHBase hbase) throws Exception {
    Path log = LOG.resolveSibling("served-bench-gateway.log");
    return RealThriftGateway.start(HBASE_JARS, hbase, Map.of(), log, "-Xmx1g");
  }

  private static void startUp() throws Exception {
    double[] ready = new double[STARTS];
    double[] resident = new double[STARTS];
    for (int i = 0; i < STARTS; i++) {
      long start = System.nanoTime();
      try (Server server = HbliteServer.inMemory().log(LOG).start()) {
        ready[i] = (System.nanoTime() - start) / 1e6;
        Thread.sleep(50);
        resident[i] = residentMib(server);
      }
    }
    Arrays.sort(ready);
    Arrays.sort(resident);
    System.out.println("| Start-up | Ready, ms | Idle resident, MiB |\n|---|--:|--:|");
    printStart("hblite serve --memory", Comparison.median(ready), Comparison.median(resident));
  }

  private static void printStart(String name, double millis, double residentMib) {
    System.out.printf(
        "| %s | %s | %s |%n", name, Comparison.digits(millis), Comparison.digits(residentMib));
  }

  /** The server counts its log records and syncs in the line that it logs when it stops. */
  private static void sharedSyncs(Path folder, int threads) throws Exception {
    Files.deleteIfExists(LOG);
    Figure figure;
    try (Server server = HbliteServer.onFolder(folder).log(LOG).start();
        Target target = new Target(server, 0, List.of(server.process()))) {
      target.admin.createTable(Target.describe(JavaLines.ROWS.table()).build());
      figure = Figure.of(JavaLines.puts(threads, Durability.FSYNC_WAL), target);
    }
    Matcher counts = find("(\\d+) log records? and (\\d+) sync", Files.readString(LOG));
    System.out.printf(
        "| %d thread%s | %,.0f | %.1f | %.1f |%n",
        threads,
        threads == 1 ? "" : "s",
        figure.rate(),
        figure.cpuMicros(),
        Double.parseDouble(counts.group(1)) / Double.parseDouble(counts.group(2)));
  }

  private static double residentMib(Server server) throws IOException {
    String status = Files.readString(Path.of("/proc/" + server.pid() + "/status"));
    return Long.parseLong(find("VmRSS:\\s+(\\d+)", status).group(1)) / 1024.0;
  }

  private static Matcher find(String pattern, String text) {
    Matcher match = Pattern.compile(pattern).matcher(text);
    if (!match.find()) {
      throw new IllegalStateException("No '" + pattern + "' in " + text);
    }
    return match;
  }
}
