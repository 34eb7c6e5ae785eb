package hblite.flink;

import example.Orders;
import hblite.support.HbliteServer;
import hblite.support.RealHBase;
import hblite.support.Server;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.flink.configuration.Configuration;

/** Takes `recorded`; or `compare` or `rewrite`, and then HBase's classpath. */
public final class Comparison {
  private static final Path RECORDED = Path.of("tests/java/flink/rows.txt");

  private Comparison() {}

  public static void main(String[] arguments) {
    Checks.main(() -> run(arguments));
  }

  private static void run(String[] arguments) throws Exception {
    Flink flink = new Flink(new Configuration());
    List<String> ours = rows(flink, HbliteServer.inMemory().start());
    Files.write(Path.of("build/java/flink-rows.txt"), ours);
    if (!arguments[0].equals("recorded")) {
      Path log = Path.of("build/java/flink-hbase.log");
      List<String> theirs =
          rows(flink, RealHBase.start(arguments[1], Map.of(), log, "-XX:TieredStopAtLevel=1"));
      if (arguments[0].equals("rewrite")) {
        Files.write(RECORDED, theirs);
      }
      Checks.run("The same rows as on HBase", () -> requireSame(theirs, ours));
    }
    Checks.run("The rows that HBase gave", () -> requireSame(Files.readAllLines(RECORDED), ours));
    Checks.run("A job outlives a stop, a split and a kill", () -> Survival.restarts(flink));
    Checks.run("A job that fails goes on from its checkpoint", () -> Survival.outage(flink));
    flink.close();
    Checks.run("The example", Comparison::example);
  }

  private static List<String> rows(Flink flink, Server started) throws Exception {
    try (Server server = started;
        Tables tables = new Tables(server, Map.of())) {
      return Jobs.run(flink, tables);
    }
  }

  private static void requireSame(List<String> theirs, List<String> ours) {
    for (int i = 0; i < Math.max(theirs.size(), ours.size()); i++) {
      String expected = i < theirs.size() ? theirs.get(i) : "(nothing)";
      String found = i < ours.size() ? ours.get(i) : "(nothing)";
      Checks.require(
          expected.equals(found),
          "line %d is the same%n  HBase:  %s%n  hblite: %s".formatted(i + 1, expected, found));
    }
  }

  private static void example() throws Exception {
    try (Server server =
            HbliteServer.inMemory().arguments("--init", "examples/flink/tables.txt").start();
        Tables tables = new Tables(server, Map.of())) {
      Orders.main(new String[] {"127.0.0.1:" + server.zooKeeperPort()});
      List<String> sales = tables.cells("sales");
      String zeros = "\\x00".repeat(5);
      String oslo = "Oslo sum:cents=%s\\x03\\xD3~ sum:orders=%<s\\x00\\x01\\xF4".formatted(zeros);
      Checks.require(sales.size() == 3 && sales.contains(oslo), "Oslo's total is in " + sales);
    }
  }
}
