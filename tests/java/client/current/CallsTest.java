package hblite.client;

import static hblite.client.Served.assertFails;
import static hblite.client.Served.bytes;
import static hblite.client.Served.rows;
import static org.junit.Assert.assertArrayEquals;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertNull;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;
import static org.junit.Assume.assumeFalse;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.hadoop.hbase.CompareOperator;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.apache.hadoop.hbase.TableNotEnabledException;
import org.apache.hadoop.hbase.client.Append;
import org.apache.hadoop.hbase.client.CheckAndMutate;
import org.apache.hadoop.hbase.client.CheckAndMutateResult;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Increment;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.RetriesExhaustedWithDetailsException;
import org.apache.hadoop.hbase.client.Row;
import org.apache.hadoop.hbase.client.RowMutations;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.exceptions.RequestTooBigException;
import org.apache.hadoop.hbase.exceptions.UnknownProtocolException;
import org.apache.hadoop.hbase.filter.BinaryComparator;
import org.apache.hadoop.hbase.filter.FilterBase;
import org.apache.hadoop.hbase.filter.ValueFilter;
import org.apache.hadoop.hbase.io.TimeRange;
import org.apache.hadoop.hbase.protobuf.ProtobufUtil;
import org.apache.hadoop.hbase.protobuf.generated.AuthenticationProtos.AuthenticationService;
import org.apache.hadoop.hbase.protobuf.generated.AuthenticationProtos.WhoAmIRequest;
import org.apache.hadoop.hbase.protobuf.generated.ClientProtos.MutationProto.MutationType;
import org.apache.hadoop.hbase.protobuf.generated.MultiRowMutationProtos.MultiRowMutationService;
import org.apache.hadoop.hbase.protobuf.generated.MultiRowMutationProtos.MutateRowsRequest;
import org.apache.hadoop.hbase.regionserver.NoSuchColumnFamilyException;
import org.apache.hadoop.hbase.security.visibility.CellVisibility;
import org.apache.hadoop.hbase.util.Bytes;
import org.junit.Test;

/** Each shape that a read or a write can take on the wire. */
public class CallsTest extends Fixture {
  private static final byte[] A = bytes("a");
  private static final byte[] COUNT = bytes("count");

  private String value(String row) throws IOException {
    return Bytes.toString(table.get(new Get(bytes(row))).getValue(F, Q));
  }

  private static CheckAndMutate.Builder ifEquals(String row, String value) {
    return CheckAndMutate.newBuilder(bytes(row)).ifEquals(F, Q, bytes(value));
  }

  private static Increment add(long amount) {
    return new Increment(A).addColumn(F, COUNT, amount);
  }

  private static long countIn(Object result) {
    return Bytes.toLong(((Result) result).getValue(F, COUNT));
  }

  private static ValueFilter valueIs(String value) {
    return new ValueFilter(CompareOperator.EQUAL, new BinaryComparator(bytes(value)));
  }

  private boolean applies(CheckAndMutate request) throws IOException {
    return table.checkAndMutate(request).isSuccess();
  }

  @Test
  public void checkAndMutateTakesEachAction() throws IOException {
    assertTrue(applies(CheckAndMutate.newBuilder(A).ifNotExists(F, Q).build(put("a", "1"))));
    assertFalse(applies(ifEquals("a", "2").build(put("a", "3"))));
    assertEquals(5, countIn(table.checkAndMutate(ifEquals("a", "1").build(add(5))).getResult()));
    assertNull(table.checkAndMutate(ifEquals("a", "2").build(add(5))).getResult());
    assertTrue(applies(ifEquals("a", "1").build(new Append(A).addColumn(F, Q, bytes("0")))));

    RowMutations group = RowMutations.of(List.of(put("a", "11"), add(1)));
    assertFalse(applies(ifEquals("a", "10").timeRange(TimeRange.until(5)).build(group)));
    assertEquals(6, countIn(table.checkAndMutate(ifEquals("a", "10").build(group)).getResult()));
    assertFalse(applies(CheckAndMutate.newBuilder(A).ifMatches(valueIs("9")).build(new Delete(A))));
    assertTrue(
        applies(
            CheckAndMutate.newBuilder(A)
                .ifMatches(F, Q, CompareOperator.LESS, bytes("0"))
                .build(new Delete(A).addColumns(F, Q))));
    assertNull(value("a"));
  }

