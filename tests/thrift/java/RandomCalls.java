package hblite.thrift;

import static hblite.thrift.Gateways.SCANNER;
import static hblite.thrift.Gateways.bytes;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.hadoop.hbase.thrift.generated.BatchMutation;
import org.apache.hadoop.hbase.thrift.generated.Mutation;
import org.apache.hadoop.hbase.thrift.generated.TAppend;
import org.apache.hadoop.hbase.thrift.generated.TIncrement;
import org.apache.hadoop.hbase.thrift.generated.TScan;

/** One seed's calls, on a few rows of its own, with so few columns and times that they collide. */
final class RandomCalls {
  static final String TABLE = "random";

  // As bytes "f" precedes "f1", but "f1:" precedes "f:".
  static final List<String> FAMILIES = List.of("f", "f1");

  private static final int STEPS = 60;

  private final Gateways gateways;
  private final SplittableRandom random;
  private final String prefix;

  RandomCalls(Gateways gateways, int seed) {
    this.gateways = gateways;
    random = new SplittableRandom(seed);
    prefix = "%06d".formatted(seed);
  }

  void run() throws InterruptedException {
    for (int step = 0; step < STEPS; step++) {
      int kind = step < 6 ? 0 : random.nextInt(10);
      if (kind < 3) {
        writeAtGivenTime();
      } else if (kind < 4) {
        writeNow();
        Thread.sleep(2); // In HBase, two writes in one millisecond would tie.
      } else if (kind < 8) {
        read();
      } else {
        scan();
      }
    }
  }

  private void writeAtGivenTime() {
    switch (random.nextInt(12)) {
      case 0 -> gateways.call("deleteAllTs", TABLE, row(), selection(), time(), null);
      case 1 -> gateways.call("deleteAllRowTs", TABLE, row(), time(), null);
      case 2, 3, 4, 5, 6 -> gateways.call("mutateRowsTs", TABLE, batches(), time(), null);
      default -> gateways.call("mutateRowTs", TABLE, row(), mutations(10), time(), null);
    }
  }

  private void writeNow() {
    switch (random.nextInt(9)) {
      case 0 -> gateways.call("deleteAll", TABLE, row(), selection(), null);
      case 1 -> gateways.call("deleteAllRow", TABLE, row(), null);
      // Whether HBase's put follows its delete by a millisecond is chance, so they are not mixed.
      case 2 -> gateways.call("mutateRow", TABLE, row(), mutations(percent(20) ? 100 : 0), null);
      case 3 -> gateways.call("mutateRows", TABLE, batches(), null);
      case 4 -> gateways.call("atomicIncrement", TABLE, row(), counter(), random.nextLong(-2, 5));
      case 5 -> gateways.call("increment", increment(row()));
      case 6 -> gateways.call("incrementRows", List.of(increment(prefix), increment(prefix + "b")));
      case 7 -> {
        List<ByteBuffer> values = bytes(List.of(value()));
        gateways.call(
            "append", new TAppend(bytes(TABLE), bytes(row()), bytes(List.of(column())), values));
      }
      default -> {
        String expected = percent(30) ? null : value();
        gateways.call("checkAndPut", TABLE, row(), column(), expected, mutation(0), null);
      }
    }
  }

  private void read() {
    List<Object> arguments = new ArrayList<>(List.of(TABLE));
    String method = pick("get", "getVer", "getRow", "getRow", "getRows", "getRows");
    arguments.add(method.equals("getRows") ? bytes(several(0, 4, this::row)) : row());
    if (!method.startsWith("getRow")) {
      arguments.add(selection());
    } else if (percent(50)) {
      method += "WithColumns";
      arguments.add(selections());
    }
    if (!method.equals("get") && percent(40)) {
      method += "Ts";
      arguments.add(time());
    }
    if (method.startsWith("getVer")) {
      arguments.add(random.nextInt(1, 5));
    }
    arguments.add(null);
    gateways.call(method, arguments.toArray());
  }

