package hblite.support;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** A server in a process of its own, which ends with this JVM however that ends. */
public abstract class Server implements AutoCloseable {
  private static final int STOP_SECONDS = 30;

  private final Process process;
  private final Process watchdog;

  Server(ProcessBuilder command) throws IOException {
    process = command.start();
    // A shutdown hook would miss kill -9, but the end of this pipe cannot be missed.
    watchdog =
        new ProcessBuilder("sh", "-c", "trap '' INT TERM; read -r _ || kill -9 " + pid()).start();
    process.onExit().thenRun(watchdog::destroyForcibly);
  }

  public abstract int zooKeeperPort();

  /** The keys with which any HBase client finds this server. */
  public final Map<String, String> clientKeys() {
    return Map.of(
        "hbase.zookeeper.quorum",
        "127.0.0.1",
        "hbase.zookeeper.property.clientPort",
        Integer.toString(zooKeeperPort()));
  }

  public final long pid() {
    return process.pid();
  }

  public final Process process() {
    return process;
  }

  /** Sends SIGKILL, and waits for the end. */
  public final void kill() {
    process.destroyForcibly().onExit().join();
    watchdog.destroyForcibly();
  }

  /** Sends SIGTERM, and returns the exit status. A server that does not stop is killed. */
  public final int stop() {
    process.toHandle().destroy();
    process.onExit().completeOnTimeout(process, STOP_SECONDS, TimeUnit.SECONDS).join();
    kill();
    return process.exitValue();
  }

  @Override
  public abstract void close();

  /** Removes a folder and all that is in it. */
  public static void deleteTree(Path folder) {
    try (Stream<Path> paths = Files.walk(folder)) {
      for (Path path : paths.sorted(Comparator.reverseOrder()).toList()) {
        Files.delete(path);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
