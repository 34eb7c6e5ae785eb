package example;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import org.apache.hadoop.hbase.HBaseTestingUtility;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Table;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The stand-in HBaseTestingUtility, with no more on the classpath than its artifact brings. */
class StandInTest {
  private static final TableName NAME = TableName.valueOf("t");
  private static final byte[] F = {'f'};

  private final HBaseTestingUtility utility = new HBaseTestingUtility();

  @AfterEach
  void stop() throws IOException {
    utility.shutdownMiniCluster();
  }

  @Test
  void startsInPartsAndRestartsWithItsData() throws Exception {
    int port = utility.startMiniZKCluster().getClientPort();
    utility.startMiniHBaseCluster();
    assertEquals("127.0.0.1:" + port + ":/hbase", utility.getClusterKey());
    Table table = utility.createMultiRegionTable(NAME, F);
    utility.loadNumericRows(table, F, 0, 10);
    utility.deleteNumericRows(table, F, 0, 3);
    utility.flush();
    utility.compact(true);
    utility.shutdownMiniHBaseCluster();
    utility.restartHBaseCluster(1);
    utility.waitTableAvailable(NAME);
    assertEquals(7, utility.countRows(NAME));
    assertEquals(0, utility.countRows(utility.deleteTableData(NAME)));
    utility.getControls().reset();
    assertEquals(0, utility.getAdmin().listTableNames().length);
  }

  @Test
  void keysReachTheServer() throws Exception {
    utility.getConfiguration().setInt("hbase.server.keyvalue.maxsize", 100);
    utility.startMiniCluster();
    Table table = utility.createTable(NAME, F);
    table.put(new Put(F).addColumn(F, F, F));
    assertThrows(IOException.class, () -> table.put(new Put(F).addColumn(F, F, new byte[200])));
  }

  @Test
  void aCoprocessorIsRefusedByName() {
    utility.getConfiguration().set("hbase.coprocessor.region.classes", "my.Observer");
    Exception refused =
        assertThrows(UnsupportedOperationException.class, utility::startMiniCluster);
    assertTrue(refused.getMessage().contains("my.Observer"));
  }
}
