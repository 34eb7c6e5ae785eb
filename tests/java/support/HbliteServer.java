package hblite.support;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** `hblite serve` on loopback. The system property `hblite.command` names another build. */
public final class HbliteServer extends Server {
  public static final String COMMAND = System.getProperty("hblite.command", "build/release/hblite");

  /** What to serve, and how. Ports are free ones unless given. */
  public static final class Builder {
    private final List<String> arguments = new ArrayList<>();
    private String command = COMMAND;
    private ProcessBuilder.Redirect log = ProcessBuilder.Redirect.INHERIT;
    private int zooKeeperPort;
    private int rpcPort;

    private Builder(String store) {
      arguments.add(store);
    }

    public Builder command(String path) {
      command = path;
      return this;
    }

    public Builder ports(int zooKeeper, int rpc) {
      zooKeeperPort = zooKeeper;
      rpcPort = rpc;
      return this;
    }

    public Builder set(String key, String value) {
      return arguments("-D", key + "=" + value);
    }

    public Builder set(Map<String, String> keys) {
      keys.forEach(this::set);
      return this;
    }

    public Builder arguments(String... more) {
      arguments.addAll(List.of(more));
      return this;
    }

    /** Appends the server's stderr to a file, rather than to ours. */
    public Builder log(Path file) {
      log = ProcessBuilder.Redirect.appendTo(file.toFile());
      return this;
    }

    /** Returns once the server is ready. */
    public HbliteServer start() throws IOException {
      List<String> line = new ArrayList<>(List.of(command, "serve"));
      line.addAll(arguments);
      line.addAll(List.of("--zk-port", "" + zooKeeperPort, "--rpc-port", "" + rpcPort));
      return new HbliteServer(new ProcessBuilder(line).redirectError(log));
    }
  }

  private final String readyLine;

  private HbliteServer(ProcessBuilder command) throws IOException {
    super(command);
    readyLine = process().inputReader().readLine();
    if (readyLine == null) {
      throw new IOException(command.command() + " ended before it was ready, with " + stop());
    }
  }

  public static Builder inMemory() {
    return new Builder("--memory");
  }

  public static Builder onFolder(Path folder) {
    return new Builder(folder.toString());
  }

  public String readyLine() {
    return readyLine;
  }

  @Override
  public int zooKeeperPort() {
    return port("zookeeper");
  }

  public int rpcPort() {
    return port("rpc");
  }

  public int thriftPort() {
    return port("thrift");
  }

  /** The port of that name in the ready line. */
  public int port(String name) {
    Matcher field = Pattern.compile("\"" + name + "\":(\\d+)").matcher(readyLine);
    if (!field.find()) {
      throw new IllegalStateException("No port '" + name + "' in the ready line " + readyLine);
    }
    return Integer.parseInt(field.group(1));
  }

  @Override
  public void close() {
    stop();
  }
}
