package hblite.hbase;

import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.apache.hadoop.hbase.util.Threads;
import org.junit.platform.engine.FilterResult;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.launcher.PostDiscoveryFilter;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/**
 * Runs one of HBase's test classes, less the methods that the list leaves out, and checks the
 * outcome against the list. With a pattern, it runs just the cases that match, left out or not.
 *
 * <p>Arguments: LIST CLASS [PATTERN]. Failures and one line of counts go to stdout; all that the
 * tests print goes to stderr.
 */
public final class RunClass implements TestExecutionListener {
  private final PrintStream report = System.out;
  private final Set<String> unseenLeftOut = new TreeSet<>();
  private final Set<String> methodsLeftOut = new HashSet<>();
  private final Set<String> methodsPassed = new HashSet<>();
  private String className;
  private int expected;
  private int passed;
  private int leftOut;
  private int failed;

  private RunClass(Path list, String simpleName) throws IOException {
    boolean ours = false;
    for (String line : Files.readAllLines(list)) {
      if (line.isBlank() || line.startsWith("#")) {
        continue;
      }
      String[] words = line.strip().split("\\s+");
      if (!line.startsWith(" ")) {
        ours = ("." + words[0]).endsWith("." + simpleName);
        if (ours) {
          className = "org.apache.hadoop.hbase." + words[0];
          expected = Integer.parseInt(words[1]);
        }
      } else if (ours) {
        methodsLeftOut.add(words[0]);
      }
    }
    if (className == null) {
      throw new IllegalArgumentException(simpleName + " is not in " + list);
    }
    unseenLeftOut.addAll(methodsLeftOut);
  }

  /** A case is named as its method, then its parameters in brackets. */
  private static String methodOf(String caseName) {
    return caseName.split("[\\[(]")[0];
  }

  private boolean isWanted(String caseName) {
    if (!methodsLeftOut.contains(methodOf(caseName))) {
      return true;
    }
    unseenLeftOut.remove(methodOf(caseName));
    leftOut++;
    return false;
  }

  private void fail(String message) {
    failed++;
    report.println("FAILED " + message);
  }

  @Override
  public void executionStarted(TestIdentifier test) {
    System.err.println("== " + test.getDisplayName());
  }

  @Override
  public void executionFinished(TestIdentifier test, TestExecutionResult result) {
    if (result.getThrowable().isPresent()) {
      Throwable cause = result.getThrowable().get();
      cause.printStackTrace();
      fail(test.getDisplayName() + ": " + cause.toString().lines().findFirst().orElse(""));
    } else if (test.isTest()) {
      passed++;
      methodsPassed.add(methodOf(test.getDisplayName()));
    }
    // These end a trace span on another thread after the case is over. It fails the next case if
    // that has already cleared the spans.
    if (className.contains("AsyncTableScan")) {
      Threads.sleep(50);
    }
  }

  private void run(String pattern) {
    PostDiscoveryFilter filter = test -> FilterResult.includedIf(!test.isTest()
        || (pattern == null ? isWanted(test.getDisplayName())
                            : test.getDisplayName().matches("(" + pattern + ")([\\[(].*)?")));
    LauncherFactory.create().execute(LauncherDiscoveryRequestBuilder.request()
        .selectors(List.of(DiscoverySelectors.selectClass(className))).filters(filter).build(), this);
    if (pattern == null) {
      unseenLeftOut.forEach(method -> fail(method + " is listed, but the class has no such method"));
    }
    if (failed == 0 && (pattern == null ? passed + leftOut != expected : passed == 0)) {
      fail("the class has " + expected + " cases, of which " + (passed + leftOut) + " were seen");
    }
  }

  public static void main(String[] arguments) throws IOException {
    RunClass run = new RunClass(Path.of(arguments[0]), arguments[1]);
    System.setOut(System.err);
    long start = System.nanoTime();
    run.run(arguments.length > 2 ? arguments[2] : null);
    run.report.printf("%-42s %3d passed in %2d methods, %2d left out in %2d, %d failed, %d s%n",
        arguments[1], run.passed, run.methodsPassed.size(), run.leftOut, run.methodsLeftOut.size(),
        run.failed, (System.nanoTime() - start) / 1_000_000_000);
    // The tests leave threads behind.
    System.exit(run.failed == 0 ? 0 : 1);
  }
}
