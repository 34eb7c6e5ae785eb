package hblite.client;

import static hblite.client.Served.assertFails;
import static hblite.client.Served.bytes;
import static hblite.client.Served.rows;
import static org.junit.Assert.assertArrayEquals;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;
import static org.junit.Assume.assumeFalse;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.hadoop.hbase.ClusterMetrics;
import org.apache.hadoop.hbase.CompareOperator;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.apache.hadoop.hbase.InvalidFamilyOperationException;
import org.apache.hadoop.hbase.NamespaceDescriptor;
import org.apache.hadoop.hbase.NamespaceExistException;
import org.apache.hadoop.hbase.NamespaceNotFoundException;
import org.apache.hadoop.hbase.RegionMetrics;
import org.apache.hadoop.hbase.ServerName;
import org.apache.hadoop.hbase.TableExistsException;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.TableNotDisabledException;
import org.apache.hadoop.hbase.TableNotEnabledException;
import org.apache.hadoop.hbase.TableNotFoundException;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptor;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptorBuilder;
import org.apache.hadoop.hbase.client.CompactionState;
import org.apache.hadoop.hbase.client.Consistency;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.LogEntry;
import org.apache.hadoop.hbase.client.OnlineLogRecord;
import org.apache.hadoop.hbase.client.RegionInfo;
import org.apache.hadoop.hbase.client.RegionLocator;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.ServerType;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.client.TableDescriptor;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.exceptions.MergeRegionException;
import org.apache.hadoop.hbase.filter.RowFilter;
import org.apache.hadoop.hbase.filter.SubstringComparator;
import org.apache.hadoop.hbase.io.compress.Compression;
import org.apache.hadoop.hbase.regionserver.NoSuchColumnFamilyException;
import org.apache.hadoop.hbase.util.Bytes;
import org.junit.Test;

/** Namespaces, schemas, maintenance, metrics and hbase:meta. */
public class AdminTest extends Fixture {
  private static final byte[] G = bytes("g");
  private static final byte[] INFO = bytes("info");
  private static final String CONSTRAINT = "ConstraintException"; // Not in the client's jars.

  @Test
  public void namespaces() throws IOException {
    admin.createNamespace(NamespaceDescriptor.create("shop").addConfiguration("k", "1").build());
    assertFails(
        NamespaceExistException.class,
        "shop",
        () -> admin.createNamespace(NamespaceDescriptor.create("shop").build()));
    admin.modifyNamespace(NamespaceDescriptor.create("shop").addConfiguration("k", "2").build());
    assertEquals("2", admin.getNamespaceDescriptor("shop").getConfigurationValue("k"));
    assertArrayEquals(new String[] {"default", "hbase", "shop"}, admin.listNamespaces());
    assertEquals(3, admin.listNamespaceDescriptors().length);

    TableName orders = TableName.valueOf("shop:orders");
    admin.createTable(Release.descriptor(orders, F));
    assertArrayEquals(new TableName[] {orders}, admin.listTableNamesByNamespace("shop"));
    assertEquals(
        orders, admin.listTableDescriptorsByNamespace(bytes("shop")).get(0).getTableName());
    assertFails(DoNotRetryIOException.class, CONSTRAINT, () -> admin.deleteNamespace("shop"));
    admin.disableTable(orders);
    admin.deleteTable(orders);
    admin.deleteNamespace("shop");
    assertFails(
        NamespaceNotFoundException.class, "shop", () -> admin.listTableNamesByNamespace("shop"));
    assertFails(
        NamespaceNotFoundException.class,
        "shop",
        () -> admin.createTable(Release.descriptor(orders, F)));
  }

