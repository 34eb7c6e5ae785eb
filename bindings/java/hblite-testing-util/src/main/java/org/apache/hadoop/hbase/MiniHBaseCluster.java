package org.apache.hadoop.hbase;

import java.io.IOException;
import org.apache.hadoop.hbase.master.HMaster;
import org.apache.hadoop.hbase.regionserver.HRegionServer;

/** Stands in for HBase's class. The server is another process, so it has no objects to hand out. */
public class MiniHBaseCluster extends HBaseCluster {
  private final HBaseTestingUtility utility;

  MiniHBaseCluster(HBaseTestingUtility utility) {
    super(utility.getConfiguration());
    this.utility = utility;
  }

  public ClusterMetrics getClusterMetrics() throws IOException {
    return utility.getAdmin().getClusterMetrics();
  }

  public int getNumLiveRegionServers() throws IOException {
    return utility.getAdmin().getRegionServers().size();
  }

  /** The server is ready as soon as it has started. */
  public boolean waitForActiveAndReadyMaster() throws IOException {
    return getClusterMetrics().getMasterName() != null;
  }

  public void flushcache() throws IOException {
    utility.flush();
  }

  public void flushcache(TableName table) throws IOException {
    utility.flush(table);
  }

  public void compact(boolean major) throws IOException {
    utility.compact(major);
  }

  public void compact(TableName table, boolean major) throws IOException {
    utility.compact(table, major);
  }

  public void shutdown() throws IOException {
    utility.shutdownMiniCluster();
  }

  public HMaster getMaster() {
    throw HBaseTestingUtility.refuse("MiniHBaseCluster.getMaster");
  }

  public HRegionServer getRegionServer(int index) throws IOException {
    throw HBaseTestingUtility.refuse("MiniHBaseCluster.getRegionServer");
  }
}
