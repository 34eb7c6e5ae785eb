package hblite.kerberos;

import static org.junit.Assert.assertArrayEquals;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;

import hblite.support.HbliteServer;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.HttpURLConnection;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.PrivilegedExceptionAction;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.AsyncConnection;
import org.apache.hadoop.hbase.client.AsyncTable;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptorBuilder;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.client.security.SecurityCapability;
import org.apache.hadoop.hbase.security.User;
import org.apache.hadoop.hbase.security.token.ClientTokenUtil;
import org.apache.hadoop.hbase.util.Bytes;
import org.apache.hadoop.security.UserGroupInformation;
import org.junit.After;
import org.junit.Before;
import org.junit.BeforeClass;
import org.junit.Rule;
import org.junit.Test;
import org.junit.function.ThrowingRunnable;
import org.junit.rules.TemporaryFolder;
import org.junit.runner.RunWith;
import org.junit.runners.Parameterized;

/** HBase's Java client at each level, with only what `--write-conf` tells it. */
@RunWith(Parameterized.class)
public final class KerberosTest {
  private static final Path KDC = Path.of(System.getProperty("hblite.kdc"));
  private static final List<String> LEVELS = List.of("authentication", "integrity", "privacy");
  private static final TableName TABLE = TableName.valueOf("payroll");
  private static final byte[] F = Bytes.toBytes("f");
  private static final String CLIENT = "org.apache.hadoop.hbase.client.";
  private static UserGroupInformation alice;

  @Rule public final TemporaryFolder folder = new TemporaryFolder();
  @Parameterized.Parameter public String level;
  private HbliteServer server;

  @Parameterized.Parameters(name = "{0}")
  public static List<String> levels() {
    return LEVELS;
  }

  @BeforeClass
  public static void logIn() throws IOException {
    Configuration hadoop = new Configuration();
    hadoop.set("hadoop.security.authentication", "kerberos");
    UserGroupInformation.setConfiguration(hadoop);
    alice = logIn("alice.keytab");
  }

  private static UserGroupInformation logIn(String keytab) throws IOException {
    return UserGroupInformation.loginUserFromKeytabAndReturnUGI("alice", KDC + "/" + keytab);
  }

  @Before
  public void start() throws IOException {
    serve("--keytab", KDC + "/hbase.keytab", "--principal", "hbase/_HOST");
  }

  private void serve(String... arguments) throws IOException {
    if (server != null) {
      server.close();
    }
    server =
        HbliteServer.inMemory()
            .arguments(arguments)
            .arguments("--write-conf", folder.getRoot().toString())
            .set("hbase.rpc.protection", level)
            .log(folder.getRoot().toPath().resolve("log"))
            .start();
  }

  @After
  public void stop() {
    assertEquals(0, server.stop());
  }

  private Configuration configuration(Map<String, String> keys) {
    Configuration configuration = HBaseConfiguration.create();
    configuration.addResource(new org.apache.hadoop.fs.Path(folder.getRoot() + "/hbase-site.xml"));
    configuration.setInt("hbase.client.retries.number", 0);
    // The client would log its user in again, after a pause of up to five seconds.
    configuration.setInt("hbase.security.relogin.maxbackoff", 1);
    keys.forEach(configuration::set);
    return configuration;
  }

  private Connection connect(UserGroupInformation user, Map<String, String> keys) throws Exception {
    Configuration configuration = configuration(keys);
    PrivilegedExceptionAction<Connection> connect =
        () -> ConnectionFactory.createConnection(configuration);
    return user.doAs(connect);
  }

  /** Makes the table, and reads back a value of that size. */
  private void roundTrip(UserGroupInformation user, Map<String, String> keys, int bytes)
      throws Exception {
    try (Connection connection = connect(user, keys);
        Table table = connection.getTable(TABLE)) {
      if (!connection.getAdmin().tableExists(TABLE)) {
        connection
            .getAdmin()
            .createTable(
                TableDescriptorBuilder.newBuilder(TABLE)
                    .setColumnFamily(ColumnFamilyDescriptorBuilder.of(F))
                    .build());
      }
      byte[] value = new byte[bytes];
      new Random(bytes).nextBytes(value);
      table.put(new Put(F).addColumn(F, F, value));
      assertArrayEquals(value, table.get(new Get(F)).value());
    }
  }

  private static void assertSays(String words, ThrowingRunnable call) {
    StringWriter trace = new StringWriter();
    assertThrows(Exception.class, call).printStackTrace(new PrintWriter(trace));
    assertTrue(trace.toString(), trace.toString().contains(words));
  }

  private void assertRefused(String words, UserGroupInformation user, Map<String, String> keys) {
    assertSays(words, () -> roundTrip(user, keys, 1));
  }

  private void assertLogged(String words) throws IOException {
    String log = Files.readString(folder.getRoot().toPath().resolve("log"));
    assertTrue(log, log.contains(words));
  }

  @Test
  public void eachTransportCarriesLargeMessages() throws Exception {
    roundTrip(alice, Map.of(), 5_000_000);
    String blocking = "org.apache.hadoop.hbase.ipc.BlockingRpcClient";
    roundTrip(alice, Map.of("hbase.rpc.client.impl", blocking), 1_000_000);
  }

