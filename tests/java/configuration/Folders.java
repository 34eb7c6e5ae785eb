package hblite.configuration;

import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;

/** The files of one case, by their paths, and its `-D` keys. */
record Folders(String name, Map<String, byte[]> files, Map<String, String> overrides) {
  static final String HOME = "home/conf/hbase-site.xml";
  static final String ENV = "env/hbase-site.xml";
  static final String FLAG = "flag/hbase-site.xml";

  static final String TIME = "hbase.rpc.timeout";
  static final String SECONDS = "hbase.master.snapshot.ttl";
  static final String SIZE = "hbase.hregion.max.filesize";
  static final String COUNT = "hbase.hstore.compaction.max";
  static final String NUMBER = "hbase.hstore.compaction.ratio";
  static final String FLAGGED = "hbase.table.sanity.checks";

  Folders(String name) {
    this(name, new LinkedHashMap<>(), new LinkedHashMap<>());
  }

  Folders file(String path, String... elements) {
    String open = "<configuration xmlns:xi='http://www.w3.org/2001/XInclude'>\n";
    return raw(path, open + String.join("\n", elements) + "\n</configuration>\n");
  }

  Folders raw(String path, String text) {
    return raw(path, text.getBytes(StandardCharsets.UTF_8));
  }

  Folders raw(String path, byte[] bytes) {
    files.put(path, bytes);
    return this;
  }

  Folders override(String key, String value) {
    overrides.put(key, value);
    return this;
  }

  static String set(String key, String value) {
    return "<property><name>" + key + "</name><value>" + value + "</value></property>";
  }

  static String fix(String key, String value) {
    return set(key, value).replace("</property>", "<final>true</final></property>");
  }

  static String include(String href, String... fallback) {
    return fallback.length == 0
        ? "<xi:include href='" + href + "'/>"
        : "<xi:include href='%s'><xi:fallback>%s</xi:fallback></xi:include>"
            .formatted(href, String.join("", fallback));
  }

  /** A case for each rule. */
  static List<Folders> rules() {
    List<Folders> cases = new ArrayList<>(precedence());
    cases.addAll(variables());
    cases.addAll(includes());
    cases.addAll(syntax());
    for (String value :
        List.of(
            "12",
            " +12\n",
            "-3",
            "0x1F",
            "-0X1f",
            "010",
            "1.5",
            "2.5e1F",
            ".5d",
            "8k",
            "8K",
            "3m",
            "2G",
            "1t",
            "1p",
            "7e",
            "8e",
            "-1k",
            "1kb",
            "1 k",
            "k",
            "1500us",
            "2500000ns",
            "90ms",
            "45s",
            "45S",
            "2h",
            "7d",
            "-2500us",
            "999999999999999d",
            "9223372036854775808",
            "TRUE",
            " False ",
            "yes",
            "1_000",
            "+-1",
            " ")) {
      List<String> keys = List.of(TIME, SECONDS, SIZE, COUNT, NUMBER, FLAGGED);
      String[] elements = keys.stream().map(key -> set(key, value)).toArray(String[]::new);
      cases.add(new Folders("typed '" + value + "'").file(FLAG, elements));
    }
    return cases;
  }

  private static List<Folders> precedence() {
    return List.of(
        new Folders("no files").override("a", "1"),
        new Folders("later wins")
            .file(HOME, set("a", "home"), set("b", "home"), set("c", "home"), set("d", "home"))
            .file(ENV, set("b", "env"), set("c", "env"), set("d", "env"), set(TIME, "1"))
            .file(FLAG, set("c", "first"), set("c", "flag"), set("d", "flag"))
            .override("d", "-D"),
        new Folders("final")
            .file(HOME, fix("a", "1"), set("a", "2"), fix("b", "1"), fix("c", ""), set("d", "1"))
            .file(ENV, fix("a", "3"), set("c", "2"), fix("d", ""), fix(TIME, ""))
            .file(FLAG, set("d", "3"), set(TIME, "1"))
            .override("b", "-D"),
        new Folders("final is exactly true")
            .file(HOME, fix("a", "1").replace("true", "TRUE"), fix("b", "1").replace("e<", "e <"))
            .file(ENV, set("a", "2"), set("b", "2")),
        new Folders("empty values")
            .file(HOME, set("a", "1"), set("b", "1"), set("c", "1"), set("d", "1"))
            .file(ENV, set("a", ""), set("b", " "), "<property name='c' value=''/>", set("", "x"))
            .override(" d ", ""));
  }

