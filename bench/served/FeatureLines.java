package hblite.bench;

import static hblite.bench.Line.check;
import static hblite.bench.Rows.FAMILY;
import static hblite.bench.Rows.countCells;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.hadoop.hbase.CompareOperator;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Append;
import org.apache.hadoop.hbase.client.CheckAndMutate;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptorBuilder;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Increment;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.RegionInfo;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.Row;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.filter.ColumnPaginationFilter;
import org.apache.hadoop.hbase.filter.Filter;
import org.apache.hadoop.hbase.filter.FilterList;
import org.apache.hadoop.hbase.filter.FirstKeyOnlyFilter;
import org.apache.hadoop.hbase.filter.KeyOnlyFilter;
import org.apache.hadoop.hbase.filter.RegexStringComparator;
import org.apache.hadoop.hbase.filter.RowFilter;
import org.apache.hadoop.hbase.filter.SubstringComparator;
import org.apache.hadoop.hbase.filter.ValueFilter;
import org.apache.hadoop.hbase.util.Bytes;

/** The Java client's other features, each from one thread. No target applies to them. */
final class FeatureLines {
  private static final Rows ROWS = new Rows(TableName.valueOf("features"), 50_000);
  private static final TableName FAMILIES = TableName.valueOf("families");
  private static final TableName SCRATCH = TableName.valueOf("scratch");
  private static final byte[] COLUMN = Rows.field(0);
  private static final byte[] COUNTER = Bytes.toBytes("n");

  private interface Step {
    void run(Target target) throws Exception;
  }

  private final Map<String, Line> lines = new LinkedHashMap<>();

  private FeatureLines() {}

  static Map<String, Line> all() {
    FeatureLines features = new FeatureLines();
    features.lines.put("load", ROWS::load);
    features.addReads();
    features.addShapes();
    features.addWrites();
    features.addAdministration();
    features.addMaintenance();
    return features.lines;
  }

  private void add(String name, Line.Call call) {
    lines.put(name, Line.timed(ROWS.table(), 1, call));
  }

  private void addStep(String name, Step step) {
    add(
        name,
        (target, table) -> {
          step.run(target);
          return 1;
        });
  }

  private void addScan(String name, Filter filter, int cellsInEachRow) {
    lines.put(name, ROWS.scans(new Scan().setFilter(filter), (long) ROWS.count() * cellsInEachRow));
  }

  private void addBatch(String name, Supplier<Row> action) {
    add(
        name,
        (target, table) -> {
          Object[] results = new Object[100];
          table.batch(Stream.generate(action).limit(results.length).toList(), results);
          return results.length * check(Stream.of(results).allMatch(Result.class::isInstance));
        });
  }

  private void addReads() {
    add("exists", (target, table) -> check(table.exists(new Get(ROWS.anyKey()))));
    addBatch("batch-get", () -> new Get(ROWS.anyKey()));
    add(
        "prefix-scan",
        (target, table) ->
            check(countCells(table, new Scan().setStartStopRowForPrefixScan(ROWS.anyKey())) > 0));
    long cells = (long) ROWS.count() * Rows.FIELDS;
    lines.put("reversed-scan", ROWS.scans(new Scan().setReversed(true), cells));
    lines.put("column-scan", ROWS.scans(new Scan().addColumn(FAMILY, COLUMN), ROWS.count()));
    addScan("count-rows", new FilterList(new FirstKeyOnlyFilter(), new KeyOnlyFilter()), 1);
    addScan("pagination-scan", new ColumnPaginationFilter(1, 5), 1);
    CompareOperator equal = CompareOperator.EQUAL;
    addScan("regex-scan", new RowFilter(equal, new RegexStringComparator("[0-9]+x$")), 0);
    addScan("substring-scan", new ValueFilter(equal, new SubstringComparator("no such text")), 0);
  }