  @Test
  public void aBatchTakesEachAction() throws Exception {
    table.put(List.of(put("b", "old"), put("x", "old")));
    List<Row> actions =
        List.of(
            put("b", "new"),
            new Get(bytes("b")),
            add(2),
            new Get(bytes("b")),
            new Get(bytes("x")).setCheckExistenceOnly(true),
            ifEquals("x", "old").build(put("x", "new")),
            ifEquals("y", "old").build(put("y", "new")),
            RowMutations.of(List.of(put("a", "1"), add(3))),
            add(10).setReturnResults(false));
    Object[] results = new Object[actions.size()];
    table.batch(actions, results);

    assertTrue(((Result) results[0]).isEmpty());
    assertEquals("old", Bytes.toString(((Result) results[1]).value()));
    assertEquals(2, countIn(results[2]));
    assertEquals("new", Bytes.toString(((Result) results[3]).value()));
    assertTrue(((Result) results[4]).getExists());
    assertTrue(((CheckAndMutateResult) results[5]).isSuccess());
    assertFalse(((CheckAndMutateResult) results[6]).isSuccess());
    assertEquals(15, countIn(results[7]));
    assertTrue(((Result) results[8]).isEmpty());
    assertEquals("new", value("x"));
  }

  @Test
  public void aFailedActionLeavesTheOthersTheirCells() throws IOException {
    byte[] missing = bytes("missing");
    List<Row> actions =
        List.of(
            put("a", "1").addColumn(missing, Q, Q),
            put("b", "2"),
            new Get(A).addFamily(missing),
            new Get(bytes("c")),
            RowMutations.of(List.of(put("d", "3"), new Put(bytes("d")).addColumn(missing, Q, Q))),
            put("x", "4"));
    Object[] results = new Object[actions.size()];
    var failure =
        assertThrows(
            RetriesExhaustedWithDetailsException.class, () -> table.batch(actions, results));
    assertEquals(3, failure.getNumExceptions());
    for (int i = 0; i < results.length; i++) {
      assertEquals(
          i % 2 == 0 ? NoSuchColumnFamilyException.class : Result.class, results[i].getClass());
    }
    assertEquals(List.of("b", "x"), rows(table.getScanner(new Scan())));
    assertEquals("2", value("b"));
    assertEquals("4", value("x"));
  }

  @Test
  public void aBatchOfGetsPastTheReplyLimitComesInRounds() throws IOException {
    List<Get> gets = new ArrayList<>();
    for (int i = 0; i < 12; i++) {
      table.put(new Put(bytes("row" + i)).addColumn(F, Q, new byte[600_000 + i]));
      gets.add(new Get(bytes("row" + i)));
    }
    Result[] results = table.get(gets);
    for (int i = 0; i < results.length; i++) {
      assertEquals(600_000 + i, results[i].value().length);
    }
    assertFails(
        RequestTooBigException.class,
        "hbase.ipc.max.request.size",
        () -> table.put(new Put(A).addColumn(F, Q, new byte[4_000_000])));
  }

  @Test
  public void multiRowMutationIsAtomicWithinARegion() throws Exception {
    var endpoint = MultiRowMutationService.newBlockingStub(table.coprocessorService(A));
    MutateRowsRequest.Builder request = MutateRowsRequest.newBuilder();
    request.addMutationRequest(ProtobufUtil.toMutation(MutationType.PUT, put("b", "1")));
    request.addMutationRequest(ProtobufUtil.toMutation(MutationType.INCREMENT, add(4)));
    request.addCondition(
        ProtobufUtil.toCondition(bytes("b"), F, Q, CompareOperator.EQUAL, null, null));
    assertTrue(endpoint.mutateRows(null, request.build()).getProcessed());
    assertFalse(endpoint.mutateRows(null, request.build()).getProcessed());

    request.clearCondition();
    request.addMutationRequest(ProtobufUtil.toMutation(MutationType.PUT, put("x", "1")));
    assertFails(
        DoNotRetryIOException.class,
        "out of range",
        () -> endpoint.mutateRows(null, request.build()));
    assertEquals(4, countIn(table.get(new Get(A))));
    assertEquals(List.of("a", "b"), rows(table.getScanner(new Scan())));
  }