  private static List<Folders> variables() {
    return List.of(
        new Folders("variables")
            .file(HOME, set("a", "${b}/${c}"), set("b", "1"), set("n", "${k${b}}"), set("k2", "!"))
            .file(ENV, set("b", "2"), set("t", "${" + TIME + "}"), set("u", "${b}${none}${b}"))
            .override("c", "${b}"),
        new Folders("not variables")
            .file(FLAG, set("b", "1"), set("a", "${} ${ b} $b {b} $${b} ${b${b} ${b")),
        new Folders("system properties")
            .file(FLAG, set("user.name", "x"), set("a", "${java.io.tmpdir}/${user.name}"))
            .override("b", "${user.home} ${user.dir}"),
        new Folders("environment")
            .file(
                FLAG,
                set("a", "${env.FULL}|${env.EMPTY}|${env.FULL-d}|${env.EMPTY-d}|${env.UNSET-d}"),
                set("b", "${env.FULL:-d}|${env.EMPTY:-d}|${env.UNSET:-d-e:-f}|${env.UNSET:-}"),
                set("c", "${env.UNSET}|${env.FULL}"),
                set("d", "${env.KEY}${env.UNSET:-${a}}${env.}"),
                set("env.KEY", "from a key")),
        new Folders("circles")
            .file(FLAG, set("a", "x${a}"), set("b", "${c}"), set("c", "${b}"), set("d", "${a}")),
        new Folders("19 and 20 replacements")
            .file(FLAG, set("x", "1"), set("a", "${x}".repeat(19)), set("b", "${x}".repeat(20))));
  }

  private static List<Folders> includes() {
    return List.of(
        new Folders("includes are inline")
            .file(FLAG, set("a", "1"), include("more.xml"), set("b", "1"), set("c", "1"))
            .file("flag/more.xml", set("a", "2"), set("b", "2"), fix("c", "2")),
        new Folders("includes start at the outermost file")
            .file(FLAG, include("sub/one.xml"), include("../env/other.xml"))
            .file("flag/sub/one.xml", include("two.xml"))
            .file("flag/sub/two.xml", set("a", "beside the includer"))
            .file("flag/two.xml", set("a", "beside the outermost"))
            .raw("env/other.xml", set("b", "a lone property")),
        new Folders("absolute includes")
            .file(FLAG, include("CASE/x/a.xml"), include("file://CASE/x/b.xml"))
            .file(ENV, include("file:CASE/x/c.xml"))
            .file("x/a.xml", set("a", "1"))
            .file("x/b.xml", set("b", "1"))
            .file("x/c.xml", set("c", "1")),
        new Folders("fallbacks")
            .file(FLAG, include("no.xml", set("a", "1")), include("more.xml", set("b", "1")))
            .file(ENV, include("no.xml", ""), include("no.xml", include("../flag/more.xml")))
            .file("flag/more.xml", set("c", "1")),
        new Folders("a missing include").file(FLAG, include("no.xml")));
  }

