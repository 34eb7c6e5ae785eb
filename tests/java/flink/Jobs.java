package hblite.flink;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.CRC32;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.connector.hbase.source.TableInputSplit;
import org.apache.flink.connector.hbase.util.HBaseTableSchema;
import org.apache.flink.connector.hbase2.source.HBaseRowDataInputFormat;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.api.StatementSet;
import org.apache.flink.table.api.TableDescriptor;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.apache.flink.util.ExceptionUtils;
import org.apache.hadoop.hbase.util.Bytes;

/** The jobs whose rows must be the same on hblite and on HBase. */
final class Jobs {
  static final String KEY = "k INT, PRIMARY KEY (k) NOT ENFORCED, ";
  static final String NUMBERS = KEY + "f ROW<square BIGINT, word STRING>, g ROW<parent INT>";
  private static final int COUNT = 5000;

  /** Each that the connector takes, and two values of it. */
  private static final String[][] TYPES = {
    {"BOOLEAN", "TRUE", "FALSE"},
    {"TINYINT", "-128", "127"},
    {"SMALLINT", "-32768", "32767"},
    {"INT", "-2147483648", "0"},
    {"BIGINT", "-1", "9223372036854775807"},
    {"FLOAT", "-1.5", "3.4E38"},
    {"DOUBLE", "4.9E-324", "-0.1"},
    {"DECIMAL(38, 10)", "'-1234567890123456789012345678.0123456789'", "0"},
    {"CHAR(3)", "'abc'", "'a'"},
    {"VARCHAR(8)", "'null'", "''"},
    {"STRING", "U&'\\00E9\\4E2D'", "'N/A'"},
    {"BINARY(2)", "x'00FF'", "x'8000'"},
    {"BYTES", "x'000102'", "x''"},
    {"DATE", "'1969-12-31'", "'2024-02-29'"},
    {"TIME", "'00:00:00'", "'23:59:59'"},
    {"TIMESTAMP(3)", "'1969-12-31 23:59:59.999'", "'2024-02-29 01:02:03.004'"},
    {"TIMESTAMP_LTZ(3)", "'1970-01-01 00:00:00'", "'2024-02-29 01:02:03.004'"},
    {"INTERVAL YEAR TO MONTH", "INTERVAL '-1-2' YEAR TO MONTH", "INTERVAL '3' MONTH"},
    {"INTERVAL DAY TO SECOND(3)", "INTERVAL '1 02:03:04.005' DAY TO SECOND", "INTERVAL '-1' HOUR"}
  };

  private final Flink flink;
  private final Tables tables;
  private final List<String> lines = new ArrayList<>();

  private Jobs(Flink flink, Tables tables) {
    this.flink = flink;
    this.tables = tables;
  }

  /** Returns what they gave, under headings. */
  static List<String> run(Flink flink, Tables tables) throws Exception {
    Jobs jobs = new Jobs(flink, tables);
    jobs.types();
    jobs.sourcesAndSinks();
    jobs.lookups();
    jobs.changelogs();
    jobs.metadata();
    jobs.failures();
    jobs.note("A job whose regions split", digest(Survival.splits(flink, tables)));
    return jobs.lines;
  }

  private void note(String heading, List<String> rows) {
    lines.add("# " + heading);
    lines.addAll(rows);
  }

  /** Stands for more rows than are worth reading. */
  private static List<String> digest(List<String> rows) {
    CRC32 sum = new CRC32();
    sum.update(Bytes.toBytes(String.join("\n", rows)));
    return List.of("%d rows, with the CRC %08x".formatted(rows.size(), sum.getValue()));
  }

  /** The numbers from 1, as n, with a processing time. */
  static String sequence(String name, int count) {
    return """
    CREATE TABLE %s (n INT, arrived AS PROCTIME()) WITH ('connector' = 'datagen',
      'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '%d',
      'rows-per-second' = '1000000')
    """
        .formatted(name, count);
  }

  /** Fills a table of NUMBERS from a sequence. */
  static String fill(String table, String sequence) {
    return ("INSERT INTO %s SELECT n, ROW(CAST(n AS BIGINT) * n, 'w' || CAST(n AS STRING)),"
            + " ROW(n / 2) FROM %s")
        .formatted(table, sequence);
  }