  @Test
  public void aWideRowIsCutOrRejoinedAsTheScanAsks() throws IOException {
    Put wide = new Put(A);
    IntStream.range(0, 10).forEach(i -> wide.addColumn(F, bytes("q" + i), new byte[1000]));
    table.put(List.of(wide, put("x", "1")));
    for (String codec :
        List.of(
            "org.apache.hadoop.hbase.codec.KeyValueCodec",
            "",
            "org.apache.hadoop.hbase.codec.KeyValueCodecWithTags")) {
      try (Connection other =
              connect(
                  Map.of("hbase.client.default.rpc.codec", "", "hbase.client.rpc.codec", codec));
          Table same = other.getTable(name)) {
        assertEquals("10 1 ", sizes(same, new Scan().setMaxResultSize(1)));
        assertEquals("4+ 4+ 2 1 ", sizes(same, new Scan().setBatch(4)));
        assertEquals("10 ", sizes(same, new Scan().setMaxResultSize(1).setLimit(1)));
        assertTrue(
            sizes(same, new Scan().setMaxResultSize(1).setAllowPartialResults(true))
                .startsWith("1+ ".repeat(9)));
        same.put(List.of(put("x", codec)));
        assertEquals(codec, Bytes.toString(same.get(new Get(bytes("x"))).getValue(F, Q)));
      }
    }
  }

  private static String sizes(Table from, Scan scan) throws IOException {
    StringBuilder sizes = new StringBuilder();
    try (ResultScanner scanner = from.getScanner(scan)) {
      scanner.forEach(r -> sizes.append(r.size()).append(r.mayHaveMoreCellsInRow() ? "+ " : " "));
    }
    return sizes.toString();
  }

  @Test
  public void aScanReportsWhatItDid() throws IOException {
    table.put(List.of(put("a", "no"), put("b", "yes"), put("c", "no"), put("x", "yes")));
    Scan scan = new Scan().setFilter(valueIs("yes")).setScanMetricsEnabled(true);
    try (ResultScanner scanner = table.getScanner(scan)) {
      assertEquals(List.of("b", "x"), rows(scanner));
      Map<String, Long> metrics = scanner.getScanMetrics().getMetricsMap();
      assertEquals(4, (long) metrics.get("ROWS_SCANNED"));
      assertEquals(2, (long) metrics.get("ROWS_FILTERED"));
      assertEquals(2, (long) metrics.get("REGIONS_SCANNED"));
    }
    assertArrayEquals(
        new boolean[] {true, false}, table.exists(List.of(new Get(A), new Get(bytes("y")))));
  }

  @Test
  public void aDisabledTableSaysSo() throws IOException {
    table.put(put("a", "1"));
    admin.disableTable(name);
    assertFails(TableNotEnabledException.class, name.toString(), () -> value("a"));
    admin.enableTable(name);
    assertEquals("1", value("a"));
  }

  /** A class that no server has. */
  private static final class HomeMadeFilter extends FilterBase {}

  @Test
  public void whatWeLackIsRefusedByName() {
    assumeFalse(Served.JUDGING);
    assertFails(
        DoNotRetryIOException.class,
        "HomeMadeFilter",
        () -> table.get(new Get(A).setFilter(new HomeMadeFilter())));
    assertFails(
        UnknownProtocolException.class,
        "AuthenticationService",
        () -> {
          AuthenticationService.newBlockingStub(table.coprocessorService(A))
              .whoAmI(null, WhoAmIRequest.getDefaultInstance());
        });
    assertFails(
        DoNotRetryIOException.class,
        "Visibility labels",
        () -> table.put(put("a", "1").setCellVisibility(new CellVisibility("secret"))));
    assertFails(
        DoNotRetryIOException.class,
        "MasterService.ListReplicationPeers",
        () -> admin.listReplicationPeers());
    assertFails(
        DoNotRetryIOException.class,
        "CellCodec",
        () -> {
          try (Connection other =
              connect(
                  Map.of("hbase.client.rpc.codec", "org.apache.hadoop.hbase.codec.CellCodec"))) {
            other.getTable(name).get(new Get(A));
          }
        });
  }
}
