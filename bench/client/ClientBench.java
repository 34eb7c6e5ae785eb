package hblite.bench;

import com.sun.management.OperatingSystemMXBean;
import hblite.support.RealHBase;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.ToDoubleFunction;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.BufferedMutator;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptorBuilder;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;

/** The two clients take turns on one HBase. The argument is the program built from main.cc. */
public final class ClientBench {
  private static final int WARM_MS = Integer.getInteger("bench.warm", 5000);
  private static final int TURN_MS = Integer.getInteger("bench.turn", 1000);
  private static final int ROUNDS = Integer.getInteger("bench.rounds", 5);
  private static final String WORK =
      System.getProperty("bench.work", "get,batch-get,scan,put,batch-put");

  private record Turn(long rows, long nanos, long cpuNanos) {
    double rate() {
      return rows * 1e9 / nanos;
    }

    double cpuMicros() {
      return cpuNanos / 1e3 / rows;
    }
  }

  private final Connection connection;
  private final Process cpp;
  private final ExecutorService pool;

  private ClientBench(Connection connection, Process cpp, ExecutorService pool) {
    this.connection = connection;
    this.cpp = cpp;
    this.pool = pool;
  }

  public static void main(String[] arguments) throws Exception {
    try (RealHBase hbase =
        RealHBase.start(
            System.getProperty("hblite.hbase"),
            Map.of("hbase.hstore.blockingStoreFiles", "1000"),
            Path.of("build/java/client-bench.log"),
            "-Xmx3g",
            "-XX:+UseParallelGC")) {
      Configuration configuration = HBaseConfiguration.create();
      hbase.clientKeys().forEach(configuration::set);
      Process cpp =
          new ProcessBuilder(arguments[0], "hbase+zk://127.0.0.1:" + hbase.zooKeeperPort())
              .redirectError(ProcessBuilder.Redirect.INHERIT)
              .start();
      ExecutorService pool = Executors.newCachedThreadPool();
      try (Connection connection = ConnectionFactory.createConnection(configuration)) {
        new ClientBench(connection, cpp, pool).run();
      } finally {
        cpp.destroy();
        pool.shutdownNow();
      }
    }
  }

  private void run() throws Exception {
    load();
    System.out.println(
        "| C++ / Java | Threads | Rows a second | Ratio | Client CPU a row, µs | Ratio | Target |");
    System.out.println("|---|--:|--:|--:|--:|--:|---|");
    for (String name : WORK.split(",")) {
      javaTurn(name, 16, WARM_MS);
      for (int threads : new int[] {1, 16}) {
        compare(name, threads);
      }
    }
  }

  /** The tables are spared compactions, whose cost would land on one side or the other. */
  private void load() throws IOException {
    byte[][] splits = new byte[3][];
    Arrays.setAll(splits, i -> Work.key((i + 1) * Work.ROWS / 4));
    try (Admin admin = connection.getAdmin()) {
      for (TableName name : List.of(Work.READS, Work.WRITES)) {
        admin.createTable(
            TableDescriptorBuilder.newBuilder(name)
                .setColumnFamily(ColumnFamilyDescriptorBuilder.of(Work.FAMILY))
                .setCompactionEnabled(false)
                .setSplitEnabled(false)
                .build(),
            splits);
      }
      try (BufferedMutator writer = connection.getBufferedMutator(Work.READS)) {
        for (int i = 0; i < Work.ROWS; i++) {
          writer.mutate(Work.put(Work.key(i)));
        }
      }
      admin.flush(Work.READS);
    }
  }

  private void compare(String name, int threads) throws Exception {
    javaTurn(name, threads, WARM_MS / 2);
    cppTurn(name, threads, TURN_MS / 2);
    List<Turn> ours = new ArrayList<>();
    List<Turn> theirs = new ArrayList<>();
    for (int round = 0; round < ROUNDS; round++) {
      if (round % 2 == 0) {
        ours.add(cppTurn(name, threads, TURN_MS));
      }
      theirs.add(javaTurn(name, threads, TURN_MS));
      if (round % 2 == 1) {
        ours.add(cppTurn(name, threads, TURN_MS));
      }
    }
    double[] rate = {median(ours, Turn::rate), median(theirs, Turn::rate)};
    double[] cpu = {median(ours, Turn::cpuMicros), median(theirs, Turn::cpuMicros)};
    System.out.printf(
        Locale.ROOT,
        "| %s | %d | %,.0f / %,.0f | %.2f | %.2f / %.2f | %.2f | %s |%n",
        name,
        threads,
        rate[0],
        rate[1],
        rate[0] / rate[1],
        cpu[0],
        cpu[1],
        cpu[0] / cpu[1],
        rate[0] >= rate[1] && cpu[0] <= cpu[1] / 2 ? "met" : "**missed**");
  }

  private static double median(List<Turn> turns, ToDoubleFunction<Turn> figure) {
    return turns.stream().mapToDouble(figure).sorted().toArray()[turns.size() / 2];
  }

  private Turn cppTurn(String name, int threads, int ms) throws IOException {
    cpp.outputWriter().write(name + " " + threads + " " + ms + "\n");
    cpp.outputWriter().flush();
    String line = cpp.inputReader().readLine();
    if (line == null) {
      throw new IOException("The C++ client failed");
    }
    long[] figures = Arrays.stream(line.split(" ")).mapToLong(Long::parseLong).toArray();
    return new Turn(figures[0], figures[1], figures[2]);
  }

  private Turn javaTurn(String name, int threads, int ms) throws Exception {
    OperatingSystemMXBean system = ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);
    long cpu = system.getProcessCpuTime();
    long start = System.nanoTime();
    Callable<Long> worker =
        () -> {
          Work work = new Work(connection);
          long rows = 0;
          while (System.nanoTime() - start < ms * 1_000_000L) {
            rows += work.step(name);
          }
          return rows;
        };
    long rows = 0;
    for (Future<Long> done : pool.invokeAll(Collections.nCopies(threads, worker))) {
      rows += done.get();
    }
    return new Turn(rows, System.nanoTime() - start, system.getProcessCpuTime() - cpu);
  }
}
