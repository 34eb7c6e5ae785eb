package hblite.junit;

import com.eclipsesource.json.JsonObject;
import java.util.Locale;
import java.util.Optional;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.util.Bytes;

/** A call that a client made. */
public final class Request {
  private final JsonObject json;

  Request(JsonObject json) {
    this.json = json;
  }

  public Method method() {
    return Method.valueOf(json.get("method").asString().toUpperCase(Locale.ROOT));
  }

  /** The protocol's own name for it, such as "Multi" or "CreateTable". */
  public String call() {
    return json.get("call").asString();
  }

  /** Null for an admin call. */
  public TableName table() {
    String table = json.getString("table", "");
    return table.isEmpty() ? null : TableName.valueOf(table);
  }

  /** The first row, or a scan's start, cut at 256 bytes. */
  public byte[] row() {
    return Bytes.toBytesBinary(json.getString("row", ""));
  }

  public byte[] stopRow() {
    return Bytes.toBytesBinary(json.getString("stop_row", ""));
  }

  public int actions() {
    return json.getInt("actions", 0);
  }

  /** Whether it opened a scan with no start, stop or limit. */
  public boolean isFullScan() {
    return json.getBoolean("full_scan", false);
  }

  /** The kind of fault that struck it, such as "too_busy". */
  public Optional<String> fault() {
    return Optional.ofNullable(json.getString("fault", null));
  }

  /** The class of the exception with which the whole call failed. */
  public Optional<String> error() {
    return Optional.ofNullable(json.getString("error", null));
  }

  @Override
  public String toString() {
    return json.toString();
  }
}
