package hblite.client;

import java.io.IOException;
import java.util.List;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptorBuilder;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.RowMutations;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.client.TableDescriptor;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;

/** The calls that HBase 2 and 3 spell in their own way. */
final class Release {
  private Release() {}

  static TableDescriptor descriptor(TableName name, byte[]... families) {
    TableDescriptorBuilder table = TableDescriptorBuilder.newBuilder(name);
    for (byte[] family : families) {
      table.setColumnFamily(
          ColumnFamilyDescriptorBuilder.newBuilder(family).setMaxVersions(3).build());
    }
    return table.build();
  }

  static void createTable(Admin admin, TableName name, byte[][] splits, byte[]... families)
      throws IOException {
    admin.createTable(descriptor(name, families), splits);
  }

  static Get allVersions(Get get) {
    return get.readAllVersions();
  }

  static RowMutations group(Put put, Delete delete) throws IOException {
    return RowMutations.of(List.of(put, delete));
  }

  @SuppressWarnings("deprecation") // 2.2 has no other form.
  static boolean mutateIfEquals(
      Table table, byte[] family, byte[] qualifier, byte[] value, RowMutations group)
      throws IOException {
    return table
        .checkAndMutate(group.getRow(), family)
        .qualifier(qualifier)
        .ifEquals(value)
        .thenMutate(group);
  }

  static void addFamily(Admin admin, TableName name, byte[] family) throws IOException {
    admin.addColumnFamily(name, ColumnFamilyDescriptorBuilder.of(family));
  }

  static void deleteFamily(Admin admin, TableName name, byte[] family) throws IOException {
    admin.deleteColumnFamily(name, family);
  }

  static boolean splitSwitch(Admin admin, boolean on) throws IOException {
    return admin.splitSwitch(on, true);
  }

  /** Merges the region of that index with the next. */
  static void mergeAt(Admin admin, TableName name, int index) throws Exception {
    var regions = admin.getRegions(name);
    byte[][] pair = {regions.get(index).getRegionName(), regions.get(index + 1).getRegionName()};
    admin.mergeRegionsAsync(pair, false).get();
  }

  static long regionsInMetrics(Admin admin, TableName name) throws IOException {
    return admin.getClusterMetrics().getLiveServerMetrics().values().stream()
        .flatMap(server -> server.getRegionMetrics().values().stream())
        .filter(region -> region.getNameAsString().startsWith(name + ","))
        .count();
  }
}
