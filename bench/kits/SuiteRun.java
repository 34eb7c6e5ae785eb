package hblite.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.HBaseTestingUtility;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptorBuilder;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;

/**
 * What a test suite does, in a new JVM, with whichever HBaseTestingUtility is on the classpath.
 * Prints each figure as "figure NAME VALUE".
 */
public final class SuiteRun {
  private static final int CYCLES = 9;
  private static final byte[] F = {'f'};

  private SuiteRun() {}

  public static void main(String[] arguments) throws Exception {
    long began = System.nanoTime();
    HBaseTestingUtility utility = new HBaseTestingUtility();
    Configuration conf = utility.getConfiguration();
    for (String role : new String[] {"master", "regionserver"}) {
      conf.set("hbase." + role + ".ipc.address", "127.0.0.1");
      conf.set("hbase." + role + ".info.port", "-1");
    }
    conf.set("hbase.master.hostname", "localhost");
    conf.set("hbase.unsafe.regionserver.hostname", "localhost");

    long starting = System.nanoTime();
    utility.startMiniCluster();
    double start = since(starting);
    utility.getAdmin().listTableNames();
    report("first", since(began));
    report("start", start);

    report("cycle", cycles(utility.getConnection()));
    report("jvm", residentMiB(ProcessHandle.current()));
    report("children", ProcessHandle.current().children().mapToDouble(SuiteRun::residentMiB).sum());

    Configuration hasty = new Configuration(conf);
    hasty.set("hbase.client.pause", "10");
    try (Connection connection = ConnectionFactory.createConnection(hasty)) {
      report("hasty", cycles(connection));
    }
    utility.shutdownMiniCluster();
    System.exit(0);
  }

  private static double cycles(Connection connection) throws IOException {
    double[] times = new double[CYCLES];
    for (int i = 0; i < CYCLES; i++) {
      long began = System.nanoTime();
      TableName name = TableName.valueOf("t" + i);
      try (Admin admin = connection.getAdmin()) {
        fill(connection, name);
        admin.disableTable(name);
        admin.deleteTable(name);
      }
      times[i] = since(began);
    }
    return median(times);
  }

  /** Creates a table, writes a cell, and reads it back. */
  static void fill(Connection connection, TableName name) throws IOException {
    try (Admin admin = connection.getAdmin();
        Table table = connection.getTable(name)) {
      admin.createTable(
          TableDescriptorBuilder.newBuilder(name)
              .setColumnFamily(ColumnFamilyDescriptorBuilder.of(F))
              .build());
      table.put(new Put(F).addColumn(F, F, F));
      if (!Arrays.equals(F, table.get(new Get(F)).value())) {
        throw new IOException("The cell did not come back");
      }
    }
  }

  static double median(double[] values) {
    return Arrays.stream(values).sorted().toArray()[values.length / 2];
  }

  /** In milliseconds. */
  static double since(long nanos) {
    return (System.nanoTime() - nanos) / 1e6;
  }

  private static double residentMiB(ProcessHandle process) {
    try {
      String status = Files.readString(Path.of("/proc/" + process.pid() + "/status"));
      return Long.parseLong(status.replaceFirst("(?s).*VmRSS:\\s*(\\d+).*", "$1")) / 1024.0;
    } catch (IOException e) {
      return 0; // A helper of HDFS that has ended since it was listed.
    }
  }

  private static void report(String name, double value) {
    System.out.println("figure " + name + " " + value);
  }
}
