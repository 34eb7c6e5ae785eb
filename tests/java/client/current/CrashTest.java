package hblite.client;

import static hblite.client.Served.bytes;
import static org.junit.Assert.assertArrayEquals;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertTrue;

import hblite.support.HbliteServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.util.Bytes;
import org.junit.After;
import org.junit.Rule;
import org.junit.Test;
import org.junit.rules.TemporaryFolder;

/** One connection loads and reads a table while its server is killed and restarted under it. */
public class CrashTest {
  private static final int ROWS = Integer.getInteger("hblite.rows");
  private static final int BATCH = 500;
  private static final int CELLS = 10;
  private static final TableName TABLE = TableName.valueOf("crash");
  private static final byte[] FAMILY = bytes("f");

  /** The default budget, with room for the program and the calls in flight. */
  private static final long MAX_RESIDENT_MIB = 256 + 64;

  @Rule public final TemporaryFolder folder = new TemporaryFolder();
  private HbliteServer server;
  private long peakResidentMib;

  @After
  public void stop() {
    server.close();
  }

  @Test
  public void everyAcknowledgedRowSurvives() throws Exception {
    server = HbliteServer.onFolder(folder.getRoot().toPath()).start();
    try (Connection connection =
            ConnectionFactory.createConnection(Served.configuration(server.clientKeys()));
        Admin admin = connection.getAdmin();
        Table table = connection.getTable(TABLE)) {
      Release.createTable(admin, TABLE, new byte[][] {Bytes.toBytes(ROWS / 3)}, FAMILY);

      Semaphore acknowledged = new Semaphore(0);
      FutureTask<Void> load = new FutureTask<>(() -> load(table, acknowledged), null);
      new Thread(load).start();
      assertTrue(acknowledged.tryAcquire(ROWS / 2, 10, TimeUnit.MINUTES));
      crash();
      assertFalse("The kill was meant to fall within the load", load.isDone());
      load.get();

      crash();
      readAll(table);
      assertTrue(admin.isTableAvailable(TABLE));
      crash();
      System.out.printf("%d rows, at most %d MiB resident%n", ROWS, peakResidentMib);
      assertTrue(peakResidentMib + " MiB resident", peakResidentMib <= MAX_RESIDENT_MIB);
      assertEquals(0, server.stop());
    }
  }

  private void crash() throws IOException {
    for (String line : Files.readAllLines(Path.of("/proc/" + server.pid() + "/status"))) {
      if (line.startsWith("VmHWM:")) {
        peakResidentMib = Math.max(peakResidentMib, Long.parseLong(line.split("\\s+")[1]) >> 10);
      }
    }
    server.kill();
    server =
        HbliteServer.onFolder(folder.getRoot().toPath())
            .ports(server.zooKeeperPort(), server.rpcPort())
            .start();
  }

  private static byte[] value(int row, int cell) {
    byte[] value = new byte[100];
    new SplittableRandom((long) row * CELLS + cell).nextBytes(value);
    return value;
  }

  /** In an order that scatters each batch over the table. */
  private static void load(Table table, Semaphore acknowledged) {
    List<Put> batch = new ArrayList<>();
    for (long written = 1; written <= ROWS; written++) {
      int row = (int) (written * 15_485_863 % ROWS);
      Put put = new Put(Bytes.toBytes(row));
      for (int cell = 0; cell < CELLS; cell++) {
        put.addColumn(FAMILY, bytes("c" + cell), value(row, cell));
      }
      batch.add(put);
      if (batch.size() == BATCH || written == ROWS) {
        try {
          table.put(batch);
        } catch (IOException e) {
          acknowledged.release(ROWS);
          throw new AssertionError(e);
        }
        acknowledged.release(batch.size());
        batch.clear();
      }
    }
  }

  /** The scan too must carry on, from where it was. */
  private void readAll(Table table) throws IOException {
    int row = 0;
    try (ResultScanner scanner = table.getScanner(new Scan())) {
      for (Result result : scanner) {
        assertEquals(row, Bytes.toInt(result.getRow()));
        assertEquals(CELLS, result.size());
        for (int cell = 0; cell < CELLS; cell++) {
          assertArrayEquals(value(row, cell), result.getValue(FAMILY, bytes("c" + cell)));
        }
        if (++row == ROWS / 2) {
          crash();
        }
      }
    }
    assertEquals(ROWS, row);
  }
}
