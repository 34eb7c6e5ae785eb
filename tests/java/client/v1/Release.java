package hblite.client;

import java.io.IOException;
import org.apache.hadoop.hbase.HColumnDescriptor;
import org.apache.hadoop.hbase.HTableDescriptor;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.RowMutations;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.filter.CompareFilter.CompareOp;

/** The calls that HBase 1 spells in its own way. */
final class Release {
  private Release() {}

  static void createTable(Admin admin, TableName name, byte[][] splits, byte[]... families)
      throws IOException {
    HTableDescriptor table = new HTableDescriptor(name);
    for (byte[] family : families) {
      table.addFamily(new HColumnDescriptor(family).setMaxVersions(3));
    }
    admin.createTable(table, splits);
  }

  static Get allVersions(Get get) {
    return get.setMaxVersions();
  }

  static RowMutations group(Put put, Delete delete) throws IOException {
    RowMutations group = new RowMutations(put.getRow());
    group.add(put);
    group.add(delete);
    return group;
  }

  static boolean mutateIfEquals(
      Table table, byte[] family, byte[] qualifier, byte[] value, RowMutations group)
      throws IOException {
    return table.checkAndMutate(group.getRow(), family, qualifier, CompareOp.EQUAL, value, group);
  }

  static void addFamily(Admin admin, TableName name, byte[] family) throws IOException {
    admin.addColumn(name, new HColumnDescriptor(family));
  }

  static void deleteFamily(Admin admin, TableName name, byte[] family) throws IOException {
    admin.deleteColumn(name, family);
  }

  @SuppressWarnings("deprecation") // There is no other form.
  static boolean splitSwitch(Admin admin, boolean on) throws IOException {
    return admin.setSplitOrMergeEnabled(on, true, Admin.MasterSwitchType.SPLIT)[0];
  }

  /** Merges the region of that index with the next. */
  static void mergeAt(Admin admin, TableName name, int index) throws IOException {
    var regions = admin.getTableRegions(name);
    admin.mergeRegions(
        regions.get(index).getEncodedNameAsBytes(),
        regions.get(index + 1).getEncodedNameAsBytes(),
        false);
  }

  static long regionsInMetrics(Admin admin, TableName name) throws IOException {
    var status = admin.getClusterStatus();
    return status.getLoad(status.getMaster()).getRegionsLoad().values().stream()
        .filter(region -> region.getNameAsString().startsWith(name + ","))
        .count();
  }
}