  @Test
  public void listings() throws IOException {
    TableName[] only = {name};
    assertArrayEquals(only, admin.listTableNames(Pattern.compile("list.*")));
    assertArrayEquals(only, admin.listTableNames(Pattern.compile("default:list|default:listings")));
    assertEquals(0, admin.listTableNames(Pattern.compile("list")).length);
    assertEquals(0, admin.listTableNames(Pattern.compile("hbase:m.*")).length);
    assertTrue(admin.listTableDescriptors(Pattern.compile("hbase:m.*"), true).get(0).isMetaTable());
    assertTrue(admin.listTableNamesByState(true).contains(name));
    admin.disableTable(name);
    assertEquals(name, admin.listTableDescriptorsByState(false).get(0).getTableName());
    assertFails(
        TableNotFoundException.class,
        "absent",
        () -> admin.getDescriptor(TableName.valueOf("absent")));
  }

  @Test
  public void families() throws IOException {
    ColumnFamilyDescriptor family =
        ColumnFamilyDescriptorBuilder.newBuilder(G)
            .setCompressionType(Compression.Algorithm.GZ)
            .setTimeToLive(3600)
            .setValue("note", "\u00e9\0")
            .setConfiguration("hbase.hstore.compaction.min", "5")
            .build();
    assertFails(
        InvalidFamilyOperationException.class, "g", () -> admin.modifyColumnFamily(name, family));
    admin.addColumnFamily(name, family);
    assertFails(
        InvalidFamilyOperationException.class, "g", () -> admin.addColumnFamily(name, family));
    assertEquals(family, admin.getDescriptor(name).getColumnFamily(G));
    table.put(put("a", "1").addColumn(G, Q, Q));

    admin.modifyColumnFamily(name, ColumnFamilyDescriptorBuilder.of(G));
    admin.deleteColumnFamily(name, F);
    assertFails(
        InvalidFamilyOperationException.class, "g", () -> admin.deleteColumnFamily(name, G));
    assertEquals(1, table.get(new Get(bytes("a"))).size());
    assertFails(NoSuchColumnFamilyException.class, "f", () -> table.put(put("a", "2")));

    TableDescriptor frozen =
        TableDescriptorBuilder.newBuilder(admin.getDescriptor(name)).setReadOnly(true).build();
    admin.modifyTable(frozen);
    assertEquals(frozen, admin.getDescriptor(name));
    assertFails(DoNotRetryIOException.class, "", () -> table.delete(new Delete(bytes("a"))));
  }

  @Test
  public void states() throws IOException {
    table.put(put("a", "1"));
    assertFails(TableNotDisabledException.class, "states", () -> admin.deleteTable(name));
    assertFails(TableNotDisabledException.class, "states", () -> admin.enableTable(name));
    assertFails(TableNotDisabledException.class, "states", () -> admin.truncateTable(name, true));
    assertFails(
        DoNotRetryIOException.class,
        CONSTRAINT,
        () -> admin.disableTable(TableName.META_TABLE_NAME));
    assertFails(
        TableExistsException.class,
        "hbase:meta",
        () -> admin.createTable(Release.descriptor(TableName.META_TABLE_NAME, F)));
    assertEquals("DEFAULT", admin.getDescriptor(name).getValue("hbase.store.file-tracker.impl"));
    for (boolean keepSplits : new boolean[] {true, false}) {
      admin.disableTable(name);
      assertFails(TableNotEnabledException.class, "states", () -> admin.disableTable(name));
      admin.truncateTable(name, keepSplits);
      assertEquals(keepSplits ? 2 : 1, admin.getRegions(name).size());
      assertFalse(table.exists(new Get(bytes("a"))));
      table.put(put("a", "2"));
    }
  }

  private List<Integer> storeFiles() throws IOException {
    List<RegionMetrics> regions =
        new ArrayList<>(admin.getRegionMetrics(admin.getRegionServers().iterator().next(), name));
    regions.sort((a, b) -> Bytes.compareTo(a.getRegionName(), b.getRegionName()));
    return regions.stream().map(RegionMetrics::getStoreFileCount).toList();
  }

