package hblite.junit;

import com.eclipsesource.json.Json;
import com.eclipsesource.json.JsonArray;
import com.eclipsesource.json.JsonObject;
import com.eclipsesource.json.JsonValue;
import java.time.Duration;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.util.Bytes;

/**
 * A failure for {@link Controls#inject}. Unless narrowed, it strikes the next call on any table.
 */
public final class Fault {
  private final JsonObject json;

  private Fault(JsonObject json) {
    this.json = json;
  }

  private static Fault of(String kind) {
    return new Fault(Json.object().add("kind", kind));
  }

  private Fault with(String key, JsonValue value) {
    return new Fault(new JsonObject(json).set(key, value));
  }

  public static Fault regionMoved() {
    return of("region_moved");
  }

  public static Fault notServing() {
    return of("not_serving");
  }

  public static Fault tooBusy() {
    return of("too_busy");
  }

  public static Fault scannerExpired() {
    return of("scanner_expired");
  }

  public static Fault delay(Duration by) {
    return of("delay").with("ms", Json.value(by.toMillis()));
  }

  /** Closes the connection without serving the call. */
  public static Fault dropBefore() {
    return of("drop_before");
  }

  /** Serves the call, and closes the connection in place of the reply. */
  public static Fault dropAfter() {
    return of("drop_after");
  }

  /** Fails a batch's actions on these rows, or with none given, every second action. */
  public static Fault partialBatch(byte[]... rows) {
    JsonArray keys = new JsonArray();
    for (byte[] row : rows) {
      keys.add(Bytes.toStringBinary(row));
    }
    return rows.length == 0 ? of("partial_batch") : of("partial_batch").with("rows", keys);
  }

  /** For a partial batch: the client reports the actions rather than retrying them. */
  public Fault notRetriable() {
    return with("retriable", Json.FALSE);
  }

  public Fault on(TableName table) {
    return with("table", Json.value(table.getNameAsString()));
  }

  public Fault on(Method method) {
    return with("method", Json.value(method.json()));
  }

  /** Each retry counts as a call. */
  public Fault times(int calls) {
    return with("count", Json.value(calls));
  }

  public Fault always() {
    return times(-1);
  }

  /** Lets that many matching calls pass first. */
  public Fault after(int calls) {
    return with("skip", Json.value(calls));
  }

  JsonObject json() {
    return json;
  }

  @Override
  public String toString() {
    return json.toString();
  }
}
