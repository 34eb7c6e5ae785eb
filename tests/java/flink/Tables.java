package hblite.flink;

import hblite.support.Server;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeMap;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptorBuilder;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.util.Bytes;

/** A server's tables, as the connector is told of them and as HBase's own client sees them. */
final class Tables implements Closeable {
  private static final long YEAR_2021 = 1_609_459_200_000L;

  final Server server;
  final Configuration configuration = HBaseConfiguration.create();
  final Connection connection;
  private final Map<String, String> keys;

  /** `keys` are for every client. */
  Tables(Server server, Map<String, String> keys) throws IOException {
    this.server = server;
    this.keys = keys;
    server.clientKeys().forEach(configuration::set);
    keys.forEach(configuration::set);
    connection = ConnectionFactory.createConnection(configuration);
  }

  /** With the families f and g. */
  void create(String name, int versions, byte[]... splits) throws IOException {
    TableDescriptorBuilder table = TableDescriptorBuilder.newBuilder(TableName.valueOf(name));
    for (String family : List.of("f", "g")) {
      table.setColumnFamily(
          ColumnFamilyDescriptorBuilder.newBuilder(Bytes.toBytes(family))
              .setMaxVersions(versions)
              .build());
    }
    if (splits.length == 0) {
      connection.getAdmin().createTable(table.build());
    } else {
      connection.getAdmin().createTable(table.build(), splits);
    }
  }

  /** The connector's options for a table. Each that is given is "key=value". */
  Map<String, String> options(String table, String... given) {
    Map<String, String> options = new TreeMap<>();
    options.put("connector", "hbase-2.2");
    options.put("table-name", table);
    options.put("zookeeper.quorum", "127.0.0.1:" + server.zooKeeperPort());
    keys.forEach((key, value) -> options.put("properties." + key, value));
    for (String option : given) {
      options.put(option.split("=")[0], option.split("=")[1]);
    }
    return options;
  }

  /** The statement that shows Flink the table. */
  String declare(String alias, String table, String columns, String... given) {
    StringJoiner with = new StringJoiner(", ");
    options(table, given).forEach((key, value) -> with.add("'" + key + "' = '" + value + "'"));
    return "CREATE TABLE %s (%s) WITH (%s)".formatted(alias, columns, with);
  }

  /** A line for each row, with every version. Only the timestamps that a job chose are shown. */
  List<String> cells(String name) throws IOException {
    List<String> lines = new ArrayList<>();
    try (Table table = connection.getTable(TableName.valueOf(name));
        ResultScanner rows = table.getScanner(new Scan().readAllVersions())) {
      for (Result row = rows.next(); row != null; row = rows.next()) {
        StringBuilder line = new StringBuilder(Bytes.toStringBinary(row.getRow()));
        for (Cell cell : row.rawCells()) {
          line.append(' ').append(Bytes.toString(CellUtil.cloneFamily(cell)));
          line.append(':').append(Bytes.toString(CellUtil.cloneQualifier(cell)));
          line.append(cell.getTimestamp() < YEAR_2021 ? "@" + cell.getTimestamp() : "");
          line.append('=').append(Bytes.toStringBinary(CellUtil.cloneValue(cell)));
        }
        lines.add(line.toString());
      }
    }
    return lines;
  }

  @Override
  public void close() throws IOException {
    connection.close();
  }
}
