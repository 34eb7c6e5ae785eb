package hblite.junit;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.BiPredicate;

/**
 * The classes and the test that are running, outermost first. The outermost owns the server. Each
 * one within it has a checkpoint, and leaves the server as it found it.
 */
final class Scopes<T> {
  private final Hblite hblite;
  private final BiPredicate<T, T> encloses;
  private final Deque<T> entered = new ArrayDeque<>();

  Scopes(Hblite hblite, BiPredicate<T, T> encloses) {
    this.hblite = hblite;
    this.encloses = encloses;
  }

  synchronized void enter(T scope) throws IOException {
    if (entered.isEmpty()) {
      hblite.start();
    } else if (encloses.test(entered.peek(), scope)) {
      Controls controls = hblite.controls();
      controls.save(checkpoint());
      controls.clearRequests();
      controls.clearHazards();
    } else {
      throw new IllegalStateException(
          "Tests that run in parallel cannot share one hblite. Keep it in a field that is not"
              + " static, which gives each test its own");
    }
    entered.push(scope);
  }

  /** Does nothing for a scope that failed to enter. */
  synchronized void leave(T scope) throws IOException {
    if (!scope.equals(entered.peek())) {
      return;
    }
    entered.pop();
    if (entered.isEmpty()) {
      hblite.close();
    } else {
      Controls controls = hblite.controls();
      controls.clearFaults();
      controls.startServer();
      controls.restore(checkpoint());
    }
  }

  private String checkpoint() {
    return "junit-" + entered.size();
  }
}
