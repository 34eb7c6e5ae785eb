package hblite.bench;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Properties;
import org.apache.hadoop.hbase.CompareOperator;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Durability;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.filter.SingleColumnValueFilter;
import site.ycsb.measurements.Measurements;
import site.ycsb.workloads.CoreWorkload;

/** The lines that the targets apply to: a load, scans, and YCSB's six workloads. */
final class JavaLines {
  static final Rows ROWS =
      new Rows(TableName.valueOf("usertable"), Integer.getInteger("bench.rows", 200_000));
  private static final int THREADS = Integer.getInteger("bench.threads", 16);

  private JavaLines() {}

  /** In an order that leaves the inserts until the scans have counted the rows. */
  static Map<String, Line> all() {
    Map<String, Line> lines = new LinkedHashMap<>();
    lines.put("load", ROWS::load);
    lines.put("scan", ROWS.scans(new Scan(), (long) ROWS.count() * Rows.FIELDS));
    SingleColumnValueFilter none =
        new SingleColumnValueFilter(Rows.FAMILY, Rows.field(5), CompareOperator.EQUAL, Rows.FAMILY);
    lines.put("filtered-scan", ROWS.scans(new Scan().setFilter(none), 0));
    Line.Call get =
        (target, table) -> Line.check(table.get(new Get(ROWS.anyKey())).size() == Rows.FIELDS);
    lines.put("get-1-thread", Line.timed(ROWS.table(), 1, get));
    lines.put("put-1-thread", puts(1, Durability.USE_DEFAULT));
    lines.put("ycsb-a", ycsb("zipfian", Map.of("read", 0.5, "update", 0.5)));
    lines.put("ycsb-b", ycsb("zipfian", Map.of("read", 0.95, "update", 0.05)));
    lines.put("ycsb-c", ycsb("zipfian", Map.of("read", 1.0)));
    lines.put("ycsb-d", ycsb("latest", Map.of("read", 0.95, "insert", 0.05)));
    lines.put("ycsb-e", ycsb("zipfian", Map.of("scan", 0.95, "insert", 0.05)));
    lines.put("ycsb-f", ycsb("zipfian", Map.of("read", 0.5, "readmodifywrite", 0.5)));
    return lines;
  }

  /** Of one cell each. */
  static Line puts(int threads, Durability durability) {
    return Line.timed(
        ROWS.table(),
        threads,
        (target, table) -> {
          Put put = new Put(ROWS.anyKey()).addColumn(Rows.FAMILY, Rows.field(0), Rows.value(100));
          table.put(put.setDurability(durability));
          return 1;
        });
  }

  private static Line ycsb(String distribution, Map<String, Double> shares) {
    Properties properties = new Properties();
    properties.putAll(
        Map.of(
            "recordcount", Integer.toString(ROWS.count()),
            "operationcount", Integer.toString(ROWS.count()),
            "requestdistribution", distribution,
            "maxscanlength", "100",
            "readproportion", "0",
            "updateproportion", "0"));
    shares.forEach((kind, share) -> properties.put(kind + "proportion", share.toString()));
    Measurements.setProperties(properties);
    return server -> {
      CoreWorkload workload = new CoreWorkload();
      workload.init(properties);
      Line.Call call =
          (target, table) -> Line.check(workload.doTransaction(new YcsbBinding(table), null));
      return Line.timed(ROWS.table(), THREADS, call).run(server);
    };
  }
}
