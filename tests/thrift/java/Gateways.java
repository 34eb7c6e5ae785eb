package hblite.thrift;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.apache.hadoop.hbase.thrift.generated.Hbase;
import org.apache.hadoop.hbase.thrift.generated.IOError;
import org.apache.hadoop.hbase.thrift.generated.TCell;
import org.apache.hadoop.hbase.thrift.generated.TRegionInfo;
import org.apache.hadoop.hbase.util.Bytes;
import org.apache.thrift.TApplicationException;
import org.apache.thrift.TBase;
import org.apache.thrift.TException;
import org.apache.thrift.TFieldIdEnum;
import org.apache.thrift.meta_data.FieldMetaData;
import org.apache.thrift.protocol.TBinaryProtocol;
import org.apache.thrift.protocol.TCompactProtocol;
import org.apache.thrift.protocol.TProtocol;
import org.apache.thrift.protocol.TProtocolDecorator;
import org.apache.thrift.transport.TSocket;
import org.apache.thrift.transport.TTransport;
import org.apache.thrift.transport.layered.TFramedTransport;

/** Makes each call on HBase's gateway and on hblite's, and compares the answers as text. */
final class Gateways {
  /** Stands for the scanner that each gateway opened last. */
  static final Object SCANNER = "the scanner";

  private static final String RETRIED_IN_VAIN =
      "!IOError org.apache.hadoop.hbase.client.RetriesExhaustedException retry";
  private static final long CLOCK_TIMES = 1_000_000_000_000L;
  private static final Map<String, Method> METHODS =
      Arrays.stream(Hbase.Iface.class.getMethods())
          .collect(Collectors.toMap(Method::getName, method -> method));

  private final List<Side> sides = new ArrayList<>();
  private final Set<String> uncalled = new TreeSet<>(METHODS.keySet());
  private final Map<String, Integer> counts = new TreeMap<>();

  /** The first to be added is the judge. */
  void add(int port, boolean framed, boolean compact) throws TException {
    TSocket socket = new TSocket("127.0.0.1", port);
    socket.setTimeout(60_000);
    socket.open();
    TTransport transport = framed ? new TFramedTransport(socket) : socket;
    sides.add(new Side(compact ? new TCompactProtocol(transport) : new TBinaryProtocol(transport)));
  }

  /** A String argument stands for its bytes. Returns HBase's answer. */
  String call(String method, Object... arguments) {
    return compare(null, method, arguments);
  }

  /** For the differences that docs/thrift.md lists: hblite must answer `ours`, and HBase not. */
  void differ(String ours, String method, Object... arguments) {
    compare(ours, method, arguments);
  }

  private String compare(String ours, String method, Object[] arguments) {
    uncalled.remove(method);
    String judged = sides.get(0).call(method, arguments);
    count("calls");
    count(judged.startsWith("!") ? "errors" : judged.contains("@") ? "with cells" : "other");
    List<String> answers = sides.stream().skip(1).map(s -> s.call(method, arguments)).toList();
    String expected = ours == null ? judged : ours;
    // HBase retries some requests that can never succeed. hblite refuses them at once.
    boolean inVain = judged.equals(RETRIED_IN_VAIN);
    if (inVain) {
      count("retried in vain");
    }
    String odd =
        answers.stream()
            .filter(text -> inVain ? !text.matches("!IOError \\S+") : !text.equals(expected))
            .findFirst()
            .orElse(null);
    if ((odd != null || judged.equals(ours)) && count("differences") <= 40) {
      System.out.printf(
          "%s%.400s%n  HBase:  %.400s%n  hblite: %.400s%n",
          method, show(Arrays.asList(arguments)), judged, odd == null ? ours : odd);
    }
    return judged;
  }

  private int count(String what) {
    return counts.merge(what, 1, Integer::sum);
  }

  /** Prints the totals, and says whether the run showed the gateways alike. */
  boolean report() {
    counts.putIfAbsent("differences", 0);
    System.out.println(counts + "; methods never called: " + uncalled);
    return counts.get("differences") == 0
        && uncalled.isEmpty()
        && counts.getOrDefault("with cells", 0) > counts.get("calls") / 10;
  }

