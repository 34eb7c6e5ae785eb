package org.apache.hadoop.hbase;

import hblite.junit.Controls;
import hblite.junit.Hblite;
import java.io.IOException;
import java.util.Arrays;
import java.util.Map;
import java.util.TreeMap;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.HBaseAdmin;
import org.apache.hadoop.hbase.net.Address;
import org.apache.hadoop.hbase.zookeeper.MiniZooKeeperCluster;

/**
 * The half of {@link HBaseTestingUtility} that starts and stops the cluster, which is one hblite
 * process. Signatures are HBase's, down to their exceptions, so that a suite compiles unchanged.
 */
public abstract class HbliteMiniCluster extends HBaseZKTestingUtility {
  private static final String BUILT_IN_ENDPOINT =
      "org.apache.hadoop.hbase.coprocessor.MultiRowMutationEndpoint";

  private Hblite server;
  private MiniHBaseCluster cluster;
  private Connection connection;
  private Admin admin;

  HbliteMiniCluster(Configuration conf) {
    super(conf);
  }

  static UnsupportedOperationException refuse(String feature) {
    return new UnsupportedOperationException(
        feature + " is not supported: hblite is one native process, in place of HBase in this JVM");
  }

  /** Not in HBase: the server's clock, checkpoints, faults, request log and hazards. */
  public Controls getControls() {
    getMiniHBaseCluster();
    return server.controls();
  }

  public MiniHBaseCluster startMiniCluster() throws Exception {
    if (cluster != null) {
      throw new IllegalStateException("A mini cluster is already running");
    }
    return startMiniHBaseCluster();
  }

  public MiniHBaseCluster startMiniCluster(int servers) throws Exception {
    return startMiniCluster();
  }

  public MiniHBaseCluster startMiniCluster(int masters, int servers) throws Exception {
    return startMiniCluster();
  }

  public MiniHBaseCluster startMiniCluster(StartMiniClusterOption option) throws Exception {
    return startMiniCluster();
  }

  public MiniHBaseCluster startMiniHBaseCluster() throws IOException, InterruptedException {
    MiniHBaseCluster started = new MiniHBaseCluster((HBaseTestingUtility) this);
    if (server == null) {
      launch();
    } else {
      server.controls().startServer();
    }
    cluster = started;
    return cluster;
  }

  public MiniHBaseCluster startMiniHBaseCluster(int masters, int servers)
      throws IOException, InterruptedException {
    return startMiniHBaseCluster();
  }

  public MiniHBaseCluster startMiniHBaseCluster(StartMiniClusterOption option)
      throws IOException, InterruptedException {
    return startMiniHBaseCluster();
  }

  public void restartHBaseCluster(int servers) throws IOException, InterruptedException {
    startMiniHBaseCluster();
  }

  /** Starts the whole server, so keys that are set after this do not reach it. */
  @Override
  public MiniZooKeeperCluster startMiniZKCluster() throws Exception {
    if (server != null) {
      throw new IOException("A mini cluster is already running");
    }
    launch();
    return getZkCluster();
  }

  @Override
  public MiniZooKeeperCluster startMiniZKCluster(int servers, int... ports) throws Exception {
    if (ports != null && ports.length > 0) {
      throw refuse("startMiniZKCluster on given ports");
    }
    return startMiniZKCluster();
  }

  @Override
  public void setZkCluster(MiniZooKeeperCluster other) {
    throw refuse("setZkCluster");
  }

  @Override
  public MiniZooKeeperCluster getZkCluster() {
    return server == null ? null : new ZooKeeperPort(conf, server.zooKeeperPort());
  }

  private static final class ZooKeeperPort extends MiniZooKeeperCluster {
    private final int port;

    ZooKeeperPort(Configuration conf, int port) {
      super(conf);
      this.port = port;
    }

    @Override
    public int getClientPort() {
      return port;
    }

    @Override
    public Address getAddress() {
      return Address.fromParts("127.0.0.1", port);
    }

    @Override
    public int killCurrentActiveZooKeeperServer() {
      throw refuse("killCurrentActiveZooKeeperServer");
    }
  }

  private void launch() throws IOException {
    Hblite starting = new Hblite(serverKeys());
    starting.start();
    starting.configure(conf);
    server = starting;
  }

  /** Those that the test or its hbase-site.xml has set. */
  private Map<String, String> serverKeys() {
    Map<String, String> keys = new TreeMap<>();
    for (Map.Entry<String, String> entry : conf) {
      String key = entry.getKey();
      if (key.startsWith("hbase.coprocessor.") && key.endsWith(".classes")) {
        for (String name : conf.getTrimmedStrings(key)) {
          if (!name.equals(BUILT_IN_ENDPOINT)) {
            throw refuse("The coprocessor " + name);
          }
        }
      }
      boolean ours =
          key.startsWith("hbase.")
              || key.startsWith("hfile.")
              || key.startsWith("hblite.")
              || key.equals(HConstants.ZOOKEEPER_ZNODE_PARENT);
      if (ours && !isDefault(key)) {
        keys.put(key, conf.get(key));
      }
    }
    return keys;
  }

  private boolean isDefault(String key) {
    String[] sources = conf.getPropertySources(key);
    return sources != null && Arrays.asList(sources).contains("hbase-default.xml");
  }

  /** Throws if the server had crashed. */
  public void shutdownMiniCluster() throws IOException {
    cluster = null;
    try {
      closeConnection();
    } finally {
      shutdownMiniZKCluster();
    }
    cleanupTestDir();
  }

  /** The data stays, for {@link #restartHBaseCluster}. */
  public void shutdownMiniHBaseCluster() throws IOException {
    closeConnection();
    if (cluster != null) {
      cluster = null;
      server.controls().stopServer();
    }
  }

  @Override
  public void shutdownMiniZKCluster() throws IOException {
    if (zooKeeperWatcher != null) {
      zooKeeperWatcher.close();
      zooKeeperWatcher = null;
    }
    Hblite running = server;
    server = null;
    cluster = null;
    if (running != null) {
      running.close();
    }
  }

  public MiniHBaseCluster getMiniHBaseCluster() {
    if (cluster == null) {
      throw new IllegalStateException("No mini cluster is running");
    }
    return cluster;
  }

  /** Null if none is running. */
  public MiniHBaseCluster getHBaseCluster() {
    return cluster;
  }

  public String getClusterKey() {
    return String.join(
        ":",
        conf.get(HConstants.ZOOKEEPER_QUORUM),
        conf.get(HConstants.ZOOKEEPER_CLIENT_PORT),
        conf.get(HConstants.ZOOKEEPER_ZNODE_PARENT));
  }

  /** Returns whether any had to be started, which is never: one server holds every region. */
  public boolean ensureSomeRegionServersAvailable(int count) throws IOException {
    return false;
  }

  public synchronized Connection getConnection() throws IOException {
    if (connection == null) {
      connection = ConnectionFactory.createConnection(conf);
    }
    return connection;
  }

  public synchronized Admin getAdmin() throws IOException {
    if (admin == null) {
      admin = getConnection().getAdmin();
    }
    return admin;
  }

  public HBaseAdmin getHBaseAdmin() throws IOException {
    return (HBaseAdmin) getAdmin();
  }

  public synchronized void closeConnection() throws IOException {
    Connection open = connection;
    connection = null;
    admin = null;
    if (open != null) {
      open.close();
    }
  }
}
