package hblite.client;

import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;

import hblite.support.HbliteServer;
import hblite.support.RealHBase;
import hblite.support.Server;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.util.Bytes;
import org.junit.function.ThrowingRunnable;

/** What the tests share, whichever client they are compiled against. */
final class Served {
  static final String HBASE_CLASSPATH = System.getProperty("hblite.hbase");

  /** Whether a real HBase is tested instead, which shows that the tests are right. */
  static final boolean JUDGING = Boolean.getBoolean("hblite.judge");

  private Served() {}

  static Server start(Map<String, String> keys) throws IOException {
    return !JUDGING
        ? HbliteServer.inMemory().set(keys).start()
        : RealHBase.start(HBASE_CLASSPATH, keys, Path.of("build/java/judge.log"));
  }

  static Configuration configuration(Map<String, String> keys) {
    Configuration configuration = HBaseConfiguration.create();
    keys.forEach(configuration::set);
    return configuration;
  }

  static byte[] bytes(String text) {
    return Bytes.toBytes(text);
  }

  static List<String> rows(Iterable<Result> results) {
    List<String> rows = new ArrayList<>();
    results.forEach(result -> rows.add(Bytes.toString(result.getRow())));
    return rows;
  }

  /** The call fails with the class, or with something that it caused, and says `words`. */
  static void assertFails(Class<? extends Throwable> type, String words, ThrowingRunnable call) {
    Throwable thrown = assertThrows(Throwable.class, call);
    Throwable cause = thrown;
    while (cause != null && !(type.isInstance(cause) && cause.toString().contains(words))) {
      cause = cause.getCause();
    }
    assertTrue("Expected " + type + " with '" + words + "', not " + thrown, cause != null);
  }
}