  static ByteBuffer bytes(String text) {
    return text == null ? null : ByteBuffer.wrap(text.getBytes(ISO_8859_1));
  }

  static List<ByteBuffer> bytes(List<String> texts) {
    return texts.stream().map(Gateways::bytes).toList();
  }

  /** What differs from run to run is left out: the clock's times, region ids and ports. */
  private static String show(Object value) {
    if (value instanceof ByteBuffer buffer) {
      return "'" + Bytes.toStringBinary(Bytes.getBytes(buffer)) + "'";
    } else if (value instanceof byte[] array) {
      return show(ByteBuffer.wrap(array));
    } else if (value instanceof List<?> list) {
      return list.stream().map(Gateways::show).toList().toString();
    } else if (value instanceof Map<?, ?> map) {
      Map<String, String> sorted = new TreeMap<>();
      map.forEach((key, entry) -> sorted.put(show(key), show(entry)));
      return sorted.toString();
    } else if (value instanceof TCell cell) {
      return show(cell.value) + "@" + (cell.timestamp > CLOCK_TIMES ? "now" : cell.timestamp);
    } else if (value instanceof TRegionInfo region) {
      String name = show(region.name).replaceAll(region.id + "\\.\\p{XDigit}{32}", "ID");
      return show(List.of(region.startKey, region.endKey, name, region.version, region.port > 0));
    } else if (value instanceof TBase<?, ?> struct) {
      return showFields(struct);
    }
    return String.valueOf(value);
  }

  private static <F extends TFieldIdEnum> String showFields(TBase<?, F> struct) {
    List<String> fields = new ArrayList<>();
    for (TFieldIdEnum id : FieldMetaData.getStructMetaDataMap(struct.getClass()).keySet()) {
      F field = struct.fieldForId(id.getThriftFieldId());
      if (struct.isSet(field)) {
        fields.add(id.getFieldName() + "=" + show(struct.getFieldValue(field)));
      }
    }
    return fields.toString();
  }

  private static String showFailure(Throwable failure) {
    if (failure instanceof IOError error) {
      return "!IOError " + error.message.split("[:\n]")[0] + (error.canRetry ? " retry" : "");
    } else if (failure instanceof TApplicationException error) {
      return "!TApplicationException " + error.getType();
    } else if (failure instanceof TBase<?, ?>) {
      return "!" + failure.getClass().getSimpleName();
    }
    throw new IllegalStateException("The connection failed", failure);
  }

  /** One gateway. Java's client puts columns in a HashMap, so this notes the order they came in. */
  private static final class Side extends TProtocolDecorator {
    private final Hbase.Client client = new Hbase.Client(this);
    private final List<String> strings = new ArrayList<>();
    private Object scanner = -1;

    Side(TProtocol protocol) {
      super(protocol);
    }

    @Override
    public ByteBuffer readBinary() throws TException {
      ByteBuffer read = ByteBuffer.wrap(Bytes.getBytes(super.readBinary()));
      strings.add(show(read));
      return read;
    }

    String call(String method, Object[] given) {
      Object[] arguments =
          Arrays.stream(given)
              .map(one -> one == SCANNER ? scanner : one instanceof String s ? bytes(s) : one)
              .toArray();
      strings.clear();
      try {
        Object answer = METHODS.get(method).invoke(client, arguments);
        if (method.startsWith("scannerOpen")) {
          scanner = answer;
          return "opened";
        } else if (method.equals("getClusterId")) {
          return answer.toString().replaceAll("\\p{XDigit}", "x");
        }
        boolean ordered = method.matches("getRow.*|scannerGet.*");
        return show(answer) + (ordered ? " in order " + strings.hashCode() : "");
      } catch (InvocationTargetException e) {
        return showFailure(e.getCause());
      } catch (IllegalAccessException e) {
        throw new IllegalStateException(e);
      }
    }
  }
}
