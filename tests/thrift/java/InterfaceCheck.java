package hblite.thrift;

import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.apache.hadoop.hbase.thrift.generated.Hbase;
import org.apache.hbase.thirdparty.com.google.gson.JsonElement;
import org.apache.hbase.thirdparty.com.google.gson.JsonObject;
import org.apache.hbase.thirdparty.com.google.gson.JsonParser;
import org.apache.thrift.TBase;
import org.apache.thrift.TFieldIdEnum;
import org.apache.thrift.meta_data.FieldMetaData;
import org.apache.thrift.protocol.TType;

/**
 * Checks server/thrift/hbase.thrift, as `thrift --gen json` prints it, against the classes in
 * HBase's jar: every method, and every field's name, number, type and default.
 */
public final class InterfaceCheck {
  private static final String PACKAGE = Hbase.class.getPackageName() + ".";
  private static final Map<Byte, String> TYPES =
      Map.of(
          TType.BOOL, "bool",
          TType.BYTE, "i8",
          TType.I32, "i32",
          TType.I64, "i64",
          TType.STRING, "string",
          TType.STRUCT, "struct",
          TType.LIST, "list",
          TType.MAP, "map",
          TType.ENUM, "i32");

  private final Set<String> ours = new TreeSet<>();
  private final Set<String> theirs = new TreeSet<>();

  private InterfaceCheck() {}

  public static void main(String[] arguments) throws Exception {
    InterfaceCheck check = new InterfaceCheck();
    check.read(JsonParser.parseString(Files.readString(Path.of(arguments[0]))).getAsJsonObject());
    check.ours.stream().filter(f -> !check.theirs.contains(f)).forEach(f -> print("Only ours", f));
    check.theirs.stream()
        .filter(f -> !check.ours.contains(f))
        .forEach(f -> print("Only HBase's", f));
    print("Fields compared", Integer.toString(check.theirs.size()));
    System.exit(check.ours.equals(check.theirs) ? 0 : 1);
  }

  private static void print(String label, String text) {
    System.out.println(label + ": " + text);
  }

  private void read(JsonObject file) throws ReflectiveOperationException {
    for (JsonElement struct : file.getAsJsonArray("structs")) {
      addOurs(text(struct, "name"), struct, "fields");
      addTheirs(text(struct, "name"));
    }
    JsonObject service = file.getAsJsonArray("services").get(0).getAsJsonObject();
    for (JsonElement function : service.getAsJsonArray("functions")) {
      String name = "Hbase$" + text(function, "name");
      addOurs(name + "_args", function, "arguments");
      addOurs(name + "_result", function, "exceptions");
      if (!text(function, "returnTypeId").equals("void")) {
        ours.add(name + "_result 0 success " + type(text(function, "returnTypeId")));
      }
    }
    for (Method method : Hbase.Iface.class.getMethods()) {
      addTheirs("Hbase$" + method.getName() + "_args");
      addTheirs("Hbase$" + method.getName() + "_result");
    }
  }

  private void addOurs(String owner, JsonElement parent, String list) {
    for (JsonElement field : parent.getAsJsonObject().getAsJsonArray(list)) {
      String line = String.join(" ", owner, text(field, "key"), text(field, "name"));
      ours.add(line + " " + type(text(field, "typeId")));
      if (field.getAsJsonObject().has("default")) {
        addDefault(ours, line, text(field, "default"));
      }
    }
  }

  private void addTheirs(String owner) throws ReflectiveOperationException {
    addTheirs(owner, (TBase<?, ?>) Class.forName(PACKAGE + owner).getConstructor().newInstance());
  }

  private <F extends TFieldIdEnum> void addTheirs(String owner, TBase<?, F> fresh) {
    FieldMetaData.getStructMetaDataMap(fresh.getClass())
        .forEach(
            (id, about) -> {
              String line = owner + " " + id.getThriftFieldId() + " " + id.getFieldName();
              theirs.add(line + " " + TYPES.get(about.valueMetaData.type));
              addDefault(
                  theirs, line, fresh.getFieldValue(fresh.fieldForId(id.getThriftFieldId())));
            });
  }

  /** A default of zero is the same as none. */
  private static void addDefault(Set<String> facts, String field, Object value) {
    String text = String.valueOf(value).replace("true", "1");
    if (!Set.of("null", "0", "false").contains(text)) {
      facts.add(field + " = " + text);
    }
  }

  private static String type(String name) {
    return name.equals("binary") ? "string" : name.equals("exception") ? "struct" : name;
  }

  private static String text(JsonElement object, String key) {
    return object.getAsJsonObject().get(key).getAsString();
  }
}