  @Test
  public void maintenanceIsDoneWhenItsCallReturns() throws IOException {
    assumeFalse(Served.JUDGING);
    RegionInfo second = admin.getRegions(name).get(1);
    table.put(List.of(put("a", "1"), put("x", "1")));
    admin.flush(name);
    table.delete(new Delete(bytes("a")));
    table.delete(new Delete(bytes("x")));
    admin.flushRegion(second.getEncodedNameAsBytes());
    assertEquals(List.of(1, 2), storeFiles());
    assertFails(NoSuchColumnFamilyException.class, "g", () -> admin.flush(name, G));

    admin.majorCompactRegion(second.getRegionName(), F);
    assertEquals(CompactionState.NONE, admin.getCompactionState(name));
    assertEquals(List.of("a"), rows(table.getScanner(new Scan().setRaw(true))));
  }

  @Test
  public void aScanAndItsClientCarryOnAcrossASplitAndAMerge() throws Exception {
    assumeFalse(Served.JUDGING); // HBase cannot merge regions that still refer to their parent.
    table.put(List.of(put("a", "1"), put("b", "1"), put("c", "1"), put("d", "1"), put("x", "1")));
    RegionInfo parent = admin.getRegions(name).get(0);
    try (ResultScanner scanner = table.getScanner(new Scan().setCaching(1))) {
      assertArrayEquals(bytes("a"), scanner.next().getRow());
      admin.splitRegionAsync(parent.getRegionName(), bytes("c")).get();
      table.put(put("0", "1"));
      assertArrayEquals(bytes("b"), scanner.next().getRow());

      byte[][] names =
          admin.getRegions(name).stream().map(RegionInfo::getRegionName).toArray(byte[][]::new);
      assertEquals(3, names.length);
      assertFails(
          MergeRegionException.class,
          "",
          () -> admin.mergeRegionsAsync(new byte[][] {names[0], names[2]}, false).get());
      admin.mergeRegionsAsync(new byte[][] {names[1], names[2]}, false).get();
      assertEquals(List.of("c", "d", "x"), rows(scanner));
      assertTrue(table.exists(new Get(bytes("0"))));
    }
    assertArrayEquals(
        new byte[][] {{}, bytes("c")}, connection.getRegionLocator(name).getStartKeys());
  }

  @Test
  public void clusterMetrics() throws IOException {
    ClusterMetrics metrics = admin.getClusterMetrics();
    assertTrue(metrics.getHBaseVersion().startsWith("2.6."));
    assertEquals(connection.getClusterId(), metrics.getClusterId());
    assertEquals(2, metrics.getTableRegionStatesCount().get(name).getOpenRegions());
    assertEquals(metrics.getServersName(), List.copyOf(metrics.getLiveServerMetrics().keySet()));
    assertTrue(
        admin.getRegions(metrics.getServersName().get(0)).containsAll(admin.getRegions(name)));
    assertTrue(admin.balancerSwitch(false, true));
    assertFalse(admin.isBalancerEnabled());
  }

  @Test
  public void aReplicaAnswersAsStaleAndGoesWithItsSetting() throws IOException {
    table.put(put("a", "1"));
    TableDescriptorBuilder replicated =
        TableDescriptorBuilder.newBuilder(admin.getDescriptor(name));
    admin.modifyTable(replicated.setRegionReplication(3).build());
    assertEquals(
        List.of(0, 1, 2, 0, 1, 2),
        admin.getRegions(name).stream().map(RegionInfo::getReplicaId).toList());
    connection.clearRegionLocationCache();
    Get get = new Get(bytes("a")).setConsistency(Consistency.TIMELINE).setReplicaId(2);
    Scan scan = new Scan().setConsistency(Consistency.TIMELINE).setReplicaId(1);
    for (Result result : List.of(table.get(get), table.getScanner(scan).next())) {
      assertTrue(result.isStale());
      assertArrayEquals(bytes("1"), result.value());
    }
    assertFalse(table.get(new Get(bytes("a"))).isStale());

    admin.modifyTable(replicated.setRegionReplication(1).build());
    assertEquals(2, admin.getRegions(name).size());
    assertThrows(IOException.class, () -> table.get(get));
  }

