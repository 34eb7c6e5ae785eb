package hblite.bench;

import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.hbase.TableName;

/** happybase through a Thrift gateway. Each line is one run of happybase_line.py. */
final class HappybaseLines {
  private static final TableName TABLE = TableName.valueOf("happy");

  private HappybaseLines() {}

  static Map<String, Line> basics() {
    return of("get", "put", "scan");
  }

  /** No target applies to these. */
  static Map<String, Line> features() {
    return of(
        "filtered-scan",
        "multi-get",
        "short-scan",
        "cell-versions",
        "increment",
        "put-and-get-1mb",
        "regions",
        "delete");
  }

  /** The load, and then the lines of those names. */
  private static Map<String, Line> of(String... names) {
    Map<String, Line> lines = new LinkedHashMap<>();
    lines.put(
        "load",
        target -> {
          target.admin.createTable(Target.describe(TABLE).build());
          return run(target, "load");
        });
    List.of(names).forEach(name -> lines.put(name, target -> run(target, name)));
    return lines;
  }

  private static Line.Tally run(Target target, String name) throws Exception {
    Process python =
        new ProcessBuilder(
                System.getProperty("hblite.python"),
                "bench/served/happybase_line.py",
                Integer.toString(target.thriftPort),
                TABLE.getNameAsString(),
                name,
                Double.toString(Line.SECONDS))
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start();
    String output = python.inputReader().readLine();
    if (python.waitFor() != 0) {
      throw new IOException("happybase failed on the line " + name);
    }
    String[] fields = output.split(" ");
    return new Line.Tally(
        Long.parseLong(fields[0]),
        Double.parseDouble(fields[1]),
        Double.parseDouble(fields[2]),
        Double.parseDouble(fields[3]));
  }
}
