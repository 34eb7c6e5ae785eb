package hblite.differential;

import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.locks.LockSupport;
import org.apache.hadoop.hbase.HConstants;

/**
 * Makes answers independent of the clock. A script names times in three eras: `3` is in 1970, `m3`
 * in 2017 and `f3` in 2096. `now` is left to the server. Each step that may read the server's clock
 * gets milliseconds of its own, and an answer shows them as `step7`.
 */
final class Timestamps {
  /** As a TTL, this outlives all but the first era. */
  static final long THIRTY_YEARS_SECONDS = 1_000_000_000L;

  private static final long MIDDLE = 1_500_000_000_000L;
  private static final long FUTURE = 4_000_000_000_000L;
  private static final long ERA_LENGTH = 1_000_000;

  private record Window(int step, long last) {}

  private final TreeMap<Long, Window> windows = new TreeMap<>();

  static long parse(String text) {
    if (text.equals("now") || text.equals("max")) {
      return HConstants.LATEST_TIMESTAMP;
    }
    long era = text.startsWith("m") ? MIDDLE : text.startsWith("f") ? FUTURE : 0;
    return era + Long.parseLong(era == 0 ? text : text.substring(1));
  }

  static boolean readsClock(Term term) {
    return term.isAtom()
        ? term.name().equals("now")
        : term.is("increment", "append")
            || term.arguments().stream().anyMatch(Timestamps::readsClock);
  }

  /** Returns in a millisecond that no earlier step has used. */
  void begin(int step) {
    while (!windows.isEmpty()
        && System.currentTimeMillis() <= windows.lastEntry().getValue().last) {
      LockSupport.parkNanos(500_000);
    }
    windows.put(System.currentTimeMillis(), new Window(step, FUTURE - 1));
  }

  void end(int step) {
    windows.put(windows.lastKey(), new Window(step, System.currentTimeMillis()));
  }

  String print(long timestamp) {
    Map.Entry<Long, Window> window = windows.floorEntry(timestamp);
    if (window != null && timestamp <= window.getValue().last) {
      return "step" + window.getValue().step;
    }
    if (timestamp >= MIDDLE && timestamp < MIDDLE + ERA_LENGTH) {
      return "m" + (timestamp - MIDDLE);
    }
    return timestamp >= FUTURE && timestamp < FUTURE + ERA_LENGTH
        ? "f" + (timestamp - FUTURE)
        : Long.toString(timestamp);
  }
}
