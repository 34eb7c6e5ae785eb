package hblite.iceberg;

import java.io.IOException;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.PartitionKey;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.InternalRecordWrapper;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.data.parquet.GenericParquetReaders;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.parquet.Parquet;
import org.apache.iceberg.types.Comparators;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.ByteBuffers;
import org.apache.iceberg.util.DateTimeUtil;

/** A table's rows as plain values, in the form of `plain` in lake.py. */
final class Rows {
  private Rows() {}

  /** Fails if a row lies outside its file's partition or bounds, which a filter would miss. */
  static List<Object> read(Table table, String branch) throws IOException {
    List<Object> rows = new ArrayList<>();
    long snapshot = table.snapshot(branch).snapshotId();
    try (CloseableIterable<FileScanTask> tasks =
        table.newScan().useSnapshot(snapshot).includeColumnStats().planFiles()) {
      for (FileScanTask task : tasks) {
        check(table, task);
      }
    }
    try (CloseableIterable<Record> records =
        IcebergGenerics.read(table).useSnapshot(snapshot).build()) {
      records.forEach(record -> rows.add(plain(record)));
    }
    return rows;
  }

  private static void check(Table table, FileScanTask task) throws IOException {
    Schema schema = table.schema();
    DataFile file = task.file();
    PartitionKey partition = new PartitionKey(task.spec(), schema);
    Comparator<StructLike> order = Comparators.forType(task.spec().partitionType());
    InternalRecordWrapper row = new InternalRecordWrapper(schema.asStruct());
    try (CloseableIterable<Record> records =
        Parquet.read(table.io().newInputFile(file.location()))
            .project(schema)
            .createReaderFunc(type -> GenericParquetReaders.buildReader(schema, type))
            .build()) {
      for (Record record : records) {
        partition.partition(row.wrap(record));
        if (order.compare(partition, file.partition()) != 0) {
          throw new IllegalStateException(record + " is not of partition " + file.partition());
        }
        for (int at = 0; at < row.size(); at++) {
          Types.NestedField field = schema.columns().get(at);
          Object value = row.get(at, Object.class);
          if (side(field, value, file.lowerBounds()) < 0
              || side(field, value, file.upperBounds()) > 0) {
            throw new IllegalStateException(record + " is out of bounds in " + field);
          }
        }
      }
    }
  }

  private static int side(Types.NestedField field, Object value, Map<Integer, ByteBuffer> bounds) {
    boolean isNaN = value instanceof Number number && Double.isNaN(number.doubleValue());
    if (value == null || isNaN || bounds == null || !bounds.containsKey(field.fieldId())) {
      return 0;
    }
    Type.PrimitiveType type = field.type().asPrimitiveType();
    return Comparators.forType(type)
        .compare(value, Conversions.fromByteBuffer(type, bounds.get(field.fieldId())));
  }

  private static Object plain(Object value) {
    if (value instanceof Record record) {
      Map<String, Object> fields = new LinkedHashMap<>();
      for (Types.NestedField field : record.struct().fields()) {
        if (record.getField(field.name()) != null) {
          fields.put(field.name(), plain(record.getField(field.name())));
        }
      }
      return fields;
    } else if (value instanceof Map<?, ?> map) {
      return map.entrySet().stream()
          .map(entry -> plain(Arrays.asList(entry.getKey(), entry.getValue())))
          .toList();
    } else if (value instanceof List<?> list) {
      return list.stream().map(Rows::plain).toList();
    } else if (value instanceof ByteBuffer bytes) {
      return HexFormat.of().formatHex(ByteBuffers.toByteArray(bytes));
    } else if (value instanceof BigDecimal decimal) {
      return decimal.toPlainString();
    } else if (value instanceof Float number) {
      return number.doubleValue();
    } else if (value instanceof LocalDate date) {
      return DateTimeUtil.daysFromDate(date);
    } else if (value instanceof LocalTime time) {
      return DateTimeUtil.microsFromTime(time);
    } else if (value instanceof LocalDateTime time) {
      return DateTimeUtil.microsFromTimestamp(time);
    } else if (value instanceof OffsetDateTime time) {
      return DateTimeUtil.microsFromTimestamptz(time);
    }
    return value;
  }
}
