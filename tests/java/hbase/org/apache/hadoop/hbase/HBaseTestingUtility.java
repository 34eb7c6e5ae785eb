package org.apache.hadoop.hbase;

import static org.junit.Assert.assertArrayEquals;
import static org.junit.Assert.assertEquals;

import hblite.support.HbliteServer;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptorBuilder;
import org.apache.hadoop.hbase.client.CompactionState;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.Durability;
import org.apache.hadoop.hbase.client.HBaseAdmin;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.RegionInfo;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.client.TableDescriptor;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.coprocessor.CoprocessorHost;
import org.apache.hadoop.hbase.regionserver.BloomType;
import org.apache.hadoop.hbase.regionserver.HRegionServer;
import org.apache.hadoop.hbase.util.Bytes;
import org.apache.hadoop.util.ReflectionUtils;

/**
 * Stands in for HBase's class of this name, ahead of it on the classpath: the mini cluster is one
 * `hblite serve --memory`. HBase's tests are already compiled, so each signature is HBase's.
 */
public class HBaseTestingUtility extends HBaseZKTestingUtility {
  private static final long WAIT_MS = 30_000;

  public static final byte[] fam1 = Bytes.toBytes("colfamily11");
  public static final byte[] fam2 = Bytes.toBytes("colfamily21");
  public static final byte[] fam3 = Bytes.toBytes("colfamily31");

  /** aaa, aab, ... zzz. */
  public static final byte[][] ROWS = IntStream.range(0, 26 * 26 * 26)
      .mapToObj(i -> letters(i / (26 * 26), i / 26 % 26, i % 26)).toArray(byte[][]::new);

  /** The empty key, bbb, ccc, ... yyy. */
  public static final byte[][] KEYS = IntStream.range(0, 25)
      .mapToObj(i -> i == 0 ? new byte[0] : letters(i, i, i)).toArray(byte[][]::new);

  /** bbb, ccc, ... zzz. */
  public static final byte[][] KEYS_FOR_HBA_CREATE_TABLE =
      IntStream.range(1, 26).mapToObj(i -> letters(i, i, i)).toArray(byte[][]::new);

  private HbliteServer server;
  private MiniHBaseCluster cluster;
  private Connection connection;

  public HBaseTestingUtility() {
    this(null);
  }

  public HBaseTestingUtility(Configuration given) {
    super(given == null ? HBaseConfiguration.create() : given);
    // HBase's own build runs its tests without these checks.
    conf.setBoolean("hbase.table.sanity.checks", false);
    // A test that expects an error should not wait minutes for it.
    conf.setInt(HConstants.HBASE_CLIENT_RETRIES_NUMBER, 3);
  }

  private static byte[] letters(int a, int b, int c) {
    return new byte[] {(byte) ('a' + a), (byte) ('a' + b), (byte) ('a' + c)};
  }

  // The cluster.

  public MiniHBaseCluster startMiniCluster() throws IOException {
    if (server != null) {
      throw new IllegalStateException("The mini cluster is already running");
    }
    Map<String, String> keys = keysThatTheTestSet();
    // A test may count on its observer having started. It starts here, and observes nothing.
    keys.remove(CoprocessorHost.MASTER_COPROCESSOR_CONF_KEY);
    for (Class<?> observer : conf.getClasses(CoprocessorHost.MASTER_COPROCESSOR_CONF_KEY)) {
      ((Coprocessor) ReflectionUtils.newInstance(observer, null)).start(null);
    }
    server = HbliteServer.inMemory().set(keys).start();
    server.clientKeys().forEach(conf::set);
    conf.set(HConstants.MASTER_ADDRS_KEY, "127.0.0.1:" + server.rpcPort());
    cluster = new MiniHBaseCluster(this);
    return cluster;
  }

  public MiniHBaseCluster startMiniCluster(int servers) throws IOException {
    return startMiniCluster();
  }

  public MiniHBaseCluster startMiniCluster(StartMiniClusterOption option) throws IOException {
    return startMiniCluster();
  }

  private Map<String, String> keysThatTheTestSet() {
    Map<String, String> keys = new TreeMap<>();
    for (Map.Entry<String, String> entry : conf) {
      String key = entry.getKey();
      if (key.matches("(hbase|hfile)\\..*")
          && List.of(conf.getPropertySources(key)).contains("programmatically")) {
        keys.put(key, conf.get(key));
      }
    }
    return keys;
  }

  /** Fails if the server crashed, or does not stop cleanly. */
  public synchronized void shutdownMiniCluster() throws IOException {
    if (connection != null) {
      connection.close();
      connection = null;
    }
    if (server != null) {
      int status = server.stop();
      server = null;
      cleanupTestDir();
      assertEquals("hblite's exit status", 0, status);
    }
  }

