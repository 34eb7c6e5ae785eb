package hblite.flink;

import static hblite.flink.Checks.require;

import hblite.flink.Checks.Step;
import hblite.support.HbliteServer;
import hblite.support.Server;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import org.apache.flink.api.common.JobStatus;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.table.api.TableResult;
import org.apache.flink.table.functions.ScalarFunction;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.util.Bytes;

/** Jobs that go on while regions split and the server restarts, and must lose nothing. */
final class Survival {
  private static final int COUNT = 6000;

  private Survival() {}

  /** Passes its argument on. Flink's tasks are in this JVM, so it can act in mid-job. */
  public static final class Trip extends ScalarFunction {
    private static final long serialVersionUID = 1;
    private static final AtomicInteger PASSED = new AtomicInteger();
    private static final Map<Integer, Integer> TIMES = new ConcurrentHashMap<>(); // By key.
    private static volatile IntFunction<Step> events;

    /** `given` says what happens once so many rows have passed. */
    static void set(Flink.Session session, IntFunction<Step> given) {
      PASSED.set(0);
      TIMES.clear();
      events = given;
      session.tables().createTemporaryFunction("trip", Trip.class);
    }

    public Integer eval(Integer key) throws Exception {
      TIMES.merge(key, 1, Integer::sum);
      events.apply(PASSED.incrementAndGet()).run();
      return key;
    }
  }

  private static void await(String promise, Callable<Boolean> holds) throws Exception {
    for (int tries = 0; !holds.call(); tries++) {
      require(tries < 2400, promise);
      Thread.sleep(50);
    }
  }

  static List<String> splits(Flink flink, Tables tables) throws Exception {
    return copy(
        flink,
        tables,
        Map.of(
            500, () -> split(tables, "source", 1500),
            2000, () -> split(tables, "copy", 4000),
            3500, () -> split(tables, "source", 5500)));
  }

  private static void split(Tables tables, String table, int key) throws Exception {
    Admin admin = tables.connection.getAdmin();
    TableName name = TableName.valueOf(table);
    int regions = admin.getRegions(name).size();
    admin.split(name, Bytes.toBytes(key));
    await(table + " splits", () -> admin.getRegions(name).size() > regions);
  }

  /**
   * Copies a table through a scan, both kinds of lookup and the sink. The job may not restart, and
   * each row must pass exactly once. Returns the copy's cells.
   */
  private static List<String> copy(Flink flink, Tables tables, Map<Integer, Step> events)
      throws Exception {
    Flink.Session session = flink.session(Map.of());
    tables.create("source", 1, Bytes.toBytes(2000), Bytes.toBytes(4000));
    tables.create("copy", 1, Bytes.toBytes(3000));
    String columns = Jobs.NUMBERS;
    session.run(Jobs.sequence("counting", COUNT));
    session.run(tables.declare("blocking", "source", columns));
    session.run(Jobs.fill("blocking", "counting"));

    Trip.set(session, n -> events.getOrDefault(n, () -> {}));
    String caching = "properties.hbase.client.scanner.caching=50";
    session.run(tables.declare("scanned", "source", columns, caching));
    session.run(tables.declare("async", "source", columns, "lookup.async=true"));
    session.run(tables.declare("target", "copy", columns, "sink.buffer-flush.max-rows=100"));
    session.run(
        """
        INSERT INTO target SELECT s.k, b.f, a.g
        FROM (SELECT trip(k) AS k, PROCTIME() AS arrived FROM scanned WHERE g.parent >= 0) AS s
        JOIN blocking FOR SYSTEM_TIME AS OF s.arrived AS b ON s.k = b.k
        JOIN async FOR SYSTEM_TIME AS OF s.arrived AS a ON s.k = a.k
        """);
    require(Trip.PASSED.get() == COUNT, "each row passed once");
    List<String> copy = tables.cells("copy");
    require(copy.size() == COUNT && copy.equals(tables.cells("source")), "the copy is whole");
    return copy;
  }

  /** hblite on a folder, which comes back on the same ports. */
  private static final class Restartable {
    private final Path folder = Files.createTempDirectory("flink");
    private volatile HbliteServer server = HbliteServer.onFolder(folder).start();

    Restartable() throws IOException {}

    synchronized void restart(boolean cleanly) throws Exception {
      if (cleanly) {
        require(server.stop() == 0, "hblite stops cleanly");
      } else {
        server.kill();
      }
      Thread.sleep(200); // The other tasks find nobody there.
      int zooKeeper = server.zooKeeperPort();
      server = HbliteServer.onFolder(folder).ports(zooKeeper, server.rpcPort()).start();
    }

    void close() {
      server.close();
      Server.deleteTree(folder);
    }
  }

  /** HBase's client rides these out by itself. */
  static void restarts(Flink flink) throws Exception {
    Restartable hblite = new Restartable();
    try (Tables tables = new Tables(hblite.server, Map.of())) {
      copy(
          flink,
          tables,
          Map.of(
              1000, () -> hblite.restart(true),
              2500, () -> split(tables, "source", 5000),
              4000, () -> hblite.restart(false)));
    } finally {
      hblite.close();
    }
  }

  /** With a client that gives up at once, the job fails, and goes on from a checkpoint. */
  static void outage(Flink flink) throws Exception {
    Restartable hblite = new Restartable();
    try (Tables tables = new Tables(hblite.server, Map.of())) {
      tables.create("expected", 1);
      tables.create("numbers", 1, Bytes.toBytes(3000));
      Flink.Session session =
          flink.session(
              Map.of(
                  "execution.checkpointing.interval", "1h",
                  "restart-strategy.type", "fixed-delay",
                  "restart-strategy.fixed-delay.attempts", "100",
                  "restart-strategy.fixed-delay.delay", "500ms"));
      session.run(Jobs.sequence("counting", COUNT));
      session.run(tables.declare("expected", "expected", Jobs.NUMBERS));
      session.run(Jobs.fill("expected", "counting"));

      // Until hblite is dead, the job crawls from here on.
      int checkpointed = 1500;
      Process first = hblite.server.process();
      Trip.set(session, n -> () -> Thread.sleep(n > checkpointed && first.isAlive() ? 50 : 0));
      // As a column, Flink would call it once for each use.
      session.run("CREATE VIEW tripping AS SELECT n FROM counting WHERE trip(n) > 0");
      String[] options = {
        "sink.buffer-flush.interval=0",
        "sink.buffer-flush.max-rows=10",
        "properties.hbase.client.retries.number=0",
        "properties.zookeeper.recovery.retry=0"
      };
      session.run(tables.declare("numbers", "numbers", Jobs.NUMBERS, options));
      TableResult result = session.tables().executeSql(Jobs.fill("numbers", "tripping"));
      JobClient job = result.getJobClient().orElseThrow();
      await("rows pass", () -> Trip.PASSED.get() > checkpointed);
      List<Integer> before = List.copyOf(Trip.TIMES.keySet());
      flink.checkpoint(job.getJobID());
      hblite.server.kill();
      await("the job fails", () -> job.getJobStatus().get() == JobStatus.RESTARTING);
      hblite.restart(false);
      result.await();
      require(
          before.stream().allMatch(key -> Trip.TIMES.get(key) == 1),
          "no row from before the checkpoint is written again");
      require(Trip.PASSED.get() > COUNT, "some from after it are");
      require(tables.cells("numbers").equals(tables.cells("expected")), "no row is lost");
    } finally {
      hblite.close();
    }
  }
}
