package hblite.junit;

import java.io.IOException;
import java.util.Collections;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.client.Connection;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolutionException;
import org.junit.jupiter.api.extension.ParameterResolver;

/**
 * hblite for JUnit 5. It fills parameters of type Connection, Configuration, Controls and Hblite.
 *
 * <p>With {@code @ExtendWith} or in a static field, a class has one server, and each test starts
 * from what {@code @BeforeAll} left. In an instance field, each test has a server of its own.
 */
public final class HbliteExtension extends Hblite
    implements BeforeAllCallback,
        BeforeEachCallback,
        AfterEachCallback,
        AfterAllCallback,
        ParameterResolver {
  private final Scopes<String> scopes =
      new Scopes<>(this, (outer, inner) -> inner.startsWith(outer + "/"));

  public HbliteExtension() {
    this(Collections.emptyMap());
  }

  public HbliteExtension(Map<String, String> keys) {
    super(keys);
  }

  @Override
  public void beforeAll(ExtensionContext context) throws IOException {
    scopes.enter(context.getUniqueId());
  }

  @Override
  public void beforeEach(ExtensionContext context) throws IOException {
    scopes.enter(context.getUniqueId());
  }

  @Override
  public void afterEach(ExtensionContext context) throws IOException {
    scopes.leave(context.getUniqueId());
  }

  @Override
  public void afterAll(ExtensionContext context) throws IOException {
    scopes.leave(context.getUniqueId());
  }

  @Override
  public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
    Class<?> type = parameter.getParameter().getType();
    return type == Connection.class
        || type == Configuration.class
        || type == Controls.class
        || type == Hblite.class;
  }

  @Override
  public Object resolveParameter(ParameterContext parameter, ExtensionContext context) {
    Class<?> type = parameter.getParameter().getType();
    if (type == Configuration.class) {
      return configuration();
    }
    if (type == Controls.class) {
      return controls();
    }
    try {
      return type == Connection.class ? connection() : this;
    } catch (IOException e) {
      throw new ParameterResolutionException("Cannot connect to hblite", e);
    }
  }
}
