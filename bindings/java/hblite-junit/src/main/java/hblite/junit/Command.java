package hblite.junit;

import com.eclipsesource.json.Json;
import com.eclipsesource.json.JsonObject;
import java.io.BufferedReader;
import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;

/**
 * A running `hblite serve`. It ends when its stdin does, and so with this JVM however that ends.
 */
final class Command {
  private static final int STOP_SECONDS = 30;

  private final Process process;
  private final JsonObject ports;

  Command(List<String> arguments) throws IOException {
    process = launch(arguments);
    BufferedReader log = reader(process.getErrorStream());
    String ready = reader(process.getInputStream()).readLine();
    if (ready == null) {
      String reason = log.lines().collect(Collectors.joining("\n"));
      throw new IOException("hblite ended with status " + stop() + ": " + reason);
    }
    ports = Json.parse(ready).asObject();
    new LogCopier(log).start();
  }

  /** Goes through System.err, where test runners collect a test's output. */
  private static final class LogCopier extends Thread {
    private final BufferedReader log;

    LogCopier(BufferedReader log) {
      super("hblite log");
      this.log = log;
      setDaemon(true);
    }

    @Override
    public void run() {
      try {
        for (String line = log.readLine(); line != null; line = log.readLine()) {
          System.err.println(line);
        }
      } catch (IOException e) {
        // Killing the process closes the pipe under us.
      }
    }
  }

  private static BufferedReader reader(InputStream stream) {
    return new BufferedReader(new InputStreamReader(stream, StandardCharsets.UTF_8));
  }

  /** One at a time: a child that another thread spawns would hold our copy open, and so busy. */
  private static synchronized Process launch(List<String> arguments) throws IOException {
    String given = System.getProperty("hblite.command");
    if (given != null) {
      return spawn(given, arguments);
    }
    String platform = System.getProperty("os.name") + "-" + System.getProperty("os.arch");
    // Files.createTempFile would spend longer on seeding its generator than we take to start.
    File copy = new File(System.getProperty("java.io.tmpdir"), "hblite-" + System.nanoTime());
    try (InputStream packed = Command.class.getResourceAsStream(platform + "/hblite")) {
      if (packed == null) {
        throw new IOException(
            "This jar has no hblite for " + platform + ". Name one with -Dhblite.command=PATH");
      }
      if (!copy.createNewFile()) {
        throw new IOException(copy + " exists already");
      }
      try {
        unpack(packed, copy);
        return spawn(copy.getAbsolutePath(), arguments);
      } catch (IOException e) {
        throw new IOException(
            "Cannot run hblite from "
                + copy.getParent()
                + ". If that is full or noexec, name another folder with -Djava.io.tmpdir=PATH,"
                + " or an installed hblite with -Dhblite.command=PATH",
            e);
      } finally {
        copy.delete(); // The process keeps what it needs, and nothing is left to clean up.
      }
    }
  }

  /** Files.copy moves 8 KiB at a time, which is slow in a JVM that has only just started. */
  private static void unpack(InputStream packed, File copy) throws IOException {
    byte[] buffer = new byte[1 << 16];
    try (OutputStream out = new FileOutputStream(copy)) {
      for (int size = packed.read(buffer); size >= 0; size = packed.read(buffer)) {
        out.write(buffer, 0, size);
      }
    }
    copy.setExecutable(true);
  }

  private static Process spawn(String command, List<String> arguments) throws IOException {
    List<String> line = new ArrayList<>();
    line.add(command);
    line.add("serve");
    line.add("--exit-with-stdin");
    line.add("--no-env"); // A developer's HBASE_CONF_DIR must not change what a test sees.
    line.addAll(arguments);
    return new ProcessBuilder(line).start();
  }

  int port(String name) {
    return ports.get(name).asInt();
  }

  /** Returns the exit status. */
  int stop() throws IOException {
    process.getOutputStream().close();
    try {
      if (!process.waitFor(STOP_SECONDS, TimeUnit.SECONDS)) {
        process.destroyForcibly().waitFor();
      }
      return process.exitValue();
    } catch (InterruptedException e) {
      // A test that timed out: the server is on its way, and nobody waits for the status.
      Thread.currentThread().interrupt();
      return 0;
    }
  }
}
