package hblite.client;

import static hblite.client.AdministrationTest.F;
import static hblite.client.AdministrationTest.G;
import static hblite.client.AdministrationTest.put;
import static hblite.client.Served.assertFails;
import static hblite.client.Served.bytes;
import static hblite.client.Served.rows;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertTrue;

import hblite.support.Server;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.apache.hadoop.hbase.NamespaceDescriptor;
import org.apache.hadoop.hbase.ServerName;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.AsyncAdmin;
import org.apache.hadoop.hbase.client.AsyncConnection;
import org.apache.hadoop.hbase.client.AsyncTable;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptorBuilder;
import org.apache.hadoop.hbase.client.CompactionState;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.RegionInfo;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.SnapshotType;
import org.apache.hadoop.hbase.snapshot.SnapshotDoesNotExistException;
import org.junit.Test;

/** One table's life under AsyncAdmin. The client keeps the locations of regions that are gone. */
public class AsyncAdministrationTest {
  private static final TableName NAME = TableName.valueOf("app:t");
  private static final TableName COPY = TableName.valueOf("app:copy");

  private AsyncAdmin admin;
  private AsyncTable<?> table;

  @Test
  public void splitMergeSnapshotAndRestore() throws Exception {
    try (Server server = Served.start(Map.of());
        AsyncConnection connection =
            ConnectionFactory.createAsyncConnection(
                    Served.configuration(
                        UserMetricsTest.keys(server, UserMetricsTest.registries()[0])))
                .join()) {
      admin = connection.getAdmin();
      table = connection.getTable(NAME);
      admin.createNamespace(NamespaceDescriptor.create("app").build()).join();
      admin.createTable(Release.descriptor(NAME, F)).join();
      table.putAll(List.of(put("a"), put("x"))).join();
      admin.split(NAME, bytes("m")).join();
      table.put(put("b")).join();
      admin.snapshot("flushed", NAME, SnapshotType.SKIPFLUSH).join();
      admin.snapshot("whole", NAME).join();
      admin.cloneSnapshot("flushed", COPY).join();
      assertEquals(List.of("a", "x"), rows(connection.getTable(COPY).scanAll(new Scan()).join()));

      change();
      restore();
    }
  }

  private void change() {
    List<byte[]> regions =
        admin.getRegions(NAME).join().stream().map(RegionInfo::getRegionName).toList();
    Runnable merge = () -> admin.mergeRegions(regions, false).join();
    assertTrue(admin.mergeSwitch(false).join());
    assertFails(DoNotRetryIOException.class, "switch", merge::run);
    assertFalse(admin.mergeSwitch(true).join());
    merge.run();
    table.put(put("y")).join();
    admin.addColumnFamily(NAME, ColumnFamilyDescriptorBuilder.of(G)).join();
    admin.majorCompact(NAME).join();
    assertEquals(CompactionState.NONE, admin.getCompactionState(NAME).join());
    ServerName server = admin.getClusterMetrics().join().getMasterName();
    assertEquals(1, admin.getRegionMetrics(server, NAME).join().get(0).getStoreFileCount());
  }

  private void restore() {
    admin.disableTable(NAME).join();
    admin.restoreSnapshot("whole", true).join();
    admin.enableTable(NAME).join();
    assertEquals(List.of("a", "b", "x"), rows(table.scanAll(new Scan()).join()));
    assertEquals(2, admin.getRegions(NAME).join().size());
    assertFalse(admin.getDescriptor(NAME).join().hasColumnFamily(G));

    admin.deleteSnapshot("whole").join();
    assertEquals(
        List.of(SnapshotType.SKIPFLUSH),
        admin.listSnapshots().join().stream().map(snapshot -> snapshot.getType()).toList());
    assertFails(
        SnapshotDoesNotExistException.class,
        "whole",
        () -> admin.cloneSnapshot("whole", TableName.valueOf("late")).join());
  }
}
