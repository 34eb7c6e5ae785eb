package hblite.flink;

/** Runs checks and counts them, for want of JUnit among the example's jars. */
final class Checks {
  private static int passed;
  private static int failed;

  private Checks() {}

  interface Step {
    void run() throws Exception;
  }

  static void require(boolean holds, String promise) {
    if (!holds) {
      throw new AssertionError("Not so: " + promise);
    }
  }

  static void run(String name, Step check) {
    try {
      check.run();
      passed++;
      System.out.println("ok: " + name);
    } catch (Exception | AssertionError e) {
      failed++;
      System.out.println("FAILED: " + name);
      e.printStackTrace(System.out);
    }
  }

  /** Ends the JVM, which the connector's threads would keep alive. */
  static void main(Step all) {
    try {
      all.run();
    } catch (Throwable e) {
      failed++;
      e.printStackTrace(System.out);
    }
    System.out.printf("%d passed, %d failed%n", passed, failed);
    System.exit(failed == 0 ? 0 : 1);
  }
}
