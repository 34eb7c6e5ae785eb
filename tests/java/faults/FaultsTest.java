package hblite.faults;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;

import java.io.IOException;
import java.net.ConnectException;
import java.net.Socket;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.apache.hadoop.hbase.NotServingRegionException;
import org.apache.hadoop.hbase.RegionTooBusyException;
import org.apache.hadoop.hbase.client.Append;
import org.apache.hadoop.hbase.client.CheckAndMutate;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.RetriesExhaustedException;
import org.apache.hadoop.hbase.client.RetriesExhaustedWithDetailsException;
import org.apache.hadoop.hbase.client.RowMutations;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.exceptions.ConnectionClosedException;
import org.apache.hadoop.hbase.exceptions.RegionMovedException;
import org.apache.hadoop.hbase.ipc.CallTimeoutException;
import org.apache.hadoop.hbase.util.Bytes;
import org.junit.Test;

/** Each fault, and what HBase's own client does about it. */
public class FaultsTest extends Controlled {
  private static final byte[] A = Bytes.toBytes("a");

  private static final Map<String, Class<? extends Throwable>> EXCEPTIONS =
      Map.of(
          "region_moved", RegionMovedException.class,
          "not_serving", NotServingRegionException.class,
          "too_busy", RegionTooBusyException.class,
          "drop_before", ConnectionClosedException.class);

  /** Empties the log too. */
  private static void fault(String kind, String more) throws Exception {
    call("DELETE", "requests", "");
    post(
        "faults",
        "{'kind': '" + kind + "', 'table': 't'" + (more.isEmpty() ? "" : ", ") + more + "}");
  }

  @Test
  public void passingFaultsAreRetried() throws Exception {
    for (String kind : EXCEPTIONS.keySet()) {
      fault(kind, "'count': 2");
      table.put(put(kind));
      assertRequests("put!" + kind, "put!" + kind, "put");
      fault(kind, "'count': 2");
      assertTrue(async.getTable(T).exists(new Get(Bytes.toBytes(kind))).get());
      assertRequests("get!" + kind, "get!" + kind, "get");
    }
  }

  @Test
  public void lastingFaultsExhaustTheRetriesAndWriteNothing() throws Exception {
    for (String kind : EXCEPTIONS.keySet()) {
      fault(kind, "'method': 'put', 'count': -1");
      assertFails(
          EXCEPTIONS.get(kind),
          () -> {
            throw assertThrows(RetriesExhaustedException.class, () -> table.put(put("a")));
          });
      assertEquals(Collections.nCopies(RETRIES + 1, "put!" + kind), requests("table=t"));
      assertFails(EXCEPTIONS.get(kind), () -> async.getTable(T).put(put("a")).get());
      assertFalse(table.exists(new Get(A)));
      call("DELETE", "faults", "");
    }
  }

  @Test
  public void onlyARegionThatIsNotServingIsLookedUpAgain() throws Exception {
    for (String kind : List.of("region_moved", "too_busy", "not_serving")) {
      async.getTable(T).put(put("a")).get();
      fault(kind, "");
      async.getTable(T).put(put("a")).get();
      assertEquals(kind, kind.equals("not_serving"), requests("table=hbase:meta").contains("scan"));
    }
  }

  @Test
  public void batchesAreRetriedWhole() throws Exception {
    for (String kind : EXCEPTIONS.keySet()) {
      fault(kind, "'method': 'multi'");
      table.put(puts("abxy"));
      assertRequests("multi*4!" + kind, "multi*4");
    }
  }

  @Test
  public void faultsKeepToTheirTableMethodAndTurn() throws Exception {
    post("faults", "{'kind': 'too_busy', 'table': 'other', 'count': -1}");
    fault("too_busy", "'method': 'get', 'skip': 1");
    table.put(put("a"));
    for (int i = 0; i < 3; i++) {
      table.get(new Get(A));
    }
    assertRequests("put", "get", "get!too_busy", "get", "get");
  }

  @Test
  public void aDeltaWhoseReplyIsLostAppliesOnce() throws Exception {
    fault("drop_after", "'count': 2");
    assertEquals(1, count(table.increment(increment("a"))));
    assertRequests("increment!drop_after", "increment!drop_after", "increment");
    fault("drop_after", "");
    assertEquals(2, count(async.getTable(T).increment(increment("a")).get()));
    fault("drop_after", "");
    table.batch(List.of(increment("a"), increment("z")), new Object[2]);
    assertRequests("multi*2!drop_after", "multi*2");
    fault("drop_before", "");
    assertEquals(4, count(table.increment(increment("a"))));
    assertEquals(4, count(table.get(new Get(A))));

    byte[] row = Bytes.toBytes("text");
    fault("drop_after", "");
    table.append(new Append(row).addColumn(F, Q, Bytes.toBytes("x")));
    assertEquals("x", Bytes.toString(table.get(new Get(row)).getValue(F, Q)));
  }

  /** This goes wrong on a cluster too: the retry finds the first attempt's cell. */
  @Test
  public void withoutANonceARetryIsASecondCall() throws Exception {
    fault("drop_after", "");
    assertFalse(
        table
            .checkAndMutate(CheckAndMutate.newBuilder(A).ifNotExists(F, Q).build(put("a")))
            .isSuccess());
    assertTrue(table.exists(new Get(A)));
  }

