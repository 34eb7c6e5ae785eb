package hblite.client;

import static hblite.client.Served.assertFails;
import static hblite.client.Served.bytes;
import static hblite.client.Served.rows;
import static org.junit.Assert.assertArrayEquals;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertTrue;

import hblite.support.HbliteServer;
import hblite.support.Server;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.hbase.TableExistsException;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.TableNotFoundException;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.BufferedMutator;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.RegionLocator;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.RowMutations;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.filter.PrefixFilter;
import org.apache.hadoop.hbase.util.Bytes;
import org.junit.AfterClass;
import org.junit.BeforeClass;
import org.junit.Test;
import org.junit.runner.RunWith;
import org.junit.runners.Parameterized;

/** An application's whole life through the blocking client, by each way of finding the server. */
@RunWith(Parameterized.class)
public class UserMetricsTest {
  static final TableName TABLE = TableName.valueOf("user_metrics");
  static final byte[] INFO = bytes("info");
  static final byte[] METRICS = bytes("metrics");
  static final byte[] NAME = bytes("name");
  static final byte[] CPU = bytes("cpu");
  static final byte[] LOGINS = bytes("logins");
  static final byte[][] SPLITS = {bytes("user0250"), bytes("user0500,"), bytes("user0750")};
  static final int USERS = 1000;

  private static Server server;

  @Parameterized.Parameter public String registry;

  /** The registries that this client has. */
  @Parameterized.Parameters(name = "{0}")
  public static String[] registries() {
    return System.getProperty("hblite.registries").split(",");
  }

  @BeforeClass
  public static void start() throws IOException {
    server = Served.start(Map.of());
  }

  @AfterClass
  public static void stop() {
    server.close();
  }

  /** "default" is the quorum and its port, and nothing else. */
  static Map<String, String> keys(Server server, String registry) {
    if (registry.equals("default")) {
      return server.clientKeys();
    }
    String implementation = "org.apache.hadoop.hbase.client." + registry;
    if (registry.equals("ZKConnectionRegistry")) {
      return Map.of(
          "hbase.client.registry.impl",
          implementation,
          "hbase.zookeeper.quorum",
          "127.0.0.1:" + server.zooKeeperPort());
    }
    return Map.of(
        "hbase.client.registry.impl",
        implementation,
        registry.equals("MasterRegistry") ? "hbase.masters" : "hbase.client.bootstrap.servers",
        "127.0.0.1:" + ((HbliteServer) server).rpcPort());
  }

  static String user(int number) {
    return String.format("user%04d", number);
  }

  static List<String> users(int from, int to) {
    List<String> users = new ArrayList<>();
    for (int number = from; number < to; number++) {
      users.add(user(number));
    }
    return users;
  }

  static Put metricsOf(int number) {
    return new Put(bytes(user(number))).addColumn(METRICS, LOGINS, Bytes.toBytes((long) number));
  }

  static List<Put> history() {
    return List.of(
        new Put(bytes("ann"))
            .addColumn(INFO, NAME, 5, bytes("Ann"))
            .addColumn(METRICS, LOGINS, 5, Bytes.toBytes(7L))
            .addColumn(METRICS, CPU, 10, Bytes.toBytes(85.5)),
        new Put(bytes("ann")).addColumn(METRICS, CPU, 20, Bytes.toBytes(-0.25)));
  }

  static Get chosenColumns() {
    return Release.allVersions(
        new Get(bytes("ann")).addColumn(METRICS, CPU).addColumn(METRICS, LOGINS));
  }

  static void assertHistory(Result result) {
    List<String> seen = new ArrayList<>();
    result
        .getMap()
        .forEach(
            (family, columns) ->
                columns.forEach(
                    (qualifier, versions) -> {
                      String column = Bytes.toString(family) + ":" + Bytes.toString(qualifier);
                      versions.forEach(
                          (timestamp, value) -> {
                            boolean isDouble = Bytes.equals(qualifier, CPU);
                            seen.add(
                                column
                                    + "@"
                                    + timestamp
                                    + "="
                                    + (isDouble
                                        ? "" + Bytes.toDouble(value)
                                        : "" + Bytes.toLong(value)));
                          });
                    }));
    assertEquals(
        List.of("metrics:cpu@20=-0.25", "metrics:cpu@10=85.5", "metrics:logins@5=7"), seen);
  }