  private static List<Folders> syntax() {
    String one = "<configuration>" + set("a", "é\n€") + "</configuration>";
    String declared = "<?xml version='1.0' encoding='%s'?>" + one.replace("€", "");
    return List.of(
        new Folders("attributes")
            .file(HOME, "<property name='a' value='1\n2' final='true'/><property name=' b '/>")
            .file(ENV, set("a", "2"), "<property name='c' value='1'><value>2</value></property>"),
        new Folders("text")
            .file(
                FLAG,
                set("\n  a\t", " &lt;&amp;&#233;<![CDATA[<&]]> x<!-- c -->y<?p i?><b>z</b> "),
                "<property><value>1</value><description>d</description><name>b</name></property>",
                "<!-- "
                    + set("c", "1")
                    + " --><configuration>"
                    + set("d", "1")
                    + "</configuration>"),
        new Folders("entities")
            .raw(FLAG, "<!DOCTYPE configuration [<!ENTITY e 'v'>]>" + one.replace("€", "&e;")),
        new Folders("BOM and CRLF").raw(FLAG, "\uFEFF" + one.replace("\n", "\r\n") + "\r\n\r\n"),
        new Folders("UTF-16").raw(FLAG, one.getBytes(StandardCharsets.UTF_16)),
        new Folders("Latin-1")
            .raw(FLAG, declared.formatted("ISO-8859-1").getBytes(StandardCharsets.ISO_8859_1)),
        new Folders("not UTF-8").raw(FLAG, one.getBytes(StandardCharsets.ISO_8859_1)),
        new Folders("a bare ampersand").file(FLAG, set("a", "x&y=z")),
        new Folders("an unbound prefix").raw(FLAG, "<c><xi:include/></c>"),
        new Folders("text before the declaration").raw(FLAG, "\n" + declared.formatted("UTF-8")),
        new Folders("two roots").raw(FLAG, one + one),
        new Folders("an empty file").raw(ENV, ""));
  }

  /** Files that mix the rules, over few enough keys that they collide. */
  static Folders random(long seed) {
    Random random = new Random(seed);
    Folders folders = new Folders("seed " + seed);
    for (String path : List.of(HOME, ENV, FLAG, "x/0.xml", "x/1.xml", "x/2.xml")) {
      // A file includes only those after it, so there is no circle.
      int first = path.startsWith("x/") ? path.charAt(2) - '0' + 1 : 0;
      if (random.nextInt(8) > 0) {
        folders.file(path, elements(random, first, random.nextInt(7)));
      }
    }
    for (int i = random.nextInt(3); i > 0; i--) {
      folders.override(key(random), value(random));
    }
    return folders;
  }

  private static String[] elements(Random random, int firstInclude, int count) {
    String[] elements = new String[count];
    for (int i = 0; i < count; i++) {
      String href = "CASE/x/" + (firstInclude + random.nextInt(3)) + ".xml";
      String key = key(random);
      elements[i] =
          switch (random.nextInt(60) / 3) {
            case 0, 1 -> include(href, String.join("", elements(random, firstInclude, count / 2)));
            case 2 -> random.nextInt(8) == 0 ? include(href) : set(" " + key + "\n", "");
            case 3, 4 -> fix(key, value(random));
            case 5 ->
                "<property name='%s' value='%s' final='%s'/>"
                    .formatted(key, value(random), random.nextBoolean());
            default -> set(key, value(random));
          };
    }
    return elements;
  }

  private static String key(Random random) {
    return pick(random, "a", "b", "c", "d", "a1", TIME, SECONDS, SIZE, COUNT, NUMBER, FLAGGED);
  }

  private static String value(Random random) {
    StringBuilder value = new StringBuilder();
    for (int i = random.nextInt(4); i > 0; i--) {
      value.append(
          switch (random.nextInt(10)) {
            case 0, 1, 2 -> pick(random, "1", "20", "0x1", "-4", "1.5", "true", "9999999999");
            case 3 -> pick(random, "k", "M", "g", "ms", "s", "h", "d", "F", " ");
            case 4 -> pick(random, "$", "{", "}", "${", "${a", "${env.", "-", ":-");
            case 5 ->
                "${env."
                    + pick(random, "FULL", "EMPTY", "UNSET")
                    + pick(random, "}", "-5}", ":-6}", ":-${a}}");
            default -> "${" + key(random) + "}";
          });
    }
    return value.toString();
  }

  private static String pick(Random random, String... choices) {
    return choices[random.nextInt(choices.length)];
  }
}
