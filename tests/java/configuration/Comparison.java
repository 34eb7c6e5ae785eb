package hblite.configuration;

import hblite.support.HbliteServer;
import hblite.support.Server;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.apache.hadoop.conf.Configuration;
import org.apache.hbase.thirdparty.com.google.gson.JsonArray;
import org.apache.hbase.thirdparty.com.google.gson.JsonElement;
import org.apache.hbase.thirdparty.com.google.gson.JsonObject;
import org.apache.hbase.thirdparty.com.google.gson.JsonParser;

/**
 * Compares `hblite config` with Hadoop's Configuration: each key's value, whether it is final, the
 * source that won, and what the typed getter makes of it. Takes the number of random cases.
 */
public final class Comparison {
  private static final String REFUSED = "(refused)";
  private static final String DEFAULT = "default";

  private final Path folder;
  private final Map<String, String> defaults = new TreeMap<>();
  private int values;
  private int refused;

  private Comparison(Path folder) throws IOException {
    this.folder = folder;
    for (JsonObject setting : run(new Folders("defaults"))) {
      if (setting.has("value")) {
        defaults.put(setting.get("key").getAsString(), setting.get("value").getAsString());
      }
    }
  }

  public static void main(String[] arguments) throws IOException {
    List<Folders> cases = new ArrayList<>(Folders.rules());
    int rules = cases.size();
    for (int seed = 0; seed < Integer.parseInt(arguments[0]); seed++) {
      cases.add(Folders.random(seed));
    }
    Path folder = Files.createTempDirectory("configuration");
    Comparison comparison = new Comparison(folder);
    long failed = cases.stream().filter(each -> !comparison.agrees(each)).count();
    Server.deleteTree(folder);
    System.out.printf(
        "%d cases by rule and %d at random: %d values compared, %d cases refused by both%n",
        rules, cases.size() - rules, comparison.values, comparison.refused);
    System.out.printf("%d passed, %d failed%n", cases.size() - failed, failed);
    System.exit(failed == 0 ? 0 : 1);
  }

  private boolean agrees(Folders given) {
    try {
      write(given);
      Map<String, String> hadoop = hadoop(given);
      Map<String, String> hblite = hblite(given);
      values += hadoop.size();
      refused += hadoop.containsKey(REFUSED) && hblite.containsKey(REFUSED) ? 1 : 0;
      if (hadoop.equals(hblite)) {
        return true;
      }
      System.out.printf("%s%n  Hadoop: %s%n  hblite: %s%n", given.name(), hadoop, hblite);
      return false;
    } catch (IOException e) {
      throw new IllegalStateException(e);
    }
  }

  private void write(Folders given) throws IOException {
    Server.deleteTree(folder);
    Files.createDirectories(folder);
    for (Map.Entry<String, byte[]> file : given.files().entrySet()) {
      Path path = folder.resolve(file.getKey());
      Files.createDirectories(path.getParent());
      String bytes = new String(file.getValue(), StandardCharsets.ISO_8859_1);
      Files.writeString(path, bytes.replace("CASE", folder + ""), StandardCharsets.ISO_8859_1);
    }
  }

  private Map<String, String> hadoop(Folders given) throws IOException {
    Folders builtIn = new Folders(DEFAULT);
    builtIn.file(
        DEFAULT,
        defaults.entrySet().stream()
            .map(each -> Folders.set(each.getKey(), each.getValue()))
            .toArray(String[]::new));
    Files.write(folder.resolve(DEFAULT), builtIn.files().get(DEFAULT));

    Configuration hadoop = new Configuration(false);
    try {
      for (String file : List.of(DEFAULT, Folders.HOME, Folders.ENV, Folders.FLAG)) {
        hadoop.addResource(new org.apache.hadoop.fs.Path(folder + "/" + file));
      }
      hadoop.size();
    } catch (RuntimeException e) {
      return Map.of(REFUSED, "");
    }
    given.overrides().forEach((key, value) -> hadoop.set(key, value, "-D"));
    Map<String, String> facts = new TreeMap<>();
    hadoop.getFinalParameters().forEach(key -> facts.put(key + " is", "final"));
    for (Map.Entry<String, String> entry : hadoop) {
      String key = entry.getKey();
      String source = hadoop.getPropertySources(key)[0].replace(folder + "/", "");
      if (!source.equals(DEFAULT)) {
        facts.put(key, attempt(() -> hadoop.get(key)));
        facts.put(key + " from", source.equals("-D") ? source : "a file");
        facts.put(key + " read as", attempt(() -> typed(hadoop, key)));
      }
    }
    return facts;
  }

