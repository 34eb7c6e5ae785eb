package hblite.thrift;

import static hblite.thrift.Gateways.SCANNER;
import static hblite.thrift.Gateways.bytes;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.hbase.thrift.generated.BatchMutation;
import org.apache.hadoop.hbase.thrift.generated.ColumnDescriptor;
import org.apache.hadoop.hbase.thrift.generated.Mutation;
import org.apache.hadoop.hbase.thrift.generated.TAppend;
import org.apache.hadoop.hbase.thrift.generated.TIncrement;
import org.apache.hadoop.hbase.thrift.generated.TScan;

/** The calls that chance would not make: on tables, with bad names, and at limits. */
final class Corners {
  private static final String TABLE = "corners";

  private final Gateways gateways;

  Corners(Gateways gateways) {
    this.gateways = gateways;
  }

  static ColumnDescriptor family(String name) {
    return new ColumnDescriptor().setName(bytes(name));
  }

  static Mutation put(String column, String value) {
    return new Mutation(false, bytes(column), bytes(value), true);
  }

  void run() {
    gateways.call("getThriftServerType");
    gateways.call("getClusterId");
    descriptors();
    everyCall(TABLE, "r", "f:q");
    for (String column : List.of("f", "f:", "x:q", "x", ":q", "", "f:a:b")) {
      rowCalls(TABLE, "column " + column, column);
    }
    for (String row : List.of("", "k".repeat(32000), "k".repeat(32768))) {
      rowCalls(TABLE, row, "f:q");
    }
    for (String table : List.of("missing", "no:space", "bad name", "", "default:" + TABLE)) {
      everyCall(table, "r", "f:q");
    }
    limits();
    attributes();
    scanners();
    namespaceTable();
    lifeCycle();
  }

  private void descriptors() {
    for (ColumnDescriptor bad :
        List.of(
            family(""),
            family(":"),
            family(".f"),
            family("a/b"),
            family("f").setMaxVersions(0),
            family("f").setCompression("zip"),
            family("f").setBloomFilterType("row"),
            family("f").setBloomFilterType("ROWPREFIX_FIXED_LENGTH"),
            new ColumnDescriptor())) {
      gateways.call("createTable", "refused", List.of(bad));
    }
    gateways.call("createTable", "refused", List.of());
    gateways.call("createTable", "refused", List.of(family("f"), family("f:")));
    gateways.call("createTable", "bad name", List.of(family("f")));
    gateways.call("createTable", "no:space", List.of(family("f")));
    gateways.call("createTable", "hbase:meta", List.of(family("f")));
    List<ColumnDescriptor> families =
        List.of(
            family("f"),
            family("g:ignored").setCompression("gz").setInMemory(true).setTimeToLive(-1),
            family("h:").setBloomFilterType("ROWCOL").setBlockCacheEnabled(true).setTimeToLive(99));
    gateways.call("createTable", TABLE, families);
    gateways.call("createTable", TABLE, families);
    gateways.call("createTable", "default:Another", families);
  }

  private void everyCall(String table, String row, String column) {
    for (String method :
        List.of(
            "isTableEnabled",
            "getColumnDescriptors",
            "getTableRegions",
            "compact",
            "majorCompact")) {
      gateways.call(method, table);
    }
    rowCalls(table, row, column);
  }

  private void rowCalls(String table, String row, String column) {
    List<ByteBuffer> columns = bytes(List.of(column));
    List<Mutation> puts = List.of(put("g:q", "good"), put(column, null));
    BatchMutation good = new BatchMutation(bytes("good"), List.of(put("g:q", column)));
    gateways.call("mutateRowTs", table, row, puts, 2L, null);
    gateways.call(
        "mutateRowsTs", table, List.of(new BatchMutation(bytes(row), puts), good), 4L, null);
    gateways.call("mutateRows", table, List.of(), null);
    gateways.call("mutateRow", table, row, List.of(), null);
    gateways.call("getVer", table, row, column, 3, null);
    gateways.call("getRowWithColumns", table, row, columns, null);
    gateways.call("getRows", table, List.of(), null);
    gateways.call("getRows", table, bytes(List.of(row, "good")), null);
    gateways.call("getRowsWithColumns", table, bytes(List.of(row)), columns, null);
    gateways.call("getRowsWithColumns", table, bytes(List.of(row, row)), columns, null);
    if (gateways.call("scannerOpenWithStop", table, row, row, columns, null).equals("opened")) {
      gateways.call("scannerGetList", SCANNER, 0);
      gateways.call("scannerGet", SCANNER);
      gateways.call("scannerClose", SCANNER);
    }
    gateways.call("deleteAllTs", table, row, column, 5L, null);
    gateways.call("checkAndPut", table, row, column, null, put("g:c", "1"), null);
    gateways.call("checkAndPut", table, row, "g:c", "", put(column, "12345678"), null);
    gateways.call("atomicIncrement", table, row, column, 1L);
    gateways.call("increment", new TIncrement(bytes(table), bytes(row), bytes(column), 2));
    gateways.call("append", new TAppend(bytes(table), bytes(row), columns, bytes(List.of("x"))));
    gateways.call("atomicIncrement", table, row, column, 1L);
    gateways.call("getRow", table, row, null);
  }

