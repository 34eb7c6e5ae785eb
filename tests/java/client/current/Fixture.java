package hblite.client;

import static hblite.client.Served.bytes;

import hblite.support.Server;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Table;
import org.junit.AfterClass;
import org.junit.Before;
import org.junit.BeforeClass;
import org.junit.Rule;
import org.junit.rules.TestName;

/** A server for each class, and for each test a table of two regions, cut at "m". */
public abstract class Fixture {
  static final byte[] F = bytes("f");
  static final byte[] Q = bytes("q");
  static final int LARGE_REPLY_BYTES = 500_000;

  static Server server;
  static Connection connection;
  static Admin admin;

  @Rule public final TestName test = new TestName();
  TableName name;
  Table table;

  @BeforeClass
  public static void start() throws IOException {
    server =
        Served.start(
            Map.of(
                "hbase.server.scanner.max.result.size",
                "1000000",
                "hbase.ipc.max.request.size",
                "4000000",
                "hbase.coprocessor.region.classes",
                "org.apache.hadoop.hbase.coprocessor.MultiRowMutationEndpoint",
                "hbase.regionserver.slowlog.buffer.enabled",
                "true",
                "hbase.ipc.warn.response.size",
                "" + LARGE_REPLY_BYTES));
    connection = connect(Map.of());
    admin = connection.getAdmin();
  }

  @AfterClass
  public static void stop() throws IOException {
    connection.close();
    server.close();
  }

  @Before
  public void createTable() throws IOException {
    name = TableName.valueOf(test.getMethodName());
    Release.createTable(admin, name, new byte[][] {bytes("m")}, F);
    table = connection.getTable(name);
  }

  static Connection connect(Map<String, String> more) throws IOException {
    Map<String, String> keys = new HashMap<>(server.clientKeys());
    keys.put("hbase.client.retries.number", "3");
    keys.putAll(more);
    return ConnectionFactory.createConnection(Served.configuration(keys));
  }

  static Put put(String row, String value) {
    return new Put(bytes(row)).addColumn(F, Q, bytes(value));
  }
}
