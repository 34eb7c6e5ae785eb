package hblite.client;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertTrue;

import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.apache.hadoop.hbase.protobuf.generated.MultiRowMutationProtos;
import org.apache.hadoop.hbase.shaded.protobuf.generated.AdminProtos;
import org.apache.hadoop.hbase.shaded.protobuf.generated.ClientProtos;
import org.apache.hadoop.hbase.shaded.protobuf.generated.MasterProtos;
import org.apache.hadoop.hbase.shaded.protobuf.generated.RPCProtos;
import org.apache.hadoop.hbase.shaded.protobuf.generated.RegistryProtos;
import org.apache.hadoop.hbase.shaded.protobuf.generated.ZooKeeperProtos;
import org.apache.hbase.thirdparty.com.google.protobuf.DescriptorProtos.DescriptorProto;
import org.apache.hbase.thirdparty.com.google.protobuf.DescriptorProtos.EnumDescriptorProto;
import org.apache.hbase.thirdparty.com.google.protobuf.DescriptorProtos.FieldDescriptorProto;
import org.apache.hbase.thirdparty.com.google.protobuf.DescriptorProtos.FileDescriptorProto;
import org.apache.hbase.thirdparty.com.google.protobuf.DescriptorProtos.FileDescriptorSet;
import org.apache.hbase.thirdparty.com.google.protobuf.DescriptorProtos.MethodDescriptorProto;
import org.apache.hbase.thirdparty.com.google.protobuf.Descriptors.FileDescriptor;
import org.junit.Test;

/** What wire/ says of HBase's messages and exceptions is what HBase's jars say. */
public class DescriptorsTest {
  /** These are not in 2.6's jars. AdministrationTest sends them with the 1.4 client. */
  private static final Set<String> OF_VERSION_1 =
      Set.of(".hbase.pb.SplitRegionRequest", ".hbase.pb.DispatchMergingRegionsRequest");

  /** Messages, enums and methods by their full names. */
  private static final class Schema {
    final Map<String, DescriptorProto> messages = new HashMap<>();
    final Map<String, EnumDescriptorProto> enums = new HashMap<>();
    final Map<String, MethodDescriptorProto> methods = new HashMap<>();

    void add(FileDescriptor file) {
      add(file.toProto());
      file.getDependencies().forEach(this::add);
    }

    void add(FileDescriptorProto file) {
      add("." + file.getPackage(), file.getMessageTypeList(), file.getEnumTypeList());
      file.getServiceList()
          .forEach(
              service -> {
                service
                    .getMethodList()
                    .forEach(
                        method -> methods.put(service.getName() + "." + method.getName(), method));
              });
    }

    void add(String scope, List<DescriptorProto> nested, List<EnumDescriptorProto> nestedEnums) {
      nestedEnums.forEach(type -> enums.put(scope + "." + type.getName(), type));
      for (DescriptorProto message : nested) {
        String name = scope + "." + message.getName();
        messages.put(name, message);
        add(name, message.getNestedTypeList(), message.getEnumTypeList());
      }
    }
  }

  /** Follows our types and HBase's side by side, from each method and each shared name. */
  private static final class Comparison {
    final Schema ours = new Schema();
    final Schema theirs = new Schema();
    final Set<String> pairs = new HashSet<>();
    final Set<String> reached = new HashSet<>();
    final List<String> faults = new ArrayList<>();

    Comparison(FileDescriptorSet set) throws IOException {
      // The change feed's calls are hblite's own.
      set.getFileList().stream()
          .filter(file -> !file.getPackage().equals("hblite.feed_pb"))
          .forEach(ours::add);
      List.of(
              ClientProtos.getDescriptor(), MasterProtos.getDescriptor(),
              AdminProtos.getDescriptor(), RPCProtos.getDescriptor(),
              RegistryProtos.getDescriptor(), ZooKeeperProtos.getDescriptor())
          .forEach(theirs::add);
      theirs.add(
          FileDescriptorProto.parseFrom(
              MultiRowMutationProtos.getDescriptor().toProto().toByteArray()));

      ours.methods.forEach(
          (name, method) -> {
            MethodDescriptorProto original = theirs.methods.get(name);
            if (expect(original != null, name + " is no method of HBase")) {
              compareMessages(method.getInputType(), original.getInputType(), false);
              compareMessages(method.getOutputType(), original.getOutputType(), true);
            }
          });
      for (String name : ours.messages.keySet()) {
        if (theirs.messages.containsKey(name)) {
          compareMessages(name, name, false);
        }
      }
      reached.addAll(OF_VERSION_1);
      ours.messages.keySet().forEach(name -> expect(reached.contains(name), name + " is unknown"));
    }