  public MiniHBaseCluster getHBaseCluster() {
    return cluster;
  }

  public MiniHBaseCluster getMiniHBaseCluster() {
    return cluster;
  }

  public HRegionServer getRSForFirstRegionInTable(TableName name) throws IOException {
    return cluster.getRegionServer(0);
  }

  /** Returns whether any had to be started, which is never. */
  public boolean ensureSomeRegionServersAvailable(int count) {
    return false;
  }

  public synchronized Connection getConnection() throws IOException {
    if (connection == null) {
      connection = ConnectionFactory.createConnection(conf);
    }
    return connection;
  }

  public Admin getAdmin() throws IOException {
    return getConnection().getAdmin();
  }

  public HBaseAdmin getHBaseAdmin() throws IOException {
    return (HBaseAdmin) getAdmin();
  }

  // Tables. As in HBase, the overloads that name no number of versions switch bloom filters off.

  private static TableDescriptorBuilder describe(
      TableName name, byte[][] families, UnaryOperator<ColumnFamilyDescriptorBuilder> settings) {
    TableDescriptorBuilder table = TableDescriptorBuilder.newBuilder(name);
    for (byte[] family : families) {
      table.setColumnFamily(settings.apply(ColumnFamilyDescriptorBuilder.newBuilder(family)).build());
    }
    return table;
  }

  public Table createTable(TableDescriptor table, byte[][] splits) throws IOException {
    getAdmin().createTable(table, splits);
    return getConnection().getTable(table.getTableName());
  }

  public Table createTable(TableDescriptor table, byte[][] families, Configuration unused)
      throws IOException {
    TableDescriptorBuilder whole = TableDescriptorBuilder.newBuilder(table);
    for (byte[] family : families) {
      whole.setColumnFamily(
          ColumnFamilyDescriptorBuilder.newBuilder(family).setBloomFilterType(BloomType.NONE).build());
    }
    return createTable(whole.build(), null);
  }

  public Table createTable(TableName name, String[] families) throws IOException {
    return createTable(name, Bytes.toByteArrays(families));
  }

  public Table createTable(TableName name, byte[] family) throws IOException {
    return createTable(name, new byte[][] {family});
  }

  public Table createTable(TableName name, byte[][] families) throws IOException {
    return createTable(name, families, (byte[][]) null);
  }

  public Table createTable(TableName name, byte[][] families, byte[][] splits) throws IOException {
    return createTable(name, families, splits, 1);
  }

  public Table createTable(TableName name, byte[][] families, byte[][] splits, int replicas)
      throws IOException {
    TableDescriptorBuilder table =
        describe(name, families, family -> family.setBloomFilterType(BloomType.NONE));
    return createTable(table.setRegionReplication(replicas).build(), splits);
  }

  public Table createTable(TableName name, byte[] family, byte[][] splits) throws IOException {
    return createTable(name, new byte[][] {family}, 1, splits);
  }

  public Table createTable(TableName name, byte[] family, int versions) throws IOException {
    return createTable(name, new byte[][] {family}, versions);
  }

  public Table createTable(TableName name, byte[][] families, int versions) throws IOException {
    return createTable(name, families, versions, null);
  }

  public Table createTable(TableName name, byte[][] families, int versions, byte[][] splits)
      throws IOException {
    return createTable(describe(name, families, f -> f.setMaxVersions(versions)).build(), splits);
  }

  public Table createTable(TableName name, byte[][] families, int versions, int blockSize)
      throws IOException {
    return createTable(
        describe(name, families, f -> f.setMaxVersions(versions).setBlocksize(blockSize)).build(),
        null);
  }

  public Table createTable(TableName name, byte[][] families, int[] versions) throws IOException {
    var next = Arrays.stream(versions).iterator();
    return createTable(describe(name, families, f -> f.setMaxVersions(next.next())).build(), null);
  }

  public Table createTable(TableName name, byte[][] families, int versions, byte[] first,
      byte[] last, int regions) throws IOException {
    return createTable(name, families, versions, Bytes.split(first, last, regions - 3));
  }

  public Table createMultiRegionTable(TableName name, byte[] family) throws IOException {
    return createTable(name, family, KEYS_FOR_HBA_CREATE_TABLE);
  }

  public Table createMultiRegionTable(TableName name, byte[] family, int regions)
      throws IOException {
    return createTable(name, new byte[][] {family},
        Bytes.split(Bytes.toBytes("aaaaa"), Bytes.toBytes("zzzzz"), regions - 3));
  }

  public Table createMultiRegionTable(TableName name, byte[][] families, int versions)
      throws IOException {
    return createTable(name, families, versions, KEYS_FOR_HBA_CREATE_TABLE);
  }

