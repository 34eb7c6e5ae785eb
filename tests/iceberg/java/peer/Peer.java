package hblite.iceberg;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.RewriteFiles;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SchemaParser;
import org.apache.iceberg.StaticTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.data.GenericAppenderFactory;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.deletes.EqualityDeleteWriter;
import org.apache.iceberg.deletes.PositionDelete;
import org.apache.iceberg.deletes.PositionDeleteWriter;
import org.apache.iceberg.encryption.EncryptedOutputFile;
import org.apache.iceberg.hadoop.HadoopFileIO;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.DataWriter;
import org.apache.iceberg.io.OutputFileFactory;
import org.apache.iceberg.rest.RESTCatalogAdapter;
import org.apache.iceberg.rest.RESTCatalogServlet;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.servlet.ServletContextHandler;
import org.eclipse.jetty.servlet.ServletHolder;

/**
 * Iceberg's Java library at the tests' service: a request in JSON on each line of stdin, and its
 * answer on a line of stdout. It reads tables, writes to them as other engines do, and serves REST.
 */
@SuppressWarnings("deprecation") // GenericAppenderFactory, whose successor is not public.
public final class Peer {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final Configuration HADOOP = new Configuration();
  private static final Deque<Closeable> OPEN = new ArrayDeque<>();

  private Peer() {}

  public static void main(String[] arguments) throws IOException {
    BufferedReader in =
        new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    PrintStream out = new PrintStream(System.out, true, StandardCharsets.UTF_8);
    for (String line = in.readLine(); line != null; line = in.readLine()) {
      Map<String, Object> answer = new HashMap<>();
      try {
        answer.put("result", answer(JSON.readTree(line)));
      } catch (Exception error) {
        error.printStackTrace();
        answer.put("error", error.toString());
      }
      // A JdbcCatalog would keep SQLite locked.
      while (!OPEN.isEmpty()) {
        OPEN.pop().close();
      }
      out.println(JSON.writeValueAsString(answer));
    }
    System.exit(0);
  }

  private static Object answer(JsonNode request) throws Exception {
    switch (request.get("do").asText()) {
      case "serve_rest":
        return serveRest(openCatalog(request));
      case "read":
        return Rows.read(table(request), request.path("branch").asText("main"));
      case "create":
        Schema schema = SchemaParser.fromJson(request.get("schema"));
        catalog(request)
            .createTable(
                name(request),
                schema,
                PartitionSpec.unpartitioned(),
                strings(request.get("properties")));
        return null;
      case "append":
        append(table(request), strings(request.get("row")));
        return null;
      case "compact":
        compact(table(request));
        return null;
      case "expire":
        table(request).expireSnapshots().expireOlderThan(Long.MAX_VALUE).retainLast(1).commit();
        return null;
      case "delete_position":
        deletePosition(table(request), request.get("position").asLong());
        return null;
      case "delete_equal":
        deleteEqual(table(request), strings(request.get("row")));
        return null;
      default:
        throw new IllegalArgumentException(request.toString());
    }
  }

  private static Map<String, String> strings(JsonNode object) {
    Map<String, String> map = new HashMap<>();
    object.properties().forEach(entry -> map.put(entry.getKey(), entry.getValue().asText()));
    return map;
  }

  /** Until the request is answered. */
  private static Catalog catalog(JsonNode request) {
    Catalog catalog = openCatalog(request);
    OPEN.push((Closeable) catalog);
    return catalog;
  }

  private static Catalog openCatalog(JsonNode request) {
    return CatalogUtil.buildIcebergCatalog("default", strings(request.get("catalog")), HADOOP);
  }

  private static TableIdentifier name(JsonNode request) {
    return TableIdentifier.parse(request.get("table").asText());
  }

  private static Table table(JsonNode request) {
    if (request.has("metadata")) {
      String location = request.get("metadata").asText();
      return new BaseTable(new StaticTableOperations(location, new HadoopFileIO(HADOOP)), location);
    }
    return catalog(request).loadTable(name(request));
  }

  private static int serveRest(Catalog backend) throws Exception {
    ServletContextHandler context = new ServletContextHandler();
    context.addServlet(
        new ServletHolder(new RESTCatalogServlet(new RESTCatalogAdapter(backend))), "/*");
    Server server = new Server(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
    server.setHandler(context);
    server.start();
    return ((ServerConnector) server.getConnectors()[0]).getLocalPort();
  }

  private static EncryptedOutputFile newFile(Table table) {
    return OutputFileFactory.builderFor(table, 0, 0)
        .operationId(UUID.randomUUID().toString())
        .format(FileFormat.PARQUET)
        .build()
        .newOutputFile();
  }

  private static DataFile write(Table table, Iterable<Record> rows) throws IOException {
    DataWriter<Record> writer =
        new GenericAppenderFactory(table.schema(), table.spec())
            .newDataWriter(newFile(table), FileFormat.PARQUET, null);
    try (writer) {
      writer.write(rows);
    }
    return writer.toDataFile();
  }

  private static Record record(Schema schema, Map<String, String> values) {
    Record row = GenericRecord.create(schema);
    values.forEach(row::setField);
    return row;
  }

  private static void append(Table table, Map<String, String> values) throws IOException {
    DataFile file = write(table, List.of(record(table.schema(), values)));
    table.newAppend().appendFile(file).commit();
  }

  /** All files into one, as Spark's rewrite_data_files does. */
  private static void compact(Table table) throws IOException {
    RewriteFiles rewrite =
        table.newRewrite().validateFromSnapshot(table.currentSnapshot().snapshotId());
    try (CloseableIterable<FileScanTask> tasks = table.newScan().planFiles();
        CloseableIterable<Record> rows = IcebergGenerics.read(table).build()) {
      tasks.forEach(task -> rewrite.deleteFile(task.file()));
      rewrite.addFile(write(table, rows)).commit();
    }
  }

  /** Of the table's first file, as a DELETE does under merge-on-read. */
  private static void deletePosition(Table table, long position) throws IOException {
    PositionDeleteWriter<Record> writer =
        new GenericAppenderFactory(table.schema(), table.spec())
            .newPosDeleteWriter(newFile(table), FileFormat.PARQUET, null);
    try (writer;
        CloseableIterable<FileScanTask> tasks = table.newScan().planFiles()) {
      String file = tasks.iterator().next().file().location();
      writer.write(PositionDelete.<Record>create().set(file, position));
    }
    table.newRowDelta().addDeletes(writer.toDeleteFile()).commit();
  }

  /** As Flink and SeaTunnel delete. */
  private static void deleteEqual(Table table, Map<String, String> values) throws IOException {
    Schema key = table.schema().select(values.keySet());
    int[] ids = key.columns().stream().mapToInt(field -> field.fieldId()).toArray();
    EqualityDeleteWriter<Record> writer =
        new GenericAppenderFactory(table.schema(), table.spec(), ids, key, null)
            .newEqDeleteWriter(newFile(table), FileFormat.PARQUET, null);
    try (writer) {
      writer.write(record(key, values));
    }
    table.newRowDelta().addDeletes(writer.toDeleteFile()).commit();
  }
}
