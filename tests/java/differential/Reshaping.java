package hblite.differential;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.regex.Pattern;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.*;

/**
 * Runs the steps on regions and snapshots. A script names a region by a row of it. Its snapshots
 * and clones take their names from its own table, so that scripts can run side by side.
 */
final class Reshaping {
  private final Admin admin;
  private final TableName home;

  Reshaping(Admin admin, TableName home) {
    this.admin = admin;
    this.home = home;
  }

  TableName cloneNamed(String name) {
    return TableName.valueOf(name.contains(":") ? name : home + "_" + name);
  }

  private String snapshotNamed(String name) {
    return home + "-" + name;
  }

  String run(TableName table, Term t) throws IOException {
    switch (t.name()) {
      case "split-at" -> await(admin.splitRegionAsync(regionOf(table, t.bytes(0)), t.bytes(0)));
      case "split-region" -> {
        byte[] key = t.arguments().size() > 1 ? t.bytes(1) : null;
        await(admin.splitRegionAsync(regionOf(table, t.bytes(0)), key));
      }
      case "merge" -> {
        byte[][] regions = new byte[t.arguments().size()][];
        for (int i = 0; i < regions.length; i++) {
          regions[i] = regionOf(table, t.bytes(i));
        }
        await(admin.mergeRegionsAsync(regions, false));
      }
      case "truncate-region" -> admin.truncateRegion(regionOf(table, t.bytes(0)));
      case "snapshot" -> admin.snapshot(describe(table, t));
      case "clone" -> admin.cloneSnapshot(snapshotNamed(t.text(0)), cloneNamed(t.text(1)));
      case "restore" -> admin.restoreSnapshot(snapshotNamed(t.text(0)), t.has("fail-safe"));
      case "delete-snapshot" -> admin.deleteSnapshot(snapshotNamed(t.text(0)));
      case "snapshots" -> {
        return snapshots().stream()
            .map(Reshaping::print)
            .toList()
            .toString()
            .replace(home + "", "");
      }
      default -> throw new Term.Malformed(t);
    }
    return "ok";
  }

  /** Deletes the script's snapshots and tables. */
  void cleanUp() throws IOException {
    for (SnapshotDescription snapshot : snapshots()) {
      admin.deleteSnapshot(snapshot.getName());
    }
    for (TableName table : admin.listTableNames(Pattern.compile(home + "(_.*)?"))) {
      if (admin.isTableEnabled(table)) {
        admin.disableTable(table);
      }
      admin.deleteTable(table);
    }
  }

  private byte[] regionOf(TableName table, byte[] row) throws IOException {
    return admin.getRegions(table).stream()
        .filter(region -> region.containsRow(row))
        .findFirst()
        .orElseThrow()
        .getRegionName();
  }

  private SnapshotDescription describe(TableName table, Term t) {
    return new SnapshotDescription(
        snapshotNamed(t.text(0)),
        table,
        t.has("skip-flush") ? SnapshotType.SKIPFLUSH : SnapshotType.FLUSH,
        t.option("owner").map(owner -> owner.text(0)).orElse(null),
        t.option("created").map(time -> Timestamps.parse(time.text(0))).orElse(-1L),
        -1,
        t.option("ttl").map(ttl -> Map.<String, Object>of("TTL", ttl.text(0))).orElse(null));
  }

  private List<SnapshotDescription> snapshots() throws IOException {
    return admin.listSnapshots(Pattern.compile("(hbase-failsafe-)?" + home + "-.*")).stream()
        .sorted(Comparator.comparing(SnapshotDescription::getName))
        .toList();
  }

  private static String print(SnapshotDescription snapshot) {
    long age = System.currentTimeMillis() - snapshot.getCreationTime();
    return "%s of %s: %s, version %d, ttl %d, owner '%s', taken %s"
        .formatted(
            snapshot.getName(),
            "table" + snapshot.getTableName(),
            snapshot.getType(),
            snapshot.getVersion(),
            snapshot.getTtl(),
            snapshot.getOwner(),
            age >= 0 && age < 3_600_000 ? "just now" : snapshot.getCreationTime());
  }

  private static void await(Future<Void> procedure) throws IOException {
    try {
      procedure.get();
    } catch (ExecutionException e) {
      throw e.getCause() instanceof IOException cause ? cause : new IOException(e);
    } catch (InterruptedException e) {
      throw new InterruptedIOException();
    }
  }
}