  @SuppressWarnings("deprecation")
  public HTableDescriptor createTableDescriptor(TableName name) {
    return new HTableDescriptor(describe(name, new byte[][] {fam1, fam2, fam3},
        family -> family.setMaxVersions(3).setBlockCacheEnabled(false)).build());
  }

  public void deleteTable(TableName name) throws IOException {
    disable(name);
    getAdmin().deleteTable(name);
  }

  public void deleteTableIfAny(TableName name) throws IOException {
    if (getAdmin().tableExists(name)) {
      deleteTable(name);
    }
  }

  public Table truncateTable(TableName name) throws IOException {
    disable(name);
    getAdmin().truncateTable(name, false);
    return getConnection().getTable(name);
  }

  private void disable(TableName name) throws IOException {
    if (getAdmin().isTableEnabled(name)) {
      getAdmin().disableTable(name);
    }
  }

  public void verifyTableDescriptorIgnoreTableName(TableDescriptor a, TableDescriptor b) {
    assertEquals(a.getValues(), b.getValues());
    assertArrayEquals(a.getColumnFamilies(), b.getColumnFamilies());
  }

  public void flush() throws IOException {
    cluster.flushcache();
  }

  public void flush(TableName name) throws IOException {
    getAdmin().flush(name);
  }

  public void compact(TableName name, boolean major) throws IOException {
    if (major) {
      getAdmin().majorCompact(name);
    } else {
      getAdmin().compact(name);
    }
    waitFor(WAIT_MS, () -> getAdmin().getCompactionState(name) == CompactionState.NONE);
  }

  // Rows.

  public int loadTable(Table table, byte[] family) throws IOException {
    return loadTable(table, family, true);
  }

  public int loadTable(Table table, byte[] family, boolean logged) throws IOException {
    Durability durability = logged ? Durability.USE_DEFAULT : Durability.SKIP_WAL;
    List<Put> puts = new ArrayList<>();
    for (byte[] row : ROWS) {
      puts.add(new Put(row).addColumn(family, family, row).setDurability(durability));
    }
    table.put(puts);
    return ROWS.length;
  }

  public void loadNumericRows(Table table, byte[] family, int first, int end) throws IOException {
    for (int i = first; i < end; i++) {
      byte[] digits = Bytes.toBytes(Integer.toString(i));
      table.put(new Put(digits).addColumn(family, null, digits));
    }
  }

  public void loadRandomRows(Table table, byte[] family, int rowBytes, int rows)
      throws IOException {
    for (int i = 0; i < rows; i++) {
      byte[] row = new byte[rowBytes];
      Bytes.random(row);
      table.put(new Put(row).addColumn(family, new byte[1], new byte[1]));
    }
  }

  public int countRows(Table table, Scan scan) throws IOException {
    int rows = 0;
    try (ResultScanner scanner = table.getScanner(scan)) {
      while (scanner.next() != null) {
        rows++;
      }
    }
    return rows;
  }

  public int countRows(Table table) throws IOException {
    return countRows(table, new Scan());
  }

  public int countRows(Table table, byte[]... families) throws IOException {
    Scan scan = new Scan();
    Arrays.stream(families).forEach(scan::addFamily);
    return countRows(table, scan);
  }

  public int countRows(TableName name) throws IOException {
    try (Table table = getConnection().getTable(name)) {
      return countRows(table);
    }
  }

  // Waits.

  public void waitTableAvailable(TableName name, long timeoutMs) throws IOException {
    waitFor(timeoutMs, predicateTableAvailable(name));
  }

  public Waiter.Predicate<IOException> predicateTableAvailable(TableName name) {
    return () -> getAdmin().isTableAvailable(name);
  }

  public void waitUntilNoRegionsInTransition() throws IOException {
    waitFor(WAIT_MS, () -> getAdmin().getClusterMetrics().getRegionStatesInTransition().isEmpty());
  }

  public void waitTableAvailable(byte[] name, long timeoutMs) throws IOException {
    waitTableAvailable(TableName.valueOf(name), timeoutMs);
  }

  public void waitTableAvailable(TableName name) throws IOException {
    waitTableAvailable(name, WAIT_MS);
  }

  public void waitUntilAllRegionsAssigned(TableName name) throws IOException {
    waitTableAvailable(name);
  }

  public void waitTableEnabled(TableName name) throws IOException {
    waitFor(WAIT_MS, () -> getAdmin().isTableEnabled(name));
  }

  public void assertRegionOnServer(RegionInfo region, ServerName name, long timeoutMs)
      throws IOException {
    waitFor(timeoutMs, () -> getAdmin().getRegions(name).contains(region));
  }
}
