package hblite.differential;

import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.coprocessor.ObserverContext;
import org.apache.hadoop.hbase.coprocessor.RegionCoprocessor;
import org.apache.hadoop.hbase.coprocessor.RegionCoprocessorEnvironment;
import org.apache.hadoop.hbase.coprocessor.RegionObserver;
import org.apache.hadoop.hbase.regionserver.FlushLifeCycleTracker;
import org.apache.hadoop.hbase.regionserver.InternalScanner;
import org.apache.hadoop.hbase.regionserver.RegionScanner;
import org.apache.hadoop.hbase.regionserver.Store;
import org.apache.hadoop.hbase.regionserver.StoreFile;
import org.apache.hadoop.hbase.regionserver.compactions.CompactionLifeCycleTracker;

/**
 * Runs inside HBase, which leaves a scanner open for a minute after a RuntimeException. Until then
 * a flush or compaction would keep extra cells for it, so this closes it first.
 */
public final class LeakGuard implements RegionCoprocessor, RegionObserver {
  private final Set<InternalScanner> open = ConcurrentHashMap.newKeySet();

  @Override
  public Optional<RegionObserver> getRegionObserver() {
    return Optional.of(this);
  }

  @Override
  public RegionScanner postScannerOpen(
      ObserverContext<RegionCoprocessorEnvironment> context, Scan scan, RegionScanner scanner) {
    open.add(scanner);
    return scanner;
  }

  @Override
  public void postScannerClose(
      ObserverContext<RegionCoprocessorEnvironment> context, InternalScanner scanner) {
    open.remove(scanner);
  }

  @Override
  public void preFlush(
      ObserverContext<RegionCoprocessorEnvironment> context, FlushLifeCycleTracker tracker)
      throws IOException {
    closeAll();
  }

  @Override
  public void preCompactSelection(
      ObserverContext<RegionCoprocessorEnvironment> context,
      Store store,
      List<? extends StoreFile> candidates,
      CompactionLifeCycleTracker tracker)
      throws IOException {
    closeAll();
  }

  /** The flush of a region that closes does not pass through preFlush. */
  @Override
  public void preClose(ObserverContext<RegionCoprocessorEnvironment> context, boolean aborting)
      throws IOException {
    closeAll();
  }

  private void closeAll() throws IOException {
    for (InternalScanner scanner : open) {
      if (open.remove(scanner)) {
        scanner.close();
      }
    }
  }
}
