package hblite.faults;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;

import hblite.support.HbliteServer;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.AsyncConnection;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptorBuilder;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.Increment;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.util.Bytes;
import org.apache.hbase.thirdparty.com.google.gson.JsonElement;
import org.apache.hbase.thirdparty.com.google.gson.JsonObject;
import org.apache.hbase.thirdparty.com.google.gson.JsonParser;
import org.junit.AfterClass;
import org.junit.Before;
import org.junit.BeforeClass;
import org.junit.Rule;
import org.junit.function.ThrowingRunnable;
import org.junit.rules.Timeout;

/**
 * One server and one connection of each kind for a whole class. Each test starts from a reset, with
 * the table "t" cut at "m".
 */
public abstract class Controlled {
  static final TableName T = TableName.valueOf("t");
  static final byte[] F = Bytes.toBytes("f");
  static final byte[] Q = Bytes.toBytes("q");
  static final int RETRIES = 4;

  private static final HttpClient HTTP =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  static HbliteServer server;
  static Connection connection;
  static AsyncConnection async;

  @Rule public final Timeout timeout = Timeout.seconds(60);
  Table table;

  @BeforeClass
  public static void start() throws Exception {
    server = HbliteServer.inMemory().start();
    connection = ConnectionFactory.createConnection(configuration());
    async = ConnectionFactory.createAsyncConnection(configuration()).get();
  }

  @AfterClass
  public static void stop() throws IOException {
    async.close();
    connection.close();
    server.close();
  }

  @Before
  public void reset() throws Exception {
    post("reset", "");
    createTable("m");
    table = connection.getTable(T);
    connection.getRegionLocator(T).getAllRegionLocations();
    call("DELETE", "requests", "");
  }

  static Configuration configuration() {
    Configuration configuration = HBaseConfiguration.create();
    server.clientKeys().forEach(configuration::set);
    configuration.setInt("hbase.client.retries.number", RETRIES);
    configuration.setInt("hbase.client.pause", 10);
    configuration.setInt("hbase.ipc.client.failed.servers.expiry", 1);
    return configuration;
  }

  static void createTable(String split) throws IOException {
    try (Admin admin = connection.getAdmin()) {
      admin.createTable(
          TableDescriptorBuilder.newBuilder(T)
              .setColumnFamily(ColumnFamilyDescriptorBuilder.of(F))
              .build(),
          new byte[][] {Bytes.toBytes(split)});
    }
  }

  /** The body is JSON with single quotes for double ones. */
  static JsonObject call(String method, String path, String body) throws Exception {
    HttpResponse<String> response =
        HTTP.send(
            HttpRequest.newBuilder(
                    URI.create("http://127.0.0.1:" + server.port("http") + "/controls/" + path))
                .method(method, HttpRequest.BodyPublishers.ofString(body.replace('\'', '"')))
                .build(),
            HttpResponse.BodyHandlers.ofString());
    assertEquals(response.body(), 200, response.statusCode());
    return JsonParser.parseString(response.body()).getAsJsonObject();
  }

  static void post(String path, String body) throws Exception {
    call("POST", path, body);
  }

  /** The logged calls, each as its method, a batch's size, and its fault: "multi*3!too_busy". */
  static List<String> requests(String query) throws Exception {
    List<String> calls = new ArrayList<>();
    for (JsonElement element : call("GET", "requests?" + query, "").getAsJsonArray("requests")) {
      JsonObject request = element.getAsJsonObject();
      String method = request.get("method").getAsString();
      calls.add(
          method
              + (method.equals("multi") ? "*" + request.get("actions") : "")
              + (request.has("fault") ? "!" + request.get("fault").getAsString() : ""));
    }
    return calls;
  }

  static void assertRequests(String... expected) throws Exception {
    assertEquals(List.of(expected), requests("table=t"));
  }

  /** The call fails with the class, or with something that it caused. */
  static void assertFails(Class<? extends Throwable> type, ThrowingRunnable call) {
    Throwable thrown = assertThrows(Throwable.class, call);
    Throwable cause = thrown;
    while (cause != null && !type.isInstance(cause)) {
      cause = cause.getCause();
    }
    assertTrue("Expected " + type + ", not " + thrown, cause != null);
  }

  static Put put(String row) {
    return new Put(Bytes.toBytes(row)).addColumn(F, Q, Bytes.toBytes("v"));
  }

  /** One for each letter. */
  static List<Put> puts(String rows) {
    return new ArrayList<>(rows.chars().mapToObj(row -> put(Character.toString(row))).toList());
  }

  static Increment increment(String row) {
    return new Increment(Bytes.toBytes(row)).addColumn(F, Q, 1);
  }

  static long count(Result result) {
    return Bytes.toLong(result.getValue(F, Q));
  }

  static String rows(Iterable<Result> results) {
    StringBuilder rows = new StringBuilder();
    results.forEach(result -> rows.append(Bytes.toString(result.getRow())));
    return rows.toString();
  }
}