  @Test
  public void adminCallsAndMetaAreStruckOnlyByName() throws Exception {
    post("faults", "{'kind': 'drop_before', 'count': -1}");
    assertEquals(List.of(T), async.getAdmin().listTableNames().get());
    assertTrue(async.getAdmin().tableExists(T).get());
    call("DELETE", "faults", "");
    call("DELETE", "requests", "");

    post("faults", "{'kind': 'drop_after', 'method': 'admin'}");
    async.getAdmin().disableTable(T).get(); // A second would fail, but for the nonce.
    assertEquals("admin!drop_after", requests("method=admin").get(0));
    post("faults", "{'kind': 'too_busy', 'table': 'hbase:meta'}");
    assertTrue(async.getAdmin().isTableDisabled(T).get());
    assertTrue(requests("table=hbase:meta").contains("get!too_busy"));
  }

  @Test
  public void aScanGoesOnAfterItsLastRow() throws Exception {
    table.put(puts("abcdexyz"));
    for (String kind :
        List.of(
            "scanner_expired",
            "not_serving",
            "region_moved",
            "too_busy",
            "drop_before",
            "drop_after")) {
      fault(kind, "'method': 'next', 'skip': 1");
      try (ResultScanner scanner = table.getScanner(new Scan().setCaching(1))) {
        assertEquals(kind, "abcdexyz", rows(scanner));
      }
      assertEquals(List.of("scan", "next", "next!" + kind), requests("table=t").subList(0, 3));
      if (kind.equals("scanner_expired")) {
        assertEquals("scan", requests("table=t").get(3));
      }
      fault(kind, "'method': 'next', 'skip': 1");
      assertEquals(
          kind, "abcdexyz", rows(async.getTable(T).scanAll(new Scan().setCaching(1)).get()));
      assertTrue(requests("table=t").contains("next!" + kind));
    }
  }

  @Test
  public void aDelayPastTheTimeoutIsRetriedAndAppliesOnce() throws Exception {
    Table hasty = connection.getTableBuilder(T, null).setWriteRpcTimeout(300).build();
    fault("delay", "'ms': 600000");
    assertEquals(1, count(hasty.increment(increment("a"))));
    assertEquals(List.of("increment!delay", "increment"), requests("table=t").subList(0, 2));
    call("DELETE", "faults", ""); // Lets the first attempt run.
    post("server/stop", ""); // Waits for it.
    post("server/start", "");
    assertEquals(1, count(table.get(new Get(A))));
  }

  @Test
  public void aDelayHoldsUpOnlyItsOwnCall() throws Exception {
    fault("delay", "'method': 'get', 'ms': 600000");
    CompletableFuture<Result> slow = async.getTable(T).get(new Get(A));
    while (requests("table=t").isEmpty()) {
      Thread.sleep(5);
    }
    async.getTable(T).put(put("a")).get();
    assertFalse(slow.isDone());
    call("DELETE", "faults", "");
    assertFalse(slow.get().isEmpty());

    fault("delay", "'ms': 600000, 'count': -1");
    Table hasty = connection.getTableBuilder(T, null).setReadRpcTimeout(30).build();
    assertFails(CallTimeoutException.class, () -> hasty.get(new Get(A)));
  }

  @Test
  public void onlyTheFailedPartOfABatchIsRetried() throws Exception {
    fault("partial_batch", "");
    table.batch(
        "abcxy".chars().mapToObj(row -> increment(Character.toString(row))).toList(),
        new Object[5]);
    assertRequests("multi*5!partial_batch", "multi*2");
    for (Result result : table.getScanner(new Scan())) {
      assertEquals(1, count(result));
    }
    assertEquals("abcxy", rows(table.getScanner(new Scan())));
  }

  @Test
  public void aPartThatFailsForGoodIsNamed() throws Exception {
    fault("partial_batch", "'rows': ['b'], 'retriable': false, 'count': 2");
    table.put(puts("pq"));
    RetriesExhaustedWithDetailsException failure =
        assertThrows(RetriesExhaustedWithDetailsException.class, () -> table.put(puts("abc")));
    assertEquals(1, failure.getNumExceptions());
    assertEquals("b", Bytes.toString(failure.getRow(0).getRow()));
    assertEquals(DoNotRetryIOException.class, failure.getCause(0).getClass());
    assertThrows(IOException.class, () -> table.mutateRow(RowMutations.of(puts("bb"))));
    assertEquals("acpq", rows(table.getScanner(new Scan())));
  }

  @Test
  public void aStoppedServerRefusesAndAStartedOneCarriesOn() throws Exception {
    table.put(puts("abc"));
    try (ResultScanner scanner = table.getScanner(new Scan().setCaching(1))) {
      assertEquals("a", Bytes.toString(scanner.next().getRow()));
      post("server/stop", "");
      Table once = connection.getTableBuilder(T, null).setOperationTimeout(2000).build();
      assertFails(IOException.class, () -> once.get(new Get(A)));
      assertThrows(ConnectException.class, () -> new Socket("127.0.0.1", server.rpcPort()).close());

      CompletableFuture<Void> waiting =
          async.getTableBuilder(T).setMaxRetries(100).build().put(put("x"));
      Thread.sleep(50);
      assertFalse(waiting.isDone());
      post("server/start", "");
      waiting.get();
      assertEquals("bcx", rows(scanner));
    }
  }
}
