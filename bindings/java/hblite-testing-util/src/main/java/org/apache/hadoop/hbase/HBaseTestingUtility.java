package org.apache.hadoop.hbase;

import static org.junit.Assert.assertArrayEquals;
import static org.junit.Assert.assertEquals;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.PrimitiveIterator;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptorBuilder;
import org.apache.hadoop.hbase.client.CompactionState;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Durability;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.RegionInfo;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.client.TableDescriptor;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.regionserver.BloomType;
import org.apache.hadoop.hbase.regionserver.HRegionServer;
import org.apache.hadoop.hbase.util.Bytes;

/**
 * Stands in for HBase's class of this name, with hblite for the mini cluster. Each signature is
 * HBase's. Methods that need HDFS, MapReduce or a region in this JVM are left out, so that the
 * compiler names them.
 */
public class HBaseTestingUtility extends HbliteMiniCluster {
  private static final long WAIT_MS = 30_000;

  public static final byte[] fam1 = Bytes.toBytes("colfamily11");
  public static final byte[] fam2 = Bytes.toBytes("colfamily21");
  public static final byte[] fam3 = Bytes.toBytes("colfamily31");
  public static final byte[][] COLUMNS = {fam1, fam2, fam3};

  /** aaa, aab, ... zzz. */
  public static final byte[][] ROWS =
      IntStream.range(0, 26 * 26 * 26)
          .mapToObj(i -> letters(i / (26 * 26), i / 26 % 26, i % 26))
          .toArray(byte[][]::new);

  /** The empty key, bbb, ccc, ... yyy. */
  public static final byte[][] KEYS =
      IntStream.range(0, 25)
          .mapToObj(i -> i == 0 ? new byte[0] : letters(i, i, i))
          .toArray(byte[][]::new);

  /** bbb, ccc, ... zzz. */
  public static final byte[][] KEYS_FOR_HBA_CREATE_TABLE =
      IntStream.range(1, 26).mapToObj(i -> letters(i, i, i)).toArray(byte[][]::new);

  public HBaseTestingUtility() {
    this(null);
  }

  public HBaseTestingUtility(Configuration given) {
    super(given == null ? HBaseConfiguration.create() : given);
    // As in the hbase-site.xml that comes with HBase's utility.
    conf.setIfUnset("hbase.table.sanity.checks", "false");
  }

  private static byte[] letters(int a, int b, int c) {
    return new byte[] {(byte) ('a' + a), (byte) ('a' + b), (byte) ('a' + c)};
  }

  public HRegionServer getRSForFirstRegionInTable(TableName name)
      throws IOException, InterruptedException {
    return getMiniHBaseCluster().getRegionServer(0);
  }

  /** The local file system. The store keeps no files in it. */
  public FileSystem getTestFileSystem() throws IOException {
    return FileSystem.getLocal(conf);
  }

  public Path getDataTestDirOnTestFS() throws IOException {
    return getDataTestDir();
  }

  public Path getDataTestDirOnTestFS(String name) throws IOException {
    return getDataTestDir(name);
  }

  // Tables. As in HBase, the overloads that name no number of versions switch bloom filters off.

  private static TableDescriptorBuilder describe(
      TableName name, byte[][] families, UnaryOperator<ColumnFamilyDescriptorBuilder> settings) {
    TableDescriptorBuilder table = TableDescriptorBuilder.newBuilder(name);
    for (byte[] family : families) {
      table.setColumnFamily(
          settings.apply(ColumnFamilyDescriptorBuilder.newBuilder(family)).build());
    }
    return table;
  }

  public Table createTable(TableDescriptor table, byte[][] splits) throws IOException {
    getAdmin().createTable(table, splits);
    return getConnection().getTable(table.getTableName());
  }

  public Table createTable(TableDescriptor table, byte[][] families, Configuration unused)
      throws IOException {
    return createTable(table, families, null, unused);
  }

  public Table createTable(
      TableDescriptor table, byte[][] families, byte[][] splits, Configuration unused)
      throws IOException {
    TableDescriptorBuilder whole = TableDescriptorBuilder.newBuilder(table);
    for (byte[] family : families) {
      whole.setColumnFamily(
          ColumnFamilyDescriptorBuilder.newBuilder(family)
              .setBloomFilterType(BloomType.NONE)
              .build());
    }
    return createTable(whole.build(), splits);
  }

  public Table createTable(TableName name, String family) throws IOException {
    return createTable(name, Bytes.toBytes(family));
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
    TableDescriptorBuilder table = TableDescriptorBuilder.newBuilder(name);
    return createTable(table.setRegionReplication(replicas).build(), families, splits, conf);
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
    PrimitiveIterator.OfInt next = Arrays.stream(versions).iterator();
    return createTable(
        describe(name, families, f -> f.setMaxVersions(next.nextInt())).build(), null);
  }

  public Table createTable(
      TableName name, byte[][] families, int versions, byte[] first, byte[] last, int regions)
      throws IOException {
    return createTable(name, families, versions, Bytes.split(first, last, regions - 3));
  }

  public Table createMultiRegionTable(TableName name, byte[] family) throws IOException {
    return createTable(name, family, KEYS_FOR_HBA_CREATE_TABLE);
  }

  public Table createMultiRegionTable(TableName name, byte[][] families) throws IOException {
    return createTable(name, families, KEYS_FOR_HBA_CREATE_TABLE);
  }

