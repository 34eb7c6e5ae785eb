package hblite.bench;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.util.Bytes;

/** One thread's calls with the Java client. main.cc makes the same ones with the C++ client. */
final class Work {
  static final TableName READS = TableName.valueOf("reads");
  static final TableName WRITES = TableName.valueOf("writes");
  static final byte[] FAMILY = {'f'};
  static final int ROWS = 100_000;

  private static final int COLUMNS = 10;
  private static final byte[] VALUE = Bytes.toBytes("v".repeat(100));
  private static final int BATCH_ROWS = 100;
  private static final int SCAN_ROWS = 10_000;

  private final Table reads;
  private final Table writes;

  Work(Connection connection) throws IOException {
    reads = connection.getTable(READS);
    writes = connection.getTable(WRITES);
  }

  static byte[] key(int number) {
    return Bytes.toBytes("r" + (1_000_000 + number));
  }

  static Put put(byte[] key) {
    Put put = new Put(key);
    for (int column = 0; column < COLUMNS; column++) {
      put.addColumn(FAMILY, new byte[] {(byte) ('0' + column)}, VALUE);
    }
    return put;
  }

  /** Returns the rows done. */
  int step(String name) throws IOException {
    return switch (name) {
      case "get" -> check(reads.get(new Get(anyKey())));
      case "put" -> putOne();
      case "batch-get" -> getBatch();
      case "batch-put" -> putBatch();
      case "scan" -> scanRange();
      default -> throw new IllegalArgumentException("There is no work " + name);
    };
  }

  private int putOne() throws IOException {
    writes.put(put(anyKey()));
    return 1;
  }

  private int getBatch() throws IOException {
    List<Get> gets = new ArrayList<>(BATCH_ROWS);
    for (int i = 0; i < BATCH_ROWS; i++) {
      gets.add(new Get(anyKey()));
    }
    int rows = 0;
    for (Result row : reads.get(gets)) {
      rows += check(row);
    }
    return rows;
  }

  private int putBatch() throws IOException {
    List<Put> puts = new ArrayList<>(BATCH_ROWS);
    for (int i = 0; i < BATCH_ROWS; i++) {
      puts.add(put(anyKey()));
    }
    writes.put(puts);
    return BATCH_ROWS;
  }

  private int scanRange() throws IOException {
    int start = ThreadLocalRandom.current().nextInt(ROWS - SCAN_ROWS);
    int rows = 0;
    try (ResultScanner scanner =
        reads.getScanner(new Scan().withStartRow(key(start)).withStopRow(key(start + SCAN_ROWS)))) {
      for (Result row : scanner) {
        rows += check(row);
      }
    }
    if (rows != SCAN_ROWS) {
      throw new IOException("A scan missed rows");
    }
    return rows;
  }

  private static byte[] anyKey() {
    return key(ThreadLocalRandom.current().nextInt(ROWS));
  }

  private static int check(Result row) throws IOException {
    int bytes = 0;
    for (Cell cell : row.rawCells()) {
      bytes += cell.getValueArray()[cell.getValueOffset()] == 'v' ? cell.getValueLength() : 0;
    }
    if (bytes != COLUMNS * VALUE.length) {
      throw new IOException("A row was read wrongly");
    }
    return 1;
  }
}