    boolean expect(boolean holds, String fault) {
      if (!holds) {
        faults.add(fault);
      }
      return holds;
    }

    /** What we send must have every field that HBase requires. */
    void compareMessages(String name, String originalName, boolean sent) {
      reached.add(name);
      if (!pairs.add(name + originalName + sent)) {
        return;
      }
      Map<Integer, FieldDescriptorProto> originals = new HashMap<>();
      theirs
          .messages
          .get(originalName)
          .getFieldList()
          .forEach(f -> originals.put(f.getNumber(), f));
      for (FieldDescriptorProto field : ours.messages.get(name).getFieldList()) {
        FieldDescriptorProto original = originals.remove(field.getNumber());
        String fault = name + "." + field.getName() + " differs in " + originalName;
        if (!expect(
            original != null && shape(field, ours).equals(shape(original, theirs)), fault)) {
          continue;
        }
        if (field.getType() == FieldDescriptorProto.Type.TYPE_MESSAGE) {
          compareMessages(field.getTypeName(), original.getTypeName(), sent);
        } else if (field.getType() == FieldDescriptorProto.Type.TYPE_ENUM) {
          var values = theirs.enums.get(original.getTypeName()).getValueList();
          expect(values.containsAll(ours.enums.get(field.getTypeName()).getValueList()), fault);
        }
      }
      for (FieldDescriptorProto left : originals.values()) {
        expect(
            !sent || left.getLabel() != FieldDescriptorProto.Label.LABEL_REQUIRED,
            name + " lacks " + left.getName());
      }
    }

    static List<Object> shape(FieldDescriptorProto field, Schema schema) {
      String initial = field.getDefaultValue();
      if (field.getType() == FieldDescriptorProto.Type.TYPE_ENUM && initial.isEmpty()) {
        initial = schema.enums.get(field.getTypeName()).getValue(0).getName();
      }
      return List.of(
          field.getName(),
          field.getType(),
          field.getLabel(),
          field.getOptions().getPacked(),
          Set.of("0", "false").contains(initial) ? "" : initial);
    }
  }

  private static FileDescriptorSet ourProtos() throws IOException {
    return FileDescriptorSet.parseFrom(Files.readAllBytes(Path.of("build/java/wire.descriptors")));
  }

  @Test
  public void ourMessagesAreHBases() throws IOException {
    Comparison comparison = new Comparison(ourProtos());
    assertEquals(List.of(), comparison.faults);
    assertTrue(comparison.ours.methods.size() > 40 && comparison.reached.size() > 100);
  }

  @Test
  public void aWrongFieldWouldBeNoticed() throws IOException {
    List<Consumer<FieldDescriptorProto.Builder>> slips =
        List.of(
            field -> field.setNumber(2),
            field -> field.setName("id"),
            field -> field.setDefaultValue("1"),
            field -> field.setType(FieldDescriptorProto.Type.TYPE_SINT64));
    for (var slip : slips) {
      FileDescriptorSet.Builder set = ourProtos().toBuilder();
      set.getFileBuilderList().stream()
          .flatMap(file -> file.getMessageTypeBuilderList().stream())
          .filter(message -> message.getName().equals("ProcedureResponse"))
          .forEach(message -> slip.accept(message.getFieldBuilder(0)));
      assertTrue(new Comparison(set.build()).faults.get(0).contains("ProcedureResponse"));
    }
  }

  @Test
  public void ourExceptionsAreHBases() throws Exception {
    String source =
        Files.readString(Path.of("wire/java_exception.h"))
            + Files.readString(Path.of("wire/java_exception.cc"));
    Matcher named = Pattern.compile("\"(org\\.apache\\.[\\w.]+)\"(,\\s+false)?").matcher(source);
    List<URL> jars = new ArrayList<>();
    for (String jar : Served.HBASE_CLASSPATH.split(":")) {
      jars.add(Path.of(jar).toUri().toURL());
    }
    int count = 0;
    try (URLClassLoader server = new URLClassLoader(jars.toArray(URL[]::new))) {
      for (; named.find(); count++) {
        Class<?> type = server.loadClass(named.group(1));
        assertEquals(
            type.getName(),
            DoNotRetryIOException.class.isAssignableFrom(type),
            named.group(2) == null);
      }
    }
    assertTrue(count > 20);
  }
}
