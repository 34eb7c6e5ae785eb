package hblite.support;

import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** Apache HBase's Thrift 1 gateway on loopback, in front of a RealHBase. */
public final class RealThriftGateway extends Server {
  private static final int START_SECONDS = 120;

  private final RealHBase hbase;
  private final int port;

  private RealThriftGateway(ProcessBuilder command, RealHBase hbase, int port) throws IOException {
    super(command);
    this.hbase = hbase;
    this.port = port;
  }

  /**
   * Returns once it accepts connections. `classpath` is what `thrift_classpath` in
   * tests/thrift/jars.sh prints, and `keys` go into its own hbase-site.xml.
   */
  public static RealThriftGateway start(
      String classpath, RealHBase hbase, Map<String, String> keys, Path log, String... jvmFlags)
      throws IOException, InterruptedException {
    int port = RealHBase.freePort();
    // In a file, since the gateway copies its configuration before it reads -D flags.
    Map<String, String> all = new HashMap<>(keys);
    all.put("hbase.regionserver.thrift.ipaddress", "127.0.0.1");
    all.put("hbase.thrift.info.port", "-1");
    Path folder = Files.createTempDirectory(hbase.folder(), "thrift");
    RealHBase.writeConfiguration(folder, hbase.zooKeeperPort(), all);
    List<String> line = RealHBase.java(folder, classpath, jvmFlags);
    line.add("org.apache.hadoop.hbase.thrift.ThriftServer");
    line.addAll(List.of("start", "-p", Integer.toString(port)));

    ProcessBuilder command =
        new ProcessBuilder(line).redirectErrorStream(true).redirectOutput(log.toFile());
    RealThriftGateway gateway = new RealThriftGateway(command, hbase, port);
    for (int tries = 0; !gateway.accepts(); tries++) {
      if (gateway.process().waitFor(200, TimeUnit.MILLISECONDS) || tries > 5 * START_SECONDS) {
        gateway.close();
        throw new IOException("HBase's Thrift gateway did not start: see " + log);
      }
    }
    return gateway;
  }

  private boolean accepts() {
    try {
      new Socket(InetAddress.getLoopbackAddress(), port).close();
      return true;
    } catch (IOException e) {
      return false;
    }
  }

  public int thriftPort() {
    return port;
  }

  @Override
  public int zooKeeperPort() {
    return hbase.zooKeeperPort();
  }

  @Override
  public void close() {
    kill();
  }
}
