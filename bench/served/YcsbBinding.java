package hblite.bench;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.Vector;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.util.Bytes;
import site.ycsb.ByteArrayByteIterator;
import site.ycsb.ByteIterator;
import site.ycsb.DB;
import site.ycsb.Status;

/** YCSB's calls on one table. It throws, since the core workload ignores a failed status. */
final class YcsbBinding extends DB {
  private interface Action {
    void run() throws IOException;
  }

  private final Table table;

  YcsbBinding(Table table) {
    this.table = table;
  }

  @Override
  public Status read(String name, String key, Set<String> all, Map<String, ByteIterator> record) {
    return run(() -> decode(table.get(new Get(Bytes.toBytes(key))), record));
  }

  @Override
  public Status scan(
      String name,
      String start,
      int count,
      Set<String> all,
      Vector<HashMap<String, ByteIterator>> records) {
    Scan scan = new Scan().withStartRow(Bytes.toBytes(start)).setLimit(count).setCaching(count);
    return run(
        () -> {
          try (ResultScanner results = table.getScanner(scan)) {
            for (Result result : results) {
              records.add(new HashMap<>());
              decode(result, records.lastElement());
            }
          }
          Line.check(!records.isEmpty() && records.size() <= count);
        });
  }

  @Override
  public Status update(String name, String key, Map<String, ByteIterator> record) {
    Put put = new Put(Bytes.toBytes(key));
    record.forEach(
        (field, value) -> put.addColumn(Rows.FAMILY, Bytes.toBytes(field), value.toArray()));
    return run(() -> table.put(put));
  }

  @Override
  public Status insert(String name, String key, Map<String, ByteIterator> record) {
    return update(name, key, record);
  }

  /** Workloads A to F delete nothing. */
  @Override
  public Status delete(String name, String key) {
    throw new UnsupportedOperationException("delete");
  }

  private static void decode(Result result, Map<String, ByteIterator> record) {
    Line.check(result.size() == Rows.FIELDS);
    for (Cell cell : result.rawCells()) {
      Line.check(cell.getValueLength() == 100);
      record.put(
          Bytes.toString(
              cell.getQualifierArray(), cell.getQualifierOffset(), cell.getQualifierLength()),
          new ByteArrayByteIterator(
              cell.getValueArray(), cell.getValueOffset(), cell.getValueLength()));
    }
  }

  private static Status run(Action action) {
    try {
      action.run();
      return Status.OK;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