  static Scan forward() {
    return new Scan().withStartRow(bytes(user(100))).withStopRow(bytes(user(900))).setCaching(70);
  }

  static Scan backward() {
    return new Scan().withStartRow(bytes(user(899))).withStopRow(bytes(user(99))).setReversed(true);
  }

  static void assertScanned(Iterable<Result> forward, Iterable<Result> backward) {
    List<String> expected = users(100, 900);
    assertEquals(expected, rows(forward));
    Collections.reverse(expected);
    assertEquals(expected, rows(backward));
  }

  @Test
  public void createWriteReadAndDrop() throws Exception {
    try (Connection connection =
            ConnectionFactory.createConnection(Served.configuration(keys(server, registry)));
        Admin admin = connection.getAdmin();
        Table table = connection.getTable(TABLE)) {
      assertFalse(admin.tableExists(TABLE));
      Release.createTable(admin, TABLE, SPLITS, INFO, METRICS);
      assertFails(
          TableExistsException.class,
          "user_metrics",
          () -> Release.createTable(admin, TABLE, SPLITS, INFO));
      assertTrue(admin.isTableEnabled(TABLE) && admin.isTableAvailable(TABLE));
      assertArrayEquals(new TableName[] {TABLE}, admin.listTableNames());
      try (RegionLocator locator = connection.getRegionLocator(TABLE)) {
        assertArrayEquals(
            new byte[][] {{}, SPLITS[0], SPLITS[1], SPLITS[2]}, locator.getStartKeys());
      }

      for (Put put : history()) {
        table.put(put);
      }
      assertHistory(table.get(chosenColumns()));
      load(connection, admin, table);
      readAndWriteOneRow(table);

      admin.disableTable(TABLE);
      assertTrue(admin.isTableDisabled(TABLE));
      admin.deleteTable(TABLE);
      assertFalse(admin.tableExists(TABLE));
      assertFails(TableNotFoundException.class, "user_metrics", () -> table.get(chosenColumns()));
    }
  }

  private static void load(Connection connection, Admin admin, Table table) throws IOException {
    try (BufferedMutator mutator = connection.getBufferedMutator(TABLE)) {
      for (int number = 0; number < USERS; number++) {
        mutator.mutate(metricsOf(number));
      }
    }
    admin.flush(TABLE);
    try (ResultScanner forward = table.getScanner(forward());
        ResultScanner backward = table.getScanner(backward());
        ResultScanner filtered =
            table.getScanner(new Scan().setFilter(new PrefixFilter(bytes("user050"))))) {
      assertScanned(forward, backward);
      assertEquals(users(500, 510), rows(filtered));
    }
    Result[] found = table.get(List.of(new Get(bytes(user(999))), new Get(bytes("nobody"))));
    assertEquals(999, Bytes.toLong(found[0].getValue(METRICS, LOGINS)));
    assertTrue(found[1].isEmpty());
  }

  /** Clients before 2.4 encode a conditional group differently. */
  private static void readAndWriteOneRow(Table table) throws IOException {
    byte[] row = bytes("ann");
    assertEquals(10, table.incrementColumnValue(row, METRICS, LOGINS, 3));
    RowMutations rename =
        Release.group(
            new Put(row).addColumn(INFO, NAME, bytes("Anne")),
            new Delete(row).addColumns(METRICS, CPU));
    assertFalse(Release.mutateIfEquals(table, INFO, NAME, bytes("Bob"), rename));
    assertTrue(table.exists(new Get(row).addColumn(METRICS, CPU)));
    assertTrue(Release.mutateIfEquals(table, INFO, NAME, bytes("Ann"), rename));
    assertFalse(table.exists(new Get(row).addColumn(METRICS, CPU)));
    assertEquals("Anne", Bytes.toString(table.get(new Get(row)).getValue(INFO, NAME)));

    table.mutateRow(
        Release.group(new Put(row).addColumn(INFO, CPU, row), new Delete(row).addFamily(METRICS)));
    assertEquals(2, table.get(new Get(row)).size());
    table.delete(new Delete(row));
    assertFalse(table.exists(new Get(row)));
  }
}