  private void types() throws Exception {
    List<String> columns = new ArrayList<>();
    List<List<String>> rows = List.of(new ArrayList<>(), new ArrayList<>(), new ArrayList<>());
    for (String[] type : TYPES) {
      columns.add("`" + type[0].replaceAll("\\(.*| TO.*", "").replace(' ', '_') + "` " + type[0]);
      for (int i = 0; i < 3; i++) {
        rows.get(i).add(typed(i < 2 ? type[i + 1] : "NULL", type[0]));
      }
    }
    // CREATE TABLE has no syntax for an interval.
    Schema schema =
        Schema.newBuilder()
            .column("k", "INT NOT NULL")
            .column("f", "ROW<" + join(columns) + ">")
            .primaryKey("k")
            .build();
    List<String> selects = new ArrayList<>();
    rows.forEach(row -> selects.add("SELECT %d, ROW(%s)".formatted(selects.size(), join(row))));

    Flink.Session session = flink.session(Map.of());
    StatementSet writes = session.tables().createStatementSet();
    for (String table : List.of("types", "literals")) {
      tables.create(table, 1);
      TableDescriptor.Builder descriptor = TableDescriptor.forConnector("hbase-2.2").schema(schema);
      String literal = table.equals("types") ? "null" : "N/A";
      tables.options(table, "null-string-literal=" + literal).forEach(descriptor::option);
      session.tables().createTable(table, descriptor.build());
      writes.addInsertSql("INSERT INTO " + table + " " + String.join(" UNION ALL ", selects));
    }
    writes.execute().await();
    note("Every type, and nulls, as cells", tables.cells("types"));
    note("With another null literal", tables.cells("literals"));
    note("Read back", session.rows("SELECT 1, * FROM types UNION ALL SELECT 2, * FROM literals"));
  }

  /** SQL casts nothing to an interval. */
  private static String typed(String value, String type) {
    if (!type.startsWith("INTERVAL")) {
      return "CAST(" + value + " AS " + type + ")";
    }
    String one = "INTERVAL '1' " + type.split(" ")[1];
    return value.equals("NULL") ? one + " * CAST(NULL AS INT)" : value;
  }

  private static String join(List<String> parts) {
    return String.join(", ", parts);
  }

  private void sourcesAndSinks() throws Exception {
    Flink.Session session = flink.session(Map.of());
    session.run(sequence("counting", COUNT));
    session.run(sequence("few", 50));
    String flush = "sink.buffer-flush.";
    String[][] sinks = {
      {"numbers", "counting", "sink.parallelism=2"},
      {"by_size", "counting", flush + "max-size=10kb", flush + "max-rows=0"},
      {"by_timer", "counting", flush + "interval=5ms", flush + "max-rows=100000"},
      {"unbuffered", "few", flush + "max-size=0", flush + "max-rows=0"}
    };
    StatementSet writes = session.tables().createStatementSet();
    for (String[] sink : sinks) {
      // The last region stays empty.
      tables.create(sink[0], 1, Bytes.toBytes(30), Bytes.toBytes(2500), Bytes.toBytes(COUNT + 1));
      String[] options = Arrays.copyOfRange(sink, 2, sink.length);
      session.run(tables.declare(sink[0], sink[0], NUMBERS, options));
      writes.addInsertSql(fill(sink[0], sink[1]));
    }
    writes.execute().await();
    for (String[] sink : sinks) {
      note("The sink " + sink[0], digest(tables.cells(sink[0])));
    }

    HBaseTableSchema schema = new HBaseTableSchema();
    schema.addColumn("f", "word", String.class);
    List<String> splits = new ArrayList<>();
    for (TableInputSplit split :
        new HBaseRowDataInputFormat(tables.configuration, "numbers", schema, "null")
            .createInputSplits(1)) {
      splits.add(
          "[%s, %s)"
              .formatted(
                  Bytes.toStringBinary(split.getStartRow()),
                  Bytes.toStringBinary(split.getEndRow())));
    }
    note("A split for each region", splits);
    note("A parallel scan", digest(session.rows("SELECT * FROM numbers")));

    Flink.Session batch = flink.session(Map.of("execution.runtime-mode", "batch"));
    batch.run(tables.declare("numbers", "numbers", NUMBERS));
    note(
        "One family, in batch mode",
        batch.rows("SELECT COUNT(*), SUM(g.parent), MAX(k) FROM numbers WHERE g.parent > 10"));
  }

  private void lookups() throws Exception {
    Flink.Session session = flink.session(Map.of());
    session.run(sequence("probes", 2000));
    // Keys repeat, and a sixth of them have no row.
    session.run("CREATE VIEW keys_ AS SELECT n, MOD(n, 1000) * 6 AS k, arrived FROM probes");
    List<String> joins = new ArrayList<>();
    for (String kind : List.of("blocking", "async", "cached")) {
      session.run(
          tables.declare(
              kind,
              "numbers",
              NUMBERS,
              "lookup.async=" + kind.equals("async"),
              "lookup.cache=" + (kind.equals("cached") ? "PARTIAL" : "NONE"),
              "lookup.partial-cache.max-rows=500"));
      joins.add(
          ("SELECT CAST('%s' AS STRING), p.n, t.f, t.g FROM keys_ AS p"
                  + " LEFT JOIN %<s FOR SYSTEM_TIME AS OF p.arrived AS t ON p.k = t.k")
              .formatted(kind));
    }
    List<String> rows = session.rows(String.join(" UNION ALL ", joins));
    note("Lookup joins", digest(rows));
    note("Of them", rows.stream().filter(row -> row.matches(".*, (7|999), .*")).toList());
  }

