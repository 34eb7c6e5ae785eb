package hblite.junit;

import java.io.Closeable;
import java.util.Collections;
import java.util.Map;
import org.junit.rules.TestRule;
import org.junit.runner.Description;
import org.junit.runners.model.Statement;

/**
 * hblite for JUnit 4: a server for each test as a {@code @Rule}, or for the class as a
 * {@code @ClassRule}. As both at once, each test starts from what {@code @BeforeClass} left.
 */
public final class HbliteRule extends Hblite implements TestRule {
  private final Scopes<Description> scopes = new Scopes<>(this, HbliteRule::encloses);

  public HbliteRule() {
    this(Collections.emptyMap());
  }

  public HbliteRule(Map<String, String> keys) {
    super(keys);
  }

  private static boolean encloses(Description outer, Description inner) {
    return outer.getChildren().stream().anyMatch(c -> c.equals(inner) || encloses(c, inner));
  }

  @Override
  public Statement apply(Statement base, Description description) {
    return new Statement() {
      @Override
      @SuppressWarnings(
          "try") // A failure to leave is added to the test's own, not put in its place.
      public void evaluate() throws Throwable {
        scopes.enter(description);
        try (Closeable scope = () -> scopes.leave(description)) {
          base.evaluate();
        }
      }
    };
  }
}
