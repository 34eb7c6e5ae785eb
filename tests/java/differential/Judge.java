package hblite.differential;

import hblite.support.RealHBase;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.util.Bytes;
import org.apache.hadoop.hbase.util.MD5Hash;
import org.apache.hadoop.hbase.util.VersionInfo;

/**
 * A real HBase's answers. They are kept on disk, and HBase starts only for a script that is new.
 */
final class Judge implements AutoCloseable {
  /** Apart from the two guards, these only make HBase answer sooner. */
  private static final Map<String, String> KEYS =
      Map.of(
          "fs.file.impl",
          QuickFileSystem.class.getName(),
          "hbase.coprocessor.user.region.classes",
          SpinGuard.class.getName() + "," + LeakGuard.class.getName(),
          "hbase.procedure.remote.dispatcher.delay.msec",
          "1",
          "hbase.hregion.memstore.mslab.enabled",
          "false",
          "hbase.regionserver.handler.count",
          "6",
          "hbase.regionserver.thread.compaction.small",
          "4",
          "hbase.regionserver.throughput.controller",
          "org.apache.hadoop.hbase.regionserver.throttle.NoLimitThroughputController");

  /** Kept answers are good for as long as the code that asks and prints is the same. */
  private static final List<Class<?>> ASKERS =
      List.of(
          SpinGuard.class,
          LeakGuard.class,
          FilterStrings.class,
          Administration.class,
          Filters.class,
          Requests.class,
          Reshaping.class,
          Session.class,
          Timestamps.class);

  private final Path folder;
  private final String edition;
  private RealHBase hbase;
  private Connection connection;

  Judge(Path folder) throws IOException {
    this.folder = Files.createDirectories(folder);
    StringBuilder parts = new StringBuilder(VersionInfo.getVersion());
    for (Class<?> asker : ASKERS) {
      try (InputStream code = asker.getResourceAsStream("/" + asker.getSimpleName() + ".java")) {
        parts.append(
            Bytes.toString(code.readAllBytes()).replaceAll("(?s)/\\*.*?\\*/|//[^\n]*|\\s", ""));
      }
    }
    edition = MD5Hash.getMD5AsHex(Bytes.toBytes(parts.toString()));
  }

  List<Answer> answers(List<Term> script) {
    Path file = folder.resolve(MD5Hash.getMD5AsHex(Bytes.toBytes(edition + Term.print(script))));
    try {
      if (!Files.exists(file)) {
        keep(file, Session.run(connection(), script));
      }
      try (InputStream in = new GZIPInputStream(Files.newInputStream(file))) {
        return Bytes.toString(in.readAllBytes()).lines().map(Answer::parse).toList();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void keep(Path file, List<Answer> answers) throws IOException {
    Path draft = Files.createTempFile(folder, "draft", "");
    try (OutputStream out = new GZIPOutputStream(Files.newOutputStream(draft))) {
      out.write(Bytes.toBytes(answers.stream().map(a -> a + "\n").collect(Collectors.joining())));
    }
    Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
  }

  synchronized Connection connection() throws IOException {
    if (hbase == null) {
      hbase =
          RealHBase.start(
              System.getProperty("java.class.path"),
              KEYS,
              folder.resolveSibling("hbase.log"),
              "-Xmx2g",
              "-Xmn256m",
              "-XX:+UseSerialGC",
              "-XX:TieredStopAtLevel=1",
              "-XX:ReservedCodeCacheSize=200m");
      connection = Session.connect(hbase);
    }
    return connection;
  }

  @Override
  public synchronized void close() throws IOException {
    if (hbase != null) {
      connection.close();
      hbase.close();
    }
  }
}
