package hblite.bench;

import hblite.junit.Hblite;
import hblite.support.Server;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.hbase.TableName;

/** Runs {@link SuiteRun} on HBase's mini cluster and on the stand-in, and compares the figures. */
public final class KitsBench {
  private static final int OUR_RUNS = 3;
  private static final int RESETS = 51;
  private static final int TABLES = 10;
  private static final Path LOG = Path.of("build/java/kits-bench.log");

  private KitsBench() {}

  public static void main(String[] arguments) throws Exception {
    Map<String, Double> peer = run(System.getProperty("bench.peer"));
    List<Map<String, Double>> runs = new ArrayList<>();
    for (int i = 0; i < OUR_RUNS; i++) {
      runs.add(run(System.getProperty("java.class.path")));
    }
    Map<String, Double> ours = new HashMap<>();
    for (String name : peer.keySet()) {
      ours.put(name, SuiteRun.median(runs.stream().mapToDouble(run -> run.get(name)).toArray()));
    }

    System.out.println("| | Mini cluster | hblite | Ratio |\n|---|---|---|---|");
    row("Start, ms", peer.get("start"), ours.get("start"));
    row("First answered call, ms", peer.get("first"), ours.get("first"));
    row("Cycle, ms", peer.get("cycle"), ours.get("cycle"));
    row("Cycle with hbase.client.pause=10, ms", peer.get("hasty"), ours.get("hasty"));
    row("The server's memory, MiB", peer.get("jvm") - ours.get("jvm"), ours.get("children"));
    row("With the client's JVM, MiB", peer.get("jvm"), ours.get("jvm") + ours.get("children"));
    System.out.printf("Reset of %d tables: %.2f ms%n", TABLES, reset());
  }

  private static void row(String name, double peer, double ours) {
    System.out.printf("| %s | %,.0f | %,.1f | %.1f |%n", name, peer, ours, peer / ours);
  }

  private static Map<String, Double> run(String classpath) throws Exception {
    Path folder = Files.createTempDirectory("kits-bench");
    List<String> line = new ArrayList<>(List.of("java", "-cp", classpath));
    line.addAll(List.of(System.getProperty("bench.flags").split(" ")));
    line.addAll(List.of("-Dtest.build.data.basedirectory=" + folder, SuiteRun.class.getName()));
    Process jvm = new ProcessBuilder(line).redirectError(LOG.toFile()).start();
    Map<String, Double> figures = new HashMap<>();
    jvm.inputReader()
        .lines()
        .filter(text -> text.startsWith("figure "))
        .map(text -> text.split(" "))
        .forEach(words -> figures.put(words[1], Double.valueOf(words[2])));
    int status = jvm.waitFor();
    Server.deleteTree(folder);
    if (status != 0) {
      throw new IOException("A run failed: see " + LOG);
    }
    return figures;
  }

  private static double reset() throws IOException {
    double[] times = new double[RESETS];
    try (Hblite hblite = new Hblite()) {
      for (int i = 0; i < RESETS; i++) {
        for (int table = 0; table < TABLES; table++) {
          SuiteRun.fill(hblite.connection(), TableName.valueOf("t" + table));
        }
        long began = System.nanoTime();
        hblite.controls().reset();
        times[i] = SuiteRun.since(began);
      }
    }
    return SuiteRun.median(times);
  }
}
