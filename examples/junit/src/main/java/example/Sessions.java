package example;

import java.io.IOException;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptorBuilder;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.util.Bytes;

/** Ordinary HBase code: counts a user's visits, and forgets them after an idle hour. */
public final class Sessions {
  static final TableName TABLE = TableName.valueOf("sessions");
  private static final byte[] FAMILY = Bytes.toBytes("s");
  private static final byte[] VISITS = Bytes.toBytes("visits");

  private final Connection connection;

  public Sessions(Connection connection) {
    this.connection = connection;
  }

  public void createTable() throws IOException {
    try (Admin admin = connection.getAdmin()) {
      admin.createTable(
          TableDescriptorBuilder.newBuilder(TABLE)
              .setColumnFamily(
                  ColumnFamilyDescriptorBuilder.newBuilder(FAMILY).setTimeToLive(3600).build())
              .build());
    }
  }

  /** Returns the number of this visit within its session. */
  public long visit(String user) throws IOException {
    try (Table table = connection.getTable(TABLE)) {
      return table.incrementColumnValue(Bytes.toBytes(user), FAMILY, VISITS, 1);
    }
  }

  public boolean isActive(String user) throws IOException {
    try (Table table = connection.getTable(TABLE)) {
      return table.exists(new Get(Bytes.toBytes(user)));
    }
  }
}
