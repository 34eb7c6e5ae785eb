package hblite.support;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.PrintWriter;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** A standalone Apache HBase on loopback, in a temporary folder that goes when it is closed. */
public final class RealHBase extends Server {
  private static final int START_SECONDS = 300;
  private static final List<String> OPENED_PACKAGES =
      List.of(
          "java.io",
          "java.nio",
          "sun.nio.ch",
          "java.lang",
          "java.lang.reflect",
          "java.util",
          "java.util.concurrent",
          "jdk.internal.ref");

  private final Path folder;
  private final int zooKeeperPort;

  private RealHBase(ProcessBuilder command, Path folder, int zooKeeperPort) throws IOException {
    super(command);
    this.folder = folder;
    this.zooKeeperPort = zooKeeperPort;
  }

  /**
   * Returns once HBase is ready. `classpath` is what `hbase_classpath` in scripts/java.sh prints,
   * `keys` go into hbase-site.xml, and `log` gets HBase's warnings.
   */
  public static RealHBase start(
      String classpath, Map<String, String> keys, Path log, String... jvmFlags) throws IOException {
    Path folder = Files.createTempDirectory("hbase");
    int port = freePort();
    writeConfiguration(folder, port, keys);

    List<String> line = java(folder, classpath, jvmFlags);
    line.addAll(List.of("org.apache.hadoop.hbase.master.HMaster", "start"));

    RealHBase hbase =
        new RealHBase(new ProcessBuilder(line).redirectErrorStream(true), folder, port);
    if (!hbase.follow(log).completeOnTimeout(false, START_SECONDS, TimeUnit.SECONDS).join()) {
      hbase.close();
      throw new IOException("HBase did not start: see " + log);
    }
    return hbase;
  }

  static int freePort() throws IOException {
    try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return free.getLocalPort();
    }
  }

  /** The start of a command line for one of HBase's servers, configured from `folder`. */
  static List<String> java(Path folder, String classpath, String... jvmFlags) {
    List<String> line = new ArrayList<>();
    line.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    OPENED_PACKAGES.forEach(name -> line.add("--add-opens=java.base/" + name + "=ALL-UNNAMED"));
    line.add("--add-exports=java.base/jdk.internal.misc=ALL-UNNAMED");
    line.addAll(List.of(jvmFlags));
    line.addAll(List.of("-cp", folder + ":" + classpath));
    return line;
  }

  Path folder() {
    return folder;
  }

  static void writeConfiguration(Path folder, int port, Map<String, String> given)
      throws IOException {
    Map<String, String> keys = new TreeMap<>();
    keys.put("hbase.tmp.dir", folder.resolve("data").toString());
    keys.put("hbase.unsafe.stream.capability.enforce", "false");
    keys.put("hbase.wal.provider", "filesystem");
    keys.put("hbase.zookeeper.quorum", "127.0.0.1");
    keys.put("hbase.zookeeper.property.clientPort", Integer.toString(port));
    keys.put("hbase.master.hostname", "localhost");
    keys.put("hbase.unsafe.regionserver.hostname", "localhost");
    for (String role : List.of("master", "regionserver")) {
      keys.put("hbase." + role + ".ipc.address", "127.0.0.1");
      keys.put("hbase." + role + ".port", "0");
      keys.put("hbase." + role + ".info.port", "-1");
    }
    keys.putAll(given);

    StringBuilder site = new StringBuilder("<configuration>\n");
    String property = "<property><name>%s</name><value><![CDATA[%s]]></value></property>\n";
    keys.forEach((name, value) -> site.append(property.formatted(name, value)));
    Files.writeString(folder.resolve("hbase-site.xml"), site + "</configuration>\n");
    Files.write(
        folder.resolve("log4j.properties"),
        List.of(
            "log4j.rootLogger=WARN,out",
            "log4j.appender.out=org.apache.log4j.ConsoleAppender",
            "log4j.appender.out.layout=org.apache.log4j.TTCCLayout",
            "log4j.logger.org.apache.hadoop.hbase.master.HMaster=INFO"));
  }

  /** Copies HBase's output to `log`. The result says whether HBase came up. */
  private CompletableFuture<Boolean> follow(Path log) {
    CompletableFuture<Boolean> ready = new CompletableFuture<>();
    Thread copier =
        new Thread(
            () -> {
              try (BufferedReader lines = process().inputReader();
                  PrintWriter out = new PrintWriter(Files.newBufferedWriter(log), true)) {
                for (String line = lines.readLine(); line != null; line = lines.readLine()) {
                  out.println(line);
                  if (line.contains("completed initialization")) {
                    ready.complete(true);
                  }
                }
              } catch (IOException e) {
                // Killing the process closes the pipe under us.
              }
              ready.complete(false);
            });
    copier.setDaemon(true);
    copier.start();
    return ready;
  }

  @Override
  public int zooKeeperPort() {
    return zooKeeperPort;
  }

  @Override
  public void close() {
    kill();
    deleteTree(folder);
  }
}
