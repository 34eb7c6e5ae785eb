package example;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import hblite.junit.Hblite;
import hblite.junit.HbliteExtension;
import java.io.IOException;
import java.net.ConnectException;
import java.net.Socket;
import java.util.Collections;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.NamespaceDescriptor;
import org.apache.hadoop.hbase.client.Connection;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The JUnit 5 extension's scopes. The suite adds this to its copy of the sample project. */
class ExtensionTest {
  @RegisterExtension
  static final HbliteExtension HBASE =
      new HbliteExtension(Collections.singletonMap("zookeeper.znode.parent", "/other"));

  /** Adds a namespace, and returns how many have been added. */
  private static int add(Connection connection, String name) throws IOException {
    connection.getAdmin().createNamespace(NamespaceDescriptor.create(name).build());
    return connection.getAdmin().listNamespaceDescriptors().length - 2;
  }

  @BeforeAll
  static void outer(Connection connection) throws IOException {
    assertEquals(1, add(connection, "outer"));
  }

  @AfterAll
  static void nothingInnerRemains(Connection connection) throws IOException {
    assertEquals(2, add(connection, "last"));
  }

  @RepeatedTest(2)
  void mayCloseTheConnection(Connection connection, Configuration conf) throws IOException {
    assertEquals("/other", conf.get("zookeeper.znode.parent"));
    assertEquals(2, add(connection, "test"));
    connection.close();
  }

  @Test
  void closingFreesThePorts() throws IOException {
    int port;
    try (Hblite own = new Hblite()) {
      port = own.rpcPort();
      new Socket("127.0.0.1", port).close();
    }
    assertThrows(ConnectException.class, () -> new Socket("127.0.0.1", port).close());
  }

  @Nested
  @TestInstance(TestInstance.Lifecycle.PER_CLASS)
  class Inner {
    @BeforeAll
    void inner(Connection connection) throws IOException {
      assertEquals(2, add(connection, "inner"));
    }

    @RepeatedTest(2)
    void seesBothClasses(Connection connection) throws IOException {
      assertEquals(3, add(connection, "test"));
    }
  }
}
