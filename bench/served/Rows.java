package hblite.bench;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.util.Bytes;
import site.ycsb.Utils;

/** A table of YCSB's records: scattered keys, and 10 fields of 100 random bytes. */
record Rows(TableName table, int count) {
  static final byte[] FAMILY = Bytes.toBytes("f");
  static final int FIELDS = 10;
  private static final int BATCH = 500;

  static byte[] key(int row) {
    return Bytes.toBytes("user" + Utils.hash(row));
  }

  static byte[] field(int number) {
    return new byte[] {'f', 'i', 'e', 'l', 'd', (byte) ('0' + number)};
  }

  static byte[] value(int length) {
    byte[] bytes = new byte[length];
    ThreadLocalRandom.current().nextBytes(bytes);
    return bytes;
  }

  static long countCells(Table table, Scan scan) throws IOException {
    long cells = 0;
    try (ResultScanner results = table.getScanner(scan)) {
      for (Result result : results) {
        cells += result.size();
      }
    }
    return cells;
  }

  byte[] anyKey() {
    return key(ThreadLocalRandom.current().nextInt(count));
  }

  /** Creates the table, and fills it in batches from one thread. */
  Line.Tally load(Target target) throws Exception {
    target.admin.createTable(Target.describe(table).build());
    AtomicInteger next = new AtomicInteger();
    Line.Call putBatch =
        (unused, into) -> {
          List<Put> batch = new ArrayList<>();
          while (batch.size() < BATCH && next.get() < count) {
            Put put = new Put(key(next.getAndIncrement()));
            for (int number = 0; number < FIELDS; number++) {
              put.addColumn(FAMILY, field(number), value(100));
            }
            batch.add(put);
          }
          into.put(batch);
          return batch.size();
        };
    return Line.repeat(target, table, 1, putBatch, () -> next.get() < count);
  }

  /** Scans the whole table over and over, expecting so many cells each time. */
  Line scans(Scan scan, long cells) {
    return Line.timed(
        table, 1, (target, from) -> count * Line.check(countCells(from, new Scan(scan)) == cells));
  }
}
