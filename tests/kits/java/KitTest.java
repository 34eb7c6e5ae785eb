package hblite.client;

import static org.junit.Assert.assertArrayEquals;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;

import hblite.junit.Controls;
import hblite.junit.Fault;
import hblite.junit.Hazard;
import hblite.junit.Hblite;
import hblite.junit.HbliteRule;
import hblite.junit.Method;
import hblite.junit.Request;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.junit.Before;
import org.junit.BeforeClass;
import org.junit.ClassRule;
import org.junit.Rule;
import org.junit.Test;
import org.junit.runner.Description;
import org.junit.runners.model.Statement;

/** The JUnit 4 rule and the controls, with whichever HBase client is on the classpath. */
public final class KitTest {
  @ClassRule @Rule public static final HbliteRule HBASE = new HbliteRule();

  private static final TableName NAME = TableName.valueOf("t");
  private static final byte[] F = {'f'};
  private static final byte[] ROW = {'\\', 'x', '4', '1', 0, -1};

  private Controls controls;
  private Table table;

  @BeforeClass
  public static void createTable() throws IOException {
    Release.createTable(HBASE.connection().getAdmin(), NAME, new byte[][] {{'m'}}, F);
  }

  /** Each test writes the row, and none may see another's. */
  @Before
  public void startsClean() throws IOException {
    controls = HBASE.controls();
    table = HBASE.connection().getTable(NAME);
    assertEquals(List.of(), controls.requests());
    assertFalse(table.exists(new Get(ROW)));
  }

  private static Put put(byte[] row) {
    return new Put(row).addColumn(F, F, F);
  }

  private long stamp() throws IOException {
    table.put(put(ROW));
    return table.get(new Get(ROW)).rawCells()[0].getTimestamp();
  }

  @Test
  public void clock() throws IOException {
    Instant then = Instant.parse("2040-01-01T00:00:00Z");
    controls.setClock(then);
    assertEquals(then.toEpochMilli(), stamp());
    controls.advanceClock(Duration.ofDays(1));
    assertEquals(then.plus(Duration.ofDays(1)), controls.now());
    controls.stepClock(Duration.ofMillis(7));
    assertEquals(-7, stamp() - stamp());
    controls.freezeClock();
    assertEquals(stamp(), stamp());
    controls.resumeClock();
    controls.useSystemClock();
    assertTrue(controls.now().isBefore(then));
  }

  @Test
  public void checkpointsAndReset() throws IOException {
    controls.save("empty");
    table.put(put(ROW));
    controls.restore("empty");
    assertFalse(table.exists(new Get(ROW)));
    assertTrue(controls.checkpoints().contains("empty"));
    controls.deleteCheckpoint("empty");
    Exception gone = assertThrows(IllegalArgumentException.class, () -> controls.restore("empty"));
    assertTrue(gone.getMessage(), gone.getMessage().contains("empty"));
    controls.reset();
    assertEquals(0, HBASE.connection().getAdmin().listTableNames().length);
  }

  @Test
  public void faultsAreRetried() throws IOException {
    for (Fault fault :
        List.of(
            Fault.regionMoved(),
            Fault.notServing(),
            Fault.tooBusy(),
            Fault.dropBefore(),
            Fault.dropAfter(),
            Fault.delay(Duration.ofMillis(1)))) {
      long id = controls.inject(fault.on(NAME).on(Method.DELETE));
      table.delete(new Delete(ROW));
      assertEquals(fault.toString(), 1, controls.fired(id));
    }
    controls.inject(Fault.tooBusy().always());
    controls.stopServer();
  }

  @Test
  public void requests() throws IOException {
    controls.inject(Fault.tooBusy().on(Method.DELETE).after(1).times(2));
    table.delete(new Delete(ROW));
    table.delete(new Delete(ROW));
    table.put(put(ROW));
    List<Request> deletes = controls.requests(NAME, Method.DELETE);
    assertEquals(4, deletes.size());
    assertArrayEquals(ROW, deletes.get(0).row());
    assertEquals(NAME, deletes.get(0).table());
    assertEquals(Optional.empty(), deletes.get(0).fault());
    assertEquals(Optional.of("too_busy"), deletes.get(1).fault());
    try (ResultScanner scanner = table.getScanner(new Scan())) {
      assertArrayEquals(ROW, scanner.next().getRow());
    }
    assertTrue(controls.requests(null, Method.SCAN).get(0).isFullScan());
  }

  @Test
  public void partOfABatchFails() throws IOException {
    controls.inject(Fault.partialBatch(F).notRetriable());
    assertThrows(IOException.class, () -> table.put(List.of(put(ROW), put(F))));
    assertTrue(table.exists(new Get(ROW)));
    assertFalse(table.exists(new Get(F)));
  }

  @Test
  public void hazards() throws IOException {
    table.delete(new Delete(ROW, 20));
    table.put(new Put(ROW).addColumn(F, ROW, 15, F));
    Hazard hazard = controls.hazards().get(0);
    assertEquals(Hazard.Kind.HIDDEN_PUT, hazard.kind());
    assertArrayEquals(ROW, hazard.qualifier());
    assertEquals(15, hazard.timestamp());
  }

  @Test
  public void aSecondTestAtOnceIsRefused() {
    Statement second = HBASE.apply(null, Description.createTestDescription("Other", "test"));
    Exception refused = assertThrows(IllegalStateException.class, second::evaluate);
    assertTrue(refused.getMessage().contains("parallel"));
  }

  @Test
  public void aFailedStartSaysWhy() throws IOException {
    Hblite hblite = new Hblite(Map.of("hbase.rpc.timeout", "soon"));
    Exception failure = assertThrows(IOException.class, hblite::start);
    assertTrue(failure.getMessage(), failure.getMessage().contains("hbase.rpc.timeout"));
    hblite.close();
    assertThrows(IllegalStateException.class, hblite::rpcPort);
  }
}