  @Test
  public void asyncCallsOverlap() throws Exception {
    roundTrip(alice, Map.of(), 1);
    PrivilegedExceptionAction<AsyncConnection> connect =
        () -> ConnectionFactory.createAsyncConnection(configuration(Map.of())).get();
    try (AsyncConnection connection = alice.doAs(connect)) {
      AsyncTable<?> table = connection.getTable(TABLE);
      List<CompletableFuture<byte[]>> values = new ArrayList<>();
      for (int i = 0; i < 300; i++) {
        byte[] row = Bytes.toBytes(i);
        values.add(
            table
                .put(new Put(row).addColumn(F, F, Bytes.padTail(row, i * 20)))
                .thenCompose(done -> table.get(new Get(row)))
                .thenApply(result -> result.value()));
      }
      for (int i = 0; i < values.size(); i++) {
        assertArrayEquals(Bytes.padTail(Bytes.toBytes(i), i * 20), values.get(i).get());
      }
      assertEquals(301, table.scanAll(new Scan()).get().size());
      assertEquals(
          List.of(SecurityCapability.SECURE_AUTHENTICATION),
          connection.getAdmin().getSecurityCapabilities().get());
    }
  }

  /** With two principals to choose from, the RPC registry first asks the server for its own. */
  @Test
  public void theMasterMayHaveItsOwnPrincipal() throws Exception {
    serve(
        "-Dhbase.regionserver.keytab.file=" + KDC + "/hbase.keytab",
        "-Dhbase.master.keytab.file=" + KDC + "/master.keytab");
    assertEquals(
        "master/localhost@HBLITE.TEST",
        configuration(Map.of()).get("hbase.master.kerberos.principal"));
    for (String registry : List.of("RpcConnectionRegistry", "MasterRegistry")) {
      roundTrip(alice, Map.of("hbase.client.registry.impl", CLIENT + registry), 1);
    }
  }

  @Test
  public void noTicketIsRefused() {
    UserGroupInformation nobody = UserGroupInformation.createRemoteUser("alice@HBLITE.TEST");
    assertRefused("Found no valid authentication method", nobody, Map.of());
    assertRefused(
        "Authentication is required", nobody, Map.of("hbase.security.authentication", "simple"));
  }

  @Test
  public void aWrongKeyIsRefused() throws Exception {
    assertSays("Checksum failed", () -> logIn("wrong-alice.keytab"));
    serve("--keytab", KDC + "/wrong-hbase.keytab");
    assertRefused("The Kerberos ticket is not accepted", alice, Map.of());
  }

  @Test
  public void anotherLevelIsRefused() throws Exception {
    for (String other : LEVELS) {
      if (!other.equals(level)) {
        assertRefused("No common protection", alice, Map.of("hbase.rpc.protection", other));
      }
    }
    roundTrip(alice, Map.of("hbase.rpc.protection", String.join(",", LEVELS)), 1);
  }

  @Test
  public void proxyUsersTokensAndAesAreRefusedByName() throws Exception {
    assertRefused(
        "Proxy users are not supported: alice@HBLITE.TEST may not act as bob",
        UserGroupInformation.createProxyUser("bob", alice),
        Map.of());
    try (Connection connection = connect(alice, Map.of())) {
      assertSays(
          "AuthenticationService.GetAuthenticationToken is not supported",
          () -> ClientTokenUtil.obtainAndCacheToken(connection, User.create(alice)));
    }
    String aes = "hbase.rpc.crypto.encryption.aes.enabled";
    if (level.equals("privacy")) {
      assertRefused("", alice, Map.of(aes, "true"));
      assertLogged(aes + " is not supported");
    } else {
      roundTrip(alice, Map.of(aes, "true"), 1);
    }
  }

  @Test
  public void noOtherPortShowsData() throws Exception {
    roundTrip(alice, Map.of(), 1);
    assertEquals(0, server.thriftPort());
    for (String path : List.of("/", "/tables", "/controls/requests", "/backup", "/metrics")) {
      URI page = URI.create("http://127.0.0.1:" + server.port("http") + path);
      HttpURLConnection http = (HttpURLConnection) page.toURL().openConnection();
      assertEquals(path, path.equals("/metrics") ? 200 : 403, http.getResponseCode());
      if (path.equals("/metrics")) {
        assertFalse(Bytes.toString(http.getInputStream().readAllBytes()).contains("payroll"));
      }
    }
    for (String flag : List.of("--controls", "--backup-dir=copies", "--thrift-port=9090")) {
      assertThrows(IOException.class, () -> serve("--keytab", KDC + "/hbase.keytab", flag));
      assertLogged(flag.split("=")[0] + " cannot go with Kerberos");
    }
  }

  @Test
  public void aServerWithoutKerberosAsksTheClientToFallBack() throws Exception {
    Map<String, String> secure =
        Map.of(
            "hbase.security.authentication", "kerberos",
            "hbase.regionserver.kerberos.principal", "hbase/_HOST@HBLITE.TEST",
            "hbase.master.kerberos.principal", "hbase/_HOST@HBLITE.TEST");
    serve();
    assertRefused("FallbackDisallowedException", alice, secure);
    Map<String, String> lenient = new HashMap<>(secure);
    lenient.put("hbase.ipc.client.fallback-to-simple-auth-allowed", "true");
    roundTrip(alice, lenient, 1);
  }
}
