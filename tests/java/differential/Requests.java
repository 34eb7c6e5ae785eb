package hblite.differential;

import java.io.IOException;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CompareOperator;
import org.apache.hadoop.hbase.KeyValue;
import org.apache.hadoop.hbase.client.*;
import org.apache.hadoop.hbase.io.TimeRange;
import org.apache.hadoop.hbase.protobuf.ProtobufUtil;
import org.apache.hadoop.hbase.protobuf.generated.ClientProtos.Condition;
import org.apache.hadoop.hbase.protobuf.generated.ClientProtos.MutationProto.MutationType;
import org.apache.hadoop.hbase.protobuf.generated.MultiRowMutationProtos.MutateRowsRequest;
import org.apache.hadoop.hbase.util.Bytes;

/** Turns terms into the client's reads and writes. */
final class Requests {
  private Requests() {}

  /** Anything that can be an item of a batch. */
  static Row action(Term t) throws IOException {
    return switch (t.name()) {
      case "get" -> get(t);
      case "check" -> check(t);
      case "mutate-row" -> rowMutations(t);
      default -> mutation(t);
    };
  }

  private static Mutation mutation(Term t) throws IOException {
    if (t.is("delete-row")) {
      return new Delete(t.bytes(0), time(t, 1));
    }
    Mutation mutation =
        switch (t.name()) {
          case "put" -> new Put(t.bytes(0));
          case "increment" -> new Increment(t.bytes(0));
          case "append" -> new Append(t.bytes(0));
          case "delete" -> new Delete(t.bytes(0));
          default -> throw new Term.Malformed(t);
        };
    for (Term part : t.from(1)) {
      if (mutation instanceof Delete delete) {
        addMarker(delete, part);
      } else {
        addPart(mutation, part);
      }
    }
    if (t.is("delete") && mutation.isEmpty()) {
      throw new Term.Malformed(t); // It would read the clock without saying so.
    }
    return mutation;
  }

  private static void addMarker(Delete delete, Term t) {
    switch (t.name()) {
      case "version" -> delete.addColumn(t.bytes(0), t.bytes(1), time(t, 2));
      case "column" -> delete.addColumns(t.bytes(0), t.bytes(1), time(t, 2));
      case "family" -> delete.addFamily(t.bytes(0), time(t, 1));
      case "family-version" -> delete.addFamilyVersion(t.bytes(0), time(t, 1));
      default -> throw new Term.Malformed(t);
    }
  }

  private static void addPart(Mutation mutation, Term t) throws IOException {
    switch (t.name()) {
      case "cell" -> addCell(mutation, t, t.bytes(3));
      case "number" -> addCell(mutation, t, Bytes.toBytes(Long.parseLong(t.text(3))));
      case "ttl" -> mutation.setTTL(Long.parseLong(t.text(0)));
      case "durability" -> mutation.setDurability(Durability.valueOf(t.text(0)));
      default -> {
        if (mutation instanceof Increment increment && t.is("time")) {
          increment.setTimeRange(time(t, 0), time(t, 1));
        } else if (mutation instanceof Append append && t.is("time")) {
          append.setTimeRange(time(t, 0), time(t, 1));
        } else if (mutation instanceof Increment increment && t.is("no-results")) {
          increment.setReturnResults(false);
        } else if (mutation instanceof Append append && t.is("no-results")) {
          append.setReturnResults(false);
        } else {
          throw new Term.Malformed(t);
        }
      }
    }
  }

  private static void addCell(Mutation mutation, Term t, byte[] value) throws IOException {
    Cell cell = new KeyValue(mutation.getRow(), t.bytes(0), t.bytes(1), time(t, 2), value);
    if (mutation instanceof Put put) {
      put.add(cell);
    } else if (mutation instanceof Increment increment) {
      increment.add(cell);
    } else {
      ((Append) mutation).add(cell);
    }
  }

  private static RowMutations rowMutations(Term t) throws IOException {
    RowMutations group = new RowMutations(t.bytes(0));
    for (Term part : t.from(1)) {
      group.add(mutation(part));
    }
    return group;
  }

  /** `(check ROW CONDITION ACTION [(time MIN MAX)])`. */
  private static CheckAndMutate check(Term t) throws IOException {
    CheckAndMutate.Builder builder = CheckAndMutate.newBuilder(t.bytes(0));
    Term c = t.at(1);
    switch (c.name()) {
      case "if" -> builder.ifMatches(c.bytes(0), c.bytes(1), Filters.operator(c, 2), c.bytes(3));
      case "if-absent" -> builder.ifNotExists(c.bytes(0), c.bytes(1));
      case "filter" -> builder.ifMatches(Filters.filter(c.at(0)));
      default -> throw new Term.Malformed(c);
    }
    builder.timeRange(timeRange(t));
    Term action = t.at(2);
    return switch (action.name()) {
      case "put" -> builder.build((Put) mutation(action));
      case "increment" -> builder.build((Increment) mutation(action));
      case "append" -> builder.build((Append) mutation(action));
      case "mutate-row" -> builder.build(rowMutations(action));
      default -> builder.build((Delete) mutation(action));
    };
  }