  public Table createMultiRegionTable(TableName name, byte[] family, int regions)
      throws IOException {
    return createTable(
        name,
        new byte[][] {family},
        Bytes.split(Bytes.toBytes("aaaaa"), Bytes.toBytes("zzzzz"), regions - 3));
  }

  public Table createMultiRegionTable(TableName name, byte[][] families, int versions)
      throws IOException {
    return createTable(name, families, versions, KEYS_FOR_HBA_CREATE_TABLE);
  }

  @SuppressWarnings("deprecation")
  public HTableDescriptor createTableDescriptor(TableName name) {
    return new HTableDescriptor(
        describe(
                name,
                new byte[][] {fam1, fam2, fam3},
                family -> family.setMaxVersions(3).setBlockCacheEnabled(false))
            .build());
  }

  @SuppressWarnings("deprecation")
  public HTableDescriptor createTableDescriptor(TableName name, byte[] family) {
    return createTableDescriptor(name, new byte[][] {family}, 1);
  }

  @SuppressWarnings("deprecation")
  public HTableDescriptor createTableDescriptor(TableName name, byte[][] families, int versions) {
    return new HTableDescriptor(describe(name, families, f -> f.setMaxVersions(versions)).build());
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
    return truncateTable(name, false);
  }

  public Table truncateTable(TableName name, boolean keepSplits) throws IOException {
    disable(name);
    getAdmin().truncateTable(name, keepSplits);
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
    for (TableName name : enabledTables()) {
      flush(name);
    }
  }

  private List<TableName> enabledTables() throws IOException {
    List<TableName> names = new ArrayList<>();
    for (TableName name : getAdmin().listTableNames()) {
      if (getAdmin().isTableEnabled(name)) {
        names.add(name);
      }
    }
    return names;
  }

  public void flush(TableName name) throws IOException {
    getAdmin().flush(name);
  }

  public void compact(boolean major) throws IOException {
    for (TableName name : enabledTables()) {
      compact(name, major);
    }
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
    return loadTable(table, new byte[][] {family}, null, logged);
  }

  public int loadTable(Table table, byte[][] families) throws IOException {
    return loadTable(table, families, null);
  }

  public int loadTable(Table table, byte[][] families, byte[] value) throws IOException {
    return loadTable(table, families, value, true);
  }

  /** With no value, each cell holds its row's key. */
  public int loadTable(Table table, byte[][] families, byte[] value, boolean logged)
      throws IOException {
    List<Put> puts = new ArrayList<>();
    for (byte[] row : ROWS) {
      Put put = new Put(row).setDurability(logged ? Durability.USE_DEFAULT : Durability.SKIP_WAL);
      for (byte[] family : families) {
        put.addColumn(family, family, value == null ? row : value);
      }
      puts.add(put);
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

  public void deleteNumericRows(Table table, byte[] family, int first, int end) throws IOException {
    for (int i = first; i < end; i++) {
      table.delete(new Delete(Bytes.toBytes(Integer.toString(i))).addFamily(family));
    }
  }

  public Table deleteTableData(TableName name) throws IOException {
    Table table = getConnection().getTable(name);
    try (ResultScanner scanner = table.getScanner(new Scan())) {
      for (Result row : scanner) {
        table.delete(new Delete(row.getRow()));
      }
    }
    return table;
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

  public Waiter.Predicate<IOException> predicateTableAvailable(TableName name) {
    return () -> getAdmin().isTableAvailable(name);
  }

  public Waiter.Predicate<IOException> predicateTableEnabled(TableName name) {
    return () -> getAdmin().tableExists(name) && getAdmin().isTableEnabled(name);
  }

  public Waiter.Predicate<IOException> predicateTableDisabled(TableName name) {
    return () -> getAdmin().isTableDisabled(name);
  }

  public void waitTableAvailable(TableName name) throws InterruptedException, IOException {
    waitTableAvailable(name, WAIT_MS);
  }

  public void waitTableAvailable(TableName name, long timeoutMs)
      throws InterruptedException, IOException {
    waitFor(timeoutMs, predicateTableAvailable(name));
  }

  public void waitTableAvailable(byte[] name, long timeoutMs)
      throws InterruptedException, IOException {
    waitTableAvailable(TableName.valueOf(name), timeoutMs);
  }

  public void waitTableEnabled(TableName name) throws InterruptedException, IOException {
    waitTableEnabled(name, WAIT_MS);
  }

  public void waitTableEnabled(TableName name, long timeoutMs) throws IOException {
    waitFor(timeoutMs, predicateTableEnabled(name));
  }

  public void waitTableDisabled(TableName name, long timeoutMs)
      throws InterruptedException, IOException {
    waitFor(timeoutMs, predicateTableDisabled(name));
  }

  public void waitUntilAllRegionsAssigned(TableName name) throws IOException {
    waitUntilAllRegionsAssigned(name, WAIT_MS);
  }

  public void waitUntilAllRegionsAssigned(TableName name, long timeoutMs) throws IOException {
    waitFor(timeoutMs, predicateTableAvailable(name));
  }

  public void waitUntilNoRegionsInTransition() throws IOException {
    waitUntilNoRegionsInTransition(WAIT_MS);
  }

  public void waitUntilNoRegionsInTransition(long timeoutMs) throws IOException {
    waitFor(
        timeoutMs, () -> getAdmin().getClusterMetrics().getRegionStatesInTransition().isEmpty());
  }

  public void assertRegionOnServer(RegionInfo region, ServerName name, long timeoutMs)
      throws IOException, InterruptedException {
    waitFor(timeoutMs, () -> getAdmin().getRegions(name).contains(region));
  }
}