  /** Sends a changelog of (k, a, b) to a sink, through `select`. */
  private void write(String declaration, String select, Row... changes) throws Exception {
    Flink.Session session = flink.session(Map.of("parallelism.default", "1"));
    session.run(declaration);
    String[] names = {"k", "a", "b"};
    var type = Types.ROW_NAMED(names, Types.INT, Types.STRING, Types.LONG);
    var stream = session.streams().fromData(List.of(changes), type);
    Schema schema =
        Schema.newBuilder()
            .column("k", "INT NOT NULL")
            .column("a", "STRING")
            .column("b", "BIGINT")
            .primaryKey("k")
            .build();
    var table = session.tables().fromChangelogStream(stream, schema, ChangelogMode.upsert());
    session.tables().createTemporaryView("changes", table);
    session.run("INSERT INTO sink SELECT " + select + " FROM changes");
  }

  private static Row put(int key, String text, Long number) {
    return Row.ofKind(RowKind.UPDATE_AFTER, key, text, number);
  }

  private static Row delete(int key, Long number) {
    return Row.ofKind(RowKind.DELETE, key, null, number);
  }

  /** Only the end of a job flushes, so that what a buffer merges does not depend on timing. */
  private String sink(String table, String columns, String... options) {
    List<String> all = new ArrayList<>(List.of(options));
    all.add("sink.buffer-flush.interval=0");
    return tables.declare("sink", table, KEY + columns, all.toArray(String[]::new));
  }

  private void changelogs() throws Exception {
    tables.create("changed", 1);
    String columns = "f ROW<a STRING>, g ROW<b BIGINT>";
    String select = "k, ROW(a), ROW(b)";
    write(
        sink("changed", columns),
        select,
        put(1, "replaced in the buffer", 1L),
        put(1, "one", 1L),
        put(2, "two", 2L),
        put(3, "three", 3L),
        put(4, "four", 4L),
        put(5, "deleted in the buffer", 5L),
        delete(5, null));
    note("Upserts", tables.cells("changed"));
    write(
        sink("changed", columns, "sink.ignore-null-value=true"),
        select,
        put(1, null, 10L),
        put(2, "second", 20L),
        put(3, "", 0L),
        delete(3, null));
    note("A delete, and a null that is ignored", tables.cells("changed"));
    write(sink("changed", columns), select, put(2, "", 0L), delete(2, null), put(4, null, null));
    note("A delete takes one version, and the one before shows again", tables.cells("changed"));
  }

  private void metadata() throws Exception {
    tables.create("dated", 3);
    String dated = "f ROW<a STRING>, `timestamp` TIMESTAMP_LTZ(3) METADATA";
    String select = "k, ROW(a), TO_TIMESTAMP_LTZ(b, 3)";
    write(sink("dated", dated), select, put(1, "b", 2000L), put(2, "b", 2000L));
    write(sink("dated", dated), select, put(1, "a", 1000L), put(2, "", 2000L), delete(2, 2000L));
    note("Timestamps", tables.cells("dated"));

    // Cells dated 1970 are past a TTL of a day, but not past one of a thousand years.
    tables.create("mortal", 1);
    write(
        sink("mortal", dated + ", ttl BIGINT METADATA"),
        "k, ROW(a), TO_TIMESTAMP_LTZ(5000, 3), b",
        put(1, "expired", 86_400_000L),
        put(2, "alive", 1000 * 365 * 86_400_000L));
    note("TTLs", tables.cells("mortal"));
  }

  private void failures() throws Exception {
    Flink.Session session = flink.session(Map.of("parallelism.default", "1"));
    session.run(sequence("one_row", 1));
    session.run(tables.declare("no_table", "no_table", NUMBERS, "lookup.max-retries=0"));
    // The connector drops a failure of its last flush, so each row is flushed before that.
    String columns = KEY + "h ROW<a INT>";
    session.run(tables.declare("no_family", "numbers", columns, "sink.buffer-flush.max-rows=1"));
    List<String> outcomes = new ArrayList<>();
    for (String sql :
        List.of(
            "SELECT * FROM no_table",
            fill("no_table", "one_row"),
            "SELECT t.f FROM one_row JOIN no_table FOR SYSTEM_TIME AS OF arrived AS t ON n = t.k",
            "SELECT * FROM no_family",
            "INSERT INTO no_family SELECT n, ROW(n) FROM one_row")) {
      try {
        outcomes.add(session.rows(sql).toString());
      } catch (RuntimeException e) {
        String trace = ExceptionUtils.stringifyException(e);
        Matcher cause =
            Pattern.compile("(TableNotFound|NoSuchColumnFamily)Exception").matcher(trace);
        outcomes.add(cause.find() ? cause.group() : trace);
      }
    }
    note("Missing tables and families", outcomes);
  }
}