  private void scan() {
    switch (random.nextInt(14)) {
      case 0 -> gateways.call("scannerOpen", TABLE, row(), selections(), null);
      case 1 -> gateways.call("scannerOpenTs", TABLE, row(), selections(), time(), null);
      case 2 -> gateways.call("scannerOpenWithStop", TABLE, row(), row(), selections(), null);
      case 3 ->
          gateways.call("scannerOpenWithStopTs", TABLE, row(), row(), selections(), time(), null);
      case 4 -> gateways.call("scannerOpenWithPrefix", TABLE, row(), selections(), null);
      default -> gateways.call("scannerOpenWithScan", TABLE, someScan(), null);
    }
    // What follows a failure depends on how far HBase's client had come.
    if (!gateways.call("scannerGet", SCANNER).startsWith("!")) {
      gateways.call("scannerGetList", SCANNER, random.nextInt(4));
      gateways.call("scannerGetList", SCANNER, 100);
    }
    gateways.call("scannerClose", SCANNER);
  }

  private TScan someScan() {
    boolean reversed = percent(30);
    String low = percent(70) ? prefix : row();
    String high = percent(70) ? prefix + "z" : row();
    TScan scan = new TScan().setStartRow(bytes(reversed ? high : low)).setReversed(reversed);
    scan.setStopRow(bytes(reversed ? low : high)).setColumns(selections());
    scan.setCaching(random.nextInt(4)).setSortColumns(percent(30));
    if (percent(30)) {
      scan.setTimestamp(time());
    }
    if (percent(25)) {
      scan.setBatchSize(random.nextInt(-1, 4));
    } else if (percent(70)) {
      scan.setFilterString(
          bytes(percent(60) ? filter() : filter() + pick(" AND ", " OR ") + filter()));
    }
    return scan;
  }

  private String filter() {
    String test = pick("=", "!=", "<", ">=") + ", '" + pick("binary:", "binaryprefix:");
    return pick(
        "KeyOnlyFilter()",
        "FirstKeyOnlyFilter()",
        "RowFilter(" + test + row() + "')",
        "FamilyFilter(" + test + "f1')",
        "QualifierFilter(" + test + qualifier() + "')",
        "ValueFilter(" + test + value() + "')",
        "(SKIP ValueFilter(!=, 'substring:W'))",
        "ValueFilter(=, 'regexstring:^v.?$')",
        "ColumnPrefixFilter('p')",
        "ColumnPaginationFilter(2, 1)",
        "TimestampsFilter(" + time() + ", " + time() + ")",
        "SingleColumnValueFilter('f', 'p', " + test + value() + "')");
  }

  private List<BatchMutation> batches() {
    return several(1, 3, () -> new BatchMutation(bytes(row()), mutations(10)));
  }

  private List<Mutation> mutations(int deletePercent) {
    return several(1, 5, () -> mutation(deletePercent));
  }

  private Mutation mutation(int deletePercent) {
    if (percent(deletePercent)) {
      return new Mutation(true, bytes(selection()), null, true);
    }
    return Corners.put(percent(1) ? selection() : column(), value());
  }

  private TIncrement increment(String row) {
    return new TIncrement(bytes(TABLE), bytes(row), bytes(counter()), random.nextLong(-2, 5));
  }

  private String counter() {
    return percent(85) ? family() + ":n" : column();
  }

  private List<ByteBuffer> selections() {
    return percent(50) ? null : bytes(several(0, 3, this::selection));
  }

  private String selection() {
    return percent(35) ? family() : column();
  }

  private String column() {
    return family() + ":" + qualifier();
  }

  private String family() {
    return random.nextInt(300) == 0 ? "x" : FAMILIES.get(random.nextInt(FAMILIES.size()));
  }

  private String qualifier() {
    return pick("p", "p", "p:q", "q", "\377");
  }

  private String row() {
    return prefix + pick("", "a", "ab", "b");
  }

  private String value() {
    return pick("", "v", "v", "w", "vw", "\0\377");
  }

  private long time() {
    return random.nextInt(1, 10);
  }

  private boolean percent(int chance) {
    return random.nextInt(100) < chance;
  }

  private String pick(String... choices) {
    return choices[random.nextInt(choices.length)];
  }

  private <T> List<T> several(int least, int most, Supplier<T> one) {
    return Stream.generate(one).limit(random.nextInt(least, most + 1)).toList();
  }
}
