package hblite.differential;

import hblite.support.HbliteServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.hadoop.hbase.util.Bytes;

/**
 * Runs a script of filter strings through `hblite shell`. The Java client parses those itself, so
 * over RPC hblite's parser would never see them.
 */
final class ShellSession {
  private static final Pattern CELL =
      Pattern.compile("(?m)^ (\\S+) +column=(.*), timestamp=(\\d+), value=(.*)$");

  private ShellSession() {}

  static List<Answer> run(List<Term> script) {
    String[] outputs =
        shell(script.stream().map(ShellSession::command).toList()).split("(?m)^Took .*\n", -1);
    List<Answer> answers = new ArrayList<>();
    for (Term step : script) {
      // The shell stops at an error, whose message is then its last output.
      boolean ran = answers.size() < outputs.length - 1;
      answers.add(
          !ran
              ? new Answer("throws Error", outputs[outputs.length - 1].strip())
              : new Answer(step.is("scan") ? rows(outputs[answers.size()]) : "ok", ""));
    }
    return answers;
  }

  private static String shell(List<String> commands) {
    try {
      Path file = Files.write(Files.createTempFile("script", ".rb"), commands);
      Process shell =
          new ProcessBuilder(
                  HbliteServer.COMMAND,
                  "shell",
                  "--memory",
                  file.toString(),
                  "-D",
                  "hbase.shell.timestamp.format.epoch=true")
              .redirectErrorStream(true)
              .start();
      String output = Bytes.toString(shell.getInputStream().readAllBytes());
      Files.delete(file);
      return output;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static String command(Term t) {
    return switch (t.name()) {
      case "create" ->
          "create 't'"
              + t.arguments().stream()
                  .map(
                      family ->
                          ", {NAME => '%s', VERSIONS => %s}"
                              .formatted(family.text(0), family.at(1).text(0)))
                  .collect(Collectors.joining());
      case "put" ->
          "put 't', %s, %s, %s, %d"
              .formatted(
                  literal(t.text(0)),
                  literal(t.at(1).text(0) + ":" + t.at(1).text(1)),
                  literal(t.at(1).text(3)),
                  Timestamps.parse(t.at(1).text(2)));
      case "scan" ->
          "scan 't', VERSIONS => %s, FILTER => %s"
              .formatted(t.at(0).text(0), literal(FilterStrings.spell(t.at(1).at(0).at(0))));
      default -> throw new Term.Malformed(t);
    };
  }

  private static String literal(String bytes) {
    return bytes.chars().mapToObj("\\x%02X"::formatted).collect(Collectors.joining("", "\"", "\""));
  }

  /** As Session prints them. */
  private static String rows(String output) {
    StringBuilder text = new StringBuilder();
    String row = null;
    for (Matcher cell = CELL.matcher(output); cell.find(); row = cell.group(1)) {
      if (!cell.group(1).equals(row)) {
        text.append(row == null ? "[" : "] [").append(cell.group(1));
      }
      String time = new Timestamps().print(Long.parseLong(cell.group(3)));
      text.append(" %s@%s=%s".formatted(cell.group(2), time, cell.group(4)));
    }
    return row == null ? "" : text + "]";
  }
}
