package hblite.flink;

import static hblite.flink.Checks.require;

import hblite.support.HbliteServer;
import java.util.List;
import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.security.SecurityConfiguration;
import org.apache.flink.runtime.security.SecurityUtils;
import org.apache.flink.util.ExceptionUtils;

/** Flink logs in by its own settings, as docs/kerberos.md has them. Takes the KDC's folder. */
public final class WithKerberos {
  private WithKerberos() {}

  public static void main(String[] arguments) {
    Checks.main(() -> run(arguments[0]));
  }

  private static void run(String kdc) throws Exception {
    Configuration configuration =
        Configuration.fromMap(
            Map.of(
                "security.kerberos.login.keytab", kdc + "/alice.keytab",
                "security.kerberos.login.principal", "alice@HBLITE.TEST",
                "security.delegation.tokens.enabled", "false",
                "flink.hadoop.hadoop.security.authentication", "kerberos"));
    SecurityUtils.install(new SecurityConfiguration(configuration));
    Flink flink = new Flink(configuration);
    for (String level : List.of("authentication", "integrity", "privacy")) {
      try (HbliteServer server =
          HbliteServer.inMemory()
              .arguments("--keytab", kdc + "/hbase.keytab")
              .set("hbase.rpc.protection", level)
              .start()) {
        Map<String, String> keys =
            Map.of(
                "hbase.security.authentication", "kerberos",
                "hbase.master.kerberos.principal", "hbase/_HOST@HBLITE.TEST",
                "hbase.regionserver.kerberos.principal", "hbase/_HOST@HBLITE.TEST",
                "hbase.rpc.protection", level);
        try (Tables tables = new Tables(server, keys)) {
          Checks.run("Source, lookups and sink at " + level, () -> Survival.splits(flink, tables));
          Checks.run("No login at " + level, () -> isRefusedWithoutLogin(flink, tables));
        }
      }
    }
    flink.close();
  }

  private static void isRefusedWithoutLogin(Flink flink, Tables tables) throws Exception {
    Flink.Session session = flink.session(Map.of());
    String simple = "properties.hbase.security.authentication=simple";
    session.run(tables.declare("open_", "source", Jobs.NUMBERS, simple));
    String outcome;
    try {
      outcome = session.rows("SELECT * FROM open_").size() + " rows";
    } catch (RuntimeException e) {
      outcome = ExceptionUtils.stringifyException(e);
    }
    require(outcome.contains("Authentication is required"), "it is refused, but: " + outcome);
  }
}
