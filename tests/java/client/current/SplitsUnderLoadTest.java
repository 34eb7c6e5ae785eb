package hblite.client;

import static hblite.client.Served.bytes;
import static org.junit.Assert.assertArrayEquals;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertTrue;

import hblite.support.HbliteServer;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.NavigableSet;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.function.BooleanSupplier;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.UnknownRegionException;
import org.apache.hadoop.hbase.client.*;
import org.apache.hadoop.hbase.util.Bytes;
import org.junit.Test;

/**
 * Four threads write, count and scan while regions split and merge, on request and by themselves.
 * Two use the blocking client and two the asynchronous one.
 */
public class SplitsUnderLoadTest {
  private static final int SPLITS = Integer.getInteger("hblite.splits", 200);
  private static final int MERGES = SPLITS / 4;
  private static final int THREADS = 4;
  private static final int ROUNDS_PER_CHANGE = 8;
  private static final int KEYS = 0x10000;
  private static final int SPAN = KEYS / 24;
  private static final int COUNTERS = 64;

  private static final TableName NAME = TableName.valueOf("load");
  private static final byte[] DATA = bytes("d");
  private static final byte[] COUNTS = bytes("c");
  private static final byte[] A = bytes("a");
  private static final byte[] B = bytes("b");

  /** After all the spread rows. Nobody asks for a split there, so its regions split by size. */
  private static final String TAIL = "t";

  private final NavigableSet<String> written = new ConcurrentSkipListSet<>();
  private final AtomicLongArray counted = new AtomicLongArray(COUNTERS);
  private final AtomicInteger serial = new AtomicInteger();
  private final AtomicInteger changes = new AtomicInteger();
  private final AtomicLong rowsScanned = new AtomicLong();
  private final SynchronousQueue<String> rowOfHeldScan = new SynchronousQueue<>();
  private final Semaphore changeMade = new Semaphore(0);
  private final Semaphore roundsAllowed = new Semaphore(0);
  private final Semaphore roundsDone = new Semaphore(0);
  private volatile boolean done;

  private interface Client {
    void batch(List<Row> actions) throws Exception;

    ResultScanner scan(Scan scan) throws IOException;
  }

  private static Client blocking(Table table) {
    return new Client() {
      @Override
      public void batch(List<Row> actions) throws Exception {
        if (actions.size() == 1 && actions.get(0) instanceof Increment alone) {
          table.increment(alone);
        } else {
          table.batch(actions, new Object[actions.size()]);
        }
      }

      @Override
      public ResultScanner scan(Scan scan) throws IOException {
        return table.getScanner(scan);
      }
    };
  }

  private static Client asynchronous(AsyncTable<?> table) {
    return new Client() {
      @Override
      public void batch(List<Row> actions) {
        table.batchAll(actions).join();
      }

      @Override
      public ResultScanner scan(Scan scan) {
        return table.getScanner(scan);
      }
    };
  }

  private static String key(int number) {
    return "%04x".formatted(number);
  }

  private static byte[] counter(int index) {
    return bytes(key(index * (KEYS / COUNTERS)));
  }

  private static byte[] valueOf(String row) {
    return bytes(row.repeat(row.startsWith(TAIL) ? 50 : 1));
  }

  @Test(timeout = 600_000)
  public void nothingIsLostRepeatedOrOutOfOrder() throws Exception {
    ExecutorService pool = Executors.newFixedThreadPool(THREADS);
    try (HbliteServer server = HbliteServer.inMemory().start()) {
      Configuration keys = Served.configuration(server.clientKeys());
      keys.setInt("hbase.client.pause", 5);
      try (Connection connection = ConnectionFactory.createConnection(keys);
          AsyncConnection async = ConnectionFactory.createAsyncConnection(keys).join()) {
        Admin admin = connection.getAdmin();
        admin.createTable(descriptor(), new byte[][] {bytes(TAIL)});
        List<Future<?>> threads = new ArrayList<>();
        for (int i = 0; i < THREADS; i++) {
          Client client =
              i % 2 == 0 ? blocking(connection.getTable(NAME)) : asynchronous(async.getTable(NAME));
          Random random = new Random(i);
          threads.add(pool.submit(() -> work(client, random)));
        }
        reshape(admin, threads);
        done = true;
        roundsAllowed.release(THREADS);
        for (Future<?> thread : threads) {
          thread.get();
        }
        checkTheEnd(admin, connection.getTable(NAME));
      }
    } finally {
      done = true;
      pool.shutdownNow();
    }
  }

  private static TableDescriptor descriptor() {
    return TableDescriptorBuilder.newBuilder(Release.descriptor(NAME, DATA, COUNTS))
        .setValue("hbase.table.sanity.checks", "false")
        .setRegionSplitPolicyClassName(
            "org.apache.hadoop.hbase.regionserver.ConstantSizeRegionSplitPolicy")
        .setMaxFileSize(256 << 10)
        .setMemStoreFlushSize(64 << 10)
        .build();
  }

  private Void work(Client client, Random random) throws Exception {
    for (roundsAllowed.acquire(); !done; roundsAllowed.acquire()) {
      write(client, random);
      int first = random.nextInt(KEYS);
      String stop = first + SPAN < KEYS ? key(first + SPAN) : TAIL;
      if (random.nextInt(4) == 0) {
        check(client, random, TAIL + "%07d".formatted(Math.max(0, serial.get() - 400)), "u");
      } else {
        check(client, random, key(first), stop);
      }
      roundsDone.release();
    }
    return null;
  }