  @Test
  public void theLogOfLargeCalls() throws Exception {
    assumeFalse(Served.JUDGING); // HBase adds to it later, on another thread.
    Set<ServerName> servers = Set.copyOf(admin.getRegionServers());
    table.put(List.of(put("a", "1"), put("x", "v".repeat(LARGE_REPLY_BYTES))));
    table.get(new Get(bytes("a")));
    table.get(new Get(bytes("x")));
    List<LogEntry> entries = entries(servers, "LARGE_LOG", Map.of("tableName", name.toString()));
    assertEquals(1, entries.size());
    OnlineLogRecord call = (OnlineLogRecord) entries.get(0);
    assertEquals("Get", call.getMethodName());
    assertEquals(admin.getRegions(name).get(1).getRegionNameAsString(), call.getRegionName());
    assertTrue(call.getResponseSize() > LARGE_REPLY_BYTES);
    assertEquals(List.of(), entries(servers, "LARGE_LOG", Map.of("tableName", "another")));
    assertEquals(List.of(), entries(servers, "SLOW_LOG", Map.of()));
    assertEquals(List.of(true), admin.clearSlowLogResponses(servers));
    assertEquals(List.of(), entries(servers, "LARGE_LOG", Map.of()));
  }

  private static List<LogEntry> entries(
      Set<ServerName> servers, String log, Map<String, Object> filter) throws IOException {
    return admin.getLogEntries(servers, log, ServerType.REGION_SERVER, 10, filter);
  }

  @Test
  public void theCompactionSwitch() throws IOException {
    assumeFalse(Served.JUDGING);
    table.delete(new Delete(bytes("a")));
    admin.flush(name);
    for (boolean on : new boolean[] {false, true}) {
      assertEquals(List.of(!on), List.copyOf(admin.compactionSwitch(on, List.of()).values()));
      admin.majorCompact(name);
      assertEquals(on ? List.of() : List.of("a"), rows(table.getScanner(new Scan().setRaw(true))));
    }
  }

  /** Its order is not that of bytes: "a" sorts before "a\0", but "a," does not before "a\0,". */
  @Test
  public void metaLocatesEveryRow() throws IOException {
    TableName odd = TableName.valueOf("odd");
    List<String> starts = List.of("", "\0", ",", ",,", "a", "a\0", "a,", "a,9", "a-");
    byte[][] splits = starts.stream().skip(1).map(Served::bytes).toArray(byte[][]::new);
    admin.createTable(Release.descriptor(odd, F), splits);
    admin.createTable(Release.descriptor(TableName.valueOf("odd-"), F));
    List<String> expected = new ArrayList<>(List.of("odd"));
    try (RegionLocator locator = connection.getRegionLocator(odd);
        Table meta = connection.getTable(TableName.META_TABLE_NAME)) {
      for (String start : starts) {
        RegionInfo region = locator.getRegionLocation(bytes(start), true).getRegion();
        assertEquals(start, Bytes.toString(region.getStartKey()));
        expected.add(Bytes.toString(region.getRegionName()));
      }
      Scan forward = new Scan().withStartRow(bytes("odd")).withStopRow(bytes("odd-")).setCaching(2);
      assertEquals(expected, rows(meta.getScanner(forward)));
      Scan halves = new Scan(forward).addColumn(INFO, bytes("regioninfo"));
      halves.addColumn(INFO, bytes("server")).setBatch(1).setCaching(3).setLimit(2);
      assertEquals(
          List.of(expected.get(1), expected.get(1), expected.get(2), expected.get(2)),
          rows(meta.getScanner(halves)));
      RowFilter regions = new RowFilter(CompareOperator.EQUAL, new SubstringComparator("odd,"));
      assertEquals(
          expected.subList(1, expected.size()),
          rows(meta.getScanner(new Scan().setFilter(regions))));
      Collections.reverse(expected);
      Scan backward = new Scan().withStartRow(bytes("odd-"), false).withStopRow(bytes("odd"), true);
      assertEquals(expected, rows(meta.getScanner(backward.setReversed(true))));
    }
  }
}
