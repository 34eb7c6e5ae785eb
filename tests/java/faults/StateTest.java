package hblite.faults;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertTrue;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.hadoop.hbase.TableNotFoundException;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.util.Bytes;
import org.apache.hbase.thirdparty.com.google.gson.JsonArray;
import org.apache.hbase.thirdparty.com.google.gson.JsonObject;
import org.junit.Test;

/** The clock, reset, checkpoints, the log and hazards, under connections that stay open. */
public class StateTest extends Controlled {
  private static final byte[] A = Bytes.toBytes("a");

  @Test
  public void cellsAndTheirTtlsFollowTheClock() throws Exception {
    post("clock/set", "{'now_ms': 5000}");
    table.put(put("a").setTTL(1000));
    assertEquals(5000, table.get(new Get(A)).rawCells()[0].getTimestamp());
    post("clock/advance", "{'ms': 1001}");
    assertFalse(table.exists(new Get(A)));
  }

  @Test
  public void tablesCanBeMadeAtEitherEndOfTime() throws Exception {
    for (long time : new long[] {90_000_000_000_000L, 0}) {
      post("reset", "");
      post("clock/set", "{'now_ms': " + time + "}");
      createTable("m");
      connection.clearRegionLocationCache();
      table.put(put("a"));
      assertEquals(time, table.get(new Get(A)).rawCells()[0].getTimestamp());
    }
  }

  @Test
  public void scannerLeasesFollowTheClock() throws Exception {
    table.put(puts("abc"));
    post("clock/freeze", "");
    try (ResultScanner scanner = table.getScanner(new Scan().setCaching(1))) {
      scanner.next();
      post("clock/advance", "{'ms': 60000}");
      scanner.next();
      post("clock/advance", "{'ms': 60001}");
      assertEquals("c", rows(scanner));
    }
    JsonArray nexts = call("GET", "requests?method=next", "").getAsJsonArray("requests");
    assertFalse(nexts.get(0).getAsJsonObject().has("error"));
    assertTrue(
        nexts.get(1).toString(), nexts.get(1).toString().contains("UnknownScannerException"));
  }

  @Test
  public void cachedRegionsOutliveAResetWithNoRetry() throws Exception {
    table.put(puts("az"));
    async.getTable(T).putAll(puts("az")).get();
    post("reset", "");
    createTable("m");
    table.put(put("b"));
    async.getTable(T).put(put("y")).get();
    assertRequests("put", "put");
    assertEquals("by", rows(table.getScanner(new Scan())));
  }

  @Test
  public void regionsWithOtherBoundsAreLookedUp() throws Exception {
    try (Connection own = ConnectionFactory.createConnection(configuration())) {
      own.getTable(T).put(puts("az"));
      post("reset", "");
      assertFails(TableNotFoundException.class, () -> own.getTable(T).get(new Get(A)));
      createTable("c");
      own.getTable(T).put(puts("adz"));
      assertEquals("adz", rows(own.getTable(T).getScanner(new Scan())));
    }
  }

  @Test
  public void scansGoOnAcrossARestore() throws Exception {
    table.put(puts("abcx"));
    post("checkpoints/save", "{'name': 'seeded'}");
    for (boolean split : List.of(false, true)) {
      table.put(put("y"));
      if (split) {
        connection.getAdmin().split(T, Bytes.toBytes("d"));
      }
      try (ResultScanner scanner = table.getScanner(new Scan().setCaching(1))) {
        scanner.next();
        post("checkpoints/restore", "{'name': 'seeded'}");
        assertEquals("bcx", rows(scanner));
      }
    }
  }

  @Test
  public void noncesOutliveARestore() throws Exception {
    post("checkpoints/save", "{'name': 'empty'}");
    post("faults", "{'kind': 'drop_after', 'table': 't'}");
    post("faults", "{'kind': 'delay', 'table': 't', 'ms': 600000}");
    CompletableFuture<Result> answer = async.getTable(T).increment(increment("a"));
    while (!requests("table=t").contains("increment!delay")) {
      Thread.sleep(5);
    }
    post("checkpoints/restore", "{'name': 'empty'}");
    call("DELETE", "faults", "");
    assertEquals(1, count(answer.get()));
    assertFalse(table.exists(new Get(A)));
  }

  @Test
  public void theLogTellsABatchFromALoopAndAFullScanFromARange() throws Exception {
    table.put(puts("abc"));
    table.delete(new Delete(A));
    assertRequests("multi*3", "delete");
    rows(table.getScanner(new Scan().setStartStopRowForPrefixScan(A)));
    rows(table.getScanner(new Scan().setLimit(1)));
    assertFalse(call("GET", "requests", "").toString().contains("\"full_scan\":true"));
    rows(table.getScanner(new Scan()));
    assertTrue(call("GET", "requests", "").toString().contains("\"full_scan\":true"));
  }

  @Test
  public void theLogIsBoundedAndSaysSo() throws Exception {
    for (int i = 0; i < 101; i++) {
      CompletableFuture<?>[] calls = new CompletableFuture<?>[100];
      for (int j = 0; j < calls.length; j++) {
        calls[j] = async.getTable(T).get(new Get(Bytes.toBytes("r" + (i * 100 + j))));
      }
      CompletableFuture.allOf(calls).get();
    }
    JsonObject log = call("GET", "requests", "");
    assertEquals(10_000, log.getAsJsonArray("requests").size());
    assertTrue(log.get("dropped").getAsInt() >= 100);
  }

  @Test
  public void hazardsAreReported() throws Exception {
    post("clock/freeze", "");
    table.delete(new Delete(A));
    table.put(put("a"));
    JsonArray hazards = call("GET", "hazards", "").getAsJsonArray("hazards");
    assertEquals(1, hazards.size());
    assertEquals("hidden_put", hazards.get(0).getAsJsonObject().get("kind").getAsString());
    assertEquals("a", hazards.get(0).getAsJsonObject().get("row").getAsString());
  }

  @Test
  public void clientsDialWhatIsAdvertised() throws Exception {
    post("server/advertise", "{'address': 'localhost:" + server.rpcPort() + "'}");
    try (Connection own = ConnectionFactory.createConnection(configuration())) {
      assertEquals("localhost", own.getRegionLocator(T).getRegionLocation(A).getHostname());
      own.getTable(T).put(put("a"));
    }
    assertTrue(table.exists(new Get(A)));
  }
}