  private void addShapes() {
    Put big = new Put(Bytes.toBytes("big")).addColumn(FAMILY, COLUMN, Rows.value(1_000_000));
    add("put-and-get-1mb", putAndGet(big));
    Put wide = new Put(Bytes.toBytes("wide"));
    IntStream.range(0, 10_000).forEach(i -> wide.addColumn(FAMILY, Bytes.toBytes(i), COUNTER));
    add("put-and-get-10000-columns", putAndGet(wide));

    TableDescriptorBuilder families = Target.describe(FAMILIES);
    Put spread = new Put(Bytes.toBytes("spread"));
    for (int i = 0; i < 30; i++) {
      families.setColumnFamily(ColumnFamilyDescriptorBuilder.of("f" + i));
      spread.addColumn(Bytes.toBytes("f" + i), COLUMN, Rows.value(100));
    }
    lines.put(
        "put-and-get-30-families",
        target -> {
          target.admin.createTable(families.build());
          return Line.timed(FAMILIES, 1, putAndGet(spread)).run(target);
        });
  }

  private static Line.Call putAndGet(Put put) {
    return (target, table) -> {
      table.put(put);
      return check(table.get(new Get(put.getRow())).size() == put.size());
    };
  }

  private void addWrites() {
    Supplier<Increment> increment =
        () -> new Increment(ROWS.anyKey()).addColumn(FAMILY, COUNTER, 1);
    add("increment", (target, table) -> check(table.increment(increment.get()).size() == 1));
    addBatch("batch-increment", increment::get);
    add(
        "append",
        (target, table) ->
            check(
                table.append(new Append(ROWS.anyKey()).addColumn(FAMILY, COLUMN, COUNTER)).size()
                    == 1));
    add(
        "check-and-mutate",
        (target, table) -> {
          Put put = new Put(ROWS.anyKey()).addColumn(FAMILY, COLUMN, COUNTER);
          CheckAndMutate ifAbsent =
              CheckAndMutate.newBuilder(put.getRow()).ifNotExists(FAMILY, FAMILY).build(put);
          return check(table.checkAndMutate(ifAbsent).isSuccess());
        });
    addBatch("batch-delete", () -> new Delete(ROWS.anyKey()).addColumns(FAMILY, Rows.field(9)));
  }

  private void addAdministration() {
    TableName name = ROWS.table();
    add("describe", (target, table) -> check(table.getDescriptor().hasColumnFamily(FAMILY)));
    addStep("list-tables", target -> check(!target.admin.listTableDescriptors().isEmpty()));
    addStep("cluster-metrics", target -> check(target.admin.getClusterMetrics() != null));
    addStep("alter", target -> target.admin.modifyTable(Target.describe(name).build()));
    for (int regions : new int[] {1, 50}) {
      byte[][] splits = IntStream.range(1, regions).mapToObj(Bytes::toBytes).toArray(byte[][]::new);
      addStep(
          "create-and-drop-" + regions + "-regions",
          target -> {
            target.admin.createTable(Target.describe(SCRATCH).build(), splits);
            check(target.admin.getRegions(SCRATCH).size() == regions);
            target.drop(SCRATCH);
          });
    }
  }

  private void addMaintenance() {
    TableName name = ROWS.table();
    add(
        "put-and-flush",
        (target, table) -> {
          table.put(new Put(ROWS.anyKey()).addColumn(FAMILY, COLUMN, COUNTER));
          target.admin.flush(name);
          return 1;
        });
    addStep(
        "snapshot-clone-and-drop",
        target -> {
          target.admin.snapshot("saved", name);
          target.admin.cloneSnapshot("saved", SCRATCH);
          target.drop(SCRATCH);
          target.admin.deleteSnapshot("saved");
        });
    addStep(
        "create-merge-and-drop",
        target -> {
          target.admin.createTable(Target.describe(SCRATCH).build(), new byte[][] {COLUMN});
          List<byte[]> halves = new ArrayList<>();
          for (RegionInfo region : target.admin.getRegions(SCRATCH)) {
            halves.add(region.getRegionName());
          }
          target.admin.mergeRegionsAsync(halves.toArray(byte[][]::new), false).get();
          check(target.admin.getRegions(SCRATCH).size() == 1);
          target.drop(SCRATCH);
        });
  }
}
