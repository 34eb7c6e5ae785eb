package example;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.apache.hadoop.hbase.HBaseTestingUtility;
import org.junit.jupiter.api.Test;

/** Written for HBase's mini cluster. Only the dependency in pom.xml makes it run on hblite. */
class MiniClusterTest {
  @Test
  void eachUserHasARow() throws Exception {
    HBaseTestingUtility utility = new HBaseTestingUtility();
    utility.startMiniCluster();
    try {
      Sessions sessions = new Sessions(utility.getConnection());
      sessions.createTable();
      sessions.visit("ann");
      sessions.visit("bob");
      utility.flush(Sessions.TABLE);
      assertEquals(2, utility.countRows(Sessions.TABLE));
    } finally {
      utility.shutdownMiniCluster();
    }
  }
}