  /** HBase reads sizes and times with getLong, so they take hexadecimal as well as a suffix. */
  private static Object typed(Configuration hadoop, String key) {
    boolean hex = hadoop.getTrimmed(key).matches("-?0[xX].*");
    return switch (key) {
      case Folders.TIME ->
          hex ? hadoop.getLong(key, 0) : hadoop.getTimeDuration(key, 0, TimeUnit.MILLISECONDS);
      case Folders.SECONDS ->
          hex ? hadoop.getLong(key, 0) : hadoop.getTimeDuration(key, 0, TimeUnit.SECONDS);
      case Folders.SIZE -> hex ? hadoop.getLong(key, 0) : hadoop.getLongBytes(key, 0);
      case Folders.COUNT -> hadoop.getLong(key, 0);
      case Folders.NUMBER -> hadoop.getDouble(key, 0);
      // Where Hadoop falls back on the caller's default, hblite refuses the value.
      case Folders.FLAGGED ->
          hadoop.getBoolean(key, true) == hadoop.getBoolean(key, false)
              ? hadoop.getBoolean(key, true)
              : REFUSED;
      default -> REFUSED;
    };
  }

  private static String attempt(Supplier<Object> getter) {
    try {
      return getter.get().toString();
    } catch (RuntimeException e) {
      return REFUSED;
    }
  }

  private Map<String, String> hblite(Folders given) throws IOException {
    List<JsonObject> settings = run(given);
    if (settings.isEmpty()) {
      return Map.of(REFUSED, "");
    }
    Map<String, String> facts = new TreeMap<>();
    for (JsonObject setting : settings) {
      String key = setting.get("key").getAsString();
      if (setting.has("final_at")) {
        facts.put(key + " is", "final");
      }
      JsonArray all = setting.getAsJsonArray("definitions");
      String origin = all.isEmpty() ? DEFAULT : text(all.get(all.size() - 1), "origin");
      if (!origin.equals(DEFAULT)) {
        String typed = text(setting, "read_as");
        boolean number = key.equals(Folders.NUMBER) && !typed.equals(REFUSED);
        facts.put(key, text(setting, "value"));
        facts.put(key + " from", origin.equals("-D") ? origin : "a file");
        facts.put(key + " read as", number ? Double.valueOf(typed).toString() : typed);
      }
    }
    return facts;
  }

  private static String text(JsonElement element, String field) {
    JsonObject object = element.getAsJsonObject();
    return object.has(field) ? object.get(field).getAsString() : REFUSED;
  }

  /** It prints nothing if it cannot read the files. */
  private List<JsonObject> run(Folders given) throws IOException {
    List<String> line = new ArrayList<>(List.of(HbliteServer.COMMAND, "config", "--json"));
    if (given.files().containsKey(Folders.FLAG)) {
      line.addAll(List.of("--conf-dir", folder + "/flag"));
    }
    given.overrides().forEach((key, value) -> line.addAll(List.of("-D", key + "=" + value)));
    ProcessBuilder command = new ProcessBuilder(line).redirectError(Redirect.DISCARD);
    command.environment().put("HBASE_HOME", folder + "/home");
    command.environment().put("HBASE_CONF_DIR", folder + "/env");
    Process process = command.start();
    List<JsonObject> settings =
        process
            .inputReader(StandardCharsets.UTF_8)
            .lines()
            .map(json -> JsonParser.parseString(json).getAsJsonObject())
            .toList();
    int status = process.onExit().join().exitValue();
    if (status > 1) {
      throw new IOException(given.name() + ": hblite ended with " + status);
    }
    return settings;
  }
}
