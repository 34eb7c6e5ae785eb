package hblite.bench;

import hblite.support.Server;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.CompareOperator;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptorBuilder;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.Durability;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.filter.SingleColumnValueFilter;
import org.apache.hadoop.hbase.util.Bytes;

/** The work that both servers are given, and its measurement. Each step checks its answers. */
final class Workload implements AutoCloseable {
  record Figure(double rowsPerSecond, double serverMicrosPerRow) {}

  private interface Step {
    void run() throws Exception;
  }

  private interface RowStep {
    void run(Table table, byte[] row) throws IOException;
  }

  private static final TableName TABLE = TableName.valueOf("bench");
  private static final byte[] FAMILY = Bytes.toBytes("f");
  private static final int CELLS = 10;
  private static final int BATCH = 500;
  private static final int SCANS = 3;

  private final Server server;
  private final int rows;
  private final Connection connection;
  private final Admin admin;

  Workload(Server server, int rows) throws IOException {
    this.server = server;
    this.rows = rows;
    Configuration configuration = HBaseConfiguration.create();
    server.clientKeys().forEach(configuration::set);
    connection = ConnectionFactory.createConnection(configuration);
    admin = connection.getAdmin();
  }

  @Override
  public void close() throws IOException {
    connection.close();
  }

  /** What the smallest test does. Returns its milliseconds. */
  double createPutGetDrop() throws IOException {
    long start = System.nanoTime();
    create(Durability.SYNC_WAL);
    try (Table table = connection.getTable(TABLE)) {
      putOneCell(table, key(0));
      check(table.get(new Get(key(0))).size() == 1);
    }
    drop();
    return (System.nanoTime() - start) / 1e6;
  }

  /** Every line once, on a new table. */
  Map<String, Figure> round() throws Exception {
    Map<String, Figure> lines = new LinkedHashMap<>();
    create(Durability.SYNC_WAL);
    lines.put("Load in batches of " + BATCH, measure(rows, this::load));
    lines.put("Full scan", measure(SCANS * rows, () -> scan(new Scan(), rows)));
    Scan rejecting = new Scan().setFilter(
        new SingleColumnValueFilter(FAMILY, qualifier(0), CompareOperator.EQUAL, FAMILY));
    lines.put("Scan with a filter that rejects every row",
        measure(SCANS * rows, () -> scan(rejecting, 0)));
    RowStep get = (table, row) -> check(table.get(new Get(row)).size() == CELLS);
    lines.put("Get, 1 thread", onRandomRows(1, rows / 10, get));
    lines.put("Get, 16 threads", onRandomRows(16, rows / 4, get));
    lines.put("Put one cell, 1 thread", onRandomRows(1, rows / 10, Workload::putOneCell));
    lines.put("Put one cell, 16 threads", onRandomRows(16, rows / 4, Workload::putOneCell));
    drop();
    return lines;
  }

  Figure putsWithFsync(int threads) throws Exception {
    create(Durability.FSYNC_WAL);
    return onRandomRows(threads, rows / 4, Workload::putOneCell);
  }

  private void create(Durability durability) throws IOException {
    admin.createTable(TableDescriptorBuilder.newBuilder(TABLE)
                          .setColumnFamily(ColumnFamilyDescriptorBuilder.of(FAMILY))
                          .setDurability(durability)
                          .build());
  }

  private void drop() throws IOException {
    admin.disableTable(TABLE);
    admin.deleteTable(TABLE);
  }

  /** Scattered, so that a load is not in key order. */
  private static byte[] key(int row) {
    return Bytes.toBytes("row" + Long.toHexString(row * 0x9E3779B97F4A7C15L));
  }

  private static byte[] qualifier(int cell) {
    return new byte[] {'c', (byte) ('0' + cell)};
  }

  private static void putOneCell(Table table, byte[] row) throws IOException {
    table.put(new Put(row).addColumn(FAMILY, qualifier(0), new byte[100]));
  }

  private static void check(boolean right) {
    if (!right) {
      throw new IllegalStateException("The server gave a wrong answer");
    }
  }

  private void load() throws IOException {
    SplittableRandom random = new SplittableRandom(1);
    byte[] value = new byte[100];
    try (Table table = connection.getTable(TABLE)) {
      for (int first = 0; first < rows; first += BATCH) {
        List<Put> batch = new ArrayList<>();
        for (int row = first; row < Math.min(first + BATCH, rows); row++) {
          Put put = new Put(key(row));
          for (int cell = 0; cell < CELLS; cell++) {
            random.nextBytes(value);
            put.addColumn(FAMILY, qualifier(cell), value);
          }
          batch.add(put);
        }
        table.put(batch);
      }
    }
  }

  private void scan(Scan scan, long expectedRows) throws IOException {
    for (int pass = 0; pass < SCANS; pass++) {
      long cells = 0;
      try (Table table = connection.getTable(TABLE);
           ResultScanner results = table.getScanner(new Scan(scan))) {
        for (Result result : results) {
          cells += result.size();
        }
      }
      check(cells == expectedRows * CELLS);
    }
  }

  private Figure onRandomRows(int threads, int calls, RowStep step) throws Exception {
    Callable<Void> share = () -> {
      try (Table table = connection.getTable(TABLE)) {
        for (int call = 0; call < calls / threads; call++) {
          step.run(table, key(ThreadLocalRandom.current().nextInt(rows)));
        }
      }
      return null;
    };
    ExecutorService pool = Executors.newFixedThreadPool(threads);
    try {
      return measure(calls / threads * threads, () -> {
        for (Future<Void> done : pool.invokeAll(Collections.nCopies(threads, share))) {
          done.get();
        }
      });
    } finally {
      pool.shutdown();
    }
  }

  /** The rate stops with the client. The CPU runs on through the flushes and so on that follow. */
  private Figure measure(int count, Step step) throws Exception {
    Duration before = cpuOnceQuiet();
    long start = System.nanoTime();
    step.run();
    double seconds = (System.nanoTime() - start) / 1e9;
    return new Figure(count / seconds, cpuOnceQuiet().minus(before).toNanos() / 1e3 / count);
  }

  private Duration cpuOnceQuiet() throws InterruptedException {
    for (Duration before = cpu(); true; before = cpu()) {
      Thread.sleep(150);
      if (cpu().minus(before).toMillis() <= 20) {
        return before;
      }
    }
  }

  private Duration cpu() {
    return server.process().info().totalCpuDuration().orElseThrow();
  }
}
