package hblite.differential;

import com.google.protobuf.ServiceException;
import hblite.support.Server;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.StringJoiner;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellComparator;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.*;
import org.apache.hadoop.hbase.client.metrics.ScanMetrics;
import org.apache.hadoop.hbase.protobuf.generated.MultiRowMutationProtos.MultiRowMutationService;
import org.apache.hadoop.hbase.util.Bytes;

/** Runs one script on one server, in a table of its own, and writes down the answers. */
final class Session {
  private static final AtomicInteger TABLES = new AtomicInteger();
  private static final int LONGEST_SHOWN = 300;

  /** More results than any script's table can give: some faults make a scan go round for ever. */
  private static final int MOST_RESULTS = 20_000;

  private final Connection connection;
  private final Administration administration;
  private final Reshaping reshaping;
  private final Timestamps timestamps = new Timestamps();
  private final TableName home = TableName.valueOf("t" + TABLES.incrementAndGet());
  private TableName name = home;
  private String detail;

  private Session(Connection connection, Admin admin) {
    this.connection = connection;
    reshaping = new Reshaping(admin, home);
    administration = new Administration(admin, reshaping);
  }

  static Connection connect(Server server) throws IOException {
    Configuration configuration = HBaseConfiguration.create();
    server.clientKeys().forEach(configuration::set);
    // It takes a retry for the client to learn that a table is disabled or gone.
    configuration.setInt("hbase.client.retries.number", 2);
    configuration.setInt("hbase.client.pause", 5);
    configuration.setInt("hbase.client.keyvalue.maxsize", 0); // Leaves that limit to the server.
    return ConnectionFactory.createConnection(configuration);
  }

