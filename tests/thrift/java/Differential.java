package hblite.thrift;

import hblite.support.HbliteServer;
import hblite.support.RealHBase;
import hblite.support.RealThriftGateway;
import java.nio.file.Path;
import java.util.Map;

/**
 * Compares hblite, on each transport and protocol, with a real HBase behind its own Thrift gateway.
 * Takes the classpaths of those two, and the first and last seed.
 */
public final class Differential {
  static final int MAX_CELL_BYTES = 100_000;

  private static final String[] JVM = {"-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Xmx1g"};
  private static final Map<String, String> KEYS =
      Map.of(
          "hbase.client.keyvalue.maxsize", Integer.toString(MAX_CELL_BYTES),
          "hbase.client.retries.number", "2",
          "hbase.client.pause", "50");

  private Differential() {}

  public static void main(String[] arguments) throws Exception {
    Gateways gateways = new Gateways();
    try (RealHBase hbase =
            RealHBase.start(arguments[0], Map.of(), Path.of("build/java/thrift-hbase.log"), JVM);
        RealThriftGateway judge =
            RealThriftGateway.start(
                arguments[1], hbase, KEYS, Path.of("build/java/thrift-gateway.log"), JVM)) {
      gateways.add(judge.thriftPort(), false, false);
      for (int dialect = 0; dialect < 4; dialect++) {
        addHblite(gateways, dialect % 2 == 1, dialect >= 2);
      }
      new Corners(gateways).run();
      gateways.call(
          "createTable",
          RandomCalls.TABLE,
          RandomCalls.FAMILIES.stream().map(Corners::family).toList());
      int last = Integer.parseInt(arguments[3]);
      for (int seed = Integer.parseInt(arguments[2]); seed <= last; seed++) {
        new RandomCalls(gateways, seed).run();
      }
    }
    System.exit(gateways.report() ? 0 : 1);
  }

  /** The server ends with this JVM. */
  private static void addHblite(Gateways gateways, boolean framed, boolean compact)
      throws Exception {
    HbliteServer server =
        HbliteServer.inMemory()
            .set(KEYS)
            .set("hbase.regionserver.thrift.framed", Boolean.toString(framed))
            .set("hbase.regionserver.thrift.compact", Boolean.toString(compact))
            .log(Path.of("build/java/thrift-hblite.log"))
            .start();
    gateways.add(server.thriftPort(), framed, compact);
  }
}
