package hblite.junit;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.eclipsesource.json.Json;
import com.eclipsesource.json.JsonObject;
import com.eclipsesource.json.JsonValue;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.net.URLEncoder;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.hadoop.hbase.TableName;

/**
 * A server's clock, checkpoints, faults, request log and hazards. Each call has taken effect when
 * it returns. One that the server refuses throws IllegalArgumentException with its reason.
 */
public final class Controls {
  private static final int TIMEOUT_MS = 60_000;

  private final String base;

  /** For a server that something else has started, such as a container. */
  public Controls(String host, int httpPort) {
    base = "http://" + host + ":" + httpPort + "/controls/";
  }

  public Instant now() {
    return Instant.ofEpochMilli(call("GET", "clock", null).get("now_ms").asLong());
  }

  public void freezeClock() {
    post("clock/freeze", Json.object());
  }

  /** Stops the clock at that time, which the next cell gets. */
  public void setClock(Instant now) {
    post("clock/set", Json.object().add("now_ms", now.toEpochMilli()));
  }

  public void advanceClock(Duration by) {
    post("clock/advance", Json.object().add("ms", by.toMillis()));
  }

  /** Stops the clock, and moves it after each write that it stamps. */
  public void stepClock(Duration by) {
    post("clock/step", Json.object().add("ms", by.toMillis()));
  }

  public void resumeClock() {
    post("clock/resume", Json.object());
  }

  public void useSystemClock() {
    post("clock/system", Json.object());
  }

  /** Makes the server as new, but for its checkpoints. Connections stay open. */
  public void reset() {
    post("reset", Json.object());
  }

  /** Makes a checkpoint of the data and the clock. */
  public void save(String name) {
    post("checkpoints/save", Json.object().add("name", name));
  }

  public void restore(String name) {
    post("checkpoints/restore", Json.object().add("name", name));
  }

  public void deleteCheckpoint(String name) {
    post("checkpoints/delete", Json.object().add("name", name));
  }

  public List<String> checkpoints() {
    return list(call("GET", "checkpoints", null), "checkpoints", JsonValue::asString);
  }

  /** Returns an id for {@link #fired}. */
  public long inject(Fault fault) {
    return post("faults", fault.json()).get("id").asLong();
  }

  /** How many calls the fault has struck. */
  public int fired(long fault) {
    for (JsonObject known : list(call("GET", "faults", null), "faults", JsonValue::asObject)) {
      if (known.get("id").asLong() == fault) {
        return known.get("fired").asInt();
      }
    }
    throw new IllegalArgumentException("There is no fault " + fault);
  }

  public void clearFaults() {
    call("DELETE", "faults", null);
  }

  /** Closes the RPC and Thrift ports and their connections. The data stays. */
  public void stopServer() {
    post("server/stop", Json.object());
  }

  public void startServer() {
    post("server/start", Json.object());
  }

  /** Tells clients to dial this address, such as a container's published RPC port. */
  public void advertise(String host, int rpcPort) {
    post("server/advertise", Json.object().add("address", host + ":" + rpcPort));
  }

  /** The calls on users' tables, oldest first. */
  public List<Request> requests() {
    return requests(null, null);
  }

  /** Null stands for any. Throws if the log has overflowed, when a count from it would be wrong. */
  public List<Request> requests(TableName table, Method method) {
    StringBuilder path = new StringBuilder("requests?");
    if (table != null) {
      path.append("table=").append(encode(table.getNameAsString()));
    }
    if (method != null) {
      path.append(table == null ? "" : "&").append("method=").append(method.json());
    }
    JsonObject log = call("GET", path.toString(), null);
    if (log.get("dropped").asLong() > 0) {
      throw new IllegalStateException(
          "The log dropped " + log.get("dropped") + " calls; use clearRequests");
    }
    return list(log, "requests", request -> new Request(request.asObject()));
  }

  public void clearRequests() {
    call("DELETE", "requests", null);
  }

  public List<Hazard> hazards() {
    return list(call("GET", "hazards", null), "hazards", hazard -> new Hazard(hazard.asObject()));
  }

  public void clearHazards() {
    call("DELETE", "hazards", null);
  }

  private static <T> List<T> list(JsonObject answer, String key, Function<JsonValue, T> read) {
    return answer.get(key).asArray().values().stream().map(read).collect(Collectors.toList());
  }

  private static String encode(String text) {
    try {
      return URLEncoder.encode(text, "UTF-8");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private JsonObject post(String path, JsonObject body) {
    return call("POST", path, body);
  }

  private JsonObject call(String verb, String path, JsonObject body) {
    try {
      HttpURLConnection http =
          (HttpURLConnection) URI.create(base + path).toURL().openConnection(Proxy.NO_PROXY);
      http.setConnectTimeout(TIMEOUT_MS);
      http.setReadTimeout(TIMEOUT_MS);
      http.setRequestMethod(verb);
      if (body != null) {
        http.setDoOutput(true);
        http.setRequestProperty("Content-Type", "application/json");
        http.getOutputStream().write(body.toString().getBytes(UTF_8));
      }
      int status = http.getResponseCode();
      try (InputStream reply = status == 200 ? http.getInputStream() : http.getErrorStream()) {
        JsonObject answer = Json.parse(new InputStreamReader(reply, UTF_8)).asObject();
        if (status == 200) {
          return answer;
        }
        String reason = answer.get("error").asString();
        throw status == 400
            ? new IllegalArgumentException(reason)
            : new IllegalStateException(reason);
      }
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot reach hblite at " + base + path, e);
    }
  }
}
