package hblite.junit;

import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;

/**
 * An in-memory hblite server on free loopback ports, for any test framework. It starts at its first
 * use, and ends with {@link #close} or with this JVM. Threads may share it.
 */
public class Hblite implements Closeable {
  private static final String HOST = "127.0.0.1";
  private static final String ZNODE_PARENT = "zookeeper.znode.parent";

  private final Map<String, String> keys;
  private Command command;
  private Connection connection;
  private boolean closed;

  public Hblite() {
    this(Collections.emptyMap());
  }

  /** With HBase configuration keys, which both the server and its clients get. */
  public Hblite(Map<String, String> keys) {
    this.keys = new TreeMap<>(keys);
  }

  /** Returns once the server is ready. After {@link #close} it starts a new, empty one. */
  public final synchronized void start() throws IOException {
    if (command == null) {
      List<String> arguments =
          new ArrayList<>(Arrays.asList("--memory", "--zk-port=0", "--rpc-port=0"));
      for (Map.Entry<String, String> key : keys.entrySet()) {
        arguments.add("-D");
        arguments.add(key.getKey() + "=" + key.getValue());
      }
      command = new Command(arguments);
      closed = false;
    }
  }

  private synchronized int port(String name) {
    if (closed) {
      throw new IllegalStateException("This hblite has been closed");
    }
    try {
      start();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return command.port(name);
  }

  public final int zooKeeperPort() {
    return port("zookeeper");
  }

  public final int rpcPort() {
    return port("rpc");
  }

  public final int thriftPort() {
    return port("thrift");
  }

  public final Controls controls() {
    return new Controls(HOST, port("http"));
  }

  /**
   * Points a Configuration at this server, whatever its registry. It may have come from the
   * hbase-site.xml of a real cluster, which no test is to reach.
   */
  public final void configure(Configuration configuration) {
    configuration.set("hbase.zookeeper.quorum", HOST);
    configuration.setInt("hbase.zookeeper.property.clientPort", zooKeeperPort());
    configuration.unset("hbase.client.zookeeper.quorum");
    configuration.unset("hbase.client.zookeeper.property.clientPort");
    configuration.set(ZNODE_PARENT, keys.getOrDefault(ZNODE_PARENT, "/hbase"));
    configuration.set("hbase.client.bootstrap.servers", HOST + ":" + rpcPort());
    configuration.set("hbase.masters", HOST + ":" + rpcPort());
    configuration.set("hbase.security.authentication", "simple");
  }

  /** A new Configuration for this server, in which retries wait a tenth as long as usual. */
  public final Configuration configuration() {
    Configuration configuration = HBaseConfiguration.create();
    configuration.set("hbase.client.pause", "10");
    keys.forEach(configuration::set);
    configure(configuration);
    return configuration;
  }

  /** One Connection for all callers, which is closed with the server. */
  public final synchronized Connection connection() throws IOException {
    if (connection == null || connection.isClosed()) {
      connection = ConnectionFactory.createConnection(configuration());
    }
    return connection;
  }

  /** Waits for the server to end, and throws if it had crashed. Repeatable. */
  @Override
  public final synchronized void close() throws IOException {
    Command running = command;
    Connection open = connection;
    command = null;
    connection = null;
    closed = true;
    int status = 0;
    try {
      if (open != null) {
        open.close();
      }
    } finally {
      if (running != null) {
        status = running.stop();
      }
    }
    if (status != 0) {
      throw new IOException("hblite ended with status " + status);
    }
  }
}
