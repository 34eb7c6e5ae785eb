package hblite.junit;

import com.eclipsesource.json.JsonObject;
import java.util.Locale;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.util.Bytes;

/** Something that could go wrong on a real cluster: how often it was seen, and the first case. */
public final class Hazard {
  public enum Kind {
    HIDDEN_PUT,
    DELETE_PUT_TIE,
    FLUSH_CHANGES_ANSWER,
    SECONDS_TIMESTAMP
  }

  private final JsonObject json;

  Hazard(JsonObject json) {
    this.json = json;
  }

  public Kind kind() {
    return Kind.valueOf(json.get("kind").asString().toUpperCase(Locale.ROOT));
  }

  public long count() {
    return json.get("count").asLong();
  }

  public TableName table() {
    return TableName.valueOf(json.get("table").asString());
  }

  public byte[] row() {
    return Bytes.toBytesBinary(json.getString("row", ""));
  }

  public byte[] family() {
    return Bytes.toBytesBinary(json.getString("family", ""));
  }

  public byte[] qualifier() {
    return Bytes.toBytesBinary(json.getString("qualifier", ""));
  }

  public long timestamp() {
    return json.getLong("timestamp", 0);
  }

  /** What happened, and why it matters. */
  @Override
  public String toString() {
    return json.get("message").asString();
  }
}