  /**
   * `(mutate-rows ROW PART...)`: each part is a mutation or `(given ROW CONDITION [(time ...)])`.
   */
  static MutateRowsRequest mutateRows(Term t) throws IOException {
    MutateRowsRequest.Builder request = MutateRowsRequest.newBuilder();
    for (Term part : t.from(1)) {
      if (part.is("given")) {
        request.addCondition(condition(part.bytes(0), part.at(1), timeRange(part)));
      } else {
        Mutation mutation = mutation(part);
        String type = mutation.getClass().getSimpleName().toUpperCase(java.util.Locale.ROOT);
        request.addMutationRequest(ProtobufUtil.toMutation(MutationType.valueOf(type), mutation));
      }
    }
    return request.build();
  }

  private static Condition condition(byte[] row, Term c, TimeRange range) throws IOException {
    return switch (c.name()) {
      case "if" ->
          ProtobufUtil.toCondition(
              row, c.bytes(0), c.bytes(1), Filters.operator(c, 2), c.bytes(3), range);
      case "if-absent" ->
          ProtobufUtil.toCondition(row, c.bytes(0), c.bytes(1), CompareOperator.EQUAL, null, range);
      case "filter" -> ProtobufUtil.toCondition(row, Filters.filter(c.at(0)), range);
      default -> throw new Term.Malformed(c);
    };
  }

  private static Get get(Term t) throws IOException {
    Get get = new Get(t.bytes(0));
    for (Term o : t.from(1)) {
      switch (o.name()) {
        case "family" -> get.addFamily(o.bytes(0));
        case "column" -> get.addColumn(o.bytes(0), o.bytes(1));
        case "versions" -> get.readVersions(o.integer(0));
        case "time" -> get.setTimeRange(time(o, 0), time(o, 1));
        case "store-limit" -> get.setMaxResultsPerColumnFamily(o.integer(0));
        case "store-offset" -> get.setRowOffsetPerColumnFamily(o.integer(0));
        case "exists" -> get.setCheckExistenceOnly(true);
        default -> addOption(get, o);
      }
    }
    return get;
  }

  static Scan scan(Term t) throws IOException {
    Scan scan = new Scan();
    for (Term o : t.arguments()) {
      switch (o.name()) {
        case "from" -> scan.withStartRow(o.bytes(0), true);
        case "after" -> scan.withStartRow(o.bytes(0), false);
        case "until" -> scan.withStopRow(o.bytes(0), false);
        case "through" -> scan.withStopRow(o.bytes(0), true);
        case "prefix" -> scan.setStartStopRowForPrefixScan(o.bytes(0));
        case "family" -> scan.addFamily(o.bytes(0));
        case "column" -> scan.addColumn(o.bytes(0), o.bytes(1));
        case "versions" -> scan.readVersions(o.integer(0));
        case "time" -> scan.setTimeRange(time(o, 0), time(o, 1));
        case "store-limit" -> scan.setMaxResultsPerColumnFamily(o.integer(0));
        case "store-offset" -> scan.setRowOffsetPerColumnFamily(o.integer(0));
        case "reversed" -> scan.setReversed(true);
        case "raw" -> scan.setRaw(true);
        case "limit" -> scan.setLimit(o.integer(0));
        case "cells-per-result" -> scan.setBatch(o.integer(0));
        case "caching" -> scan.setCaching(o.integer(0));
        case "max-size" -> scan.setMaxResultSize(o.integer(0));
        case "partial" -> scan.setAllowPartialResults(true);
        case "metrics" -> scan.setScanMetricsEnabled(true);
        case "read-type" -> scan.setReadType(Scan.ReadType.valueOf(o.text(0)));
        case "no-cache" -> scan.setCacheBlocks(false);
        default -> addOption(scan, o);
      }
    }
    return scan;
  }

  private static void addOption(Query query, Term o) {
    switch (o.name()) {
      case "filter" -> query.setFilter(Filters.filter(o.at(0)));
      case "family-time" -> query.setColumnFamilyTimeRange(o.bytes(0), time(o, 1), time(o, 2));
      case "on-demand" -> query.setLoadColumnFamiliesOnDemand(o.flag(0));
      case "uncommitted" -> query.setIsolationLevel(IsolationLevel.READ_UNCOMMITTED);
      default -> throw new Term.Malformed(o);
    }
  }

  private static TimeRange timeRange(Term t) {
    return t.option("time")
        .map(range -> TimeRange.between(time(range, 0), time(range, 1)))
        .orElse(TimeRange.allTime());
  }

  private static long time(Term t, int index) {
    return Timestamps.parse(t.text(index));
  }
}
