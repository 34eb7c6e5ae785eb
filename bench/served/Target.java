package hblite.bench;

import hblite.support.Server;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptorBuilder;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.Durability;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;

/** A server under test, with a connection of the stock client to it. */
final class Target implements AutoCloseable {
  final Connection connection;
  final Admin admin;
  final int thriftPort;
  private final List<Process> processes;

  /** `processes` are all that serve, such as HBase and its Thrift gateway. */
  Target(Server server, int thriftPort, List<Process> processes) throws IOException {
    Configuration configuration = HBaseConfiguration.create();
    server.clientKeys().forEach(configuration::set);
    connection = ConnectionFactory.createConnection(configuration);
    admin = connection.getAdmin();
    this.thriftPort = thriftPort;
    this.processes = processes;
  }

  /** HBase cannot fsync a local folder, so both servers get SYNC_WAL. */
  static TableDescriptorBuilder describe(TableName table) {
    return TableDescriptorBuilder.newBuilder(table)
        .setColumnFamily(ColumnFamilyDescriptorBuilder.of(Rows.FAMILY))
        .setDurability(Durability.SYNC_WAL);
  }

  void drop(TableName table) throws IOException {
    admin.disableTable(table);
    admin.deleteTable(table);
  }

  void dropAll() throws IOException {
    for (TableName table : admin.listTableNames()) {
      drop(table);
    }
  }

  /** The CPU time so far, once flushes, compactions and compilers have come to rest. */
  Duration cpuOnceQuiet() throws InterruptedException {
    for (Duration before = cpu(); true; before = cpu()) {
      Thread.sleep(100);
      if (cpu().minus(before).toMillis() <= 20) {
        return before;
      }
    }
  }

  private Duration cpu() {
    return processes.stream()
        .map(process -> process.info().totalCpuDuration().orElseThrow())
        .reduce(Duration.ZERO, Duration::plus);
  }

  @Override
  public void close() throws IOException {
    connection.close();
  }
}
