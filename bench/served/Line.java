package hblite.bench;

import java.time.Duration;
import java.util.Collections;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.BooleanSupplier;
import org.HdrHistogram.Histogram;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Table;

/** One kind of work, which checks its answers. */
interface Line {
  double SECONDS = Double.parseDouble(System.getProperty("bench.seconds", "2"));

  /** `count` is of rows or operations, and `p99Micros` of the calls that did them. */
  record Tally(long count, double seconds, double p99Micros, double clientCpuSeconds) {}

  interface Call {
    /** Returns the count of rows or operations. */
    long run(Target target, Table table) throws Exception;
  }

  Tally run(Target target) throws Exception;

  /** Each thread repeats the call for SECONDS. */
  static Line timed(TableName table, int threads, Call call) {
    return target -> {
      long deadline = System.nanoTime() + (long) (SECONDS * 1e9);
      return repeat(target, table, threads, call, () -> System.nanoTime() < deadline);
    };
  }

  /** Each thread makes the call once, and again for as long as `more` says. */
  static Tally repeat(Target target, TableName name, int threads, Call call, BooleanSupplier more)
      throws Exception {
    Histogram latencies = new Histogram(3);
    Callable<Long> share =
        () -> {
          Histogram own = new Histogram(2);
          long count = 0;
          try (Table table = target.connection.getTable(name)) {
            do {
              long start = System.nanoTime();
              count += call.run(target, table);
              own.recordValue(System.nanoTime() - start);
            } while (more.getAsBoolean());
          }
          synchronized (latencies) {
            latencies.add(own);
          }
          return count;
        };
    ExecutorService pool = Executors.newFixedThreadPool(threads);
    try {
      Duration cpuBefore = clientCpu();
      long start = System.nanoTime();
      long count = 0;
      for (Future<Long> done : pool.invokeAll(Collections.nCopies(threads, share))) {
        count += done.get();
      }
      return new Tally(
          count,
          (System.nanoTime() - start) / 1e9,
          latencies.getValueAtPercentile(99) / 1e3,
          clientCpu().minus(cpuBefore).toNanos() / 1e9);
    } finally {
      pool.shutdown();
    }
  }

  /** Returns 1, as the count of an operation that gave the right answer. */
  static long check(boolean right) {
    if (!right) {
      throw new IllegalStateException("The server gave a wrong answer");
    }
    return 1;
  }

  private static Duration clientCpu() {
    return ProcessHandle.current().info().totalCpuDuration().orElseThrow();
  }
}
