package hblite.differential;

import java.io.IOException;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import org.apache.hadoop.hbase.NamespaceDescriptor;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.*;
import org.apache.hadoop.hbase.coprocessor.MultiRowMutationEndpoint;
import org.apache.hadoop.hbase.util.Bytes;

/** Runs the steps that go through Admin. Each returns only when the server has settled. */
final class Administration {
  /** A minor compaction leaves out a file of this size, and so must keep the markers. */
  static final int LARGE_FILE_BYTES = 100_000;

  private static final String COMPACTION_MIN = "hbase.hstore.compaction.min";
  private static final int JANITOR_TRIES = 200;

  private final Admin admin;
  private final Reshaping reshaping;
  private boolean compactsAfterFlush;

  Administration(Admin admin, Reshaping reshaping) {
    this.admin = admin;
    this.reshaping = reshaping;
  }

  /** The steps that answer. */
  String run(TableName table, Term t) throws IOException {
    return switch (t.name()) {
      case "table-exists" -> String.valueOf(admin.tableExists(table));
      case "is-enabled" -> String.valueOf(admin.isTableEnabled(table));
      case "describe" -> List.of(admin.getDescriptor(table).getColumnFamilies()).toString();
      case "regions" ->
          admin.getRegions(table).stream()
              .map(region -> "[" + Bytes.toStringBinary(region.getStartKey()) + "]")
              .collect(Collectors.joining());
      default -> change(table, t);
    };
  }

  private String change(TableName table, Term t) throws IOException {
    switch (t.name()) {
      case "create" -> create(table, t);
      case "modify" -> admin.modifyTable(table(table, t));
      case "add-family" -> admin.addColumnFamily(table, family(t));
      case "modify-family" -> admin.modifyColumnFamily(table, family(t));
      case "delete-family" -> admin.deleteColumnFamily(table, t.bytes(0));
      case "disable" -> admin.disableTable(table);
      case "enable" -> admin.enableTable(table);
      case "drop" -> admin.deleteTable(table);
      case "truncate" -> admin.truncateTable(table, t.has("keep-splits"));
      case "create-namespace" ->
          admin.createNamespace(NamespaceDescriptor.create(t.text(0)).build());
      case "delete-namespace" -> admin.deleteNamespace(t.text(0));
      case "describe-namespace" -> admin.getNamespaceDescriptor(t.text(0));
      case "flush" -> flush(table, t);
      case "major-compact" -> {
        if (t.arguments().isEmpty()) {
          admin.majorCompact(table);
        } else {
          admin.majorCompact(table, t.bytes(0));
        }
        awaitCompactions(table);
      }
      case "rewrite" -> rewrite(table);
      default -> {
        return reshaping.run(table, t);
      }
    }
    return "ok";
  }

  /**
   * For a table that has compactions off: gives each region files of its own, without which HBase
   * will not split or merge it. HBase may also compact by itself once it is allowed to. A second
   * compaction can drop markers that the first kept, so both servers get two.
   */
  private void rewrite(TableName table) throws IOException {
    allowCompactions(table, true);
    awaitCompactions(table);
    for (int i = 0; i < 2; i++) {
      admin.majorCompact(table);
      awaitCompactions(table);
    }
    allowCompactions(table, false);
    collectParents();
  }

  /** The janitor does not say when it has let go of a merge's parents, nor run twice at once. */
  private void collectParents() throws IOException {
    try {
      for (int i = 0; i < JANITOR_TRIES && admin.runCatalogJanitor() != 0; i++) {
        pause();
      }
    } catch (RetriesExhaustedException e) {
      // It trips over some splits that a snapshot has brought back, in any script's table. By then
      // it has begun on the merges.
      LockSupport.parkNanos(TimeUnit.SECONDS.toNanos(1));
    }
  }

  private void allowCompactions(TableName table, boolean allowed) throws IOException {
    TableDescriptorBuilder changed = TableDescriptorBuilder.newBuilder(admin.getDescriptor(table));
    admin.modifyTable(changed.setCompactionEnabled(allowed).build());
  }

  private void create(TableName table, Term t) throws IOException {
    compactsAfterFlush = t.has("minor-compactions");
    byte[][] splits =
        t.all().filter(o -> o.is("split")).map(o -> o.bytes(0)).toArray(byte[][]::new);
    if (splits.length == 0) {
      admin.createTable(table(table, t));
    } else {
      admin.createTable(table(table, t), splits);
    }
  }

  /** Compactions start only when a script says so, and their choice of files is forced. */
  private static TableDescriptor table(TableName name, Term t) throws IOException {
    TableDescriptorBuilder table = TableDescriptorBuilder.newBuilder(name);
    table.setValue(COMPACTION_MIN, "100").setValue("hbase.hregion.majorcompaction", "0");
    for (Term o : t.arguments()) {
      switch (o.name()) {
        case "family" -> table.setColumnFamily(family(o));
        case "minor-compactions" ->
            table
                .setValue(COMPACTION_MIN, o.text(0))
                .setValue("hbase.hstore.compaction.max.size", Integer.toString(LARGE_FILE_BYTES));
        case "endpoint" -> table.setCoprocessor(MultiRowMutationEndpoint.class.getName());
        case "coprocessor" -> table.setCoprocessor(o.text(0));
        case "split" -> {}
        default -> table.setValue(o.name(), o.text(0));
      }
    }
    return table.build();
  }

  private static ColumnFamilyDescriptor family(Term t) {
    ColumnFamilyDescriptorBuilder family = ColumnFamilyDescriptorBuilder.newBuilder(t.bytes(0));
    t.from(1).forEach(setting -> family.setValue(setting.name(), setting.text(0)));
    return family.build();
  }

  private void flush(TableName table, Term t) throws IOException {
    if (t.arguments().isEmpty()) {
      admin.flush(table);
    } else {
      admin.flush(table, t.bytes(0));
    }
    if (compactsAfterFlush) {
      // The server would start this one itself, but at a moment that we could not wait for.
      admin.compact(table);
      awaitCompactions(table);
    }
  }

  /** Asks for two quiet answers running, as HBase counts a compaction just after choosing it. */
  private void awaitCompactions(TableName table) throws IOException {
    for (int quiet = 0; quiet < 2; ) {
      pause();
      quiet = admin.getCompactionState(table) == CompactionState.NONE ? quiet + 1 : 0;
    }
  }

  private static void pause() {
    LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(15));
  }
}
