package hblite.cluster;

import hblite.support.RealHBase;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;

/**
 * Runs a real HBase for a client that is not in Java, and prints its ZooKeeper port when it is
 * ready. It ends with stdin. The arguments are HBase's classpath, a log file, and KEY=VALUE pairs.
 */
public final class Standalone {
  private Standalone() {}

  public static void main(String[] arguments) throws IOException {
    Map<String, String> keys = new TreeMap<>();
    for (int i = 2; i < arguments.length; i++) {
      String[] pair = arguments[i].split("=", 2);
      keys.put(pair[0], pair[1]);
    }
    try (RealHBase hbase =
        RealHBase.start(
            arguments[0],
            keys,
            Path.of(arguments[1]),
            "-Xmx2g",
            "-XX:+UseParallelGC",
            "-XX:TieredStopAtLevel=1")) {
      System.out.println(hbase.zooKeeperPort());
      System.in.readAllBytes();
    }
  }
}