  private void limits() {
    List<Mutation> small = List.of(put("f:q", "v"));
    List<BatchMutation> batch = List.of(new BatchMutation(bytes("r"), small));
    gateways.call("mutateRowTs", TABLE, "r", small, -1L, null);
    gateways.call("mutateRowsTs", TABLE, batch, -1L, null);
    gateways.call("deleteAllTs", TABLE, "r", "f:q", -1L, null);
    gateways.call("deleteAllRowTs", TABLE, "r", -1L, null);
    gateways.call("getRowTs", TABLE, "r", -1L, null);
    gateways.call("getRowTs", TABLE, "r", 0L, null);
    gateways.call("scannerOpenTs", TABLE, "r", null, -1L, null);
    gateways.call("getVer", TABLE, "r", "f:q", 0, null);
    gateways.call("append", new TAppend(bytes(TABLE), bytes("r"), List.of(), List.of()));
    gateways.call("append", new TAppend(bytes(TABLE), bytes("r"), List.of(bytes("f:")), List.of()));
    for (int spare = 0; spare >= -1; spare--) {
      Mutation large = put("f:q", "v".repeat(Differential.MAX_CELL_BYTES - 23 - spare));
      gateways.call("mutateRow", TABLE, "L", List.of(large), null);
      gateways.call(
          "mutateRows", TABLE, List.of(new BatchMutation(bytes("M"), List.of(large))), null);
      gateways.call("checkAndPut", TABLE, "N", "f:q", null, large, null);
    }
  }

  private void attributes() {
    Map<ByteBuffer, ByteBuffer> brief = Map.of(bytes("_ttl"), bytes("\0\0\0\0\0\0\0\1"));
    gateways.call("mutateRowTs", TABLE, "ttl", List.of(put("f:q", "v")), 1L, brief);
    gateways.call(
        "mutateRowTs", TABLE, "ttl", List.of(put("f:r", "v")), 1L, Map.of(bytes("a"), bytes("b")));
    gateways.call("getRow", TABLE, "ttl", null);
    gateways.call("deleteAllTs", TABLE, "ttl", "f:r", 1L, null);
    TScan scan = new TScan().setStartRow(bytes("ttl")).setSortColumns(true);
    gateways.call("scannerOpenWithScan", TABLE, scan, Map.of(bytes("_raw_"), bytes("\377")));
    gateways.call("scannerGet", SCANNER);
    gateways.differ(
        "!IOError org.apache.hadoop.hbase.DoNotRetryIOException",
        "getRow",
        TABLE,
        "ttl",
        Map.of(bytes("acl"), bytes("")));
  }

  private void scanners() {
    gateways.call("scannerGet", 1 << 30);
    gateways.call("scannerClose", -1);
    gateways.call("scannerOpen", TABLE, "zzz", null, null);
    gateways.call("scannerGetList", SCANNER, -1);
    gateways.call("scannerGetList", SCANNER, 5);
    gateways.call("scannerGetList", SCANNER, 5);
    gateways.call("scannerClose", SCANNER);
    gateways.call("scannerGet", SCANNER);
    gateways.call("scannerClose", SCANNER);
    for (String filter :
        List.of(
            "",
            " ",
            "Nonesuch()",
            "PrefixFilter(",
            "PrefixFilter()",
            "PageFilter('x')",
            "KeyOnlyFilter() AND",
            "ValueFilter(<, 'substring:a')",
            "ValueFilter(=, 'a')",
            "ValueFilter(=, 'regexstring:(')")) {
      gateways.call("scannerOpenWithScan", TABLE, new TScan().setFilterString(bytes(filter)), null);
    }
    TScan batched = new TScan().setBatchSize(1).setFilterString(bytes("PageFilter(1)"));
    gateways.call("scannerOpenWithScan", TABLE, batched, null);
    gateways.call("scannerGet", SCANNER);
  }

  private void namespaceTable() {
    String table = "hbase:namespace";
    for (String method : List.of("isTableEnabled", "getColumnDescriptors", "getTableRegions")) {
      gateways.call(method, table);
    }
    gateways.call("get", table, "default", "info:d", null);
    gateways.call("get", table, "default", "info:x", null);
    gateways.call("get", table, "default", "x", null);
    for (String bounds : List.of("-", "default-hbase", "e-", "hbase-default", "-e", "hbase-hbase")) {
      String[] rows = bounds.split("-", 2);
      for (boolean reversed : List.of(false, true)) {
        TScan scan = new TScan().setStartRow(bytes(rows[0])).setStopRow(bytes(rows[1]));
        gateways.call("scannerOpenWithScan", table, scan.setReversed(reversed), null);
        gateways.call("scannerGetList", SCANNER, 5);
      }
    }
  }

  private void lifeCycle() {
    for (String row : List.of(TABLE + ",r,99999999999999", TABLE + ",,", "A,,", "z,,")) {
      gateways.call("getRegionInfo", row);
    }
    gateways.call("getRowWithColumns", "hbase:meta", "missing", bytes(List.of("table")), null);
    gateways.call("isTableEnabled", "hbase:meta");
    for (String table : List.of("missing", "bad name", TABLE)) {
      for (String method : List.of("enableTable", "deleteTable", "disableTable", "disableTable")) {
        gateways.call(method, table);
      }
    }
    gateways.call("getTableNames");
    gateways.call("getTableNamesWithIsTableEnabled");
    everyCall(TABLE, "r", "f:q");
    gateways.call("enableTable", TABLE);
    gateways.call("getRow", TABLE, "r", null);
    gateways.call("disableTable", TABLE);
    gateways.call("deleteTable", TABLE);
    gateways.call("getRow", TABLE, "r", null);
  }
}
