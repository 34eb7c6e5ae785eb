package hblite.client;

import static hblite.client.Served.assertFails;
import static hblite.client.Served.bytes;
import static hblite.client.Served.rows;
import static org.junit.Assert.assertArrayEquals;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertTrue;

import hblite.support.Server;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.apache.hadoop.hbase.NamespaceDescriptor;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.RegionLocator;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.regionserver.NoSuchColumnFamilyException;
import org.apache.hadoop.hbase.snapshot.SnapshotCreationException;
import org.apache.hadoop.hbase.snapshot.SnapshotDoesNotExistException;
import org.apache.hadoop.hbase.snapshot.SnapshotExistsException;
import org.junit.AfterClass;
import org.junit.Before;
import org.junit.BeforeClass;
import org.junit.Rule;
import org.junit.Test;
import org.junit.rules.TestName;

/** What every release's blocking Admin can do. Each asks for it in its own way. */
public class AdministrationTest {
  static final byte[] F = bytes("f");
  static final byte[] G = bytes("g");

  private static Server server;
  private static Connection connection;
  private static Admin admin;

  @Rule public final TestName test = new TestName();
  private TableName name;
  private Table table;

  static Connection connect(Server server) throws IOException {
    return ConnectionFactory.createConnection(
        Served.configuration(UserMetricsTest.keys(server, UserMetricsTest.registries()[0])));
  }

  static Put put(String row) {
    return new Put(bytes(row)).addColumn(F, F, F);
  }

  @BeforeClass
  public static void start() throws IOException {
    server = Served.start(Map.of());
    connection = connect(server);
    admin = connection.getAdmin();
    admin.createNamespace(NamespaceDescriptor.create("app").build());
  }

  @AfterClass
  public static void stop() throws IOException {
    connection.close();
    server.close();
  }

  @Before
  public void createTable() throws IOException {
    name = TableName.valueOf("app", test.getMethodName());
    Release.createTable(admin, name, new byte[][] {bytes("m")}, F);
    table = connection.getTable(name);
    table.put(List.of(put("a"), put("h"), put("x")));
  }

  private static List<String> rowsOf(TableName name) throws IOException {
    try (Table table = connection.getTable(name)) {
      return rows(table.getScanner(new Scan()));
    }
  }

  @Test
  @SuppressWarnings("deprecation") // 1.4 has no other listSnapshots.
  public void snapshots() throws IOException {
    TableName copy = TableName.valueOf("copy");
    admin.snapshot("s", name);
    assertFails(SnapshotExistsException.class, "s", () -> admin.snapshot("s", name));
    assertFails(SnapshotCreationException.class, "copy", () -> admin.snapshot("none", copy));
    table.put(put("b"));
    admin.cloneSnapshot("s", copy);
    assertEquals(List.of("a", "h", "x"), rowsOf(copy));
    assertEquals(List.of("a", "b", "h", "x"), rowsOf(name));

    admin.disableTable(name);
    admin.restoreSnapshot("s", true);
    admin.enableTable(name);
    assertEquals(List.of("a", "h", "x"), rowsOf(name));
    assertEquals(1, admin.listSnapshots().size()); // The fail-safe one has gone.
    assertEquals("s", admin.listSnapshots().get(0).getName());
    admin.deleteSnapshot("s");
    assertFails(SnapshotDoesNotExistException.class, "s", () -> admin.deleteSnapshot("s"));
    assertEquals(List.of("a", "h", "x"), rowsOf(copy));
  }

  @Test
  public void splitsAndMerges() throws Exception {
    try (RegionLocator locator = connection.getRegionLocator(name)) {
      assertTrue(Release.splitSwitch(admin, false));
      assertFails(DoNotRetryIOException.class, "switch", () -> admin.split(name, bytes("c")));
      assertFalse(Release.splitSwitch(admin, true));
      admin.split(name, bytes("c"));
      assertArrayEquals(new byte[][] {{}, bytes("c"), bytes("m")}, locator.getStartKeys());
      table.put(put("d"));
      Release.mergeAt(admin, name, 1);
      assertArrayEquals(new byte[][] {{}, bytes("c")}, locator.getStartKeys());
    }
    assertEquals(List.of("a", "d", "h", "x"), rowsOf(name));
  }

  @Test
  public void familiesAndTruncation() throws IOException {
    Put other = new Put(bytes("b")).addColumn(G, G, G);
    Release.addFamily(admin, name, G);
    table.put(other);
    Release.deleteFamily(admin, name, F);
    assertEquals(List.of("b"), rowsOf(name));
    assertFails(
        NoSuchColumnFamilyException.class, "f", () -> table.getScanner(F).iterator().hasNext());

    admin.disableTable(name);
    admin.truncateTable(name, true);
    assertEquals(List.of(), rowsOf(name));
    assertEquals(2, Release.regionsInMetrics(admin, name));
  }

  @Test
  public void compactions() throws IOException {
    table.delete(new Delete(bytes("h")));
    admin.flush(name);
    assertEquals(List.of("a", "h", "x"), rows(table.getScanner(new Scan().setRaw(true))));
    assertEquals(0, admin.getLastMajorCompactionTimestamp(name));
    admin.majorCompact(name);
    assertEquals("NONE", admin.getCompactionState(name).name());
    assertEquals(List.of("a", "x"), rows(table.getScanner(new Scan().setRaw(true))));
    assertTrue(admin.getLastMajorCompactionTimestamp(name) > 0);
  }
}