  private void write(Client client, Random random) throws Exception {
    List<Row> actions = new ArrayList<>();
    List<String> rows = new ArrayList<>();
    for (int i = 0; i < 16; i++) {
      String place = i % 2 == 0 ? key(random.nextInt(KEYS)) : TAIL;
      String row = place + "%07d".formatted(serial.incrementAndGet());
      rows.add(row);
      actions.add(
          new Put(bytes(row)).addColumn(DATA, A, valueOf(row)).addColumn(DATA, B, valueOf(row)));
    }
    int batched = random.nextInt(COUNTERS);
    int alone = random.nextInt(COUNTERS);
    actions.add(random.nextInt(16), new Increment(counter(batched)).addColumn(COUNTS, A, 1));
    client.batch(actions);
    written.addAll(rows);
    client.batch(List.of(new Increment(counter(alone)).addColumn(COUNTS, A, 1)));
    counted.incrementAndGet(batched);
    counted.incrementAndGet(alone);
  }

  /** Scans [low, high), which must show each row written before it began, whole and in order. */
  private int check(Client client, Random random, String low, String high) throws Exception {
    Set<String> missing = new HashSet<>(written.subSet(low, high));
    boolean reversed = random.nextInt(3) == 0;
    Scan scan = new Scan().addFamily(DATA).setCaching(5 + random.nextInt(60)).setReversed(reversed);
    scan.withStartRow(bytes(reversed ? high : low), !reversed);
    scan.withStopRow(bytes(reversed ? low : high), reversed);
    if (random.nextInt(4) == 0) {
      scan.setMaxResultSize(3000); // Cuts rows, so a region may go between a row's halves.
    }
    int rows = 0;
    String last = null;
    try (ResultScanner scanner = client.scan(scan)) {
      for (Result result = scanner.next(); result != null; result = scanner.next(), rows++) {
        String row = Bytes.toString(result.getRow());
        assertTrue(row + " is outside " + scan, row.compareTo(low) >= 0 && row.compareTo(high) < 0);
        assertTrue(
            row + " follows " + last + " in " + scan,
            last == null || (reversed ? last.compareTo(row) : row.compareTo(last)) > 0);
        assertEquals(row, 2, result.size());
        assertArrayEquals(valueOf(row), result.getValue(DATA, A));
        assertArrayEquals(valueOf(row), result.getValue(DATA, B));
        missing.remove(row);
        last = row;
        if (rows == 0 && !row.startsWith(TAIL) && rowOfHeldScan.offer(row)) {
          changeMade.acquire();
        }
      }
    }
    assertEquals("Lost by " + scan, Set.of(), missing);
    rowsScanned.addAndGet(rows);
    return rows;
  }

  /** Each change hits the region of a scan that has just begun, while the other threads work on. */
  private void reshape(Admin admin, List<Future<?>> threads) throws Exception {
    BooleanSupplier failed = () -> threads.stream().anyMatch(Future::isDone);
    while (changes.get() < SPLITS + MERGES && !failed.getAsBoolean()) {
      roundsAllowed.release(ROUNDS_PER_CHANGE);
      String row = rowOfHeldScan.poll(1, TimeUnit.SECONDS);
      if (row != null) {
        change(admin, row);
        changeMade.release();
      }
      while (!roundsDone.tryAcquire(ROUNDS_PER_CHANGE, 1, TimeUnit.SECONDS)) {
        if (failed.getAsBoolean()) {
          return;
        }
      }
    }
  }

  /** Every fifth is a merge. */
  private void change(Admin admin, String row) throws Exception {
    List<RegionInfo> regions = regionsWithoutGaps(admin);
    byte[] key = bytes(row + "-" + changes); // An earlier split may lie between it and the row.
    int index = 0;
    while (!regions.get(index).containsRow(key)) {
      index++;
    }
    try {
      if (changes.get() % 5 == 4) {
        RegionInfo neighbour = regions.get(index == 0 ? 1 : index - 1);
        byte[][] pair = {regions.get(index).getRegionName(), neighbour.getRegionName()};
        admin.mergeRegionsAsync(pair, false).get();
      } else {
        admin.splitRegionAsync(regions.get(index).getRegionName(), key).get();
      }
      changes.incrementAndGet();
    } catch (UnknownRegionException e) {
      // It has just split by itself.
    }
  }

  private static List<RegionInfo> regionsWithoutGaps(Admin admin) throws IOException {
    List<RegionInfo> regions = admin.getRegions(NAME);
    byte[] end = {};
    for (RegionInfo region : regions) {
      assertArrayEquals(regions.toString(), end, region.getStartKey());
      end = region.getEndKey();
    }
    assertEquals(0, end.length);
    return regions;
  }

  private void checkTheEnd(Admin admin, Table table) throws Exception {
    assertEquals(written.size(), check(blocking(table), new Random(0), "0", "u"));
    long increments = 0;
    for (int i = 0; i < COUNTERS; i++) {
      assertEquals(counted.get(i), table.incrementColumnValue(counter(i), COUNTS, A, 0));
      increments += counted.get(i);
    }
    int automatic = regionsWithoutGaps(admin).size() - 2 - SPLITS + MERGES;
    System.out.printf(
        "%d splits on request, %d by size, %d merges; %,d rows written, %,d scanned; %,d counted%n",
        SPLITS, automatic, MERGES, written.size(), rowsScanned.get(), increments);
    assertTrue(automatic >= SPLITS / 10);
  }
}
