package hblite.flink;

import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.JobID;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.types.Row;
import org.apache.flink.util.CloseableIterator;

/** One Flink mini cluster on loopback, which runs every job of a test. */
final class Flink {
  static final int PARALLELISM = 3;
  private static final String LOOPBACK = "127.0.0.1";

  private final MiniCluster cluster;

  Flink(Configuration given) throws Exception {
    Configuration configuration = new Configuration(given);
    configuration.setString("rest.bind-port", "0");
    // Hadoop's shutdown hook holds on to a job's class loader.
    configuration.setString("classloader.check-leaked-classloader", "false");
    for (String key :
        List.of(
            "rest.address",
            "rest.bind-address",
            "jobmanager.bind-host",
            "taskmanager.bind-host",
            "taskmanager.host")) {
      configuration.setString(key, LOOPBACK);
    }
    cluster =
        new MiniCluster(
            new MiniClusterConfiguration.Builder()
                .setConfiguration(configuration)
                .setNumSlotsPerTaskManager(4 * PARALLELISM)
                .build());
    cluster.start();
  }

  /** A job that fails is not restarted, unless `keys` say so. */
  Session session(Map<String, String> keys) throws Exception {
    URI rest = cluster.getRestAddress().get();
    Configuration configuration =
        Configuration.fromMap(
            Map.of(
                "execution.target", "remote",
                "rest.address", LOOPBACK,
                "rest.port", "" + rest.getPort(),
                "rest.retry.delay", "20",
                "parallelism.default", "" + PARALLELISM,
                "restart-strategy.type", "none",
                "table.local-time-zone", "UTC"));
    keys.forEach(configuration::setString);
    StreamExecutionEnvironment streams = new StreamExecutionEnvironment(configuration);
    return new Session(streams, StreamTableEnvironment.create(streams));
  }

  /** Returns once it is complete. */
  void checkpoint(JobID job) throws Exception {
    cluster.triggerCheckpoint(job).get();
  }

  void close() throws Exception {
    cluster.close();
  }

  record Session(StreamExecutionEnvironment streams, StreamTableEnvironment tables) {
    /** Waits for the end of the job, if the statement starts one. */
    void run(String sql) throws Exception {
      tables.executeSql(sql).await();
    }

    /** In order of their text. */
    List<String> rows(String sql) throws Exception {
      List<String> rows = new ArrayList<>();
      CloseableIterator<Row> results = tables.executeSql(sql).collect();
      results.forEachRemaining(row -> rows.add(row.toString()));
      results.close();
      rows.sort(null);
      return rows;
    }
  }
}
