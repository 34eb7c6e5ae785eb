package hblite.client;

import static hblite.client.UserMetricsTest.TABLE;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertTrue;

import hblite.support.Server;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.apache.hadoop.hbase.TableNotFoundException;
import org.apache.hadoop.hbase.client.AsyncAdmin;
import org.apache.hadoop.hbase.client.AsyncBufferedMutator;
import org.apache.hadoop.hbase.client.AsyncConnection;
import org.apache.hadoop.hbase.client.AsyncTable;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.Scan;
import org.junit.Test;

/** The life that UserMetricsTest leads, through the asynchronous client. */
public class AsyncUserMetricsTest {
  @Test
  public void createWriteReadAndDrop() throws Exception {
    try (Server server = Served.start(Map.of())) {
      for (String registry : UserMetricsTest.registries()) {
        var configuration = Served.configuration(UserMetricsTest.keys(server, registry));
        try (AsyncConnection connection =
            ConnectionFactory.createAsyncConnection(configuration).join()) {
          live(connection);
        }
      }
    }
  }

  private static void live(AsyncConnection connection) {
    AsyncAdmin admin = connection.getAdmin();
    AsyncTable<?> table = connection.getTable(TABLE);
    var descriptor = Release.descriptor(TABLE, UserMetricsTest.INFO, UserMetricsTest.METRICS);
    admin.createTable(descriptor, UserMetricsTest.SPLITS).join();
    assertEquals(4, admin.getRegions(TABLE).join().size());

    table.putAll(UserMetricsTest.history()).join();
    UserMetricsTest.assertHistory(table.get(UserMetricsTest.chosenColumns()).join());

    List<CompletableFuture<Void>> writes;
    try (AsyncBufferedMutator mutator = connection.getBufferedMutator(TABLE)) {
      writes =
          mutator.mutate(
              IntStream.range(0, UserMetricsTest.USERS)
                  .mapToObj(UserMetricsTest::metricsOf)
                  .toList());
    }
    writes.forEach(CompletableFuture::join);
    admin.flush(TABLE).join();
    UserMetricsTest.assertScanned(
        table.scanAll(UserMetricsTest.forward()).join(),
        table.scanAll(UserMetricsTest.backward()).join());

    // The client keeps the names of the old regions, and must be told that they are gone.
    admin.disableTable(TABLE).join();
    admin.truncateTable(TABLE, true).join();
    assertTrue(table.scanAll(new Scan()).join().isEmpty());

    admin.disableTable(TABLE).thenCompose(disabled -> admin.deleteTable(TABLE)).join();
    assertFalse(admin.tableExists(TABLE).join());
    Served.assertFails(
        TableNotFoundException.class,
        "user_metrics",
        () -> table.get(UserMetricsTest.chosenColumns()).join());
  }
}
