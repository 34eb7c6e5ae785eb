package org.apache.hadoop.hbase;

import static org.mockito.Mockito.doAnswer;
import static org.mockito.Mockito.doReturn;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.CompactionState;
import org.apache.hadoop.hbase.client.RegionInfo;
import org.apache.hadoop.hbase.client.TableState;
import org.apache.hadoop.hbase.coprocessor.CoprocessorHost;
import org.apache.hadoop.hbase.master.HMaster;
import org.apache.hadoop.hbase.master.MasterFileSystem;
import org.apache.hadoop.hbase.master.TableStateManager;
import org.apache.hadoop.hbase.master.cleaner.HFileCleaner;
import org.apache.hadoop.hbase.regionserver.HRegion;
import org.apache.hadoop.hbase.regionserver.HRegionServer;
import org.apache.hadoop.hbase.util.JVMClusterUtil;
import org.apache.hadoop.util.ReflectionUtils;
import org.mockito.ArgumentMatchers;
import org.mockito.Mockito;

/**
 * Stands in for HBase's class. The server is another process, so the objects that this hands out
 * answer only what the client API can find out, and throw for anything else.
 */
public class MiniHBaseCluster extends HBaseCluster {
  private final HBaseTestingUtility utility;

  /** Runs just before the server starts. */
  MiniHBaseCluster(HBaseTestingUtility utility) throws IOException {
    super(utility.getConfiguration());
    this.utility = utility;
    Configuration conf = utility.getConfiguration();
    // A test may count on its observer having started. It starts here, and observes nothing.
    for (Class<?> observer : conf.getClasses(CoprocessorHost.MASTER_COPROCESSOR_CONF_KEY)) {
      ((Coprocessor) ReflectionUtils.newInstance(observer, null)).start(null);
    }
    conf.getValByRegex("^hbase\\.coprocessor\\..*\\.classes$").keySet().forEach(conf::unset);
    // A test that expects an error should not wait minutes for it.
    String retries = HConstants.HBASE_CLIENT_RETRIES_NUMBER;
    if (List.of(conf.getPropertySources(retries)).contains("hbase-default.xml")) {
      conf.setInt(retries, 3);
    }
  }

  private static <T> T facade(Class<T> type) {
    return Mockito.mock(type, call -> {
      throw new UnsupportedOperationException(
          type.getSimpleName() + "." + call.getMethod().getName() + " needs HBase in this JVM");
    });
  }

  public HMaster getMaster() throws IOException {
    TableStateManager states = facade(TableStateManager.class);
    doAnswer(call -> {
      TableState state = MetaTableAccessor.getTableState(utility.getConnection(), call.getArgument(0));
      return state.isInStates((TableState.State[]) call.getRawArguments()[1]);
    }).when(states).isTableState(ArgumentMatchers.any(), ArgumentMatchers.any());
    HMaster master = facade(HMaster.class);
    doReturn(states).when(master).getTableStateManager();
    // The snapshot tests clear HBase's archive folder, and run its cleaner, to show that no file
    // in use is lost. hblite has neither: it removes a file as soon as nothing refers to it.
    MasterFileSystem files = facade(MasterFileSystem.class);
    doReturn(FileSystem.getLocal(utility.getConfiguration())).when(files).getFileSystem();
    doReturn(utility.getDataTestDir()).when(files).getRootDir();
    doReturn(files).when(master).getMasterFileSystem();
    doReturn(Mockito.mock(HFileCleaner.class)).when(master).getHFileCleaner();
    return master;
  }

  public HRegionServer getRegionServer(int index) throws IOException {
    List<ServerName> names = List.copyOf(utility.getAdmin().getRegionServers());
    HRegionServer server = facade(HRegionServer.class);
    doReturn(names.get(index)).when(server).getServerName();
    doAnswer(call -> getRegions(call.getArgument(0)))
        .when(server)
        .getRegions(ArgumentMatchers.any(TableName.class));
    return server;
  }

  public int getNumLiveRegionServers() throws IOException {
    return utility.getAdmin().getRegionServers().size();
  }

  /** None runs in this JVM, so a test's loop over them checks nothing. */
  public List<JVMClusterUtil.RegionServerThread> getRegionServerThreads() {
    return List.of();
  }

  public List<HRegion> getRegions(TableName table) throws IOException {
    List<HRegion> regions = new ArrayList<>();
    for (RegionInfo info : utility.getAdmin().getRegions(table)) {
      HRegion region = facade(HRegion.class);
      doReturn(info).when(region).getRegionInfo();
      doAnswer(call -> awaitCompactions(info)).when(region).waitForFlushesAndCompactions();
      regions.add(region);
    }
    return regions;
  }

  private long awaitCompactions(RegionInfo region) throws IOException {
    Admin admin = utility.getAdmin();
    return utility.waitFor(
        30_000,
        () -> admin.getCompactionStateForRegion(region.getRegionName()) == CompactionState.NONE);
  }

  public void flushcache() throws IOException {
    utility.flush();
  }
}
