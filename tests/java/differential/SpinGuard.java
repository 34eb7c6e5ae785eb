package hblite.differential;

import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.KeyValue;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.coprocessor.ObserverContext;
import org.apache.hadoop.hbase.coprocessor.RegionCoprocessor;
import org.apache.hadoop.hbase.coprocessor.RegionCoprocessorEnvironment;
import org.apache.hadoop.hbase.coprocessor.RegionObserver;
import org.apache.hadoop.hbase.filter.Filter;
import org.apache.hadoop.hbase.filter.FilterBase;

/**
 * Runs inside HBase, whose reversed scans can seek to the same cell for ever and so lose a handler
 * thread. It passes every hook of their filter through, and turns that loop into an exception.
 */
public final class SpinGuard implements RegionCoprocessor, RegionObserver {
  static final String MESSAGE = "This scan would seek for ever";

  @Override
  public Optional<RegionObserver> getRegionObserver() {
    return Optional.of(this);
  }

  @Override
  public void preScannerOpen(ObserverContext<RegionCoprocessorEnvironment> context, Scan scan) {
    if (scan.isReversed() && scan.hasFilter()) {
      scan.setFilter(new Guarded(scan.getFilter()));
    }
  }

  private static final class Guarded extends FilterBase {
    private static final int MOST_LOOKS_AT_A_ROW = 20_000;

    private final Filter filter;
    private int looks;

    Guarded(Filter filter) {
      this.filter = filter;
    }

    /** FuzzyRowFilter loops within one hook, where only the cell can see it. */
    private Cell watched(Cell cell) {
      look();
      return new KeyValue(cell) {
        @Override
        public byte[] getRowArray() {
          look();
          return super.getRowArray();
        }
      };
    }

    private void look() {
      if (++looks > MOST_LOOKS_AT_A_ROW) {
        throw new IllegalStateException(MESSAGE);
      }
    }

    @Override
    public Cell getNextCellHint(Cell cell) throws IOException {
      return filter.getNextCellHint(watched(cell));
    }

    @Override
    public void reset() throws IOException {
      looks = 0;
      filter.reset();
    }

    @Override
    public void setReversed(boolean reversed) {
      filter.setReversed(reversed);
    }

    @Override
    public boolean filterRowKey(Cell cell) throws IOException {
      return filter.filterRowKey(cell);
    }

    @Override
    public boolean filterAllRemaining() throws IOException {
      return filter.filterAllRemaining();
    }

    @Override
    public ReturnCode filterCell(Cell cell) throws IOException {
      return filter.filterCell(watched(cell));
    }

    @Override
    public Cell transformCell(Cell cell) throws IOException {
      return filter.transformCell(cell);
    }

    @Override
    public void filterRowCells(List<Cell> cells) throws IOException {
      filter.filterRowCells(cells);
    }

    @Override
    public boolean hasFilterRow() {
      return filter.hasFilterRow();
    }

    @Override
    public boolean filterRow() throws IOException {
      return filter.filterRow();
    }

    @Override
    public boolean isFamilyEssential(byte[] family) throws IOException {
      return filter.isFamilyEssential(family);
    }
  }
}