  static List<Answer> run(Connection connection, List<Term> script) {
    try (Admin admin = connection.getAdmin()) {
      Session session = new Session(connection, admin);
      List<Answer> answers = new ArrayList<>();
      for (Term step : script) {
        answers.add(session.answer(answers.size(), step));
      }
      session.reshaping.cleanUp();
      return answers;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private Answer answer(int index, Term step) {
    detail = "";
    boolean readsClock = Timestamps.readsClock(step);
    if (readsClock) {
      timestamps.begin(index);
    }
    String text;
    try (Table table = connection.getTable(name)) {
      text = perform(table, step);
    } catch (Term.Malformed e) {
      throw e;
    } catch (IOException | ServiceException | InterruptedException | RuntimeException e) {
      text = print(e);
    }
    if (readsClock) {
      timestamps.end(index);
    }
    return new Answer(text, detail);
  }

  private String perform(Table table, Term t)
      throws IOException, ServiceException, InterruptedException {
    return switch (t.name()) {
      case "get" -> print(table.get((Get) Requests.action(t)));
      case "increment" -> print(sorted(table.increment((Increment) Requests.action(t))));
      case "append" -> print(sorted(table.append((Append) Requests.action(t))));
      case "mutate-row" -> print(sorted(table.mutateRow((RowMutations) Requests.action(t))));
      case "check" -> print(table.checkAndMutate((CheckAndMutate) Requests.action(t)));
      case "scan" -> scan(table, Requests.scan(t));
      case "batch" -> batch(table, t);
      case "mutate-rows" ->
          ""
              + MultiRowMutationService.newBlockingStub(table.coprocessorService(t.bytes(0)))
                  .mutateRows(null, Requests.mutateRows(t))
                  .getProcessed();
      case "put" -> {
        table.put((Put) Requests.action(t));
        yield "ok";
      }
      case "delete", "delete-row" -> {
        table.delete((Delete) Requests.action(t));
        yield "ok";
      }
      case "use" -> {
        name = TableName.valueOf(t.bytes(0));
        yield "ok";
      }
      case "use-clone" -> {
        name = t.text(0).isEmpty() ? home : reshaping.cloneNamed(t.text(0));
        yield "ok";
      }
      default -> administration.run(name, t);
    };
  }

  private String batch(Table table, Term t) throws IOException, InterruptedException {
    List<Row> actions = new ArrayList<>();
    for (Term item : t.arguments()) {
      actions.add(Requests.action(item));
    }
    Object[] results = new Object[actions.size()];
    StringJoiner text = new StringJoiner("; ");
    try {
      table.batch(actions, results);
    } catch (RetriesExhaustedWithDetailsException e) {
      text.add(e.getNumExceptions() + " failed");
    }
    for (int i = 0; i < results.length; i++) {
      text.add(
          print(
              results[i] instanceof Result written && !t.at(i).is("get")
                  ? sorted(written)
                  : results[i]));
    }
    return text.toString();
  }

  private String scan(Table table, Scan scan) throws IOException {
    List<Result> results = new ArrayList<>();
    StringJoiner text = new StringJoiner(" ");
    try (ResultScanner scanner = table.getScanner(scan)) {
      for (Result result = scanner.next(); result != null; result = scanner.next()) {
        results.add(result);
        if (results.size() == MOST_RESULTS) {
          return "never ends";
        }
      }
      // Where a size limit cuts depends on the JVM's object sizes, so only its flags are judged.
      boolean cutBySize = scan.getMaxResultSize() > 0;
      for (Result result : cutBySize ? rejoin(results) : results) {
        text.add(print(result) + (result.mayHaveMoreCellsInRow() ? "+" : ""));
      }
      ScanMetrics metrics = scanner.getScanMetrics();
      if (metrics != null) {
        text.add(
            "scanned "
                + metrics.countOfRowsScanned
                + " filtered "
                + metrics.countOfRowsFiltered
                + " regions "
                + metrics.countOfRegions);
      }
    }
    return text.toString();
  }

  /** Joins each piece that said its row may go on to the next piece of that row. */
  private static List<Result> rejoin(List<Result> pieces) {
    List<Result> rows = new ArrayList<>();
    List<Cell> cells = new ArrayList<>();
    for (int i = 0; i < pieces.size(); i++) {
      Result piece = pieces.get(i);
      cells.addAll(Arrays.asList(piece.rawCells()));
      if (!piece.mayHaveMoreCellsInRow()
          || i + 1 == pieces.size()
          || !Bytes.equals(piece.getRow(), pieces.get(i + 1).getRow())) {
        rows.add(Result.create(cells));
        cells.clear();
      }
    }
    return rows;
  }

  /** HBase can return a write's cells out of order, which breaks Result's own look-ups. */
  private static Result sorted(Result written) {
    if (written != null && !written.isEmpty()) {
      Arrays.sort(written.rawCells(), CellComparator.getInstance());
    }
    return written;
  }

  private String print(Object outcome) {
    if (outcome instanceof CheckAndMutateResult check) {
      return check.isSuccess() + " " + print(sorted(check.getResult()));
    }
    if (outcome instanceof Throwable error) {
      return printError(error);
    }
    if (!(outcome instanceof Result result)) {
      return String.valueOf(outcome);
    }
    StringJoiner text = new StringJoiner(" ", "[", "]");
    if (result.getExists() != null) {
      text.add("exists=" + result.getExists());
    }
    if (!result.isEmpty()) {
      text.add(printBytes(result.getRow()));
      Arrays.stream(result.rawCells()).forEach(cell -> text.add(printCell(cell)));
    }
    return text.toString();
  }

  private String printCell(Cell cell) {
    return printBytes(CellUtil.cloneFamily(cell))
        + ":"
        + printBytes(CellUtil.cloneQualifier(cell))
        + "@"
        + timestamps.print(cell.getTimestamp())
        + (cell.getType() == Cell.Type.Put ? "" : "/" + cell.getType())
        + "="
        + printBytes(CellUtil.cloneValue(cell));
  }

  private static String printBytes(byte[] bytes) {
    return bytes.length <= LONGEST_SHOWN
        ? Bytes.toStringBinary(bytes)
        : "(" + bytes.length + " bytes, hash " + Arrays.hashCode(bytes) + ")";
  }

  private String printError(Throwable error) {
    String message = String.valueOf(error.getMessage()).replaceAll("\\s+", " ");
    detail += message.substring(0, Math.min(message.length(), 2 * LONGEST_SHOWN));
    boolean wraps = error instanceof RetriesExhaustedException || error instanceof ServiceException;
    return "throws "
        + error.getClass().getSimpleName()
        + (wraps && error.getCause() != null ? " as it " + printError(error.getCause()) : "");
  }
}
